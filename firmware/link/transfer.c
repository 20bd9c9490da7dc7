// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A packet's way over one link: the checks of the sending port and of the
 * receiving one. A bit in port->direct says that all of them would pass.
 */

#include "link/transfer.h"

#include "link/cable.h"
#include "link/counters.h"
#include "link/crc.h"
#include "link/flow.h"
#include "link/way.h"

static noinline void cross_unusually(struct link_port *port, struct packet *pkt)
{
	struct link_port *peer = port->peer;

	if (pkt->unusual == PACKET_SCOUTS && !pkt->lrh.vl_lver &&
	    pkt->way->nr_links < LINK_WAY_LINKS) {
		pkt->way->links[pkt->way->nr_links++] = port;
		pkt->way->mtu = min(pkt->way->mtu, port->mtu);
		link_count_plain(port, pkt->words, 1);
		peer->receive(peer, pkt);
		return;
	}
	pkt->unusual &= ~PACKET_SCOUTS;
	link_count_sent(port, pkt);
	link_count_received(peer, pkt);
	peer->receive(peer, pkt);
}

void link_cross(struct link_port *port, struct packet *pkt)
{
	struct link_port *peer = port->peer;

	if (unlikely(pkt->lrh.vl_lver | pkt->unusual)) {
		cross_unusually(port, pkt);
		return;
	}
	link_count_plain(port, pkt->words, 1);
	peer->receive(peer, pkt);
}

static bool accepts_data(struct link_port *port, const struct packet *pkt)
{
	if (port->status.state < IBA_PORT_ARMED) {
		link_drop(port, DROP_NOT_READY, pkt);
		return false;
	}
	if (!(flow_operational(port) & BIT(packet_vl(pkt)))) {
		link_drop(port, DROP_BAD_VL, pkt);
		return false;
	}
	if (port->status.state == IBA_PORT_ARMED) {
		link_set_state(port, IBA_PORT_ACTIVE);
		port->event(port, LINK_EVENT_ACTIVE, NULL);
	}
	return true;
}

static void receive(struct link_port *port, struct packet *pkt)
{
	if (!packet_is_smp(pkt) && !accepts_data(port, pkt))
		return;
	link_count_received(port, pkt);
	port->receive(port, pkt);
}

void link_receive_bytes(struct link_port *port, u8 *wire, size_t len,
			const struct packet *sent)
{
	struct packet_frag frag;
	struct packet pkt;

	if (len < IBA_VCRC_LEN || !crc_vcrc_ok(wire, len)) {
		link_drop(port, DROP_BAD_VCRC, NULL);
		link_phy_errors(port, 1);
		return;
	}
	if (port->phy_errors)
		port->phy_errors--;

	if (packet_parse(&pkt, &frag, wire, len) ||
	    pkt.payload_len > IBA_MAX_MTU || !pkt.lrh.dlid ||
	    (packet_vl(&pkt) == IBA_VL_MANAGEMENT && packet_has_grh(&pkt))) {
		link_drop(port, DROP_MALFORMED, NULL);
		return;
	}
	pkt.hops = sent->hops;
	pkt.flood = sent->flood;
	receive(port, &pkt);
}

static void direct_carry(struct link_port *from, struct packet *pkt, u8 *wire)
{
	if (wire)
		link_receive_bytes(from->peer, wire, packet_wire_len(pkt), pkt);
	else
		receive(from->peer, pkt);
}

static void direct_tell(struct link_port *port, enum cable_news news)
{
}

static bool direct_may_train(struct link_port *port)
{
	return !port->shadow && !port->peer->shadow;
}

static u64 direct_credit_at(struct link_port *from, u8 vl, u32 blocks)
{
	return blocks <= from->peer->figures->buffer ? 0 : SCHED_NEVER;
}

static void direct_released(struct link_port *from,
			    const struct packet_buf *buf)
{
	flow_changed(from);
}

const struct link_cable direct_cable = {
	.carry = direct_carry,
	.tell = direct_tell,
	.may_train = direct_may_train,
	.credit_at = direct_credit_at,
	.released = direct_released,
};

/* Wrappers work on bytes. */
static noinline void transmit_bytes(struct link_port *port, struct packet *pkt)
{
	u8 room[PACKET_MAX_WIRE], *wire = packet_serialize(pkt, room);

	if (wire)
		port->wrapper->carry(port, pkt, wire);
	else
		link_drop(port, DROP_DMA_FAULT, pkt);
}

/* The bytes go along for the last port to check. Nothing can change them here. */
static noinline void transmit_with_crcs(struct link_port *port,
					struct packet *pkt)
{
	u8 room[PACKET_MAX_WIRE];
	struct packet_frag frag;
	struct packet sealed;

	if (!packet_serialize(pkt, room)) {
		link_drop(port, DROP_DMA_FAULT, pkt);
		return;
	}
	packet_parse(&sealed, &frag, room, packet_wire_len(pkt));
	sealed.hops = pkt->hops;
	sealed.flood = pkt->flood;
	port->cable->carry(port, &sealed, NULL);
}

void link_transmit(struct link_port *port, struct packet *pkt)
{
	link_count_sent(port, pkt);
	if (port->internal)
		port->receive(port, pkt);
	else if (port->wrapper)
		transmit_bytes(port, pkt);
	else if (port->env->always_crc && !pkt->wire)
		transmit_with_crcs(port, pkt);
	else
		port->cable->carry(port, pkt, NULL);
}

noinline void link_send_slowly(struct link_port *port, struct packet *pkt,
			       u8 vl, struct link_port *from)
{
	bool data = vl != IBA_VL_MANAGEMENT;

	pkt->unusual &= ~PACKET_SCOUTS;
	pkt->in_vl = packet_vl(pkt);
	packet_set_vl(pkt, vl);
	if (port->status.state < (data ? IBA_PORT_ACTIVE : IBA_PORT_INIT))
		link_drop(port, DROP_PORT_INACTIVE, pkt);
	else if (data && !(flow_operational(port) & BIT(vl)))
		link_drop(port, DROP_VL_MAPPING, pkt);
	else if (pkt->payload_len > port->mtu)
		link_drop(port, DROP_NEIGHBOR_MTU, pkt);
	else if (data && !port->internal)
		flow_send(port, pkt, from && !from->internal ? from : NULL);
	else
		link_transmit(port, pkt);
}
