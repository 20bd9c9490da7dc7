// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Endless traffic with checked data, for a fabric that is being broken. When a
 * reliable connection runs out of retries, all that had completed must have
 * happened just once, and the rest at most once; then a new one takes over.
 */
#include <unistd.h>

#include "base/rng.h"
#include "lib/eec.h"

#define SLOTS 8
#define SLOT_SIZE 8000
#define DATAGRAM_SIZE 1024
/* Receives take the first slots of B's memory, and RDMA those from here on. */
#define RDMA_AREA (SLOTS * SLOT_SIZE)
#define COUNTER (2UL * RDMA_AREA)
#define WATCHDOG_S 100
/* Leaves the subnet manager and the other streams some of the CPU. */
#define PAUSE_US 4000

static enum ibv_qp_type type;
static struct weftdv_eec *eecs[2];
static struct ibv_ah *ah;
static struct rng rng;

/* A message's number gives its length and its bytes. */
static u32 next_message, next_arrival;
static u32 in_slot[SLOTS]; /* of the RDMA area */
static u64 next_count;
static u64 checked, reconnections;

#define CHECK(condition)                                      \
	do {                                                  \
		if (!(condition))                             \
			observe(#condition, "false", "true"); \
	} while (0)

static bool is_reliable(void)
{
	return type == IBV_QPT_RC || type == IBV_QPT_DRIVER;
}

static u32 length_of(u32 message)
{
	struct rng own = { message };

	return 1 +
	       rng_below(&own, type == IBV_QPT_UD ? DATAGRAM_SIZE : SLOT_SIZE);
}

static void fill(u8 *to, u32 message)
{
	struct rng own = { message };
	u32 length = length_of(message);

	for (u32 i = 0; i < length; i += sizeof(u64))
		*(u64 *)(to + i) = rng_next(&own);
}

static bool holds(const u8 *memory, u32 message)
{
	static u64 wanted[SLOT_SIZE / sizeof(u64)];

	fill((u8 *)wanted, message);
	checked++;
	return !memcmp(memory, wanted, length_of(message));
}

static u8 *slot_of(struct end *end, size_t area, size_t slot)
{
	return end->memory + area + slot * SLOT_SIZE;
}

static void post_receive(size_t slot)
{
	struct ibv_sge sge = piece(b, slot * SLOT_SIZE, SLOT_SIZE);
	struct ibv_recv_wr wr = { .wr_id = slot,
				  .sg_list = &sge,
				  .num_sge = 1 };
	struct ibv_recv_wr *bad;

	MUST(ibv_post_recv(b->qp, &wr, &bad));
}

static void check_arrival(const struct ibv_wc *wc)
{
	u32 header = type == IBV_QPT_UD ? GRH_SIZE : 0;
	u32 message = be32toh(wc->imm_data);

	CHECK(is_reliable() ? message == next_arrival : message < next_message);
	CHECK(wc->byte_len == header + length_of(message));
	CHECK(holds(slot_of(b, header, wc->wr_id), message));
	next_arrival = message + 1;
}

static void take_arrivals(bool ending)
{
	struct ibv_wc wc;

	while (ibv_poll_cq(b->cq, 1, &wc) == 1) {
		if (ending && wc.status)
			continue;
		if (wc.status)
			observe("a receive", ibv_wc_status_str(wc.status),
				"success");
		check_arrival(&wc);
		if (!ending)
			post_receive(wc.wr_id);
	}
}

static void add_rd_qp(struct end *end)
{
	struct weftdv_qp_init_attr rd = { .rdd = domain(end->host) };
	struct ibv_qp_init_attr_ex init = init_attr(end, type);

	end->qp = MADE(weftdv_create_qp(end->host->context, &init, &rd));
}

static void open_connection(void)
{
	if (type == IBV_QPT_DRIVER) {
		eecs[0] = new_eec(a->host);
		eecs[1] = new_eec(b->host);
		connect_eec(eecs[0], eecs[1], IBV_QPS_RTS);
		connect_eec(eecs[1], eecs[0], IBV_QPS_RTS);
		add_rd_qp(a);
		add_rd_qp(b);
	}
	start(type);
	for (size_t slot = 0; slot < SLOTS; slot++) {
		post_receive(slot);
		in_slot[slot] = rng_next(&rng);
		fill(slot_of(b, RDMA_AREA, slot), in_slot[slot]);
	}
}

static void close_connection(void)
{
	MUST(set_state(b, IBV_QPS_ERR));
	take_arrivals(true);
	MUST(ibv_destroy_qp(a->qp));
	MUST(ibv_destroy_qp(b->qp));
	a->qp = NULL;
	b->qp = NULL;
	for (int i = 0; type == IBV_QPT_DRIVER && i < 2; i++)
		MUST(weftdv_destroy_eec(eecs[i]));
}

static void add_request(struct ibv_qp_ex *qp, enum ibv_wr_opcode opcode,
			size_t slot)
{
	u64 remote = (uintptr_t)slot_of(b, RDMA_AREA, slot);
	u8 *local = slot_of(a, 0, slot);
	u32 length = sizeof(u64);

	qp->wr_id = slot;
	qp->wr_flags = IBV_SEND_SIGNALED;
	if (opcode == IBV_WR_SEND) {
		fill(local, next_message);
		length = length_of(next_message);
		ibv_wr_send_imm(qp, htobe32(next_message++));
	} else if (opcode == IBV_WR_RDMA_WRITE) {
		in_slot[slot] = rng_next(&rng);
		fill(local, in_slot[slot]);
		length = length_of(in_slot[slot]);
		ibv_wr_rdma_write(qp, b->mr->rkey, remote);
	} else if (opcode == IBV_WR_RDMA_READ) {
		length = length_of(in_slot[slot]);
		memset(local, 0, length);
		ibv_wr_rdma_read(qp, b->mr->rkey, remote);
	} else {
		ibv_wr_atomic_fetch_add(qp, b->mr->rkey,
					(uintptr_t)b->memory + COUNTER, 1);
	}

	if (type == IBV_QPT_UD)
		ibv_wr_set_ud_addr(qp, ah, b->qp->qp_num, TEST_QKEY);
	if (type == IBV_QPT_DRIVER)
		weftdv_wr_set_rd_addr(qp, eecs[0]->eec_num, b->qp->qp_num,
				      TEST_QKEY);
	ibv_wr_set_sge(qp, a->mr->lkey, (uintptr_t)local, length);
}

static void check_effect(enum ibv_wr_opcode opcode, size_t slot)
{
	if (opcode == IBV_WR_RDMA_WRITE) {
		CHECK(holds(slot_of(b, RDMA_AREA, slot), in_slot[slot]));
	} else if (opcode == IBV_WR_RDMA_READ) {
		CHECK(holds(slot_of(a, 0, slot), in_slot[slot]));
	} else if (opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) {
		CHECK(*(u64 *)slot_of(a, 0, slot) == next_count++);
		checked++;
	}
}

/* Returns how many had not succeeded when the connection gave up. */
static u32 complete(enum ibv_wr_opcode opcode, u32 count)
{
	struct ibv_wc wc;

	for (u32 slot = 0; slot < count; slot++) {
		while (!ibv_poll_cq(a->cq, 1, &wc))
			usleep(PAUSE_US);
		CHECK(wc.wr_id == slot);
		if (wc.status == IBV_WC_RETRY_EXC_ERR && is_reliable())
			return count - slot;
		if (wc.status)
			observe("a request", ibv_wc_status_str(wc.status),
				"success");
		check_effect(opcode, slot);
	}
	return 0;
}

static void run_batch(enum ibv_wr_opcode opcode, u32 count)
{
	struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(a->qp);
	u64 *counter = (u64 *)(b->memory + COUNTER);
	u32 open;

	ibv_wr_start(qp);
	for (size_t slot = 0; slot < count; slot++)
		add_request(qp, opcode, slot);
	MUST(ibv_wr_complete(qp));
	open = complete(opcode, count);
	if (open)
		close_connection();
	else
		take_arrivals(false);
	if (!is_reliable())
		return;

	CHECK(next_message - next_arrival <=
	      (opcode == IBV_WR_SEND ? open : 0));
	CHECK(*counter - next_count <=
	      (opcode == IBV_WR_ATOMIC_FETCH_AND_ADD ? open : 0));
	if (open) {
		next_message = next_arrival;
		next_count = *counter;
		reconnections++;
		open_connection();
	}
}

static void stream(enum ibv_qp_type of_type)
{
	static const enum ibv_wr_opcode opcodes[] = {
		IBV_WR_SEND, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ,
		IBV_WR_ATOMIC_FETCH_AND_ADD
	};
	struct ibv_ah_attr to_b = address(host(0), host(1));
	u64 report_at = 0;

	type = of_type;
	rng.state = strtoul(getenv("WEFT_SEED") ?: "0", NULL, 0);
	settings.attr.timeout = 14;
	settings.init.send_ops_flags = IBV_QP_EX_WITH_SEND_WITH_IMM;
	if (is_reliable())
		settings.init.send_ops_flags |=
			IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_READ |
			IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD;
	make_ends();
	*(u64 *)(b->memory + COUNTER) = 0;
	ah = MADE(ibv_create_ah(a->host->pd, &to_b));
	open_connection();

	for (;;) {
		u32 choices = is_reliable() ? ARRAY_SIZE(opcodes) : 1;
		enum ibv_wr_opcode opcode = opcodes[rng_below(&rng, choices)];

		alarm(WATCHDOG_S);
		usleep(PAUSE_US);
		run_batch(opcode, 1 + rng_below(&rng, SLOTS));
		if (!before(report_at)) {
			printf("%llu checked, %llu reconnections\n", checked,
			       reconnections);
			report_at = now_ns() + 500000000;
		}
	}
}

SCENARIO(rc)
{
	stream(IBV_QPT_RC);
}

SCENARIO(uc)
{
	stream(IBV_QPT_UC);
}

SCENARIO(ud)
{
	stream(IBV_QPT_UD);
}

SCENARIO(rd)
{
	stream(IBV_QPT_DRIVER);
}

int main(int argc, char **argv)
{
	return run_scenarios(argc, argv);
}
