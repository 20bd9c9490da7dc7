// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Decides what a map shows: its boxes, and bundles of cables between them. */
#include <stdlib.h>

#include "cli/map/map.h"

/* With more than these, a box or a line for each cannot be read. */
#define MAX_UNFOLDED_HOSTS 32
#define MAX_SWITCHES 400
#define MAX_SUMMARY_EDGES 1000

int map_start(struct map *map)
{
	size_t count = map->survey->nr_nodes + 1;

	map->nodes = calloc(count, sizeof(*map->nodes));
	map->by_name = calloc(count, sizeof(*map->by_name));
	map->scratch = calloc(2 * count, sizeof(*map->scratch));
	map->frames = calloc(count, sizeof(*map->frames));
	map->edges = calloc(map->survey->nr_ports / 2 + 1, sizeof(*map->edges));
	return map->nodes && map->by_name && map->scratch && map->frames &&
			       map->edges ?
		       0 :
		       -ENOMEM;
}

void map_free(struct map *map)
{
	free(map->edges);
	free(map->frames);
	free(map->scratch);
	free(map->by_name);
	free(map->nodes);
}

void map_widen(struct map *map, u32 hops)
{
	const struct survey *survey = map->survey;
	u32 *queue = map->scratch, *distance = queue + survey->nr_nodes;
	u32 count = 0;

	for (u32 i = 0; i < survey->nr_nodes; i++) {
		distance[i] = 0;
		if (map->nodes[i].shown)
			queue[count++] = i;
	}
	for (u32 head = 0; head < count; head++) {
		u32 node = queue[head];

		map_for_each_port(port, map, node) {
			const struct survey_port *peer =
				survey_peer(survey, port);

			if (!peer || map->nodes[peer->node].shown)
				continue;
			if (distance[node] >= hops &&
			    (!map_is_switch(map, node) ||
			     map_is_switch(map, peer->node)))
				continue;
			map->nodes[peer->node].shown = true;
			distance[peer->node] = distance[node] + 1;
			queue[count++] = peer->node;
		}
	}
}

static int compare_names(const void *a, const void *b, void *survey)
{
	return survey_compare_nodes(survey, *(const u32 *)a, *(const u32 *)b);
}

/* Returns the number of CAs. */
static u32 list_nodes(struct map *map)
{
	const struct survey *survey = map->survey;
	u32 hosts = 0;

	for (u32 i = 0; i < survey->nr_nodes; i++) {
		if (!map->nodes[i].shown)
			continue;
		map->by_name[map->nr_shown++] = i;
		map->nr_switches += map_is_switch(map, i);
		hosts += survey->nodes[i].type == IBA_NODE_CA;
	}
	qsort_r(map->by_name, map->nr_shown, sizeof(*map->by_name),
		compare_names, (void *)survey);
	for (u32 i = 0; i < map->nr_shown; i++) {
		struct map_node *node = &map->nodes[map->by_name[i]];

		node->rank = i;
		node->box = map->by_name[i];
		node->home = SURVEY_NONE;
	}
	return hosts;
}

static void find_neighbours(struct map *map, u32 index, bool fold)
{
	const struct survey_node *about = &map->survey->nodes[index];
	struct map_node *node = &map->nodes[index];
	bool is_host = about->type == IBA_NODE_CA;

	fold = fold && is_host && about->card == SURVEY_NONE;
	map_for_each_port(port, map, index) {
		u32 peer = map_peer(map, port);

		if (peer == SURVEY_NONE) {
			node->beyond += map->survey->ports[port].peer !=
					SURVEY_NONE;
		} else if (!map_is_switch(map, peer)) {
			/* Such a cable needs a box to start at. */
			fold = false;
		} else if (!map_is_switch(map, index)) {
			map->nodes[peer].hosts += is_host;
			if (node->home == SURVEY_NONE)
				node->home = peer;
		}
	}
	node->folded = fold && node->home != SURVEY_NONE;
	map_for_each_port(port, map, index)
		if (node->folded && map_peer(map, port) != SURVEY_NONE)
			map->nodes[map_peer(map, port)].cells++;
}

static void find_usual_rate(struct map *map)
{
	const struct survey *survey = map->survey;
	u32 votes[IBA_WIDTH_2X + 1][16] = {}, most = 0;

	for (u32 i = 0; i < survey->nr_ports; i++) {
		struct topo_rate rate = survey->ports[i].rate;
		u32 *count;

		if (!rate.speed || !map->nodes[survey->ports[i].node].shown ||
		    map_peer(map, i) == SURVEY_NONE)
			continue;
		count = &votes[rate.width][__builtin_ctz(rate.speed)];
		if (++*count > most) {
			most = *count;
			map->usual_rate = rate;
		}
		map->has_jam |= map_jam(survey, i) != MAP_FLOWS;
		map->most_load = max(map->most_load, survey_load(survey, i));
	}
}

