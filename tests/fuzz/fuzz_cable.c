// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * What another site can send: its hello, and frames. The input is a list of
 * steps. Two honest sites are connected, and their users do all that they can to
 * a cable; some steps put forged bytes into the stream to the first.
 *
 * Whatever was forged, a new connection must bring every link up again.
 */

#include "fabric/split/hello.h"
#include "fuzz/fuzz.h"
#include "link/crc.h"
#include "support/sites.h"

#define MAX_STEPS 64

static const char topology[] =
	"#weft: version=1 site=one nodes=s0,r site=two nodes=s1,c\n"
	"Switch 4 \"s0\"\n[1] \"a\"[1]\n[2] \"s1\"[2]\n[3] \"c\"[1]\n"
	"[4] \"r\"[1]\n\n"
	"Switch 3 \"s1\"\n[1] \"b\"[1]\n[3] \"r\"[2]\n\n"
	"Rt 2 \"r\"\n\nHca 1 \"a\"\n\nHca 1 \"b\"\n\nHca 1 \"c\"\n";

/* The cables that cross, by their ends at each site. */
static const char *const ends[2][3] = {
	{ "s0:2", "s0:3", "r:2" },
	{ "s1:2", "c:1", "s1:3" },
};

enum step {
	FORGE_BYTES,
	FORGE_FRAME,
	FORGE_PACKET,
	FORGE_LINK,
	FORGE_HELLO,
	SEND,
	PULL,
	LIMIT,
	SET_PHYS,
	SET_STATE,
	ADD_FAULT,
	RELAY,
	STOP,
	RECONNECT,
	RUN,
	MANAGE,
	NR_STEPS
};

static void reconnect(void)
{
	sites_cut(0, 1);
	sites_join(0, 1);
}

static void forge(const void *data, size_t len)
{
	struct trunk *trunk = sites_pipe(1, 0)->to;

	if (!sites_feed(trunk, data, len))
		return;
	fuzz_assert(trunk->error);
	reconnect();
}

static void forge_frame(void *frame, u8 type, u32 index, size_t len)
{
	*(struct wire_header *)frame =
		(struct wire_header){ type, 0, cpu_to_be16(len),
				      cpu_to_be32(index) };
	forge(frame, ALIGN(len, WIRE_ALIGN));
}

/* With the right lengths and CRCs, or it would get no further than the port. */
static size_t mend_packet(u8 *wire, size_t len)
{
	struct iba_lrh *lrh = (void *)wire;

	len = max(len / 4, 20UL) * 4 + IBA_VCRC_LEN;
	lrh->pkt_len = cpu_to_be16(len / 4);
	crc_put_both(wire, len);
	return len;
}

static void forge_packet(struct fuzz_input *in)
{
	u64 room[WIRE_MAX_FRAME / sizeof(u64) + 1] = {};
	struct wire_packet *frame = (void *)room;
	u8 cable = fuzz_u8(in) % 3, times = fuzz_u8(in) % 4 + 1;
	struct fuzz_input bytes = fuzz_chunk(in);
	size_t len = fuzz_bytes(&bytes, frame->bytes, PACKET_MAX_WIRE - 2);

	len = mend_packet(frame->bytes, len);
	frame->vl = FIELD_GET(IBA_LRH_VL, frame->bytes[0]);
	frame->hops = fuzz_u8(in);
	frame->flood = cpu_to_be32(fuzz_u8(in));
	while (times--)
		forge_frame(frame, WIRE_PACKET, cable, sizeof(*frame) + len);
}

/* It keeps the epochs, which could hardly be guessed. */
static void forge_link(struct fuzz_input *in)
{
	u8 cable = fuzz_u8(in) % 3;
	const struct link_remote *remote =
		&sites_pipe(1, 0)->to->cables[cable].remote;
	struct wire_link frame;

	fuzz_bytes(in, &frame.epoch, sizeof(frame) - sizeof(frame.header));
	frame.epoch ^= cpu_to_be32(remote->ours.heard);
	frame.heard ^= cpu_to_be32(remote->ours.epoch);
	forge_frame(&frame, WIRE_LINK, cable, sizeof(frame));
}

