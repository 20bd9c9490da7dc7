// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Chooses the messages of a run, and posts them. */

#include "sim/sim.h"

#define BAD_KEY 0xabcdef00

static u8 choose_opcode(const struct end *end)
{
	static const u8 opcodes[] = {
		WEFT_OP_SEND,	   WEFT_OP_SEND_IMM,	 WEFT_OP_WRITE,
		WEFT_OP_WRITE_IMM, WEFT_OP_READ,	 WEFT_OP_READ,
		WEFT_OP_FETCH_ADD, WEFT_OP_COMPARE_SWAP,
	};

	if (end->service == IBA_UD)
		return opcodes[sim_below(2)];
	return opcodes[sim_below(end_is_reliable(end) ? ARRAY_SIZE(opcodes) :
							4)];
}

/* Lengths at the edges of packets are the interesting ones. */
static u32 choose_length(const struct end *end, u8 opcode)
{
	u32 length = sim_below(end->capacity + 1);

	if (opcode >= WEFT_OP_COMPARE_SWAP)
		return sizeof(u64);
	if (sim_one_in(3))
		length = sim_below(TP_LOCAL_MAX_INLINE);
	else if (sim_one_in(2))
		length = length / end->mtu * end->mtu + sim_below(2);
	if (sim_one_in(20))
		length = 0;
	/* A plain send has only its data to say which message it is. */
	if (opcode == WEFT_OP_SEND)
		length = max_t(u32, length, sizeof(u32));
	return min(length, end->capacity);
}

static enum flaw choose_flaw(const struct end *end,
			     const struct message *message)
{
	if (!end->flawed || !message->length || !sim_one_in(10))
		return SOUND;
	if (sim_one_in(3))
		return BAD_LKEY;
	if (message->opcode >= WEFT_OP_WRITE)
		return BAD_RKEY;
	return end->service == IBA_RD ? BAD_QKEY : TOO_LONG;
}

void sim_plan(struct end *end)
{
	end->counter = (u64 *)sim_alloc(end->peers->host, sizeof(u64));
	*end->counter = 0;
	end->nr_messages = 1 + sim_below(SIM_MESSAGES);

	for (unsigned int i = 0; i < end->nr_messages; i++) {
		struct message *message = &end->messages[i];

		message->to = &end->peers[sim_below(end->nr_peers)];
		message->id = (end - sim.ends) * SIM_MESSAGES + i + 1;
		message->opcode = choose_opcode(end);
		message->length = choose_length(end, message->opcode);
		message->flaw = choose_flaw(end, message);
		if (message->flaw == TOO_LONG)
			message->length = end->capacity + 1;
		message->signaled = i % 4 == 3 || i + 1 == end->nr_messages ||
				    sim_one_in(2);
		message->local = sim_alloc(end->host, message->length);
		message->remote = sim_alloc(message->to->host, message->length);
	}
	for (unsigned int i = 0; i < SIM_DEPTH; i++)
		end->spare[i] = sim_alloc(end->host, sizeof(struct iba_grh) +
							     end->capacity);
}

/* Cuts a buffer into SGEs at random, and returns how many. */
static u32 cut(struct weft_sge *sges, const u8 *ptr, u32 length, u32 key)
{
	u32 count = 1 + sim_below(TP_LOCAL_MAX_SGE);

	for (u32 i = 0; i < count; i++) {
		u32 piece = i + 1 == count ? length : sim_below(length + 1);

		sges[i] = tp_local_sge(ptr, piece, key);
		ptr += piece;
		length -= piece;
	}
	return count;
}

static void address(const struct end *end, const struct message *message,
		    struct weft_send_wqe *wqe)
{
	const struct end *to = message->to;
	const void *remote = message->remote;

	wqe->remote_qpn = cpu_to_le32(end->service == IBA_XRC ? to->srq.number :
								to->qp.number);
	wqe->qkey = cpu_to_le32(RIG_QKEY + (message->flaw == BAD_QKEY));
	wqe->eec = cpu_to_le32(end->eec);
	if (end->service == IBA_UD) {
		wqe->av = rig_av(to->host->rig, 1);
		return;
	}

	if (message->opcode == WEFT_OP_FETCH_ADD)
		remote = end->counter;
	wqe->rdma.addr = cpu_to_le64((uintptr_t)remote);
	wqe->rdma.rkey = cpu_to_le32(message->flaw == BAD_RKEY ? BAD_KEY :
								 to->host->key);
	wqe->rdma.swap_add = cpu_to_le64(1);
}

void sim_post_send(struct end *end)
{
	const struct message *message = &end->messages[end->posted];
	bool fetches = message->opcode >= WEFT_OP_READ;
	struct weft_send_wqe wqe = {
		.opcode = message->opcode,
		.flags = message->signaled ? WEFT_SEND_SIGNALED : 0,
		.imm = cpu_to_be32(message->id),
	};
	struct weft_sge sges[TP_LOCAL_MAX_SGE];
	const void *data = sges;

	end->posted++;
	memset(fetches ? message->local : message->remote, 0, message->length);
	model_fill(fetches ? message->remote : message->local, message->id,
		   message->length);
	address(end, message, &wqe);
	if (message->opcode == WEFT_OP_COMPARE_SWAP)
		wqe.rdma.compare = cpu_to_le64(*(u64 *)message->remote);
	if (sim_one_in(10))
		wqe.flags |= WEFT_SEND_FENCE;

	if (!fetches && !message->flaw &&
	    message->length <= TP_LOCAL_MAX_INLINE && sim_one_in(2)) {
		wqe.flags |= WEFT_SEND_INLINE;
		wqe.count = cpu_to_le16(message->length);
		data = message->local;
	} else {
		u32 key = message->flaw == BAD_LKEY ? BAD_KEY : end->host->key;

		wqe.count = cpu_to_le16(
			cut(sges, message->local, message->length, key));
	}
	tp_local_post_send(&end->qp, &wqe, data);
}

void sim_post_recv(struct end *end)
{
	u32 room = end->service == IBA_UD ? sizeof(struct iba_grh) : 0;
	struct weft_sge sges[TP_LOCAL_MAX_SGE];

	for (u32 tag = 0; tag < SIM_DEPTH; tag++) {
		if (end->buffers[tag])
			continue;
		end->buffers[tag] = end->spare[tag];
		tp_local_post_recv(end->rq, tag, sges,
				   cut(sges, end->buffers[tag],
				       room + end->capacity, end->host->key));
		return;
	}
}
