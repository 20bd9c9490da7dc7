// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The shadows of QPs and SRQs. A queue claims to be just as large as the program
 * has asked, so that whatever it posts beyond that is a mistake.
 */
#include "sanitize.h"

static struct san_srq *find_srq(struct ibv_srq *ibsrq)
{
	return san_find(ibsrq->context, SAN_SRQ, (uintptr_t)ibsrq);
}

static void attach_receives(struct san_qp *qp, struct ibv_srq *ibsrq,
			    struct san_cq *cq)
{
	struct san_srq *srq = ibsrq ? find_srq(ibsrq) : NULL;

	qp->rq = srq ? &srq->rq : &qp->own_rq;
	if (srq) {
		/* With several CQs, nobody knows which will get a message. */
		if (srq->rq.nr_qps++ && srq->rq.cq != cq)
			cq = NULL;
		san_rq_set_cq(&srq->rq, cq);
	} else if (qp->real->rq.receives) {
		qp->own_rq = (struct san_rq){
			.context = qp->object.context,
			.real = &qp->real->rq,
			.qp = qp,
			.cq = cq,
			.asked_wr = qp->asked.max_recv_wr,
			.asked_sge = qp->asked.max_recv_sge,
		};
	}
}

static struct ibv_qp *create_qp_ex(struct ibv_context *context,
				   struct ibv_qp_init_attr_ex *attr)
{
	struct ibv_qp_cap asked = attr->cap;
	struct ibv_qp *ibqp = weft_create_qp_ex(context, attr);
	struct weft_qp *real;
	struct san_qp *qp;

	if (!ibqp)
		return NULL;
	real = to_wqp(ibqp);
	san_lock();
	qp = san_create(sizeof(*qp), context, SAN_QP, ibqp->qp_num, ibqp);
	/* An XRC target has no queues. */
	if (qp && real->record)
		qp->sends = calloc(real->sq.max_wr, sizeof(*qp->sends));
	if (qp && qp->sends) {
		qp->real = real;
		qp->mask = real->sq.mask;
		qp->signals_all = attr->sq_sig_all;
		qp->send_cq = san_find_cq(attr->send_cq);
		qp->asked = asked;
		if (!real->rq.receives) {
			qp->asked.max_recv_wr = attr->cap.max_recv_wr;
			qp->asked.max_recv_sge = attr->cap.max_recv_sge;
		}
		attr->cap = qp->asked;
		attach_receives(qp, attr->srq,
				attr->qp_type == IBV_QPT_XRC_SEND ?
					NULL :
					san_find_cq(attr->recv_cq));
		if (real->verbs.ex.wr_complete)
			real->verbs.ex.wr_complete = san_wr_complete;
	}
	san_unlock();
	return ibqp;
}

static int query_qp(struct ibv_qp *ibqp, struct ibv_qp_attr *attr, int mask,
		    struct ibv_qp_init_attr *init)
{
	int err = weft_query_qp(ibqp, attr, mask, init);
	struct san_qp *qp;

	san_lock();
	qp = san_find(ibqp->context, SAN_QP, ibqp->qp_num);
	if (!err && qp && qp->sends) {
		attr->cap = qp->asked;
		init->cap = qp->asked;
	}
	san_unlock();
	return err;
}

/* While its queues are reset or destroyed, no check may look at them. */
static struct san_qp *hide_qp(struct ibv_qp *ibqp)
{
	struct san_qp *qp = san_hide(ibqp->context, SAN_QP, ibqp->qp_num);

	if (qp) {
		san_lock();
		qp->real = NULL;
		san_unlock();
	}
	return qp;
}

static void show_qp(struct san_qp *qp, bool was_reset)
{
	if (!qp)
		return;
	san_lock();
	qp->real = qp->sends ? to_wqp(qp->object.real) : NULL;
	if (was_reset && qp->sends) {
		san_sq_forget(qp);
		san_rq_forget(&qp->own_rq);
		san_rq_retire(qp->rq);
	}
	san_unlock();
	san_show(&qp->object);
}

static int modify_qp(struct ibv_qp *ibqp, struct ibv_qp_attr *attr, int mask)
{
	bool resets = mask & IBV_QP_STATE && attr->qp_state == IBV_QPS_RESET;
	struct san_qp *qp = resets ? hide_qp(ibqp) : NULL;
	int err = weft_modify_qp(ibqp, attr, mask);

	show_qp(qp, !err);
	return err;
}

