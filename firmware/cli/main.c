// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The `weft` command: finds a subcommand and runs it. */
#include <stdlib.h>

#include "cli/cli.h"
#include "cli/suggest.h"
#include "base/version.h"

static int compare_names(const void *left, const void *right)
{
	const struct cli_command *const *a = left, *const *b = right;

	return strcmp((*a)->name, (*b)->name);
}

static bool is_help(const char *word)
{
	return !strcmp(word, "--help") || !strcmp(word, "-h");
}

/* The second word of a command whose first is @group, or NULL. */
static const char *second_word(const struct cli_command *command,
			       const char *group)
{
	size_t len = strlen(group);

	if (strncmp(command->name, group, len) != 0 ||
	    command->name[len] != ' ')
		return NULL;
	return command->name + len + 1;
}

/* Lists the commands of @group, or all if that is NULL. */
static int print_help(const char *group, int status)
{
	FILE *out = status ? stderr : stdout;
	const struct cli_command *command;

	if (group)
		fprintf(out, "Usage: weft %s COMMAND [ARGUMENT...]\n", group);
	else
		fputs("Usage: weft COMMAND [ARGUMENT...]\n"
		      "Run an InfiniBand fabric without the hardware.\n",
		      out);
	fputs("\nCommands:\n", out);
	for_each_command(command)
		if (!group || second_word(command, group))
			fprintf(out, "  %-18s %s\n", command->name,
				command->summary);
	fputs("\nEach has --help. 'weft --version' names this release.\n", out);
	return status;
}

static int run_command(const struct cli_command *command, int argc, char **argv)
{
	struct cli_args args;

	cli_parse(&args, command, argc, argv);
	return command->run(&args);
}

/* The words may be a command's, or its second alone, as in `weft flap`. */
static const char *likely_command(const char *first, const char *second)
{
	const struct cli_command *command;
	struct suggestion best = {};
	char both[128];

	snprintf(both, sizeof(both), "%s %s", first, second ?: "");
	for_each_command(command) {
		const char *name = command->name, *space = strchr(name, ' ');
		const char *own = second ? second_word(command, first) : NULL;

		if (own)
			suggest(&best, second, own, name);
		else if (!space)
			suggest(&best, first, name, name);
		else if (second)
			suggest(&best, both, name, name);
		if (space && !strcmp(first, space + 1))
			suggest(&best, first, first, name);
	}
	return best.name;
}

static _Noreturn void refuse_command(char **argv, bool is_group)
{
	const char *likely = likely_command(argv[0], argv[1]);
	const char *space = is_group ? " " : "";
	const char *second = is_group ? argv[1] : "";

	if (likely)
		cli_misuse("unknown command '%s%s%s'; did you mean 'weft %s'?",
			   argv[0], space, second, likely);
	cli_misuse("unknown command '%s%s%s'; see 'weft %s%s--help'", argv[0],
		   space, second, is_group ? argv[0] : "", space);
}

static int dispatch(int argc, char **argv)
{
	const struct cli_command *command, *one_word = NULL;
	bool is_group = false;

	for_each_command(command) {
		const char *second = second_word(command, argv[0]);

		if (second && argc > 1 && !strcmp(second, argv[1]))
			return run_command(command, argc - 1, argv + 1);
		if (!strcmp(command->name, argv[0]))
			one_word = command;
		is_group |= second != NULL;
	}

	if (one_word)
		return run_command(one_word, argc, argv);
	if (!is_group || (argc > 1 && !is_help(argv[1])))
		refuse_command(argv, is_group);
	return print_help(argv[0], argc > 1 ? 0 : CLI_MISUSED);
}

static int run(int argc, char **argv)
{
	if (argc < 2)
		return print_help(NULL, CLI_MISUSED);
	if (!strcmp(argv[1], "--version")) {
		puts("weft " WEFT_VERSION);
		return 0;
	}
	if (is_help(argv[1]) || (!strcmp(argv[1], "help") && argc == 2))
		return print_help(NULL, 0);
	if (!strcmp(argv[1], "help")) {
		/* `weft help WORD...` is `weft WORD... --help`. */
		memmove(argv + 1, argv + 2, (argc - 2) * sizeof(*argv));
		argv[argc - 1] = "--help";
	}
	return dispatch(argc - 1, argv + 1);
}

int main(int argc, char **argv)
{
	int status;

	qsort(__start_weft_commands,
	      __stop_weft_commands - __start_weft_commands, sizeof(void *),
	      compare_names);
	status = run(argc, argv);
	if ((fflush(stdout) || ferror(stdout)) && !status)
		return cli_fail("cannot write the output: %s", strerror(errno));
	return status;
}
