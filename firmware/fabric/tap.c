// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Puts taps on cables, and takes them off. */

#include "fabric/tap.h"

#include "fabric/cable.h"

int tap_add(struct fabric *fabric, struct tap *tap)
{
	int err = cable_get(tap->port);

	if (!err)
		list_add_tail(&tap->node, &fabric->taps);
	return err;
}

void tap_remove(struct tap *tap)
{
	list_del(&tap->node);
	cable_put(tap->port);
}

void tap_remove_all(struct fabric *fabric, const struct link_port *port)
{
	struct tap *tap, *next;

	list_for_each_entry_safe(tap, next, &fabric->taps, node) {
		if (port && !cable_joins(port, tap->port))
			continue;
		tap_remove(tap);
		tap->gone(tap);
	}
}
