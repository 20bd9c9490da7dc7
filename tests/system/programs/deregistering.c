// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Takes a region away in the middle of its traffic, on a fabric that is slow,
 * and uses the memory for something else at once.
 */
#include <unistd.h>

#include "lib/end.h"

#define MESSAGES 16
#define REUSED 0x5a

static bool has_arrived(struct end *sink, u8 first)
{
	return READ_ONCE(sink->memory[0]) != first;
}

/* Returns the status of the first request that fails. */
static enum ibv_wc_status drain(void)
{
	enum ibv_wc_status first = IBV_WC_SUCCESS;
	struct ibv_wc wc;
	int left = MESSAGES;

	for (u64 end = deadline(); left && before(end); usleep(1000))
		for (; ibv_poll_cq(a->cq, 1, &wc) == 1; left--)
			first = first ?: wc.status;
	WANT(left, 0);
	return first;
}

static void take_away(enum ibv_wr_opcode opcode, struct end **loser,
		      enum ibv_wc_status status)
{
	struct end *source, *sink;
	u8 first, reused[16];

	start(IBV_QPT_RC);
	sink = opcode == IBV_WR_RDMA_READ ? a : b;
	source = sink->peer;
	first = sink->memory[0];
	for (int i = 0; i < MESSAGES; i++) {
		receive(b, END_MEMORY);
		submit(a, opcode, END_MEMORY);
	}
	for (u64 end = deadline(); !has_arrived(sink, first) && before(end);)
		usleep(1000);
	WANT(has_arrived(sink, first), true);

	MUST(ibv_dereg_mr((*loser)->mr));
	memset((*loser)->memory, REUSED, END_MEMORY);
	WANT(drain(), status);
	settle();

	memset(reused, REUSED, sizeof(reused));
	if (*loser == source)
		WANT(!memmem(sink->memory, END_MEMORY, reused, sizeof(reused)),
		     true);
	else
		WANT(sink->memory[0] == REUSED &&
			     !memcmp(sink->memory, sink->memory + 1,
				     END_MEMORY - 1),
		     true);
}

SCENARIO(under_a_send)
{
	take_away(IBV_WR_SEND, &a, IBV_WC_LOC_PROT_ERR);
}

SCENARIO(under_a_receive)
{
	take_away(IBV_WR_SEND, &b, IBV_WC_REM_OP_ERR);
}

SCENARIO(the_source_of_a_write)
{
	take_away(IBV_WR_RDMA_WRITE, &a, IBV_WC_LOC_PROT_ERR);
}

SCENARIO(the_target_of_a_write)
{
	take_away(IBV_WR_RDMA_WRITE, &b, IBV_WC_REM_ACCESS_ERR);
}

SCENARIO(the_source_of_a_read)
{
	take_away(IBV_WR_RDMA_READ, &b, IBV_WC_REM_ACCESS_ERR);
}

SCENARIO(the_target_of_a_read)
{
	take_away(IBV_WR_RDMA_READ, &a, IBV_WC_LOC_PROT_ERR);
}

int main(int argc, char **argv)
{
	return run_scenarios(argc, argv);
}
