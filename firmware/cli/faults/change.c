// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Turns a command that changes the fabric into its request. */
#include "cli/faults/change.h"

#include <ctype.h>
#include <unistd.h>

const struct cli_command *change_find(const char *name)
{
	const struct cli_command *command;

	for_each_command(command)
		if (command->run == change_run && !strcmp(command->name, name))
			return command;
	return NULL;
}

static void add_operand(struct change *change, const char *key, bool needed)
{
	size_t at = strlen(change->usage);

	snprintf(change->usage + at, sizeof(change->usage) - at,
		 needed ? "%s%s" : "%s[%s]", at ? " " : "", key);
	for (char *c = change->usage + at; *c; c++)
		*c = (char)toupper(*c);
	change->command.operands = change->usage;
	change->command.min_operands += needed;
	change->command.max_operands++;
}

static void complete(struct change *change)
{
	const struct control_handler *request =
		control_find(change->command.name);
	struct cli_option *to = change->options;

	assert(request);
	change->request = request;
	change->command.options = to;
	for (const char *const *key = request->operands; *key; key++)
		add_operand(change, *key, true);
	if (request->optional)
		add_operand(change, request->optional, false);
	for (const struct control_option *it = request->options; it && it->key;
	     it++)
		*to++ = (struct cli_option){ it->key, it->value, it->help };
	if (change->print)
		*to = (struct cli_option)CLI_OPTION_JSON;
}

static __attribute__((constructor)) void complete_all(void)
{
	const struct cli_command *command;

	for_each_command(command)
		if (command->run == change_run)
			complete(container_of(command, struct change, command));
}

json_t *change_request(const struct cli_args *args)
{
	const struct control_handler *keys =
		container_of(args->command, struct change, command)->request;
	json_t *request = json_object();
	int err = 0;

	for (int i = 0; i < args->nr_operands; i++)
		err |= json_object_set_new(request,
					   keys->operands[i] ?: keys->optional,
					   json_string(args->operands[i]));
	for (int i = 0; keys->options && keys->options[i].key; i++)
		if (args->values[i])
			err |= json_object_set_new(
				request, keys->options[i].key,
				json_string(args->values[i]));
	if (!err)
		return request;
	json_decref(request);
	return NULL;
}

int change_open(const struct cli_command *command, int fd, const json_t *args,
		int *file)
{
	const struct change *change =
		container_of(command, struct change, command);

	*file = -1;
	/* No descriptor leaves a host, and its fabric has no sandbox. */
	return change->open && !control_is_in_host() ?
		       change->open(fd, args, file) :
		       0;
}

/* Consumes @args. */
static json_t *send_change(const struct cli_command *command, json_t *args)
{
	int file = -1, fd = cli_connect();
	json_t *result = NULL;

	if (fd >= 0 && !change_open(command, fd, args, &file))
		result = cli_call(fd, command->name, json_incref(args), file);
	if (file >= 0)
		close(file);
	if (fd >= 0)
		close(fd);
	json_decref(args);
	return result;
}

int change_run(const struct cli_args *args)
{
	const struct change *change =
		container_of(args->command, struct change, command);
	json_t *request = change_request(args);

	if (!request)
		return cli_fail("give names in UTF-8, or a node's GUID");
	return cli_report(args, send_change(args->command, request),
			  change->print);
}
