// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Scenarios about a QP's states, attributes and capacities. */
#include "lib/end.h"

static struct ibv_qp_attr query(struct end *end)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	MUST(ibv_query_qp(end->qp, &attr, IBV_QP_STATE | IBV_QP_CAP, &init));
	attr.cap = init.cap;
	return attr;
}

SCENARIO(post_too_early)
{
	make_qps(IBV_QPT_RC);
	WANT(try_receive(a, NULL, 0), EINVAL);
	prepare(a, IBV_WR_SEND, 10);
	WANT(try_post(a), EINVAL);
	advance(a, IBV_QPS_INIT);
	WANT(try_receive(a, NULL, 0), 0);
	WANT(try_post(a), EINVAL);
	advance(a, IBV_QPS_RTR);
	WANT(try_post(a), EINVAL);
	want_quiet(a);
}

SCENARIO(bad_transitions)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_INIT, .port_num = 1 };
	int mask = INIT_MASK | IBV_QP_ACCESS_FLAGS;

	make_qps(IBV_QPT_RC);
	WANT(set_state(a, IBV_QPS_RTS), EINVAL);
	WANT(ibv_modify_qp(a->qp, &attr, INIT_MASK), EINVAL);
	WANT(ibv_modify_qp(a->qp, &attr, mask | IBV_QP_QKEY), EINVAL);
	attr.port_num = 200;
	WANT(ibv_modify_qp(a->qp, &attr, mask), EINVAL);
	want_state(a, IBV_QPS_RESET);

	advance(a, IBV_QPS_RTS);
	WANT(set_state(a, IBV_QPS_SQE), EINVAL);
	WANT(set_state(a, IBV_QPS_ERR), 0);
	WANT(set_state(a, IBV_QPS_RTS), EINVAL);
	want_state(a, IBV_QPS_ERR);
}

SCENARIO(attributes_read_back)
{
	struct ibv_qp_attr attr;

	start(IBV_QPT_RC);
	attr = query(a);
	WANT(attr.dest_qp_num == b->qp->qp_num, true);
	WANT(attr.ah_attr.dlid == b->host->lid, true);
	WANT(attr.port_num, 1);
	WANT(attr.path_mtu, settings.attr.path_mtu);
	WANT(attr.qp_access_flags & REMOTE_ACCESS, REMOTE_ACCESS);
	WANT(attr.sq_psn, settings.attr.sq_psn);
	WANT(attr.rq_psn, settings.attr.rq_psn);
	WANT(attr.timeout, settings.attr.timeout);
	WANT(attr.retry_cnt, settings.attr.retry_cnt);
	WANT(attr.rnr_retry, settings.attr.rnr_retry);
	WANT(attr.min_rnr_timer, settings.attr.min_rnr_timer);
	WANT(attr.max_rd_atomic, settings.attr.max_rd_atomic);
	WANT(attr.max_dest_rd_atomic, settings.attr.max_dest_rd_atomic);
}

/* A queue holds exactly what was reported for it. */
SCENARIO(full_queues)
{
	struct ibv_qp_cap cap;
	u32 sends = 0, receives = 0;

	start(IBV_QPT_RC);
	cap = query(a).cap;
	prepare(a, IBV_WR_SEND, 10);
	while (sends < 1000 && !try_post(a))
		sends++;
	while (receives < 1000 && !try_receive(a, NULL, 0))
		receives++;

	WANT(try_post(a), ENOMEM);
	WANT(try_receive(a, NULL, 0), ENOMEM);
	WANT(sends == cap.max_send_wr, true);
	WANT(receives == cap.max_recv_wr, true);
}

SCENARIO(oversized_requests)
{
	struct ibv_sge sges[64] = {};
	struct ibv_qp_cap cap;

	start(IBV_QPT_RC);
	cap = query(a).cap;
	WANT(try_receive(a, sges, cap.max_recv_sge + 1), EINVAL);
	prepare(a, IBV_WR_SEND, 1)->sg_list = sges;
	a->wr.num_sge = (int)cap.max_send_sge + 1;
	WANT(try_post(a), ENOMEM);
	prepare(a, IBV_WR_SEND, cap.max_inline_data + 1)->send_flags |=
		IBV_SEND_INLINE;
	WANT(try_post(a), ENOMEM);
	exchange(a, 10);
}

/* The requests before the bad one are posted, and those after it are not. */
SCENARIO(bad_request_in_a_list)
{
	struct ibv_send_wr *bad = NULL, list[3];

	start(IBV_QPT_RC);
	for (int i = 0; i < 3; i++) {
		list[i] = *prepare(a, IBV_WR_RDMA_WRITE, 10);
		list[i].wr_id = i + 1;
		list[i].next = i < 2 ? &list[i + 1] : NULL;
	}
	list[1].num_sge = 1000;
	WANT(ibv_post_send(a->qp, list, &bad) != 0, true);
	WANT(bad == &list[1], true);
	want_done(a, 1, IBV_WC_RDMA_WRITE, 0);
	want_quiet(a);
}

