// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Finds the QP or EE context that a packet is for, and checks that it may. */

#include "transport/completer.h"
#include "transport/congestion.h"
#include "transport/datagram.h"
#include "transport/eec.h"
#include "transport/mcast.h"
#include "transport/responder.h"

/* In place of the counter for a drop. */
#define ACCEPTED WEFT_NR_STATS

static struct tp_qp *find_qp(const struct tp_engine *engine,
			     const struct tp_port *port, u32 qpn)
{
	if (likely(qpn >= WEFT_FIRST_QP))
		return table_get(&engine->qps, qpn);
	if (qpn > 1)
		return NULL;
	return table_get(&engine->qps, WEFT_SPECIAL_QP(port->number, qpn));
}

static enum weft_stat receive_datagram(struct tp_engine *engine,
				       struct tp_port *port,
				       const struct packet *pkt)
{
	bool multicast = iba_lid_is_multicast(packet_dlid(pkt));
	u32 qpn = packet_dest_qp(pkt);
	struct tp_qp *qp;

	if (multicast || qpn == IBA_QPN_MULTICAST) {
		if (qpn != IBA_QPN_MULTICAST || !packet_has_grh(pkt))
			return WEFT_STAT_DROP_MALFORMED;
		tp_mcast_receive(engine, port, pkt);
		return ACCEPTED;
	}

	qp = find_qp(engine, port, qpn);
	if (!qp)
		return WEFT_STAT_DROP_NO_QP;
	if (qp->conn.service != IBA_UD)
		return WEFT_STAT_DROP_SERVICE;
	if (!tp_conn_can_receive(&qp->conn))
		return WEFT_STAT_DROP_STATE;
	if (qp->conn.port != port)
		return WEFT_STAT_DROP_PATH;
	tp_datagram_receive(qp, port, pkt);
	return ACCEPTED;
}

static bool is_on_alt_path(const struct tp_conn *conn,
			   const struct tp_port *port, const struct packet *pkt)
{
	const struct weft_path *alt = &conn->attr.alt_path;

	return alt->av.port == port->number &&
	       le16_to_cpu(alt->av.dlid) == packet_slid(pkt) &&
	       iba_pkey_match(be16_to_cpu(pkt->bth.pkey),
			      net_pkey(port->net,
				       le16_to_cpu(alt->pkey_index)));
}

/* The other end clears MigReq while it has an alternate path to go to. */
static noinline bool follow_migration(struct tp_conn *conn,
				      struct tp_port *port,
				      const struct packet *pkt)
{
	if (!(pkt->bth.flags & IBA_BTH_MIG_REQ)) {
		conn->attr.mig_state = WEFT_MIG_ARMED;
		return true;
	}
	if (conn->attr.mig_state != WEFT_MIG_ARMED)
		return true;
	if (is_on_alt_path(conn, port, pkt)) {
		tp_conn_migrate(conn);
		return true;
	}

	tp_because(conn->engine, MIGRATION_REFUSED, packet_slid(pkt),
		   port->number);
	if (!conn->migration_refused)
		tp_conn_error_event(conn, WEFT_EVENT_QP_MIGRATION_ERROR);
	conn->migration_refused = true;
	tp_drop(conn->engine, port, conn, pkt, WEFT_STAT_DROP_PATH);
	return false;
}

static struct tp_conn *find_conn(const struct tp_engine *engine,
				 const struct tp_port *port,
				 const struct packet *pkt)
{
	struct tp_eec *eec;
	struct tp_qp *qp;

	if ((pkt->bth.opcode & IBA_OPCODE_SERVICE) != IBA_RD) {
		qp = find_qp(engine, port, packet_dest_qp(pkt));
		return qp ? &qp->conn : NULL;
	}
	eec = table_get(&engine->eecs,
			get_unaligned_be32(pkt->eth) & IBA_24_BITS);
	return eec ? &eec->conn : NULL;
}

