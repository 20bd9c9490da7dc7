// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* `weft down`: stops the running fabric. */
#include <sys/socket.h>
#include <unistd.h>

#include "cli/cli.h"

/* The fabric hangs up once its cards are unplugged and its socket is free. */
static void wait_for_hangup(int fd)
{
	char byte;

	while (recv(fd, &byte, 1, 0) < 0) {
		if (errno == EAGAIN)
			cli_warn("still waiting for the cards to be unplugged");
		else if (errno != EINTR)
			break;
	}
}

static int down_run(const struct cli_args *args __maybe_unused)
{
	int fd = cli_connect();
	json_t *result;

	if (fd < 0)
		return CLI_FAILED;
	result = cli_call(fd, "down", NULL, -1);
	if (result)
		wait_for_hangup(fd);
	close(fd);
	json_decref(result);
	return result ? 0 : CLI_FAILED;
}

static const struct cli_command down_command = {
	.name = "down",
	.summary = "unplug the cards and stop the fabric",
	.details =
		"Returns when the devices are gone and 'weft up' can run again.\n",
	.run = down_run,
};
CLI_COMMAND(down_command);
