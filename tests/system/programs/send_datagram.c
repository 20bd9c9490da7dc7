// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* send_datagram DEVICE LID QPN QKEY: sends 256 zeros from a UD QP of port 1. */
#include <err.h>
#include <infiniband/verbs.h>
#include <stdlib.h>
#include <string.h>

static void *need(void *object)
{
	if (!object)
		err(1, "a verb failed");
	return object;
}

static struct ibv_qp *make_qp(const char *name)
{
	static const int masks[] = {
		[IBV_QPS_INIT] = IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY,
		[IBV_QPS_RTS] = IBV_QP_SQ_PSN,
	};
	struct ibv_device **device = need(ibv_get_device_list(NULL));
	struct ibv_qp_init_attr init = {
		.cap = { .max_send_wr = 1,
			 .max_send_sge = 1,
			 .max_inline_data = 256 },
		.qp_type = IBV_QPT_UD,
		.sq_sig_all = 1,
	};
	struct ibv_qp_attr attr = { .port_num = 1 };
	struct ibv_context *context;
	struct ibv_qp *qp;

	while (*device && strcmp((*device)->name, name) != 0)
		device++;
	context = need(ibv_open_device(need(*device)));
	init.send_cq = need(ibv_create_cq(context, 1, NULL, NULL, 0));
	init.recv_cq = init.send_cq;
	qp = need(ibv_create_qp(need(ibv_alloc_pd(context)), &init));
	while (attr.qp_state++ < IBV_QPS_RTS)
		if (ibv_modify_qp(qp, &attr,
				  IBV_QP_STATE | masks[attr.qp_state]))
			errx(1, "cannot modify the QP");
	return qp;
}

int main(int argc, char **argv)
{
	static char zeros[256];
	struct ibv_sge sge = { (uintptr_t)zeros, sizeof(zeros), 0 };
	struct ibv_send_wr *bad, wr = {
		.sg_list = &sge,
		.num_sge = 1,
		.opcode = IBV_WR_SEND,
		.send_flags = IBV_SEND_INLINE,
	};
	struct ibv_ah_attr path = { .port_num = 1 };
	struct ibv_qp *qp;
	struct ibv_wc wc;

	if (argc != 5)
		errx(2, "usage: send_datagram DEVICE LID QPN QKEY");
	qp = make_qp(argv[1]);
	path.dlid = strtoul(argv[2], NULL, 0);
	wr.wr.ud.ah = need(ibv_create_ah(qp->pd, &path));
	wr.wr.ud.remote_qpn = strtoul(argv[3], NULL, 0);
	wr.wr.ud.remote_qkey = strtoul(argv[4], NULL, 0);
	if (ibv_post_send(qp, &wr, &bad))
		errx(1, "cannot send");
	while (!ibv_poll_cq(qp->send_cq, 1, &wc))
		;
	return wc.status != IBV_WC_SUCCESS;
}
