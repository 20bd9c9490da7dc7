// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Creating, resizing and destroying shared receive queues. */
#include "weft.h"

static int alloc_ring(struct ibv_context *context, const char *verb,
		      struct weft_buffer *buffer, u32 depth, u32 max_sge,
		      struct weft_ib_queue *queue)
{
	u32 most = to_wctx(context)->max_queue_depth;

	if (!depth || depth > most)
		return weft_refuse(context, verb, EINVAL, QUEUE_SIZE, depth,
				   most);
	if (max_sge > WEFT_MAX_SGE)
		return weft_refuse(context, verb, EINVAL, TOO_MANY_SGES,
				   max_sge, WEFT_MAX_SGE);

	buffer->type = WEFTDV_RES_TYPE_SRQ;
	return weft_buffer_alloc_queue(buffer, depth, weft_recv_size(max_sge),
				       sizeof(struct weft_queue_record), queue);
}

static void free_srq(struct weft_srq *srq)
{
	weft_rq_free(&srq->rq);
	weft_buffer_free(&srq->buffer);
	free(srq);
}

/* Puts a destroyed XRC SRQ out of polling's reach. Needs the context's mutex. */
static void retire(struct weft_context *ctx, struct weft_srq *srq)
{
	struct weft_cq *cq = to_wcq(srq->verbs.cq);

	weft_lock(&cq->lock);
	weft_cq_purge(cq, srq->verbs.number, true);
	weft_table_store(&ctx->srqs, srq->verbs.number, NULL);
	weft_unlock(&cq->lock);
}

/* The number's last holder may be another thread's, half destroyed. */
static int publish(struct weft_context *ctx, struct weft_srq *srq)
{
	struct weft_srq *last;
	int err;

	pthread_mutex_lock(&ctx->mutex);
	last = weft_table_find(&ctx->srqs, srq->verbs.number);
	if (last)
		retire(ctx, last);
	err = weft_table_store(&ctx->srqs, srq->verbs.number, srq);
	pthread_mutex_unlock(&ctx->mutex);
	return err;
}

struct ibv_srq *weft_create_srq_ex(struct ibv_context *context,
				   struct ibv_srq_init_attr_ex *attr)
{
	struct {
		DECLARE_COMMAND(create_xsrq, verbs);
		struct weft_ib_queue queue;
	} cmd = {};
	struct {
		u8 verbs[sizeof(struct ib_uverbs_create_srq_resp)];
		struct weft_ib_queue_resp queue;
	} resp = {};
	struct weft_srq *srq;
	int err;

	if (!(attr->comp_mask & IBV_SRQ_INIT_ATTR_PD) || !attr->pd)
		return weft_fail(weft_refuse(context, "create_srq", EINVAL,
					     MISSING_OBJECT));
	if (attr->comp_mask & IBV_SRQ_INIT_ATTR_TYPE &&
	    attr->srq_type > IBV_SRQT_XRC)
		return weft_fail(weft_refuse(context, "create_srq", EOPNOTSUPP,
					     NOT_SUPPORTED, attr->srq_type));

	srq = calloc(1, sizeof(*srq));
	if (!srq)
		return NULL;

	srq->verbs.srq.srq_context = attr->srq_context;
	srq->verbs.srq.pd = attr->pd;
	srq->buffer.pd = to_wpd(attr->pd);
	srq->rq.shared = true;
	srq->rq.lock.unused = srq->buffer.pd->parent.td;

	err = alloc_ring(context, "create_srq", &srq->buffer, attr->attr.max_wr,
			 attr->attr.max_sge, &cmd.queue);
	if (err)
		goto free_srq;
	weft_rq_place(&srq->rq, &srq->buffer, &cmd.queue.ring);
	err = weft_rq_grow(&srq->rq, srq->rq.max_wr);
	if (err)
		goto free_srq;

	err = ibv_cmd_create_srq_ex(context, &srq->verbs, attr, &cmd,
				    sizeof(cmd), &resp, sizeof(resp));
	if (weft_checked(context, "create_srq", err))
		goto free_srq;

