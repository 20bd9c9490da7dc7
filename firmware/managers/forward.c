// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Keeps subscriptions, and reports notices to their subscribers in order. */
#include "managers/forward.h"

#include <stdlib.h>

struct report {
	struct list node;
	struct iba_notice notice;
};

static struct report *first_report(struct mgr_subscriber *subscriber)
{
	return list_first_entry(&subscriber->reports, struct report, node);
}

static void free_report(struct mgr_subscriber *subscriber,
			struct report *report)
{
	list_del(&report->node);
	free(report);
	subscriber->nr_reports--;
}

static void free_subscriber(struct mgr_subscriber *subscriber)
{
	struct report *report, *next;

	mgr_request_cancel(&subscriber->request);
	list_for_each_entry_safe(report, next, &subscriber->reports, node)
		free_report(subscriber, report);
	list_del(&subscriber->node);
	subscriber->forwarder->nr_subscribers--;
	free(subscriber);
}

static void send_next(struct mgr_subscriber *subscriber)
{
	struct mgr_request *request = &subscriber->request;

	if (!subscriber->nr_reports || mgr_request_pending(request))
		return;
	mgr_mad_init(request->port, &request->mad, subscriber->mgmt_class,
		     IBA_METHOD_REPORT, IBA_ATTR_NOTICE);
	memcpy(iba_mad_data(&request->mad), &first_report(subscriber)->notice,
	       sizeof(struct iba_notice));
	request->to = subscriber->address;
	subscriber->waiting_since = request->port->sched->now;
	mgr_request_send(request, MGR_TIMEOUT_MS, 1);
}

/* A notice is empty by its type, or by being all zeros. */
static bool confirms_report(const struct mgr_answer *answer)
{
	static const u8 zeros[sizeof(struct iba_notice)];
	const u8 *notice;

	if (!answer || answer->status)
		return false;
	notice = iba_mad_data(answer->mad);
	return (notice[0] & IBA_NOTICE_TYPE) == IBA_NOTICE_EMPTY ||
	       !memcmp(notice, zeros, sizeof(zeros));
}

static void give_up(struct mgr_subscriber *subscriber)
{
	struct mgr_forwarder *forwarder = subscriber->forwarder;

	mgr_log(forwarder->port,
		"dropped the subscriber at LID %u: no answer for %u seconds",
		subscriber->address.lid, MGR_SILENCE_SECONDS);
	free_subscriber(subscriber);
	/* If this fails, the subscriber comes back to be dropped again. */
	forwarder->save(forwarder);
}

static void report_done(struct mgr_request *request,
			const struct mgr_answer *answer)
{
	struct mgr_subscriber *subscriber =
		container_of(request, struct mgr_subscriber, request);
	u64 waited = request->port->sched->now - subscriber->waiting_since;

	if (confirms_report(answer)) {
		free_report(subscriber, first_report(subscriber));
		send_next(subscriber);
	} else if (answer) {
		mgr_request_resume(request);
	} else if (waited >= MGR_SILENCE_SECONDS * NSEC_PER_SEC) {
		give_up(subscriber);
	} else {
		request->to = subscriber->address;
		mgr_request_send(request,
				 min_t(u32, 2 * request->timeout_ms,
				       MGR_MAX_REPORT_WAIT_MS),
				 1);
	}
}

static void enqueue(struct mgr_subscriber *subscriber,
		    const struct iba_notice *notice)
{
	struct report *report = NULL;

	if (subscriber->nr_reports < MGR_MAX_REPORTS)
		report = malloc(sizeof(*report));
	if (!report) {
		subscriber->dropped++;
		mgr_log(subscriber->forwarder->port,
			"the subscriber at LID %u is behind, and has missed %llu notices",
			subscriber->address.lid, subscriber->dropped);
		return;
	}
	report->notice = *notice;
	list_add_tail(&report->node, &subscriber->reports);
	subscriber->nr_reports++;
	send_next(subscriber);
}

void mgr_forward(struct mgr_forwarder *forwarder, u8 mgmt_class,
		 const struct iba_notice *notice)
{
	struct mgr_subscriber *subscriber;

	list_for_each_entry(subscriber, &forwarder->subscribers, node)
		if (subscriber->mgmt_class == mgmt_class &&
		    mgr_filters_match(subscriber->filters,
				      subscriber->nr_filters, notice))
			enqueue(subscriber, notice);
}

static struct mgr_subscriber *find_subscriber(struct mgr_forwarder *forwarder,
					      u8 mgmt_class,
					      const struct mgr_address *address)
{
	struct mgr_subscriber *subscriber;

	list_for_each_entry(subscriber, &forwarder->subscribers, node)
		if (subscriber->mgmt_class == mgmt_class &&
		    subscriber->address.lid == address->lid &&
		    subscriber->address.qp == address->qp)
			return subscriber;
	return NULL;
}

static struct mgr_filter *find_filter(struct mgr_subscriber *subscriber,
				      const struct mgr_filter *filter)
{
	for (unsigned int i = 0; subscriber && i < subscriber->nr_filters; i++)
		if (mgr_filter_equal(&subscriber->filters[i], filter))
			return &subscriber->filters[i];
	return NULL;
}

