// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Recognises trees, tori and dragonflies. It goes by the cables alone, since
 * the names in a dump may be anything.
 */
#include <stdlib.h>

#include "cli/map/map.h"

#define UNPLACED INT32_MAX

/* A two-level tree with more leaves has half of them on each side. */
#define MAX_LEAVES_ON_ONE_SIDE 10

/* In a summary of a fabric of no known form. */
#define SWITCHES_PER_BOX 64

/* The other switch that a port leads to, or SURVEY_NONE. */
static u32 next_switch(const struct map *map, u32 port)
{
	u32 peer = map_peer(map, port);

	return map_is_switch(map, peer) &&
			       peer != map->survey->ports[port].node ?
		       peer :
		       SURVEY_NONE;
}

/*
 * A switch's level is its distance from the leaves, which are those with many
 * hosts: in real fabrics the spines have a few too. Returns the top level.
 */
static int find_levels(struct map *map)
{
	u32 most = 0, count = 0, *queue = map->scratch;
	int top = 0;

	for_each_switch(node, map)
		most = max(most, map->nodes[node].hosts);
	for_each_switch(node, map) {
		map->nodes[node].column = UNPLACED;
		/* In a part that has no hosts, any switch will do to start. */
		if (most ? 3 * map->nodes[node].hosts >= most : !count) {
			map->nodes[node].column = 0;
			queue[count++] = node;
		}
	}
	for (u32 head = 0; head < count; head++) {
		top = map->nodes[queue[head]].column;
		map_for_each_port(port, map, queue[head]) {
			u32 peer = next_switch(map, port);

			if (peer != SURVEY_NONE &&
			    map->nodes[peer].column == UNPLACED) {
				map->nodes[peer].column = top + 1;
				queue[count++] = peer;
			}
		}
	}
	for_each_switch(node, map)
		if (map->nodes[node].column == UNPLACED)
			map->nodes[node].column = 0;
	return top;
}

/* Whether few cables between switches stay within one level. */
static bool is_tree(const struct map *map)
{
	u32 within = 0, all = 0;

	for_each_switch(node, map) {
		map_for_each_port(port, map, node) {
			u32 peer = next_switch(map, port);

			if (peer == SURVEY_NONE)
				continue;
			all++;
			within += map->nodes[node].column ==
				  map->nodes[peer].column;
		}
	}
	return 4 * within <= all;
}

/* Whether level 2, if there is one, only has leaves with few hosts. */
static bool has_two_levels(const struct map *map, int top)
{
	for_each_switch(node, map)
		if (map->nodes[node].column == 2 && !map->nodes[node].hosts)
			return false;
	return top == 1 || top == 2;
}

/* Moves leaves to the far side of the spines, until the sides are even. */
static void balance_sides(struct map *map)
{
	u32 near = 0, far = 0;

	for_each_switch(node, map) {
		near += map->nodes[node].column == 0;
		far += map->nodes[node].column == 2;
	}
	if (near <= MAX_LEAVES_ON_ONE_SIDE)
		return;
	for (u32 i = map->nr_shown; i-- && near > far + 1;) {
		struct map_node *node = &map->nodes[map->by_name[i]];

		if (map_is_switch(map, map->by_name[i]) && node->column == 0) {
			node->column = 2;
			near--;
			far++;
		}
	}
}

/* CAs and routers go on the outer side of their switch. */
static void place_end_nodes(struct map *map)
{
	int side = -1;

	map_for_each_node(i, map) {
		struct map_node *node = &map->nodes[i];

		if (node->home != SURVEY_NONE) {
			node->column = map->nodes[node->home].column;
			node->column += node->column > 1 ? 1 : -1;
		} else if (!map_is_switch(map, i)) {
			/* Back to back, they face each other. */
			node->column = side;
			side = side == -1 ? -2 : -1;
		}
	}
}

/* In a torus, the cables of one dimension all join the same two ports. */
struct axes {
	u8 forward[MAP_DIMENSIONS];
	u8 back[MAP_DIMENSIONS];
	int ring[MAP_DIMENSIONS]; /* its length, or 0 if it does not close */
	int count;
};

/* The dimension of a port's cable, which may be a new one, or -1. */
static int axis_of(const struct map *map, struct axes *axes, u32 index)
{
	const struct survey_port *port = &map->survey->ports[index];
	u8 other = survey_peer(map->survey, index)->number;
	u8 low = min(port->number, other), high = max(port->number, other);

	for (int d = 0; d < axes->count; d++) {
		if (axes->forward[d] == low && axes->back[d] == high)
			return d;
		if (axes->forward[d] == low || axes->forward[d] == high ||
		    axes->back[d] == low || axes->back[d] == high)
			return -1;
	}
	if (low == high || axes->count == MAP_DIMENSIONS)
		return -1;
	axes->forward[axes->count] = low;
	axes->back[axes->count] = high;
	return axes->count++;
}

