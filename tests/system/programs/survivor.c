// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Busy programs: the test takes their second card away, or kills them. */
#include "lib/end.h"

static void busy_until_fatal(void)
{
	bool in_flight = false;
	struct ibv_wc wc;

	puts("busy");
	for (;;) {
		if (!in_flight)
			submit(a, IBV_WR_RDMA_WRITE, END_MEMORY);
		in_flight = ibv_poll_cq(a->cq, 1, &wc) == 0;
		/* The ports' events on the way to the end do not count. */
		if (readable(b->host->context->async_fd)) {
			struct ibv_async_event event;

			MUST(ibv_get_async_event(b->host->context, &event));
			ibv_ack_async_event(&event);
			if (event.event_type == IBV_EVENT_DEVICE_FATAL)
				return;
		}
	}
}

SCENARIO(outlive_the_card)
{
	start(IBV_QPT_RC);
	receive(b, 100);
	busy_until_fatal();

	want_error(b, 1, IBV_WC_WR_FLUSH_ERR);
	submit(b, IBV_WR_SEND, 100);
	want_error(b, 2, IBV_WC_WR_FLUSH_ERR);

	WANT(ibv_destroy_qp(b->qp), 0);
	WANT(ibv_destroy_cq(b->cq), 0);
	WANT(ibv_dereg_mr(b->mr), 0);
}

SCENARIO(wait_for_the_end)
{
	make_ends();
	puts("busy");
	want_event(b, IBV_EVENT_DEVICE_FATAL);
}

/* Spends its time in verbs, and leaves work in flight at each destroy. */
SCENARIO(churn)
{
	/* DMA debugging warns of a page that is registered twice. */
	void *memory = MADE(aligned_alloc(4096, END_MEMORY));

	start(IBV_QPT_RC);
	puts("busy");
	for (;;) {
		struct ibv_pd *pd = MADE(ibv_alloc_pd(b->host->context));
		struct ibv_mr *mr =
			MADE(ibv_reg_mr(pd, memory, END_MEMORY, ALL_ACCESS));
		struct ibv_cq *cq = MADE(
			ibv_create_cq(b->host->context, 100, NULL, NULL, 0));

		submit(a, IBV_WR_RDMA_WRITE, END_MEMORY);
		MUST(ibv_destroy_qp(b->qp));
		MUST(ibv_destroy_qp(a->qp));
		MUST(ibv_destroy_cq(cq));
		MUST(ibv_dereg_mr(mr));
		MUST(ibv_dealloc_pd(pd));
		add_qp(a, IBV_QPT_RC);
		add_qp(b, IBV_QPT_RC);
		connect_ends(a, b);
	}
}

int main(int argc, char **argv)
{
	/* Or libibverbs passes on the kernel's EIO for a device that is gone. */
	setenv("RDMAV_ALLOW_DISASSOC_DESTROY", "1", 1);
	return run_scenarios(argc, argv);
}
