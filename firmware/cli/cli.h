/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the subcommands of `weft` share: options, output and requests. */
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include <jansson.h>
#include <stdio.h>

#include <iba/types.h>

/* Exit statuses, besides 0. */
#define CLI_FAILED 1
#define CLI_MISUSED 2

#define CLI_MAX_OPTIONS 32
#define CLI_ANY_NUMBER 0x7fffffff

struct cli_option {
	const char *name; /* without the dashes */
	const char *value; /* what --help calls its value; NULL for a flag */
	const char *help;
};

/* The option of every command that reports. Test it with cli_flag(). */
#define CLI_OPTION_JSON                    \
	{                                  \
		"json", NULL, "print JSON" \
	}

/* Where the words of another program start, which are not read as options. */
enum cli_words {
	CLI_NO_WORDS,
	CLI_WORDS_AFTER_DASHES,
	CLI_WORDS_AFTER_OPERAND,
};

struct cli_args;

struct cli_command {
	const char *name; /* one word, or two such as "event watch" */
	const char *operands; /* for the usage line, or NULL */
	const char *summary; /* one line, with no full stop */
	const char *details; /* lines for the end of --help, or NULL */
	const struct cli_option *options; /* ends with {}; or NULL */
	int min_operands;
	int max_operands;
	enum cli_words words;
	int (*run)(const struct cli_args *args); /* returns the exit status */
};

/* Adds @command, a struct cli_command, to `weft`. */
#define CLI_COMMAND(command) CLI_COMMAND_AT(command, &(command))
#define CLI_COMMAND_AT(id, pointer)                 \
	static const struct cli_command *id##_entry \
		__attribute__((used, section("weft_commands"))) = (pointer)

/* The linker gathers them all between these two, and main() sorts them. */
extern const struct cli_command *__start_weft_commands[];
extern const struct cli_command *__stop_weft_commands[];

#define for_each_command(command)                                      \
	for (const struct cli_command **entry = __start_weft_commands; \
	     entry != __stop_weft_commands && ((command) = *entry); entry++)

struct cli_args {
	const struct cli_command *command;
	char **operands; /* ends with NULL */
	int nr_operands;
	char **words; /* ends with NULL */
	const char *values[CLI_MAX_OPTIONS];
};

/* Exits after --help, or with CLI_MISUSED. */
void cli_parse(struct cli_args *args, const struct cli_command *command,
	       int argc, char **argv);

/* The value last given for an option, or NULL. */
const char *cli_value(const struct cli_args *args, const char *name);

static inline bool cli_flag(const struct cli_args *args, const char *name)
{
	return cli_value(args, name);
}

/* Reads a decimal or 0x number. */
bool cli_is_number(const char *text, u64 *number);

/* The same, but exits with an error that names @what. */
u64 cli_parse_number(const char *what, const char *text, u64 least, u64 most);

/* An option's value, or @unset. Both exit if it is not a number in range. */
u64 cli_number(const struct cli_args *args, const char *name, u64 least,
	       u64 most, u64 unset);
double cli_real(const struct cli_args *args, const char *name, double least,
		double most, double unset);

/*
 * Prints users' text so that it cannot drive a terminal: control characters
 * and bytes that are not UTF-8 come out as \xNN. Pads with spaces to @width.
 */
void cli_put_text(FILE *out, const char *text, int width);

/* Formats a line, prints it as cli_put_text() does, and ends it. */
__printf(2, 3) void cli_put_line(FILE *out, const char *fmt, ...);

/* The columns that cli_put_text() takes for @text. */
int cli_text_width(const char *text);

/* Each prints one line on standard error. The arguments may be users' text. */
__printf(1, 2) void cli_say(const char *fmt, ...);
__printf(1, 2) void cli_warn(const char *fmt, ...);
/* Returns CLI_FAILED. */
__printf(1, 2) int cli_fail(const char *fmt, ...);
/* Exits with CLI_MISUSED. */
__printf(1, 2) _Noreturn void cli_misuse(const char *fmt, ...);

/* Prints and consumes @value. Returns an exit status. */
int cli_print_json(json_t *value);
/* The same with --json, else by @print if any. A NULL @result has failed. */
int cli_report(const struct cli_args *args, json_t *result,
	       void (*print)(const json_t *result));

/*
 * Asks the running fabric. Consumes @args, which may be NULL. Returns the
 * result, or NULL after saying why not. @stream is NULL unless the request
 * takes a socket: with a result, *@stream then reads from its other end.
 */
json_t *cli_request(const char *request, json_t *args, FILE **stream);

/* The same in two steps, for several requests. Returns a descriptor or -1. */
int cli_connect(void);
/* Passes @pass_fd unless that is -1. */
json_t *cli_call(int fd, const char *request, json_t *args, int pass_fd);
json_t *cli_call_stream(int fd, const char *request, json_t *args,
			FILE **stream);

/* Makes a signal ask the fabric to finish @stream. A second one kills. */
void cli_finish_on(FILE *stream, int signal_number);

#endif /* CLI_CLI_H */
