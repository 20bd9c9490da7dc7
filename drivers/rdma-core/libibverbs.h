/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The private ABI between libibverbs and its providers.
 *
 * No distribution installs a header for it, and upstream changes it freely, at
 * times without a new symbol version. So it is stated here as the newest
 * release has it, and libibverbs.c fits that to the library that the program
 * has loaded. Nothing depends on the release of the headers.
 */
#ifndef WEFT_LIBIBVERBS_H
#define WEFT_LIBIBVERBS_H

#include <infiniband/verbs.h>
#include <rdma/ib_user_verbs.h>

#include <iba/types.h>

#define VERBS_MATCH_PCI 1

/* A table of these ends with a @kind of 0. */
struct verbs_match {
	void *data;
	u64 modalias_or_id;
	u16 vendor;
	u16 device;
	u8 kind;
};

struct verbs_device {
	struct ibv_device device;
	const struct verbs_device_ops *ops;
	int users;
	void *list[2];
	void *sysfs;
	u64 core_support;
};

struct verbs_device_ops {
	const char *name;
	u32 min_abi;
	u32 max_abi;
	const struct verbs_match *matches;
	void *static_providers;
	void *match_device;
	struct verbs_context *(*alloc_context)(struct ibv_device *device,
					       int cmd_fd, void *private_data);
	struct verbs_context *(*import_context)(struct ibv_device *device,
						int cmd_fd);
	struct verbs_device *(*alloc_device)(void *sysfs);
	void (*free_device)(struct verbs_device *device);
};

struct verbs_mr {
	struct ibv_mr mr;
	int type;
	int access;
};

/* The public struct ibv_mr_init_attr, which headers before 59 lack */
struct verbs_mr_attr {
	size_t length;
	int access;
	u64 mask;
	u64 iova;
	void *addr;
};

#define VERBS_MR_IOVA BIT(0)
#define VERBS_MR_ADDR BIT(1)

struct verbs_dm {
	struct ibv_dm dm;
	u32 handle;
};

/* It grows at its front. This has room for that of any release. */
struct verbs_any_context {
	void *front[64];
	struct ibv_context context;
};

/* The library's own members follow its ibv_qp_ex, which grows at its end. */
struct verbs_qp {
	union {
		struct ibv_qp qp;
		struct ibv_qp_ex ex;
		u8 room[offsetof(struct ibv_qp_ex, wr_abort) +
			6 * sizeof(void *)];
	};
};

struct verbs_cq {
	union {
		struct ibv_cq cq;
		struct ibv_cq_ex ex;
	};
};

struct verbs_srq {
	struct ibv_srq srq;
	enum ibv_srq_type type;
	struct verbs_xrcd *xrcd;
	struct ibv_cq *cq;
	u32 number;
};

struct verbs_xrcd {
	struct ibv_xrcd xrcd;
	u32 mask;
	u32 handle;
};

