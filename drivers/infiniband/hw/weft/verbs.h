/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The verbs' objects. Each file exports its verbs as a set of operations. */
#ifndef WEFT_VERBS_H
#define WEFT_VERBS_H

#include <rdma/uverbs_ioctl.h>

#include "udata.h"
#include "weft.h"

struct weft_context {
	struct ib_ucontext ibucontext;
	struct weft_object object;
	struct weft_account *account;
	struct weft_bell bell;
	struct rdma_user_mmap_entry *doorbell;
	struct rdma_user_mmap_entry *health;
	dma_addr_t doorbell_addr;

	struct xarray rdds; /* by number; its lock guards their users too */
	spinlock_t lock; /* the two below */
	struct list_head events; /* of EE contexts */
	struct eventfd_ctx *eventfd;
};

struct weft_pd {
	struct ib_pd ibpd;
	u32 number;
	struct weft_account *account; /* its context's */
	struct mutex mutex; /* keeps @windows in step with the card */
	unsigned int windows;
};

struct weft_xrcd {
	struct ib_xrcd ibxrcd;
	u32 number;
	struct weft_account *account; /* pays for its target QPs too */
};

struct weft_rdd {
	struct weft_context *context;
	u32 number;
	unsigned int users;
};

struct weft_dm {
	struct ib_dm ibdm;
	struct weft_account *account;
	u32 number;
};

struct weft_ah {
	struct ib_ah ibah;
	struct weft_av av;
};

struct weft_mr {
	struct ib_mr ibmr;
	/* A user's pages, or the list that fast registration hands over */
	struct weft_buffer buffer;
	u32 index;
	u32 max_extents; /* 0 unless it is for fast registration */
	int access;
	bool on_card; /* unless a re-registration failed */
};

struct weft_cq {
	struct ib_cq ibcq;
	struct weft_object object;
	struct mutex mutex; /* resizing @mem */
	struct weft_queue_mem mem;
	struct work_struct flush_work; /* stands in for a dead card's event */
	u16 eq;
	bool notifies; /* it has a completion handler */
	bool armed;

	/* Of the kernel's CQs only */
	spinlock_t lock; /* the counts, and the tails of its work queues */
	u32 consumer;
	u32 arm_count;
	bool broken; /* the card wrote nonsense at @consumer */
	struct xarray qps; /* that complete here, by number */
	struct weft_bell bell;
};

/* All that is known of a posted request: the card is not asked. */
struct weft_request {
	u64 wr_id;
	/* Its handler, if its flush is relayed: see poll.c */
	void (*done)(struct ib_cq *cq, struct ib_wc *wc);
	enum ib_wc_opcode opcode;
	u32 length;
	bool signaled;
};

/* A send or a receive queue. A user's has only @ring. */
struct weft_wq {
	struct weft_ring_layout ring;
	spinlock_t lock; /* @head, and the ring */
	struct weft_request *requests;
	u32 head; /* posted */
	u32 tail; /* completed */
};

#define WEFT_OWES_LAST_WQE 0

struct weft_qp {
	struct ib_qp ibqp;
	struct weft_object object;
	struct mutex mutex; /* modifying */
	enum ib_qp_state state; /* as last known: errors change it too */
	u8 flags; /* WEFT_QP_* */
	struct weft_rdd *rdd;
	struct weft_buffer buffer;
	struct weft_wq sq;
	struct weft_wq rq;
	unsigned long owed; /* events that the card has yet to raise */
	struct work_struct last_wqe_work; /* stands in for a dead card */

	/* Of the kernel's QPs only */
	struct weft_queue_record *record;
	struct weft_bell bell;
	u32 backlog; /* see weft_qp_admit(); under @sq.lock */
	u32 backlog_head; /* @sq.head, when that was last worked out */
};

/* An SRQ's receives complete in any order, so each is named by a tag. */
struct weft_srq_tag {
	u64 wr_id;
	u32 length;
	u32 next_free; /* or WEFT_TAG_POSTED */
};

#define WEFT_TAG_POSTED U32_MAX

struct weft_srq {
	struct ib_srq ibsrq;
	struct weft_object object;
	struct mutex mutex; /* resizing @mem */
	struct weft_queue_mem mem;

	/* Of the kernel's SRQs only */
	spinlock_t lock; /* all below, and the ring */
	struct weft_srq_tag *tags;
	u32 first_free; /* the depth, if none is */
	u32 head;
};

#define to_weft_context(p) container_of(p, struct weft_context, ibucontext)
#define to_weft_pd(p) container_of(p, struct weft_pd, ibpd)
#define to_weft_xrcd(p) container_of(p, struct weft_xrcd, ibxrcd)
#define to_weft_dm(p) container_of(p, struct weft_dm, ibdm)
#define to_weft_ah(p) container_of(p, struct weft_ah, ibah)
#define to_weft_mr(p) container_of(p, struct weft_mr, ibmr)
#define to_weft_cq(p) container_of(p, struct weft_cq, ibcq)
#define to_weft_qp(p) container_of(p, struct weft_qp, ibqp)
#define to_weft_srq(p) container_of(p, struct weft_srq, ibsrq)

