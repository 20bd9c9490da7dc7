// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The congestion control agent. It keeps the CC_Key; settings and logs are the
 * hardware's, in IBA_TABLE_CONGESTION.
 *
 * opensm repeats a Set at each sweep unless the answer equals it, so a setting
 * is kept with its Control_Map.
 */
#include <iba/cc.h>

#include "class.h"

/* A block has 32 ports. ibccquery reads 48, which is as many as fit. */
#define CCA_PORTS_SHOWN 48

#define CCA_DELAY_MADS (IBA_CC_NR_DELAYS / IBA_CC_DELAYS_PER_MAD)

static int cca_read(struct agent_call *call, u16 block, void *data, size_t size)
{
	struct agent_node *node = call->node;
	int err = 0;

	for (size_t done = 0; done < size && !err; done += IBA_BLOCK_SIZE) {
		u8 part[IBA_BLOCK_SIZE] = {};

		err = node->ops->read_table(node, IBA_TABLE_CONGESTION,
					    call->port, block++, part);
		memcpy((u8 *)data + done, part, min(size - done, sizeof(part)));
	}
	return err;
}

static int cca_write(struct agent_call *call, u16 block, const void *data,
		     size_t size)
{
	struct agent_node *node = call->node;
	int err = 0;

	for (size_t done = 0; done < size && !err; done += IBA_BLOCK_SIZE) {
		u8 part[IBA_BLOCK_SIZE] = {};

		memcpy(part, (const u8 *)data + done,
		       min(size - done, sizeof(part)));
		err = node->ops->write_table(node, IBA_TABLE_CONGESTION,
					     call->port, block++, part);
	}
	return err;
}

/* Returns a status unless the node is of @type and the modifier below @count. */
static int cca_check(const struct agent_call *call, u8 type, u32 count)
{
	if (call->node->type != type)
		return IBA_STATUS_BAD_ATTRIBUTE;
	return call->modifier < count ? 0 : IBA_STATUS_BAD_VALUE;
}

static int cca_get_info(struct agent_call *call)
{
	struct iba_cc_info *info = call->out;

	if (call->node->type == IBA_NODE_CA)
		info->delay_blocks = CCA_DELAY_MADS;
	return 0;
}

static int cca_get_timestamp(struct agent_call *call)
{
	return cca_read(call, IBA_CC_BLOCK_CLOCK, call->out, sizeof(__be32));
}

static int cca_get_log(struct agent_call *call)
{
	u8 *log = (u8 *)call->reply + offsetof(struct iba_mad, reserved);

	if (call->node->type == IBA_NODE_ROUTER)
		return IBA_STATUS_BAD_ATTRIBUTE;
	return cca_read(call, IBA_CC_BLOCK_LOG, log, sizeof(struct iba_cc_log));
}

static int cca_get_switch(struct agent_call *call)
{
	return cca_check(call, IBA_NODE_SWITCH, 1) ?:
		       cca_read(call, IBA_CC_BLOCK_SETTING, call->out,
				sizeof(struct iba_cc_switch_setting));
}

/* Gives every port the parts of a switch's @setting that it names. */
static int cca_spread(struct agent_call *call,
		      const struct iba_cc_switch_setting *setting)
{
	struct iba_cc_port_setting ports[IBA_CC_PORTS_PER_BLOCK];
	unsigned int last = call->node->nr_ports / ARRAY_SIZE(ports);
	u32 map = be32_to_cpu(setting->control_map);
	int err = 0;

	for (unsigned int block = 0; block <= last && !err; block++) {
		err = cca_read(call, IBA_CC_BLOCK_PORTS + block, ports,
			       sizeof(ports));
		for (unsigned int i = 0; i < ARRAY_SIZE(ports); i++) {
			if (map & IBA_CC_SET_THRESHOLD) {
				ports[i].flags = setting->threshold >> 4;
				ports[i].packet_size = setting->packet_size;
			}
			if (map & IBA_CC_SET_RATE)
				ports[i].marking_rate = setting->marking_rate;
		}
		err = err   ?:
			      cca_write(call, IBA_CC_BLOCK_PORTS + block, ports,
					sizeof(ports));
	}
	return err;
}

static int cca_set_switch(struct agent_call *call)
{
	const struct iba_cc_switch_setting *in = call->in;
	u32 map = be32_to_cpu(in->control_map);
	struct iba_cc_switch_setting now;
	int result;

	result =
		cca_check(call, IBA_NODE_SWITCH, 1) ?:
			cca_read(call, IBA_CC_BLOCK_SETTING, &now, sizeof(now));
	if (result)
		return result;

	now.control_map = in->control_map;
	if (map & IBA_CC_SET_VICTIMS)
		memcpy(now.victim_mask, in->victim_mask, IBA_CC_MASK_SIZE);
	if (map & IBA_CC_SET_CREDIT_MASK)
		memcpy(now.credit_mask, in->credit_mask, IBA_CC_MASK_SIZE);
	if (map & IBA_CC_SET_THRESHOLD) {
		now.threshold = in->threshold;
		now.packet_size = in->packet_size;
	}
	if (map & IBA_CC_SET_STARVATION) {
		now.starvation_threshold = in->starvation_threshold;
		now.starvation_delay = in->starvation_delay;
	}
	if (map & IBA_CC_SET_RATE)
		now.marking_rate = in->marking_rate;
	return cca_write(call, IBA_CC_BLOCK_SETTING, &now, sizeof(now)) ?:
		       cca_spread(call, in);
}

