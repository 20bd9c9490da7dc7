// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Forwarding by LID and by directed route, and partition enforcement. */

#include "bed.h"

#define MLID (IBA_LID_MULTICAST_BASE + 33)

static const struct net_path to_group = {
	.dlid = MLID,
	.global = true,
	.dgid.raw = { 0xff, 0x12 },
};

static void join(const char *sw, u8 group, u16 ports)
{
	const __be16 masks[] = { 0, cpu_to_be16(ports) };

	bed_write(sw, IBA_TABLE_MULTICAST, group, 1, masks, sizeof(masks));
}

static void test_packets_follow_the_table(void **state)
{
	bed_start(bed_ring, NULL);
	bed_route("s0", bed_end("h1")->lid, 3);
	bed_route("s3", bed_end("h1")->lid, 3);
	bed_send("h0", "h1", 8);
	assert_int_equal(bed_probe("h1")->last.hops, 4);
	assert_int_equal(bed_counter("s2:3", IBA_CNT_XMIT_PACKETS), 1);
	assert_int_equal(bed_counter("s0:2", IBA_CNT_XMIT_PACKETS), 0);
}

static void test_packets_without_a_way(void **state)
{
	static const u16 lids[] = { 0x4000, 50, MLID, IBA_LID_PERMISSIVE };

	bed_start("star:2", NULL);
	bed_route("switch0", 50, 200);
	for (unsigned int i = 0; i < ARRAY_SIZE(lids); i++)
		bed_send_on("host0", &(struct net_path){ .dlid = lids[i] },
			    IBA_PKEY_DEFAULT, 8);
	assert_int_equal(bed_counter("switch0:1", IBA_CNT_RCV_RELAY_ERRORS), 4);

	bed_route("switch0", bed_end("host1")->lid, 1);
	bed_send("host0", "host1", 8);
	assert_int_equal(bed_counter("switch0:1", IBA_CNT_LOOPING_ERRORS), 1);

	bed_manage();
	link_set_pulled(bed_port("host1"), true);
	bed_send("host0", "host1", 8);
	assert_int_equal(bed_counter("switch0:2", IBA_CNT_XMIT_DISCARDS), 1);
	assert_int_equal(bed_probe("host1")->packets, 0);
}

static void test_loops_end(void **state)
{
	static const char *const switches[] = { "s0", "s1", "s2", "s3" };

	bed_start(bed_ring, &(struct fabric_config){ .always_crc = true });
	for (unsigned int i = 0; i < ARRAY_SIZE(switches); i++) {
		bed_route(switches[i], bed_end("h2")->lid, 2);
		join(switches[i], 0, 0xe);
	}
	bed_send("h0", "h2", 8);
	assert_int_equal(bed_drops(DROP_LOOP), 1);

	bed_send_on("h0", &to_group, IBA_PKEY_DEFAULT, 8);
	assert_int_equal(bed_drops(DROP_LOOP), 3);
	assert_int_equal(bed_probe("h2")->packets, 1);
}

static void test_multicast_reaches_the_members(void **state)
{
	bed_start("star:20", NULL);
	join("switch0", 0, BIT(1) | BIT(2));
	join("switch0", 1, BIT(19 - 16));
	bed_write("switch0", IBA_TABLE_SL_TO_VL, 2, 1, "\x40", 1);
	bed_send_on("host0", &to_group, IBA_PKEY_DEFAULT, 8);

	assert_int_equal(bed_probe("host0")->packets, 1);
	assert_int_equal(bed_counter("host0", IBA_CNT_RCV_PACKETS), 0);
	assert_int_equal(packet_vl(&bed_probe("host1")->last), 4);
	assert_int_equal(bed_counter("host2", IBA_CNT_RCV_PACKETS), 0);
	assert_int_equal(bed_counter("host18", IBA_CNT_MULTICAST_RCV), 1);
	assert_int_equal(bed_counter("host18", IBA_CNT_VL_RCV_PACKETS), 1);
}

static void test_vl_depends_on_the_input_port(void **state)
{
	bed_start("star:3", NULL);
	bed_write("switch0", IBA_TABLE_SL_TO_VL, 3, 1, "\x50", 1);
	bed_write("switch0", IBA_TABLE_SL_TO_VL, 1, 2, "\xf0", 1);
	bed_send("host0", "host2", 8);
	bed_send("host1", "host2", 8);
	bed_send("host1", "host0", 8);
	assert_memory_equal(bed_probe("host2")->vls, "\x05\x00", 2);
	assert_int_equal(bed_counter("switch0:2", IBA_CNT_VL_MAPPING_ERRORS),
			 1);
}

