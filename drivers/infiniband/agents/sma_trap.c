// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The causes of the subnet class's traps, and what each trap says. */
#include "sma.h"

static void sma_trap_bad_mkey(struct agent_call *call, u8 port)
{
	const struct iba_smp *smp = (const struct iba_smp *)call->request->mad;
	struct iba_notice notice =
		agent_generic_notice(IBA_NOTICE_SECURITY, IBA_TRAP_BAD_MKEY);
	struct iba_trap_bad_mkey *trap = &notice.bad_mkey;

	trap->lid = cpu_to_be16(call->request->from.lid);
	trap->method = smp->hdr.method;
	trap->attr_id = smp->hdr.attr_id;
	trap->attr_mod = smp->hdr.attr_mod;
	trap->key = smp->mkey;

	if (smp->hdr.mgmt_class == IBA_CLASS_DIRECTED) {
		u8 hops = smp->hdr.hop_count;

		trap->dr_slid = smp->dr_slid;
		trap->route = IBA_ROUTE_DIRECTED;
		/* As in an SMP, the first hop is entry 1. */
		if (hops >= sizeof(trap->return_path)) {
			trap->route |= IBA_ROUTE_TRUNCATED;
			hops = sizeof(trap->return_path) - 1;
		}
		trap->route |= hops;
		memcpy(trap->return_path, smp->return_path, hops + 1);
	}
	agent_notify(call->node, port, IBA_AGENT_SMA, &notice);
}

bool sma_check_mkey(struct agent_call *call, u8 port)
{
	if (agent_key_admits(&agent_port(call->node, port)->mkey, call))
		return true;

	sma_trap_bad_mkey(call, port);
	return false;
}

static void sma_trap_local_change(struct agent_node *node, u8 port, u16 flags)
{
	struct iba_notice notice =
		agent_generic_notice(IBA_NOTICE_INFO, IBA_TRAP_LOCAL_CHANGE);

	notice.local_change = (struct iba_trap_local_change){
		.lid = cpu_to_be16(agent_lid(node, port)),
		.other = flags ? IBA_CHANGE_OTHER : 0,
		.cap_mask = cpu_to_be32(agent_capabilities(node, port)),
		.flags = cpu_to_be16(flags),
		.cap_mask2 = cpu_to_be16(AGENT_CAPABILITIES2),
	};
	agent_notify(node, port, IBA_AGENT_SMA, &notice);
}

void agent_change_capabilities(struct agent_node *node, u8 port, u32 set,
			       u32 clear)
{
	struct agent_port *end = agent_port(node, port);
	u32 before = agent_capabilities(node, port);

	end->capabilities = (end->capabilities | set) & ~clear;
	if (agent_capabilities(node, port) != before)
		sma_trap_local_change(node, port, 0);
}

static void sma_set_description(struct agent_node *node, const char *text)
{
	if (!memcmp(node->description, text, IBA_DESCRIPTION_SIZE))
		return;

	memcpy(node->description, text, IBA_DESCRIPTION_SIZE);
	for (unsigned int port = agent_first_end_port(node);
	     port <= agent_last_end_port(node); port++)
		sma_trap_local_change(node, port, IBA_CHANGED_DESCRIPTION);
}

static void sma_set_system_guid(struct agent_node *node, u64 guid)
{
	struct iba_notice notice =
		agent_generic_notice(IBA_NOTICE_INFO, IBA_TRAP_SYSTEM_GUID);

	if (node->system_guid == guid)
		return;

	node->system_guid = guid;
	notice.system_guid.guid = cpu_to_be64(guid);
	for (unsigned int port = agent_first_end_port(node);
	     port <= agent_last_end_port(node); port++) {
		notice.system_guid.lid = cpu_to_be16(agent_lid(node, port));
		agent_notify(node, port, IBA_AGENT_SMA, &notice);
	}
}

static void sma_trap_link_state(struct agent_node *node)
{
	struct iba_notice notice =
		agent_generic_notice(IBA_NOTICE_URGENT, IBA_TRAP_LINK_STATE);

	node->port_state_change = true;
	notice.link_state.lid = cpu_to_be16(agent_lid(node, 0));
	agent_notify(node, 0, IBA_AGENT_SMA, &notice);
}

static void sma_trap_threshold(struct agent_node *node, u8 port, u16 trap)
{
	struct iba_notice notice =
		agent_generic_notice(IBA_NOTICE_URGENT, trap);

	notice.port.lid = cpu_to_be16(agent_lid(node, port));
	notice.port.port = agent_public_port(port);
	agent_notify(node, port, IBA_AGENT_SMA, &notice);
}

