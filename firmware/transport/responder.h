/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Decides what becomes of a request packet, by its PSN and by its outcome. */
#ifndef TRANSPORT_RESPONDER_H
#define TRANSPORT_RESPONDER_H

#include "transport/conn.h"

void tp_responder_receive(struct tp_conn *conn, const struct packet *pkt,
			  const struct tp_operation *op);

#endif /* TRANSPORT_RESPONDER_H */
