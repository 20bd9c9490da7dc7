// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Takes a MAD to its agent's handler, and makes the reply. */
#include <weft/why.h>

#include "class.h"

static const struct agent_attribute agent_common_attributes[] = {
	{ IBA_ATTR_CLASS_PORT_INFO, agent_get_class_port_info,
	  agent_set_class_port_info },
	{ IBA_ATTR_NOTICE, agent_get_notice, agent_set_notice },
	{}
};

static const struct agent_attribute agent_read_only_attributes[] = {
	{ IBA_ATTR_CLASS_PORT_INFO, agent_get_class_port_info, NULL },
	{}
};

static bool agent_is_get_or_set(const struct iba_mad_hdr *hdr)
{
	return hdr->method == IBA_METHOD_GET || hdr->method == IBA_METHOD_SET;
}

bool agent_wants(const struct agent_node *node, const struct iba_mad_hdr *hdr)
{
	if (!node->hosted && agent_is_get_or_set(hdr))
		return true;

	/* These are for managers and their subscribers. */
	if (hdr->method & IBA_METHOD_RESPONSE ||
	    hdr->method == IBA_METHOD_TRAP ||
	    hdr->method == IBA_METHOD_REPORT ||
	    hdr->attr_id == cpu_to_be16(IBA_ATTR_INFORM_INFO))
		return false;

	return agent_find_class(node, hdr->mgmt_class);
}

static const struct agent_attribute *
agent_search(const struct agent_attribute *attribute, u16 id)
{
	for (; attribute && attribute->get; attribute++)
		if (attribute->id == id)
			return attribute;
	return NULL;
}

static int agent_open_data(struct agent_call *call)
{
	struct agent_state *state;

	if (!call->class->data_size)
		return 0;
	state = agent_state(call->node, call->port, call->class->agent);
	if (!state)
		return -ENOMEM;
	call->data = state->data;
	return 0;
}

static int agent_get_or_set(struct agent_call *call, bool set)
{
	const struct agent_attribute *attribute;
	int set_result = 0;
	int result;

	attribute = agent_search(call->class->attributes, call->attribute);
	if (attribute && agent_open_data(call))
		return -ENOMEM;
	if (!attribute && call->class->cap_mask & IBA_CPI_CAP_NOTICES)
		attribute =
			agent_search(agent_common_attributes, call->attribute);
	if (!attribute && call->class->has_port_info)
		attribute = agent_search(agent_read_only_attributes,
					 call->attribute);
	attribute = attribute ?: &call->class->other;
	if (!attribute->get || (set && !attribute->set))
		return IBA_STATUS_BAD_ATTRIBUTE;

	if (set)
		set_result = attribute->set(call);
	if (set_result == AGENT_NO_REPLY)
		return set_result;
	result = attribute->get(call);
	return set_result ? set_result : result;
}

/* Starts the reply as a copy of the request without its attribute. */
static void agent_begin_reply(struct agent_call *call)
{
	const struct iba_mad *mad = call->request->mad;
	unsigned int offset = iba_mad_data_offset(mad->hdr.mgmt_class);
	struct iba_mad *reply = call->reply;

	*reply = *mad;
	call->in = (const u8 *)mad + offset;
	call->out = (u8 *)reply + offset;
	memset(call->out, 0,
	       iba_class_is_subnet(mad->hdr.mgmt_class) ?
		       IBA_SMP_DATA_SIZE :
		       IBA_MAD_SIZE - offset);

	if (agent_is_get_or_set(&mad->hdr))
		reply->hdr.method = IBA_METHOD_GET_RESP;
	else if (mad->hdr.method != IBA_METHOD_SEND)
		reply->hdr.method |= IBA_METHOD_RESPONSE;
}

static enum agent_verdict agent_ignore(struct agent_node *node, u16 reason)
{
	node->ignored_for = reason;
	return AGENT_CONSUME;
}

static enum agent_verdict agent_end_reply(struct agent_call *call, int result)
{
	struct iba_mad_hdr *hdr = &call->reply->hdr;

	if (result == AGENT_NO_REPLY)
		return AGENT_CONSUME;

	if (result < 0)
		result = result == -EINVAL ? IBA_STATUS_BAD_VALUE :
					     IBA_STATUS_BUSY;
	if (hdr->mgmt_class == IBA_CLASS_DIRECTED)
		result |= IBA_SMP_RETURNING;
	hdr->status = cpu_to_be16(result);
	return AGENT_REPLY;
}

static enum agent_verdict agent_serve(struct agent_call *call)
{
	const struct iba_mad_hdr *hdr = &call->request->mad->hdr;
	const struct agent_class *class = call->class;
	int result;

	if (hdr->base_version != IBA_MAD_BASE_VERSION ||
	    hdr->class_version != agent_class_version(class))
		return agent_end_reply(call, agent_is_get_or_set(hdr) ?
						     IBA_STATUS_BAD_VERSION :
						     AGENT_NO_REPLY);

	if (class->admit && !class->admit(call))
		return agent_ignore(call->node, WEFT_WHY_MANAGEMENT_KEY);

	/* A subnet manager on this port is behind the port's M_Key too. */
	if (class == &agent_sma && call->attribute == IBA_ATTR_SM_INFO &&
	    call->node->hosted)
		return AGENT_PASS;

	switch (hdr->method) {
	case IBA_METHOD_GET:
	case IBA_METHOD_SET:
		result = agent_get_or_set(call, hdr->method == IBA_METHOD_SET);
		break;
	case IBA_METHOD_SEND:
		if (!class->send)
			return AGENT_CONSUME;
		/* If this fails, the reply still needs the class's marks. */
		agent_open_data(call);
		result = class->send(call);
		break;
	case IBA_METHOD_TRAP_REPRESS:
		/* Software on the host may have sent the trap. */
		return agent_repress(call) ? AGENT_CONSUME : AGENT_PASS;
	default:
		result = IBA_STATUS_BAD_METHOD;
		break;
	}
	return agent_end_reply(call, result);
}

enum agent_verdict agent_process(struct agent_node *node,
				 const struct agent_request *request,
				 struct iba_mad *reply)
{
	const struct iba_mad_hdr *hdr = &request->mad->hdr;
	struct agent_call call = {
		.node = node,
		.request = request,
		.reply = reply,
		.port = agent_end_port(node, request->port),
	};

	node->ignored_for = 0;
	if (request->length < IBA_MAD_SIZE ||
	    !agent_has_port(node, request->port))
		return AGENT_CONSUME;
	if (!agent_wants(node, hdr))
		return AGENT_PASS;

	call.class = agent_find_class(node, hdr->mgmt_class);
	call.attribute = be16_to_cpu(hdr->attr_id);
	call.modifier = be32_to_cpu(hdr->attr_mod);
	agent_begin_reply(&call);

	if (!call.class ||
	    (call.class->foreign && call.class->foreign(&call))) {
		if (node->hosted || !agent_is_get_or_set(hdr))
			return AGENT_PASS;
		return agent_end_reply(&call, IBA_STATUS_BAD_ATTRIBUTE);
	}
	if (node->silenced & BIT(call.class->agent) && !request->trusted)
		return agent_ignore(node, WEFT_WHY_AGENT_SILENCED);
	return agent_serve(&call);
}
