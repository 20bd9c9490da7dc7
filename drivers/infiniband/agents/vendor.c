// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The vendor agent: Weft's own class, with its notice of link changes. */
#include <iba/vendor.h>

#include "class.h"

static void vendor_event(struct agent_node *node,
			 const struct agent_event *event)
{
	struct iba_notice notice = { .generic_type = IBA_NOTICE_INFO };
	struct iba_vendor_link_notice link = {
		.port = agent_public_port(event->port),
	};
	struct iba_port_status status;
	struct iba_port_config config;

	if (event->type != AGENT_EVENT_LINK ||
	    node->ops->get_port(node, event->port, &status, &config))
		return;

	link.phys_state = status.phys_state;
	if (status.phys_state == IBA_PHYS_LINK_UP) {
		link.width = status.width;
		link.speed = cpu_to_be16(status.speed);
	}
	memcpy(notice.details, &link, sizeof(link));
	agent_notify(node, event->port, IBA_AGENT_VENDOR, &notice);
}

const struct agent_class agent_vendor = {
	.agent = IBA_AGENT_VENDOR,
	.mgmt_class = IBA_CLASS_VENDOR,
	.cap_mask = IBA_CPI_CAP_TRAPS | IBA_CPI_CAP_NOTICES,
	.port_capability = IBA_CAP_VENDOR_CLASS,
	.event = vendor_event,
};
