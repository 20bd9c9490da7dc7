// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Credits, queues, lifetimes, and the time for which a packet takes the wire.
 *
 * A packet waits in a queue of the port that it will leave by, and meanwhile
 * takes up receive buffer of the port that it came in by. A queue serves those
 * ports in turn. A sender's credits are what its cable knows to be free of the
 * peer's buffer.
 */

#include "link/flow.h"

#include <stdlib.h>

#include "link/cable.h"
#include "link/marking.h"
#include "link/transfer.h"

#define LARGEST_PACKET_BLOCKS DIV_ROUND_UP(PACKET_MAX_WIRE, LINK_BLOCK_SIZE)
#define LIFE_CODE_UNLIMITED 20 /* and above */
#define STALL_LIFETIMES 8

/* Packets that one port sends before others have a turn. */
#define FLOW_BUDGET 64

/* A real clock comes late, so a paced port takes packets for this long. */
#define PACE_AHEAD_NS (400 * NSEC_PER_USEC)

struct flow_lane {
	struct list queue; /* the first packet of each input */
	struct packet_buf **last; /* by input, or NULL */
	u64 head_since;
	u64 stalled_until;
	u64 waited;
	u32 blocks; /* in the queue */
	u32 held; /* blocks of the receive buffer that are taken */
	u16 nr_inputs;
	u16 own; /* packets in the queue whose source is this node */
	u8 timeouts; /* head-of-queue discards in a row */
};

struct link_flow {
	link_time_t byte_time;
	link_time_t wire_free_at;
	struct link_port *port;

	/* Sets of VLs, for sending. */
	u16 queued;
	u16 stalled;
	u16 starved; /* have lacked credits since they last sent */
	u16 sending;
	u16 served; /* as arbiter_served() */
	/* For receiving. */
	u16 nearly_full;
	u16 withheld;

	u16 own_enough;

	/* Who has been waiting since when, not yet added to @waited. */
	u16 waiting;
	bool port_waiting;
	u64 waiting_since;
	u64 waited;

	u64 age_at; /* of @age_timer, which is left to run */

	struct timer send_timer;
	struct flow_lane lanes[LINK_DATA_VLS];
	struct timer age_timer;
	struct task task;
};

#define for_each_vl(vl, set)                \
	for (unsigned int vl, rest = (set); \
	     rest && (vl = __builtin_ctz(rest), true); rest &= rest - 1)

static u64 now_at(const struct link_port *port)
{
	return link_now(port->env);
}

static struct packet_buf *head_of(const struct flow_lane *lane)
{
	return list_first_entry(&lane->queue, struct packet_buf, node);
}

/* A busy fabric does not fit the cache, and each load would wait for the last. */
static void prefetch_port(const struct link_port *port)
{
	prefetch_lines(port->flow, 4);
	prefetch_lines(port->cable, 3);
	prefetch_lines(port->peer, 3);
}

static u64 lifetime_end(const struct link_port *port, u64 start, u8 code)
{
	return code < LIFE_CODE_UNLIMITED ?
		       start + link_timeout(port->env, code) :
		       SCHED_NEVER;
}

static u64 hoq_end(const struct link_port *port, const struct flow_lane *lane)
{
	return port->ages ? lifetime_end(port, lane->head_since,
					 port->config.hoq_life) :
			    SCHED_NEVER;
}

/* The VLs on which any packet would pass every check, and meet no delay. */
static u16 direct_vls(const struct link_port *port)
{
	const struct link_port *peer = port->peer;
	u16 data;

	if (port->cable != &direct_cable || port->wrapper ||
	    !link_is_up(port) || !peer || port->env->always_crc)
		return 0;
	if (port->status.state != IBA_PORT_ACTIVE ||
	    peer->status.state != IBA_PORT_ACTIVE)
		return BIT(IBA_VL_MANAGEMENT);

	data = flow_operational(port) & flow_operational(peer) &
	       arbiter_served(port);
	if (port->flow)
		data &= ~(port->flow->queued | port->flow->stalled);
	if (peer->flow)
		data &= ~(peer->flow->nearly_full | peer->flow->withheld);
	return data | BIT(IBA_VL_MANAGEMENT);
}

