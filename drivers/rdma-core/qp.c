// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Creating, modifying and destroying queue pairs. */
#include "doorbell.h"

#define ATTR_MASK                                      \
	(IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_XRCD | \
	 IBV_QP_INIT_ATTR_CREATE_FLAGS | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS)

static bool has_rq(const struct ibv_qp_init_attr_ex *attr)
{
	return attr->qp_type != IBV_QPT_XRC_SEND && !attr->srq;
}

static bool is_cq_of(struct ibv_context *context, struct ibv_cq *cq)
{
	return cq && cq->context == context;
}

static int check_queue(struct ibv_context *context, u32 depth, u32 sges)
{
	u32 most = to_wctx(context)->max_queue_depth;

	if (depth > most)
		return weft_refuse(context, "create_qp", EINVAL, QUEUE_SIZE,
				   depth, most);
	if (sges > WEFT_MAX_SGE)
		return weft_refuse(context, "create_qp", EINVAL, TOO_MANY_SGES,
				   sges, WEFT_MAX_SGE);
	return 0;
}

static int check_attr(struct ibv_context *context,
		      const struct ibv_qp_init_attr_ex *attr)
{
	u64 ops = weft_wr_supported(attr->qp_type);
	const struct ibv_qp_cap *cap = &attr->cap;
	int err;

	if (attr->comp_mask & ~ATTR_MASK)
		return weft_refuse(context, "create_qp", EOPNOTSUPP,
				   NOT_SUPPORTED, attr->comp_mask & ~ATTR_MASK);
	if (attr->qp_type == IBV_QPT_XRC_RECV)
		return 0;
	if (!ops || (attr->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS &&
		     attr->send_ops_flags & ~ops))
		return weft_refuse(
			context, "create_qp", EOPNOTSUPP, NOT_SUPPORTED,
			ops ? attr->send_ops_flags & ~ops : attr->qp_type);

	if (!(attr->comp_mask & IBV_QP_INIT_ATTR_PD) || !attr->pd ||
	    !is_cq_of(context, attr->send_cq) ||
	    (attr->qp_type != IBV_QPT_XRC_SEND &&
	     !is_cq_of(context, attr->recv_cq)) ||
	    (attr->srq && attr->srq->context != context))
		return weft_refuse(context, "create_qp", EINVAL,
				   MISSING_OBJECT);

	if (cap->max_inline_data > WEFT_MAX_INLINE)
		return weft_refuse(context, "create_qp", EINVAL,
				   TOO_MUCH_INLINE, cap->max_inline_data,
				   WEFT_MAX_INLINE);
	err = check_queue(context, cap->max_send_wr, cap->max_send_sge);
	if (!err && has_rq(attr))
		err = check_queue(context, cap->max_recv_wr, cap->max_recv_sge);
	return err;
}

static int place_sq(struct weft_sq *sq, const struct weft_buffer *buffer,
		    const struct weft_ib_ring *ring)
{
	sq->ring = buffer->base + ring->offset;
	sq->log_stride = ring->log_stride;
	sq->max_wr = BIT(ring->log_depth);
	sq->mask = sq->max_wr - 1;
	sq->max_inline = BIT(ring->log_stride) - sizeof(struct weft_send_wqe);
	sq->max_sge = min_t(u32, sq->max_inline / sizeof(struct weft_sge),
			    WEFT_MAX_SGE);
	sq->wr_ids = calloc(sq->max_wr, sizeof(*sq->wr_ids));
	return sq->wr_ids ? 0 : ENOMEM;
}

static int alloc_queues(struct weft_qp *qp,
			const struct ibv_qp_init_attr_ex *attr,
			struct weft_ib_create_qp *cmd)
{
	const struct ibv_qp_cap *cap = &attr->cap;
	struct weft_buffer *buffer = &qp->buffer;
	u32 data = max(cap->max_send_sge, 1U) * sizeof(struct weft_sge);
	int err;

