// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Serves a class manager's MADs, and keeps its ServiceRecord alive. */
#include "managers/manager.h"

#include <stdio.h>

#include "managers/sa.h"

/* A second, which covers writing the subscriptions file. */
#define RESPONSE_TIME 18

static void take_notice(struct manager *manager, u8 mgmt_class, u16 lid,
			const struct iba_notice *received)
{
	struct iba_notice notice = *received;

	notice.toggle_count = 0;
	if (!notice.issuer_lid)
		notice.issuer_lid = cpu_to_be16(lid);
	/* A subscription by GID needs what some agents leave out. */
	if (mgr_gid_is_zero(&notice.issuer_gid) &&
	    lid < IBA_LID_MULTICAST_BASE && manager->roster.guids[lid]) {
		notice.issuer_gid.prefix = manager->port->gid.prefix;
		notice.issuer_gid.guid = manager->roster.guids[lid];
	}
	manager->ops->notice(manager, mgr_class_by_manager(mgmt_class),
			     &notice);
	mgr_forward(&manager->forwarder, mgmt_class, &notice);
}

static void serve_trap(struct manager *manager, const struct mgr_address *from,
		       struct iba_mad *mad)
{
	if (!mgr_is_repeat(&manager->traps, manager->port->sched->now,
			   from->lid, mad))
		take_notice(manager, mad->hdr.mgmt_class, from->lid,
			    iba_mad_data(mad));
	if (mad->hdr.mgmt_class == IBA_CLASS_BM)
		mad->key = cpu_to_be64(manager->roster.config.bkey);
	mgr_reply(manager->port, from, mad, IBA_METHOD_TRAP_REPRESS, 0);
}

static u16 serve_request(struct manager *manager,
			 const struct mgr_address *from, struct iba_mad *mad)
{
	struct iba_inform_info *info = iba_mad_data(mad);
	u16 status;

	if (mad->hdr.class_version != 1)
		return IBA_STATUS_BAD_VERSION;
	if (mad->hdr.method != IBA_METHOD_SET ||
	    be16_to_cpu(mad->hdr.attr_id) != IBA_ATTR_INFORM_INFO)
		return IBA_STATUS_BAD_ATTRIBUTE;

	status = mgr_forwarder_inform(&manager->forwarder, mad->hdr.mgmt_class,
				      from, info);
	if (status)
		info->subscribe = 0;
	info->qp_resp_time = cpu_to_be32(FIELD_PREP(IBA_INFORM_QP, from->qp) |
					 RESPONSE_TIME);
	return status;
}

static void serve(void *server, const struct mgr_address *from,
		  const struct iba_mad *received)
{
	struct manager *manager = server;
	struct iba_mad mad = *received;
	int index = mgr_class_by_manager(mad.hdr.mgmt_class);

	if (index < 0 || !(manager->roster.config.classes & BIT(index)))
		return;
	if (mad.hdr.method == IBA_METHOD_SET ||
	    mad.hdr.method == IBA_METHOD_GET)
		mgr_reply(manager->port, from, &mad, IBA_METHOD_GET_RESP,
			  serve_request(manager, from, &mad));
	else if (mad.hdr.method == IBA_METHOD_TRAP &&
		 mad.hdr.class_version == 1 &&
		 be16_to_cpu(mad.hdr.attr_id) == IBA_ATTR_NOTICE)
		serve_trap(manager, from, &mad);
}

/* Starting and leaving both end when the SA and the agents have been told. */
static void check_progress(struct manager *manager)
{
	if (!manager->registered || !manager->swept)
		return;
	if (manager->roster.leaving) {
		manager->ops->left(manager);
	} else if (!manager->ready) {
		manager->ready = true;
		manager->ops->ready(manager);
	}
}