static __be32 sma_sl_and_qp(const struct agent_violation *packet)
{
	return cpu_to_be32(FIELD_PREP(IBA_TRAP_SL, packet->sl) |
			   FIELD_PREP(IBA_TRAP_QP, packet->src_qp));
}

static void sma_trap_switch_bad_pkey(struct agent_node *node,
				     const struct agent_event *event)
{
	const struct agent_violation *packet = &event->violation;
	struct iba_notice notice = agent_generic_notice(
		IBA_NOTICE_SECURITY, IBA_TRAP_SWITCH_BAD_PKEY);
	u16 valid = IBA_VALID_LIDS_PKEY_SL | IBA_VALID_DEST_QP;

	if (packet->src_qp)
		valid |= IBA_VALID_SRC_QP;
	if (packet->dgid.prefix)
		valid |= IBA_VALID_GIDS;

	notice.switch_bad_pkey = (struct iba_trap_switch_bad_pkey){
		.valid = cpu_to_be16(valid),
		.slid = cpu_to_be16(packet->slid),
		.dlid = cpu_to_be16(packet->dlid),
		.pkey = cpu_to_be16(packet->key),
		.sl_src_qp = sma_sl_and_qp(packet),
		.dest_qp = cpu_to_be32(packet->dest_qp),
		.sgid = packet->sgid,
		.dgid = packet->dgid,
		.switch_lid = cpu_to_be16(agent_lid(node, 0)),
		.port = event->port,
	};
	agent_notify(node, 0, IBA_AGENT_SMA, &notice);
}

static void sma_trap_bad_key(struct agent_node *node,
			     const struct agent_event *event)
{
	const struct agent_violation *packet = &event->violation;
	struct agent_port *end = agent_port(node, event->port);
	bool pkey = event->type == AGENT_EVENT_BAD_PKEY;
	struct iba_notice notice = agent_generic_notice(
		IBA_NOTICE_SECURITY,
		pkey ? IBA_TRAP_BAD_PKEY : IBA_TRAP_BAD_QKEY);

	agent_count(pkey ? &end->pkey_violations : &end->qkey_violations,
		    1 + packet->repeats);
	notice.bad_key = (struct iba_trap_bad_key){
		.slid = cpu_to_be16(packet->slid),
		.dlid = cpu_to_be16(packet->dlid),
		.key = cpu_to_be32(packet->key),
		.sl_src_qp = sma_sl_and_qp(packet),
		.dest_qp = cpu_to_be32(packet->dest_qp),
		.sgid = packet->sgid,
		.dgid = packet->dgid,
	};
	agent_notify(node, event->port, IBA_AGENT_SMA, &notice);
}

struct agent_violation_counts agent_violations(const struct agent_node *node,
					       u8 port)
{
	const struct agent_port *end = agent_port(node, port);

	return (struct agent_violation_counts){
		.mkey = end->mkey.violations,
		.pkey = end->pkey_violations,
		.qkey = end->qkey_violations,
	};
}

void sma_event(struct agent_node *node, const struct agent_event *event)
{
	bool external = agent_end_port(node, event->port) != event->port;

	switch (event->type) {
	case AGENT_EVENT_LINK:
		if (external)
			sma_trap_link_state(node);
		break;
	case AGENT_EVENT_ACTIVE:
		agent_review_traps(node, event->port);
		break;
	case AGENT_EVENT_LINK_INTEGRITY:
		sma_trap_threshold(node, event->port, IBA_TRAP_LINK_INTEGRITY);
		break;
	case AGENT_EVENT_BUFFER_OVERRUN:
		sma_trap_threshold(node, event->port, IBA_TRAP_BUFFER_OVERRUN);
		break;
	case AGENT_EVENT_FLOW_WATCHDOG:
		sma_trap_threshold(node, event->port, IBA_TRAP_FLOW_WATCHDOG);
		break;
	case AGENT_EVENT_BAD_PKEY:
		if (external)
			sma_trap_switch_bad_pkey(node, event);
		else
			sma_trap_bad_key(node, event);
		break;
	case AGENT_EVENT_BAD_QKEY:
		sma_trap_bad_key(node, event);
		break;
	case AGENT_EVENT_DESCRIPTION:
		sma_set_description(node, event->description);
		break;
	case AGENT_EVENT_SYSTEM_GUID:
		sma_set_system_guid(node, event->system_guid);
		break;
	default:
		break;
	}
}
