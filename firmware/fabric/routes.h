/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Where routers send a GID. */
#ifndef FABRIC_ROUTES_H
#define FABRIC_ROUTES_H

#include "fabric/fabric.h"

/* Makes a router's ports forward. */
void routes_serve(struct node *router);

/* Frees what has been looked up. Needed before a node goes. */
void routes_forget(struct fabric *fabric);

#endif /* FABRIC_ROUTES_H */
