// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Decides what becomes of a request packet, by its PSN and by its outcome. */

#include "transport/eec.h"
#include "transport/execute.h"
#include "transport/reply.h"
#include "transport/responder.h"
#include "transport/whim.h"

static const struct {
	u8 syndrome;
	u8 stat;
	u8 event; /* of a reliably connected QP, if no receive can tell */
	u8 status; /* of the receive, if one can */
} outcomes[] = {
	[TP_NOT_READY] = {
		.syndrome = IBA_RNR_NAK,
		.stat = WEFT_STAT_DROP_NO_BUFFER,
	},
	[TP_INVALID] = {
		.syndrome = IBA_NAK_INVALID_REQUEST,
		.stat = WEFT_STAT_DROP_INVALID,
		.event = WEFT_EVENT_QP_REQUEST_ERROR,
		.status = WEFT_WC_REM_INV_REQ_ERR,
	},
	[TP_FORBIDDEN] = {
		.syndrome = IBA_NAK_ACCESS,
		.stat = WEFT_STAT_DROP_ACCESS,
		.event = WEFT_EVENT_QP_ACCESS_ERROR,
		.status = WEFT_WC_LOC_ACCESS_ERR,
	},
	[TP_NO_RD_TARGET] = {
		.syndrome = IBA_NAK_INVALID_RD_REQUEST,
		.stat = WEFT_STAT_DROP_NO_QP,
	},
	[TP_BAD_RD_QKEY] = {
		.syndrome = IBA_NAK_INVALID_RD_REQUEST,
		.stat = WEFT_STAT_DROP_QKEY,
	},
	[TP_RECV_TOO_SHORT] = {
		.syndrome = IBA_NAK_INVALID_REQUEST,
		.stat = WEFT_STAT_DROP_LOCAL_ERROR,
	},
	[TP_RECV_BROKEN] = {
		.syndrome = IBA_NAK_OPERATIONAL,
		.stat = WEFT_STAT_DROP_LOCAL_ERROR,
	},
};

static enum tp_outcome find_rd_target(struct tp_request *request)
{
	const struct packet *pkt = request->pkt;
	struct tp_conn *conn = request->conn;
	struct tp_qp *qp = table_get(&conn->engine->qps, packet_dest_qp(pkt));

	if (!qp || qp->type != WEFT_QPT_RD || !tp_conn_can_receive(&qp->conn) ||
	    qp->domain != tp_eec(conn)->rdd)
		return tp_refuse(request, NO_RD_TARGET, NO_RD_QP,
				 packet_dest_qp(pkt));
	if (be32_to_cpu(packet_deth(pkt)->qkey) != tp_qp_qkey(qp)) {
		net_bad_qkey(conn->port->net, pkt);
		return tp_refuse(request, BAD_RD_QKEY, WRONG_QKEY,
				 be32_to_cpu(packet_deth(pkt)->qkey),
				 tp_qp_qkey(qp));
	}
	request->qp = qp;
	return TP_DONE;
}

/* Each XRC request names an SRQ, whose PD then counts, for RDMA too. */
static enum tp_outcome find_xrc_target(struct tp_request *request)
{
	u32 number = get_unaligned_be32(request->pkt->eth) & IBA_24_BITS;
	struct tp_rq *srq = table_get(&request->conn->engine->srqs, number);

	if (!srq || !srq->xrc_cq || srq->xrcd != request->qp->domain)
		return tp_refuse(request, INVALID, NO_SUCH_SRQ, number);
	request->rq = srq;
	request->owner.pd = srq->pd;
	return TP_DONE;
}

static enum tp_outcome serve(struct tp_request *request)
{
	struct tp_conn *conn = request->conn;
	enum tp_outcome outcome = TP_DONE;

	if (conn->is_eec)
		outcome = find_rd_target(request);
	else
		request->qp = conn->req.qp;
	if (outcome != TP_DONE)
		return outcome;

	request->rq = request->qp->rq;
	request->owner = request->qp->owner;
	if (conn->service == IBA_XRC)
		outcome = find_xrc_target(request);
	if (outcome != TP_DONE)
		return outcome;
	return unlikely(conn->whim) ? tp_whim_execute(request) :
				      tp_execute(request);
}

static bool is_receives_fault(enum tp_outcome outcome)
{
	return outcome == TP_RECV_TOO_SHORT || outcome == TP_RECV_BROKEN;
}

/* UC starts again with the next message, and tells nobody what it has lost. */
static noinline void receive_unreliably(struct tp_request *request)
{
	struct tp_conn *conn = request->conn;
	struct tp_responder *resp = &conn->resp;
	u32 psn = tp_packet_psn(request->pkt);
	enum tp_outcome outcome;

	if (request->op->first) {
		resp->psn = psn;
		resp->kind = TP_NONE;
	} else if (psn != resp->psn || resp->kind == TP_NONE) {
		resp->kind = TP_NONE;
		tp_because(conn->engine, OUT_OF_SEQUENCE, psn, resp->psn);
		tp_conn_drop(conn, request->pkt, WEFT_STAT_DROP_SEQUENCE);
		return;
	}

	outcome = serve(request);
	if (likely(outcome == TP_DONE))
		return;
	resp->kind = TP_NONE;
	if (outcome != TP_SPOILED)
		tp_conn_drop(conn, request->pkt, outcomes[outcome].stat);
	if (is_receives_fault(outcome))
		tp_qp_error(request->qp);
}

