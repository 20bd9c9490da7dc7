// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* `weft hunt`: looks for faults that a command does not survive. */
#include "cli/hunt/hunt.h"

#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "cli/answer.h"

#define DEFAULT_TRIES 100
#define SHOWN_BYTES 4096 /* of a failed run's output */

/* A try hangs if it takes this much longer than the passing run, and then some. */
#define HANG_FACTOR 10
#define HANG_NS (120 * NSEC_PER_SEC)

#define PLAIN_LETTERS \
	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:,=+@%"

static void no_faults(const struct hunt *hunt, const struct series *series,
		      u64 index, struct schedule *schedule)
{
	*schedule = (struct schedule){ .seed = hunt->run.daemon.fabric.seed };
}

static void new_faults(const struct hunt *hunt, const struct series *series,
		       u64 index, struct schedule *schedule)
{
	schedule_make(hunt, hunt->run.daemon.fabric.seed + 1 + index, schedule);
}

static void one_fewer(const struct hunt *hunt, const struct series *series,
		      u64 index, struct schedule *schedule)
{
	*schedule = *series->from;
	schedule->nr_faults--;
	memmove(schedule->faults[index], schedule->faults[index + 1],
		(schedule->nr_faults - index) * FAULT_LINE);
}

/* Until no fault can be left out. */
static int shrink(struct hunt *hunt, struct outcome *failure)
{
	struct schedule from;
	struct series series = { .make = one_fewer, .from = &from };
	s64 passed;

	hunt->stage = "leaving faults out";
	do {
		from = failure->schedule;
		series.count = from.nr_faults;
		passed = tries_run(hunt, &series, failure);
	} while (passed >= 0 && passed < from.nr_faults);
	return passed < 0 ? HOST_FAILED : 0;
}

static void show_output(const struct outcome *outcome)
{
	off_t size = lseek(outcome->output_fd, 0, SEEK_END);
	char text[SHOWN_BYTES + 1] = "", *rest = text, *line;

	if (pread(outcome->output_fd, text, SHOWN_BYTES,
		  max(size - SHOWN_BYTES, (off_t)0)) < 0)
		return;
	if (size > SHOWN_BYTES)
		strsep(&rest, "\n");
	while ((line = strsep(&rest, "\n")) && (rest || *line))
		cli_put_line(stderr, "    %s", line);
}

/* As a shell would read it again. */
static void put_word(const char *word)
{
	if (*word && !word[strspn(word, PLAIN_LETTERS)]) {
		fputs(word, stdout);
		return;
	}
	putchar('\'');
	for (; *word; word++)
		if (*word == '\'')
			fputs("'\\''", stdout);
		else
			putchar(*word);
	putchar('\'');
}

static int show_failure(const struct hunt *hunt, const struct outcome *failure,
			const char *path)
{
	const char *const more[] = { "--scenario", path, NULL };
	char **words = hunt_words(hunt, more, true);
	FILE *file = fopen(path, "we");
	int err = file ? 0 : errno;

	cli_say("it ends with status %d, after this:", failure->status);
	show_output(failure);
	if (file) {
		schedule_print(hunt, &failure->schedule, file);
		err = fclose(file) ? errno : 0;
	}
	if (err)
		cli_fail("cannot write %s: %s", path, strerror(err));
	cli_say("the scenario is:");
	schedule_print(hunt, &failure->schedule, stderr);

	cli_say("this replays it%s:",
		hunt->input.length ? ", given the same input" : "");
	for (char **word = words; word && *word; word++) {
		put_word(*word);
		putchar(word[1] ? ' ' : '\n');
	}
	free(words);
	return err ? HOST_FAILED : CLI_FAILED;
}

static int check_passing(struct hunt *hunt, struct outcome *outcome)
{
	const struct series series = { 1, no_faults, NULL, true };
	u64 took;

	if (tries_run(hunt, &series, outcome) < 0)
		return HOST_FAILED;
	if (outcome->status) {
		show_output(outcome);
		cli_fail("the command fails with no fault, with status %d",
			 outcome->status);
		return HOST_FAILED;
	}
	hunt->passing = json_incref(outcome->report);
	took = answer_number(hunt->passing, "virtual_ns");
	if (!hunt->run.timeout_ns)
		hunt->run.timeout_ns = HANG_FACTOR * took + HANG_NS;
	if (!json_array_size(json_object_get(hunt->passing, "traffic")))
		cli_warn(
			"the command sends no packet, so only seeds are tried");
	return 0;
}

