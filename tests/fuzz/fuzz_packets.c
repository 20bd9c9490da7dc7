// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Packets, as bytes from a cable: through a switch and a router, and into cards
 * that have QPs of every service and work under way.
 */

#include <stdlib.h>

#include "fuzz/scene.h"
#include "link/crc.h"

#define CRCS (IBA_ICRC_LEN + IBA_VCRC_LEN)
#define MAX_HEADERS                                        \
	(sizeof(struct iba_lrh) + sizeof(struct iba_grh) + \
	 sizeof(struct iba_bth))

enum action {
	PACKET = SCENE_ACTIONS,
	NOISE,
	ACTIONS_END
};

enum manner {
	WITH_GRH = BIT(0),
	MULTICAST = BIT(1),
	ROUTED = BIT(2),
	SECOND_PORT = BIT(3),
	PAST_THE_SWITCH = BIT(4),
	BAD_ICRC = BIT(5),
	BAD_VCRC = BIT(6),
	RUNT = BIT(7),
};

static const u8 services[] = {
	[WEFT_QPT_SMI] = IBA_UD,       [WEFT_QPT_GSI] = IBA_UD,
	[WEFT_QPT_UD] = IBA_UD,	       [WEFT_QPT_UC] = IBA_UC,
	[WEFT_QPT_RC] = IBA_RC,	       [WEFT_QPT_RD] = IBA_RD,
	[WEFT_QPT_XRC_SEND] = IBA_XRC,
};

/* The PSN that the card expects, or for a response the last that it sent. */
static u32 usual_psn(struct actor *actor, bool response)
{
	bool rd = scene.type == WEFT_QPT_RD;
	u32 qp = response ? SCENE_QP : scene_receiver(actor);
	struct weft_qp_attr attr = {};

	rig_command(actor->host, rd ? WEFT_CMD_QUERY_EEC : WEFT_CMD_QUERY_QP,
		    rd ? SCENE_EEC : qp, &attr, sizeof(attr));
	return response ? le32_to_cpu(attr.send_psn) - 1 :
			  le32_to_cpu(attr.recv_psn);
}

static u8 *put_word(u8 *at, u32 word)
{
	put_unaligned_be32(word, at);
	return at + sizeof(word);
}

/* @detail is a syndrome for a response, and else chooses a key. */
static void fill_extensions(struct packet *pkt, u32 length, u8 detail)
{
	u8 operation = pkt->bth.opcode & IBA_OPCODE_OPERATION;
	u8 service = pkt->bth.opcode & IBA_OPCODE_SERVICE;
	u32 key = SCENE_KEY(SCENE_OWN + detail % SCENE_KEYS_END);
	u8 *at = pkt->eth;

	pkt->eth_len = packet_eth_len(pkt->bth.opcode);
	if (service == IBA_RD)
		at = put_word(at, SCENE_EEC);
	if (iba_is_response(operation)) {
		*at = detail;
		return;
	}
	if (packet_deth(pkt))
		at = put_word(put_word(at, RIG_QKEY), SCENE_QP);
	if (service == IBA_XRC)
		at = put_word(at, SCENE_SRQ);
	if (operation >= IBA_SEND_LAST_INV)
		put_word(at, key);
	else
		put_word(put_word(put_word(at + 4, SCENE_IOVA), key), length);
}

