/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The links that a packet has crossed by calls alone, on SL 0 and VL 0. Until
 * link_forget_ways(), one with the same addresses and P_Key would do so too.
 */
#ifndef LINK_WAY_H
#define LINK_WAY_H

#include "link/port.h"

#define LINK_WAY_LINKS 16

struct link_way {
	u16 mtu; /* the least of the links' */
	u8 nr_links;
	struct link_port *links[LINK_WAY_LINKS]; /* the ports that send */
};

/* Counts @packets of @words in all, which cross from @port to its peer. */
static inline void link_count_plain(struct link_port *port, u64 words,
				    u64 packets)
{
	struct link_port *peer = port->peer;

	port->vl0.xmit_words += words;
	port->vl0.xmit_packets += packets;
	peer->vl0.rcv_words += words;
	peer->vl0.rcv_packets += packets;
}

/* The same at each link of @way, which has at least one. */
static inline void link_way_count(const struct link_way *way, u64 words,
				  u64 packets)
{
	size_t n = way->nr_links;

	do
		link_count_plain(way->links[n - 1], words, packets);
	while (--n);
}

#endif /* LINK_WAY_H */
