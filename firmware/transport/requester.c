// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Turns the sends of RC, UC, XRC and RD QPs into request packets. */

#include "transport/completer.h"
#include "transport/credit.h"
#include "transport/eec.h"
#include "transport/express.h"
#include "transport/requester.h"
#include "transport/responder.h"
#include "transport/run.h"

/* A long message asks for an acknowledgement this often. */
#define ACK_INTERVAL 64

/* By opcode, and by whether a packet is the first and the last. */
static const u8 operations[][2][2] = {
	[WEFT_OP_SEND] = { { IBA_SEND_MIDDLE, IBA_SEND_LAST },
			   { IBA_SEND_FIRST, IBA_SEND_ONLY } },
	[WEFT_OP_SEND_IMM] = { { IBA_SEND_MIDDLE, IBA_SEND_LAST_IMM },
			       { IBA_SEND_FIRST, IBA_SEND_ONLY_IMM } },
	[WEFT_OP_SEND_INV] = { { IBA_SEND_MIDDLE, IBA_SEND_LAST_INV },
			       { IBA_SEND_FIRST, IBA_SEND_ONLY_INV } },
	[WEFT_OP_WRITE] = { { IBA_WRITE_MIDDLE, IBA_WRITE_LAST },
			    { IBA_WRITE_FIRST, IBA_WRITE_ONLY } },
	[WEFT_OP_WRITE_IMM] = { { IBA_WRITE_MIDDLE, IBA_WRITE_LAST_IMM },
				{ IBA_WRITE_FIRST, IBA_WRITE_ONLY_IMM } },
};

/* Starts the next packet, with the headers that its service always has. */
static inline void begin(struct tp_qp *qp, const struct tp_wqe *wqe,
			 u8 operation, struct tp_packet *out)
{
	struct tp_conn *conn = qp->via;
	u32 remote = le32_to_cpu(wqe->head.remote_qpn) & IBA_24_BITS;

	tp_conn_packet(conn, out, operation, remote, conn->req.next);
	if (conn->is_eec) {
		tp_packet_put32(out, tp_sq_qkey(qp, wqe));
		tp_packet_put32(out, qp->conn.number);
	} else if (conn->service == IBA_XRC) {
		tp_packet_put32(out, remote);
	}
}

/* For the message from @offset on. */
static void put_reth(struct tp_packet *out, const struct tp_wqe *wqe,
		     u32 offset)
{
	struct iba_reth *reth = tp_packet_put(out, sizeof(*reth));

	reth->addr = cpu_to_be64(le64_to_cpu(wqe->head.rdma.addr) + offset);
	reth->rkey = cpu_to_be32(le32_to_cpu(wqe->head.rdma.rkey));
	reth->length = cpu_to_be32(wqe->length - offset);
}

/* A READ that is sent again asks only for what has not arrived. */
static void build_fetch(struct tp_qp *qp, const struct tp_wqe *wqe, u32 offset,
			struct tp_packet *out)
{
	if (wqe->head.opcode == WEFT_OP_READ) {
		begin(qp, wqe, IBA_READ_REQUEST, out);
		put_reth(out, wqe, offset);
	} else {
		bool swap = wqe->head.opcode == WEFT_OP_COMPARE_SWAP;

		begin(qp, wqe, swap ? IBA_COMPARE_SWAP : IBA_FETCH_ADD, out);
		tp_packet_put64(out, le64_to_cpu(wqe->head.rdma.addr));
		tp_packet_put32(out, le32_to_cpu(wqe->head.rdma.rkey));
		tp_packet_put64(out, le64_to_cpu(wqe->head.rdma.swap_add));
		tp_packet_put64(out,
				swap ? le64_to_cpu(wqe->head.rdma.compare) : 0);
	}
}

static u8 build_data(struct tp_qp *qp, const struct tp_wqe *wqe, u32 offset,
		     bool last, struct tp_packet *out)
{
	u8 operation = operations[wqe->head.opcode][!offset][last];
	const struct tp_operation *op = &tp_operations[operation];

	begin(qp, wqe, operation, out);
	if (op->kind == TP_WRITE && !offset)
		put_reth(out, wqe, 0);
	if (last) {
		if (op->imm)
			tp_packet_put32(out, be32_to_cpu(wqe->head.imm));
		else if (op->inv)
			tp_packet_put32(out, le32_to_cpu(wqe->head.key));
		if (wqe->head.flags & WEFT_SEND_SOLICITED &&
		    wqe->head.opcode != WEFT_OP_WRITE)
			out->pkt.bth.flags |= IBA_BTH_SOLICITED;
	}
	return tp_sq_gather(qp, wqe, offset,
			    last ? wqe->length - offset : qp->via->mtu, out);
}

