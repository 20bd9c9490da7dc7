// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The attributes of a QP or an EE context, and the migration of its path. */

#include "link/clock.h"
#include "transport/completer.h"
#include "transport/reply.h"

#define MAX_TIMER_CODE 31
#define MAX_RETRY_COUNT 7
#define MAX_FLOW_LABEL 0xfffff

#define ANY_STATE (BIT(WEFT_QPS_RESET) | BIT(WEFT_QPS_ERROR))

static const u8 next_states[] = {
	[WEFT_QPS_RESET] = ANY_STATE | BIT(WEFT_QPS_INIT),
	[WEFT_QPS_INIT] = ANY_STATE | BIT(WEFT_QPS_INIT) | BIT(WEFT_QPS_RTR),
	[WEFT_QPS_RTR] = ANY_STATE | BIT(WEFT_QPS_RTS),
	[WEFT_QPS_RTS] = ANY_STATE | BIT(WEFT_QPS_RTS) | BIT(WEFT_QPS_SQD),
	[WEFT_QPS_SQD] = ANY_STATE | BIT(WEFT_QPS_RTS) | BIT(WEFT_QPS_SQD),
	[WEFT_QPS_SQE] = ANY_STATE | BIT(WEFT_QPS_RTS),
	[WEFT_QPS_ERROR] = ANY_STATE,
};

#define FIELD(bit, member)                                            \
	{                                                             \
		bit, offsetof(struct weft_qp_attr, member),           \
			sizeof(((struct weft_qp_attr *)NULL)->member) \
	}

/* The address comes first, since the port lies within it. */
static const struct {
	u32 bit;
	u8 offset;
	u8 size;
} fields[] = {
	FIELD(WEFT_ATTR_AV, path.av),
	FIELD(WEFT_ATTR_PORT, path.av.port),
	FIELD(WEFT_ATTR_PKEY_INDEX, path.pkey_index),
	FIELD(WEFT_ATTR_TIMEOUT, path.timeout),
	FIELD(WEFT_ATTR_ALT_PATH, alt_path),
	FIELD(WEFT_ATTR_ACCESS, access),
	FIELD(WEFT_ATTR_QKEY, qkey),
	FIELD(WEFT_ATTR_MTU, mtu),
	FIELD(WEFT_ATTR_RETRY_COUNT, retry_count),
	FIELD(WEFT_ATTR_RNR_RETRY, rnr_retry),
	FIELD(WEFT_ATTR_MAX_RD_ATOMIC, max_rd_atomic),
	FIELD(WEFT_ATTR_MAX_DEST_RD_ATOMIC, max_dest_rd_atomic),
	FIELD(WEFT_ATTR_MIN_RNR_TIMER, min_rnr_timer),
	FIELD(WEFT_ATTR_MIG_STATE, mig_state),
	FIELD(WEFT_ATTR_DEST, dest),
};

bool tp_path_from_av(struct net_path *path, const struct weft_av *av)
{
	path->dlid = le16_to_cpu(av->dlid);
	path->sl = av->sl;
	path->path_bits = av->path_bits;
	path->global = av->flags & WEFT_AV_GLOBAL;
	if (path->global) {
		path->sgid_index = av->sgid_index;
		path->hop_limit = av->hop_limit;
		path->traffic_class = av->traffic_class;
		path->flow_label = le32_to_cpu(av->flow_label) & MAX_FLOW_LABEL;
		memcpy(path->dgid.raw, av->dgid, sizeof(av->dgid));
	}
	return av->sl < IBA_NR_SLS &&
	       (!path->global || av->sgid_index < NET_MAX_GUIDS);
}

static void derive(struct tp_conn *conn)
{
	const struct weft_qp_attr *attr = &conn->attr;

	conn->port = tp_port(conn->engine, attr->path.av.port);
	tp_path_from_av(&conn->path, &attr->path.av);
	conn->pkey_index = le16_to_cpu(attr->path.pkey_index);
	conn->dest = le32_to_cpu(attr->dest) & IBA_24_BITS;
	conn->mtu = iba_mtu_bytes(attr->mtu);
	conn->log_mtu = __builtin_ctz(conn->mtu);
	conn->timeout =
		link_timeout(conn->port->net->link->env, attr->path.timeout);
	conn->slowed = conn->port->controlled || conn->becn_due ||
		       tp_gap_is_needed(conn->port->net->link,
					attr->path.av.static_rate);
	conn->way.env = conn->port->net->link->env;
	tp_conn_changed(conn);
}

