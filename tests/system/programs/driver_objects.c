// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Objects to look at, and the limits that the kernel puts on a user. */
#include <sys/resource.h>
#include <unistd.h>

#include <infiniband/weftdv.h>

#include "lib/end.h"

#define MIB (1UL << 20)

/* Keeps what has been made, for the test to look at. */
static void hold(void)
{
	puts("holding");
	pause();
}

SCENARIO(one_of_each)
{
	make_ends();
	add_srq(a, 16);
	start(IBV_QPT_RC);
	exchange(b, 1000);
	printf("qpn %u pid %d\n", a->qp->qp_num, getpid());
	hold();
}

/* The test runs this without the right to lock memory at will. */
SCENARIO(locked_memory)
{
	struct rlimit limit = { MIB, MIB };
	void *memory = MADE(malloc(2 * MIB));
	struct ibv_context *context = host(0)->context;

	MUST(setrlimit(RLIMIT_MEMLOCK, &limit));
	WANT_REFUSAL(ibv_reg_mr(host(0)->pd, memory, 2 * MIB, 0), ENOMEM);
	WANT_REFUSAL(ibv_create_cq(context, 2 * MIB / 64, NULL, NULL, 0),
		     ENOMEM);

	/* What is refused, or given back, does not count. */
	for (int i = 0; i < 4; i++)
		MUST(ibv_dereg_mr(
			MADE(ibv_reg_mr(host(0)->pd, memory, MIB / 2, 0))));
}

/* The test allows ten objects. Opening the card has made a PD. */
SCENARIO(cgroup_limit)
{
	struct ibv_context *context = host(0)->context;
	struct weftdv_eec_init_attr init = {
		.rdd = MADE(weftdv_alloc_rdd(context)),
	};
	int made = 2;

	while (made < 100 && weftdv_create_eec(context, &init))
		made++;
	WANT(made, 10);
	WANT_REFUSAL(ibv_create_cq(context, 1, NULL, NULL, 0), EAGAIN);
}

int main(int argc, char **argv)
{
	return run_scenarios(argc, argv);
}