static void set_direct(struct link_port *port, u16 vls)
{
	if (port->direct & ~vls)
		link_forget_ways(port);
	port->direct = vls;
}

static void take_settings(struct link_flow *flow)
{
	const struct link_port *port = flow->port;

	flow->served = arbiter_served(port);
	if (port->env->timed && link_is_up(port))
		flow->byte_time =
			link_byte_time(port->env, link_rate_mbps(port));
}

void flow_changed(struct link_port *port)
{
	set_direct(port, direct_vls(port));
	if (port->flow)
		take_settings(port->flow);
	if (port->flow && port->flow->queued)
		task_post(port->env->sched, &port->flow->task);
	cable_tell(port, CABLE_PORT_CHANGED);
}

u32 flow_held(const struct link_port *port, u8 vl)
{
	return port->flow ? port->flow->lanes[vl].held : 0;
}

u16 flow_withheld(const struct link_port *port)
{
	return port->flow ? port->flow->withheld : 0;
}

u32 flow_queued(const struct link_port *port, u8 vl)
{
	return port->flow ? port->flow->lanes[vl].blocks : 0;
}

u16 flow_starved(const struct link_port *port)
{
	return port->flow ? port->flow->starved & port->flow->queued : 0;
}

const struct packet_buf *flow_next_input(const struct link_port *port, u8 vl,
					 const struct packet_buf *after)
{
	const struct list *queue = &port->flow->lanes[vl].queue;
	const struct list *next = after ? after->node.next : queue->next;

	return next == queue ? NULL :
			       container_of(next, struct packet_buf, node);
}

link_time_t flow_wire_time(const struct link_port *port,
			   const struct packet *pkt)
{
	return port->flow->byte_time * packet_wire_len(pkt);
}

/* As in struct link_cable. */
static u64 credit_at(struct link_port *port, const struct packet *pkt)
{
	u8 vl = packet_vl(pkt);

	if (flow_withheld(port->peer) & BIT(vl))
		return SCHED_NEVER;
	return port->cable->credit_at(
		port, vl, flow_held(port->peer, vl) + flow_blocks(pkt));
}

static void add_held(struct link_port *port, u8 vl, u32 blocks)
{
	struct link_flow *flow = port->flow;

	flow->lanes[vl].held += blocks;
	if (flow->lanes[vl].held + LARGEST_PACKET_BLOCKS >
	    port->figures->buffer)
		flow->nearly_full |= BIT(vl);
	else
		flow->nearly_full &= ~BIT(vl);
}

static void discharge(struct packet_buf *buf)
{
	struct link_port *port = buf->charged;

	if (!port)
		return;
	add_held(port, buf->charged_vl, -flow_blocks(&buf->pkt));
	if (port->peer)
		port->peer->cable->released(port->peer, buf);
	buf->charged = NULL;
}

void flow_release(struct packet_buf *buf)
{
	discharge(buf);
	free(buf);
}

/* Takes the first packet of an input, whose next one waits for the others. */
static struct packet_buf *dequeue(struct link_flow *flow, u8 vl,
				  struct packet_buf *buf)
{
	struct flow_lane *lane = &flow->lanes[vl];

	if (buf == head_of(lane))
		lane->head_since = now_at(flow->port);
	list_del(&buf->node);
	assert(head_of(lane) != buf);
	if (buf->behind)
		list_add_tail(&buf->behind->node, &lane->queue);
	else
		lane->last[buf->input] = NULL;
	lane->own -= !buf->input;
	lane->blocks -= flow_blocks(&buf->pkt);
	flow->port->env->nr_queued--;
	if (list_empty(&lane->queue))
		flow->queued &= ~BIT(vl);
	return buf;
}

static void discard(struct link_flow *flow, u8 vl, struct packet_buf *buf,
		    enum link_drop reason)
{
	link_drop(flow->port, reason, &buf->pkt);
	if (reason != DROP_PORT_INACTIVE)
		link_count(flow->port, IBA_CNT_VL_CONGESTION + vl, 1);
	flow_release(dequeue(flow, vl, buf));
	if (flow->port->marker)
		link_review_congestion(flow->port, vl, true);
}

