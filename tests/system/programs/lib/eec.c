// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Reliable Datagram's domains and EE contexts. */
#include "eec.h"

struct weftdv_rdd *domain(struct host *on)
{
	static struct weftdv_rdd *domains[MAX_HOSTS];
	struct weftdv_rdd **rdd = &domains[on->name - 'A'];

	if (!*rdd)
		*rdd = MADE(weftdv_alloc_rdd(on->context));
	return *rdd;
}

struct weftdv_eec *new_eec(struct host *on)
{
	struct weftdv_eec_init_attr attr = {
		.rdd = domain(on),
		.eec_context = on,
	};

	return MADE(weftdv_create_eec(on->context, &attr));
}

void connect_eec(struct weftdv_eec *eec, struct weftdv_eec *remote,
		 enum ibv_qp_state state)
{
	struct ibv_qp_attr attr = settings.attr;
	const int masks[] = {
		[IBV_QPS_INIT] = INIT_MASK,
		[IBV_QPS_RTR] = PATH_MASK | IBV_QP_MAX_DEST_RD_ATOMIC,
		[IBV_QPS_RTS] = RETRY_MASK | IBV_QP_SQ_PSN,
	};

	attr.port_num = 1;
	attr.ah_attr = address(eec->eec_context, remote->eec_context);
	attr.dest_qp_num = remote->eec_num;
	while (attr.qp_state++ < state)
		MUST(weftdv_modify_eec(eec, &attr,
				       IBV_QP_STATE | masks[attr.qp_state]));
}
