// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Making and connecting ends, and posting to them. */
#include <fcntl.h>

#include "end.h"

struct end *a, *b;

struct settings settings = {
	.init.cap = {
		.max_send_wr = 16,
		.max_recv_wr = 16,
		.max_send_sge = END_SGES,
		.max_recv_sge = END_SGES,
		.max_inline_data = 220,
	},
	.attr = {
		.qp_access_flags = REMOTE_ACCESS,
		.qkey = TEST_QKEY,
		.path_mtu = IBV_MTU_1024,
		.sq_psn = 0x123456,
		.rq_psn = 0x123456,
		.timeout = 18,
		.retry_cnt = 7,
		.rnr_retry = 7,
		.min_rnr_timer = 14,
		.max_rd_atomic = 4,
		.max_dest_rd_atomic = 4,
	},
	.cq_depth = 64,
};

struct end *new_end(struct host *on)
{
	static u32 ends;
	struct end *end = MADE(calloc(1, sizeof(*end)));

	end->host = on;
	end->seed = ++ends;
	end->memory = MADE(aligned_alloc(4096, END_MEMORY));
	restore(end);
	end->mr = MADE(ibv_reg_mr(on->pd, end->memory, END_MEMORY, ALL_ACCESS));
	end->channel = MADE(ibv_create_comp_channel(on->context));
	MUST(fcntl(end->channel->fd, F_SETFL, O_NONBLOCK));
	end->cq = MADE(ibv_create_cq(on->context, settings.cq_depth, end,
				     end->channel, 0));
	return end;
}

void add_srq(struct end *end, u32 depth)
{
	struct ibv_srq_init_attr init = {
		.attr = { .max_wr = depth, .max_sge = 1 },
	};

	end->srq = MADE(ibv_create_srq(end->host->pd, &init));
}

struct ibv_qp_init_attr_ex init_attr(struct end *end, enum ibv_qp_type type)
{
	struct ibv_qp_init_attr_ex init = settings.init;

	init.qp_type = type;
	init.send_cq = end->cq;
	init.recv_cq = end->cq;
	init.srq = end->srq;
	init.pd = end->host->pd;
	init.comp_mask |= IBV_QP_INIT_ATTR_PD;
	if (init.send_ops_flags)
		init.comp_mask |= IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
	return init;
}

void add_qp(struct end *end, enum ibv_qp_type type)
{
	struct ibv_qp_init_attr_ex init = init_attr(end, type);

	end->qp = MADE(ibv_create_qp_ex(end->host->context, &init));
}

struct ibv_ah_attr address(struct host *from, struct host *to)
{
	struct ibv_ah_attr attr = settings.attr.ah_attr;

	attr.port_num = from->port;
	attr.dlid = to->lid;
	attr.is_global |= from->ethernet;
	attr.grh.dgid = to->gid;
	attr.grh.sgid_index = from->gid_index;
	attr.grh.hop_limit = 1;
	return attr;
}

int set_state(struct end *end, enum ibv_qp_state state)
{
	struct ibv_qp_attr attr = { .qp_state = state };

	return ibv_modify_qp(end->qp, &attr, IBV_QP_STATE);
}

static int step_mask(enum ibv_qp_type type, enum ibv_qp_state state)
{
	bool responds = type == IBV_QPT_RC || type == IBV_QPT_XRC_RECV;
	bool retries = type == IBV_QPT_RC || type == IBV_QPT_XRC_SEND;

	if (type == IBV_QPT_DRIVER && state == IBV_QPS_INIT)
		return IBV_QP_ACCESS_FLAGS | IBV_QP_QKEY;
	if (type == IBV_QPT_DRIVER)
		return state == IBV_QPS_RTR ? IBV_QP_MIN_RNR_TIMER : 0;

	if (state == IBV_QPS_INIT)
		return INIT_MASK |
		       (type == IBV_QPT_UD ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS);
	if (state == IBV_QPS_RTS)
		return IBV_QP_SQ_PSN | (retries ? RETRY_MASK : 0) |
		       (type == IBV_QPT_XRC_RECV ? IBV_QP_TIMEOUT : 0);
	if (responds)
		return PATH_MASK | IBV_QP_MAX_DEST_RD_ATOMIC |
		       IBV_QP_MIN_RNR_TIMER;
	return type == IBV_QPT_UD ? 0 : PATH_MASK;
}

int try_step(struct end *end)
{
	struct ibv_qp_attr attr = settings.attr;
	struct ibv_qp *qp = end->qp;

	attr.qp_state = qp->state + 1;
	attr.port_num = end->host->port;
	if (end->peer) {
		attr.ah_attr = address(end->host, end->peer->host);
		attr.dest_qp_num = end->peer->qp->qp_num;
	}
	return ibv_modify_qp(qp, &attr,
			     IBV_QP_STATE |
				     step_mask(qp->qp_type, attr.qp_state));
}

