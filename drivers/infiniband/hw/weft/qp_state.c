// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Modifying and querying a QP. The card checks the range of each value. */

#include "verbs.h"
#include "trace.h"

/* Errors can change the state twice under a modify: to SQE, and to Error. */
#define MAX_TRIES 3

static_assert((int)WEFT_QPS_RESET == IB_QPS_RESET &&
	      (int)WEFT_QPS_SQD == IB_QPS_SQD &&
	      (int)WEFT_QPS_ERROR == IB_QPS_ERR &&
	      (int)WEFT_MIG_ARMED == IB_MIG_ARMED);

static const struct {
	u32 verbs;
	u32 card;
} attributes[] = {
	{ IB_QP_EN_SQD_ASYNC_NOTIFY, WEFT_ATTR_NOTIFY_DRAINED },
	{ IB_QP_ACCESS_FLAGS, WEFT_ATTR_ACCESS },
	{ IB_QP_PKEY_INDEX, WEFT_ATTR_PKEY_INDEX },
	{ IB_QP_PORT, WEFT_ATTR_PORT },
	{ IB_QP_QKEY, WEFT_ATTR_QKEY },
	{ IB_QP_AV, WEFT_ATTR_AV },
	{ IB_QP_PATH_MTU, WEFT_ATTR_MTU },
	{ IB_QP_TIMEOUT, WEFT_ATTR_TIMEOUT },
	{ IB_QP_RETRY_CNT, WEFT_ATTR_RETRY_COUNT },
	{ IB_QP_RNR_RETRY, WEFT_ATTR_RNR_RETRY },
	{ IB_QP_RQ_PSN, WEFT_ATTR_RECV_PSN },
	{ IB_QP_MAX_QP_RD_ATOMIC, WEFT_ATTR_MAX_RD_ATOMIC },
	{ IB_QP_ALT_PATH, WEFT_ATTR_ALT_PATH },
	{ IB_QP_MIN_RNR_TIMER, WEFT_ATTR_MIN_RNR_TIMER },
	{ IB_QP_SQ_PSN, WEFT_ATTR_SEND_PSN },
	{ IB_QP_MAX_DEST_RD_ATOMIC, WEFT_ATTR_MAX_DEST_RD_ATOMIC },
	{ IB_QP_PATH_MIG_STATE, WEFT_ATTR_MIG_STATE },
	{ IB_QP_DEST_QPN, WEFT_ATTR_DEST },
};

static u32 weft_card_mask(int mask)
{
	u32 card = 0;

	for (unsigned int i = 0; i < ARRAY_SIZE(attributes); i++)
		if (mask & attributes[i].verbs)
			card |= attributes[i].card;
	return card;
}

/* Callers leave what @mask does not name unset, so only that is read. */
static bool weft_describe_paths(struct weft_qp_attr *in,
				const struct ib_qp_attr *attr, int mask)
{
	if ((mask & IB_QP_AV) &&
	    weft_av_from_attr(&in->path.av, &attr->ah_attr))
		return false;
	if (mask & IB_QP_PORT)
		in->path.av.port = attr->port_num;
	if (mask & IB_QP_PKEY_INDEX)
		in->path.pkey_index = cpu_to_le16(attr->pkey_index);
	if (mask & IB_QP_TIMEOUT)
		in->path.timeout = attr->timeout;
	if (!(mask & IB_QP_ALT_PATH))
		return true;

	if (weft_av_from_attr(&in->alt_path.av, &attr->alt_ah_attr))
		return false;
	in->alt_path.av.port = attr->alt_port_num;
	in->alt_path.pkey_index = cpu_to_le16(attr->alt_pkey_index);
	in->alt_path.timeout = attr->alt_timeout;
	return true;
}

