// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* End-to-end contexts: their states, and whose turn it is. */

#include "transport/completer.h"
#include "transport/eec.h"
#include "transport/reply.h"
#include "transport/responder.h"

static void hold(struct tp_eec *eec, struct tp_qp *qp)
{
	eec->conn.req.qp = qp;
	qp->via = &eec->conn;
}

static bool is_connected(const struct tp_eec *eec)
{
	return eec->conn.attr.state == WEFT_QPS_RTS ||
	       eec->conn.attr.state == WEFT_QPS_SQD;
}

static bool is_busy(const struct tp_eec *eec)
{
	return eec->conn.req.qp || eec->resyncing;
}

/* For an EEC that is not busy: in SQD it has now drained. */
static void pass_on(struct tp_eec *eec)
{
	struct tp_qp *qp;

	if (eec->conn.attr.state == WEFT_QPS_SQD) {
		if (eec->notify_drained)
			tp_conn_event(&eec->conn, WEFT_EVENT_QP_DRAINED);
		eec->notify_drained = false;
		return;
	}
	if (list_empty(&eec->waiters))
		return;
	qp = list_first_entry(&eec->waiters, struct tp_qp, eec_node);
	list_del(&qp->eec_node);
	hold(eec, qp);
	tp_qp_doorbell(qp);
}

noinline u8 tp_eec_acquire(struct tp_qp *qp, u32 number)
{
	struct tp_eec *eec = table_get(&qp->conn.engine->eecs, number);
	bool paused;

	if (!eec)
		return tp_sq_error(qp, INV_EECN_ERR, NO_SUCH_EEC, number);
	if (eec->rdd != qp->domain)
		return tp_sq_error(qp, LOC_RDD_VIOL_ERR, EEC_OF_OTHER_DOMAIN,
				   number);
	if (!is_connected(eec))
		return tp_sq_error(qp, INV_EEC_STATE_ERR, EEC_NOT_READY, number,
				   eec->conn.attr.state);

	paused = eec->conn.attr.state == WEFT_QPS_SQD;
	if (qp->via == &eec->conn && !paused)
		return WEFT_WC_SUCCESS;
	if (list_linked(&qp->eec_node))
		return TP_WAIT;
	tp_eec_leave(qp);
	if (is_busy(eec) || paused) {
		list_add_tail(&qp->eec_node, &eec->waiters);
		return TP_WAIT;
	}
	hold(eec, qp);
	return WEFT_WC_SUCCESS;
}

static void send_resync(struct task *task)
{
	struct tp_eec *eec = container_of(task, struct tp_eec, task);
	struct tp_conn *conn = &eec->conn;
	struct tp_requester *req = &conn->req;
	struct tp_packet out;

	if (!eec->resyncing || req->next != req->unacked ||
	    tp_stall(conn->port, conn->path.sl, task))
		return;

	/* It is for no QP, and 0 would make it a stray SMP. */
	tp_conn_packet(conn, &out, IBA_RESYNC, IBA_24_BITS, req->next);
	tp_packet_put32(&out, 0);
	tp_packet_put32(&out, eec->resync_qp);
	out.pkt.bth.psn |= cpu_to_be32(IBA_BTH_ACK_REQ);
	req->sent_end = ++req->next;
	tp_completer_await(conn);
	tp_conn_send(conn, &out, tp_responder_receive);
}

noinline void tp_eec_leave(struct tp_qp *qp)
{
	struct tp_conn *conn = qp->via;
	struct tp_eec *eec;

	list_del(&qp->eec_node);
	if (!conn || !conn->is_eec)
		return;

	eec = tp_eec(conn);
	qp->via = NULL;
	conn->req.qp = NULL;
	if (!is_connected(eec))
		return;

	if (conn->req.unacked == conn->req.sent_end && !conn->req.midway) {
		pass_on(eec);
		return;
	}
	tp_completer_restart(conn, conn->req.sent_end);
	eec->resyncing = true;
	eec->resync_qp = qp->conn.number;
	task_post(conn->engine->sched, &eec->task);
}

