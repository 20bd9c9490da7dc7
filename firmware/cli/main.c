// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The `weft` command: finds a subcommand and runs it. */
#include <locale.h>
#include <stdlib.h>

#include "cli/cli.h"
#include "host/version.h"

/* The linker gathers every CLI_COMMAND() between these two. */
extern const struct cli_command *const __start_weft_commands[];
extern const struct cli_command *const __stop_weft_commands[];

/* The first command whose name sorts after @name, or NULL. */
static const struct cli_command *command_after(const char *name)
{
	const struct cli_command *const *entry;
	const struct cli_command *best = NULL;

	for (entry = __start_weft_commands; entry != __stop_weft_commands;
	     entry++)
		if (strcmp((*entry)->name, name) > 0 &&
		    (!best || strcmp((*entry)->name, best->name) < 0))
			best = *entry;
	return best;
}

#define for_each_command(command)                      \
	for ((command) = command_after(""); (command); \
	     (command) = command_after((command)->name))

static int print_help(FILE *out, int status)
{
	const struct cli_command *command;

	fputs("Usage: weft COMMAND [ARGUMENT...]\n"
	      "Run an InfiniBand fabric without the hardware.\n\nCommands:\n",
	      out);
	for_each_command(command)
		fprintf(out, "  %-10s %s\n", command->name, command->summary);
	fputs("\n'weft COMMAND --help' describes a command, and 'weft --version' this release.\n",
	      out);
	return status;
}

static int run_command(int argc, char **argv)
{
	const struct cli_command *command;
	struct cli_args args;

	for_each_command(command) {
		if (strcmp(command->name, argv[0]) != 0)
			continue;
		cli_parse(&args, command, argc, argv);
		return command->run(&args);
	}
	cli_misuse("unknown command '%s'; see 'weft --help'", argv[0]);
}

static int run(int argc, char **argv)
{
	if (argc < 2)
		return print_help(stderr, CLI_MISUSED);
	if (!strcmp(argv[1], "--version")) {
		puts("weft " WEFT_VERSION);
		return 0;
	}
	if (!strcmp(argv[1], "help") && argc > 2)
		return run_command(2, (char *[]){ argv[2], "--help", NULL });
	if (!strcmp(argv[1], "help") || !strcmp(argv[1], "--help") ||
	    !strcmp(argv[1], "-h"))
		return print_help(stdout, 0);
	return run_command(argc - 1, argv + 1);
}

int main(int argc, char **argv)
{
	int status;

	/* Text is UTF-8 whatever the locale; this is for its width. */
	setlocale(LC_CTYPE, "C.UTF-8");
	status = run(argc, argv);
	if ((fflush(stdout) || ferror(stdout)) && !status)
		return cli_fail("cannot write the output: %s", strerror(errno));
	return status;
}
