// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Turns packets into bytes, and bytes into packets. */

#include "link/packet.h"

#include <stdlib.h>

#include "link/crc.h"

#define RDETH_LEN 4
#define XRCETH_LEN 4
#define AETH_LEN 4
#define ATOMIC_ACK_LEN 8
#define IMM_LEN 4
#define IETH_LEN 4

static const u8 operation_eth_len[IBA_OPCODE_OPERATION + 1] = {
	[IBA_SEND_LAST_IMM] = IMM_LEN,
	[IBA_SEND_ONLY_IMM] = IMM_LEN,
	[IBA_WRITE_FIRST] = sizeof(struct iba_reth),
	[IBA_WRITE_LAST_IMM] = IMM_LEN,
	[IBA_WRITE_ONLY] = sizeof(struct iba_reth),
	[IBA_WRITE_ONLY_IMM] = sizeof(struct iba_reth) + IMM_LEN,
	[IBA_READ_REQUEST] = sizeof(struct iba_reth),
	[IBA_READ_RESPONSE_FIRST] = AETH_LEN,
	[IBA_READ_RESPONSE_LAST] = AETH_LEN,
	[IBA_READ_RESPONSE_ONLY] = AETH_LEN,
	[IBA_ACKNOWLEDGE] = AETH_LEN,
	[IBA_ATOMIC_ACKNOWLEDGE] = AETH_LEN + ATOMIC_ACK_LEN,
	[IBA_COMPARE_SWAP] = sizeof(struct iba_atomic_eth),
	[IBA_FETCH_ADD] = sizeof(struct iba_atomic_eth),
	[IBA_SEND_LAST_INV] = IETH_LEN,
	[IBA_SEND_ONLY_INV] = IETH_LEN,
};

u8 packet_eth_len(u8 opcode)
{
	u8 len = operation_eth_len[opcode & IBA_OPCODE_OPERATION];

	switch (opcode & IBA_OPCODE_SERVICE) {
	case IBA_RC:
	case IBA_UC:
		return len;
	case IBA_RD:
		len += RDETH_LEN;
		return iba_is_response(opcode) ? len :
						 len + sizeof(struct iba_deth);
	case IBA_UD:
		return len + sizeof(struct iba_deth);
	case IBA_XRC:
		return iba_is_response(opcode) ? len : len + XRCETH_LEN;
	default:
		return 0;
	}
}

const struct iba_deth *packet_deth(const struct packet *pkt)
{
	u8 service = pkt->bth.opcode & IBA_OPCODE_SERVICE;

	if (service == IBA_UD)
		return (const void *)pkt->eth;
	if (service == IBA_RD && !iba_is_response(pkt->bth.opcode))
		return (const void *)(pkt->eth + RDETH_LEN);
	return NULL;
}

bool packet_gather(const struct packet *pkt, void *to)
{
	for (unsigned int i = 0; i < pkt->nr_frags; i++)
		if (pkt->frags[i].len)
			to = mempcpy(to, pkt->frags[i].data, pkt->frags[i].len);
	return !packet_is_spoiled(pkt);
}

/* Only the LRH, the GRH and FECN can have changed since the bytes were made. */
static u8 *packet_refresh(const struct packet *pkt)
{
	size_t grh_len = packet_has_grh(pkt) ? sizeof(pkt->grh) : 0;
	u8 *grh = pkt->wire + sizeof(pkt->lrh);

	if (memcmp(pkt->wire, &pkt->lrh, sizeof(pkt->lrh)) ||
	    memcmp(grh, &pkt->grh, grh_len) ||
	    memcmp(grh + grh_len, &pkt->bth, sizeof(pkt->bth))) {
		memcpy(pkt->wire, &pkt->lrh, sizeof(pkt->lrh));
		memcpy(grh, &pkt->grh, grh_len);
		memcpy(grh + grh_len, &pkt->bth, sizeof(pkt->bth));
		crc_put_vcrc(pkt->wire, packet_wire_len(pkt));
	}
	return pkt->wire;
}