static int common_divisor(int a, int b)
{
	while (b) {
		int rest = a % b;

		a = b;
		b = rest;
	}
	return abs(a);
}

/* A way that leads back to a switch, but not to its place, went round a ring. */
static bool walk_grid(struct map *map, struct axes *axes)
{
	u32 count = 0, *queue = map->scratch;

	for_each_switch(node, map) {
		map->nodes[node].at[0] = count ? UNPLACED : 0;
		if (!count)
			queue[count++] = node;
	}
	for (u32 head = 0; head < count; head++) {
		map_for_each_port(port, map, queue[head]) {
			u32 peer = next_switch(map, port);
			int at[MAP_DIMENSIONS], d;

			if (peer == SURVEY_NONE)
				continue;
			d = axis_of(map, axes, port);
			if (d < 0)
				return false;
			memcpy(at, map->nodes[queue[head]].at, sizeof(at));
			at[d] += map->survey->ports[port].number ==
						 axes->forward[d] ?
					 1 :
					 -1;
			if (map->nodes[peer].at[0] == UNPLACED) {
				memcpy(map->nodes[peer].at, at, sizeof(at));
				queue[count++] = peer;
			}
			for (d = 0; d < MAP_DIMENSIONS; d++)
				axes->ring[d] = common_divisor(
					axes->ring[d],
					at[d] - map->nodes[peer].at[d]);
		}
	}
	return count == map->nr_switches;
}

static void start_at_zero(struct map *map, int d, int ring)
{
	int least = 0;

	for_each_switch(node, map)
		least = min(least, map->nodes[node].at[d]);
	for_each_switch(node, map) {
		int *at = &map->nodes[node].at[d];

		*at = ring ? (*at % ring + ring) % ring : *at - least;
		map->extent[d] = max(map->extent[d], *at + 1);
	}
}

static u64 grid_index(const struct map *map, u32 node)
{
	const int *at = map->nodes[node].at;

	return ((u64)at[2] * map->extent[1] + at[1]) * map->extent[0] + at[0];
}

static int compare_places(const void *a, const void *b, void *map)
{
	u64 left = grid_index(map, *(const u32 *)a);
	u64 right = grid_index(map, *(const u32 *)b);

	return (left > right) - (left < right);
}

static bool is_grid(struct map *map)
{
	struct axes axes = {};
	u32 *switches = map->scratch;

	if (!walk_grid(map, &axes))
		return false;
	for (int d = 0; d < MAP_DIMENSIONS; d++)
		start_at_zero(map, d, axes.ring[d]);
	qsort_r(switches, map->nr_switches, sizeof(*switches), compare_places,
		map);
	for (u32 i = 1; i < map->nr_switches; i++)
		if (!compare_places(&switches[i - 1], &switches[i], map))
			return false;
	return true;
}

static bool are_joined(const struct map *map, u32 a, u32 b)
{
	map_for_each_port(port, map, a)
		if (map_peer(map, port) == b)
			return true;
	return false;
}

/* How many cables of @node lead to switches with this mark. */
static u32 count_marked(const struct map *map, u32 node, const u32 *marks,
			u32 mark)
{
	u32 count = 0;

	map_for_each_port(port, map, node)
		count += next_switch(map, port) != SURVEY_NONE &&
			 marks[next_switch(map, port)] == mark;
	return count;
}

/* Of the switches that are joined to all members, the one most like the first. */
static u32 next_member(const struct map *map, const u32 *members, u32 count,
		       const u32 *neighbour_of)
{
	u32 best = SURVEY_NONE, most = 0;

	map_for_each_port(port, map, members[0]) {
		u32 peer = next_switch(map, port), joined = 1, shared;

		if (peer == SURVEY_NONE ||
		    map->nodes[peer].group != SURVEY_NONE)
			continue;
		while (joined < count && are_joined(map, peer, members[joined]))
			joined++;
		if (joined < count)
			continue;
		shared = count_marked(map, peer, neighbour_of, members[0]);
		if (best == SURVEY_NONE || shared > most ||
		    (shared == most &&
		     map->nodes[peer].rank < map->nodes[best].rank)) {
			best = peer;
			most = shared;
		}
	}
	return best;
}

