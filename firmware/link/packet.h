/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A packet in flight: its true headers, and its payload by reference.
 *
 * The sender owns the packet and the memory behind its fragments, and both are
 * valid only until the call that sends it returns. Whoever must keep a packet
 * for longer clones it. On the way the LRH, the GRH and FECN are rewritten in
 * place; the other headers and the fragments are left alone.
 */
#ifndef LINK_PACKET_H
#define LINK_PACKET_H

#include <iba/packet.h>

#include "base/bus.h"

#define PACKET_MAX_FRAGS 72
#define PACKET_MAX_ETH 40 /* RDETH, DETH and AtomicETH */
#define PACKET_MAX_OVERHEAD 124 /* what PktLen may count beyond the MTU */
#define PACKET_MAX_WIRE (IBA_MAX_MTU + PACKET_MAX_OVERHEAD + IBA_VCRC_LEN)

struct packet_frag {
	const void *data;
	size_t len;
};

/* Bits of @unusual */
#define PACKET_SCOUTS 0x40 /* until it meets a check or a queue */
#define PACKET_LEADS 0x80

/* What each hop reads comes first, to take few cache lines. */
struct packet {
	/* Filled in by the network layer, as is @grh. */
	struct iba_lrh lrh;
	u8 *wire; /* LRH through VCRC, once a link has needed the bytes */
	u32 flood; /* names a multicast packet to the switches; 0 at first */
	u8 hops; /* switches and routers crossed */
	u8 in_vl; /* the VL on which it entered the node that sends it */
	u8 in_port; /* at a switch's port 0: where it entered the switch */
	u8 unusual; /* not 0 if it is multicast, not on SL 0, or has a bit */
	u16 words; /* the LRH's PktLen */

	/* Filled in by the transport layer, but for the BTH's pad count. */
	u8 eth_len; /* always packet_eth_len() of the opcode */
	u8 nr_frags;
	u16 payload_len; /* of all the fragments, with no pad */
	struct iba_bth bth;
	u8 eth[PACKET_MAX_ETH]; /* the extended headers, in wire order */
	const struct packet_frag *frags;
	const struct bus_memory *source; /* where they lie; NULL if ours */

	union {
		struct link_way *way; /* that a scout is to note */
		struct tp_run *run; /* that it leads: see transport/run.h */
	};
	struct iba_grh grh; /* if packet_has_grh() */
};

/* A packet that owns its payload, because it has to wait. */
struct packet_buf {
	struct list node;
	struct link_port *charged; /* whose receive buffer it takes up */
	struct packet_buf *behind; /* in a queue: the next from its input */
	u64 deadline;
	u64 whole_at; /* when its last byte is here, or has left */
	u8 charged_vl;
	u8 input; /* the number of the port that it came by, or 0 */
	bool as_bytes; /* on a cable: pkt.wire counts, and not the rest */
	struct packet pkt;
	struct packet_frag frag;
	u8 data[];
};

static inline u8 packet_vl(const struct packet *pkt)
{
	return FIELD_GET(IBA_LRH_VL, pkt->lrh.vl_lver);
}

static inline bool packet_is_smp(const struct packet *pkt)
{
	return pkt->lrh.vl_lver >= FIELD_PREP(IBA_LRH_VL, IBA_VL_MANAGEMENT);
}

static inline void packet_set_vl(struct packet *pkt, u8 vl)
{
	pkt->lrh.vl_lver = FIELD_PREP(IBA_LRH_VL, vl);
}

static inline u8 packet_sl(const struct packet *pkt)
{
	return FIELD_GET(IBA_LRH_SL, pkt->lrh.sl_lnh);
}

static inline u16 packet_dlid(const struct packet *pkt)
{
	return be16_to_cpu(pkt->lrh.dlid);
}

static inline u16 packet_slid(const struct packet *pkt)
{
	return be16_to_cpu(pkt->lrh.slid);
}

static inline bool packet_has_grh(const struct packet *pkt)
{
	return FIELD_GET(IBA_LRH_LNH, pkt->lrh.sl_lnh) == IBA_LNH_GLOBAL;
}

static inline u32 packet_dest_qp(const struct packet *pkt)
{
	return be32_to_cpu(pkt->bth.dest_qp) & IBA_24_BITS;
}

/* Bytes from the LRH through the VCRC. */
static inline u32 packet_wire_len(const struct packet *pkt)
{
	return pkt->words * 4 + IBA_VCRC_LEN;
}

/* The length of an opcode's extended headers: 0 if it is unknown. */
u8 packet_eth_len(u8 opcode);

/* The DETH of a datagram or of an RD request, or NULL. */
const struct iba_deth *packet_deth(const struct packet *pkt);

/* Whether what was copied from the payload may be zeros: see bus_is_lost(). */
static inline bool packet_is_spoiled(const struct packet *pkt)
{
	return pkt->source && bus_is_lost(pkt->source);
}

/* Copies the whole payload to @to. Returns false if it is spoiled. */
bool packet_gather(const struct packet *pkt, void *to);

/*
 * Returns the packet's bytes, with both CRCs: those that it has already,
 * brought up to date, or else new ones in @room, of PACKET_MAX_WIRE bytes.
 * Returns NULL if the payload is spoiled.
 */
u8 *packet_serialize(const struct packet *pkt, u8 *room);

/*
 * Makes @pkt and its one fragment @frag describe the @len bytes at @wire.
 * Checks the link version and the lengths, but neither CRC. Returns 0, or
 * -EBADMSG, as it does for raw packets.
 */
int packet_parse(struct packet *pkt, struct packet_frag *frag, u8 *wire,
		 size_t len);

/* Returns a copy to free(), or NULL if it is spoiled or memory is short. */
struct packet_buf *packet_clone(const struct packet *pkt);

#endif /* LINK_PACKET_H */
