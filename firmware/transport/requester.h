/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Turns the sends of RC, UC, XRC and RD QPs into request packets. */
#ifndef TRANSPORT_REQUESTER_H
#define TRANSPORT_REQUESTER_H

#include "transport/sq.h"

/* One turn of a QP in RTS or SQD. */
void tp_requester_run(struct tp_qp *qp);

#endif /* TRANSPORT_REQUESTER_H */
