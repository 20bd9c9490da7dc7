// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Contexts and their doorbell pages: polling them, and going to sleep. */

#include <stdlib.h>

#include <weft/doorbell.h>

#include "nodes/hca/card.h"
#include "transport/ring.h"

/* Doorbells that one context may ring before the next has its turn. */
#define TURN_DOORBELLS 64

/* A context that is quiet for this long sleeps, even if the card does not. */
#define QUIET_TIME NSEC_PER_SEC

/* Looking at every queue takes long, and a program can ask for it at will. */
#define RESCAN_INTERVAL NSEC_PER_MSEC

struct hca_context {
	struct tp_context queues;
	struct list awake_node;
	struct weft_doorbell_page *page;
	u32 consumer;
	u32 overflows;
	u32 sleeps;
	bool rung; /* lately */
	struct hca *hca;
	struct timer rescan_timer;
	struct task rescan_task;
};

static struct hca_context *find(const struct hca *hca, u32 number)
{
	struct tp_context *queues = table_get(&hca->engine.contexts, number);

	return queues ? container_of(queues, struct hca_context, queues) : NULL;
}

static void wake(struct hca_context *context)
{
	if (list_linked(&context->awake_node))
		return;
	WRITE_ONCE(context->page->asleep, 0);
	context->rung = true;
	list_add_tail(&context->awake_node, &context->hca->awake);
}

static inline bool has_rung(const struct hca_context *context)
{
	return tp_ring_count(&context->page->producer) != context->consumer ||
	       tp_ring_count(&context->page->overflows) != context->overflows;
}

static bool try_to_sleep(struct hca_context *context)
{
	context->sleeps = context->sleeps + 1 ?: 1;
	WRITE_ONCE(context->page->asleep, cpu_to_le32(context->sleeps));
	/* Pairs with the host's, between ringing and reading the flag. */
	smp_mb();
	if (has_rung(context)) {
		WRITE_ONCE(context->page->asleep, 0);
		return false;
	}
	list_del(&context->awake_node);
	return true;
}

/* A few in each turn: else the page would overflow again meanwhile, for ever. */
static void rescan_more(struct task *task)
{
	struct hca_context *context =
		container_of(task, struct hca_context, rescan_task);

	if (tp_doorbell_more(&context->queues, TURN_DOORBELLS))
		task_post(context->hca->engine.sched, task);
}

static void rescan(struct timer *timer)
{
	struct hca_context *context =
		container_of(timer, struct hca_context, rescan_timer);
	struct tp_engine *engine = &context->hca->engine;
	u32 number;

	tp_doorbell_all(engine, &context->queues);
	rescan_more(&context->rescan_task);
	if (!context->queues.privileged)
		return;
	for (number = 0; table_next(&engine->contexts, &number); number++)
		wake(find(context->hca, number));
}

/*
 * Each look takes cache lines from the poster's CPU, which then waits to get
 * them back. A card that keeps in step with a burst would cause that at each post.
 */
static void let_gather(struct hca *hca)
{
	if (hca->bus->gather_ns && !timer_pending(&hca->gather_timer))
		timer_start(hca->engine.sched, &hca->gather_timer,
			    hca->bus->gather_ns);
}

static void ring(struct hca_context *context, u32 entry)
{
	u32 number = FIELD_GET(WEFT_DOORBELL_NUMBER, entry);
	u8 kind = FIELD_GET(WEFT_DOORBELL_KIND, entry);
	struct hca *hca = context->hca;

	if (kind != WEFT_DOORBELL_CONTEXT) {
		if (tp_doorbell(&hca->engine, &context->queues, kind, number))
			let_gather(hca);
	} else if (context->queues.privileged && find(hca, number)) {
		wake(find(hca, number));
	}
}

