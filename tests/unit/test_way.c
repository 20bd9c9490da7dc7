// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Each short cut on a known way leaves all as packets would, sent one by one. */

#include <stdlib.h>

#include "fabric/tap.h"
#include "support/pair.h"

#define MAX_TURNS 100
#define HALF (PAIR_MEMORY / 2)
#define BURST 40 /* more than a turn sends */
#define OTHER_PKEY 0x8123

static const char two_switches[] =
	"Switch 2 \"s\"\n[1] \"a\"[1]\n[2] \"t\"[1]\n\n"
	"Switch 2 \"t\"\n[2] \"b\"[1]\n\nHca 1 \"a\"\n\nHca 1 \"b\"\n";
static const char *const ports[] = { "a:1", "s:1", "s:2", "t:1", "t:2", "b:1" };

struct job {
	u8 type;
	u8 opcode;
	u8 mtu;
	u32 length;
	u8 flags;
	void (*change)(void); /* between the first posts and the second */
};

struct after_a_turn {
	u64 counters[ARRAY_SIZE(ports)][IBA_NR_COUNTERS];
	u64 drops[LINK_NR_DROPS];
	u64 stats[2][WEFT_NR_STATS];
	struct weft_cqe cqes[2][BURST];
	u32 psns[2][2];
	u32 tapped;
};

struct record {
	struct after_a_turn turns[2][MAX_TURNS];
	u8 memory[2][PAIR_MEMORY];
};

static void (*plain_receive)(struct link_port *port, struct packet *pkt);
static unsigned int calls, tapped;
static u32 rkey_error;
static struct tap tap;

static void count_call(struct link_port *port, struct packet *pkt)
{
	calls++;
	plain_receive(port, pkt);
}

static void count_tapped(struct tap *tap, bool outbound, const u8 *wire,
			 size_t len)
{
	tapped++;
}

/* Returns how many of a's requests have completed since the last look. */
static unsigned int look(struct after_a_turn *now)
{
	unsigned int polled = 0;

	for (size_t port = 0; port < ARRAY_SIZE(ports); port++)
		for (int i = 0; i < IBA_NR_COUNTERS; i++)
			now->counters[port][i] = bed_counter(ports[port], i);
	memcpy(now->drops, bed.fabric->env.drops, sizeof(now->drops));
	now->tapped = tapped;
	for (int n = 1; n >= 0; n--) {
		struct side *side = n ? &b : &a;
		struct weft_qp_attr attr = {};

		/* The QP may be gone. */
		rig_command(side->host, WEFT_CMD_QUERY_QP, side->qp.number,
			    &attr, sizeof(attr));
		now->psns[n][0] = le32_to_cpu(attr.send_psn);
		now->psns[n][1] = le32_to_cpu(attr.recv_psn);
		for (int i = 0; i < WEFT_NR_STATS; i++)
			now->stats[n][i] = rig_stat(side->host, 1, i);
		for (polled = 0; polled < BURST; polled++)
			if (!tp_local_poll(&side->cq, &now->cqes[n][polled]))
				break;
	}
	return polled;
}

static void start(const struct job *job, bool long_way)
{
	if (bed.fabric)
		rig_teardown(NULL);
	pair_plug(two_switches, NULL);
	bed.fabric->env.no_ways = long_way;
	pair_create(job->type);
	for (int n = 0; n < 2; n++) {
		struct side *side = n ? &b : &a;
		struct weft_qp_attr attr = pair_attr(side);

		attr.mtu = job->mtu;
		pair_connect(side, attr);
		for (u32 i = 0; i < PAIR_MEMORY; i++)
			side->memory[i] = i % (251 - 10 * n);
	}
	plain_receive = bed_port("a")->receive;
	bed_port("a")->receive = count_call;
	bed_port("b")->receive = count_call;
	calls = 0;
	tapped = 0;
	rkey_error = 0;
	tap = (struct tap){ .packet = count_tapped };
}

/* Each list has a seam within a packet, and not where the other has. */
static unsigned int post_long(const struct job *job)
{
	struct weft_send_wqe wqe = pair_wqe(&a, job->opcode);
	u32 third = job->length / 3;
	const struct weft_sge ours[] = {
		tp_local_sge(a.memory + HALF, third, a.key),
		tp_local_sge(a.memory + 1, job->length - third, a.key),
	};
	const struct weft_sge theirs[] = {
		tp_local_sge(b.memory + HALF, 2 * third, b.key),
		tp_local_sge(b.memory + 3, job->length, b.key),
	};

	wqe.count = cpu_to_le16(ARRAY_SIZE(ours));
	tp_local_post_recv(&b.qp, 0, theirs, ARRAY_SIZE(theirs));
	tp_local_post_send(&a.qp, &wqe, ours);
	return 1;
}

