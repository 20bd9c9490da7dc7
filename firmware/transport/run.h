/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The middle packets of a message differ from their lead only in PSN and
 * payload. On a known way, the other end takes their payloads at once.
 */
#ifndef TRANSPORT_RUN_H
#define TRANSPORT_RUN_H

#include "transport/conn.h"

/*
 * Sends @lead, and offers at most @most packets more, out of @from. Returns how
 * many of those have gone too.
 */
u32 tp_run_send(struct tp_conn *conn, struct tp_packet *lead,
		struct tp_lease *from, u32 most, tp_receiver_t *receiver);

/* For tp_run_take() alone. */
u32 tp_run_place(struct tp_conn *conn, const struct packet *lead,
		 struct tp_lease *to);

/* After @pkt has been placed through @to. Returns how many more have been. */
static inline u32 tp_run_take(struct tp_conn *conn, const struct packet *pkt,
			      struct tp_lease *to)
{
	return pkt->unusual & PACKET_LEADS ? tp_run_place(conn, pkt, to) : 0;
}

#endif /* TRANSPORT_RUN_H */
