/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A packet's way over one link. */
#ifndef LINK_TRANSFER_H
#define LINK_TRANSFER_H

#include "link/port.h"

/* Puts a packet on the wire of a link that is up, without more ado. */
void link_transmit(struct link_port *port, struct packet *pkt);

#endif /* LINK_TRANSFER_H */
