// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Tests of the trap queue and of Notice queues. */
#include <iba/vendor.h>

#include "mock.h"

#define TRAP_PACE (4096ULL << 18)

static int raise_trap(struct mock *mock, u8 mgmt_class, u16 number)
{
	struct agent_event event = {
		.type = AGENT_EVENT_NOTICE,
		.port = 1,
		.raise.mgmt_class = mgmt_class,
		.raise.notice.generic_type = IBA_NOTICE_GENERIC,
		.raise.notice.trap_number = cpu_to_be16(number),
	};

	return agent_event(&mock->node, &event);
}

static u16 sent_trap(struct mock *mock, unsigned int index)
{
	struct iba_notice *notice = iba_mad_data(&mock->sent[index].mad);

	KUNIT_ASSERT_TRUE(mock->test, index < mock->nr_sent);
	return be16_to_cpu(notice->trap_number);
}

static int repress(struct mock *mock, u8 mgmt_class, unsigned int index)
{
	mock_begin(mock, mgmt_class, IBA_METHOD_TRAP_REPRESS, IBA_ATTR_NOTICE,
		   0);
	mock->mad.hdr.tid = mock->sent[index].mad.hdr.tid;
	return mock_submit(mock);
}

static void trap_repeats_until_repressed(struct kunit *test)
{
	struct mock *mock = mock_create(test, IBA_NODE_CA);

	mock_manage(mock, IBA_CLASS_SUBNET);
	raise_trap(mock, IBA_CLASS_SUBNET, 1);
	KUNIT_EXPECT_EQ(test, mock->nr_wakes, 1);
	KUNIT_EXPECT_EQ(test, mock_wait(mock, 0), TRAP_PACE);
	KUNIT_ASSERT_EQ(test, mock->nr_sent, 1);
	KUNIT_EXPECT_EQ(test, mock->sent[0].to.lid, MOCK_PEER_LID);
	KUNIT_EXPECT_EQ(test, mock->sent[0].to.qp, 0);
	KUNIT_EXPECT_EQ(test, mock->sent[0].mad.hdr.method, IBA_METHOD_TRAP);

	mock_wait(mock, TRAP_PACE - 1);
	KUNIT_EXPECT_EQ(test, mock->nr_sent, 1);
	mock_wait(mock, 1);
	KUNIT_ASSERT_EQ(test, mock->nr_sent, 2);
	KUNIT_EXPECT_MEMEQ(test, &mock->sent[0].mad, &mock->sent[1].mad,
			   IBA_MAD_SIZE);

	KUNIT_EXPECT_EQ(test, repress(mock, IBA_CLASS_PERF, 0), MOCK_PASSED);
	KUNIT_EXPECT_EQ(test, repress(mock, IBA_CLASS_SUBNET, 0),
			MOCK_CONSUMED);
	KUNIT_EXPECT_EQ(test, mock_wait(mock, TRAP_PACE), AGENT_NEVER);
	KUNIT_EXPECT_EQ(test, mock->nr_sent, 2);
	KUNIT_EXPECT_EQ(test, mock_count_notices(mock, IBA_CLASS_SUBNET), 0);
}

static void repress_needs_the_mkey(struct kunit *test)
{
	struct mock *mock = mock_create(test, IBA_NODE_CA);

	mock_manage(mock, IBA_CLASS_SUBNET);
	mock_edit_port(mock, 1)->mkey = cpu_to_be64(5);
	KUNIT_ASSERT_EQ(test, mock_submit(mock), 0);
	raise_trap(mock, IBA_CLASS_SUBNET, 1);
	mock_wait(mock, 0);
	KUNIT_EXPECT_FALSE(test, mock->sent[0].mad.key);

	repress(mock, IBA_CLASS_SUBNET, 0);
	mock_wait(mock, TRAP_PACE);
	mock_wait(mock, TRAP_PACE);
	KUNIT_EXPECT_EQ(test, sent_trap(mock, 1), IBA_TRAP_BAD_MKEY);
	KUNIT_EXPECT_EQ(test, sent_trap(mock, 2), 1);
}

static void new_traps_go_first_and_old_ones_take_turns(struct kunit *test)
{
	static const u16 order[] = { 1, 2, 1, 3, 2, 1, 3 };
	struct mock *mock = mock_create(test, IBA_NODE_CA);

	mock_manage(mock, IBA_CLASS_SUBNET);
	mock_manage(mock, IBA_CLASS_BM);
	raise_trap(mock, IBA_CLASS_BM, 1);
	raise_trap(mock, IBA_CLASS_BM, 2);
	for (unsigned int i = 0; i < ARRAY_SIZE(order); i++) {
		if (i == 3)
			raise_trap(mock, IBA_CLASS_SUBNET, 3);
		mock_wait(mock, TRAP_PACE);
		KUNIT_EXPECT_EQ(test, mock->nr_sent, i + 1);
		KUNIT_EXPECT_EQ(test, sent_trap(mock, i), order[i]);
	}
}

