// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A switch's relay: from the port that a packet enters to those it leaves. */

#include "network/switch.h"

/*
 * Coming in, a packet may not claim more than its port's membership. Going
 * out, it must be one that the port behind would accept.
 */
static bool pkey_passes(const struct switch_port *port,
			const struct packet *pkt, bool inbound)
{
	u16 pkey = be16_to_cpu(pkt->bth.pkey);

	if (!port->pkeys)
		return iba_pkey_match(IBA_PKEY_DEFAULT, pkey);

	/* Inbound, a limited key needs just what a full one needs outbound. */
	if (inbound)
		pkey ^= IBA_PKEY_FULL;
	for (unsigned int i = 0; i < SWITCH_PKEYS; i++)
		if (iba_pkey_match(be16_to_cpu(port->pkeys[i]), pkey))
			return true;
	return false;
}

static __cold void refuse_pkey(struct link_port *link, const struct packet *pkt,
			       enum link_drop reason)
{
	link_drop(link, reason);
	link->event(link, LINK_EVENT_BAD_PKEY, pkt);
}

static noinline void deliver(struct net_switch *sw, const struct link_port *in,
			     struct packet *pkt)
{
	pkt->in_port = in->number;
	link_count_received(sw->links, pkt);
	net_receive(sw->port0, pkt);
}

static u8 output_vl(const struct switch_port *port, const struct link_port *in,
		    const struct packet *pkt)
{
	if (!port->sl_to_vl)
		return 0;
	return sl_to_vl_entry(port->sl_to_vl[in->number], packet_sl(pkt));
}

static void relay(struct net_switch *sw, struct link_port *in, u8 number,
		  struct packet *pkt)
{
	const struct switch_port *port = &sw->ports[number];
	struct link_port *out = &sw->links[number];
	u8 vl = packet_vl(pkt);

	if (vl != IBA_VL_MANAGEMENT) {
		if (out->config.enforce & IBA_ENFORCE_PKEY_OUT &&
		    !pkey_passes(port, pkt, false)) {
			refuse_pkey(out, pkt, DROP_PKEY_OUTBOUND);
			return;
		}
		vl = output_vl(port, in, pkt);
		if (vl == IBA_VL_MANAGEMENT) {
			link_drop(in, DROP_RELAY_VL);
			return;
		}
	}
	link_send(out, pkt, vl, in->internal ? NULL : in, sw->config.life_time);
}

/* Each copy starts from the packet as it came: later hops change it. */
static void relay_copy(struct net_switch *sw, struct link_port *in, u8 number,
		       const struct packet *pkt)
{
	struct packet copy = *pkt;

	if (number == in->number || number > sw->nr_ports)
		return;
	if (number)
		relay(sw, in, number, &copy);
	else
		deliver(sw, in, &copy);
}

/* Returns false if the table has no port for the packet. */
static bool relay_to_members(struct net_switch *sw, struct link_port *in,
			     const struct packet *pkt)
{
	u16 dlid = packet_dlid(pkt), top = sw->config.multicast_top;
	unsigned int index = dlid - IBA_LID_MULTICAST_BASE;
	const __be16 *masks;
	bool any = false;

	if (index >= SWITCH_MULTICAST_ENTRIES || (top && dlid > top))
		return false;
	masks = sw->multicast[index / IBA_MLIDS_PER_BLOCK];
	if (!masks)
		return false;

	for (unsigned int group = 0; group < switch_port_groups(sw); group++) {
		u16 mask = be16_to_cpu(masks[group * IBA_MLIDS_PER_BLOCK +
					     index % IBA_MLIDS_PER_BLOCK]);

		any |= mask;
		for (; mask; mask &= mask - 1)
			relay_copy(sw, in,
				   group * IBA_PORTS_PER_MASK +
					   __builtin_ctz(mask),
				   pkt);
	}
	return any;
}

static void relay_multicast(struct net_switch *sw, struct link_port *in,
			    struct packet *pkt)
{
	const struct iba_switch_config *config = &sw->config;
	u8 fallback;

	/* In tables that are no tree, copies would multiply without end. */
	while (!pkt->flood)
		pkt->flood = ++in->env->last_flood;
	if (pkt->flood == sw->last_flood) {
		link_drop(in, DROP_LOOP);
		return;
	}
	sw->last_flood = pkt->flood;

	if (relay_to_members(sw, in, pkt))
		return;
	fallback = in->number == config->default_mcast_primary ?
			   config->default_mcast_other :
			   config->default_mcast_primary;
	if (fallback && fallback <= sw->nr_ports)
		relay_copy(sw, in, fallback, pkt);
	else
		link_drop(in, DROP_NO_ROUTE);
}

static u8 linear_port(const struct net_switch *sw, const struct packet *pkt)
{
	u16 dlid = packet_dlid(pkt);

	return dlid < sw->linear_limit ? sw->linear[dlid] : SWITCH_NO_PORT;
}

static noinline void receive_checking(struct link_port *in, struct packet *pkt)
{
	bool management = packet_vl(pkt) == IBA_VL_MANAGEMENT;
	struct net_switch *sw = in->receiver;
	u8 number = linear_port(sw, pkt);
	u16 dlid = packet_dlid(pkt);

	if (in->config.enforce & IBA_ENFORCE_PKEY_IN && !management &&
	    !in->internal && !pkey_passes(&sw->ports[in->number], pkt, true))
		refuse_pkey(in, pkt, DROP_PKEY_INBOUND);
	else if (++pkt->hops >= LINK_MAX_HOPS || number == in->number)
		link_drop(in, DROP_LOOP);
	else if (!number || (management && dlid == IBA_LID_PERMISSIVE))
		deliver(sw, in, pkt);
	else if (number <= sw->nr_ports)
		relay(sw, in, number, pkt);
	else if (!management && iba_lid_is_multicast(dlid))
		relay_multicast(sw, in, pkt);
	else
		link_drop(in, DROP_NO_ROUTE);
}

/* Most packets have a full key that is the first of the port's table. */
static bool pkey_is_usual(const struct net_switch *sw,
			  const struct link_port *link,
			  const struct packet *pkt)
{
	return !link->config.enforce ||
	       pkt->bth.pkey == sw->ports[link->number].usual_pkey;
}

/* Sends unicast data on if all is well, and leaves the rest to the checks. */
__flatten void switch_receive(struct link_port *in, struct packet *pkt)
{
	const struct net_switch *sw = in->receiver;
	unsigned int number = linear_port(sw, pkt);
	struct link_port *out;
	u8 vl;

	if (unlikely(number - 1 >= sw->nr_ports ||
		     pkt->hops >= LINK_MAX_HOPS - 1 ||
		     packet_vl(pkt) == IBA_VL_MANAGEMENT))
		goto check;
	out = &sw->links[number];
	if (unlikely(out == in || !pkey_is_usual(sw, in, pkt) ||
		     !pkey_is_usual(sw, out, pkt)))
		goto check;
	vl = output_vl(&sw->ports[number], in, pkt);
	if (unlikely(vl == IBA_VL_MANAGEMENT || !link_is_clear(out, pkt, vl)))
		goto check;

	pkt->hops++;
	packet_set_vl(pkt, vl);
	link_cross(out, pkt);
	return;

check:
	receive_checking(in, pkt);
}
