/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Unreliable datagrams, those of QP0 and QP1 among them. */
#ifndef TRANSPORT_DATAGRAM_H
#define TRANSPORT_DATAGRAM_H

#include "transport/sq.h"

/* One turn of a QP in RTS or SQD. */
void tp_datagram_run(struct tp_qp *qp);

/* For a QP of @port that can receive. */
void tp_datagram_receive(struct tp_qp *qp, struct tp_port *port,
			 const struct packet *pkt);

#endif /* TRANSPORT_DATAGRAM_H */