	buffer->pd = to_wpd(attr->pd);
	buffer->type = WEFTDV_RES_TYPE_QP;
	cmd->send = weft_buffer_add_ring(
		buffer, cap->max_send_wr,
		sizeof(struct weft_send_wqe) + max(data, cap->max_inline_data));
	if (has_rq(attr))
		cmd->recv =
			weft_buffer_add_ring(buffer, cap->max_recv_wr,
					     weft_recv_size(cap->max_recv_sge));
	err = weft_buffer_alloc(buffer, sizeof(*qp->record));
	if (err)
		return err;

	cmd->buffer = buffer->desc;
	qp->record = buffer->base + buffer->desc.record;
	qp->receiver = attr->srq ? &to_wsrq(attr->srq)->rq : &qp->rq;
	qp->sq.lock.unused = buffer->pd->parent.td;
	qp->rq.lock.unused = buffer->pd->parent.td;

	err = place_sq(&qp->sq, buffer, &cmd->send);
	if (err || !has_rq(attr))
		return err;

	weft_rq_place(&qp->rq, buffer, &cmd->recv);
	return weft_rq_grow(&qp->rq, qp->rq.max_wr);
}

static void free_qp(struct weft_qp *qp)
{
	free(qp->sq.wr_ids);
	weft_rq_free(&qp->rq);
	weft_buffer_free(&qp->buffer);
	free(qp);
}

enum cq_change {
	JOIN,
	RESET,
	LEAVE
};

/* Tells the CQ of one of the QP's two queues what has become of the QP. */
static void update_cq(struct weft_qp *qp, bool recv, enum cq_change change)
{
	struct weft_feeder *feeder = recv ? &qp->recv_feeder : &qp->send_feeder;
	struct ibv_qp *ibqp = &qp->verbs.qp;
	struct weft_cq *cq = to_wcq(recv ? ibqp->recv_cq : ibqp->send_cq);

	if (change == JOIN) {
		*feeder = (struct weft_feeder){ .qp = qp, .recv = recv };
		weft_lock(&cq->side_lock);
		LIST_INSERT_HEAD(&cq->feeders, feeder, link);
		weft_unlock(&cq->side_lock);
		return;
	}

	weft_lock(&cq->lock);
	weft_cq_purge(cq, ibqp->qp_num, false);
	if (change == LEAVE) {
		weft_lock(&cq->side_lock);
		LIST_REMOVE(feeder, link);
		weft_unlock(&cq->side_lock);
	}
	weft_unlock(&cq->lock);
}

static void update_cqs(struct weft_qp *qp, enum cq_change change)
{
	update_cq(qp, false, change);
	if (qp->verbs.qp.qp_type != IBV_QPT_XRC_SEND)
		update_cq(qp, true, change);
}

/* Puts a destroyed QP out of polling's reach. Needs the context's mutex. */
static void retire(struct weft_context *ctx, struct weft_qp *qp)
{
	update_cqs(qp, LEAVE);
	weft_table_store(&ctx->qps, qp->verbs.qp.qp_num, NULL);
}

/*
 * The mutex is not held while a QP is destroyed, as that waits for the program
 * to acknowledge events. So the number's last holder may not be retired yet.
 */
static int publish(struct weft_context *ctx, struct weft_qp *qp)
{
	u32 number = qp->verbs.qp.qp_num;
	struct weft_qp *last;
	int err;

	weft_bell_init(&qp->bell, WEFT_DOORBELL_QP, number);

	pthread_mutex_lock(&ctx->mutex);
	last = weft_table_find(&ctx->qps, number);
	if (last)
		retire(ctx, last);
	err = weft_table_store(&ctx->qps, number, qp);
	if (!err)
		update_cqs(qp, JOIN);
	pthread_mutex_unlock(&ctx->mutex);
	return err;
}

