// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Finds out whether a connection's packets can be handed to its other end. */

#include "transport/conn.h"

noinline void tp_way_renew(struct tp_conn *conn)
{
	struct tp_way *way = &conn->way;
	bool migrated = conn->attr.mig_state == WEFT_MIG_MIGRATED;

	way->epoch = way->env->epoch;
	way->peer = NULL;
	way->bth = (struct iba_bth){
		.opcode = conn->service,
		.flags = migrated ? IBA_BTH_MIG_REQ : 0,
		.pkey = cpu_to_be16(tp_conn_pkey(conn)),
		.dest_qp = cpu_to_be32(conn->dest),
	};
}

noinline __flatten void tp_way_scout(struct tp_conn *conn, struct packet *pkt)
{
	struct link_way *links = &conn->way.links;

	if (unlikely(conn->slowed)) {
		tp_gap_send(conn, pkt);
		return;
	}
	links->mtu = IBA_MAX_MTU;
	links->nr_links = 0;
	/* Each of an EEC's packets names a QP of its own. */
	pkt->way = conn->is_eec || conn->way.env->no_ways ? NULL : links;
	net_send_scout(conn->port->net, &conn->path, pkt);
}

noinline void tp_way_found(struct tp_conn *conn, const struct packet *scout)
{
	struct tp_conn *sender =
		container_of(scout->way, struct tp_conn, way.links);

	/* Else a later packet could be too long, or be news to @conn. */
	if (scout->way->mtu >= sender->mtu &&
	    conn->attr.mig_state == WEFT_MIG_MIGRATED &&
	    (conn->established || conn->attr.state != WEFT_QPS_RTR)) {
		sender->way.peer = conn;
		sender->way.lrh = scout->lrh;
	}
}
