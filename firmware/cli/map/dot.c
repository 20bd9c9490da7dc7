// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Writes a map in Graphviz's language. */
#include <math.h>

#include "cli/cli.h"
#include "cli/map/map.h"
#include "topology/rate.h"
#include "control/port_names.h"

#define MAX_LABELLED_EDGES 40

#define POINTS_PER_INCH 72

/* Beyond this, Graphviz's better spring layout takes minutes. */
#define MAX_BOXES_FOR_NEATO 400

#define IDLE "#9aa5b1"
#define IDLE_LIGHT "#dde2e7"
#define BUSY "#1565c0"
#define BUSY_LIGHT "#90caf9"
#define WAITING "#f0a000"
#define DOWN "#d32f2f"
#define FAULTY "#ab47bc"
#define JAMMED "#ff8a65"
#define JAM_ROOT "#5d2010"
#define GROUP "#eef2f6"

/* As users' text must be for a label in HTML, and for a tooltip. */
static void put_text(FILE *out, const char *text)
{
	char safe[4 * SURVEY_NAME_SIZE] = "";
	FILE *buffer = fmemopen(safe, sizeof(safe) - 1, "w");

	if (!buffer)
		return;
	cli_put_text(buffer, text, 0);
	fclose(buffer);
	for (const char *p = safe; *p; p++) {
		if (*p == '\\')
			fputs("\\\\", out);
		else if (strchr("&<>\"[]", *p))
			fprintf(out, "&#%d;", *p);
		else
			fputc(*p, out);
	}
}

/* Of the busiest cable's load; traffic is too uneven for a linear scale. */
static double weight(const struct map *map, double load)
{
	return load > 0 ? sqrt(load / map->most_load) : 0;
}

static const char *colour(const struct map *map, u32 port, double load,
			  const char *idle)
{
	u8 state = survey_state(map->survey, port);

	if (state == IBA_PORT_DOWN)
		return DOWN;
	if (map_jam(map->survey, port) != MAP_FLOWS)
		return map_jam(map->survey, port) == MAP_ROOT ? JAM_ROOT :
								JAMMED;
	if (survey_errors(map->survey, port))
		return FAULTY;
	if (state != IBA_PORT_ACTIVE)
		return WAITING;
	if (weight(map, load) > 0.5)
		return BUSY;
	return weight(map, load) > 0.1 ? BUSY_LIGHT : idle;
}

static bool has_odd_rate(const struct map *map, u32 port)
{
	struct topo_rate rate = map->survey->ports[port].rate;

	return rate.width && !topo_rate_equal(rate, map->usual_rate);
}

static void put_tooltip(const struct map *map, u32 index, double load,
			FILE *out)
{
	const struct survey *survey = map->survey;
	const struct survey_port *port = &survey->ports[index];
	char text[SURVEY_NAME_SIZE];

	fputs(" tooltip=\"", out);
	put_text(out, survey_port_name(survey, index, text));
	fputs(" to ", out);
	put_text(out, survey_port_name(survey, port->peer, text));
	fprintf(out, ", %s", port_state_name(survey_state(survey, index)));
	if (port->rate.width)
		fprintf(out, ", %s", topo_rate_name(port->rate, text));
	fprintf(out, ", %sB/s", survey_number(load, text));
	if (map_jam(survey, index) != MAP_FLOWS)
		fprintf(out, ", waits %.0f%% of the time",
			100 * max(survey_waiting(survey, index),
				  survey_waiting(survey, port->peer)));
	fputc('"', out);
}

/* A cell for each host of a switch, with the port's number in it. */
static void write_cells(const struct map *map, u32 index, FILE *out)
{
	const struct survey *survey = map->survey;
	u32 cells = 0;

	map_for_each_port(i, map, index) {
		u32 peer = map_peer(map, i);
		double load = survey_load(survey, i);
		const char *fill;

		if (peer == SURVEY_NONE || !map->nodes[peer].folded)
			continue;
		if (!cells)
			fputs("\n<tr><td><table border=\"0\" cellspacing=\"1\" cellpadding=\"0\"><tr>",
			      out);
		else if (cells % MAP_CELLS_PER_ROW == 0)
			fputs("</tr><tr>", out);
		cells++;
		fill = colour(map, i, load, IDLE_LIGHT);
		/* A cell has a tooltip only if it is a link. */
		fprintf(out,
			"\n<td fixedsize=\"true\" width=\"18\" height=\"14\" border=\"%d\" bgcolor=\"%s\" href=\"#\"",
			has_odd_rate(map, i), fill);
		put_tooltip(map, i, load, out);
		fprintf(out,
			"><font point-size=\"8\" color=\"%s\">%u</font></td>",
			strcmp(fill, BUSY) && strcmp(fill, DOWN) &&
					strcmp(fill, JAM_ROOT) ?
				"black" :
				"white",
			survey->ports[i].number);
	}
	if (cells)
		fputs("</tr></table></td></tr>", out);
}

