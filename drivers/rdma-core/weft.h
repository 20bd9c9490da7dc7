/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The provider's objects.
 *
 * Locks nest in this order: the context's mutex, a CQ's lock, and then its side
 * lock or an SRQ's lock. A QP's two locks and the doorbell lock have none inside
 * them. Polling takes no lock of a QP: it owns the queues' @done counts, and
 * posting owns @posted.
 *
 * Polling finds a QP or an SRQ by number and uses it under the CQ's lock. It is
 * freed only after its entries have been purged under that lock.
 */
#ifndef WEFT_H
#define WEFT_H

#include <rdma/rdma_user_ioctl_cmds.h>
#include <stdlib.h>
#include <sys/queue.h>

#include <infiniband/weftdv.h>
#include <rdma/weft-abi.h>
#include <weft/doorbell.h>
#include <weft/queue.h>

#include "libibverbs.h"
#include "lock.h"
#include "table.h"
#include "why.h"

#define WEFT_NSEC_PER_SEC 1000000000LL

struct weft_device {
	struct verbs_device verbs;
	pthread_mutex_t mutex; /* the two below; nothing is taken inside */
	bool prints; /* for WEFT_WHY */
	u64 printed; /* the id of the last entry */
};

struct weft_context {
	struct weft_doorbell_page *doorbells;
	struct weft_lock doorbell_lock; /* the host's side of @doorbells */
	u32 kicked; /* the last sleep of the card that was ended */
	const struct weft_ib_health *health;
	u32 yield_after; /* empty polls; 0 for never */
	u32 nap_after; /* the same */

	u32 max_queue_depth;
	u32 max_cq_depth;
	u8 nr_ports;

	pthread_mutex_t mutex; /* @event_fd, and changes to the tables */
	int event_fd; /* for EE events; -1 until it is needed */
	struct weft_table qps;
	struct weft_table srqs; /* only those of XRC */

	/* Plain or checking. One form of a verb calls the other here. */
	struct verbs_ops ops;
	struct verbs_any_context verbs;
};

struct weft_td {
	struct ibv_td td;
	unsigned int users;
};

/* A protection domain, or a parent domain, which has a copy of its handle. */
struct weft_pd {
	struct ibv_pd pd;
	unsigned int users; /* what the kernel does not count */
	struct ibv_parent_domain_init_attr parent; /* zero for a plain PD */
};

struct weft_ah {
	struct ibv_ah ah;
	struct weft_pd *pd;
	struct weft_av av;
};

/* Rings and a record, as the driver is told of them. */
struct weft_buffer {
	void *base;
	struct weft_ib_buffer desc;
	struct weft_pd *pd; /* whose allocator to try, if any */
	enum weftdv_res_type type;
	bool custom; /* it came from that allocator */
};

/* What a queue rings the doorbell with. */
struct weft_bell {
	__le32 entry;
	u32 position; /* where it last did; only a hint */
};

struct weft_sq {
	struct weft_lock lock; /* @posted, the entries after it, the batch */
	u8 log_stride;
	u32 mask;
	u32 posted;
	u32 done;
	u32 max_wr;
	u32 max_sge;
	u32 max_inline;
	void *ring;
	u64 *wr_ids; /* by slot; NULL if the QP cannot send */
	struct weft_repeat refused;
};

struct weft_receive {
	u64 wr_id;
	bool posted;
};

/*
 * The receive queue of a QP, or an SRQ. Receives can complete out of order, so
 * each has a tag. Free tags wait in a ring: receive n takes the one at n, and
 * completion n puts its own there.
 */
struct weft_rq {
	struct weft_lock lock; /* @posted; all of an SRQ */
	bool shared;
	u8 log_stride;
	u32 mask;
	u32 tag_mask; /* may exceed @mask once an SRQ has shrunk */
	u32 posted;
	u32 done;
	u32 next_flush; /* the tag after the last that completed */
	u32 max_wr;
	u32 max_sge;
	void *ring;
	struct weft_queue_record *record;
	struct weft_receive *receives; /* by tag; NULL if there is no queue */
	u32 *free_tags;
	struct weft_repeat refused;
};

