// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Creating, resizing and destroying completion queues. */
#include <time.h>

#include "doorbell.h"

#define ATTR_MASK (IBV_CQ_INIT_ATTR_MASK_FLAGS | IBV_CQ_INIT_ATTR_MASK_PD)
#define FLAGS \
	(IBV_CREATE_CQ_ATTR_SINGLE_THREADED | IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN)
#define WC_FLAGS                                                       \
	(IBV_WC_STANDARD_FLAGS | IBV_WC_EX_WITH_COMPLETION_TIMESTAMP | \
	 IBV_WC_EX_WITH_COMPLETION_TIMESTAMP_WALLCLOCK)

static int alloc_ring(struct ibv_context *context, const char *verb,
		      struct weft_buffer *buffer, u32 depth,
		      struct weft_ib_queue *queue)
{
	if (!depth || depth > to_wctx(context)->max_cq_depth)
		return weft_refuse(context, verb, EINVAL, QUEUE_SIZE, depth,
				   to_wctx(context)->max_cq_depth);

	buffer->type = WEFTDV_RES_TYPE_CQ;
	return weft_buffer_alloc_queue(buffer, depth, sizeof(struct weft_cqe),
				       sizeof(struct weft_cq_record), queue);
}

static void use_ring(struct weft_cq *cq, const struct weft_ib_queue *queue)
{
	cq->ring = cq->buffer.base + queue->ring.offset;
	cq->record = cq->buffer.base + queue->buffer.record;
	cq->mask = BIT(queue->ring.log_depth) - 1;
}

static int find_wallclock(struct ibv_context *context, struct weft_cq *cq)
{
	struct timespec now;
	u64 card;
	int err;

	err = weft_read_clock(context, &card);
	if (err)
		return err;

	clock_gettime(CLOCK_REALTIME, &now);
	cq->wallclock_offset =
		now.tv_sec * WEFT_NSEC_PER_SEC + now.tv_nsec - card;
	return 0;
}

static int configure(struct ibv_context *context, struct weft_cq *cq,
		     const struct ibv_cq_init_attr_ex *attr)
{
	u32 flags = 0;

	if (attr->comp_mask & ~ATTR_MASK)
		return weft_refuse(context, "create_cq", EINVAL, NOT_SUPPORTED,
				   attr->comp_mask & ~ATTR_MASK);
	if (attr->comp_mask & IBV_CQ_INIT_ATTR_MASK_FLAGS)
		flags = attr->flags;
	if (flags & ~FLAGS || attr->wc_flags & ~WC_FLAGS)
		return weft_refuse(
			context, "create_cq", EOPNOTSUPP, NOT_SUPPORTED,
			flags & ~FLAGS ?: attr->wc_flags & ~WC_FLAGS);

	cq->ignore_overrun = flags & IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN;
	cq->lock.unused = flags & IBV_CREATE_CQ_ATTR_SINGLE_THREADED;

	if (attr->comp_mask & IBV_CQ_INIT_ATTR_MASK_PD) {
		struct ibv_pd *pd = attr->parent_domain;

		if (!pd || pd->context != context || !to_wpd(pd)->parent.pd)
			return weft_refuse(context, "create_cq", EINVAL,
					   MISSING_OBJECT);
		cq->buffer.pd = to_wpd(pd);
		if (to_wpd(pd)->parent.td)
			cq->lock.unused = true;
	}

	cq->side_lock.unused = cq->lock.unused;

	if (attr->wc_flags & IBV_WC_EX_WITH_COMPLETION_TIMESTAMP_WALLCLOCK)
		return find_wallclock(context, cq);
	return 0;
}

static int refused(struct ibv_context *context,
		   const struct ibv_cq_init_attr_ex *attr, int err)
{
	struct why why = {};

	if (attr->comp_vector >= (u32)context->num_comp_vectors)
		why = WHY(NO_SUCH_VECTOR, attr->comp_vector,
			  context->num_comp_vectors);
	return weft_judge(context, "create_cq", 0, err, &why);
}