static bool weft_describe_attr(struct weft_qp_attr *in,
			       const struct ib_qp_attr *attr, int mask)
{
	*in = (struct weft_qp_attr){};
	if (mask & IB_QP_PATH_MIG_STATE)
		in->mig_state = attr->path_mig_state;
	if (mask & IB_QP_PATH_MTU)
		in->mtu = attr->path_mtu;
	if (mask & IB_QP_ACCESS_FLAGS)
		in->access = attr->qp_access_flags & WEFT_REMOTE_ACCESS;
	if (mask & IB_QP_RETRY_CNT)
		in->retry_count = attr->retry_cnt;
	if (mask & IB_QP_RNR_RETRY)
		in->rnr_retry = attr->rnr_retry;
	if (mask & IB_QP_MIN_RNR_TIMER)
		in->min_rnr_timer = attr->min_rnr_timer;
	if (mask & IB_QP_MAX_QP_RD_ATOMIC)
		in->max_rd_atomic = attr->max_rd_atomic;
	if (mask & IB_QP_MAX_DEST_RD_ATOMIC)
		in->max_dest_rd_atomic = attr->max_dest_rd_atomic;
	if (mask & IB_QP_QKEY)
		in->qkey = cpu_to_le32(attr->qkey);
	if (mask & IB_QP_DEST_QPN)
		in->dest = cpu_to_le32(attr->dest_qp_num);
	if (mask & IB_QP_SQ_PSN)
		in->send_psn = cpu_to_le32(attr->sq_psn & WEFT_24_BITS);
	if (mask & IB_QP_RQ_PSN)
		in->recv_psn = cpu_to_le32(attr->rq_psn & WEFT_24_BITS);
	if (!attr->en_sqd_async_notify)
		mask &= ~IB_QP_EN_SQD_ASYNC_NOTIFY;
	in->mask = cpu_to_le32(weft_card_mask(mask));
	return weft_describe_paths(in, attr, mask);
}

/* Queries a QP or an EE context. On a dead card, each is in Error. */
int weft_query_attr(struct weft_dev *dev, u16 opcode, u32 number,
		    struct weft_qp_attr *attr)
{
	int err = weft_cmd(dev, opcode, number, NULL, 0, attr, sizeof(*attr));

	if (!err &&
	    (attr->state > WEFT_QPS_ERROR || attr->mig_state > WEFT_MIG_ARMED ||
	     attr->mtu > IB_MTU_4096 ||
	     attr->path.av.port > dev->caps.nr_ports ||
	     attr->alt_path.av.port > dev->caps.nr_ports)) {
		weft_kill(dev, "it reports impossible attributes");
		err = -EIO;
	}
	if (err != -EIO)
		return err;
	*attr = (struct weft_qp_attr){ .state = WEFT_QPS_ERROR };
	return 0;
}

static bool weft_transition_ok(struct weft_qp *qp,
			       const struct weft_qp_attr *in, int mask)
{
	if (!qp->rdd)
		return ib_modify_qp_is_ok(in->cur_state, in->state,
					  qp->ibqp.qp_type, mask);
	/* The card knows neither of these, so they follow the core's rules. */
	if ((mask & IB_QP_CAP) ||
	    ((mask & IB_QP_CUR_STATE) && in->state != IB_QPS_RTS))
		return false;
	return weft_rd_qp_transition_ok(in->cur_state, in->state,
					le32_to_cpu(in->mask));
}

/* The core keeps its table to itself. This part serves only to explain. */
static int weft_required(enum ib_qp_type type, u8 from, u8 to)
{
	int port = IB_QP_PKEY_INDEX | IB_QP_PORT;
	int path = IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN;
	bool answers = type == IB_QPT_RC || type == IB_QPT_XRC_TGT;
	bool asks = type == IB_QPT_RC || type == IB_QPT_XRC_INI;
	bool special = type == IB_QPT_SMI || type == IB_QPT_GSI;
	bool datagram = special || type == IB_QPT_UD;

	if (from == IB_QPS_RESET && to == IB_QPS_INIT)
		return (special ? IB_QP_PKEY_INDEX : port) |
		       (datagram ? IB_QP_QKEY : IB_QP_ACCESS_FLAGS);
	if (from == IB_QPS_INIT && to == IB_QPS_RTR && !datagram)
		return path | (answers ? IB_QP_MAX_DEST_RD_ATOMIC |
						 IB_QP_MIN_RNR_TIMER :
					 0);
	if (from == IB_QPS_RTR && to == IB_QPS_RTS)
		return IB_QP_SQ_PSN | (asks || answers ? IB_QP_TIMEOUT : 0) |
		       (asks ? IB_QP_RETRY_CNT | IB_QP_RNR_RETRY |
					IB_QP_MAX_QP_RD_ATOMIC :
			       0);
	return 0;
}

