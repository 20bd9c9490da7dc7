// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The CRCs and the wire format, against packets from real hardware. */

#include <ctype.h>
#include <pcap/pcap.h>
#include <stdlib.h>
#include <unistd.h>

#include <isa-l/crc.h>

#include "bed.h"
#include "link/crc.h"
#include "link/crc_math.h"

#define CAPTURE "../shared/captures/infiniband.pcap"
#define ERF_HEADER 16
#define ERF_WIRE_LEN 14

/* Frames 11, 10, 6 and 5 of the Wireshark project's InfiniBand sample. */
static const char acknowledge[] =
	"00020004 00070001 1140ffff 00870408 00d40a55 1f000001 a8035550\n"
	"3081";
static const char rc_send[] =
	"00020001 001c0004 0440ffff 00fc0407 80d40a55 08000000 45000054\n"
	"00004000 4001254e 0a000122 0a00003a 08008576 17020001 f7412b48\n"
	"00000000 72290800 00000000 10111213 14151617 18191a1b 1c1d1e1f\n"
	"20212223 24252627 28292a2b 2c2d2e2f 30313233 34353637 0acca5df\n"
	"24a8";
static const char datagram[] =
	"00020004 00170001 6440ffff 00000405 000d43bc 00000b1b 00000404\n"
	"08060000 00200800 14040002 80000404 fe800000 00000000 0002c902\n"
	"0020b4dd 0a00003a 80000405 fe800000 00000000 0002c902 0024f636\n"
	"0a000122 06e87bdb 685c";
static const char multicast[] =
	"0003c000 00210004 60000000 00541b00 fe800000 00000000 0002c902\n"
	"0024f636 ff12401b ffff0000 00000000 ffffffff 6440ffff 00ffffff\n"
	"000020af 00000b1b 00000405 08060000 00200800 14040001 80000405\n"
	"fe800000 00000000 0002c902 0024f636 0a000122 00000000 00000000\n"
	"00000000 00000000 00000000 0a00003a bd6bd6a8 8883";

static size_t from_hex(const char *hex, u8 *bytes)
{
	size_t len = 0;

	for (; *hex; hex += 2 + !!isspace(hex[2]))
		bytes[len++] = strtoul((char[]){ hex[0], hex[1], 0 }, NULL, 16);
	return len;
}

/* Takes a packet apart, and builds it again with CRCs of our own. */
static void check_round_trip(u8 *wire, size_t len)
{
	u8 room[PACKET_MAX_WIRE];
	struct packet_frag frag;
	struct packet pkt;

	assert_true(crc_vcrc_ok(wire, len));
	assert_true(crc_icrc_ok(wire, len));
	assert_int_equal(packet_parse(&pkt, &frag, wire, len), 0);
	pkt.wire = NULL;
	assert_memory_equal(packet_serialize(&pkt, room), wire, len);
}

static void test_check_value(void **state)
{
	assert_int_equal(crc_vcrc((const u8 *)"123456789", 9), 0x0a3d);
}

static void test_known_packets(void **state)
{
	static const char *const packets[] = { acknowledge, rc_send, datagram,
					       multicast };
	u8 wire[PACKET_MAX_WIRE];

	for (unsigned int i = 0; i < ARRAY_SIZE(packets); i++)
		check_round_trip(wire, from_hex(packets[i], wire));
}

static void test_forwarding_keeps_the_icrc(void **state)
{
	u8 wire[PACKET_MAX_WIRE];
	struct packet_frag frag;
	struct packet pkt;
	size_t len = from_hex(acknowledge, wire);

	assert_int_equal(packet_parse(&pkt, &frag, wire, len), 0);
	packet_set_vl(&pkt, 3);
	assert_ptr_equal(packet_serialize(&pkt, NULL), wire);
	assert_memory_equal(wire + len - 6, "\xa8\x03\x55\x50\xaf\x8c", 6);
	assert_true(crc_icrc_ok(wire, len));

	len = from_hex(multicast, wire);
	from_hex("10330009002100076000000000541b3f", wire);
	crc_put_vcrc(wire, len);
	assert_memory_equal(wire + len - 2, "\x8c\xeb", 2);
	assert_true(crc_icrc_ok(wire, len));
}

