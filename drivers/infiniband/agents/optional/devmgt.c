// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The Device Management agent: an I/O unit, its controllers and their tests. */
#include "agents/optional.h"

#define DM_TEST_TIMEOUT_MS 1000
#define DM_LOOP_PERIOD AGENT_SECOND

/* The test of one device: a slot's controller, or with 0 the whole unit. */
struct devmgt_test {
	u64 next_round; /* 0 unless the test loops */
	u32 device;
	u16 diag_code;
	bool prepared;
};

static const struct agent_io_unit *devmgt_unit(const struct agent_node *node)
{
	static const struct agent_io_unit empty;

	return node->io_unit ? node->io_unit : &empty;
}

static const struct agent_controller *
devmgt_controller(const struct agent_node *node, u32 slot)
{
	const struct agent_io_unit *unit = devmgt_unit(node);

	return slot && slot <= unit->nr_slots ? unit->slots[slot - 1] : NULL;
}

static int devmgt_check_slot(const struct agent_node *node, u32 slot)
{
	if (!slot || slot > devmgt_unit(node)->nr_slots)
		return IBA_STATUS_BAD_VALUE;
	return devmgt_controller(node, slot) ? 0 : IBA_DM_STATUS_NO_IOC;
}

static int devmgt_get_unit_info(struct agent_call *call)
{
	const struct agent_io_unit *unit = devmgt_unit(call->node);
	struct iba_dm_io_unit_info *info = call->out;

	info->change_id = cpu_to_be16(unit->change_id);
	info->nr_slots = unit->nr_slots;
	info->flags = IBA_DM_DIAG_BY_SLOT;
	for (unsigned int i = 0; i < 2 * sizeof(info->slots); i++) {
		u8 state = IBA_DM_NO_SLOT;

		if (i < unit->nr_slots)
			state = unit->slots[i] ? IBA_DM_SLOT_PRESENT :
						 IBA_DM_SLOT_EMPTY;
		info->slots[i / 2] |= i % 2 ? state : state << 4;
	}
	return 0;
}

static int devmgt_get_profile(struct agent_call *call)
{
	int status = devmgt_check_slot(call->node, call->modifier);
	struct iba_dm_ioc_profile *profile = call->out;

	if (!status)
		*profile =
			devmgt_controller(call->node, call->modifier)->profile;
	return status;
}

static int devmgt_get_services(struct agent_call *call)
{
	u32 slot = FIELD_GET(IBA_DM_SERVICE_SLOT, call->modifier);
	u32 first = FIELD_GET(IBA_DM_SERVICE_FIRST, call->modifier);
	u32 last = FIELD_GET(IBA_DM_SERVICE_LAST, call->modifier);
	const struct agent_controller *controller;
	int status = devmgt_check_slot(call->node, slot);

	if (status)
		return status;
	controller = devmgt_controller(call->node, slot);
	if (!controller->profile.nr_services)
		return IBA_DM_STATUS_NO_SERVICES;
	if (last < first || last - first >= IBA_DM_SERVICES_PER_MAD ||
	    last >= controller->profile.nr_services)
		return IBA_STATUS_BAD_VALUE;

	memcpy(call->out, &controller->services[first],
	       (last - first + 1) * sizeof(*controller->services));
	return 0;
}

static int devmgt_check_device(const struct agent_call *call)
{
	return call->modifier ? devmgt_check_slot(call->node, call->modifier) :
				0;
}

static void devmgt_notify(struct agent_node *node, u8 port, u8 type, u16 trap,
			  const struct devmgt_test *test)
{
	struct iba_notice notice = agent_generic_notice(type, trap);
	struct iba_dm_trap_details details = {
		.diag_code = cpu_to_be16(test->diag_code),
		.device = cpu_to_be32(test->device),
	};

	memcpy(notice.details, &details, sizeof(details));
	agent_notify(node, port, IBA_AGENT_DM, &notice);
}

/* A fault of the module fails every device on it. */
static u16 devmgt_diagnose(struct agent_node *node, u32 device)
{
	const struct agent_controller *controller =
		devmgt_controller(node, device);
	struct iba_module module;

	if (node->ops->get_module(node, &module))
		return IBA_FAULT_SELF_TEST;
	if (module.faults)
		return module.faults;
	return controller && controller->test ? controller->test(controller) :
						0;
}

