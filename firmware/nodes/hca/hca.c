// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A host's card: its life, its control register, and its place in the node. */

#include <stdlib.h>

#include "nodes/hca/card.h"
#include "nodes/hca/port.h"

static __flatten void receive(struct net_port *port, const struct packet *pkt)
{
	struct hca *hca = port->context;

	tp_receive(&hca->engine, port, pkt);
}

static void resume(struct net_port *port)
{
	struct hca *hca = port->context;

	tp_resume(&hca->engine, port);
}

static const struct node_card_ops card_ops = {
	.net = { .receive = receive, .resume = resume },
	.event = hca_port_notify,
	.silence = hca_port_silence,
	.reboot = hca_port_reboot,
};

static void set_status(struct hca *hca, u32 status)
{
	hca->status = status;
	/* A host that sees the card stopped may free its memory. */
	smp_store_release(&hca->bus->regs->status, cpu_to_le32(status));
}

static bool is_running(const struct hca *hca)
{
	return hca->status == WEFT_STATUS_READY;
}

/* After this the card has no pointer into the host's memory. */
static void stop(struct hca *hca)
{
	if (!is_running(hca))
		return;
	hca_eqs_destroy(hca);
	hca_admin_stop(hca);
	tp_engine_reset(&hca->engine);
	hca_contexts_destroy(hca);
	hca_ports_enable(hca, false);
}

__cold void hca_fail(struct hca *hca, enum weft_fatal_cause cause)
{
	if (hca->status & WEFT_STATUS_FATAL)
		return;
	stop(hca);
	hca->failure = 0;
	set_status(hca,
		   WEFT_STATUS_FATAL | FIELD_PREP(WEFT_STATUS_CAUSE, cause));
	hca->bus->interrupt(hca->bus, WEFT_ADMIN_VECTOR);
}

__cold void hca_reset(struct hca *hca)
{
	stop(hca);
	hca->failure = 0;
	set_status(hca, 0);
}

static __cold void enable(struct hca *hca)
{
	hca->bus->memory.lost = false;
	if (!hca_admin_start(hca)) {
		hca_fail(hca, WEFT_FATAL_ADMIN_QUEUE);
		return;
	}
	hca_ports_enable(hca, true);
	set_status(hca, WEFT_STATUS_READY);
}

/* For a card that is not running, or is to stop. Says whether it had work. */
static noinline bool change_state(struct hca *hca, bool enabled)
{
	if (enabled != !!hca->status) {
		if (enabled)
			enable(hca);
		else
			hca_reset(hca);
		return true;
	}
	if (hca->failure)
		hca_fail(hca, hca->failure);
	return false;
}

/*
 * Work that was posted before a command gets its turn before it, as programs
 * that destroy a QP right after a send have come to expect.
 */
static noinline bool take_commands(struct hca *hca)
{
	hca_contexts_poll(hca);
	task_post(hca->engine.sched, &hca->admin_task);
	return true;
}

bool hca_poll(struct hca *hca)
{
	/* The host has set the other registers by then. */
	u32 control = le32_to_cpu(smp_load_acquire(&hca->bus->regs->control));

	if (unlikely(!(control & WEFT_CONTROL_ENABLE) || !is_running(hca) ||
		     hca->failure))
		return change_state(hca, control & WEFT_CONTROL_ENABLE);
	if (hca_admin_poll(hca))
		return take_commands(hca);
	return !timer_pending(&hca->gather_timer) && hca_contexts_poll(hca);
}

/* That the loop is awake is enough: it polls the card next. */
static void end_wait(struct timer *timer)
{
}

/*
 * A kick hands the poster's CPU to the card, for one request. So while the host
 * streams, the card asks for no kick and looks again by itself.
 */
bool hca_sleep(struct hca *hca)
{
	struct tp_engine *engine = &hca->engine;

	if (engine->streaming && hca->bus->nap_ns)
		timer_start(engine->sched, &hca->nap_timer, hca->bus->nap_ns);
	engine->streaming = false;
	return !hca->failure && !timer_pending(&hca->gather_timer) &&
	       (timer_pending(&hca->nap_timer) || hca_contexts_sleep(hca));
}

u64 hca_count_writes(const struct hca *hca)
{
	u64 count = hca->engine.cq_turns;

	for (unsigned int i = 1; i <= hca->node->agent.nr_ports; i++)
		count += link_counter(node_link(hca->node, i),
				      IBA_CNT_RCV_PACKETS);
	return count;
}

u64 hca_count_errors(const struct hca *hca)
{
	u64 count = 0;

	for (unsigned int i = 0; i < hca->node->agent.nr_ports; i++)
		count +=
			hca->engine.ports[i].stats[WEFT_STAT_ERROR_COMPLETIONS];
	return count;
}

struct hca *hca_create(struct node *node, struct hca_bus *bus, u32 version)
{
	struct hca *hca = calloc(1, sizeof(*hca));

	if (!hca)
		return NULL;
	hca->node = node;
	hca->bus = bus;
	hca->version = version;
	list_init(&hca->awake);
	timer_init(&hca->nap_timer, end_wait);
	timer_init(&hca->gather_timer, end_wait);

	hca->engine.sched = node->env->sched;
	hca->engine.bus = &bus->memory;
	hca->engine.event = hca_event;
	if (node->env->sanitize)
		hca->engine.sanitize = node->env->sanitize + 2 * node->index;
	if (tp_engine_init(&hca->engine, node_end_port(node, 1),
			   node->agent.nr_ports))
		goto free_hca;
	if (hca_ports_create(hca))
		goto cleanup_engine;
	node_set_card(node, &card_ops, hca);

	bus->regs->version = cpu_to_le32(
		FIELD_PREP(WEFT_VERSION_MAJOR, WEFT_INTERFACE_MAJOR) |
		FIELD_PREP(WEFT_VERSION_MINOR, WEFT_INTERFACE_MINOR));
	set_status(hca, 0);
	return hca;

cleanup_engine:
	tp_engine_cleanup(&hca->engine);
free_hca:
	free(hca);
	return NULL;
}

void hca_destroy(struct hca *hca)
{
	stop(hca);
	timer_stop(hca->engine.sched, &hca->nap_timer);
	timer_stop(hca->engine.sched, &hca->gather_timer);
	node_set_card(hca->node, NULL, NULL);
	hca_ports_destroy(hca);
	tp_engine_cleanup(&hca->engine);
	free(hca);
}
