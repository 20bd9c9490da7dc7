// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Sweeps the subnet's agents: claims their traps and drains their queues. */
#include "managers/roster.h"

#include <stdlib.h>

#include "managers/classes.h"
#include "managers/sa.h"

#define NR_LIDS IBA_LID_MULTICAST_BASE
#define CURSOR_END (NR_LIDS * MGR_NR_CLASSES)

/* Starts the next request to the visited agent, and returns its data. */
static void *prepare(struct mgr_visit *visit, u8 mgmt_class, u8 method,
		     u16 attr_id)
{
	struct iba_mad *mad = &visit->request.mad;

	mgr_mad_init(visit->roster->port, mad, mgmt_class, method, attr_id);
	if (mgmt_class == IBA_CLASS_BM)
		mad->key = cpu_to_be64(visit->roster->config.bkey);
	return iba_mad_data(mad);
}

static bool any_visit_pending(const struct mgr_roster *roster)
{
	for (int i = 0; i < MGR_NR_VISITS; i++)
		if (mgr_request_pending(&roster->visits[i].request))
			return true;
	return false;
}

static bool start_visit(struct mgr_visit *visit)
{
	struct mgr_roster *roster = visit->roster;

	while (roster->cursor < CURSOR_END) {
		u16 lid = roster->cursor / MGR_NR_CLASSES;
		u32 index = roster->cursor++ % MGR_NR_CLASSES;

		if (!roster->guids[lid] ||
		    !(roster->config.classes & BIT(index)))
			continue;
		visit->taken = 0;
		visit->request.to = mgr_address_of(roster->port, lid);
		prepare(visit, mgr_classes[index].agent_class, IBA_METHOD_GET,
			IBA_ATTR_CLASS_PORT_INFO);
		mgr_request_start(&visit->request);
		return true;
	}
	return false;
}

static void end_sweep(struct mgr_roster *roster)
{
	if (!roster->leaving)
		timer_start(roster->port->sched, &roster->timer,
			    roster->config.interval);
	roster->ops->swept(roster);
}

static void start_visits(struct mgr_roster *roster)
{
	roster->cursor = 0;
	roster->nr_agents = 0;
	for (int i = 0; i < MGR_NR_VISITS; i++)
		start_visit(&roster->visits[i]);
	if (!any_visit_pending(roster))
		end_sweep(roster);
}

/*
 * Each step of a visit prepares the next request and returns true, or returns
 * false if the visit is over.
 */
static bool read_queue(struct mgr_visit *visit, u8 mgmt_class)
{
	if (!visit->has_queue || visit->roster->leaving)
		return false;
	prepare(visit, mgmt_class, IBA_METHOD_GET, IBA_ATTR_NOTICE);
	return true;
}

static bool got_class_info(struct mgr_visit *visit, u8 mgmt_class,
			   const struct iba_class_port_info *info)
{
	struct mgr_roster *roster = visit->roster;
	const struct mgr_port *port = roster->port;
	u16 caps = be16_to_cpu(info->cap_mask);
	bool claim = roster->config.traps && !roster->leaving;
	bool ours = be16_to_cpu(info->trap.lid) == port->lid;
	struct iba_class_port_info *set;

	visit->has_queue = caps & IBA_CPI_CAP_NOTICES;
	if (caps & (IBA_CPI_CAP_TRAPS | IBA_CPI_CAP_NOTICES))
		roster->nr_agents++;
	if (!(caps & IBA_CPI_CAP_TRAPS) || claim == ours)
		return read_queue(visit, mgmt_class);

	set = prepare(visit, mgmt_class, IBA_METHOD_SET,
		      IBA_ATTR_CLASS_PORT_INFO);
	*set = *info;
	set->trap = (struct iba_cpi_address){};
	if (claim) {
		set->trap.class_sl_flow =
			cpu_to_be32(FIELD_PREP(IBA_CPI_SL, port->sm_sl));
		set->trap.lid = cpu_to_be16(port->lid);
		set->trap.pkey = cpu_to_be16(port->pkey);
		set->trap.hop_qp = cpu_to_be32(1);
		set->trap.qkey = cpu_to_be32(IBA_QKEY_GSI);
	}
	return true;
}

/* A notice is passed on before it is removed, so that a crash loses none. */
static bool got_notice(struct mgr_visit *visit, u8 mgmt_class,
		       const struct iba_notice *head)
{
	struct mgr_roster *roster = visit->roster;
	u16 toggle_count = be16_to_cpu(head->toggle_count);
	struct iba_notice *set;

	if (!(toggle_count & IBA_NOTICE_COUNT) ||
	    visit->taken++ == MGR_NOTICES_PER_VISIT)
		return false;
	roster->ops->notice(roster, mgmt_class, visit->request.to.lid, head);
	set = prepare(visit, mgmt_class, IBA_METHOD_SET, IBA_ATTR_NOTICE);
	set->toggle_count = cpu_to_be16((toggle_count & IBA_NOTICE_TOGGLE) | 1);
	return true;
}

