// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Each verb, with the first thing failing that can, then the second, and so on.
 * The test chooses what can: commands, or allocations as well. No port need be
 * active.
 */
#include <fcntl.h>
#include <unistd.h>

#include "lib/eec.h"

/* Pages that are enough apart for a list beyond the command's own */
#define PIECES 64
#define MULTICAST_LID 0xc001

static const union ibv_gid group = { .raw = { 0xff, 0x12, [15] = 1 } };
static unsigned int refusals;
static long pinned_before;
static int fail_nth;

static long pinned(void)
{
	char text[4096] = {};
	int fd = open("/proc/self/status", O_RDONLY);

	MUST(-(read(fd, text, sizeof(text) - 1) <= 0));
	close(fd);
	return strtol(MADE(strstr(text, "VmPin:")) + strlen("VmPin:"), NULL, 0);
}

static void arm(unsigned int n)
{
	char text[16];

	if (!fail_nth)
		fail_nth = open("/proc/thread-self/fail-nth", O_RDWR);
	MUST(-(write(fail_nth, text, sprintf(text, "%u", n)) < 0));
}

/* Returns whether the fault has struck. */
static bool disarm(void)
{
	char text[16] = {};

	MUST(-(pread(fail_nth, text, sizeof(text) - 1, 0) < 0));
	arm(0);
	return text[0] == '0';
}

/* Returns whether there is a further point at which the verb can fail. */
static bool judge(const char *verb, bool succeeded)
{
	int err = errno;
	bool struck = disarm();

	if (!succeeded && !struck)
		give_up(verb, err);
	if (!succeeded && pinned() != pinned_before)
		observe(verb, "leaves memory pinned", "nothing left");
	refusals += !succeeded;
	return struck;
}

