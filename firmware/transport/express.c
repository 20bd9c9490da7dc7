// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * RC's commonest packets, carried out at both ends of a known way and never built.
 * Nothing here refuses, drops or waits: such work is left as it was, to be sent.
 */

#include "transport/express.h"

#include "transport/completer.h"
#include "transport/credit.h"
#include "transport/reply.h"

#define WRITE_HEADERS (TP_WAY_HEADERS + sizeof(struct iba_reth))
#define ACK_HEADERS (TP_WAY_HEADERS + sizeof(__be32))

/* Whether @peer would carry out the next request of @conn, as a whole message. */
static bool expects(const struct tp_conn *peer, const struct tp_conn *conn)
{
	const struct tp_responder *resp = &peer->resp;

	return !tp_psn_since(conn->req.next, resp->psn) && !resp->refusal &&
	       resp->kind == TP_NONE && !peer->whim &&
	       peer->attr.access & WEFT_ACCESS_REMOTE_WRITE &&
	       peer->mtu >= conn->mtu;
}

/* How many new requests may start before one would have to wait. */
static u32 room(const struct tp_qp *qp)
{
	const struct tp_requester *req = &qp->conn.req;
	const struct tp_sq *sq = &qp->sq;
	u32 ahead = req->next - req->unacked;

	if (sq->next != sq->started || ahead >= qp->conn.gap.window)
		return 0;
	return min(min(sq->producer - sq->next,
		       sq->done + sq->sent_mask + 1 - sq->next),
		   qp->conn.gap.window - ahead);
}

/* The bytes at @addr, if the key allows it and they lie together; or NULL. */
static u8 *open_run(const struct tp_qp *qp, u32 key, u64 addr, u32 len,
		    u8 access)
{
	struct tp_cursor at;

	if (!tp_key_open(qp->conn.engine, &qp->owner, key, addr, len, access,
			 &at) ||
	    at.run < len)
		return NULL;
	return at.ptr;
}

/* Copies the payload of entry @n, and notes the entry. Returns its length, or 0. */
static u32 write_one(struct tp_qp *qp, const struct tp_qp *target, u32 n)
{
	const struct weft_send_wqe *slot = tp_ring_entry(&qp->sq.ring, n);
	const struct weft_sge *sge = (const void *)(slot + 1);
	u32 room = BIT(qp->sq.ring.log_stride) - sizeof(*slot);
	u32 len = le16_to_cpu(READ_ONCE(slot->count));
	u8 flags = READ_ONCE(slot->flags);
	const u8 *from = (const u8 *)sge;
	u8 *to;

	if (READ_ONCE(slot->opcode) != WEFT_OP_WRITE || flags & WEFT_SEND_FENCE)
		return 0;
	if (flags & WEFT_SEND_INLINE) {
		if (len > room || len - 1 >= qp->conn.mtu)
			return 0;
	} else {
		if (len != 1 || !room)
			return 0;
		len = le32_to_cpu(READ_ONCE(sge->length));
		if (len - 1 >= qp->conn.mtu)
			return 0;
		from = open_run(qp, le32_to_cpu(READ_ONCE(sge->lkey)),
				le64_to_cpu(READ_ONCE(sge->addr)), len, 0);
		if (!from)
			return 0;
	}
	to = open_run(target, le32_to_cpu(READ_ONCE(slot->rdma.rkey)),
		      le64_to_cpu(READ_ONCE(slot->rdma.addr)), len,
		      WEFT_ACCESS_REMOTE_WRITE);
	if (!to)
		return 0;

	*tp_sq_sent(qp, n) = (struct tp_sent){
		qp->conn.req.next + (n - qp->sq.next),
		1,
		len,
		WEFT_OP_WRITE,
		flags,
	};
	tp_copy(to, from, len, true);
	return len;
}

/* What @count requests leave behind at each end, as if each had asked for an ACK. */
static void account(struct tp_qp *qp, struct tp_conn *peer, u32 count)
{
	struct tp_conn *conn = &qp->conn;

	qp->sq.next += count;
	qp->sq.started = qp->sq.next;
	conn->req.next += count;
	conn->req.sent_end = conn->req.next;
	conn->req.ssn += count;
	conn->engine->sent += count;
	tp_completer_await(conn);

	peer->resp.psn = conn->req.next & IBA_24_BITS;
	peer->resp.msn += count;
	peer->resp.peer_qp = peer->dest;
	peer->port->stats[WEFT_STAT_RX_WRITES] += count;
	tp_reply_acknowledge(peer);
}

static bool is_lost(const struct tp_conn *conn, const struct tp_conn *peer)
{
	return bus_is_lost(conn->engine->bus) || bus_is_lost(peer->engine->bus);
}

int tp_express_writes(struct tp_qp *qp, int budget)
{
	struct tp_conn *conn = &qp->conn, *peer = tp_way_peer(&conn->way);
	u32 first = qp->sq.next, n = first, end, len, words = 0;

	if (!peer || conn->service != IBA_RC || !expects(peer, conn) ||
	    is_lost(conn, peer))
		return 0;

	for (end = first + min_t(u32, room(qp), budget); n != end; n++) {
		len = write_one(qp, container_of(peer, struct tp_qp, conn), n);
		if (!len || is_lost(conn, peer))
			break;
		words += DIV_ROUND_UP(WRITE_HEADERS + len, 4);
	}
	if (n != first) {
		link_way_count(&conn->way.links, words, n - first);
		account(qp, peer, n - first);
	}
	return (int)(n - first);
}

bool tp_express_ack(struct tp_conn *conn)
{
	struct tp_conn *peer = tp_way_peer(&conn->way);
	struct tp_responder *resp = &conn->resp;
	u32 count;

	if (!peer || resp->refusal || peer->req.qp->sq.reads ||
	    bus_is_lost(conn->engine->bus))
		return false;
	count = tp_psn_since(resp->psn, peer->req.unacked);
	if (count - 1 >= peer->req.sent_end - peer->req.unacked)
		return false;

	resp->ack_due = false;
	conn->engine->sent++;
	link_way_count(&conn->way.links, ACK_HEADERS / 4, 1);
	tp_credit_take(peer, tp_credit_offer(conn), resp->msn);
	tp_completer_advance(peer, peer->req.unacked + count);
	return true;
}
