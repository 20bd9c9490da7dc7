// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A queue pair's states, and what each does to its work. */

#include "base/prefetch.h"
#include "transport/completer.h"
#include "transport/datagram.h"
#include "transport/eec.h"
#include "transport/reply.h"
#include "transport/requester.h"

static __cold void note_error(struct tp_qp *qp, struct weft_cqe *cqe)
{
	tp_count(&qp->conn, cqe->status == WEFT_WC_FLUSH_ERR ?
				    WEFT_STAT_FLUSHED_COMPLETIONS :
				    WEFT_STAT_ERROR_COMPLETIONS);
	tp_file_completion(qp, cqe);
}

/* The caller may have more to do with the reason that it had. */
static __cold void lose_completion(struct tp_qp *qp, const struct tp_cq *cq)
{
	struct tp_engine *engine = qp->conn.engine;
	struct why_cause earlier = engine->cause;

	/* The card is stopping, or the QP is going. */
	if (tp_qp_state(qp) == WEFT_QPS_RESET)
		return;
	tp_because(engine, CQ_OVERRUN, cq->number, cq->mem.ring.depth);
	tp_file(&qp->conn, WHY_LOST_COMPLETION, 0);
	tp_qp_break(qp);
	engine->cause = earlier;
}

void tp_qp_complete(struct tp_qp *qp, struct tp_cq *cq, struct weft_cqe *cqe)
{
	cqe->qp = cpu_to_le32(qp->conn.number);
	if (!cqe->port)
		cqe->port = qp->conn.port->number;
	if (unlikely(cqe->status))
		note_error(qp, cqe);
	if (unlikely(!tp_cq_write(cq, cqe)))
		lose_completion(qp, cq);
}

__cold void tp_qp_break(struct tp_qp *qp)
{
	if (tp_qp_state(qp) == WEFT_QPS_ERROR ||
	    tp_qp_state(qp) == WEFT_QPS_RESET)
		return;
	tp_absolve(qp);
	tp_blame(qp);
	qp->broken = true;
	tp_hurry(qp->conn.engine, &qp->task);
}

__cold void tp_qp_corrupt(struct tp_qp *qp)
{
	tp_because(qp->conn.engine, RING_CORRUPT);
	tp_qp_break(qp);
}

static void set_state(struct tp_qp *qp, u8 state)
{
	qp->conn.attr.state = state;
	tp_conn_changed(&qp->conn);
	if (!qp->record)
		return;
	WRITE_ONCE(qp->record->state, cpu_to_le32(state));
	/* Pairs with the host's, between posting a receive and reading this. */
	smp_mb();
}

static void stop_sending(struct tp_qp *qp)
{
	task_cancel(&qp->task);
	timer_stop(qp->conn.engine->sched, &qp->sq.rnr_timer);
	tp_completer_stop(&qp->conn);
	tp_eec_leave(qp);
	qp->notify_drained = false;
}

/* Calls @fn for each receive that a message to @qp is filling. */
static void visit_taken(struct tp_qp *qp, void (*fn)(struct tp_recv *))
{
	struct tp_recv *recv, *next;

	if (qp->conn.resp.recv.rq)
		fn(&qp->conn.resp.recv);
	if (qp->type != WEFT_QPT_RD)
		return;
	list_for_each_entry_safe(recv, next, &qp->rq->taken, node)
		if (recv->qp == qp)
			fn(recv);
}

static void flush_recv(struct tp_recv *recv)
{
	tp_recv_fail(recv, WEFT_WC_FLUSH_ERR);
}

static void flush_rq(struct tp_qp *qp)
{
	struct tp_recv recv;

	/* Bounded, for a host that posts as fast as this flushes. */
	for (u32 i = 0; i < qp->own_rq.mem.ring.depth; i++) {
		if (!tp_recv_take(&recv, &qp->own_rq, qp))
			break;
		flush_recv(&recv);
	}
}

__cold void tp_qp_error(struct tp_qp *qp)
{
	if (tp_qp_state(qp) == WEFT_QPS_ERROR)
		return;

	tp_blame(qp);
	set_state(qp, WEFT_QPS_ERROR);
	qp->broken = false;
	stop_sending(qp);
	tp_sq_flush(qp);
	visit_taken(qp, flush_recv);
	flush_rq(qp);
	if (qp->rq->shared)
		tp_conn_event(&qp->conn, WEFT_EVENT_QP_LAST_WQE);
}

void tp_qp_reset(struct tp_qp *qp)
{
	set_state(qp, WEFT_QPS_RESET);
	qp->broken = false;
	stop_sending(qp);
	visit_taken(qp, tp_recv_drop);
	tp_conn_reset(&qp->conn);
	tp_absolve(qp);

	tp_sq_init(qp, qp->sq.sent_mask + 1);
	qp->own_rq.producer = 0;
	qp->own_rq.consumer = 0;
	qp->own_rq.corrupt = false;
}

