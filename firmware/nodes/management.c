// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The agents' operations, carried out on a node's layers. */

#include "nodes/management.h"

#include <stdlib.h>

#include "link/arbiter.h"
#include "network/switch.h"

/* A host needs this long to send the reply to a Set that ends its link. */
#define HOST_REPLY_NS (50 * NSEC_PER_MSEC)

#define VL_ARB_BLOCKS 4
#define VL_ARB_HIGH 2 /* the first block of the high table */

struct outgoing_mad {
	struct list link;
	struct node_envelope envelope;
	struct iba_mad mad;
};

static struct node *to_node(struct agent_node *agent)
{
	return container_of(agent, struct node, agent);
}

static bool is_end_port(const struct node *node, u8 port)
{
	return node_is_switch(node) ? !port : node_has_port(node, port);
}

static int get_port(struct agent_node *agent, u8 port,
		    struct iba_port_status *status,
		    struct iba_port_config *config)
{
	const struct link_port *link = node_link(to_node(agent), port);

	*status = link->status;
	*config = link->config;
	return 0;
}

static int set_port(struct agent_node *agent, u8 port,
		    const struct iba_port_config *config)
{
	struct node *node = to_node(agent);

	if (is_end_port(node, port))
		net_configure(node_end_port(node, port), config);
	else
		link_configure(node_link(node, port), config);
	return 0;
}

static void apply_phys_states(struct timer *timer)
{
	struct node *node = container_of(timer, struct node, phys_timer);
	struct link_port *link;

	node_for_each_link(link, node) {
		u8 phys_state = link->next_phys;

		link->next_phys = IBA_PHYS_NO_CHANGE;
		if (phys_state)
			link_set_phys_state(link, phys_state);
	}
}

static int set_state(struct agent_node *agent, u8 port, u8 state, u8 phys_state)
{
	struct node *node = to_node(agent);
	struct link_port *link = node_link(node, port);
	int err;

	if (phys_state > IBA_PHYS_DISABLED)
		return -EINVAL;
	/* A base port 0 has no states to go through. */
	if (link->internal && !node->sw->caps.enhanced_port0)
		return 0;
	if (!phys_state)
		return link_set_state(link, state);

	err = state == IBA_PORT_DOWN ? 0 : link_set_state(link, state);
	if (err)
		return err;
	if (link_is_up(link)) {
		link->next_phys = phys_state;
		timer_start(node->env->sched, &node->phys_timer,
			    node->card_ops ? HOST_REPLY_NS : 0);
	} else {
		link->next_phys = IBA_PHYS_NO_CHANGE;
		link_set_phys_state(link, phys_state);
	}
	return 0;
}

/* Where a block of a table that is kept in wire order is, or NULL. */
static void *end_port_block(struct net_port *end, enum iba_table table,
			    u16 block)
{
	size_t offset = (size_t)block * IBA_BLOCK_SIZE;

	if (table == IBA_TABLE_GUID && offset < sizeof(end->guids))
		return (u8 *)end->guids + offset;
	if (table == IBA_TABLE_PKEY && offset < sizeof(end->pkeys))
		return (u8 *)end->pkeys + offset;
	return NULL;
}

static bool is_switch_table(const struct node *node, enum iba_table table,
			    u8 port)
{
	return node->sw &&
	       (table == IBA_TABLE_LINEAR || table == IBA_TABLE_MULTICAST ||
		table == IBA_TABLE_SL_TO_VL ||
		(table == IBA_TABLE_PKEY && port));
}

static int read_end_table(struct net_port *end, enum iba_table table, u16 block,
			  u8 *data)
{
	const void *from = end_port_block(end, table, block);

	if (table == IBA_TABLE_SL_TO_VL) {
		for (unsigned int sl = 0; sl < IBA_NR_SLS; sl += 2)
			*data++ = end->sl_to_vl[sl] << 4 |
				  end->sl_to_vl[sl + 1];
		return 0;
	}
	if (!from)
		return -EINVAL;
	memcpy(data, from, IBA_BLOCK_SIZE);
	return 0;
}

static int write_end_table(struct net_port *end, enum iba_table table,
			   u16 block, const u8 *data)
{
	void *to = end_port_block(end, table, block);
	__be64 port_guid = end->guids[0];

	if (table == IBA_TABLE_SL_TO_VL) {
		for (u8 sl = 0; sl < IBA_NR_SLS; sl++)
			end->sl_to_vl[sl] = sl_to_vl_entry(data, sl);
		link_forget_ways(end->link);
		return 0;
	}
	if (!to)
		return -EINVAL;
	memcpy(to, data, IBA_BLOCK_SIZE);
	end->guids[0] = port_guid;
	link_touch(end->link);
	return 0;
}

static int read_table(struct agent_node *agent, enum iba_table table, u8 port,
		      u16 block, void *data)
{
	struct node *node = to_node(agent);

	if (is_switch_table(node, table, port))
		return switch_read_table(node->sw, table, port, block, data);

	if (table == IBA_TABLE_VPD && block < IBA_VPD_BLOCKS) {
		if (node->vpd)
			memcpy(data, node->vpd[block], IBA_BLOCK_SIZE);
		return 0;
	}
	if (table == IBA_TABLE_VL_ARB && block < VL_ARB_BLOCKS &&
	    node_has_port(node, port)) {
		if (block % VL_ARB_HIGH == 0)
			arbiter_read(node_link(node, port), block, data);
		return 0;
	}
	if (!is_end_port(node, port))
		return -EINVAL;
	if (table == IBA_TABLE_CONGESTION)
		return node_read_congestion(node, port, block, data);
	return read_end_table(node_end_port(node, port), table, block, data);
}

