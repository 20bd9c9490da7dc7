/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Cards for virtual machines, each on the socket weft_N of one folder. */
#ifndef DAEMON_VFIO_CARDS_H
#define DAEMON_VFIO_CARDS_H

#include <limits.h>

#include "daemon/daemon.h"

struct vfio_cards {
	struct card_kind kind;
	const char *dir;
	bool msi;
	char absolute[PATH_MAX]; /* a detached process leaves its directory */
};

/* Returns the kind, for a daemon's config. */
const struct card_kind *vfio_cards_init(struct vfio_cards *cards,
					const char *dir, bool msi);

#endif /* DAEMON_VFIO_CARDS_H */