/* The provider's verbs, by slot. An empty slot answers EOPNOTSUPP. */
struct verbs_ops {
	void *advise_mr;
	void *alloc_buf;
	typeof(ibv_alloc_dm) *alloc_dm;
	void *alloc_dmah;
	struct ibv_mw *(*alloc_mw)(struct ibv_pd *pd, enum ibv_mw_type type);
	void *alloc_null_mr;
	struct ibv_pd *(*alloc_parent_domain)(
		struct ibv_context *context,
		struct ibv_parent_domain_init_attr *attr);
	struct ibv_pd *(*alloc_pd)(struct ibv_context *context);
	struct ibv_td *(*alloc_td)(struct ibv_context *context,
				   struct ibv_td_init_attr *attr);
	void (*async_event)(struct ibv_context *context,
			    struct ibv_async_event *event);
	void *attach_counters_point_flow;
	typeof(ibv_attach_mcast) *attach_mcast;
	typeof(ibv_bind_mw) *bind_mw;
	typeof(ibv_close_xrcd) *close_xrcd;
	void (*cq_event)(struct ibv_cq *cq);
	typeof(ibv_create_ah) *create_ah;
	void *create_comp_cntr, *create_counters;
	struct ibv_cq *(*create_cq)(struct ibv_context *context, int cqe,
				    struct ibv_comp_channel *channel,
				    int vector);
	typeof(ibv_create_cq_ex) *create_cq_ex;
	void *create_flow, *create_flow_action_esp;
	typeof(ibv_create_qp) *create_qp;
	typeof(ibv_create_qp_ex) *create_qp_ex;
	void *create_rwq_ind_table;
	typeof(ibv_create_srq) *create_srq;
	typeof(ibv_create_srq_ex) *create_srq_ex;
	void *create_wq, *dealloc_dmah;
	typeof(ibv_dealloc_mw) *dealloc_mw;
	typeof(ibv_dealloc_pd) *dealloc_pd;
	typeof(ibv_dealloc_td) *dealloc_td;
	int (*dereg_mr)(struct verbs_mr *mr);
	typeof(ibv_destroy_ah) *destroy_ah;
	void *destroy_comp_cntr, *destroy_counters;
	typeof(ibv_destroy_cq) *destroy_cq;
	void *destroy_flow, *destroy_flow_action;
	typeof(ibv_destroy_qp) *destroy_qp;
	void *destroy_rwq_ind_table;
	typeof(ibv_destroy_srq) *destroy_srq;
	void *destroy_wq;
	typeof(ibv_detach_mcast) *detach_mcast;
	void *dm_export_dmabuf_fd, *free_buf;
	void (*free_context)(struct ibv_context *context);
	typeof(ibv_free_dm) *free_dm;
	typeof(ibv_get_srq_num) *get_srq_num;
	void *import_dm, *import_mr, *import_pd;
	void *inc_comp_cntr, *inc_err_comp_cntr;
	typeof(ibv_modify_cq) *modify_cq;
	void *modify_flow_action_esp;
	typeof(ibv_modify_qp) *modify_qp;
	void *modify_qp_rate_limit;
	typeof(ibv_modify_srq) *modify_srq;
	void *modify_wq;
	typeof(ibv_open_qp) *open_qp;
	typeof(ibv_open_xrcd) *open_xrcd;
	typeof(ibv_poll_cq) *poll_cq;
	typeof(ibv_post_recv) *post_recv;
	typeof(ibv_post_send) *post_send;
	void *post_srq_ops;
	typeof(ibv_post_srq_recv) *post_srq_recv;
	void *qp_attach_comp_cntr, *query_comp_cntr_caps;
	int (*query_device_ex)(struct ibv_context *context,
			       const struct ibv_query_device_ex_input *input,
			       struct ibv_device_attr_ex *attr, size_t size);
	void *query_ece;
	int (*query_port)(struct ibv_context *context, u8 port,
			  struct ibv_port_attr *attr);
	void *query_port_speed;
	typeof(ibv_query_qp) *query_qp;
	int (*query_qp_data_in_order)(struct ibv_qp *qp, enum ibv_wr_opcode op,
				      u32 flags);
	typeof(ibv_query_rt_values_ex) *query_rt_values;
	typeof(ibv_query_srq) *query_srq;
	void *read_comp_cntr, *read_counters;
	void *read_err_comp_cntr;
	typeof(ibv_reg_dm_mr) *reg_dm_mr;
	void *reg_dmabuf_mr;
	struct ibv_mr *(*reg_mr)(struct ibv_pd *pd, void *addr, size_t length,
				 uint64_t iova, int access);
	struct ibv_mr *(*reg_mr_ex)(struct ibv_pd *pd,
				    struct verbs_mr_attr *attr);
	typeof(ibv_req_notify_cq) *req_notify_cq;
	int (*rereg_mr)(struct verbs_mr *mr, int flags, struct ibv_pd *pd,
			void *addr, size_t length, int access);
	typeof(ibv_resize_cq) *resize_cq;
	void *set_comp_cntr, *set_ece, *set_err_comp_cntr;
	void *unimport_dm, *unimport_mr, *unimport_pd;
};

/* Registers the driver, or says on standard error why it cannot. */
void verbs_register(const struct verbs_device_ops *ops);

/* Allocates @size zeroed bytes, with a verbs_any_context at @offset in them. */
void *verbs_alloc_context(struct ibv_device *device, int cmd_fd, size_t size,
			  size_t offset);
/* The context as the library knows it. Its members are not those of verbs.h. */
struct verbs_context *verbs_own_context(struct verbs_any_context *context);
void verbs_fill_slots(struct verbs_any_context *context,
		      const struct verbs_ops *ops);

/* Lets ibv_qp_to_qp_ex() succeed. */
void verbs_offer_qp_ex(struct verbs_qp *qp);

/*
 * A private function is reached by a pointer of its name. Were it linked, the
 * provider would load only where its symbol has the same version.
 */
#ifndef PRIVATE
#define PRIVATE(type, name, ...) extern typeof(type(__VA_ARGS__)) *name
#endif

PRIVATE(void, verbs_uninit_context, struct verbs_context *context);

int ibv_dontfork_range(void *base, size_t size);
int ibv_dofork_range(void *base, size_t size);

/*
 * A command is a header and the kernel's structure, which the library fills.
 * The provider's own bytes follow it, as they follow the kernel's response.
 */
