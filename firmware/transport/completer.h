/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The requester's other half: responses, timeouts and retries. */
#ifndef TRANSPORT_COMPLETER_H
#define TRANSPORT_COMPLETER_H

#include "transport/sq.h"

void tp_completer_init(struct tp_conn *conn);
void tp_completer_stop(struct tp_conn *conn);

/* Forgets what is outstanding. The next request has @psn. */
void tp_completer_restart(struct tp_conn *conn, u32 psn);

/* The packet before conn->req.next asks for a response. */
void tp_completer_await(struct tp_conn *conn);

/* When the present wait for a response began. */
static inline u64 tp_completer_waits_since(const struct tp_conn *conn)
{
	return conn->req.deadline - iba_timeout_ns(conn->attr.path.timeout);
}

/* The task that sends the connection's requests. */
struct task *tp_completer_sender(struct tp_conn *conn);

/* All before @end is done: completes the sends that this finishes. */
void tp_completer_advance(struct tp_conn *conn, u32 end);

void tp_completer_receive(struct tp_conn *conn, const struct packet *pkt,
			  const struct tp_operation *op);

#endif /* TRANSPORT_COMPLETER_H */
