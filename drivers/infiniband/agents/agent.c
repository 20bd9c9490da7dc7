// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The agents of a node: which of them run, their state, time and events. */
#include "class.h"

static const struct agent_class *const agent_required[IBA_NR_AGENTS] = {
	[IBA_AGENT_SMA] = &agent_sma,
	[IBA_AGENT_PMA] = &agent_pma,
	[IBA_AGENT_BMA] = &agent_bma,
	[IBA_AGENT_CCA] = &agent_cca,
};

const struct agent_class *agent_class_of(const struct agent_node *node,
					 enum iba_agent agent)
{
	if (node->agents & ~IBA_AGENTS_REQUIRED & BIT(agent))
		return node->optional[agent];
	return agent_required[agent];
}

const struct agent_class *agent_find_class(const struct agent_node *node,
					   u8 mgmt_class)
{
	const struct agent_class *class;

	if (mgmt_class == IBA_CLASS_DIRECTED)
		return &agent_sma;

	for (unsigned int i = 0; i < IBA_NR_AGENTS; i++)
		for (class = agent_class_of(node, i); class;
		     class = class->next)
			if (class->mgmt_class == mgmt_class)
				return class;
	return NULL;
}

static unsigned int agent_nr_end_ports(const struct agent_node *node)
{
	return agent_is_switch(node) ? 1 : node->nr_ports;
}

static void agent_free_port_state(struct agent_port_state *state)
{
	if (!state)
		return;

	for (unsigned int i = 0; i < IBA_NR_AGENTS; i++) {
		if (state->agents[i])
			agent_free_notices(state->agents[i]->notices);
		agent_free(state->agents[i]);
	}
	agent_free_notices(state->traps);
	agent_free(state);
}

void agent_reset(struct agent_node *node)
{
	for (unsigned int i = 0; i < agent_nr_end_ports(node); i++) {
		struct agent_port *end = &node->ports[i];

		agent_free_port_state(end->state);
		*end = (struct agent_port){ .capabilities = end->capabilities };
	}
	node->port_state_change = true;
	node->led = false;
	node->alarms = 0;
}

int agent_init(struct agent_node *node)
{
	node->ports =
		agent_zalloc(agent_nr_end_ports(node) * sizeof(*node->ports));
	if (!node->ports)
		return -ENOMEM;

	node->notify = agent_issue;
	agent_reset(node);
	return 0;
}

void agent_cleanup(struct agent_node *node)
{
	if (!node->ports)
		return;

	agent_reset(node);
	agent_free(node->ports);
	node->ports = NULL;
}

struct agent_state *agent_peek(const struct agent_node *node, u8 port,
			       enum iba_agent agent)
{
	struct agent_port_state *state = agent_port(node, port)->state;

	return state ? state->agents[agent] : NULL;
}

struct agent_state *agent_state(struct agent_node *node, u8 port,
				enum iba_agent agent)
{
	struct agent_port *end = agent_port(node, port);
	struct agent_state **state;

	if (!end->state)
		end->state = agent_zalloc(sizeof(*end->state));
	if (!end->state)
		return NULL;

	state = &end->state->agents[agent];
	if (!*state)
		*state = agent_zalloc(sizeof(**state) +
				      agent_class_of(node, agent)->data_size);
	return *state;
}

struct agent_ports agent_visible_ports(const struct agent_call *call)
{
	if (call->port == AGENT_ANNEX_PORT)
		return (struct agent_ports){ call->port, call->port };
	return (struct agent_ports){ 1, min_t(u8, call->node->nr_ports,
					      AGENT_ANNEX_PORT - 1) };
}

int agent_named_port(const struct agent_call *call, u32 number)
{
	struct agent_ports ports = agent_visible_ports(call);

	if (!number || number == call->port)
		return call->port;
	if (number > ports.last - ports.first + 1)
		return -EINVAL;
	return (int)(ports.first + number - 1);
}

u64 agent_port_guid(struct agent_node *node, u8 port)
{
	__be64 guids[IBA_GUIDS_PER_BLOCK] = {};

	if (node->ops->read_table(node, IBA_TABLE_GUID,
				  agent_end_port(node, port), 0, guids))
		return 0;
	return be64_to_cpu(guids[0]);
}

u32 agent_capabilities(const struct agent_node *node, u8 port)
{
	u32 mask = node->capabilities | agent_port(node, port)->capabilities;

	for (unsigned int i = 0; i < IBA_NR_AGENTS; i++)
		if (agent_class_of(node, i))
			mask |= agent_class_of(node, i)->port_capability;
	if (agent_is_switch(node))
		mask |= IBA_CAP_SWITCH_PKEY_TRAP | IBA_CAP_MULTICAST_TOP;
	else
		mask |= IBA_CAP_CLIENT_REREGISTER;
	return mask;
}

static u64 agent_run_port(struct agent_node *node, u8 port, u64 now)
{
	struct agent_port *end = agent_port(node, port);
	u64 next = agent_key_run(&end->mkey, now);
	u64 due;

	if (!end->state)
		return next;

	for (unsigned int i = 0; i < IBA_NR_AGENTS; i++) {
		const struct agent_class *class = agent_class_of(node, i);
		struct agent_state *state = end->state->agents[i];

		if (!state || !class || !class->run)
			continue;
		due = class->run(node, port, state->data, now);
		next = min(next, due);
	}
	due = agent_run_traps(node, port, now);
	return min(next, due);
}

u64 agent_run(struct agent_node *node, u64 now)
{
	u64 next = AGENT_NEVER;

	for (unsigned int port = agent_first_end_port(node);
	     port <= agent_last_end_port(node); port++) {
		u64 due = agent_run_port(node, port, now);

		next = min(next, due);
	}
	return next;
}

bool agent_has_notices(const struct agent_node *node, u8 mgmt_class)
{
	const struct agent_class *class = agent_find_class(node, mgmt_class);

	return class &&
	       (class == &agent_sma || class->cap_mask & IBA_CPI_CAP_NOTICES);
}

static int agent_raise(struct agent_node *node, const struct agent_event *event)
{
	u8 mgmt_class = event->raise.mgmt_class;

	if (!agent_has_notices(node, mgmt_class))
		return -EOPNOTSUPP;

	agent_notify(node, event->port,
		     agent_find_class(node, mgmt_class)->agent,
		     &event->raise.notice);
	return 0;
}

int agent_event(struct agent_node *node, const struct agent_event *event)
{
	switch (event->type) {
	case AGENT_EVENT_MODULE:
	case AGENT_EVENT_DESCRIPTION:
	case AGENT_EVENT_SYSTEM_GUID:
		break;
	default:
		if (!agent_has_port(node, event->port))
			return -EINVAL;
		break;
	}

	if (event->type == AGENT_EVENT_NOTICE)
		return agent_raise(node, event);

	for (unsigned int i = 0; i < IBA_NR_AGENTS; i++) {
		const struct agent_class *class = agent_class_of(node, i);

		if (class && class->event)
			class->event(node, event);
	}
	return 0;
}

void agent_silence(struct agent_node *node, u8 mask)
{
	node->silenced = mask;
	node->ops->wake(node);
}