u8 *packet_serialize(const struct packet *pkt, u8 *room)
{
	u8 *at;

	if (pkt->wire)
		return packet_refresh(pkt);

	at = mempcpy(room, &pkt->lrh, sizeof(pkt->lrh));
	if (packet_has_grh(pkt))
		at = mempcpy(at, &pkt->grh, sizeof(pkt->grh));
	at = mempcpy(at, &pkt->bth, sizeof(pkt->bth));
	at = mempcpy(at, pkt->eth, pkt->eth_len);
	if (!packet_gather(pkt, at))
		return NULL;
	put_unaligned_be24(0, at + pkt->payload_len);

	/* The sender may be changing its memory: the CRCs cover the copy. */
	crc_put_both(room, packet_wire_len(pkt));
	return room;
}

/* Moves @len bytes from the front of @rest to @to, if there are as many. */
static bool take(struct packet_frag *rest, void *to, size_t len)
{
	if (rest->len < len)
		return false;
	memcpy(to, rest->data, len);
	rest->data = (const u8 *)rest->data + len;
	rest->len -= len;
	return true;
}

int packet_parse(struct packet *pkt, struct packet_frag *frag, u8 *wire,
		 size_t len)
{
	const size_t crcs = IBA_ICRC_LEN + IBA_VCRC_LEN;
	size_t pad;

	if (len < crcs || len > PACKET_MAX_WIRE)
		return -EBADMSG;
	*frag = (struct packet_frag){ wire, len - crcs };

	if (!take(frag, &pkt->lrh, sizeof(pkt->lrh)))
		return -EBADMSG;
	pkt->words = FIELD_GET(IBA_LRH_PKT_LEN, be16_to_cpu(pkt->lrh.pkt_len));
	if (FIELD_GET(IBA_LRH_LVER, pkt->lrh.vl_lver) ||
	    FIELD_GET(IBA_LRH_LNH, pkt->lrh.sl_lnh) < IBA_LNH_LOCAL ||
	    packet_wire_len(pkt) != len)
		return -EBADMSG;

	if (packet_has_grh(pkt) && !take(frag, &pkt->grh, sizeof(pkt->grh)))
		return -EBADMSG;
	if (!take(frag, &pkt->bth, sizeof(pkt->bth)))
		return -EBADMSG;
	pkt->eth_len = packet_eth_len(pkt->bth.opcode);
	pad = FIELD_GET(IBA_BTH_PAD, pkt->bth.flags);
	if (!take(frag, pkt->eth, pkt->eth_len) || frag->len < pad)
		return -EBADMSG;

	frag->len -= pad;
	pkt->frags = frag;
	pkt->nr_frags = 1;
	pkt->source = NULL;
	pkt->payload_len = frag->len;
	pkt->wire = wire;
	pkt->flood = 0;
	pkt->hops = 0;
	pkt->unusual = packet_sl(pkt) | iba_lid_is_multicast(packet_dlid(pkt));
	return 0;
}

struct packet_buf *packet_clone(const struct packet *pkt)
{
	size_t len = pkt->wire ? packet_wire_len(pkt) : pkt->payload_len;
	bool lasts = !pkt->wire && pkt->nr_frags == 1 && pkt->source &&
		     pkt->source->constant;
	struct packet_buf *buf = malloc(sizeof(*buf) + (lasts ? 0 : len));

	if (!buf)
		return NULL;

	list_init(&buf->node);
	buf->charged = NULL;
	buf->whole_at = 0;
	buf->pkt = *pkt;
	buf->pkt.frags = &buf->frag;
	buf->pkt.nr_frags = 1;
	buf->pkt.source = NULL;
	buf->frag.len = pkt->payload_len;
	if (pkt->wire) {
		const u8 *payload = pkt->frags[0].data;

		buf->pkt.wire = memcpy(buf->data, pkt->wire, len);
		buf->frag.data = buf->data + (payload - pkt->wire);
	} else if (lasts) {
		buf->frag.data = pkt->frags[0].data;
	} else if (packet_gather(pkt, buf->data)) {
		buf->frag.data = buf->data;
	} else {
		free(buf);
		return NULL;
	}
	return buf;
}