static void address(struct actor *actor, struct packet *pkt, u8 manner)
{
	u8 port = manner & SECOND_PORT ? 2 : 1;
	struct net_port *from = node_end_port(actor->peer->host->node, port);
	struct net_port *to = node_end_port(actor->host->node, port);
	bool global = manner & (WITH_GRH | MULTICAST | ROUTED);
	u32 pad = -pkt->payload_len % 4U;
	u32 length = sizeof(pkt->bth) + pkt->eth_len + pkt->payload_len + pad +
		     IBA_ICRC_LEN;

	pkt->bth.flags |= FIELD_PREP(IBA_BTH_PAD, pad);
	pkt->words =
		(sizeof(pkt->lrh) + global * sizeof(pkt->grh) + length) / 4;
	pkt->lrh = (struct iba_lrh){
		.sl_lnh = global ? IBA_LNH_GLOBAL : IBA_LNH_LOCAL,
		.dlid = cpu_to_be16(to->lid),
		.pkt_len = cpu_to_be16(pkt->words),
		.slid = cpu_to_be16(from->lid),
	};
	pkt->grh = (struct iba_grh){
		.ver_class_flow =
			cpu_to_be32(FIELD_PREP(IBA_GRH_IPVER, IBA_GRH_VERSION)),
		.pay_len = cpu_to_be16(length),
		.next_hdr = IBA_GRH_NEXT_BTH,
		.hop_limit = 3,
		.sgid = { .prefix = cpu_to_be64(SCENE_PREFIX),
			  .guid = from->guids[0] },
		.dgid = { .prefix = cpu_to_be64(SCENE_PREFIX),
			  .guid = to->guids[0] },
	};
	if (manner & MULTICAST) {
		pkt->lrh.dlid = cpu_to_be16(SCENE_MLID);
		pkt->grh.dgid = (union iba_gid){ { 0xff } };
		pkt->bth.dest_qp = cpu_to_be32(IBA_QPN_MULTICAST);
	} else if (manner & ROUTED) {
		pkt->lrh.dlid = cpu_to_be16(bed_end("r:1")->lid);
		pkt->grh.dgid.prefix = cpu_to_be64(SCENE_PREFIX + 1);
		pkt->grh.dgid.guid = bed_end("far")->guids[0];
	}
	if (scene.type == WEFT_QPT_SMI)
		packet_set_vl(pkt, IBA_VL_MANAGEMENT);
}

/* As on any fabric, whoever names a QP can talk to it. */
static bool names_bystander(u8 *wire, size_t len)
{
	struct packet_frag frag;
	struct packet pkt;

	return !packet_parse(&pkt, &frag, wire, len) &&
	       packet_dest_qp(&pkt) == SCENE_BYSTANDER_QP &&
	       (pkt.bth.opcode & IBA_OPCODE_SERVICE) == IBA_RC;
}

/* From memory of just the packet's size, so that ASan sees an overrun. */
static void inject(struct actor *actor, const u8 *bytes, size_t len, u8 manner)
{
	u8 number = manner & SECOND_PORT ? 2 : 1;
	struct link_port *port =
		manner & PAST_THE_SWITCH ?
			node_link(actor->host->node, number) :
			node_link(actor->peer->host->node, number)->peer;
	u8 *wire = memcpy(malloc(len), bytes, len);

	if (!(manner & BAD_ICRC) &&
	    (len >= MAX_HEADERS + CRCS ||
	     (len >= MAX_HEADERS - sizeof(struct iba_grh) + CRCS &&
	      FIELD_GET(IBA_LRH_LNH, wire[1]) != IBA_LNH_GLOBAL)))
		crc_put_both(wire, len);
	if (len >= IBA_VCRC_LEN) {
		crc_put_vcrc(wire, len);
		wire[len - 1] ^= !!(manner & BAD_VCRC);
	}
	if (!names_bystander(wire, len))
		link_receive_bytes(port, wire, len, &(struct packet){});
	free(wire);
}

static void send_packet(struct actor *actor, struct fuzz_input *step)
{
	static const u8 payload[IBA_MAX_MTU];
	u8 operation = fuzz_u8(step) & IBA_OPCODE_OPERATION;
	struct packet_frag frag = { payload, min_t(u32, scene_length(step),
						   IBA_MAX_MTU) };
	u32 length = scene_length(step);
	u32 psn = usual_psn(actor, iba_is_response(operation)) +
		  (s8)fuzz_u8(step);
	u8 detail = fuzz_u8(step), manner = fuzz_u8(step);
	struct packet pkt = {
		.bth.opcode = services[scene.type] | operation,
		.bth.flags = manner & SECOND_PORT ? IBA_BTH_MIG_REQ : 0,
		.bth.pkey = cpu_to_be16(IBA_PKEY_DEFAULT),
		.bth.dest_qp = cpu_to_be32(iba_is_response(operation) ?
						   SCENE_QP :
						   scene_receiver(actor)),
		.bth.psn = cpu_to_be32(IBA_BTH_ACK_REQ | (psn & IBA_24_BITS)),
		.frags = &frag,
		.nr_frags = 1,
		.payload_len = frag.len,
	};
	u8 wire[PACKET_MAX_WIRE];
	size_t len;

	fill_extensions(&pkt, length, detail);
	address(actor, &pkt, manner);
	packet_serialize(&pkt, wire);
	len = packet_wire_len(&pkt);
	if (manner & RUNT) {
		pkt.words = fuzz_u8(step) % pkt.words;
		((struct iba_lrh *)wire)->pkt_len = cpu_to_be16(pkt.words);
		len = packet_wire_len(&pkt);
	}
	fuzz_patch(step, wire, min(len, MAX_HEADERS + PACKET_MAX_ETH));
	inject(actor, wire, len, manner);
}