static noinline __flatten void take_turn(struct hca_context *context)
{
	struct weft_doorbell_page *page = context->page;
	u32 waiting = tp_ring_count(&page->producer) - context->consumer;
	u32 overflows = tp_ring_count(&page->overflows);
	struct sched *sched = context->hca->engine.sched;
	bool lost = overflows != context->overflows;
	u64 previous = U64_MAX;

	if (unlikely(waiting > WEFT_DOORBELL_ENTRIES)) {
		context->consumer += waiting;
		waiting = 0;
		lost = true;
	}
	if (unlikely(lost) && !timer_pending(&context->rescan_timer))
		timer_start(sched, &context->rescan_timer, RESCAN_INTERVAL);
	context->overflows = overflows;

	for (u32 n = min_t(u32, waiting, TURN_DOORBELLS); n; n--) {
		u32 slot = context->consumer++ % WEFT_DOORBELL_ENTRIES;
		u32 entry = le32_to_cpu(READ_ONCE(page->entries[slot]));

		/* No task has run since, so to ring again would add nothing. */
		if (entry != previous)
			ring(context, entry);
		previous = entry;
	}
	/* The host may now reuse the entries. */
	smp_store_release(&page->consumer, cpu_to_le32(context->consumer));
	/* Pairs with the host's. The queues' tasks read their records later. */
	smp_mb();
	context->rung = true;
}

static __cold void rest_quiet_contexts(struct hca *hca)
{
	struct hca_context *context, *next;

	list_for_each_entry_safe(context, next, &hca->awake, awake_node) {
		if (!context->rung)
			try_to_sleep(context);
		context->rung = false;
	}
	hca->next_rest = hca->engine.sched->now + QUIET_TIME;
}

bool hca_contexts_poll(struct hca *hca)
{
	struct hca_context *context = hca->driver;
	bool busy = false;

	/* Its kick is a register write, which only wakes this process. */
	if (context && !list_linked(&context->awake_node) && has_rung(context))
		wake(context);

	/* A context that one of these wakes joins the end, and has its turn. */
	list_for_each_entry(context, &hca->awake, awake_node) {
		if (has_rung(context)) {
			take_turn(context);
			busy = true;
		}
	}
	if (unlikely(hca->engine.sched->now >= hca->next_rest))
		rest_quiet_contexts(hca);
	return busy;
}

bool hca_contexts_sleep(struct hca *hca)
{
	struct hca_context *context, *next;

	list_for_each_entry_safe(context, next, &hca->awake, awake_node)
		if (!try_to_sleep(context))
			return false;
	return true;
}

int hca_context_create(struct hca *hca, u32 number,
		       const struct weft_create_context *in)
{
	u64 addr = le64_to_cpu(in->doorbell_page);
	struct weft_doorbell_page *page;
	struct hca_context *context;
	int err;

	page = bus_ptr(&hca->bus->memory, addr, sizeof(*page));
	if (!page || addr % sizeof(*page))
		return -EINVAL;
	context = calloc(1, sizeof(*context));
	if (!context)
		return -ENOMEM;
	err = table_insert(&hca->engine.contexts, number, &context->queues);
	if (err) {
		free(context);
		return err;
	}

	tp_context_init(&context->queues, number == WEFT_DRIVER_CONTEXT);
	list_init(&context->awake_node);
	timer_init(&context->rescan_timer, rescan);
	task_init(&context->rescan_task, rescan_more);
	context->page = page;
	page->sanitize = cpu_to_le32(hca->engine.sanitize);
	context->hca = hca;
	if (context->queues.privileged)
		hca->driver = context;
	wake(context);
	return 0;
}

int hca_context_destroy(struct hca *hca, u32 number)
{
	struct hca_context *context = find(hca, number);

	if (!context)
		return -ENOENT;
	if (!list_empty(&context->queues.qps) ||
	    !list_empty(&context->queues.unrung) ||
	    !list_empty(&context->queues.cqs))
		return -EBUSY;

	if (context == hca->driver)
		hca->driver = NULL;
	timer_stop(hca->engine.sched, &context->rescan_timer);
	task_cancel(&context->rescan_task);
	list_del(&context->awake_node);
	table_remove(&hca->engine.contexts, number);
	free(context);
	return 0;
}

void hca_contexts_destroy(struct hca *hca)
{
	u32 number;

	for (number = 0; table_next(&hca->engine.contexts, &number); number++)
		hca_context_destroy(hca, number);
}
