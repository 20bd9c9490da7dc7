// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The requester's other half: responses, timeouts and retries. */

#include "transport/completer.h"
#include "transport/credit.h"
#include "transport/eec.h"
#include "transport/run.h"

static const u32 rnr_delays_us[IBA_SYNDROME_VALUE + 1] = {
	655360, 10,    20,    30,     40,     60,     80,     120,
	160,	240,   320,   480,    640,    960,    1280,   1920,
	2560,	3840,  5120,  7680,   10240,  15360,  20480,  30720,
	40960,	61440, 81920, 122880, 163840, 245760, 327680, 491520,
};

static const u8 nak_statuses[] = {
	[IBA_NAK_INVALID_REQUEST - IBA_NAK] = WEFT_WC_REM_INV_REQ_ERR,
	[IBA_NAK_ACCESS - IBA_NAK] = WEFT_WC_REM_ACCESS_ERR,
	[IBA_NAK_OPERATIONAL - IBA_NAK] = WEFT_WC_REM_OP_ERR,
	[IBA_NAK_INVALID_RD_REQUEST - IBA_NAK] = WEFT_WC_REM_INV_RD_REQ_ERR,
};

struct task *tp_completer_sender(struct tp_conn *conn)
{
	return conn->req.qp ? &conn->req.qp->task : &tp_eec(conn)->task;
}

static bool is_awaiting(const struct tp_requester *req)
{
	return (s32)(req->awaited_end - req->unacked) > 0;
}

/* The timer is left to run, and looks at the deadline when it fires. */
static void renew_deadline(struct tp_conn *conn)
{
	conn->req.deadline = conn->engine->sched->now + conn->timeout;
	conn->req.overdue = false;
}

void tp_completer_await(struct tp_conn *conn)
{
	struct tp_requester *req = &conn->req;

	if (!is_awaiting(req)) {
		struct sched *sched = conn->engine->sched;

		renew_deadline(conn);
		if (conn->attr.path.timeout &&
		    (!timer_pending(&req->timer) ||
		     req->timer.expires > req->deadline))
			timer_start(sched, &req->timer,
				    req->deadline - sched->now);
	}
	req->awaited_end = req->next;
}

/* Has everything from the oldest unacknowledged packet on sent again. */
static void go_back(struct tp_conn *conn)
{
	struct tp_requester *req = &conn->req;

	req->next = req->unacked;
	req->awaited_end = req->unacked;
	req->recovering = true;
	if (req->qp)
		req->qp->sq.next = req->qp->sq.done;
	task_post(conn->engine->sched, tp_completer_sender(conn));
}

static __cold void retry(struct tp_conn *conn)
{
	if (!conn->req.retries)
		conn->req.troubled_at = tp_completer_waits_since(conn);
	if (conn->req.retries++ >= conn->attr.retry_count) {
		if (conn->attr.mig_state != WEFT_MIG_ARMED) {
			tp_count(conn, WEFT_STAT_RETRIES_EXCEEDED);
			conn->engine->cause =
				tp_trace_silence(conn, conn->req.troubled_at);
			if (conn->is_eec)
				tp_eec_give_up(tp_eec(conn));
			else
				tp_qp_fail_send(conn->req.qp,
						WEFT_WC_RETRY_EXC_ERR);
			return;
		}
		tp_conn_migrate(conn);
	}
	go_back(conn);
}

static void timer_expired(struct timer *timer)
{
	struct tp_conn *conn = container_of(timer, struct tp_conn, req.timer);
	struct sched *sched = conn->engine->sched;
	struct tp_requester *req = &conn->req;

	if (!is_awaiting(req) || !conn->attr.path.timeout)
		return;

	if (sched->now < req->deadline) {
		timer_start(sched, timer, req->deadline - sched->now);
	} else if (!req->overdue) {
		/*
		 * If this process was kept from running, so was the responder.
		 * A timeout may come late, so it gets a moment to answer.
		 */
		req->overdue = true;
		timer_start(sched, timer, conn->timeout / 8);
	} else {
		tp_count(conn, WEFT_STAT_ACK_TIMEOUTS);
		retry(conn);
	}
}

void tp_completer_init(struct tp_conn *conn)
{
	timer_init(&conn->req.timer, timer_expired);
	conn->req.ssn = 0;
	conn->req.credits = 0;
	tp_completer_restart(conn, 0);
}

void tp_completer_stop(struct tp_conn *conn)
{
	timer_stop(conn->engine->sched, &conn->req.timer);
	tp_completer_restart(conn, conn->req.sent_end);
}

void tp_completer_restart(struct tp_conn *conn, u32 psn)
{
	struct tp_requester *req = &conn->req;

	req->unacked = psn;
	req->next = psn;
	req->sent_end = psn;
	req->awaited_end = psn;
	req->retries = 0;
	req->recovering = false;
	req->midway = false;
	tp_lease_end(&req->lease);
}

