// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A class manager, with the test as its SA, its agents and its subscribers. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include "managers/manager.h"

#include <cmocka.h>

#define SM_LID 1
#define OWN_LID 2
#define AGENT_LID 7
#define AGENT_GUID 0x0200000000000007ULL
#define ALICE 20
#define BOB 21
#define BKEY 0xb0b0ULL
#define MAX_SENT 4096

struct sent {
	struct mgr_address to;
	struct iba_mad mad;
	bool taken;
};

static struct {
	struct sched sched;
	struct mgr_port port;
	struct manager manager;
	struct sent sent[MAX_SENT];
	unsigned int nr_sent;
	unsigned int saves, notices, lines;
	int save_error;
	bool ready, left;
} t;

static int record(struct mgr_port *port, const struct mgr_address *to,
		  const struct iba_mad *mad, u32 timeout_ms)
{
	t.sent[t.nr_sent++ % MAX_SENT] = (struct sent){ *to, *mad, false };
	return 0;
}

static void refresh(struct mgr_port *port)
{
	port->lid = OWN_LID;
	port->sm_lid = SM_LID;
	port->gid.prefix = cpu_to_be64(IBA_GID_PREFIX_DEFAULT);
}

static void log_line(struct mgr_port *port, const char *line)
{
	t.lines++;
}

static int save(struct manager *manager)
{
	t.saves++;
	return t.save_error;
}

static void count_notice(struct manager *manager, int class_index,
			 const struct iba_notice *notice)
{
	t.notices++;
}

static void ready(struct manager *manager)
{
	t.ready = true;
}

static void left(struct manager *manager)
{
	t.left = true;
}

static void pass_ms(u64 ms)
{
	u64 end = t.sched.now + ms * NSEC_PER_MSEC;

	while (sched_next(&t.sched) <= end)
		sched_run(&t.sched, sched_next(&t.sched));
	sched_run(&t.sched, end);
}

/* The oldest MAD of this kind that has not been looked at, or NULL. */
static struct iba_mad *take(u16 lid, u8 method, u16 attr_id)
{
	for (unsigned int i = 0; i < min_t(u32, t.nr_sent, MAX_SENT); i++) {
		struct sent *sent = &t.sent[i];

		if (!sent->taken && sent->to.lid == lid &&
		    sent->mad.hdr.method == method &&
		    be16_to_cpu(sent->mad.hdr.attr_id) == attr_id) {
			sent->taken = true;
			return &sent->mad;
		}
	}
	return NULL;
}

static struct iba_mad expect(u16 lid, u8 method, u16 attr_id)
{
	struct iba_mad *mad = take(lid, method, attr_id);

	assert_non_null(mad);
	assert(mad);
	return *mad;
}

static void deliver(u16 lid, struct iba_mad mad, u8 method)
{
	struct mgr_address from = mgr_address_of(&t.port, lid);

	mad.hdr.method = method;
	mgr_port_receive(&t.port, &from, &mad, sizeof(mad));
}

static int start(void **state)
{
	static const struct mgr_port_ops port_ops = { record, refresh,
						      log_line };
	static const struct manager_ops ops = { save, count_notice, ready,
						left };
	struct mgr_roster_config config = {
		.interval = 10 * NSEC_PER_SEC,
		.bkey = BKEY,
		.classes = BIT(MGR_BASEBOARD),
		.traps = true,
	};
	struct iba_node_record *node;
	struct iba_mad mad;

	memset(&t, 0, sizeof(t));
	sched_init(&t.sched, NSEC_PER_SEC);
	mgr_port_init(&t.port, &port_ops, &t.sched, 100);
	assert_int_equal(manager_init(&t.manager, &ops, &t.port, &config), 0);
	pass_ms(1);

	mad = expect(SM_LID, IBA_SA_GET_TABLE, IBA_SA_NODE_RECORD);
	((struct iba_sa_mad *)&mad)->attr_offset = cpu_to_be16(14);
	node = iba_mad_data(&mad);
	node->lid = cpu_to_be16(AGENT_LID);
	node->info.port_guid = cpu_to_be64(AGENT_GUID);
	deliver(SM_LID, mad, IBA_SA_GET_TABLE | IBA_METHOD_RESPONSE);
	return 0;
}