/* Cables share a line if this is the same for them. */
static u32 look_of(const struct survey *survey, u32 port)
{
	struct topo_rate rate = survey->ports[port].rate;

	return survey_state(survey, port) << 28 | map_jam(survey, port) << 25 |
	       !!survey_errors(survey, port) << 24 | rate.width << 16 |
	       rate.speed;
}

static int compare_numbers(u32 a, u32 b)
{
	return (a > b) - (a < b);
}

static int compare_looks(const struct map *map, const struct map_edge *a,
			 const struct map_edge *b)
{
	const struct map_node *nodes = map->nodes;

	return compare_numbers(nodes[a->from].rank, nodes[b->from].rank)     ?:
		       compare_numbers(nodes[a->to].rank, nodes[b->to].rank) ?:
		       compare_numbers(look_of(map->survey, b->port),
				       look_of(map->survey, a->port));
}

static int compare_edges(const void *left, const void *right, void *map)
{
	const struct map_edge *a = left, *b = right;

	return compare_looks(map, a, b) ?: compare_numbers(a->port, b->port);
}

static void add_cable(struct map *map, u32 port)
{
	const struct survey *survey = map->survey;
	u32 node = survey->ports[port].node, peer = map_peer(map, port);
	struct map_node *from, *to;

	if (peer == SURVEY_NONE)
		return;
	from = &map->nodes[map->nodes[node].box];
	to = &map->nodes[map->nodes[peer].box];
	/* Each cable is taken at its left end. */
	if (from->column != to->column ? from->column > to->column :
	    from != to		       ? from->rank > to->rank :
					 port > survey->ports[port].peer)
		return;
	if (map->is_summary && from == to) {
		if (survey_state(survey, port) == IBA_PORT_DOWN)
			from->tally.down++;
		else if (survey_errors(survey, port))
			from->tally.erring++;
		from->tally.roots += map_jam(survey, port) == MAP_ROOT;
	} else if (!from->folded && !to->folded) {
		map->edges[map->nr_edges++] = (struct map_edge){
			.from = from->box,
			.to = to->box,
			.port = port,
			.cables = 1,
			.load = survey_load(survey, port),
		};
	}
}

static void bundle_cables(struct map *map)
{
	struct map_edge *last = NULL;
	u32 count;

	map_for_each_node(node, map)
		map_for_each_port(port, map, node)
			add_cable(map, port);
	qsort_r(map->edges, map->nr_edges, sizeof(*map->edges), compare_edges,
		map);

	count = map->nr_edges;
	map->nr_edges = 0;
	for (u32 i = 0; i < count; i++) {
		struct map_edge edge = map->edges[i];

		if (last && !compare_looks(map, last, &edge)) {
			last->cables++;
			last->load = max(last->load, edge.load);
			continue;
		}
		if (last && last->from == edge.from && last->to == edge.to)
			edge.twin = last->twin + 1;
		last = &map->edges[map->nr_edges++];
		*last = edge;
	}
}

static void keep_troubles(struct map *map)
{
	u32 count = map->nr_edges;

	map->only_troubles = true;
	map->nr_edges = 0;
	for (u32 i = 0; i < count; i++) {
		u32 port = map->edges[i].port;

		if (survey_state(map->survey, port) == IBA_PORT_DOWN ||
		    survey_errors(map->survey, port) ||
		    map_jam(map->survey, port) == MAP_ROOT)
			map->edges[map->nr_edges++] = map->edges[i];
	}
}

void map_plan(struct map *map, bool all_hosts, bool never_summary)
{
	bool fold = list_nodes(map) > MAX_UNFOLDED_HOSTS && !all_hosts;

	map->is_summary = map->nr_switches > MAX_SWITCHES && !all_hosts &&
			  !never_summary;
	map_for_each_node(node, map)
		find_neighbours(map, node, fold && !map->is_summary);
	find_usual_rate(map);
	map_find_form(map);
	if (map->is_summary)
		map_merge(map);
	map_for_each_node(node, map)
		map->nr_boxes += map_has_box(map, node);
	bundle_cables(map);
	if (map->is_summary && map->nr_edges > MAX_SUMMARY_EDGES)
		keep_troubles(map);
	map_lay_out(map);
}