static void forge_any_frame(struct fuzz_input *in)
{
	u64 room[WIRE_MAX_FRAME / sizeof(u64) + 1] = {};
	u8 type = fuzz_u8(in), index = fuzz_u8(in);
	size_t len = fuzz_bytes(in, room + 1, fuzz_u8(in) * 2UL);

	forge_frame(room, type, index, sizeof(struct wire_header) + len);
}

/* The input is laid over the true hello. */
static void forge_hello(struct fuzz_input *in)
{
	const struct site *two = trunk_site(sites_pipe(0, 1)->from);
	const struct site *one = trunk_site(sites_pipe(1, 0)->from);
	struct site *site = fuzz_u8(in) & 1 ? (struct site *)two : NULL;
	size_t len = sizeof(struct wire_hello) - fuzz_u8(in) % 89;
	char why[HELLO_WHY_SIZE] = "";
	struct wire_hello hello;
	int err;

	sites_cut(0, 1);
	hello_write(one->split, one, &hello);
	for (u8 count = fuzz_u8(in) % 8; count; count--) {
		u8 at = fuzz_u8(in) % sizeof(hello);

		((u8 *)&hello)[at] = fuzz_u8(in);
	}
	err = hello_check(two->split, &hello, len, &site, why);
	fuzz_assert(err ? err == -EAGAIN || *why : site == two);
	/* The line goes to a terminal. */
	for (const char *at = why; *at; at++)
		fuzz_assert(*at >= ' ' && *at <= '~');
	sites_join(0, 1);
}

static struct link_port *any_end(struct fuzz_input *in)
{
	u8 choice = fuzz_u8(in);

	sites_at(choice & 1);
	return bed_port(ends[choice >> 1 & 1][(choice >> 2) % 3]);
}

static struct link_port *own_end(struct fuzz_input *in)
{
	u8 choice = fuzz_u8(in);

	sites_at(choice & 1);
	return bed_port(ends[choice & 1][(choice >> 1) % 3]);
}

static void send_some(struct fuzz_input *in)
{
	static const char *const hosts[] = { "a", "b", "c" };
	u8 from = fuzz_u8(in) % 3;
	const char *to = fuzz_pick(in, hosts);

	sites_at(from > 0);
	bed_stream(hosts[from], to, 0, fuzz_u8(in) % 8);
}

static void add_fault(struct fuzz_input *in)
{
	struct link_port *port = any_end(in);
	struct fault_spec spec = { .time = NSEC_PER_MSEC, .count = 3 };

	spec.kind = fuzz_u8(in) % FAULT_NR_KINDS;
	spec.direction = fuzz_u8(in) % 3;
	fuzz_assert(fault_add(bed.fabric, port, &spec));
}

static void lay_again(struct link_port *port)
{
	struct link_port *peer = port->peer;

	fuzz_assert(!fabric_remove_cable(bed.fabric, port));
	bed_run(0);
	fuzz_assert(!fabric_add_cable(bed.fabric, port, peer,
				      (struct topo_rate){}));
}

