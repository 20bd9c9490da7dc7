// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Finds class managers, subscribes to them, and confirms their Reports. */
#include "managers/watcher.h"

#include <stdio.h>

#include "managers/sa.h"

/* A second: how soon a Report will be confirmed. */
#define RESPONSE_TIME 18

/* All that is needed of a ServiceRecord, whose end libumad2sim cuts off. */
#define SERVICE_HEAD offsetof(struct iba_service_record, pkey)

static int class_of(const struct mgr_watch *watch)
{
	return (int)(watch - watch->watcher->watches);
}

static void end_round(struct mgr_watch *watch)
{
	struct mgr_watcher *watcher = watch->watcher;
	bool whole = watch->nr_confirmed &&
		     watch->nr_confirmed == watch->nr_managers;

	if (watcher->leaving) {
		watcher->leaving &= ~BIT(class_of(watch));
		if (!watcher->leaving)
			watcher->ops->left(watcher);
		return;
	}
	timer_start(watcher->port->sched, &watch->timer,
		    (whole ? MGR_WATCH_SECONDS : 1) * NSEC_PER_SEC);
	if (watch->nr_announced != (int)watch->nr_confirmed) {
		watch->nr_announced = (int)watch->nr_confirmed;
		watcher->ops->subscribed(watcher, class_of(watch),
					 watch->nr_confirmed);
	}
}

static void ask_path(struct mgr_watch *watch, const union iba_gid *gid)
{
	struct iba_path_record *path = mgr_sa_prepare(
		&watch->request, IBA_METHOD_GET, IBA_SA_PATH_RECORD,
		IBA_PR_DGID | IBA_PR_SGID | IBA_PR_REVERSIBLE |
			IBA_PR_NR_PATHS);

	path->dgid = *gid;
	path->sgid = watch->watcher->port->gid;
	path->reversible_count = IBA_PATH_REVERSIBLE | 1;
	mgr_request_start(&watch->request);
}

static void inform(struct mgr_watch *watch)
{
	struct mgr_watcher *watcher = watch->watcher;
	struct iba_mad *mad = &watch->request.mad;
	struct iba_inform_info *info;

	mgr_mad_init(watcher->port, mad,
		     mgr_classes[class_of(watch)].manager_class, IBA_METHOD_SET,
		     IBA_ATTR_INFORM_INFO);
	if (class_of(watch) == MGR_SUBNET)
		((struct iba_sa_mad *)mad)->sm_key =
			cpu_to_be64(watcher->config.sa_key);
	info = iba_mad_data(mad);
	mgr_filter_encode(&watcher->config.filters[watch->filter], info);
	info->subscribe = !watcher->leaving;
	info->qp_resp_time =
		cpu_to_be32(FIELD_PREP(IBA_INFORM_QP, 1) | RESPONSE_TIME);
	watch->request.to = watch->managers[watch->manager].address;
	mgr_request_start(&watch->request);
}

static void turn_to(struct mgr_watch *watch, unsigned int manager)
{
	bool leaving = watch->watcher->leaving;

	while (leaving && manager < watch->nr_managers &&
	       !watch->managers[manager].address.lid)
		manager++;
	watch->manager = manager;
	watch->filter = 0;
	if (manager == watch->nr_managers)
		end_round(watch);
	else if (leaving || class_of(watch) == MGR_SUBNET)
		inform(watch);
	else
		ask_path(watch, &watch->managers[manager].gid);
}

static void got_services(struct mgr_watch *watch,
			 const struct mgr_answer *answer)
{
	const struct iba_service_record *record;
	struct mgr_watched_manager found[MGR_WATCH_MANAGERS] = {};
	unsigned int count = 0;

	/* While the SA is away, the managers known so far still stand. */
	if (!answer) {
		turn_to(watch, 0);
		return;
	}
	while (count < MGR_WATCH_MANAGERS &&
	       (record = mgr_sa_record(answer, count, SERVICE_HEAD))) {
		found[count].gid = record->gid;
		for (unsigned int i = 0; i < watch->nr_managers; i++)
			if (!memcmp(&watch->managers[i].gid, &record->gid,
				    sizeof(record->gid)))
				found[count] = watch->managers[i];
		count++;
	}
	memcpy(watch->managers, found, sizeof(found));
	watch->nr_managers = count;
	turn_to(watch, 0);
}

static void got_path(struct mgr_watch *watch, const struct mgr_answer *answer)
{
	const struct iba_path_record *path =
		mgr_sa_record(answer, 0, sizeof(*path));
	struct mgr_address *address = &watch->managers[watch->manager].address;

	if (path)
		*address = (struct mgr_address){
			.qp = 1,
			.lid = be16_to_cpu(path->dlid),
			.pkey = be16_to_cpu(path->pkey),
			.sl = FIELD_GET(IBA_PATH_SL, be16_to_cpu(path->qos_sl)),
		};
	if (address->lid)
		inform(watch);
	else
		turn_to(watch, watch->manager + 1);
}

