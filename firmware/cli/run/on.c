// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* `weft on`: runs a command on a host of a run. */
#include "cli/cli.h"
#include "control/control.h"
#include "hosts/client.h"
#include "hosts/protocol.h"
#include "os/to_json.h"

static int on_run(const struct cli_args *args)
{
	const char *host = args->operands[0];
	struct host_command command = { .words = args->words,
					.as_this_user = control_is_in_host() };
	json_t *result;
	FILE *stream;
	int status;

	if (!*args->words)
		cli_misuse("'weft on' needs a COMMAND; see 'weft on --help'");
	result = cli_request(
		"on", json_pack("{so}", "host", text_to_json(host)), &stream);
	if (!result)
		return HOST_FAILED;
	json_decref(result);

	status = host_command_prepare(&command) ?:
			 host_command_run(&command, fileno(stream));
	if (status >= 0)
		host_command_exit(status);
	if (status == -ECONNRESET)
		cli_fail("%s went down while the command ran", host);
	else
		cli_fail("cannot run the command: %s", strerror(-status));
	return HOST_FAILED;
}

static const struct cli_command on_command = {
	.name = "on",
	.operands = "HOST COMMAND...",
	.summary = "run a command on a host of a run",
	.details =
		"COMMAND has this directory, environment and standard streams, and no shell\n"
		"reads its words. Signals and the exit status pass through; 125 means that\n"
		"the host could not be reached. Works in a host, and outside with the run's\n"
		"WEFT_SOCKET.\n",
	.min_operands = 1,
	.max_operands = 1,
	.words = CLI_WORDS_AFTER_OPERAND,
	.run = on_run,
};
CLI_COMMAND(on_command);
