// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The request "status": the fabric in numbers, and the ports of its cards. */
#include <stdlib.h>
#include <unistd.h>

#include "topology/rate.h"
#include "control/args.h"
#include "control/port_names.h"
#include "sites/mesh.h"
#include "daemon/daemon.h"
#include "daemon/load_report.h"
#include "daemon/managed.h"
#include "os/to_json.h"
#include "base/version.h"

static json_t *describe_port(const struct managed *managed,
			     struct link_port *link)
{
	const struct iba_port_status *status = &link->status;
	struct net_port *end = node_end_port(link_node(link), link->number);
	struct topo_rate rate = { status->width, status->speed };
	char rate_name[TOPO_RATE_SIZE];

	return json_pack("{si so ss ss si si sb ss? so?}", "port", link->number,
			 "guid", guid_to_json(be64_to_cpu(end->guids[0])),
			 "state", port_state_name(status->state),
			 "physical_state", phys_state_name(status->phys_state),
			 "lid", link->config.lid, "sm_lid", link->config.sm_lid,
			 "sm_answers", managed_has_port(managed, link), "rate",
			 link_is_up(link) ? topo_rate_name(rate, rate_name) :
					    NULL,
			 "peer", port_name_to_json(link->peer));
}

/* What the card's driver would read in the status register. */
static const char *card_state(const struct slot *slot)
{
	u32 status = le32_to_cpu(READ_ONCE(slot->bus.regs->status));

	if (status & WEFT_STATUS_FATAL)
		return "failed";
	return status & WEFT_STATUS_READY ? "running" : "disabled";
}

static json_t *describe_card(const struct managed *managed,
			     const struct slot *slot, size_t index)
{
	char description[IBA_DESCRIPTION_SIZE + 1] = {};
	json_t *ports = json_array();
	struct link_port *link;
	json_t *card;

	memcpy(description, slot->node->agent.description,
	       IBA_DESCRIPTION_SIZE);
	node_for_each_link(link, slot->node)
		json_array_append_new(ports, describe_port(managed, link));
	card = json_pack("{so so so ss ss ss sI so}", "name",
			 json_sprintf("weft_%zu", index), "description",
			 text_to_json(description), "guid",
			 guid_to_json(slot->node->agent.guid), "slot",
			 slot->ops->kind, "pci_address", slot->address, "state",
			 card_state(slot), "dma_errors",
			 (json_int_t)slot->dma_errors, "ports", ports);
	if (slot->ops->describe)
		slot->ops->describe(slot, card);
	return card;
}

static json_t *describe_cards(struct daemon *daemon,
			      const struct managed *managed)
{
	json_t *cards = json_array();
	struct slot *slot;

	for (u32 i = 0; i < daemon->fabric->nr_attached; i++) {
		slot = slots_find(&daemon->slots, daemon->fabric->attached[i]);
		if (slot)
			json_array_append_new(cards,
					      describe_card(managed, slot, i));
	}
	return cards;
}

static json_t *describe_drops(const struct link_env *env)
{
	json_t *drops = json_object();

	for (int reason = 0; reason < LINK_NR_DROPS; reason++)
		json_object_set_new(
			drops, link_drop_name(reason),
			json_integer((json_int_t)env->drops[reason]));
	return drops;
}

static json_t *describe_site(const struct mesh *mesh, const struct site *site)
{
	const char *problem = mesh_problem(mesh, site);
	const char *state = problem ? "unconnected" : "connected";
	char address[TOPO_ADDRESS_SIZE];

	return json_pack("{ss ss si si ss ss?}", "name", site->spec.name,
			 "address",
			 topo_address_name(&site->spec.address, address),
			 "nodes", (int)site->nr_nodes, "cables",
			 (int)site->trunk.nr_cables, "state",
			 site == site->split->here ? "here" : state, "problem",
			 problem);
}

/* NULL unless the fabric is split. */
static json_t *describe_sites(const struct daemon *daemon)
{
	const struct split *split = daemon->fabric->split;
	json_t *sites = daemon->mesh ? json_array() : NULL;

	for (u32 i = 0; sites && i < split->nr_sites; i++)
		json_array_append_new(sites, describe_site(daemon->mesh,
							   &split->sites[i]));
	return sites;
}

static json_t *describe_deadlock(const struct fabric *fabric)
{
	struct credit_loop loop;
	json_t *hops;

	fabric_find_credit_loop(fabric, &loop);
	hops = credit_loop_to_json(&loop);
	free(loop.hops);
	return hops;
}

struct census {
	int nodes[IBA_NODE_ROUTER + 1];
	int cabled_ports;
	int up_ports;
	int active_ports;
	bool managed;
};

static void count_node(struct census *census, const struct node *node)
{
	const struct link_port *link;

	census->nodes[node->agent.type]++;
	node_for_each_link(link, node) {
		census->managed |= link->config.sm_lid != 0;
		if (!link->peer || link->internal)
			continue;
		census->cabled_ports++;
		census->up_ports += link_is_up(link);
		census->active_ports += link->status.state == IBA_PORT_ACTIVE;
	}
}

static int request_status(struct control_request *req)
{
	const struct fabric *fabric = req->fabric;
	const struct mesh *mesh = req->daemon->mesh;
	struct census census = {};
	struct managed managed;
	json_t *cards;

	if (managed_find(&managed, fabric))
		return control_fail(req, "out of memory");
	cards = describe_cards(req->daemon, &managed);
	free(managed.switches);
	for (u32 i = 0; i < fabric->nr_nodes; i++)
		count_node(&census, fabric->nodes[i]);

	return control_pack(
		req, "{ss si so si si si si si si sb sb so so so so* ss*}",
		"version", WEFT_VERSION, "pid", (int)getpid(), "topology",
		text_to_json(req->daemon->config.topology), "switches",
		census.nodes[IBA_NODE_SWITCH], "cas", census.nodes[IBA_NODE_CA],
		"routers", census.nodes[IBA_NODE_ROUTER], "links",
		census.cabled_ports / 2, "links_up", census.up_ports / 2,
		"links_active", census.active_ports / 2, "sm_has_run",
		census.managed, "sm_answers", managed.any, "cards", cards,
		"drops", describe_drops(&fabric->env), "credit_loop",
		describe_deadlock(fabric), "sites", describe_sites(req->daemon),
		"turned_away", mesh ? mesh_last_stranger(mesh) : NULL);
}
CONTROL_HANDLER("status", request_status);
