/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A second process that holds each connection too. If this one is killed, it
 * ends them with vfio_farewell().
 */
#ifndef SLOTS_VFIO_HEIR_H
#define SLOTS_VFIO_HEIR_H

/*
 * Each user of that process. It ends with the last. The first forks it, so must
 * come before any thread, whose locks the child would find taken for ever.
 */
int vfio_heir_get(void);
void vfio_heir_put(void);

/* Has it hold a connection until that ends. */
void vfio_heir_entrust(int fd);

#endif /* SLOTS_VFIO_HEIR_H */
