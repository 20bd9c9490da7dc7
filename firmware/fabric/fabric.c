// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Builds a fabric from a topology, and changes it while it runs. */

#include "fabric/fabric.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "fabric/fault.h"
#include "fabric/routes.h"
#include "fabric/split/split.h"
#include "fabric/tap.h"
#include "fabric/timing.h"
#include "fabric/trigger.h"
#include "fabric/why.h"
#include "topology/rate.h"

/* What a node's ports do if it has no cable to go by. */
#define DEFAULT_RATE ((struct topo_rate){ IBA_WIDTH_4X, IBA_SPEED_EDR })

int fabric_fail(struct fabric *fabric, int err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(fabric->error, sizeof(fabric->error), format, args);
	va_end(args);
	return err;
}

static u8 node_type(const struct topo_node *spec)
{
	if (spec->kind == TOPO_SWITCH)
		return IBA_NODE_SWITCH;
	return spec->kind == TOPO_ROUTER ? IBA_NODE_ROUTER : IBA_NODE_CA;
}

static struct node *append_node(struct fabric *fabric,
				const struct topo_node *spec,
				struct topo_rate rate)
{
	u64 guids[TOPO_MAX_PORTS + 1];
	const struct node_config config = {
		.id = spec->id,
		.description = spec->description,
		.port_guids = guids,
		.guid = spec->guid,
		.system_guid = spec->system_guid,
		.vendor_id = spec->vendor_id,
		.device_id = spec->device_id,
		.speed = rate.speed,
		.width = rate.width,
		.type = node_type(spec),
		.nr_ports = spec->num_ports,
		.agents = spec->agents,
		.enhanced_port0 = spec->enhanced_port0,
	};
	struct node **nodes = array_grow(fabric->nodes, fabric->nr_nodes,
					 sizeof(struct node *));
	struct node *node;

	if (!nodes)
		return NULL;
	fabric->nodes = nodes;
	for (unsigned int port = 0; port <= spec->num_ports; port++)
		guids[port] = spec->ports[port].guid;
	node = node_create(&fabric->env, &config);
	if (!node)
		return NULL;

	timing_give_figures(node, &spec->figures, rate);
	if (spec->kind == TOPO_ROUTER)
		routes_serve(node);
	node->index = fabric->nr_nodes;
	node->serial = TOPO_NONE;
	if (fabric->split)
		node->site = fabric->split->here - fabric->split->sites;
	fabric->nodes[fabric->nr_nodes++] = node;
	return node;
}

static struct topo_rate best_rate(const struct topology *topo,
				  const struct topo_node *spec)
{
	u16 speeds = 0;
	u8 widths = 0;

	for (unsigned int port = 1; port <= spec->num_ports; port++) {
		u32 cable = spec->ports[port].cable;

		if (cable == TOPO_NONE)
			continue;
		widths |= topo->cables[cable].rate.width;
		speeds |= topo->cables[cable].rate.speed;
	}
	if (!speeds)
		return DEFAULT_RATE;
	return (struct topo_rate){ link_best_width(widths),
				   link_best_speed(speeds) };
}

static void give_lids(struct node *node, const struct topo_node *spec)
{
	unsigned int last = node_is_switch(node) ? 0 : spec->num_ports;

	for (unsigned int port = node_first_port(node); port <= last; port++) {
		struct iba_port_config config = node_link(node, port)->config;

		config.lid = spec->ports[port].lid;
		config.lmc = spec->ports[port].lmc;
		net_configure(node_end_port(node, port), &config);
	}
}

static struct link_port *port_at(struct fabric *fabric,
				 const struct topo_end *end)
{
	return node_link(fabric->nodes[end->node], end->port);
}

static int lay_cable(struct fabric *fabric, struct link_port *a,
		     struct link_port *b, struct topo_rate rate, u32 length_cm)
{
	int err;

	if (a->shadow != b->shadow)
		return split_connect(fabric->split, a, b, rate);
	link_connect(a, b, rate.width, rate.speed);
	err = timing_lay(a, length_cm);
	if (err)
		link_disconnect(a);
	return err;
}

