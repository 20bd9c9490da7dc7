/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A target channel adapter: a CA whose upper layer is an SRP disk. */
#ifndef NODES_TCA_TCA_H
#define NODES_TCA_TCA_H

#include "nodes/node.h"
#include "nodes/tca/store.h"

/*
 * Makes a CA without a host serve @store. Both then last as long as the node.
 * Returns 0, or -ENOMEM with @store still the caller's.
 */
int tca_create(struct node *node, struct tca_store *store);

#endif /* NODES_TCA_TCA_H */
