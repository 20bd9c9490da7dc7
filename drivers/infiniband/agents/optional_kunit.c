// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Tests of the Device Management, vendor and application agents. */
#include <iba/vendor.h>

#include "mock.h"

static u16 failing_test(const struct agent_controller *controller)
{
	return 0x99;
}

static const struct iba_dm_service test_services[] = {
	{ .name = "first" },
	{ .name = "second" },
};

static const struct agent_controller test_controller = {
	.profile = { .nr_services = 2, .id_string = "disk" },
	.services = test_services,
	.test = failing_test,
};

static const struct agent_controller *const test_slots[] = {
	NULL,
	&test_controller,
	NULL,
};

static const struct agent_io_unit test_unit = {
	.nr_slots = ARRAY_SIZE(test_slots),
	.slots = test_slots,
};

static int get_dm(struct mock *mock, u16 attribute, u32 modifier)
{
	return mock_get(mock, IBA_CLASS_DM, attribute, modifier);
}

static int set_dm(struct mock *mock, u16 attribute, u32 modifier)
{
	mock_begin(mock, IBA_CLASS_DM, IBA_METHOD_SET, attribute, modifier);
	return mock_submit(mock);
}

static void io_unit_lists_controllers_and_services(struct kunit *test)
{
	struct mock *mock = mock_create(test, IBA_NODE_CA);
	char *data = (char *)mock->reply.data;

	mock->node.io_unit = &test_unit;
	KUNIT_ASSERT_EQ(test, get_dm(mock, IBA_DM_IO_UNIT_INFO, 0), 0);
	KUNIT_EXPECT_MEMEQ(test, data + 2, "\x03\x02\x01\x0f\xff", 5);

	KUNIT_ASSERT_EQ(test, get_dm(mock, IBA_DM_IOC_PROFILE, 2), 0);
	KUNIT_EXPECT_STREQ(test, data + 64, "disk");
	KUNIT_EXPECT_EQ(test, get_dm(mock, IBA_DM_IOC_PROFILE, 1),
			IBA_DM_STATUS_NO_IOC);
	KUNIT_EXPECT_EQ(test, get_dm(mock, IBA_DM_IOC_PROFILE, 4),
			IBA_STATUS_BAD_VALUE);

	KUNIT_ASSERT_EQ(test, get_dm(mock, IBA_DM_SERVICE_ENTRIES, 0x20100), 0);
	KUNIT_EXPECT_STREQ(test, data + 48, "second");
	KUNIT_EXPECT_EQ(test, get_dm(mock, IBA_DM_SERVICE_ENTRIES, 0x20201),
			IBA_STATUS_BAD_VALUE);
}

static void host_can_take_device_management_over(struct kunit *test)
{
	struct mock *mock = mock_create(test, IBA_NODE_CA);

	mock->node.hosted = true;
	KUNIT_EXPECT_EQ(test, get_dm(mock, IBA_DM_IO_UNIT_INFO, 0), 0);
	agent_change_capabilities(&mock->node, 1, IBA_CAP_DEVICE_MANAGEMENT, 0);
	KUNIT_EXPECT_EQ(test, get_dm(mock, IBA_DM_IO_UNIT_INFO, 0),
			MOCK_PASSED);
}

static u16 next_dm_trap(struct mock *mock)
{
	return be16_to_cpu(mock_pop_notice(mock, IBA_CLASS_DM).trap_number);
}

static void device_is_prepared_and_then_tested(struct kunit *test)
{
	struct mock *mock = mock_create(test, IBA_NODE_CA);

	mock->node.io_unit = &test_unit;
	KUNIT_EXPECT_EQ(test, set_dm(mock, IBA_DM_TEST_ONCE, 2),
			IBA_DM_STATUS_NOT_PREPARED);
	KUNIT_EXPECT_EQ(test, set_dm(mock, IBA_DM_PREPARE_TO_TEST, 2), 0);
	KUNIT_EXPECT_EQ(test, next_dm_trap(mock), IBA_DM_TRAP_READY_TO_TEST);
	KUNIT_EXPECT_EQ(test, set_dm(mock, IBA_DM_TEST_ONCE, 2), 0);
	KUNIT_EXPECT_EQ(test, next_dm_trap(mock), IBA_DM_TRAP_TEST_FAILED);
	KUNIT_ASSERT_EQ(test, get_dm(mock, IBA_DM_DIAG_CODE, 2), 0);
	KUNIT_EXPECT_EQ(test, get_unaligned_be16(mock_answer(mock)), 0x99);
}