static int write_table(struct agent_node *agent, enum iba_table table, u8 port,
		       u16 block, const void *data)
{
	struct node *node = to_node(agent);

	if (is_switch_table(node, table, port))
		return switch_write_table(node->sw, table, port, block, data);

	if (table == IBA_TABLE_VPD && block < IBA_VPD_BLOCKS) {
		node->vpd = node->vpd ?: calloc(IBA_VPD_BLOCKS, IBA_BLOCK_SIZE);
		if (!node->vpd)
			return -ENOMEM;
		memcpy(node->vpd[block], data, IBA_BLOCK_SIZE);
		return 0;
	}
	if (table == IBA_TABLE_VL_ARB && (!block || block == VL_ARB_HIGH) &&
	    node_has_port(node, port))
		return arbiter_write(node_link(node, port), block, data);
	if (!is_end_port(node, port))
		return -EINVAL;
	if (table == IBA_TABLE_CONGESTION)
		return node_write_congestion(node, port, block, data);
	return write_end_table(node_end_port(node, port), table, block, data);
}

static int read_counters(struct agent_node *agent, u8 port,
			 enum iba_counter first, unsigned int count,
			 u64 *values)
{
	const struct link_port *link = node_link(to_node(agent), port);

	if (first >= IBA_NR_COUNTERS || count > IBA_NR_COUNTERS - first)
		return -EINVAL;
	for (unsigned int i = 0; i < count; i++)
		values[i] = link_counter(link, first + i);
	return 0;
}

static int clear_counters(struct agent_node *agent, u8 port,
			  enum iba_counter first, u32 mask)
{
	struct link_port *link = node_link(to_node(agent), port);

	for (unsigned int i = first; mask && i < IBA_NR_COUNTERS;
	     i++, mask >>= 1)
		if (mask & 1)
			link_set_counter(link, i, 0);
	return 0;
}

static int get_module(struct agent_node *agent, struct iba_module *module)
{
	*module = to_node(agent)->module;
	return 0;
}

static int set_module(struct agent_node *agent, const struct iba_module *module)
{
	struct iba_module *to = &to_node(agent)->module;

	to->attention = module->attention;
	to->removal = module->removal;
	to->module_power = module->module_power;
	to->unit_power = module->unit_power;
	return 0;
}

static void get_switch(struct agent_node *agent, struct iba_switch_caps *caps,
		       struct iba_switch_config *config)
{
	*caps = to_node(agent)->sw->caps;
	*config = to_node(agent)->sw->config;
}

static void set_switch(struct agent_node *agent,
		       const struct iba_switch_config *config)
{
	switch_configure(to_node(agent)->sw, config);
}

static void wake(struct agent_node *agent)
{
	struct node *node = to_node(agent);

	task_post(node->env->sched, &node->agent_task);
}

/* An answer could come back within the send, so the send waits for a task. */
static void send_later(struct agent_node *agent, u8 port,
		       const struct agent_address *to,
		       const struct iba_mad *mad)
{
	struct outgoing_mad *out = malloc(sizeof(*out));
	struct node *node = to_node(agent);

	if (!out) {
		link_drop(node_link(node, port), DROP_NO_MEMORY, NULL);
		return;
	}
	out->envelope = (struct node_envelope){ .peer = *to, .port = port };
	out->mad = *mad;
	list_add_tail(&out->link, &node->outbox);
	wake(agent);
}

const struct agent_ops node_agent_ops = {
	.get_port = get_port,
	.set_port = set_port,
	.set_state = set_state,
	.read_table = read_table,
	.write_table = write_table,
	.read_counters = read_counters,
	.clear_counters = clear_counters,
	.get_module = get_module,
	.set_module = set_module,
	.get_switch = get_switch,
	.set_switch = set_switch,
	.send = send_later,
	.wake = wake,
};

static void empty_outbox(struct node *node, bool send)
{
	struct outgoing_mad *out, *next;
	struct list batch;

	list_init(&batch);
	list_splice_tail(&node->outbox, &batch);
	list_for_each_entry_safe(out, next, &batch, link) {
		if (send)
			node_send_mad(node, &out->envelope, &out->mad);
		free(out);
	}
}

static void run_agents(struct node *node)
{
	struct sched *sched = node->env->sched;
	u64 next = agent_run(&node->agent, sched->now);

	if (next == AGENT_NEVER)
		timer_stop(sched, &node->agent_timer);
	else
		timer_start(sched, &node->agent_timer,
			    next - min(next, sched->now));
	empty_outbox(node, true);
}

static void agent_task(struct task *task)
{
	run_agents(container_of(task, struct node, agent_task));
}

static void agent_timer(struct timer *timer)
{
	run_agents(container_of(timer, struct node, agent_timer));
}

void node_start_management(struct node *node)
{
	list_init(&node->outbox);
	task_init(&node->agent_task, agent_task);
	timer_init(&node->agent_timer, agent_timer);
	timer_init(&node->phys_timer, apply_phys_states);
}

void node_stop_management(struct node *node)
{
	task_cancel(&node->agent_task);
	timer_stop(node->env->sched, &node->agent_timer);
	timer_stop(node->env->sched, &node->phys_timer);
	empty_outbox(node, false);
}
