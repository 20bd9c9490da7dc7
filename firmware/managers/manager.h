/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The class managers of one port. They register with the SA, collect their
 * agents' notices, and forward those to subscribers.
 */
#ifndef MANAGERS_MANAGER_H
#define MANAGERS_MANAGER_H

#include "managers/classes.h"
#include "managers/forward.h"
#include "managers/recent.h"
#include "managers/roster.h"

/* Locally administered; the low byte is the class. */
#define MGR_SERVICE_ID 0x0200574546540000ULL
#define MGR_LEASE_SECONDS 30
#define MGR_RENEW_SECONDS 10

struct manager;

struct manager_ops {
	/* As in struct mgr_forwarder. */
	int (*save)(struct manager *manager);
	/* Tells of each notice, once. */
	void (*notice)(struct manager *manager, int class_index,
		       const struct iba_notice *notice);
	/* The managers are registered, and have made their first sweep. */
	void (*ready)(struct manager *manager);
	/* Ends manager_leave(). */
	void (*left)(struct manager *manager);
};

struct manager {
	const struct manager_ops *ops;
	struct mgr_port *port;
	struct mgr_forwarder forwarder;
	struct mgr_roster roster;
	struct mgr_recent traps;

	struct mgr_request registration;
	struct timer renewal;
	int registering; /* the class that @registration is for */
	bool registered;
	bool swept;
	bool ready;
};

/* Returns 0 or -ENOMEM. Nothing is sent before the next sched_run(). */
int manager_init(struct manager *manager, const struct manager_ops *ops,
		 struct mgr_port *port, const struct mgr_roster_config *config);
void manager_destroy(struct manager *manager);

/* Withdraws from the SA and from the agents, which then queue their notices. */
void manager_leave(struct manager *manager);

#endif /* MANAGERS_MANAGER_H */
