/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Commands that change the running fabric. Such a command is its request: the
 * fabric gets the options and operands by name, and judges their values. So a
 * scenario can check and play any of them. The request's CONTROL_HANDLER() says
 * which there are, and the usage in --help is made from that.
 */
#ifndef CLI_FAULTS_CHANGE_H
#define CLI_FAULTS_CHANGE_H

#include "cli/answer.h"
#include "cli/cli.h"
#include "control/control.h"

#define CHANGE_PORT_HELP                                                         \
	"PORT is NODE:NUMBER, or NODE if that has one port. NODE is weft_N, a\n" \
	"description, a GUID or a LID.\n"

struct change {
	struct cli_command command;
	void (*print)(const json_t *result); /* or NULL; else it has --json */
	/*
	 * Opens what the fabric's sandbox may not, as *@file, for the request to
	 * pass. @fd leads to the fabric. Returns an exit status. May be NULL.
	 */
	int (*open)(int fd, const json_t *args, int *file);
	const struct control_handler *request;
	struct cli_option options[CLI_MAX_OPTIONS + 1];
	char usage[64];
};

/* Defines a command from its printer, and its .name, .summary and .details. */
#define CHANGE_COMMAND(id, printer, ...) \
	CHANGE_WITH_FILE(id, printer, NULL, __VA_ARGS__)
#define CHANGE_WITH_FILE(id, printer, opener, ...)             \
	static struct change id = {                            \
		.command = { .run = change_run, __VA_ARGS__ }, \
		.print = printer,                              \
		.open = opener,                                \
	};                                                     \
	CLI_COMMAND_AT(id, &(id).command)

int change_run(const struct cli_args *args);

/* Calls a change's open(), if need be. *@file is -1, or is to be closed. */
int change_open(const struct cli_command *command, int fd, const json_t *args,
		int *file);

/* The command of this name, if it is a change, or NULL. */
const struct cli_command *change_find(const char *name);

/* The arguments of the request, or NULL if some text is not UTF-8. */
json_t *change_request(const struct cli_args *args);

#endif /* CLI_FAULTS_CHANGE_H */
