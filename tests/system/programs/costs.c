// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* For the benchmarks: each scenario prints the nanoseconds that it measured. */
#include "lib/end.h"

#define GIB (1UL << 30)
#define CONNECTIONS 200

/* In halves, because Soft-RoCE refuses a region of 1 GiB. */
SCENARIO(registration)
{
	u8 *memory = memset(MADE(malloc(GIB)), 1, GIB);
	struct ibv_pd *pd = host(0)->pd;
	u64 start_ns = now_ns();

	MADE(ibv_reg_mr(pd, memory, GIB / 2, ALL_ACCESS));
	MADE(ibv_reg_mr(pd, memory + GIB / 2, GIB / 2, ALL_ACCESS));
	printf("%llu\n", now_ns() - start_ns);
}

/* From nothing to RTS, towards a QP that is there already. */
SCENARIO(connection)
{
	u64 start_ns;

	start(IBV_QPT_RC);
	start_ns = now_ns();
	for (int i = 0; i < CONNECTIONS; i++) {
		add_qp(a, IBV_QPT_RC);
		advance(a, IBV_QPS_RTS);
	}
	printf("%llu\n", (now_ns() - start_ns) / CONNECTIONS);
}

int main(int argc, char **argv)
{
	return run_scenarios(argc, argv);
}
