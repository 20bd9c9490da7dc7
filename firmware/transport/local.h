/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Plain verbs for code that lives in this process: the host's end of the rings.
 * Addresses are pointers. It drives an engine of its own, as a TCA does, or
 * whatever else takes the card's commands and doorbells.
 */
#ifndef TRANSPORT_LOCAL_H
#define TRANSPORT_LOCAL_H

#include "transport/engine.h"

/* The whole of this process, each pointer being its own bus address. */
extern const struct bus_memory tp_local_memory;

struct tp_local {
	/* As tp_command(), with the size of @data. */
	int (*command)(struct tp_local *local, u16 opcode, u32 number,
		       void *data, size_t size);
	void (*doorbell)(struct tp_local *local, u8 kind, u32 number);
	u32 context;
};

/* A struct tp_local with the engine behind it. */
struct tp_local_engine {
	struct tp_local local;
	struct tp_engine engine;
	struct tp_context context;
};

struct tp_local_cq {
	u32 number;
	u32 depth;
	u32 consumer;
	struct weft_cqe *ring; /* to be released with free() */
	struct weft_cq_record *record;
};

/* A QP or an SRQ. Its user sees to it that no ring is overfilled. */
struct tp_local_queue {
	struct tp_local *local;
	u32 number;
	u32 depth; /* of each ring */
	u8 *mem; /* to be released with free() */
	u8 *send_ring;
	u8 *recv_ring;
	struct weft_queue_record *record;
};

#define TP_LOCAL_MAX_SGE 3
#define TP_LOCAL_MAX_INLINE 64

/*
 * @event is as in struct tp_engine: it should only post a task. The caller
 * passes packets to tp_receive(), and ends with tp_engine_cleanup(). The context
 * is privileged, so WEFT_BUS_LKEY covers all memory.
 */
int tp_local_engine_init(struct tp_local_engine *own, struct sched *sched,
			 struct net_port *ports, u8 nr_ports,
			 void (*event)(struct tp_engine *, u8, u32, u16));

/* Gives @ptr the key of @index, which it returns; or 0. */
u32 tp_local_register(struct tp_local *local, u32 index, u32 pd, void *ptr,
		      size_t length, u16 access);

/* Allocates a zeroed ring and its record, and describes them in @layout. */
void *tp_local_ring(struct weft_ring_buffer *layout, u8 log_depth,
		    u8 log_stride);

int tp_local_create_cq(struct tp_local *local, struct tp_local_cq *cq,
		       u32 number, u8 log_depth);
int tp_local_destroy_cq(struct tp_local *local, struct tp_local_cq *cq);

/* Takes the next completion, if there is one. */
bool tp_local_poll(struct tp_local_cq *cq, struct weft_cqe *cqe);

/* Asks for an event at the next completion. Poll afterwards. */
void tp_local_arm(struct tp_local_cq *cq, bool solicited_only);

/* Each fills in the context, the rings and the buffer of @attr. */
int tp_local_create_qp(struct tp_local *local, struct tp_local_queue *qp,
		       u32 number, struct weft_create_qp *attr, u8 log_depth);
int tp_local_create_srq(struct tp_local *local, struct tp_local_queue *srq,
			u32 number, struct weft_create_srq *attr, u8 log_depth);
int tp_local_destroy_qp(struct tp_local_queue *qp);

/*
 * @data is what @wqe counts: SGEs, or bytes. Returns the position, which is the
 * tag of the completion.
 */
u32 tp_local_post_send(struct tp_local_queue *qp,
		       const struct weft_send_wqe *wqe, const void *data);
void tp_local_post_recv(struct tp_local_queue *queue, u32 tag,
			const struct weft_sge *sges, u32 count);

static inline struct weft_sge tp_local_sge(const void *ptr, u32 length,
					   u32 lkey)
{
	return (struct weft_sge){ cpu_to_le64((uintptr_t)ptr),
				  cpu_to_le32(length), cpu_to_le32(lkey) };
}

#endif /* TRANSPORT_LOCAL_H */