static int search(struct hunt *hunt, struct outcome *outcome, const char *out)
{
	const struct series series = {
		.count = cli_number(hunt->args, "tries", 1, U32_MAX,
				    DEFAULT_TRIES),
		.make = new_faults,
	};
	int status = check_passing(hunt, outcome);
	char name[64];
	s64 passed;

	if (status)
		return status;
	hunt->stage = "trying";
	passed = tries_run(hunt, &series, outcome);
	if (passed < 0)
		return HOST_FAILED;
	if ((u64)passed == series.count) {
		cli_say("the command has survived %lld tr%s", passed,
			passed == 1 ? "y" : "ies");
		return 0;
	}

	cli_say("try %lld has failed", passed + 1);
	snprintf(name, sizeof(name), "hunt-%llu.scenario",
		 outcome->schedule.seed);
	return shrink(hunt, outcome) ?:
				       show_failure(hunt, outcome, out ?: name);
}

/* Before the hunt, so that what it finds is not lost. */
static int check_writable(const char *path)
{
	char folder[PATH_MAX];

	snprintf(folder, sizeof(folder), "%s", path);
	if (!access(path, W_OK) ||
	    (errno == ENOENT && !access(dirname(folder), W_OK)))
		return 0;
	return cli_fail("cannot write %s: %s", path, strerror(errno));
}

static int prepare(struct hunt *hunt, const struct cli_args *args)
{
	const char *report = cli_value(args, "report");

	if (!*args->words)
		cli_misuse("'weft hunt' needs a COMMAND, after --");
	hunt->args = args;
	hunt->kinds = schedule_choose_kinds(cli_value(args, "faults"));
	if (run_options_read(&hunt->run, args, true))
		return CLI_FAILED;

	sched_getaffinity(0, sizeof(hunt->cpus), &hunt->cpus);
	hunt->nr_workers = max(CPU_COUNT(&hunt->cpus), 1);
	if (check_writable(cli_value(args, "out") ?: "hunt.scenario") ||
	    (report && check_writable(report)))
		return CLI_FAILED;
	if (host_input_read(&hunt->input))
		return cli_fail("cannot read the input: %s", strerror(errno));
	if (hunt->input.length && !hunt->input.has_ended)
		return cli_fail(
			"the input must end, without a pause, within %d MiB",
			HOST_INPUT_MAX >> 20);
	return 0;
}

static int hunt_run(const struct cli_args *args)
{
	const char *report = cli_value(args, "report");
	struct outcome outcome = {};
	struct hunt hunt = {};
	int status = prepare(&hunt, args) ? HOST_FAILED : 0;

	/* So that a try that was ended early has cleaned up before we end. */
	signal(SIGCHLD, SIG_DFL);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	status = status ?: search(&hunt, &outcome, cli_value(args, "out"));
	if (report && outcome.report &&
	    json_dump_file(outcome.report, report, JSON_INDENT(2))) {
		cli_fail("cannot write %s: %s", report, strerror(errno));
		status = HOST_FAILED;
	}
	outcome_free(&outcome);
	json_decref(hunt.passing);
	scenario_free(&hunt.run.scenario);
	free(hunt.input.data);
	return status;
}

static const struct cli_option hunt_options[] = {
	{ "tries", "N", "give up after N tries (default 100)" },
	{ "out", "FILE",
	  "write the scenario here (default hunt-SEED.scenario)" },
	{ "faults", "KIND,...",
	  "also try link, host or card; no-KIND leaves a kind out" },
	RUN_OPTIONS,
	{}
};

static const struct cli_command hunt_command = {
	.name = "hunt",
	.operands = "[TOPOLOGY] -- COMMAND...",
	.summary = "find the faults that break a command, and replay them",
	.details =
		"Runs COMMAND as 'weft run --virtual-time' does, first with no fault and then\n"
		"with loss, duplication, corruption, delay, a flap or a change of sm. What a\n"
		"try writes is thrown away. The exit status is 0 if all pass, 1 if one fails,\n"
		"and 125 if COMMAND fails with no fault.\n",
	.options = hunt_options,
	.max_operands = 1,
	.words = CLI_WORDS_AFTER_DASHES,
	.run = hunt_run,
};
CLI_COMMAND(hunt_command);
