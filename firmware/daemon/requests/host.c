// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The requests of `weft host`, `weft sm` and `weft on`. */
#include <signal.h>

#include "control/args.h"
#include "daemon/daemon.h"
#include "hosts/cluster.h"

static struct cluster *get_cluster(struct control_request *req)
{
	if (!req->daemon->cluster)
		control_fail(
			req,
			"this fabric has no hosts; 'weft run' starts those");
	return req->daemon->cluster;
}

/* By its name, or by any name of its CA. */
static struct host *arg_host(struct control_request *req)
{
	struct cluster *cluster = get_cluster(req);
	const char *name = arg_needed(req, "host");
	const struct node *node;
	struct host *host;

	if (!cluster)
		return NULL;
	host = cluster_find(cluster, name);
	node = fabric_find_node(req->fabric, name);
	for (u32 i = 0; !host && i < cluster->nr_hosts; i++)
		if (host_has_card(&cluster->hosts[i], node))
			host = &cluster->hosts[i];
	if (!host)
		control_fail(req,
			     "no host is called '%s'; see 'weft host list'",
			     name);
	return host;
}

static int refuse_off(struct control_request *req, const struct host *host)
{
	return control_fail(req, "%s is off; start it with 'weft host reboot'",
			    host->name);
}

static int request_host_kill(struct control_request *req)
{
	struct host *host = arg_host(req);

	if (args_stop(req))
		return args_status(req);
	host_kill(host);
	return 0;
}
CONTROL_HANDLER("host kill", request_host_kill, .operands = { "host" });

static int request_host_reboot(struct control_request *req)
{
	struct host *host = arg_host(req);
	int err;

	if (args_stop(req))
		return args_status(req);
	host_kill(host);
	err = host_boot(host);
	return err ? control_fail(req, "cannot start %s: %s", host->name,
				  strerror(-err)) :
		     0;
}
CONTROL_HANDLER("host reboot", request_host_reboot, .operands = { "host" });

static int request_host_pause(struct control_request *req)
{
	struct host *host = arg_host(req);

	if (args_stop(req))
		return args_status(req);
	if (host->state == HOST_OFF)
		return refuse_off(req, host);
	host_set_stopped(host, req->variant == SIGSTOP);
	return 0;
}
CONTROL_HANDLER("host stop", request_host_pause, .variant = SIGSTOP,
		.operands = { "host" });
CONTROL_HANDLER("host continue", request_host_pause, .variant = SIGCONT,
		.operands = { "host" });

static int request_host_break_card(struct control_request *req)
{
	struct host *host = arg_host(req);

	if (args_stop(req))
		return args_status(req);
	if (host->state != HOST_OFF)
		hca_fail(host->slots[0]->hca, WEFT_FATAL_DMA);
	return 0;
}
CONTROL_HANDLER("host break-card", request_host_break_card,
		.operands = { "host" });

static struct cluster *get_managed(struct control_request *req)
{
	struct cluster *cluster = get_cluster(req);

	if (cluster && !cluster->opensm)
		control_fail(req,
			     "this run has no opensm of its own, by --no-sm");
	return cluster;
}

static int request_sm_signal(struct control_request *req)
{
	struct cluster *cluster = get_managed(req);

	if (args_stop(req))
		return args_status(req);
	cluster_signal_managers(cluster, req->variant);
	return 0;
}
CONTROL_HANDLER("sm kill", request_sm_signal, .variant = SIGKILL);
CONTROL_HANDLER("sm stop", request_sm_signal, .variant = SIGSTOP);
CONTROL_HANDLER("sm continue", request_sm_signal, .variant = SIGCONT);

static int request_sm_reboot(struct control_request *req)
{
	struct cluster *cluster = get_managed(req);
	struct host *host = arg_text(req, "host") ? arg_host(req) : NULL;

	if (args_stop(req))
		return args_status(req);
	if (cluster_reboot_managers(cluster, req->fabric, host))
		return args_fabric_failed(req);
	return 0;
}
CONTROL_HANDLER("sm reboot", request_sm_reboot, .optional = "host");

static int request_host_list(struct control_request *req)
{
	struct cluster *cluster = get_cluster(req);
	json_t *hosts;

	if (args_stop(req))
		return args_status(req);
	hosts = json_array();
	for (u32 i = 0; i < cluster->nr_hosts; i++) {
		const struct host *host = &cluster->hosts[i];

		json_array_append_new(
			hosts, json_pack("{ss ss si}", "name", host->name,
					 "state", host_state_name(host), "pid",
					 (int)host->kernel.pid));
	}
	return control_pack(req, "{so}", "hosts", hosts);
}
CONTROL_HANDLER("host list", request_host_list);

/* The passed socket becomes a line to the host's init. */
static int request_on(struct control_request *req)
{
	struct host *host = arg_host(req);
	int err;

	if (args_stop(req))
		return args_status(req);
	if (req->fd < 0)
		return control_fail(req, "a command needs a socket");
	err = host_connect(host, req->fd);
	req->fd = -1;
	if (err == -EHOSTDOWN)
		return refuse_off(req, host);
	return err ? control_fail(req, "cannot reach %s: %s", host->name,
				  strerror(-err)) :
		     0;
}
CONTROL_HANDLER("on", request_on);
