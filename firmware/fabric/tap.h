/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Watching the bytes that pass a port. */
#ifndef FABRIC_TAP_H
#define FABRIC_TAP_H

#include "fabric/fabric.h"

struct tap {
	/* The owner fills these three in. */
	struct link_port *port;
	/*
	 * A packet as it leaves the port, before any fault, or as it arrives,
	 * after them. Must not change the fabric or its taps.
	 */
	void (*packet)(struct tap *tap, bool outbound, const u8 *wire,
		       size_t len);
	/* The cable is going, and the tap has been removed. */
	void (*gone)(struct tap *tap);

	struct list node; /* in fabric->taps */
};

/* Leaves a line in @fabric->error when it fails. */
int tap_add(struct fabric *fabric, struct tap *tap);
void tap_remove(struct tap *tap);

/* For @port's cable, or for all if @port is NULL. */
void tap_remove_all(struct fabric *fabric, const struct link_port *port);

#endif /* FABRIC_TAP_H */
