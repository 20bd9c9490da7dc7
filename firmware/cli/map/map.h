/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A picture of a survey: what is drawn, and where. */
#ifndef CLI_MAP_MAP_H
#define CLI_MAP_MAP_H

#include <stdio.h>

#include "cli/survey.h"

struct map_node {
	u32 hosts; /* a switch's ports that lead to CAs */
	int column;
	bool folded; /* a CA that is only a cell in its switch's box */
};

/* The cables between two boxes that are in one state and at one rate. */
struct map_edge {
	u32 from; /* nodes, from left to right */
	u32 to;
	u32 port; /* the first cable's end at @from */
	u32 cables;
	double load; /* of the busiest */
	bool has_errors;
};

struct map {
	const struct survey *survey;
	struct map_node *nodes;
	u32 *by_name; /* the nodes, in the order in which to draw them */
	struct map_edge *edges;
	u32 nr_edges;
	u32 nr_boxes;
	bool in_columns; /* a tree of some kind, rather than a mesh */
	struct topo_rate usual_rate; /* not labelled */
	double most_load;
};

/* With @fold, CAs that are not attached get no box. Returns 0 or -ENOMEM. */
int map_plan(struct map *map, const struct survey *survey, bool fold);
void map_free(struct map *map);

/* These three are of a port's cable. A load is bytes a second, either way. */
double map_load(const struct survey *survey, u32 port);
bool map_has_errors(const struct survey *survey, u32 port);
u8 map_state(const struct survey *survey, u32 port);

void map_write_dot(const struct map *map, FILE *out);

#endif /* CLI_MAP_MAP_H */
