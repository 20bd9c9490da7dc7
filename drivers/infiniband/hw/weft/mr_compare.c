// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Tells a program whether a region's pages are still those at its addresses. */

#include <linux/mm.h>
#include <linux/sched.h>

#include <rdma/ib_umem.h>

#include "method.h"

#define WEFT_COMPARE_BATCH 32UL

static int weft_compare_pages(struct ib_umem *umem, unsigned long addr,
			      unsigned long count)
{
	struct page *pages[WEFT_COMPARE_BATCH];
	struct sg_page_iter pinned;
	int err = 0;

	__sg_page_iter_start(&pinned, umem->sgt_append.sgt.sgl,
			     umem->sgt_append.sgt.orig_nents,
			     PFN_DOWN(addr) - PFN_DOWN(umem->address));
	while (count && !err) {
		int got = get_user_pages_fast(
			addr, min(count, WEFT_COMPARE_BATCH), 0, pages);

		if (got <= 0)
			return got ?: -EFAULT;
		for (int i = 0; i < got; i++) {
			if (!__sg_page_iter_next(&pinned) ||
			    sg_page_iter_page(&pinned) != pages[i])
				err = -ESTALE;
			put_page(pages[i]);
		}
		addr += got * PAGE_SIZE;
		count -= got;
		cond_resched();
	}
	return err;
}

static int
UVERBS_HANDLER(WEFT_IB_METHOD_MR_COMPARE)(struct uverbs_attr_bundle *attrs)
{
	struct ib_mr *ibmr = uverbs_attr_get_obj(attrs, WEFT_IB_ATTR_MR_HANDLE);
	struct ib_umem *umem = to_weft_mr(ibmr)->buffer.umem;
	struct weft_ib_mr_range range;
	u64 offset;
	int err;

	err = uverbs_copy_from(&range, attrs, WEFT_IB_ATTR_MR_RANGE);
	if (err)
		return err;
	if (!umem || umem->owning_mm != current->mm)
		return -EPERM;
	offset = range.addr - umem->address;
	if (offset > umem->length || range.length > umem->length - offset)
		return -ERANGE;

	return weft_compare_pages(umem, range.addr & PAGE_MASK,
				  PFN_UP(range.addr + range.length) -
					  PFN_DOWN(range.addr));
}

DECLARE_UVERBS_NAMED_METHOD(WEFT_IB_METHOD_MR_COMPARE,
			    UVERBS_ATTR_IDR(WEFT_IB_ATTR_MR_HANDLE,
					    UVERBS_OBJECT_MR,
					    UVERBS_ACCESS_READ, UA_MANDATORY),
			    WEFT_INPUT(WEFT_IB_ATTR_MR_RANGE,
				       struct weft_ib_mr_range));

DECLARE_UVERBS_GLOBAL_METHODS(UVERBS_OBJECT_MR,
			      &UVERBS_METHOD(WEFT_IB_METHOD_MR_COMPARE));

const struct uapi_definition weft_mr_compare_defs[] = {
	UAPI_DEF_CHAIN_OBJ_TREE_NAMED(UVERBS_OBJECT_MR),
	{},
};
