// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* End-to-end credits, as the AETH carries them. */

#include "transport/credit.h"

#define LARGEST_CODE 30

/* The codes stand for 0, 1, 2, 3, 4, 6, 8, 12 and so on. This rounds down. */
static u8 to_code(u32 count)
{
	unsigned int log;

	if (count < 2)
		return count;
	log = 31 - __builtin_clz(count);
	return min_t(u32, 2 * log + (count >> (log - 1) & 1), LARGEST_CODE);
}

static u32 from_code(u8 code)
{
	return code < 2 ? code : (2U + code % 2) << (code / 2 - 1);
}

u8 tp_credit_offer(struct tp_conn *conn)
{
	if (conn->service != IBA_RC || conn->req.qp->rq->shared)
		return IBA_ACK | IBA_NO_CREDIT_INFO;
	if (!tp_conn_can_receive(conn))
		return IBA_ACK;
	/* The MSN does not count the message that is filling a receive. */
	return IBA_ACK | to_code(tp_rq_count(conn->req.qp->rq, conn->engine) +
				 !!conn->resp.recv.rq);
}

void tp_credit_take(struct tp_conn *conn, u8 syndrome, u32 msn)
{
	struct tp_requester *req = &conn->req;
	u32 offer;

	if (conn->service != IBA_RC || syndrome > IBA_NO_CREDIT_INFO)
		return;

	if (syndrome == IBA_NO_CREDIT_INFO)
		offer = TP_PSN_RANGE - 1;
	else
		offer = tp_psn_since(msn + from_code(syndrome), req->ssn);
	if (offer >= TP_PSN_RANGE || (s32)offer <= req->credits)
		return;
	if (req->credits < 0 && req->qp->sq.next != req->qp->sq.producer)
		tp_qp_doorbell(req->qp);
	req->credits = (s32)offer;
}