static void discard_all(struct link_flow *flow, u8 vl, enum link_drop reason)
{
	while (flow->queued & BIT(vl))
		discard(flow, vl, head_of(&flow->lanes[vl]), reason);
}

/* A VL that times out VLStallCount times running discards all for a while. */
static void head_timed_out(struct link_flow *flow, u8 vl)
{
	const struct iba_port_config *config = &flow->port->config;
	struct flow_lane *lane = &flow->lanes[vl];

	discard(flow, vl, head_of(lane), DROP_HOQ_LIFETIME);
	if (!config->vl_stall_count ||
	    ++lane->timeouts < config->vl_stall_count)
		return;

	lane->timeouts = 0;
	lane->stalled_until = now_at(flow->port) +
			      STALL_LIFETIMES * link_timeout(flow->port->env,
							     config->hoq_life);
	flow->stalled |= BIT(vl);
	discard_all(flow, vl, DROP_VL_STALLED);
}

static struct packet_buf *oldest_of(const struct flow_lane *lane)
{
	struct packet_buf *buf, *oldest = head_of(lane);

	list_for_each_entry(buf, &lane->queue, node)
		if (buf->deadline < oldest->deadline)
			oldest = buf;
	return oldest;
}

static void age_at(struct link_flow *flow, u64 at)
{
	if (at >= flow->age_at)
		return;
	flow->age_at = at;
	wheel_start(&flow->port->env->wheel, &flow->age_timer, at);
}

static void discard_old(struct link_flow *flow, u8 vl)
{
	struct flow_lane *lane = &flow->lanes[vl];
	u64 now = now_at(flow->port);

	if (lane->stalled_until <= now)
		flow->stalled &= ~BIT(vl);
	if (flow->queued & BIT(vl) && hoq_end(flow->port, lane) <= now)
		head_timed_out(flow, vl);
	while (flow->queued & BIT(vl) && oldest_of(lane)->deadline <= now)
		discard(flow, vl, oldest_of(lane), DROP_SWITCH_LIFETIME);

	if (flow->stalled & BIT(vl))
		age_at(flow, lane->stalled_until);
	if (flow->queued & BIT(vl))
		age_at(flow, min(hoq_end(flow->port, lane),
				 oldest_of(lane)->deadline));
}

/* A card sends no faster than its bus can fetch the payload. */
static void take_wire(struct link_flow *flow, const struct packet *pkt)
{
	struct link_figures *figures = flow->port->figures;
	link_time_t start =
		max(flow->wire_free_at, link_time(now_at(flow->port)));

	flow->wire_free_at = start + flow_wire_time(flow->port, pkt);
	if (!figures->pcie_byte || !pkt->payload_len)
		return;
	figures->fetched_at = max(figures->fetched_at, start) +
			      figures->pcie_byte * pkt->payload_len;
	flow->wire_free_at = max(flow->wire_free_at, figures->fetched_at);
}

static void transmit(struct link_port *port, struct packet *pkt)
{
	struct link_flow *flow = port->flow;
	u8 vl = packet_vl(pkt);

	if (flow) {
		if (unlikely(port->marker))
			link_mark(port, pkt, flow->starved & BIT(vl));
		flow->lanes[vl].timeouts = 0;
		flow->starved &= ~BIT(vl);
		flow->sending = BIT(vl);
		if (port->env->timed)
			take_wire(flow, pkt);
	}
	link_transmit(port, pkt);
}

/* What has not been added yet to the waiting time of one who is @waiting. */
static u64 current_wait(const struct link_flow *flow, bool waiting)
{
	u64 now = now_at(flow->port);

	return waiting ? now - min(now, flow->waiting_since) : 0;
}

u64 flow_port_waited(const struct link_port *port)
{
	const struct link_flow *flow = port->flow;

	return flow ? flow->waited + current_wait(flow, flow->port_waiting) : 0;
}

