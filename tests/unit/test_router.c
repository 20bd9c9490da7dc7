// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Forwarding between subnets. */

#include "bed.h"

#define PREFIX 0xfec0000000000000

/* Three subnets in a row. */
static const char chain[] = "Hca 1 \"a\"\n[1] \"r1\"[1]\n\n"
			    "Rt 2 \"r1\"\n\nRt 2 \"r2\"\n\n"
			    "Switch 3 \"s\"\n[1] \"r1\"[2]\n[2] \"r2\"[1]\n"
			    "[3] \"b\"[1]\n\nHca 1 \"b\"\n\n"
			    "Hca 1 \"c\"\n[1] \"r2\"[2]\n";

static void start(void)
{
	static const struct {
		const char *port;
		u64 subnet;
	} ports[] = {
		{ "a", 1 },    { "r1:1", 1 }, { "r1:2", 2 }, { "b", 2 },
		{ "r2:1", 2 }, { "r2:2", 3 }, { "c", 3 },
	};

	bed_start(chain, &(struct fabric_config){ .always_crc = true });
	for (unsigned int i = 0; i < ARRAY_SIZE(ports); i++)
		bed_set(ports[i].port, gid_prefix, PREFIX + ports[i].subnet);
}

static void send_from_a(const char *to, u8 hop_limit)
{
	const struct net_path path = {
		.dlid = bed_end("r1:1")->lid,
		.global = true,
		.hop_limit = hop_limit,
		.dgid.prefix = cpu_to_be64(bed_port(to)->config.gid_prefix),
		.dgid.guid = bed_end(to)->guids[0],
	};

	bed_send_on("a", &path, IBA_PKEY_DEFAULT, 100);
}

static void test_one_router(void **state)
{
	const struct packet *got;

	start();
	got = &bed_probe("b")->last;
	send_from_a("b", 64);
	assert_int_equal(bed_probe("b")->packets, 1);
	assert_int_equal(got->grh.hop_limit, 63);
	assert_int_equal(packet_slid(got), bed_end("r1:2")->lid);
	assert_true(got->grh.sgid.guid == bed_end("a")->guids[0]);

	send_from_a("b", 1);
	assert_int_equal(bed_drops(DROP_HOP_LIMIT), 1);
	assert_int_equal(bed_probe("b")->packets, 1);
}

static void test_two_routers(void **state)
{
	start();
	send_from_a("c", 2);
	assert_int_equal(bed_counter("r2:1", IBA_CNT_RCV_RELAY_ERRORS), 1);
	send_from_a("c", 3);
	assert_int_equal(bed_probe("c")->packets, 1);
	assert_int_equal(bed_probe("c")->last.grh.hop_limit, 1);
}

static void test_each_port_of_a_router_can_be_reached(void **state)
{
	start();
	send_from_a("r1:1", 0);
	send_from_a("r1:2", 2);
	assert_int_equal(bed_probe("r1")->packets, 2);
}

static void test_link_local_gids_stay_at_home(void **state)
{
	start();
	bed_set("a", gid_prefix, IBA_GID_PREFIX_DEFAULT);
	send_from_a("b", 64);
	assert_int_equal(bed_drops(DROP_NOT_ROUTABLE), 1);
}

static void test_routes_follow_the_fabric(void **state)
{
	start();
	send_from_a("c", 64);
	link_set_pulled(bed_port("r2:1"), true);
	send_from_a("c", 64);
	assert_int_equal(bed_counter("r1:1", IBA_CNT_DLID_MAPPING_ERRORS), 1);

	link_set_pulled(bed_port("r2:1"), false);
	bed_manage();
	bed_run(10 * NSEC_PER_MSEC);
	send_from_a("c", 64);
	assert_int_equal(bed_probe("c")->packets, 2);

	fabric_remove_node(bed.fabric, bed_node("r2"));
	send_from_a("c", 64);
	assert_int_equal(bed_drops(DROP_NO_ROUTE), 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		BED_TEST(test_one_router),
		BED_TEST(test_two_routers),
		BED_TEST(test_each_port_of_a_router_can_be_reached),
		BED_TEST(test_link_local_gids_stay_at_home),
		BED_TEST(test_routes_follow_the_fabric),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
