// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The ibv_wr_*() calls. A batch is written straight into the ring, beyond what
 * the card may read. After its first error the other calls do nothing.
 */
#include "send.h"

#define UD_OPS (IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_SEND_WITH_IMM)
#define WRITE_OPS \
	(IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM)
#define LOCAL_OPS (IBV_QP_EX_WITH_BIND_MW | IBV_QP_EX_WITH_LOCAL_INV)
#define UC_OPS (UD_OPS | WRITE_OPS | LOCAL_OPS)
#define RD_OPS                               \
	(UC_OPS | IBV_QP_EX_WITH_RDMA_READ | \
	 IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP | \
	 IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD)
#define RC_OPS (RD_OPS | IBV_QP_EX_WITH_SEND_WITH_INV)

static struct weft_qp *to_qp(struct ibv_qp_ex *ex)
{
	return to_wqp(&ex->qp_base);
}

static void fail(struct weft_batch *batch, int err)
{
	if (unlikely(err) && !batch->err)
		batch->err = err;
}

static void wr_start(struct ibv_qp_ex *ex)
{
	struct weft_qp *qp = to_qp(ex);

	weft_lock(&qp->sq.lock);
	qp->batch = (struct weft_batch){
		.next = qp->sq.posted,
		.err = weft_can_send(qp) ? 0 : weft_cannot_send(qp),
	};
}

int weft_wr_complete(struct ibv_qp_ex *ex)
{
	struct weft_qp *qp = to_qp(ex);
	int err = qp->batch.err;

	weft_submit(qp, err ? qp->sq.posted : qp->batch.next);
	return err;
}

static void wr_abort(struct ibv_qp_ex *ex)
{
	weft_unlock(&to_qp(ex)->sq.lock);
}

/* Starts a request. A failed batch gets an entry that nothing reads. */
static inline struct weft_send_wqe *begin(struct ibv_qp_ex *ex, u8 opcode)
{
	struct weft_qp *qp = to_qp(ex);
	struct weft_batch *batch = &qp->batch;

	if (unlikely(batch->err))
		return &qp->discarded;

	batch->wqe = weft_begin_wqe(&qp->sq, batch->next++, ex->wr_id, opcode,
				    ex->wr_flags);
	fail(batch, batch->wqe ? 0 : weft_no_room(&qp->sq));
	return batch->wqe ?: &qp->discarded;
}

/* The request that a setter is for, or NULL if the batch has failed. */
static inline struct weft_send_wqe *current(struct weft_qp *qp)
{
	if (unlikely(!qp->batch.wqe) && !qp->batch.err)
		qp->batch.err = weft_refuse_send(&qp->sq, EINVAL, NO_REQUEST);
	return qp->batch.err ? NULL : qp->batch.wqe;
}

/* The same, for an address, which only one transport has a place for. */
static struct weft_send_wqe *addressee(struct weft_qp *qp,
				       enum ibv_qp_type type)
{
	if (unlikely(qp->verbs.qp.qp_type != type))
		fail(&qp->batch, weft_refuse_send(&qp->sq, EINVAL, NO_ADDRESS));
	return current(qp);
}

static void wr_send(struct ibv_qp_ex *ex)
{
	begin(ex, WEFT_OP_SEND);
}

static void wr_send_imm(struct ibv_qp_ex *ex, __be32 imm)
{
	begin(ex, WEFT_OP_SEND_IMM)->imm = imm;
}

static void wr_send_inv(struct ibv_qp_ex *ex, u32 rkey)
{
	begin(ex, WEFT_OP_SEND_INV)->key = cpu_to_le32(rkey);
}

static void wr_local_inv(struct ibv_qp_ex *ex, u32 rkey)
{
	begin(ex, WEFT_OP_LOCAL_INV)->key = cpu_to_le32(rkey);
}

static void wr_rdma_write(struct ibv_qp_ex *ex, u32 rkey, uint64_t addr)
{
	weft_set_rdma(begin(ex, WEFT_OP_WRITE), rkey, addr);
}

static void wr_rdma_write_imm(struct ibv_qp_ex *ex, u32 rkey, uint64_t addr,
			      __be32 imm)
{
	struct weft_send_wqe *wqe = begin(ex, WEFT_OP_WRITE_IMM);

	weft_set_rdma(wqe, rkey, addr);
	wqe->imm = imm;
}

static void wr_rdma_read(struct ibv_qp_ex *ex, u32 rkey, uint64_t addr)
{
	weft_set_rdma(begin(ex, WEFT_OP_READ), rkey, addr);
}

static void wr_atomic_cmp_swp(struct ibv_qp_ex *ex, u32 rkey, uint64_t addr,
			      uint64_t compare, uint64_t swap)
{
	weft_set_atomic(begin(ex, WEFT_OP_COMPARE_SWAP), rkey, addr, swap,
			compare);
}

