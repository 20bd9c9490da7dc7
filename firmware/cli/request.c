// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Calls the running fabric, and explains when that fails. */
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "cli/cli.h"
#include "control/control.h"

static void explain(int err)
{
	struct sockaddr_un addr;

	control_address(&addr);
	switch (-err) {
	case ENOENT:
	case ECONNREFUSED:
		if (geteuid() && !getenv(CONTROL_PATH_ENV) &&
		    !access(CONTROL_ROOT_DIR "/control", F_OK))
			cli_fail("the fabric belongs to root; use sudo");
		else
			cli_fail(
				"no fabric is running; start one with 'weft up'");
		break;
	case EACCES:
		cli_fail("the fabric at %s belongs to another user; use sudo",
			 addr.sun_path);
		break;
	case EAGAIN:
		cli_fail("the fabric does not answer; is its process stopped?");
		break;
	case ECONNRESET:
	case EPIPE:
		cli_fail("the fabric went down before it answered");
		break;
	default:
		cli_fail("cannot reach the fabric at %s: %s", addr.sun_path,
			 strerror(-err));
	}
}

int cli_connect(void)
{
	int fd = control_connect();

	if (fd >= 0)
		return fd;
	explain(fd);
	return -1;
}

json_t *cli_call(int fd, const char *request, json_t *args, int pass_fd)
{
	json_t *answer, *result;
	const char *error;
	int err;

	err = control_call(fd, request, args, pass_fd, &answer);
	if (err) {
		explain(err);
		return NULL;
	}

	result = json_incref(json_object_get(answer, "result"));
	error = json_string_value(json_object_get(answer, "error"));
	if (error)
		cli_fail("%s", error);
	else if (!result)
		explain(-EPROTO);
	json_decref(answer);
	return result;
}

json_t *cli_call_stream(int fd, const char *request, json_t *args,
			FILE **stream)
{
	int pass_fd, end = control_open_stream(fd, &pass_fd);
	json_t *result;

	*stream = end < 0 ? NULL : fdopen(end, "r");
	if (!*stream) {
		explain(end < 0 ? end : -errno);
		json_decref(args);
		return NULL;
	}
	result = cli_call(fd, request, args, pass_fd);
	if (pass_fd >= 0)
		close(pass_fd);
	if (!result)
		fclose(*stream);
	return result;
}

json_t *cli_request(const char *request, json_t *args, FILE **stream)
{
	int fd = cli_connect();
	json_t *result;

	if (fd < 0) {
		json_decref(args);
		return NULL;
	}
	result = stream ? cli_call_stream(fd, request, args, stream) :
			  cli_call(fd, request, args, -1);
	close(fd);
	return result;
}

static int stream_fd;

/* The fabric answers with what it has so far, and then ends the stream. */
static void ask_to_finish(int signal_number)
{
	shutdown(stream_fd, SHUT_WR);
}

void cli_finish_on(FILE *stream, int signal_number)
{
	const struct sigaction action = {
		.sa_handler = ask_to_finish,
		.sa_flags = SA_RESTART | SA_RESETHAND,
	};

	stream_fd = fileno(stream);
	sigaction(signal_number, &action, NULL);
}