static u32 weft_why_mask(int mask)
{
	return weft_card_mask(mask) |
	       (mask & IB_QP_CUR_STATE ? WEFT_WHY_ATTR_CUR_STATE : 0) |
	       (mask & IB_QP_CAP ? WEFT_WHY_ATTR_CAP : 0);
}

static struct why weft_transition_why(struct weft_qp *qp, u8 from, u8 to,
				      int mask)
{
	enum ib_qp_type type = qp->ibqp.qp_type;
	int required = weft_required(type, from, to), extra = 0;

	if (qp->rdd)
		return weft_rd_transition_why(false, from, to,
					      weft_why_mask(mask));
	if (!ib_modify_qp_is_ok(from, to, type, required))
		return WHY(BAD_TRANSITION, from, to);
	if (required & ~mask)
		return WHY(MISSING_ATTRIBUTE, from, to,
			   weft_why_mask(required & ~mask));
	for (int bit = 1; bit & IB_QP_ATTR_STANDARD_BITS; bit <<= 1)
		if (!ib_modify_qp_is_ok(from, to, type, required | bit))
			extra |= bit;
	return WHY(EXTRA_ATTRIBUTE, from, to, weft_why_mask(mask & extra));
}

static int weft_refuse_modify(struct weft_qp *qp, int err, struct why why)
{
	return weft_refuse_why(to_weft_dev(qp->ibqp.device), "modify_qp",
			       qp->ibqp.qp_num, err, &why);
}

static int weft_try_modify(struct weft_dev *dev, struct weft_qp *qp,
			   struct weft_qp_attr *in, int mask)
{
	bool ending = in->state == IB_QPS_RESET || in->state == IB_QPS_ERR;
	int err;

	if (!weft_transition_ok(qp, in, mask))
		return weft_refuse_modify(qp, -EINVAL,
					  weft_transition_why(qp, in->cur_state,
							      in->state, mask));

	/* Before the command, as the event can overtake its completion. */
	if (in->state == IB_QPS_ERR && qp->state != IB_QPS_ERR &&
	    (qp->flags & WEFT_QP_SRQ))
		set_bit(WEFT_OWES_LAST_WQE, &qp->owed);

	err = weft_cmd_modify_qp(dev, qp->object.number, in);
	if (err == -EINVAL) {
		ibdev_dbg(&dev->ibdev, "QP %#x: an attribute is out of range\n",
			  qp->ibqp.qp_num);
		weft_explained(dev);
	}
	if (qp->record && in->state == IB_QPS_INIT)
		err = weft_even_if_dead(err);
	if (!err || !ending)
		return err;

	/* Consumers cannot go on without these, so a dead card does them. */
	weft_kill(dev, "it would not stop a QP");
	if (in->state == IB_QPS_ERR)
		weft_qp_dead(&qp->object);
	return 0;
}

static int weft_qp_modify(struct weft_dev *dev, struct weft_qp *qp,
			  struct weft_qp_attr *in,
			  const struct ib_qp_attr *attr, int mask)
{
	struct weft_qp_attr now = { .state = qp->state };
	int err;

	for (int i = 0; i < MAX_TRIES; i++) {
		in->cur_state = mask & IB_QP_CUR_STATE ? attr->cur_qp_state :
							 now.state;
		in->state = mask & IB_QP_STATE ? attr->qp_state : in->cur_state;
		err = weft_try_modify(dev, qp, in, mask);
		if (err != -ESTALE)
			return err;
		if (mask & IB_QP_CUR_STATE)
			break;
		err = weft_query_attr(dev, WEFT_CMD_QUERY_QP, qp->object.number,
				      &now);
		if (err)
			return err;
	}
	return weft_refuse_modify(qp, -EINVAL,
				  WHY(WRONG_CUR_STATE, in->cur_state));
}

static int weft_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
			  struct ib_udata *udata)
{
	struct weft_dev *dev = to_weft_dev(ibqp->device);
	struct weft_qp *qp = to_weft_qp(ibqp);
	struct weft_qp_attr in;
	int err;