struct ibv_cq_ex *weft_create_cq_ex(struct ibv_context *context,
				    struct ibv_cq_init_attr_ex *attr)
{
	struct {
		DECLARE_EX_COMMAND(create_cq, verbs);
		struct weft_ib_queue queue;
	} cmd = {};
	struct {
		struct ib_uverbs_ex_create_cq_resp verbs;
		struct weft_ib_queue_resp queue;
	} resp = {};
	struct weft_cq *cq;
	int err;

	cq = calloc(1, sizeof(*cq));
	if (!cq)
		return NULL;

	err = configure(context, cq, attr);
	if (err)
		goto free_cq;
	err = alloc_ring(context, "create_cq", &cq->buffer, attr->cqe,
			 &cmd.queue);
	if (err)
		goto free_cq;
	use_ring(cq, &cmd.queue);

	err = verbs_create_cq(context, attr, &cq->verbs, &cmd, sizeof(cmd),
			      &resp, sizeof(resp));
	if (refused(context, attr, err))
		goto free_buffer;

	weft_bell_init(&cq->bell, WEFT_DOORBELL_CQ, resp.queue.number);
	weft_poll_init(&cq->verbs.ex);
	return &cq->verbs.ex;

free_buffer:
	weft_buffer_free(&cq->buffer);
free_cq:
	free(cq);
	return weft_fail(err);
}

struct ibv_cq *weft_create_cq(struct ibv_context *context, int cqe,
			      struct ibv_comp_channel *channel, int vector)
{
	struct ibv_cq_init_attr_ex attr = {
		.cqe = cqe,
		.channel = channel,
		.comp_vector = vector,
	};

	return ibv_cq_ex_to_cq(
		to_wctx(context)->ops.create_cq_ex(context, &attr));
}

int weft_resize_cq(struct ibv_cq *ibcq, int cqe)
{
	struct weft_cq *cq = to_wcq(ibcq);
	struct weft_buffer spare = { .pd = cq->buffer.pd };
	struct ib_uverbs_resize_cq_resp resp;
	struct {
		DECLARE_COMMAND(resize_cq, verbs);
		struct weft_ib_queue queue;
	} cmd = {};
	int err;

	err = alloc_ring(ibcq->context, "resize_cq", &spare, cqe, &cmd.queue);
	if (err)
		return weft_result(err);

	weft_lock(&cq->lock);
	weft_lock(&cq->side_lock);
	err = ibv_cmd_resize_cq(ibcq, cqe, &cmd, sizeof(cmd), &resp,
				sizeof(resp));
	if (!err) {
		weft_buffer_swap(&cq->buffer, &spare);
		use_ring(cq, &cmd.queue);
	}
	weft_unlock(&cq->side_lock);
	weft_unlock(&cq->lock);

	weft_buffer_free(&spare);
	return weft_judge(ibcq->context, "resize_cq", 0, err,
			  err == EINVAL ? &WHY(QUEUE_HOLDS_MORE, cqe) : NULL);
}

int weft_modify_cq(struct ibv_cq *cq, struct ibv_modify_cq_attr *attr)
{
	DECLARE_EX_COMMAND(modify_cq, cmd) = {};

	return weft_checked(cq->context, "modify_cq",
			    ibv_cmd_modify_cq(cq, attr, &cmd, sizeof(cmd)));
}

static int still_used(struct weft_cq *cq, int err)
{
	struct why why = {};

	weft_lock(&cq->side_lock);
	if (err == EBUSY && !LIST_EMPTY(&cq->feeders))
		why = WHY(CQ_IN_USE,
			  LIST_FIRST(&cq->feeders)->qp->verbs.qp.qp_num);
	weft_unlock(&cq->side_lock);
	return weft_judge(cq->verbs.cq.context, "destroy_cq", 0, err, &why);
}

int weft_destroy_cq(struct ibv_cq *ibcq)
{
	struct weft_cq *cq = to_wcq(ibcq);
	int err;

	err = ibv_cmd_destroy_cq(ibcq);
	if (err)
		return still_used(cq, err);

	weft_buffer_free(&cq->buffer);
	free(cq);
	return 0;
}
