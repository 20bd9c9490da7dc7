// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What a responder sends: READ data, the results of atomics, ACKs and NAKs. */

#include "transport/completer.h"
#include "transport/credit.h"
#include "transport/express.h"
#include "transport/reply.h"
#include "transport/run.h"
#include "transport/whim.h"

/* By whether a packet is the first and the last. */
static const u8 read_operations[2][2] = {
	{ IBA_READ_RESPONSE_MIDDLE, IBA_READ_RESPONSE_LAST },
	{ IBA_READ_RESPONSE_FIRST, IBA_READ_RESPONSE_ONLY },
};

static struct tp_answer *answer_at(struct tp_responder *resp, u32 n)
{
	return &resp->answers[n % TP_MAX_RD_ATOMIC];
}

static void put_aeth(struct tp_packet *out, u8 syndrome, u32 msn)
{
	tp_packet_put32(out, FIELD_PREP(IBA_AETH_SYNDROME, syndrome) |
				     (msn & IBA_24_BITS));
}

static void send_syndrome(struct tp_conn *conn, u8 syndrome, u32 psn,
			  u32 peer_qp)
{
	struct tp_packet out;

	tp_conn_packet(conn, &out, IBA_ACKNOWLEDGE, peer_qp, psn);
	put_aeth(&out, syndrome, conn->resp.msn);
	tp_conn_send(conn, &out, tp_completer_receive);
}

static void send_ack(struct tp_conn *conn)
{
	struct tp_responder *resp = &conn->resp;

	resp->ack_due = false;
	send_syndrome(conn, resp->refusal ?: tp_credit_offer(conn),
		      resp->psn - !resp->refusal, resp->peer_qp);
}

/* The key of a READ has gone since it was accepted. */
static __cold void abandon_read(struct tp_conn *conn,
				const struct tp_answer *answer, u32 psn)
{
	u32 peer_qp = answer->peer_qp;

	tp_key_explain(conn->engine, &answer->owner, answer->rkey,
		       answer->value, answer->length, WEFT_ACCESS_REMOTE_READ);
	tp_file_loss(conn, WHY_REFUSED, tp_flow(conn, false));
	tp_reply_forget(conn);
	conn->resp.ack_due = false;
	if (!conn->is_eec && conn->attr.state != WEFT_QPS_ERROR) {
		tp_conn_error_event(conn, WEFT_EVENT_QP_ACCESS_ERROR);
		tp_qp_error(conn->req.qp);
	}
	send_syndrome(conn, IBA_NAK_ACCESS, psn, peer_qp);
}

/* Opens @len bytes of a READ's data, from packet @index on. */
static bool open_data(const struct tp_conn *conn,
		      const struct tp_answer *answer, u32 index, u32 len,
		      struct tp_cursor *cursor)
{
	return tp_key_open(conn->engine, &answer->owner, answer->rkey,
			   answer->value + (index << conn->log_mtu), len,
			   WEFT_ACCESS_REMOTE_READ, cursor);
}

/* Adds packet @index of a READ's data. False if its key forbids that. */
static bool add_data(struct tp_conn *conn, const struct tp_answer *answer,
		     u32 index, struct tp_packet *out)
{
	u32 offset = index << conn->log_mtu;
	u32 len = min(answer->length - offset, conn->mtu);
	struct tp_cursor cursor;

	if (!len)
		return true;
	if (!open_data(conn, answer, index, len, &cursor))
		return false;
	tp_packet_refer(out, &cursor, len);
	return true;
}

static void send_answer_packet(struct tp_conn *conn, struct tp_answer *answer)
{
	struct tp_responder *resp = &conn->resp;
	u32 index = answer->next++;
	bool first = index == answer->first;
	bool last = answer->next == answer->nr_psns;
	u32 psn = answer->psn + index;
	struct tp_packet out;

	if (last && resp->answered == resp->settled)
		resp->answered++;

	tp_conn_packet(conn, &out,
		       answer->atomic ? IBA_ATOMIC_ACKNOWLEDGE :
					read_operations[first][last],
		       answer->peer_qp, psn);
	if (first || last)
		put_aeth(&out, tp_credit_offer(conn), answer->msn);
	if (answer->atomic) {
		tp_packet_put64(&out, answer->value);
	} else if (!add_data(conn, answer, index, &out)) {
		abandon_read(conn, answer, psn);
		return;
	}
	tp_conn_send(conn, &out, tp_completer_receive);
}

/* Sends the middle packets of the oldest answer, if they come next. */
static noinline __flatten int send_middle(struct tp_conn *conn,
					  struct tp_answer *answer, int budget)
{
	u32 n = conn->resp.settled, start = answer->next, index = start;
	u32 count = min_t(u32, answer->nr_psns - 1 - start, budget);
	struct tp_cursor cursor;
	struct tp_lease lease;
	struct tp_packet out;
	u32 more;

	if (!open_data(conn, answer, start, count << conn->log_mtu, &cursor))
		return 0;

