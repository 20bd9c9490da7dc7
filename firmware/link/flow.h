/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Flow control: credits, and the packets that wait for them or for the wire. */
#ifndef LINK_FLOW_H
#define LINK_FLOW_H

#include "base/prefetch.h"
#include "link/arbiter.h"
#include "link/clock.h"

/* A port's usual receive buffer for each VL, in blocks of 64 bytes. */
#define FLOW_BUFFER_BLOCKS 512

/* Of a node's own packets on a VL: when it should stop, and when it must. */
#define FLOW_OWN_ENOUGH 4
#define FLOW_OWN_LIMIT 256

/* The VLs that a port's OperationalVLs allows, without VL15. */
static inline u16 flow_operational(const struct link_port *port)
{
	return (BIT(iba_data_vls(port->config.operational_vls)) - 1) &
	       (BIT(LINK_DATA_VLS) - 1);
}

static inline u32 flow_blocks(const struct packet *pkt)
{
	return DIV_ROUND_UP(packet_wire_len(pkt), LINK_BLOCK_SIZE);
}

/* Sends or queues a data packet that has passed the checks of link_send(). */
void flow_send(struct link_port *port, struct packet *pkt,
	       struct link_port *from);

/* Something has changed that decides what the port may send. */
void flow_changed(struct link_port *port);

/* Discards all that waits to leave the port. */
void flow_flush(struct link_port *port);

/* Frees the port's flow control, once no packet takes up its buffers. */
void flow_destroy(struct link_port *port);

/*
 * Returns a copy of a packet, or of its bytes @wire; or NULL. Whoever passes on
 * a packet_buf lends it first, as env->lent, and afterwards calls flow_settle().
 * The first copy meanwhile is that buffer itself, or else takes its credits over.
 */
struct packet_buf *flow_keep(struct link_env *env, const struct packet *pkt,
			     u8 *wire);
/* Makes @buf take up @port's receive buffer, or none. Returns 0 or -ENOMEM. */
int flow_charge(struct packet_buf *buf, struct link_port *port, u8 vl);
/* Frees a copy, and its credits. */
void flow_release(struct packet_buf *buf);

static inline void flow_settle(struct link_env *env)
{
	if (env->lent)
		flow_release(env->lent);
	env->lent = NULL;
}

/* For a timed cable: starts the port's clocks and turns afresh. 0 or -ENOMEM. */
int flow_restart(struct link_port *port);
/* For a timed cable: the port will get credits at the time @at. */
void flow_expect_credits(struct link_port *port, u64 at);
link_time_t flow_wire_time(const struct link_port *port,
			   const struct packet *pkt);

/* The blocks that wait to leave a port; the VLs that wait for credits. */
u32 flow_queued(const struct link_port *port, u8 vl);
u16 flow_starved(const struct link_port *port);

/* What waits to leave: of each input in turn the first, with the rest behind. */
const struct packet_buf *flow_next_input(const struct link_port *port, u8 vl,
					 const struct packet_buf *after);

/* The blocks of a receive buffer that are taken; the VLs that are stalled. */
u32 flow_held(const struct link_port *port, u8 vl);
u16 flow_withheld(const struct link_port *port);

/* Nanoseconds for which a port had packets and sent none, or a VL waited. */
u64 flow_port_waited(const struct link_port *port);
u64 flow_vl_waited(const struct link_port *port, u8 vl);

#endif /* LINK_FLOW_H */
