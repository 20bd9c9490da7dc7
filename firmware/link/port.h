/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A port's physical and link layers.
 *
 * Sending is a chain of calls: link_send() runs the receiver of the port at the
 * other end of the cable, which may send on. A packet that meets no queue and
 * lacks no credit is never copied. A port at rest has no timer, and allocates
 * nothing.
 *
 * So any send may re-enter any layer of any node, the sender's too. One rule
 * makes that safe. A sender brings its state up to date before the call, and
 * reads it anew afterwards. A receiver may forward, answer and change states,
 * even take a link down; but it frees no node, port, cable, QP or key, and
 * leaves sends of its own QPs to a task. Only tasks, timers and commands free.
 */
#ifndef LINK_PORT_H
#define LINK_PORT_H

#include <iba/port.h>

#include "base/wheel.h"
#include "link/drop.h"
#include "link/packet.h"

#define LINK_VL_CAP IBA_VLS_8
#define LINK_DATA_VLS 8
#define LINK_VL_ARB_CAP IBA_VL_ARBS_PER_BLOCK

/* No route is this long, so a packet that gets so far is in a loop. */
#define LINK_MAX_HOPS 128

/* What all the ports of a fabric share. */
struct link_env {
	struct sched *sched;
	bool timed; /* a packet takes the time that it would on hardware */
	bool instant_smps; /* but not an SMP */
	double pace; /* and that time is divided by this, unless it is 0 */
	bool always_crc;
	bool no_ways; /* for tests, which compare with the long way */
	u64 epoch; /* see link_forget_ways() */
	u32 sanitize; /* for the cards: see transport/whim.h */
	bool quiet; /* being built or taken apart: a link's change is no news */
	u32 last_flood;
	u64 drops[LINK_NR_DROPS];
	/* Optional: a port's states, cable or addresses may be changing. */
	void (*watch)(struct link_port *port);
	/* Optional: as link_drop(). Must not change the fabric. */
	void (*dropped)(struct link_port *port, enum link_drop reason,
			const struct packet *pkt);
	struct why_log *why;
	/* Optional: a packet enters a timed cable, and will arrive at @at. */
	void (*trace)(struct link_port *from, const struct packet *pkt, u64 at);
	struct packet_buf *lent; /* see flow_keep() */
	u64 nr_queued; /* packets, at all ports */
	struct wheel wheel; /* has the timers of this layer */
};

/* Nanoseconds, with 64 bits behind the point. */
typedef unsigned __int128 link_time_t;

/* What the ports of one node share. Only @buffer counts on untimed links. */
struct link_figures {
	u32 buffer; /* of each port and VL, in blocks */
	u32 latency; /* in nanoseconds */
	/* A CA's PCIe bus: the time of a byte, and until when it is in use. */
	link_time_t pcie_byte;
	link_time_t fetched_at;
	link_time_t stored_at;
};

enum link_event {
	LINK_EVENT_UP_DOWN, /* the port is now Down or Init */
	LINK_EVENT_ACTIVE, /* a data packet took it from Armed to Active */
	LINK_EVENT_INTEGRITY,
	LINK_EVENT_OVERRUN,
	LINK_EVENT_WATCHDOG,
	LINK_EVENT_BAD_PKEY, /* these two come with the packet */
	LINK_EVENT_BAD_QKEY,
	LINK_EVENT_RESUME, /* a VL that was full has room again */
};

/* Unicast traffic on SL 0, counted in few steps and little room. */
struct link_tally {
	u64 xmit_words;
	u64 xmit_packets;
	u64 rcv_words;
	u64 rcv_packets;
};

struct link_port {
	/* The layers above set these four. */
	void (*receive)(struct link_port *port, struct packet *pkt);
	void (*event)(struct link_port *port, enum link_event event,
		      const struct packet *pkt);
	void *receiver; /* for @receive */
	void *owner; /* for @event */

	struct link_port *peer; /* at the cable's other end, even if pulled */
	u16 direct; /* the VLs on which a packet may cross at once */
	u16 full; /* the VLs on which this node should send no more */
	u16 mtu; /* NeighborMTU, in bytes */
	u8 number;
	u8 phy_errors; /* bad packets less good ones */
	struct link_tally vl0;

	/* What a timed packet reads comes next, to take few cache lines. */
	struct link_flow *flow; /* allocated when it is first needed */
	const struct link_cable *cable;
	const struct link_cable *wrapper; /* or NULL */
	struct link_marker *marker; /* if it is to mark congestion */
	struct link_env *env;
	struct link_figures *figures;
	const u8 *life_time; /* a switch's LifeTimeValue, or NULL */
	/* Flow control packets that have returned credits. */
	u64 credits_sent;
	u64 credits_received;

	struct iba_port_status status;
	u16 cable_speeds; /* what the cable still carries */
	u8 cable_widths;
	u8 idle_state; /* the physical state while there is no link */
	struct iba_port_config config;
	u8 next_phys; /* a physical state that the node has put off */
	bool pulled;
	bool powered;
	bool internal; /* a switch's port 0: what it sends, it receives */
	bool ages; /* HOQLife applies, as on switches and routers */
	bool shadow; /* it only shows a port of another process */

