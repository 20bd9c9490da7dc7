// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The request "raise": makes an event happen on a node. */
#include "control/args.h"

static const char *const event_names[AGENT_NR_EVENTS] = {
	[AGENT_EVENT_LINK_INTEGRITY] = "link-errors",
	[AGENT_EVENT_BUFFER_OVERRUN] = "overrun",
	[AGENT_EVENT_FLOW_WATCHDOG] = "watchdog",
	[AGENT_EVENT_BAD_PKEY] = "bad-pkey",
	[AGENT_EVENT_BAD_QKEY] = "bad-qkey",
	[AGENT_EVENT_MODULE] = "module",
	[AGENT_EVENT_DESCRIPTION] = "description",
	[AGENT_EVENT_SYSTEM_GUID] = "system-guid",
	[AGENT_EVENT_NOTICE] = "notice",
};

/* A node's name alone stands for its first port, which on a switch is 0. */
static struct link_port *find_port(struct fabric *fabric, const char *name)
{
	struct node *node = fabric_find_node(fabric, name);
	struct link_port *port = fabric_find_port(fabric, name);

	return port || !node ? port : node_link(node, node_first_port(node));
}

static int read_bytes(struct control_request *req, void *bytes, size_t room)
{
	json_t *array = json_object_get(req->args, "bytes"), *item;
	size_t i;

	if (!json_is_array(array) || json_array_size(array) > room)
		return control_fail(req, "the event needs at most %zu bytes",
				    room);
	json_array_foreach(array, i, item)
		((u8 *)bytes)[i] = json_integer_value(item);
	return 0;
}

static int set_sensors(struct control_request *req, struct node *node)
{
	struct iba_module module = node->module;
	int power = (int)module.power, faults = module.faults;

	if (control_unpack(req, "{s?i s?i s?i}", "temperature",
			   &module.temperature, "power", &power, "faults",
			   &faults))
		return -EINVAL;
	if (power < 0 || faults & ~IBA_MODULE_FAULTS)
		return control_fail(req,
				    "a module has no such power or faults");
	module.power = power;
	module.faults = faults;
	node_set_sensors(node, &module);
	return 0;
}

/* opensm acts on a subnet trap's details, so those not given are made true. */
static void fill_details(struct iba_notice *notice, const struct node *node,
			 u8 port, u16 lid)
{
	static const u8 zeros[IBA_NOTICE_DETAILS];

	if (!(notice->generic_type & IBA_NOTICE_GENERIC) ||
	    memcmp(notice->details, zeros, sizeof(zeros)) != 0)
		return;
	switch (be16_to_cpu(notice->trap_number)) {
	case IBA_TRAP_LINK_STATE:
		notice->link_state.lid = cpu_to_be16(lid);
		break;
	case IBA_TRAP_LINK_INTEGRITY ... IBA_TRAP_FLOW_WATCHDOG:
		notice->port.lid = cpu_to_be16(lid);
		notice->port.port = port;
		break;
	case IBA_TRAP_LOCAL_CHANGE:
		notice->local_change.lid = cpu_to_be16(lid);
		break;
	case IBA_TRAP_SYSTEM_GUID:
		notice->system_guid.lid = cpu_to_be16(lid);
		notice->system_guid.guid = cpu_to_be64(node->agent.system_guid);
		break;
	default:
		break;
	}
}

static int read_event(struct control_request *req, struct node *node,
		      struct agent_event *event)
{
	u16 lid = node_end_port(node, event->port)->link->config.lid;
	int slid = 0, mgmt_class = 0, err = 0;
	json_int_t key = 0;
	__be64 guid = 0;

	if (control_unpack(req, "{s?I s?i s?i}", "key", &key, "slid", &slid,
			   "class", &mgmt_class))
		return -EINVAL;
	switch (event->type) {
	case AGENT_EVENT_BAD_PKEY:
	case AGENT_EVENT_BAD_QKEY:
		event->violation = (struct agent_violation){ .key = key,
							     .slid = slid,
							     .dlid = lid };
		break;
	case AGENT_EVENT_DESCRIPTION:
		err = read_bytes(req, event->description,
				 sizeof(event->description));
		break;
	case AGENT_EVENT_SYSTEM_GUID:
		err = read_bytes(req, &guid, sizeof(guid));
		event->system_guid = be64_to_cpu(guid);
		break;
	case AGENT_EVENT_NOTICE:
		event->raise.mgmt_class = mgmt_class;
		err = read_bytes(req, &event->raise.notice,
				 sizeof(event->raise.notice));
		if (mgmt_class == IBA_CLASS_SUBNET)
			fill_details(&event->raise.notice, node, event->port,
				     lid);
		break;
	default:
		if (!event->port)
			err = control_fail(
				req,
				"this event needs a port with a cable: NODE:PORT");
	}
	return err;
}

/* A card's agents are in its driver, which cannot be heard to refuse. */
static bool has_agent(const struct node *node, u8 mgmt_class)
{
	static const u8 classes[IBA_NR_AGENTS] = {
		[IBA_AGENT_SMA] = IBA_CLASS_SUBNET,
		[IBA_AGENT_PMA] = IBA_CLASS_PERF,
		[IBA_AGENT_BMA] = IBA_CLASS_BM,
		[IBA_AGENT_DM] = IBA_CLASS_DM,
		[IBA_AGENT_VENDOR] = IBA_CLASS_VENDOR,
		[IBA_AGENT_APP] = IBA_CLASS_APP,
	};
	const u8 *found = memchr(classes, mgmt_class, sizeof(classes));

	return mgmt_class && found &&
	       (node->agent.agents | IBA_AGENTS_REQUIRED) &
		       BIT(found - classes);
}

static int request_raise(struct control_request *req)
{
	const char *port_name, *name;
	struct agent_event event;
	struct link_port *port;
	struct node *node;
	int err;

	if (control_unpack(req, "{ss ss}", "port", &port_name, "event", &name))
		return -EINVAL;
	memset(&event, 0, sizeof(event));
	while (!event_names[event.type] ||
	       strcmp(event_names[event.type], name) != 0)
		if (++event.type == AGENT_NR_EVENTS)
			return control_fail(req, "there is no event '%s'",
					    name);
	port = find_port(req->fabric, port_name);
	if (!port || fabric_check_own(req->fabric, link_node(port)))
		return args_fabric_failed(req);
	node = link_node(port);
	event.port = port->number;

	if (event.type == AGENT_EVENT_MODULE)
		return set_sensors(req, node);
	if (read_event(req, node, &event))
		return -EINVAL;
	if (event.type == AGENT_EVENT_NOTICE &&
	    !has_agent(node, event.raise.mgmt_class))
		return control_fail(
			req,
			"%s has no agent of this class; the topology can switch it on",
			port_name);
	err = node_event(node, &event);
	return err ? control_fail(req, "%s: %s", port_name, strerror(-err)) : 0;
}
CONTROL_HANDLER("raise", request_raise);
