// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A split fabric on the test bed. */

#include "support/sites.h"

static struct fabric *fabrics[SITES_MAX];
static struct sites_pipe pipes[SITES_MAX][SITES_MAX];
static u32 nr_sites;

void sites_at(u32 site)
{
	bed.fabric = fabrics[site];
}

struct sites_pipe *sites_pipe(u32 from, u32 to)
{
	return &pipes[from][to];
}

int sites_feed(struct trunk *trunk, const void *data, size_t len)
{
	int err = 0;

	for (size_t done = 0, part; !err && done < len; done += part) {
		u8 *room;

		part = min(trunk_input(trunk, &room), len - done);
		memcpy(room, (const u8 *)data + done, part);
		err = trunk_received(trunk, part);
	}
	return err;
}

static void wake(void *pipe)
{
	task_post(&bed.sched, &((struct sites_pipe *)pipe)->task);
}

static void move(struct task *task)
{
	struct sites_pipe *pipe = container_of(task, struct sites_pipe, task);
	const u8 *data;
	size_t len;

	if (pipe->stopped || pipe->broken)
		return;
	len = min(trunk_output(pipe->from, &data), pipe->piece ?: SIZE_MAX);
	if (!len)
		return;
	pipe->broken = sites_feed(pipe->to, data, len);
	trunk_sent(pipe->from, len);
	wake(pipe);
}

void sites_stop(u32 from, u32 to, bool stopped)
{
	pipes[from][to].stopped = stopped;
	if (trunk_is_open(pipes[from][to].from))
		wake(&pipes[from][to]);
}

static void open_pipe(struct sites_pipe *pipe)
{
	pipe->broken = false;
	assert_int_equal(trunk_open(pipe->from, wake, pipe), 0);
}

void sites_join(u32 one, u32 other)
{
	open_pipe(&pipes[one][other]);
	open_pipe(&pipes[other][one]);
}

static void close_pipe(struct sites_pipe *pipe)
{
	trunk_close(pipe->from);
	task_cancel(&pipe->task);
}

void sites_cut(u32 one, u32 other)
{
	close_pipe(&pipes[one][other]);
	close_pipe(&pipes[other][one]);
}

static void leave_one_fabric(void)
{
	for (u32 i = 0; i < nr_sites; i++)
		for (u32 j = 0; j < i; j++)
			sites_cut(i, j);
	for (u32 i = 1; i < nr_sites; i++)
		fabric_destroy(fabrics[i]);
	sites_at(0);
}

static void move_probes(const struct topology *topo)
{
	for (u32 i = 0; i < bed.nr_probes; i++) {
		struct probe *probe = &bed.probes[i];

		node_remove_client(&probe->client);
		probe->node = fabrics[topo->nodes[i].site]->nodes[i];
		node_add_client(probe->node, &probe->client);
	}
}

void sites_build(const char *topology, const struct fabric_config *config)
{
	const struct topo_text text = { "test", topology, strlen(topology) };
	struct fabric_config own = config ? *config : (struct fabric_config){};
	struct topology topo = {};

	bed_build(topology, config);
	bed.before_teardown = leave_one_fabric;
	assert_int_equal(topo_parse(&topo, &text, NULL, NULL), 0);
	nr_sites = topo.num_sites;
	assert_in_range(nr_sites, 2, SITES_MAX);

	own.sched = &bed.sched;
	fabrics[0] = bed.fabric;
	for (topo.here = 1; topo.here < nr_sites; topo.here++) {
		fabrics[topo.here] = fabric_create(&topo, &own);
		assert(fabrics[topo.here]);
	}
	move_probes(&topo);
	topo_free(&topo);

	for (u32 from = 0; from < nr_sites; from++) {
		for (u32 to = 0; to < nr_sites; to++) {
			pipes[from][to] = (struct sites_pipe){
				.from = &fabrics[from]->split->sites[to].trunk,
				.to = &fabrics[to]->split->sites[from].trunk,
			};
			task_init(&pipes[from][to].task, move);
		}
	}
}

void sites_manage(void)
{
	bed_run(0);
	for (u32 site = nr_sites; site--;) {
		sites_at(site);
		bed_manage();
	}
	bed_run(0);
}

void sites_start(const char *topology, const struct fabric_config *config)
{
	sites_build(topology, config);
	for (u32 i = 0; i < nr_sites; i++)
		for (u32 j = 0; j < i; j++)
			sites_join(i, j);
	sites_manage();
}
