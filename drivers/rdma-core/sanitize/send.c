// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Checks what has been posted to a send queue, by reading it from the ring. */
#include "sanitize.h"

/* How far back a request is compared with reads. */
#define MAX_LOOK_BACK 64U

/* A stream from one buffer has little new to show after its start. */
#define STREAM 16
#define STREAM_ONE_IN 256

union entry {
	struct weft_send_wqe wqe;
	u8 bytes[BIT(WEFT_MAX_LOG_SEND_STRIDE)];
};

/* Sends whose bytes have been hashed. */
static LIST_HEAD(, san_send) watched;
/* How often the program has polled a message. */
static u64 receipts;

static bool fetches(u8 opcode)
{
	return opcode >= WEFT_OP_READ && opcode <= WEFT_OP_FETCH_ADD;
}

static bool changes_remote_memory(u8 opcode)
{
	return opcode == WEFT_OP_WRITE || opcode == WEFT_OP_WRITE_IMM ||
	       opcode == WEFT_OP_COMPARE_SWAP || opcode == WEFT_OP_FETCH_ADD;
}

static struct san_send *send_at(const struct san_qp *qp, u32 n)
{
	return &qp->sends[n & qp->mask];
}

static void stop_watching(struct san_send *send)
{
	if (send->buffer.watched && !fetches(send->opcode))
		LIST_REMOVE(send, watch_link);
	send->buffer.watched = false;
}

static void look_again(struct san_send *send)
{
	const struct san_buffer *buffer = &send->buffer;
	const struct san_object *qp = &send->qp->object;

	/* The answer may have come into the buffer of the question. */
	if (buffer->watched && san_is_working(send->qp) &&
	    san_buffer_is_mapped(buffer, qp->id) && !fetches(send->opcode) &&
	    san_buffer_hash(buffer) != send->hash &&
	    !san_is_receiving_into(buffer))
		san_report(qp->context, qp->id, buffer->place,
			   WHY(SEND_BUFFER_CHANGED, buffer->wr_id, send->length,
			       (uintptr_t)buffer->pieces[0].start));
	stop_watching(send);
}

/*
 * A message may tell the program that its own have arrived. Many then use the
 * buffers again, with no completion yet, and no card can make that go wrong.
 */
void san_note_receipt(void)
{
	receipts++;
	while (!LIST_EMPTY(&watched))
		look_again(LIST_FIRST(&watched));
}

static void drop_oldest(struct san_qp *qp)
{
	struct san_send *send = send_at(qp, qp->done++);

	stop_watching(send);
	san_buffer_empty(&send->buffer);
	qp->fetches -= fetches(send->opcode);
	if (qp->send_cq)
		qp->send_cq->owed -= send->signaled;
}

static u32 real_done(const struct san_qp *qp)
{
	/* Pairs with complete_send(). */
	return smp_load_acquire(&qp->real->sq.done);
}

void san_sq_retire(struct san_qp *qp)
{
	u32 done = real_done(qp);

	while (qp->done != qp->posted && qp->done != done) {
		look_again(send_at(qp, qp->done));
		drop_oldest(qp);
	}
	/* Other threads have completed requests before they were seen here. */
	if (qp->done != done) {
		qp->done = done;
		qp->posted = done;
		qp->unsignaled = 0;
	}
}

void san_sq_forget(struct san_qp *qp)
{
	while (qp->done != qp->posted)
		drop_oldest(qp);
	qp->posted = 0;
	qp->done = 0;
	qp->unsignaled = 0;
	qp->unfenced = 0;
}

const struct san_buffer *san_sq_user(const struct san_qp *qp,
				     const struct san_region *region)
{
	for (u32 n = qp->done; n != qp->posted; n++) {
		const struct san_send *send = send_at(qp, n);

		if ((fetches(send->opcode) || send->receipts == receipts) &&
		    san_buffer_uses(&send->buffer, region))
			return &send->buffer;
	}
	return NULL;
}

