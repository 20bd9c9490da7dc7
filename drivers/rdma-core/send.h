/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Writing a send queue, for both ibv_post_send() and the ibv_wr_*() calls.
 *
 * As on other adapters, a post fails only if the request cannot be written
 * down. Whether the transport has that operation, and whether the keys allow
 * it, is for the card to say in a completion.
 */
#ifndef WEFT_SEND_H
#define WEFT_SEND_H

#include "doorbell.h"

#define WEFT_PREFETCH_AHEAD 4 /* entries */

#define WEFT_WINDOW_ACCESS                                  \
	(IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | \
	 IBV_ACCESS_REMOTE_ATOMIC | IBV_ACCESS_ZERO_BASED)

static_assert((int)IBV_ACCESS_REMOTE_WRITE == WEFT_ACCESS_REMOTE_WRITE &&
		      (int)IBV_ACCESS_REMOTE_READ == WEFT_ACCESS_REMOTE_READ &&
		      (int)IBV_ACCESS_REMOTE_ATOMIC ==
			      WEFT_ACCESS_REMOTE_ATOMIC &&
		      (int)IBV_ACCESS_ZERO_BASED == WEFT_ACCESS_ZERO_BASED,
	      "the card numbers rights as the verbs do");

static inline bool weft_can_send(struct weft_qp *qp)
{
	return qp->sq.wr_ids && weft_qp_state(qp) >= WEFT_QPS_RTS;
}

/* For a QP that cannot. */
static inline int weft_cannot_send(struct weft_qp *qp)
{
	if (!qp->sq.wr_ids)
		return weft_refuse_send(&qp->sq, EINVAL, NO_SUCH_QUEUE);
	return weft_refuse_send(&qp->sq, EINVAL, POSTED_TOO_EARLY,
				weft_qp_state(qp), WEFT_QPS_RTS);
}

static inline int weft_no_room(struct weft_sq *sq)
{
	return weft_refuse_send(sq, ENOMEM, SEND_QUEUE_FULL, sq->max_wr);
}

static inline u8 weft_send_flags(unsigned int flags)
{
	return (flags & IBV_SEND_SIGNALED ? WEFT_SEND_SIGNALED : 0) |
	       (flags & IBV_SEND_SOLICITED ? WEFT_SEND_SOLICITED : 0) |
	       (flags & IBV_SEND_FENCE ? WEFT_SEND_FENCE : 0);
}

/* Starts entry @n. Returns NULL if the queue has no room for it. */
static inline struct weft_send_wqe *weft_begin_wqe(struct weft_sq *sq, u32 n,
						   u64 wr_id, u8 opcode,
						   unsigned int flags)
{
	struct weft_send_wqe *wqe, *ahead;
	size_t slot = n & sq->mask;

	/* Pairs with the completion that freed the slot. */
	if (unlikely(n - smp_load_acquire(&sq->done) >= sq->max_wr))
		return NULL;

	sq->wr_ids[slot] = wr_id;
	wqe = sq->ring + (slot << sq->log_stride);
	/* The barrier of each post waits for its entry's cache lines. */
	ahead = sq->ring + ((size_t)((n + WEFT_PREFETCH_AHEAD) & sq->mask)
			    << sq->log_stride);
	__builtin_prefetch(ahead, 1);
	__builtin_prefetch(ahead + 1, 1);
	*wqe = (struct weft_send_wqe){
		.opcode = opcode,
		.flags = weft_send_flags(flags),
	};
	return wqe;
}

static inline void weft_set_rdma(struct weft_send_wqe *wqe, u32 rkey, u64 addr)
{
	wqe->rdma.addr = cpu_to_le64(addr);
	wqe->rdma.rkey = cpu_to_le32(rkey);
}

static inline void weft_set_atomic(struct weft_send_wqe *wqe, u32 rkey,
				   u64 addr, u64 swap_add, u64 compare)
{
	weft_set_rdma(wqe, rkey, addr);
	wqe->rdma.swap_add = cpu_to_le64(swap_add);
	wqe->rdma.compare = cpu_to_le64(compare);
}

static inline int weft_set_bind(struct weft_sq *sq, struct weft_send_wqe *wqe,
				struct ibv_mw *mw, u32 rkey,
				const struct ibv_mw_bind_info *info)
{
	if (!mw || (!info->mr && info->length))
		return weft_refuse_send(sq, EINVAL, MISSING_OBJECT);

	wqe->opcode = mw->type == IBV_MW_TYPE_1 ? WEFT_OP_BIND_MW1 :
						  WEFT_OP_BIND_MW2;
	wqe->key = cpu_to_le32(rkey);
	wqe->bind.addr = cpu_to_le64(info->addr);
	wqe->bind.length = cpu_to_le64(info->length);
	wqe->bind.window = cpu_to_le32(mw->rkey);
	wqe->bind.lkey = cpu_to_le32(info->mr ? info->mr->lkey : 0);
	wqe->bind.access =
		cpu_to_le32(info->mw_access_flags & WEFT_WINDOW_ACCESS);

	/* A program that names only the low byte looks here for the key. */
	if ((rkey ^ mw->rkey) & WEFT_KEY_INDEX)
		mw->rkey = (mw->rkey & WEFT_KEY_INDEX) | (rkey & WEFT_KEY_TAG);
	return 0;
}

static inline int weft_set_ud(struct weft_sq *sq, struct weft_send_wqe *wqe,
			      struct ibv_ah *ah, u32 qpn, u32 qkey)
{
	if (unlikely(!ah))
		return weft_refuse_send(sq, EINVAL, NO_ADDRESS);

	wqe->av = to_wah(ah)->av;
	wqe->remote_qpn = cpu_to_le32(qpn);
	wqe->qkey = cpu_to_le32(qkey);
	return 0;
}

static inline int weft_set_sges(struct weft_sq *sq, struct weft_send_wqe *wqe,
				const struct ibv_sge *sges, size_t count)
{
	if (unlikely(count > sq->max_sge))
		return weft_refuse_send(sq, ENOMEM, TOO_MANY_SGES, count,
					sq->max_sge);

	wqe->count = cpu_to_le16(weft_copy_sges(wqe + 1, sges, count));
	return 0;
}

/* Appends to the entry's inline data. */
static inline int weft_add_inline(struct weft_sq *sq, struct weft_send_wqe *wqe,
				  const void *data, size_t length)
{
	size_t used = le16_to_cpu(wqe->count);

	if (unlikely(length > sq->max_inline - used))
		return weft_refuse_send(sq, ENOMEM, TOO_MUCH_INLINE,
					used + length, sq->max_inline);

	if (length)
		memcpy((u8 *)(wqe + 1) + used, data, length);
	wqe->count = cpu_to_le16(used + length);
	wqe->flags |= WEFT_SEND_INLINE;
	return 0;
}

/* Gives the card the entries before @n, and drops the queue's lock. */
static inline void weft_submit(struct weft_qp *qp, u32 n)
{
	struct weft_sq *sq = &qp->sq;

	if (unlikely(n == sq->posted)) {
		weft_unlock(&sq->lock);
		return;
	}

	/* Pairs with outstanding(). */
	smp_store_release(&sq->posted, n);
	/* The card may read the entries from here on. */
	smp_store_release(&qp->record->send_producer, cpu_to_le32(n));
	weft_unlock(&sq->lock);
	weft_ring(to_wctx(qp->verbs.qp.context), &qp->bell);
}

#endif /* WEFT_SEND_H */