/* Whether the packet that takes the PSNs up to @end has to wait. */
static inline bool must_wait(struct tp_qp *qp, u32 end)
{
	struct tp_conn *conn = qp->via;

	return conn->req.next - conn->req.unacked >= conn->gap.window ||
	       end - conn->req.unacked > TP_PSN_RANGE ||
	       tp_stall(conn->port, conn->path.sl, &qp->task);
}

/* The packets that take the PSNs up to @end count as sent. */
static inline void spend(struct tp_qp *qp, u32 end, bool last)
{
	struct tp_requester *req = &qp->via->req;

	req->next = end;
	if ((s32)(end - req->sent_end) > 0) {
		req->sent_end = end;
		req->midway = !last;
	}
	qp->sq.next += last;
	if (qp->via->service == IBA_UC)
		req->unacked = end;
}

static inline void make_ready(struct tp_qp *qp, struct tp_packet *out, u32 end,
			      bool last)
{
	spend(qp, end, last);
	if (qp->via->service != IBA_UC && (last || !(end % ACK_INTERVAL))) {
		out->pkt.bth.psn |= cpu_to_be32(IBA_BTH_ACK_REQ);
		tp_completer_await(qp->via);
	}
}

/*
 * Sends packet @index of the started send @n, which takes @nr_psns PSNs in all.
 * Returns a status, or TP_WAIT.
 */
static inline u8 send_packet(struct tp_qp *qp, const struct tp_wqe *wqe, u32 n,
			     u32 index, u32 nr_psns)
{
	struct tp_conn *conn = qp->via;
	u32 offset = index << conn->log_mtu;
	bool fetches = tp_opcode_fetches(wqe->head.opcode);
	bool last = fetches || index + 1 == nr_psns;
	u32 end = conn->req.next + (last ? nr_psns - index : 1);
	struct tp_packet out;

	if (must_wait(qp, end))
		return TP_WAIT;

	if (fetches) {
		build_fetch(qp, wqe, offset, &out);
	} else {
		u8 status = build_data(qp, wqe, offset, last, &out);

		if (unlikely(status))
			return status;
	}
	make_ready(qp, &out, end, last);
	tp_conn_send(conn, &out, tp_responder_receive);

	/* Unless the packet came back to this QP and had it flushed. */
	if (conn->service == IBA_UC && last && qp->sq.done == n)
		tp_sq_succeed(qp);
	return WEFT_WC_SUCCESS;
}

/* Whether send @n has more to send now, after all that a packet may have caused. */
static inline bool goes_on(const struct tp_qp *qp, u32 n)
{
	const struct tp_sq *sq = &qp->sq;

	return sq->next == n && n != sq->started &&
	       !timer_pending(&sq->rnr_timer);
}

/* How many more packets may go that neither wait nor ask for an ACK. */
static u32 longest_run(const struct tp_conn *conn)
{
	u32 ahead = conn->req.next - conn->req.unacked;
	u32 window = min_t(u32, conn->gap.window, TP_PSN_RANGE);

	return min(window - min(window, ahead),
		   ACK_INTERVAL - 1 - conn->req.next % ACK_INTERVAL);
}

/* Sends the middle packets of @n that one lease covers, if they come next. */
static noinline __flatten int
send_middle(struct tp_qp *qp, const struct tp_wqe *wqe, u32 n, int budget)
{
	const struct tp_sent *sent = tp_sq_sent(qp, n);
	struct tp_conn *conn = qp->via;
	u32 start = conn->req.next, psn = start, index = start - sent->psn;
	u32 count = min_t(u32, sent->nr_psns - 1 - index, budget);
	struct tp_lease lease;
	struct tp_packet out;
	u32 more;

	if (!index || !count || tp_opcode_fetches(sent->opcode) ||
	    wqe->inline_data)
		return 0;

	tp_lease_list(&lease, conn->engine, &qp->owner, &wqe->sgl,
		      index << conn->log_mtu, count << conn->log_mtu, 0);
	while (tp_lease_covers(&lease, conn->engine, conn->mtu) &&
	       !must_wait(qp, psn + 1)) {
		begin(qp, wqe, operations[sent->opcode][false][false], &out);
		tp_lease_refer(&lease, &out, conn->mtu);
		make_ready(qp, &out, ++psn, false);
		more = tp_run_send(conn, &out, &lease, longest_run(conn),
				   tp_responder_receive);
		psn += more;
		if (more)
			spend(qp, psn, false);
		if (!goes_on(qp, n) || conn->req.next != psn)
			break;
	}
	return (int)(psn - start);
}

