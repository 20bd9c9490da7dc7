/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The subnets of a running fabric, by its cables, and the ways between them. */
#ifndef FABRIC_SUBNETS_H
#define FABRIC_SUBNETS_H

#include "fabric/fabric.h"

#define SUBNETS_MAX 256
#define SUBNETS_MAX_ROUTER_PORTS 1024

/* A port of a CA or a router that has a cable. */
struct subnet_member {
	const struct link_port *port;
	u32 subnet;
};

struct subnets {
	u32 count;
	u32 switches[SUBNETS_MAX];
	struct subnet_member *members; /* the routers' first; to be freed */
	u32 nr_members;
	u32 nr_router_ports;
};

/* Numbers subnets in the order of their members. Fails with fabric->error. */
int subnets_find(struct fabric *fabric, struct subnets *subnets);

/*
 * For each other subnet, the router's port in subnet @from that leads there
 * over the fewest routers, or NULL.
 */
void subnets_find_gateways(const struct subnets *subnets, u32 from,
			   const struct link_port *gateways[SUBNETS_MAX]);

/* The GID prefix that Weft proposes: a site-local one. */
static inline u64 subnet_prefix(u32 number)
{
	return 0xfec0000000000001ULL + number;
}

#endif /* FABRIC_SUBNETS_H */