static inline struct weft_context *weft_udata_context(struct ib_udata *udata)
{
	return rdma_udata_to_drv_context(udata, struct weft_context,
					 ibucontext);
}

static inline u32 weft_context_number(struct ib_udata *udata)
{
	return udata ? weft_udata_context(udata)->object.number :
		       WEFT_DRIVER_CONTEXT;
}

static inline struct weft_account *weft_udata_account(struct ib_udata *udata)
{
	return udata ? weft_udata_context(udata)->account : NULL;
}

/*
 * The kernel can set up a connection's objects on a dead card, as if it had
 * died a moment later. If ib_srp cannot replace a QP, it takes back the buffers
 * of the old one's sends, and frees them again when it polls their successes.
 */
static inline int weft_even_if_dead(int err)
{
	return err == -EIO ? 0 : err;
}

static inline bool weft_is_datagram(const struct weft_qp *qp)
{
	return qp->ibqp.qp_type == IB_QPT_UD ||
	       qp->ibqp.qp_type == IB_QPT_SMI || qp->ibqp.qp_type == IB_QPT_GSI;
}

#define WEFT_MAX_SL 15
/* QP numbers and sequence numbers */
#define WEFT_24_BITS GENMASK(23, 0)

#define WEFT_REMOTE_ACCESS                                    \
	(WEFT_ACCESS_REMOTE_WRITE | WEFT_ACCESS_REMOTE_READ | \
	 WEFT_ACCESS_REMOTE_ATOMIC)

/* The verbs' access flags as the card's, which are numbered alike. */
static inline u32 weft_region_access(int access)
{
	return access & (WEFT_ACCESS_LOCAL_WRITE | WEFT_REMOTE_ACCESS |
			 WEFT_ACCESS_MW_BIND);
}

/* context.c */
extern const struct ib_device_ops weft_context_ops;
extern const struct uapi_definition weft_context_defs[];
void weft_context_signal(struct weft_context *context);
void weft_context_dead(struct weft_object *object);

/* pd.c */
extern const struct ib_device_ops weft_pd_ops;

/* ah.c */
extern const struct ib_device_ops weft_ah_ops;
int weft_av_from_attr(struct weft_av *av, const struct rdma_ah_attr *attr);
void weft_av_to_attr(struct rdma_ah_attr *attr, const struct weft_av *av);

/* mr.c */
extern const struct ib_device_ops weft_mr_ops;

/* dm.c */
extern const struct ib_device_ops weft_dm_ops;
extern const struct uapi_definition weft_dm_defs[];

/* mr_compare.c */
extern const struct uapi_definition weft_mr_compare_defs[];

/* cq.c */
extern const struct ib_device_ops weft_cq_ops;
void weft_cq_completion(struct weft_dev *dev, u32 number);
void weft_cq_overrun(struct weft_dev *dev, u32 number);
void weft_cq_dead(struct weft_object *object);

/* poll.c */
extern const struct ib_device_ops weft_poll_ops;
void weft_cq_forget(struct weft_cq *cq, struct weft_qp *qp);

/* srq.c */
extern const struct ib_device_ops weft_srq_ops;
void weft_srq_event(struct weft_dev *dev, u32 number, enum ib_event_type type);
bool weft_srq_complete(struct weft_srq *srq, u32 tag, struct ib_wc *wc);

/* qp.c */
extern const struct ib_device_ops weft_qp_ops;
void weft_qp_capacity(const struct weft_qp *qp, struct ib_qp_cap *cap);
void weft_qp_forget(struct weft_qp *qp);
void weft_qp_event(struct weft_dev *dev, u32 number, enum ib_event_type type);
void weft_qp_dead(struct weft_object *object);

/* qp_state.c */
extern const struct ib_device_ops weft_qp_state_ops;
int weft_query_attr(struct weft_dev *dev, u16 opcode, u32 number,
		    struct weft_qp_attr *attr);

/* post.c */
extern const struct ib_device_ops weft_post_ops;
bool weft_qp_admit(struct ib_qp *ibqp, u32 limit);

/* rd.c */
extern const struct uapi_definition weft_rd_defs[];
struct weft_rdd *weft_rdd_get(struct weft_context *context, u32 number);
void weft_rdd_put(struct weft_rdd *rdd);
void weft_eec_event(struct weft_dev *dev, u32 number,
		    enum weft_ib_eec_event_type type);
bool weft_eec_next_event(struct weft_context *context,
			 struct weft_ib_eec_event *event);

/* rd_state.c */
bool weft_rd_qp_transition_ok(u8 from, u8 to, u32 mask);
bool weft_eec_transition_ok(u8 from, u8 to, u32 mask);
struct why weft_rd_transition_why(bool eec, u8 from, u8 to, u32 mask);

/* why.c */
extern const struct uapi_definition weft_why_defs[];

/* restrack.c */
extern const struct ib_device_ops weft_restrack_ops;

#endif /* WEFT_VERBS_H */