void tp_completer_advance(struct tp_conn *conn, u32 end)
{
	struct tp_requester *req = &conn->req;
	struct tp_qp *qp = req->qp;

	req->unacked = end;
	if ((s32)(end - req->next) > 0)
		req->next = end;
	req->retries = 0;
	req->recovering = false;
	renew_deadline(conn);

	while (qp->sq.done != qp->sq.started) {
		const struct tp_sent *sent = tp_sq_sent(qp, qp->sq.done);

		if (end - sent->psn < sent->nr_psns)
			break;
		tp_sq_succeed(qp);
	}
	if (conn->is_eec && qp->sq.done == qp->sq.started)
		tp_eec_leave(qp);
	if (qp->sq.next != qp->sq.producer)
		tp_qp_doorbell(qp);
}

/*
 * The responder has executed all before @end. False if the data of a READ or an
 * atomic among them has not come, and so was lost.
 */
static bool acknowledge(struct tp_conn *conn, u32 end)
{
	struct tp_requester *req = &conn->req;
	struct tp_qp *qp = req->qp;
	u32 reach = end;

	if (end == req->unacked)
		return true;
	for (u32 n = qp->sq.done; qp->sq.reads && n != qp->sq.started; n++) {
		const struct tp_sent *sent = tp_sq_sent(qp, n);

		if ((s32)(sent->psn - end) >= 0)
			break;
		if (tp_opcode_fetches(sent->opcode)) {
			reach = n == qp->sq.done ? req->unacked : sent->psn;
			break;
		}
	}
	if (reach != req->unacked)
		tp_completer_advance(conn, reach);
	return reach == end;
}

static __cold void drop_stale(struct tp_conn *conn, const struct packet *pkt)
{
	tp_because(conn->engine, STALE_ANSWER, tp_packet_psn(pkt));
	tp_conn_drop(conn, pkt, WEFT_STAT_DROP_STALE);
}

/* Something was lost. More news of the same loss costs no further retry. */
static void recover(struct tp_conn *conn, const struct packet *pkt,
		    enum weft_stat reason)
{
	if (conn->req.recovering) {
		tp_because(conn->engine, OUT_OF_SEQUENCE, tp_packet_psn(pkt),
			   conn->req.unacked & IBA_24_BITS);
		tp_conn_drop(conn, pkt, WEFT_STAT_DROP_SEQUENCE);
		return;
	}
	tp_count(conn, reason);
	retry(conn);
}

static void receiver_not_ready(struct tp_conn *conn, const struct packet *pkt,
			       u8 code)
{
	struct tp_qp *qp = conn->req.qp;
	struct tp_sq *sq = &qp->sq;

	/* It is for an attempt that has been given up already. */
	if (conn->req.next == conn->req.unacked) {
		drop_stale(conn, pkt);
		return;
	}

	tp_count(conn, WEFT_STAT_RNR_NAKS);
	if (conn->attr.rnr_retry != IBA_RNR_RETRY_FOREVER &&
	    sq->rnr_retries++ >= conn->attr.rnr_retry) {
		tp_count(conn, WEFT_STAT_RNR_RETRIES_EXCEEDED);
		conn->engine->cause = tp_trace_nak(conn, true);
		tp_qp_fail_send(qp, WEFT_WC_RNR_RETRY_EXC_ERR);
		return;
	}

	timer_start(conn->engine->sched, &sq->rnr_timer,
		    rnr_delays_us[code] * NSEC_PER_USEC);
	conn->req.retries = 0;
	go_back(conn);
	if (conn->is_eec) {
		/* Others use the EEC meanwhile, and the message starts anew. */
		tp_eec_leave(qp);
		sq->started = sq->done;
		sq->reads = 0;
		tp_qp_check_drained(qp);
	}
}

static __cold void refused(struct tp_conn *conn, const struct packet *pkt,
			   u8 syndrome)
{
	u8 code = syndrome & IBA_SYNDROME_VALUE;

	if ((syndrome & IBA_SYNDROME_KIND) == IBA_RNR_NAK) {
		receiver_not_ready(conn, pkt, code);
	} else if (syndrome == IBA_NAK_SEQUENCE) {
		recover(conn, pkt, WEFT_STAT_SEQUENCE_NAKS);
	} else if (syndrome > IBA_NAK &&
		   syndrome <= IBA_NAK_INVALID_RD_REQUEST) {
		conn->engine->cause = tp_trace_nak(conn, false);
		tp_qp_fail_send(conn->req.qp, nak_statuses[code]);
	} else {
		tp_because(conn->engine, MALFORMED, pkt->bth.opcode);
		tp_conn_drop(conn, pkt, WEFT_STAT_DROP_MALFORMED);
	}
}