/* @rdd is the domain of an RD QP, and NULL for any other. */
struct ibv_qp *weft_make_qp(struct ibv_context *context,
			    struct ibv_qp_init_attr_ex *attr,
			    struct weftdv_rdd *rdd)
{
	bool target = attr->qp_type == IBV_QPT_XRC_RECV;
	struct ib_uverbs_ex_create_qp_resp resp = {};
	struct {
		DECLARE_EX_COMMAND(create_qp, verbs);
		struct weft_ib_create_qp qp;
	} cmd = {
		.qp.type = rdd ? WEFT_IB_QPT_RD : WEFT_IB_QPT_STANDARD,
		.qp.rdd = rdd ? rdd->rdd_num : 0,
	};
	struct weft_qp *qp;
	int err;

	if ((attr->qp_type == IBV_QPT_DRIVER) != !!rdd)
		return weft_fail(weft_refuse(context, "create_qp", EINVAL,
					     MISSING_OBJECT));
	err = check_attr(context, attr);
	if (err)
		return weft_fail(err);

	qp = calloc(1, sizeof(*qp));
	if (!qp)
		return NULL;

	err = target ? 0 : alloc_queues(qp, attr, &cmd.qp);
	if (err)
		goto free_qp;
	err = verbs_create_qp(context, &qp->verbs, attr, &cmd,
			      target ? sizeof(cmd.verbs) : sizeof(cmd), &resp,
			      sizeof(resp));
	if (weft_checked(context, "create_qp", err))
		goto free_qp;
	if (target)
		return &qp->verbs.qp;

	err = publish(to_wctx(context), qp);
	if (err)
		goto destroy_qp;
	if (rdd || attr->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS)
		weft_wr_init(qp);
	return &qp->verbs.qp;

destroy_qp:
	ibv_cmd_destroy_qp(&qp->verbs.qp);
free_qp:
	free_qp(qp);
	return weft_fail(err);
}

struct ibv_qp *weft_create_qp_ex(struct ibv_context *context,
				 struct ibv_qp_init_attr_ex *attr)
{
	return weft_make_qp(context, attr, NULL);
}

struct ibv_qp *weft_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr)
{
	struct ibv_qp_init_attr_ex ex = {
		.qp_context = attr->qp_context,
		.send_cq = attr->send_cq,
		.recv_cq = attr->recv_cq,
		.srq = attr->srq,
		.cap = attr->cap,
		.qp_type = attr->qp_type,
		.sq_sig_all = attr->sq_sig_all,
		.comp_mask = IBV_QP_INIT_ATTR_PD,
		.pd = pd,
	};
	struct ibv_qp *qp =
		to_wctx(pd->context)->ops.create_qp_ex(pd->context, &ex);

	if (qp)
		attr->cap = ex.cap;
	return qp;
}

struct ibv_qp *weft_open_qp(struct ibv_context *context,
			    struct ibv_qp_open_attr *attr)
{
	struct weft_qp *qp = calloc(1, sizeof(*qp));
	struct ib_uverbs_create_qp_resp resp;
	DECLARE_COMMAND(open_qp, cmd) = {};

	if (!qp)
		return NULL;

	return weft_created(
		qp, weft_checked(context, "open_qp",
				 ibv_cmd_open_qp(context, &qp->verbs,
						 sizeof(qp->verbs), attr, &cmd,
						 sizeof(cmd), &resp,
						 sizeof(resp))));
}

/* Once the CQs are purged, nothing but a post can touch the queues. */
static void reset_queues(struct weft_qp *qp)
{
	update_cqs(qp, RESET);

	weft_lock(&qp->sq.lock);
	qp->sq.posted = 0;
	qp->sq.done = 0;
	qp->record->send_producer = 0;
	weft_unlock(&qp->sq.lock);

	weft_lock(&qp->rq.lock);
	weft_rq_reset(&qp->rq);
	weft_unlock(&qp->rq.lock);
}

