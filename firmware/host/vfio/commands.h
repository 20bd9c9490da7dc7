/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Checks and answers a vfio-user client's commands. */
#ifndef HOST_VFIO_COMMANDS_H
#define HOST_VFIO_COMMANDS_H

#include "host/vfio/channel.h"
#include "host/vfio/function.h"

/* Both return 0, or a negative errno for the client. */

/* The first command, which has to be VFU_VERSION. */
int vfio_negotiate(struct vfio_call *call);

/* Any later one. If it fails, it has changed nothing. */
int vfio_execute(struct vfio_function *fn, struct vfio_call *call);

#endif /* HOST_VFIO_COMMANDS_H */
