/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Small RDMA writes and ACKs, carried out at both ends of a known way. */
#ifndef TRANSPORT_EXPRESS_H
#define TRANSPORT_EXPRESS_H

#include "transport/qp.h"

/* Does the writes of one packet that come next, up to @budget. Counts them. */
int tp_express_writes(struct tp_qp *qp, int budget);

/* Delivers the ACK that is due, or returns false. */
bool tp_express_ack(struct tp_conn *conn);

#endif /* TRANSPORT_EXPRESS_H */