void san_free_qp(struct san_qp *qp)
{
	qp->own_rq.real = NULL;
	san_sq_forget(qp);
	san_rq_forget(&qp->own_rq);
	if (qp->rq && qp->rq != &qp->own_rq) {
		/* Its entries have left the CQ, and freed their receives. */
		san_rq_retire(qp->rq);
		if (!--qp->rq->nr_qps)
			san_rq_set_cq(qp->rq, NULL);
	}
	free(qp->sends);
	free(qp);
}

static int destroy_qp(struct ibv_qp *ibqp)
{
	struct san_qp *qp;
	int err;

	san_check_events(ibqp->context, SAN_QP, ibqp->qp_num);
	qp = hide_qp(ibqp);
	err = weft_destroy_qp(ibqp);
	if (err) {
		show_qp(qp, false);
	} else if (qp) {
		san_lock();
		san_free_qp(qp);
		san_unlock();
	}
	return err;
}

static struct ibv_srq *create_srq_ex(struct ibv_context *context,
				     struct ibv_srq_init_attr_ex *attr)
{
	struct ibv_srq_attr asked = attr->attr;
	struct ibv_srq *ibsrq = weft_create_srq_ex(context, attr);
	struct weft_srq *real;
	struct san_srq *srq;

	if (!ibsrq)
		return NULL;
	real = to_wsrq(ibsrq);
	san_lock();
	srq = san_create(sizeof(*srq), context, SAN_SRQ, (uintptr_t)ibsrq,
			 ibsrq);
	if (srq) {
		srq->rq.context = context;
		srq->rq.real = &real->rq;
		srq->rq.asked_wr = asked.max_wr;
		srq->rq.asked_sge = asked.max_sge;
		attr->attr.max_wr = asked.max_wr;
		attr->attr.max_sge = asked.max_sge;
		if (real->verbs.type == IBV_SRQT_XRC)
			srq->rq.cq = san_find_cq(real->verbs.cq);
		srq->is_listed = srq->rq.cq;
		if (srq->is_listed)
			LIST_INSERT_HEAD(&srq->rq.cq->xrc_srqs, &srq->rq,
					 xrc_link);
	}
	san_unlock();
	return ibsrq;
}

static int modify_srq(struct ibv_srq *ibsrq, struct ibv_srq_attr *attr,
		      int mask)
{
	u32 asked = attr->max_wr;
	struct san_srq *srq;
	int err;

	/* A resize moves what the checks read. */
	san_lock();
	srq = find_srq(ibsrq);
	if (srq)
		san_rq_retire(&srq->rq);
	err = weft_modify_srq(ibsrq, attr, mask);
	if (!err && srq && mask & IBV_SRQ_MAX_WR) {
		srq->rq.asked_wr = asked;
		attr->max_wr = asked;
	}
	san_unlock();
	return err;
}

static int query_srq(struct ibv_srq *ibsrq, struct ibv_srq_attr *attr)
{
	int err = weft_query_srq(ibsrq, attr);
	struct san_srq *srq;

	san_lock();
	srq = find_srq(ibsrq);
	if (!err && srq) {
		attr->max_wr = srq->rq.asked_wr;
		attr->max_sge = srq->rq.asked_sge;
	}
	san_unlock();
	return err;
}

void san_free_srq(struct san_srq *srq)
{
	srq->rq.real = NULL;
	san_rq_forget(&srq->rq);
	if (srq->is_listed)
		LIST_REMOVE(&srq->rq, xrc_link);
	free(srq);
}

static int destroy_srq(struct ibv_srq *ibsrq)
{
	struct san_srq *srq;
	int err;

	san_check_events(ibsrq->context, SAN_SRQ, (uintptr_t)ibsrq);
	srq = san_hide(ibsrq->context, SAN_SRQ, (uintptr_t)ibsrq);
	if (!srq)
		return weft_destroy_srq(ibsrq);

	san_lock();
	srq->rq.real = NULL;
	san_unlock();
	err = weft_destroy_srq(ibsrq);
	san_lock();
	if (err)
		srq->rq.real = &to_wsrq(ibsrq)->rq;
	else
		san_free_srq(srq);
	san_unlock();
	if (err)
		san_show(&srq->object);
	return err;
}

void san_add_queue_ops(struct verbs_ops *ops)
{
	ops->create_qp_ex = create_qp_ex;
	ops->query_qp = query_qp;
	ops->modify_qp = modify_qp;
	ops->destroy_qp = destroy_qp;
	ops->create_srq_ex = create_srq_ex;
	ops->modify_srq = modify_srq;
	ops->query_srq = query_srq;
	ops->destroy_srq = destroy_srq;
}