/* Of many lengths, each to a place of its own, and every other signaled. */
static unsigned int post_burst(const struct job *job, unsigned int round)
{
	for (size_t i = 0; i < BURST; i++) {
		struct weft_send_wqe wqe = pair_wqe(&a, job->opcode);
		size_t offset = (round * (size_t)BURST + i) * IBA_MAX_MTU;
		u32 len = job->length - i % 7;
		struct weft_sge sge =
			tp_local_sge(a.memory + offset, len, a.key);

		wqe.flags = job->flags | (i % 2 ? WEFT_SEND_SIGNALED : 0);
		wqe.rdma.addr = cpu_to_le64((uintptr_t)b.memory + offset + i);
		wqe.rdma.rkey = cpu_to_le32(b.key + (i == 9 ? rkey_error : 0));
		pair_post_recv(&b, job->length);
		wqe.count =
			cpu_to_le16(job->flags & WEFT_SEND_INLINE ? len : 1);
		tp_local_post_send(&a.qp, &wqe,
				   job->flags & WEFT_SEND_INLINE ?
					   (void *)(a.memory + offset) :
					   &sge);
	}
	return BURST / 2;
}

/* Returns how many packets came to the cards through the network. */
static unsigned int play(const struct job *job, bool long_way,
			 struct record *record)
{
	start(job, long_way);
	for (int round = 0; round < 2; round++) {
		struct after_a_turn *turns = record->turns[round];
		unsigned int posted, completed = 0;

		if (round && job->change)
			job->change();
		posted = job->length > IBA_MAX_MTU ? post_long(job) :
						     post_burst(job, round);
		for (int turn = 0; completed < posted; turn++) {
			assert_in_range(turn, 0, MAX_TURNS - 1);
			if (job->change && turn > 2)
				rig_run(NSEC_PER_SEC);
			else
				rig_turn();
			completed += look(&turns[turn]);
		}
		if (!round || !job->change)
			assert_int_equal(pair_state(&a), WEFT_QPS_RTS);
	}
	memcpy(record->memory[0], a.memory, PAIR_MEMORY);
	memcpy(record->memory[1], b.memory, PAIR_MEMORY);
	if (tap.port)
		tap_remove(&tap);
	return calls;
}

static void compare(const struct job *job)
{
	struct record *records = calloc(2, sizeof(*records));
	unsigned int with_short_cuts = play(job, false, &records[0]);

	assert_true(with_short_cuts < play(job, true, &records[1]));
	/* Not assert_memory_equal(), which would print each byte that differs. */
	assert_true(!memcmp((u8 *)&records[0], (u8 *)&records[1],
			    sizeof(*records)));
	free(records);
}

