/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Payloads: gathered by reference, and copied once, when they are placed. */
#ifndef TRANSPORT_PAYLOAD_H
#define TRANSPORT_PAYLOAD_H

#include "transport/key.h"

/* A packet that is being built. */
struct tp_packet {
	struct packet pkt;
	struct packet_frag frags[PACKET_MAX_FRAGS];
	u8 spill[IBA_MAX_MTU]; /* for a payload in too many pieces */
};

/* What is left of a payload that is being placed. */
struct tp_source {
	const struct packet_frag *frag;
	u32 offset; /* within @frag */
	u32 left;
	bool ends_message;
};

/* Starts a packet that has neither extended headers nor payload. */
static inline void tp_packet_init(struct tp_packet *out,
				  const struct iba_bth *bth, u32 psn)
{
	out->pkt.bth = *bth;
	out->pkt.bth.psn = cpu_to_be32(psn & IBA_24_BITS);
	out->pkt.eth_len = 0;
	out->pkt.nr_frags = 0;
	out->pkt.payload_len = 0;
	out->pkt.frags = out->frags;
}

/* These three add to the extended headers. The first leaves @len bytes to fill. */
static inline void *tp_packet_put(struct tp_packet *out, u8 len)
{
	u8 *header = out->pkt.eth + out->pkt.eth_len;

	out->pkt.eth_len += len;
	return header;
}

static inline void tp_packet_put32(struct tp_packet *out, u32 value)
{
	put_unaligned_be32(value, tp_packet_put(out, sizeof(value)));
}

static inline void tp_packet_put64(struct tp_packet *out, u64 value)
{
	put_unaligned_be64(value, tp_packet_put(out, sizeof(value)));
}

/* Adds to the payload, which must stay within IBA_MAX_MTU. */
void tp_packet_refer(struct tp_packet *out, struct tp_cursor *from, u32 len);

static inline struct tp_source tp_source(const struct packet_frag *frags,
					 u32 len, bool ends_message)
{
	return (struct tp_source){ frags, 0, len, ends_message };
}

/* A host may send to itself, so the two can overlap. */
static inline void tp_copy(u8 *dst, const u8 *src, u32 len, bool ends_message)
{
	if (ends_message) {
		/* Programs poll a message's last byte. */
		u8 last = src[len - 1];

		memmove(dst, src, len - 1);
		/* Whoever sees this byte sees all before it. */
		smp_store_release(&dst[len - 1], last);
	} else {
		memmove(dst, src, len);
	}
}

/* Copies the next @len bytes of @from. */
void tp_place(struct tp_cursor *to, struct tp_source *from, u32 len);
/* Copies a whole payload, which is not empty. */
void tp_place_packet(struct tp_cursor *to, const struct packet *pkt,
		     bool ends_message);

struct tp_sgl {
	u32 count;
	struct weft_sge sge[WEFT_MAX_SGE];
};

/* Copies @count SGEs out of a ring, and returns the sum of their lengths. */
static inline u64 tp_sgl_read(struct tp_sgl *sgl, const struct weft_sge *from,
			      u32 count)
{
	u64 length = 0;

	sgl->count = count;
	if (likely(count == 1)) {
		tp_snapshot(sgl->sge, from, sizeof(*from));
		return le32_to_cpu(sgl->sge->length);
	}
	for (u32 i = 0; i < count; i++) {
		tp_snapshot(&sgl->sge[i], &from[i], sizeof(*from));
		length += le32_to_cpu(sgl->sge[i].length);
	}
	return length;
}

/*
 * Opens at most @len bytes from @offset in a list that is long enough, up to the
 * end of an SGE. Returns how many, or 0 if the key forbids it.
 */
u32 tp_sgl_open(const struct tp_engine *engine, const struct tp_owner *owner,
		const struct tp_sgl *sgl, u32 offset, u32 len, u8 access,
		struct tp_cursor *cursor);

/*
 * Each works from @offset in a list that is long enough, and says whether the
 * keys allowed it.
 */
bool tp_gather(const struct tp_engine *engine, const struct tp_owner *owner,
	       const struct tp_sgl *sgl, u32 offset, u32 len,
	       struct tp_packet *out);
bool tp_scatter(const struct tp_engine *engine, const struct tp_owner *owner,
		const struct tp_sgl *sgl, u32 offset, struct tp_source *from);

/* For a list that either has refused: gives the reason, and a status. */
u8 tp_sgl_explain(struct tp_engine *engine, const struct tp_owner *owner,
		  const struct tp_sgl *sgl, u8 access);

#endif /* TRANSPORT_PAYLOAD_H */
