// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The performance management agent: views of the hardware's 64-bit counters.
 * Attributes that show the same counter share it, so clearing it through one
 * clears it in all.
 */
#include "pma.h"

/* A run of counters that lie side by side in an attribute, equally wide. */
struct pma_field {
	u8 counter;
	u8 count;
	u16 offset; /* bits */
	u8 width;
	u8 select; /* the first's bit in CounterSelect, or 16 + CounterSelect2 */
};

#define PMA_MAX_FIELDS 10

struct pma_layout {
	u16 attribute;
	u8 first; /* all of its counters lie within one batch from here */
	u8 count;
	bool by_opcode;
	u8 node_type; /* the only one that has it, or 0 */
	u64 options; /* its bits in OptionMask */
	struct pma_field fields[PMA_MAX_FIELDS];
};

#define PMA_PORT_WIDE .first = 0, .count = IBA_NR_PORT_COUNTERS
#define PMA_ROW(counter, n, width)        \
	.first = (counter), .count = (n), \
	.fields = { { (counter), (n), 32, (width), 0 } }

static const struct pma_layout pma_layouts[] = {
	{
		.attribute = IBA_PM_COUNTERS,
		PMA_PORT_WIDE,
		.fields = {
			{ IBA_CNT_SYMBOL_ERRORS, 1, 32, 16, 0 },
			{ IBA_CNT_LINK_RECOVERIES, 2, 48, 8, 1 },
			{ IBA_CNT_RCV_ERRORS, 4, 64, 16, 3 },
			{ IBA_CNT_XMIT_CONSTRAINT_ERRORS, 2, 128, 8, 7 },
			{ IBA_CNT_LINK_INTEGRITY_ERRORS, 2, 152, 4, 9 },
			{ IBA_CNT_QP1_DROPPED, 1, 160, 16, 17 },
			{ IBA_CNT_VL15_DROPPED, 1, 176, 16, 11 },
			{ IBA_CNT_XMIT_DATA, 4, 192, 32, 12 },
			{ IBA_CNT_XMIT_WAIT, 1, 320, 32, 16 },
		},
	},
	{
		.attribute = IBA_PM_COUNTERS_EXT,
		PMA_PORT_WIDE,
		.fields = {
			{ IBA_CNT_XMIT_DATA, 8, 64, 64, 0 },
			{ IBA_CNT_SYMBOL_ERRORS, 14, 576, 64, 16 },
		},
	},
	{
		.attribute = IBA_PM_RCV_ERROR_DETAILS,
		.options = GENMASK_ULL(11, 6),
		PMA_PORT_WIDE,
		.fields = { { IBA_CNT_LOCAL_PHYS_ERRORS, 6, 32, 16, 0 } },
	},
	{
		.attribute = IBA_PM_XMIT_DISCARD_DETAILS,
		.options = GENMASK_ULL(15, 12),
		PMA_PORT_WIDE,
		.fields = { { IBA_CNT_INACTIVE_DISCARDS, 4, 32, 16, 0 } },
	},
	{
		.attribute = IBA_PM_OP_RCV_COUNTERS,
		.options = GENMASK_ULL(17, 16),
		.by_opcode = true,
		PMA_PORT_WIDE,
		.fields = {
			{ IBA_CNT_RCV_PACKETS, 1, 32, 32, 0 },
			{ IBA_CNT_RCV_DATA, 1, 64, 32, 1 },
		},
	},
	{
		.attribute = IBA_PM_FLOW_COUNTERS,
		.options = GENMASK_ULL(19, 18),
		PMA_ROW(IBA_CNT_XMIT_FLOW_PACKETS, 2, 32),
	},
	{
		.attribute = IBA_PM_VL_OP_PACKETS,
		.options = BIT_ULL(20),
		.by_opcode = true,
		PMA_ROW(IBA_CNT_VL_RCV_PACKETS, 16, 16),
	},
	{
		.attribute = IBA_PM_VL_OP_DATA,
		.options = BIT_ULL(21),
		.by_opcode = true,
		PMA_ROW(IBA_CNT_VL_RCV_DATA, 16, 32),
	},
	{
		.attribute = IBA_PM_VL_FLOW_ERRORS,
		.options = BIT_ULL(22),
		PMA_ROW(IBA_CNT_VL_FLOW_ERRORS, 16, 2),
	},
	{
		.attribute = IBA_PM_VL_XMIT_WAIT,
		.options = BIT_ULL(23),
		PMA_ROW(IBA_CNT_VL_XMIT_WAIT, 16, 16),
	},
	{
		.attribute = IBA_PM_VL_CONGESTION,
		.options = BIT_ULL(48),
		.node_type = IBA_NODE_SWITCH,
		PMA_ROW(IBA_CNT_VL_CONGESTION, 16, 16),
	},
	{
		.attribute = IBA_PM_RCV_MARKS,
		.options = GENMASK_ULL(50, 49),
		.node_type = IBA_NODE_CA,
		PMA_ROW(IBA_CNT_RCV_FECN, 2, 32),
	},
	{
		.attribute = IBA_PM_SL_RCV_FECN,
		.options = BIT_ULL(51),
		.node_type = IBA_NODE_CA,
		PMA_ROW(IBA_CNT_SL_RCV_FECN, 16, 32),
	},
	{
		.attribute = IBA_PM_SL_RCV_BECN,
		.options = BIT_ULL(52),
		.node_type = IBA_NODE_CA,
		PMA_ROW(IBA_CNT_SL_RCV_BECN, 16, 32),
	},
	{
		.attribute = IBA_PM_XMIT_CONGESTED,
		.options = BIT_ULL(53),
		.node_type = IBA_NODE_SWITCH,
		PMA_ROW(IBA_CNT_XMIT_CONGESTED, 1, 32),
	},
	{
		.attribute = IBA_PM_VL_XMIT_CONGESTED,
		.options = BIT_ULL(54),
		.node_type = IBA_NODE_SWITCH,
		PMA_ROW(IBA_CNT_VL_XMIT_CONGESTED, 15, 32),
	},
	{
		.attribute = IBA_PM_XMIT_DATA_SL,
		.options = BIT_ULL(55),
		PMA_ROW(IBA_CNT_SL_XMIT_DATA, 16, 32),
	},
	{
		.attribute = IBA_PM_RCV_DATA_SL,
		.options = BIT_ULL(56),
		PMA_ROW(IBA_CNT_SL_RCV_DATA, 16, 32),
	},
};

