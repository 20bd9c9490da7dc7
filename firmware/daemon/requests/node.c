// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The requests of `weft node`. */

#include "topology/build.h"
#include "control/args.h"
#include "daemon/disk_file.h"
#include "os/to_json.h"

/*
 * Locally administered, with room for the ports' GUIDs in the last byte. SRP
 * makes a service ID of a GUID, and those that start with 0x02 are reserved.
 */
#define ADDED_GUID_BASE 0x06ad000000000000ULL
#define ADDED_GUID_RANDOM GENMASK_ULL(47, 8)

static const char *const kinds[] = {
	[TOPO_CA] = "ca",
	[TOPO_SWITCH] = "switch",
	[TOPO_ROUTER] = "router",
	[TOPO_TCA] = "tca",
};

static const u8 usual_ports[] = {
	[TOPO_CA] = 1,
	[TOPO_SWITCH] = 36,
	[TOPO_ROUTER] = 2,
	[TOPO_TCA] = 1,
};

static void read_spec(struct control_request *req, struct topo_node *spec)
{
	arg_needed(req, "kind");
	spec->kind = arg_word(req, "kind", kinds, ARRAY_SIZE(kinds), TOPO_CA);
	spec->id = (char *)arg_needed(req, "name");
	spec->description = spec->id;
	spec->disk = (char *)arg_text(req, "disk");
	spec->num_ports = arg_number(req, "ports", 1,
				     spec->kind == TOPO_SWITCH ?
					     TOPO_MAX_SWITCH_PORTS :
					     TOPO_MAX_PORTS,
				     usual_ports[spec->kind]);
	spec->guid = arg_number(req, "guid", 1, U64_MAX - TOPO_MAX_PORTS, 0);
	spec->agents =
		arg_words(req, "agents", topo_agent_names, IBA_NR_AGENTS, 0);
	if (spec->kind == TOPO_TCA)
		spec->agents |= TOPO_AGENT_DEVMGT;

	if (!*spec->id || strlen(spec->id) > TOPO_MAX_DESCRIPTION)
		control_fail(req, "a name has from 1 to %d bytes",
			     TOPO_MAX_DESCRIPTION);
	if ((spec->kind == TOPO_TCA) != !!spec->disk)
		control_fail(req,
			     "a tca needs --disk, and no other node takes it");
	/* The fabric's process has a working directory of its own. */
	if (spec->disk && *spec->disk != '/')
		control_fail(req, "give the disk's whole path, from /");
}

static const struct control_option add_options[] = {
	{ "ports", "N", "(default: 36 on a switch, 2 on a router, else 1)" },
	{ "guid", "GUID", "the node's (default: a new one)" },
	{ "agents", "LIST",
	  "optional ones: devmgt, snmp, vendor, application" },
	{ "disk", "PATH", "a tca's file, from /" },
	{}
};

static int request_node_add(struct control_request *req)
{
	struct topo_port ports[TOPO_MAX_PORTS + 1] = {};
	struct fabric *fabric = req->fabric;
	struct topo_node spec = { .ports = ports };
	struct node *node;

	read_spec(req, &spec);
	if (args_stop(req))
		return args_status(req);

	if (!spec.guid)
		spec.guid = ADDED_GUID_BASE |
			    (rng_next(&fabric->rng) & ADDED_GUID_RANDOM);
	topo_default_guids(&spec);
	node = fabric_add_node(fabric, &spec);
	if (!node)
		return args_fabric_failed(req);
	if (spec.disk) {
		int err =
			disk_file_attach(req->daemon, node, spec.disk, req->fd);

		req->fd = -1;
		if (err) {
			fabric_remove_node(fabric, node);
			return args_fabric_failed(req);
		}
	}
	return control_pack(req, "{ss so si}", "name", spec.id, "guid",
			    guid_to_json(spec.guid), "ports", spec.num_ports);
}
CONTROL_HANDLER("node add", request_node_add, .operands = { "kind", "name" },
		.options = add_options);

static int request_node_remove(struct control_request *req)
{
	struct node *node = arg_node(req, "node");

	if (args_stop(req))
		return args_status(req);
	if (tca_store_of(node))
		req->held_for = disk_file_close(req->daemon, node);
	return fabric_remove_node(req->fabric, node) ? args_fabric_failed(req) :
						       0;
}
CONTROL_HANDLER("node remove", request_node_remove, .operands = { "node" });
