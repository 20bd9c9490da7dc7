// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A run's second process: the fabric, its hosts, and how they end. */
#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/run/run.h"
#include "cli/why/why.h"
#include "control/control.h"
#include "os/process.h"
#include "os/to_json.h"

#define TERMINAL_WAIT_MS 1000

/* Before the hosts go, which makes much else fail. */
static void gather_reasons(struct run *run)
{
	const struct why_log *log = &run->daemon.fabric->why;

	if (run->daemon.going_down)
		return;
	run->reasons = why_recent(log, run->why_from);
	run->findings = log->counts[WHY_FINDING];
}

void run_fail(struct run *run, int status, const char *fmt, ...)
{
	va_list args;

	if (run->daemon.going_down)
		return;
	va_start(args, fmt);
	vsnprintf(run->daemon.error, sizeof(run->daemon.error), fmt, args);
	va_end(args);
	if (status == RUN_TIMED_OUT)
		gather_reasons(run);
	run->status = status;
	run_end_time(run);
	daemon_stop(&run->daemon, 0);
}

void run_end(struct run *run)
{
	gather_reasons(run);
	daemon_stop(&run->daemon, 0);
}

static void hosts_ready(struct cluster *cluster)
{
	struct run *run = container_of(cluster, struct run, cluster);
	bool virtual = run->options.virtual_time;
	int err;

	run->why_from = run->daemon.fabric->why.sequence;
	run->started_at = cluster->loop->sched.now;
	if (virtual)
		run_start_time(run);
	if (!run->player.failed && player_start(&run->player))
		run_fail(run, HOST_FAILED, "out of memory");
	if (run->daemon.going_down)
		return;
	err = vsock_connect(&cluster->hosts[0].vsock, HOST_PORT_COMMAND,
			    run->command_fd, virtual ? &run->lockstep : NULL);
	run->command_fd = -1;
	if (err)
		run_fail(run, HOST_FAILED, "cannot reach %s: %s",
			 cluster->hosts[0].name, strerror(-err));
}

static void host_failed(struct cluster *cluster, const char *why,
			const char *log)
{
	struct run *run = container_of(cluster, struct run, cluster);

	if (log && !run->daemon.going_down)
		run->log = strdup(log);
	run_fail(run, HOST_FAILED, "%s", why);
}

static void card_plugged(struct cluster *cluster, struct host *host,
			 const char *error)
{
	control_release(
		container_of(cluster, struct run, cluster)->daemon.control,
		host, error);
}

static void host_calls(struct cluster *cluster, int fd)
{
	control_adopt(
		container_of(cluster, struct run, cluster)->daemon.control, fd);
}

static void parent_spoke(struct loop_watch *watch, u32 events)
{
	struct run *run = container_of(watch, struct run, parent);
	const struct host *first = &run->cluster.hosts[0];
	int status;

	loop_del(&run->daemon.loop, watch);
	run->has_status = recv(watch->fd, &status, sizeof(status), MSG_PEEK) ==
			  sizeof(status);
	/* Virtual time ends with the command's stream, not when this comes. */
	if (run->has_status && status >= 0 && run->options.virtual_time &&
	    !run->trace.ended)
		return;
	if (!run->has_status || status >= 0) {
		run_end(run);
	} else if (status != -ECONNRESET) {
		run_fail(run, HOST_FAILED, "cannot run the command: %s",
			 strerror(-status));
	} else {
		run_fail(run, HOST_FAILED, "%s went down while the command ran",
			 first->name);
	}
}

static void timed_out(struct timer *timer)
{
	struct run *run = container_of(timer, struct run, timeout);

	run_fail(run, RUN_TIMED_OUT, "the run has timed out, after %g s%s",
		 (double)run->options.timeout_ns / NSEC_PER_SEC,
		 run->options.virtual_time ? " of virtual time" : "");
}

static int boot_hosts(struct daemon *daemon)
{
	static const struct cluster_ops ops = { .ready = hosts_ready,
						.failed = host_failed,
						.plugged = card_plugged,
						.control = host_calls };
	struct run *run = container_of(daemon, struct run, daemon);
	struct host_needs *needs = &run->needs;
	struct cluster *cluster = &run->cluster;

	if (daemon->fabric->nr_attached % run->options.nr_cards)
		return daemon_fail(daemon,
				   "--hosts has to name %u CAs for each host",
				   run->options.nr_cards);
	needs->nr_hosts = daemon->fabric->nr_attached / run->options.nr_cards;
	if (!needs->nr_hosts)
		return daemon_fail(daemon, "a run needs at least one host");
	needs->memory = run->options.memory;
	needs->manager = run->options.manager;
	if (!host_needs_check(needs))
		return daemon_fail(daemon, "%s; %s", needs->cause, needs->cure);

	cluster->ops = &ops;
	cluster->kernel.folder = needs->folder;
	cluster->kernel.memory = needs->memory;
	cluster->kernel.nr_cards = run->options.nr_cards;
	cluster->weft = needs->weft;
	cluster->opensm = needs->manager ? needs->opensm : NULL;
	cluster->socket = getenv(CONTROL_PATH_ENV);
	daemon->cluster = cluster;
	daemon->loop.linger.move = process_change_cpu;
	if (run->options.virtual_time && run_prepare_time(run))
		return -EINVAL;
	if (cluster_start(cluster, daemon->fabric, &daemon->slots))
		return daemon_fail(daemon, "%s", daemon->fabric->error);
	return run_start_captures(run);
}