/* A test that loops ends with its first failure. */
static void devmgt_run_test(struct agent_node *node, u8 port,
			    struct devmgt_test *test)
{
	test->diag_code = devmgt_diagnose(node, test->device);
	if (!test->diag_code)
		return;

	test->next_round = 0;
	devmgt_notify(node, port, IBA_NOTICE_URGENT, IBA_DM_TRAP_TEST_FAILED,
		      test);
}

static u64 devmgt_run(struct agent_node *node, u8 port, void *data, u64 now)
{
	struct devmgt_test *test = data;

	if (test->next_round && now >= test->next_round) {
		test->next_round = now + DM_LOOP_PERIOD;
		devmgt_run_test(node, port, test);
	}
	return test->next_round ? test->next_round : AGENT_NEVER;
}

static int devmgt_get_timeout(struct agent_call *call)
{
	put_unaligned_be32(DM_TEST_TIMEOUT_MS, call->out);
	return devmgt_check_device(call);
}

static int devmgt_get_prepared(struct agent_call *call)
{
	struct devmgt_test *test = call->data;
	int result = devmgt_check_device(call);

	if (!result && !(test->prepared && test->device == call->modifier))
		return IBA_DM_STATUS_NOT_PREPARED;
	return result;
}

static int devmgt_prepare(struct agent_call *call)
{
	struct devmgt_test *test = call->data;
	int result = devmgt_check_device(call);

	if (result)
		return result;

	*test = (struct devmgt_test){ .device = call->modifier,
				      .prepared = true };
	devmgt_notify(call->node, call->port, IBA_NOTICE_INFO,
		      IBA_DM_TRAP_READY_TO_TEST, test);
	return 0;
}

/* The two attributes that start a test can only be set. */
static int devmgt_get_test(struct agent_call *call)
{
	return call->request->mad->hdr.method == IBA_METHOD_GET ?
		       IBA_STATUS_BAD_ATTRIBUTE :
		       0;
}

static int devmgt_start_test(struct agent_call *call)
{
	int result = devmgt_get_prepared(call);
	struct devmgt_test *test = call->data;

	if (result)
		return result;

	test->next_round = 0;
	if (call->attribute == IBA_DM_TEST_LOOP) {
		test->next_round = call->request->now + DM_LOOP_PERIOD;
		call->node->ops->wake(call->node);
	}
	devmgt_run_test(call->node, call->port, test);
	return 0;
}

static int devmgt_get_diag_code(struct agent_call *call)
{
	struct devmgt_test *test = call->data;
	int result = devmgt_check_device(call);

	if (result)
		return result;

	/* Of a device that is not under test, this is its health now. */
	put_unaligned_be16(test->prepared && test->device == call->modifier ?
				   test->diag_code :
				   devmgt_diagnose(call->node, call->modifier),
			   call->out);
	return 0;
}

/* Software on the host that sets the capability, as ib_srpt does, takes over. */
static bool devmgt_foreign(const struct agent_call *call)
{
	return call->node->hosted &&
	       agent_port(call->node, call->port)->capabilities &
		       IBA_CAP_DEVICE_MANAGEMENT;
}

static const struct agent_attribute devmgt_attributes[] = {
	{ IBA_DM_IO_UNIT_INFO, devmgt_get_unit_info, NULL },
	{ IBA_DM_IOC_PROFILE, devmgt_get_profile, NULL },
	{ IBA_DM_SERVICE_ENTRIES, devmgt_get_services, NULL },
	{ IBA_DM_DIAG_TIMEOUT, devmgt_get_timeout, NULL },
	{ IBA_DM_PREPARE_TO_TEST, devmgt_get_prepared, devmgt_prepare },
	{ IBA_DM_TEST_ONCE, devmgt_get_test, devmgt_start_test },
	{ IBA_DM_TEST_LOOP, devmgt_get_test, devmgt_start_test },
	{ IBA_DM_DIAG_CODE, devmgt_get_diag_code, NULL },
	{}
};

const struct agent_class weft_agent_devmgt = {
	.agent = IBA_AGENT_DM,
	.mgmt_class = IBA_CLASS_DM,
	.cap_mask = IBA_CPI_CAP_TRAPS | IBA_CPI_CAP_NOTICES,
	.port_capability = IBA_CAP_DEVICE_MANAGEMENT,
	.data_size = sizeof(struct devmgt_test),
	.attributes = devmgt_attributes,
	.foreign = devmgt_foreign,
	.run = devmgt_run,
};
EXPORT_SYMBOL_GPL(weft_agent_devmgt);
