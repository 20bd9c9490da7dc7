// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * All that a host writes for its card. A program has its rings, records and
 * doorbells; with SCENE_KERNEL there are admin commands and registers too.
 */

#include <weft/port.h>

#include "fuzz/scene.h"

/* After the pages that rings get. */
#define RING_PAGES 4
#define ADMIN_QUEUE (SCENE_SPARE + RING_PAGES * WEFT_PAGE_SIZE)

enum action {
	SCRIBBLE = SCENE_ACTIONS,
	RING,
	COMMAND,
	REGISTERS,
	ACTIONS_END
};

union command_data {
	struct weft_create_eq eq;
	struct weft_create_context context;
	struct weft_create_key key;
	struct weft_create_cq cq;
	struct weft_create_srq srq;
	struct weft_create_qp qp;
	struct weft_ring_buffer mem;
	struct weft_moderate_cq moderation;
	struct weft_srq_limit limit;
	struct weft_qp_attr attr;
	struct weft_mcast group;
	struct weft_port_info port;
	struct weft_port_config config;
	struct weft_table_block block;
	struct weft_counters counters;
};

/* Each with the object that it is usually for. */
static const struct {
	u16 opcode;
	u32 number;
} commands[] = {
	{ WEFT_CMD_QUERY_CARD, 0 },
	{ WEFT_CMD_QUERY_STATS, 1 },
	{ WEFT_CMD_QUERY_CLOCK, 0 },
	{ WEFT_CMD_CREATE_EQ, 1 },
	{ WEFT_CMD_CREATE_CONTEXT, 2 },
	{ WEFT_CMD_DESTROY_CONTEXT, 1 },
	{ WEFT_CMD_CREATE_KEY, SCENE_KEYS_END },
	{ WEFT_CMD_DESTROY_KEY, SCENE_OWN },
	{ WEFT_CMD_CREATE_CQ, SCENE_UNUSED },
	{ WEFT_CMD_RESIZE_CQ, SCENE_CQ },
	{ WEFT_CMD_MODERATE_CQ, SCENE_CQ },
	{ WEFT_CMD_DESTROY_CQ, SCENE_CQ },
	{ WEFT_CMD_CREATE_SRQ, SCENE_UNUSED },
	{ WEFT_CMD_RESIZE_SRQ, SCENE_SRQ },
	{ WEFT_CMD_ARM_SRQ, SCENE_SRQ },
	{ WEFT_CMD_QUERY_SRQ, SCENE_SRQ },
	{ WEFT_CMD_DESTROY_SRQ, SCENE_SRQ },
	{ WEFT_CMD_CREATE_QP, SCENE_UNUSED },
	{ WEFT_CMD_MODIFY_QP, SCENE_QP },
	{ WEFT_CMD_QUERY_QP, SCENE_QP },
	{ WEFT_CMD_ATTACH_MCAST, SCENE_QP },
	{ WEFT_CMD_DETACH_MCAST, SCENE_QP },
	{ WEFT_CMD_DESTROY_QP, SCENE_QP },
	{ WEFT_CMD_CREATE_EEC, SCENE_UNUSED },
	{ WEFT_CMD_MODIFY_EEC, SCENE_EEC },
	{ WEFT_CMD_QUERY_EEC, SCENE_EEC },
	{ WEFT_CMD_DESTROY_EEC, SCENE_EEC },
	{ WEFT_CMD_QUERY_NODE, 0 },
	{ WEFT_CMD_SET_NODE, 0 },
	{ WEFT_CMD_QUERY_MODULE, 0 },
	{ WEFT_CMD_SET_MODULE, 0 },
	{ WEFT_CMD_QUERY_PORT, 1 },
	{ WEFT_CMD_SET_PORT, 1 },
	{ WEFT_CMD_SET_PORT_STATE, 1 },
	{ WEFT_CMD_READ_TABLE, 1 },
	{ WEFT_CMD_WRITE_TABLE, 1 },
	{ WEFT_CMD_READ_COUNTERS, 1 },
	{ WEFT_CMD_CLEAR_COUNTERS, 1 },
	{ 0, 0 },
};