static void same_event_again_takes_a_new_id(struct kunit *test)
{
	struct mock *mock = mock_create(test, IBA_NODE_SWITCH);

	mock_manage(mock, IBA_CLASS_SUBNET);
	mock_event(mock, AGENT_EVENT_LINK, 1);
	mock_wait(mock, 0);
	mock_event(mock, AGENT_EVENT_LINK, 2);
	mock_event(mock, AGENT_EVENT_LINK, 3);

	/* A late answer to the first must not hide the later changes. */
	repress(mock, IBA_CLASS_SUBNET, 0);
	mock_wait(mock, TRAP_PACE);
	KUNIT_EXPECT_EQ(test, sent_trap(mock, 1), IBA_TRAP_LINK_STATE);
	KUNIT_EXPECT_EQ(test, repress(mock, IBA_CLASS_SUBNET, 1),
			MOCK_CONSUMED);
	KUNIT_EXPECT_EQ(test, mock_wait(mock, 0), AGENT_NEVER);
}

static void short_timeout_does_not_storm(struct kunit *test)
{
	struct mock *mock = mock_create(test, IBA_NODE_CA);

	mock_manage(mock, IBA_CLASS_SUBNET);
	mock->hw.config[1].subnet_timeout = 0;
	raise_trap(mock, IBA_CLASS_SUBNET, 1);
	raise_trap(mock, IBA_CLASS_SUBNET, 2);
	KUNIT_EXPECT_EQ(test, mock_wait(mock, 0), 4096);
	KUNIT_EXPECT_EQ(test, mock_wait(mock, 4096),
			100 * AGENT_MILLISECOND - 4096);
}

static void trap_waits_for_an_active_port(struct kunit *test)
{
	struct mock *mock = mock_create(test, IBA_NODE_CA);

	mock_manage(mock, IBA_CLASS_SUBNET);
	mock->hw.status[1].state = IBA_PORT_ARMED;
	agent_change_capabilities(&mock->node, 1, IBA_CAP_SM, 0);
	KUNIT_EXPECT_EQ(test, mock_wait(mock, 0), AGENT_NEVER);

	mock->nr_wakes = 0;
	mock_edit_port(mock, 1)->speeds_state = IBA_PORT_ACTIVE;
	KUNIT_ASSERT_EQ(test, mock_submit(mock), 0);
	KUNIT_EXPECT_EQ(test, mock->nr_wakes, 1);
	mock_wait(mock, 0);
	KUNIT_EXPECT_EQ(test, sent_trap(mock, 0), IBA_TRAP_LOCAL_CHANGE);
}

static void class_port_info_directs_traps(struct kunit *test)
{
	struct mock *mock = mock_create(test, IBA_NODE_CA);
	struct iba_class_port_info *info;
	struct iba_notice *notice;

	mock_manage(mock, IBA_CLASS_PERF);
	info = iba_mad_data(&mock->mad);
	info->trap.gid.guid = cpu_to_be64(77);
	info->trap.class_sl_flow = cpu_to_be32(0x09300005);
	KUNIT_ASSERT_EQ(test, mock_submit(mock), 0);
	info->trap.qkey = cpu_to_be32(1);
	KUNIT_EXPECT_EQ(test, mock_submit(mock), IBA_STATUS_BAD_VALUE);

	raise_trap(mock, IBA_CLASS_PERF, 5);
	mock_wait(mock, 0);
	KUNIT_EXPECT_EQ(test, sent_trap(mock, 0), 5);
	KUNIT_EXPECT_EQ(test, mock->sent[0].mad.hdr.mgmt_class, IBA_CLASS_PERF);
	KUNIT_EXPECT_EQ(test, mock->sent[0].to.qp, MOCK_PEER_QP);
	KUNIT_EXPECT_EQ(test, mock->sent[0].to.qkey, IBA_QKEY_GSI);
	KUNIT_EXPECT_EQ(test, mock->sent[0].to.sl, 3);
	KUNIT_EXPECT_EQ(test, mock->sent[0].to.traffic_class, 9);
	KUNIT_EXPECT_TRUE(test, mock->sent[0].to.global);
	notice = iba_mad_data(&mock->sent[0].mad);
	KUNIT_EXPECT_EQ(test, be64_to_cpu(notice->issuer_gid.guid),
			MOCK_GUID + 1);

	/* What a manager leaves behind goes to the Notice queue. */
	mock_begin(mock, IBA_CLASS_PERF, IBA_METHOD_SET,
		   IBA_ATTR_CLASS_PORT_INFO, 0);
	KUNIT_ASSERT_EQ(test, mock_submit(mock), 0);
	KUNIT_EXPECT_EQ(test, mock_wait(mock, TRAP_PACE), AGENT_NEVER);
	KUNIT_EXPECT_EQ(test, mock_count_notices(mock, IBA_CLASS_PERF), 1);
}