	if (mask & ~IB_QP_ATTR_STANDARD_BITS)
		return weft_refuse_modify(
			qp, -EOPNOTSUPP,
			WHY(NOT_SUPPORTED, mask & ~IB_QP_ATTR_STANDARD_BITS));
	err = weft_udata_end(udata, 0);
	if (err)
		return err;
	if (!weft_describe_attr(&in, attr, mask))
		return weft_refuse_modify(
			qp, -EINVAL,
			WHY(BAD_ADDRESS,
			    max(mask & IB_QP_AV ? attr->ah_attr.sl : 0,
				mask & IB_QP_ALT_PATH ? attr->alt_ah_attr.sl :
							0),
			    0));

	guard(mutex)(&qp->mutex);
	err = weft_qp_modify(dev, qp, &in, attr, mask);
	trace_weft_modify_qp(qp, in.cur_state, in.state, mask, err);
	if (err)
		return err;

	WRITE_ONCE(qp->state, in.state);
	if (in.state == IB_QPS_RESET) {
		clear_bit(WEFT_OWES_LAST_WQE, &qp->owed);
		weft_qp_forget(qp);
	}
	return 0;
}

static void weft_report_attr(struct ib_qp_attr *attr,
			     const struct weft_qp_attr *out)
{
	*attr = (struct ib_qp_attr){
		.qp_state = out->state,
		.cur_qp_state = out->state,
		.path_mtu = out->mtu,
		.path_mig_state = out->mig_state,
		.qkey = le32_to_cpu(out->qkey),
		.rq_psn = le32_to_cpu(out->recv_psn),
		.sq_psn = le32_to_cpu(out->send_psn),
		.dest_qp_num = le32_to_cpu(out->dest),
		.qp_access_flags = out->access & WEFT_REMOTE_ACCESS,
		.pkey_index = le16_to_cpu(out->path.pkey_index),
		.alt_pkey_index = le16_to_cpu(out->alt_path.pkey_index),
		.sq_draining = out->draining,
		.max_rd_atomic = out->max_rd_atomic,
		.max_dest_rd_atomic = out->max_dest_rd_atomic,
		.min_rnr_timer = out->min_rnr_timer,
		.port_num = out->path.av.port,
		.timeout = out->path.timeout,
		.retry_cnt = out->retry_count,
		.rnr_retry = out->rnr_retry,
		.alt_port_num = out->alt_path.av.port,
		.alt_timeout = out->alt_path.timeout,
	};
	weft_av_to_attr(&attr->ah_attr, &out->path.av);
	weft_av_to_attr(&attr->alt_ah_attr, &out->alt_path.av);
}

static int weft_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
			 struct ib_qp_init_attr *init)
{
	struct weft_qp *qp = to_weft_qp(ibqp);
	struct weft_qp_attr out;
	int err;

	err = weft_query_attr(to_weft_dev(ibqp->device), WEFT_CMD_QUERY_QP,
			      qp->object.number, &out);
	if (err)
		return err;
	weft_report_attr(attr, &out);
	/* The core looks this port up, unless the QP is in Reset. */
	if (!attr->port_num && attr->qp_state != IB_QPS_RESET)
		attr->port_num = ibqp->port ?: rdma_start_port(ibqp->device);
	weft_qp_capacity(qp, &attr->cap);

	*init = (struct ib_qp_init_attr){
		.event_handler = ibqp->registered_event_handler,
		.qp_context = ibqp->qp_context,
		.send_cq = ibqp->send_cq,
		.recv_cq = ibqp->recv_cq,
		.srq = ibqp->srq,
		.xrcd = ibqp->xrcd,
		.cap = attr->cap,
		.sq_sig_type = qp->flags & WEFT_QP_SIGNAL_ALL ?
				       IB_SIGNAL_ALL_WR :
				       IB_SIGNAL_REQ_WR,
		.qp_type = ibqp->qp_type,
		.port_num = attr->port_num,
	};
	if (qp->flags & WEFT_QP_NO_MCAST_LOOP)
		init->create_flags = IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK;
	return 0;
}

const struct ib_device_ops weft_qp_state_ops = {
	.modify_qp = weft_modify_qp,
	.query_qp = weft_query_qp,
};