static_assert(IBA_NR_PORT_COUNTERS <= IBA_COUNTER_BATCH, "one batch");

static bool pma_has(const struct agent_node *node,
		    const struct pma_layout *layout)
{
	return !layout->node_type || layout->node_type == node->type;
}

u64 pma_options(const struct agent_node *node)
{
	u64 options = 0;

	for (unsigned int i = 0; i < ARRAY_SIZE(pma_layouts); i++)
		if (pma_has(node, &pma_layouts[i]))
			options |= pma_layouts[i].options;
	return options;
}

int pma_select_ports(const struct agent_call *call, struct agent_ports *ports)
{
	const struct iba_pm_select *select = call->in;
	int port = agent_named_port(call, select->port);

	if (select->port == IBA_PM_ALL_PORTS)
		*ports = agent_visible_ports(call);
	else if (port >= 0)
		*ports = (struct agent_ports){ port, port };
	else
		return IBA_STATUS_BAD_VALUE;
	return 0;
}

int pma_sum(struct agent_node *node, const struct agent_ports *ports,
	    enum iba_counter first, unsigned int count, u64 *sums)
{
	u64 values[IBA_COUNTER_BATCH];

	memset(sums, 0, count * sizeof(*sums));
	for (unsigned int port = ports->first; port <= ports->last; port++) {
		int err = node->ops->read_counters(node, port, first, count,
						   values);

		if (err)
			return err;
		for (unsigned int i = 0; i < count; i++)
			sums[i] += min(values[i], U64_MAX - sums[i]);
	}
	return 0;
}

static const struct pma_layout *pma_find_layout(u16 attribute)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(pma_layouts); i++)
		if (pma_layouts[i].attribute == attribute)
			return &pma_layouts[i];
	return NULL;
}