static unsigned int passes(const char *from, const char *to, u16 pkey)
{
	unsigned int before = bed_probe(to)->packets;

	bed_send_on(from, &(struct net_path){ .dlid = bed_end(to)->lid }, pkey,
		    8);
	return bed_probe(to)->packets - before;
}

static void test_partition_enforcement(void **state)
{
	bed_start("star:2", NULL);
	bed_write("switch0", IBA_TABLE_PKEY, 1, 0, "\x80\x01\x00\x02", 4);
	assert_true(passes("host0", "host1", 0x8003));

	bed_set("switch0:1", enforce,
		IBA_ENFORCE_PKEY_IN | IBA_ENFORCE_PKEY_OUT);
	assert_true(passes("host0", "host1", 0x8001));
	assert_true(passes("host0", "host1", 0x0001));
	assert_true(passes("host0", "host1", 0x0002));
	assert_false(passes("host0", "host1", 0x8002));
	assert_false(passes("host0", "host1", 0x8003));
	assert_true(passes("host1", "host0", 0x8002));
	assert_false(passes("host1", "host0", 0x0002));

	assert_int_equal(
		bed_counter("switch0:1", IBA_CNT_RCV_CONSTRAINT_ERRORS), 2);
	assert_int_equal(
		bed_counter("switch0:1", IBA_CNT_XMIT_CONSTRAINT_ERRORS), 1);
	assert_int_equal(bed_probe("switch0")->events[AGENT_EVENT_BAD_PKEY], 3);
	assert_int_equal(bed_probe("switch0")->event.port, 1);
	assert_int_equal(bed_probe("switch0")->event.violation.key, 2);
}

/*
 * Asks from h0 for a NodeInfo: by LID as far as @via, unless that is NULL, and
 * then along @path. Returns the answer, or NULL.
 */
static const struct iba_node_info *discover(const char *via, const char *path)
{
	struct probe *probe = bed_probe("h0");
	struct node_envelope envelope = { .port = 1 };
	struct iba_smp smp = {
		.hdr = { IBA_MAD_BASE_VERSION, IBA_CLASS_DIRECTED, 1,
			 IBA_METHOD_GET, .hop_count = strlen(path),
			 .attr_id = cpu_to_be16(IBA_ATTR_NODE_INFO) },
		.dr_slid = cpu_to_be16(via ? bed_end("h0")->lid : 0xffff),
		.dr_dlid = cpu_to_be16(IBA_LID_PERMISSIVE),
	};

	envelope.peer.lid = via ? bed_end(via)->lid : IBA_LID_PERMISSIVE;
	memcpy(smp.initial_path + 1, path, smp.hdr.hop_count);
	probe->mads = 0;
	node_send_mad(probe->node, &envelope, (struct iba_mad *)&smp);
	return probe->mads ? iba_mad_data(&probe->mad) : NULL;
}

static void check_found(const struct iba_node_info *info, const char *name,
			u8 port)
{
	assert(info);
	assert_true(be64_to_cpu(info->node_guid) == bed_node(name)->agent.guid);
	assert_int_equal(info->local_port, port);
}

static void test_directed_routes_need_no_manager(void **state)
{
	bed_build(bed_ring, &(struct fabric_config){ .always_crc = true });
	check_found(discover(NULL, ""), "h0", 1);
	check_found(discover(NULL, "\1"), "s0", 1);
	check_found(discover(NULL, "\1\2\2"), "s2", 3);
	check_found(discover(NULL, "\1\3\1"), "h3", 1);

	assert_null(discover(NULL, "\2"));
	assert_null(discover(NULL, "\1\4"));
	assert_null(discover(NULL, "\1\2\1\1"));
	assert_int_equal(bed_drops(DROP_DIRECTED_ROUTE), 3);
}

static void test_longest_directed_route(void **state)
{
	char path[IBA_SMP_MAX_HOPS + 1] = "\1";

	bed_build(bed_ring, NULL);
	memset(path + 1, 2, IBA_SMP_MAX_HOPS - 1);
	check_found(discover(NULL, path), "s2", 3);
}

static void test_route_that_begins_by_lid(void **state)
{
	bed_start(bed_ring, NULL);
	check_found(discover("s1:0", "\2\1"), "h2", 1);
	check_found(discover("s1:0", ""), "s1", 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		BED_TEST(test_packets_follow_the_table),
		BED_TEST(test_packets_without_a_way),
		BED_TEST(test_loops_end),
		BED_TEST(test_multicast_reaches_the_members),
		BED_TEST(test_vl_depends_on_the_input_port),
		BED_TEST(test_partition_enforcement),
		BED_TEST(test_directed_routes_need_no_manager),
		BED_TEST(test_longest_directed_route),
		BED_TEST(test_route_that_begins_by_lid),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
