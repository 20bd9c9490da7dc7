// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Where routers send a GID. The architecture has no protocol for that, so the
 * routers of a fabric simply know what its subnet managers have set: a subnet
 * is all the Active ports with one GID prefix, and a packet takes the way with
 * the fewest routers to the port that has its DGID.
 */

#include "fabric/routes.h"

#include <stdlib.h>

#include "fabric/subnets.h"
#include "network/router.h"

#define ROUTE_CACHE_BITS 10

/* A search visits every node. What it finds, or does not, holds this long. */
#define ROUTE_LIFE_NS NSEC_PER_SEC
#define NO_ROUTE_LIFE_NS (10 * NSEC_PER_MSEC)

struct route {
	const struct node *router;
	union iba_gid dgid;
	struct net_port *out; /* NULL if there is no way */
	struct net_port *next; /* the destination, or another router */
	u64 expires;
};

/* A subnet from which the destination can be reached, and through what. */
struct way {
	u64 prefix;
	struct net_port *next;
};

static u64 prefix_of(const struct net_port *port)
{
	return port->link->config.gid_prefix;
}

static bool is_usable(const struct net_port *port)
{
	return port->link->status.state == IBA_PORT_ACTIVE &&
	       prefix_of(port) != IBA_GID_PREFIX_DEFAULT;
}

static struct net_port *port_in(const struct node *router, u64 prefix)
{
	for (unsigned int i = 0; i < node_nr_end_ports(router); i++)
		if (is_usable(&router->ends[i]) &&
		    prefix_of(&router->ends[i]) == prefix)
			return &router->ends[i];
	return NULL;
}

static struct net_port *owner_of(const struct fabric *fabric,
				 const union iba_gid *gid)
{
	for (u32 n = 0; n < fabric->nr_nodes; n++) {
		const struct node *node = fabric->nodes[n];

		for (unsigned int i = 0; i < node_nr_end_ports(node); i++)
			if (net_find_gid(&node->ends[i], gid) >= 0)
				return &node->ends[i];
	}
	return NULL;
}

/* Adds the subnets of @router that are not among the @count ways yet. */
static unsigned int add_ways(struct way *ways, unsigned int count,
			     const struct node *router)
{
	for (unsigned int i = 0; i < node_nr_end_ports(router); i++) {
		struct net_port *port = &router->ends[i];
		unsigned int seen = 0;

		while (seen < count && ways[seen].prefix != prefix_of(port))
			seen++;
		if (seen == count && count < SUBNETS_MAX && is_usable(port))
			ways[count++] = (struct way){ prefix_of(port), port };
	}
	return count;
}

/* Breadth first, from the destination back to the router. */
static void search(const struct fabric *fabric, struct route *route)
{
	struct way ways[SUBNETS_MAX];
	unsigned int count = 1;

	route->out = NULL;
	ways[0].prefix = be64_to_cpu(route->dgid.prefix);
	ways[0].next = owner_of(fabric, &route->dgid);
	if (!ways[0].next)
		return;

	for (unsigned int i = 0; i < count; i++) {
		route->out = port_in(route->router, ways[i].prefix);
		route->next = ways[i].next;
		if (route->out)
			return;
		for (u32 n = 0; n < fabric->nr_nodes; n++) {
			const struct node *node = fabric->nodes[n];

			if (node->agent.type == IBA_NODE_ROUTER &&
			    port_in(node, ways[i].prefix))
				count = add_ways(ways, count, node);
		}
	}
}

static bool still_holds(const struct route *route, u64 now)
{
	return now < route->expires &&
	       (!route->out ||
		(is_usable(route->out) && is_usable(route->next)));
}

static struct route *slot_for(struct fabric *fabric, const struct node *router,
			      const union iba_gid *dgid)
{
	struct rng hash = { be64_to_cpu(dgid->guid) + router->agent.guid };

	if (!fabric->routes)
		fabric->routes =
			calloc(BIT(ROUTE_CACHE_BITS), sizeof(*fabric->routes));
	if (!fabric->routes)
		return NULL;
	return &fabric->routes[rng_next(&hash) >> (64 - ROUTE_CACHE_BITS)];
}

static int lookup(struct net_port *in, const union iba_gid *dgid,
		  struct router_hop *hop)
{
	struct fabric *fabric = link_fabric(in->link);
	const struct node *router = link_node(in->link);
	struct route *route = slot_for(fabric, router, dgid);
	u64 now = fabric->env.sched->now;

	if (!route)
		return -EHOSTUNREACH;
	if (route->router != router || !still_holds(route, now) ||
	    memcmp(&route->dgid, dgid, sizeof(*dgid))) {
		route->router = router;
		route->dgid = *dgid;
		search(fabric, route);
		route->expires =
			now + (route->out ? ROUTE_LIFE_NS : NO_ROUTE_LIFE_NS);
	}
	if (!route->out)
		return -EHOSTUNREACH;
	*hop = (struct router_hop){ route->out, route->next->lid };
	return 0;
}

static void relay(struct net_port *in, struct packet *pkt)
{
	router_relay(in, pkt, lookup);
}

void routes_serve(struct node *router)
{
	for (unsigned int i = 0; i < node_nr_end_ports(router); i++)
		router->ends[i].route = relay;
}

void routes_forget(struct fabric *fabric)
{
	free(fabric->routes);
	fabric->routes = NULL;
}
