// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Scenarios in which data moves, and nothing goes wrong. */
#include "lib/end.h"

/* Around the edges of a packet, at each MTU. */
static void every_size(enum ibv_qp_type type)
{
	make_qps(type);
	for (int mtu = IBV_MTU_256; mtu <= IBV_MTU_4096; mtu++) {
		u32 bytes = 128U << mtu;
		u32 sizes[] = { 1, bytes, bytes + 1, 3 * bytes - 1 };

		settings.attr.path_mtu = mtu;
		connect_ends(a, b);
		for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
			exchange(a, sizes[i]);
		MUST(set_state(a, IBV_QPS_RESET));
		MUST(set_state(b, IBV_QPS_RESET));
	}
}

SCENARIO(rc_every_mtu)
{
	every_size(IBV_QPT_RC);
}

SCENARIO(uc_every_mtu)
{
	every_size(IBV_QPT_UC);
}

SCENARIO(ud_send)
{
	start(IBV_QPT_UD);
	exchange(a, 0);
	exchange(a, 3);
	exchange(a, 4096);
	WANT(b->wc.src_qp == a->qp->qp_num, true);
	WANT(b->wc.qp_num == b->qp->qp_num, true);
}

static void want_immediate(struct end *end)
{
	WANT(end->wc.wc_flags & IBV_WC_WITH_IMM, IBV_WC_WITH_IMM);
	WANT(be32toh(end->wc.imm_data), TEST_IMM);
}

static void send_immediate(enum ibv_qp_type type, u32 length)
{
	u32 offset = type == IBV_QPT_UD ? GRH_SIZE : 0;

	start(type);
	receive(b, END_MEMORY);
	prepare(a, IBV_WR_SEND_WITH_IMM, length);
	post_done(a, IBV_WC_SEND, 0);
	want_done(b, 1, IBV_WC_RECV, offset + length);
	want_immediate(b);
	want_copy(b, offset, a, 0, length);

	restore(b);
	exchange(a, 10);
	WANT(b->wc.wc_flags & IBV_WC_WITH_IMM, 0);
}

SCENARIO(rc_send_immediate)
{
	send_immediate(IBV_QPT_RC, 2500);
}

SCENARIO(ud_send_immediate)
{
	send_immediate(IBV_QPT_UD, 100);
}

/* Only the write with immediate data takes a receive. */
static void writes(enum ibv_qp_type type)
{
	start(type);
	receive(b, 0);
	prepare(a, IBV_WR_RDMA_WRITE, 5000)->wr.rdma.remote_addr += 20001;
	post_done(a, IBV_WC_RDMA_WRITE, 0);
	prepare(a, IBV_WR_RDMA_WRITE_WITH_IMM, 3000);
	post_done(a, IBV_WC_RDMA_WRITE, 0);
	want_done(b, 1, IBV_WC_RECV_RDMA_WITH_IMM, 3000);
	want_immediate(b);
	want_copy(b, 20001, a, 0, 5000);
	want_copy(b, 0, a, 0, 3000);
	want_quiet(a);
}

SCENARIO(rc_write)
{
	writes(IBV_QPT_RC);
}

SCENARIO(uc_write)
{
	writes(IBV_QPT_UC);
}

SCENARIO(rc_read)
{
	start(IBV_QPT_RC);
	prepare(a, IBV_WR_RDMA_READ, 70001)->wr.rdma.remote_addr += 3;
	post_done(a, IBV_WC_RDMA_READ, 70001);
	want_copy(a, 0, b, 3, 70001);
	want_quiet(a);
}

SCENARIO(more_reads_than_resources)
{
	settings.attr.max_rd_atomic = 2;
	settings.attr.max_dest_rd_atomic = 2;
	start(IBV_QPT_RC);
	for (size_t i = 0; i < 12; i++) {
		prepare(a, IBV_WR_RDMA_READ, 3000)->wr.rdma.remote_addr +=
			i * 3000;
		a->sges[0].addr += i * 3000;
		post(a);
	}
	for (int id = 1; id <= 12; id++)
		want_done(a, id, IBV_WC_RDMA_READ, 3000);
	want_copy(a, 0, b, 0, 36000);
}

