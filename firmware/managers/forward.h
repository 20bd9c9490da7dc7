/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Event forwarding: the subscriptions, and a queue of Reports for each
 * subscriber, so that a dead one holds up no other.
 */
#ifndef MANAGERS_FORWARD_H
#define MANAGERS_FORWARD_H

#include "managers/filter.h"
#include "managers/port.h"

#define MGR_MAX_SUBSCRIBERS 1024
#define MGR_MAX_FILTERS 16 /* of each subscriber */
#define MGR_MAX_REPORTS 256 /* waiting for each subscriber */
#define MGR_MAX_CHANGES 64 /* of subscriptions, in a second */

/* The wait for a ReportResp doubles from MGR_TIMEOUT_MS up to this. */
#define MGR_MAX_REPORT_WAIT_MS 8000
/* A subscriber that leaves a Report unanswered for so long is dropped. */
#define MGR_SILENCE_SECONDS 3600

/* Known by its class, its LID and its QP. */
struct mgr_subscriber {
	struct list node;
	struct mgr_address address;
	u8 mgmt_class;
	unsigned int nr_filters;
	struct mgr_filter filters[MGR_MAX_FILTERS];

	struct mgr_forwarder *forwarder;
	struct mgr_request request; /* the first of @reports */
	struct list reports;
	unsigned int nr_reports;
	u64 waiting_since;
	u64 dropped;
};

struct mgr_forwarder {
	struct mgr_port *port;
	/*
	 * Stores the filters of all subscribers for good. A change is confirmed
	 * only after this has returned 0.
	 */
	int (*save)(struct mgr_forwarder *forwarder);

	struct list subscribers;
	unsigned int nr_subscribers;
	struct rate_limit changes;
};

void mgr_forwarder_init(struct mgr_forwarder *forwarder, struct mgr_port *port,
			int (*save)(struct mgr_forwarder *forwarder));
void mgr_forwarder_destroy(struct mgr_forwarder *forwarder);

/* Takes a stored subscription back. Returns 0, or -ENOSPC at a limit. */
int mgr_forwarder_restore(struct mgr_forwarder *forwarder, u8 mgmt_class,
			  const struct mgr_address *address,
			  const struct mgr_filter *filter);

/* Carries out a Set(InformInfo), and returns the status to answer with. */
u16 mgr_forwarder_inform(struct mgr_forwarder *forwarder, u8 mgmt_class,
			 const struct mgr_address *from,
			 const struct iba_inform_info *info);

/* Reports @notice once to each subscriber that asked for it. */
void mgr_forward(struct mgr_forwarder *forwarder, u8 mgmt_class,
		 const struct iba_notice *notice);

#endif /* MANAGERS_FORWARD_H */
