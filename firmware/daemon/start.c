// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Puts a running fabric together, and takes it apart again. */
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "control/control.h"
#include "daemon/daemon.h"
#include "daemon/scenario/session.h"
#include "daemon/disk_file.h"
#include "sites/mesh.h"
#include "topology/file.h"

#define LINGER_NS (50 * NSEC_PER_USEC)

/* A site may have fewer CAs than the default, or only switches. */
static int choose_hosts(const struct daemon_config *config,
			struct topology *topo)
{
	static const char *const few[] = { "0", "1" };
	u32 own = topo_count_own_cas(topo);
	const char *usual = topo->num_sites && own < ARRAY_SIZE(few) ?
				    few[own] :
				    DAEMON_DEFAULT_CARDS;

	return topo_attach(topo, config->attach ?: usual, config->ports);
}

static int build_fabric(struct daemon *daemon, struct topology *topo)
{
	struct daemon_config *config = &daemon->config;

	if (topo_load(topo, config->topology) ||
	    (config->sites && topo_split(topo, config->sites)) ||
	    topo_choose_site(topo, config->site) ||
	    (config->cards && choose_hosts(config, topo)))
		return daemon_fail(daemon, "%s", topo->error);
	if (config->cards && topo->num_attached > config->cards->max_cards)
		return daemon_fail(daemon,
				   "at most %u cards can be attached, not %u",
				   config->cards->max_cards,
				   topo->num_attached);
	for (u32 i = 0; i < topo->num_notes; i++)
		config->warn("%s", topo->notes[i]);

	config->fabric.sched = &daemon->loop.sched;
	daemon->fabric = fabric_create(topo, &config->fabric);
	if (!daemon->fabric)
		return daemon_fail(daemon, "not enough memory for this fabric");
	if (disk_file_attach_all(daemon, topo))
		return daemon_fail(daemon, "%s", daemon->fabric->error);
	return 0;
}

/* The first stops the daemon. The second waits no longer for the cards to go. */
static void take_signal(struct loop_watch *watch, u32 events)
{
	struct daemon *daemon = container_of(watch, struct daemon, signals);
	struct signalfd_siginfo info;

	if (read(watch->fd, &info, sizeof(info)) != sizeof(info))
		return;
	if (daemon->going_down)
		loop_stop(&daemon->loop);
	else
		daemon_stop(daemon, 0);
}

static int catch_signals(struct daemon *daemon)
{
	int err = daemon->signals.fd = loop_open_signals();

	if (err >= 0)
		err = loop_add(&daemon->loop, &daemon->signals, EPOLLIN);
	return err ? daemon_fail(daemon, "cannot catch signals: %s",
				 strerror(-err)) :
		     0;
}

static int listen_for_requests(struct daemon *daemon)
{
	int err = control_listen(&daemon->loop, daemon->fabric, daemon,
				 &daemon->control);
	struct sockaddr_un addr;

	if (!err)
		return 0;
	if (err == -EADDRINUSE)
		return daemon_fail(
			daemon,
			"a fabric is running already; stop it with 'weft down', or set " CONTROL_PATH_ENV
			" to run another");
	control_address(&addr);
	return daemon_fail(daemon,
			   "cannot listen at %s: %s; set " CONTROL_PATH_ENV
			   " to another path",
			   addr.sun_path, strerror(-err));
}

/* If nobody reads, the line is lost; `weft status` still has it. */
static __printf(1, 2) void log_line(const char *format, ...)
{
	struct pollfd out = { .fd = STDERR_FILENO, .events = POLLOUT };
	char text[512];
	va_list args;

	if (poll(&out, 1, 0) != 1)
		return;
	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	fprintf(stderr, "weft: %s\n", text);
}

static int connect_sites(struct daemon *daemon)
{
	const struct mesh_config config = { daemon->config.listen,
					    daemon->config.key_file, log_line };

	if (!daemon->fabric->split)
		return 0;
	daemon->mesh = mesh_start(&daemon->loop, daemon->fabric, &config);
	return daemon->mesh ? 0 :
			      daemon_fail(daemon, "%s", daemon->fabric->error);
}

int daemon_start(struct daemon *daemon)
{
	struct loop *loop = &daemon->loop;
	struct topology topo = {};
	int err = loop_init(loop);

	if (err)
		return daemon_fail(daemon, "cannot make an event loop: %s",
				   strerror(-err));
	loop->driver = daemon->config.driver;
	if (loop->driver)
		loop->sched.now = 0;
	if (daemon->config.cards) {
		loop->spin_ns = daemon->config.spin_ns;
		loop->linger.ns = loop->spin_ns ? 0 : LINGER_NS;
	}
	list_init(&daemon->closing_disks);
	slots_init(&daemon->slots, loop, daemon_slots_changed);
	daemon->signals = (struct loop_watch){ -1, take_signal };

	err = build_fabric(daemon, &topo);
	topo_free(&topo);
	/* Not before, or Ctrl-C would not end the reading of a terminal. */
	err = err ?: catch_signals(daemon);
	err = err ?: listen_for_requests(daemon);
	err = err ?: connect_sites(daemon);
	if (err)
		daemon_end(daemon);
	return err;
}

void daemon_end(struct daemon *daemon)
{
	play_sessions_end(daemon);
	slots_destroy(&daemon->slots);
	disk_file_await_closes(daemon);
	mesh_stop(daemon->mesh);
	fabric_destroy(daemon->fabric);
	if (daemon->control)
		control_close(daemon->control);
	if (daemon->signals.fd >= 0)
		close(daemon->signals.fd);
	loop_destroy(&daemon->loop);
}
