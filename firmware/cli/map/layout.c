// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Gives boxes and lines their places. Graphviz's own layouts would put the
 * names in any order, and make a ball of a torus or a dragonfly.
 */
#include <math.h>
#include <stdlib.h>

#include "cli/cli.h"
#include "cli/map/map.h"

/* In points. They are enough for what dot.c puts into a box. */
#define LETTER_WIDTH 7
#define LINE_HEIGHT 15
#define CELL_WIDTH 19
#define MARGIN 14
#define TALLY_LETTERS 26

#define GAP 8
#define MESH_GAP 44
#define MIN_COLUMN_GAP 130.0
#define MAX_COLUMN_GAP 600.0

static void measure(struct map *map, u32 index)
{
	const struct survey_node *about = &map->survey->nodes[index];
	struct map_node *node = &map->nodes[index];
	int letters = cli_text_width(about->description) ?: 18;
	u32 lines = 1 + (about->card != SURVEY_NONE) + !!node->beyond;
	u32 across = min_t(u32, node->cells, MAP_CELLS_PER_ROW);

	if (node->beyond)
		letters = max(letters, 13);
	if (node->tally.switches) {
		letters = max(2 * letters + 6, TALLY_LETTERS);
		lines = 2 + !!node->tally.down + !!node->tally.erring +
			!!node->tally.roots;
	}
	lines += DIV_ROUND_UP(node->cells, MAP_CELLS_PER_ROW);
	node->size.x = MARGIN + max(max(letters, 6) * LETTER_WIDTH,
				    (int)across * CELL_WIDTH);
	node->size.y = MARGIN / 2.0 + LINE_HEIGHT * lines;
}

/* The box at which an end node is drawn, or SURVEY_NONE. */
static u32 home_of(const struct map *map, u32 node)
{
	u32 home = map->nodes[node].home;

	return home == SURVEY_NONE ? home : map->nodes[home].box;
}

/* Hosts are in the order of their switches, so that their lines do not cross. */
static int compare_in_columns(const void *left, const void *right, void *data)
{
	const struct map *map = data;
	u32 ends[] = { *(const u32 *)left, *(const u32 *)right };
	long long keys[2];

	if (map->nodes[ends[0]].column != map->nodes[ends[1]].column)
		return map->nodes[ends[0]].column - map->nodes[ends[1]].column;
	for (int i = 0; i < 2; i++) {
		u32 home = home_of(map, ends[i]);

		keys[i] = map->nodes[home == SURVEY_NONE ? ends[i] : home].rank;
		keys[i] = keys[i] << 32 | map->nodes[ends[i]].rank;
	}
	return (keys[0] > keys[1]) - (keys[0] < keys[1]);
}

/* Returns how many of @boxes are in the first one's column, and their size. */
static u32 measure_column(const struct map *map, const u32 *boxes, u32 left,
			  struct map_point *size)
{
	u32 count = 0;

	*size = (struct map_point){};
	for (; count < left; count++) {
		const struct map_node *node = &map->nodes[boxes[count]];

		if (node->column != map->nodes[*boxes].column)
			break;
		size->x = max(size->x, node->size.x);
		size->y += node->size.y + GAP;
	}
	return count;
}

/* A column of a few hosts has them beside their switches, if there is room. */
static void follow_homes(struct map *map, const u32 *boxes, u32 count,
			 double height)
{
	double free_from = height / 2;

	for (u32 i = 0; i < count; i++)
		if (home_of(map, boxes[i]) == SURVEY_NONE)
			return;
	for (u32 i = 0; i < count; i++) {
		struct map_node *node = &map->nodes[boxes[i]];

		node->centre.y =
			min(map->nodes[home_of(map, boxes[i])].centre.y,
			    free_from - node->size.y / 2);
		free_from = node->centre.y - node->size.y / 2 - GAP;
	}
}

