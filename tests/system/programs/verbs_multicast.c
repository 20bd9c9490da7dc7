// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Scenarios of multicast, with groups from the SA, for hosts on one switch. */
#include <infiniband/mad.h>
#include <infiniband/umad_sa.h>
#include <infiniband/umad_sa_mcm.h>
#include <unistd.h>

#undef ALIGN /* libibmad has one of its own */
#include "lib/end.h"

#define MULTICAST_QPN 0xffffff
#define FIRST_MLID 0xc000
#define MFT_BLOCK 32
#define JOIN_MASK                                                      \
	(UMAD_SA_MCM_COMP_MASK_MGID | UMAD_SA_MCM_COMP_MASK_PORT_GID | \
	 UMAD_SA_MCM_COMP_MASK_JOIN_STATE)
#define CREATE_MASK                                                    \
	(UMAD_SA_MCM_COMP_MASK_QKEY | UMAD_SA_MCM_COMP_MASK_PKEY |     \
	 UMAD_SA_MCM_COMP_MASK_SL | UMAD_SA_MCM_COMP_MASK_FLOW_LABEL | \
	 UMAD_SA_MCM_COMP_MASK_TCLASS)

struct group {
	union ibv_gid gid;
	u16 lid;
};

static struct ibmad_port *mad_port(struct host *on)
{
	static struct ibmad_port *ports[MAX_HOSTS];
	int classes[] = { IB_SMI_CLASS, IB_SMI_DIRECT_CLASS, IB_SA_CLASS };
	struct ibmad_port **port = &ports[on->name - 'A'];

	if (!*port) {
		*port = MADE(mad_rpc_open_port(on->context->device->name, 1,
					       classes, ARRAY_SIZE(classes)));
		mad_rpc_set_timeout(*port, 20000);
	}
	return *port;
}

static void ask_sa(struct host *on, struct group *group, bool join)
{
	union {
		struct umad_sa_mcmember_record record;
		u8 room[IB_MAD_SIZE];
	} data = { .room = {} };
	ib_sa_call_t call = {
		.attrid = UMAD_SA_ATTR_MCMEMBER_REC,
		.method = join ? IB_MAD_METHOD_SET : UMAD_SA_METHOD_DELETE,
		.mask = JOIN_MASK | (join ? CREATE_MASK : 0),
	};
	struct ibv_port_attr port;
	ib_portid_t sa = {};

	MUST(ibv_query_port(on->context, 1, &port));
	sa.lid = port.sm_lid;
	memcpy(data.record.mgid, &group->gid, sizeof(group->gid));
	memcpy(data.record.portgid, &on->gid, sizeof(on->gid));
	data.record.qkey = htobe32(TEST_QKEY);
	data.record.pkey = htobe16(0xffff);
	data.record.scope_state = UMAD_SA_MCM_JOIN_STATE_FULL_MEMBER;

	MADE(sa_rpc_call(mad_port(on), &data, &sa, &call, 0));
	if (join)
		group->lid = be16toh(data.record.mlid);
}

/* The SA answers before the switch has been told. */
static void await_route(const struct group *group, int ports)
{
	ib_portid_t next_door = { .drpath = { .cnt = 1, .p = { 0, 1 } } };
	u32 index = group->lid - FIRST_MLID;
	__be16 masks[MFT_BLOCK];

	for (u64 until = deadline(); before(until); usleep(500)) {
		MADE(smp_query_via(masks, &next_door, IB_ATTR_MULTICASTFORWTBL,
				   index / MFT_BLOCK, 0, mad_port(host(1))));
		if (__builtin_popcount(masks[index % MFT_BLOCK]) == ports)
			return;
	}
	give_up("the multicast route", ETIMEDOUT);
}

static struct group join_group(u32 number)
{
	struct group group = { .gid.raw = { 0xff, 0x12, 0x57, 0x46 } };

	put_unaligned_be32(number, &group.gid.raw[12]);
	ask_sa(host(0), &group, true);
	ask_sa(host(1), &group, true);
	await_route(&group, 2);
	return group;
}

