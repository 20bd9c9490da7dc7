// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Cards for virtual machines, each on the socket weft_N of one folder. */
#include "daemon/vfio_cards.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "control/control.h"
#include "slots/vfio/slot.h"

/* For the control socket's clients, and for captures, disks and cables. */
#define OTHER_FDS (4 * CONTROL_MAX_CLIENTS)

static struct vfio_cards *cards_of(const struct daemon *daemon)
{
	return container_of(daemon->config.cards, struct vfio_cards, kind);
}

static int prepare(struct daemon *daemon)
{
	struct vfio_cards *cards = cards_of(daemon);

	if ((mkdir(cards->dir, 0755) && errno != EEXIST) ||
	    !realpath(cards->dir, cards->absolute))
		return daemon_fail(daemon, "cannot make the folder %s: %s",
				   cards->dir, strerror(errno));
	return 0;
}

/* So that no client can use up the descriptors that another needs. */
static int reserve_fds(struct daemon *daemon)
{
	unsigned int count = daemon->fabric->nr_attached;
	unsigned int needed = count * VFIO_SLOT_MAX_FDS + OTHER_FDS;
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) || limit.rlim_max < needed)
		return daemon_fail(
			daemon,
			"%u cards may need %u open files; raise 'ulimit -Hn'",
			count, needed);
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
	return 0;
}

static int plug(struct daemon *daemon, struct node *node, u32 number)
{
	const struct vfio_cards *cards = cards_of(daemon);
	char path[PATH_MAX + sizeof("/weft_4294967295")];
	int err = reserve_fds(daemon);

	if (err)
		return err;
	snprintf(path, sizeof(path), "%s/weft_%u", cards->absolute, number);
	err = vfio_slot_offer(&daemon->slots, node, path, cards->msi);
	if (err == -EADDRINUSE)
		return daemon_fail(
			daemon,
			"another fabric offers a card at %s; name another folder",
			path);
	if (err)
		return daemon_fail(daemon, "cannot offer a card at %s: %s",
				   path, strerror(-err));
	return 0;
}

static int hot_plug(struct daemon *daemon, struct node *node, u32 number,
		    int fd)
{
	return plug(daemon, node, number);
}

const struct card_kind *vfio_cards_init(struct vfio_cards *cards,
					const char *dir, bool msi)
{
	cards->kind = (struct card_kind){ .slot = VFIO_SLOT_KIND,
					  .max_cards = VFIO_SLOT_MAX_CARDS,
					  .prepare = prepare,
					  .plug = plug,
					  .hot_plug = hot_plug };
	cards->dir = dir;
	cards->msi = msi;
	return &cards->kind;
}
