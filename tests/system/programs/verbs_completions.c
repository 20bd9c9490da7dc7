// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Scenarios about completion queues, and queues that threads share. */
#include <pthread.h>
#include <time.h>

#include "lib/end.h"

#define THREADS 4
#define ADDS 2000

static void want_writes(u64 first, u64 last)
{
	for (u64 id = first; id <= last; id++)
		want_done(a, id, IBV_WC_RDMA_WRITE, 0);
}

/* Returns once B has the last of them, and A has had time to learn so. */
static void write_unpolled(int count)
{
	receive(b, 0);
	while (--count)
		submit(a, IBV_WR_RDMA_WRITE, 10);
	submit(a, IBV_WR_RDMA_WRITE_WITH_IMM, 10);
	want_done(b, b->requests, IBV_WC_RECV_RDMA_WITH_IMM, 10);
	settle();
}

SCENARIO(one_event_for_each_request)
{
	start(IBV_QPT_RC);
	exchange(a, 10);
	want_quiet(b);

	MUST(ibv_req_notify_cq(b->cq, 0));
	want_quiet(b);
	exchange(a, 10);
	want_cq_event(b);
	exchange(a, 10);
	want_quiet(b);
}

SCENARIO(solicited_events)
{
	start(IBV_QPT_RC);
	MUST(ibv_req_notify_cq(b->cq, 1));
	exchange(a, 10);
	want_quiet(b);

	receive(b, 10);
	prepare(a, IBV_WR_SEND, 10)->send_flags |= IBV_SEND_SOLICITED;
	post_done(a, IBV_WC_SEND, 0);
	want_cq_event(b);
	want_done(b, 2, IBV_WC_RECV, 10);
}

SCENARIO(errors_count_as_solicited)
{
	start(IBV_QPT_RC);
	MUST(ibv_req_notify_cq(a->cq, 1));
	prepare(a, IBV_WR_SEND, 10)->sg_list->lkey = BAD_KEY;
	post_error(a, IBV_WC_LOC_PROT_ERR);
	want_cq_event(a);
}

SCENARIO(wider_request_stands)
{
	start(IBV_QPT_RC);
	MUST(ibv_req_notify_cq(b->cq, 0));
	MUST(ibv_req_notify_cq(b->cq, 1));
	exchange(a, 10);
	want_cq_event(b);
}

/* An entry that has not been polled raises an event, but only one. */
SCENARIO(armed_while_not_empty)
{
	start(IBV_QPT_RC);
	write_unpolled(1);
	MUST(ibv_req_notify_cq(a->cq, 0));
	want_cq_event(a);

	MUST(ibv_req_notify_cq(a->cq, 0));
	settle();
	want_writes(1, 1);
	want_quiet(a);
}

SCENARIO(moderation)
{
	struct ibv_modify_cq_attr attr = {
		.attr_mask = IBV_CQ_ATTR_MODERATE,
		.moderate = { .cq_count = 100, .cq_period = 4000 },
	};
	u64 posted;

	start(IBV_QPT_RC);
	WANT(ibv_modify_cq(a->cq, &attr), 0);
	MUST(ibv_req_notify_cq(a->cq, 0));
	posted = now_ns();
	submit(a, IBV_WR_RDMA_WRITE, 10);
	readable(a->channel->fd);
	WANT(now_ns() - posted >= 4000000, true);
	want_cq_event(a);
}

SCENARIO(resize_cq)
{
	settings.cq_depth = 8;
	settings.init.cap.max_send_wr = 64;
	start(IBV_QPT_RC);
	write_unpolled(7);
	want_writes(1, 3);
	write_unpolled(3);

	WANT(ibv_resize_cq(a->cq, 200), 0);
	WANT(a->cq->cqe >= 200, true);
	write_unpolled(30);
	WANT(ibv_resize_cq(a->cq, 4), EINVAL);
	want_writes(4, 37);
	WANT(ibv_resize_cq(a->cq, 4), 0);
	want_writes(38, 40);
	exchange(a, 10);
	want_quiet(a);
}

SCENARIO(overrun)
{
	settings.cq_depth = 4;
	start(IBV_QPT_RC);
	for (int i = 0; i < 16; i++)
		submit(a, IBV_WR_RDMA_WRITE, 10);
	want_event(a, IBV_EVENT_CQ_ERR);
	want_event(a, IBV_EVENT_QP_FATAL);
	want_state(a, IBV_QPS_ERR);
}

static struct ibv_cq_ex *start_extended(struct ibv_cq_init_attr_ex attr)
{
	struct ibv_cq_ex *cq = MADE(ibv_create_cq_ex(host(0)->context, &attr));

	make_ends();
	a->cq = ibv_cq_ex_to_cq(cq);
	start(IBV_QPT_RC);
	return cq;
}

SCENARIO(overrun_ignored)
{
	start_extended((struct ibv_cq_init_attr_ex){
		.cqe = 4,
		.comp_mask = IBV_CQ_INIT_ATTR_MASK_FLAGS,
		.flags = IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN,
	});
	write_unpolled(14);
	/* The answer to this comes after the acknowledgements. */
	prepare(b, IBV_WR_RDMA_READ, 10);
	post_done(b, IBV_WC_RDMA_READ, 10);
	want_writes(11, 14);
	want_quiet(a);
	want_state(a, IBV_QPS_RTS);
}

