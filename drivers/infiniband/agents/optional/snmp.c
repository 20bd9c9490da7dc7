// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The SNMP tunnelling agent: messages in and out, in segments. */
#include <iba/snmp.h>

#include "snmp.h"

struct snmp_tunnel {
	char community[IBA_SNMP_COMMUNITY_SIZE + 1]; /* empty means "public" */
	bool started;
	u64 start_time;
	/* The message being reassembled. A new one displaces it. */
	__be64 tid;
	u16 lid;
	u8 nr_segments;
	size_t length;
	u8 request[IBA_SNMP_MAX_MESSAGE];
	u8 response[IBA_SNMP_MAX_MESSAGE];
};

static void snmp_send_segments(struct agent_call *call, const u8 *data,
			       size_t size)
{
	struct iba_snmp_mad *mad = (struct iba_snmp_mad *)call->reply;
	struct agent_address to = call->request->from;
	struct agent_node *node = call->node;

	to.qkey = IBA_QKEY_GSI;
	mad->hdr.status = 0;
	mad->source_lid = cpu_to_be16(agent_lid(node, call->port));
	for (mad->segment = 0; size; mad->segment++) {
		u32 modifier = IBA_SNMP_REPLY;

		mad->length = min(size, sizeof(mad->data));
		if (!mad->segment)
			modifier |= IBA_SNMP_FIRST;
		if (mad->length == size)
			modifier |= IBA_SNMP_LAST;
		mad->hdr.attr_mod = cpu_to_be32(modifier);
		memset(mad->data, 0, sizeof(mad->data));
		memcpy(mad->data, data, mad->length);
		node->ops->send(node, call->port, &to, call->reply);
		data += mad->length;
		size -= mad->length;
	}
}

static void snmp_serve(struct agent_call *call, struct snmp_tunnel *tunnel,
		       struct ber_reader message)
{
	struct ber_writer writer = {
		.data = tunnel->response,
		.size = sizeof(tunnel->response),
	};
	struct snmp_context context = {
		.node = call->node,
		.community = *tunnel->community ? tunnel->community : "public",
		.uptime = call->request->now - tunnel->start_time,
	};

	if (snmp_answer(&context, message, &writer))
		snmp_send_segments(call, writer.data, writer.used);
}

static int snmp_take_segment(struct agent_call *call,
			     struct snmp_tunnel *tunnel)
{
	const struct iba_snmp_mad *mad = (const void *)call->request->mad;
	struct ber_reader message = { mad->data, mad->length };
	bool first = call->modifier & IBA_SNMP_FIRST;
	bool last = call->modifier & IBA_SNMP_LAST;

	if (mad->length > sizeof(mad->data) || first != !mad->segment)
		return IBA_STATUS_BAD_VALUE;

	if (first && last) {
		snmp_serve(call, tunnel, message);
		return AGENT_NO_REPLY;
	}

	if (first) {
		tunnel->tid = mad->hdr.tid;
		tunnel->lid = call->request->from.lid;
		tunnel->nr_segments = 0;
		tunnel->length = 0;
	} else if (mad->hdr.tid != tunnel->tid ||
		   call->request->from.lid != tunnel->lid ||
		   mad->segment != tunnel->nr_segments) {
		/* SNMP repeats a message of which a segment was lost. */
		return AGENT_NO_REPLY;
	}

	if (mad->length > sizeof(tunnel->request) - tunnel->length) {
		tunnel->nr_segments = 0;
		return IBA_STATUS_BAD_VALUE;
	}
	memcpy(tunnel->request + tunnel->length, mad->data, mad->length);
	tunnel->length += mad->length;
	tunnel->nr_segments++;

	if (last) {
		tunnel->nr_segments = 0;
		message =
			(struct ber_reader){ tunnel->request, tunnel->length };
		snmp_serve(call, tunnel, message);
	}
	return AGENT_NO_REPLY;
}

static int snmp_send(struct agent_call *call)
{
	struct iba_snmp_mad *reply = (struct iba_snmp_mad *)call->reply;
	struct snmp_tunnel *tunnel = call->data;

	reply->hdr.attr_mod =
		cpu_to_be32(IBA_SNMP_REPLY | IBA_SNMP_FIRST | IBA_SNMP_LAST);
	reply->length = 0;
	reply->segment = 0;
	if (!tunnel)
		return -ENOMEM;
	if (!tunnel->started) {
		tunnel->started = true;
		tunnel->start_time = call->request->now;
	}

	switch (call->attribute) {
	case IBA_SNMP_PDU_INFO:
		return snmp_take_segment(call, tunnel);
	case IBA_SNMP_COMMUNITY_INFO:
		memcpy(tunnel->community, call->in, IBA_SNMP_COMMUNITY_SIZE);
		return 0;
	default:
		return IBA_STATUS_BAD_ATTRIBUTE;
	}
}

static bool snmp_foreign(const struct agent_call *call)
{
	return call->request->mad->hdr.method == IBA_METHOD_SEND &&
	       call->modifier & IBA_SNMP_REPLY;
}

const struct agent_class weft_agent_snmp = {
	.agent = IBA_AGENT_SNMP,
	.mgmt_class = IBA_CLASS_SNMP,
	.has_port_info = true,
	.port_capability = IBA_CAP_SNMP,
	.data_size = sizeof(struct snmp_tunnel),
	.foreign = snmp_foreign,
	.send = snmp_send,
};
EXPORT_SYMBOL_GPL(weft_agent_snmp);