/* Any entry or count at any time, also one that the card is working on. */
static void scribble(struct actor *actor, struct fuzz_input *step)
{
	struct weft_doorbell_page *page = actor->context->page;
	struct tp_local_queue *qp = &actor->qp, *srq = &actor->srq;
	const struct {
		void *at;
		size_t size;
	} places[] = {
		{ qp->send_ring, qp->recv_ring - qp->send_ring },
		{ qp->recv_ring, (u8 *)qp->record - qp->recv_ring },
		{ srq->recv_ring, (u8 *)srq->record - srq->recv_ring },
		{ qp->record, 2 * sizeof(__le32) },
		{ srq->record, 2 * sizeof(__le32) },
		{ actor->cq.record, 2 * sizeof(__le32) },
		{ page, 2 * sizeof(__le32) },
		{ page, sizeof(*page) },
		{ qp->record, sizeof(*qp->record) },
		/* The rest is the driver's alone. */
		{ actor->host->event_record, sizeof(__le32) },
		{ actor->window.ptr + (SCENE_SPARE - SCENE_BUS),
		  WEFT_PAGE_SIZE },
	};
	size_t count = ARRAY_SIZE(places) - 2 * !(scene.options & SCENE_KERNEL);
	size_t i = fuzz_u8(step) % count;

	fuzz_patch(step, places[i].at, places[i].size);
}

static void ring(struct actor *actor, struct fuzz_input *step)
{
	__le32 entry = cpu_to_le32(
		FIELD_PREP(WEFT_DOORBELL_KIND, WEFT_DOORBELL_QP) | SCENE_QP);

	fuzz_patch(step, &entry, sizeof(entry));
	rig_ring(actor->context,
		 FIELD_GET(WEFT_DOORBELL_KIND, le32_to_cpu(entry)),
		 FIELD_GET(WEFT_DOORBELL_NUMBER, le32_to_cpu(entry)));
}

/* Two pages that are not side by side. Different objects may share them. */
static struct weft_dma_inline pages(u8 first)
{
	struct weft_dma_inline buffer = { .list.count = cpu_to_le32(2) };

	for (u32 i = 0; i < 2; i++) {
		u64 page = (first + 2 * i) % RING_PAGES;

		buffer.extents[i].addr =
			cpu_to_le64(SCENE_SPARE + page * WEFT_PAGE_SIZE);
		buffer.extents[i].length = cpu_to_le64(WEFT_PAGE_SIZE);
	}
	return buffer;
}

static struct weft_ring_buffer ring_buffer(u8 page, u8 log_stride)
{
	return (struct weft_ring_buffer){
		.ring = { cpu_to_le32(WEFT_PAGE_SIZE / 2), 5, log_stride, 0 },
		.buffer = pages(page),
	};
}

static void describe_qp(struct actor *actor, struct weft_create_qp *qp, u8 page)
{
	*qp = rig_qp_attr(scene.type, &actor->cq);
	qp->srq = cpu_to_le32(SCENE_SRQ);
	qp->send = (struct weft_ring){ cpu_to_le32(1024), 2, 8, 0 };
	qp->recv = (struct weft_ring){ cpu_to_le32(2048), 2, 6, 0 };
	qp->buffer = pages(page);
}