static int populate(struct fabric *fabric, const struct topology *topo,
		    bool keep_lids)
{
	fabric->attached =
		calloc(topo->num_attached + 1, sizeof(struct node *));
	if (!fabric->attached)
		return -ENOMEM;

	for (u32 i = 0; i < topo->num_nodes; i++) {
		const struct topo_node *spec = &topo->nodes[i];

		if (!append_node(fabric, spec, best_rate(topo, spec)))
			return -ENOMEM;
		if (keep_lids)
			give_lids(fabric->nodes[i], spec);
	}
	for (u32 i = 0; i < topo->num_attached; i++) {
		fabric->attached[i] = fabric->nodes[topo->attached[i]];
		node_set_power(fabric->attached[i], false);
	}
	fabric->nr_attached = topo->num_attached;
	if (topo->num_sites && split_create(fabric, topo))
		return -ENOMEM;

	for (u32 i = 0; i < topo->num_cables; i++) {
		const struct topo_cable *cable = &topo->cables[i];

		if (lay_cable(fabric, port_at(fabric, &cable->end[0]),
			      port_at(fabric, &cable->end[1]), cable->rate,
			      cable->length_cm))
			return -ENOMEM;
	}
	for (u32 i = 0; i < topo->num_sites; i++)
		if (i != topo->here)
			split_forget_site(&fabric->split->sites[i]);
	return 0;
}

struct fabric *fabric_create(const struct topology *topo,
			     const struct fabric_config *config)
{
	struct fabric *fabric = calloc(1, sizeof(*fabric));

	if (!fabric)
		return NULL;

	fabric->env.sched = config->sched;
	fabric->env.pace = config->pace;
	fabric->env.timed = config->timed || config->pace > 0;
	fabric->env.instant_smps = !config->timed;
	wheel_init(&fabric->env.wheel, config->sched);
	fabric->env.always_crc = config->always_crc;
	if (config->sanitize)
		fabric->env.sanitize =
			rng_next(&(struct rng){ config->seed }) >> 32 | 1;
	fabric->rng.state = config->seed;
	list_init(&fabric->faults);
	list_init(&fabric->taps);
	triggers_init(fabric);
	fabric_why_init(fabric);

	fabric->env.quiet = true;
	if (populate(fabric, topo, config->keep_lids)) {
		fabric_destroy(fabric);
		return NULL;
	}
	fabric->env.quiet = false;
	return fabric;
}

void fabric_destroy(struct fabric *fabric)
{
	if (!fabric)
		return;
	fabric->env.quiet = true;
	fabric->env.watch = NULL;
	fault_remove_all(fabric, NULL);
	tap_remove_all(fabric, NULL);
	trigger_remove_all(fabric, NULL);
	for (u32 i = 0; i < fabric->nr_nodes; i++)
		node_destroy(fabric->nodes[i]);
	split_destroy(fabric->split);
	why_cleanup(&fabric->why);
	wheel_cleanup(&fabric->env.wheel);
	routes_forget(fabric);
	free(fabric->attached);
	free(fabric->nodes);
	free(fabric);
}

static bool shares_guid(const struct node *node, const struct topo_node *spec)
{
	for (unsigned int port = 0; port <= spec->num_ports; port++)
		if (node_guid_port(node, spec->ports[port].guid))
			return true;
	return node->agent.guid == spec->guid;
}

struct node *fabric_add_node(struct fabric *fabric,
			     const struct topo_node *spec)
{
	char name[FABRIC_NAME_SIZE];
	struct node *node;

	if (fabric->nr_nodes >= TOPO_MAX_NODES) {
		fabric_fail(fabric, -E2BIG, "a fabric has at most %d nodes",
			    TOPO_MAX_NODES);
		return NULL;
	}
	for (u32 i = 0; i < fabric->nr_nodes; i++) {
		const struct node *other = fabric->nodes[i];

		if (strcmp(other->id, spec->id) && !shares_guid(other, spec))
			continue;
		fabric_fail(fabric, -EEXIST, "%s has that name or GUID already",
			    fabric_node_name(fabric, other, name));
		return NULL;
	}

	node = append_node(fabric, spec, DEFAULT_RATE);
	if (!node)
		fabric_fail(fabric, -ENOMEM, "out of memory");
	return node;
}

