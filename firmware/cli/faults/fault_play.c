// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* `weft fault play`: hands a scenario to the fabric, and reports how it goes. */
#include <signal.h>
#include <unistd.h>

#include "cli/faults/change.h"
#include "cli/faults/scenario.h"
#include "control/play.h"

struct play {
	const struct scenario *scenario;
	int control;
	bool in_host; /* whose fabric has no sandbox */
	FILE *to_fabric;
	FILE *from_fabric;
};

/*
 * The fabric's sandbox keeps it from opening a disk or a slot, and the steps
 * after a card's must wait for the driver. So those are played from here.
 */
static bool is_ours(const struct play *play, const struct player_step *step)
{
	const char *name = step->request->name;

	return !play->in_host &&
	       (json_object_get(step->args, "disk") ||
		!strcmp(name, "card add") || !strcmp(name, "card remove"));
}

static int send_steps(const struct play *play)
{
	for (u32 i = 0; i < play->scenario->count; i++) {
		const struct player_step *step = &play->scenario->steps[i];
		json_t *line = json_pack(PLAY_STEP(
			step->request->name, step->args,
			step->packet ?: json_null(), (json_int_t)step->at,
			step->follows, is_ours(play, step)));

		if (!line)
			return cli_fail("out of memory");
		json_dumpf(line, play->to_fabric, JSON_COMPACT);
		json_decref(line);
		fputc('\n', play->to_fabric);
	}
	/* Whoever reads the news finds out if the fabric is gone. */
	fputc('\n', play->to_fabric);
	fflush(play->to_fabric);
	return 0;
}

static int fail_at(const struct play *play, const struct player_step *step,
		   const char *error)
{
	return cli_fail("%s:%u: %s", play->scenario->name, step->line, error);
}

static int carry_out(const struct play *play, const struct player_step *step)
{
	const char *name = step->request->name, *error;
	int status, file, err;
	json_t *answer;

	if (change_open(change_find(name), play->control, step->args, &file))
		return CLI_FAILED;
	err = control_call(play->control, name, json_incref(step->args), file,
			   &answer);
	if (file >= 0)
		close(file);
	if (err)
		return fail_at(play, step, "lost the fabric");
	error = json_string_value(json_object_get(answer, "error"));
	status = error ? fail_at(play, step, error) : 0;
	json_decref(answer);
	if (!status) {
		fprintf(play->to_fabric, "%td\n", step - play->scenario->steps);
		fflush(play->to_fabric);
	}
	return status;
}

static void print_step(const struct player_step *step, u64 time)
{
	if (!step->packet && !step->follows)
		time = step->at;
	cli_put_line(stdout, "%9.3fs  %.*s", (double)time / NSEC_PER_SEC,
		     (int)span_len(step->text), step->text.pos);
	fflush(stdout);
}

static int hear_news(const struct play *play)
{
	struct play_record record;
	char error[512] = "";

	while (fread(&record, sizeof(record), 1, play->from_fabric) == 1) {
		const struct player_step *step;

		if (record.news == PLAY_ENDED)
			return 0;
		if (record.step >= play->scenario->count)
			break;
		step = &play->scenario->steps[record.step];
		if (record.news == PLAY_FAILED) {
			if (!fread(error, 1, sizeof(error) - 1,
				   play->from_fabric))
				break;
			return fail_at(play, step, error);
		}
		if (is_ours(play, step) && carry_out(play, step))
			return CLI_FAILED;
		print_step(step, record.time);
	}
	return cli_fail("%s: lost the fabric", play->scenario->name);
}

static int play_on(struct play *play)
{
	int status;

	play->to_fabric = fdopen(dup(fileno(play->from_fabric)), "w");
	if (!play->to_fabric)
		return cli_fail("cannot talk to the fabric: %s",
				strerror(errno));
	status = send_steps(play) ?: hear_news(play);
	fclose(play->to_fabric);
	return status;
}

static int play(const struct scenario *scenario, bool only_check)
{
	struct play play = { .scenario = scenario,
			     .control = cli_connect(),
			     .in_host = control_is_in_host() };
	int status = CLI_FAILED;
	json_t *result;

	if (play.control < 0)
		return CLI_FAILED;
	signal(SIGPIPE, SIG_IGN);
	result = cli_call_stream(play.control, "play",
				 json_pack("{si sb}", "layout", PLAY_LAYOUT,
					   "only_check", only_check),
				 &play.from_fabric);
	if (result) {
		status = play_on(&play);
		fclose(play.from_fabric);
	}
	json_decref(result);
	close(play.control);
	return status;
}

static int play_run(const struct cli_args *args)
{
	struct scenario scenario = {};
	int status = scenario_load(&scenario, args->operands[0]);

	if (!status)
		status = play(&scenario, cli_flag(args, "check"));
	scenario_free(&scenario);
	return status;
}

static const struct cli_option play_options[] = {
	{ "check", NULL, "only check it against the running fabric" },
	{}
};

static const struct cli_command play_command = {
	.name = "fault play",
	.operands = "FILE",
	.summary = "play a scenario of faults over time",
	.details =
		"Each line of FILE (- is standard input) is a time or a packet, and a link,\n"
		"fault, node or host command. All are checked before the first is played.\n\n"
		"  weft-scenario " SCENARIO_VERSION "\n"
		"  seed 7\n"
		"  0s     fault corrupt weft_0 --rate 1%\n"
		"  2s     link down switch0:2\n"
		"  +50ms  link up switch0:2\n"
		"  5s     fault clear\n"
		"  packet 100 at weft_0 --direction out  link flap weft_0\n",
	.options = play_options,
	.min_operands = 1,
	.max_operands = 1,
	.run = play_run,
};
CLI_COMMAND(play_command);
