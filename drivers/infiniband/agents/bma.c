// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The baseboard management agent: B_Key, and commands for the module. */
#include <iba/bm.h>

#include "class.h"

#define BMA_VENDOR_ID_SIZE 3

static_assert(IBA_BM_VPD_USER_SIZE == IBA_VPD_BLOCKS * IBA_BLOCK_SIZE, "VPD");

static u8 bma_alarms(const struct iba_module *module)
{
	u8 alarms = module->faults & IBA_MODULE_FAULTS;

	if (module->temperature >= IBA_MODULE_TEMP_WARNING)
		alarms |= IBA_BM_ALARM_TEMP_WARNING;
	if (module->temperature >= IBA_MODULE_TEMP_CRITICAL)
		alarms |= IBA_BM_ALARM_TEMP_CRITICAL;
	return alarms;
}

static struct iba_bm_module_status bma_status(const struct iba_module *module)
{
	return (struct iba_bm_module_status){
		.alarms = bma_alarms(module),
		.removal = module->removal,
		.attention = module->attention,
		.module_power = module->module_power,
		.unit_power = module->unit_power,
	};
}

static struct iba_bm_sensors bma_sensors(const struct iba_module *module)
{
	return (struct iba_bm_sensors){
		.temperature = cpu_to_be32(module->temperature),
		.power = cpu_to_be32(module->power),
	};
}

static u8 bma_notice_type(u8 alarms)
{
	if (alarms & (IBA_BM_ALARM_TEMP_CRITICAL | IBA_FAULT_POWER))
		return IBA_NOTICE_FATAL;
	return alarms ? IBA_NOTICE_URGENT : IBA_NOTICE_INFO;
}

static void bma_event(struct agent_node *node, const struct agent_event *event)
{
	struct iba_bm_trap_module trap = {
		.length = sizeof(trap.status) + sizeof(trap.sensors),
		.kind = IBA_BM_TRAP_KIND_MME,
	};
	struct iba_module module;
	struct iba_notice notice;

	if (event->type != AGENT_EVENT_MODULE ||
	    node->ops->get_module(node, &module) ||
	    bma_alarms(&module) == node->alarms)
		return;

	node->alarms = bma_alarms(&module);
	trap.status = bma_status(&module);
	trap.sensors = bma_sensors(&module);
	notice = agent_generic_notice(bma_notice_type(node->alarms),
				      IBA_BM_TRAP_MODULE);
	memcpy(notice.details, &trap, sizeof(trap));
	for (unsigned int port = agent_first_end_port(node);
	     port <= agent_last_end_port(node); port++)
		agent_notify(node, port, IBA_AGENT_BMA, &notice);
}

static bool bma_admit(struct agent_call *call)
{
	return agent_admit_by_key(call, IBA_BM_TRAP_BAD_KEY,
				  offsetof(struct iba_bm_trap_bad_key,
					   attr_mod));
}

/* Each command returns a completion code, and adds its answer with this. */
static u8 bma_answer(struct agent_call *call, const void *data, size_t size)
{
	struct iba_bm_command *answer = call->out;

	memcpy(answer->params + answer->count, data, size);
	answer->count += size;
	return IBA_BM_OK;
}

static void bma_identity(const struct agent_node *node, void *vpd)
{
	struct iba_bm_identity *identity = vpd;

	identity->version = IBA_BM_IDENTITY_VERSION;
	identity->node_type = node->type;
	identity->nr_ports = node->nr_ports;
	put_unaligned_be24(node->vendor_id, identity->vendor_id);
	identity->device_id = cpu_to_be16(node->device_id);
	identity->revision = cpu_to_be32(node->revision);
	identity->node_guid = cpu_to_be64(node->guid);
	identity->system_guid = cpu_to_be64(node->system_guid);
	memcpy(identity->description, node->description, IBA_DESCRIPTION_SIZE);
}

/* Reads the whole of a device, if it has the range. */
static u8 bma_load_vpd(struct agent_node *node,
		       const struct iba_bm_vpd_range *range, u8 *vpd)
{
	unsigned int offset = be16_to_cpu(range->offset);
	unsigned int size = IBA_BM_VPD_USER_SIZE;

	if (range->device == IBA_BM_VPD_IDENTITY) {
		size = sizeof(struct iba_bm_identity);
		bma_identity(node, vpd);
	} else if (range->device == IBA_BM_VPD_USER) {
		for (size_t i = 0; i < IBA_VPD_BLOCKS; i++)
			if (node->ops->read_table(node, IBA_TABLE_VPD, 0, i,
						  vpd + i * IBA_BLOCK_SIZE))
				return IBA_BM_ERROR;
	} else {
		return IBA_BM_VPD_BAD_DEVICE;
	}

	if (offset >= size)
		return IBA_BM_VPD_BAD_OFFSET;
	if (be16_to_cpu(range->count) > size - offset)
		return IBA_BM_VPD_BAD_COUNT;
	return IBA_BM_OK;
}

