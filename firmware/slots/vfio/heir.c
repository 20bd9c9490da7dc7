// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The process that bids the virtual machines farewell if this one is killed. */
#include "slots/vfio/heir.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/fd_passing.h"
#include "os/sandbox.h"
#include "slots/vfio/farewell.h"

/* Two for each slot, and as many that have not been seen to end yet. */
#define HEIR_MAX_CONNECTIONS 512

static struct {
	unsigned int users;
	pid_t pid;
	int fd;
} heir;

void vfio_heir_entrust(int fd)
{
	send_with_fds(heir.fd, "", 1, MSG_DONTWAIT, &fd, 1);
}

/* The first is the way to the firmware. The others are watched for their end. */
static void hold_connections(struct pollfd *held, size_t *count)
{
	while (TEMP_FAILURE_RETRY(poll(held, *count, -1)) > 0) {
		struct received_fds passed = {};
		char byte;

		for (size_t i = *count - 1; i; i--) {
			if (held[i].revents) {
				close(held[i].fd);
				held[i] = held[--*count];
			}
		}
		if (!held[0].revents)
			continue;
		if (receive_with_fds(held[0].fd, &byte, 1, 0, &passed) < 0)
			return;
		if (passed.count && *count <= HEIR_MAX_CONNECTIONS)
			held[(*count)++].fd = passed.fds[0];
	}
}

static _Noreturn void be_heir(int fd)
{
	struct pollfd held[1 + HEIR_MAX_CONNECTIONS] = { { 0, POLLIN, 0 } };
	size_t count = 1;
	sigset_t all;

	/* What ends the firmware, by its group or its name, must spare this. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	setsid();
	prctl(PR_SET_NAME, "vfio-user-heir", 0UL, 0UL, 0UL);
	(void)!chdir("/");
	dup2(fd, held[0].fd);
	closefrom(held[0].fd + 1);
	sandbox_enter(0);

	hold_connections(held, &count);
	while (--count)
		vfio_farewell(held[count].fd);
	_exit(0);
}

int vfio_heir_get(void)
{
	int ends[2], err;

	if (heir.users) {
		heir.users++;
		return 0;
	}
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return -errno;
	heir.pid = fork();
	if (!heir.pid)
		be_heir(ends[1]);
	err = heir.pid < 0 ? -errno : 0;
	close(ends[1]);
	if (err) {
		close(ends[0]);
		return err;
	}
	heir.fd = ends[0];
	heir.users = 1;
	return 0;
}

void vfio_heir_put(void)
{
	if (--heir.users)
		return;
	close(heir.fd);
	TEMP_FAILURE_RETRY(waitpid(heir.pid, NULL, 0));
}
