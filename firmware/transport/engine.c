// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The engine's life, its doorbells, and the sharing of its time. */

#include <stdlib.h>

#include <weft/doorbell.h>

#include "transport/congestion.h"
#include "transport/dm.h"
#include "transport/eec.h"
#include "transport/sq.h"
#include "transport/whim.h"

/* Few, so that bulk transfers keep new work waiting only briefly. */
#define BACKLOG_TURNS 2

#define STREAM_PACKETS 4
#define STREAM_UNREAD 16

/* If new work has sent more than that, the backlog may send as much. */
static void run_backlog(struct task *task)
{
	struct tp_engine *engine =
		container_of(task, struct tp_engine, backlog_task);
	u64 turns = max_t(u64, engine->sent / TP_TURN_PACKETS, BACKLOG_TURNS);

	while (turns-- && !list_empty(&engine->backlog)) {
		struct task *next =
			list_first_entry(&engine->backlog, struct task, node);

		task_cancel(next);
		next->fn(next);
	}
	engine->sent = 0;
	if (!list_empty(&engine->backlog))
		task_post(engine->sched, task);
}

static void wake_backlog(struct tp_engine *engine)
{
	/* It earns turns only while it waits. */
	if (!list_linked(&engine->backlog_task.node))
		engine->sent = 0;
	task_post(engine->sched, &engine->backlog_task);
}

void tp_yield(struct tp_engine *engine, struct task *task)
{
	task_cancel(task);
	list_add_tail(&task->node, &engine->backlog);
	wake_backlog(engine);
}

void tp_resume(struct tp_engine *engine, struct net_port *net)
{
	struct tp_port *port = tp_port(engine, net->link->number);
	struct list *first = port->stalled.next;

	if (unlikely(net->congestion) && !port->controlled)
		tp_congestion_start(engine, port);
	if (list_empty(&port->stalled))
		return;

	/* There may be room for just one packet, so each is first in turn. */
	list_del(first);
	list_add_tail(first, &port->stalled);
	list_splice_tail(&port->stalled, &engine->backlog);
	wake_backlog(engine);
}

void *tp_alloc(struct tp_engine *engine, size_t size)
{
	void *object = size <= engine->budget ? calloc(1, size) : NULL;

	if (object)
		engine->budget -= size;
	return object;
}

void tp_free(struct tp_engine *engine, void *object, size_t size)
{
	if (object)
		engine->budget += size;
	free(object);
}

void tp_context_init(struct tp_context *context, bool privileged)
{
	list_init(&context->qps);
	list_init(&context->unrung);
	list_init(&context->cqs);
	context->privileged = privileged;
}

/* Whether the host posts large messages without waiting for the earlier ones. */
static bool is_streaming(struct tp_qp *qp)
{
	return tp_sq_sent(qp, qp->sq.started - 1)->nr_psns >= STREAM_PACKETS &&
	       tp_cq_unread(qp->send_cq) >= STREAM_UNREAD;
}

/* Whether the last doorbell brought several requests, and no completion to wait for. */
static bool is_bursting(struct tp_qp *qp)
{
	u32 brought = qp->sq.producer - qp->sq.rung;

	qp->sq.rung = qp->sq.producer;
	return unlikely(brought > 1) && !(qp->flags & WEFT_QP_SIGNAL_ALL) &&
	       !(tp_sq_sent(qp, qp->sq.started - 1)->flags &
		 WEFT_SEND_SIGNALED);
}

bool tp_doorbell(struct tp_engine *engine, struct tp_context *context, u8 kind,
		 u32 number)
{
	if (likely(kind == WEFT_DOORBELL_QP)) {
		struct tp_qp *qp = table_get(&engine->qps, number);

		if (!qp || qp->context != context)
			return false;
		if (is_streaming(qp))
			engine->streaming = true;
		tp_qp_doorbell(qp);
		return is_bursting(qp);
	}
	if (kind == WEFT_DOORBELL_CQ) {
		struct tp_cq *cq = table_get(&engine->cqs, number);

		if (cq && cq->context == context)
			task_post(engine->sched, &cq->task);
	}
	return false;
}