/* One of a QP's two queues, on the list of its CQ. */
struct weft_feeder {
	LIST_ENTRY(weft_feeder) link;
	struct weft_qp *qp;
	bool recv;
};

struct weft_cq {
	struct verbs_cq verbs;
	struct weft_lock lock; /* held from ibv_start_poll() to its end */
	bool ignore_overrun;
	u32 consumer;
	u32 empty_polls;
	const struct weft_cqe *current; /* of an extended poll */
	s64 wallclock_offset; /* from the card's clock, in nanoseconds */
	struct weft_cqe flushed; /* in place of a dead card's */

	/* Changed under both locks */
	u32 mask;
	struct weft_cqe *ring;
	struct weft_cq_record *record;
	struct weft_buffer buffer;

	struct weft_lock side_lock; /* what a program may do within a poll */
	bool armed_for_all;
	u32 arms;
	struct weft_bell bell;
	LIST_HEAD(, weft_feeder) feeders; /* one leaves under both locks */
};

struct weft_srq {
	struct verbs_srq verbs;
	struct weft_rq rq;
	struct weft_buffer buffer;
};

/* The requests since ibv_wr_start(). */
struct weft_batch {
	struct weft_send_wqe *wqe; /* the last one */
	u32 next;
	int err;
};

/* An XRC target has nothing but @verbs. */
struct weft_qp {
	struct verbs_qp verbs;
	struct weft_sq sq;
	struct weft_batch batch;
	struct weft_queue_record *record;
	struct weft_bell bell;
	struct weft_rq rq;
	struct weft_rq *receiver; /* @rq, or the SRQ's */
	struct weft_feeder send_feeder;
	struct weft_feeder recv_feeder;
	struct weft_buffer buffer;
	struct weft_send_wqe discarded; /* takes a failed batch's requests */
};

static inline struct weft_device *to_wdev(struct ibv_device *device)
{
	return container_of(device, struct weft_device, verbs.device);
}

static inline struct weft_context *to_wctx(struct ibv_context *context)
{
	return container_of(context, struct weft_context, verbs.context);
}

static inline struct weft_pd *to_wpd(struct ibv_pd *pd)
{
	return container_of(pd, struct weft_pd, pd);
}

static inline struct weft_ah *to_wah(struct ibv_ah *ah)
{
	return container_of(ah, struct weft_ah, ah);
}

static inline struct weft_cq *to_wcq(struct ibv_cq *cq)
{
	return container_of(cq, struct weft_cq, verbs.cq);
}

static inline struct weft_srq *to_wsrq(struct ibv_srq *srq)
{
	return container_of(srq, struct weft_srq, verbs.srq);
}

static inline struct weft_qp *to_wqp(struct ibv_qp *qp)
{
	return container_of(qp, struct weft_qp, verbs.qp);
}

/* How a verb that returns an object fails. */
static inline void *weft_fail(int err)
{
	errno = err;
	return NULL;
}

/* How one that returns its error ends: programs look at errno too. */
static inline int weft_result(int err)
{
	if (err)
		errno = err;
	return err;
}

/* Ends a verb whose object needs nothing but its memory and one command. */
static inline void *weft_created(void *object, int err)
{
	if (!err)
		return object;

	free(object);
	return weft_fail(err);
}

static inline int weft_destroyed(void *object, int err)
{
	if (!err)
		free(object);
	return weft_result(err);
}

static inline void weft_hold(unsigned int *users)
{
	__atomic_add_fetch(users, 1, __ATOMIC_RELAXED);
}

static inline void weft_release(unsigned int *users)
{
	__atomic_sub_fetch(users, 1, __ATOMIC_RELEASE);
}

static inline bool weft_in_use(const unsigned int *users)
{
	return __atomic_load_n(users, __ATOMIC_ACQUIRE);
}

static inline u8 weft_order(u32 n)
{
	return n > 1 ? 32 - __builtin_clz(n - 1) : 0;
}

