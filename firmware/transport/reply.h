/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What a responder sends: READ data, the results of atomics, ACKs and NAKs, in
 * the order of their PSNs. They leave from a task, so that one ACK covers all
 * that arrived meanwhile.
 */
#ifndef TRANSPORT_REPLY_H
#define TRANSPORT_REPLY_H

#include "transport/qp.h"

void tp_reply_init(struct tp_conn *conn);

/* Sends an acknowledgement that is due, if it can go first. Drops the rest. */
void tp_reply_stop(struct tp_conn *conn);

/* Has conn->resp.refusal sent, or without one an ACK of all executed. */
static inline void tp_reply_acknowledge(struct tp_conn *conn)
{
	conn->resp.ack_due = true;
	task_follow(conn->engine->sched, &conn->resp.task);
}

/* Whether another READ or atomic may be accepted. */
bool tp_reply_has_room(const struct tp_conn *conn);

/* Queues the answer to the request that has the expected PSN. */
void tp_reply_answer(struct tp_conn *conn, const struct tp_answer *answer);

/*
 * Has an earlier answer sent again from @psn on, if it is still known. @reth is
 * that of a READ, or NULL for an atomic.
 */
bool tp_reply_repeat(struct tp_conn *conn, u32 psn,
		     const struct iba_reth *reth);

/* Drops the answers that wait, and forgets the earlier ones. */
void tp_reply_forget(struct tp_conn *conn);

#endif /* TRANSPORT_REPLY_H */