/* Sets, or on leaving deletes, the record of the next class from @index on. */
static void register_from(struct manager *manager, int index)
{
	bool leaving = manager->roster.leaving;
	struct iba_service_record *record;

	while (index < MGR_NR_CLASSES &&
	       !(manager->roster.config.classes & BIT(index)))
		index++;
	if (index == MGR_NR_CLASSES) {
		if (!leaving)
			timer_start(manager->port->sched, &manager->renewal,
				    MGR_RENEW_SECONDS * NSEC_PER_SEC);
		manager->registered = true;
		check_progress(manager);
		return;
	}

	manager->registering = index;
	record = mgr_sa_prepare(
		&manager->registration,
		leaving ? IBA_SA_DELETE : IBA_METHOD_SET, IBA_SA_SERVICE_RECORD,
		IBA_SR_ID | IBA_SR_GID | IBA_SR_PKEY |
			(leaving ? 0 : IBA_SR_LEASE | IBA_SR_NAME));
	record->id =
		cpu_to_be64(MGR_SERVICE_ID | mgr_classes[index].manager_class);
	record->gid = manager->port->gid;
	record->pkey = cpu_to_be16(manager->port->pkey);
	record->lease = cpu_to_be32(MGR_LEASE_SECONDS);
	snprintf(record->name, sizeof(record->name), "%s",
		 mgr_classes[index].service);
	mgr_request_start(&manager->registration);
}

static void registration_done(struct mgr_request *request,
			      const struct mgr_answer *answer)
{
	struct manager *manager =
		container_of(request, struct manager, registration);

	if (manager->roster.leaving) {
		/* Without an SA, the leases will see to the rest. */
		register_from(manager, answer ? manager->registering + 1 :
						MGR_NR_CLASSES);
	} else if (answer && !answer->status) {
		register_from(manager, manager->registering + 1);
	} else {
		mgr_log(manager->port, "cannot register with the SA: %s",
			mgr_failure(answer));
		timer_start(manager->port->sched, &manager->renewal,
			    NSEC_PER_SEC);
	}
}

static void renew(struct timer *timer)
{
	struct manager *manager = container_of(timer, struct manager, renewal);

	manager->port->ops->refresh(manager->port);
	register_from(manager, 0);
}

static void roster_notice(struct mgr_roster *roster, u8 mgmt_class, u16 lid,
			  const struct iba_notice *notice)
{
	take_notice(container_of(roster, struct manager, roster), mgmt_class,
		    lid, notice);
}

static void roster_swept(struct mgr_roster *roster)
{
	struct manager *manager = container_of(roster, struct manager, roster);

	manager->swept = true;
	check_progress(manager);
}

static const struct mgr_roster_ops roster_ops = {
	.notice = roster_notice,
	.swept = roster_swept,
};

static int save(struct mgr_forwarder *forwarder)
{
	struct manager *manager =
		container_of(forwarder, struct manager, forwarder);

	return manager->ops->save(manager);
}

int manager_init(struct manager *manager, const struct manager_ops *ops,
		 struct mgr_port *port, const struct mgr_roster_config *config)
{
	int err;

	*manager = (struct manager){ .ops = ops, .port = port };
	err = mgr_roster_init(&manager->roster, &roster_ops, port, config);
	if (err)
		return err;
	mgr_forwarder_init(&manager->forwarder, port, save);
	mgr_request_init(&manager->registration, port, registration_done);
	timer_init(&manager->renewal, renew);
	timer_start(port->sched, &manager->renewal, 0);
	port->serve = serve;
	port->server = manager;
	return 0;
}

void manager_leave(struct manager *manager)
{
	timer_stop(manager->port->sched, &manager->renewal);
	manager->registered = false;
	manager->swept = false;
	mgr_roster_leave(&manager->roster);
	register_from(manager, 0);
}

void manager_destroy(struct manager *manager)
{
	manager->port->serve = NULL;
	timer_stop(manager->port->sched, &manager->renewal);
	mgr_request_cancel(&manager->registration);
	mgr_forwarder_destroy(&manager->forwarder);
	mgr_roster_destroy(&manager->roster);
}