static bool step(struct mgr_visit *visit, const struct mgr_answer *answer)
{
	const struct iba_mad_hdr *asked = &visit->request.mad.hdr;
	bool set = asked->method == IBA_METHOD_SET;
	u8 mgmt_class = asked->mgmt_class;

	if (!answer || answer->status) {
		/* Not every port has every agent, and some say nothing. */
		if (set)
			mgr_log(visit->roster->port,
				"cannot manage the %s agent at LID %u: %s%s",
				mgr_classes[mgr_class_by_manager(mgmt_class)]
					.name,
				visit->request.to.lid, mgr_failure(answer),
				!answer && mgmt_class == IBA_CLASS_BM ?
					"; is the B_Key right?" :
					"");
		return false;
	}
	if (be16_to_cpu(asked->attr_id) == IBA_ATTR_NOTICE)
		return got_notice(visit, mgmt_class, iba_mad_data(answer->mad));
	if (set)
		return read_queue(visit, mgmt_class);
	return got_class_info(visit, mgmt_class, iba_mad_data(answer->mad));
}

static void visit_done(struct mgr_request *request,
		       const struct mgr_answer *answer)
{
	struct mgr_visit *visit =
		container_of(request, struct mgr_visit, request);

	if (step(visit, answer))
		mgr_request_start(request);
	else if (!start_visit(visit) && !any_visit_pending(visit->roster))
		end_sweep(visit->roster);
}

/* A range is asked for LID by LID, which spares the SA a table of all ports. */
static void ask_sa(struct mgr_roster *roster)
{
	struct iba_node_record *record;

	if (!roster->query_lid) {
		mgr_sa_prepare(&roster->query, IBA_SA_GET_TABLE,
			       IBA_SA_NODE_RECORD, 0);
		mgr_request_send(&roster->query, MGR_TABLE_TIMEOUT_MS, 1);
		return;
	}
	record = mgr_sa_prepare(&roster->query, IBA_METHOD_GET,
				IBA_SA_NODE_RECORD, IBA_NR_LID);
	record->lid = cpu_to_be16(roster->query_lid);
	mgr_request_start(&roster->query);
}

static void query_done(struct mgr_request *request,
		       const struct mgr_answer *answer)
{
	struct mgr_roster *roster =
		container_of(request, struct mgr_roster, query);
	const struct iba_node_record *record;

	if (!answer ||
	    (answer->status && answer->status != IBA_SA_NO_RECORDS)) {
		mgr_log(roster->port,
			"cannot list the ports through the SA: %s",
			mgr_failure(answer));
		timer_start(roster->port->sched, &roster->timer, NSEC_PER_SEC);
		return;
	}

	if (roster->query_lid)
		roster->guids[roster->query_lid] = 0;
	else
		memset(roster->guids, 0, NR_LIDS * sizeof(*roster->guids));
	for (size_t i = 0; (record = mgr_sa_record(answer, i, sizeof(*record)));
	     i++) {
		u16 lid = be16_to_cpu(record->lid);

		if (lid && lid < NR_LIDS &&
		    (!roster->query_lid || lid == roster->query_lid))
			roster->guids[lid] = record->info.port_guid;
	}

	if (roster->query_lid && roster->query_lid++ < roster->config.lid_end)
		ask_sa(roster);
	else
		start_visits(roster);
}

static void start_sweep(struct timer *timer)
{
	struct mgr_roster *roster =
		container_of(timer, struct mgr_roster, timer);

	roster->port->ops->refresh(roster->port);
	roster->query_lid = roster->config.lid_begin;
	ask_sa(roster);
}

static void stop(struct mgr_roster *roster)
{
	timer_stop(roster->port->sched, &roster->timer);
	mgr_request_cancel(&roster->query);
	for (int i = 0; i < MGR_NR_VISITS; i++)
		mgr_request_cancel(&roster->visits[i].request);
}

void mgr_roster_leave(struct mgr_roster *roster)
{
	stop(roster);
	roster->leaving = true;
	start_visits(roster);
}

int mgr_roster_init(struct mgr_roster *roster, const struct mgr_roster_ops *ops,
		    struct mgr_port *port,
		    const struct mgr_roster_config *config)
{
	*roster = (struct mgr_roster){ .ops = ops,
				       .port = port,
				       .config = *config };
	roster->guids = calloc(NR_LIDS, sizeof(*roster->guids));
	if (!roster->guids)
		return -ENOMEM;
	mgr_request_init(&roster->query, port, query_done);
	for (int i = 0; i < MGR_NR_VISITS; i++) {
		roster->visits[i].roster = roster;
		mgr_request_init(&roster->visits[i].request, port, visit_done);
	}
	timer_init(&roster->timer, start_sweep);
	timer_start(port->sched, &roster->timer, 0);
	return 0;
}

void mgr_roster_destroy(struct mgr_roster *roster)
{
	stop(roster);
	free(roster->guids);
}