static int stop(void **state)
{
	manager_destroy(&t.manager);
	assert_int_equal(sched_next(&t.sched), SCHED_NEVER);
	return 0;
}

static struct mgr_filter lids(u16 begin, u16 end)
{
	struct mgr_filter filter = mgr_filter_any(true);

	filter.lid_begin = begin;
	filter.lid_end = end;
	return filter;
}

/* Returns the status of the answer. */
static u16 inform(u16 lid, struct mgr_filter filter, u8 subscribe)
{
	struct iba_inform_info *info;
	struct iba_mad mad, answer;

	mgr_mad_init(&t.port, &mad, IBA_CLASS_BM, 0, IBA_ATTR_INFORM_INFO);
	info = iba_mad_data(&mad);
	mgr_filter_encode(&filter, info);
	info->subscribe = subscribe;
	deliver(lid, mad, IBA_METHOD_SET);

	answer = expect(lid, IBA_METHOD_GET_RESP, IBA_ATTR_INFORM_INFO);
	info = iba_mad_data(&answer);
	assert_int_equal(answer.hdr.tid, mad.hdr.tid);
	assert_int_equal(info->subscribe, answer.hdr.status ? 0 : subscribe);
	return be16_to_cpu(answer.hdr.status);
}

static struct iba_mad trap(u16 number)
{
	struct iba_notice *notice;
	struct iba_mad mad;

	mgr_mad_init(&t.port, &mad, IBA_CLASS_BM, 0, IBA_ATTR_NOTICE);
	notice = iba_mad_data(&mad);
	notice->generic_type = IBA_NOTICE_GENERIC | IBA_NOTICE_URGENT;
	put_unaligned_be24(IBA_NODE_SWITCH, notice->producer);
	notice->trap_number = cpu_to_be16(number);
	notice->issuer_lid = cpu_to_be16(AGENT_LID);
	deliver(AGENT_LID, mad, IBA_METHOD_TRAP);
	return mad;
}

/* Confirms the next Report, and returns its trap's number, or -1. */
static int confirm(u16 lid)
{
	struct iba_mad *report = take(lid, IBA_METHOD_REPORT, IBA_ATTR_NOTICE);
	struct iba_notice *notice;
	int number;

	if (!report)
		return -1;
	notice = iba_mad_data(report);
	number = be16_to_cpu(notice->trap_number);
	memset(notice, 0, sizeof(*notice));
	deliver(lid, *report, IBA_METHOD_REPORT_RESP);
	return number;
}

static void answer_class_info(u16 trap_lid)
{
	struct iba_mad mad =
		expect(AGENT_LID, IBA_METHOD_GET, IBA_ATTR_CLASS_PORT_INFO);
	struct iba_class_port_info *info = iba_mad_data(&mad);

	info->cap_mask = cpu_to_be16(IBA_CPI_CAP_TRAPS | IBA_CPI_CAP_NOTICES);
	info->trap.lid = cpu_to_be16(trap_lid);
	deliver(AGENT_LID, mad, IBA_METHOD_GET_RESP);
}

/* Returns the request's toggle and count. */
static u16 answer_notice(u8 method, u16 toggle_count)
{
	struct iba_mad mad = expect(AGENT_LID, method, IBA_ATTR_NOTICE);
	struct iba_notice *notice = iba_mad_data(&mad);
	u16 asked = be16_to_cpu(notice->toggle_count);

	notice->generic_type = IBA_NOTICE_GENERIC;
	notice->trap_number = cpu_to_be16(toggle_count & IBA_NOTICE_COUNT);
	notice->toggle_count = cpu_to_be16(toggle_count);
	deliver(AGENT_LID, mad, IBA_METHOD_GET_RESP);
	return asked;
}

