// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The request "survey": see control/survey.h. */
#include <stdlib.h>

#include "control/args.h"
#include "daemon/daemon.h"
#include "control/survey.h"
#include "link/flow.h"
#include "os/thread.h"

#define BYTES_PER_WORD 4

/* With their widths in PortCounters. No error counts in two of these. */
static const struct {
	enum iba_counter counter;
	u8 bits;
} error_counters[] = {
	{ IBA_CNT_SYMBOL_ERRORS, 16 },
	{ IBA_CNT_LINK_RECOVERIES, 8 },
	{ IBA_CNT_LINK_DOWNED, 8 },
	{ IBA_CNT_RCV_ERRORS, 16 },
	{ IBA_CNT_RCV_REMOTE_PHYS_ERRORS, 16 },
	{ IBA_CNT_RCV_RELAY_ERRORS, 16 },
	{ IBA_CNT_XMIT_CONSTRAINT_ERRORS, 8 },
	{ IBA_CNT_RCV_CONSTRAINT_ERRORS, 8 },
	{ IBA_CNT_LINK_INTEGRITY_ERRORS, 4 },
	{ IBA_CNT_EXCESSIVE_OVERRUNS, 4 },
	{ IBA_CNT_VL15_DROPPED, 16 },
};

/* As perfquery shows it: a counter stops at its highest value. */
static u64 read_narrow(const struct link_port *link, enum iba_counter counter,
		       unsigned int bits)
{
	return min_t(u64, link_counter(link, counter), BIT(bits) - 1);
}

static void read_counters(const struct link_port *link, u64 *counters)
{
	counters[SURVEY_XMIT_BYTES] =
		BYTES_PER_WORD * link_counter(link, IBA_CNT_XMIT_DATA);
	counters[SURVEY_RCV_BYTES] =
		BYTES_PER_WORD * link_counter(link, IBA_CNT_RCV_DATA);
	counters[SURVEY_XMIT_PACKETS] =
		link_counter(link, IBA_CNT_XMIT_PACKETS);
	counters[SURVEY_RCV_PACKETS] = link_counter(link, IBA_CNT_RCV_PACKETS);
	counters[SURVEY_WAITS] = link_counter(link, IBA_CNT_XMIT_WAIT);
	counters[SURVEY_WAITED_NS] = flow_port_waited(link);
	counters[SURVEY_DISCARDS] =
		read_narrow(link, IBA_CNT_XMIT_DISCARDS, 16);
	for (size_t i = 0; i < ARRAY_SIZE(error_counters); i++)
		counters[SURVEY_ERRORS] +=
			read_narrow(link, error_counters[i].counter,
				    error_counters[i].bits);
}

/* The traffic of another site's port is known if its cable leads here. */
static void infer_counters(const struct link_port *shadow, u64 *counters)
{
	u64 ours[SURVEY_NR_COUNTERS] = {};

	if (link_joins_sites(shadow))
		read_counters(shadow->peer, ours);
	counters[SURVEY_XMIT_BYTES] = ours[SURVEY_RCV_BYTES];
	counters[SURVEY_RCV_BYTES] = ours[SURVEY_XMIT_BYTES];
	counters[SURVEY_XMIT_PACKETS] = ours[SURVEY_RCV_PACKETS];
	counters[SURVEY_RCV_PACKETS] = ours[SURVEY_XMIT_PACKETS];
}

/* Returns the number of ports. */
static u32 list_nodes(const struct fabric *fabric, struct survey_node *nodes)
{
	u32 ports = 0;

	for (u32 i = 0; i < fabric->nr_nodes; i++) {
		const struct agent_node *agent = &fabric->nodes[i]->agent;

		nodes[i].guid = agent->guid;
		nodes[i].first_port = ports;
		nodes[i].card = SURVEY_NONE;
		nodes[i].nr_ports = agent->nr_ports;
		nodes[i].type = agent->type;
		memcpy(nodes[i].description, agent->description,
		       IBA_DESCRIPTION_SIZE);
		nodes[i].has_host = fabric->nodes[i]->host;
		if (nodes[i].has_host)
			snprintf(nodes[i].description,
				 sizeof(nodes[i].description), "%s",
				 fabric->nodes[i]->host);
		ports += agent->nr_ports;
	}
	for (u32 i = 0; i < fabric->nr_attached; i++)
		if (fabric->attached[i])
			nodes[fabric->attached[i]->index].card = i;
	return ports;
}

