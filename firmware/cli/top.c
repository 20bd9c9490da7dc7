// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* `weft top`: live traffic, waits and errors, by port. */
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <unistr.h>

#include "cli/cli.h"
#include "cli/survey.h"
#include "cli/words.h"
#include "topology/rate.h"
#include "control/port_names.h"
#include "os/to_json.h"

#define HEADING_LINES 3
#define NUMBER_WIDTH 6
#define LINK_WIDTH 8
#define MIN_NAME_WIDTH 9
#define MAX_ROOTS 3

enum order {
	BY_TRAFFIC,
	BY_WAITS,
	BY_ERRORS,
	NR_ORDERS
};

static const char *const order_names[] = { "traffic", "waits", "errors", NULL };

static const struct column {
	const char *heading; /* or NULL, for JSON only */
	const char *key;
	enum survey_counter counter;
	enum {
		PER_SECOND,
		TOTAL,
		QUEUE
	} kind;
} columns[] = {
	{ "TX B/s", "xmit_bytes_per_second", SURVEY_XMIT_BYTES, PER_SECOND },
	{ "RX B/s", "rcv_bytes_per_second", SURVEY_RCV_BYTES, PER_SECOND },
	{ "TX p/s", "xmit_packets_per_second", SURVEY_XMIT_PACKETS,
	  PER_SECOND },
	{ NULL, "rcv_packets_per_second", SURVEY_RCV_PACKETS, PER_SECOND },
	{ "WAIT/s", "waits_per_second", SURVEY_WAITS, PER_SECOND },
	{ "QUEUE", "queued_bytes", 0, QUEUE },
	{ "DROPS", "discards", SURVEY_DISCARDS, TOTAL },
	{ "ERRORS", "errors", SURVEY_ERRORS, TOTAL },
};

struct row {
	double scores[NR_ORDERS]; /* the one to sort by comes first */
	u32 port;
};

struct top {
	struct survey survey;
	enum order order;
	u32 limit; /* 0 is as many as fit */
	bool json;
	bool screen;
	struct row *rows;
	u32 nr_rows;
	u32 nr_active;
};

static double value_of(const struct survey *survey, u32 port,
		       const struct column *column)
{
	if (column->kind == QUEUE)
		return survey->ports[port].queued;
	if (column->kind == TOTAL)
		return (double)survey->ports[port].counters[column->counter];
	return survey->per_second[port][column->counter];
}

static int compare_rows(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	for (int i = 0; i < NR_ORDERS; i++)
		if (a->scores[i] != b->scores[i])
			return a->scores[i] > b->scores[i] ? -1 : 1;
	return a->port < b->port ? -1 : 1;
}

static int sort_rows(struct top *top)
{
	const struct survey *survey = &top->survey;

	free(top->rows);
	top->rows = calloc(survey->nr_ports + 1, sizeof(*top->rows));
	if (!top->rows)
		return cli_fail("out of memory");
	top->nr_rows = 0;
	top->nr_active = 0;

	for (u32 i = 0; i < survey->nr_ports; i++) {
		const struct survey_port *port = &survey->ports[i];
		const double *speed = survey->per_second[i];
		const double scores[NR_ORDERS] = {
			speed[SURVEY_XMIT_BYTES] + speed[SURVEY_RCV_BYTES],
			speed[SURVEY_WAITS],
			(double)port->counters[SURVEY_ERRORS] +
				(double)port->counters[SURVEY_DISCARDS],
		};
		struct row *row = &top->rows[top->nr_rows];

		if (port->peer == SURVEY_NONE || port->elsewhere ||
		    (survey->named != SURVEY_NONE &&
		     survey->named != port->node))
			continue;
		for (unsigned int n = 0; n < NR_ORDERS; n++)
			row->scores[n] = scores[(top->order + n) % NR_ORDERS];
		row->port = i;
		top->nr_rows++;
		top->nr_active += port->state == IBA_PORT_ACTIVE;
	}
	qsort(top->rows, top->nr_rows, sizeof(*top->rows), compare_rows);
	return 0;
}

