/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A router's relay: forwarding between subnets, by the GRH. */
#ifndef NETWORK_ROUTER_H
#define NETWORK_ROUTER_H

#include "network/endport.h"

struct router_hop {
	struct net_port *out; /* one of the router's ports */
	u16 dlid; /* of the destination, or of the next router */
};

/*
 * The architecture leaves open how a router learns its routes, so they come
 * from outside. Returns 0, or -EHOSTUNREACH.
 */
typedef int router_lookup_fn(struct net_port *in, const union iba_gid *dgid,
			     struct router_hop *hop);

/* Forwards a packet that has come to @in's LID for another port's GID. */
void router_relay(struct net_port *in, struct packet *pkt,
		  router_lookup_fn *lookup);

#endif /* NETWORK_ROUTER_H */
