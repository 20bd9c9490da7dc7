// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The driver's record of each port, and the events that its changes raise. */
#include "port.h"

/* A client that sees PORT_ACTIVE finds addresses and tables up to date. */
static const enum ib_event_type weft_event_order[] = {
	IB_EVENT_PORT_ERR,   IB_EVENT_GID_CHANGE, IB_EVENT_PKEY_CHANGE,
	IB_EVENT_LID_CHANGE, IB_EVENT_SM_CHANGE,  IB_EVENT_PORT_ACTIVE,
};

/* Returns a mask of BIT(IB_EVENT_*). */
unsigned long weft_port_changes(const struct weft_port_state *old,
				const struct weft_port_state *new)
{
	bool was_active = old->status.state == IBA_PORT_ACTIVE;
	bool is_active = new->status.state == IBA_PORT_ACTIVE;
	unsigned long events = 0;

	if (was_active && !is_active)
		events |= BIT(IB_EVENT_PORT_ERR);
	if (!was_active && is_active)
		events |= BIT(IB_EVENT_PORT_ACTIVE);
	if (old->config.lid != new->config.lid ||
	    old->config.lmc != new->config.lmc)
		events |= BIT(IB_EVENT_LID_CHANGE);
	if (old->config.sm_lid != new->config.sm_lid ||
	    old->config.sm_sl != new->config.sm_sl)
		events |= BIT(IB_EVENT_SM_CHANGE);
	if (old->config.gid_prefix != new->config.gid_prefix ||
	    memcmp(old->guids, new->guids, sizeof(old->guids)))
		events |= BIT(IB_EVENT_GID_CHANGE);
	if (memcmp(old->pkeys, new->pkeys, sizeof(old->pkeys)))
		events |= BIT(IB_EVENT_PKEY_CHANGE);
	return events;
}

void weft_port_dispatch(struct weft_ports *ports, u32 number,
			enum ib_event_type type)
{
	struct ib_event event = {
		.device = &ports->dev->ibdev,
		.element.port_num = number,
		.event = type,
	};

	if (ports->loaded)
		ib_dispatch_event(&event);
}

void weft_port_update(struct weft_ports *ports, u32 number,
		      const struct weft_port_state *state)
{
	struct weft_port *port = weft_port(ports, number);
	unsigned long events = weft_port_changes(&port->state, state);

	lockdep_assert_held(&ports->lock);

	port->state = *state;
	for (unsigned int i = 0; i < ARRAY_SIZE(weft_event_order); i++)
		if (events & BIT(weft_event_order[i]))
			weft_port_dispatch(ports, number, weft_event_order[i]);
}
