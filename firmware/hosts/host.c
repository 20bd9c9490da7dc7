// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* One host's life: booting, taking commands, stopping and dying. */
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "control/control.h"
#include "hosts/cluster.h"
#include "slots/vhost/slot.h"

#define BOOT_SECONDS 120 /* and two more for each host */

/* After a reboot there may be no link or no manager, by the user's choice. */
#define REJOIN_SECONDS 15

static __printf(3, 4) void host_fail(struct host *host, const char *log,
				     const char *fmt, ...)
{
	char why[2 * sizeof(host->said)];
	va_list args;

	va_start(args, fmt);
	vsnprintf(why, sizeof(why), fmt, args);
	va_end(args);
	host_kill(host);
	host->cluster->ops->failed(host->cluster, why, log);
}

static void host_advance(struct host *host, enum host_state state)
{
	struct sched *sched = &host->cluster->loop->sched;

	if (state <= host->state)
		return;
	host->state = state;
	if (state == HOST_JOINING && host->cluster->is_ready)
		timer_start(sched, &host->deadline,
			    REJOIN_SECONDS * NSEC_PER_SEC);
	if (state == HOST_READY) {
		timer_stop(sched, &host->deadline);
		for (u32 i = 0; i < host->nr_waiting; i++)
			host_connect(host, host->waiting[i]);
		host->nr_waiting = 0;
	}
	cluster_advance(host->cluster, host);
}

static void deadline_passed(struct timer *timer)
{
	struct host *host = container_of(timer, struct host, deadline);

	if (host->stopped)
		timer_start(&host->cluster->loop->sched, timer,
			    BOOT_SECONDS * NSEC_PER_SEC);
	else if (host->state == HOST_BOOTING)
		host_fail(host, NULL, "%s has not booted in time", host->name);
	else if (host->cluster->is_ready)
		host_advance(host, HOST_READY);
	else
		host_fail(
			host, NULL,
			"opensm has not brought ib0 of %s up; look at the fabric with --no-sm",
			host->name);
}

static void init_spoke(struct loop_watch *watch, u32 events)
{
	struct host *host = container_of(watch, struct host, init);
	char word;

	if (recv(watch->fd, &word, 1, MSG_DONTWAIT) != 1)
		loop_close(host->cluster->loop, &host->init);
	else if (host->said_length && word == '\n')
		host_fail(host, NULL, "%s: %.*s", host->name,
			  (int)host->said_length - 1, host->said + 1);
	else if (!host->said_length && word == HOST_SAYS_PLUGGED)
		host->cluster->ops->plugged(host->cluster, host, NULL);
	else if (!host->said_length && word != HOST_SAYS_FAILED)
		host_advance(host, word == HOST_SAYS_READY ? HOST_READY :
							     HOST_JOINING);
	else if (host->said_length < sizeof(host->said))
		host->said[host->said_length++] = word;
}

/* A socket has room for this, so it does not block. */
static int send_setup(struct host *host, int fd)
{
	const struct cluster *cluster = host->cluster;
	size_t size = sizeof(struct host_setup) + strlen(cluster->names) + 1;
	struct host_setup *setup = calloc(1, size);
	int err;

	if (!setup)
		return -ENOMEM;
	setup->index = host - cluster->hosts;
	setup->wait_for_link = cluster->opensm &&
			       node_link(host->nodes[0], 1)->peer;
	setup->virtual_time = cluster->kernel.virtual_time;
	setup->has_one_card = cluster->kernel.nr_cards == 1;
	setup->user = cluster->user;
	snprintf(setup->socket, sizeof(setup->socket), "%s", cluster->socket);
	snprintf(setup->weft, sizeof(setup->weft), "%s", cluster->weft);
	snprintf(setup->folder, sizeof(setup->folder), "%s",
		 cluster->kernel.folder);
	strcpy(setup->names, cluster->names);
	err = frame_send(fd, FRAME_SETUP, setup, size);
	free(setup);
	return err;
}

static bool host_called(struct vsock *vsock, u32 port, int fd)
{
	struct host *host = container_of(vsock, struct host, vsock);

	if (port == CONTROL_HOST_PORT) {
		host->cluster->ops->control(host->cluster, fd);
		return true;
	}
	if (port != HOST_PORT_INIT || host->init.fd >= 0 ||
	    send_setup(host, fd))
		return false;
	host->init.fd = fd;
	if (loop_add(host->cluster->loop, &host->init, EPOLLIN))
		host->init.fd = -1;
	return host->init.fd >= 0;
}

