/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * One end of a connection: its path, and the sequence numbers of each
 * direction. A connected QP is one, and so is an EE context, which is how RC
 * and RD share all that makes them reliable. Other QPs use only its attributes.
 */
#ifndef TRANSPORT_CONN_H
#define TRANSPORT_CONN_H

#include "network/congestion.h"
#include "transport/explain.h"
#include "transport/gap.h"
#include "transport/lease.h"
#include "transport/opcode.h"
#include "transport/rq.h"
#include "transport/way.h"

/* Half of all PSNs: no more may be outstanding. */
#define TP_PSN_RANGE 0x800000U

/* Its PSNs are not cut to 24 bits, so that they compare by subtraction. */
struct tp_requester {
	struct tp_qp *qp; /* whose messages are under way; NULL in an idle EEC */
	u32 unacked; /* the oldest PSN that is not acknowledged */
	u32 next; /* to be sent; a retry takes it back */
	u32 sent_end; /* after the highest ever sent */
	u32 awaited_end; /* after the last that asked for a response */
	u32 ssn; /* of the last message that has started; only on RC */
	s32 credits; /* -1 once a message has gone without one */
	u64 deadline;
	u8 retries; /* since the last progress */
	bool recovering; /* has gone back, and seen no progress since */
	bool overdue;
	bool midway; /* @sent_end lies within a message */
	struct tp_lease lease; /* for the READ response with the PSN @unacked */
	struct timer timer;

	/* For tracing a silence */
	u32 first_psn;
	u64 connected_at;
	u64 troubled_at; /* when the wait began that led to the first retry */
	struct why_flow former; /* of its requests, before a migration */
};

/* A READ or an atomic that was accepted, kept for duplicates too. */
struct tp_answer {
	struct tp_owner owner;
	u64 value; /* the address to read, or what the atomic found */
	u32 rkey;
	u32 length;
	u32 psn;
	u32 nr_psns;
	u32 first; /* the response packet that the latest request began at */
	u32 next; /* the one to send */
	u32 msn;
	u32 peer_qp;
	bool atomic;
};

struct tp_responder {
	u32 psn; /* expected */
	u32 msn;
	u32 peer_qp; /* that acknowledgements go to */
	u8 refusal; /* the NAK that @psn has had, if any */
	bool ack_due; /* @refusal if there is one, and else an ACK */
	struct task task;

	/* The message under way */
	u8 kind; /* enum tp_kind */
	u32 offset;
	u32 length; /* this and the next two: of a WRITE */
	u32 rkey;
	u64 addr;
	struct tp_lease lease; /* from @offset on; only on RC and UC */

	/* Counts of answers: accepted, sent whole at least once, not waiting */
	u32 accepted;
	u32 answered;
	u32 settled;

	struct tp_recv recv;
	struct tp_answer answers[TP_MAX_RD_ATOMIC];
};

struct tp_conn {
	struct tp_engine *engine;
	u32 number;
	u8 service; /* enum iba_service */
	bool is_eec;
	bool established; /* a packet has come since RTR */
	bool migration_refused; /* and reported */

	/* Derived from @attr, for speed */
	struct tp_port *port;
	struct net_path path;
	u32 dest;
	u32 mtu;
	u8 log_mtu;
	bool slowed; /* its packets may be followed by a gap */
	u16 pkey_index;
	u64 timeout; /* in nanoseconds */

	struct weft_qp_attr attr; /* but for the PSNs */
	struct tp_whim *whim; /* only under --sanitize */
	struct tp_requester req;
	struct tp_gap gap;
	struct tp_way way;
	struct net_throttle throttle;
	bool becn_due; /* on the next response */
	struct tp_responder resp;
	struct weft_program program;
};

/* Converts an address, or says false if it is out of range. */
bool tp_path_from_av(struct net_path *path, const struct weft_av *av);

void tp_conn_init(struct tp_conn *conn, struct tp_engine *engine, u32 number,
		  u8 service);
/* Stops all that is under way, and forgets every attribute. */
void tp_conn_reset(struct tp_conn *conn);

