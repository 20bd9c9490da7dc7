// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Observing an end's completions, events, state and memory. */
#include "end.h"

#define TEXT 80

static void observe_at(struct end *end, const char *what, const char *got,
		       const char *wanted)
{
	char label[TEXT];

	snprintf(label, sizeof(label), "%c %s", end->host->name, what);
	observe(label, got, wanted);
}

/* Names only the fields that the verbs define for such a completion. */
static const char *describe(char *text, const struct ibv_wc *wc)
{
	static const struct {
		const char *name;
		bool sized;
	} opcodes[U8_MAX + 1] = {
		[IBV_WC_SEND] = { "send", false },
		[IBV_WC_RDMA_WRITE] = { "write", false },
		[IBV_WC_RDMA_READ] = { "read", true },
		[IBV_WC_COMP_SWAP] = { "compare and swap", true },
		[IBV_WC_FETCH_ADD] = { "fetch and add", true },
		[IBV_WC_BIND_MW] = { "bind", false },
		[IBV_WC_LOCAL_INV] = { "invalidate", false },
		[IBV_WC_RECV] = { "receive", true },
		[IBV_WC_RECV_RDMA_WITH_IMM] = { "written", true },
	};
	const char *name = opcodes[(u8)wc->opcode].name ?: "unknown";
	u64 id = wc->wr_id;

	if (wc->status)
		snprintf(text, TEXT, "#%llu %s", id,
			 ibv_wc_status_str(wc->status));
	else if (opcodes[(u8)wc->opcode].sized)
		snprintf(text, TEXT, "#%llu %s %u", id, name, wc->byte_len);
	else
		snprintf(text, TEXT, "#%llu %s", id, name);
	return text;
}

static const char *next_completion(struct end *end, char *text, u64 until)
{
	int count;

	do {
		count = ibv_poll_cq(end->cq, 1, &end->wc);
	} while (!count && before(until));

	if (count < 0)
		return "poll failed";
	return count ? describe(text, &end->wc) : "none";
}

static void want_wc(struct end *end, const struct ibv_wc *wc)
{
	char got[TEXT], wanted[TEXT];

	observe_at(end, "completion", next_completion(end, got, deadline()),
		   describe(wanted, wc));
}

void want_done(struct end *end, u64 id, enum ibv_wc_opcode opcode, u32 length)
{
	struct ibv_wc wc = { .wr_id = id,
			     .opcode = opcode,
			     .byte_len = length };

	want_wc(end, &wc);
}

void want_error(struct end *end, u64 id, enum ibv_wc_status status)
{
	struct ibv_wc wc = { .wr_id = id, .status = status };

	want_wc(end, &wc);
}

/* Passes over the events of ports, which a subnet manager causes at will. */
static const char *next_event(struct end *end, bool wait)
{
	struct ibv_context *context = end->host->context;
	struct ibv_async_event event;
	void *object;

	do {
		if ((wait && !readable(context->async_fd)) ||
		    ibv_get_async_event(context, &event))
			return "none";
		ibv_ack_async_event(&event);
		object = event.element.qp;
	} while (event.event_type > IBV_EVENT_DEVICE_FATAL &&
		 event.event_type != IBV_EVENT_SRQ_ERR &&
		 event.event_type != IBV_EVENT_SRQ_LIMIT_REACHED &&
		 event.event_type != IBV_EVENT_QP_LAST_WQE_REACHED);

	if (event.event_type != IBV_EVENT_DEVICE_FATAL && object != end->qp &&
	    object != end->cq && object != end->srq)
		return "one of another object";
	return ibv_event_type_str(event.event_type);
}

void want_event(struct end *end, enum ibv_event_type type)
{
	observe_at(end, "event", next_event(end, true),
		   ibv_event_type_str(type));
}

static const char *next_cq_event(struct end *end)
{
	struct ibv_cq *cq;
	void *context;

	if (ibv_get_cq_event(end->channel, &cq, &context))
		return "none";
	ibv_ack_cq_events(cq, 1);
	return cq == end->cq && context == end ? "one" : "one of another CQ";
}

void want_cq_event(struct end *end)
{
	readable(end->channel->fd);
	observe_at(end, "CQ event", next_cq_event(end), "one");
}

static void want_nothing(struct end *end)
{
	char got[TEXT];

	observe_at(end, "completion", next_completion(end, got, 0), "none");
	observe_at(end, "event", next_event(end, false), "none");
	observe_at(end, "CQ event", next_cq_event(end), "none");
}

void want_quiet(struct end *end)
{
	settle();
	want_nothing(end);
	if (end->peer)
		want_nothing(end->peer);
}

void want_state(struct end *end, enum ibv_qp_state state)
{
	static const char *const names[] = {
		"Reset", "Init", "RTR", "RTS", "SQD", "SQE", "Error", "unknown"
	};
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;
	u64 until = deadline();

	do {
		MUST(ibv_query_qp(end->qp, &attr, IBV_QP_STATE, &init));
	} while (attr.qp_state != state && before(until));
	observe_at(end, "state", names[attr.qp_state], names[state]);
}

/* Ends differ in every byte, and no shift of a packet's size repeats it. */
static u8 pattern(const struct end *end, size_t offset)
{
	return offset * 7 + (offset >> 8) * 3 + (offset >> 16) + end->seed * 37;
}

void restore(struct end *end)
{
	for (size_t i = 0; i < END_MEMORY; i++)
		end->memory[i] = pattern(end, i);
}

void want_copy(struct end *to, size_t to_offset, struct end *from,
	       size_t from_offset, size_t length)
{
	size_t i = 0, next = to_offset + length;
	char got[TEXT] = "right";

	while (i < length &&
	       to->memory[to_offset + i] == pattern(from, from_offset + i))
		i++;

	if (i < length)
		snprintf(got, sizeof(got), "wrong at byte %zu", i);
	else if (next < END_MEMORY && to->memory[next] != pattern(to, next))
		snprintf(got, sizeof(got), "too long");
	observe_at(to, "data", got, "right");
}

void want_untouched(struct end *end)
{
	want_copy(end, 0, end, 0, END_MEMORY);
}