/* Its log is all that a kernel leaves, so the cause is read from that. */
static void kernel_died(struct vsock *vsock)
{
	struct host *host = container_of(vsock, struct host, vsock);
	struct kernel *kernel = &host->kernel;
	char *log = kernel_log(kernel);
	const char *text = log ?: "";
	int status = kernel_end(kernel);

	if (!status && host->cluster->is_ready)
		host_kill(host); /* it was powered off from within */
	else if (strstr(text, "panic_on_oom") || strstr(text, "out_of_memory"))
		host_fail(
			host, text,
			"%s has run out of its %llu MiB of memory; give it more with --memory",
			host->name, host->cluster->kernel.memory >> 20);
	else if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)
		host_fail(
			host, NULL,
			"%s was killed from outside, as when this machine runs out of memory",
			host->name);
	else
		host_fail(host, text, "the kernel of %s has %s", host->name,
			  strstr(text, "Kernel panic") ? "panicked" : "died");
	free(log);
}

int host_boot(struct host *host)
{
	struct cluster *cluster = host->cluster;
	u64 seed = timeline_next_seed(&cluster->timeline);
	int err;

	host->vsock.lost = kernel_died;
	host->vsock.accept = host_called;
	host->init = (struct loop_watch){ -1, init_spoke };
	host->said_length = 0;
	timer_init(&host->deadline, deadline_passed);
	err = kernel_start(&host->kernel, &cluster->kernel, seed);
	if (err)
		return err;

	host->state = HOST_BOOTING;
	timer_start(&cluster->loop->sched, &host->deadline,
		    (BOOT_SECONDS + 2 * cluster->nr_hosts) * NSEC_PER_SEC);
	/* Each takes its descriptor. */
	for (u32 i = 0; i < cluster->kernel.nr_cards; i++)
		err = vhost_slot_connect(host->slots[i], host->kernel.card_fds[i]) ?:
			      err;
	err = vsock_open(&host->vsock, cluster->loop, host->kernel.vsock_fd) ?:
		      err;
	if (cluster->kernel.virtual_time)
		err = timeline_add(host, host->kernel.clock_fd, seed) ?: err;
	if (err)
		host_kill(host);
	return err;
}

void host_kill(struct host *host)
{
	if (host->state == HOST_OFF)
		return;
	host->state = HOST_OFF;
	host->stopped = false;
	timer_stop(&host->cluster->loop->sched, &host->deadline);
	kernel_end(&host->kernel);
	timeline_remove(host);
	for (u32 i = 0; i < host->cluster->kernel.nr_cards; i++)
		vhost_slot_disconnect(host->slots[i]);
	vsock_close(&host->vsock);
	loop_close(host->cluster->loop, &host->init);
	host->cluster->ops->plugged(host->cluster, host, "the host went down");
	while (host->nr_waiting)
		close(host->waiting[--host->nr_waiting]);
}

void host_set_stopped(struct host *host, bool stopped)
{
	if (host->cluster->kernel.virtual_time)
		timeline_stop(host, stopped);
	else
		kernel_signal(&host->kernel, stopped ? SIGSTOP : SIGCONT);
	host->stopped = stopped;
}

void host_start_manager(struct host *host, u64 port_guid)
{
	struct host_manager order = { .port_guid = port_guid };

	if (host->state < HOST_JOINING)
		return;
	snprintf(order.opensm, sizeof(order.opensm), "%s",
		 host->cluster->opensm);
	frame_send(host->init.fd, FRAME_MANAGE, &order, sizeof(order));
}

void host_signal_managers(struct host *host, int signal)
{
	if (host->state >= HOST_JOINING)
		frame_send(host->init.fd, FRAME_SIGNAL, &signal,
			   sizeof(signal));
}

void host_plug(struct host *host, int card, bool in)
{
	frame_send(host->init.fd, in ? FRAME_PLUG : FRAME_UNPLUG, &card,
		   sizeof(card));
}

int host_connect(struct host *host, int fd)
{
	if (host->state == HOST_READY)
		return vsock_connect(&host->vsock, HOST_PORT_COMMAND, fd, NULL);
	if (host->state != HOST_OFF && host->nr_waiting < HOST_MAX_WAITING) {
		host->waiting[host->nr_waiting++] = fd;
		return 0;
	}
	close(fd);
	return host->state == HOST_OFF ? -EHOSTDOWN : -EBUSY;
}

bool host_has_card(const struct host *host, const struct node *node)
{
	for (u32 i = 0; i < host->cluster->kernel.nr_cards; i++)
		if (host->nodes[i] == node)
			return true;
	return false;
}

const char *host_state_name(const struct host *host)
{
	if (host->state == HOST_OFF)
		return "off";
	if (host->stopped)
		return "stopped";
	return host->state == HOST_READY ? "running" : "booting";
}