static json_t *row_to_json(const struct survey *survey, u32 index)
{
	const struct survey_port *port = &survey->ports[index];
	char name[SURVEY_NAME_SIZE], peer[SURVEY_NAME_SIZE];
	const struct survey_node *node = &survey->nodes[port->node];
	u32 root = survey->jams[index].root;
	char rate[TOPO_RATE_SIZE];
	json_t *row;

	survey_port_name(survey, port->peer, peer);
	row = json_pack("{so so si si so ss ss?}", "node",
			text_to_json(survey_node_name(node, name)), "guid",
			guid_to_json(node->guid), "port", port->number, "lid",
			port->lid, "peer", text_to_json(peer), "state",
			port_state_name(port->state), "rate",
			port->rate.width ? topo_rate_name(port->rate, rate) :
					   NULL);
	for (const struct column *it = columns;
	     it < columns + ARRAY_SIZE(columns); it++) {
		double value = value_of(survey, index, it);

		json_object_set_new(row, it->key,
				    it->kind == PER_SECOND ?
					    json_real(value) :
					    json_integer((json_int_t)value));
	}
	json_object_set_new(row, "waiting",
			    json_real(survey_waiting(survey, index)));
	json_object_set_new(row, "congestion_root",
			    root == SURVEY_NONE ? json_null() :
						  text_to_json(survey_port_name(
							  survey, root, name)));
	return row;
}

static void print_json(const struct top *top, u32 count)
{
	json_t *ports = json_array(), *sample;

	for (u32 i = 0; i < count; i++)
		json_array_append_new(ports, row_to_json(&top->survey,
							 top->rows[i].port));
	sample = json_pack("{so}", "ports", ports);
	json_dumpf(sample, stdout, JSON_ENSURE_ASCII | JSON_REAL_PRECISION(6));
	putchar('\n');
	json_decref(sample);
}

/* A name that is too long keeps its end, which has the port. */
static void put_name(const char *name, int width)
{
	if (cli_text_width(name) > width) {
		putchar('<');
		width--;
		while (cli_text_width(name) > width)
			name += max(u8_strmblen((const u8 *)name), 1);
	}
	cli_put_text(stdout, name, width);
	putchar(' ');
}

static void print_row(const struct survey *survey, u32 index, int name_width)
{
	const struct survey_port *port = &survey->ports[index];
	char text[SURVEY_NAME_SIZE];

	put_name(survey_port_name(survey, index, text), name_width);
	put_name(survey_port_name(survey, port->peer, text), name_width);
	printf("%-*s", LINK_WIDTH,
	       port->state == IBA_PORT_ACTIVE ?
		       topo_rate_name(port->rate, text) :
	       port->state == IBA_PORT_INIT ? "Init" :
					      port_state_name(port->state));
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		if (columns[i].heading)
			printf(" %*s", NUMBER_WIDTH,
			       survey_number(value_of(survey, index,
						      &columns[i]),
					     text));
	putchar('\n');
}

/* The roots of the largest congestion trees. Returns how many there are. */
static u32 find_roots(const struct survey *survey, u32 roots[MAX_ROOTS + 1])
{
	const struct survey_jam *jams = survey->jams;
	u32 count = 0;

	for (u32 i = 0; i < survey->nr_ports; i++) {
		u32 at = min_t(u32, count, MAX_ROOTS);

		if (jams[i].root != i)
			continue;
		for (; at && jams[roots[at - 1]].behind < jams[i].behind; at--)
			roots[at] = roots[at - 1];
		roots[at] = i;
		count++;
	}
	return count;
}

/* Returns the number of lines. */
static u32 print_roots(const struct survey *survey)
{
	u32 roots[MAX_ROOTS + 1], count = find_roots(survey, roots);
	char name[SURVEY_NAME_SIZE], peer[SURVEY_NAME_SIZE];

	for (u32 i = 0; i < count && i < MAX_ROOTS; i++) {
		const struct survey_port *port = &survey->ports[roots[i]];
		u32 behind = survey->jams[roots[i]].behind;

		cli_put_line(
			stdout,
			"Congestion from %s to %s; %u more port%s behind it",
			survey_port_name(survey, roots[i], name),
			survey_port_name(survey, port->peer, peer), behind,
			behind == 1 ? " waits" : "s wait");
	}
	if (count <= MAX_ROOTS)
		return count;
	printf("Congestion at %u more ports\n", count - MAX_ROOTS);
	return MAX_ROOTS + 1;
}

