// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A reliable connection of a TCA's, on the transport layer's rings. */
#include "nodes/tca/conn.h"

static int bring_up(struct tp_local_queue *qp, const struct weft_qp_attr *attr)
{
	static const u32 masks[] = {
		[WEFT_QPS_INIT] = WEFT_ATTR_ACCESS | WEFT_ATTR_PKEY_INDEX |
				  WEFT_ATTR_PORT,
		[WEFT_QPS_RTR] = WEFT_ATTR_AV | WEFT_ATTR_MTU | WEFT_ATTR_DEST |
				 WEFT_ATTR_RECV_PSN | WEFT_ATTR_MIN_RNR_TIMER |
				 WEFT_ATTR_MAX_DEST_RD_ATOMIC,
		[WEFT_QPS_RTS] = WEFT_ATTR_SEND_PSN | WEFT_ATTR_TIMEOUT |
				 WEFT_ATTR_RETRY_COUNT | WEFT_ATTR_RNR_RETRY |
				 WEFT_ATTR_MAX_RD_ATOMIC,
	};
	int err = 0;

	for (int state = WEFT_QPS_INIT; state <= WEFT_QPS_RTS && !err;
	     state++) {
		struct weft_qp_attr step = *attr;

		step.mask = cpu_to_le32(masks[state]);
		step.cur_state = state - 1;
		step.state = state;
		err = qp->local->command(qp->local, WEFT_CMD_MODIFY_QP,
					 qp->number, &step, sizeof(step));
	}
	return err;
}

int tca_conn_open(struct tca_conn *conn, struct tp_local_engine *engine,
		  u32 number, const struct weft_qp_attr *attr)
{
	struct tp_local *local = &engine->local;
	struct weft_create_qp create = {
		.type = WEFT_QPT_RC,
		.flags = WEFT_QP_SIGNAL_ALL,
		.send_cq = cpu_to_le32(number),
		.recv_cq = cpu_to_le32(number),
	};
	int err;

	err = tp_local_create_cq(local, &conn->cq, number, TCA_LOG_DEPTH);
	if (err)
		return err;
	err = tp_local_create_qp(local, &conn->qp, number, &create,
				 TCA_LOG_DEPTH);
	if (err) {
		tp_local_destroy_cq(local, &conn->cq);
		return err;
	}
	conn->sched = engine->engine.sched;
	conn->open = true;
	tp_local_arm(&conn->cq, false);
	err = bring_up(&conn->qp, attr);
	if (err)
		tca_conn_close(conn);
	return err;
}

void tca_conn_close(struct tca_conn *conn)
{
	if (!conn->open)
		return;
	conn->open = false;
	tp_local_destroy_qp(&conn->qp);
	tp_local_destroy_cq(conn->qp.local, &conn->cq);
	task_cancel(&conn->task);
	if (conn->user)
		conn->ops->closed(conn);
}

bool tca_conn_poll(struct tca_conn *conn)
{
	struct weft_cqe cqe;

	tp_local_arm(&conn->cq, false);
	while (!conn->failed && tp_local_poll(&conn->cq, &cqe)) {
		u32 id = le32_to_cpu(cqe.tag);

		if (cqe.status)
			return false;
		if (!(cqe.flags & WEFT_CQE_RECV))
			id = conn->send_ids[id % TCA_DEPTH];
		conn->heard = true;
		conn->ops->completed(conn, id, le32_to_cpu(cqe.byte_len));
	}
	return !conn->failed;
}

void tca_conn_fail(struct tca_conn *conn)
{
	conn->failed = true;
	task_post(conn->sched, &conn->task);
}

void tca_conn_receive(struct tca_conn *conn, u32 id, void *data, u32 length)
{
	struct weft_sge sge = tp_local_sge(data, length, WEFT_BUS_LKEY);

	tp_local_post_recv(&conn->qp, id, &sge, 1);
}

void tca_conn_post(struct tca_conn *conn, u32 id, enum weft_opcode opcode,
		   void *data, u32 length, u64 addr, u32 rkey)
{
	struct weft_sge sge = tp_local_sge(data, length, WEFT_BUS_LKEY);
	struct weft_send_wqe wqe = {
		.opcode = opcode,
		.count = cpu_to_le16(1),
		.rdma.addr = cpu_to_le64(addr),
		.rdma.rkey = cpu_to_le32(rkey),
	};

	conn->send_ids[tp_local_post_send(&conn->qp, &wqe, &sge) % TCA_DEPTH] =
		id;
}