static bool has_places(const struct map *map)
{
	return map->form != MAP_OTHER || map->is_summary;
}

static void put_name(const struct survey_node *node, FILE *out)
{
	if (node->description[0])
		put_text(out, node->description);
	else
		fprintf(out, "0x%016llx", node->guid);
}

static const char *plural(u32 count, const char *ending)
{
	return count == 1 ? "" : ending;
}

static void write_tally(const struct map *map, const struct map_tally *tally,
			FILE *out)
{
	if (tally->switches > 1) {
		fputs(" to ", out);
		put_name(&map->survey->nodes[tally->last], out);
	}
	fprintf(out, "<br/>%u switch%s", tally->switches,
		plural(tally->switches, "es"));
	if (tally->hosts)
		fprintf(out, ", %u host%s", tally->hosts,
			plural(tally->hosts, "s"));
	if (tally->down)
		fprintf(out,
			"<br/><font color=\"" DOWN "\">%u cable%s Down</font>",
			tally->down, plural(tally->down, "s"));
	if (tally->erring)
		fprintf(out,
			"<br/><font color=\"" FAULTY
			"\">%u cable%s with errors</font>",
			tally->erring, plural(tally->erring, "s"));
	if (tally->roots)
		fprintf(out,
			"<br/><font color=\"" JAM_ROOT
			"\"><b>%u root%s of congestion</b></font>",
			tally->roots, plural(tally->roots, "s"));
}

static void write_box(const struct map *map, u32 index, FILE *out)
{
	static const char *const looks[] = {
		[IBA_NODE_CA] = "style=\"filled,rounded\"",
		[IBA_NODE_SWITCH] = "style=filled",
		[IBA_NODE_ROUTER] = "style=filled shape=octagon",
	};
	const struct survey_node *node = &map->survey->nodes[index];
	const struct map_node *box = &map->nodes[index];
	u16 lid = 0;

	for (u32 i = 0; i < node->nr_ports && !lid; i++)
		lid = map->survey->ports[node->first_port + i].lid;
	fprintf(out, "n%u [", index);
	if (has_places(map))
		fprintf(out, "pos=\"%.0f,%.0f\" width=%.2f height=%.2f ",
			box->centre.x, box->centre.y,
			box->size.x / POINTS_PER_INCH,
			box->size.y / POINTS_PER_INCH);
	fprintf(out,
		"%s fillcolor=\"%s\" tooltip=\"GUID 0x%016llx, LID %u\"\n"
		"label=<<table border=\"0\" cellspacing=\"0\" cellpadding=\"1\"><tr><td>",
		looks[node->type],
		node->card == SURVEY_NONE ? "white" : "#c8e6c9", node->guid,
		lid);
	if (node->card != SURVEY_NONE)
		fprintf(out, "<b>weft_%u</b><br/>",
			node->has_host ? 0 : node->card);
	put_name(node, out);
	if (box->tally.switches)
		write_tally(map, &box->tally, out);
	else if (box->beyond)
		fprintf(out,
			"<br/><font point-size=\"9\">%u more cable%s</font>",
			box->beyond, plural(box->beyond, "s"));
	fputs("</td></tr>", out);
	write_cells(map, index, out);
	fputs("</table>>];\n", out);
}

/* A crowded picture has no labels: its odd rates are dashed. */
static bool is_crowded(const struct map *map)
{
	return map->nr_edges > MAX_LABELLED_EDGES;
}

/* A summary counts the cables that are Down in any case. */
static bool has_label(const struct map *map, const struct map_edge *edge)
{
	return !is_crowded(map) ||
	       (map->is_summary &&
		survey_state(map->survey, edge->port) == IBA_PORT_DOWN);
}

static void put_edge_label(const struct map *map, const struct map_edge *edge,
			   FILE *out)
{
	const struct survey_port *port = &map->survey->ports[edge->port];
	char text[SURVEY_NAME_SIZE];

	if (!has_label(map, edge))
		return;
	fputs(" label=\"", out);
	if (edge->cables > 1)
		fprintf(out, " %u cables", edge->cables);
	if (has_odd_rate(map, edge->port))
		fprintf(out, " %s", topo_rate_name(port->rate, text));
	if (weight(map, edge->load) > 0.1)
		fprintf(out, " %sB/s", survey_number(edge->load, text));
	fputc('"', out);
}

static void put_route(const struct map *map, const struct map_edge *edge,
		      FILE *out)
{
	/* Not in the middle, where the lines of a tree cross. */
	static const double weights[] = { 0.343, 0.441, 0.189, 0.027 };
	struct map_point curve[4], label = { 0, 6 };

	map_route(map, edge, curve);
	fputs(" pos=\"", out);
	for (int i = 0; i < 4; i++) {
		fprintf(out, "%.0f,%.0f%c", curve[i].x, curve[i].y,
			i < 3 ? ' ' : '"');
		label.x += weights[edge->twin % 2 ? 3 - i : i] * curve[i].x;
		label.y += weights[edge->twin % 2 ? 3 - i : i] * curve[i].y;
	}
	if (has_label(map, edge))
		fprintf(out, " lp=\"%.0f,%.0f\"", label.x, label.y);
}

