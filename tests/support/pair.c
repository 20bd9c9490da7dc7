// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Two cards on one switch, with a QP each that is connected to the other. */

#include <stdlib.h>

#include "support/pair.h"

struct side a, b;

static const char one_switch[] =
	"Switch 2 \"s\"\n[1] \"a\"[1]\n[2] \"b\"[1]\n\n"
	"Hca 1 \"a\"\n\nHca 1 \"b\"\n\n";

static const struct side *other(const struct side *side)
{
	return side == &a ? &b : &a;
}

void pair_plug_side(struct side *side, const char *node)
{
	side->host = rig_plug(node);
	side->memory = rig_keep(side->host,
				aligned_alloc(WEFT_PAGE_SIZE, PAIR_MEMORY));
	memset(side->memory, 0, PAIR_MEMORY);
	side->key = rig_register(side->host, side->memory, PAIR_MEMORY,
				 RIG_ALL_ACCESS | WEFT_ACCESS_MW_BIND);
	rig_cq(&side->host->user, &side->cq, PAIR_LOG_DEPTH + 1);
}

void pair_plug(const char *topology, const struct fabric_config *config)
{
	bed_build(topology ?: one_switch, config);
	pair_plug_side(&a, "a");
	pair_plug_side(&b, "b");
	bed_manage();
}

void pair_create(u8 type)
{
	rig_qp(&a.host->user, &a.qp, rig_qp_attr(type, &a.cq), PAIR_LOG_DEPTH);
	rig_qp(&b.host->user, &b.qp, rig_qp_attr(type, &b.cq), PAIR_LOG_DEPTH);
}

struct weft_qp_attr pair_attr(const struct side *side)
{
	return rig_attr(other(side)->host, other(side)->qp.number);
}

void pair_connect(struct side *side, struct weft_qp_attr attr)
{
	rig_connect(side->host, WEFT_CMD_MODIFY_QP, side->qp.number, attr);
}

void pair_join(u8 type)
{
	pair_create(type);
	pair_connect(&a, pair_attr(&a));
	pair_connect(&b, pair_attr(&b));
}

void pair_start(u8 type)
{
	pair_plug(NULL, NULL);
	pair_join(type);
}

struct weft_send_wqe pair_wqe(const struct side *side, u8 opcode)
{
	return (struct weft_send_wqe){
		.opcode = opcode,
		.flags = WEFT_SEND_SIGNALED,
		.remote_qpn = cpu_to_le32(other(side)->qp.number),
		.qkey = cpu_to_le32(RIG_QKEY),
		.rdma.addr = cpu_to_le64((uintptr_t)other(side)->memory),
		.rdma.rkey = cpu_to_le32(other(side)->key),
	};
}

void pair_post(struct side *side, struct weft_send_wqe wqe, u32 length)
{
	struct weft_sge sge = tp_local_sge(side->memory, length, side->key);

	wqe.count = cpu_to_le16(1);
	tp_local_post_send(&side->qp, &wqe, &sge);
}

void pair_post_recv(struct side *side, u32 length)
{
	struct weft_sge sge = tp_local_sge(side->memory, length, side->key);

	tp_local_post_recv(&side->qp, length, &sge, 1);
}

struct weft_cqe pair_expect(struct side *side, u8 status)
{
	struct weft_cqe cqe = {};

	rig_run(0);
	assert_true(tp_local_poll(&side->cq, &cqe));
	assert_int_equal(cqe.status, status);
	return cqe;
}

void pair_expect_event(struct side *side, u8 type)
{
	struct weft_eqe eqe;

	rig_run(0);
	assert_true(rig_event(side->host, &eqe));
	assert_int_equal(eqe.type, type);
}

void pair_expect_nothing(struct side *side)
{
	struct weft_cqe cqe;
	struct weft_eqe eqe;

	rig_run(0);
	assert_false(tp_local_poll(&side->cq, &cqe));
	assert_false(rig_event(side->host, &eqe));
}
