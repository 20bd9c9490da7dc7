// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* `weft link list`: the cables of a fabric, and which of them need a look. */
#include <stdlib.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/survey.h"
#include "control/port_names.h"
#include "os/to_json.h"
#include "topology/rate.h"

/* A busy cable has at least this part of the busiest one's load. */
#define BUSY_SHARE 0.25

enum trait {
	DOWN,
	DEGRADED,
	ERRING,
	BUSY,
	NR_TRAITS
};

static const char *const trait_names[NR_TRAITS] = { "down", "degraded",
						    "erring", "busy" };

struct cable {
	u32 port; /* the end that is named first */
	struct topo_rate expected;
	unsigned int traits;
};

struct listing {
	struct survey survey;
	struct cable *cables;
	u32 count;
	u32 all; /* before the filters */
	unsigned int wanted; /* traits, or 0 for all cables */
};

static u8 peer_type(const struct survey *survey, u32 port)
{
	return survey->nodes[survey_peer(survey, port)->node].type;
}

static bool is_slower(struct topo_rate a, struct topo_rate b)
{
	return !topo_rate_equal(a, b) &&
	       topo_rate_equal(topo_rate_lower(a, b), a);
}

/*
 * A dump has only the rate that each link had trained to. So a cable that is
 * slower than most of its node's that lead to such peers should have theirs.
 */
static struct topo_rate expected_rate(const struct survey *survey, u32 index)
{
	const struct survey_port *port = &survey->ports[index];
	const struct survey_node *node = &survey->nodes[port->node];
	struct topo_rate theirs = {};
	u32 alike = 0, faster = 0;

	for (u32 i = node->first_port; i < node->first_port + node->nr_ports;
	     i++) {
		const struct survey_port *it = &survey->ports[i];

		if (it->peer == SURVEY_NONE ||
		    peer_type(survey, i) != peer_type(survey, index))
			continue;
		alike++;
		if (!is_slower(port->full_rate, it->full_rate))
			continue;
		if (!faster++ || is_slower(it->full_rate, theirs))
			theirs = it->full_rate;
	}
	return 2 * faster > alike ? theirs : port->full_rate;
}

static struct cable examine(const struct survey *survey, u32 index,
			    double most_load)
{
	const struct survey_port *port = &survey->ports[index];
	struct cable cable = { index, expected_rate(survey, index), 0 };
	double load = survey_load(survey, index);

	if (survey_state(survey, index) == IBA_PORT_DOWN)
		cable.traits |= BIT(DOWN);
	else if (is_slower(port->rate, cable.expected))
		cable.traits |= BIT(DEGRADED);
	if (survey_errors(survey, index))
		cable.traits |= BIT(ERRING);
	if (load > 0 && load >= BUSY_SHARE * most_load)
		cable.traits |= BIT(BUSY);
	return cable;
}

static int compare_ports(const struct survey *survey, u32 a, u32 b)
{
	const struct survey_port *ports = survey->ports;

	return survey_compare_nodes(survey, ports[a].node, ports[b].node) ?:
		       ports[a].number - ports[b].number;
}

static int compare_cables(const void *a, const void *b, void *survey)
{
	return compare_ports(survey, ((const struct cable *)a)->port,
			     ((const struct cable *)b)->port);
}

/* The node that was asked for comes first, or else a switch. */
static bool is_first_end(const struct survey *survey, u32 index)
{
	const struct survey_port *port = &survey->ports[index];
	const struct survey_port *peer = survey_peer(survey, index);
	bool is_switch = survey->nodes[port->node].type == IBA_NODE_SWITCH;

	if (!peer)
		return false;
	if (survey->named != SURVEY_NONE && port->node != survey->named)
		return false;
	if (survey->named != SURVEY_NONE && peer->node != port->node)
		return true;
	if (is_switch != (peer_type(survey, index) == IBA_NODE_SWITCH))
		return is_switch;
	return compare_ports(survey, index, port->peer) < 0;
}

static int gather(struct listing *list)
{
	const struct survey *survey = &list->survey;
	double most_load = 0;

	list->cables = calloc(survey->nr_ports + 1, sizeof(*list->cables));
	if (!list->cables)
		return cli_fail("out of memory");
	for (u32 i = 0; i < survey->nr_ports; i++)
		most_load = max(most_load, survey_load(survey, i));
	for (u32 i = 0; i < survey->nr_ports; i++) {
		struct cable *cable = &list->cables[list->count];

		if (!is_first_end(survey, i))
			continue;
		*cable = examine(survey, i, most_load);
		list->all++;
		list->count += !list->wanted || cable->traits & list->wanted;
	}
	qsort_r(list->cables, list->count, sizeof(*list->cables),
		compare_cables, &list->survey);
	return 0;
}