__cold void tp_qp_fail_send(struct tp_qp *qp, u8 status)
{
	tp_blame(qp);
	tp_sq_fail(qp, status);
	if (qp->conn.service == IBA_RC || qp->conn.service == IBA_XRC) {
		tp_qp_error(qp);
		return;
	}

	set_state(qp, WEFT_QPS_SQE);
	stop_sending(qp);
	tp_sq_flush(qp);
	/* The task that was to see to it has just been cancelled. */
	if (qp->broken)
		tp_qp_doorbell(qp);
}

static bool is_draining(const struct tp_qp *qp)
{
	return tp_qp_state(qp) == WEFT_QPS_SQD && qp->sq.done != qp->sq.started;
}

__cold void tp_qp_check_drained(struct tp_qp *qp)
{
	if (!qp->notify_drained || is_draining(qp))
		return;
	qp->notify_drained = false;
	tp_conn_event(&qp->conn, WEFT_EVENT_QP_DRAINED);
}

static __cold void break_down(struct tp_qp *qp)
{
	tp_recall(qp);
	tp_conn_error_event(&qp->conn, WEFT_EVENT_QP_FATAL);
	tp_qp_error(qp);
}

/* From a QP's start through the last field that each turn reads. */
static void prefetch_qp(const struct tp_qp *qp)
{
	prefetch_lines(
		qp, offsetof(struct tp_qp, conn.resp.recv.qp) / CACHE_LINE + 1);
}

/* Thousands of busy QPs do not fit the cache, and each load would wait in turn. */
static noinline void warm_up(struct tp_qp *qp)
{
	const struct tp_qp *peer;

	prefetch_qp(qp);
	prefetch_lines(qp->record, 1);
	prefetch_lines(tp_sq_sent(qp, qp->sq.next), 4);
	if (qp->sq.ring.depth)
		prefetch_lines(tp_ring_entry(&qp->sq.ring, qp->sq.next), 16);
	if (!tp_way_peer(&qp->conn.way))
		return;
	peer = container_of(qp->conn.way.peer, struct tp_qp, conn);
	prefetch_qp(peer);
	prefetch_lines(&peer->own_rq, 2);
	prefetch_lines(peer->record, 1);
}

void tp_qp_run(struct task *task)
{
	struct tp_qp *qp = container_of(task, struct tp_qp, task);

	if (qp->conn.engine->last_run != qp->conn.number) {
		qp->conn.engine->last_run = qp->conn.number;
		warm_up(qp);
	}
	if (unlikely(qp->broken)) {
		break_down(qp);
		return;
	}

	switch (tp_qp_state(qp)) {
	case WEFT_QPS_RTS:
	case WEFT_QPS_SQD:
		if (!tp_sq_refresh(qp))
			tp_qp_corrupt(qp);
		else if (qp->conn.service == IBA_UD)
			tp_datagram_run(qp);
		else
			tp_requester_run(qp);
		break;
	case WEFT_QPS_SQE:
		tp_sq_flush(qp);
		break;
	case WEFT_QPS_ERROR:
		tp_sq_flush(qp);
		flush_rq(qp);
		break;
	}
}

static int modify(struct tp_qp *qp, const struct weft_qp_attr *attr)
{
	u32 mask = le32_to_cpu(attr->mask);
	int err = tp_conn_check(&qp->conn, attr);

	if (err)
		return err;

	switch (attr->state) {
	case WEFT_QPS_RESET:
		tp_qp_reset(qp);
		return 0;
	case WEFT_QPS_ERROR:
		tp_because(qp->conn.engine, STOPPED);
		tp_qp_error(qp);
		tp_reply_stop(&qp->conn);
		return 0;
	}

	/* What was posted in SQE is flushed, even if no doorbell was seen. */
	if (tp_qp_state(qp) == WEFT_QPS_SQE) {
		tp_sq_flush(qp);
		if (!qp->broken)
			tp_absolve(qp);
	}
	tp_conn_apply(&qp->conn, attr);
	set_state(qp, attr->state);
	if (attr->state != WEFT_QPS_SQD)
		qp->notify_drained = false;
	else if (mask & WEFT_ATTR_NOTIFY_DRAINED)
		qp->notify_drained = true;
	tp_qp_check_drained(qp);
	if (attr->state >= WEFT_QPS_RTS)
		tp_hurry(qp->conn.engine, &qp->task);
	return 0;
}

int tp_qp_modify(struct tp_engine *engine, u32 number,
		 const struct weft_qp_attr *attr)
{
	struct tp_qp *qp = table_get(&engine->qps, number);
	struct weft_qp_attr change = *attr;

	if (!qp)
		return -ENOENT;
	if (tp_qp_is_special(qp)) {
		change.mask |= cpu_to_le32(WEFT_ATTR_PORT);
		change.path.av.port = number / 2;
	}
	return modify(qp, &change);
}

int tp_qp_query(struct tp_engine *engine, u32 number, struct weft_qp_attr *attr)
{
	struct tp_qp *qp = table_get(&engine->qps, number);

	if (!qp)
		return -ENOENT;
	tp_conn_query(&qp->conn, attr);
	attr->draining = is_draining(qp);
	return 0;
}
