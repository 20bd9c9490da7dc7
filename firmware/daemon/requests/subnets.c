// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The request "subnets": what each subnet's manager needs to know. */

#include <stdlib.h>

#include "fabric/subnets.h"
#include "control/args.h"
#include "os/to_json.h"

static json_t *port_guid(const struct link_port *port)
{
	const struct net_port *end =
		node_end_port(link_node(port), port->number);

	return guid_to_json(be64_to_cpu(end->guids[0]));
}

static json_t *describe_port(const struct link_port *port)
{
	return json_pack("{so so}", "port", port_name_to_json(port), "guid",
			 port_guid(port));
}

static json_t *describe_routes(const struct subnets *subnets, u32 from)
{
	const struct link_port *gateways[SUBNETS_MAX];
	json_t *routes = json_array();

	subnets_find_gateways(subnets, from, gateways);
	for (u32 to = 0; to < subnets->count; to++)
		if (gateways[to])
			json_array_append_new(
				routes,
				json_pack("{so so}", "prefix",
					  guid_to_json(subnet_prefix(to)),
					  "router", port_guid(gateways[to])));
	return routes;
}

static json_t *describe(const struct subnets *subnets, u32 number)
{
	json_t *cards = json_array(), *routers = json_array();
	int cas = 0;

	for (u32 i = 0; i < subnets->nr_members; i++) {
		const struct link_port *port = subnets->members[i].port;
		const struct node *node = link_node(port);

		if (subnets->members[i].subnet != number)
			continue;
		if (node->agent.type == IBA_NODE_ROUTER)
			json_array_append_new(routers, describe_port(port));
		else
			cas++;
		if (node->card)
			json_array_append_new(cards, describe_port(port));
	}
	return json_pack("{so si si so so so}", "prefix",
			 guid_to_json(subnet_prefix(number)), "switches",
			 subnets->switches[number], "ca_ports", cas, "cards",
			 cards, "routers", routers, "routes",
			 describe_routes(subnets, number));
}

static int request_subnets(struct control_request *req)
{
	struct subnets subnets;
	json_t *list;

	if (subnets_find(req->fabric, &subnets))
		return args_fabric_failed(req);
	list = json_array();
	for (u32 i = 0; i < subnets.count; i++)
		json_array_append_new(list, describe(&subnets, i));
	free(subnets.members);
	return control_pack(req, "{so}", "subnets", list);
}
CONTROL_HANDLER("subnets", request_subnets);