static u64 card_clock(void)
{
	struct ibv_values_ex values = { .comp_mask =
						IBV_VALUES_MASK_RAW_CLOCK };

	MUST(ibv_query_rt_values_ex(host(0)->context, &values));
	return values.raw_clock.tv_sec * 1000000000ULL +
	       values.raw_clock.tv_nsec;
}

SCENARIO(timestamps)
{
	struct ibv_cq_ex *cq = start_extended((struct ibv_cq_init_attr_ex){
		.cqe = 4,
		.wc_flags = IBV_WC_EX_WITH_BYTE_LEN |
			    IBV_WC_EX_WITH_COMPLETION_TIMESTAMP |
			    IBV_WC_EX_WITH_COMPLETION_TIMESTAMP_WALLCLOCK,
	});
	struct ibv_poll_cq_attr attr = {};
	u64 earlier = card_clock(), stamp;
	s64 age;
	int err;

	submit(a, IBV_WR_RDMA_READ, 10);
	for (u64 until = deadline();
	     (err = ibv_start_poll(cq, &attr)) && before(until);)
		;
	WANT(err, 0);
	WANT(ibv_wc_read_opcode(cq), IBV_WC_RDMA_READ);
	WANT(ibv_wc_read_byte_len(cq), 10);
	stamp = ibv_wc_read_completion_ts(cq);
	age = time(NULL) -
	      (s64)(ibv_wc_read_completion_wallclock_ns(cq) / 1000000000);
	WANT(ibv_next_poll(cq), ENOENT);
	ibv_end_poll(cq);
	WANT(earlier <= stamp && stamp <= card_clock(), true);
	WANT(llabs(age) < 30, true);
}

/* A destroyed QP's completions go with it, and the others keep their order. */
SCENARIO(destroy_purges)
{
	struct end *other = new_end(host(0));

	start(IBV_QPT_RC);
	other->cq = a->cq;
	other->requests = 100;
	add_qp(other, IBV_QPT_RC);
	other->peer = new_end(host(1));
	add_qp(other->peer, IBV_QPT_RC);
	connect_ends(other, other->peer);
	for (int i = 0; i < 3; i++) {
		submit(other, IBV_WR_RDMA_WRITE, 10);
		write_unpolled(2);
	}

	MUST(ibv_destroy_qp(other->qp));
	want_writes(1, 6);
	want_quiet(a);
}

SCENARIO(thread_domain)
{
	struct ibv_context *context = host(0)->context;
	struct ibv_td_init_attr td_attr = {};
	struct ibv_parent_domain_init_attr attr = {
		.pd = host(0)->pd,
		.td = MADE(ibv_alloc_td(context, &td_attr)),
	};
	struct ibv_pd *parent = MADE(ibv_alloc_parent_domain(context, &attr));

	host(0)->pd = parent;
	start_extended((struct ibv_cq_init_attr_ex){
		.cqe = 4,
		.comp_mask = IBV_CQ_INIT_ATTR_MASK_PD,
		.parent_domain = parent,
	});
	exchange(a, 2000);
	exchange(b, 2000);

	WANT(ibv_dealloc_td(attr.td), EBUSY);
	MUST(ibv_destroy_qp(a->qp));
	MUST(ibv_dereg_mr(a->mr));
	WANT(ibv_dealloc_pd(parent), EBUSY);
	MUST(ibv_destroy_cq(a->cq));
	WANT(ibv_dealloc_pd(attr.pd), EBUSY);
	WANT(ibv_dealloc_pd(parent), 0);
	WANT(ibv_dealloc_td(attr.td), 0);
	WANT(ibv_dealloc_pd(attr.pd), 0);
}

static unsigned int completions[THREADS * ADDS];

/* Posts one request, then takes one completion, whosever it is. */
static void *add_ones(void *counts)
{
	struct ibv_send_wr *bad, wr = a->wr;
	struct ibv_wc wc;

	for (int i = 0; i < ADDS; i++) {
		wr.wr_id = (unsigned int *)counts - completions + i;
		MUST(ibv_post_send(a->qp, &wr, &bad));
		while (!ibv_poll_cq(a->cq, 1, &wc))
			sched_yield();
		if (!wc.status)
			__atomic_add_fetch(&completions[wc.wr_id], 1,
					   __ATOMIC_RELAXED);
	}
	return NULL;
}

SCENARIO(threads_share_a_qp)
{
	pthread_t threads[THREADS];
	int once = 0;

	start(IBV_QPT_RC);
	*(s64 *)b->memory = 0;
	prepare(a, IBV_WR_ATOMIC_FETCH_AND_ADD, 8)->wr.atomic.compare_add = 1;
	for (size_t i = 0; i < THREADS; i++)
		MUST(pthread_create(&threads[i], NULL, add_ones,
				    &completions[i * ADDS]));
	for (size_t i = 0; i < THREADS; i++)
		MUST(pthread_join(threads[i], NULL));

	for (size_t i = 0; i < ARRAY_SIZE(completions); i++)
		once += completions[i] == 1;
	WANT(once, ARRAY_SIZE(completions));
	WANT(*(s64 *)b->memory, ARRAY_SIZE(completions));
}

int main(int argc, char **argv)
{
	return run_scenarios(argc, argv);
}
