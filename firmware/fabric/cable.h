/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A cable on which packets are bytes, because it has faults or taps. */
#ifndef FABRIC_CABLE_H
#define FABRIC_CABLE_H

#include "fabric/fabric.h"

/* Each fault and tap holds a reference. Fails with a line in fabric->error. */
int cable_get(struct link_port *port);
void cable_put(struct link_port *port);

/* Whether @other is an end of @port's cable. */
static inline bool cable_joins(const struct link_port *port,
			       const struct link_port *other)
{
	return other == port || other == port->peer;
}

#endif /* FABRIC_CABLE_H */
