/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Completion queues. */
#ifndef TRANSPORT_CQ_H
#define TRANSPORT_CQ_H

#include "transport/engine.h"
#include "transport/ring.h"

struct tp_cq {
	struct tp_engine *engine;
	struct tp_ring_buffer mem;
	u32 producer;
	u32 consumer; /* as last read */
	u32 solicited_end; /* @producer after the last solicited entry */
	u32 spent_arm; /* the host's arm word at the last event */
	bool due; /* an entry was written that the arm asks for */
	bool overrun;
	bool ignore_overrun;
	struct task task; /* raises the event, once for a batch of entries */

	u32 moderation_count;
	u32 moderation_period; /* nanoseconds */
	u32 event_producer; /* @producer at the last event */
	struct timer moderation_timer;

	struct tp_context *context;
	struct list context_node;
	u32 number;
	u32 users;
	u16 eq;
};

int tp_cq_create(struct tp_engine *engine, u32 number,
		 const struct weft_create_cq *in);
int tp_cq_destroy(struct tp_engine *engine, u32 number);
int tp_cq_resize(struct tp_engine *engine, u32 number,
		 const struct weft_ring_buffer *in);
int tp_cq_moderate(struct tp_engine *engine, u32 number,
		   const struct weft_moderate_cq *in);

/* Gives @cqe its time and stamp, and writes it. False after an overrun. */
bool tp_cq_write(struct tp_cq *cq, const struct weft_cqe *cqe);

/* Entries that the host has not taken yet. */
u32 tp_cq_unread(struct tp_cq *cq);

#endif /* TRANSPORT_CQ_H */
