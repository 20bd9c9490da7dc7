// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Answers a switch's marks, and slows down for a peer's notices. */

#include "transport/congestion.h"

#include "transport/eec.h"
#include "transport/reply.h"

#define PS_PER_NS 1000

static bool is_per_sl(const struct net_congestion *cc)
{
	return be16_to_cpu(cc->ca.port_control) & IBA_CC_PER_SL;
}

static u8 limit_of(const struct net_congestion *cc)
{
	return min_t(u16, be16_to_cpu(cc->limit), IBA_CC_NR_DELAYS - 1);
}

/* The timer is no real one: this catches up on all the times that it ran out. */
static struct net_throttle *throttle_now(struct tp_conn *conn, u8 sl)
{
	const struct net_port *net = conn->port->net;
	struct net_congestion *cc = net->congestion;
	struct net_throttle *throttle = is_per_sl(cc) ? &cc->sls[sl] :
							&conn->throttle;
	u64 period = link_paced(net->link->env,
				(u64)be16_to_cpu(cc->ca.sls[sl].timer) *
					IBA_CC_TICK_NS);
	u8 least = min(cc->ca.sls[sl].min, limit_of(cc));
	u64 now = conn->engine->sched->now;
	u64 steps = period ? (now - throttle->tick_at) / period : 0;

	if (throttle->epoch != cc->epoch || throttle->index <= least + steps) {
		*throttle = (struct net_throttle){ now, cc->epoch, least };
	} else {
		throttle->index =
			min_t(u64, throttle->index - steps, limit_of(cc));
		throttle->tick_at += steps * period;
	}
	return throttle;
}

u64 tp_congestion_period_ps(struct tp_conn *conn, const struct packet *pkt,
			    u64 packet_ps)
{
	struct net_congestion *cc = conn->port->net->congestion;
	u64 now = conn->engine->sched->now, delay;
	u8 sl = packet_sl(pkt);
	u16 entry;

	/* QP0 and QP1 have the lowest numbers. */
	if (!cc || (!conn->is_eec && conn->number < WEFT_FIRST_QP))
		return 0;
	entry = be16_to_cpu(cc->delays[throttle_now(conn, sl)->index]);
	delay = (packet_ps >> FIELD_GET(IBA_CC_DELAY_SHIFT, entry)) *
		FIELD_GET(IBA_CC_DELAY_MULTIPLIER, entry);
	if (!delay)
		return 0;
	if (!is_per_sl(cc))
		return packet_ps + delay;

	/* The QPs of the SL share its rate, so each takes the next free turn. */
	cc->free_at[sl] = max(cc->free_at[sl], now) +
			  DIV_ROUND_UP(packet_ps + delay, PS_PER_NS);
	return (cc->free_at[sl] - now) * PS_PER_NS;
}

static void log_trigger(struct tp_conn *conn, const struct packet *pkt)
{
	const struct net_port *net = conn->port->net;
	struct link_cc_log *log = &net->congestion->log;
	u8 place = link_cc_log_add(log, ARRAY_SIZE(log->log.ca.events));
	struct iba_cc_ca_event *event = &log->log.ca.events[place];

	log->log.ca.sls |= cpu_to_be16(BIT(packet_sl(pkt)));
	*event = (struct iba_cc_ca_event){
		.sl_service = packet_sl(pkt) << 4 | conn->service >> 5,
		.local_lid = pkt->lrh.dlid,
		.remote_lid = pkt->lrh.slid,
		.time = link_cc_timestamp(net->link->env),
	};
	put_unaligned_be24(conn->number, event->local_qp);
	put_unaligned_be24(conn->dest, event->remote_qp);
}

static void slow_down(struct tp_conn *conn, const struct packet *pkt)
{
	const struct net_congestion *cc = conn->port->net->congestion;
	const struct iba_cc_sl_setting *setting = &cc->ca.sls[packet_sl(pkt)];
	struct net_throttle *throttle = throttle_now(conn, packet_sl(pkt));
	u8 before = throttle->index;

	throttle->index = min_t(u32, before + setting->increase, limit_of(cc));
	if (before < setting->trigger && throttle->index >= setting->trigger)
		log_trigger(conn, pkt);
}

/* It belongs to no QP's sequence, so it need not wait for a task. */
static void send_cnp(struct tp_conn *conn, const struct packet *marked)
{
	static const u8 zeros[IBA_CNP_LEN];
	const struct packet_frag frag = { zeros, sizeof(zeros) };
	const struct iba_deth *deth = packet_deth(marked);
	u32 sender = deth ? iba_deth_src_qp(deth) : conn->dest;
	struct packet cnp = {
		.bth.opcode = IBA_OPCODE_CNP,
		.bth.pkey = cpu_to_be16(tp_conn_pkey(conn)),
		.bth.dest_qp = cpu_to_be32(IBA_BTH_BECN | sender),
		.frags = &frag,
		.nr_frags = 1,
		.payload_len = sizeof(zeros),
	};
	struct net_path path;

	if (sender <= 1)
		return;
	net_reply_path(conn->port->net, marked, &path);
	net_send(conn->port->net, &path, &cnp);
}

static void notify(struct tp_conn *conn, const struct packet *pkt)
{
	const struct tp_operation *op = tp_operation(pkt->bth.opcode);

	if (!op || op->kind == TP_ACK)
		return;
	if (tp_is_response(op) || conn->service == IBA_UC ||
	    conn->service == IBA_UD) {
		/* A CNP has no header in which to name an EE context. */
		if (!conn->is_eec)
			send_cnp(conn, pkt);
		return;
	}
	conn->becn_due = true;
	conn->slowed = true;
	tp_conn_changed(conn);
	if (op->kind <= TP_WRITE && !conn->resp.refusal)
		tp_reply_acknowledge(conn);
}

static void count_mark(struct tp_port *port, enum iba_counter counter,
		       enum iba_counter by_sl)
{
	link_count(port->net->link, counter, 1);
	link_count(port->net->link, by_sl, 1);
}

void tp_congestion_receive(struct tp_port *port, struct tp_conn *conn,
			   const struct packet *pkt)
{
	u32 marks = be32_to_cpu(pkt->bth.dest_qp);

	if (marks & IBA_BTH_BECN) {
		count_mark(port, IBA_CNT_RCV_BECN,
			   IBA_CNT_SL_RCV_BECN + packet_sl(pkt));
		if (conn && port->net->congestion)
			slow_down(conn, pkt);
	}
	if (marks & IBA_BTH_FECN) {
		count_mark(port, IBA_CNT_RCV_FECN,
			   IBA_CNT_SL_RCV_FECN + packet_sl(pkt));
		if (conn)
			notify(conn, pkt);
	}
}

void tp_congestion_answer(struct tp_conn *conn, struct packet *pkt)
{
	if (!conn->becn_due || !iba_is_response(pkt->bth.opcode))
		return;
	pkt->bth.dest_qp |= cpu_to_be32(IBA_BTH_BECN);
	conn->becn_due = false;
}

__cold void tp_congestion_start(struct tp_engine *engine, struct tp_port *port)
{
	struct tp_eec *eec;
	struct tp_qp *qp;

	port->controlled = true;
	link_forget_ways(port->net->link);
	for (u32 n = 0; (qp = table_next(&engine->qps, &n)); n++)
		qp->conn.slowed |= qp->conn.port == port;
	for (u32 n = 0; (eec = table_next(&engine->eecs, &n)); n++)
		eec->conn.slowed |= eec->conn.port == port;
}