static void leave_group(struct group *group)
{
	ask_sa(host(0), group, false);
	ask_sa(host(1), group, false);
	await_route(group, 0);
}

static void prepare_multicast(const struct group *group)
{
	struct host everyone = { .lid = group->lid, .gid = group->gid };
	struct ibv_ah_attr attr = address(a->host, &everyone);

	attr.is_global = 1;
	prepare(a, IBV_WR_SEND, 100);
	a->wr.wr.ud.ah = MADE(ibv_create_ah(a->host->pd, &attr));
	a->wr.wr.ud.remote_qpn = MULTICAST_QPN;
}

static struct end *listener(struct host *on, const struct group *group)
{
	struct end *end = new_end(on);

	add_qp(end, IBV_QPT_UD);
	advance(end, IBV_QPS_RTS);
	MUST(ibv_attach_mcast(end->qp, &group->gid, group->lid));
	receive(end, 1000);
	receive(end, 1000);
	return end;
}

/* Each attached QP gets one copy, on the sender's own port too. */
SCENARIO(copies)
{
	struct group group = join_group(0);
	struct end *ends[] = { listener(host(0), &group),
			       listener(host(1), &group),
			       listener(host(1), &group) };

	start(IBV_QPT_UD);
	receive(b, 1000);
	MUST(ibv_attach_mcast(ends[1]->qp, &group.gid, group.lid));
	prepare_multicast(&group);
	post_done(a, IBV_WC_SEND, 0);
	for (size_t i = 0; i < ARRAY_SIZE(ends); i++) {
		want_done(ends[i], 1, IBV_WC_RECV, GRH_SIZE + 100);
		want_copy(ends[i], GRH_SIZE, a, 0, 100);
	}

	WANT(ibv_destroy_qp(ends[1]->qp), EBUSY);
	WANT(ibv_detach_mcast(ends[1]->qp, &group.gid, group.lid), 0);
	WANT(ibv_detach_mcast(ends[1]->qp, &group.gid, group.lid), EINVAL);
	post_done(a, IBV_WC_SEND, 0);
	want_done(ends[2], 2, IBV_WC_RECV, GRH_SIZE + 100);
	want_quiet(ends[1]);
	want_quiet(b);
	leave_group(&group);
}

SCENARIO(own_multicasts_blocked)
{
	struct group group = join_group(0);
	struct end *neighbour = listener(host(0), &group);

	settings.init.comp_mask = IBV_QP_INIT_ATTR_CREATE_FLAGS;
	settings.init.create_flags = IBV_QP_CREATE_BLOCK_SELF_MCAST_LB;
	a = listener(host(0), &group);
	start(IBV_QPT_UD);
	prepare_multicast(&group);
	post_done(a, IBV_WC_SEND, 0);
	want_done(neighbour, 1, IBV_WC_RECV, GRH_SIZE + 100);
	want_quiet(a);
	leave_group(&group);
}

static bool completes(struct end *end)
{
	for (u64 until = deadline(); before(until);) {
		if (ibv_poll_cq(end->cq, 1, &end->wc))
			return !end->wc.status;
	}
	return false;
}

/* More groups than a switch has multicast LIDs for, one after another. */
SCENARIO(groups_come_and_go)
{
	int received = 0;

	start(IBV_QPT_UD);
	while (received < 1100) {
		struct group group = join_group(received + 1);

		MUST(ibv_attach_mcast(b->qp, &group.gid, group.lid));
		receive(b, 1000);
		prepare_multicast(&group);
		post(a);
		if (!completes(a) || !completes(b) ||
		    memcmp(&((struct ibv_grh *)b->memory)->dgid, &group.gid,
			   sizeof(group.gid)) != 0)
			break;
		received++;
		MUST(ibv_detach_mcast(b->qp, &group.gid, group.lid));
		leave_group(&group);
	}
	WANT(received, 1100);
}

int main(int argc, char **argv)
{
	return run_scenarios(argc, argv);
}
