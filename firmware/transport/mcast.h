/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Which QPs are attached to which multicast groups. */
#ifndef TRANSPORT_MCAST_H
#define TRANSPORT_MCAST_H

#include "transport/qp.h"

int tp_mcast_attach(struct tp_engine *engine, u32 qp_number,
		    const struct weft_mcast *in);
int tp_mcast_detach(struct tp_engine *engine, u32 qp_number,
		    const struct weft_mcast *in);
void tp_mcast_detach_all(struct tp_qp *qp);

/* Gives a UD packet with a GRH to each QP of @port that is in its group. */
void tp_mcast_receive(struct tp_engine *engine, struct tp_port *port,
		      const struct packet *pkt);

#endif /* TRANSPORT_MCAST_H */
