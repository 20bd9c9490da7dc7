/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The checks of --sanitize. On a card that asks for them, these verbs take the
 * place of the plain ones, call them, and keep a shadow of each object.
 *
 * One mutex guards the shadows of all contexts. It is taken inside a CQ's lock
 * and a send queue's, which programs hold across calls, and outside a receive
 * queue's. It is never held while a verb may wait for the program.
 */
#ifndef WEFT_SANITIZE_H
#define WEFT_SANITIZE_H

#include "../weft.h"

/* In an order in which none refers to an earlier one. */
enum san_kind {
	SAN_QP,
	SAN_SRQ,
	SAN_CQ,
	SAN_MR,
	SAN_MW,
	SAN_AH,
	SAN_PD,
	SAN_NR_KINDS
};

struct san_object {
	struct ibv_context *context;
	enum san_kind kind;
	u64 id; /* a QP's number, a region's L_Key, or else the address */
	void *real;
	const void *place; /* of the call that made it */
	u32 async_events; /* that the program has got */
	pid_t process;

	TAILQ_ENTRY(san_object) link;
};

struct san_region {
	struct san_object object;
	u8 *memory; /* NULL for device memory */
	u64 iova;
	u64 length;
	u32 handle;
	u32 users; /* pieces; it outlives the real one while it has any */
	bool gone;
};

/* An SGE that lies within a known region. */
struct san_piece {
	struct san_region *region;
	u8 *start; /* NULL in device memory */
	u32 length;
	struct san_receive *listed_for; /* if it is in the tree of receives */
};

struct san_buffer {
	struct san_piece *pieces;
	u32 count;
	u64 wr_id;
	const void *place; /* of the post */
	bool watched; /* its memory is to be looked at again */
};

struct san_cq {
	struct san_object object;
	u32 asked;
	u32 owed; /* entries that the requests which are posted will bring */
	u32 events;
	u32 arms;
	const void *armed_by; /* the first call since the last event, or NULL */
	u32 end_when_armed; /* of the entries */
	LIST_HEAD(, san_rq) xrc_srqs;
};

struct san_receive {
	struct san_buffer buffer;
	struct san_rq *queue;
	u32 tag;
};

struct san_rq {
	struct ibv_context *context;
	struct weft_rq
		*real; /* NULL if there is none, or it is being destroyed */
	struct san_qp *qp; /* NULL for an SRQ */
	struct san_cq *cq; /* NULL unless all its completions go to one */
	struct san_receive **receives; /* by tag */
	u32 nr_tags;
	u32 asked_wr;
	u32 asked_sge;
	u32 done;
	u32 owed;
	u32 nr_qps; /* that use an SRQ */
	u64 posts;

	LIST_ENTRY(san_rq) xrc_link;
};

struct san_srq {
	struct san_object object;
	struct san_rq rq;
	bool is_listed; /* in its CQ's @xrc_srqs */
};

struct san_send {
	struct san_buffer buffer;
	struct san_qp *qp;
	u64 hash;
	u64 receipts; /* how many the program had had when it was posted */
	u64 remote_addr;
	u64 length;
	u32 rkey;
	u8 opcode;
	bool signaled;

	LIST_ENTRY(san_send) watch_link;
};

struct san_qp {
	struct san_object object;
	struct weft_qp *real; /* NULL while it is being destroyed */
	struct ibv_qp_cap asked;
	bool signals_all;
	struct san_cq *send_cq;
	struct san_send *sends; /* by slot */
	u32 mask;
	u32 posted;
	u32 done;
	u32 unsignaled; /* the last requests, in a row */
	u32 fetches; /* reads and atomics that are outstanding */
	u32 unfenced; /* requests since the oldest read that no fence follows */
	u64 posts;
	u64 repeats; /* the last requests, that share memory with the one before */
	struct san_rq own_rq;
	struct san_rq *rq; /* that, or an SRQ's */
};

/* In a verb that programs call directly, as they do all of the data path. */
#define SAN_CALLER() __builtin_return_address(0)

static inline bool san_is_working(const struct san_qp *qp)
{
	return qp->real && weft_qp_state(qp->real) != WEFT_QPS_ERROR;
}

/* Unless it says otherwise, all that follows needs the mutex. */

/* objects.c */
TAILQ_HEAD(san_objects, san_object);
extern struct san_objects san_objects;
void san_lock(void);
void san_unlock(void);
void *san_find(struct ibv_context *context, enum san_kind kind, u64 id);
/* Allocates @size bytes that start with an object. Returns NULL if it cannot. */
void *san_create(size_t size, struct ibv_context *context, enum san_kind kind,
		 u64 id, void *real);
/* These two take the mutex. Out of sight, an object can be destroyed. */
void *san_hide(struct ibv_context *context, enum san_kind kind, u64 id);
void san_show(struct san_object *object);
void san_seed(u64 seed);
u32 san_random(u32 below);
/* Whether the @nth of something that is costly is to be done. */
bool san_samples(u64 nth);

/* report.c. A finding is filed once for each place. */
bool san_read_ignored(void);
const void *san_outside_caller(void);
void san_report(struct ibv_context *context, u32 qp_num, const void *place,
		struct why why);
/* For a call at @place that harms a request which was posted at @posted. */
void san_report_both(struct ibv_context *context, u32 qp_num, const void *place,
		     const void *posted, struct why why);

/* memory.c */
void san_add_memory_ops(struct verbs_ops *ops);
void san_buffer_fill(struct san_buffer *buffer, struct ibv_context *context,
		     const struct weft_sge *sges, u32 count);
void san_buffer_empty(struct san_buffer *buffer);
bool san_buffer_uses(const struct san_buffer *buffer,
		     const struct san_region *region);
/* Reports it if the card's pages are not the program's. True if they are. */
bool san_buffer_is_mapped(const struct san_buffer *buffer, u32 qp_num);
/* Only just after that has been true. */
u64 san_buffer_hash(const struct san_buffer *buffer);
void san_region_release(struct san_region *region);

static inline bool san_overlap(u64 a, u64 a_length, u64 b, u64 b_length)
{
	return a_length && b_length && (a - b < b_length || b - a < a_length);
}

/* send.c */
void san_add_send_ops(struct verbs_ops *ops);
int san_wr_complete(struct ibv_qp_ex *ex); /* takes the mutex */
void san_sq_retire(struct san_qp *qp);
void san_sq_forget(struct san_qp *qp);
/* The program is about to learn of a message that has come. */
void san_note_receipt(void);
const struct san_buffer *san_sq_user(const struct san_qp *qp,
				     const struct san_region *region);

/* recv.c */
void san_add_recv_ops(struct verbs_ops *ops);
void san_rq_retire(struct san_rq *rq);
void san_rq_forget(struct san_rq *rq);
void san_rq_set_cq(struct san_rq *rq, struct san_cq *cq);
bool san_is_receiving_into(const struct san_buffer *buffer);
const struct san_buffer *san_rq_user(const struct san_rq *rq,
				     const struct san_region *region);

/* cq.c */
void san_add_cq_ops(struct verbs_ops *ops);
struct san_cq *san_find_cq(struct ibv_cq *ibcq);
void san_cq_check_room(struct san_cq *cq, u32 qp_num, const void *place);

/* queues.c */
void san_add_queue_ops(struct verbs_ops *ops);
void san_free_qp(struct san_qp *qp);
void san_free_srq(struct san_srq *srq);

/* lifetime.c. This takes the mutex. */
void san_check_events(struct ibv_context *context, enum san_kind kind, u64 id);

#endif /* WEFT_SANITIZE_H */
