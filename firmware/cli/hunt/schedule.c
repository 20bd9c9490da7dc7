// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Chooses faults, and places each at a packet that the passing run has sent. */
#include <stdlib.h>

#include "base/rng.h"
#include "base/sched.h"
#include "cli/answer.h"
#include "cli/hunt/hunt.h"

#define DATAGRAMS 3 /* the service in the top bits of an opcode */

struct draw {
	struct rng rng;
	const json_t *hosts;
	const json_t *kind; /* of packet: an entry of the report's traffic */
	char port[FAULT_LINE / 4]; /* in quotes */
	char packets[FAULT_LINE / 4]; /* options for those like the chosen one */
	FILE *out;
};

static u32 one_to(struct draw *draw, u32 most)
{
	return 1 + rng_below(&draw->rng, most);
}

/* Each order of magnitude is as likely as the next. */
static u32 spread(struct draw *draw, unsigned int bits)
{
	return one_to(draw, 1U << rng_below(&draw->rng, bits + 1));
}

static const char *host_name(struct draw *draw, u32 first)
{
	u32 count = json_array_size(draw->hosts);

	return json_string_value(json_array_get(
		draw->hosts, first + rng_below(&draw->rng, count - first)));
}

static void strike(struct draw *draw, const char *fault, const char *more)
{
	fprintf(draw->out, "fault %s %s%s %s --count 1", fault, draw->port,
		more, draw->packets);
}

static void draw_loss(struct draw *draw)
{
	strike(draw, "drop", "");
}

static void draw_duplication(struct draw *draw)
{
	strike(draw, "duplicate", "");
}

static void draw_corruption(struct draw *draw)
{
	/* So that the same bit flips when other lines are left out. */
	strike(draw, "corrupt", "");
	fprintf(draw->out, " --seed %u", one_to(draw, 1000));
}

/* Up to 1 ms, which is short of the time that most programs wait for an ACK. */
static void draw_delay(struct draw *draw)
{
	char more[32];

	snprintf(more, sizeof(more), " %uus%s", spread(draw, 10),
		 rng_below(&draw->rng, 2) ? " --reorder" : "");
	strike(draw, "delay", more);
}

static bool is_of_first_host(const struct draw *draw, const char *key)
{
	const char *first = json_string_value(json_array_get(draw->hosts, 0));
	const char *port = answer_text(draw->kind, key);

	return !strncmp(port, first, strlen(first)) &&
	       port[strlen(first)] == ':';
}

/*
 * A switch sends one trap a second, and a link carries nothing until opensm has
 * heard of it. So the link is back before opensm looks, and is not opensm's own.
 */
static void draw_flap(struct draw *draw)
{
	if (is_of_first_host(draw, "port") || is_of_first_host(draw, "peer"))
		snprintf(draw->port, sizeof(draw->port), "%s:1",
			 host_name(draw, 1));
	fprintf(draw->out, "link flap %s --count 1 --down %uns", draw->port,
		one_to(draw, 1000));
}

static void draw_manager(struct draw *draw)
{
	fprintf(draw->out, "sm reboot %s", host_name(draw, 0));
}

static void draw_lost_link(struct draw *draw)
{
	fprintf(draw->out, "link down %s", draw->port);
}

/* Without the first there is no COMMAND, so nothing to learn. */
static void draw_dead_host(struct draw *draw)
{
	fprintf(draw->out, "host kill %s", host_name(draw, 1));
}

static void draw_dead_card(struct draw *draw)
{
	fprintf(draw->out, "host break-card %s", host_name(draw, 0));
}

static const struct kind {
	const char *name;
	void (*draw)(struct draw *draw);
	u32 weight;
	bool needs_recovery;
	bool needs_peer; /* a second host */
	bool needs_manager; /* which copes with only one of these in time */
} kinds[] = {
	{ "loss", draw_loss, .weight = 4 },
	{ "duplication", draw_duplication, .weight = 2 },
	{ "corruption", draw_corruption, .weight = 2 },
	{ "delay", draw_delay, .weight = 4 },
	{ "flap", draw_flap, 1, .needs_peer = true, .needs_manager = true },
	{ "sm", draw_manager, 1, .needs_manager = true },
	{ "link", draw_lost_link, 2, .needs_recovery = true },
	{ "host", draw_dead_host, 2, .needs_recovery = true,
	  .needs_peer = true },
	{ "card", draw_dead_card, 2, .needs_recovery = true },
};

