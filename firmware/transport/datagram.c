// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Unreliable datagrams, those of QP0 and QP1 among them. */

#include <iba/mad.h>

#include "transport/datagram.h"
#include "why/mad.h"

static u8 build(struct tp_qp *qp, const struct tp_wqe *wqe,
		struct tp_packet *out)
{
	const struct weft_send_wqe *head = &wqe->head;
	bool imm = head->opcode == WEFT_OP_SEND_IMM;
	struct tp_conn *conn = &qp->conn;
	const struct link_port *link = conn->port->net->link;
	u32 mtu = link_is_up(link) ? link->mtu : IBA_MAX_MTU;
	u16 pkey_index = conn->pkey_index;
	struct iba_bth bth;

	if (qp->type == WEFT_QPT_GSI)
		pkey_index = le16_to_cpu(head->pkey_index);
	if (pkey_index >= NET_MAX_PKEYS)
		return tp_sq_error(qp, LOC_QP_OP_ERR, BAD_PKEY_INDEX,
				   pkey_index);
	if (wqe->length > mtu)
		return tp_sq_error(qp, LOC_LEN_ERR, DATAGRAM_TOO_LONG,
				   wqe->length, mtu);

	bth = (struct iba_bth){
		.opcode = IBA_UD | (imm ? IBA_SEND_ONLY_IMM : IBA_SEND_ONLY),
		.pkey = qp->type == WEFT_QPT_SMI ?
				cpu_to_be16(IBA_PKEY_DEFAULT) :
				conn->port->net->pkeys[pkey_index],
		.dest_qp = cpu_to_be32(le32_to_cpu(head->remote_qpn) &
				       IBA_24_BITS),
	};
	tp_packet_init(out, &bth, conn->req.sent_end);
	if (!tp_qp_is_special(qp))
		out->pkt.bth.flags = IBA_BTH_MIG_REQ;
	if (head->flags & WEFT_SEND_SOLICITED)
		out->pkt.bth.flags |= IBA_BTH_SOLICITED;
	tp_packet_put32(out,
			qp->type == WEFT_QPT_SMI ? 0 : tp_sq_qkey(qp, wqe));
	tp_packet_put32(out, tp_qp_qpn(qp));
	if (imm)
		tp_packet_put32(out, be32_to_cpu(head->imm));

	return tp_sq_gather(qp, wqe, 0, wqe->length, out);
}

static noinline void watch_mad(const struct tp_port *port,
			       const struct packet *pkt, bool outbound,
			       u16 dlid)
{
	struct iba_mad mad;

	if (pkt->payload_len != sizeof(mad) || !packet_gather(pkt, &mad))
		return;
	if (outbound)
		why_mad_sent(port->net->link, &mad, dlid);
	else
		why_mad_received(port->net->link, &mad);
}

/* Sends the oldest entry. Returns a completion status, or TP_WAIT. */
static u8 send_next(struct tp_qp *qp)
{
	struct tp_conn *conn = &qp->conn;
	u32 n = qp->sq.done;
	struct tp_packet out;
	struct net_path path;
	struct tp_wqe wqe;
	u8 status = tp_sq_read(qp, n, &wqe);

	if (status)
		return status;
	if (!tp_path_from_av(&path, &wqe.head.av))
		return tp_sq_error(qp, LOC_QP_OP_ERR, BAD_ADDRESS,
				   wqe.head.av.sl, wqe.head.av.sgid_index);
	if (qp->type != WEFT_QPT_SMI && tp_conn_stall(conn, path.sl, &qp->task))
		return TP_WAIT;
	status = build(qp, &wqe, &out);
	if (status)
		return status;

	if (!tp_may_send(conn->engine, &out.pkt))
		return TP_WAIT;
	tp_sq_start(qp, &wqe, conn->req.sent_end++, 1);
	if (unlikely(tp_qp_is_special(qp)))
		watch_mad(conn->port, &out.pkt, true, path.dlid);
	if (qp->type == WEFT_QPT_SMI)
		net_send_smp(conn->port->net, &path, &out.pkt);
	else
		net_send(conn->port->net, &path, &out.pkt);
	if ((wqe.head.av.static_rate || conn->slowed) &&
	    qp->type != WEFT_QPT_SMI)
		tp_gap_after(conn, &out.pkt, wqe.head.av.static_rate);

	/* Unless the packet came back to this QP and had it flushed. */
	if (qp->sq.done == n)
		tp_sq_succeed(qp);
	return WEFT_WC_SUCCESS;
}

__flatten void tp_datagram_run(struct tp_qp *qp)
{
	int budget = TP_TURN_PACKETS;

	while (qp->sq.done != qp->sq.producer &&
	       tp_qp_state(qp) == WEFT_QPS_RTS) {
		u8 status;

		if (!budget--) {
			tp_yield(qp->conn.engine, &qp->task);
			return;
		}
		status = send_next(qp);
		if (status == TP_WAIT)
			return;
		if (status)
			tp_qp_fail_send(qp, status);
	}
}