static void write_edge(const struct map *map, const struct map_edge *edge,
		       FILE *out)
{
	bool down = survey_state(map->survey, edge->port) == IBA_PORT_DOWN;
	double width = down || survey_errors(map->survey, edge->port) ?
			       2.5 :
			       0.8 + 4 * weight(map, edge->load);

	if (map_jam(map->survey, edge->port) == MAP_ROOT)
		width = 7;
	fprintf(out, "n%u -- n%u [color=\"%s\" penwidth=%d.%d", edge->from,
		edge->to, colour(map, edge->port, edge->load, IDLE), (int)width,
		(int)(10 * width) % 10);
	if (down || (is_crowded(map) && has_odd_rate(map, edge->port)))
		fputs(" style=dashed", out);
	if (has_places(map))
		put_route(map, edge, out);
	put_edge_label(map, edge, out);
	put_tooltip(map, edge->port, edge->load, out);
	fputs("];\n", out);
}

static void write_legend(const struct map *map, FILE *out)
{
	static const char *const keys[][2] = {
		{ IDLE, "Active" },	    { BUSY_LIGHT, "some load" },
		{ BUSY, "most load" },	    { WAITING, "not yet Active" },
		{ FAULTY, "errors" },	    { DOWN, "Down" },
		{ JAMMED, "packets wait" }, { JAM_ROOT, "root of congestion" },
	};
	size_t count = ARRAY_SIZE(keys) - (map->has_jam ? 0 : 2);
	char text[SURVEY_NAME_SIZE];

	fputs("label=<<table border=\"0\" cellspacing=\"4\"><tr>\n", out);
	for (size_t i = 0; i < count; i++)
		fprintf(out,
			"<td width=\"16\" bgcolor=\"%s\"></td><td align=\"left\">%s</td>\n",
			keys[i][0], keys[i][1]);
	fprintf(out, "</tr><tr><td colspan=\"%zu\">", 2 * count);
	if (map->usual_rate.width)
		fprintf(out, "Links are %s unless marked. ",
			topo_rate_name(map->usual_rate, text));
	fprintf(out, "The busiest carries %sB/s.",
		survey_number(map->most_load, text));
	if (map->nr_shown < map->survey->nr_nodes)
		fprintf(out, "<br/>This part has %u of the %u nodes.",
			map->nr_shown, map->survey->nr_nodes);
	if (map->only_troubles)
		fputs("<br/>Only cables that are in trouble are drawn.", out);
	if (map->nr_boxes < map->nr_shown && !map->is_summary)
		fputs("<br/>Each numbered cell is a port that leads to a host.",
		      out);
	fputs("</td></tr></table>>;\n", out);
}

static void write_layout(const struct map *map, FILE *out)
{
	if (has_places(map))
		fputs("layout=nop2;\n", out);
	else
		fprintf(out, "layout=%s; overlap=prism; sep=\"+16\";\n",
			map->nr_boxes <= MAX_BOXES_FOR_NEATO ? "neato" :
							       "sfdp");
}

static void write_group(const struct map *map, u32 group, FILE *out)
{
	const struct map_frame *frame = &map->frames[group];

	fprintf(out,
		"subgraph cluster%u { label=\"\"; style=\"filled,rounded\"; color=\"" GROUP
		"\"; bb=\"%.0f,%.0f,%.0f,%.0f\";",
		group, frame->low.x, frame->low.y, frame->high.x,
		frame->high.y);
	for_each_switch(node, map)
		if (map->nodes[node].group == group)
			fprintf(out, " n%u;", node);
	fputs(" }\n", out);
}

void map_write_dot(const struct map *map, FILE *out)
{
	fputs("graph fabric {\n"
	      "outputorder=edgesfirst; labelloc=t; pad=0.2; fontname=Helvetica; fontsize=11;\n"
	      "node [shape=box fontname=Helvetica fontsize=11 height=0.2 margin=\"0.06,0.03\"];\n"
	      "edge [fontname=Helvetica fontsize=9];\n",
	      out);
	write_layout(map, out);
	write_legend(map, out);
	map_for_each_node(node, map)
		if (map_has_box(map, node))
			write_box(map, node, out);
	if (map->form == MAP_GROUPS && !map->is_summary)
		for (u32 i = 0; i < map->nr_groups; i++)
			write_group(map, i, out);
	for (u32 i = 0; i < map->nr_edges; i++)
		write_edge(map, &map->edges[i], out);
	fputs("}\n", out);
}