/* Reads the @count ports from the modifier's first, or as many as there are. */
static int cca_read_ports(struct agent_call *call,
			  struct iba_cc_port_setting *ports, u32 *count)
{
	u32 first = call->modifier * IBA_CC_PORTS_PER_MAD;
	u8 last = call->node->nr_ports;
	int result;

	result = cca_check(call, IBA_NODE_SWITCH,
			   last / IBA_CC_PORTS_PER_MAD + 1);
	if (result)
		return result;
	*count = min(*count, last + 1 - first);
	return cca_read(call,
			IBA_CC_BLOCK_PORTS + first / IBA_CC_PORTS_PER_BLOCK,
			ports, *count * sizeof(*ports));
}

static int cca_get_ports(struct agent_call *call)
{
	struct iba_cc_port_setting *ports = call->out;
	u32 count = CCA_PORTS_SHOWN;
	int result = cca_read_ports(call, ports, &count);

	for (u32 i = 0; !result && i < count; i++)
		ports[i].flags |= IBA_CC_PORT_VALID;
	return result;
}

static int cca_set_ports(struct agent_call *call)
{
	struct iba_cc_port_setting ports[IBA_CC_PORTS_PER_MAD];
	const struct iba_cc_port_setting *in = call->in;
	u32 count = ARRAY_SIZE(ports);
	int result = cca_read_ports(call, ports, &count);

	if (result)
		return result;
	for (u32 i = 0; i < count; i++) {
		if (!(in[i].flags & IBA_CC_PORT_VALID))
			continue;
		/* CongestionInfo offers no credit starvation. */
		if (in[i].flags & IBA_CC_PORT_STARVATION)
			return IBA_STATUS_BAD_VALUE;
		ports[i] = in[i];
		ports[i].flags &= IBA_CC_PORT_THRESHOLD;
	}
	return cca_write(call,
			 IBA_CC_BLOCK_PORTS + call->modifier * sizeof(ports) /
						      IBA_BLOCK_SIZE,
			 ports, count * sizeof(*ports));
}

static int cca_get_ca(struct agent_call *call)
{
	return cca_check(call, IBA_NODE_CA, 1) ?:
		       cca_read(call, IBA_CC_BLOCK_SETTING, call->out,
				sizeof(struct iba_cc_ca_setting));
}

static int cca_set_ca(struct agent_call *call)
{
	const struct iba_cc_ca_setting *in = call->in;
	struct iba_cc_ca_setting now;
	int result;

	result =
		cca_check(call, IBA_NODE_CA, 1) ?:
			cca_read(call, IBA_CC_BLOCK_SETTING, &now, sizeof(now));
	if (result)
		return result;

	now.port_control = in->port_control;
	now.control_map = in->control_map;
	for (unsigned int sl = 0; sl < IBA_NR_SLS; sl++)
		if (be16_to_cpu(in->control_map) & BIT(sl))
			now.sls[sl] = in->sls[sl];
	return cca_write(call, IBA_CC_BLOCK_SETTING, &now, sizeof(now));
}

static u16 cca_delay_block(const struct agent_call *call)
{
	return IBA_CC_BLOCK_DELAYS + call->modifier * IBA_CC_DELAYS_PER_MAD *
					     sizeof(__be16) / IBA_BLOCK_SIZE;
}

static int cca_get_delays(struct agent_call *call)
{
	struct iba_cc_delays *out = call->out;
	int result = cca_check(call, IBA_NODE_CA, CCA_DELAY_MADS);

	if (result)
		return result;
	return cca_read(call, IBA_CC_BLOCK_LIMIT, out, sizeof(out->limit)) ?:
		       cca_read(call, cca_delay_block(call), out->entries,
				sizeof(out->entries));
}

static int cca_set_delays(struct agent_call *call)
{
	const struct iba_cc_delays *in = call->in;
	int result = cca_check(call, IBA_NODE_CA, CCA_DELAY_MADS);

	if (result)
		return result;
	if (be16_to_cpu(in->limit) >= IBA_CC_NR_DELAYS)
		return IBA_STATUS_BAD_VALUE;
	return cca_write(call, cca_delay_block(call), in->entries, sizeof(in->entries)) ?:
		       cca_write(call, IBA_CC_BLOCK_LIMIT, in,
				 sizeof(in->limit));
}

static bool cca_admit(struct agent_call *call)
{
	return agent_admit_by_key(call, IBA_CC_TRAP_BAD_KEY,
				  offsetof(struct iba_cc_trap_bad_key,
					   attr_mod));
}

static const struct agent_attribute cca_attributes[] = {
	{ IBA_CC_INFO, cca_get_info, NULL },
	{ IBA_CC_KEY_INFO, agent_get_key_info, agent_set_key_info },
	{ IBA_CC_LOG, cca_get_log, NULL },
	{ IBA_CC_SWITCH_SETTING, cca_get_switch, cca_set_switch },
	{ IBA_CC_PORT_SETTING, cca_get_ports, cca_set_ports },
	{ IBA_CC_CA_SETTING, cca_get_ca, cca_set_ca },
	{ IBA_CC_DELAYS, cca_get_delays, cca_set_delays },
	{ IBA_CC_TIMESTAMP, cca_get_timestamp, NULL },
	{}
};

const struct agent_class agent_cca = {
	.agent = IBA_AGENT_CCA,
	.mgmt_class = IBA_CLASS_CC,
	.version = IBA_CC_VERSION,
	.cap_mask = IBA_CPI_CAP_TRAPS | IBA_CPI_CAP_NOTICES,
	.data_size = sizeof(struct agent_key),
	.attributes = cca_attributes,
	.admit = cca_admit,
	.run = agent_run_key,
};