static struct mgr_subscriber *new_subscriber(struct mgr_forwarder *forwarder,
					     u8 mgmt_class,
					     const struct mgr_address *address)
{
	struct mgr_subscriber *subscriber;

	if (forwarder->nr_subscribers == MGR_MAX_SUBSCRIBERS)
		return NULL;
	subscriber = calloc(1, sizeof(*subscriber));
	if (!subscriber)
		return NULL;
	subscriber->forwarder = forwarder;
	subscriber->mgmt_class = mgmt_class;
	subscriber->address = *address;
	list_init(&subscriber->reports);
	mgr_request_init(&subscriber->request, forwarder->port, report_done);
	list_add_tail(&subscriber->node, &forwarder->subscribers);
	forwarder->nr_subscribers++;
	return subscriber;
}

int mgr_forwarder_restore(struct mgr_forwarder *forwarder, u8 mgmt_class,
			  const struct mgr_address *address,
			  const struct mgr_filter *filter)
{
	struct mgr_subscriber *subscriber =
		find_subscriber(forwarder, mgmt_class, address);

	if (find_filter(subscriber, filter))
		return 0;
	if (!subscriber)
		subscriber = new_subscriber(forwarder, mgmt_class, address);
	if (!subscriber || subscriber->nr_filters == MGR_MAX_FILTERS)
		return -ENOSPC;
	subscriber->filters[subscriber->nr_filters++] = *filter;
	return 0;
}

/* Forgets the reports, or the whole subscriber, that no filter is left for. */
static void tidy(struct mgr_subscriber *subscriber)
{
	struct report *report, *next;

	if (!subscriber->nr_filters) {
		free_subscriber(subscriber);
		return;
	}
	list_for_each_entry_safe(report, next, &subscriber->reports, node) {
		if (mgr_filters_match(subscriber->filters,
				      subscriber->nr_filters, &report->notice))
			continue;
		if (report == first_report(subscriber))
			mgr_request_cancel(&subscriber->request);
		free_report(subscriber, report);
	}
	send_next(subscriber);
}

static u16 subscribe(struct mgr_forwarder *forwarder, u8 mgmt_class,
		     const struct mgr_address *from,
		     const struct mgr_filter *filter)
{
	struct mgr_subscriber *subscriber;

	if (mgr_forwarder_restore(forwarder, mgmt_class, from, filter))
		return IBA_INFORM_NO_ROOM;
	if (!forwarder->save(forwarder))
		return 0;
	subscriber = find_subscriber(forwarder, mgmt_class, from);
	subscriber->nr_filters--;
	tidy(subscriber);
	return IBA_INFORM_NOT_STORED;
}

static u16 cancel(struct mgr_subscriber *subscriber, struct mgr_filter *filter)
{
	struct mgr_forwarder *forwarder = subscriber->forwarder;
	struct mgr_filter cancelled = *filter;

	*filter = subscriber->filters[--subscriber->nr_filters];
	if (forwarder->save(forwarder)) {
		subscriber->filters[subscriber->nr_filters++] = cancelled;
		return IBA_INFORM_NOT_STORED;
	}
	tidy(subscriber);
	return 0;
}

u16 mgr_forwarder_inform(struct mgr_forwarder *forwarder, u8 mgmt_class,
			 const struct mgr_address *from,
			 const struct iba_inform_info *info)
{
	struct mgr_subscriber *subscriber =
		find_subscriber(forwarder, mgmt_class, from);
	struct mgr_filter filter, *known;

	/* No Report could go to such a LID, and no file may hold it. */
	if (!from->lid || from->lid >= IBA_LID_MULTICAST_BASE)
		return IBA_STATUS_BAD_VALUE;
	if (info->subscribe > 1 || mgr_filter_decode(&filter, info))
		return IBA_STATUS_BAD_VALUE;
	if (subscriber)
		subscriber->address = *from;

	known = find_filter(subscriber, &filter);
	if (info->subscribe && known)
		return 0;
	if (!info->subscribe && !known)
		return IBA_INFORM_NOT_FOUND;
	if (!rate_limit_allows(&forwarder->changes, forwarder->port->sched->now,
			       MGR_MAX_CHANGES, NSEC_PER_SEC))
		return IBA_STATUS_BUSY;
	return known ? cancel(subscriber, known) :
		       subscribe(forwarder, mgmt_class, from, &filter);
}

void mgr_forwarder_init(struct mgr_forwarder *forwarder, struct mgr_port *port,
			int (*save)(struct mgr_forwarder *forwarder))
{
	*forwarder = (struct mgr_forwarder){ .port = port, .save = save };
	list_init(&forwarder->subscribers);
}

void mgr_forwarder_destroy(struct mgr_forwarder *forwarder)
{
	struct mgr_subscriber *subscriber, *next;

	list_for_each_entry_safe(subscriber, next, &forwarder->subscribers,
				 node)
		free_subscriber(subscriber);
}
