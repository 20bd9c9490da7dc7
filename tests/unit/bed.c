// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A fabric on a simulated clock, set up as a subnet manager would. */

#include "bed.h"

#include <stdlib.h>

struct bed bed;

const char bed_ring[] =
	"Switch 3 \"s0\"\n[1] \"h0\"[1]\n[2] \"s1\"[3]\n\n"
	"Switch 3 \"s1\"\n[1] \"h1\"[1]\n[2] \"s2\"[3]\n\n"
	"Switch 3 \"s2\"\n[1] \"h2\"[1]\n[2] \"s3\"[3]\n\n"
	"Switch 3 \"s3\"\n[1] \"h3\"[1]\n[2] \"s0\"[3]\n\n"
	"Hca 1 \"h0\"\n\nHca 1 \"h1\"\n\nHca 1 \"h2\"\n\nHca 1 \"h3\"\n\n";

static struct probe *to_probe(struct node_client *client)
{
	return container_of(client, struct probe, client);
}

static bool probe_packet(struct node_client *client, struct net_port *port,
			 const struct packet *pkt)
{
	struct probe *probe = to_probe(client);

	if (probe->packets < BED_LOG) {
		probe->psns[probe->packets] = be32_to_cpu(pkt->bth.psn);
		probe->vls[probe->packets] = packet_vl(pkt);
	}
	probe->packets++;
	probe->last = *pkt;
	packet_gather(pkt, probe->payload);
	return true;
}

static bool probe_mad(struct node_client *client,
		      const struct node_envelope *envelope,
		      const struct iba_mad *mad)
{
	struct probe *probe = to_probe(client);

	if (mad->hdr.method == IBA_METHOD_GET)
		return false;
	probe->mads++;
	probe->mad = *mad;
	probe->envelope = *envelope;
	return true;
}

static void probe_event(struct node_client *client,
			const struct agent_event *event)
{
	to_probe(client)->events[event->type]++;
	to_probe(client)->event = *event;
}

static void probe_resume(struct node_client *client, struct net_port *port)
{
	task_post(&bed.sched, &to_probe(client)->task);
}

static const struct node_client_ops probe_ops = {
	.packet = probe_packet,
	.mad = probe_mad,
	.event = probe_event,
	.resume = probe_resume,
};

static void send_packet(struct probe *probe, struct net_port *end,
			const struct net_path *path, u16 pkey, size_t len)
{
	u8 data[IBA_MAX_MTU];
	const struct packet_frag frags[] = {
		{ data, len / 3 },
		{ data + len / 3, len - len / 3 },
	};
	struct packet pkt = {
		.bth.opcode = IBA_RC | IBA_SEND_ONLY,
		.bth.pkey = cpu_to_be16(pkey),
		.bth.dest_qp = cpu_to_be32(BED_QP),
		.bth.psn = cpu_to_be32(probe->next_psn),
		.frags = frags,
		.nr_frags = ARRAY_SIZE(frags),
		.payload_len = len,
	};

	for (size_t i = 0; i < len; i++)
		data[i] = probe->next_psn + i;
	probe->next_psn++;
	net_send(end, path, &pkt);
}

static void send_stream(struct task *task)
{
	struct probe *probe = container_of(task, struct probe, task);
	struct net_port *end = probe->node->ends;

	for (; probe->to_send && net_can_send(end, probe->stream.sl);
	     probe->to_send--)
		send_packet(probe, end, &probe->stream, IBA_PKEY_DEFAULT,
			    IBA_MAX_MTU);
}

void bed_build(const char *topology, const struct fabric_config *config)
{
	const struct topo_text text = { "test", topology, strlen(topology) };
	struct fabric_config own = config ? *config : (struct fabric_config){};
	struct topology topo = {};

	if (topo_is_shape(topology) ? topo_shape(&topo, topology) :
				      topo_parse(&topo, &text, NULL, NULL))
		fail_msg("%s", topo.error);
	sched_init(&bed.sched, NSEC_PER_SEC);
	own.sched = &bed.sched;
	bed.fabric = fabric_create(&topo, &own);
	bed.nr_probes = topo.num_nodes;
	bed.probes = calloc(bed.nr_probes, sizeof(*bed.probes));
	topo_free(&topo);
	assert(bed.fabric && bed.probes);

	for (u32 i = 0; i < bed.nr_probes; i++) {
		struct probe *probe = &bed.probes[i];

		probe->node = bed.fabric->nodes[i];
		probe->client.ops = &probe_ops;
		task_init(&probe->task, send_stream);
		node_add_client(probe->node, &probe->client);
	}
}

static void set_route(struct net_switch *sw, u16 lid, u8 port)
{
	u16 block = lid / IBA_LIDS_PER_BLOCK;
	struct iba_switch_config config = sw->config;
	u8 ports[IBA_BLOCK_SIZE];

	config.linear_top = max(config.linear_top, lid);
	switch_configure(sw, &config);
	switch_read_table(sw, IBA_TABLE_LINEAR, 0, block, ports);
	ports[lid % IBA_LIDS_PER_BLOCK] = port;
	switch_write_table(sw, IBA_TABLE_LINEAR, 0, block, ports);
}