static enum weft_stat receive_connected(struct tp_engine *engine,
					struct tp_port *port,
					const struct packet *pkt,
					const struct tp_operation *op)
{
	struct tp_conn *conn = find_conn(engine, port, pkt);

	if (packet_dlid(pkt) >= IBA_LID_MULTICAST_BASE)
		return WEFT_STAT_DROP_MALFORMED;
	if (!conn)
		return WEFT_STAT_DROP_NO_QP;
	if (conn->service != (pkt->bth.opcode & IBA_OPCODE_SERVICE))
		return WEFT_STAT_DROP_SERVICE;
	if (conn->service == IBA_XRC && !tp_is_response(op) &&
	    conn->req.qp->type != WEFT_QPT_XRC_RECV)
		return WEFT_STAT_DROP_SERVICE;
	if (!tp_conn_can_receive(conn))
		return WEFT_STAT_DROP_STATE;
	if (unlikely(conn->attr.mig_state != WEFT_MIG_MIGRATED) &&
	    !follow_migration(conn, port, pkt))
		return ACCEPTED; /* and dropped there */
	if (conn->port != port)
		return WEFT_STAT_DROP_PATH;
	if (!iba_pkey_match(be16_to_cpu(pkt->bth.pkey), tp_conn_pkey(conn)))
		return WEFT_STAT_DROP_PKEY;
	if (pkt->unusual & PACKET_SCOUTS)
		tp_way_found(conn, pkt);

	if (tp_is_response(op)) {
		tp_completer_receive(conn, pkt, op);
		return ACCEPTED;
	}
	if (unlikely(conn->attr.state == WEFT_QPS_RTR) && !conn->established) {
		conn->established = true;
		tp_conn_event(conn, WEFT_EVENT_QP_ESTABLISHED);
	}
	tp_responder_receive(conn, pkt, op);
	return ACCEPTED;
}

static struct why why_refused(const struct tp_conn *conn,
			      const struct tp_port *port,
			      const struct packet *pkt, enum weft_stat stat)
{
	switch (stat) {
	case WEFT_STAT_DROP_SERVICE:
		return WHY(WRONG_SERVICE, pkt->bth.opcode & IBA_OPCODE_SERVICE,
			   conn->req.qp->type);
	case WEFT_STAT_DROP_STATE:
		return conn->is_eec ? WHY(EEC_NOT_READY, conn->number,
					  conn->attr.state) :
				      WHY(QP_NOT_READY, conn->number,
					  conn->attr.state);
	case WEFT_STAT_DROP_PATH:
		return WHY(WRONG_PORT, port->number, conn->port->number);
	default:
		return WHY(WRONG_PKEY, be16_to_cpu(pkt->bth.pkey),
			   tp_conn_pkey(conn));
	}
}

/* Finds the values again, so that the checks need keep none. */
static __cold void drop(struct tp_engine *engine, struct tp_port *port,
			const struct packet *pkt, enum weft_stat stat)
{
	struct tp_conn *conn = stat == WEFT_STAT_DROP_MALFORMED ?
				       NULL :
				       find_conn(engine, port, pkt);
	struct why why;

	if (stat == WEFT_STAT_DROP_MALFORMED) {
		if (!tp_operation(pkt->bth.opcode) ||
		    pkt->bth.flags & IBA_BTH_TVER)
			tp_because(engine, MALFORMED, pkt->bth.opcode);
		else
			tp_because(engine, BAD_MULTICAST);
	} else if (conn) {
		why = why_refused(conn, port, pkt, stat);
		tp_set_reason(engine, &why);
	} else if ((pkt->bth.opcode & IBA_OPCODE_SERVICE) == IBA_RD) {
		tp_because(engine, NO_SUCH_EEC,
			   get_unaligned_be32(pkt->eth) & IBA_24_BITS);
	} else {
		tp_because_no_qp(engine, packet_dest_qp(pkt));
	}
	tp_drop(engine, port, conn, pkt, stat);
	if (stat == WEFT_STAT_DROP_PKEY)
		net_bad_pkey(port->net, pkt);
}

/* Returns true for a CNP, which has nothing but its mark. */
static noinline bool receive_marks(struct tp_engine *engine,
				   struct tp_port *port,
				   const struct packet *pkt)
{
	struct tp_conn *conn = find_conn(engine, port, pkt);
	bool cnp = pkt->bth.opcode == IBA_OPCODE_CNP;

	if (conn &&
	    (!tp_conn_can_receive(conn) || conn->port != port ||
	     !iba_pkey_match(be16_to_cpu(pkt->bth.pkey), tp_conn_pkey(conn)) ||
	     (!cnp && conn->service != (pkt->bth.opcode & IBA_OPCODE_SERVICE))))
		conn = NULL;
	tp_congestion_receive(port, conn, pkt);
	return cnp;
}

void tp_receive(struct tp_engine *engine, struct net_port *net,
		const struct packet *pkt)
{
	const struct tp_operation *op = tp_operation(pkt->bth.opcode);
	struct tp_port *port = tp_port(engine, net->link->number);
	enum weft_stat stat;

	if (unlikely(tp_is_marked(pkt)) && receive_marks(engine, port, pkt))
		return;
	if (unlikely(!op || pkt->bth.flags & IBA_BTH_TVER))
		stat = WEFT_STAT_DROP_MALFORMED;
	else if ((pkt->bth.opcode & IBA_OPCODE_SERVICE) == IBA_UD)
		stat = receive_datagram(engine, port, pkt);
	else
		stat = receive_connected(engine, port, pkt, op);
	if (stat != ACCEPTED)
		drop(engine, port, pkt, stat);
}
