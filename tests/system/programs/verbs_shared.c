// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Scenarios about shared receive queues, and XRC. */
#include <fcntl.h>
#include <unistd.h>

#include "lib/end.h"

static void start_shared(enum ibv_qp_type type, u32 depth)
{
	make_ends();
	add_srq(b, depth);
	start(type);
}

static void deliver(struct end *from, u64 id)
{
	prepare(from, IBV_WR_SEND, 10);
	post_done(from, IBV_WC_SEND, 0);
	want_done(from->peer, id, IBV_WC_RECV, 10);
}

static void fill(int count)
{
	while (count--)
		receive(b, 100);
}

/* Another connection into B's SRQ. Returns its sending end. */
static struct end *second_sender(void)
{
	struct end *from = new_end(host(0)), *to = new_end(host(1));

	to->srq = b->srq;
	add_qp(from, IBV_QPT_RC);
	add_qp(to, IBV_QPT_RC);
	connect_ends(from, to);
	return from;
}

SCENARIO(shared_by_two)
{
	struct end *other;

	start_shared(IBV_QPT_RC, 4);
	other = second_sender();
	for (u64 id = 1; id < 12; id += 3) {
		fill(3);
		deliver(a, id);
		deliver(other, id + 1);
		WANT(other->peer->wc.qp_num == other->peer->qp->qp_num, true);
		deliver(a, id + 2);
	}
}

SCENARIO(shared_datagrams)
{
	start_shared(IBV_QPT_UD, 4);
	exchange(a, 1000);
}

SCENARIO(no_receives_beside_srq)
{
	struct ibv_recv_wr *bad, wr = {};

	start_shared(IBV_QPT_RC, 4);
	WANT(ibv_post_recv(b->qp, &wr, &bad), EINVAL);
}

SCENARIO(srq_limit)
{
	struct ibv_srq_attr attr = { .srq_limit = 1000 };

	start_shared(IBV_QPT_RC, 8);
	fill(5);
	WANT(ibv_modify_srq(b->srq, &attr, IBV_SRQ_LIMIT), EINVAL);
	attr.srq_limit = 3;
	WANT(ibv_modify_srq(b->srq, &attr, IBV_SRQ_LIMIT), 0);
	deliver(a, 1);
	deliver(a, 2);
	want_quiet(b);
	MUST(ibv_query_srq(b->srq, &attr));
	WANT(attr.srq_limit, 3);

	deliver(a, 3);
	want_event(b, IBV_EVENT_SRQ_LIMIT_REACHED);
	MUST(ibv_query_srq(b->srq, &attr));
	WANT(attr.srq_limit, 0);
	deliver(a, 4);
	want_quiet(b);
}

static int resize(u32 depth)
{
	struct ibv_srq_attr attr = { .max_wr = depth };

	return ibv_modify_srq(b->srq, &attr, IBV_SRQ_MAX_WR);
}

SCENARIO(resize_srq)
{
	u64 id = 1;

	start_shared(IBV_QPT_RC, 4);
	fill(4);
	while (id <= 3)
		deliver(a, id++);
	fill(2);

	WANT(resize(30), 0);
	fill(20);
	WANT(resize(4), EINVAL);
	while (id <= 24)
		deliver(a, id++);
	WANT(resize(4), 0);
	fill(2);
	while (id <= 28)
		deliver(a, id++);
}

/* The SRQ's receives are not flushed with a QP: they serve the others. */
SCENARIO(last_wqe)
{
	struct end *other;

	start_shared(IBV_QPT_RC, 4);
	other = second_sender();
	fill(2);
	MUST(set_state(b, IBV_QPS_ERR));
	want_event(b, IBV_EVENT_QP_LAST_WQE_REACHED);
	want_quiet(b);
	deliver(other, 1);
}

SCENARIO(error_before_last_wqe)
{
	start_shared(IBV_QPT_RC, 4);
	prepare(a, IBV_WR_RDMA_WRITE, 10)->wr.rdma.rkey = BAD_KEY;
	post_error(a, IBV_WC_REM_ACCESS_ERR);
	want_event(b, IBV_EVENT_QP_ACCESS_ERR);
	want_event(b, IBV_EVENT_QP_LAST_WQE_REACHED);
}

