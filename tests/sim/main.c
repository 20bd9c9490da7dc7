// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Runs the simulation for a range of seeds: sim [FIRST [COUNT]]. */

#include <stdio.h>
#include <stdlib.h>

#include "sim/sim.h"

#define DEFAULT_SEEDS 4000
#define REPLAY_INTERVAL 10
#define TIME_LIMIT (300 * NSEC_PER_SEC)

struct sim sim;

/* Over all runs, to show that the faults have had their effect. */
static u64 statuses[ARRAY_SIZE(sim.statuses)];
static u64 stats[WEFT_NR_STATS];

void sim_fail(const char *format, ...)
{
	va_list args;

	printf("seed %llu: ", sim.seed);
	va_start(args, format);
	vprintf(format, args);
	va_end(args);
	printf("\nTo replay it, with a trace: sim %llu 1\n", sim.seed);
	exit(EXIT_FAILURE);
}

static void digest(u64 value)
{
	struct rng mix = { sim.digest ^ value };

	sim.digest = rng_next(&mix);
}

static void note(const struct end *end, const struct weft_cqe *cqe)
{
	digest(cqe->timestamp ^ (u64)cqe->tag << 40 ^ (u64)cqe->status << 56);
	if (sim.verbose)
		printf("%12llu ns: end %td (service %#04x) %s %u: opcode %#x, status %u, %u bytes\n",
		       (u64)le64_to_cpu(cqe->timestamp), end - sim.ends,
		       end->service,
		       cqe->flags & WEFT_CQE_RECV ? "receive" : "send",
		       le32_to_cpu(cqe->tag), cqe->opcode, cqe->status,
		       le32_to_cpu(cqe->byte_len));
}

/* What the hosts' programs do. True once all sends have completed. */
static bool poll_all(void)
{
	struct weft_cqe cqe;
	struct weft_eqe eqe;
	bool done = true;

	for (unsigned int i = 0; i < sim.nr_ends; i++) {
		struct end *end = &sim.ends[i];

		while (tp_local_poll(&end->cq, &cqe)) {
			note(end, &cqe);
			model_complete(end, &cqe);
		}
		done &= end->completed == end->nr_messages;
	}
	for (unsigned int i = 0; i < SIM_HOSTS; i++)
		while (rig_event(sim.hosts[i].rig, &eqe))
			model_event(&sim.hosts[i], &eqe);
	return done;
}

static void act(struct end *end)
{
	if (end->service == IBA_RD && end->failed &&
	    end->completed == end->posted) {
		sim_check(!rig_move(end->host->rig, end->qp.number,
				    WEFT_QPS_RTS, 0),
			  "an RD QP does not recover");
		end->failed = false;
	}

	for (u32 n = sim_below(4); n; n--)
		sim_post_recv(end);
	for (u32 n = sim_below(8); n && end->posted < end->nr_messages &&
				   end->posted - end->completed < SIM_DEPTH;
	     n--)
		sim_post_send(end);
}

static void add_up(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(statuses); i++)
		statuses[i] += sim.statuses[i];
	for (unsigned int i = 0; i < SIM_HOSTS * 2; i++) {
		struct weft_port_stats port = {};

		rig_command(sim.hosts[i / 2].rig, WEFT_CMD_QUERY_STATS,
			    1 + i % 2, &port, sizeof(port));
		for (unsigned int stat = 0; stat < WEFT_NR_STATS; stat++) {
			stats[stat] += le64_to_cpu(port.value[stat]);
			digest(le64_to_cpu(port.value[stat]));
		}
		for (unsigned int n = 0; n < IBA_NR_COUNTERS; n++)
			digest(link_counter(node_link(sim.hosts[i / 2].rig->node,
						      1 + i % 2),
					    n));
	}
}

static u64 run(u64 seed, bool verbose, bool no_ways)
{
	u64 start;

	sim = (struct sim){ .seed = seed, .verbose = verbose, .rng = { seed } };
	sim_setup();
	bed.fabric->env.no_ways = no_ways;
	for (unsigned int i = 0; i < sim.nr_ends; i++)
		sim_plan(&sim.ends[i]);
	sim_add_faults();
	if (verbose)
		printf("weather %u%s\n", sim.weather,
		       sim.migrates ? ", with migration" : "");

	for (start = bed.sched.now; !poll_all();) {
		u64 elapsed = bed.sched.now - start;

		sim_check(elapsed < TIME_LIMIT, "the work never ends");
		act(&sim.ends[sim_below(sim.nr_ends)]);
		if (sim_one_in(2))
			rig_turn();
		else
			rig_run((NSEC_PER_USEC << sim_below(11)) +
				elapsed / 32);
		/* The subnet manager, for cables that have come back. */
		if (sim.weather == ROUGH && sim_one_in(8))
			bed_manage();
	}

	/* Late copies must change nothing. */
	rig_run(10 * NSEC_PER_SEC);
	poll_all();
	for (unsigned int i = 0; i < sim.nr_ends; i++)
		model_finish(&sim.ends[i]);
	model_check_record();
	add_up();
	rig_teardown(NULL);
	return sim.digest;
}

#define STAT_NAME(id, name) name,

static void report(u64 first, u64 count)
{
	static const char *const names[] = { WEFT_STATS(STAT_NAME) };

	printf("Seeds %llu to %llu agree with the model.\n", first,
	       first + count - 1);
	for (size_t i = 0; i < ARRAY_SIZE(statuses); i++)
		if (statuses[i])
			printf("%12llu completions with status %zu\n",
			       statuses[i], i);
	for (unsigned int i = 0; i < WEFT_NR_STATS; i++)
		if (stats[i])
			printf("%12llu %s\n", stats[i], names[i]);
}

static u64 number(const char *text)
{
	char *end;
	u64 value = strtoull(text, &end, 0);

	if (*end || end == text) {
		fprintf(stderr, "usage: sim [FIRST_SEED [COUNT]]\n");
		exit(2);
	}
	return value;
}

int main(int argc, char **argv)
{
	u64 first = argc > 1 ? number(argv[1]) : 1;
	u64 count = argc > 2 ? number(argv[2]) : DEFAULT_SEEDS;

	/* Outside a test, cmocka would otherwise fail without a word. */
	setenv("CMOCKA_TEST_ABORT", "1", 1);
	for (u64 seed = first; seed - first < count; seed++) {
		u64 result = run(seed, count == 1, false);

		if (!(seed % REPLAY_INTERVAL) || count == 1)
			sim_check(run(seed, false, true) == result,
				  "a second run, with no short cuts, differs");
	}
	report(first, count);
	return 0;
}
