// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A trunk's cables, and the frames that it sends. */

#include <stdlib.h>

#include "base/array.h"
#include "fabric/split/mirror.h"
#include "fabric/split/split.h"
#include "link/flow.h"

/* Both buffers start so, and grow. A quarter of it holds any frame. */
#define FIRST_SIZE (32UL << 10)
/* Only packets that a fault has delayed can go beyond TRUNK_TOO_MUCH. */
#define LAST_OUT_SIZE (64UL << 20)
/* Reports of ports get a share even while data fills the trunk. */
#define REPORTS_ENOUGH (TRUNK_ENOUGH + (64UL << 10))

#define BITS_PER_WORD 64

static struct trunk_cable *to_cable(const struct link_remote *remote)
{
	return container_of(remote, struct trunk_cable, remote);
}

static size_t unsent(const struct trunk *trunk)
{
	return trunk->out_end - trunk->out_start;
}

static void wake_owner(struct trunk *trunk)
{
	if (trunk->awake)
		return;
	trunk->awake = true;
	trunk->wake(trunk->owner);
}

static noinline bool make_room(struct trunk *trunk)
{
	/* Whole units, so that new frames stay aligned. */
	size_t gone = trunk->out_start - trunk->out_start % WIRE_ALIGN;
	u8 *out;

	if (gone >= trunk->out_size / 4) {
		memmove(trunk->out, trunk->out + gone, trunk->out_end - gone);
		trunk->out_start -= gone;
		trunk->out_end -= gone;
		return true;
	}
	if (trunk->out_size >= LAST_OUT_SIZE)
		return false;
	out = realloc(trunk->out, 2 * trunk->out_size);
	if (!out)
		return false;
	trunk->out = out;
	trunk->out_size *= 2;
	return true;
}

/* Returns room for any frame, or NULL. */
static void *start_frame(struct trunk *trunk)
{
	if (trunk->out_size - trunk->out_end < WIRE_MAX_FRAME + WIRE_ALIGN &&
	    !make_room(trunk))
		return NULL;
	return trunk->out + trunk->out_end;
}

static void end_frame(struct trunk *trunk, u8 type, u32 index, size_t len)
{
	u8 *frame = trunk->out + trunk->out_end;

	*(struct wire_header *)frame = (struct wire_header){
		.type = type,
		.len = cpu_to_be16(len),
		.index = cpu_to_be32(index),
	};
	memset(frame + len, 0, WIRE_ALIGN);
	trunk->out_end += ALIGN(len, WIRE_ALIGN);
	trunk->congested |= unsent(trunk) >= TRUNK_ENOUGH;
	wake_owner(trunk);
}

static bool put_link(struct trunk_cable *cable)
{
	struct trunk *trunk = cable->trunk;
	struct wire_link *frame = start_frame(trunk);
	const struct remote_state *state;

	if (!frame)
		return false;
	state = remote_tell(&cable->remote);
	*frame = (struct wire_link){
		.epoch = cpu_to_be32(state->epoch),
		.heard = cpu_to_be32(state->heard),
		.speeds = cpu_to_be16(state->offer.speeds),
		.widths = state->offer.widths,
		.phys_state = state->offer.phys_state,
		.cable_stamp = cpu_to_be32(state->cable.stamp),
		.cable_speeds = cpu_to_be16(state->cable.speeds),
		.cable_widths = state->cable.widths,
		.pulled = state->cable.pulled,
		.laid = state->laid,
		.state = state->state,
		.restarts = state->restarts,
		.withheld = state->withheld,
	};
	for (unsigned int vl = 0; vl < LINK_DATA_VLS; vl++)
		frame->limits[vl] = cpu_to_be32(state->limits[vl]);
	end_frame(trunk, WIRE_LINK, cable - trunk->cables, sizeof(*frame));
	list_del(&cable->news);
	return true;
}

static bool put_packet(struct link_remote *remote, const struct packet *pkt,
		       const u8 *wire)
{
	struct trunk_cable *cable = to_cable(remote);
	struct trunk *trunk = cable->trunk;
	size_t len = packet_wire_len(pkt);
	struct wire_packet *frame;

	if (packet_vl(pkt) == IBA_VL_MANAGEMENT &&
	    unsent(trunk) >= TRUNK_TOO_MUCH)
		return false;
	if (list_linked(&cable->news) && !put_link(cable))
		return false;
	frame = start_frame(trunk);
	if (!frame)
		return false;

	*frame = (struct wire_packet){
		.flood = cpu_to_be32(pkt->flood),
		.vl = packet_vl(pkt),
		.hops = pkt->hops,
	};
	wire = wire ?: packet_serialize(pkt, frame->bytes);
	if (!wire)
		return false;
	if (wire != frame->bytes)
		memcpy(frame->bytes, wire, len);
	end_frame(trunk, WIRE_PACKET, cable - trunk->cables,
		  sizeof(*frame) + len);
	return true;
}

static bool has_room(const struct link_remote *remote)
{
	return !to_cable(remote)->trunk->congested;
}

static void cable_changed(struct link_remote *remote)
{
	struct trunk_cable *cable = to_cable(remote);

	if (!trunk_is_open(cable->trunk) || list_linked(&cable->news))
		return;
	list_add_tail(&cable->news, &cable->trunk->news);
	wake_owner(cable->trunk);
}

static const struct link_remote_ops cable_ops = {
	.send = put_packet,
	.has_room = has_room,
	.changed = cable_changed,
};

