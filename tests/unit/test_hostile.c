// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A program that writes nonsense into its rings, and a peer that sends it, harm
 * only their own QPs. The sanitizers watch the firmware meanwhile.
 */

#include <stdlib.h>

#include "support/pair.h"

#define SEEDS 60
#define STEPS 400
#define SECRET 0x5e
#define SECRET_SIZE 4096

static const u8 types[] = { WEFT_QPT_RC, WEFT_QPT_UC, WEFT_QPT_UD,
			    WEFT_QPT_RD };

static struct rng rng;
static struct side bystanders[2];
static u8 secret[SECRET_SIZE];
static u32 secret_key; /* of another PD, on both cards */
static u32 eecs[2];

static u32 below(u32 limit)
{
	return rng_below(&rng, limit);
}

static void renew(u8 type)
{
	rig_cq(&a.host->user, &a.cq, below(PAIR_LOG_DEPTH));
	rig_cq(&b.host->user, &b.cq, below(PAIR_LOG_DEPTH));
	pair_join(type);
	eecs[0] = rig_eec(a.host, 0);
	eecs[1] = rig_eec(b.host, 0);
	rig_connect(a.host, WEFT_CMD_MODIFY_EEC, eecs[0],
		    rig_attr(b.host, eecs[1]));
	rig_connect(b.host, WEFT_CMD_MODIFY_EEC, eecs[1],
		    rig_attr(a.host, eecs[0]));
}

static void start(void)
{
	pair_plug(NULL, NULL);
	pair_join(WEFT_QPT_RC);
	bystanders[0] = a;
	bystanders[1] = b;
	memset(secret, SECRET, sizeof(secret));
	for (int i = 0; i < 2; i++)
		secret_key = tp_local_register(&bystanders[i].host->user.local,
					       WEFT_FIRST_KEY_INDEX, RIG_PD + 1,
					       secret, sizeof(secret),
					       RIG_ALL_ACCESS);
}

static void finish(void)
{
	rig_run(NSEC_PER_SEC);
	for (size_t i = 0; i < sizeof(secret); i++)
		assert_int_equal(secret[i], SECRET);
	a = bystanders[0];
	b = bystanders[1];
	assert_null(memmem(a.memory, PAIR_MEMORY, secret, sizeof(u64)));
	assert_null(memmem(b.memory, PAIR_MEMORY, secret, sizeof(u64)));

	pair_post(&a, pair_wqe(&a, WEFT_OP_WRITE), 5000);
	rig_run(NSEC_PER_SEC);
	pair_expect(&a, WEFT_WC_SUCCESS);
	rig_teardown(NULL);
}

/* Pure noise is refused at once. These get further. */
static u32 tempting_word(void)
{
	const u32 words[] = {
		0,
		1,
		below(64),
		below(5000),
		U32_MAX,
		a.key,
		b.key,
		secret_key,
		WEFT_BUS_LKEY,
		eecs[0],
		a.qp.number,
		b.qp.number,
		rng_next(&rng),
		RIG_QKEY,
		IBA_MAX_MESSAGE,
	};

	return words[below(ARRAY_SIZE(words))];
}

static void scribble(void *memory, size_t size)
{
	put_unaligned_le32(tempting_word(), (u32 *)memory + below(size / 4));
}

static void post_something(struct side *side)
{
	struct weft_send_wqe wqe =
		pair_wqe(side, 1 + below(below(4) ? WEFT_OP_FETCH_ADD : 13));
	struct weft_sge sge =
		tp_local_sge(side->memory, below(5000), side->key);

	wqe.eec = cpu_to_le32(eecs[side == &b]);
	wqe.count = cpu_to_le16(1);
	if (!below(20)) {
		sge = tp_local_sge(secret, 64,
				   below(2) ? secret_key : WEFT_BUS_LKEY);
	} else if (!below(20)) {
		wqe.rdma.addr = cpu_to_le64((uintptr_t)secret);
		wqe.rdma.rkey =
			cpu_to_le32(below(2) ? secret_key : WEFT_BUS_LKEY);
	} else if (!below(4)) {
		wqe.av = rig_av((side == &a ? &b : &a)->host, 1);
	}
	if (below(2))
		tp_local_post_recv(&side->qp, 0, &sge, 1);
	else
		tp_local_post_send(&side->qp, &wqe, &sge);
}