static inline u32 weft_recv_size(u32 max_sge)
{
	return sizeof(struct weft_recv_wqe) +
	       max(max_sge, 1U) * sizeof(struct weft_sge);
}

static inline enum weft_qp_state weft_qp_state(struct weft_qp *qp)
{
	return le32_to_cpu(READ_ONCE(qp->record->state));
}

/* Leaves out the empty ones, whose keys mean nothing. Returns the count. */
static inline u32 weft_copy_sges(void *to, const struct ibv_sge *from,
				 size_t count)
{
	struct weft_sge *sge = to;
	u32 copied = 0;

	for (; count; count--, from++) {
		if (unlikely(!from->length))
			continue;
		sge[copied++] = (struct weft_sge){
			.addr = cpu_to_le64(from->addr),
			.length = cpu_to_le32(from->length),
			.lkey = cpu_to_le32(from->lkey),
		};
	}
	return copied;
}

/* Here and below, an int is 0 or a positive errno, as in the verbs. */

/* context.c */
int weft_read_clock(struct ibv_context *context, u64 *nanoseconds);
void weft_free_context(struct ibv_context *context);
void weft_async_event(struct ibv_context *context,
		      struct ibv_async_event *event);

/* method.c */
struct ib_uverbs_attr weft_attr_in(u16 id, const void *data, size_t size);
struct ib_uverbs_attr weft_attr_out(u16 id, void *data, size_t size);
struct ib_uverbs_attr weft_attr_handle(u16 id, u32 handle);
int weft_call(struct ibv_context *context, u16 object, u16 method,
	      struct ib_uverbs_attr *attrs, size_t count);
void weft_kick(struct weft_context *ctx);

/* buffer.c */
struct weft_ib_ring weft_buffer_add_ring(struct weft_buffer *buffer, u32 depth,
					 u32 entry_size);
int weft_buffer_alloc(struct weft_buffer *buffer, size_t record_size);
int weft_buffer_alloc_queue(struct weft_buffer *buffer, u32 depth,
			    u32 entry_size, size_t record_size,
			    struct weft_ib_queue *queue);
void weft_buffer_free(struct weft_buffer *buffer);
void weft_buffer_swap(struct weft_buffer *a, struct weft_buffer *b);

/* pd.c */
struct ibv_pd *weft_alloc_pd(struct ibv_context *context);
struct ibv_pd *
weft_alloc_parent_domain(struct ibv_context *context,
			 struct ibv_parent_domain_init_attr *attr);
int weft_dealloc_pd(struct ibv_pd *ibpd);
struct ibv_td *weft_alloc_td(struct ibv_context *context,
			     struct ibv_td_init_attr *attr);
int weft_dealloc_td(struct ibv_td *ibtd);
struct ibv_xrcd *weft_open_xrcd(struct ibv_context *context,
				struct ibv_xrcd_init_attr *attr);
int weft_close_xrcd(struct ibv_xrcd *ibxrcd);

/* mr.c */
struct ibv_mr *weft_reg_mr(struct ibv_pd *pd, void *addr, size_t length,
			   uint64_t iova, int access);
struct ibv_mr *weft_reg_mr_ex(struct ibv_pd *pd, struct verbs_mr_attr *attr);
int weft_rereg_mr(struct verbs_mr *mr, int flags, struct ibv_pd *pd, void *addr,
		  size_t length, int access);
int weft_dereg_mr(struct verbs_mr *mr);
struct ibv_mw *weft_alloc_mw(struct ibv_pd *pd, enum ibv_mw_type type);
int weft_dealloc_mw(struct ibv_mw *mw);

/* dm.c */
struct ibv_dm *weft_alloc_dm(struct ibv_context *context,
			     struct ibv_alloc_dm_attr *attr);
int weft_free_dm(struct ibv_dm *ibdm);
struct ibv_mr *weft_reg_dm_mr(struct ibv_pd *pd, struct ibv_dm *ibdm,
			      uint64_t offset, size_t length,
			      unsigned int access);

