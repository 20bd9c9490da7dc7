// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The PMA's sampling: how much some counters grow in a given interval. */
#include "pma.h"

#define PMA_WIDTH_32_BITS 4
#define PMA_EXT_WIDTH_64_BITS 0x80000000

/* Three bits for each counter, of which the lowest offers the basic five. */
#define PMA_MASKS_0_TO_9 0x09249249
#define PMA_MASKS_10_TO_14 0x1249

static const u8 pma_sampled[] = {
	[IBA_SAMPLE_XMIT_DATA] = IBA_CNT_XMIT_DATA,
	[IBA_SAMPLE_RCV_DATA] = IBA_CNT_RCV_DATA,
	[IBA_SAMPLE_XMIT_PACKETS] = IBA_CNT_XMIT_PACKETS,
	[IBA_SAMPLE_RCV_PACKETS] = IBA_CNT_RCV_PACKETS,
	[IBA_SAMPLE_XMIT_WAIT] = IBA_CNT_XMIT_WAIT,
};

static u64 pma_ticks_ns(const struct pma_sampler *sampler, __be32 ticks)
{
	return div_u64((u64)be32_to_cpu(ticks) * iba_tick_ps(sampler->speed),
		       1000);
}

/* Of several ports, the first one's speed sets the tick. */
static int pma_select_speed(const struct agent_call *call,
			    struct agent_ports *ports, u16 *speed)
{
	int result = pma_select_ports(call, ports);
	struct iba_port_status status = {};
	struct iba_port_config config;

	if (!result)
		result = call->node->ops->get_port(call->node, ports->first,
						   &status, &config);
	*speed = status.speed;
	return result;
}

/* Replaces each value by the counter's growth beyond it. */
static void pma_measure(struct agent_node *node, struct pma_sampler *sampler)
{
	u64 counters[IBA_NR_PORT_COUNTERS];
	int err = pma_sum(node, &sampler->ports, 0, IBA_NR_PORT_COUNTERS,
			  counters);

	for (unsigned int i = 0; i < IBA_PM_SAMPLE_COUNTERS; i++) {
		u16 select = be16_to_cpu(sampler->control.select[i]);
		u64 value = select && !err ? counters[pma_sampled[select]] : 0;

		/* A counter that was cleared meanwhile has grown from 0. */
		if (value >= sampler->values[i])
			value -= sampler->values[i];
		sampler->values[i] = value;
	}
}

static void pma_announce(struct agent_node *node, u8 port,
			 const struct pma_sampler *sampler)
{
	struct iba_notice notice =
		agent_generic_notice(IBA_NOTICE_INFO, IBA_PM_TRAP_SAMPLE_DONE);
	struct iba_pm_trap_sample_done trap = {
		.lid = cpu_to_be16(agent_lid(node, port)),
		.tag = sampler->control.tag,
		.port = sampler->control.port,
	};

	memcpy(notice.details, &trap, sizeof(trap));
	agent_notify(node, port, IBA_AGENT_PMA, &notice);
}

u64 pma_run_sampler(struct agent_node *node, u8 port, void *data, u64 now)
{
	struct pma_sampler *sampler = data;
	struct iba_pm_samples_control *control = &sampler->control;

	if (control->status == IBA_SAMPLE_WAITING && now >= sampler->deadline) {
		pma_measure(node, sampler);
		control->status = IBA_SAMPLE_RUNNING;
		sampler->deadline =
			now + pma_ticks_ns(sampler, control->interval);
	}
	if (control->status == IBA_SAMPLE_RUNNING && now >= sampler->deadline) {
		pma_measure(node, sampler);
		control->status = IBA_SAMPLE_DONE;
		pma_announce(node, port, sampler);
	}
	return control->status == IBA_SAMPLE_DONE ? AGENT_NEVER :
						    sampler->deadline;
}

int pma_get_samples_control(struct agent_call *call)
{
	struct iba_pm_samples_control *control = call->out;
	const struct iba_pm_select *select = call->in;
	struct pma_sampler *sampler = call->data;
	struct agent_ports ports;
	int result;
	u16 speed;

	result = pma_select_speed(call, &ports, &speed);
	if (result)
		return result;
	/* A request that names no port is about the last sample. */
	if (!select->port && sampler->speed)
		speed = sampler->speed;

	*control = sampler->control;
	control->opcode = IBA_PM_ALL_OPCODES;
	control->tick = iba_tick_symbols(speed) - 1;
	control->option_mask = cpu_to_be64(pma_options(call->node));
	control->counter_width = PMA_WIDTH_32_BITS;
	control->counter_masks0_9 = cpu_to_be32(PMA_MASKS_0_TO_9);
	control->counter_masks10_14 = cpu_to_be16(PMA_MASKS_10_TO_14);
	return 0;
}

int pma_set_samples_control(struct agent_call *call)
{
	const struct iba_pm_samples_control *control = call->in;
	struct pma_sampler *sampler = call->data;
	struct agent_ports ports;
	int result;
	u16 speed;

	result = pma_select_speed(call, &ports, &speed);
	if (result)
		return result;
	for (unsigned int i = 0; i < IBA_PM_SAMPLE_COUNTERS; i++)
		if (be16_to_cpu(control->select[i]) >= ARRAY_SIZE(pma_sampled))
			return IBA_STATUS_BAD_VALUE;

	/* A manager sees from the tag in the reply that another came first. */
	if (sampler->control.status != IBA_SAMPLE_DONE)
		return 0;

	*sampler = (struct pma_sampler){
		.control.port = control->port,
		.control.status = IBA_SAMPLE_WAITING,
		.control.start = control->start,
		.control.interval = control->interval,
		.control.tag = control->tag,
		.ports = ports,
		.speed = speed,
	};
	sampler->deadline =
		call->request->now + pma_ticks_ns(sampler, control->start);
	memcpy(sampler->control.select, control->select,
	       sizeof(control->select));
	pma_run_sampler(call->node, call->port, sampler, call->request->now);
	call->node->ops->wake(call->node);
	return 0;
}

static u64 pma_result(const struct pma_sampler *sampler, unsigned int i)
{
	return sampler->control.status == IBA_SAMPLE_DONE ? sampler->values[i] :
							    0;
}

int pma_get_samples_result(struct agent_call *call)
{
	struct iba_pm_samples_result *result = call->out;
	struct pma_sampler *sampler = call->data;

	result->tag = sampler->control.tag;
	result->status = cpu_to_be16(sampler->control.status);
	for (unsigned int i = 0; i < IBA_PM_SAMPLE_COUNTERS; i++)
		result->counters[i] = cpu_to_be32(
			min_t(u64, pma_result(sampler, i), U32_MAX));
	return 0;
}

int pma_get_samples_result_ext(struct agent_call *call)
{
	struct iba_pm_samples_result_ext *result = call->out;
	struct pma_sampler *sampler = call->data;

	result->tag = sampler->control.tag;
	result->status = cpu_to_be16(sampler->control.status);
	result->extended_width = cpu_to_be32(PMA_EXT_WIDTH_64_BITS);
	for (unsigned int i = 0; i < IBA_PM_SAMPLE_COUNTERS; i++)
		result->counters[i] = cpu_to_be64(pma_result(sampler, i));
	return 0;
}