static void print_table(const struct top *top, u32 count)
{
	int fixed = LINK_WIDTH + 2, width = MIN_NAME_WIDTH;
	struct winsize size = {};
	u32 heading;

	if (top->screen) {
		ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
		fputs("\033[H\033[J", stdout);
	}
	printf("%u cabled ports, %u Active; by %s\n", top->nr_rows,
	       top->nr_active, order_names[top->order]);
	heading = HEADING_LINES + print_roots(&top->survey);
	if (size.ws_row > heading && !top->limit)
		count = min(count, size.ws_row - heading);
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		fixed += columns[i].heading ? NUMBER_WIDTH + 1 : 0;
	for (u32 i = 0; i < count; i++)
		width = max(width,
			    survey_name_width(&top->survey, top->rows[i].port));
	if (size.ws_col)
		width = min(width,
			    max((size.ws_col - fixed) / 2, MIN_NAME_WIDTH));

	printf("%-*s %-*s %-*s", width, "PORT", width, "PEER", LINK_WIDTH,
	       "LINK");
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		if (columns[i].heading)
			printf(" %*s", NUMBER_WIDTH, columns[i].heading);
	putchar('\n');
	for (u32 i = 0; i < count; i++)
		print_row(&top->survey, top->rows[i].port, width);
}

static int top_run(const struct cli_args *args)
{
	const char *sort = cli_value(args, "sort") ?: order_names[BY_TRAFFIC];
	struct top top = {
		.order = cli_parse_word("--sort", sort, order_names),
		.limit = cli_number(args, "limit", 1, U32_MAX, 0),
		.json = cli_flag(args, "json"),
		.screen = !cli_flag(args, "json") && isatty(STDOUT_FILENO),
	};
	u64 left =
		cli_number(args, "count", 1, U64_MAX, top.screen ? U64_MAX : 1);
	double interval = cli_real(args, "interval", 0.01, 3600, 1);
	int fd = cli_connect(), status;

	if (fd < 0)
		return CLI_FAILED;
	status = survey_next(&top.survey, fd, args->operands[0], 0);
	if (!status && top.survey.named != SURVEY_NONE &&
	    top.survey.ports[top.survey.nodes[top.survey.named].first_port]
		    .elsewhere)
		status = cli_fail(
			"%s runs at another site: give the command there",
			args->operands[0]);
	while (!status && left-- && !ferror(stdout)) {
		u32 count;

		status = survey_next(&top.survey, fd, args->operands[0],
				     interval);
		if (!status)
			status = sort_rows(&top);
		if (status)
			break;
		count = min(top.nr_rows, top.limit ?: U32_MAX);
		if (top.json)
			print_json(&top, count);
		else
			print_table(&top, count);
		fflush(stdout);
	}
	free(top.rows);
	survey_free(&top.survey);
	close(fd);
	return status;
}

static const struct cli_option top_options[] = {
	{ "sort", "KEY", "by traffic (the default), waits or errors" },
	{ "limit", "N", "show only the first N ports" },
	{ "interval", "SECONDS", "the time between samples (default 1)" },
	{ "count", "N", "stop after N samples" },
	CLI_OPTION_JSON,
	{}
};

static const struct cli_command top_command = {
	.name = "top",
	.operands = "[NODE]",
	.summary = "show traffic, waits and errors by port",
	.details =
		"On a terminal it runs until Ctrl-C; elsewhere it prints one sample. DROPS and\n"
		"ERRORS are totals since the counters were reset. JSON is one line a sample.\n",
	.options = top_options,
	.max_operands = 1,
	.run = top_run,
};
CLI_COMMAND(top_command);
