/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The way to a connection's other end. A packet that goes there as a scout, and
 * meets no queue, tap or fault, has passed every check of its addresses. Until
 * anything changes, the next ones are counted at each link and handed over.
 */
#ifndef TRANSPORT_WAY_H
#define TRANSPORT_WAY_H

#include "link/way.h"

struct tp_conn;

/* What each packet on a way has, beside extended headers and payload. */
#define TP_WAY_HEADERS \
	(sizeof(struct iba_lrh) + sizeof(struct iba_bth) + IBA_ICRC_LEN)

struct tp_way {
	const struct link_env *env;
	u64 epoch; /* the rest holds while this is the fabric's */
	struct tp_conn *peer; /* NULL until a scout has reached it */
	struct iba_lrh lrh; /* as the scout's arrived */
	struct iba_bth bth; /* with no operation and no PSN */
	struct link_way links;
};

/* Prepares the BTH anew, and forgets the rest. */
void tp_way_renew(struct tp_conn *conn);

/* Sends a packet through the network, as a scout if the way can be kept. */
void tp_way_scout(struct tp_conn *conn, struct packet *pkt);

/* @conn has accepted a scout. */
void tp_way_found(struct tp_conn *conn, const struct packet *scout);

static inline struct tp_conn *tp_way_peer(const struct tp_way *way)
{
	return way->epoch == way->env->epoch ? way->peer : NULL;
}

/* Does to @pkt what the network would, if @way has a peer. */
static inline void tp_way_cross(const struct tp_way *way, struct packet *pkt,
				u8 unusual)
{
	pkt->lrh = way->lrh;
	pkt->wire = NULL;
	pkt->unusual = unusual;
	pkt->words = DIV_ROUND_UP(
		TP_WAY_HEADERS + pkt->eth_len + pkt->payload_len, 4);
	link_way_count(&way->links, pkt->words, 1);
}

#endif /* TRANSPORT_WAY_H */