/* What a driver would give with the command. */
static void prepare(struct actor *actor, u16 opcode, u8 variant,
		    union command_data *data)
{
	switch (opcode) {
	case WEFT_CMD_CREATE_EQ:
		data->eq.mem = ring_buffer(variant, WEFT_LOG_EQE_SIZE);
		break;
	case WEFT_CMD_CREATE_CONTEXT:
		data->context.doorbell_page = pages(variant).extents[0].addr;
		break;
	case WEFT_CMD_CREATE_KEY:
		data->key = (struct weft_create_key){
			.type = WEFT_KEY_REGION,
			.access = cpu_to_le16(RIG_ALL_ACCESS),
			.pd = cpu_to_le32(RIG_PD),
			.iova = cpu_to_le64(SCENE_IOVA),
			.length = cpu_to_le64(2 * WEFT_PAGE_SIZE),
			.buffer = pages(variant),
		};
		break;
	case WEFT_CMD_CREATE_CQ:
		data->cq.mem = ring_buffer(variant, WEFT_LOG_CQE_SIZE);
		break;
	case WEFT_CMD_CREATE_SRQ:
		data->srq.mem = ring_buffer(variant, WEFT_LOG_CQE_SIZE);
		break;
	case WEFT_CMD_RESIZE_CQ:
	case WEFT_CMD_RESIZE_SRQ:
		data->mem = ring_buffer(variant, WEFT_LOG_CQE_SIZE);
		break;
	case WEFT_CMD_MODERATE_CQ:
		data->moderation.count = cpu_to_le16(variant);
		data->moderation.period = cpu_to_le16(100);
		break;
	case WEFT_CMD_ARM_SRQ:
		data->limit.limit = cpu_to_le32(variant);
		break;
	case WEFT_CMD_CREATE_QP:
		describe_qp(actor, &data->qp, variant);
		break;
	case WEFT_CMD_MODIFY_QP:
	case WEFT_CMD_MODIFY_EEC:
		data->attr = scene_attr(actor, SCENE_QP);
		data->attr.mask = cpu_to_le32((2 * WEFT_ATTR_DEST - 1) &
					      ~WEFT_ATTR_ALT_PATH);
		data->attr.cur_state ^= WEFT_QPS_RTS ^ variant % 8;
		data->attr.state ^= variant / 8;
		break;
	case WEFT_CMD_ATTACH_MCAST:
	case WEFT_CMD_DETACH_MCAST:
		data->group = (struct weft_mcast){ { 0xff, variant },
						   cpu_to_le16(SCENE_MLID),
						   0 };
		break;
	case WEFT_CMD_SET_PORT:
		rig_command(actor->host, WEFT_CMD_QUERY_PORT, 1, &data->port,
			    sizeof(data->port));
		memmove(&data->config, &data->port.config,
			sizeof(data->config));
		break;
	case WEFT_CMD_READ_TABLE:
	case WEFT_CMD_WRITE_TABLE:
		data->block.table = variant;
		break;
	case WEFT_CMD_READ_COUNTERS:
	case WEFT_CMD_CLEAR_COUNTERS:
		data->counters.range.count = variant;
		break;
	default:
		break;
	}
}

/* The rig checks that each command is answered in the card's next turn. */
static void command(struct actor *actor, struct fuzz_input *step)
{
	size_t which = fuzz_u8(step) % ARRAY_SIZE(commands);
	struct {
		u32 number;
		u32 reserved;
		union command_data data;
	} cmd;

	memset(&cmd, 0, sizeof(cmd));
	cmd.number = commands[which].number + (s8)fuzz_u8(step);
	prepare(actor, commands[which].opcode, fuzz_u8(step), &cmd.data);
	fuzz_patch(step, &cmd, sizeof(cmd));
	rig_command(actor->host, commands[which].opcode, cmd.number, &cmd.data,
		    sizeof(cmd.data));
}

/* Whatever the registers were, a card that is disabled starts afresh. */
static void upset_registers(struct actor *actor, struct fuzz_input *step)
{
	struct rig_host *host = actor->host;
	struct weft_regs *regs = &host->regs;

	regs->admin_addr_lo = cpu_to_le32(ADMIN_QUEUE);
	regs->admin_addr_hi = 0;
	fuzz_patch(step, &regs->control, 4 * sizeof(__le32));
	for (int i = 0; i < 2; i++) {
		host->asleep = false;
		rig_run(0);
		regs->control ^= cpu_to_le32(WEFT_CONTROL_ENABLE);
	}
	regs->control = 0;
	host->asleep = false;
	rig_run(0);
	fuzz_assert(!regs->status);

	*regs = (struct weft_regs){
		.control = cpu_to_le32(WEFT_CONTROL_ENABLE),
		.admin_addr_lo = cpu_to_le32(ADMIN_QUEUE),
	};
	host->admin = (void *)(actor->window.ptr + (ADMIN_QUEUE - SCENE_BUS));
	host->asleep = false;
	rig_run(0);
	fuzz_assert(le32_to_cpu(regs->status) == WEFT_STATUS_READY);
}

static void act(struct actor *actor, u8 action, struct fuzz_input *step)
{
	if (action == SCRIBBLE)
		scribble(actor, step);
	else if (action == RING || !(scene.options & SCENE_KERNEL))
		ring(actor, step);
	else if (action == COMMAND)
		command(actor, step);
	else
		upset_registers(actor, step);
}

void fuzz_one(struct fuzz_input *in)
{
	scene_play(in, act, ACTIONS_END);
}