static void take_step(struct fuzz_input *in)
{
	enum step step = fuzz_u8(in) % NR_STEPS;
	u8 value = step >= PULL ? fuzz_u8(in) : 0;
	struct fuzz_input bytes;

	switch (step) {
	case FORGE_BYTES:
		bytes = fuzz_chunk(in);
		forge(bytes.data, bytes.size);
		break;
	case FORGE_FRAME:
		forge_any_frame(in);
		break;
	case FORGE_PACKET:
		forge_packet(in);
		break;
	case FORGE_LINK:
		forge_link(in);
		break;
	case FORGE_HELLO:
		forge_hello(in);
		break;
	case SEND:
		send_some(in);
		break;
	case PULL:
		link_set_pulled(any_end(in), value & 1);
		break;
	case LIMIT:
		link_limit_cable(any_end(in), value & 1 ? IBA_WIDTH_1X : 0, 0);
		break;
	case SET_PHYS:
		link_set_phys_state(own_end(in), IBA_PHYS_SLEEP + value % 3);
		break;
	case SET_STATE:
		link_set_state(own_end(in), value % 5);
		break;
	case ADD_FAULT:
		add_fault(in);
		break;
	case RELAY:
		lay_again(any_end(in));
		break;
	case STOP:
		sites_stop(value & 1, !(value & 1), value & 2);
		break;
	case RECONNECT:
		reconnect();
		break;
	case RUN:
		bed_run(value * 10 * NSEC_PER_USEC);
		break;
	default:
		sites_manage();
	}
}

/* Both ends show one link, or none. */
static void check_agreement(bool must_be_up)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(ends[0]); i++) {
		const struct link_port *one, *two;

		sites_at(1);
		two = bed_port(ends[1][i]);
		sites_at(0);
		one = bed_port(ends[0][i]);
		fuzz_assert(link_is_up(one) || !must_be_up);
		fuzz_assert(link_rate_mbps(one) == link_rate_mbps(two));
		fuzz_assert(one->pulled == two->pulled);
		fuzz_assert(link_is_up(one) == link_is_up(one->peer));
	}
}

static void mend_cables(u32 site)
{
	sites_at(site);
	for (unsigned int i = 0; i < ARRAY_SIZE(ends[0]); i++) {
		struct link_port *port = bed_port(ends[site][i]);

		link_reset(port);
		link_limit_cable(port, 0, 0);
		link_set_pulled(port, false);
	}
	bed_run(0);
}

static bool is_forgery(const struct fuzz_input *in)
{
	return *in->data % NR_STEPS < FORGE_HELLO;
}

void fuzz_one(struct fuzz_input *in)
{
	bool honest = true;

	sites_start(topology, NULL);
	for (unsigned int i = 0; in->size && i < MAX_STEPS; i++) {
		honest &= !is_forgery(in);
		take_step(in);
	}
	for (u32 site = 0; site < 2; site++) {
		sites_at(site);
		fault_remove_all(bed.fabric, NULL);
		sites_stop(site, !site, false);
	}
	bed_run(NSEC_PER_SEC);
	if (honest) {
		fuzz_assert(!sites_pipe(0, 1)->broken);
		fuzz_assert(!sites_pipe(1, 0)->broken);
		check_agreement(false);
	}

	reconnect();
	bed_run(0);
	mend_cables(0);
	mend_cables(1);
	check_agreement(true);
	bed_teardown(NULL);
}

void fuzz_init(void)
{
	/* A directed Get of NodeInfo, and a datagram for LID 5. */
	static const u8 smp[6 + 288] = {
		FORGE_PACKET,
		0,
		0,
		0x20,
		0x01,
		[5] = 0xf0,
		0x02,
		0xff,
		0xff,
		0,
		0,
		0xff,
		0xff,
		[13] = 0x64,
		0,
		0xff,
		0xff,
		[33] = 1,
		0x81,
		1,
		1,
		0,
		0,
		1,
		1,
		[49] = 0x00,
		0x11,
		[65] = 0xff,
		0xff,
		0xff,
		0xff,
	};
	static const u8 data[6 + 80] = {
		FORGE_PACKET, 0, 0,    80,   0, [5] = 0, 0x02, 0, 5, 0, 0, 0, 6,
		[13] = 0x64,  0, 0xff, 0xff, 0, 0,	 0,    1,
	};

	fuzz_seed(smp, sizeof(smp));
	fuzz_seed(data, sizeof(data));
	for (int step = 0; step < NR_STEPS; step++) {
		const u8 steps[] = { SEND, 1, 0, 3, step, 3, 1, 1, 1, RUN, 1 };

		fuzz_seed(steps, sizeof(steps));
	}
}