static bool share_memory(const struct san_buffer *a, const struct san_buffer *b)
{
	for (u32 i = 0; i < a->count; i++)
		for (u32 j = 0; a->pieces[i].start && j < b->count; j++)
			if (san_overlap((uintptr_t)a->pieces[i].start,
					a->pieces[i].length,
					(uintptr_t)b->pieces[j].start,
					b->pieces[j].length))
				return true;
	return false;
}

static void check_against(const struct san_send *send,
			  const struct san_send *read)
{
	const struct san_object *qp = &send->qp->object;
	const struct san_buffer *buffer = &send->buffer;

	if (read->opcode == WEFT_OP_READ &&
	    changes_remote_memory(send->opcode) && read->rkey == send->rkey &&
	    san_overlap(read->remote_addr, read->length, send->remote_addr,
			send->length))
		san_report(qp->context, qp->id, buffer->place,
			   WHY(WRITE_PASSES_READ, buffer->wr_id,
			       send->remote_addr, read->buffer.wr_id));
	if (fetches(read->opcode) && !fetches(send->opcode) &&
	    share_memory(buffer, &read->buffer))
		san_report(qp->context, qp->id, buffer->place,
			   WHY(SEND_PASSES_READ, buffer->wr_id,
			       read->buffer.wr_id));
}

static void check_fence(struct san_qp *qp, const struct san_send *send,
			bool fenced)
{
	qp->unfenced = fenced ? 0 : min(qp->unfenced, qp->posted - qp->done);
	if (send->opcode != WEFT_OP_READ)
		for (u32 back = min(qp->unfenced, MAX_LOOK_BACK); back; back--)
			check_against(send, send_at(qp, qp->posted - back));
	qp->unfenced += qp->unfenced || fetches(send->opcode);
}

static void check_limits(struct san_qp *qp, const struct weft_send_wqe *wqe,
			 const void *place)
{
	struct ibv_context *context = qp->object.context;
	const struct ibv_qp_cap *asked = &qp->asked;
	u32 count = le16_to_cpu(wqe->count), number = qp->object.id;

	if (qp->posted - qp->done > asked->max_send_wr)
		san_report(context, number, place,
			   WHY(MORE_SENDS_THAN_ASKED, qp->posted - qp->done,
			       asked->max_send_wr));
	if (qp->unsignaled && qp->unsignaled == asked->max_send_wr)
		san_report(context, number, place,
			   WHY(ONLY_UNSIGNALED, asked->max_send_wr));
	if (wqe->flags & WEFT_SEND_INLINE && count > asked->max_inline_data)
		san_report(context, number, place,
			   WHY(MORE_INLINE_THAN_ASKED, count,
			       asked->max_inline_data));
	if (!(wqe->flags & WEFT_SEND_INLINE) && count > asked->max_send_sge)
		san_report(context, number, place,
			   WHY(MORE_SGES_THAN_ASKED, count,
			       asked->max_send_sge));
}

/* Behind a fence, a send may well pass on what a read has yet to bring. */
static bool may_await_a_read(const struct san_qp *qp,
			     const struct san_send *send)
{
	u32 left = qp->fetches;

	for (u32 back = 1; left && back <= MAX_LOOK_BACK; back++) {
		const struct san_send *read = send_at(qp, qp->posted - back);

		if (!fetches(read->opcode))
			continue;
		if (share_memory(&send->buffer, &read->buffer))
			return true;
		left--;
	}
	return left;
}

static bool is_sampled(struct san_qp *qp, const struct san_buffer *buffer)
{
	const struct san_send *last = send_at(qp, qp->posted - 1);

	if (qp->posted == qp->done || !share_memory(buffer, &last->buffer))
		qp->repeats = 0;
	else if (++qp->repeats > STREAM)
		return !san_random(STREAM_ONE_IN);
	return san_samples(qp->posts++);
}

