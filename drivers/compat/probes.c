// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * What the kernel has. Kbuild compiles this once with each PROBE_X defined, and
 * defines HAVE_X for compat.h if that succeeds. Version numbers would not do:
 * stable and vendors' kernels take interfaces from later ones.
 */
#include <linux/build_bug.h>
#include <linux/stddef.h>

#define HAS_NAME(name) static_assert(sizeof(typeof(name) *))
#define HAS_MEMBER(type, member) static_assert(sizeof_field(type, member))
#define HAS_OP(type, member, result, ...) \
	static_assert(__same_type(((type *)0)->member, result(*)(__VA_ARGS__)))

#ifdef PROBE_VM_FLAGS_MOD
#include <linux/mm.h>
HAS_NAME(vm_flags_mod);
#endif

#ifdef PROBE_PTE_MKWRITE_NOVMA
#include <linux/pgtable.h>
HAS_NAME(pte_mkwrite_novma(__pte(0)));
#endif

#ifdef PROBE_DISABLE_WORK
#include <linux/workqueue.h>
HAS_NAME(disable_work_sync);
#endif

#ifdef PROBE_SYSTEM_DFL_WQ
#include <linux/workqueue.h>
HAS_NAME(system_dfl_wq);
#endif

#ifdef PROBE_EVENTFD_SIGNAL_ALONE
#include <linux/eventfd.h>
HAS_NAME(eventfd_signal(NULL));
#endif

#ifdef PROBE_FAULT_ATTR
#include <linux/gfp.h>
#include <linux/fault-inject.h>
static_assert(__alignof__(struct fault_attr));
#endif

#ifdef PROBE_ASSIGN_STR_ALONE
#include <linux/stringify.h>
#include <trace/stages/stage6_event_callback.h>
static_assert(sizeof(__stringify(__assign_str(field))));
#endif

#ifdef PROBE_DMA_MAP_PHYS
#include <linux/dma-map-ops.h>
HAS_MEMBER(const struct dma_map_ops, map_phys);
#endif

#ifdef PROBE_MSI_NO_AFFINITY
#include <linux/msi.h>
HAS_NAME(MSI_FLAG_NO_AFFINITY);
#endif

#ifdef PROBE_MSI_CREATE_PARENT
#include <linux/msi.h>
HAS_NAME(msi_create_parent_irq_domain);
#endif

#ifdef PROBE_CREATE_CQ_BUNDLE
#include <rdma/uverbs_ioctl.h>
HAS_OP(const struct ib_device_ops, create_cq, int, struct ib_cq *,
       const struct ib_cq_init_attr *, struct uverbs_attr_bundle *);
#endif

#ifdef PROBE_RESIZE_USER_CQ
#include <rdma/ib_verbs.h>
HAS_MEMBER(const struct ib_device_ops, resize_user_cq);
#endif

#ifdef PROBE_REG_MR_DMAH
#include <rdma/ib_verbs.h>
HAS_OP(const struct ib_device_ops, reg_user_mr, struct ib_mr *, struct ib_pd *,
       u64, u64, u64, int, struct ib_dmah *, struct ib_udata *);
#endif

#ifdef PROBE_REGISTERED_EVENT_HANDLER
#include <rdma/ib_verbs.h>
HAS_MEMBER(struct ib_qp, registered_event_handler);
#endif

#ifdef PROBE_FILL_RES_SRQ
#include <rdma/ib_verbs.h>
HAS_MEMBER(const struct ib_device_ops, fill_res_srq_entry);
#endif

#ifdef PROBE_UMEM_GET_VA
#include <rdma/ib_umem.h>
HAS_NAME(ib_umem_get_va);
#endif