static __cold void refuse(struct tp_request *request, enum tp_outcome outcome)
{
	struct tp_conn *conn = request->conn;
	struct tp_responder *resp = &conn->resp;

	if (outcome == TP_SPOILED)
		return;
	tp_count(conn, outcomes[outcome].stat);
	tp_file_loss(conn, WHY_REFUSED, why_flow_of(request->pkt));
	resp->refusal = outcomes[outcome].syndrome;
	if (outcome == TP_NOT_READY)
		resp->refusal |= request->qp->conn.attr.min_rnr_timer;
	tp_reply_acknowledge(conn);

	/* An RD QP has other peers, which one's mistake must not cut off. */
	if (is_receives_fault(outcome)) {
		tp_qp_error(request->qp);
	} else if (!conn->is_eec && outcome != TP_NOT_READY) {
		if (resp->recv.rq)
			tp_recv_fail(&resp->recv, outcomes[outcome].status);
		else
			tp_conn_error_event(conn, outcomes[outcome].event);
		tp_qp_error(request->qp);
	}
}

static bool asks_for_ack(const struct packet *pkt)
{
	return pkt->bth.psn & cpu_to_be32(IBA_BTH_ACK_REQ);
}

static void receive_expected(struct tp_request *request)
{
	struct tp_conn *conn = request->conn;
	struct tp_responder *resp = &conn->resp;
	enum tp_outcome outcome;

	/*
	 * An RD requester that is refused gives the message up, and may send it
	 * again under new PSNs. To accept a late copy would deliver it twice.
	 */
	if (unlikely(resp->refusal) && conn->is_eec &&
	    resp->refusal != IBA_NAK_SEQUENCE) {
		tp_count(conn, WEFT_STAT_DUPLICATES);
		tp_reply_acknowledge(conn);
		return;
	}

	resp->refusal = 0;
	outcome = serve(request);
	if (unlikely(outcome != TP_DONE))
		refuse(request, outcome);
	else if (request->op->kind <= TP_WRITE && asks_for_ack(request->pkt))
		tp_reply_acknowledge(conn);
}

static __cold void receive_duplicate(const struct tp_request *request)
{
	struct tp_conn *conn = request->conn;
	const void *reth = request->op->kind == TP_READ ? request->eth : NULL;
	u32 psn = tp_packet_psn(request->pkt);
	enum weft_stat stat = WEFT_STAT_DUPLICATES;

	if (request->op->kind != TP_READ && request->op->kind != TP_ATOMIC)
		tp_reply_acknowledge(conn);
	else if (!tp_reply_repeat(conn, psn, reth))
		stat = WEFT_STAT_DROP_STALE;
	tp_because(conn->engine, DUPLICATE, psn, conn->resp.psn, conn->dest,
		   conn->path.dlid);
	tp_conn_drop(conn, request->pkt, stat);
}

/* One NAK for a gap, and then silence until it is filled. */
static __cold void receive_early(struct tp_conn *conn, const struct packet *pkt)
{
	tp_because(conn->engine, OUT_OF_SEQUENCE, tp_packet_psn(pkt),
		   conn->resp.psn);
	tp_conn_drop(conn, pkt, WEFT_STAT_DROP_SEQUENCE);
	if (conn->resp.refusal)
		return;
	conn->resp.refusal = IBA_NAK_SEQUENCE;
	tp_reply_acknowledge(conn);
}

static __cold void resync(struct tp_conn *conn, u32 psn)
{
	struct tp_responder *resp = &conn->resp;

	tp_count(conn, WEFT_STAT_RESYNCS);
	tp_because(conn->engine, MESSAGE_ABANDONED);
	if (resp->recv.rq)
		tp_recv_fail(&resp->recv, WEFT_WC_REM_ABORT_ERR);
	tp_reply_forget(conn);
	resp->kind = TP_NONE;
	resp->refusal = 0;
	resp->psn = (psn + 1) & IBA_24_BITS;
	tp_reply_acknowledge(conn);
}

noinline __flatten void tp_responder_receive(struct tp_conn *conn,
					     const struct packet *pkt,
					     const struct tp_operation *op)
{
	u32 psn = tp_packet_psn(pkt);
	u32 ahead = tp_psn_since(psn, conn->resp.psn);
	struct tp_request request;

	if (!op->last && !op->first && !ahead && !conn->resp.refusal &&
	    tp_execute_middle(conn, pkt, op)) {
		if (asks_for_ack(pkt) && conn->service != IBA_UC)
			tp_reply_acknowledge(conn);
		return;
	}

	request.conn = conn;
	request.pkt = pkt;
	request.op = op;
	request.eth = pkt->eth;
	request.peer_qp = conn->dest;
	if (conn->is_eec) {
		const struct iba_deth *deth = packet_deth(pkt);

		request.eth = (const u8 *)(deth + 1);
		request.peer_qp = iba_deth_src_qp(deth);
	} else if (conn->service == IBA_XRC) {
		request.eth += sizeof(__be32);
	} else if (conn->service == IBA_UC) {
		receive_unreliably(&request);
		return;
	}

	if (unlikely(ahead >= TP_PSN_RANGE)) {
		/* With a wrong PSN, even the first packet is one. */
		if (!conn->resp.peer_qp)
			conn->resp.peer_qp = request.peer_qp;
		receive_duplicate(&request);
		return;
	}
	conn->resp.peer_qp = request.peer_qp;
	if (unlikely(op->kind == TP_RESYNC))
		resync(conn, psn);
	else if (unlikely(ahead))
		receive_early(conn, pkt);
	else
		receive_expected(&request);
}
