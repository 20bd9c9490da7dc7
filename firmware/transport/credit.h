/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * End-to-end credits on RC. Each ACK says how many receives are posted, and a
 * requester sends at most one message beyond those. That one draws an ACK with
 * news or an RNR NAK, so a responder need not tell of receives unasked.
 */
#ifndef TRANSPORT_CREDIT_H
#define TRANSPORT_CREDIT_H

#include "transport/sq.h"

/* The syndrome of an ACK that leaves now. */
u8 tp_credit_offer(struct tp_conn *conn);

/* Takes what an AETH offers, if anything. 24 bits of @msn count. */
void tp_credit_take(struct tp_conn *conn, u8 syndrome, u32 msn);

/* Counts a message that is about to start, or says false if it has to wait. */
static inline bool tp_credit_spend(struct tp_qp *qp, u8 opcode)
{
	struct tp_requester *req = &qp->conn.req;

	if (qp->conn.service != IBA_RC)
		return true;
	if (opcode != WEFT_OP_WRITE && !tp_opcode_fetches(opcode)) {
		if (req->credits >= 0)
			req->credits--;
		else if (qp->sq.done != qp->sq.started)
			return false;
	}
	req->ssn++;
	return true;
}

#endif /* TRANSPORT_CREDIT_H */
