// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The requests of `weft card`. Each is answered when the host has followed. */
#include "control/args.h"
#include "daemon/daemon.h"
#include "hosts/cluster.h"
#include "os/to_json.h"

/* A scenario is checked before its first line, so only for its names. */
static struct node *arg_ca(struct control_request *req, const char *key)
{
	const struct daemon *daemon = req->daemon;
	struct node *node = arg_node(req, key);

	if (!daemon->config.cards)
		control_fail(req, "a fabric that runs with --sim has no cards");
	else if (!daemon->ready || daemon->going_down)
		control_fail(req, "the fabric is going %s",
			     daemon->going_down ? "down" : "up");
	else if (node && (node->agent.type != IBA_NODE_CA ||
			  !list_empty(&node->clients)))
		control_fail(req, "%s is no CA that a host can have",
			     arg_text(req, key));
	return node;
}

static int describe(struct control_request *req, const struct slot *slot)
{
	char name[FABRIC_NAME_SIZE];
	int err = control_pack(req, "{ss so ss}", "name",
			       fabric_node_name(req->fabric, slot->node, name),
			       "guid", guid_to_json(slot->node->agent.guid),
			       "slot", slot->ops->kind);

	if (!err && slot->ops->describe)
		slot->ops->describe(slot, req->result);
	return err;
}

static void await(struct control_request *req, struct slot *slot)
{
	slot->awaited = true;
	req->held_for = slot;
	task_post(&req->daemon->loop.sched, &req->daemon->slots.changed);
}

/* In a run, a card keeps its host and its slot. Only the host's bus loses it. */
static int plug_in_host(struct control_request *req, const char *key, bool in)
{
	const struct cluster *cluster = req->daemon->cluster;
	const struct node *node = arg_node(req, key);

	if (args_stop(req))
		return args_status(req);
	for (u32 i = 0; i < cluster->nr_hosts; i++) {
		struct host *host = &cluster->hosts[i];

		for (u32 j = 0; j < cluster->kernel.nr_cards; j++) {
			if (host->nodes[j] != node)
				continue;
			if (host->state != HOST_READY || host->stopped)
				return control_fail(req, "%s is %s", host->name,
						    host_state_name(host));
			host_plug(host, (int)j, in);
			req->held_for = host;
			return describe(req, host->slots[j]);
		}
	}
	return control_fail(req, "%s has no host; choose hosts with --hosts",
			    arg_text(req, key));
}

static int add_card(struct control_request *req)
{
	struct node *node = arg_ca(req, "node");
	struct daemon *daemon = req->daemon;
	const struct card_kind *kind = daemon->config.cards;
	char name[FABRIC_NAME_SIZE];
	struct slot *slot;
	int number;

	if (req->error[0])
		return args_status(req);
	/* So a client learns whether it has to bring a slot. */
	if (args_stop(req))
		return control_pack(req, "{ss}", "slot", kind->slot);
	if (node->card)
		return control_fail(req, "%s is the card %s already",
				    arg_text(req, "node"),
				    fabric_node_name(req->fabric, node, name));

	number = fabric_attach(req->fabric, node);
	if (number < 0)
		return args_fabric_failed(req);
	if ((u32)number >= kind->max_cards)
		control_fail(req, "at most %u cards can be attached",
			     kind->max_cards);
	else if (kind->hot_plug(daemon, node, number, req->fd))
		control_fail(req, "%s", daemon->error);

	slot = slots_find(&daemon->slots, node);
	if (!req->error[0]) {
		await(req, slot);
		return describe(req, slot);
	}
	if (slot)
		slot_destroy(slot);
	fabric_detach(req->fabric, node);
	return args_status(req);
}

static int request_card_add(struct control_request *req)
{
	return req->daemon->cluster ? plug_in_host(req, "node", true) :
				      add_card(req);
}
CONTROL_HANDLER("card add", request_card_add, .operands = { "node" });

static int remove_card(struct control_request *req)
{
	struct slot *slot =
		slots_find(&req->daemon->slots, arg_ca(req, "card"));

	if (args_stop(req))
		return args_status(req) ?: slot ? describe(req, slot) : 0;
	if (!slot)
		return control_fail(req, "%s is no card; see 'weft status'",
				    arg_text(req, "card"));
	slot_unplug(slot);
	await(req, slot);
	return describe(req, slot);
}

static int request_card_remove(struct control_request *req)
{
	return req->daemon->cluster ? plug_in_host(req, "card", false) :
				      remove_card(req);
}
CONTROL_HANDLER("card remove", request_card_remove, .operands = { "card" });