static void act(struct actor *actor, u8 action, struct fuzz_input *step)
{
	u8 manner;

	if (action == PACKET) {
		send_packet(actor, step);
		return;
	}
	manner = fuzz_u8(step);
	inject(actor, step->data, step->size, manner);
}

void fuzz_one(struct fuzz_input *in)
{
	scene_play(in, act, ACTIONS_END);
}

/* Indices for scene_length(). */
enum {
	EIGHT,
	NONE,
	FULL = 3,
	TWO_FULL = 5,
	ALL = 8
};

#define PACKET_STEP(...) SCENE_STEP(1, PACKET, __VA_ARGS__)
#define RECEIVE_STEP SCENE_STEP(1, SCENE_RECEIVE, ALL)

static void seed_connected(u8 type, u8 options)
{
	FUZZ_SEED(type, options, RECEIVE_STEP, RECEIVE_STEP,
		  PACKET_STEP(IBA_SEND_FIRST, FULL),
		  PACKET_STEP(IBA_SEND_MIDDLE, FULL),
		  PACKET_STEP(IBA_SEND_LAST_IMM, EIGHT),
		  PACKET_STEP(IBA_WRITE_FIRST, FULL, TWO_FULL),
		  PACKET_STEP(IBA_WRITE_LAST_IMM, FULL));
	FUZZ_SEED(type, options, PACKET_STEP(IBA_READ_REQUEST, NONE, ALL),
		  SCENE_STEP(1, SCENE_WAIT, 1),
		  PACKET_STEP(IBA_FETCH_ADD, NONE),
		  PACKET_STEP(IBA_FETCH_ADD, NONE, 0, 0xff),
		  PACKET_STEP(IBA_RESYNC, NONE));
	FUZZ_SEED(type, options | SCENE_MUTE,
		  SCENE_STEP(1, SCENE_SEND, WEFT_OP_READ - 1, TWO_FULL),
		  SCENE_STEP(1, SCENE_WAIT, 1),
		  PACKET_STEP(IBA_READ_RESPONSE_FIRST, FULL, 0, 0xff),
		  PACKET_STEP(IBA_READ_RESPONSE_LAST, FULL),
		  SCENE_STEP(1, SCENE_SEND, WEFT_OP_FETCH_ADD - 1),
		  SCENE_STEP(1, SCENE_WAIT, 1),
		  PACKET_STEP(IBA_ATOMIC_ACKNOWLEDGE, NONE),
		  SCENE_STEP(1, SCENE_SEND, 0), SCENE_STEP(1, SCENE_WAIT, 1),
		  PACKET_STEP(IBA_ACKNOWLEDGE, NONE, 0, 0, IBA_RNR_NAK | 1));
	/* A write that outlives its region. */
	FUZZ_SEED(type, options,
		  PACKET_STEP(IBA_WRITE_FIRST, FULL, TWO_FULL, 0,
			      SCENE_FLEETING - SCENE_OWN),
		  SCENE_STEP(1, SCENE_DEREGISTER, 0),
		  PACKET_STEP(IBA_WRITE_LAST, FULL));
}

void fuzz_init(void)
{
	for (u32 type = WEFT_QPT_UC; type <= WEFT_QPT_XRC_SEND; type++) {
		seed_connected(type, 0);
		seed_connected(type,
			       SCENE_SHARED | SCENE_MIGRATION | SCENE_WRAP);
	}
	for (u32 type = WEFT_QPT_SMI; type <= WEFT_QPT_UD; type++)
		for (u32 manner = 0; manner <= ROUTED; manner++)
			FUZZ_SEED(type, 0, RECEIVE_STEP,
				  PACKET_STEP(IBA_SEND_ONLY, 0, 0, 0, 0,
					      manner));
	FUZZ_SEED(WEFT_QPT_RC, 0, SCENE_STEP(1, NOISE, 0, 0, 2, 0, 1));
}
