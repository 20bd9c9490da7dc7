// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What a run has only in virtual time: its trace, its scratch, and its stop. */
#include <ftw.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "cli/run/run.h"
#include "control/control.h"

#define OPEN_FOLDERS 16

static struct run *run_of(struct timeline *timeline)
{
	return container_of(timeline, struct run, cluster.timeline);
}

static u64 now(const struct run *run)
{
	return run->daemon.loop.sched.now;
}

static void warn_unrepeatable(struct timeline *timeline, struct host *host)
{
	run_of(timeline)->is_unrepeatable = true;
	cli_warn(
		"a program on %s has computed for seconds with no system call; in case it waits, time goes on, so this run may not repeat",
		host->name);
}

static void end_stop(struct vsock_lockstep *lockstep)
{
	run_fail(container_of(lockstep, struct run, lockstep), HOST_FAILED,
		 "the run has ended at its stop");
}

static void stand_still(struct run *run, const char *where)
{
	u64 since = now(run) - run->started_at;

	timeline_stand_still(&run->cluster.timeline);
	run->lockstep.spoke = end_stop;
	run_flush_captures(run);
	cli_say("stopped %llu.%09llu s into the command%s%s; Ctrl-C ends the run",
		since / NSEC_PER_SEC, since % NSEC_PER_SEC,
		where ? ", at an error completion on " : "", where ?: "");
	cli_say("look with: %s=%s weft on %s gdb -p PID", CONTROL_PATH_ENV,
		getenv(CONTROL_PATH_ENV), where ?: run->cluster.hosts[0].name);
}

static void stop_time_came(struct timer *timer)
{
	container_of(timer, struct run, stop_timer)->has_to_stop = true;
}

/* Before the hosts learn of what the turn has brought. */
static void check_stop(struct timeline *timeline)
{
	struct run *run = run_of(timeline);

	if (run->has_to_stop)
		stand_still(run, NULL);
	for (u32 i = 0;
	     run->options.stops_at_error && i < run->cluster.nr_hosts; i++) {
		const struct host *host = &run->cluster.hosts[i];

		if (hca_count_errors(host->slots[0]->hca)) {
			stand_still(run, host->name);
			return;
		}
	}
}

static void see_output(struct vsock_lockstep *lockstep, const void *data,
		       size_t size)
{
	struct run *run = container_of(lockstep, struct run, lockstep);

	trace_output(&run->trace, now(run), data, size);
}

static void command_ended(struct vsock_lockstep *lockstep)
{
	struct run *run = container_of(lockstep, struct run, lockstep);

	run_end_time(run);
	if (run->has_status)
		run_end(run);
}

/* Only one of a run's processes runs at a time, and turns pass fastest so. */
static void keep_to_one_cpu(void)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(max(sched_getcpu(), 0), &one);
	sched_setaffinity(0, sizeof(one), &one);
}

int run_prepare_time(struct run *run)
{
	struct timeline *timeline = &run->cluster.timeline;
	const char *folder = getenv("TMPDIR") ?: P_tmpdir;

	timeline->seed = run->daemon.config.fabric.seed;
	timeline->unrepeatable = warn_unrepeatable;
	run->lockstep.wrote = see_output;
	run->lockstep.ended = command_ended;
	run->cluster.kernel.virtual_time = true;
	/* The true name is new each time, and programs would see that. */
	run->cluster.socket = "@weft";
	keep_to_one_cpu();
	trace_start(&run->trace, run->daemon.fabric);
	if (!run->options.discard)
		return 0;

	snprintf(run->scratch, sizeof(run->scratch), "%s/weft-XXXXXX", folder);
	if (!mkdtemp(run->scratch))
		return daemon_fail(
			&run->daemon,
			"cannot keep what the hosts write in %s: %s; set TMPDIR",
			folder, strerror(errno));
	run->cluster.kernel.scratch = run->scratch;
	return 0;
}

void run_start_time(struct run *run)
{
	const struct run_options *options = &run->options;

	run->trace.counts = run->report;
	timer_init(&run->stop_timer, stop_time_came);
	if (options->stop_ns != SCHED_NEVER)
		timer_start(&run->daemon.loop.sched, &run->stop_timer,
			    options->stop_ns);
	if (options->stop_ns != SCHED_NEVER || options->stops_at_error)
		run->cluster.timeline.turned = check_stop;
}

void run_end_time(struct run *run)
{
	if (!run->options.virtual_time || run->trace.ended)
		return;
	run->ended_at = now(run);
	run->cluster.timeline.state = TIMELINE_ENDED;
	trace_end(&run->trace, run->ended_at);
}

/* A folder that cannot be entered yet is dealt with once it can. */
static int remove_file(const char *path, const struct stat *file, int kind,
		       struct FTW *where)
{
	if (kind == FTW_DNR && !chmod(path, 0700))
		return nftw(path, remove_file, OPEN_FOLDERS,
			    FTW_DEPTH | FTW_PHYS);
	remove(path);
	return 0;
}

static int open_folder(const char *path, const struct stat *file, int kind,
		       struct FTW *where)
{
	if (kind == FTW_D && (file->st_mode & 0700) != 0700)
		chmod(path, 0700);
	return 0;
}

int run_finish_time(struct run *run)
{
	const struct trace *trace = &run->trace;

	if (run->cluster.kernel.scratch) {
		nftw(run->scratch, open_folder, OPEN_FOLDERS, FTW_PHYS);
		nftw(run->scratch, remove_file, OPEN_FOLDERS,
		     FTW_DEPTH | FTW_PHYS);
	}
	if (trace->record)
		fflush(trace->record);
	if (!trace->expected || !trace->ended)
		return 0;
	if (!trace->has_parted) {
		cli_say("both runs are the same, with digest %016llx",
			trace->digest);
		return 0;
	}
	cli_say("the first run has, at %s", trace->first);
	cli_say("the second has, at %s", trace->second);
	return daemon_fail(
		&run->daemon,
		"the runs part there; look for a file or an input that changes");
}

void run_report_time(const struct run *run, json_t *report)
{
	json_t *hosts = json_array();

	for (u32 i = 0; i < run->cluster.nr_hosts; i++)
		json_array_append_new(hosts,
				      json_string(run->cluster.hosts[i].name));
	json_object_update_new(
		report,
		json_pack("{sI so sb so so}", "virtual_ns",
			  (json_int_t)run->ended_at, "digest",
			  json_sprintf("%016llx", run->trace.digest),
			  "repeatable", !run->is_unrepeatable, "hosts", hosts,
			  "traffic", trace_traffic(&run->trace)));
}
