/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Queue pairs: their queues, states and completions. */
#ifndef TRANSPORT_QP_H
#define TRANSPORT_QP_H

#include "transport/conn.h"

/* What is kept of a send that has started, whatever becomes of its entry. */
struct tp_sent {
	u32 psn;
	u32 nr_psns; /* 0 for work on keys */
	u32 length;
	u8 opcode;
	u8 flags;
};

/* Positions in the send ring: @done <= @next <= @started <= @producer. */
struct tp_sq {
	struct tp_ring ring;
	u32 producer; /* as last read */
	u32 rung; /* @producer, when the last doorbell came */
	u32 started;
	u32 next; /* to be sent; a retry takes it back */
	u32 done;
	u32 sent_mask; /* there is room for one more than this, in tp_qp.sent */
	u8 reads; /* and atomics, started and not done */
	u8 rnr_retries; /* since the last progress */
	struct timer rnr_timer;
};

struct tp_qp {
	struct tp_sq sq;
	struct task task; /* works on the send queue */
	struct tp_conn *via; /* @conn; for RD, the EEC that it holds, or NULL */
	struct tp_owner owner;
	struct tp_context *context;
	struct weft_queue_record *record;
	struct tp_cq *send_cq;
	struct tp_cq *recv_cq;
	struct tp_rq *rq; /* @own_rq or an SRQ */
	u32 domain;
	u8 type; /* enum weft_qp_type */
	u8 flags; /* WEFT_QP_* */
	bool broken; /* @task is to take it to Error */
	bool notify_drained;

	struct tp_conn conn;

	struct tp_rq own_rq;
	struct tp_region *region;
	struct list context_node;
	struct list eec_node; /* while it waits for an EEC */
	struct list memberships;
	bool blamed; /* see tp_blame() */
	struct why_cause *first_cause;
	struct tp_sent sent[];
};

int tp_qp_create(struct tp_engine *engine, u32 number,
		 const struct weft_create_qp *in);
int tp_qp_destroy(struct tp_engine *engine, u32 number);
int tp_qp_modify(struct tp_engine *engine, u32 number,
		 const struct weft_qp_attr *attr);
int tp_qp_query(struct tp_engine *engine, u32 number,
		struct weft_qp_attr *attr);

/* Each of the next that ends in an error takes the engine's reason for it. */

/* Takes a QP to Reset, or to Error, which flushes it. Neither is an event. */
void tp_qp_reset(struct tp_qp *qp);
void tp_qp_error(struct tp_qp *qp);

/* Has the QP go to Error soon, with an event. Safe to call from anywhere. */
void tp_qp_break(struct tp_qp *qp);
/* The same, for a count in one of its rings that cannot be true. */
void tp_qp_corrupt(struct tp_qp *qp);

/* Completes the oldest send with an error, and goes to SQE or to Error. */
void tp_qp_fail_send(struct tp_qp *qp, u8 status);

/* Reports that the send queue has drained, if it has and that was asked for. */
void tp_qp_check_drained(struct tp_qp *qp);

/* The function of @task. */
void tp_qp_run(struct task *task);

/* Gives @cqe the QP's number and port, and writes it. */
void tp_qp_complete(struct tp_qp *qp, struct tp_cq *cq, struct weft_cqe *cqe);

static inline u8 tp_qp_state(const struct tp_qp *qp)
{
	return qp->conn.attr.state;
}

static inline u32 tp_qp_qkey(const struct tp_qp *qp)
{
	return le32_to_cpu(qp->conn.attr.qkey);
}

static inline bool tp_qp_is_special(const struct tp_qp *qp)
{
	return qp->conn.number < WEFT_FIRST_QP;
}

/* Its number on the wire. */
static inline u32 tp_qp_qpn(const struct tp_qp *qp)
{
	return tp_qp_is_special(qp) ? qp->conn.number & 1 : qp->conn.number;
}

static inline void tp_qp_doorbell(struct tp_qp *qp)
{
	task_post(qp->conn.engine->sched, &qp->task);
}

#endif /* TRANSPORT_QP_H */
