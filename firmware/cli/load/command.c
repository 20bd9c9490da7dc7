// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* `weft load`: has the fabric make traffic, and awaits its report. */
#include <signal.h>
#include <stdlib.h>

#include "cli/load/report.h"
#include "control/control.h"
#include "os/text_file.h"
#include "os/to_json.h"

/* It has to fit a request, with its line ends escaped. */
#define MAX_FILE_KIB 768

static const struct pattern {
	const char *name;
	const char *usage;
	const char *keys[3];
	bool has_hosts;
} patterns[] = {
	{ "flow", " FROM TO", { "from", "to" }, false },
	{ "incast", " TO", { "to" }, true },
	{ "all-to-all", "", {}, true },
	{ "shift", " DISTANCE", { "distance" }, true },
	{ "permutation", "", {}, true },
	{ "file", " FILE", { "file" }, false },
};

static const struct cli_option load_options[] = {
	{ "hosts", "N|NAME,...", "the CAs that take part (default all)" },
	{ "size", "SIZE", "what each flow sends (default 4M)" },
	{ "time", "TIME",
	  "stop after TIME; with no size, flows last till then" },
	{ "message", "SIZE", "the length of one RDMA WRITE (default 64K)" },
	{ "mtu", "BYTES", "the largest MTU to use (default 4096)" },
	{ "rate", "RATE", "the flows' static rate, such as 10Gbit/s" },
	{ "sl", "N", "use this SL, and ask for no path records" },
	{ "seed", "N", "which permutation (default 0)" },
	{ "plot", "FILE", "also draw the rates, as SVG" },
	CLI_OPTION_JSON,
	{}
};

static const struct pattern *find_pattern(const struct cli_args *args)
{
	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++) {
		const struct pattern *pattern = &patterns[i];
		int count = !!pattern->keys[0] + !!pattern->keys[1];

		if (strcmp(pattern->name, args->operands[0]) != 0)
			continue;
		if (args->nr_operands != 1 + count)
			cli_misuse("expected 'weft load %s%s'", pattern->name,
				   pattern->usage);
		if (!pattern->has_hosts && cli_flag(args, "hosts"))
			cli_misuse(
				"'%s' names its own CAs, so it has no --hosts",
				pattern->name);
		return pattern;
	}
	cli_misuse(
		"there is no pattern '%s'; there are flow, incast, all-to-all, shift, permutation and file",
		args->operands[0]);
}

static int add_file(json_t *request, const char *path)
{
	bool is_input = !strcmp(path, "-");
	const char *name = is_input ? "standard input" : path;
	struct text_file file = {};
	int err = text_file_read(&file, is_input ? NULL : path,
				 MAX_FILE_KIB << 10);
	char *text = err ? NULL : strndup(file.data ?: "", file.len);
	bool is_text = text && strlen(text) == file.len;

	free(file.data);
	if (is_text) {
		json_object_del(request, "pattern");
		json_object_set_new(request, "file", text_to_json(name));
		json_object_set_new(request, "flows", text_to_json(text));
	}
	free(text);
	if (err == -EFBIG ||
	    json_dumpb(request, NULL, 0, 0) > CONTROL_MAX_REQUEST - 1024)
		return cli_fail("%s: a file of flows has at most %d KiB", name,
				MAX_FILE_KIB);
	if (err)
		return cli_fail("cannot read %s: %s", name,
				text_file_error(err));
	return is_text ? 0 : cli_fail("%s is not a text file", name);
}

static json_t *make_request(const struct cli_args *args)
{
	const struct pattern *pattern = find_pattern(args);
	json_t *request = json_pack("{ss}", "pattern", pattern->name);

	for (int i = 0; pattern->keys[i]; i++)
		json_object_set_new(request, pattern->keys[i],
				    text_to_json(args->operands[1 + i]));
	for (const struct cli_option *option = load_options;
	     strcmp(option->name, "plot") != 0; option++)
		if (cli_flag(args, option->name))
			json_object_set_new(
				request, option->name,
				text_to_json(cli_value(args, option->name)));
	if (!strcmp(pattern->name, "file") &&
	    add_file(request, args->operands[1])) {
		json_decref(request);
		return NULL;
	}
	return request;
}

static json_t *await_report(json_t *request)
{
	FILE *stream;
	json_t *result = cli_request("load", request, &stream), *report;

	if (!result)
		return NULL;
	json_decref(result);
	cli_finish_on(stream, SIGINT);
	cli_finish_on(stream, SIGTERM);
	report = json_loadf(stream, 0, NULL);
	fclose(stream);
	if (json_object_get(report, "flows"))
		return report;
	cli_fail("%s", report ? answer_text(report, "error") :
				"the fabric broke the load off");
	json_decref(report);
	return NULL;
}

static int write_plot(const json_t *report, const char *path)
{
	FILE *out = fopen(path, "we");

	if (out) {
		report_plot(report, out);
		if (!(ferror(out) | fclose(out)))
			return 0;
	}
	return cli_fail("cannot write %s: %s", path, strerror(errno));
}

static int judge(const json_t *report)
{
	const char *outcome = answer_text(report, "outcome");
	const json_t *flow;
	size_t i, failed = 0;

	json_array_foreach(json_object_get(report, "flows"), i, flow)
		failed += !strcmp(answer_text(flow, "state"), "failed");
	if (!strcmp(outcome, "deadlock"))
		return cli_fail("the fabric has deadlocked");
	if (!strcmp(outcome, "stuck"))
		return cli_fail(
			"no packet arrives any more; a port may be stalled, or a VL have no weight");
	if (failed)
		return cli_fail(
			"flows that ran out of retries: %zu; 'weft status --json' counts the drops",
			failed);
	return 0;
}

static int load_run(const struct cli_args *args)
{
	const char *plot = cli_value(args, "plot");
	json_t *request = make_request(args);
	json_t *report = request ? await_report(request) : NULL;
	int status;

	if (!report)
		return CLI_FAILED;
	status = cli_report(args, json_incref(report), report_print);
	if (plot)
		status |= write_plot(report, plot);
	status |= judge(report);
	json_decref(report);
	return status;
}

static const struct cli_command load_command = {
	.name = "load",
	.operands = "PATTERN [OPERAND...]",
	.summary = "make traffic between CAs that have no host, and time it",
	.details =
		"The patterns are:\n\n"
		"  flow FROM TO     one flow\n"
		"  incast TO        from every CA to one\n"
		"  all-to-all       from every CA to every other\n"
		"  shift DISTANCE   from each CA to the one so many places on\n"
		"  permutation      from each CA to another, by chance\n"
		"  file FILE        a line \"weft-flows 1\", and for each flow a line\n"
		"                   FROM TO [size=SIZE] [start=TIME] [sl=N] [rate=RATE]\n\n"
		"Under 'weft up --sim' links are timed and the clock is simulated, so the\n"
		"figures repeat. Ctrl-C stops the load, and reports it so far.\n",
	.options = load_options,
	.min_operands = 1,
	.max_operands = 3,
	.run = load_run,
};
CLI_COMMAND(load_command);