u64 flow_vl_waited(const struct link_port *port, u8 vl)
{
	const struct link_flow *flow = port->flow;

	if (!flow)
		return 0;
	return flow->lanes[vl].waited +
	       current_wait(flow, flow->waiting & BIT(vl));
}

/* All VLs that have packets wait, but for those that are @moving. */
static void note_waiting(struct link_flow *flow, u16 moving)
{
	u16 waiting = flow->queued & ~moving;

	if (!(waiting | flow->waiting))
		return;
	flow->waited = flow_port_waited(flow->port);
	for_each_vl(vl, flow->waiting)
		flow->lanes[vl].waited = flow_vl_waited(flow->port, vl);
	flow->waiting_since = now_at(flow->port);
	flow->waiting = waiting;
	flow->port_waiting = waiting && !moving;
}

static bool wire_is_free(const struct link_flow *flow)
{
	return link_time_floor(flow->wire_free_at) <= now_at(flow->port);
}

static void send_at(struct link_flow *flow, u64 at)
{
	wheel_start(&flow->port->env->wheel, &flow->send_timer,
		    max(at, link_time_floor(flow->wire_free_at)));
}

static void send_soon(struct link_flow *flow)
{
	if (flow->port->env->timed)
		send_at(flow, now_at(flow->port));
	else
		task_post(flow->port->env->sched, &flow->task);
}

void flow_expect_credits(struct link_port *port, u64 at)
{
	if (flow_starved(port))
		send_at(port->flow, at);
}

/* The VLs that may send now. If there is none, sets the time to look again. */
static u16 review(struct link_flow *flow)
{
	u64 again = SCHED_NEVER;
	u16 ready = 0;

	if (!flow->queued || !wire_is_free(flow)) {
		if (flow->queued)
			send_at(flow, 0);
		note_waiting(flow, flow->sending);
		return 0;
	}
	for_each_vl(vl, flow->queued & flow->served) {
		u64 at = credit_at(flow->port, &head_of(&flow->lanes[vl])->pkt);

		if (at)
			flow->starved |= BIT(vl);
		else
			ready |= BIT(vl);
		again = min(again, at);
	}
	if (!ready && again != SCHED_NEVER)
		send_at(flow, again);
	note_waiting(flow, ready);
	return ready;
}

static void send_one(struct link_flow *flow, u16 ready)
{
	struct link_port *port = flow->port;
	bool contested = ready & (ready - 1);
	u8 vl = contested ? arbiter_pick(port, ready) : __builtin_ctz(ready);
	struct packet_buf *buf = dequeue(flow, vl, head_of(&flow->lanes[vl]));

	if (contested)
		arbiter_charge(port, packet_wire_len(&buf->pkt));
	port->env->lent = buf;
	transmit(port, &buf->pkt);
	flow_settle(port->env);
}

static void send_ready(struct link_flow *flow)
{
	unsigned int budget = FLOW_BUDGET;
	u16 ready;

	while ((ready = review(flow)) && budget--)
		send_one(flow, ready);
	if (ready)
		send_soon(flow);
}

static void offer_room(struct link_flow *flow)
{
	struct link_port *port = flow->port;
	u16 was_full = port->full;

	/* Not for each packet: a sender does better with several at a time. */
	for_each_vl(vl, was_full)
		if (flow->lanes[vl].own < flow->own_enough / 2)
			port->full &= ~BIT(vl);
	if (port->full != was_full)
		port->event(port, LINK_EVENT_RESUME, NULL);
}

static __flatten void send_timer_expired(struct timer *timer)
{
	struct link_flow *flow =
		container_of(timer, struct link_flow, send_timer);

	prefetch_lines(flow->port, 4);
	prefetch_lines(flow->lanes->queue.next, 3);
	prefetch_port(flow->port);
	send_ready(flow);
	offer_room(flow);
}

static void flow_run(struct link_flow *flow)
{
	send_ready(flow);
	/* Only now, so that a packet does not pay for a late timer. */
	for_each_vl(vl, flow->queued | flow->stalled)
		discard_old(flow, vl);
	if (review(flow))
		send_soon(flow);
	set_direct(flow->port, direct_vls(flow->port));
	offer_room(flow);
}