#define ALL 8 /* for scene_length() */
#define SEND_STEP(opcode, ...) \
	SCENE_STEP(0, SCENE_SEND, (opcode)-WEFT_OP_SEND, __VA_ARGS__)
#define WAIT_STEP SCENE_STEP(0, SCENE_WAIT, 1)

static void seed_work(u8 type, u8 options)
{
	const u8 fleeting = SCENE_FLEETING - SCENE_OWN;

	FUZZ_SEED(type, options, SCENE_STEP(1, SCENE_RECEIVE, ALL),
		  SCENE_STEP(1, SCENE_POLL, 1), SEND_STEP(WEFT_OP_SEND_IMM, 0),
		  SEND_STEP(WEFT_OP_WRITE, ALL), SEND_STEP(WEFT_OP_READ, ALL),
		  SEND_STEP(WEFT_OP_COMPARE_SWAP, 0), WAIT_STEP,
		  SCENE_STEP(0, SCENE_POLL, 0), SCENE_STEP(0, SCRIBBLE, 3, 0),
		  SCENE_STEP(0, RING, 0));
	FUZZ_SEED(type, options, SEND_STEP(WEFT_OP_BIND_MW1, ALL),
		  SEND_STEP(WEFT_OP_BIND_MW2, ALL), WAIT_STEP,
		  SCENE_STEP(0, SCENE_RECEIVE, ALL),
		  SCENE_STEP(1, SCENE_SEND, WEFT_OP_SEND_INV - WEFT_OP_SEND, 0,
			     SCENE_WINDOW2 - SCENE_OWN),
		  SEND_STEP(WEFT_OP_REG_MR, ALL),
		  SEND_STEP(WEFT_OP_LOCAL_INV, 0, SCENE_FAST - SCENE_OWN));
	/* Both regions go while packets are delayed or have to be repeated. */
	for (u32 opcode = WEFT_OP_WRITE; opcode <= WEFT_OP_READ; opcode += 2)
		FUZZ_SEED(type, options,
			  SCENE_STEP(0, SCENE_FAULT, FAULT_DELAY, 1, 7),
			  SEND_STEP(opcode, 6, fleeting, fleeting), WAIT_STEP,
			  SCENE_STEP(0, SCENE_DEREGISTER, 0),
			  SCENE_STEP(1, SCENE_DEREGISTER, 0));
}

void fuzz_init(void)
{
	/* A message of crumbs; and an event queue that looks full, and then not. */
	FUZZ_SEED(WEFT_QPT_RC, SCENE_STRICT,
		  SEND_STEP(WEFT_OP_WRITE, 7, 0, SCENE_FLEETING - SCENE_OWN));
	FUZZ_SEED(WEFT_QPT_RC, SCENE_KERNEL,
		  SCENE_STEP(0, SCRIBBLE, 9, FUZZ_SET(1, 1)),
		  SCENE_STEP(0, SCENE_MOVE, WEFT_QPS_SQD),
		  SCENE_STEP(0, SCENE_WAIT, 11),
		  SCENE_STEP(0, SCRIBBLE, 9, FUZZ_SET(1, 0)));
	/* Each key, as the remote and as the local one. */
	for (u32 key = 0; key < SCENE_KEYS_END - SCENE_BUS_KEY; key++) {
		FUZZ_SEED(WEFT_QPT_RC, 0, SEND_STEP(WEFT_OP_WRITE, 0, key, 0));
		FUZZ_SEED(WEFT_QPT_RC, 0, SEND_STEP(WEFT_OP_READ, 0, 0, key));
	}
	for (u32 type = WEFT_QPT_SMI; type <= WEFT_QPT_XRC_SEND; type++) {
		seed_work(type, 0);
		seed_work(type, SCENE_KERNEL | SCENE_SHARED | SCENE_GLOBAL);
	}
	for (u32 i = 0; i < ARRAY_SIZE(commands); i++)
		FUZZ_SEED(i % 2 ? WEFT_QPT_RC : WEFT_QPT_RD,
			  SCENE_KERNEL | SCENE_SHARED,
			  SCENE_STEP(1, SCENE_RECEIVE, ALL),
			  SCENE_STEP(1, COMMAND, i, 0, 0),
			  SEND_STEP(WEFT_OP_SEND, ALL));
	FUZZ_SEED(WEFT_QPT_RC, SCENE_KERNEL, SCENE_STEP(0, REGISTERS, 0));
}
