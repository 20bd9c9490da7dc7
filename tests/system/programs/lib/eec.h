/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Reliable Datagram's domains and EE contexts. */
#ifndef TESTS_EEC_H
#define TESTS_EEC_H

#include <infiniband/weftdv.h>

#include "end.h"

/* The host's usual one, made on first use. */
struct weftdv_rdd *domain(struct host *on);
/* Its context is the host. */
struct weftdv_eec *new_eec(struct host *on);
void connect_eec(struct weftdv_eec *eec, struct weftdv_eec *remote,
		 enum ibv_qp_state state);

#endif /* TESTS_EEC_H */
