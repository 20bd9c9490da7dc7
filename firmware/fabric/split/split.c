// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Makes the other sites' nodes shadows, and finds the cables that cross. */

#include "fabric/split/split.h"

#include <isa-l/crc64.h>
#include <stdlib.h>

#include "fabric/split/mirror.h"

static u64 mix(u64 digest, u64 value)
{
	__be64 bytes = cpu_to_be64(value);

	return crc64_ecma_refl(digest, (const u8 *)&bytes, sizeof(bytes));
}

static u64 mix_node(u64 digest, const struct topology *topo, u32 index)
{
	const struct topo_node *node = &topo->nodes[index];

	digest = crc64_ecma_refl(digest,
				 (const u8 *)topo->sites[node->site].name,
				 TOPO_SITE_NAME_SIZE);
	digest = mix(digest, node->guid);
	digest = mix(digest, node->kind << 8 | node->num_ports);
	for (unsigned int port = 1; port <= node->num_ports; port++) {
		const struct topo_end *end = topo_peer(topo, index, port);
		struct topo_rate rate;

		if (!end)
			continue;
		rate = topo->cables[node->ports[port].cable].rate;
		digest = mix(digest, node->ports[port].guid);
		digest = mix(digest,
			     (u64)end->node << 16 | end->port << 8 | port);
		digest = mix(digest, rate.speed << 8 | rate.width);
	}
	return digest;
}

static u32 serial_of(const struct link_port *port)
{
	const struct node *node = link_node(port);

	return node->serial + (port - node->links);
}

static void port_changed(struct link_port *port)
{
	struct split *split = link_fabric(port)->split;
	struct site *site;

	if (port->shadow || link_node(port)->serial == TOPO_NONE)
		return;
	split_for_each_other(site, split)
		trunk_report_port(&site->trunk, serial_of(port));
}

static void adopt_node(struct split *split, struct node *node, u32 site)
{
	struct link_port *link;

	node->site = site;
	node->serial = split->nr_ports;
	split->sites[site].nr_nodes++;
	node_for_each_link(link, node) {
		link->shadow = &split->sites[site] != split->here;
		split->ports[split->nr_ports++] = link;
	}
}

/* Both sites number their cables alike: by the end that comes first. */
static int add_crossings(struct fabric *fabric, const struct topology *topo,
			 u32 index)
{
	const struct node *node = fabric->nodes[index];

	for (unsigned int port = 1; port <= node->agent.nr_ports; port++) {
		const struct topo_end *end = topo_peer(topo, index, port);
		struct link_port *a = node_link(node, port), *b, *far;
		struct site *site;

		if (!end || end->node < index)
			continue;
		b = node_link(fabric->nodes[end->node], end->port);
		if (a->shadow == b->shadow)
			continue;
		far = a->shadow ? a : b;
		site = split_site_of(fabric->split, link_node(far));
		if (trunk_add_cable(&site->trunk, serial_of(far == a ? b : a),
				    serial_of(far)))
			return -ENOMEM;
	}
	return 0;
}

int split_create(struct fabric *fabric, const struct topology *topo)
{
	struct split *split = calloc(1, sizeof(*split));
	struct rng rng = { fabric->env.sched->now + topo->here };

	if (!split)
		return -ENOMEM;
	fabric->split = split;
	split->sites = calloc(topo->num_sites, sizeof(*split->sites));
	split->ports = calloc(topo->num_ports + topo->num_nodes,
			      sizeof(struct link_port *));
	if (!split->sites || !split->ports)
		return -ENOMEM;

	split->nr_sites = topo->num_sites;
	split->here = &split->sites[topo->here];
	for (u32 i = 0; i < split->nr_sites; i++) {
		split->sites[i].spec = topo->sites[i];
		split->sites[i].split = split;
	}
	for (u32 i = 0; i < topo->num_nodes; i++) {
		adopt_node(split, fabric->nodes[i], topo->nodes[i].site);
		split->digest = mix_node(split->digest, topo, i);
	}
	for (u32 i = 0; i < topo->num_nodes; i++)
		if (add_crossings(fabric, topo, i))
			return -ENOMEM;

	/* The names of multicast packets travel, so each site needs its own. */
	fabric->env.last_flood = rng_next(&rng);
	fabric->env.watch = port_changed;
	return 0;
}

void split_destroy(struct split *split)
{
	if (!split)
		return;
	for (u32 i = 0; i < split->nr_sites; i++)
		free(split->sites[i].trunk.cables);
	free(split->ports);
	free(split->sites);
	free(split);
}

int split_connect(struct split *split, struct link_port *a, struct link_port *b,
		  struct topo_rate rate)
{
	struct link_port *near = a->shadow ? b : a, *far = a->shadow ? a : b;
	struct site *site = split_site_of(split, link_node(far));
	struct link_remote *remote;

	if (link_node(near)->serial == TOPO_NONE)
		return -ENOENT;
	remote =
		trunk_find_cable(&site->trunk, serial_of(near), serial_of(far));
	if (!remote)
		return -ENOENT;
	remote_connect(remote, near, far, rate.width, rate.speed);
	return 0;
}

void split_forget_site(const struct site *site)
{
	const struct split *split = site->split;

	for (u32 i = 0; i < split->nr_ports; i++)
		if (split->ports[i] &&
		    split_site_of(split, link_node(split->ports[i])) == site)
			mirror_forget(split->ports[i]);
}

void split_forget_node(struct split *split, struct node *node)
{
	struct link_port *link;

	if (node->serial == TOPO_NONE)
		return;
	node_for_each_link(link, node) {
		port_changed(link);
		split->ports[serial_of(link)] = NULL;
	}
}