/* ah.c */
void weft_pack_av(struct weft_av *av, const struct ibv_ah_attr *attr);
void weft_unpack_av(struct ibv_ah_attr *attr, const struct weft_av *av);
struct ibv_ah *weft_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *attr);
int weft_destroy_ah(struct ibv_ah *ah);

/* cq.c */
struct ibv_cq *weft_create_cq(struct ibv_context *context, int cqe,
			      struct ibv_comp_channel *channel, int vector);
struct ibv_cq_ex *weft_create_cq_ex(struct ibv_context *context,
				    struct ibv_cq_init_attr_ex *attr);
int weft_resize_cq(struct ibv_cq *ibcq, int cqe);
int weft_modify_cq(struct ibv_cq *cq, struct ibv_modify_cq_attr *attr);
int weft_destroy_cq(struct ibv_cq *ibcq);

/* poll.c */
int weft_poll_cq(struct ibv_cq *ibcq, int count, struct ibv_wc *wc);
void weft_poll_init(struct ibv_cq_ex *ex);
int weft_req_notify_cq(struct ibv_cq *ibcq, int solicited_only);
void weft_cq_event(struct ibv_cq *ibcq);
void weft_cq_purge(struct weft_cq *cq, u32 number, bool xrc);

/* recv.c */
int weft_rq_grow(struct weft_rq *rq, u32 depth);
void weft_rq_place(struct weft_rq *rq, const struct weft_buffer *buffer,
		   const struct weft_ib_ring *ring);
void weft_rq_reset(struct weft_rq *rq);
void weft_rq_free(struct weft_rq *rq);
int weft_post_recv(struct ibv_qp *ibqp, struct ibv_recv_wr *wr,
		   struct ibv_recv_wr **bad_wr);
int weft_post_srq_recv(struct ibv_srq *srq, struct ibv_recv_wr *wr,
		       struct ibv_recv_wr **bad_wr);

/* srq.c */
struct ibv_srq *weft_create_srq(struct ibv_pd *pd,
				struct ibv_srq_init_attr *attr);
struct ibv_srq *weft_create_srq_ex(struct ibv_context *context,
				   struct ibv_srq_init_attr_ex *attr);
int weft_modify_srq(struct ibv_srq *ibsrq, struct ibv_srq_attr *attr, int mask);
int weft_query_srq(struct ibv_srq *srq, struct ibv_srq_attr *attr);
int weft_get_srq_num(struct ibv_srq *ibsrq, u32 *number);
int weft_destroy_srq(struct ibv_srq *ibsrq);

/* qp.c */
struct ibv_qp *weft_make_qp(struct ibv_context *context,
			    struct ibv_qp_init_attr_ex *attr,
			    struct weftdv_rdd *rdd);
struct ibv_qp *weft_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr);
struct ibv_qp *weft_create_qp_ex(struct ibv_context *context,
				 struct ibv_qp_init_attr_ex *attr);
struct ibv_qp *weft_open_qp(struct ibv_context *context,
			    struct ibv_qp_open_attr *attr);
int weft_modify_qp(struct ibv_qp *ibqp, struct ibv_qp_attr *attr, int mask);
int weft_query_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask,
		  struct ibv_qp_init_attr *init);
int weft_destroy_qp(struct ibv_qp *ibqp);
int weft_attach_mcast(struct ibv_qp *qp, const union ibv_gid *gid, u16 lid);
int weft_detach_mcast(struct ibv_qp *qp, const union ibv_gid *gid, u16 lid);

/* send.c */
int weft_post_send(struct ibv_qp *ibqp, struct ibv_send_wr *wr,
		   struct ibv_send_wr **bad_wr);
int weft_bind_mw(struct ibv_qp *qp, struct ibv_mw *mw,
		 struct ibv_mw_bind *bind);

/* sanitize/lifetime.c: puts verbs that check in the place of plain ones. */
int weft_sanitize(struct verbs_ops *ops, u32 seed);

/* wr.c */
u64 weft_wr_supported(enum ibv_qp_type type);
void weft_wr_init(struct weft_qp *qp);
int weft_wr_complete(struct ibv_qp_ex *ex);

#endif /* WEFT_H */