static void start_afresh(struct tp_conn *conn)
{
	conn->attr = (struct weft_qp_attr){
		.mtu = IBA_MTU_256,
		.path.av.port = 1,
	};
	conn->established = false;
	conn->throttle = (struct net_throttle){};
	conn->becn_due = false;
	derive(conn);
	tp_gap_init(&conn->gap);
	tp_completer_init(conn);
	tp_reply_init(conn);
}

void tp_conn_init(struct tp_conn *conn, struct tp_engine *engine, u32 number,
		  u8 service)
{
	conn->engine = engine;
	conn->number = number;
	conn->service = service;
	start_afresh(conn);
}

void tp_conn_reset(struct tp_conn *conn)
{
	/* This may send, so nothing must be able to start again after it. */
	conn->attr.state = WEFT_QPS_RESET;
	tp_conn_changed(conn);
	tp_reply_stop(conn);
	tp_completer_stop(conn);
	timer_stop(conn->engine->sched, &conn->gap.timer);
	tp_recv_drop(&conn->resp.recv);
	start_afresh(conn);
}

static struct weft_qp_attr merge(const struct weft_qp_attr *old,
				 const struct weft_qp_attr *change)
{
	u32 mask = le32_to_cpu(change->mask);
	struct weft_qp_attr new = *old;

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		if (mask & fields[i].bit)
			memcpy((u8 *)&new + fields[i].offset,
			       (const u8 *)change + fields[i].offset,
			       fields[i].size);
	if (!(mask & WEFT_ATTR_PORT))
		new.path.av.port = old->path.av.port;
	return new;
}

static bool is_within(const struct tp_conn *conn, u32 attribute, u32 value,
		      u32 least, u32 most)
{
	return (value >= least && value <= most) ||
	       tp_fails(conn->engine, false, ATTRIBUTE_RANGE, attribute, value,
			least, most);
}

/* @alt is WEFT_ATTR_ALT_PATH, or 0 for the primary path. */
static bool path_is_sound(const struct tp_conn *conn,
			  const struct weft_path *path, u32 alt)
{
	struct net_path net;

	if (!tp_path_from_av(&net, &path->av))
		return tp_fails(conn->engine, false, BAD_ADDRESS, path->av.sl,
				path->av.sgid_index);
	return is_within(conn, alt ?: WEFT_ATTR_PORT, path->av.port, 1,
			 conn->engine->nr_ports) &&
	       is_within(conn, alt ?: WEFT_ATTR_PKEY_INDEX,
			 le16_to_cpu(path->pkey_index), 0, NET_MAX_PKEYS - 1) &&
	       is_within(conn, alt ?: WEFT_ATTR_TIMEOUT, path->timeout, 0,
			 MAX_TIMER_CODE);
}

static bool values_are_sound(const struct tp_conn *conn,
			     const struct weft_qp_attr *attr)
{
	return is_within(conn, WEFT_ATTR_MIG_STATE, attr->mig_state, 0,
			 WEFT_MIG_ARMED) &&
	       is_within(conn, WEFT_ATTR_MTU, attr->mtu, IBA_MTU_256,
			 IBA_MTU_4096) &&
	       is_within(conn, WEFT_ATTR_RETRY_COUNT, attr->retry_count, 0,
			 MAX_RETRY_COUNT) &&
	       is_within(conn, WEFT_ATTR_RNR_RETRY, attr->rnr_retry, 0,
			 MAX_RETRY_COUNT) &&
	       is_within(conn, WEFT_ATTR_MIN_RNR_TIMER, attr->min_rnr_timer, 0,
			 MAX_TIMER_CODE) &&
	       is_within(conn, WEFT_ATTR_MAX_RD_ATOMIC, attr->max_rd_atomic, 0,
			 TP_MAX_RD_ATOMIC) &&
	       is_within(conn, WEFT_ATTR_MAX_DEST_RD_ATOMIC,
			 attr->max_dest_rd_atomic, 0, TP_MAX_RD_ATOMIC);
}