/* Ends with the verb done. It may get round a fault; then it is undone. */
#define SWEEP(succeeds, undo)                     \
	for (unsigned int n = 1;; n++) {          \
		bool succeeded;                   \
		pinned_before = pinned();         \
		arm(n);                           \
		succeeded = (succeeds);           \
		if (!judge(#succeeds, succeeded)) \
			break;                    \
		if (succeeded)                    \
			MUST(undo);               \
	}
#define SWEEP_MAKING(object, call, destroy) \
	SWEEP((object) = (call), destroy(object))
#define SWEEP_CALLING(call) SWEEP(!(call), 0)

static void conclude(void)
{
	printf("%u refusals\n", refusals);
}

static void make_loop(void)
{
	host(0)->lid = 1;
	a = new_end(host(0));
	a->peer = a;
}

SCENARIO(contexts)
{
	struct ibv_device *device = host(0)->context->device;
	struct ibv_values_ex clock = { .comp_mask = IBV_VALUES_MASK_RAW_CLOCK };
	struct ibv_device_attr_ex device_attr;
	struct ibv_port_attr port_attr;
	struct ibv_context *context;

	SWEEP_MAKING(context, ibv_open_device(device), ibv_close_device);
	SWEEP_CALLING(ibv_query_device_ex(context, NULL, &device_attr));
	SWEEP_CALLING(ibv_query_port(context, 1, &port_attr));
	SWEEP_CALLING(ibv_query_rt_values_ex(context, &clock));
	conclude();
}

SCENARIO(memory)
{
	struct ibv_ah_attr path = { .dlid = 1, .port_num = 1 };
	struct ibv_context *context = host(0)->context;
	size_t size = PIECES * 4096UL;
	u8 *memory = MADE(valloc(size));
	struct ibv_pd *pd;
	struct ibv_mr *mr;
	struct ibv_mw *mw;
	struct ibv_ah *ah;

	memset(memory, 1, size);
	SWEEP_MAKING(pd, ibv_alloc_pd(context), ibv_dealloc_pd);
	SWEEP_MAKING(ah, ibv_create_ah(pd, &path), ibv_destroy_ah);
	SWEEP_MAKING(mr, ibv_reg_mr(pd, memory, size, ALL_ACCESS),
		     ibv_dereg_mr);
	SWEEP_MAKING(mw, ibv_alloc_mw(pd, IBV_MW_TYPE_1), ibv_dealloc_mw);
	SWEEP_MAKING(mw, ibv_alloc_mw(pd, IBV_MW_TYPE_2), ibv_dealloc_mw);
	conclude();
}

SCENARIO(queues)
{
	struct ibv_srq_init_attr init = { .attr = { 8, 1, 0 } };
	struct ibv_modify_cq_attr moderation = { IBV_CQ_ATTR_MODERATE,
						 { 2, 9 } };
	struct ibv_srq_attr larger = { .max_wr = 600, .srq_limit = 4 }, now;
	struct ibv_context *context = host(0)->context;
	struct ibv_srq *srq;
	struct ibv_cq *cq;

	SWEEP_MAKING(cq, ibv_create_cq(context, 8, NULL, NULL, 0),
		     ibv_destroy_cq);
	SWEEP(!ibv_resize_cq(cq, 600), ibv_resize_cq(cq, 8));
	SWEEP_CALLING(ibv_modify_cq(cq, &moderation));

	SWEEP_MAKING(srq, ibv_create_srq(host(0)->pd, &init), ibv_destroy_srq);
	SWEEP(!ibv_modify_srq(srq, &larger, IBV_SRQ_MAX_WR),
	      ibv_modify_srq(srq, &init.attr, IBV_SRQ_MAX_WR));
	SWEEP_CALLING(ibv_modify_srq(srq, &larger, IBV_SRQ_LIMIT));
	SWEEP_CALLING(ibv_query_srq(srq, &now));
	conclude();
}

static int go_back(enum ibv_qp_state state)
{
	MUST(set_state(a, IBV_QPS_RESET));
	advance(a, state);
	return 0;
}

static void sweep_qp(enum ibv_qp_type type)
{
	struct ibv_qp_init_attr_ex init = init_attr(a, type);
	struct ibv_qp_init_attr made_with;
	struct ibv_qp_attr attr;

	SWEEP_MAKING(a->qp, ibv_create_qp_ex(a->host->context, &init),
		     ibv_destroy_qp);
	for (int state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++)
		SWEEP(!try_step(a), go_back(state - 1));
	SWEEP_CALLING(ibv_query_qp(a->qp, &attr, IBV_QP_STATE, &made_with));
	WANT(attr.qp_state, IBV_QPS_RTS);
}

SCENARIO(queue_pairs)
{
	make_loop();
	sweep_qp(IBV_QPT_RC);
	add_srq(a, 8);
	sweep_qp(IBV_QPT_UD);
	SWEEP(!ibv_attach_mcast(a->qp, &group, MULTICAST_LID),
	      ibv_detach_mcast(a->qp, &group, MULTICAST_LID));
	conclude();
}

static struct ibv_xrcd *open_xrcd(void)
{
	struct ibv_xrcd_init_attr attr = {
		.comp_mask = IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS,
		.fd = -1,
		.oflags = O_CREAT,
	};

	return ibv_open_xrcd(host(0)->context, &attr);
}

SCENARIO(xrc)
{
	struct ibv_context *context = host(0)->context;
	struct ibv_srq_init_attr_ex srq_attr = {
		.attr = { 8, 1, 0 },
		.comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_XRCD |
			     IBV_SRQ_INIT_ATTR_CQ | IBV_SRQ_INIT_ATTR_PD,
		.srq_type = IBV_SRQT_XRC,
		.pd = host(0)->pd,
		.cq = MADE(ibv_create_cq(context, 8, NULL, NULL, 0)),
	};
	struct ibv_srq *srq;

	SWEEP_MAKING(srq_attr.xrcd, open_xrcd(), ibv_close_xrcd);
	SWEEP_MAKING(srq, ibv_create_srq_ex(context, &srq_attr),
		     ibv_destroy_srq);
	conclude();
}

/* For commands only: if its own allocation fails, Linux 6.12 leaks the domain. */
SCENARIO(xrc_target)
{
	struct ibv_qp_init_attr_ex attr = {
		.qp_type = IBV_QPT_XRC_RECV,
		.comp_mask = IBV_QP_INIT_ATTR_XRCD,
		.xrcd = MADE(open_xrcd()),
	};
	struct ibv_qp *qp;

	SWEEP_MAKING(qp, ibv_create_qp_ex(host(0)->context, &attr),
		     ibv_destroy_qp);
	WANT(refusals, 1);
}

SCENARIO(reliable_datagram)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_INIT, .port_num = 1 };
	struct ibv_context *context = host(0)->context;
	struct weftdv_eec_init_attr eec_attr = {};
	struct weftdv_qp_init_attr rd = {};
	struct ibv_qp_init_attr_ex init;
	struct weftdv_eec *eec;

	make_loop();
	SWEEP_MAKING(rd.rdd, weftdv_alloc_rdd(context), weftdv_dealloc_rdd);
	eec_attr.rdd = rd.rdd;
	SWEEP_MAKING(eec, weftdv_create_eec(context, &eec_attr),
		     weftdv_destroy_eec);
	SWEEP_CALLING(weftdv_modify_eec(eec, &attr, INIT_MASK));
	SWEEP_CALLING(weftdv_query_eec(eec, &attr));
	init = init_attr(a, IBV_QPT_DRIVER);
	SWEEP_MAKING(a->qp, weftdv_create_qp(context, &init, &rd),
		     ibv_destroy_qp);

	/* No failure may have left the domain with a user. */
	MUST(ibv_destroy_qp(a->qp));
	MUST(weftdv_destroy_eec(eec));
	WANT(weftdv_dealloc_rdd(rd.rdd), 0);
	conclude();
}