static u8 work_on_key(struct tp_qp *qp, const struct tp_wqe *wqe)
{
	bool alone = qp->sq.done == qp->sq.started;
	u8 status;

	/* A retry of an earlier send may need a key that this takes away. */
	if (!alone && wqe->head.opcode != WEFT_OP_REG_MR)
		return TP_WAIT;
	status = tp_sq_work_on_key(qp, wqe);
	if (status)
		return status;

	tp_sq_start(qp, wqe, qp->conn.req.next, 0);
	qp->sq.next++;
	if (alone)
		tp_sq_succeed(qp);
	return WEFT_WC_SUCCESS;
}

/* Gives a message its PSNs, if it may start. Returns a status, or TP_WAIT. */
static u8 start_message(struct tp_qp *qp, const struct tp_wqe *wqe)
{
	struct tp_conn *conn;

	if (qp->type == WEFT_QPT_RD) {
		u8 status;

		/* QP0 would not even refuse, which would cost all the EEC. */
		if (!(le32_to_cpu(wqe->head.remote_qpn) & IBA_24_BITS))
			return tp_sq_error(qp, LOC_QP_OP_ERR, RD_TO_QP0);
		status = tp_eec_acquire(qp, le32_to_cpu(wqe->head.eec));
		if (status)
			return status;
	}

	conn = qp->via;
	if (qp->sq.reads >= conn->attr.max_rd_atomic && qp->sq.reads &&
	    tp_opcode_fetches(wqe->head.opcode))
		return TP_WAIT;
	if (!tp_credit_spend(qp, wqe->head.opcode))
		return TP_WAIT;
	tp_sq_start(qp, wqe, conn->req.next,
		    tp_conn_packets(conn, wqe->length));
	return WEFT_WC_SUCCESS;
}

/* Works on send @n, until it is sent or *@budget is spent. */
static u8 work(struct tp_qp *qp, u32 n, int *budget)
{
	struct tp_sq *sq = &qp->sq;
	struct tp_wqe wqe;
	u8 status;

	if (n != sq->started && !tp_sq_sent(qp, n)->nr_psns) {
		sq->next++;
		return WEFT_WC_SUCCESS;
	}

	status = tp_sq_read(qp, n, &wqe);
	if (status)
		return status;
	if (n == sq->started) {
		if (wqe.head.flags & WEFT_SEND_FENCE && sq->reads)
			return TP_WAIT;
		if (unlikely(tp_opcode_is_on_key(wqe.head.opcode))) {
			--*budget;
			return work_on_key(qp, &wqe);
		}
		status = start_message(qp, &wqe);
		if (status)
			return status;
		if (likely(wqe.length <= qp->via->mtu)) {
			--*budget;
			return send_packet(qp, &wqe, n, 0, 1);
		}
	}

	do {
		const struct tp_sent *sent = tp_sq_sent(qp, n);

		status = send_packet(qp, &wqe, n, qp->via->req.next - sent->psn,
				     sent->nr_psns);
		if (!--*budget || status || !goes_on(qp, n))
			return status;
		*budget -= send_middle(qp, &wqe, n, *budget);
	} while (*budget > 0 && goes_on(qp, n));
	return WEFT_WC_SUCCESS;
}

static bool has_work(const struct tp_qp *qp)
{
	const struct tp_sq *sq = &qp->sq;

	if (sq->next == sq->producer || timer_pending(&sq->rnr_timer))
		return false;
	return sq->next != sq->started ||
	       (tp_qp_state(qp) == WEFT_QPS_RTS &&
		sq->started - sq->done <= sq->sent_mask);
}

static noinline __flatten void send_packets(struct tp_qp *qp, int budget)
{
	while (has_work(qp)) {
		u32 n = qp->sq.next;
		u8 status;

		if (budget <= 0) {
			tp_yield(qp->conn.engine, &qp->task);
			return;
		}
		status = work(qp, n, &budget);
		if (unlikely(status)) {
			/* An error waits for its turn, and is found again. */
			if (status != TP_WAIT && n == qp->sq.done)
				tp_qp_fail_send(qp, status);
			break;
		}
	}

	/* An EEC that was handed over and not used must not stay held. */
	if (qp->type == WEFT_QPT_RD && qp->via && qp->sq.started == qp->sq.done)
		tp_eec_leave(qp);
}

__flatten void tp_requester_run(struct tp_qp *qp)
{
	int done = 0;

	if (tp_qp_state(qp) == WEFT_QPS_RTS &&
	    !timer_pending(&qp->sq.rnr_timer))
		done = tp_express_writes(qp, TP_TURN_PACKETS);
	if (!done || qp->sq.next != qp->sq.producer)
		send_packets(qp, TP_TURN_PACKETS - done);
}
