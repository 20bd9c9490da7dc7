// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Checks the size and the arming of CQs, and poisons failed completions. */
#include <unistd.h>

#include "sanitize.h"

#define POISON 0x5a
#define POISON_WORD 0x5a5a5a5aU

/* The longest pause before arming, in which an entry may slip in. */
#define MAX_PAUSE_US 200

/* The plain calls of an extended CQ, which are the same for all. */
static struct ibv_cq_ex plain;

struct san_cq *san_find_cq(struct ibv_cq *ibcq)
{
	return ibcq ? san_find(ibcq->context, SAN_CQ, (uintptr_t)ibcq) : NULL;
}

void san_cq_check_room(struct san_cq *cq, u32 qp_num, const void *place)
{
	if (cq && cq->owed > cq->asked &&
	    !to_wcq(cq->object.real)->ignore_overrun)
		san_report(cq->object.context, qp_num, place,
			   WHY(CQ_TOO_SMALL, cq->owed, cq->asked));
}

static void retire(struct ibv_cq *ibcq, u32 qp_num, bool received)
{
	struct san_qp *qp = san_find(ibcq->context, SAN_QP, qp_num);
	struct san_cq *cq = received ? san_find_cq(ibcq) : NULL;
	struct san_rq *srq;

	if (received)
		san_note_receipt();
	if (qp && qp->sends) {
		san_sq_retire(qp);
		san_rq_retire(qp->rq);
	}
	if (cq)
		LIST_FOREACH(srq, &cq->xrc_srqs, xrc_link)
			san_rq_retire(srq);
}

/* No opcode at all, and with the wrong answer for who asks for IBV_WC_RECV. */
static enum ibv_wc_opcode wrong_opcode(enum ibv_wc_opcode opcode)
{
	return (~opcode & IBV_WC_RECV) | POISON;
}

/* Only the ID, the status, the QP and the vendor's error are defined. */
static void poison(struct ibv_wc *wc)
{
	struct ibv_wc real = *wc;

	memset(wc, POISON, sizeof(*wc));
	wc->wr_id = real.wr_id;
	wc->status = real.status;
	wc->vendor_err = real.vendor_err;
	wc->qp_num = real.qp_num;
	wc->opcode = wrong_opcode(real.opcode);
}

static int poll_cq(struct ibv_cq *ibcq, int count, struct ibv_wc *wc)
{
	int polled = weft_poll_cq(ibcq, count, wc);

	if (polled <= 0)
		return polled;
	san_lock();
	for (int i = 0; i < polled; i++) {
		retire(ibcq, wc[i].qp_num, wc[i].opcode & IBV_WC_RECV);
		if (wc[i].status)
			poison(&wc[i]);
	}
	san_unlock();
	return polled;
}

static int take_current(struct ibv_cq_ex *ex, int err)
{
	if (err)
		return err;
	san_lock();
	retire(ibv_cq_ex_to_cq(ex), plain.read_qp_num(ex),
	       plain.read_opcode(ex) & IBV_WC_RECV);
	san_unlock();
	return 0;
}

static int start_poll(struct ibv_cq_ex *ex, struct ibv_poll_cq_attr *attr)
{
	return take_current(ex, plain.start_poll(ex, attr));
}

static int next_poll(struct ibv_cq_ex *ex)
{
	return take_current(ex, plain.next_poll(ex));
}

static enum ibv_wc_opcode read_opcode(struct ibv_cq_ex *ex)
{
	enum ibv_wc_opcode opcode = plain.read_opcode(ex);

	return ex->status ? wrong_opcode(opcode) : opcode;
}

static u32 read_byte_len(struct ibv_cq_ex *ex)
{
	return ex->status ? POISON_WORD : plain.read_byte_len(ex);
}

static __be32 read_imm_data(struct ibv_cq_ex *ex)
{
	return ex->status ? POISON_WORD : plain.read_imm_data(ex);
}

static u32 read_src_qp(struct ibv_cq_ex *ex)
{
	return ex->status ? POISON_WORD : plain.read_src_qp(ex);
}

static unsigned int read_wc_flags(struct ibv_cq_ex *ex)
{
	return ex->status ? POISON_WORD : plain.read_wc_flags(ex);
}

static u32 read_slid(struct ibv_cq_ex *ex)
{
	return ex->status ? POISON_WORD : plain.read_slid(ex);
}