static json_t *cable_to_json(const struct listing *list,
			     const struct cable *cable)
{
	const struct survey *survey = &list->survey;
	const struct survey_port *port = &survey->ports[cable->port];
	char name[SURVEY_NAME_SIZE], peer[SURVEY_NAME_SIZE];
	char rate[TOPO_RATE_SIZE], expected[TOPO_RATE_SIZE];

	survey_port_name(survey, cable->port, name);
	survey_port_name(survey, port->peer, peer);
	return json_pack(
		"{so so ss ss ss? ss sI so?}", "port", text_to_json(name),
		"peer", text_to_json(peer), "cable",
		port->pulled ? "pulled" : "plugged", "state",
		port_state_name(survey_state(survey, cable->port)), "rate",
		port->rate.width ? topo_rate_name(port->rate, rate) : NULL,
		"expected_rate", topo_rate_name(cable->expected, expected),
		"errors", (json_int_t)survey_errors(survey, cable->port),
		"bytes_per_second",
		list->wanted & BIT(BUSY) ?
			json_real(survey_load(survey, cable->port)) :
			NULL);
}

static int print_json(const struct listing *list)
{
	json_t *links = json_array();

	for (u32 i = 0; i < list->count; i++)
		json_array_append_new(links,
				      cable_to_json(list, &list->cables[i]));
	return cli_print_json(json_pack("{so}", "links", links));
}

static void print_cable(const struct listing *list, const struct cable *cable,
			int width)
{
	const struct survey *survey = &list->survey;
	const struct survey_port *port = &survey->ports[cable->port];
	char text[SURVEY_NAME_SIZE];

	cli_put_text(stdout, survey_port_name(survey, cable->port, text),
		     width);
	cli_put_text(stdout, survey_port_name(survey, port->peer, text), width);
	printf("%-12s %-8s %6llu",
	       port_state_name(survey_state(survey, cable->port)),
	       port->rate.width ? topo_rate_name(port->rate, text) : "-",
	       survey_errors(survey, cable->port));
	if (list->wanted & BIT(BUSY))
		printf(" %6s",
		       survey_number(survey_load(survey, cable->port), text));
	if (port->pulled)
		fputs("  pulled", stdout);
	if (cable->traits & BIT(DEGRADED))
		printf("  should be %s", topo_rate_name(cable->expected, text));
	putchar('\n');
}

static void print_table(const struct listing *list)
{
	const struct survey *survey = &list->survey;
	int width = 0;

	for (u32 i = 0; i < list->count; i++)
		width = max(width,
			    survey_name_width(survey, list->cables[i].port) +
				    2);
	if (list->count)
		printf("%-*s%-*s%-12s %-8s ERRORS%s\n", width, "PORT", width,
		       "PEER", "STATE", "RATE",
		       list->wanted & BIT(BUSY) ? "    B/s" : "");
	for (u32 i = 0; i < list->count; i++)
		print_cable(list, &list->cables[i], width);
	if (list->wanted)
		printf("%u of ", list->count);
	printf("%u link%s\n", list->all, list->all == 1 ? "" : "s");
}

static int list_run(const struct cli_args *args)
{
	double interval = cli_real(args, "interval", 0.01, 3600, 1);
	struct listing list = {};
	int fd = cli_connect(), status;

	if (fd < 0)
		return CLI_FAILED;
	for (unsigned int i = 0; i < NR_TRAITS; i++)
		list.wanted |= cli_flag(args, trait_names[i]) ? BIT(i) : 0;
	status = survey_next(&list.survey, fd, args->operands[0], 0);
	if (!status && list.wanted & BIT(BUSY))
		status = survey_next(&list.survey, fd, args->operands[0],
				     interval);
	close(fd);
	if (!status)
		status = gather(&list);
	if (!status && cli_flag(args, "json"))
		status = print_json(&list);
	else if (!status)
		print_table(&list);
	free(list.cables);
	survey_free(&list.survey);
	return status;
}

static const struct cli_option list_options[] = {
	{ "down", NULL, "those that are Down" },
	{ "degraded", NULL, "those that are slower than they should be" },
	{ "erring", NULL, "those with errors at either port" },
	{ "busy", NULL, "those with a quarter of the most load, or more" },
	{ "interval", "SECONDS", "measure that load for so long (default 1)" },
	CLI_OPTION_JSON,
	{}
};

static const struct cli_command list_command = {
	.name = "link list",
	.operands = "[NODE]",
	.summary = "list the links, or those that need a look",
	.details =
		"It lists each cable of the fabric, or of NODE, once. With several filters, a\n"
		"link is listed if it fits any.\n",
	.options = list_options,
	.max_operands = 1,
	.run = list_run,
};
CLI_COMMAND(list_command);
