// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* `weft why`: the recent failures, each with its cause. */
#include <unistd.h>

#include "cli/answer.h"
#include "cli/cli.h"

#define FOLLOW_INTERVAL_US 200000

static void print_failure(const json_t *failure, long long now)
{
	long long count = answer_number(failure, "count");

	printf("%7.1fs ago  ",
	       (double)(now - answer_number(failure, "time_ns")) / 1e9);
	cli_put_text(stdout, answer_text(failure, "text"), 0);
	if (count > 1)
		printf(" (%lld times)", count);
	printf(" [%s]\n", answer_text(failure, "reason"));
}

static void print_failures(const json_t *result)
{
	const json_t *failure;
	size_t i;

	json_array_foreach(json_object_get(result, "failures"), i, failure)
		print_failure(failure, answer_number(result, "now_ns"));
}

/* Ends when the fabric does, or when nobody reads on. */
static int follow(bool json)
{
	int fd = cli_connect();
	json_int_t after = 0;

	while (fd >= 0) {
		json_t *result = cli_call(
			fd, "why", json_pack("{sI}", "after", after), -1);

		if (!result)
			break;
		if (!json) {
			print_failures(result);
		} else if (json_array_size(
				   json_object_get(result, "failures"))) {
			json_dumpf(result, stdout, JSON_ENSURE_ASCII);
			putchar('\n');
		}
		after = answer_number(result, "sequence");
		json_decref(result);
		if (fflush(stdout))
			break;
		usleep(FOLLOW_INTERVAL_US);
	}
	return CLI_FAILED;
}

static void print_record(const json_t *result)
{
	if (answer_number(result, "forgotten"))
		printf("%lld earlier entries are forgotten.\n",
		       answer_number(result, "forgotten"));
	if (!json_array_size(json_object_get(result, "failures")))
		printf("Nothing has failed.\n");
	print_failures(result);
}

static int why_run(const struct cli_args *args)
{
	if (cli_flag(args, "follow"))
		return follow(cli_flag(args, "json"));
	return cli_report(args, cli_request("why", NULL, NULL), print_record);
}

static const struct cli_option why_options[] = {
	{ "follow", NULL, "go on printing failures as they come" },
	CLI_OPTION_JSON,
	{}
};

static const struct cli_command why_command = {
	.name = "why",
	.summary = "list the recent failures, each with its cause",
	.details =
		"Error completions, error events, refused verbs, dropped packets and failed\n"
		"MADs, the latest last. With WEFT_WHY=1 a program prints its own, and needs no\n"
		"access to the fabric's socket.\n",
	.options = why_options,
	.run = why_run,
};
CLI_COMMAND(why_command);