static void sweep_claims_traps_and_drains_the_queue(void **state)
{
	struct iba_class_port_info *info;
	struct iba_mad mad;

	assert_int_equal(inform(ALICE, mgr_filter_any(true), 1), 0);
	answer_class_info(0);
	mad = expect(AGENT_LID, IBA_METHOD_SET, IBA_ATTR_CLASS_PORT_INFO);
	info = iba_mad_data(&mad);
	assert_int_equal(be64_to_cpu(mad.key), BKEY);
	assert_int_equal(be16_to_cpu(info->trap.lid), OWN_LID);
	assert_int_equal(be32_to_cpu(info->trap.hop_qp), 1);
	assert_int_equal(be32_to_cpu(info->trap.qkey), IBA_QKEY_GSI);
	deliver(AGENT_LID, mad, IBA_METHOD_GET_RESP);

	answer_notice(IBA_METHOD_GET, 2);
	assert_int_equal(answer_notice(IBA_METHOD_SET, IBA_NOTICE_TOGGLE | 1),
			 1);
	assert_int_equal(answer_notice(IBA_METHOD_SET, 0),
			 IBA_NOTICE_TOGGLE | 1);
	assert_int_equal(confirm(ALICE), 2);
	assert_int_equal(confirm(ALICE), 1);
	assert_int_equal(confirm(ALICE), -1);

	assert_false(t.ready);
	deliver(SM_LID, expect(SM_LID, IBA_METHOD_SET, IBA_SA_SERVICE_RECORD),
		IBA_METHOD_GET_RESP);
	assert_true(t.ready);
	pass_ms(MGR_RENEW_SECONDS * 1000ULL);
	expect(SM_LID, IBA_METHOD_SET, IBA_SA_SERVICE_RECORD);
}

static void leaving_releases_agents_and_the_record(void **state)
{
	struct iba_mad mad;

	expect(AGENT_LID, IBA_METHOD_GET, IBA_ATTR_CLASS_PORT_INFO);
	manager_leave(&t.manager);
	answer_class_info(OWN_LID);
	mad = expect(AGENT_LID, IBA_METHOD_SET, IBA_ATTR_CLASS_PORT_INFO);
	assert_int_equal(
		((struct iba_class_port_info *)iba_mad_data(&mad))->trap.lid,
		0);
	deliver(AGENT_LID, mad, IBA_METHOD_GET_RESP);
	assert_false(t.left);
	deliver(SM_LID, expect(SM_LID, IBA_SA_DELETE, IBA_SA_SERVICE_RECORD),
		IBA_SA_DELETE | IBA_METHOD_RESPONSE);
	assert_true(t.left);
}

static void a_repeated_trap_is_repressed_but_forwarded_once(void **state)
{
	struct iba_mad mad = trap(260);

	deliver(AGENT_LID, mad, IBA_METHOD_TRAP);
	for (int i = 0; i < 2; i++) {
		struct iba_mad repress = expect(
			AGENT_LID, IBA_METHOD_TRAP_REPRESS, IBA_ATTR_NOTICE);

		assert_int_equal(repress.hdr.tid, mad.hdr.tid);
		assert_int_equal(be64_to_cpu(repress.key), BKEY);
	}
	assert_int_equal(t.notices, 1);
	trap(260);
	assert_int_equal(t.notices, 2);
}

static void check_filter(struct mgr_filter filter, bool matches)
{
	assert_int_equal(inform(ALICE, filter, 1), 0);
	trap(260);
	assert_int_equal(confirm(ALICE), matches ? 260 : -1);
	assert_int_equal(inform(ALICE, filter, 0), 0);
	trap(260);
	assert_int_equal(confirm(ALICE), -1);
}

static void each_field_filters(void **state)
{
	check_filter(lids(AGENT_LID, 0), true);
	check_filter(lids(AGENT_LID, AGENT_LID + 3), true);
	check_filter(lids(1, AGENT_LID), true);
	check_filter(lids(1, AGENT_LID - 1), false);
	check_filter(lids(AGENT_LID + 1, 100), false);
	check_filter(mgr_filter_any(false), false);

	for (int wrong = 0; wrong < 2; wrong++) {
		struct mgr_filter filter = lids(1, 2);

		/* The trap has no GID; the manager knows it from the SA. */
		filter.gid.prefix = cpu_to_be64(IBA_GID_PREFIX_DEFAULT);
		filter.gid.guid = cpu_to_be64(AGENT_GUID + wrong);
		check_filter(filter, !wrong);
		filter = mgr_filter_any(true);
		filter.type = IBA_NOTICE_URGENT + wrong;
		check_filter(filter, !wrong);
		filter = mgr_filter_any(true);
		filter.trap_number = 260 + wrong;
		check_filter(filter, !wrong);
		filter = mgr_filter_any(true);
		filter.producer = IBA_NODE_SWITCH + wrong;
		check_filter(filter, !wrong);
	}
}

