// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A link's states, its training, and what an end port accepts. */

#include "bed.h"

static void check_states(const char *port, u8 state, u8 phys_state)
{
	assert_int_equal(bed_port(port)->status.state, state);
	assert_int_equal(bed_port(port)->status.phys_state, phys_state);
}

static void test_data_needs_an_active_port(void **state)
{
	bed_build("pair", NULL);
	bed_set("host0", lid, 1);
	bed_set("host1", lid, 2);
	check_states("host0", IBA_PORT_INIT, IBA_PHYS_LINK_UP);
	assert_int_equal(link_set_state(bed_port("host0"), IBA_PORT_ACTIVE),
			 -EINVAL);

	link_set_state(bed_port("host0"), IBA_PORT_ARMED);
	bed_send("host0", "host1", 8);
	assert_int_equal(bed_counter("host0", IBA_CNT_INACTIVE_DISCARDS), 1);

	link_set_state(bed_port("host0"), IBA_PORT_ACTIVE);
	bed_send("host0", "host1", 8);
	assert_int_equal(bed_drops(DROP_NOT_READY), 1);

	link_set_state(bed_port("host1"), IBA_PORT_ARMED);
	bed_send("host0", "host1", 8);
	assert_int_equal(bed_probe("host1")->packets, 1);
	assert_int_equal(bed_probe("host1")->events[AGENT_EVENT_ACTIVE], 1);
	check_states("host1", IBA_PORT_ACTIVE, IBA_PHYS_LINK_UP);
}

static void test_pulling_and_disabling(void **state)
{
	bed_start("pair", NULL);
	link_set_pulled(bed_port("host0"), true);
	check_states("host1", IBA_PORT_DOWN, IBA_PHYS_POLLING);
	link_set_pulled(bed_port("host1"), false);
	check_states("host0", IBA_PORT_INIT, IBA_PHYS_LINK_UP);

	link_set_phys_state(bed_port("host0"), IBA_PHYS_DISABLED);
	link_set_pulled(bed_port("host0"), true);
	link_set_pulled(bed_port("host0"), false);
	check_states("host0", IBA_PORT_DOWN, IBA_PHYS_DISABLED);
	check_states("host1", IBA_PORT_DOWN, IBA_PHYS_POLLING);
	link_set_phys_state(bed_port("host0"), IBA_PHYS_POLLING);
	check_states("host1", IBA_PORT_INIT, IBA_PHYS_LINK_UP);

	assert_int_equal(bed_counter("host0", IBA_CNT_LINK_DOWNED), 2);
	assert_int_equal(bed_counter("host1", IBA_CNT_LINK_DOWNED), 2);
	assert_int_equal(bed_probe("host1")->events[AGENT_EVENT_LINK], 4);
}

static void test_two_sleeping_ports_stay_down(void **state)
{
	bed_start("pair", NULL);
	link_set_phys_state(bed_port("host0"), IBA_PHYS_SLEEP);
	check_states("host0", IBA_PORT_INIT, IBA_PHYS_LINK_UP);

	bed_set("host1", link_down_default, IBA_PHYS_SLEEP);
	link_set_phys_state(bed_port("host0"), IBA_PHYS_SLEEP);
	check_states("host1", IBA_PORT_DOWN, IBA_PHYS_SLEEP);
}

static void test_down_restarts_both_ends(void **state)
{
	bed_start("pair", NULL);
	link_set_state(bed_port("host0"), IBA_PORT_DOWN);
	check_states("host0", IBA_PORT_INIT, IBA_PHYS_LINK_UP);
	check_states("host1", IBA_PORT_INIT, IBA_PHYS_LINK_UP);
	assert_int_equal(bed_counter("host0", IBA_CNT_LINK_DOWNED), 0);
}

static void test_negotiation(void **state)
{
	struct link_port *port;

	bed_start("pair@4xXDR", NULL);
	port = bed_port("host0");
	assert_int_equal(link_rate_mbps(port), 800000);

	bed_set("host1", speeds_enabled, IBA_SPEED_SDR | IBA_SPEED_HDR);
	assert_int_equal(link_rate_mbps(port), 800000);
	link_set_phys_state(port, IBA_PHYS_POLLING);
	assert_int_equal(link_rate_mbps(port), 200000);

	link_limit_cable(port, IBA_WIDTH_2X, 0);
	assert_int_equal(link_rate_mbps(port), 100000);
	link_limit_cable(port, IBA_WIDTH_1X, IBA_SPEED_EDR);
	assert_int_equal(link_rate_mbps(port->peer), 2000);

	bed_set("host0", speeds_enabled, IBA_SPEED_NDR);
	link_limit_cable(port, 0, 0);
	check_states("host0", IBA_PORT_DOWN, IBA_PHYS_POLLING);
}

static void check_every_length(const struct fabric_config *config)
{
	struct probe *probe;

	bed_start("star:2", config);
	probe = bed_probe("host1");
	for (unsigned int len = 0; len <= IBA_MAX_MTU;
	     len += len < 9 ? 1 : 61) {
		u32 psn = bed_probe("host0")->next_psn;

		bed_send("host0", "host1", len);
		assert_int_equal(probe->packets, psn + 1);
		assert_int_equal(probe->last.payload_len, len);
		assert_int_equal(probe->last.words, 6 + DIV_ROUND_UP(len, 4));
		for (unsigned int i = 0; i < len; i++)
			assert_int_equal(probe->payload[i], (u8)(psn + i));
	}
	assert_true(sched_next(&bed.sched) == SCHED_NEVER);
}