static u32 find_kind(const char *word, int length)
{
	for (u32 i = 0; i < ARRAY_SIZE(kinds); i++)
		if (!strncmp(kinds[i].name, word, length) &&
		    !kinds[i].name[length])
			return BIT(i);
	cli_misuse(
		"--faults has no '%.*s'; it adds link, host or card, and takes away no-loss, no-duplication, no-corruption, no-delay, no-flap or no-sm",
		length, word);
}

u32 schedule_choose_kinds(const char *list)
{
	u32 chosen = 0;

	for (u32 i = 0; i < ARRAY_SIZE(kinds); i++)
		if (!kinds[i].needs_recovery)
			chosen |= BIT(i);
	while (list) {
		int length = (int)strcspn(list, ",");

		if (!strncmp(list, "no-", 3))
			chosen &= ~find_kind(list + 3, length - 3);
		else
			chosen |= find_kind(list, length);
		list = list[length] ? list + length + 1 : NULL;
	}
	return chosen;
}

/* Returns NULL if no kind is left. */
static const struct kind *draw_kind(struct draw *draw, u32 allowed,
				    bool has_manager)
{
	const struct kind *chosen = NULL;
	u32 sum = 0;

	for (u32 i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (!(allowed & BIT(i)) ||
		    (kinds[i].needs_manager && !has_manager) ||
		    (kinds[i].needs_peer && json_array_size(draw->hosts) < 2))
			continue;
		sum += kinds[i].weight;
		if (rng_below(&draw->rng, sum) < kinds[i].weight)
			chosen = &kinds[i];
	}
	return chosen;
}

static const json_t *draw_packets(struct draw *draw, const json_t *traffic)
{
	const json_t *kind = NULL;

	/* Datagrams are mostly the kernel's, and come in many kinds. */
	for (int i = 0;
	     i < 3 && (!i || answer_number(kind, "opcode") >> 5 == DATAGRAMS);
	     i++)
		kind = json_array_get(traffic,
				      rng_below(&draw->rng,
						json_array_size(traffic)));
	return kind;
}

/*
 * A kind of packet that is rare is as likely as one that is common, since bugs
 * hide in setting up and taking down. So do they in its first and last packets.
 */
static void draw_moment(struct draw *draw, const json_t *kind)
{
	u32 count = min_t(u64, answer_number(kind, "packets"), U32_MAX);
	u32 near = min(spread(draw, 4), count);
	const u32 choices[] = { near, count + 1 - near, one_to(draw, count),
				one_to(draw, count) };

	snprintf(draw->port, sizeof(draw->port), "%s",
		 answer_text(kind, "port"));
	if (strpbrk(draw->port, " \t#'"))
		snprintf(draw->port, sizeof(draw->port), "\"%s\"",
			 answer_text(kind, "port"));
	snprintf(draw->packets, sizeof(draw->packets),
		 "--direction out --opcode 0x%02llx --qp 0x%llx",
		 answer_number(kind, "opcode"), answer_number(kind, "qp"));
	fprintf(draw->out, "packet %u at %s %s  ",
		choices[rng_below(&draw->rng, ARRAY_SIZE(choices))], draw->port,
		draw->packets);
}

void schedule_make(const struct hunt *hunt, u64 seed, struct schedule *schedule)
{
	const json_t *traffic = json_object_get(hunt->passing, "traffic");
	struct draw draw = { .rng = { seed },
			     .hosts = json_object_get(hunt->passing, "hosts") };
	u32 count = one_to(&draw, SCHEDULE_MAX_FAULTS);
	bool has_manager = hunt->run.manager;
	const struct kind *kind;

	*schedule = (struct schedule){ .seed = seed };
	if (!json_array_size(traffic))
		return;
	while (schedule->nr_faults < count &&
	       (kind = draw_kind(&draw, hunt->kinds, has_manager))) {
		has_manager &= !kind->needs_manager;
		draw.kind = draw_packets(&draw, traffic);
		draw.out = fmemopen(schedule->faults[schedule->nr_faults++],
				    FAULT_LINE, "w");
		if (!draw.out)
			exit(cli_fail("out of memory"));
		draw_moment(&draw, draw.kind);
		kind->draw(&draw);
		fclose(draw.out);
	}
}

void schedule_print(const struct hunt *hunt, const struct schedule *schedule,
		    FILE *out)
{
	fprintf(out, "weft-scenario 2\nseed %llu\n", schedule->seed);
	if (hunt->run.timeout_ns)
		fprintf(out, "timeout %llums\n",
			DIV_ROUND_UP(hunt->run.timeout_ns, NSEC_PER_MSEC));
	scenario_print_steps(&hunt->run.scenario, out);
	for (u32 i = 0; i < schedule->nr_faults; i++)
		fprintf(out, "%s\n", schedule->faults[i]);
}