SCENARIO(beyond_the_limits)
{
	struct ibv_context *context = host(0)->context;
	struct ibv_qp_init_attr_ex init;
	struct ibv_device_attr device;

	make_ends();
	MUST(ibv_query_device(context, &device));
	init = init_attr(a, IBV_QPT_RC);
	init.cap.max_send_wr = device.max_qp_wr + 1;
	WANT_REFUSAL(ibv_create_qp_ex(context, &init), EINVAL);
	init = init_attr(a, IBV_QPT_RC);
	init.cap.max_recv_sge = device.max_sge + 1;
	WANT_REFUSAL(ibv_create_qp_ex(context, &init), EINVAL);
	init = init_attr(a, IBV_QPT_RC);
	init.cap.max_inline_data = 1 << 20;
	WANT_REFUSAL(ibv_create_qp_ex(context, &init), EINVAL);
	WANT_REFUSAL(ibv_create_cq(context, device.max_cqe + 1, NULL, NULL, 0),
		     EINVAL);
}

SCENARIO(flush_receives)
{
	start(IBV_QPT_RC);
	for (int i = 0; i < 3; i++)
		receive(a, 10);
	MUST(set_state(a, IBV_QPS_ERR));
	for (int id = 1; id <= 3; id++)
		want_error(a, id, IBV_WC_WR_FLUSH_ERR);

	receive(a, 10);
	want_error(a, 4, IBV_WC_WR_FLUSH_ERR);
	want_quiet(a);
}

SCENARIO(flush_sends)
{
	start(IBV_QPT_RC);
	submit(a, IBV_WR_SEND, 10);
	a->wr.send_flags = 0;
	post(a);
	MUST(set_state(a, IBV_QPS_ERR));
	want_error(a, 1, IBV_WC_WR_FLUSH_ERR);
	want_error(a, 2, IBV_WC_WR_FLUSH_ERR);

	post_error(a, IBV_WC_WR_FLUSH_ERR);
	want_quiet(a);
}

/* Reset takes the QP's completions out of the CQ, and leaves it like new. */
SCENARIO(reset_and_reuse)
{
	start(IBV_QPT_RC);
	exchange(a, 10);
	receive(a, 10);
	submit(a, IBV_WR_SEND, 10);
	MUST(set_state(a, IBV_QPS_ERR));
	settle();
	MUST(set_state(a, IBV_QPS_RESET));
	MUST(set_state(b, IBV_QPS_RESET));
	want_quiet(a);

	connect_ends(a, b);
	exchange(a, 2000);
	exchange(b, 2000);
}

SCENARIO(established_once)
{
	make_qps(IBV_QPT_RC);
	advance(a, IBV_QPS_RTS);
	advance(b, IBV_QPS_RTR);
	exchange(a, 10);
	want_event(b, IBV_EVENT_COMM_EST);
	exchange(a, 10);
	want_quiet(a);
}

/* What was begun is finished, and what is posted then waits for RTS. */
SCENARIO(drain)
{
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_SQD,
		.en_sqd_async_notify = 1,
	};

	start(IBV_QPT_RC);
	submit(a, IBV_WR_SEND, 100);
	settle();
	MUST(ibv_modify_qp(a->qp, &attr,
			   IBV_QP_STATE | IBV_QP_EN_SQD_ASYNC_NOTIFY));
	submit(a, IBV_WR_RDMA_WRITE, 200);
	want_quiet(a);
	WANT(query(a).sq_draining, 1);

	receive(b, 100);
	want_done(a, 1, IBV_WC_SEND, 0);
	want_done(b, 1, IBV_WC_RECV, 100);
	want_event(a, IBV_EVENT_SQ_DRAINED);
	WANT(query(a).sq_draining, 0);
	want_quiet(a);

	MUST(set_state(a, IBV_QPS_RTS));
	want_done(a, 2, IBV_WC_RDMA_WRITE, 0);
	want_copy(b, 0, a, 0, 200);
}

SCENARIO(drained_qp_receives)
{
	start(IBV_QPT_RC);
	MUST(set_state(a, IBV_QPS_SQD));
	exchange(b, 100);
	want_state(a, IBV_QPS_SQD);
	want_quiet(a);
}

SCENARIO(objects_in_use)
{
	make_ends();
	add_srq(a, 4);
	add_qp(a, IBV_QPT_RC);
	WANT(ibv_destroy_srq(a->srq), EBUSY);
	WANT(ibv_destroy_cq(a->cq), EBUSY);
	WANT(ibv_dealloc_pd(a->host->pd), EBUSY);

	WANT(ibv_destroy_qp(a->qp), 0);
	WANT(ibv_destroy_srq(a->srq), 0);
	WANT(ibv_destroy_cq(a->cq), 0);
	WANT(ibv_dealloc_pd(a->host->pd), EBUSY);
	WANT(ibv_dereg_mr(a->mr), 0);
	WANT(ibv_dealloc_pd(a->host->pd), 0);
}

int main(int argc, char **argv)
{
	return run_scenarios(argc, argv);
}
