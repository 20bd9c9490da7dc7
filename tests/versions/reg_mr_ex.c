// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Writes between two regions of ibv_reg_mr_ex(), which rdma-core 59 has added. */
#include <err.h>
#include <errno.h>
#include <infiniband/verbs.h>
#include <stdbool.h>
#include <stdio.h>

#define IOVA 0x70000000

static void must(bool success)
{
	if (!success)
		err(1, "a verb failed");
}

static struct ibv_qp *looped_qp(struct ibv_pd *pd)
{
	static const int masks[] = {
		[IBV_QPS_INIT] = IBV_QP_PKEY_INDEX | IBV_QP_PORT |
				 IBV_QP_ACCESS_FLAGS,
		[IBV_QPS_RTR] = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
				IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC |
				IBV_QP_MIN_RNR_TIMER,
		[IBV_QPS_RTS] = IBV_QP_SQ_PSN | IBV_QP_TIMEOUT |
				IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
				IBV_QP_MAX_QP_RD_ATOMIC,
	};
	struct ibv_cq *cq = ibv_create_cq(pd->context, 1, NULL, NULL, 0);
	struct ibv_qp_init_attr init = {
		.send_cq = cq,
		.recv_cq = cq,
		.cap = { .max_send_wr = 1, .max_send_sge = 1 },
		.qp_type = IBV_QPT_RC,
		.sq_sig_all = 1,
	};
	struct ibv_qp_attr attr = {
		.path_mtu = IBV_MTU_1024,
		.qp_access_flags = IBV_ACCESS_REMOTE_WRITE,
		.ah_attr.port_num = 1,
		.port_num = 1,
	};
	struct ibv_qp *qp = ibv_create_qp(pd, &init);
	struct ibv_port_attr port;

	must(qp && !ibv_query_port(pd->context, 1, &port));
	attr.dest_qp_num = qp->qp_num;
	attr.ah_attr.dlid = port.lid;
	while (attr.qp_state++ < IBV_QPS_RTS)
		must(!ibv_modify_qp(qp, &attr,
				    IBV_QP_STATE | masks[attr.qp_state]));
	return qp;
}

int main(void)
{
	static char from[4096] __attribute__((aligned(4096))) = "arrived";
	static char to[4096] __attribute__((aligned(4096)));
	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct ibv_pd *pd = ibv_alloc_pd(ibv_open_device(devices[0]));
	struct ibv_mr_init_attr attr = {
		.length = sizeof(from),
		.access = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE,
		.comp_mask = IBV_REG_MR_MASK_ADDR,
		.addr = from,
		.iova = IOVA,
	};
	struct ibv_sge sge = { (uintptr_t)from, sizeof(from) };
	struct ibv_send_wr *bad, wr = {
		.sg_list = &sge,
		.num_sge = 1,
		.opcode = IBV_WR_RDMA_WRITE,
		.wr.rdma.remote_addr = IOVA,
	};
	struct ibv_qp *qp = looped_qp(pd);
	struct ibv_mr *source, *target;
	struct ibv_wc wc;

	source = ibv_reg_mr_ex(pd, &attr);
	attr.addr = to;
	attr.comp_mask |= IBV_REG_MR_MASK_IOVA;
	target = ibv_reg_mr_ex(pd, &attr);
	must(source && target);
	attr.comp_mask = IBV_REG_MR_MASK_FD | IBV_REG_MR_MASK_FD_OFFSET |
			 IBV_REG_MR_MASK_IOVA;
	must(!ibv_reg_mr_ex(pd, &attr) && errno == EOPNOTSUPP);

	sge.lkey = source->lkey;
	wr.wr.rdma.rkey = target->rkey;
	must(!ibv_post_send(qp, &wr, &bad));
	while (!ibv_poll_cq(qp->send_cq, 1, &wc))
		;
	must(!ibv_dereg_mr(source) && !ibv_dereg_mr(target));
	printf("%s: %s\n", ibv_wc_status_str(wc.status), to);
	return 0;
}