/* Places the response that the oldest send is waiting for. */
static u8 place(struct tp_conn *conn, const struct packet *pkt,
		const struct tp_operation *op)
{
	struct tp_qp *qp = conn->req.qp;
	const struct tp_sent *sent = tp_sq_sent(qp, qp->sq.done);
	u32 index = conn->req.unacked - sent->psn;
	u32 offset = index << conn->log_mtu;
	bool last = index + 1 == sent->nr_psns;
	struct tp_source from = tp_source(pkt->frags, pkt->payload_len, last);
	struct packet_frag frag;
	struct tp_wqe wqe;
	u64 found;
	u8 status;

	tp_lease_end(&conn->req.lease);
	if (!tp_opcode_fetches(sent->opcode) ||
	    (sent->opcode == WEFT_OP_READ) != (op->kind == TP_READ_DATA))
		return tp_sq_error(qp, BAD_RESP_ERR, BAD_RESPONSE, sent->opcode,
				   pkt->bth.opcode);
	if (op->last != last)
		return tp_sq_error(qp, BAD_RESP_ERR, WRONG_MTU,
				   pkt->payload_len, conn->mtu);
	if (op->kind == TP_ATOMIC_DATA) {
		found = get_unaligned_be64(pkt->eth + pkt->eth_len -
					   sizeof(found));
		frag = (struct packet_frag){ &found, sizeof(found) };
		from = tp_source(&frag, sizeof(found), true);
	}
	if (from.left != (last ? sent->length - offset : conn->mtu))
		return tp_sq_error(qp, LOC_LEN_ERR, WRONG_MTU, from.left,
				   conn->mtu);

	status = tp_sq_read(qp, qp->sq.done, &wqe);
	if (status)
		return status;
	if (!tp_scatter(conn->engine, &qp->owner, &wqe.sgl, offset, &from))
		return tp_sgl_explain(conn->engine, &qp->owner, &wqe.sgl,
				      WEFT_ACCESS_LOCAL_WRITE);

	/* An EEC's next response may be for another QP. */
	if (index + 2 < sent->nr_psns && !conn->is_eec)
		tp_lease_list(&conn->req.lease, conn->engine, &qp->owner,
			      &wqe.sgl, offset + conn->mtu,
			      (sent->nr_psns - index - 2) << conn->log_mtu,
			      WEFT_ACCESS_LOCAL_WRITE);
	return WEFT_WC_SUCCESS;
}

/* Says whether the response was a middle one that the lease has taken. */
static bool place_middle(struct tp_conn *conn, const struct packet *pkt,
			 const struct tp_operation *op)
{
	struct tp_lease *lease = &conn->req.lease;

	if (op->last || pkt->payload_len != conn->mtu ||
	    !tp_lease_covers(lease, conn->engine, conn->mtu))
		return false;
	tp_lease_place(lease, pkt);
	return true;
}

static void receive_data(struct tp_conn *conn, const struct packet *pkt,
			 const struct tp_operation *op)
{
	u8 status = place_middle(conn, pkt, op) ? WEFT_WC_SUCCESS :
						  place(conn, pkt, op);
	struct tp_requester *req = &conn->req;

	if (tp_is_spoiled(conn->engine, conn->port, pkt))
		tp_lease_end(&req->lease);
	else if (likely(!status))
		tp_completer_advance(
			conn,
			req->unacked + 1 + tp_run_take(conn, pkt, &req->lease));
	else
		tp_qp_fail_send(req->qp, status);
}

noinline __flatten void tp_completer_receive(struct tp_conn *conn,
					     const struct packet *pkt,
					     const struct tp_operation *op)
{
	struct tp_requester *req = &conn->req;
	u32 since = tp_psn_since(tp_packet_psn(pkt), req->unacked);
	u32 psn = req->unacked + since;
	u8 syndrome = IBA_ACK;
	bool is_ack;

	/* An ACK may repeat the last PSN, to bring only credits. */
	if (pkt->eth_len &&
	    (since < req->sent_end - req->unacked || since == IBA_24_BITS))
		tp_credit_take(conn, pkt->eth[0], get_unaligned_be32(pkt->eth));
	if (since >= req->sent_end - req->unacked) {
		drop_stale(conn, pkt);
		return;
	}
	if (op->kind == TP_ACK)
		syndrome = pkt->eth[pkt->eth_len - sizeof(__be32)];
	is_ack = op->kind == TP_ACK && syndrome < IBA_RNR_NAK;

	if (unlikely(!req->qp)) {
		if (is_ack)
			tp_eec_resynced(tp_eec(conn));
		else
			drop_stale(conn, pkt);
	} else if (!acknowledge(conn, psn + is_ack)) {
		recover(conn, pkt, WEFT_STAT_IMPLIED_NAKS);
	} else if (op->kind != TP_ACK) {
		receive_data(conn, pkt, op);
	} else if (!is_ack) {
		refused(conn, pkt, syndrome);
	}
}
