// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Memory regions and windows. */
#include "weft.h"

#define REMOTE_CHANGE (IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC)
#define USUAL_ACCESS (IBV_ACCESS_ZERO_BASED * 2 - 1)

static int registered(struct ibv_context *context, const char *verb, int access,
		      int err)
{
	struct why why = {};

	if (access & REMOTE_CHANGE && !(access & IBV_ACCESS_LOCAL_WRITE))
		why = WHY(NEEDS_LOCAL_WRITE, access & REMOTE_CHANGE);
	else if (access & ~USUAL_ACCESS)
		why = WHY(NOT_SUPPORTED, access & ~USUAL_ACCESS);
	return weft_judge(context, verb, 0, err, &why);
}

struct ibv_mr *weft_reg_mr(struct ibv_pd *pd, void *addr, size_t length,
			   uint64_t iova, int access)
{
	struct verbs_mr *mr = calloc(1, sizeof(*mr));
	struct ib_uverbs_reg_mr_resp resp;
	DECLARE_COMMAND(reg_mr, cmd) = {};
	int err;

	if (!mr)
		return NULL;

	err = ibv_cmd_reg_mr(pd, addr, length, iova, access, mr, &cmd,
			     sizeof(cmd), &resp, sizeof(resp));
	return weft_created(mr, registered(pd->context, "reg_mr", access, err));
}

/* The other members are for dma-bufs and DMA handles. */
struct ibv_mr *weft_reg_mr_ex(struct ibv_pd *pd, struct verbs_mr_attr *attr)
{
	struct weft_context *ctx = to_wctx(pd->context);

	if (attr->mask & ~(u64)(VERBS_MR_IOVA | VERBS_MR_ADDR))
		return weft_fail(weft_refuse(pd->context, "reg_mr", EOPNOTSUPP,
					     NOT_SUPPORTED, attr->mask));
	if (!(attr->mask & VERBS_MR_ADDR))
		return weft_fail(weft_refuse(pd->context, "reg_mr", EINVAL,
					     BAD_MEMORY, attr->length, 0));

	return ctx->ops.reg_mr(
		pd, attr->addr, attr->length,
		attr->mask & VERBS_MR_IOVA ? attr->iova : (uintptr_t)attr->addr,
		attr->access);
}

int weft_rereg_mr(struct verbs_mr *mr, int flags, struct ibv_pd *pd, void *addr,
		  size_t length, int access)
{
	struct ib_uverbs_rereg_mr_resp resp;
	DECLARE_COMMAND(rereg_mr, cmd) = {};
	int err;

	err = ibv_cmd_rereg_mr(mr, flags, addr, length, (uintptr_t)addr, access,
			       pd, &cmd, sizeof(cmd), &resp, sizeof(resp));
	return registered(mr->mr.context, "rereg_mr", access, err);
}

int weft_dereg_mr(struct verbs_mr *mr)
{
	return weft_destroyed(mr, weft_checked(mr->mr.context, "dereg_mr",
					       ibv_cmd_dereg_mr(mr)));
}

struct ibv_mw *weft_alloc_mw(struct ibv_pd *pd, enum ibv_mw_type type)
{
	struct ibv_mw *mw = calloc(1, sizeof(*mw));
	struct ib_uverbs_alloc_mw_resp resp;
	DECLARE_COMMAND(alloc_mw, cmd) = {};

	if (!mw)
		return NULL;

	return weft_created(mw,
			    weft_checked(pd->context, "alloc_mw",
					 ibv_cmd_alloc_mw(pd, type, mw, &cmd,
							  sizeof(cmd), &resp,
							  sizeof(resp))));
}

int weft_dealloc_mw(struct ibv_mw *mw)
{
	return weft_destroyed(mw, weft_checked(mw->context, "dealloc_mw",
					       ibv_cmd_dealloc_mw(mw)));
}
