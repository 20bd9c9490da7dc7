// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The requests of `weft fault` that put faults on, list them and clear them. */

#include <stdlib.h>

#include "fabric/fault.h"
#include "control/args.h"
#include "os/to_json.h"

#define REBOOT_TIME NSEC_PER_SEC

static const char *const kinds[FAULT_NR_KINDS] = {
	[FAULT_DROP] = "drop",
	[FAULT_CORRUPT] = "corrupt",
	[FAULT_CORRUPT_ICRC] = "corrupt-icrc",
	[FAULT_DUPLICATE] = "duplicate",
	[FAULT_DELAY] = "delay",
	[FAULT_REORDER] = "reorder",
	[FAULT_FLAP] = "flap",
	[FAULT_STALL] = "stall",
};

static const char *const agents[IBA_NR_AGENTS] = {
	[IBA_AGENT_SMA] = "sma",	 [IBA_AGENT_PMA] = "pma",
	[IBA_AGENT_BMA] = "bma",	 [IBA_AGENT_DM] = "devmgt",
	[IBA_AGENT_SNMP] = "snmp",	 [IBA_AGENT_VENDOR] = "vendor",
	[IBA_AGENT_APP] = "application", [IBA_AGENT_CCA] = "cca",
};

static json_t *number_if(bool known, u64 number)
{
	return known ? json_integer((json_int_t)number) : json_null();
}

static json_t *describe(const struct fault *fault)
{
	const struct fault_spec *spec = &fault->spec;

	return json_pack(
		"{sI ss so ss sf so so so sI so so sI sI sI sb}", "id",
		(json_int_t)fault->id, "kind", kinds[spec->kind], "port",
		port_name_to_json(fault->port), "direction",
		arg_directions[spec->direction], "rate",
		spec->rate > 0 ? spec->rate : 1.0, "opcode",
		number_if(spec->match & FAULT_MATCH_OPCODE, spec->opcode), "qp",
		number_if(spec->match & FAULT_MATCH_QP, spec->qp), "vl",
		number_if(spec->match & FAULT_MATCH_VL, spec->vl), "skip",
		(json_int_t)spec->skip, "count",
		number_if(spec->count, spec->count), "time_ns",
		number_if(spec->time, spec->time), "seed",
		(json_int_t)spec->seed, "matches", (json_int_t)fault->matches,
		"strikes", (json_int_t)fault->strikes, "ended", fault->ended);
}

/* "0.01" or "1%". */
static double arg_chance(struct control_request *req)
{
	const char *text = arg_text(req, "rate");
	double rate;
	char *end;

	if (!text)
		return 0;
	rate = strtod(text, &end);
	if (*end == '%') {
		rate /= 100;
		end++;
	}
	if (*end || !(rate > 0 && rate <= 1))
		control_fail(
			req,
			"the rate must be above 0 and at most 1 (or 100%%), not '%.40s'",
			text);
	return rate;
}

/* clang-format off */
#define PACKET_OPTIONS                                                         \
	{ "rate", "CHANCE", "for each packet: 0.01 or 1% (default: all)" },    \
	{ "opcode", "N", "only packets with this opcode" },                    \
	{ "qp", "N", "only packets for this QP" },                             \
	{ "vl", "N", "only this VL (default: all but 15, which has the SMPs)" }, \
	{ "direction", "WAY", "in or out of PORT (default: both)" },           \
	{ "nth", "N", "only the Nth of those packets, or --count from there" }, \
	{ "count", "N", "end after striking N packets" },                      \
	{ "seed", "N", "of the chances (default: one from the fabric's)" }
/* clang-format on */

static enum fault_kind arg_kind(struct control_request *req)
{
	if (req->variant == FAULT_CORRUPT && arg_text(req, "icrc"))
		return FAULT_CORRUPT_ICRC;
	if (req->variant == FAULT_DELAY && arg_text(req, "reorder"))
		return FAULT_REORDER;
	return req->variant;
}

static int request_fault_add(struct control_request *req)
{
	struct fault_spec spec = { .kind = arg_kind(req) };
	struct link_port *port = arg_port(req, "port");
	const struct fault *fault;

	spec.direction = spec.kind == FAULT_STALL ? FAULT_IN : FAULT_BOTH;
	arg_packets(req, &spec);
	spec.rate = arg_chance(req);
	spec.count =
		arg_number(req, "count", 1, U32_MAX, !!arg_text(req, "nth"));
	spec.time = arg_time(req, "time", 0);
	spec.seed = arg_number(req, "seed", 1, INT64_MAX, 0);
	if (args_stop(req))
		return args_status(req);
	fault = fault_add(req->fabric, port, &spec);
	return fault ? control_pack(req, "o", describe(fault)) :
		       args_fabric_failed(req);
}

static const struct control_option packet_options[] = { PACKET_OPTIONS, {} };

CONTROL_HANDLER("fault drop", request_fault_add, .variant = FAULT_DROP,
		.operands = { "port" }, .options = packet_options);
CONTROL_HANDLER("fault duplicate", request_fault_add,
		.variant = FAULT_DUPLICATE, .operands = { "port" },
		.options = packet_options);

