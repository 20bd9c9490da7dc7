// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * ibsim's error rate: a node loses some of the requests that are for it. Unlike
 * a fault on a cable, that spares what only passes through, and can be limited
 * to one attribute.
 */
#include <stdlib.h>

#include "ibsim/server.h"

/* Sits between a node's end ports and the layer above them, until the node goes. */
struct loss {
	struct net_ops ops;
	const struct net_ops *upper;
	struct node_client member;
	struct node *node;
	struct rng rng;
	struct {
		u16 attribute;
		u8 percent;
	} ports[];
};

static bool is_lost(struct loss *loss, u8 port, const struct packet *pkt)
{
	struct iba_smp mad;

	if (packet_dest_qp(pkt) > 1 || pkt->payload_len != sizeof(mad))
		return false;
	packet_gather(pkt, &mad);
	if (mad.hdr.method & IBA_METHOD_RESPONSE ||
	    (mad.hdr.mgmt_class == IBA_CLASS_DIRECTED &&
	     mad.hdr.hop_pointer < mad.hdr.hop_count))
		return false;
	if (loss->ports[port].attribute &&
	    loss->ports[port].attribute != be16_to_cpu(mad.hdr.attr_id))
		return false;
	return rng_below(&loss->rng, 100) < loss->ports[port].percent;
}

static void receive(struct net_port *port, const struct packet *pkt)
{
	struct loss *loss = container_of(port->ops, struct loss, ops);
	u8 number = port->link->number ?: pkt->in_port;

	if (!is_lost(loss, number, pkt))
		loss->upper->receive(port, pkt);
}

static void set_ops(struct node *node, const struct net_ops *ops)
{
	for (unsigned int port = 1; port <= node->agent.nr_ports; port++)
		node_end_port(node, port)->ops = ops;
}

static void end_loss(struct node_client *member)
{
	struct loss *loss = container_of(member, struct loss, member);

	set_ops(loss->node, loss->upper);
	free(loss);
}

static const struct node_client_ops member_ops = { .gone = end_loss };

int sim_set_loss(struct sim_server *server, struct node *node, u8 port,
		 u8 percent, u16 attribute)
{
	const struct net_ops *ops = node_end_port(node, 1)->ops;
	size_t ports = node->agent.nr_ports + 1;
	struct loss *loss;

	if (ops->receive == receive) {
		loss = container_of(ops, struct loss, ops);
	} else {
		loss = calloc(1, sizeof(*loss) + ports * sizeof(*loss->ports));
		if (!loss)
			return -ENOMEM;
		loss->ops = *ops;
		loss->ops.receive = receive;
		loss->upper = ops;
		loss->node = node;
		loss->rng.state = rng_next(&server->fabric->rng);
		loss->member.ops = &member_ops;
		node_add_client(node, &loss->member);
		set_ops(node, &loss->ops);
	}
	loss->ports[port].percent = percent;
	loss->ports[port].attribute = attribute;
	return 0;
}