static void lay_out_tree(struct map *map)
{
	u32 *boxes = map->scratch, nr_boxes = 0, count;
	struct map_point size;
	double height = 0, x = 0;

	map_for_each_node(node, map)
		if (map_has_box(map, node))
			boxes[nr_boxes++] = node;
	qsort_r(boxes, nr_boxes, sizeof(*boxes), compare_in_columns, map);
	for (u32 i = 0; i < nr_boxes; i += count) {
		count = measure_column(map, boxes + i, nr_boxes - i, &size);
		height = max(height, size.y);
	}

	for (u32 i = 0; i < nr_boxes; i += count) {
		double spare, y = height / 2;

		count = measure_column(map, boxes + i, nr_boxes - i, &size);
		spare = (height - size.y) / count + GAP;
		for (u32 n = i; n < i + count; n++) {
			struct map_node *node = &map->nodes[boxes[n]];

			node->size.x = size.x;
			node->centre.x = x + size.x / 2;
			node->centre.y = y - (node->size.y + spare) / 2;
			y -= node->size.y + spare;
		}
		x += size.x +
		     min(max(height / 4, MIN_COLUMN_GAP), MAX_COLUMN_GAP);
	}
	for (u32 i = 0; i < nr_boxes; i += count) {
		count = measure_column(map, boxes + i, nr_boxes - i, &size);
		if (3 * size.y < height)
			follow_homes(map, boxes + i, count, height);
	}
}

/*
 * In a mesh the end nodes hang below their switch, to its left. Leaves their
 * places relative to it, and returns the most room that one such unit takes.
 */
static struct map_point hang_end_nodes(struct map *map)
{
	u32 *depth = map->scratch;
	struct map_point unit = {};

	memset(depth, 0, map->survey->nr_nodes * sizeof(*depth));
	map_for_each_node(i, map) {
		struct map_node *node = &map->nodes[i];
		struct map_point taken = node->size;
		u32 home = home_of(map, i);

		if (!map_has_box(map, i))
			continue;
		if (home != SURVEY_NONE) {
			struct map_point above = map->nodes[home].size;

			depth[home] += (u32)node->size.y + GAP;
			node->centre.x = -node->size.x / 2 - 2 * GAP;
			node->centre.y =
				(node->size.y - above.y) / 2 - depth[home];
			taken.x += above.x / 2 + 2 * GAP;
			taken.y = above.y + depth[home];
		}
		unit.x = max(unit.x, taken.x);
		unit.y = max(unit.y, taken.y);
	}
	return unit;
}

/* The third dimension leads down and to the right, within a cell of the rest. */
static void lay_out_grid(struct map *map, struct map_point unit)
{
	struct map_point step = { unit.x / 2 + MESH_GAP, unit.y + 2 * GAP };
	struct map_point cell = {
		(map->extent[2] - 1) * step.x + unit.x + 2 * MESH_GAP,
		(map->extent[2] - 1) * step.y + unit.y + MESH_GAP,
	};

	for_each_switch(i, map) {
		struct map_node *node = &map->nodes[i];

		node->centre.x = node->at[0] * cell.x + node->at[2] * step.x;
		node->centre.y = -node->at[1] * cell.y - node->at[2] * step.y;
	}
}

/* The half-axes of an ellipse on which @count things of this size fit. */
static struct map_point ring_for(u32 count, struct map_point size)
{
	double scale = count < 2 ? 0 : M_SQRT1_2 / sin(M_PI / count);

	return (struct map_point){ scale * size.x, scale * size.y };
}

/* Clockwise, from the top. */
static struct map_point on_ring(struct map_point ring, u32 nth, u32 count)
{
	double angle = 2 * M_PI * nth / count;

	return (struct map_point){ ring.x * sin(angle), ring.y * cos(angle) };
}

static struct map_point add(struct map_point a, struct map_point b)
{
	return (struct map_point){ a.x + b.x, a.y + b.y };
}

static void lay_out_groups(struct map *map, struct map_point unit)
{
	u32 *sizes = map->scratch, *placed = sizes + map->nr_groups, most = 0;
	struct map_point small, large;

	memset(sizes, 0, 2UL * map->nr_groups * sizeof(*sizes));
	for_each_switch(i, map)
		most = max(most, ++sizes[map->nodes[i].group]);
	unit = add(unit, (struct map_point){ GAP, 2 * GAP });
	small = ring_for(most, unit);
	large = ring_for(map->nr_groups,
			 (struct map_point){ 2 * small.x + unit.x + GAP,
					     2 * small.y + unit.y + GAP });
	for_each_switch(i, map) {
		u32 group = map->nodes[i].group;

		map->nodes[i].centre =
			add(on_ring(large, group, map->nr_groups),
			    on_ring(small, placed[group]++, sizes[group]));
	}
}

static void lay_out_ring(struct map *map, struct map_point unit)
{
	u32 count = 0, placed = 0;

	for_each_switch(i, map)
		count += map_has_box(map, i);
	unit = add(unit, (struct map_point){ GAP, GAP });
	for_each_switch(i, map)
		if (map_has_box(map, i))
			map->nodes[i].centre =
				on_ring(ring_for(count, unit), placed++, count);
}

