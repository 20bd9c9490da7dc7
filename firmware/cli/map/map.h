/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A picture of a survey: what is drawn, and where. */
#ifndef CLI_MAP_MAP_H
#define CLI_MAP_MAP_H

#include <stdio.h>

#include <iba/port.h>

#include "cli/survey.h"

#define MAP_DIMENSIONS 3
#define MAP_CELLS_PER_ROW 12

enum map_form {
	MAP_TREE, /* levels in columns */
	MAP_GRID, /* a torus or a mesh */
	MAP_GROUPS, /* a dragonfly */
	MAP_OTHER, /* Graphviz finds the places */
};

/* A cable's part in congestion, in either direction. */
enum map_jam {
	MAP_FLOWS,
	MAP_WAITS,
	MAP_ROOT,
};

/* In points, with y upwards. */
struct map_point {
	double x;
	double y;
};

/* What a box of a summary stands for. */
struct map_tally {
	u32 last; /* by name */
	u32 switches;
	u32 hosts;
	u32 down; /* of the cables that have no line */
	u32 erring;
	u32 roots;
};

struct map_node {
	bool shown;
	bool folded; /* a CA that is only a cell in its switch's box */
	u32 rank; /* its place in map->by_name */
	u32 box; /* the node in whose box it is: itself, but for a summary */
	u32 home; /* the switch that an end node is drawn at, or SURVEY_NONE */
	u32 hosts; /* a switch's ports that lead to CAs */
	u32 cells; /* those that lead to folded ones */
	u32 beyond; /* its cables to what is not shown */

	int column; /* in a tree */
	int at[MAP_DIMENSIONS]; /* in a grid */
	u32 group; /* in a dragonfly */

	struct map_point centre;
	struct map_point size;
	struct map_tally tally;
};

/* The cables between two boxes that are in one state and at one rate. */
struct map_edge {
	u32 from; /* boxes, from left to right */
	u32 to;
	u32 port; /* the first cable's end at @from */
	u32 cables;
	u32 twin; /* how many edges before it join the same boxes */
	double load; /* of the busiest */
};

/* Two corners of what is drawn behind a dragonfly's group. */
struct map_frame {
	struct map_point low;
	struct map_point high;
};

/* Set @survey and call map_start(). Then show nodes, and call map_plan(). */
struct map {
	const struct survey *survey;
	struct map_node *nodes;
	u32 *by_name; /* the nodes that are shown */
	u32 *scratch; /* two for each node */
	struct map_edge *edges;
	struct map_frame *frames;
	u32 nr_shown;
	u32 nr_switches;
	u32 nr_edges;
	u32 nr_boxes;
	u32 nr_groups;
	int extent[MAP_DIMENSIONS]; /* of a grid */
	enum map_form form;
	bool is_summary;
	bool only_troubles; /* too many lines: the healthy ones are left out */
	bool has_jam;
	struct topo_rate usual_rate; /* not labelled */
	double most_load;
};

#define map_for_each_node(i, map)                                         \
	for (u32 i##_rank = 0, i; i##_rank < (map)->nr_shown &&           \
				  ((i) = (map)->by_name[i##_rank], true); \
	     i##_rank++)

#define for_each_switch(node, map)   \
	map_for_each_node(node, map) \
		if (map_is_switch(map, node))

#define map_for_each_port(port, map, node)                                  \
	for (u32 port = (map)->survey->nodes[node].first_port,              \
		 port##_end = (port) + (map)->survey->nodes[node].nr_ports; \
	     (port) < port##_end; (port)++)

/* The node at the other end of a port's cable if it is shown, or SURVEY_NONE. */
static inline u32 map_peer(const struct map *map, u32 port)
{
	const struct survey_port *peer = survey_peer(map->survey, port);

	return peer && map->nodes[peer->node].shown ? peer->node : SURVEY_NONE;
}

static inline bool map_is_switch(const struct map *map, u32 node)
{
	return node != SURVEY_NONE &&
	       map->survey->nodes[node].type == IBA_NODE_SWITCH;
}

static inline bool map_has_box(const struct map *map, u32 node)
{
	return !map->nodes[node].folded && map->nodes[node].box == node;
}

static inline enum map_jam map_jam(const struct survey *survey, u32 port)
{
	u32 peer = survey->ports[port].peer;

	if (survey->jams[port].root == port || survey->jams[peer].root == peer)
		return MAP_ROOT;
	return survey->jams[port].waits || survey->jams[peer].waits ?
		       MAP_WAITS :
		       MAP_FLOWS;
}

/* plan.c. An int is 0 or -ENOMEM; map_free() follows in any case. */
int map_start(struct map *map);
/* Shows also what is within @hops of the shown, and the hosts of switches. */
void map_widen(struct map *map, u32 hops);
void map_plan(struct map *map, bool all_hosts, bool never_summary);
void map_free(struct map *map);

/* form.c: sets @form, and each switch's column, place or group. */
void map_find_form(struct map *map);
/* Gives the switches that belong together one box. */
void map_merge(struct map *map);

/* layout.c */
void map_lay_out(struct map *map);
/* The four points of an edge's Bézier curve. */
void map_route(const struct map *map, const struct map_edge *edge,
	       struct map_point curve[4]);

/* dot.c */
void map_write_dot(const struct map *map, FILE *out);

#endif /* CLI_MAP_MAP_H */