static const struct control_option corrupt_options[] = {
	{ "icrc", NULL, "mend the VCRC, so that only the last port notices" },
	PACKET_OPTIONS,
	{}
};

CONTROL_HANDLER("fault corrupt", request_fault_add, .variant = FAULT_CORRUPT,
		.operands = { "port" }, .options = corrupt_options);

static const struct control_option delay_options[] = {
	{ "reorder", NULL, "let later packets overtake" },
	PACKET_OPTIONS,
	{}
};

CONTROL_HANDLER("fault delay", request_fault_add, .variant = FAULT_DELAY,
		.operands = { "port", "time" }, .options = delay_options);

static const struct control_option stall_options[] = {
	{ "time", "TIME", "for how long (default: until it is cleared)" },
	{ "vl", "N", "only on this VL" },
	{}
};

CONTROL_HANDLER("fault stall", request_fault_add, .variant = FAULT_STALL,
		.operands = { "port" }, .options = stall_options);

static const struct control_option silence_options[] = {
	{ "agents", "LIST",
	  "of sma, pma, bma, cca, devmgt, snmp, vendor, application" },
	{}
};

static int request_fault_silence(struct control_request *req)
{
	u8 mask =
		arg_words(req, "agents", agents, IBA_NR_AGENTS, IBA_AGENTS_ALL);
	struct node *node = arg_node(req, "node");

	if (node && arg_text(req, "agents") && !arg_text(req, ARGS_MAY_IDLE)) {
		u8 absent = mask & ~(node->agent.agents | IBA_AGENTS_REQUIRED);

		if (absent)
			control_fail(req, "this node has no %s agent",
				     agents[__builtin_ctz(absent)]);
	}
	if (node && !args_stop(req))
		node_silence(node, node->agent.silenced | mask);
	return args_status(req);
}
CONTROL_HANDLER("fault silence", request_fault_silence, .operands = { "node" },
		.options = silence_options);

static const struct control_option reboot_options[] = {
	{ "time", "TIME", "how long its links stay down (default 1s)" },
	{}
};

static int request_fault_reboot(struct control_request *req)
{
	u64 time = arg_time(req, "time", REBOOT_TIME);
	struct node *node = arg_node(req, "node");

	if (args_stop(req))
		return args_status(req);
	return fault_reboot(req->fabric, node, time) ? args_fabric_failed(req) :
						       0;
}
CONTROL_HANDLER("fault reboot", request_fault_reboot, .operands = { "node" },
		.options = reboot_options);

static json_t *describe_silenced(const struct fabric *fabric,
				 const struct node *node)
{
	char name[FABRIC_NAME_SIZE];
	json_t *names = json_array();

	for (unsigned int i = 0; i < IBA_NR_AGENTS; i++)
		if (node->agent.silenced & BIT(i))
			json_array_append_new(names, json_string(agents[i]));
	return json_pack("{so so}", "node",
			 text_to_json(fabric_node_name(fabric, node, name)),
			 "agents", names);
}

static int request_fault_list(struct control_request *req)
{
	json_t *faults = json_array(), *silenced = json_array();
	struct fabric *fabric = req->fabric;
	const struct fault *fault;

	list_for_each_entry(fault, &fabric->faults, node)
		json_array_append_new(faults, describe(fault));
	for (u32 i = 0; i < fabric->nr_nodes; i++)
		if (fabric->nodes[i]->agent.silenced)
			json_array_append_new(
				silenced,
				describe_silenced(fabric, fabric->nodes[i]));
	return control_pack(req, "{so so}", "faults", faults, "silenced",
			    silenced);
}
CONTROL_HANDLER("fault list", request_fault_list);

static int clear_one(struct control_request *req, u32 id)
{
	struct fault *fault;

	list_for_each_entry(fault, &req->fabric->faults, node) {
		if (fault->id == id) {
			fault_remove(fault);
			return 0;
		}
	}
	return control_fail(req, "there is no fault %u; see 'weft fault list'",
			    id);
}

static void clear_node(struct fabric *fabric, struct node *node)
{
	const struct link_port *link;

	if (node->agent.silenced)
		node_silence(node, 0);
	node_for_each_link(link, node)
		fault_remove_all(fabric, link);
}

static const struct control_option clear_options[] = { { "id", "N",
							 "only this fault" },
						       {} };

static int request_fault_clear(struct control_request *req)
{
	u32 id = arg_number(req, "id", 1, U32_MAX, 0);
	const char *target = arg_text(req, "target");
	struct fabric *fabric = req->fabric;
	struct node *node = target ? fabric_find_node(fabric, target) : NULL;
	const struct link_port *port;

	port = target && !node ? arg_port(req, "target") : NULL;
	if (id && target)
		control_fail(req, "give a target or --id, not both");
	if (args_stop(req))
		return args_status(req);

	if (id)
		return clear_one(req, id);
	if (node) {
		clear_node(fabric, node);
		return 0;
	}
	fault_remove_all(fabric, port);
	for (u32 i = 0; !port && i < fabric->nr_nodes; i++)
		clear_node(fabric, fabric->nodes[i]);
	return 0;
}
CONTROL_HANDLER("fault clear", request_fault_clear, .optional = "target",
		.options = clear_options);