static void flow_task(struct task *task)
{
	flow_run(container_of(task, struct link_flow, task));
}

static void age_timer_expired(struct timer *timer)
{
	struct link_flow *flow =
		container_of(timer, struct link_flow, age_timer);

	flow->age_at = SCHED_NEVER;
	flow_run(flow);
}

static noinline struct link_flow *flow_create(struct link_port *port)
{
	struct link_flow *flow =
		arbiter_create(port) ? NULL : calloc(1, sizeof(*flow));

	if (!flow)
		return NULL;
	flow->port = port;
	flow->age_at = SCHED_NEVER;
	take_settings(flow);
	task_init(&flow->task, flow_task);
	timer_init(&flow->send_timer, send_timer_expired);
	timer_init(&flow->age_timer, age_timer_expired);
	for (unsigned int vl = 0; vl < LINK_DATA_VLS; vl++)
		list_init(&flow->lanes[vl].queue);
	port->flow = flow;
	return flow;
}

static struct link_flow *flow_of(struct link_port *port)
{
	return port->flow ?: flow_create(port);
}

int flow_restart(struct link_port *port)
{
	if (!flow_of(port))
		return -ENOMEM;
	wheel_stop(&port->env->wheel, &port->flow->age_timer);
	port->flow->age_at = SCHED_NEVER;
	arbiter_restart(port);
	flow_changed(port);
	return 0;
}

static noinline struct packet_buf *copy_bytes(const struct packet *pkt,
					      u8 *wire)
{
	const struct packet_frag frag = { wire, 0 };
	struct packet bytes = *pkt;

	bytes.wire = wire;
	bytes.frags = &frag;
	return packet_clone(&bytes);
}

struct packet_buf *flow_keep(struct link_env *env, const struct packet *pkt,
			     u8 *wire)
{
	struct packet_buf *lent = env->lent, *buf;

	if (lent && pkt == &lent->pkt && !wire) {
		env->lent = NULL;
		return lent;
	}
	buf = wire ? copy_bytes(pkt, wire) : packet_clone(pkt);
	/* So a packet takes the same time, whether or not it is seen as bytes. */
	if (buf && lent && pkt->words == lent->pkt.words) {
		buf->charged = lent->charged;
		buf->charged_vl = lent->charged_vl;
		buf->whole_at = lent->whole_at;
		lent->charged = NULL;
	}
	return buf;
}

int flow_charge(struct packet_buf *buf, struct link_port *port, u8 vl)
{
	if (buf->charged == port && (!port || buf->charged_vl == vl))
		return 0;
	discharge(buf);
	if (!port || vl >= LINK_DATA_VLS)
		return 0;
	if (!flow_of(port))
		return -ENOMEM;
	buf->charged = port;
	buf->charged_vl = vl;
	add_held(port, vl, flow_blocks(&buf->pkt));
	if (port->peer && port->peer->direct)
		set_direct(port->peer, direct_vls(port->peer));
	return 0;
}

static noinline int add_inputs(struct flow_lane *lane, u8 input)
{
	unsigned int count = (input | 7) + 1;
	struct packet_buf **last =
		reallocarray(lane->last, count, sizeof(struct packet_buf *));

	if (!last)
		return -ENOMEM;
	while (lane->nr_inputs < count)
		last[lane->nr_inputs++] = NULL;
	lane->last = last;
	return 0;
}

static u16 own_enough(const struct link_port *port, const struct packet *pkt)
{
	u64 packets = 0;

	if (port->env->pace > 0)
		packets = PACE_AHEAD_NS /
			  link_time_ceil(flow_wire_time(port, pkt));
	return min_t(u64, max_t(u64, packets, FLOW_OWN_ENOUGH),
		     FLOW_OWN_LIMIT / 2);
}