static void overflow_goes_to_the_queue_and_then_is_lost(struct kunit *test)
{
	struct mock *mock = mock_create(test, IBA_NODE_CA);

	mock_manage(mock, IBA_CLASS_BM);
	for (int i = 0; i < AGENT_TRAP_DEPTH + AGENT_NOTICE_DEPTH + 5; i++)
		raise_trap(mock, IBA_CLASS_BM, i);

	for (u16 i = 0; i < AGENT_NOTICE_DEPTH; i++) {
		struct iba_notice notice = mock_pop_notice(mock, IBA_CLASS_BM);

		KUNIT_EXPECT_EQ(test, be16_to_cpu(notice.trap_number),
				AGENT_TRAP_DEPTH + i);
	}
	KUNIT_EXPECT_EQ(test, mock_count_notices(mock, IBA_CLASS_BM), 0);
}

static void repeated_set_removes_no_more(struct kunit *test)
{
	struct mock *mock = mock_create(test, IBA_NODE_CA);
	struct iba_notice *request;
	struct iba_notice *head;

	for (u16 i = 1; i <= 5; i++)
		raise_trap(mock, IBA_CLASS_DM, i);

	request = mock_begin(mock, IBA_CLASS_DM, IBA_METHOD_SET,
			     IBA_ATTR_NOTICE, 0);
	request->toggle_count = cpu_to_be16(2);
	KUNIT_ASSERT_EQ(test, mock_submit(mock), 0);
	head = mock_answer(mock);
	KUNIT_EXPECT_EQ(test, be16_to_cpu(head->trap_number), 3);
	KUNIT_EXPECT_EQ(test, be16_to_cpu(head->toggle_count),
			IBA_NOTICE_TOGGLE | 3);
	KUNIT_EXPECT_EQ(test, mock_submit(mock), MOCK_CONSUMED);

	request->toggle_count = cpu_to_be16(IBA_NOTICE_TOGGLE | 100);
	KUNIT_ASSERT_EQ(test, mock_submit(mock), 0);
	KUNIT_EXPECT_EQ(test, head->generic_type, IBA_NOTICE_EMPTY);
	KUNIT_EXPECT_FALSE(test, head->toggle_count);
}

static void notices_need_an_agent_and_a_port(struct kunit *test)
{
	struct mock *mock = mock_create(test, IBA_NODE_CA);

	KUNIT_EXPECT_EQ(test, raise_trap(mock, IBA_CLASS_SNMP, 1), -EOPNOTSUPP);
	KUNIT_EXPECT_EQ(test, raise_trap(mock, IBA_CLASS_PING, 1), -EOPNOTSUPP);
	mock->node.agents = 0;
	KUNIT_EXPECT_EQ(test, raise_trap(mock, IBA_CLASS_DM, 1), -EOPNOTSUPP);
	KUNIT_EXPECT_EQ(test, mock_event(mock, AGENT_EVENT_LINK, 0), -EINVAL);
	KUNIT_EXPECT_EQ(test, mock_event(mock, AGENT_EVENT_LINK, 5), -EINVAL);
}

static struct kunit_case notice_cases[] = {
	KUNIT_CASE(trap_repeats_until_repressed),
	KUNIT_CASE(repress_needs_the_mkey),
	KUNIT_CASE(new_traps_go_first_and_old_ones_take_turns),
	KUNIT_CASE(same_event_again_takes_a_new_id),
	KUNIT_CASE(short_timeout_does_not_storm),
	KUNIT_CASE(trap_waits_for_an_active_port),
	KUNIT_CASE(class_port_info_directs_traps),
	KUNIT_CASE(overflow_goes_to_the_queue_and_then_is_lost),
	KUNIT_CASE(repeated_set_removes_no_more),
	KUNIT_CASE(notices_need_an_agent_and_a_port),
	{}
};

static struct kunit_suite notice_suite = {
	.name = "weft_notices",
	.exit = mock_destroy,
	.test_cases = notice_cases,
};

kunit_test_suite(notice_suite);
