/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Two cards on one switch, with a QP each that is connected to the other. */
#ifndef SUPPORT_PAIR_H
#define SUPPORT_PAIR_H

#include "support/rig.h"

#define PAIR_MEMORY (1 << 20)
#define PAIR_LOG_DEPTH 7

struct side {
	struct rig_host *host;
	struct tp_local_cq cq;
	struct tp_local_queue qp;
	u8 *memory; /* zeroed */
	u32 key; /* of @memory, with all rights */
};

extern struct side a, b;

/* All but the QPs, for hosts "a" and "b" of a topology; NULL is one switch. */
void pair_plug(const char *topology, const struct fabric_config *config);
/* Its part for one side, on a bed that has been built. */
void pair_plug_side(struct side *side, const char *node);
/* Makes the QPs, of @type, and leaves them in Reset. */
void pair_create(u8 type);
void pair_connect(struct side *side, struct weft_qp_attr attr);
/* Makes new QPs, and connects them with the usual attributes. */
void pair_join(u8 type);
/* Plugs the cards in first. */
void pair_start(u8 type);

/* The usual attributes of @side. */
struct weft_qp_attr pair_attr(const struct side *side);

/* A signaled request to the other side, and to the start of its memory. */
struct weft_send_wqe pair_wqe(const struct side *side, u8 opcode);

/* These two use the first @length bytes of the side's memory. */
void pair_post(struct side *side, struct weft_send_wqe wqe, u32 length);
void pair_post_recv(struct side *side, u32 length);

/* Each lets the fabric settle, and looks at what has come next. */
struct weft_cqe pair_expect(struct side *side, u8 status);
void pair_expect_event(struct side *side, u8 type);
/* Neither a completion nor an event. */
void pair_expect_nothing(struct side *side);

static inline u8 pair_state(const struct side *side)
{
	return rig_query(side->host, side->qp.number).state;
}

#endif /* SUPPORT_PAIR_H */