static void atomic(enum ibv_wr_opcode opcode, u64 compare_add, u64 swap)
{
	prepare(a, opcode, sizeof(u64));
	a->wr.wr.atomic.compare_add = compare_add;
	a->wr.wr.atomic.swap = swap;
	post_done(a,
		  opcode == IBV_WR_ATOMIC_CMP_AND_SWP ? IBV_WC_COMP_SWAP :
							IBV_WC_FETCH_ADD,
		  sizeof(u64));
}

SCENARIO(atomics)
{
	s64 *fetched, *target;

	start(IBV_QPT_RC);
	fetched = (s64 *)a->memory;
	target = (s64 *)b->memory;
	*target = U32_MAX;

	atomic(IBV_WR_ATOMIC_FETCH_AND_ADD, 2, 0);
	WANT(*fetched, U32_MAX);
	WANT(*target, 0x100000001);
	atomic(IBV_WR_ATOMIC_CMP_AND_SWP, 1, 7);
	WANT(*fetched, 0x100000001);
	WANT(*target, 0x100000001);
	atomic(IBV_WR_ATOMIC_CMP_AND_SWP, 0x100000001, 7);
	WANT(*fetched, 0x100000001);
	WANT(*target, 7);
}

/* With no bytes to move, no key is looked at. */
SCENARIO(zero_length)
{
	start(IBV_QPT_RC);
	receive(b, 0);
	prepare(a, IBV_WR_SEND, 0);
	post_done(a, IBV_WC_SEND, 0);
	want_done(b, 1, IBV_WC_RECV, 0);

	prepare(a, IBV_WR_RDMA_WRITE, 0)->wr.rdma.rkey = BAD_KEY;
	post_done(a, IBV_WC_RDMA_WRITE, 0);
	prepare(a, IBV_WR_RDMA_READ, 0)->wr.rdma.rkey = BAD_KEY;
	post_done(a, IBV_WC_RDMA_READ, 0);
	want_untouched(b);
}

/* The data is taken during the post, and needs no key. */
SCENARIO(inline_data)
{
	start(IBV_QPT_RC);
	prepare(a, IBV_WR_SEND, 20)->send_flags |= IBV_SEND_INLINE;
	a->sges[0].lkey = BAD_KEY;
	a->sges[1] = piece(a, 20, 200);
	a->wr.num_sge = 2;
	post(a);
	memset(a->memory, 0, 220);

	receive(b, 220);
	want_done(b, 1, IBV_WC_RECV, 220);
	want_done(a, 1, IBV_WC_SEND, 0);
	want_copy(b, 0, a, 0, 220);
}

SCENARIO(gather_and_scatter)
{
	struct ibv_sge into[END_SGES];

	start(IBV_QPT_RC);
	prepare(a, IBV_WR_SEND, 1)->num_sge = END_SGES;
	for (size_t i = 0; i < END_SGES; i++) {
		a->sges[i] = piece(a, (END_SGES - i) * 1000, 333);
		into[i] = piece(b, i * 500, 333);
	}
	MUST(try_receive(b, into, END_SGES));
	post_done(a, IBV_WC_SEND, 0);
	want_done(b, 1, IBV_WC_RECV, END_SGES * 333);
	for (size_t i = 0; i < END_SGES; i++)
		want_copy(b, i * 500, a, (END_SGES - i) * 1000, 333);
}

/* A fenced write sends on what the read before it has fetched. */
SCENARIO(fence)
{
	struct ibv_send_wr *bad, read;
	struct ibv_sge into;

	start(IBV_QPT_RC);
	read = *prepare(a, IBV_WR_RDMA_READ, 60000);
	into = a->sges[0];
	read.sg_list = &into;
	read.next = prepare(a, IBV_WR_RDMA_WRITE, 1000);
	a->sges[0].addr += 59000;
	a->wr.wr_id = 1;
	a->wr.send_flags |= IBV_SEND_FENCE;
	a->wr.wr.rdma.remote_addr += 70000;
	MUST(ibv_post_send(a->qp, &read, &bad));

	want_done(a, 0, IBV_WC_RDMA_READ, 60000);
	want_done(a, 1, IBV_WC_RDMA_WRITE, 0);
	want_copy(b, 70000, b, 59000, 1000);
}

/* A completion frees the places of the unsignaled requests before it. */
SCENARIO(unsignaled)
{
	start(IBV_QPT_RC);
	for (int round = 0; round < 4; round++) {
		prepare(a, IBV_WR_RDMA_WRITE, 10)->send_flags = 0;
		for (int i = 0; i < 15; i++)
			post(a);
		a->wr.send_flags = IBV_SEND_SIGNALED;
		post_done(a, IBV_WC_RDMA_WRITE, 0);
	}
	want_quiet(a);
}