static void compare_sizes(u8 type, u8 opcode)
{
	const struct job jobs[] = {
		{ type, opcode, IBA_MTU_256, .length = 70000 },
		{ type, opcode, IBA_MTU_4096, .length = 65536 },
		{ type, opcode, IBA_MTU_4096, .length = HALF - 5 },
		{ type, opcode, IBA_MTU_4096, .length = IBA_MAX_MTU },
		{ type, opcode, IBA_MTU_1024, .length = 8 },
		/* Some are of one packet, and some of two; some are empty. */
		{ type, opcode, IBA_MTU_256, .length = 257 },
		{ type, opcode, IBA_MTU_256, .length = 6 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(jobs); i++)
		compare(&jobs[i]);
}

static void writes(void **state)
{
	compare_sizes(WEFT_QPT_RC, WEFT_OP_WRITE);
	compare_sizes(WEFT_QPT_RC, WEFT_OP_WRITE_IMM);
	compare_sizes(WEFT_QPT_UC, WEFT_OP_WRITE);
	compare(&(struct job){ WEFT_QPT_RC, WEFT_OP_WRITE, IBA_MTU_256,
			       TP_LOCAL_MAX_INLINE,
			       .flags = WEFT_SEND_INLINE });
}

static void sends(void **state)
{
	compare_sizes(WEFT_QPT_RC, WEFT_OP_SEND);
	compare_sizes(WEFT_QPT_UC, WEFT_OP_SEND);
}

static void reads(void **state)
{
	compare_sizes(WEFT_QPT_RC, WEFT_OP_READ);
}

static void write_pkey(const char *node, u8 port)
{
	const __be16 pkey = cpu_to_be16(OTHER_PKEY);

	bed_write(node, IBA_TABLE_PKEY, port, 0, &pkey, sizeof(pkey));
}

static void map_to_vl15(const char *node, u8 port, u16 input)
{
	const u8 vls[IBA_SL_TO_VL_SIZE] = { 0xf0 };

	bed_write(node, IBA_TABLE_SL_TO_VL, port, input, vls, sizeof(vls));
}

static void lose_route(void)
{
	bed_route("t", bed_end("b")->lid, SWITCH_NO_PORT);
}

static void lose_route_back(void)
{
	bed_route("s", bed_end("a")->lid, SWITCH_NO_PORT);
}

static void lower_table_top(void)
{
	struct net_switch *sw = bed_node("s")->sw;
	struct iba_switch_config config = sw->config;

	config.linear_top = 0;
	switch_configure(sw, &config);
}

static void change_own_pkey(void)
{
	write_pkey("a", 1);
}

static void change_peers_pkey(void)
{
	write_pkey("b", 1);
}

static void enforce_other_pkey(void)
{
	write_pkey("t", 2);
	bed_set("t:2", enforce, IBA_ENFORCE_PKEY_OUT);
}

static void drop_sl_at_the_card(void)
{
	map_to_vl15("a", 1, 0);
}

static void drop_sl_at_a_switch(void)
{
	map_to_vl15("t", 2, 1);
}

static void change_peers_lid(void)
{
	bed_set("b:1", lid, 77);
}

static void lower_mtu(void)
{
	bed_set("s:2", neighbor_mtu, IBA_MTU_256);
}

static void pull_cable(void)
{
	link_set_pulled(bed_port("s:2"), true);
}

static void drop_a_few(void)
{
	bed_fault("s:2", (struct fault_spec){ .skip = 5, .count = 3 });
}

static void withhold_credits(void)
{
	bed_fault("t:1", (struct fault_spec){ .kind = FAULT_STALL,
					      .time = NSEC_PER_MSEC });
}

static void add_tap(void)
{
	tap.port = bed_port("s:2");
	assert_int_equal(tap_add(bed.fabric, &tap), 0);
}

static void stop_peer(void)
{
	assert_int_equal(rig_move(b.host, b.qp.number, WEFT_QPS_ERROR, 0), 0);
}

static void destroy_peer(void)
{
	assert_int_equal(rig_command(b.host, WEFT_CMD_DESTROY_QP, b.qp.number,
				     NULL, 0),
			 0);
}

static void revoke_peers_rights(void)
{
	struct weft_qp_attr attr = {
		.mask = cpu_to_le32(WEFT_ATTR_ACCESS),
		.cur_state = WEFT_QPS_RTS,
		.state = WEFT_QPS_RTS,
	};

	assert_int_equal(rig_command(b.host, WEFT_CMD_MODIFY_QP, b.qp.number,
				     &attr, sizeof(attr)),
			 0);
}

static void use_a_wrong_rkey(void)
{
	rkey_error = 1;
}

static void a_change_counts_from_the_next_packet_on(void **state)
{
	static void (*const changes[])(void) = {
		lose_route,	     lose_route_back,
		lower_table_top,     change_own_pkey,
		change_peers_pkey,   enforce_other_pkey,
		drop_sl_at_the_card, drop_sl_at_a_switch,
		change_peers_lid,    lower_mtu,
		pull_cable,	     drop_a_few,
		withhold_credits,    add_tap,
		stop_peer,	     destroy_peer,
		revoke_peers_rights, use_a_wrong_rkey,
	};

	for (size_t i = 0; i < ARRAY_SIZE(changes); i++) {
		struct job job = { WEFT_QPT_RC, WEFT_OP_WRITE, IBA_MTU_1024,
				   .length = 260, .change = changes[i] };

		compare(&job);
		job.length = 20000;
		compare(&job);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(writes),
		RIG_TEST(sends),
		RIG_TEST(reads),
		RIG_TEST(a_change_counts_from_the_next_packet_on),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