/* What the RDMA core checks before the driver is asked. */
static struct why modify_why(struct ibv_qp *qp, const struct ibv_qp_attr *attr,
			     int mask, int err)
{
	const struct ibv_ah_attr *path = mask & IBV_QP_AV ? &attr->ah_attr :
					 mask & IBV_QP_ALT_PATH ?
							    &attr->alt_ah_attr :
							    NULL;
	u8 ports = to_wctx(qp->context)->nr_ports;
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr now;

	if (err == EPERM && mask & IBV_QP_QKEY)
		return WHY(CONTROLLED_QKEY, attr->qkey);
	if (mask & IBV_QP_PORT && (u8)(attr->port_num - 1) >= ports)
		return WHY(NO_SUCH_PORT, attr->port_num, ports);
	if (mask & IBV_QP_STATE && attr->qp_state > IBV_QPS_ERR)
		return WHY(BAD_TRANSITION, qp->state, attr->qp_state);
	if (!path)
		return (struct why){};

	if ((u8)(path->port_num - 1) >= ports)
		return WHY(NO_SUCH_PORT, path->port_num, ports);
	if (path == &attr->alt_ah_attr)
		now.port_num = attr->alt_port_num;
	else if (mask & IBV_QP_PORT)
		now.port_num = attr->port_num;
	else if (weft_query_qp(qp, &now, IBV_QP_PORT, &init))
		return (struct why){};
	if (path->port_num != now.port_num)
		return WHY(PORTS_DIFFER, path->port_num, now.port_num);
	return path->is_global ? WHY(NO_SUCH_GID, path->grh.sgid_index) :
				 (struct why){};
}

int weft_modify_qp(struct ibv_qp *ibqp, struct ibv_qp_attr *attr, int mask)
{
	struct weft_qp *qp = to_wqp(ibqp);
	DECLARE_COMMAND(modify_qp, cmd) = {};
	int err;

	err = ibv_cmd_modify_qp(ibqp, attr, mask, &cmd, sizeof(cmd));
	if (err) {
		struct why why = modify_why(ibqp, attr, mask, err);

		return weft_judge(ibqp->context, "modify_qp", ibqp->qp_num, err,
				  &why);
	}
	if (qp->record && mask & IBV_QP_STATE &&
	    attr->qp_state == IBV_QPS_RESET)
		reset_queues(qp);
	return 0;
}

int weft_query_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask,
		  struct ibv_qp_init_attr *init)
{
	DECLARE_COMMAND(query_qp, cmd) = {};

	return weft_checked(qp->context, "query_qp",
			    ibv_cmd_query_qp(qp, attr, mask, init, &cmd,
					     sizeof(cmd)));
}

int weft_destroy_qp(struct ibv_qp *ibqp)
{
	struct weft_context *ctx = to_wctx(ibqp->context);
	struct weft_qp *qp = to_wqp(ibqp);
	int err;

	err = ibv_cmd_destroy_qp(ibqp);
	if (err)
		return weft_judge(ibqp->context, "destroy_qp", ibqp->qp_num,
				  err, NULL);

	pthread_mutex_lock(&ctx->mutex);
	if (weft_table_find(&ctx->qps, ibqp->qp_num) == qp)
		retire(ctx, qp);
	pthread_mutex_unlock(&ctx->mutex);

	free_qp(qp);
	return 0;
}

int weft_attach_mcast(struct ibv_qp *qp, const union ibv_gid *gid, u16 lid)
{
	int err = ibv_cmd_attach_mcast(qp, gid, lid);

	return weft_judge(qp->context, "attach_mcast", qp->qp_num, err,
			  err == EINVAL ? &WHY(BAD_GROUP, lid) : NULL);
}

int weft_detach_mcast(struct ibv_qp *qp, const union ibv_gid *gid, u16 lid)
{
	return weft_judge(qp->context, "detach_mcast", qp->qp_num,
			  ibv_cmd_detach_mcast(qp, gid, lid),
			  &WHY(NOT_ATTACHED,
			       be64_to_cpu(gid->global.subnet_prefix),
			       be64_to_cpu(gid->global.interface_id)));
}
