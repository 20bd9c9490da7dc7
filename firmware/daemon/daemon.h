/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A running fabric: its loop, its cards, and its ways to the outside.
 *
 * Fill in a zeroed daemon's @config, then call daemon_start(), daemon_run()
 * and daemon_end(). What fails returns a negative errno, with a sentence for
 * the user in @error.
 */
#ifndef DAEMON_DAEMON_H
#define DAEMON_DAEMON_H

#include "fabric/fabric.h"
#include "slots/slot.h"

#define DAEMON_DEFAULT_CARDS "2"

struct daemon;

/* How the cards of a fabric get into slots of one kind. */
struct card_kind {
	const char *slot; /* as in struct slot_ops; for hot_plug() */
	unsigned int max_cards;
	/* Once, before the first card. May be NULL. */
	int (*prepare)(struct daemon *daemon);
	/* Makes a slot in daemon->slots for @node, which is weft_@number. */
	int (*plug)(struct daemon *daemon, struct node *node, u32 number);
	/* Whether a slot that has left SLOT_PLUGGING works. May be NULL. */
	int (*check)(struct daemon *daemon, const struct slot *slot);
	/*
	 * plug() for `weft card add`; @fd came with the request, or is -1, and
	 * is left open. NULL for the cards of a cluster.
	 */
	int (*hot_plug)(struct daemon *daemon, struct node *node, u32 number,
			int fd);
};

struct daemon_config {
	const char *topology; /* as the user named it */
	const char *attach; /* for topo_attach(), or NULL */
	unsigned int ports; /* or 0 */
	struct fabric_config fabric; /* but for its scheduler */
	u64 spin_ns;
	struct loop_driver *driver; /* for virtual time, or NULL */
	bool discards; /* what is written to disks is kept only in memory */

	/* For a fabric that is split. Each may be NULL. */
	const char *site;
	const char *sites;
	const char *listen;
	const char *key_file;

	const struct card_kind *cards; /* NULL for no cards */

	__printf(1, 2) void (*warn)(const char *fmt, ...);
	/* Called once all is open, before the loop runs. May be NULL. */
	void (*opened)(struct daemon *daemon);
	/* Called once, when the first cards are plugged. May be NULL. */
	int (*ready)(struct daemon *daemon);
};

struct daemon {
	struct daemon_config config;
	struct loop loop;
	struct fabric *fabric;
	struct slots slots;
	struct list closing_disks; /* see disk_file_close() */
	struct mesh *mesh; /* if the fabric has other sites */
	struct load *load; /* of `weft load`, while one runs */
	struct control_server *control;
	struct cluster *cluster; /* if its cards have hosts of their own */
	struct play_session *play_sessions;
	struct loop_watch signals;
	bool ready;
	bool going_down;
	int status; /* what daemon_run() will return */
	char error[512];
};

/*
 * Builds the fabric, opens its sockets and blocks the three signals, which a
 * child process has to undo. If it fails there is nothing to end.
 */
int daemon_start(struct daemon *daemon);

/* Plugs a card into each attached CA, and serves until daemon_stop(). */
int daemon_run(struct daemon *daemon);

/* Unplugs the cards. Then daemon_run() returns the first call's @status. */
void daemon_stop(struct daemon *daemon, int status);

void daemon_end(struct daemon *daemon);

/* Sets @daemon->error, and returns -EINVAL. */
__printf(2, 3) int daemon_fail(struct daemon *daemon, const char *fmt, ...);

/* The function of @daemon->slots.changed. */
void daemon_slots_changed(struct task *task);

#endif /* DAEMON_DAEMON_H */