int fabric_attached_index(const struct fabric *fabric, const struct node *node)
{
	for (u32 i = 0; i < fabric->nr_attached; i++)
		if (fabric->attached[i] == node)
			return (int)i;
	return -ENOENT;
}

int fabric_attach(struct fabric *fabric, struct node *node)
{
	int number = fabric_attached_index(fabric, NULL);

	if (number < 0) {
		struct node **more = reallocarray(fabric->attached,
						  fabric->nr_attached + 1,
						  sizeof(struct node *));

		if (!more)
			return fabric_fail(fabric, -ENOMEM, "out of memory");
		fabric->attached = more;
		number = (int)fabric->nr_attached++;
	}
	fabric->attached[number] = node;
	return number;
}

void fabric_detach(struct fabric *fabric, struct node *node)
{
	int number = fabric_attached_index(fabric, node);

	if (number >= 0)
		fabric->attached[number] = NULL;
}

int fabric_check_own(struct fabric *fabric, const struct node *node)
{
	char name[FABRIC_NAME_SIZE];

	if (!node_is_shadow(node))
		return 0;
	return fabric_fail(fabric, -EREMOTE,
			   "%s runs at the site %s: give the command there",
			   fabric_node_name(fabric, node, name),
			   split_site_of(fabric->split, node)->spec.name);
}

int fabric_remove_node(struct fabric *fabric, struct node *node)
{
	char name[FABRIC_NAME_SIZE];
	struct link_port *link;

	if (fabric_check_own(fabric, node))
		return -EREMOTE;
	if (fabric_attached_index(fabric, node) >= 0)
		return fabric_fail(
			fabric, -EBUSY,
			"%s is a card of this host: use 'weft card remove' first",
			fabric_node_name(fabric, node, name));

	node_for_each_link(link, node)
		if (link->peer)
			fabric_remove_cable(fabric, link);

	fabric->nr_nodes--;
	for (u32 i = node->index; i < fabric->nr_nodes; i++) {
		fabric->nodes[i] = fabric->nodes[i + 1];
		fabric->nodes[i]->index = i;
	}
	if (fabric->split)
		split_forget_node(fabric->split, node);
	routes_forget(fabric);
	node_destroy(node);
	return 0;
}

int fabric_check_cable(struct fabric *fabric, const struct link_port *port)
{
	char name[FABRIC_NAME_SIZE];

	if (port->shadow && !link_joins_sites(port))
		return fabric_check_own(fabric, link_node(port));
	if (port->peer)
		return 0;
	return fabric_fail(fabric, -ENOTCONN, "%s has no cable",
			   fabric_port_name(fabric, port, name));
}

static int check_free(struct fabric *fabric, const struct link_port *port)
{
	char name[FABRIC_NAME_SIZE];

	if (!port->internal && !port->peer)
		return 0;
	return fabric_fail(fabric, -EBUSY,
			   port->peer ? "%s has a cable already" :
					"%s is inside the switch",
			   fabric_port_name(fabric, port, name));
}

int fabric_add_cable(struct fabric *fabric, struct link_port *a,
		     struct link_port *b, struct topo_rate rate)
{
	int err;

	if (a->shadow && b->shadow)
		return fabric_check_own(fabric, link_node(a));
	if (check_free(fabric, a) || check_free(fabric, b))
		return -EBUSY;
	if (a == b)
		return fabric_fail(fabric, -EINVAL, "a cable needs two ports");

	rate = topo_rate_or(rate, fabric_full_rate(a, b));
	err = lay_cable(fabric, a, b, rate, 0);
	if (err == -ENOMEM)
		return fabric_fail(fabric, err, "out of memory");
	if (err)
		return fabric_fail(
			fabric, -EREMOTE,
			"between two sites, only the cables of the topology can be laid");
	return 0;
}

int fabric_remove_cable(struct fabric *fabric, struct link_port *port)
{
	int err = fabric_check_cable(fabric, port);

	if (err)
		return err;
	fault_end_flaps(fabric, port);
	fault_remove_all(fabric, port);
	tap_remove_all(fabric, port);
	trigger_remove_all(fabric, port);
	link_disconnect(port);
	return 0;
}
