// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Drives two cards through their rings, with no kernel, and prints the seconds
 * taken: rings SIZE COUNT [--crc] [--switches N] [--idle-qps N]
 * [--busy-qps N] [--batch N].
 * With --memcpy it only copies as much, in pieces of one MTU.
 */

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "support/pair.h"

static const struct option options[] = {
	{ "crc", no_argument, NULL, 'c' },
	{ "memcpy", no_argument, NULL, 'm' },
	{ "switches", required_argument, NULL, 's' },
	{ "idle-qps", required_argument, NULL, 'i' },
	{ "busy-qps", required_argument, NULL, 'q' },
	{ "batch", required_argument, NULL, 'b' },
	{}
};

static unsigned long batch = 1, nr_busy = 1;
static struct tp_local_queue *busy;

/* Switches in a row, with a host at each end. */
static char *chain(unsigned long switches)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	assert(out);
	fputs("Hca 1 \"a\"\n[1] \"s0\"[1]\n\n", out);
	for (unsigned long i = 0; i + 1 < switches; i++)
		fprintf(out, "Switch 2 \"s%lu\"\n[2] \"s%lu\"[1]\n\n", i,
			i + 1);
	fprintf(out, "Switch 2 \"s%lu\"\n[2] \"b\"[1]\n\nHca 1 \"b\"\n",
		switches - 1);
	fclose(out);
	return text;
}

static void add_busy_qps(void)
{
	busy = rig_keep(a.host, calloc(nr_busy, sizeof(*busy)));
	for (unsigned long i = 0; i < nr_busy; i++) {
		pair_create(WEFT_QPT_RC);
		for (int n = 0; n < 2; n++) {
			struct weft_qp_attr attr = pair_attr(n ? &b : &a);

			attr.mtu = IBA_MTU_4096;
			pair_connect(n ? &b : &a, attr);
		}
		busy[i] = a.qp;
	}
}

static void add_idle_qps(struct side *side, unsigned long count)
{
	struct tp_local_queue qp;

	while (count--) {
		rig_qp(&side->host->user, &qp,
		       rig_qp_attr(WEFT_QPT_RC, &side->cq), 0);
		rig_connect(side->host, WEFT_CMD_MODIFY_QP, qp.number,
			    pair_attr(side));
	}
}

static void write_all(u32 size, unsigned long count)
{
	struct weft_send_wqe wqe = pair_wqe(&a, WEFT_OP_WRITE);
	struct weft_sge sge = tp_local_sge(a.memory, size, a.key);
	struct weft_cqe cqe;

	wqe.count = cpu_to_le16(1);
	for (unsigned long turn = 0; count; turn++) {
		unsigned long posted = min(count, batch);

		count -= posted;
		for (unsigned long i = 0; i < posted; i++)
			tp_local_post_send(&busy[turn % nr_busy], &wqe, &sge);
		while (posted--) {
			while (!tp_local_poll(&a.cq, &cqe))
				rig_turn();
			assert(!cqe.status);
		}
	}
}

static void copy_all(u32 size, unsigned long count)
{
	/* Keeps the compiler from joining the pieces, or dropping them. */
	void *(*volatile copy)(void *, const void *, size_t) = memcpy;

	while (count--)
		for (u32 at = 0; at < size; at += IBA_MAX_MTU)
			copy(b.memory + at, a.memory + at,
			     min_t(u32, size - at, IBA_MAX_MTU));
}

static double seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / NSEC_PER_SEC;
}

int main(int argc, char **argv)
{
	void (*work)(u32, unsigned long) = write_all;
	unsigned long switches = 1, idle_qps = 0, size, count;
	struct fabric_config config = {};
	char *topology;
	double start;
	int option;

	while ((option = getopt_long(argc, argv, "", options, NULL)) != -1) {
		if (option == 'c')
			config.always_crc = true;
		else if (option == 'm')
			work = copy_all;
		else if (option == 's')
			switches = strtoul(optarg, NULL, 0);
		else if (option == 'i')
			idle_qps = strtoul(optarg, NULL, 0);
		else if (option == 'q')
			nr_busy = strtoul(optarg, NULL, 0);
		else if (option == 'b')
			batch = strtoul(optarg, NULL, 0);
		else
			return EXIT_FAILURE;
	}
	if (argc - optind != 2 || !switches || !nr_busy ||
	    batch - 1 >= BIT(PAIR_LOG_DEPTH))
		return EXIT_FAILURE;
	size = min_t(unsigned long, strtoul(argv[optind], NULL, 0),
		     PAIR_MEMORY);
	count = strtoul(argv[optind + 1], NULL, 0);

	topology = chain(switches);
	pair_plug(topology, &config);
	free(topology);
	add_busy_qps();
	add_idle_qps(&a, idle_qps);
	add_idle_qps(&b, idle_qps);
	memset(a.memory, 1, size);

	start = seconds();
	work(size, count);
	printf("%.9f\n", seconds() - start);
	assert_memory_equal(a.memory, b.memory, size);
	return rig_teardown(NULL);
}
