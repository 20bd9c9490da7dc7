// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* `weft qp`: the QPs, and what each waits for. */
#include "cli/answer.h"
#include "cli/cli.h"
#include "os/to_json.h"

#define CELL_SIZE 256

enum column {
	NODE,
	QP,
	PROGRAM,
	TYPE,
	STATE,
	PEER,
	SENDS,
	RECEIVES,
	UNPOLLED,
	NR_COLUMNS
};

static const char *const titles[NR_COLUMNS] = {
	"NODE", "QP",	 "PROGRAM",  "TYPE",	 "STATE",
	"PEER", "SENDS", "RECEIVES", "UNPOLLED",
};

static void fill_peer(char *cell, const json_t *peer)
{
	if (!json_is_object(peer))
		strcpy(cell, "-");
	else if (*answer_text(peer, "node"))
		snprintf(cell, CELL_SIZE, "%s 0x%llx",
			 answer_text(peer, "node"), answer_number(peer, "qp"));
	else
		snprintf(cell, CELL_SIZE, "LID %lld 0x%llx",
			 answer_number(peer, "lid"), answer_number(peer, "qp"));
}

static void fill(char cells[][CELL_SIZE], const json_t *qp)
{
	snprintf(cells[NODE], CELL_SIZE, "%s", answer_text(qp, "node"));
	snprintf(cells[QP], CELL_SIZE, "0x%llx", answer_number(qp, "qp"));
	snprintf(cells[PROGRAM], CELL_SIZE, "%s[%lld]",
		 answer_text(qp, "program"), answer_number(qp, "pid"));
	snprintf(cells[TYPE], CELL_SIZE, "%s", answer_text(qp, "type"));
	snprintf(cells[STATE], CELL_SIZE, "%s", answer_text(qp, "state"));
	fill_peer(cells[PEER], json_object_get(qp, "peer"));
	snprintf(cells[SENDS], CELL_SIZE, "%lld/%lld",
		 answer_number(qp, "sends"), answer_number(qp, "send_depth"));
	snprintf(cells[RECEIVES], CELL_SIZE, "%lld/%lld%s",
		 answer_number(qp, "receives"),
		 answer_number(qp, "receive_depth"),
		 json_is_true(json_object_get(qp, "shared_receives")) ? " SRQ" :
									"");
	snprintf(cells[UNPOLLED], CELL_SIZE, "%lld",
		 answer_number(qp, "completions"));
}

static void print_qps(const json_t *qps)
{
	char cells[NR_COLUMNS][CELL_SIZE];
	int widths[NR_COLUMNS];
	const json_t *qp;
	size_t i;

	for (int column = 0; column < NR_COLUMNS; column++)
		widths[column] = cli_text_width(titles[column]);
	json_array_foreach(qps, i, qp) {
		fill(cells, qp);
		for (int column = 0; column < NR_COLUMNS; column++)
			widths[column] = max(widths[column],
					     cli_text_width(cells[column]));
	}

	for (int column = 0; column < NR_COLUMNS; column++)
		cli_put_text(stdout, titles[column], widths[column] + 2);
	puts("WAITS FOR");
	json_array_foreach(qps, i, qp) {
		fill(cells, qp);
		for (int column = 0; column < NR_COLUMNS; column++)
			cli_put_text(stdout, cells[column], widths[column] + 2);
		cli_put_text(stdout, answer_text(qp, "text"), 0);
		putchar('\n');
	}
}

static void print_result(const json_t *result)
{
	if (json_array_size(json_object_get(result, "qps")))
		print_qps(json_object_get(result, "qps"));
	else
		printf("No program has a QP.\n");
	if (answer_number(result, "omitted"))
		printf("%lld more are left out.\n",
		       answer_number(result, "omitted"));
}

static int qp_run(const struct cli_args *args)
{
	json_t *query = json_pack("{sb so*}", "all", cli_flag(args, "all"),
				  "node", text_to_json(args->operands[0]));

	return cli_report(args, cli_request("qp", query, NULL), print_result);
}

static const struct cli_option qp_options[] = { { "all", NULL,
						  "list the kernel's QPs too" },
						CLI_OPTION_JSON,
						{} };

static const struct cli_command qp_command = {
	.name = "qp",
	.operands = "[NODE]",
	.summary = "list the QPs, and what each waits for",
	.details =
		"SENDS and RECEIVES are the requests that wait, of those that the queue holds.\n"
		"UNPOLLED counts the entries in the QP's CQs.\n",
	.options = qp_options,
	.max_operands = 1,
	.run = qp_run,
};
CLI_COMMAND(qp_command);