static void enqueue(struct link_flow *flow, u8 vl, struct packet_buf *buf)
{
	struct flow_lane *lane = &flow->lanes[vl];
	struct link_port *port = flow->port;

	buf->behind = NULL;
	buf->deadline = port->life_time ? lifetime_end(port, now_at(port),
						       *port->life_time) :
					  SCHED_NEVER;
	if (lane->last[buf->input])
		lane->last[buf->input]->behind = buf;
	else
		list_add_tail(&buf->node, &lane->queue);
	lane->last[buf->input] = buf;
	lane->blocks += flow_blocks(&buf->pkt);
	port->env->nr_queued++;
	if (!buf->input) {
		flow->own_enough = own_enough(port, &buf->pkt);
		if (++lane->own >= flow->own_enough)
			port->full |= BIT(vl);
	}
	if (flow->queued & BIT(vl)) {
		age_at(flow, buf->deadline);
		return;
	}

	flow->queued |= BIT(vl);
	set_direct(port, port->direct & ~BIT(vl));
	lane->head_since = now_at(port);
	age_at(flow, min(buf->deadline, hoq_end(port, lane)));
	if (review(flow))
		send_soon(flow);
}

static void hold_back(struct link_port *port, const struct packet *pkt,
		      struct link_port *from)
{
	struct link_flow *flow = flow_of(port);
	u8 vl = packet_vl(pkt), input = from ? from->number : 0;
	struct packet_buf *buf = NULL;

	if (flow && !from && flow->lanes[vl].own >= FLOW_OWN_LIMIT) {
		link_drop(port, DROP_QUEUE_FULL, pkt);
		return;
	}
	if (flow && (!from || flow_of(from)) &&
	    (input < flow->lanes[vl].nr_inputs ||
	     !add_inputs(&flow->lanes[vl], input)))
		buf = flow_keep(port->env, pkt, NULL);
	if (!buf) {
		link_drop_uncopied(port, pkt, DROP_NO_MEMORY);
		return;
	}
	flow_charge(buf, from, pkt->in_vl);
	buf->input = input;
	enqueue(flow, vl, buf);
}

static bool must_wait(struct link_port *port, const struct packet *pkt)
{
	const struct link_flow *flow = port->flow;
	u16 vl = BIT(packet_vl(pkt));

	/* On a timed link the VLs compete for the wire. */
	if (port->env->timed ? !flow || flow->queued || !wire_is_free(flow) :
			       flow && flow->queued & vl)
		return true;
	return !((flow ? flow->served : arbiter_served(port)) & vl) ||
	       credit_at(port, pkt);
}

__flatten void flow_send(struct link_port *port, struct packet *pkt,
			 struct link_port *from)
{
	u8 vl = packet_vl(pkt);

	prefetch_port(port);
	if (port->flow && port->flow->stalled & BIT(vl)) {
		link_drop(port, DROP_VL_STALLED, pkt);
		link_count(port, IBA_CNT_VL_CONGESTION + vl, 1);
	} else if (must_wait(port, pkt)) {
		hold_back(port, pkt, from);
	} else {
		transmit(port, pkt);
	}
}

void flow_flush(struct link_port *port)
{
	struct link_flow *flow = port->flow;

	if (!flow)
		return;
	for (u8 vl = 0; vl < LINK_DATA_VLS; vl++) {
		discard_all(flow, vl, DROP_PORT_INACTIVE);
		flow->lanes[vl].timeouts = 0;
	}
	flow->stalled = 0;
	/* The sender hears of the room later, when the port's state is whole. */
	task_post(port->env->sched, &flow->task);
}

void flow_destroy(struct link_port *port)
{
	struct link_flow *flow = port->flow;

	if (!flow)
		return;
	task_cancel(&flow->task);
	wheel_stop(&port->env->wheel, &flow->send_timer);
	wheel_stop(&port->env->wheel, &flow->age_timer);
	for (u8 vl = 0; vl < LINK_DATA_VLS; vl++)
		free(flow->lanes[vl].last);
	free(flow);
	port->flow = NULL;
}

int link_withhold_credits(struct link_port *port, u16 vls)
{
	if (!flow_of(port))
		return -ENOMEM;
	port->flow->withheld = vls;
	if (port->peer)
		flow_changed(port->peer);
	return 0;
}