static void watch(struct san_qp *qp, struct san_send *send)
{
	struct san_buffer *buffer = &send->buffer;

	buffer->watched = buffer->count && is_sampled(qp, buffer) &&
			  san_buffer_is_mapped(buffer, qp->object.id);
	if (!buffer->watched || fetches(send->opcode))
		return;
	if (may_await_a_read(qp, send)) {
		buffer->watched = false;
		return;
	}
	send->hash = san_buffer_hash(buffer);
	LIST_INSERT_HEAD(&watched, send, watch_link);
}

static void add_send(struct san_qp *qp, const struct weft_send_wqe *wqe,
		     u64 wr_id, const void *place)
{
	const struct weft_sge *sges = (const void *)(wqe + 1);
	struct san_send *send = send_at(qp, qp->posted);
	u32 count = le16_to_cpu(wqe->count);

	*send = (struct san_send){
		.buffer = { .wr_id = wr_id, .place = place },
		.qp = qp,
		.receipts = receipts,
		.remote_addr = le64_to_cpu(wqe->rdma.addr),
		.rkey = le32_to_cpu(wqe->rdma.rkey),
		.opcode = wqe->opcode,
		.signaled = qp->signals_all || wqe->flags & WEFT_SEND_SIGNALED,
	};
	if (wqe->flags & WEFT_SEND_INLINE) {
		send->length = count;
	} else {
		for (u32 i = 0; i < count; i++)
			send->length += le32_to_cpu(sges[i].length);
		san_buffer_fill(&send->buffer, qp->object.context, sges, count);
	}
	watch(qp, send);
	check_fence(qp, send, wqe->flags & WEFT_SEND_FENCE);

	qp->posted++;
	qp->fetches += fetches(send->opcode);
	qp->unsignaled = send->signaled ? 0 : qp->unsignaled + 1;
	if (qp->send_cq)
		qp->send_cq->owed += send->signaled;
	if (san_is_working(qp))
		check_limits(qp, wqe, place);
}

static void catch_up(struct san_qp *qp, const void *place)
{
	const struct weft_sq *sq = &qp->real->sq;
	union entry copy;

	san_sq_retire(qp);
	/* Pairs with weft_submit(), perhaps in another thread. */
	while (qp->posted != smp_load_acquire(&sq->posted)) {
		u32 n = qp->posted;
		u64 wr_id = sq->wr_ids[n & sq->mask];

		memcpy(&copy,
		       sq->ring + ((size_t)(n & sq->mask) << sq->log_stride),
		       BIT(sq->log_stride));
		/* The copy is good unless another thread has freed the slot. */
		smp_mb();
		san_sq_retire(qp);
		if (qp->posted == n)
			add_send(qp, &copy.wqe, wr_id, place);
	}
	san_cq_check_room(qp->send_cq, qp->object.id, place);
}

static void check_posted(struct ibv_qp *ibqp, const void *place)
{
	struct san_qp *qp;

	san_lock();
	qp = san_find(ibqp->context, SAN_QP, ibqp->qp_num);
	if (qp && qp->sends)
		catch_up(qp, place);
	san_unlock();
}

static int post_send(struct ibv_qp *ibqp, struct ibv_send_wr *wr,
		     struct ibv_send_wr **bad_wr)
{
	int err = weft_post_send(ibqp, wr, bad_wr);

	check_posted(ibqp, SAN_CALLER());
	return err;
}

static int bind_mw(struct ibv_qp *ibqp, struct ibv_mw *mw,
		   struct ibv_mw_bind *bind)
{
	int err = weft_bind_mw(ibqp, mw, bind);

	check_posted(ibqp, SAN_CALLER());
	return err;
}

int san_wr_complete(struct ibv_qp_ex *ex)
{
	int err = weft_wr_complete(ex);

	check_posted(&ex->qp_base, SAN_CALLER());
	return err;
}

void san_add_send_ops(struct verbs_ops *ops)
{
	ops->post_send = post_send;
	ops->bind_mw = bind_mw;
}