void tp_doorbell_all(struct tp_engine *engine, struct tp_context *context)
{
	struct tp_cq *cq;

	list_splice_tail(&context->qps, &context->unrung);
	list_for_each_entry(cq, &context->cqs, context_node)
		task_post(engine->sched, &cq->task);
}

bool tp_doorbell_more(struct tp_context *context, unsigned int count)
{
	while (count-- && !list_empty(&context->unrung)) {
		struct tp_qp *qp = list_first_entry(&context->unrung,
						    struct tp_qp, context_node);

		list_del(&qp->context_node);
		list_add_tail(&qp->context_node, &context->qps);
		tp_qp_doorbell(qp);
	}
	return !list_empty(&context->unrung);
}

int tp_engine_init(struct tp_engine *engine, struct net_port *ports,
		   u8 nr_ports)
{
	engine->ports = calloc(nr_ports, sizeof(*engine->ports));
	if (!engine->ports)
		return -ENOMEM;
	engine->nr_ports = nr_ports;
	for (unsigned int i = 0; i < nr_ports; i++) {
		engine->ports[i].net = &ports[i];
		engine->ports[i].number = i + 1;
		list_init(&engine->ports[i].stalled);
	}

	table_init(&engine->contexts, TP_CONTEXT_LIMIT);
	table_init(&engine->keys, TP_KEY_LIMIT);
	table_init(&engine->cqs, TP_CQ_LIMIT);
	table_init(&engine->srqs, TP_SRQ_LIMIT);
	table_init(&engine->qps, TP_QP_LIMIT);
	table_init(&engine->eecs, TP_EEC_LIMIT);
	table_init(&engine->dms, TP_DM_LIMIT);
	engine->dm_left = TP_DM_SIZE;
	engine->budget = TP_BUDGET;
	for (unsigned int i = 0; i < TP_MCAST_BUCKETS; i++)
		list_init(&engine->mcast[i]);
	engine->nr_mcast_groups = 0;
	engine->last_serial = 0;

	list_init(&engine->holders);
	list_init(&engine->backlog);
	task_init(&engine->backlog_task, run_backlog);
	return 0;
}

static void destroy_all(struct tp_engine *engine, struct table *table,
			int (*destroy)(struct tp_engine *, u32))
{
	for (u32 number = 0; table_next(table, &number); number++)
		destroy(engine, number);
}

void tp_engine_reset(struct tp_engine *engine)
{
	struct tp_cq *cq;

	/* The host may be gone, so its memory must not be written. */
	tp_whims_end_holds(engine, false);
	for (u32 number = 0; (cq = table_next(&engine->cqs, &number)); number++)
		cq->overrun = true;

	destroy_all(engine, &engine->qps, tp_qp_destroy);
	destroy_all(engine, &engine->eecs, tp_eec_destroy);
	destroy_all(engine, &engine->srqs, tp_srq_destroy);
	destroy_all(engine, &engine->cqs, tp_cq_destroy);
	/* The first pass leaves the regions that had windows. */
	destroy_all(engine, &engine->keys, tp_key_destroy);
	destroy_all(engine, &engine->keys, tp_key_destroy);
	destroy_all(engine, &engine->dms, tp_dm_destroy);
	assert(engine->budget == TP_BUDGET);

	for (unsigned int i = 0; i < engine->nr_ports; i++)
		memset(engine->ports[i].stats, 0, sizeof(engine->ports->stats));
	task_cancel(&engine->backlog_task);
}

void tp_engine_cleanup(struct tp_engine *engine)
{
	tp_engine_reset(engine);
	table_clear(&engine->dms);
	table_clear(&engine->eecs);
	table_clear(&engine->qps);
	table_clear(&engine->srqs);
	table_clear(&engine->cqs);
	table_clear(&engine->keys);
	table_clear(&engine->contexts);
	free(engine->ports);
}
