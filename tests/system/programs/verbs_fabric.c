// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Scenarios that need InfiniBand's own addresses, partitions and paths. The
 * hosts have two ports, and are full members of partition 1 and limited
 * members of partition 2.
 */
#include "lib/migration.h"

#define FULL_PKEY 0x8001
#define LIMITED_PKEY 0x0002

SCENARIO(local_route)
{
	settings.attr.ah_attr.sl = 3;
	start(IBV_QPT_UD);
	exchange(a, 100);
	WANT(b->wc.wc_flags & IBV_WC_GRH, 0);
	WANT(b->wc.slid == a->host->lid, true);
	WANT(b->wc.sl, 3);
}

SCENARIO(global_route)
{
	struct ibv_grh *grh;

	settings.attr.ah_attr = (struct ibv_ah_attr){
		.is_global = 1,
		.grh = { .traffic_class = 0x5a, .flow_label = 0x12345 },
	};
	start(IBV_QPT_UD);
	receive(b, 1000);
	prepare(a, IBV_WR_SEND, 100);
	post_done(a, IBV_WC_SEND, 0);
	want_done(b, 1, IBV_WC_RECV, GRH_SIZE + 100);
	want_copy(b, GRH_SIZE, a, 0, 100);

	grh = (struct ibv_grh *)b->memory;
	WANT(b->wc.wc_flags & IBV_WC_GRH, IBV_WC_GRH);
	WANT(be32toh(grh->version_tclass_flow), 0x65a12345);
	WANT(be16toh(grh->paylen), 12 + 8 + 100 + 4); /* BTH, DETH and ICRC */
	WANT(grh->next_hdr, 0x1b);
	WANT(memcmp(&grh->sgid, &a->host->gid, sizeof(grh->sgid)), 0);
	WANT(memcmp(&grh->dgid, &b->host->gid, sizeof(grh->dgid)), 0);

	receive(a, 1000);
	prepare(b, IBV_WR_SEND, 10)->wr.ud.ah =
		MADE(ibv_create_ah_from_wc(b->host->pd, &b->wc, grh, 1));
	post_done(b, IBV_WC_SEND, 0);
	want_done(a, 2, IBV_WC_RECV, GRH_SIZE + 10);
}

SCENARIO(global_connection)
{
	settings.attr.ah_attr.is_global = 1;
	start(IBV_QPT_RC);
	exchange(a, 5000);
}

/* A QP has the one port that it is bound to. */
SCENARIO(second_port)
{
	struct host second = host_port(host(1), 2);

	b = new_end(&second);
	start(IBV_QPT_UD);
	exchange(a, 100);
	exchange(b, 100);
	WANT(a->wc.slid == second.lid, true);

	receive(b, 1000);
	b->host = host(1);
	prepare(a, IBV_WR_SEND, 100);
	post_done(a, IBV_WC_SEND, 0);
	want_quiet(a);
}

static void join(struct end *end, u16 pkey)
{
	int index = ibv_get_pkey_index(end->host->context, 1, htobe16(pkey));

	WANT(index >= 0, true);
	settings.attr.pkey_index = index;
	advance(end, IBV_QPS_RTS);
}

static u32 pkey_violations(void)
{
	struct ibv_port_attr attr;

	MUST(ibv_query_port(host(1)->context, 1, &attr));
	return attr.bad_pkey_cntr;
}

/* The first try and both retries are dropped, and counted. */
static void want_partitioned(u16 at_a, u16 at_b)
{
	u32 earlier = pkey_violations();

	settings.attr.timeout = 10;
	settings.attr.retry_cnt = 2;
	make_qps(IBV_QPT_RC);
	join(a, at_a);
	join(b, at_b);
	prepare(a, IBV_WR_RDMA_WRITE, 100);
	post_error(a, IBV_WC_RETRY_EXC_ERR);
	want_untouched(b);
	want_state(b, IBV_QPS_RTS);

	for (u64 until = deadline(); before(until);) {
		if (pkey_violations() - earlier >= 3)
			break;
	}
	WANT(pkey_violations() - earlier, 3);
}

SCENARIO(same_partition)
{
	make_qps(IBV_QPT_RC);
	join(a, FULL_PKEY);
	join(b, FULL_PKEY);
	exchange(a, 3000);
}

SCENARIO(different_partitions)
{
	want_partitioned(0xffff, FULL_PKEY);
}

SCENARIO(both_limited_members)
{
	want_partitioned(LIMITED_PKEY, LIMITED_PKEY);
}

static struct ibv_qp_attr query_path(struct end *end)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	MUST(ibv_query_qp(end->qp, &attr, IBV_QP_PORT | IBV_QP_PATH_MIG_STATE,
			  &init));
	return attr;
}

/* The two become armed by seeing each other's packets. */
static void start_armed(void)
{
	struct ibv_qp_attr attr;

	settings.attr.timeout = 14;
	settings.attr.retry_cnt = 3;
	start(IBV_QPT_RC);
	attr = rearm_attr(a->host, b->host);
	MUST(ibv_modify_qp(a->qp, &attr, REARM_MASK));
	attr = rearm_attr(b->host, a->host);
	MUST(ibv_modify_qp(b->qp, &attr, REARM_MASK));
	exchange(a, 10);
	exchange(b, 10);
	WANT(query_path(a).path_mig_state, IBV_MIG_ARMED);
	WANT(query_path(b).path_mig_state, IBV_MIG_ARMED);
}

static void want_migration(void)
{
	exchange(a, 50000);
	want_event(a, IBV_EVENT_PATH_MIG);
	want_event(b, IBV_EVENT_PATH_MIG);
	WANT(query_path(a).port_num, 2);
	WANT(query_path(b).port_num, 2);
	WANT(query_path(b).path_mig_state, IBV_MIG_MIGRATED);
	exchange(b, 50000);
	want_quiet(a);
}

SCENARIO(migrate_on_request)
{
	struct ibv_qp_attr attr = { .path_mig_state = IBV_MIG_MIGRATED };

	start_armed();
	MUST(ibv_modify_qp(a->qp, &attr, IBV_QP_PATH_MIG_STATE));
	want_migration();
}

SCENARIO(migrate_when_the_cable_is_pulled)
{
	start_armed();
	pull_cable();
	want_migration();
}

int main(int argc, char **argv)
{
	return run_scenarios(argc, argv);
}