int trunk_add_cable(struct trunk *trunk, u32 near, u32 far)
{
	struct trunk_cable *cable;

	cable = array_grow(trunk->cables, trunk->nr_cables, sizeof(*cable));
	if (!cable)
		return -ENOMEM;
	trunk->cables = cable;
	cable += trunk->nr_cables++;
	*cable = (struct trunk_cable){ .trunk = trunk,
				       .near = near,
				       .far = far };
	remote_init(&cable->remote, &cable_ops, near < far);
	return 0;
}

static int compare_cables(const void *left, const void *right)
{
	const struct trunk_cable *a = left, *b = right;
	u32 first = min(a->near, a->far), second = min(b->near, b->far);

	return (first > second) - (first < second);
}

struct link_remote *trunk_find_cable(struct trunk *trunk, u32 near, u32 far)
{
	const struct trunk_cable key = { .near = near, .far = far };
	struct trunk_cable *cable;

	if (!trunk->nr_cables)
		return NULL;
	cable = bsearch(&key, trunk->cables, trunk->nr_cables, sizeof(key),
			compare_cables);
	return cable && cable->near == near && cable->far == far ?
		       &cable->remote :
		       NULL;
}

void trunk_report_port(struct trunk *trunk, u32 serial)
{
	u32 word = serial / BITS_PER_WORD;

	if (!trunk_is_open(trunk))
		return;
	trunk->unreported[word] |= BIT_ULL(serial % BITS_PER_WORD);
	trunk->first_unreported = min(trunk->first_unreported, word);
	wake_owner(trunk);
}

void trunk_put_spare(struct trunk *trunk, u8 type, u32 index, const void *frame,
		     size_t len)
{
	void *room = trunk_is_open(trunk) && unsent(trunk) < REPORTS_ENOUGH ?
			     start_frame(trunk) :
			     NULL;

	if (!room)
		return;
	memcpy(room, frame, len);
	end_frame(trunk, type, index, len);
}

static void free_buffers(struct trunk *trunk)
{
	free(trunk->unreported);
	free(trunk->out);
	free(trunk->in);
}

int trunk_open(struct trunk *trunk, void (*wake)(void *owner), void *owner)
{
	const struct split *split = trunk_site(trunk)->split;

	*trunk = (struct trunk){
		.cables = trunk->cables,
		.nr_cables = trunk->nr_cables,
		.owner = owner,
		.unreported = calloc(split->nr_ports / BITS_PER_WORD + 1,
				     sizeof(u64)),
		.in = malloc(FIRST_SIZE),
		.in_size = FIRST_SIZE,
		.out = malloc(FIRST_SIZE),
		.out_size = FIRST_SIZE,
	};
	list_init(&trunk->news);
	if (!trunk->unreported || !trunk->in || !trunk->out) {
		free_buffers(trunk);
		return -ENOMEM;
	}

	trunk->wake = wake;
	for (u32 i = 0; i < trunk->nr_cables; i++) {
		list_init(&trunk->cables[i].news);
		cable_changed(&trunk->cables[i].remote);
	}
	for (u32 i = 0; i < split->nr_ports; i++)
		if (!split->ports[i] || !split->ports[i]->shadow)
			trunk_report_port(trunk, i);
	return 0;
}

void trunk_close(struct trunk *trunk)
{
	const struct site *site = trunk_site(trunk);

	if (!trunk_is_open(trunk))
		return;
	/* A link that goes down may send a trap by one that has yet to. */
	for (u32 i = 0; i < trunk->nr_cables; i++)
		remote_lost(&trunk->cables[i].remote);
	trunk->wake = NULL;
	free_buffers(trunk);
	split_forget_site(site);
}

static void put_links(struct trunk *trunk)
{
	while (!list_empty(&trunk->news) && unsent(trunk) < TRUNK_TOO_MUCH)
		if (!put_link(list_first_entry(&trunk->news, struct trunk_cable,
					       news)))
			return;
}

static void put_ports(struct trunk *trunk)
{
	const struct split *split = trunk_site(trunk)->split;

	while (trunk->first_unreported <= split->nr_ports / BITS_PER_WORD &&
	       unsent(trunk) < REPORTS_ENOUGH) {
		u64 *word = &trunk->unreported[trunk->first_unreported];
		struct wire_port *frame;
		u32 serial;

		if (!*word) {
			trunk->first_unreported++;
			continue;
		}
		frame = start_frame(trunk);
		if (!frame)
			return;
		serial = trunk->first_unreported * BITS_PER_WORD +
			 __builtin_ctzll(*word);
		*word &= *word - 1;
		end_frame(trunk, WIRE_PORT, serial,
			  mirror_describe(split->ports[serial], frame));
	}
}

size_t trunk_output(struct trunk *trunk, const u8 **data)
{
	put_links(trunk);
	put_ports(trunk);
	trunk->awake = unsent(trunk);
	*data = trunk->out + trunk->out_start;
	return unsent(trunk);
}

void trunk_sent(struct trunk *trunk, size_t len)
{
	trunk->out_start += len;
	if (!unsent(trunk)) {
		trunk->out_start = 0;
		trunk->out_end = 0;
	}
	if (!trunk->congested || unsent(trunk) > TRUNK_ENOUGH / 2)
		return;

	/* Whoever is woken first sends first, so they take turns at that. */
	trunk->congested = false;
	trunk->turn++;
	for (u32 i = 0; i < trunk->nr_cables; i++) {
		u32 next = (trunk->turn + i) % trunk->nr_cables;

		if (trunk->cables[next].remote.port)
			flow_changed(trunk->cables[next].remote.port);
	}
}

void trunk_ping(struct trunk *trunk)
{
	if (!unsent(trunk) && start_frame(trunk))
		end_frame(trunk, WIRE_PING, 0, sizeof(struct wire_header));
}
