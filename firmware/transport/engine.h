/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The transport layer of one channel adapter.
 *
 * Objects are made and destroyed only by tp_command(), never while a packet is
 * on its way. Packets are sent only from tasks, and from commands. A packet may
 * arrive at any time, even from within a send of the QP that it is for: see the
 * rule in link/port.h.
 */
#ifndef TRANSPORT_ENGINE_H
#define TRANSPORT_ENGINE_H

#include <weft/cmd.h>
#include <weft/event.h>

#include "base/bus.h"
#include "base/table.h"
#include "network/endport.h"
#include "why/record.h"

#define TP_CONTEXT_LIMIT (1U << 16)
#define TP_KEY_LIMIT (1U << 20)
#define TP_CQ_LIMIT (1U << 18)
#define TP_SRQ_LIMIT (1U << 18)
#define TP_QP_LIMIT (1U << 18)
#define TP_EEC_LIMIT (1U << 16)
#define TP_DM_LIMIT (1U << 15)
#define TP_DM_SIZE (2U << 20)
#define TP_LOG_MAX_QUEUE_DEPTH 15
#define TP_LOG_MAX_CQ_DEPTH 22
#define TP_MAX_RD_ATOMIC 16
#define TP_MAX_FAST_EXTENTS 4096
#define TP_MAX_MCAST_GROUPS 65536
#define TP_MAX_MCAST_QPS 256
#define TP_MCAST_BUCKETS 256

/* For all objects. A quarter of each kind fits, even of the largest. */
#define TP_BUDGET (512U << 20)

/* 4.096 us * 2^15 is 134 ms: a process can be kept from running that long. */
#define TP_ACK_DELAY 15

/* How many packets a queue may send before the others have their turn. */
#define TP_TURN_PACKETS 32

/* A key or a QP that is gone, until one with a like number takes its place. */
#define TP_GRAVES 1024

struct tp_grave {
	u32 number; /* for a key, its value */
	u32 pd;
	u64 time;
};

struct tp_port {
	struct net_port *net;
	struct list stalled; /* tasks that wait for room */
	u8 number;
	bool controlled; /* it has had settings of congestion control */
	u64 stats[WEFT_NR_STATS];
};

/* Whose queues they are. The engine's user makes these, in @contexts. */
struct tp_context {
	struct list qps;
	struct list unrung; /* those that tp_doorbell_all() has yet to reach */
	struct list cqs;
	bool privileged;
};

struct tp_engine {
	struct sched *sched;
	const struct bus_memory *bus;
	/* Must not call the engine. */
	void (*event)(struct tp_engine *engine, u8 type, u32 number, u16 eq);

	u32 sanitize; /* if not 0, the seed of the QPs' whims */
	struct list holders; /* the whims that hold bytes back */

	struct tp_port *ports; /* use tp_port() */
	u8 nr_ports;

	struct table contexts;
	struct table keys;
	struct table cqs;
	struct table srqs;
	struct table qps;
	struct table eecs;
	struct table dms;
	u32 dm_left; /* bytes of device memory */
	size_t budget; /* bytes that objects may still take */
	struct list mcast[TP_MCAST_BUCKETS];
	u32 nr_mcast_groups;
	u64 last_serial;
	u64 key_epoch; /* counts the times that a key has lost its memory */
	u32 last_run; /* the number of the QP that had the last turn */
	u32 cq_turns; /* changes soon after a completion is written */
	bool streaming; /* more bulk work is on its way; the user clears this */

	/* Tasks with more to do than one turn, which go after new work. */
	struct list backlog;
	struct task backlog_task;
	u64 sent; /* packets of other work, since the backlog began to wait */

	struct why_cause cause; /* see transport/explain.h */
	struct tp_grave dead_keys[TP_GRAVES];
	struct tp_grave dead_qps[TP_GRAVES];
};

/* The caller has set @sched, @bus and @event. Returns 0 or -ENOMEM. */
int tp_engine_init(struct tp_engine *engine, struct net_port *ports,
		   u8 nr_ports);
void tp_engine_cleanup(struct tp_engine *engine);

/* Destroys every object but the contexts, and tells nobody. */
void tp_engine_reset(struct tp_engine *engine);

void tp_context_init(struct tp_context *context, bool privileged);

/*
 * Runs a command of weft/cmd.h on memory, keys, queues or EE contexts, or a
 * query of statistics. @data is the caller's own copy. Returns 0, or
 * -EOPNOTSUPP, -EINVAL, -ENOENT, -EEXIST, -EBUSY, -ENOMEM or -ESTALE.
 */
int tp_command(struct tp_engine *engine, u16 opcode, u32 number, void *data);

/* Acts on one doorbell of @context. Returns whether it is part of a burst. */
bool tp_doorbell(struct tp_engine *engine, struct tp_context *context, u8 kind,
		 u32 number);

/*
 * Acts as if all of its queues had rung. For the QPs that takes calls of
 * tp_doorbell_more(), until it returns false.
 */
void tp_doorbell_all(struct tp_engine *engine, struct tp_context *context);
bool tp_doorbell_more(struct tp_context *context, unsigned int count);

/* What struct net_ops asks for. */
void tp_receive(struct tp_engine *engine, struct net_port *net,
		const struct packet *pkt);
void tp_resume(struct tp_engine *engine, struct net_port *net);

/* The rest is for the layer itself. */

static inline bool tp_has_port(const struct tp_engine *engine, u32 number)
{
	return number >= 1 && number <= engine->nr_ports;
}

static inline struct tp_port *tp_port(const struct tp_engine *engine, u8 number)
{
	return &engine->ports[number - 1];
}

static inline void tp_event(struct tp_engine *engine, u8 type, u32 number)
{
	engine->event(engine, type, number, WEFT_ASYNC_EQ);
}

/* Counts a packet that is about to be sent, or says false if it may not be. */
static inline bool tp_may_send(struct tp_engine *engine, struct packet *pkt)
{
	engine->sent++;
	pkt->source = engine->bus;
	return !bus_is_lost(engine->bus);
}

/* Whether to drop a packet that was just placed: either end's memory is lost. */
static inline bool tp_is_spoiled(const struct tp_engine *engine,
				 const struct tp_port *port,
				 const struct packet *pkt)
{
	if (likely(!packet_is_spoiled(pkt) && !bus_is_lost(engine->bus)))
		return false;
	link_drop(port->net->link, DROP_DMA_FAULT, pkt);
	return true;
}

/* Zeroed memory for an object, out of the budget; or NULL. */
void *tp_alloc(struct tp_engine *engine, size_t size);
void tp_free(struct tp_engine *engine, void *object, size_t size);

/* Runs @task again after the others of the backlog. */
void tp_yield(struct tp_engine *engine, struct task *task);

/* If @port has no room on @sl, runs @task when it may have, and says true. */
static inline bool tp_stall(struct tp_port *port, u8 sl, struct task *task)
{
	if (likely(net_can_send(port->net, sl)))
		return false;
	task_cancel(task);
	list_add_tail(&task->node, &port->stalled);
	return true;
}

/* Runs @task soon, even if it is stalled or in the backlog. */
static inline void tp_hurry(struct tp_engine *engine, struct task *task)
{
	task_cancel(task);
	task_post(engine->sched, task);
}

#endif /* TRANSPORT_ENGINE_H */
