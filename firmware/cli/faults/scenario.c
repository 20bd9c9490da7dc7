// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Reads a scenario file. */
#include "cli/faults/scenario.h"

#include <stdarg.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/rng.h"
#include "cli/faults/change.h"
#include "control/args.h"
#include "os/text_file.h"

#define HEADER "weft-scenario"
#define MAX_LINE 1024
#define MAX_WORDS 48
#define MAX_TIME (NSEC_PER_SEC * 3600 * 24 * 365)

struct parser {
	struct scenario *scenario;
	unsigned int line;
	unsigned int version; /* 0 before the header */
	struct rng seeds;
	u64 at; /* of the last line that counts from the start */

	/* The line's words, in @buffer, and where each starts in the text. */
	char buffer[2 * MAX_LINE];
	char *words[MAX_WORDS + 1];
	int count;
	const char *starts[MAX_WORDS];
	const char *end;
};

static __printf(2, 3) int fail(const struct parser *parser, const char *format,
			       ...)
{
	char message[256];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	return cli_fail("%s:%u: %s", parser->scenario->name, parser->line,
			message);
}

/* Copies a word, without its quotes. Returns the copy's end, or NULL. */
static char *take_word(struct span *line, char *to)
{
	char quote = 0;

	for (; line->pos < line->end; line->pos++) {
		char c = *line->pos;

		if (!quote && (c == ' ' || c == '\t'))
			break;
		if (c == quote)
			quote = 0;
		else if (!quote && (c == '"' || c == '\''))
			quote = c;
		else
			*to++ = c;
	}
	*to++ = '\0';
	return quote ? NULL : to;
}

static int split(struct parser *parser, struct span line)
{
	char *to = parser->buffer;

	if (span_len(line) >= MAX_LINE || memchr(line.pos, 0, span_len(line)))
		return fail(parser, "this is not a line of text below %d bytes",
			    MAX_LINE);
	parser->count = 0;
	while (!scan_done(&line) && *line.pos != '#') {
		if (parser->count == MAX_WORDS)
			return fail(parser, "too many words");
		parser->starts[parser->count] = line.pos;
		parser->words[parser->count++] = to;
		to = take_word(&line, to);
		if (!to)
			return fail(parser, "a quote is not closed");
		parser->end = line.pos;
	}
	parser->words[parser->count] = NULL;
	return 0;
}

/* Takes the option at *@word, and its value. */
static int take_option(struct parser *parser, struct cli_args *args,
		       char ***word)
{
	const struct cli_option *options = args->command->options;
	char *name = **word + 2, *value = strchr(name, '=');

	if (value)
		*value++ = '\0';
	for (int i = 0; options && options[i].name; i++) {
		if (strcmp(options[i].name, name) != 0)
			continue;
		if (options[i].value && !value)
			value = *++*word;
		if (!options[i].value != !value)
			return fail(parser, "--%s %s", name,
				    value ? "takes no value" : "needs a value");
		args->values[i] = value ?: "";
		return 0;
	}
	return fail(parser, "'%s' has no option --%.40s", args->command->name,
		    name);
}

static int read_command(struct parser *parser, struct cli_args *args,
			char **word)
{
	char name[64] = "";

	if (*word && !strcmp(*word, "weft"))
		word++;
	if (word[0] && word[1])
		snprintf(name, sizeof(name), "%s %s", word[0], word[1]);
	args->command = change_find(name);
	if (!args->command)
		return fail(
			parser,
			"expected a link, fault or node command after the time or the packet");

	args->operands = word + 2;
	for (word += 2; *word; word++) {
		if (strncmp(*word, "--", 2) != 0)
			args->operands[args->nr_operands++] = *word;
		else if (take_option(parser, args, &word))
			return CLI_FAILED;
	}
	if (args->nr_operands < args->command->min_operands ||
	    args->nr_operands > args->command->max_operands)
		return fail(parser, "'%s' takes %s", args->command->name,
			    args->command->operands ?: "no operands");
	return 0;
}

static int read_time(struct parser *parser, struct player_step *step)
{
	const struct player_step *last = step - 1;
	const char *word = parser->words[0];
	bool relative = *word == '+';

	if (!parse_duration(word + relative, &step->at))
		return fail(parser, "'%.40s' is not a time such as 2s or +50ms",
			    word);
	if (relative && step != parser->scenario->steps) {
		step->at += last->at;
		step->follows = last->packet || last->follows;
	}
	if (step->at > MAX_TIME)
		return fail(parser, "a scenario lasts at most a year");
	if (step->follows)
		return 0;
	if (step->at < parser->at)
		return fail(parser, "the time goes backwards");
	parser->at = step->at;
	return 0;
}

/* Takes "packet N at PORT" and its options, which the fabric will judge. */
static int read_packet(struct parser *parser, struct player_step *step,
		       char ***word)
{
	static const struct cli_option filters[] = { { "direction", "WAY",
						       NULL },
						     { "opcode", "N", NULL },
						     { "qp", "N", NULL },
						     { "vl", "N", NULL },
						     {} };
	static const struct cli_command packet = { .name = "packet",
						   .options = filters };
	struct cli_args args = { .command = &packet };
	char **words = parser->words;
	int err = 0;

	if (parser->version < 2)
		return fail(parser,
			    "to wait for a packet, start with '" HEADER " 2'");
	if (parser->count < 4 || strcmp(words[2], "at") != 0)
		return fail(parser, "expected 'packet N at PORT'");
	for (*word = words + 4; **word && !strncmp(**word, "--", 2); ++*word)
		if (take_option(parser, &args, word))
			return CLI_FAILED;

	step->follows = *words[0] == '+' && step != parser->scenario->steps;
	step->packet = json_pack("{ss ss}", "nth", words[1], "port", words[3]);
	for (int i = 0; filters[i].name; i++)
		if (args.values[i])
			err |= json_object_set_new(step->packet,
						   filters[i].name,
						   json_string(args.values[i]));
	return step->packet && !err ? 0 : fail(parser, "this is not UTF-8");
}