	u32 length_cm; /* of the cable */
	struct link_tally vl15;
	/* These two are allocated when they are first needed. */
	u64 *counters;
	struct link_arbiter *arbiter;
};

/* The port starts without power, and supports rates up to the given one. */
void link_init(struct link_port *port, struct link_env *env, u8 number,
	       u8 width, u16 speed);
/* Only once no port of its node has a cable. */
void link_cleanup(struct link_port *port);

/*
 * Cables. A link trains at once when it can, to the best rate that both ports
 * and the cable allow. Each call acts on both ends.
 */
void link_connect(struct link_port *a, struct link_port *b, u8 width,
		  u16 speed);
void link_disconnect(struct link_port *port);
void link_set_pulled(struct link_port *port, bool pulled);
/* Retrains to at most this width and speed; 0 lifts a limit. */
void link_limit_cable(struct link_port *port, u8 width, u16 speed);

/* The two halves of a change to a link, for link/remote.c. */
void link_take_down(struct link_port *port);
void link_train(struct link_port *port);

/* For any layer, when a packet may no longer fare as an earlier one did. */
static inline void link_forget_ways(struct link_port *port)
{
	port->env->epoch++;
}

/* For a layer above that changes the port's addresses or tables. */
static inline void link_touch(struct link_port *port)
{
	link_forget_ways(port);
	if (port->env->watch)
		port->env->watch(port);
}

void link_set_power(struct link_port *port, bool on);
/* Back to the settings, counters and tables of power-on. */
void link_reset(struct link_port *port);
void link_configure(struct link_port *port,
		    const struct iba_port_config *config);
/* What a subnet manager may ask for. Returns 0 or -EINVAL. */
int link_set_state(struct link_port *port, u8 state);
/* Sleep, Polling or Disabled. Each takes a link down first. */
void link_set_phys_state(struct link_port *port, u8 phys_state);

static inline bool link_is_up(const struct link_port *port)
{
	return port->status.phys_state == IBA_PHYS_LINK_UP;
}

/* Whether the port's cable joins this process to another. */
static inline bool link_joins_sites(const struct link_port *port)
{
	return port->peer && port->shadow != port->peer->shadow;
}

/* The best one of a set, or 0. */
u8 link_best_width(u8 widths);
u16 link_best_speed(u16 speeds);

/* A data rate in Mbit/s; and the one that a link has trained to, or 0. */
u32 link_mbps(u8 width, u16 speed);
u32 link_rate_mbps(const struct link_port *port);

/* Counts a drop, for the fabric and the port. @pkt is NULL if it is unknown. */
void link_drop(struct link_port *port, enum link_drop reason,
	       const struct packet *pkt);

/* For a packet that could not be copied: it was spoiled, or else @reason. */
static inline void link_drop_uncopied(struct link_port *port,
				      const struct packet *pkt,
				      enum link_drop reason)
{
	link_drop(port, packet_is_spoiled(pkt) ? DROP_DMA_FAULT : reason, pkt);
}

u64 link_counter(const struct link_port *port, enum iba_counter counter);
void link_count(struct link_port *port, enum iba_counter counter, u64 n);
void link_set_counter(struct link_port *port, enum iba_counter counter,
		      u64 value);

/* Has @count errors of a kind happen, with all that follows from them. */
void link_phy_errors(struct link_port *port, u32 count);
void link_overruns(struct link_port *port, u32 count);
void link_watchdog(struct link_port *port, u32 count);

/* Makes the port give its peer no credit on these VLs. Returns 0 or -ENOMEM. */
int link_withhold_credits(struct link_port *port, u16 vls);

/* Counts a packet that a switch hands to its port 0. */
void link_count_received(struct link_port *port, const struct packet *pkt);

/* These two are for link_send() alone. */
void link_cross(struct link_port *port, struct packet *pkt);
void link_send_slowly(struct link_port *port, struct packet *pkt, u8 vl,
		      struct link_port *from);

#define LINK_LIFE_UNLIMITED 31

/*
 * Sends a packet on @vl, now or later, or drops it. If it has to wait it takes
 * up credits of @from, the port at which it entered this node. @from is NULL or
 * port 0 if the node is its source.
 */
static inline void link_send(struct link_port *port, struct packet *pkt, u8 vl,
			     struct link_port *from)
{
	if (unlikely(!(port->direct >> vl & 1) ||
		     pkt->payload_len > port->mtu)) {
		link_send_slowly(port, pkt, vl, from);
		return;
	}
	packet_set_vl(pkt, vl);
	link_cross(port, pkt);
}

/*
 * Checks and receives a packet's bytes, which may be changed in place. @sent is
 * the packet that they were made from.
 */
void link_receive_bytes(struct link_port *port, u8 *wire, size_t len,
			const struct packet *sent);

#endif /* LINK_PORT_H */