static void test_folding_agrees_with_the_table(void **state)
{
	static u8 data[PACKET_MAX_WIRE + 8];
	struct rng rng = { 1 };

	for (size_t i = 0; i < sizeof(data); i++)
		data[i] = rng_next(&rng);
	for (size_t len = 0; len <= PACKET_MAX_WIRE; len++) {
		u8 *at = data + len % 8;
		u16 crc = crc_vcrc_by_table(at, len);
		u32 seed = rng_next(&rng);
		u32 crc32 = crc32_gzip_refl_base(seed, at, len);

		assert_int_equal(crc_vcrc(at, len), crc);
		assert_int_equal(crc_vcrc_by_words(at, len), crc);
		assert_int_equal(crc_crc32(seed, at, len), crc32);
		assert_int_equal(crc_crc32_by_words(seed, at, len), crc32);
	}
}

static void test_one_pass_gives_both_crcs(void **state)
{
	static u8 data[PACKET_MAX_WIRE + 16], seen[PACKET_MAX_WIRE];
	struct rng rng = { 2 };

	for (size_t len = 0; len <= PACKET_MAX_WIRE; len++) {
		u8 *at = data + len % 8, head[CRC_HEAD];

		for (size_t i = 0; i < len; i++)
			seen[i] = at[i] = rng_next(&rng);
		for (size_t i = 0; i < CRC_HEAD; i++)
			seen[i] = head[i] = rng_next(&rng);
		(len % 7 ? crc_append : crc_append_in_turn)(at, len, head);
		assert_int_equal(get_unaligned_le32(at + len),
				 crc32_gzip_refl_base(0, seen, len));
		assert_int_equal(get_unaligned_le16(at + len + IBA_ICRC_LEN),
				 crc_vcrc_by_table(at, len + IBA_ICRC_LEN));
	}
}

static void test_extended_headers_are_split_off(void **state)
{
	u8 wire[PACKET_MAX_WIRE];
	struct packet_frag frag;
	struct packet pkt;
	size_t len = from_hex(multicast, wire);

	assert_int_equal(packet_parse(&pkt, &frag, wire, len), 0);
	assert_int_equal(packet_dest_qp(&pkt), IBA_QPN_MULTICAST);
	assert_int_equal(be32_to_cpu(packet_deth(&pkt)->qkey), 0xb1b);
	assert_true(packet_has_grh(&pkt));
	assert_int_equal(pkt.grh.dgid.raw[0], 0xff);
	assert_int_equal(pkt.payload_len, 60);
	assert_memory_equal(frag.data, "\x08\x06", 2);

	assert_int_equal(packet_eth_len(IBA_RD | IBA_FETCH_ADD), 4 + 8 + 28);
	assert_int_equal(packet_eth_len(IBA_RD | IBA_ACKNOWLEDGE), 4 + 4);
	assert_int_equal(packet_eth_len(IBA_XRC | IBA_WRITE_ONLY_IMM), 24);
	assert_int_equal(packet_eth_len(IBA_XRC | IBA_READ_RESPONSE_MIDDLE), 0);
}

/* Each piece is in memory of its own size, for the sanitizer to watch. */
static void test_short_packets_are_refused(void **state)
{
	u8 whole[PACKET_MAX_WIRE];
	struct packet_frag frag;
	struct packet pkt;

	from_hex(multicast, whole);
	for (size_t len = 1; len < 8 + 40 + 12 + 8 + 6; len++) {
		u8 *wire = malloc(len);

		assert(wire);
		put_unaligned_be16(len / 4, whole + 4);
		memcpy(wire, whole, len);
		assert_int_equal(packet_parse(&pkt, &frag, wire, len),
				 -EBADMSG);
		free(wire);
	}
}

static void test_whole_capture(void **state)
{
	char error[PCAP_ERRBUF_SIZE];
	struct pcap_pkthdr *header;
	unsigned int count = 0;
	const u8 *record;
	pcap_t *pcap;

	if (access(CAPTURE, R_OK))
		skip();
	pcap = pcap_open_offline(CAPTURE, error);
	assert_non_null(pcap);
	for (; pcap_next_ex(pcap, &header, &record) == 1; count++) {
		size_t len = get_unaligned_be16(record + ERF_WIRE_LEN);
		u8 wire[PACKET_MAX_WIRE];

		check_round_trip(memcpy(wire, record + ERF_HEADER, len), len);
	}
	pcap_close(pcap);
	assert_int_equal(count, 43);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_check_value),
		cmocka_unit_test(test_known_packets),
		cmocka_unit_test(test_forwarding_keeps_the_icrc),
		cmocka_unit_test(test_one_pass_gives_both_crcs),
		cmocka_unit_test(test_folding_agrees_with_the_table),
		cmocka_unit_test(test_extended_headers_are_split_off),
		cmocka_unit_test(test_short_packets_are_refused),
		cmocka_unit_test(test_whole_capture),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