static int add_step(struct parser *parser)
{
	struct scenario *scenario = parser->scenario;
	const char *first = parser->words[0];
	char **word = parser->words + 1;
	struct player_step *step;
	struct cli_args args = {};

	step = array_grow(scenario->steps, scenario->count, sizeof(*step));
	if (!step)
		return fail(parser, "out of memory");
	scenario->steps = step;
	step += scenario->count++;
	*step = (struct player_step){ .line = parser->line };

	if (strcmp(first + (*first == '+'), "packet") != 0 ?
		    read_time(parser, step) :
		    read_packet(parser, step, &word))
		return CLI_FAILED;
	if (read_command(parser, &args, word))
		return CLI_FAILED;
	assert(args.command);
	step->text = (struct span){ parser->starts[word - parser->words],
				    parser->end };
	step->request = control_find(args.command->name);
	step->args = change_request(&args);
	if (!step->args)
		return fail(parser, "this is not UTF-8");

	if (parser->version == 1)
		json_object_set_new(step->args, ARGS_MAY_IDLE, json_string(""));
	/* A scenario plays alike whatever the fabric has been through. */
	if (!cli_flag(&args, "seed"))
		json_object_set_new(
			step->args, "seed",
			json_sprintf("%llu",
				     (rng_next(&parser->seeds) >> 32) + 1));
	return 0;
}

static int read_header(struct parser *parser)
{
	if (parser->count != 2 || strcmp(parser->words[0], HEADER) != 0)
		return fail(parser, "a scenario starts with '" HEADER
				    " " SCENARIO_VERSION "'");
	if (!strcmp(parser->words[1], "1"))
		parser->version = 1;
	else if (!strcmp(parser->words[1], SCENARIO_VERSION))
		parser->version = 2;
	else
		return fail(
			parser,
			"this weft reads scenarios up to version " SCENARIO_VERSION
			", not %.20s",
			parser->words[1]);
	return 0;
}

static int read_seed(struct parser *parser)
{
	struct span text = span_of(parser->words[1] ?: "");

	if (parser->count != 2 ||
	    !scan_number(&text, 10, &parser->seeds.state) || !scan_done(&text))
		return fail(parser, "'seed' takes one number");
	if (!parser->scenario->has_seed)
		parser->scenario->seed = parser->seeds.state;
	parser->scenario->has_seed = true;
	return 0;
}

static int read_timeout(struct parser *parser)
{
	u64 *timeout = &parser->scenario->timeout_ns;

	if (parser->count != 2 || !parse_duration(parser->words[1], timeout) ||
	    !*timeout)
		return fail(parser, "'timeout' takes a time, such as 30s");
	return 0;
}

int scenario_parse(struct scenario *scenario, struct span text)
{
	struct parser parser = { .scenario = scenario };
	struct span line;
	int status = 0;

	while (!status && scan_line(&text, &line)) {
		parser.line++;
		status = split(&parser, line);
		if (status || !parser.count)
			continue;
		if (!parser.version)
			status = read_header(&parser);
		else if (!strcmp(parser.words[0], "seed"))
			status = read_seed(&parser);
		else if (parser.version > 1 &&
			 !strcmp(parser.words[0], "timeout"))
			status = read_timeout(&parser);
		else
			status = add_step(&parser);
	}
	if (!status && !parser.version)
		return cli_fail("%s is empty", scenario->name);
	return status;
}

int scenario_load(struct scenario *scenario, const char *path)
{
	bool is_input = !strcmp(path, "-");
	struct text_file file = {};
	int err = text_file_read(&file, is_input ? NULL : path,
				 (size_t)SCENARIO_MAX_MIB << 20);

	scenario->name = is_input ? "standard input" : path;
	scenario->text = file.data;
	scenario->length = file.len;
	if (err == -EFBIG)
		return cli_fail("%s: a scenario has at most %d MiB",
				scenario->name, SCENARIO_MAX_MIB);
	if (err)
		return cli_fail("cannot read %s: %s", scenario->name,
				text_file_error(err));
	return scenario_parse(scenario,
			      (struct span){ file.data, file.data + file.len });
}

void scenario_print_steps(const struct scenario *scenario, FILE *out)
{
	struct span text = { scenario->text,
			     scenario->text + scenario->length };
	struct span line;

	for (u32 i = 0, number = 1;
	     i < scenario->count && scan_line(&text, &line); number++) {
		if (number != scenario->steps[i].line)
			continue;
		fprintf(out, "%.*s\n", (int)span_len(line), line.pos);
		i++;
	}
}

void scenario_free(struct scenario *scenario)
{
	for (u32 i = 0; i < scenario->count; i++) {
		json_decref(scenario->steps[i].args);
		json_decref(scenario->steps[i].packet);
	}
	free(scenario->steps);
	free(scenario->text);
}