static void overlapping_subscriptions_get_one_report(void **state)
{
	inform(ALICE, lids(1, 10), 1);
	inform(ALICE, lids(1, 10), 1);
	inform(ALICE, lids(5, 20), 1);
	assert_int_equal(t.saves, 2);
	trap(260);
	assert_int_equal(confirm(ALICE), 260);
	assert_int_equal(confirm(ALICE), -1);
}

static void bad_subscriptions_are_denied(void **state)
{
	assert_int_equal(inform(ALICE, lids(9, 8), 1), IBA_STATUS_BAD_VALUE);
	assert_int_equal(inform(ALICE, lids(0, 0), 1), IBA_STATUS_BAD_VALUE);
	assert_int_equal(inform(ALICE, lids(0xc000, 0xc001), 1),
			 IBA_STATUS_BAD_VALUE);
	assert_int_equal(inform(ALICE, lids(1, 2), 2), IBA_STATUS_BAD_VALUE);
	assert_int_equal(inform(0, lids(1, 2), 1), IBA_STATUS_BAD_VALUE);
	assert_int_equal(inform(IBA_LID_MULTICAST_BASE, lids(1, 2), 1),
			 IBA_STATUS_BAD_VALUE);
	assert_int_equal(inform(IBA_LID_PERMISSIVE, lids(1, 2), 1),
			 IBA_STATUS_BAD_VALUE);
	assert_int_equal(t.saves, 0);
	assert_int_equal(inform(ALICE, lids(1, 2), 1), 0);
	assert_int_equal(inform(BOB, lids(1, 2), 0), IBA_INFORM_NOT_FOUND);
}

static void a_change_that_cannot_be_stored_is_not_made(void **state)
{
	inform(ALICE, lids(1, 10), 1);
	t.save_error = -ENOSPC;
	assert_int_equal(inform(BOB, lids(1, 10), 1), IBA_INFORM_NOT_STORED);
	assert_int_equal(inform(ALICE, lids(1, 10), 0), IBA_INFORM_NOT_STORED);
	trap(260);
	assert_int_equal(confirm(ALICE), 260);
	assert_int_equal(confirm(BOB), -1);
}

static void a_report_is_repeated_until_it_is_truly_confirmed(void **state)
{
	struct iba_mad first, again, empty;

	inform(ALICE, mgr_filter_any(true), 1);
	trap(260);
	first = expect(ALICE, IBA_METHOD_REPORT, IBA_ATTR_NOTICE);
	empty = first;
	*(struct iba_notice *)iba_mad_data(&empty) =
		(struct iba_notice){ .generic_type = IBA_NOTICE_EMPTY };

	deliver(ALICE, first, IBA_METHOD_REPORT_RESP);
	deliver(BOB, empty, IBA_METHOD_REPORT_RESP);
	deliver(ALICE, empty, IBA_METHOD_GET_RESP);
	again = empty;
	again.hdr.tid = ~again.hdr.tid;
	deliver(ALICE, again, IBA_METHOD_REPORT_RESP);
	assert_null(take(ALICE, IBA_METHOD_REPORT, IBA_ATTR_NOTICE));

	pass_ms(1500);
	again = expect(ALICE, IBA_METHOD_REPORT, IBA_ATTR_NOTICE);
	assert_memory_equal(&again, &first, sizeof(first));
	deliver(ALICE, empty, IBA_METHOD_REPORT_RESP);
	pass_ms(60000);
	assert_null(take(ALICE, IBA_METHOD_REPORT, IBA_ATTR_NOTICE));
}