#define DECLARE_COMMAND(verb, name)                       \
	struct {                                          \
		struct ib_uverbs_cmd_hdr hdr;             \
		u8 core[sizeof(struct ib_uverbs_##verb)]; \
	} __aligned(8) name

#define DECLARE_EX_COMMAND(verb, name)                       \
	struct {                                             \
		struct ib_uverbs_cmd_hdr hdr;                \
		struct ib_uverbs_ex_cmd_hdr ex_hdr;          \
		u8 core[sizeof(struct ib_uverbs_ex_##verb)]; \
	} __aligned(8) name

/* Each of these returns 0, or a positive errno. These three have changed. */
int verbs_get_context(struct verbs_any_context *context, void *cmd,
		      size_t cmd_size, void *resp, size_t resp_size);
int verbs_create_cq(struct ibv_context *context,
		    const struct ibv_cq_init_attr_ex *attr, struct verbs_cq *cq,
		    void *cmd, size_t cmd_size, void *resp, size_t resp_size);
int verbs_create_qp(struct ibv_context *context, struct verbs_qp *qp,
		    struct ibv_qp_init_attr_ex *attr, void *cmd,
		    size_t cmd_size, void *resp, size_t resp_size);

PRIVATE(int, ibv_cmd_query_device_any, struct ibv_context *context,
	const struct ibv_query_device_ex_input *input,
	struct ibv_device_attr_ex *attr, size_t attr_size, void *resp,
	size_t *resp_size);
PRIVATE(int, ibv_cmd_query_port, struct ibv_context *context, u8 port,
	struct ibv_port_attr *attr, void *cmd, size_t cmd_size);

PRIVATE(int, ibv_cmd_alloc_pd, struct ibv_context *context, struct ibv_pd *pd,
	void *cmd, size_t cmd_size, void *resp, size_t resp_size);
PRIVATE(int, ibv_cmd_dealloc_pd, struct ibv_pd *pd);
PRIVATE(int, ibv_cmd_open_xrcd, struct ibv_context *context,
	struct verbs_xrcd *xrcd, int xrcd_size, struct ibv_xrcd_init_attr *attr,
	void *cmd, size_t cmd_size, void *resp, size_t resp_size);
PRIVATE(int, ibv_cmd_close_xrcd, struct verbs_xrcd *xrcd);

PRIVATE(int, ibv_cmd_reg_mr, struct ibv_pd *pd, void *addr, size_t length,
	u64 iova, int access, struct verbs_mr *mr, void *cmd, size_t cmd_size,
	void *resp, size_t resp_size);
PRIVATE(int, ibv_cmd_rereg_mr, struct verbs_mr *mr, u32 flags, void *addr,
	size_t length, u64 iova, int access, struct ibv_pd *pd, void *cmd,
	size_t cmd_size, void *resp, size_t resp_size);
PRIVATE(int, ibv_cmd_dereg_mr, struct verbs_mr *mr);
PRIVATE(int, ibv_cmd_alloc_mw, struct ibv_pd *pd, enum ibv_mw_type type,
	struct ibv_mw *mw, void *cmd, size_t cmd_size, void *resp,
	size_t resp_size);
PRIVATE(int, ibv_cmd_dealloc_mw, struct ibv_mw *mw);

PRIVATE(int, ibv_cmd_alloc_dm, struct ibv_context *context,
	const struct ibv_alloc_dm_attr *attr, struct verbs_dm *dm,
	void *driver_attrs);
PRIVATE(int, ibv_cmd_free_dm, struct verbs_dm *dm);
PRIVATE(int, ibv_cmd_reg_dm_mr, struct ibv_pd *pd, struct verbs_dm *dm,
	u64 offset, size_t length, unsigned int access, struct verbs_mr *mr,
	void *driver_attrs);

PRIVATE(int, ibv_cmd_resize_cq, struct ibv_cq *cq, int cqe, void *cmd,
	size_t cmd_size, void *resp, size_t resp_size);
PRIVATE(int, ibv_cmd_modify_cq, struct ibv_cq *cq,
	struct ibv_modify_cq_attr *attr, void *cmd, size_t cmd_size);
PRIVATE(int, ibv_cmd_destroy_cq, struct ibv_cq *cq);

PRIVATE(int, ibv_cmd_create_srq_ex, struct ibv_context *context,
	struct verbs_srq *srq, struct ibv_srq_init_attr_ex *attr, void *cmd,
	size_t cmd_size, void *resp, size_t resp_size);
PRIVATE(int, ibv_cmd_modify_srq, struct ibv_srq *srq, struct ibv_srq_attr *attr,
	int mask, void *cmd, size_t cmd_size);
PRIVATE(int, ibv_cmd_query_srq, struct ibv_srq *srq, struct ibv_srq_attr *attr,
	void *cmd, size_t cmd_size);
PRIVATE(int, ibv_cmd_destroy_srq, struct ibv_srq *srq);

PRIVATE(int, ibv_cmd_open_qp, struct ibv_context *context, struct verbs_qp *qp,
	int qp_size, struct ibv_qp_open_attr *attr, void *cmd, size_t cmd_size,
	void *resp, size_t resp_size);
PRIVATE(int, ibv_cmd_modify_qp, struct ibv_qp *qp, struct ibv_qp_attr *attr,
	int mask, void *cmd, size_t cmd_size);
PRIVATE(int, ibv_cmd_query_qp, struct ibv_qp *qp, struct ibv_qp_attr *attr,
	int mask, struct ibv_qp_init_attr *init, void *cmd, size_t cmd_size);
PRIVATE(int, ibv_cmd_destroy_qp, struct ibv_qp *qp);
PRIVATE(int, ibv_cmd_attach_mcast, struct ibv_qp *qp, const union ibv_gid *gid,
	u16 lid);
PRIVATE(int, ibv_cmd_detach_mcast, struct ibv_qp *qp, const union ibv_gid *gid,
	u16 lid);

#endif /* WEFT_LIBIBVERBS_H */
