// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Device memory. The card has none of its own, so host memory stands in for it,
 * under the rules that programs meet on adapters that do.
 */
#include "weft.h"

#define WORD 4 /* copies are made of whole, aligned ones */
#define MAX_LOG_ALIGN 12

static struct weft_dm *to_wdm(struct ibv_dm *dm)
{
	return container_of(dm, struct weft_dm, dm);
}

static bool holds(const struct weft_dm *dm, u64 offset, size_t length)
{
	return offset <= dm->length && length <= dm->length - offset;
}

static bool can_copy(const struct weft_dm *dm, u64 offset, size_t length)
{
	return holds(dm, offset, length) && !((offset | length) % WORD);
}

static int copy_in(struct ibv_dm *ibdm, uint64_t offset, const void *from,
		   size_t length)
{
	struct weft_dm *dm = to_wdm(ibdm);

	if (!can_copy(dm, offset, length))
		return EINVAL;

	memcpy(dm->buffer.base + offset, from, length);
	return 0;
}

static int copy_out(void *to, struct ibv_dm *ibdm, uint64_t offset,
		    size_t length)
{
	struct weft_dm *dm = to_wdm(ibdm);

	if (!can_copy(dm, offset, length))
		return EINVAL;

	memcpy(to, dm->buffer.base + offset, length);
	return 0;
}

struct ibv_dm *weft_alloc_dm(struct ibv_context *context,
			     struct ibv_alloc_dm_attr *attr)
{
	struct weft_context *ctx = to_wctx(context);
	struct weft_dm *dm;
	int err = ENOMEM;

	if (attr->comp_mask || !attr->length || attr->length > WEFT_DM_SIZE ||
	    attr->log_align_req > MAX_LOG_ALIGN)
		return weft_fail(EINVAL);

	dm = calloc(1, sizeof(*dm));
	if (!dm)
		return NULL;

	dm->dm.context = context;
	dm->dm.memcpy_to_dm = copy_in;
	dm->dm.memcpy_from_dm = copy_out;
	dm->length = attr->length;

	pthread_mutex_lock(&ctx->mutex);
	if (dm->length <= WEFT_DM_SIZE - ctx->dm_used)
		err = weft_buffer_alloc_plain(&dm->buffer, dm->length);
	if (!err)
		ctx->dm_used += dm->length;
	pthread_mutex_unlock(&ctx->mutex);
	return weft_created(dm, err);
}

int weft_free_dm(struct ibv_dm *ibdm)
{
	struct weft_context *ctx = to_wctx(ibdm->context);
	struct weft_dm *dm = to_wdm(ibdm);

	if (weft_in_use(&dm->users))
		return EBUSY;

	pthread_mutex_lock(&ctx->mutex);
	ctx->dm_used -= dm->length;
	pthread_mutex_unlock(&ctx->mutex);
	weft_buffer_free(&dm->buffer);
	free(dm);
	return 0;
}

struct ibv_mr *weft_reg_dm_mr(struct ibv_pd *pd, struct ibv_dm *ibdm,
			      uint64_t offset, size_t length,
			      unsigned int access)
{
	struct weft_dm *dm = to_wdm(ibdm);
	struct ibv_mr *ibmr;
	struct weft_mr *mr;
	void *addr;

	if (!(access & IBV_ACCESS_ZERO_BASED) || !holds(dm, offset, length))
		return weft_fail(EINVAL);

	/* The kernel takes an empty range only if it lies inside a page. */
	addr = dm->buffer.base + (length ? offset : 1);
	ibmr = weft_reg_mr(pd, addr, length, (uintptr_t)addr, (int)access);
	if (!ibmr)
		return NULL;

	ibmr->pd = pd;
	ibmr->length = length;
	mr = container_of(ibmr, struct weft_mr, verbs.mr);
	mr->verbs.type = VERBS_MR_NO_ADDRESS;
	mr->dm = dm;
	weft_hold(&dm->users);
	return ibmr;
}