static void test_payload_by_reference(void **state)
{
	check_every_length(NULL);
	assert_int_equal(bed_probe("host1")->last.nr_frags, 2);
}

static void test_payload_as_bytes(void **state)
{
	check_every_length(&(struct fabric_config){ .always_crc = true });
	assert_non_null(bed_probe("host1")->last.wire);
}

static void test_counters_follow_the_traffic(void **state)
{
	const struct net_path sl5 = { .dlid = 2, .sl = 5 };

	bed_start("pair", NULL);
	bed_write("host0", IBA_TABLE_SL_TO_VL, 1, 0, "\x00\x00\x03", 3);
	bed_send("host0", "host1", 100);
	bed_send_on("host0", &sl5, IBA_PKEY_DEFAULT, 4);

	assert_int_equal(bed_counter("host0", IBA_CNT_XMIT_DATA), 31 + 7);
	assert_int_equal(bed_counter("host0", IBA_CNT_SL_XMIT_DATA), 31);
	assert_int_equal(bed_counter("host1", IBA_CNT_SL_RCV_DATA + 5), 7);
	assert_int_equal(bed_counter("host1", IBA_CNT_VL_RCV_PACKETS + 3), 1);
	assert_int_equal(bed_counter("host1", IBA_CNT_UNICAST_RCV), 2);

	link_set_counter(bed_port("host1"), IBA_CNT_RCV_PACKETS, 0);
	bed_send("host0", "host1", 0);
	assert_int_equal(bed_counter("host1", IBA_CNT_RCV_PACKETS), 1);
	assert_int_equal(bed_counter("host1", IBA_CNT_UNICAST_RCV), 3);
}

static void test_what_a_port_will_not_send(void **state)
{
	bed_start("pair", NULL);
	bed_set("host0", neighbor_mtu, IBA_MTU_1024);
	bed_send("host0", "host1", 1024);
	bed_send("host0", "host1", 1025);
	assert_int_equal(bed_counter("host0", IBA_CNT_MTU_DISCARDS), 1);

	bed_write("host0", IBA_TABLE_SL_TO_VL, 1, 0, "\xf0", 1);
	bed_send("host0", "host1", 8);
	bed_write("host0", IBA_TABLE_SL_TO_VL, 1, 0, "\x20", 1);
	bed_set("host0", operational_vls, IBA_VLS_2);
	bed_send("host0", "host1", 8);
	assert_int_equal(bed_drops(DROP_VL_MAPPING), 2);

	bed_set("host0", operational_vls, IBA_VLS_4);
	bed_set("host1", operational_vls, IBA_VLS_1);
	bed_send("host0", "host1", 8);
	assert_int_equal(bed_drops(DROP_BAD_VL), 1);
	assert_int_equal(bed_probe("host1")->packets, 1);
}

static void test_lids_of_an_lmc(void **state)
{
	bed_start("pair", NULL);
	bed_set("host1", lid, 8);
	bed_set("host1", lmc, 2);
	for (u16 lid = 7; lid <= 12; lid++)
		bed_send_on("host0", &(struct net_path){ .dlid = lid },
			    IBA_PKEY_DEFAULT, 8);
	assert_int_equal(bed_probe("host1")->packets, 4);
	assert_int_equal(bed_drops(DROP_WRONG_LID), 2);

	bed_send_on("host1", &(struct net_path){ .dlid = 9, .path_bits = 7 },
		    IBA_PKEY_DEFAULT, 8);
	assert_int_equal(packet_slid(&bed_probe("host1")->last), 11);
	assert_int_equal(bed_counter("host1", IBA_CNT_XMIT_PACKETS), 0);
}

static void test_gids(void **state)
{
	const __be64 guids[] = { 0, cpu_to_be64(0xa11a5) };
	struct net_path path = { .dlid = 2, .global = true };

	bed_start("pair", NULL);
	bed_set("host1", gid_prefix, 0xfec0000000000001);
	path.dgid.prefix = cpu_to_be64(0xfec0000000000001);
	path.dgid.guid = guids[1];
	bed_send_on("host0", &path, IBA_PKEY_DEFAULT, 8);
	assert_int_equal(bed_drops(DROP_WRONG_GID), 1);

	bed_write("host1", IBA_TABLE_GUID, 1, 0, guids, sizeof(guids));
	bed_send_on("host0", &path, IBA_PKEY_DEFAULT, 8);
	path.dgid.prefix = cpu_to_be64(IBA_GID_PREFIX_DEFAULT);
	path.dgid.guid = bed_end("host1")->guids[0];
	bed_send_on("host0", &path, IBA_PKEY_DEFAULT, 8);
	assert_int_equal(bed_probe("host1")->packets, 2);
	assert_int_equal(be16_to_cpu(bed_probe("host1")->last.grh.pay_len), 24);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		BED_TEST(test_data_needs_an_active_port),
		BED_TEST(test_pulling_and_disabling),
		BED_TEST(test_two_sleeping_ports_stay_down),
		BED_TEST(test_down_restarts_both_ends),
		BED_TEST(test_negotiation),
		BED_TEST(test_payload_by_reference),
		BED_TEST(test_payload_as_bytes),
		BED_TEST(test_counters_follow_the_traffic),
		BED_TEST(test_what_a_port_will_not_send),
		BED_TEST(test_lids_of_an_lmc),
		BED_TEST(test_gids),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