static void list_ports(const struct node *node, const struct survey_node *nodes,
		       struct survey_port *port)
{
	for (unsigned int i = 1; i <= node->agent.nr_ports; i++, port++) {
		const struct link_port *link = node_link(node, i);
		const struct link_port *peer = link->peer;

		if (link->shadow)
			infer_counters(link, port->counters);
		else
			read_counters(link, port->counters);
		port->elsewhere = link->shadow;
		port->node = node->index;
		port->peer = peer ? nodes[link_node(peer)->index].first_port +
					     peer->number - 1 :
				    SURVEY_NONE;
		if (link_is_up(link))
			port->rate = (struct topo_rate){ link->status.width,
							 link->status.speed };
		if (peer)
			port->full_rate = fabric_full_rate(link, peer);
		port->pulled = link->pulled;
		port->waits_for = SURVEY_NONE;
		port->lid = node_end_port(node, i)->lid;
		port->number = i;
		port->state = link->status.state;
	}
}

/* @link is the port @index of @ports. */
static void survey_queue(const struct link_port *link, u32 index,
			 struct survey_port *ports)
{
	struct survey_port *port = &ports[index];
	u32 first = index - (link->number - 1);

	for (u8 vl = 0; vl < LINK_DATA_VLS; vl++)
		port->queued += flow_queued(link, vl) * LINK_BLOCK_SIZE;
	for (u8 vl = 0; port->queued && vl < LINK_DATA_VLS; vl++) {
		const struct packet_buf *buf = NULL;

		while ((buf = flow_next_input(link, vl, buf))) {
			u32 *waits_for;

			if (!buf->input)
				continue;
			waits_for = &ports[first + buf->input - 1].waits_for;
			if (*waits_for == SURVEY_NONE ||
			    ports[*waits_for].queued < port->queued)
				*waits_for = index;
		}
	}
}

/* Returns the number of ports. */
static int write_survey(const struct fabric *fabric, int fd)
{
	size_t nodes_size = fabric->nr_nodes * sizeof(struct survey_node);
	struct survey_node *nodes = calloc(1, nodes_size + 1);
	u32 nr_ports = nodes ? list_nodes(fabric, nodes) : 0;
	size_t size = nodes_size + nr_ports * sizeof(struct survey_port);
	u8 *data = nodes ? calloc(1, size + 1) : NULL;

	if (data) {
		struct survey_port *ports = (void *)(data + nodes_size);

		memcpy(data, nodes, nodes_size);
		for (u32 i = 0; i < fabric->nr_nodes; i++)
			list_ports(fabric->nodes[i], nodes,
				   ports + nodes[i].first_port);
		for (u32 i = 0; i < nr_ports; i++)
			survey_queue(node_link(fabric->nodes[ports[i].node],
					       ports[i].number),
				     i, ports);
	}
	free(nodes);
	return data ? send_behind(fd, data, size) ?: (int)nr_ports : -ENOMEM;
}

static int request_survey(struct control_request *req)
{
	struct fabric *fabric = req->fabric;
	const struct node *node = NULL;
	const char *name = NULL;
	int layout, ports;

	if (control_unpack(req, "{si s?s}", "layout", &layout, "node", &name))
		return -EINVAL;
	if (layout != SURVEY_LAYOUT)
		return control_fail(
			req,
			"the fabric was started by another release of weft");
	if (name) {
		node = fabric_find_node(fabric, name);
		if (!node)
			return args_fabric_failed(req);
	}

	ports = write_survey(fabric, req->fd);
	if (ports < 0)
		return control_fail(req, "cannot send the survey: %s",
				    strerror(-ports));
	return control_pack(req, "{si si sI sI}", "nodes",
			    (int)fabric->nr_nodes, "ports", ports, "time",
			    (json_int_t)req->daemon->loop.sched.now, "node",
			    (json_int_t)(node ? node->index : SURVEY_NONE));
}
CONTROL_HANDLER("survey", request_survey);
