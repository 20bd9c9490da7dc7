// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Payloads: gathered by reference, and copied once, when they are placed. */

#include "transport/payload.h"

/* Makes one fragment of all. The first may be the result of the last time. */
static __cold void spill(struct tp_packet *out)
{
	size_t len = 0;

	for (unsigned int i = 0; i < out->pkt.nr_frags; i++) {
		memmove(out->spill + len, out->frags[i].data,
			out->frags[i].len);
		len += out->frags[i].len;
	}
	out->frags[0] = (struct packet_frag){ out->spill, len };
	out->pkt.nr_frags = 1;
}

/* Adds the next run, of at most @len bytes. Returns its length. */
static __flatten u32 refer_run(struct tp_packet *out, struct tp_cursor *from,
			       u32 len)
{
	const u8 *ptr = tp_cursor_take(from, &len);

	if (unlikely(out->pkt.nr_frags == PACKET_MAX_FRAGS))
		spill(out);
	out->frags[out->pkt.nr_frags++] = (struct packet_frag){ ptr, len };
	return len;
}

void tp_packet_refer(struct tp_packet *out, struct tp_cursor *from, u32 len)
{
	out->pkt.payload_len += len;
	if (likely(len && len <= from->run))
		refer_run(out, from, len);
	else
		while (len)
			len -= refer_run(out, from, len);
}

void tp_place(struct tp_cursor *to, struct tp_source *from, u32 len)
{
	while (len) {
		const u8 *src = (const u8 *)from->frag->data + from->offset;
		u32 run = min_t(u32, len, from->frag->len - from->offset);
		u8 *dst = tp_cursor_take(to, &run);

		len -= run;
		from->left -= run;
		from->offset += run;
		if (from->offset == from->frag->len) {
			from->frag++;
			from->offset = 0;
		}
		tp_copy(dst, src, run, !from->left && from->ends_message);
	}
}

__flatten void tp_place_packet(struct tp_cursor *to, const struct packet *pkt,
			       bool ends_message)
{
	u32 len = pkt->payload_len;

	if (likely(pkt->nr_frags == 1 && len <= to->run)) {
		u8 *dst = tp_cursor_take(to, &len);

		tp_copy(dst, pkt->frags->data, len, ends_message);
	} else {
		struct tp_source from =
			tp_source(pkt->frags, len, ends_message);

		tp_place(to, &from, len);
	}
}

static inline bool open_sge(const struct tp_engine *engine,
			    const struct tp_owner *owner,
			    const struct weft_sge *sge, u32 offset, u32 len,
			    u8 access, struct tp_cursor *cursor)
{
	return tp_key_open(engine, owner, le32_to_cpu(sge->lkey),
			   le64_to_cpu(sge->addr) + offset, len, access,
			   cursor);
}

/* Goes through the bytes of a list, an SGE at a time. */
struct walk {
	const struct weft_sge *sge;
	u32 offset; /* from the start of @sge; it may lie beyond it */
};

/* Opens the next piece of at most @len bytes. Returns its length, or 0. */
static inline u32 walk_next(struct walk *walk, const struct tp_engine *engine,
			    const struct tp_owner *owner, u32 len, u8 access,
			    struct tp_cursor *cursor)
{
	const struct weft_sge *sge = walk->sge;
	u32 offset = walk->offset;

	while (offset >= le32_to_cpu(sge->length))
		offset -= le32_to_cpu(sge++->length);
	len = min(len, le32_to_cpu(sge->length) - offset);

	walk->sge = sge + 1;
	walk->offset = 0;
	if (!open_sge(engine, owner, sge, offset, len, access, cursor))
		return 0;
	return len;
}

u32 tp_sgl_open(const struct tp_engine *engine, const struct tp_owner *owner,
		const struct tp_sgl *sgl, u32 offset, u32 len, u8 access,
		struct tp_cursor *cursor)
{
	struct walk walk = { sgl->sge, offset };

	return walk_next(&walk, engine, owner, len, access, cursor);
}

bool tp_gather(const struct tp_engine *engine, const struct tp_owner *owner,
	       const struct tp_sgl *sgl, u32 offset, u32 len,
	       struct tp_packet *out)
{
	struct walk walk = { sgl->sge, offset };
	struct tp_cursor cursor;

	if (likely(sgl->count == 1 && len)) {
		if (!open_sge(engine, owner, sgl->sge, offset, len, 0, &cursor))
			return false;
		tp_packet_refer(out, &cursor, len);
		return true;
	}

	while (len) {
		u32 piece = walk_next(&walk, engine, owner, len, 0, &cursor);

		if (!piece)
			return false;
		tp_packet_refer(out, &cursor, piece);
		len -= piece;
	}
	return true;
}

bool tp_scatter(const struct tp_engine *engine, const struct tp_owner *owner,
		const struct tp_sgl *sgl, u32 offset, struct tp_source *from)
{
	struct walk walk = { sgl->sge, offset };

	while (from->left) {
		struct tp_cursor cursor;
		u32 piece = walk_next(&walk, engine, owner, from->left,
				      WEFT_ACCESS_LOCAL_WRITE, &cursor);

		if (!piece)
			return false;
		tp_place(&cursor, from, piece);
	}
	return true;
}

__cold u8 tp_sgl_explain(struct tp_engine *engine, const struct tp_owner *owner,
			 const struct tp_sgl *sgl, u8 access)
{
	for (u32 i = 0; i < sgl->count; i++) {
		u32 key = le32_to_cpu(sgl->sge[i].lkey);
		u32 len = le32_to_cpu(sgl->sge[i].length);
		u64 addr = le64_to_cpu(sgl->sge[i].addr);
		struct tp_cursor cursor;

		if (len && !tp_key_open(engine, owner, key, addr, len, access,
					&cursor)) {
			tp_key_explain(engine, owner, key, addr, len, access);
			break;
		}
	}
	return WEFT_WC_LOC_PROT_ERR; /* explained above */
}
