/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Keeps shadows like the ports that they show: states, rate and addresses. */
#ifndef FABRIC_SPLIT_MIRROR_H
#define FABRIC_SPLIT_MIRROR_H

#include "fabric/split/wire.h"

#define MIRROR_MAX_FRAME \
	(sizeof(struct wire_port) + NET_MAX_GUIDS * sizeof(__be64))

/*
 * Fills in all but the header, and returns the frame's length. @port is NULL
 * if its node has been removed.
 */
size_t mirror_describe(const struct link_port *port, struct wire_port *frame);

/* Returns -EPROTO, and changes nothing, if no port can be like that. */
int mirror_apply(struct link_port *shadow, const struct wire_port *frame,
		 size_t len);

/* Nothing is known of the port any more. */
void mirror_forget(struct link_port *shadow);

#endif /* FABRIC_SPLIT_MIRROR_H */
