// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Tests of the SNMP tunnelling agent. */
#include <iba/snmp.h>

#include "mock.h"

#define WHOLE (IBA_SNMP_FIRST | IBA_SNMP_LAST)
#define PDU_TYPE_AT 13
#define REPETITIONS_AT 23

/* SNMPv2c, community "public": Get of sysName.0, with request id 7. */
static const u8 get_sys_name[] = {
	0x30, 0x26, 0x02, 0x01, 0x01, 0x04, 0x06, 'p',	'u',  'b',
	'l',  'i',  'c',  0xa0, 0x19, 0x02, 0x01, 0x07, 0x02, 0x01,
	0x00, 0x02, 0x01, 0x00, 0x30, 0x0e, 0x30, 0x0c, 0x06, 0x08,
	0x2b, 0x06, 0x01, 0x02, 0x01, 0x01, 0x05, 0x00, 0x05, 0x00,
};

static u8 *begin_segment(struct mock *mock, u32 flags, u8 segment,
			 const u8 *data, u8 length)
{
	struct iba_snmp_mad *mad = (struct iba_snmp_mad *)&mock->mad;

	mock_begin(mock, IBA_CLASS_SNMP, IBA_METHOD_SEND, IBA_SNMP_PDU_INFO,
		   flags);
	mad->segment = segment;
	mad->length = length;
	memcpy(mad->data, data, length);
	return mad->data;
}

static u8 *begin_message(struct mock *mock)
{
	return begin_segment(mock, WHOLE, 0, get_sys_name,
			     sizeof(get_sys_name));
}

static struct iba_snmp_mad *sent_segment(struct mock *mock, unsigned int index)
{
	KUNIT_ASSERT_TRUE(mock->test, index < mock->nr_sent);
	return (struct iba_snmp_mad *)&mock->sent[index].mad;
}

static void request_is_reassembled(struct kunit *test)
{
	struct mock *mock = mock_create(test, IBA_NODE_SWITCH);
	struct iba_snmp_mad *reply;

	begin_segment(mock, IBA_SNMP_FIRST, 0, get_sys_name, 15);
	mock_submit(mock);
	/* Neither a segment out of order nor a repeated one counts. */
	begin_segment(mock, IBA_SNMP_LAST, 2, get_sys_name + 30, 10);
	mock_submit(mock);
	begin_segment(mock, 0, 1, get_sys_name + 15, 15);
	mock_submit(mock);
	mock_submit(mock);
	KUNIT_EXPECT_EQ(test, mock->nr_sent, 0);

	begin_segment(mock, IBA_SNMP_LAST, 2, get_sys_name + 30, 10);
	KUNIT_EXPECT_EQ(test, mock_submit(mock), MOCK_CONSUMED);
	reply = sent_segment(mock, 0);
	KUNIT_EXPECT_EQ(test, be32_to_cpu(reply->hdr.attr_mod),
			IBA_SNMP_REPLY | WHOLE);
	KUNIT_EXPECT_EQ(test, mock->sent[0].to.qp, MOCK_PEER_QP);
	KUNIT_EXPECT_MEMEQ(test, reply->data + reply->length - 6, "\4\4mock",
			   6);
}

static void bulk_reply_is_cut_to_fit(struct kunit *test)
{
	struct mock *mock = mock_create(test, IBA_NODE_SWITCH);
	u8 *message = begin_message(mock);
	size_t total = 0;

	message[PDU_TYPE_AT] = 0xa5;
	message[REPETITIONS_AT] = 127;
	mock_submit(mock);

	KUNIT_ASSERT_TRUE(test, mock->nr_sent > 2 && mock->nr_sent <= 8);
	for (unsigned int i = 0; i < mock->nr_sent; i++) {
		struct iba_snmp_mad *reply = sent_segment(mock, i);
		bool last = be32_to_cpu(reply->hdr.attr_mod) & IBA_SNMP_LAST;

		KUNIT_EXPECT_EQ(test, reply->segment, i);
		KUNIT_EXPECT_EQ(test, last, i == mock->nr_sent - 1);
		total += reply->length;
	}
	KUNIT_EXPECT_EQ(test,
			get_unaligned_be16(sent_segment(mock, 0)->data + 2),
			total - 4);
}

static void too_long_a_request_is_refused(struct kunit *test)
{
	static const u8 zeros[IBA_SNMP_SEGMENT_SIZE];
	struct mock *mock = mock_create(test, IBA_NODE_CA);

	for (u8 i = 0; i <= 8; i++) {
		begin_segment(mock, i ? 0 : IBA_SNMP_FIRST, i, zeros,
			      sizeof(zeros));
		KUNIT_EXPECT_EQ(test, mock_submit(mock),
				i < 8 ? MOCK_CONSUMED : IBA_STATUS_BAD_VALUE);
	}
}

static void other_communities_get_no_answer(struct kunit *test)
{
	struct mock *mock = mock_create(test, IBA_NODE_CA);

	memcpy(mock_begin(mock, IBA_CLASS_SNMP, IBA_METHOD_SEND,
			  IBA_SNMP_COMMUNITY_INFO, 0),
	       "Public", sizeof("Public"));
	KUNIT_EXPECT_EQ(test, mock_submit(mock), 0);

	begin_message(mock);
	mock_submit(mock);
	KUNIT_EXPECT_EQ(test, mock->nr_sent, 0);
	begin_message(mock)[7] = 'P';
	mock_submit(mock);
	KUNIT_EXPECT_EQ(test, mock->nr_sent, 1);
}

static void damaged_messages_are_survived(struct kunit *test)
{
	static const u8 values[] = { 0, 1, 0x7f, 0x81, 0x84, 0xa1, 0xa3, 0xff };
	struct mock *mock = mock_create(test, IBA_NODE_CA);

	for (size_t length = 0; length < sizeof(get_sys_name); length++) {
		begin_segment(mock, WHOLE, 0, get_sys_name, length);
		mock_submit(mock);
	}
	KUNIT_EXPECT_EQ(test, mock->nr_sent, 0);

	for (size_t at = 0; at < sizeof(get_sys_name); at++) {
		for (size_t i = 0; i < 3 * sizeof(values); i++) {
			u8 *message = begin_message(mock);

			message[PDU_TYPE_AT] = "\xa0\xa1\xa5"[i % 3];
			message[at] = values[i / 3];
			KUNIT_EXPECT_EQ(test, mock_submit(mock), MOCK_CONSUMED);
		}
	}
}

static struct kunit_case snmp_cases[] = {
	KUNIT_CASE(request_is_reassembled),
	KUNIT_CASE(bulk_reply_is_cut_to_fit),
	KUNIT_CASE(too_long_a_request_is_refused),
	KUNIT_CASE(other_communities_get_no_answer),
	KUNIT_CASE(damaged_messages_are_survived),
	{}
};

static struct kunit_suite snmp_suite = {
	.name = "weft_snmp",
	.exit = mock_destroy,
	.test_cases = snmp_cases,
};

kunit_test_suite(snmp_suite);
