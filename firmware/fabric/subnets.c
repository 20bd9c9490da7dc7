// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Finds a fabric's subnets: switches join cables, and other nodes do not. */

#include "fabric/subnets.h"

#include <stdlib.h>

struct walk {
	struct subnets *subnets;
	u32 *labels; /* by node: a switch's subnet plus 1, once it is known */
	const struct node **queue;
};

static void label_switches(struct walk *walk, const struct node *first,
			   u32 subnet)
{
	u32 count = 0;

	walk->queue[count++] = first;
	walk->labels[first->index] = subnet + 1;
	for (u32 i = 0; i < count; i++) {
		const struct link_port *link;

		node_for_each_link(link, walk->queue[i]) {
			const struct node *far =
				link->peer ? link_node(link->peer) : NULL;

			if (!far || !far->sw || walk->labels[far->index])
				continue;
			walk->labels[far->index] = subnet + 1;
			walk->queue[count++] = far;
		}
	}
	walk->subnets->switches[subnet] = count;
}

/* Returns the subnet of an end port that has a cable, or -E2BIG. */
static int subnet_of(struct walk *walk, const struct link_port *port)
{
	const struct node *far = link_node(port->peer);
	struct subnets *subnets = walk->subnets;

	if (far->sw && walk->labels[far->index])
		return (int)walk->labels[far->index] - 1;
	for (u32 i = 0; !far->sw && i < subnets->nr_members; i++)
		if (subnets->members[i].port == port->peer)
			return (int)subnets->members[i].subnet;

	if (subnets->count == SUBNETS_MAX)
		return -E2BIG;
	if (far->sw)
		label_switches(walk, far, subnets->count);
	return (int)subnets->count++;
}

static int add_members(struct walk *walk, const struct fabric *fabric,
		       enum iba_node_type type)
{
	struct subnets *subnets = walk->subnets;

	for (u32 i = 0; i < fabric->nr_nodes; i++) {
		const struct link_port *link;

		if (fabric->nodes[i]->agent.type != type)
			continue;
		node_for_each_link(link, fabric->nodes[i]) {
			int subnet = link->peer ? subnet_of(walk, link) : 0;

			if (subnet < 0)
				return subnet;
			if (link->peer)
				subnets->members[subnets->nr_members++] =
					(struct subnet_member){ link, subnet };
		}
	}
	return 0;
}

static int walk_fabric(struct walk *walk, struct fabric *fabric)
{
	struct subnets *subnets = walk->subnets;
	int err;

	if (!subnets->members || !walk->labels || !walk->queue)
		return fabric_fail(fabric, -ENOMEM, "out of memory");

	err = add_members(walk, fabric, IBA_NODE_ROUTER);
	subnets->nr_router_ports = subnets->nr_members;
	if (err || subnets->nr_router_ports > SUBNETS_MAX_ROUTER_PORTS ||
	    add_members(walk, fabric, IBA_NODE_CA))
		return fabric_fail(
			fabric, -E2BIG,
			"the fabric has more than %d subnets or %d router ports",
			SUBNETS_MAX, SUBNETS_MAX_ROUTER_PORTS);
	return 0;
}

int subnets_find(struct fabric *fabric, struct subnets *subnets)
{
	struct walk walk = {
		.subnets = subnets,
		.labels = calloc(fabric->nr_nodes + 1, sizeof(u32)),
		.queue = calloc(fabric->nr_nodes + 1, sizeof(struct node *)),
	};
	size_t ends = 1;
	int err;

	for (u32 i = 0; i < fabric->nr_nodes; i++)
		ends += node_nr_end_ports(fabric->nodes[i]);
	*subnets = (struct subnets){
		.members = calloc(ends, sizeof(*subnets->members)),
	};
	err = walk_fabric(&walk, fabric);
	if (err)
		free(subnets->members);
	free(walk.queue);
	free(walk.labels);
	return err;
}

void subnets_find_gateways(const struct subnets *subnets, u32 from,
			   const struct link_port *gateways[SUBNETS_MAX])
{
	const struct subnet_member *first = subnets->members, *in, *out;
	const struct subnet_member *end = first + subnets->nr_router_ports;
	u32 queue[SUBNETS_MAX] = { from }, count = 1;

	memset(gateways, 0, SUBNETS_MAX * sizeof(struct link_port *));
	for (u32 i = 0; i < count; i++) {
		for (in = first; in < end; in++) {
			if (in->subnet != queue[i])
				continue;
			for (out = first; out < end; out++) {
				if (out->port->owner != in->port->owner ||
				    out->subnet == from ||
				    gateways[out->subnet])
					continue;
				gateways[out->subnet] = gateways[queue[i]] ?:
								in->port;
				queue[count++] = out->subnet;
			}
		}
	}
}