static bool may_modify(const struct tp_conn *conn,
		       const struct weft_qp_attr *attr)
{
	struct weft_qp_attr new = merge(&conn->attr, attr);
	u32 mask = le32_to_cpu(attr->mask), fixed = 0;
	u8 state = conn->attr.state;

	if (attr->state > WEFT_QPS_ERROR ||
	    !(BIT(attr->state) & next_states[state]))
		return tp_fails(conn->engine, false, BAD_TRANSITION, state,
				attr->state);

	/* Messages under way are numbered by these. */
	if (state > WEFT_QPS_INIT)
		fixed |= WEFT_ATTR_MTU | WEFT_ATTR_RECV_PSN;
	if (state > WEFT_QPS_RTR)
		fixed |= WEFT_ATTR_SEND_PSN;
	if (mask & fixed)
		return tp_fails(conn->engine, false, EXTRA_ATTRIBUTE, state,
				attr->state, mask & fixed);

	if ((mask & WEFT_ATTR_ALT_PATH || new.mig_state != WEFT_MIG_MIGRATED) &&
	    !path_is_sound(conn, &new.alt_path, WEFT_ATTR_ALT_PATH))
		return false;
	return path_is_sound(conn, &new.path, 0) &&
	       values_are_sound(conn, &new);
}

int tp_conn_check(const struct tp_conn *conn, const struct weft_qp_attr *attr)
{
	if (attr->state == WEFT_QPS_RESET || attr->state == WEFT_QPS_ERROR)
		return 0;
	if (attr->state < WEFT_QPS_ERROR && attr->cur_state != conn->attr.state)
		return -ESTALE;
	if (may_modify(conn, attr))
		return 0;
	tp_file(conn, WHY_VERB_REFUSED, EINVAL);
	return -EINVAL;
}

void tp_conn_apply(struct tp_conn *conn, const struct weft_qp_attr *attr)
{
	bool was_armed = conn->attr.mig_state == WEFT_MIG_ARMED;
	u32 mask = le32_to_cpu(attr->mask);

	conn->attr = merge(&conn->attr, attr);
	conn->migration_refused = false;
	/* The QP's rights may have changed. */
	tp_lease_end(&conn->resp.lease);
	derive(conn);
	if (mask & WEFT_ATTR_RECV_PSN)
		conn->resp.psn = le32_to_cpu(attr->recv_psn) & IBA_24_BITS;
	if (mask & WEFT_ATTR_SEND_PSN) {
		tp_completer_restart(conn, le32_to_cpu(attr->send_psn));
		conn->req.first_psn = conn->req.unacked;
		conn->req.former = (struct why_flow){};
		conn->req.connected_at = conn->engine->sched->now;
	}
	if (was_armed && conn->attr.mig_state == WEFT_MIG_MIGRATED)
		tp_conn_migrate(conn);
}

void tp_conn_query(const struct tp_conn *conn, struct weft_qp_attr *attr)
{
	*attr = conn->attr;
	attr->cur_state = attr->state;
	attr->send_psn = cpu_to_le32(conn->req.sent_end & IBA_24_BITS);
	attr->recv_psn = cpu_to_le32(conn->resp.psn);
}

__cold void tp_conn_event(struct tp_conn *conn, u8 qp_event)
{
	u8 shift = conn->is_eec ? WEFT_EVENT_EEC_FATAL - WEFT_EVENT_QP_FATAL :
				  0;

	tp_event(conn->engine, qp_event + shift, conn->number);
}

__cold void tp_conn_error_event(struct tp_conn *conn, u8 qp_event)
{
	tp_file(conn, WHY_RAISED, qp_event);
	tp_conn_event(conn, qp_event);
}

__cold void tp_conn_migrate(struct tp_conn *conn)
{
	conn->req.former = tp_flow(conn, true);
	conn->attr.path = conn->attr.alt_path;
	conn->attr.mig_state = WEFT_MIG_MIGRATED;
	conn->req.retries = 0;
	derive(conn);
	tp_count(conn, WEFT_STAT_MIGRATIONS);
	tp_conn_event(conn, WEFT_EVENT_QP_MIGRATED);

	/* Either may be waiting for room at the old port. */
	tp_hurry(conn->engine, &conn->resp.task);
	tp_hurry(conn->engine, tp_completer_sender(conn));
}
