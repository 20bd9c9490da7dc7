// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Tells the host what the node's own agents would have been told. */
#include <stdlib.h>

#include <weft/port.h>

#include "nodes/hca/card.h"
#include "nodes/hca/port.h"

#define VIOLATION_PERIOD NSEC_PER_MSEC

/* Packets with bad keys come as fast as any; one event stands for many. */
struct violation_latch {
	struct weft_violation first;
	bool full;
};

struct hca_ports {
	struct hca *hca;
	struct timer report;
	struct violation_latch latches[][2]; /* by port: P_Key, Q_Key */
};

static void report_violations(struct timer *timer)
{
	struct hca_ports *ports = container_of(timer, struct hca_ports, report);
	struct hca *hca = ports->hca;

	for (unsigned int i = 0; i < hca->node->agent.nr_ports; i++) {
		for (unsigned int qkey = 0; qkey < 2; qkey++) {
			struct violation_latch *latch =
				&ports->latches[i][qkey];

			if (latch->full)
				hca_port_event(hca,
					       WEFT_EVENT_PORT_BAD_PKEY + qkey,
					       i + 1, &latch->first,
					       sizeof(latch->first));
			latch->full = false;
		}
	}
}

static void latch_violation(struct hca *hca, const struct agent_event *event)
{
	const struct agent_violation *packet = &event->violation;
	bool qkey = event->type == AGENT_EVENT_BAD_QKEY;
	struct hca_ports *ports = hca->ports;
	struct violation_latch *latch = &ports->latches[event->port - 1][qkey];

	if (latch->full) {
		u32 total = le16_to_cpu(latch->first.repeats) + 1U +
			    packet->repeats;

		latch->first.repeats = cpu_to_le16(min(total, U16_MAX));
		return;
	}

	latch->full = true;
	latch->first = (struct weft_violation){
		.sgid = packet->sgid,
		.dgid = packet->dgid,
		.key = cpu_to_le32(packet->key),
		.src_qp = cpu_to_le32(packet->src_qp),
		.dest_qp = cpu_to_le32(packet->dest_qp),
		.slid = cpu_to_le16(packet->slid),
		.dlid = cpu_to_le16(packet->dlid),
		.repeats = cpu_to_le16(packet->repeats),
		.sl = packet->sl,
	};
	if (!timer_pending(&ports->report))
		timer_start(hca->node->env->sched, &ports->report,
			    VIOLATION_PERIOD);
}

static void forward_notice(struct hca *hca, const struct agent_event *event)
{
	struct weft_raise raise = {
		.mgmt_class = event->raise.mgmt_class,
		.notice = event->raise.notice,
	};

	hca_port_event(hca, WEFT_EVENT_PORT_NOTICE, event->port, &raise,
		       sizeof(raise));
}

void hca_port_notify(struct node *node, const struct agent_event *event)
{
	static const u8 plain_events[AGENT_NR_EVENTS] = {
		[AGENT_EVENT_LINK] = WEFT_EVENT_PORT_LINK,
		[AGENT_EVENT_ACTIVE] = WEFT_EVENT_PORT_ACTIVE,
		[AGENT_EVENT_LINK_INTEGRITY] = WEFT_EVENT_PORT_INTEGRITY,
		[AGENT_EVENT_BUFFER_OVERRUN] = WEFT_EVENT_PORT_OVERRUN,
		[AGENT_EVENT_FLOW_WATCHDOG] = WEFT_EVENT_PORT_WATCHDOG,
	};
	struct hca *hca = node->card;

	if (event->type == AGENT_EVENT_MODULE) {
		hca_port_event(hca, WEFT_EVENT_MODULE, 0, NULL, 0);
	} else if (event->type == AGENT_EVENT_DESCRIPTION) {
		memcpy(node->agent.description, event->description,
		       sizeof(event->description));
		hca_port_event(hca, WEFT_EVENT_NODE, 0, NULL, 0);
	} else if (event->type == AGENT_EVENT_SYSTEM_GUID) {
		node->agent.system_guid = event->system_guid;
		hca_port_event(hca, WEFT_EVENT_NODE, 0, NULL, 0);
	} else if (!node_has_port(node, event->port)) {
		return;
	} else if (plain_events[event->type]) {
		hca_port_event(hca, plain_events[event->type], event->port,
			       NULL, 0);
	} else if (event->type == AGENT_EVENT_NOTICE) {
		forward_notice(hca, event);
	} else {
		latch_violation(hca, event);
	}
}

void hca_port_silence(struct node *node, u8 agents)
{
	hca_port_event(node->card, WEFT_EVENT_NODE, 0, NULL, 0);
}

void hca_port_reboot(struct node *node)
{
	hca_port_event(node->card, WEFT_EVENT_NODE_RESET, 0, NULL, 0);
}

void hca_ports_enable(struct hca *hca, bool on)
{
	struct hca_ports *ports = hca->ports;

	node_set_power(hca->node, on);
	if (on)
		return;

	node_reset(hca->node);
	memset(ports->latches, 0,
	       hca->node->agent.nr_ports * sizeof(ports->latches[0]));
}

int hca_ports_create(struct hca *hca)
{
	struct hca_ports *ports;

	ports = calloc(1, sizeof(*ports) + hca->node->agent.nr_ports *
						   sizeof(ports->latches[0]));
	if (!ports)
		return -ENOMEM;

	ports->hca = hca;
	timer_init(&ports->report, report_violations);
	hca->ports = ports;
	return 0;
}

void hca_ports_destroy(struct hca *hca)
{
	timer_stop(hca->node->env->sched, &hca->ports->report);
	free(hca->ports);
	hca->ports = NULL;
}