	tp_lease_start(&lease, conn->engine, &cursor, count << conn->log_mtu);
	do {
		tp_conn_packet(conn, &out, IBA_READ_RESPONSE_MIDDLE,
			       answer->peer_qp, answer->psn + index);
		tp_lease_refer(&lease, &out, conn->mtu);
		answer->next = ++index;
		more = tp_run_send(conn, &out, &lease, count,
				   tp_completer_receive);
		answer->next += more;
		index += more;
	} while (answer->next == index && conn->resp.settled == n &&
		 tp_lease_covers(&lease, conn->engine, conn->mtu) &&
		 net_can_send(conn->port->net, conn->path.sl) &&
		 !timer_pending(&conn->gap.timer));
	return (int)(index - start);
}

static bool is_midway(const struct tp_answer *answer)
{
	return answer->next != answer->first &&
	       answer->next + 1 < answer->nr_psns;
}

/* The oldest answer that has a packet to send, or NULL. */
static struct tp_answer *next_answer(struct tp_responder *resp)
{
	for (; resp->settled != resp->accepted; resp->settled++) {
		struct tp_answer *answer = answer_at(resp, resp->settled);

		if (answer->next != answer->nr_psns)
			return answer;
	}
	return NULL;
}

static noinline __flatten void send_packets(struct tp_conn *conn)
{
	struct task *task = &conn->resp.task;
	int budget = TP_TURN_PACKETS;
	struct tp_answer *answer;

	while ((answer = next_answer(&conn->resp))) {
		int sent = 0;

		if (!budget) {
			tp_yield(conn->engine, task);
			return;
		}
		if (tp_conn_stall(conn, conn->path.sl, task))
			return;
		if (is_midway(answer))
			sent = send_middle(conn, answer, budget);
		if (!sent)
			send_answer_packet(conn, answer);
		budget -= sent ?: 1;
	}
	if (conn->resp.ack_due && !tp_stall(conn->port, conn->path.sl, task))
		send_ack(conn);
}

static __flatten void run(struct task *task)
{
	struct tp_conn *conn = container_of(task, struct tp_conn, resp.task);

	if (conn->resp.settled != conn->resp.accepted || !conn->resp.ack_due ||
	    !tp_express_ack(conn))
		send_packets(conn);
}

void tp_reply_init(struct tp_conn *conn)
{
	memset(&conn->resp, 0, offsetof(struct tp_responder, recv));
	task_init(&conn->resp.task, run);
	tp_reply_forget(conn);
}

void tp_reply_stop(struct tp_conn *conn)
{
	if (conn->whim)
		tp_whim_settle(conn->whim);
	/* A program may well close as soon as it has seen the last message. */
	if (conn->resp.ack_due && !next_answer(&conn->resp))
		send_ack(conn);
	conn->resp.ack_due = false;
	tp_reply_forget(conn);
	task_cancel(&conn->resp.task);
}

void tp_reply_forget(struct tp_conn *conn)
{
	struct tp_responder *resp = &conn->resp;

	resp->answered = resp->accepted;
	resp->settled = resp->accepted;
	for (u32 n = 0; n < TP_MAX_RD_ATOMIC; n++)
		resp->answers[n].nr_psns = resp->answers[n].next = 0;
}

bool tp_reply_has_room(const struct tp_conn *conn)
{
	return conn->resp.accepted - conn->resp.answered <
	       conn->attr.max_dest_rd_atomic;
}

void tp_reply_answer(struct tp_conn *conn, const struct tp_answer *answer)
{
	struct tp_responder *resp = &conn->resp;

	/* If the slot is being repeated, the requester has had it by now. */
	if (resp->accepted - resp->settled == TP_MAX_RD_ATOMIC)
		resp->settled++;
	*answer_at(resp, resp->accepted++) = *answer;
	/* The answer acknowledges all before it. */
	resp->ack_due = false;
	task_follow(conn->engine->sched, &resp->task);
}

static bool is_tail(const struct tp_conn *conn, const struct tp_answer *answer,
		    u32 index, const struct iba_reth *reth)
{
	u32 offset = index << conn->log_mtu;

	if (!reth || answer->atomic)
		return !reth && answer->atomic;
	return be32_to_cpu(reth->rkey) == answer->rkey &&
	       be64_to_cpu(reth->addr) == answer->value + offset &&
	       be32_to_cpu(reth->length) == answer->length - offset;
}

bool tp_reply_repeat(struct tp_conn *conn, u32 psn, const struct iba_reth *reth)
{
	struct tp_responder *resp = &conn->resp;

	for (u32 age = 1; age <= TP_MAX_RD_ATOMIC; age++) {
		struct tp_answer *answer =
			answer_at(resp, resp->accepted - age);
		u32 index = tp_psn_since(psn, answer->psn);

		if (index >= answer->nr_psns)
			continue;
		if (!is_tail(conn, answer, index, reth))
			return false;

		/* If that packet is still to go, the rest will follow it. */
		if (index < answer->next) {
			answer->first = index;
			answer->next = index;
		}
		if (age > resp->accepted - resp->settled)
			resp->settled = resp->accepted - age;
		task_follow(conn->engine->sched, &resp->task);
		return true;
	}
	return false;
}