void advance(struct end *end, enum ibv_qp_state state)
{
	while (end->qp->state < state)
		MUST(try_step(end));
}

void connect_ends(struct end *one, struct end *other)
{
	one->peer = other;
	other->peer = one;
	advance(one, IBV_QPS_RTS);
	advance(other, IBV_QPS_RTS);
}

void make_ends(void)
{
	if (!a)
		a = new_end(host(0));
	if (!b)
		b = new_end(host(1));
	a->peer = b;
	b->peer = a;
}

void make_qps(enum ibv_qp_type type)
{
	make_ends();
	if (!a->qp)
		add_qp(a, type);
	if (!b->qp)
		add_qp(b, type);
}

void start(enum ibv_qp_type type)
{
	make_qps(type);
	connect_ends(a, b);
}

struct ibv_sge piece(struct end *end, size_t offset, u32 length)
{
	return (struct ibv_sge){
		.addr = (uintptr_t)end->memory + offset,
		.length = length,
		.lkey = end->mr->lkey,
	};
}

struct ibv_send_wr *prepare(struct end *end, enum ibv_wr_opcode opcode,
			    u32 length)
{
	struct ibv_send_wr *wr = &end->wr;
	struct end *peer = end->peer;

	end->sges[0] = piece(end, 0, length);
	*wr = (struct ibv_send_wr){
		.opcode = opcode,
		.send_flags = IBV_SEND_SIGNALED,
		.sg_list = end->sges,
		.num_sge = length ? 1 : 0,
	};
	if (opcode == IBV_WR_SEND_WITH_IMM ||
	    opcode == IBV_WR_RDMA_WRITE_WITH_IMM)
		wr->imm_data = htobe32(TEST_IMM);

	if (end->qp->qp_type == IBV_QPT_UD) {
		struct ibv_ah_attr attr = address(end->host, peer->host);

		wr->wr.ud.ah = MADE(ibv_create_ah(end->host->pd, &attr));
		wr->wr.ud.remote_qpn = peer->qp->qp_num;
		wr->wr.ud.remote_qkey = TEST_QKEY;
	} else if (opcode == IBV_WR_ATOMIC_CMP_AND_SWP ||
		   opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) {
		wr->wr.atomic.remote_addr = (uintptr_t)peer->memory;
		wr->wr.atomic.rkey = peer->mr->rkey;
	} else {
		wr->wr.rdma.remote_addr = (uintptr_t)peer->memory;
		wr->wr.rdma.rkey = peer->mr->rkey;
	}

	if (end->qp->qp_type == IBV_QPT_XRC_SEND)
		MUST(ibv_get_srq_num(peer->srq, &wr->qp_type.xrc.remote_srqn));
	return wr;
}

int try_post(struct end *end)
{
	struct ibv_send_wr *bad;

	end->wr.wr_id = ++end->requests;
	return ibv_post_send(end->qp, &end->wr, &bad);
}

void post(struct end *end)
{
	MUST(try_post(end));
}

void submit(struct end *end, enum ibv_wr_opcode opcode, u32 length)
{
	prepare(end, opcode, length);
	post(end);
}

int try_receive(struct end *end, struct ibv_sge *sges, int count)
{
	struct ibv_recv_wr *bad, wr = {
		.wr_id = ++end->requests,
		.sg_list = sges,
		.num_sge = count,
	};

	return end->srq ? ibv_post_srq_recv(end->srq, &wr, &bad) :
			  ibv_post_recv(end->qp, &wr, &bad);
}

void receive(struct end *end, u32 length)
{
	struct ibv_sge sge = piece(end, 0, length);

	MUST(try_receive(end, &sge, length ? 1 : 0));
}

void post_done(struct end *end, enum ibv_wc_opcode opcode, u32 length)
{
	post(end);
	want_done(end, end->requests, opcode, length);
}

void post_error(struct end *end, enum ibv_wc_status status)
{
	post(end);
	want_error(end, end->requests, status);
}

void exchange(struct end *from, u32 length)
{
	u32 offset = from->qp->qp_type == IBV_QPT_UD ? GRH_SIZE : 0;
	struct end *to = from->peer;

	receive(to, END_MEMORY);
	prepare(from, IBV_WR_SEND, length);
	post_done(from, IBV_WC_SEND, 0);
	want_done(to, to->requests, IBV_WC_RECV, offset + length);
	want_copy(to, offset, from, 0, length);
	restore(to);
}