	if (srq->verbs.type == IBV_SRQT_XRC) {
		err = publish(to_wctx(context), srq);
		if (err)
			goto destroy_srq;
	}
	return &srq->verbs.srq;

destroy_srq:
	ibv_cmd_destroy_srq(&srq->verbs.srq);
free_srq:
	free_srq(srq);
	return weft_fail(err);
}

struct ibv_srq *weft_create_srq(struct ibv_pd *pd,
				struct ibv_srq_init_attr *attr)
{
	struct ibv_srq_init_attr_ex ex = {
		.srq_context = attr->srq_context,
		.attr = attr->attr,
		.comp_mask = IBV_SRQ_INIT_ATTR_PD,
		.pd = pd,
	};
	struct ibv_srq *srq =
		to_wctx(pd->context)->ops.create_srq_ex(pd->context, &ex);

	if (srq)
		attr->attr = ex.attr;
	return srq;
}

static int resize(struct weft_srq *srq, struct ibv_srq_attr *attr, int mask)
{
	struct weft_buffer spare = { .pd = srq->buffer.pd };
	struct ibv_srq *ibsrq = &srq->verbs.srq;
	struct weft_rq *rq = &srq->rq;
	struct {
		DECLARE_COMMAND(modify_srq, verbs);
		struct weft_ib_queue queue;
	} cmd = {};
	int err;

	weft_lock(&rq->lock);
	err = attr->max_wr < rq->posted - rq->done ?
		      weft_refuse(ibsrq->context, "modify_srq", EINVAL,
				  QUEUE_HOLDS_MORE, attr->max_wr) :
		      alloc_ring(ibsrq->context, "modify_srq", &spare,
				 attr->max_wr, rq->max_sge, &cmd.queue);
	if (!err)
		err = weft_rq_grow(rq, BIT(cmd.queue.ring.log_depth));
	if (!err)
		err = weft_checked(ibsrq->context, "modify_srq",
				   ibv_cmd_modify_srq(ibsrq, attr, mask, &cmd,
						      sizeof(cmd)));
	if (!err) {
		weft_buffer_swap(&srq->buffer, &spare);
		weft_rq_place(rq, &srq->buffer, &cmd.queue.ring);
		attr->max_wr = rq->max_wr;
	}
	weft_unlock(&rq->lock);

	weft_buffer_free(&spare);
	return err;
}

int weft_modify_srq(struct ibv_srq *ibsrq, struct ibv_srq_attr *attr, int mask)
{
	DECLARE_COMMAND(modify_srq, cmd) = {};

	if (mask & IBV_SRQ_MAX_WR)
		return weft_result(resize(to_wsrq(ibsrq), attr, mask));
	return weft_checked(ibsrq->context, "modify_srq",
			    ibv_cmd_modify_srq(ibsrq, attr, mask, &cmd,
					       sizeof(cmd)));
}

int weft_query_srq(struct ibv_srq *srq, struct ibv_srq_attr *attr)
{
	DECLARE_COMMAND(query_srq, cmd) = {};

	return weft_checked(srq->context, "query_srq",
			    ibv_cmd_query_srq(srq, attr, &cmd, sizeof(cmd)));
}

int weft_get_srq_num(struct ibv_srq *ibsrq, u32 *number)
{
	struct weft_srq *srq = to_wsrq(ibsrq);

	if (srq->verbs.type != IBV_SRQT_XRC)
		return weft_refuse(ibsrq->context, "get_srq_num", EOPNOTSUPP,
				   MISSING_OBJECT);

	*number = srq->verbs.number;
	return 0;
}

int weft_destroy_srq(struct ibv_srq *ibsrq)
{
	struct weft_context *ctx = to_wctx(ibsrq->context);
	struct weft_srq *srq = to_wsrq(ibsrq);
	int err;

	err = ibv_cmd_destroy_srq(ibsrq);
	if (err)
		return weft_checked(ibsrq->context, "destroy_srq", err);

	pthread_mutex_lock(&ctx->mutex);
	if (weft_table_find(&ctx->srqs, srq->verbs.number) == srq)
		retire(ctx, srq);
	pthread_mutex_unlock(&ctx->mutex);

	free_srq(srq);
	return 0;
}