/* Checks a modify: 0, -EINVAL or -ESTALE. */
int tp_conn_check(const struct tp_conn *conn, const struct weft_qp_attr *attr);
/* Takes the attributes of a checked modify, but not its state. */
void tp_conn_apply(struct tp_conn *conn, const struct weft_qp_attr *attr);
void tp_conn_query(const struct tp_conn *conn, struct weft_qp_attr *attr);

/* Raises a QP's event, or the same of an EE context. */
void tp_conn_event(struct tp_conn *conn, u8 qp_event);
/* The same for an error, which is filed with the engine's reason. */
void tp_conn_error_event(struct tp_conn *conn, u8 qp_event);

/* Makes the alternate path the primary one, and says so. */
void tp_conn_migrate(struct tp_conn *conn);

static inline bool tp_conn_can_receive(const struct tp_conn *conn)
{
	return conn->attr.state >= WEFT_QPS_RTR &&
	       conn->attr.state != WEFT_QPS_ERROR;
}

static inline u16 tp_conn_pkey(const struct tp_conn *conn)
{
	return net_pkey(conn->port->net, conn->pkey_index);
}

static inline void tp_count(struct tp_conn *conn, enum weft_stat stat)
{
	conn->port->stats[stat]++;
}

static inline void tp_conn_drop(struct tp_conn *conn, const struct packet *pkt,
				enum weft_stat stat)
{
	tp_drop(conn->engine, conn->port, conn, pkt, stat);
}

/* How many packets carry @length bytes. */
static inline u32 tp_conn_packets(const struct tp_conn *conn, u32 length)
{
	return length > conn->mtu ? ((length - 1) >> conn->log_mtu) + 1 : 1;
}

/* Starts a packet to the other end, as far as its RDETH. Only RD has @rd_qp. */
static inline void tp_conn_packet(struct tp_conn *conn, struct tp_packet *out,
				  u8 operation, u32 rd_qp, u32 psn)
{
	if (unlikely(conn->way.epoch != conn->way.env->epoch))
		tp_way_renew(conn);
	tp_packet_init(out, &conn->way.bth, psn);
	out->pkt.bth.opcode |= operation;
	if (unlikely(conn->is_eec)) {
		out->pkt.bth.dest_qp = cpu_to_be32(rd_qp & IBA_24_BITS);
		tp_packet_put32(out, conn->dest);
	}
}

/* What the other end does with a packet that has passed tp_receive(). */
typedef void tp_receiver_t(struct tp_conn *conn, const struct packet *pkt,
			   const struct tp_operation *op);

/* Sends the packet that tp_conn_packet() has just started. */
static inline void tp_conn_send(struct tp_conn *conn, struct tp_packet *out,
				tp_receiver_t *receiver)
{
	struct packet *pkt = &out->pkt;

	if (!tp_may_send(conn->engine, pkt))
		return;
	if (!conn->way.peer) {
		tp_way_scout(conn, pkt);
		return;
	}
	tp_way_cross(&conn->way, pkt, 0);
	receiver(conn->way.peer, pkt,
		 &tp_operations[pkt->bth.opcode & IBA_OPCODE_OPERATION]);
}

/* For any change to what its packets are like, or to those that it accepts. */
static inline void tp_conn_changed(struct tp_conn *conn)
{
	link_forget_ways(conn->port->net->link);
}

/* If no packet may be sent on @sl now, has @task run later, and says true. */
static inline bool tp_conn_stall(struct tp_conn *conn, u8 sl, struct task *task)
{
	return unlikely(timer_pending(&conn->gap.timer)) ||
	       tp_stall(conn->port, sl, task);
}

static inline u32 tp_packet_psn(const struct packet *pkt)
{
	return be32_to_cpu(pkt->bth.psn) & IBA_24_BITS;
}

/* How far @psn lies after @base, on the wire's 24 bits. */
static inline u32 tp_psn_since(u32 psn, u32 base)
{
	return (psn - base) & IBA_24_BITS;
}

#endif /* TRANSPORT_CONN_H */