/* Those without a switch get a row above all else. */
static void place_end_nodes(struct map *map, struct map_point unit)
{
	struct map_point next = {};

	for_each_switch(i, map)
		next.y =
			max(next.y, map->nodes[i].centre.y + unit.y + MESH_GAP);
	map_for_each_node(i, map) {
		struct map_node *node = &map->nodes[i];

		if (map_is_switch(map, i) || !map_has_box(map, i))
			continue;
		if (node->home == SURVEY_NONE) {
			node->centre = next;
			next.x += unit.x + MESH_GAP;
		} else {
			node->centre = add(node->centre,
					   map->nodes[home_of(map, i)].centre);
		}
	}
}

static void frame_groups(struct map *map)
{
	for (u32 i = 0; i < map->nr_groups; i++)
		map->frames[i] = (struct map_frame){ { INFINITY, INFINITY },
						     { -INFINITY, -INFINITY } };
	map_for_each_node(i, map) {
		const struct map_node *node = &map->nodes[i];
		u32 owner = map_is_switch(map, i) ? i : node->home;
		double x = node->size.x / 2 + GAP, y = node->size.y / 2 + GAP;
		struct map_frame *frame;

		if (owner == SURVEY_NONE || !map_has_box(map, i))
			continue;
		frame = &map->frames[map->nodes[owner].group];
		frame->low.x = min(frame->low.x, node->centre.x - x);
		frame->low.y = min(frame->low.y, node->centre.y - y);
		frame->high.x = max(frame->high.x, node->centre.x + x);
		frame->high.y = max(frame->high.y, node->centre.y + y);
	}
}

void map_lay_out(struct map *map)
{
	struct map_point unit;

	map_for_each_node(node, map)
		measure(map, node);
	if (map->form == MAP_TREE) {
		lay_out_tree(map);
		return;
	}
	unit = hang_end_nodes(map);
	if (map->is_summary || map->form == MAP_OTHER)
		lay_out_ring(map, unit);
	else if (map->form == MAP_GRID)
		lay_out_grid(map, unit);
	else
		lay_out_groups(map, unit);
	place_end_nodes(map, unit);
	if (map->form == MAP_GROUPS && !map->is_summary)
		frame_groups(map);
}

/* Whether a cable closes a ring, and so would lie on top of its others. */
static bool closes_ring(const struct map *map, const struct map_edge *edge)
{
	if (map->form != MAP_GRID || map->is_summary ||
	    !map_is_switch(map, edge->from) || !map_is_switch(map, edge->to))
		return false;
	for (int d = 0; d < MAP_DIMENSIONS; d++)
		if (abs(map->nodes[edge->from].at[d] -
			map->nodes[edge->to].at[d]) > 1)
			return true;
	return false;
}

void map_route(const struct map *map, const struct map_edge *edge,
	       struct map_point curve[4])
{
	const struct map_node *from = &map->nodes[edge->from];
	const struct map_node *to = &map->nodes[edge->to];
	struct map_point a = from->centre, b = to->centre, way;
	double bend = 2.0 * GAP * edge->twin, length, ease = 1 / 3.0;

	if (from == to) {
		curve[0] = a;
		curve[1] = add(a, (struct map_point){ from->size.x + bend,
						      from->size.y });
		curve[2] = add(a, (struct map_point){ from->size.x + bend,
						      -from->size.y });
		curve[3] = a;
		return;
	}
	if (map->form == MAP_TREE) {
		a.x += from->size.x / 2;
		b.x += (from->column == to->column ? 1 : -1) * to->size.x / 2;
		if (from->column == to->column)
			bend += MESH_GAP;
	}
	way = (struct map_point){ b.x - a.x, b.y - a.y };
	length = max(hypot(way.x, way.y), 1.0);
	if (closes_ring(map, edge)) {
		/* Far enough to clear the boxes that it passes. */
		bend += 4 * GAP + (fabs(way.x) * from->size.y +
				   fabs(way.y) * from->size.x) /
					  length;
		ease = 0;
	}
	bend /= length;
	curve[0] = a;
	curve[1] = (struct map_point){ a.x + ease * way.x - bend * way.y,
				       a.y + ease * way.y + bend * way.x };
	curve[2] = (struct map_point){ b.x - ease * way.x - bend * way.y,
				       b.y - ease * way.y + bend * way.x };
	curve[3] = b;
}