/* Spreads out from the port, and points each switch back the way it came. */
static void route_to(struct net_port *end)
{
	struct link_port **queue = calloc(bed.fabric->nr_nodes, sizeof(void *));
	bool *seen = calloc(bed.fabric->nr_nodes, sizeof(*seen));
	struct link_port *first = end->link, *link;
	u32 count = 0;

	assert(queue && seen);
	if (link_is_up(first)) {
		queue[count++] = first->internal ? first : first->peer;
		seen[link_node(queue[0])->index] = true;
	}
	for (u32 i = 0; i < count && link_node(queue[i])->sw; i++) {
		struct node *node = link_node(queue[i]);

		set_route(node->sw, end->lid, queue[i]->number);
		node_for_each_link(link, node) {
			struct node *far;

			if (!link->peer || !link_is_up(link))
				continue;
			far = link_node(link->peer);
			if (far->sw && !seen[far->index])
				queue[count++] = link->peer;
			seen[far->index] = true;
		}
	}
	free(seen);
	free(queue);
}

void bed_manage(void)
{
	u16 lid = 0;

	for (u32 n = 0; n < bed.fabric->nr_nodes; n++) {
		struct node *node = bed.fabric->nodes[n];
		struct link_port *link;

		for (unsigned int i = 0; i < node_nr_end_ports(node); i++) {
			struct net_port *end = &node->ends[i];
			struct iba_port_config config = end->link->config;

			config.lid = ++lid;
			net_configure(end, &config);
			route_to(end);
		}
		node_for_each_link(link, node) {
			link_set_state(link, IBA_PORT_ARMED);
			link_set_state(link, IBA_PORT_ACTIVE);
		}
	}
}

void bed_start(const char *topology, const struct fabric_config *config)
{
	bed_build(topology, config);
	bed_manage();
}

int bed_teardown(void **state)
{
	for (u32 i = 0; i < bed.nr_probes; i++)
		task_cancel(&bed.probes[i].task);
	if (bed.before_teardown)
		bed.before_teardown();
	fabric_destroy(bed.fabric);
	free(bed.probes);
	/* A fabric that is gone has left no timer and no task behind. */
	assert_true(sched_next(&bed.sched) == SCHED_NEVER);
	bed = (struct bed){};
	return 0;
}

void bed_run(u64 ns)
{
	u64 end = bed.sched.now + ns;

	while (sched_next(&bed.sched) <= end)
		sched_run(&bed.sched, sched_next(&bed.sched));
	sched_run(&bed.sched, end);
}

struct node *bed_node(const char *name)
{
	struct node *node = fabric_find_node(bed.fabric, name);

	if (!node)
		fail_msg("%s", bed.fabric->error);
	assert(node);
	return node;
}

struct link_port *bed_port(const char *name)
{
	struct link_port *port = fabric_find_port(bed.fabric, name);

	if (!port)
		fail_msg("%s", bed.fabric->error);
	assert(port);
	return port;
}

struct net_port *bed_end(const char *name)
{
	struct link_port *port = bed_port(name);

	return node_end_port(link_node(port), port->number);
}

static struct probe *probe_of(const struct node *node)
{
	struct probe *probe = bed.probes;

	while (probe->node != node)
		probe++;
	return probe;
}

struct probe *bed_probe(const char *name)
{
	return probe_of(bed_node(name));
}

u64 bed_counter(const char *port, enum iba_counter counter)
{
	return link_counter(bed_port(port), counter);
}

u64 bed_drops(enum link_drop reason)
{
	return bed.fabric->env.drops[reason];
}

void bed_apply(struct link_port *port)
{
	struct agent_node *agent = &link_node(port)->agent;
	struct iba_port_config config = port->config;

	agent->ops->set_port(agent, port->number, &config);
}

void bed_write(const char *node, enum iba_table table, u8 port, u16 block,
	       const void *data, size_t len)
{
	struct agent_node *agent = &bed_node(node)->agent;
	u8 whole[IBA_BLOCK_SIZE] = {};

	memcpy(whole, data, len);
	assert_int_equal(
		agent->ops->write_table(agent, table, port, block, whole), 0);
}

void bed_route(const char *name, u16 lid, u8 port)
{
	set_route(bed_node(name)->sw, lid, port);
}

struct fault *bed_fault(const char *port, struct fault_spec spec)
{
	struct fault *fault = fault_add(bed.fabric, bed_port(port), &spec);

	if (!fault)
		fail_msg("%s", bed.fabric->error);
	assert(fault);
	return fault;
}

void bed_send_on(const char *from, const struct net_path *path, u16 pkey,
		 size_t len)
{
	send_packet(probe_of(link_node(bed_port(from))), bed_end(from), path,
		    pkey, len);
}

void bed_send(const char *from, const char *to, size_t len)
{
	bed_send_on(from, &(struct net_path){ .dlid = bed_end(to)->lid },
		    IBA_PKEY_DEFAULT, len);
}

void bed_stream(const char *from, const char *to, u8 sl, unsigned int packets)
{
	struct probe *probe = bed_probe(from);

	probe->stream = (struct net_path){ .dlid = bed_end(to)->lid, .sl = sl };
	probe->to_send = packets;
	task_post(&bed.sched, &probe->task);
}