static u8 read_sl(struct ibv_cq_ex *ex)
{
	return ex->status ? POISON : plain.read_sl(ex);
}

static u8 read_dlid_path_bits(struct ibv_cq_ex *ex)
{
	return ex->status ? POISON : plain.read_dlid_path_bits(ex);
}

static struct ibv_cq_ex *create_cq_ex(struct ibv_context *context,
				      struct ibv_cq_init_attr_ex *attr)
{
	struct ibv_cq_ex *ex = weft_create_cq_ex(context, attr);
	struct san_cq *cq;

	if (!ex)
		return NULL;
	san_lock();
	cq = san_create(sizeof(*cq), context, SAN_CQ, (uintptr_t)ex, ex);
	if (cq)
		cq->asked = attr->cqe;
	if (!plain.start_poll)
		plain = *ex;
	san_unlock();

	ex->cqe = (int)attr->cqe;
	ex->start_poll = start_poll;
	ex->next_poll = next_poll;
	ex->read_opcode = read_opcode;
	ex->read_byte_len = read_byte_len;
	ex->read_imm_data = read_imm_data;
	ex->read_src_qp = read_src_qp;
	ex->read_wc_flags = read_wc_flags;
	ex->read_slid = read_slid;
	ex->read_sl = read_sl;
	ex->read_dlid_path_bits = read_dlid_path_bits;
	return ex;
}

static int resize_cq(struct ibv_cq *ibcq, int cqe)
{
	int err = weft_resize_cq(ibcq, cqe);
	struct san_cq *cq;

	if (err)
		return err;
	ibcq->cqe = cqe;
	san_lock();
	cq = san_find_cq(ibcq);
	if (cq)
		cq->asked = cqe;
	san_unlock();
	return 0;
}

/* The count after the last entry that the card has written. */
static u32 written_end(struct weft_cq *cq)
{
	u32 end;

	weft_lock(&cq->side_lock);
	end = READ_ONCE(cq->consumer);
	while (le32_to_cpu(READ_ONCE(cq->ring[end & cq->mask].stamp)) ==
	       WEFT_STAMP(end))
		end++;
	weft_unlock(&cq->side_lock);
	return end;
}

static void pause_before_arming(struct ibv_cq *ibcq)
{
	struct san_cq *cq;
	u32 pause = 0;

	san_lock();
	cq = san_find_cq(ibcq);
	if (cq && cq->owed && san_samples(cq->arms++) && san_random(2))
		pause = san_random(MAX_PAUSE_US);
	san_unlock();
	if (pause) {
		int state;

		/* The plain verb is no point of cancellation. */
		pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
		usleep(pause);
		pthread_setcancelstate(state, NULL);
	}
}

static int req_notify_cq(struct ibv_cq *ibcq, int solicited_only)
{
	struct san_cq *cq;
	u32 end;

	pause_before_arming(ibcq);
	end = written_end(to_wcq(ibcq));
	san_lock();
	cq = san_find_cq(ibcq);
	if (cq && !cq->armed_by) {
		cq->armed_by = SAN_CALLER();
		cq->end_when_armed = end;
	}
	san_unlock();
	return weft_req_notify_cq(ibcq, solicited_only);
}

/*
 * The card gives an event for entries that were there before the arming, and
 * the rules promise none. If the program has not polled those, and no entry is
 * newer, it would have waited for ever on another card.
 */
static void cq_event(struct ibv_cq *ibcq)
{
	u32 end = written_end(to_wcq(ibcq));
	u32 unread = end - READ_ONCE(to_wcq(ibcq)->consumer);
	struct san_cq *cq;

	weft_cq_event(ibcq);
	san_lock();
	cq = san_find_cq(ibcq);
	if (cq) {
		if (cq->armed_by && end == cq->end_when_armed &&
		    (s32)unread > 0)
			san_report(ibcq->context, 0, cq->armed_by,
				   WHY(ARMED_TOO_LATE, unread));
		cq->armed_by = NULL;
		cq->events++;
	}
	san_unlock();
}

void san_add_cq_ops(struct verbs_ops *ops)
{
	ops->create_cq_ex = create_cq_ex;
	ops->resize_cq = resize_cq;
	ops->poll_cq = poll_cq;
	ops->req_notify_cq = req_notify_cq;
	ops->cq_event = cq_event;
}