/* Deals the switches out to groups in which each has a cable to each. */
static void find_groups(struct map *map)
{
	u32 *members = map->scratch;
	u32 *neighbour_of = members + map->survey->nr_nodes;

	for_each_switch(node, map) {
		map->nodes[node].group = SURVEY_NONE;
		neighbour_of[node] = SURVEY_NONE;
	}
	for_each_switch(node, map) {
		u32 next = node;

		if (map->nodes[node].group != SURVEY_NONE)
			continue;
		map_for_each_port(port, map, node)
			if (next_switch(map, port) != SURVEY_NONE)
				neighbour_of[next_switch(map, port)] = node;
		for (u32 count = 0; next != SURVEY_NONE;) {
			map->nodes[next].group = map->nr_groups;
			members[count++] = next;
			next = next_member(map, members, count, neighbour_of);
		}
		map->nr_groups++;
	}
}

/* Whether there are true groups, and the first has cables to most others. */
static bool is_dragonfly(struct map *map)
{
	u32 *reached = map->scratch, count = 0;

	find_groups(map);
	if (3 * map->nr_groups > 2 * map->nr_switches)
		return false;
	memset(reached, 0, map->nr_groups * sizeof(*reached));
	for_each_switch(node, map) {
		map_for_each_port(port, map, node) {
			u32 peer = next_switch(map, port);

			if (!map->nodes[node].group && peer != SURVEY_NONE)
				count += !reached[map->nodes[peer].group]++;
		}
	}
	return 4 * count >= 3 * map->nr_groups;
}

void map_find_form(struct map *map)
{
	int top = find_levels(map);

	if (is_tree(map)) {
		map->form = MAP_TREE;
		if (has_two_levels(map, top) && !map->is_summary)
			balance_sides(map);
		place_end_nodes(map);
		return;
	}
	for_each_switch(node, map)
		map->nodes[node].column = 0;
	if (is_grid(map))
		map->form = MAP_GRID;
	else
		map->form = is_dragonfly(map) ? MAP_GROUPS : MAP_OTHER;
}

/* Of the switches that have been merged, the first by name. */
static u32 find_box(struct map *map, u32 node)
{
	struct map_node *nodes = map->nodes;

	while (nodes[node].box != node) {
		nodes[node].box = nodes[nodes[node].box].box;
		node = nodes[node].box;
	}
	return node;
}

/* Merges @node with the one that *@first names, or makes it that one. */
static void merge_with(struct map *map, u32 *first, u32 node)
{
	u32 a, b = find_box(map, node);

	if (*first == SURVEY_NONE)
		*first = node;
	a = find_box(map, *first);
	if (map->nodes[a].rank < map->nodes[b].rank)
		map->nodes[b].box = a;
	else
		map->nodes[a].box = b;
}

/*
 * The leaves of one pod share their parents, and its next level shares the
 * leaves. Each level above that is one box.
 */
static void merge_tree(struct map *map, u32 *first_of_level)
{
	for_each_switch(node, map) {
		int level = map->nodes[node].column;
		u32 first = SURVEY_NONE;

		if (level > 1) {
			merge_with(map, &first_of_level[level], node);
			continue;
		}
		map_for_each_port(port, map, node) {
			u32 peer = next_switch(map, port);

			if (peer != SURVEY_NONE &&
			    map->nodes[peer].column == !level)
				merge_with(map, &first, peer);
		}
	}
}

/* Which box of a summary a switch of a mesh is in: below the switches' number. */
static u32 class_of(const struct map *map, u32 node, u32 nth)
{
	const struct map_node *it = &map->nodes[node];

	if (map->form == MAP_GROUPS)
		return it->group;
	if (map->form == MAP_GRID && map->extent[1] > 1)
		return it->at[map->extent[2] > 1 ? 2 : 1];
	return nth / SWITCHES_PER_BOX;
}

void map_merge(struct map *map)
{
	u32 *firsts = map->scratch, nth = 0;

	memset(firsts, 0xff, map->survey->nr_nodes * sizeof(*firsts));
	if (map->form == MAP_TREE)
		merge_tree(map, firsts);
	else
		for_each_switch(node, map)
			merge_with(map, &firsts[class_of(map, node, nth++)],
				   node);

	map_for_each_node(i, map) {
		struct map_node *node = &map->nodes[i];
		struct map_tally *tally;

		if (node->home != SURVEY_NONE &&
		    map->survey->nodes[i].card == SURVEY_NONE)
			node->box = node->home;
		node->box = find_box(map, i);
		tally = &map->nodes[node->box].tally;
		tally->hosts += map->survey->nodes[i].type == IBA_NODE_CA;
		if (map_is_switch(map, i)) {
			tally->switches++;
			tally->last = i;
		}
	}
}
