/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A run is two processes. The one that the user started stands in for COMMAND.
 * Its child runs the fabric and the hosts, in a session of its own, and cleans
 * up when the first has gone, however that went.
 */
#ifndef CLI_RUN_RUN_H
#define CLI_RUN_RUN_H

#include "cli/run/options.h"
#include "cli/run/trace.h"
#include "hosts/client.h"
#include "hosts/cluster.h"
#include "hosts/needs.h"

#define RUN_TIMED_OUT 124 /* as timeout(1) has it */

struct run {
	struct run_options options;
	struct host_command command;
	struct daemon daemon;
	struct cluster cluster;
	struct host_needs needs;
	struct host_capture *captures; /* for each host, or NULL */
	FILE *report; /* or NULL */

	/* Sockets to the first process */
	int command_fd; /* is joined to the first host's init */
	struct loop_watch parent; /* brings COMMAND's status, as from wait() */
	bool has_status;

	struct player player;
	u64 started_at;

	struct timer timeout;
	int status; /* of a run that has failed, with daemon.error */
	char *log; /* to show with that */
	unsigned int findings; /* of --sanitize */
	u64 why_from; /* the record of failures, when the command started */
	char *reasons; /* for the command, should it have failed */

	/* In virtual time */
	struct host_input input;
	struct vsock_lockstep lockstep; /* for @command_fd */
	struct trace trace;
	char scratch[PATH_MAX];
	struct timer stop_timer;
	bool has_to_stop;
	bool is_unrepeatable;
	u64 ended_at;
};

/* The child's part. Returns 0 if the run ends as COMMAND did. */
int run_fabric(struct run *run);

/* Ends the run as COMMAND has ended. */
void run_end(struct run *run);
/* Ends it otherwise. Only the first reason counts. */
__printf(3, 4) void run_fail(struct run *run, int status, const char *fmt, ...);

/* Those that start something fail with daemon.error. */
int run_start_captures(struct run *run);
void run_flush_captures(struct run *run);
/* Returns an exit status. */
int run_end_captures(struct run *run);

/* In virtual time: before the hosts boot, as COMMAND starts, and at the end. */
int run_prepare_time(struct run *run);
void run_start_time(struct run *run);
void run_end_time(struct run *run);
/* Once the hosts have gone. Fails if two runs have parted. */
int run_finish_time(struct run *run);
void run_report_time(const struct run *run, json_t *report);

#endif /* CLI_RUN_RUN_H */
