/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The network layer of an end port, which is a port of a CA or a router, or a
 * switch's port 0: its addresses, and the LRH and GRH of its packets.
 */
#ifndef NETWORK_ENDPORT_H
#define NETWORK_ENDPORT_H

#include "link/port.h"

/* The room in the tables. A node may advertise less. */
#define NET_MAX_GUIDS 32
#define NET_MAX_PKEYS 128

struct net_port;

struct net_ops {
	/*
	 * A packet for this port's LIDs and GIDs, or a multicast one. It is for
	 * QP0 if, and only if, it came on VL15. Keys have not been checked.
	 * This may be called from within a send on any port.
	 */
	void (*receive)(struct net_port *port, const struct packet *pkt);
	/*
	 * net_can_send() may hold again for an SL for which it did not, or the
	 * settings of congestion control have changed.
	 */
	void (*resume)(struct net_port *port);
};

struct net_port {
	struct link_port *link; /* its config has the LID, LMC and GID prefix */
	const struct net_ops *ops;
	void *context; /* for @ops */
	/* A router takes the packets that are for other GIDs. */
	void (*route)(struct net_port *port, struct packet *pkt);
	u16 lid; /* the base LID */
	u16 path_mask; /* the low bits of a LID that the LMC frees */
	u8 sl_to_vl[IBA_NR_SLS];
	struct net_congestion *congestion; /* the node's; NULL at power-on */
	__be64 guids[NET_MAX_GUIDS];
	__be16 pkeys[NET_MAX_PKEYS];
};

struct net_path {
	u16 dlid;
	u8 sl; /* below IBA_NR_SLS */
	u8 path_bits;
	bool global; /* there is a GRH, with all of the following */
	u8 sgid_index; /* below NET_MAX_GUIDS */
	u8 hop_limit;
	u8 traffic_class;
	u32 flow_label;
	union iba_gid dgid;
};

/* Makes @port the receiver of @link, with the tables of power-on. */
void net_init(struct net_port *port, struct link_port *link, u64 guid);
void net_reset(struct net_port *port);
void net_configure(struct net_port *port, const struct iba_port_config *config);

/*
 * Whether the port has room for a packet on @sl. If it has not, a packet is
 * still queued, but only up to a bound. A port that is not Active always has
 * room: it drops all data.
 */
static inline bool net_can_send(const struct net_port *port, u8 sl)
{
	return !(port->link->full >> port->sl_to_vl[sl] & 1);
}

/*
 * Gives a packet of at most IBA_MAX_MTU bytes of payload its LRH, GRH and pad
 * count, and sends it. A packet for the port's own LIDs is looped back, in any
 * port state, and a multicast packet is looped back as well as sent.
 */
void net_send(struct net_port *port, const struct net_path *path,
	      struct packet *pkt);
/* The same, and the links that it crosses are added to pkt->way, if any. */
void net_send_scout(struct net_port *port, const struct net_path *path,
		    struct packet *pkt);

/* The same on VL15, with no GRH. A permissive DLID brings a permissive SLID. */
void net_send_smp(struct net_port *port, const struct net_path *path,
		  struct packet *pkt);

/* Only builds the headers, for a switch that picks the port itself. */
void net_build_smp(const struct net_port *port, const struct net_path *path,
		   struct packet *pkt);

/* Sends a data packet that has its headers. @from is as for link_send(). */
void net_forward(struct net_port *port, struct packet *pkt,
		 struct link_port *from);

/* For a packet that the link layer or the switch has received. */
void net_receive(struct net_port *port, struct packet *pkt);

/* The way back to the sender of a packet that this port received. */
void net_reply_path(const struct net_port *port, const struct packet *pkt,
		    struct net_path *path);

/* Which of the port's LIDs a received packet was sent to. */
static inline u8 net_path_bits(const struct net_port *port,
			       const struct packet *pkt)
{
	return packet_dlid(pkt) & port->path_mask;
}

static inline u16 net_pkey(const struct net_port *port, unsigned int index)
{
	return be16_to_cpu(port->pkeys[index]);
}

/* The index of an entry that admits @pkey, a full one if any, or -ENOENT. */
int net_find_pkey(const struct net_port *port, u16 pkey);

/* The index of one of the port's GIDs, or -ENOENT. */
int net_find_gid(const struct net_port *port, const union iba_gid *gid);

/* The transport layer has dropped a packet for its key. */
void net_bad_pkey(struct net_port *port, const struct packet *pkt);
void net_bad_qkey(struct net_port *port, const struct packet *pkt);

#endif /* NETWORK_ENDPORT_H */
