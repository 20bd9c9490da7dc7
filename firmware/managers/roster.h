/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The end ports that a manager looks after. A sweep asks the SA for them, and
 * then visits each one's agents to claim their traps and drain their queues.
 */
#ifndef MANAGERS_ROSTER_H
#define MANAGERS_ROSTER_H

#include <iba/notice.h>

#include "managers/port.h"

/* Agents that are visited at once, and notices taken in one visit. */
#define MGR_NR_VISITS 16
#define MGR_NOTICES_PER_VISIT 64

struct mgr_roster;

struct mgr_roster_config {
	u64 interval; /* from the end of one sweep to the next; nanoseconds */
	u64 bkey;
	u32 classes;
	u16 lid_begin; /* 0 for the whole subnet */
	u16 lid_end;
	bool traps; /* claim them, instead of only draining queues */
};

struct mgr_roster_ops {
	void (*notice)(struct mgr_roster *roster, u8 mgmt_class, u16 lid,
		       const struct iba_notice *notice);
	void (*swept)(struct mgr_roster *roster);
};

struct mgr_visit {
	struct mgr_request request;
	struct mgr_roster *roster;
	unsigned int taken;
	bool has_queue;
};

struct mgr_roster {
	const struct mgr_roster_ops *ops;
	struct mgr_port *port;
	struct mgr_roster_config config;

	__be64 *guids; /* by LID; 0 where there is no port */
	struct mgr_request query;
	struct timer timer;
	u32 query_lid; /* with a range of LIDs, the one being asked for */
	u32 cursor; /* the next agent to visit: a LID and a class */
	unsigned int nr_agents; /* that have notices, in this sweep */
	bool leaving;
	struct mgr_visit visits[MGR_NR_VISITS];
};

/* Starts the first sweep. Returns 0 or -ENOMEM. */
int mgr_roster_init(struct mgr_roster *roster, const struct mgr_roster_ops *ops,
		    struct mgr_port *port,
		    const struct mgr_roster_config *config);
void mgr_roster_destroy(struct mgr_roster *roster);

/* Makes a last sweep, which turns off the traps that point here. */
void mgr_roster_leave(struct mgr_roster *roster);

#endif /* MANAGERS_ROSTER_H */