/* Completions that go with their QP do not use the SRQ up. */
SCENARIO(unpolled_receives_return)
{
	start_shared(IBV_QPT_RC, 4);
	for (int round = 0; round < 6; round++) {
		struct end *other = second_sender();

		fill(1);
		prepare(other, IBV_WR_SEND, 10);
		post_done(other, IBV_WC_SEND, 0);
		MUST(ibv_destroy_qp(other->peer->qp));
	}
	exchange(a, 10);
}

static struct ibv_xrcd *open_domain(int fd)
{
	struct ibv_xrcd_init_attr attr = {
		.comp_mask = IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS,
		.fd = fd,
		.oflags = O_CREAT,
	};

	return MADE(ibv_open_xrcd(host(1)->context, &attr));
}

static struct end *xrc_receiver(struct ibv_xrcd *domain)
{
	struct end *end = new_end(host(1));
	struct ibv_srq_init_attr_ex attr = {
		.attr = { .max_wr = 4, .max_sge = 1 },
		.comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD |
			     IBV_SRQ_INIT_ATTR_XRCD | IBV_SRQ_INIT_ATTR_CQ,
		.srq_type = IBV_SRQT_XRC,
		.pd = end->host->pd,
		.xrcd = domain,
		.cq = end->cq,
	};

	end->srq = MADE(ibv_create_srq_ex(end->host->context, &attr));
	return end;
}

static void start_xrc(struct ibv_xrcd *domain)
{
	struct ibv_qp_init_attr_ex attr = {
		.qp_type = IBV_QPT_XRC_RECV,
		.comp_mask = IBV_QP_INIT_ATTR_XRCD,
		.xrcd = domain,
	};

	b = xrc_receiver(domain);
	b->qp = MADE(ibv_create_qp_ex(b->host->context, &attr));
	start(IBV_QPT_XRC_SEND);
}

/* One connection reaches each SRQ of the domain, and that SRQ's PD. */
SCENARIO(xrc)
{
	struct ibv_xrcd *domain = open_domain(-1);

	start_xrc(domain);
	exchange(a, 5000);
	WANT(b->wc.qp_num == b->qp->qp_num, true);

	host(1)->pd = MADE(ibv_alloc_pd(host(1)->context));
	a->peer = xrc_receiver(domain);
	exchange(a, 5000);
	prepare(a, IBV_WR_RDMA_READ, 3000);
	post_done(a, IBV_WC_RDMA_READ, 3000);
	want_copy(a, 0, a->peer, 0, 3000);
	want_quiet(b);
}

SCENARIO(xrc_srq_of_another_domain)
{
	start_xrc(open_domain(-1));
	a->peer = xrc_receiver(open_domain(-1));
	receive(a->peer, 100);
	prepare(a, IBV_WR_SEND, 10);
	post_error(a, IBV_WC_REM_INV_REQ_ERR);
	want_untouched(a->peer);
}

/* A target QP lives for as long as someone has it open. */
SCENARIO(xrc_target_shared)
{
	int fd = fileno(MADE(tmpfile()));
	struct ibv_qp_open_attr attr = {
		.comp_mask = IBV_QP_OPEN_ATTR_NUM | IBV_QP_OPEN_ATTR_XRCD |
			     IBV_QP_OPEN_ATTR_TYPE,
		.qp_type = IBV_QPT_XRC_RECV,
		.xrcd = open_domain(fd),
	};
	struct ibv_qp *opened;

	start_xrc(open_domain(fd));
	attr.qp_num = b->qp->qp_num;
	opened = MADE(ibv_open_qp(b->host->context, &attr));
	MUST(ibv_destroy_qp(b->qp));
	b->qp = opened;
	exchange(a, 100);

	MUST(ibv_destroy_qp(opened));
	WANT_REFUSAL(ibv_open_qp(b->host->context, &attr), EINVAL);
	WANT(ibv_close_xrcd(attr.xrcd), 0);
}

int main(int argc, char **argv)
{
	return run_scenarios(argc, argv);
}