static void misbehave(struct side *side)
{
	struct tp_local_queue *qp = &side->qp;
	size_t ring = qp->recv_ring - qp->send_ring;
	u32 kind = below(40);

	if (kind < 4)
		scribble(qp->send_ring, ring / 16);
	else if (kind < 6)
		scribble(qp->recv_ring, ring / 32);
	else if (kind == 6)
		scribble(qp->record, 2 * sizeof(__le32));
	else if (kind == 7)
		scribble(side->cq.record, 2 * sizeof(__le32));
	else if (kind == 8)
		rig_ring(&side->host->user, below(5),
			 tempting_word() & 0xffffff);
	else if (kind == 9)
		rig_move(side->host, qp->number, below(WEFT_QPS_ERROR + 2), 0);
	else
		post_something(side);
}

static void pass_time(void)
{
	struct weft_eqe eqe;

	if (below(4))
		rig_turn();
	else
		rig_run(NSEC_PER_USEC << below(16));
	while (rig_event(a.host, &eqe) || rig_event(b.host, &eqe))
		;
}

static void nonsense_in_rings(void **state)
{
	for (u64 seed = 0; seed < SEEDS; seed++) {
		rng.state = seed;
		start();
		for (int step = 0; step < STEPS; step++) {
			if (!(step % 25))
				renew(types[below(ARRAY_SIZE(types))]);
			for (u32 n = below(4); n; n--)
				misbehave(below(2) ? &a : &b);
			pass_time();
		}
		finish();
	}
}

/* A well-formed packet from a's port to b's QP, whose meaning is random. */
static void send_something(u8 service)
{
	const struct net_path path = { .dlid = bed_end("b:1")->lid };
	const u32 lengths[] = { 0, 8, 1024, below(IBA_MAX_MTU + 1) };
	struct weft_qp_attr qp = rig_query(b.host, b.qp.number);
	struct packet_frag frag = { a.memory, lengths[below(4)] };
	u32 psn = le32_to_cpu(below(2) ? qp.recv_psn : qp.send_psn);
	struct packet pkt = {
		.bth.opcode = below(30) ? service | below(0x18) : below(256),
		.bth.pkey = cpu_to_be16(IBA_PKEY_DEFAULT),
		.bth.dest_qp = cpu_to_be32(b.qp.number),
		.bth.psn =
			cpu_to_be32((psn - below(2) * below(6)) & IBA_24_BITS),
		.frags = &frag,
		.nr_frags = !!frag.len,
		.payload_len = frag.len,
	};
	u8 *eth = pkt.eth;

	pkt.eth_len = packet_eth_len(pkt.bth.opcode);
	for (size_t i = 0; i < sizeof(pkt.eth); i += sizeof(u32))
		put_unaligned_be32(below(2) ? below(0x70) << 24 :
					      tempting_word(),
				   eth + i);
	if (service == IBA_RD) {
		put_unaligned_be32(eecs[1], eth);
		put_unaligned_be32(RIG_QKEY, eth + 4);
		eth += 12;
	}
	if (below(2)) {
		bool steal = !below(4);

		put_unaligned_be64((uintptr_t)(steal ? secret : b.memory), eth);
		put_unaligned_be32(steal ? secret_key : b.key, eth + 8);
	}
	net_send(bed_end("a:1"), &path, &pkt);
}

static void nonsense_in_packets(void **state)
{
	static const u8 services[] = { IBA_RC, IBA_UC, IBA_UD, IBA_RD };
	u32 which = 0;

	for (u64 seed = 0; seed < SEEDS; seed++) {
		rng.state = seed;
		start();
		for (int step = 0; step < STEPS; step++) {
			if (!(step % 10)) {
				which = below(ARRAY_SIZE(types));
				renew(types[which]);
			}
			post_something(&b);
			for (u32 n = below(4); n; n--)
				send_something(services[which]);
			pass_time();
		}
		finish();
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(nonsense_in_rings),
		cmocka_unit_test(nonsense_in_packets),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