/* A killed manager's record outlives it, and its host says "unsupported". */
static bool is_absent(const struct mgr_answer *answer)
{
	return !answer || answer->status == IBA_STATUS_BUSY ||
	       answer->status == IBA_STATUS_BAD_ATTRIBUTE;
}

static void got_inform(struct mgr_watch *watch, const struct mgr_answer *answer)
{
	struct mgr_watcher *watcher = watch->watcher;

	if (is_absent(answer)) {
		turn_to(watch, watch->manager + 1);
	} else if (answer->status && !watcher->leaving) {
		watcher->ops->denied(watcher, class_of(watch), answer);
		turn_to(watch, watch->manager + 1);
	} else if (++watch->filter < watcher->config.nr_filters) {
		inform(watch);
	} else {
		watch->nr_confirmed++;
		turn_to(watch, watch->manager + 1);
	}
}

static void request_done(struct mgr_request *request,
			 const struct mgr_answer *answer)
{
	struct mgr_watch *watch =
		container_of(request, struct mgr_watch, request);
	u16 attr_id = be16_to_cpu(request->mad.hdr.attr_id);

	if (attr_id == IBA_SA_SERVICE_RECORD)
		got_services(watch, answer);
	else if (attr_id == IBA_SA_PATH_RECORD)
		got_path(watch, answer);
	else
		got_inform(watch, answer);
}

static void start_round(struct timer *timer)
{
	struct mgr_watch *watch = container_of(timer, struct mgr_watch, timer);
	struct mgr_port *port = watch->watcher->port;
	struct iba_service_record *record;

	port->ops->refresh(port);
	watch->nr_confirmed = 0;
	if (class_of(watch) == MGR_SUBNET) {
		watch->managers[0].address = mgr_address_of(port, port->sm_lid);
		watch->nr_managers = 1;
		turn_to(watch, 0);
		return;
	}
	record = mgr_sa_prepare(&watch->request, IBA_SA_GET_TABLE,
				IBA_SA_SERVICE_RECORD, IBA_SR_NAME);
	snprintf(record->name, sizeof(record->name), "%s",
		 mgr_classes[class_of(watch)].service);
	mgr_request_start(&watch->request);
}

static void serve(void *server, const struct mgr_address *from,
		  const struct iba_mad *received)
{
	struct mgr_watcher *watcher = server;
	struct iba_mad mad = *received;
	struct iba_notice *notice = iba_mad_data(&mad);
	int index = mgr_class_by_manager(mad.hdr.mgmt_class);

	if (index < 0 || !(watcher->config.classes & BIT(index)) ||
	    mad.hdr.method != IBA_METHOD_REPORT ||
	    be16_to_cpu(mad.hdr.attr_id) != IBA_ATTR_NOTICE)
		return;
	/* A killed watcher may have left other subscriptions for this port. */
	if (mgr_filters_match(watcher->config.filters,
			      watcher->config.nr_filters, notice) &&
	    !mgr_is_repeat(&watcher->reports, watcher->port->sched->now,
			   from->lid, &mad) &&
	    !watcher->ops->notice(watcher, index, notice)) {
		mgr_forget_latest(&watcher->reports);
		return;
	}
	*notice = (struct iba_notice){ .generic_type = IBA_NOTICE_EMPTY };
	mgr_reply(watcher->port, from, &mad, IBA_METHOD_REPORT_RESP, 0);
}

void mgr_watcher_init(struct mgr_watcher *watcher,
		      const struct mgr_watcher_ops *ops, struct mgr_port *port,
		      const struct mgr_watcher_config *config)
{
	*watcher = (struct mgr_watcher){ .ops = ops,
					 .port = port,
					 .config = *config };
	for (int i = 0; i < MGR_NR_CLASSES; i++) {
		struct mgr_watch *watch = &watcher->watches[i];

		watch->watcher = watcher;
		watch->nr_announced = -1;
		mgr_request_init(&watch->request, port, request_done);
		timer_init(&watch->timer, start_round);
		if (config->classes & BIT(i))
			timer_start(port->sched, &watch->timer, 0);
	}
	port->serve = serve;
	port->server = watcher;
}

static void stop(struct mgr_watcher *watcher)
{
	for (int i = 0; i < MGR_NR_CLASSES; i++) {
		timer_stop(watcher->port->sched, &watcher->watches[i].timer);
		mgr_request_cancel(&watcher->watches[i].request);
	}
}

void mgr_watcher_leave(struct mgr_watcher *watcher)
{
	stop(watcher);
	watcher->leaving = MGR_ALL_CLASSES;
	for (int i = 0; i < MGR_NR_CLASSES; i++)
		turn_to(&watcher->watches[i], 0);
}

void mgr_watcher_destroy(struct mgr_watcher *watcher)
{
	watcher->port->serve = NULL;
	stop(watcher);
}