static u8 bma_vpd(struct agent_call *call)
{
	const struct iba_bm_command *command = call->in;
	const struct iba_bm_vpd_range *range = (const void *)command->params;
	unsigned int offset = be16_to_cpu(range->offset);
	unsigned int count = be16_to_cpu(range->count);
	struct agent_node *node = call->node;
	u8 vpd[IBA_BM_VPD_USER_SIZE] = {};
	u8 code;

	if (command->count < sizeof(*range))
		return IBA_BM_BAD_PARAMETER;
	code = bma_load_vpd(node, range, vpd);
	if (code)
		return code;

	if (call->attribute == IBA_BM_READ_VPD)
		return count > IBA_BM_VPD_MAX_READ ?
			       IBA_BM_VPD_BAD_COUNT :
			       bma_answer(call, vpd + offset, count);

	if (range->device != IBA_BM_VPD_USER)
		return IBA_BM_VPD_PROTECTED;
	if (count > command->count - sizeof(*range))
		return IBA_BM_VPD_BAD_COUNT;
	memcpy(vpd + offset, command->params + sizeof(*range), count);
	for (size_t i = offset / IBA_BLOCK_SIZE;
	     i * IBA_BLOCK_SIZE < offset + count; i++)
		if (node->ops->write_table(node, IBA_TABLE_VPD, 0, i,
					   vpd + i * IBA_BLOCK_SIZE))
			return IBA_BM_ERROR;
	return IBA_BM_OK;
}

static u8 bma_control(struct agent_call *call, struct iba_module *module,
		      u8 *control, u8 limit)
{
	const struct iba_bm_command *command = call->in;

	if (command->count != 1 || command->params[0] > limit)
		return IBA_BM_BAD_PARAMETER;
	*control = command->params[0];
	return call->node->ops->set_module(call->node, module) ? IBA_BM_ERROR :
								 IBA_BM_OK;
}

static u8 bma_oem(struct agent_call *call, const struct iba_module *module)
{
	const struct iba_bm_command *command = call->in;
	struct iba_bm_sensors sensors = bma_sensors(module);

	if (command->count <= BMA_VENDOR_ID_SIZE)
		return IBA_BM_BAD_PARAMETER;
	if (get_unaligned_be24(command->params) != call->node->vendor_id ||
	    command->params[BMA_VENDOR_ID_SIZE] != IBA_BM_OEM_READ_SENSORS)
		return IBA_BM_UNSUPPORTED;

	bma_answer(call, command->params, BMA_VENDOR_ID_SIZE);
	return bma_answer(call, &sensors, sizeof(sensors));
}

static u8 bma_command(struct agent_call *call)
{
	const struct iba_bm_command *command = call->in;
	struct iba_bm_module_status status;
	struct iba_module module;

	if (command->count > IBA_BM_MAX_PARAMS)
		return IBA_BM_BAD_PARAMETER;
	if (call->node->ops->get_module(call->node, &module))
		return IBA_BM_ERROR;

	switch (call->attribute) {
	case IBA_BM_WRITE_VPD:
	case IBA_BM_READ_VPD:
		return bma_vpd(call);
	case IBA_BM_SET_MODULE_POWER:
		return bma_control(call, &module, &module.module_power,
				   IBA_BM_POWER_STANDBY);
	case IBA_BM_GET_MODULE_POWER:
		return bma_answer(call, &module.module_power, 1);
	case IBA_BM_SET_UNIT_POWER:
		return bma_control(call, &module, &module.unit_power,
				   IBA_BM_POWER_STANDBY);
	case IBA_BM_GET_UNIT_POWER:
		return bma_answer(call, &module.unit_power, 1);
	case IBA_BM_SET_MODULE_STATE:
		return bma_control(call, &module, &module.removal,
				   IBA_BM_SAFE_TO_REMOVE);
	case IBA_BM_SET_ATTENTION:
		return bma_control(call, &module, &module.attention,
				   IBA_BM_ATTENTION_BLINK);
	case IBA_BM_GET_MODULE_STATUS:
		status = bma_status(&module);
		return bma_answer(call, &status, sizeof(status));
	case IBA_BM_OEM:
		return bma_oem(call, &module);
	default:
		return IBA_BM_UNSUPPORTED;
	}
}

static int bma_send(struct agent_call *call)
{
	const struct iba_bm_command *command = call->in;
	struct iba_bm_command *answer = call->out;

	call->reply->hdr.attr_mod |= cpu_to_be32(IBA_BM_RESPONSE);
	if (call->attribute < IBA_BM_WRITE_VPD || call->attribute > IBA_BM_OEM)
		return IBA_STATUS_BAD_ATTRIBUTE;

	answer->sequence = command->sequence;
	answer->source = IBA_BM_SOURCE_MME;
	answer->count = 1;
	answer->params[0] = bma_command(call);
	return 0;
}

static bool bma_foreign(const struct agent_call *call)
{
	return call->request->mad->hdr.method == IBA_METHOD_SEND &&
	       call->modifier & IBA_BM_RESPONSE;
}

static const struct agent_attribute bma_attributes[] = {
	{ IBA_BM_KEY_INFO, agent_get_key_info, agent_set_key_info },
	{}
};

const struct agent_class agent_bma = {
	.agent = IBA_AGENT_BMA,
	.mgmt_class = IBA_CLASS_BM,
	.cap_mask = IBA_CPI_CAP_TRAPS | IBA_CPI_CAP_NOTICES,
	.data_size = sizeof(struct agent_key),
	.attributes = bma_attributes,
	.foreign = bma_foreign,
	.admit = bma_admit,
	.send = bma_send,
	.run = agent_run_key,
	.event = bma_event,
};