static int pma_open(const struct agent_call *call,
		    const struct pma_layout *layout, struct agent_ports *ports)
{
	if (!layout || !pma_has(call->node, layout))
		return IBA_STATUS_BAD_ATTRIBUTE;
	return pma_select_ports(call, ports);
}

/* Stores @value, or all ones if it does not fit. */
static void pma_put(u8 *data, unsigned int offset, unsigned int width,
		    u64 value)
{
	unsigned int end = offset + width;

	value = min_t(u64, value, U64_MAX >> (64 - width));
	value <<= -end % 8;
	for (unsigned int byte = DIV_ROUND_UP(end, 8); value; value >>= 8)
		data[--byte] |= (u8)value;
}

static int pma_get_counters(struct agent_call *call)
{
	const struct pma_layout *layout = pma_find_layout(call->attribute);
	struct iba_pm_select *select = call->out;
	u64 values[IBA_COUNTER_BATCH];
	const struct pma_field *field;
	struct agent_ports ports;
	int result;

	if (layout)
		*select = *(const struct iba_pm_select *)call->in;
	result = pma_open(call, layout, &ports);
	if (result)
		return result;
	result = pma_sum(call->node, &ports, layout->first, layout->count,
			 values);
	if (result)
		return result;

	/* The hardware does not tell opcodes apart, and the reply says so. */
	select->opcode = layout->by_opcode ? IBA_PM_ALL_OPCODES : 0;
	for (field = layout->fields; field->count; field++)
		for (unsigned int i = 0; i < field->count; i++)
			pma_put(call->out, field->offset + i * field->width,
				field->width,
				values[field->counter - layout->first + i]);
	return 0;
}

static u32 pma_selection(const struct agent_call *call)
{
	const struct iba_pm_select *select = call->in;
	const u8 *data = call->in;
	u32 select2 = 0;

	if (call->attribute == IBA_PM_COUNTERS)
		select2 = data[IBA_PM_SELECT2_OFFSET];
	else if (call->attribute == IBA_PM_COUNTERS_EXT)
		select2 = get_unaligned_be32(data + IBA_PM_EXT_SELECT2_OFFSET);
	return be16_to_cpu(select->counters) | select2 << 16;
}

static int pma_clear_counters(struct agent_call *call)
{
	const struct pma_layout *layout = pma_find_layout(call->attribute);
	u32 selection = pma_selection(call);
	struct agent_node *node = call->node;
	const struct pma_field *field;
	struct agent_ports ports;
	u32 mask = 0;
	int result;

	result = pma_open(call, layout, &ports);
	if (result)
		return result;

	for (field = layout->fields; field->count; field++)
		mask |= (selection >> field->select & (BIT(field->count) - 1))
			<< (field->counter - layout->first);
	for (unsigned int port = ports.first; port <= ports.last && !result;
	     port++)
		result = node->ops->clear_counters(node, port, layout->first,
						   mask);
	return result;
}

static const struct agent_attribute pma_attributes[] = {
	{ IBA_PM_SAMPLES_CONTROL, pma_get_samples_control,
	  pma_set_samples_control },
	{ IBA_PM_SAMPLES_RESULT, pma_get_samples_result, NULL },
	{ IBA_PM_SAMPLES_RESULT_EXT, pma_get_samples_result_ext, NULL },
	{}
};

const struct agent_class agent_pma = {
	.agent = IBA_AGENT_PMA,
	.mgmt_class = IBA_CLASS_PERF,
	.cap_mask = IBA_CPI_CAP_TRAPS | IBA_CPI_CAP_NOTICES |
		    IBA_CPI_CAP_MASK2 | IBA_PM_CAP_ALL_PORTS |
		    IBA_PM_CAP_EXTENDED | IBA_PM_CAP_XMIT_WAIT |
		    IBA_PM_CAP_QP1_DROPPED,
	.cap_mask2 = IBA_PM_CAP2_EXTENDED_ERRORS,
	.data_size = sizeof(struct pma_sampler),
	.attributes = pma_attributes,
	.other = { .get = pma_get_counters, .set = pma_clear_counters },
	.run = pma_run_sampler,
};