/* The second command makes the new region, when the old one is gone. */
SCENARIO(registering_again)
{
	long before = (host(0), pinned());
	u8 *memory = MADE(valloc(2 * 4096UL));
	struct ibv_mr *mr = MADE(ibv_reg_mr(host(0)->pd, memory, 4096, 0));

	arm(2);
	WANT(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL,
			  memory + 4096, 4096, 0),
	     IBV_REREG_MR_ERR_CMD);
	WANT(ibv_dereg_mr(mr), 0);
	WANT(pinned() - before, 0);
}

/* These cannot fail, so a card that refuses their command is given up. */
#define COSTS_THE_CARD(name, make, call)                  \
	SCENARIO(name)                                    \
	{                                                 \
		__auto_type object = (make_loop(), make); \
		arm(1);                                   \
		WANT(call, 0);                            \
		want_event(a, IBV_EVENT_DEVICE_FATAL);    \
	}

static struct ibv_qp *running_qp(void)
{
	add_qp(a, IBV_QPT_RC);
	advance(a, IBV_QPS_RTS);
	return a->qp;
}

static struct ibv_qp *attached_qp(void)
{
	add_qp(a, IBV_QPT_UD);
	advance(a, IBV_QPS_INIT);
	MUST(ibv_attach_mcast(a->qp, &group, MULTICAST_LID));
	return a->qp;
}

/* The core's first command only asks for the QP's port. */
SCENARIO(detach_qp)
{
	make_loop();
	attached_qp();
	arm(2);
	WANT(ibv_detach_mcast(a->qp, &group, MULTICAST_LID), 0);
	want_event(a, IBV_EVENT_DEVICE_FATAL);
	WANT(ibv_destroy_qp(a->qp), 0);
}

COSTS_THE_CARD(stop_qp, (running_qp(), a), set_state(object, IBV_QPS_ERR))
COSTS_THE_CARD(destroy_qp, running_qp(), ibv_destroy_qp(object))
COSTS_THE_CARD(destroy_cq, a->cq, ibv_destroy_cq(object))
COSTS_THE_CARD(destroy_srq, (add_srq(a, 8), a->srq), ibv_destroy_srq(object))
COSTS_THE_CARD(destroy_mr, a->mr, ibv_dereg_mr(object))
COSTS_THE_CARD(destroy_mw, MADE(ibv_alloc_mw(a->host->pd, IBV_MW_TYPE_1)),
	       ibv_dealloc_mw(object))
COSTS_THE_CARD(destroy_eec, new_eec(a->host), weftdv_destroy_eec(object))
COSTS_THE_CARD(destroy_context, MADE(ibv_open_device(a->host->context->device)),
	       ibv_close_device(object))

int main(int argc, char **argv)
{
	return run_scenarios(argc, argv);
}
