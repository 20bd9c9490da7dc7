// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The requests of `weft link`. Each answers with the link as it then is. */

#include <stdio.h>

#include "fabric/fault.h"
#include "topology/rate.h"
#include "control/args.h"
#include "control/port_names.h"

#define FLAP_TIME NSEC_PER_SEC

static json_t *to_json(const struct link_port *port)
{
	const struct topo_rate rate = { port->status.width,
					port->status.speed };
	char rate_name[TOPO_RATE_SIZE];
	const char *cable = "none";

	if (port->peer)
		cable = port->pulled ? "pulled" : "plugged";
	return json_pack(
		"{so so? ss ss ss ss?}", "port", port_name_to_json(port),
		"peer", port_name_to_json(port->peer), "cable", cable, "state",
		port_state_name(port->status.state), "physical_state",
		phys_state_name(port->status.phys_state), "rate",
		link_is_up(port) ? topo_rate_name(rate, rate_name) : NULL);
}

static int describe(struct control_request *req, const struct link_port *port)
{
	return control_pack(req, "o", to_json(port));
}

/* "4xEDR", or just "4x" or "EDR". What is not given is 0. */
static struct topo_rate arg_rate(struct control_request *req)
{
	static const char *const forms[] = { "%s", "%sSDR", "4x%s" };
	const char *text = arg_text(req, "rate");

	for (unsigned int i = 0; text && i < ARRAY_SIZE(forms); i++) {
		char whole[2 * TOPO_RATE_SIZE];
		struct topo_rate rate;
		struct span span;

		snprintf(whole, sizeof(whole), forms[i], text);
		span = span_of(whole);
		if (topo_scan_rate(&span, &rate) && scan_done(&span))
			return (struct topo_rate){ i == 2 ? 0 : rate.width,
						   i == 1 ? 0 : rate.speed };
	}
	if (text)
		control_fail(req, "'%.40s' is no rate: " TOPO_RATE_HELP, text);
	return (struct topo_rate){};
}

/* The port of a request that is to be carried out on its cable, or NULL. */
static struct link_port *cabled_port(struct control_request *req)
{
	struct link_port *port = arg_port(req, "port");

	if (args_stop(req))
		return NULL;
	if (!fabric_check_cable(req->fabric, port))
		return port;
	args_fabric_failed(req);
	return NULL;
}

static int describe_node(struct control_request *req, const struct node *node)
{
	json_t *ports = json_array();

	for (unsigned int i = 1; i <= node->agent.nr_ports; i++)
		json_array_append_new(ports, to_json(node_link(node, i)));
	return control_pack(req, "{so}", "ports", ports);
}

static int request_link_show(struct control_request *req)
{
	const char *name = arg_needed(req, "port");
	const struct node *node = fabric_find_node(req->fabric, name);
	const struct link_port *port;

	if (node && !fabric_find_port(req->fabric, name))
		return args_stop(req) ? args_status(req) :
					describe_node(req, node);
	port = arg_port(req, "port");
	return args_stop(req) ? args_status(req) : describe(req, port);
}
CONTROL_HANDLER("link show", request_link_show, .operands = { "port" });

/* The variant is whether the cable is to be out. */
static int request_link_pull(struct control_request *req)
{
	struct link_port *port = cabled_port(req);

	if (!port)
		return args_status(req);
	fault_end_flaps(req->fabric, port);
	link_set_pulled(port, req->variant);
	return describe(req, port);
}
CONTROL_HANDLER("link down", request_link_pull, .variant = true,
		.operands = { "port" });
CONTROL_HANDLER("link up", request_link_pull, .variant = false,
		.operands = { "port" });

static const struct control_option flap_options[] = {
	{ "count", "N", "how many times (default 1; 0 is for ever)" },
	{ "down", "TIME", "how long it is out each time (default 1s)" },
	{ "up", "TIME", "how long it is in between (default 1s)" },
	{}
};

static int request_link_flap(struct control_request *req)
{
	const struct fault_spec spec = {
		.kind = FAULT_FLAP,
		.count = arg_number(req, "count", 0, U32_MAX, 1),
		.time = arg_time(req, "down", FLAP_TIME),
		.up_time = arg_time(req, "up", FLAP_TIME),
	};
	struct link_port *port = cabled_port(req);

	if (!port)
		return args_status(req);
	fault_end_flaps(req->fabric, port);
	if (!fault_add(req->fabric, port, &spec))
		return args_fabric_failed(req);
	return describe(req, port);
}
CONTROL_HANDLER("link flap", request_link_flap, .operands = { "port" },
		.options = flap_options);

/* A link trains to at most @limit, so that must take something away. */
static int check_limit(struct control_request *req,
		       const struct link_port *port, struct topo_rate limit)
{
	const struct topo_rate full = fabric_full_rate(port, port->peer);
	char name[TOPO_RATE_SIZE];

	limit = topo_rate_or(limit, full);
	if (topo_rate_equal(limit, full) ||
	    !topo_rate_equal(topo_rate_lower(limit, full), full))
		return 0;
	return control_fail(req,
			    "this cable's full rate is %s, and %s is no lower",
			    topo_rate_name(full, name), arg_text(req, "rate"));
}

/* The variant is whether it takes a rate. Without one, this lifts the limit. */
static int request_link_limit(struct control_request *req)
{
	struct topo_rate rate = req->variant ? arg_rate(req) :
					       (struct topo_rate){};
	struct link_port *port = cabled_port(req);

	if (!port)
		return args_status(req);
	if (!arg_text(req, ARGS_MAY_IDLE) && check_limit(req, port, rate))
		return -EINVAL;
	link_limit_cable(port, rate.width, rate.speed);
	return describe(req, port);
}
CONTROL_HANDLER("link degrade", request_link_limit, .variant = true,
		.operands = { "port", "rate" });
CONTROL_HANDLER("link restore", request_link_limit, .variant = false,
		.operands = { "port" });

static int request_link_add(struct control_request *req)
{
	struct link_port *port = arg_port(req, "port");
	struct link_port *peer = arg_port(req, "peer");
	struct topo_rate rate = arg_rate(req);

	if (args_stop(req))
		return args_status(req);
	if (fabric_add_cable(req->fabric, port, peer, rate))
		return args_fabric_failed(req);
	return describe(req, port);
}
CONTROL_HANDLER("link add", request_link_add, .operands = { "port", "peer" },
		.optional = "rate");

static int request_link_remove(struct control_request *req)
{
	struct link_port *port = cabled_port(req);

	if (!port)
		return args_status(req);
	fabric_remove_cable(req->fabric, port);
	return describe(req, port);
}
CONTROL_HANDLER("link remove", request_link_remove, .operands = { "port" });