static void test_loops_until_it_fails(struct kunit *test)
{
	struct mock *mock = mock_create(test, IBA_NODE_CA);

	set_dm(mock, IBA_DM_PREPARE_TO_TEST, 0);
	KUNIT_EXPECT_EQ(test, set_dm(mock, IBA_DM_TEST_LOOP, 0), 0);
	KUNIT_EXPECT_EQ(test, mock_wait(mock, AGENT_SECOND), AGENT_SECOND);
	mock->hw.module.faults = IBA_FAULT_VOLTAGE;
	KUNIT_EXPECT_EQ(test, mock_wait(mock, AGENT_SECOND), AGENT_NEVER);

	mock->hw.module.faults = 0;
	KUNIT_ASSERT_EQ(test, get_dm(mock, IBA_DM_DIAG_CODE, 0), 0);
	KUNIT_EXPECT_EQ(test, get_unaligned_be16(mock_answer(mock)),
			IBA_FAULT_VOLTAGE);
}

static void ping_is_answered_for_its_own_oui(struct kunit *test)
{
	struct mock *mock = mock_create(test, IBA_NODE_SWITCH);
	struct iba_vendor_mad *mad = (struct iba_vendor_mad *)&mock->mad;

	KUNIT_EXPECT_EQ(test, mock_get(mock, IBA_CLASS_PING, IBA_PING_ATTR, 0),
			IBA_STATUS_BAD_ATTRIBUTE);
	put_unaligned_be24(IBA_OUI_OPENIB, mad->oui);
	KUNIT_ASSERT_EQ(test, mock_submit(mock), 0);
	KUNIT_EXPECT_STREQ(test, (char *)&mock->reply + 40, "mock");
}

static void vendor_notice_names_the_link(struct kunit *test)
{
	struct mock *mock = mock_create(test, IBA_NODE_SWITCH);
	struct iba_notice notice;

	mock_event(mock, AGENT_EVENT_LINK, 3);
	notice = mock_pop_notice(mock, IBA_CLASS_VENDOR);
	KUNIT_EXPECT_EQ(test, notice.generic_type, IBA_NOTICE_INFO);
	KUNIT_EXPECT_EQ(test, get_unaligned_be24(notice.producer), MOCK_VENDOR);
	KUNIT_EXPECT_EQ(test, be16_to_cpu(notice.trap_number), MOCK_DEVICE);
	KUNIT_EXPECT_MEMEQ(test, notice.details, "\x03\x05\x02\0\0\x20", 6);
}

static void every_port_keeps_a_label(struct kunit *test)
{
	struct mock *mock = mock_create(test, IBA_NODE_CA);
	char *label = mock_begin(mock, IBA_CLASS_APP, IBA_METHOD_SET,
				 IBA_APP_LABEL, 0);

	memcpy(label, "rack 7", sizeof("rack 7"));
	KUNIT_EXPECT_EQ(test, mock_submit(mock), 0);
	KUNIT_EXPECT_EQ(test, mock_submit(mock), 0);
	memset(label, 'x', IBA_APP_LABEL_SIZE);
	KUNIT_EXPECT_EQ(test, mock_submit(mock), IBA_STATUS_BAD_VALUE);
	KUNIT_EXPECT_STREQ(test, (char *)mock_answer(mock), "rack 7");
	KUNIT_EXPECT_EQ(test, mock_count_notices(mock, IBA_CLASS_APP), 1);

	mock->request.port = 2;
	mock_get(mock, IBA_CLASS_APP, IBA_APP_LABEL, 0);
	KUNIT_EXPECT_STREQ(test, (char *)mock_answer(mock), "");
}

static struct kunit_case optional_cases[] = {
	KUNIT_CASE(io_unit_lists_controllers_and_services),
	KUNIT_CASE(host_can_take_device_management_over),
	KUNIT_CASE(device_is_prepared_and_then_tested),
	KUNIT_CASE(test_loops_until_it_fails),
	KUNIT_CASE(ping_is_answered_for_its_own_oui),
	KUNIT_CASE(vendor_notice_names_the_link),
	KUNIT_CASE(every_port_keeps_a_label),
	{}
};

static struct kunit_suite optional_suite = {
	.name = "weft_optional_agents",
	.exit = mock_destroy,
	.test_cases = optional_cases,
};

kunit_test_suite(optional_suite);
