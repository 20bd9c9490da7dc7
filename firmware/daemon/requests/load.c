// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The request "load". It passes a socket, on which the report comes as JSON once
 * the load has ended. The client ends it early by shutting that socket down.
 */
#include <stdlib.h>
#include <unistd.h>

#include "control/args.h"
#include "daemon/daemon.h"
#include "daemon/load_report.h"
#include "fabric/timing.h"
#include "load/plan.h"
#include "os/thread.h"

/* Lifetimes clear a deadlock in some seconds, which only a simulation awaits. */
#define SIMULATED_LINGER_NS (100 * NSEC_PER_SEC)
#define LINGER_NS (100 * NSEC_PER_MSEC)

struct job {
	struct daemon *daemon;
	struct loop_watch watch;
	bool simulated;
	bool was_timed;
};

static int ready(struct load *load)
{
	struct job *job = load->owner;
	int err;

	/* The clocks of hosts and of other sites would not keep up. */
	if (job->daemon->config.cards || load->fabric->split)
		return 0;
	err = fabric_set_timed(load->fabric, true);
	if (err)
		return err;
	job->simulated = true;
	load->linger = SIMULATED_LINGER_NS;
	loop_simulate(&job->daemon->loop, true);
	return 0;
}

static void done(struct load *load)
{
	struct job *job = load->owner;
	struct daemon *daemon = job->daemon;
	json_t *report = load_report(load, job->simulated);
	char *text = json_dumps(report, JSON_COMPACT);

	json_decref(report);
	load_destroy(load);
	daemon->load = NULL;
	if (job->simulated) {
		loop_simulate(&daemon->loop, false);
		if (!job->was_timed && !daemon->fabric->env.quiet)
			fabric_set_timed(daemon->fabric, false);
	}
	loop_del(&daemon->loop, &job->watch);
	if (text)
		send_behind(job->watch.fd, text, strlen(text));
	close(job->watch.fd);
	free(job);
}

static void client_left(struct loop_watch *watch, u32 events)
{
	load_stop(container_of(watch, struct job, watch)->daemon->load);
}

static void read_options(struct control_request *req, struct load *load)
{
	static const char *const own[] = { "size", "sl", "rate" };
	static const char *const mtus[] = { NULL,   "256",  "512",
					    "1024", "2048", "4096" };
	const char *message = arg_text(req, "message");
	struct span rest = span_of(message ?: "");
	u64 size = load->message;

	load->mtu = arg_word(req, "mtu", mtus, ARRAY_SIZE(mtus), load->mtu);
	load->duration = arg_time(req, "time", 0);
	if (load->duration)
		load->usual.size = LOAD_ENDLESS;
	if (message && (!scan_amount(&rest, scan_sizes, &size) ||
			!scan_done(&rest) || !size || size > LOAD_MAX_MESSAGE))
		control_fail(req,
			     "a message has from 1 byte to 1M, not '%.40s'",
			     message);
	load->message = size;
	for (size_t i = 0; i < ARRAY_SIZE(own); i++) {
		const char *value = arg_text(req, own[i]);

		if (value && load_set_option(req->fabric, &load->usual,
					     span_of(own[i]), span_of(value)))
			args_fabric_failed(req);
	}
}

static void add_flows(struct control_request *req, struct load *load)
{
	static const char *const patterns[] = {
		[LOAD_FLOW] = "flow",
		[LOAD_INCAST] = "incast",
		[LOAD_ALL_TO_ALL] = "all-to-all",
		[LOAD_SHIFT] = "shift",
		[LOAD_PERMUTATION] = "permutation",
	};
	const char *flows = arg_text(req, "flows");
	struct load_plan plan = {
		.pattern = arg_word(req, "pattern", patterns,
				    ARRAY_SIZE(patterns), LOAD_PERMUTATION),
		.hosts = arg_text(req, "hosts"),
		.distance = arg_number(req, "distance", 1, U32_MAX, 1),
		.seed = arg_number(req, "seed", 0, U64_MAX, 0),
	};

	if (plan.pattern == LOAD_FLOW)
		plan.from = arg_needed(req, "from");
	if (plan.pattern == LOAD_FLOW || plan.pattern == LOAD_INCAST)
		plan.to = arg_needed(req, "to");
	if (args_stop(req))
		return;
	if (flows ? load_add_file(load, arg_needed(req, "file"),
				  span_of(flows)) :
		    load_add_pattern(load, &plan))
		args_fabric_failed(req);
}

static int start(struct control_request *req, struct load *load)
{
	struct job *job = malloc(sizeof(*job));

	if (!job)
		return control_fail(req, "out of memory");
	*job = (struct job){ .daemon = req->daemon,
			     .watch = { req->fd, client_left },
			     .was_timed = req->fabric->env.timed };
	if (loop_add(&req->daemon->loop, &job->watch, EPOLLIN | EPOLLONESHOT)) {
		free(job);
		return control_fail(req, "a load needs a socket");
	}
	load->owner = job;
	load->ready = ready;
	load->done = done;
	load->linger = LINGER_NS;
	req->daemon->load = load;
	req->fd = -1;
	return 0;
}

static int request_load(struct control_request *req)
{
	struct load *load;

	if (req->daemon->load)
		return control_fail(req, "another load is running");
	load = load_create(req->fabric);
	if (!load)
		return args_fabric_failed(req);

	read_options(req, load);
	add_flows(req, load);
	if (!args_stop(req) && load_start(load))
		args_fabric_failed(req);
	if (args_stop(req) || start(req, load))
		load_destroy(load);
	return args_status(req);
}
CONTROL_HANDLER("load", request_load);