/* The index of the P_Key that admits @pkt to @qp, or -ENOENT. */
static int match_pkey(const struct tp_qp *qp, const struct packet *pkt)
{
	u16 pkey = be16_to_cpu(pkt->bth.pkey);

	if (qp->type == WEFT_QPT_SMI)
		return 0;
	if (qp->type == WEFT_QPT_GSI)
		return net_find_pkey(qp->conn.port->net, pkey);
	if (!iba_pkey_match(pkey, tp_conn_pkey(&qp->conn)))
		return -ENOENT;
	return qp->conn.pkey_index;
}

/* A receive starts with room for a GRH, whether one came or not. */
static u8 place(struct tp_recv *recv, const struct packet *pkt)
{
	struct packet_frag grh = { &pkt->grh, sizeof(pkt->grh) };
	struct tp_source from;

	if (packet_has_grh(pkt)) {
		u8 status;

		from = tp_source(&grh, grh.len, false);
		status = tp_recv_place(recv, 0, &from);
		if (status)
			return status;
	}
	from = tp_source(pkt->frags, pkt->payload_len, true);
	return tp_recv_place(recv, grh.len, &from);
}

static void complete(struct tp_recv *recv, const struct tp_port *port,
		     const struct packet *pkt, u16 pkey_index)
{
	const struct iba_deth *deth = (const void *)pkt->eth;
	struct weft_cqe cqe = {
		.opcode = WEFT_OP_RECV,
		.byte_len = cpu_to_le32(sizeof(pkt->grh) + pkt->payload_len),
		.src_qp = cpu_to_le32(iba_deth_src_qp(deth)),
		.slid = cpu_to_le16(packet_slid(pkt)),
		.pkey_index = cpu_to_le16(pkey_index),
		.sl = packet_sl(pkt),
	};

	if (packet_dlid(pkt) < IBA_LID_MULTICAST_BASE)
		cqe.dlid_path_bits = net_path_bits(port->net, pkt);
	if (packet_has_grh(pkt))
		cqe.flags |= WEFT_CQE_GRH;
	if (pkt->bth.flags & IBA_BTH_SOLICITED)
		cqe.flags |= WEFT_CQE_SOLICITED;
	if (pkt->bth.opcode == (IBA_UD | IBA_SEND_ONLY_IMM)) {
		cqe.flags |= WEFT_CQE_IMM;
		memcpy(&cqe.imm, deth + 1, sizeof(cqe.imm));
	}
	tp_recv_complete(recv, &cqe);
}

/*
 * No peer may be able to take a port's management down with a wrong length, or
 * to fill the log of a Linux host, which names each MAD of another version.
 */
static bool is_mad(const struct packet *pkt)
{
	return pkt->payload_len == sizeof(struct iba_mad) &&
	       *(const u8 *)pkt->frags[0].data == IBA_MAD_BASE_VERSION;
}

noinline __flatten void tp_datagram_receive(struct tp_qp *qp,
					    struct tp_port *port,
					    const struct packet *pkt)
{
	const struct iba_deth *deth = (const void *)pkt->eth;
	int pkey_index = match_pkey(qp, pkt);
	struct tp_conn *conn = &qp->conn;
	struct tp_recv recv;
	u8 status;

	if (pkey_index < 0) {
		if (qp->type == WEFT_QPT_GSI)
			tp_because(conn->engine, NOT_IN_PARTITION,
				   be16_to_cpu(pkt->bth.pkey));
		else
			tp_because(conn->engine, WRONG_PKEY,
				   be16_to_cpu(pkt->bth.pkey),
				   tp_conn_pkey(conn));
		tp_conn_drop(conn, pkt, WEFT_STAT_DROP_PKEY);
		net_bad_pkey(port->net, pkt);
		return;
	}
	if (qp->type != WEFT_QPT_SMI &&
	    be32_to_cpu(deth->qkey) != tp_qp_qkey(qp)) {
		tp_because(conn->engine, WRONG_QKEY, be32_to_cpu(deth->qkey),
			   tp_qp_qkey(qp));
		tp_conn_drop(conn, pkt, WEFT_STAT_DROP_QKEY);
		net_bad_qkey(port->net, pkt);
		return;
	}
	if (unlikely(tp_qp_is_special(qp))) {
		if (!is_mad(pkt)) {
			tp_because(conn->engine, NOT_A_MAD, pkt->payload_len);
			tp_conn_drop(conn, pkt, WEFT_STAT_DROP_MALFORMED);
			return;
		}
		watch_mad(port, pkt, false, 0);
	}
	if (!tp_recv_take(&recv, qp->rq, qp)) {
		tp_because_no_recv(conn->engine, qp->rq);
		tp_conn_drop(conn, pkt, WEFT_STAT_DROP_NO_BUFFER);
		if (tp_qp_is_special(qp))
			link_count(port->net->link,
				   iba_mad_drop_counter(tp_qp_qpn(qp)), 1);
		return;
	}

	status = place(&recv, pkt);
	if (tp_is_spoiled(qp->conn.engine, port, pkt)) {
		tp_recv_put_back(&recv);
		return;
	}
	if (unlikely(status)) {
		tp_conn_drop(conn, pkt, WEFT_STAT_DROP_LOCAL_ERROR);
		tp_recv_fail(&recv, status);
		tp_qp_error(qp);
		return;
	}
	port->stats[WEFT_STAT_RX_SENDS]++;
	complete(&recv, port, pkt, pkey_index);
}