SCENARIO(signal_all)
{
	settings.init.sq_sig_all = 1;
	start(IBV_QPT_RC);
	prepare(a, IBV_WR_RDMA_WRITE, 10)->send_flags = 0;
	post_done(a, IBV_WC_RDMA_WRITE, 0);
}

SCENARIO(psn_wrap)
{
	settings.attr.sq_psn = 0xfffffd;
	settings.attr.rq_psn = 0xfffffd;
	start(IBV_QPT_RC);
	exchange(a, 10000);

	prepare(b, IBV_WR_RDMA_READ, 10000);
	post_done(b, IBV_WC_RDMA_READ, 10000);
	want_copy(b, 0, a, 0, 10000);
	restore(b);
	exchange(b, 10);
}

SCENARIO(loopback)
{
	b = new_end(host(0));
	start(IBV_QPT_RC);
	exchange(a, 5000);
}

SCENARIO(receiver_not_ready)
{
	start(IBV_QPT_RC);
	submit(a, IBV_WR_SEND, 3000);
	want_quiet(a);
	receive(b, 3000);
	want_done(b, 1, IBV_WC_RECV, 3000);
	want_done(a, 1, IBV_WC_SEND, 0);
	want_copy(b, 0, a, 0, 3000);
}

/* The first packets meet a QP that cannot take them yet. */
SCENARIO(retransmission)
{
	settings.attr.timeout = 16;
	make_qps(IBV_QPT_RC);
	advance(a, IBV_QPS_RTS);
	advance(b, IBV_QPS_INIT);
	receive(b, 3000);
	submit(a, IBV_WR_SEND, 3000);
	want_quiet(a);
	advance(b, IBV_QPS_RTS);
	want_done(b, 1, IBV_WC_RECV, 3000);
	want_done(a, 1, IBV_WC_SEND, 0);
	want_copy(b, 0, a, 0, 3000);
}

/* A requester that starts over is acknowledged, but not obeyed twice. */
SCENARIO(duplicate)
{
	start(IBV_QPT_RC);
	exchange(a, 100);
	receive(b, 100);
	MUST(set_state(a, IBV_QPS_RESET));
	advance(a, IBV_QPS_RTS);
	prepare(a, IBV_WR_SEND, 100);
	post_done(a, IBV_WC_SEND, 0);
	want_quiet(a);
	want_untouched(b);
}

static void add_write(struct ibv_qp_ex *qp, u64 id, size_t offset)
{
	qp->wr_id = id;
	qp->wr_flags = IBV_SEND_SIGNALED;
	ibv_wr_rdma_write(qp, b->mr->rkey, (uintptr_t)b->memory + offset);
	ibv_wr_set_sge(qp, a->mr->lkey, (uintptr_t)a->memory, 100);
}

SCENARIO(batches)
{
	struct ibv_qp_ex *qp;

	settings.init.send_ops_flags = IBV_QP_EX_WITH_RDMA_WRITE;
	start(IBV_QPT_RC);
	qp = ibv_qp_to_qp_ex(a->qp);

	ibv_wr_start(qp);
	add_write(qp, 1, 0);
	ibv_wr_abort(qp);
	want_quiet(a);
	want_untouched(b);

	ibv_wr_start(qp);
	add_write(qp, 2, 1000);
	add_write(qp, 3, 2000);
	WANT(ibv_wr_complete(qp), 0);
	want_done(a, 2, IBV_WC_RDMA_WRITE, 0);
	want_done(a, 3, IBV_WC_RDMA_WRITE, 0);
	want_copy(b, 1000, a, 0, 100);
	want_copy(b, 2000, a, 0, 100);
}

SCENARIO(batch_too_long)
{
	struct ibv_qp_ex *qp;

	settings.init.send_ops_flags = IBV_QP_EX_WITH_RDMA_WRITE;
	start(IBV_QPT_RC);
	qp = ibv_qp_to_qp_ex(a->qp);

	ibv_wr_start(qp);
	for (int id = 1; id <= 100; id++)
		add_write(qp, id, 0);
	WANT(ibv_wr_complete(qp), ENOMEM);
	want_quiet(a);
	exchange(a, 10);
}

int main(int argc, char **argv)
{
	return run_scenarios(argc, argv);
}