noinline void tp_eec_resynced(struct tp_eec *eec)
{
	tp_completer_restart(&eec->conn, eec->conn.req.sent_end);
	eec->resyncing = false;
	pass_on(eec);
}

/* Ends all work of an EEC that has just left for Reset or Error. */
static void evict(struct tp_eec *eec, u8 status)
{
	struct tp_conn *conn = &eec->conn;
	struct tp_qp *qp = conn->req.qp, *next;

	if (qp && qp->sq.started != qp->sq.done)
		tp_qp_fail_send(qp, status);
	else if (qp)
		tp_eec_leave(qp);

	/* They will find out for themselves. */
	list_for_each_entry_safe(qp, next, &eec->waiters, eec_node) {
		list_del(&qp->eec_node);
		tp_qp_doorbell(qp);
	}

	eec->resyncing = false;
	task_cancel(&eec->task);
	tp_completer_stop(conn);
	if (conn->resp.recv.rq)
		tp_recv_fail(&conn->resp.recv, WEFT_WC_REM_ABORT_ERR);
}

void tp_eec_give_up(struct tp_eec *eec)
{
	eec->conn.attr.state = WEFT_QPS_ERROR;
	evict(eec, WEFT_WC_RETRY_EXC_ERR);
	tp_conn_error_event(&eec->conn, WEFT_EVENT_QP_FATAL);
}

static void stop(struct tp_eec *eec, u8 state)
{
	eec->conn.attr.state = state;
	tp_because(eec->conn.engine, EEC_NOT_READY, eec->conn.number, state);
	evict(eec, WEFT_WC_INV_EEC_STATE_ERR);
	if (state == WEFT_QPS_RESET)
		tp_conn_reset(&eec->conn);
	else
		tp_reply_stop(&eec->conn);
}

int tp_eec_create(struct tp_engine *engine, u32 number,
		  const struct weft_create_eec *in)
{
	struct tp_eec *eec = tp_alloc(engine, sizeof(*eec));
	int err;

	if (!eec)
		return -ENOMEM;
	err = table_insert(&engine->eecs, number, eec);
	if (err) {
		tp_free(engine, eec, sizeof(*eec));
		return err;
	}

	tp_conn_init(&eec->conn, engine, number, IBA_RD);
	eec->conn.is_eec = true;
	eec->conn.program = in->program;
	eec->rdd = le32_to_cpu(in->rdd);
	list_init(&eec->waiters);
	task_init(&eec->task, send_resync);
	return 0;
}

int tp_eec_destroy(struct tp_engine *engine, u32 number)
{
	struct tp_eec *eec = table_get(&engine->eecs, number);

	if (!eec)
		return -ENOENT;
	stop(eec, WEFT_QPS_RESET);
	table_remove(&engine->eecs, number);
	tp_free(engine, eec, sizeof(*eec));
	return 0;
}

int tp_eec_modify(struct tp_engine *engine, u32 number,
		  const struct weft_qp_attr *attr)
{
	struct tp_eec *eec = table_get(&engine->eecs, number);
	int err;

	if (!eec)
		return -ENOENT;
	err = tp_conn_check(&eec->conn, attr);
	if (err)
		return err;

	if (attr->state != WEFT_QPS_SQD)
		eec->notify_drained = false;
	else if (le32_to_cpu(attr->mask) & WEFT_ATTR_NOTIFY_DRAINED)
		eec->notify_drained = true;
	if (attr->state == WEFT_QPS_RESET || attr->state == WEFT_QPS_ERROR) {
		stop(eec, attr->state);
		return 0;
	}
	tp_conn_apply(&eec->conn, attr);
	eec->conn.attr.state = attr->state;
	if (!is_busy(eec))
		pass_on(eec);
	return 0;
}

int tp_eec_query(struct tp_engine *engine, u32 number,
		 struct weft_qp_attr *attr)
{
	struct tp_eec *eec = table_get(&engine->eecs, number);

	if (!eec)
		return -ENOENT;
	tp_conn_query(&eec->conn, attr);
	attr->draining = attr->state == WEFT_QPS_SQD && is_busy(eec);
	return 0;
}