static int has_slot(struct daemon *daemon, struct node *node, u32 number)
{
	return 0;
}

static void on_played(struct player *player, const struct player_step *step,
		      const char *error)
{
	struct run *run = container_of(player, struct run, player);

	if (error)
		run_fail(run, HOST_FAILED, "%s:%u: %s",
			 run->options.scenario.name, step->line, error);
}

static int watch_run(struct daemon *daemon)
{
	struct run *run = container_of(daemon, struct run, daemon);
	int err;

	run->parent.fn = parent_spoke;
	err = loop_add(&daemon->loop, &run->parent, EPOLLIN);
	if (err)
		return daemon_fail(daemon, "cannot watch the command: %s",
				   strerror(-err));
	timer_init(&run->timeout, timed_out);
	if (run->options.timeout_ns)
		timer_start(&daemon->loop.sched, &run->timeout,
			    run->options.timeout_ns);
	run->player = (struct player){ .daemon = daemon,
				       .steps = run->options.scenario.steps,
				       .count = run->options.scenario.count,
				       .played = on_played };
	player_check(&run->player);
	return 0;
}

/* Each host has a dozen here, and one for each file that is open in it. */
static void allow_many_files(void)
{
	struct rlimit files;

	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
}

static void serve(struct run *run)
{
	static const struct card_kind cards = {
		.max_cards = HOSTS_MAX,
		.prepare = boot_hosts,
		.plug = has_slot,
	};
	struct daemon *daemon = &run->daemon;
	int null;

	allow_many_files();
	daemon->config = run->options.daemon;
	daemon->config.discards = run->options.discard;
	if (run->options.virtual_time)
		daemon->config.driver = timeline_driver(&run->cluster.timeline);
	daemon->config.cards = &cards;
	daemon->config.ready = watch_run;
	if (daemon_start(daemon)) {
		run->status = HOST_FAILED;
		return;
	}

	/* Not before, since the topology may come from there. */
	setsid();
	null = open("/dev/null", O_RDWR | O_CLOEXEC);
	dup2(null, STDIN_FILENO);
	dup2(null, STDOUT_FILENO);
	close(null);

	if (daemon_run(daemon))
		run->status = HOST_FAILED;
	player_stop(&run->player);
	cluster_end(&run->cluster);
	if (run_end_captures(run) && !run->status) {
		run->status = HOST_FAILED;
		daemon_fail(daemon, "a capture is not whole");
	}
	if (run->options.virtual_time && run_finish_time(run))
		run->status = HOST_FAILED;
	daemon_end(daemon);
}

/* As a shell would have it; -1 if the first process has not told. */
static int await_status(struct run *run)
{
	struct pollfd parent = { run->parent.fd, POLLIN, 0 };
	int status;

	if (run->command_fd >= 0)
		close(run->command_fd);
	/* It first puts the terminal in order, which our words need. */
	poll(&parent, 1, TERMINAL_WAIT_MS);
	switch (recv(parent.fd, &status, sizeof(status), MSG_DONTWAIT)) {
	case 0:
		return HOST_FAILED; /* it was killed, and nobody listens */
	case sizeof(status):
		if (status >= 0)
			return WIFSIGNALED(status) ? 128 + WTERMSIG(status) :
						     WEXITSTATUS(status);
		fallthrough;
	default:
		return -1;
	}
}

static int write_report(struct run *run, int status)
{
	json_t *report = json_pack("{si sI}", "status", status, "seed",
				   (json_int_t)run->daemon.config.fabric.seed);
	int err;

	if (run->options.virtual_time)
		run_report_time(run, report);
	if (run->status)
		json_object_set_new(report, "error",
				    text_to_json(run->daemon.error));
	err = json_dumpf(report, run->report, JSON_INDENT(2));
	json_decref(report);
	if (err || fputc('\n', run->report) == EOF || fclose(run->report))
		return cli_fail("cannot write the report: %s", strerror(errno));
	return 0;
}

int run_fabric(struct run *run)
{
	int status;

	serve(run);
	status = await_status(run);
	if (status < 0 && !run->status) {
		run->status = HOST_FAILED;
		daemon_fail(&run->daemon,
			    "the fabric was stopped before the command ended");
	}

	if (!status && !run->status && run->findings) {
		run->status = CLI_FAILED;
		daemon_fail(&run->daemon, "--sanitize has %u finding%s",
			    run->findings, run->findings == 1 ? "" : "s");
	}

	if (run->reasons && (status || run->status))
		fputs(run->reasons, stderr);
	free(run->reasons);
	for (char *rest = run->log, *line; (line = strsep(&rest, "\n"));) {
		cli_put_text(stderr, line, 0);
		fputs(rest ? "\n" : "", stderr);
	}
	free(run->log);
	if (run->status)
		cli_fail("%s", run->daemon.error);
	if (run->report && write_report(run, run->status ?: status))
		run->status = run->status ?: HOST_FAILED;
	trace_free(&run->trace);
	cluster_free(&run->cluster);
	return run->status;
}
