// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Writes between two regions of ibv_reg_mr_ex(), which rdma-core 59 has added. */
#include "system/programs/lib/end.h"

#define IOVA 0x70000000
#define SIZE 4096

SCENARIO(extended_regions)
{
	struct ibv_mr_init_attr attr = {
		.length = SIZE,
		.access = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE,
		.comp_mask = IBV_REG_MR_MASK_ADDR,
		.iova = IOVA,
	};
	struct ibv_mr *source, *target;

	start(IBV_QPT_RC);
	attr.addr = memcpy(a->memory, "arrived", sizeof("arrived"));
	source = MADE(ibv_reg_mr_ex(a->host->pd, &attr));
	attr.addr = b->memory;
	attr.comp_mask |= IBV_REG_MR_MASK_IOVA;
	target = MADE(ibv_reg_mr_ex(b->host->pd, &attr));
	attr.comp_mask = IBV_REG_MR_MASK_FD | IBV_REG_MR_MASK_FD_OFFSET |
			 IBV_REG_MR_MASK_IOVA;
	WANT_REFUSAL(ibv_reg_mr_ex(b->host->pd, &attr), EOPNOTSUPP);

	prepare(a, IBV_WR_RDMA_WRITE, SIZE);
	a->sges[0].lkey = source->lkey;
	a->wr.wr.rdma.rkey = target->rkey;
	a->wr.wr.rdma.remote_addr = IOVA;
	post_done(a, IBV_WC_RDMA_WRITE, SIZE);
	MUST(ibv_dereg_mr(source));
	MUST(ibv_dereg_mr(target));
	printf("%s: %s\n", ibv_wc_status_str(a->wc.status), b->memory);
}

int main(int argc, char **argv)
{
	return run_scenarios(argc, argv);
}