static void a_dead_subscriber_delays_no_other(void **state)
{
	inform(ALICE, mgr_filter_any(true), 1);
	inform(BOB, mgr_filter_any(true), 1);
	for (int i = 0; i < 3 * MGR_MAX_REPORTS; i++) {
		trap(i);
		assert_int_equal(confirm(BOB), i);
	}
	assert_int_equal(t.lines, MGR_LOG_BURST);

	for (int i = 0; i < MGR_MAX_REPORTS; i++)
		assert_int_equal(confirm(ALICE), i);
	assert_int_equal(confirm(ALICE), -1);
}

static void a_silent_subscriber_is_dropped_in_the_end(void **state)
{
	inform(ALICE, mgr_filter_any(true), 1);
	trap(260);
	pass_ms((MGR_SILENCE_SECONDS - 1) * 1000ULL);
	assert_int_equal(t.manager.forwarder.nr_subscribers, 1);
	pass_ms(2ULL * MGR_MAX_REPORT_WAIT_MS);
	assert_int_equal(t.manager.forwarder.nr_subscribers, 0);
	assert_int_equal(t.saves, 2);
}

static void cancelling_ends_the_retries(void **state)
{
	inform(ALICE, lids(1, 10), 1);
	inform(ALICE, lids(50, 60), 1);
	trap(260);
	expect(ALICE, IBA_METHOD_REPORT, IBA_ATTR_NOTICE);
	assert_int_equal(inform(ALICE, lids(1, 10), 0), 0);
	pass_ms(60000);
	assert_int_equal(confirm(ALICE), -1);
}

static void floods_of_subscriptions_meet_the_limits(void **state)
{
	for (int i = 0; i < MGR_MAX_FILTERS; i++)
		assert_int_equal(inform(100, lids(1, 1 + i), 1), 0);
	assert_int_equal(inform(100, lids(1, 99), 1), IBA_INFORM_NO_ROOM);

	for (int i = 1; i < MGR_MAX_SUBSCRIBERS; i++) {
		if (i % MGR_MAX_CHANGES == 1) {
			if (i > 1)
				assert_int_equal(inform(100 + i, lids(1, 1), 1),
						 IBA_STATUS_BUSY);
			pass_ms(1000);
		}
		assert_int_equal(inform(100 + i, lids(1, 1), 1), 0);
	}
	assert_int_equal(inform(ALICE, lids(1, 1), 1), IBA_INFORM_NO_ROOM);
	assert_int_equal(inform(101, lids(1, 1), 1), 0);
}

static void short_or_misversioned_mads_change_nothing(void **state)
{
	struct mgr_address from = mgr_address_of(&t.port, AGENT_LID);
	struct iba_mad mad = trap(260);

	mad.hdr.tid = ~mad.hdr.tid;
	mad.hdr.method = IBA_METHOD_TRAP;
	mgr_port_receive(&t.port, &from, &mad, sizeof(mad) - 1);
	mad.hdr.class_version = 2;
	deliver(AGENT_LID, mad, IBA_METHOD_TRAP);
	assert_int_equal(t.notices, 1);

	mad.hdr.attr_id = cpu_to_be16(IBA_ATTR_INFORM_INFO);
	deliver(ALICE, mad, IBA_METHOD_SET);
	mad = expect(ALICE, IBA_METHOD_GET_RESP, IBA_ATTR_INFORM_INFO);
	assert_int_equal(be16_to_cpu(mad.hdr.status), IBA_STATUS_BAD_VERSION);
	assert_int_equal(t.saves, 0);
}

#define TEST(fn) cmocka_unit_test_setup_teardown(fn, start, stop)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(sweep_claims_traps_and_drains_the_queue),
		TEST(leaving_releases_agents_and_the_record),
		TEST(a_repeated_trap_is_repressed_but_forwarded_once),
		TEST(each_field_filters),
		TEST(overlapping_subscriptions_get_one_report),
		TEST(bad_subscriptions_are_denied),
		TEST(a_change_that_cannot_be_stored_is_not_made),
		TEST(a_report_is_repeated_until_it_is_truly_confirmed),
		TEST(a_dead_subscriber_delays_no_other),
		TEST(a_silent_subscriber_is_dropped_in_the_end),
		TEST(cancelling_ends_the_retries),
		TEST(floods_of_subscriptions_meet_the_limits),
		TEST(short_or_misversioned_mads_change_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
