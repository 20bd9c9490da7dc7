// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The two ends of a run of middle packets. */

#include "transport/run.h"

struct tp_run {
	struct tp_lease *from;
	u32 offered;
	u32 taken;
};

u32 tp_run_send(struct tp_conn *conn, struct tp_packet *lead,
		struct tp_lease *from, u32 most, tp_receiver_t *receiver)
{
	struct tp_run run = {
		.from = from,
		.offered = min(most, from->left >> conn->log_mtu),
	};
	struct packet *pkt = &lead->pkt;

	if (!run.offered || !conn->way.peer) {
		tp_conn_send(conn, lead, receiver);
	} else if (tp_may_send(conn->engine, pkt)) {
		tp_way_cross(&conn->way, pkt, PACKET_LEADS);
		pkt->run = &run;
		receiver(
			conn->way.peer, pkt,
			&tp_operations[pkt->bth.opcode & IBA_OPCODE_OPERATION]);
		link_way_count(&conn->way.links, (u64)pkt->words * run.taken,
			       run.taken);
		conn->engine->sent += run.taken;
	}
	return run.taken;
}

noinline __flatten u32 tp_run_place(struct tp_conn *conn,
				    const struct packet *lead,
				    struct tp_lease *to)
{
	struct tp_run *run = lead->run;
	u32 count = min(run->offered, to->left >> conn->log_mtu);
	struct tp_packet next;

	next.pkt = *lead;
	next.pkt.frags = next.frags;
	for (u32 i = 0; i < count; i++) {
		next.pkt.nr_frags = 0;
		next.pkt.payload_len = 0;
		tp_lease_refer(run->from, &next, conn->mtu);
		tp_lease_place(to, &next.pkt);
		if (tp_is_spoiled(conn->engine, conn->port, &next.pkt)) {
			tp_lease_end(to);
			run->taken = i + 1;
			return i;
		}
	}
	run->taken = count;
	return count;
}