static void wr_atomic_fetch_add(struct ibv_qp_ex *ex, u32 rkey, uint64_t addr,
				uint64_t add)
{
	weft_set_atomic(begin(ex, WEFT_OP_FETCH_ADD), rkey, addr, add, 0);
}

static void wr_bind_mw(struct ibv_qp_ex *ex, struct ibv_mw *mw, u32 rkey,
		       const struct ibv_mw_bind_info *info)
{
	struct weft_send_wqe *wqe = begin(ex, WEFT_OP_BIND_MW2);
	struct weft_qp *qp = to_qp(ex);

	if (!qp->batch.err)
		qp->batch.err = weft_set_bind(&qp->sq, wqe, mw, rkey, info);
}

static void wr_set_ud_addr(struct ibv_qp_ex *ex, struct ibv_ah *ah, u32 qpn,
			   u32 qkey)
{
	struct weft_qp *qp = to_qp(ex);
	struct weft_send_wqe *wqe = addressee(qp, IBV_QPT_UD);

	if (wqe)
		fail(&qp->batch, weft_set_ud(&qp->sq, wqe, ah, qpn, qkey));
}

static void wr_set_xrc_srqn(struct ibv_qp_ex *ex, u32 srqn)
{
	struct weft_send_wqe *wqe = addressee(to_qp(ex), IBV_QPT_XRC_SEND);

	if (wqe)
		wqe->remote_qpn = cpu_to_le32(srqn);
}

void weftdv_wr_set_rd_addr(struct ibv_qp_ex *qp, uint32_t eec_num,
			   uint32_t remote_qpn, uint32_t remote_qkey)
{
	struct weft_send_wqe *wqe = addressee(to_qp(qp), IBV_QPT_DRIVER);

	if (wqe) {
		wqe->eec = cpu_to_le32(eec_num);
		wqe->remote_qpn = cpu_to_le32(remote_qpn);
		wqe->qkey = cpu_to_le32(remote_qkey);
	}
}

static inline void wr_set_sge_list(struct ibv_qp_ex *ex, size_t count,
				   const struct ibv_sge *sges)
{
	struct weft_qp *qp = to_qp(ex);
	struct weft_send_wqe *wqe = current(qp);

	if (wqe)
		fail(&qp->batch, weft_set_sges(&qp->sq, wqe, sges, count));
}

static void wr_set_sge(struct ibv_qp_ex *ex, u32 lkey, uint64_t addr,
		       u32 length)
{
	struct ibv_sge sge = { .addr = addr, .length = length, .lkey = lkey };

	wr_set_sge_list(ex, 1, &sge);
}

static inline void wr_set_inline_data_list(struct ibv_qp_ex *ex, size_t count,
					   const struct ibv_data_buf *bufs)
{
	struct weft_qp *qp = to_qp(ex);
	struct weft_send_wqe *wqe = current(qp);

	for (size_t i = 0; wqe && i < count; i++)
		fail(&qp->batch, weft_add_inline(&qp->sq, wqe, bufs[i].addr,
						 bufs[i].length));
}

static void wr_set_inline_data(struct ibv_qp_ex *ex, void *addr, size_t length)
{
	struct ibv_data_buf buf = { .addr = addr, .length = length };

	wr_set_inline_data_list(ex, 1, &buf);
}

/* The send_ops_flags that a QP of this type may ask for. */
u64 weft_wr_supported(enum ibv_qp_type type)
{
	switch (type) {
	case IBV_QPT_UD:
		return UD_OPS;
	case IBV_QPT_UC:
		return UC_OPS;
	case IBV_QPT_DRIVER:
		return RD_OPS;
	case IBV_QPT_RC:
	case IBV_QPT_XRC_SEND:
		return RC_OPS;
	default:
		return 0;
	}
}

void weft_wr_init(struct weft_qp *qp)
{
	struct ibv_qp_ex *ex = &qp->verbs.ex;

	verbs_offer_qp_ex(&qp->verbs);
	ex->wr_start = wr_start;
	ex->wr_complete = weft_wr_complete;
	ex->wr_abort = wr_abort;
	ex->wr_send = wr_send;
	ex->wr_send_imm = wr_send_imm;
	ex->wr_send_inv = wr_send_inv;
	ex->wr_local_inv = wr_local_inv;
	ex->wr_rdma_write = wr_rdma_write;
	ex->wr_rdma_write_imm = wr_rdma_write_imm;
	ex->wr_rdma_read = wr_rdma_read;
	ex->wr_atomic_cmp_swp = wr_atomic_cmp_swp;
	ex->wr_atomic_fetch_add = wr_atomic_fetch_add;
	ex->wr_bind_mw = wr_bind_mw;
	ex->wr_set_ud_addr = wr_set_ud_addr;
	ex->wr_set_xrc_srqn = wr_set_xrc_srqn;
	ex->wr_set_sge = wr_set_sge;
	ex->wr_set_sge_list = wr_set_sge_list;
	ex->wr_set_inline_data = wr_set_inline_data;
	ex->wr_set_inline_data_list = wr_set_inline_data_list;
}
