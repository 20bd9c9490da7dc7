/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A subscriber. It finds the managers of some classes through the SA,
 * subscribes to each, and confirms their Reports.
 *
 * It does so again and again, which is what carries it over a new SM, a new
 * manager or a new LID of its own.
 */
#ifndef MANAGERS_WATCHER_H
#define MANAGERS_WATCHER_H

#include "managers/classes.h"
#include "managers/filter.h"
#include "managers/port.h"
#include "managers/recent.h"

#define MGR_WATCH_MANAGERS 16 /* of each class */
#define MGR_WATCH_FILTERS 2
#define MGR_WATCH_SECONDS 5 /* between rounds */

struct mgr_watcher;

struct mgr_watcher_config {
	struct mgr_filter filters[MGR_WATCH_FILTERS];
	unsigned int nr_filters;
	u32 classes;
	u64 sa_key;
};

struct mgr_watcher_ops {
	/* Returns false if it cannot take the notice, which stays unconfirmed. */
	bool (*notice)(struct mgr_watcher *watcher, int class_index,
		       const struct iba_notice *notice);
	/* The first round is over, or the number of managers has changed. */
	void (*subscribed)(struct mgr_watcher *watcher, int class_index,
			   unsigned int nr_managers);
	void (*denied)(struct mgr_watcher *watcher, int class_index,
		       const struct mgr_answer *answer);
	/* Ends mgr_watcher_leave(). */
	void (*left)(struct mgr_watcher *watcher);
};

struct mgr_watched_manager {
	union iba_gid gid;
	struct mgr_address address; /* its LID is 0 until the path is known */
};

/* The dealings with the managers of one class. */
struct mgr_watch {
	struct mgr_watcher *watcher;
	struct mgr_request request;
	struct timer timer;
	struct mgr_watched_manager managers[MGR_WATCH_MANAGERS];
	unsigned int nr_managers;
	/* Where the round stands. */
	unsigned int manager;
	unsigned int filter;
	unsigned int nr_confirmed;
	int nr_announced; /* -1 before the first round ends */
};

struct mgr_watcher {
	const struct mgr_watcher_ops *ops;
	struct mgr_port *port;
	struct mgr_watcher_config config;
	struct mgr_watch watches[MGR_NR_CLASSES];
	struct mgr_recent reports;
	u32 leaving; /* the classes that are still being cancelled */
};

/* Nothing is sent before the next sched_run(). */
void mgr_watcher_init(struct mgr_watcher *watcher,
		      const struct mgr_watcher_ops *ops, struct mgr_port *port,
		      const struct mgr_watcher_config *config);
void mgr_watcher_destroy(struct mgr_watcher *watcher);

/* Cancels the subscriptions. */
void mgr_watcher_leave(struct mgr_watcher *watcher);

#endif /* MANAGERS_WATCHER_H */
