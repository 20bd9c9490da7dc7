// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Plays each step of a scenario at its time, or at its packet. */
#include "daemon/scenario/player.h"

#include <stdlib.h>

#include "control/args.h"
#include "daemon/daemon.h"
#include "fabric/trigger.h"

/* More steps than this at one time let the loop turn in between. */
#define STEPS_PER_TURN 4096

/*
 * Steps whose times count from one moment. The first cue has those of the
 * start, and each step with a packet begins another.
 */
struct cue {
	struct player *player;
	u32 first;
	u32 next;
	u64 origin;
	bool armed;
	bool waits; /* for the owner to play step @next */
	struct timer timer;
	struct trigger trigger;
};

static struct sched *sched_of(const struct player *player)
{
	return &player->daemon->loop.sched;
}

static void silence_cues(struct player *player)
{
	for (u32 i = 0; player->cues && i <= player->nr_packet_steps; i++) {
		struct cue *cue = &player->cues[i];

		timer_stop(sched_of(player), &cue->timer);
		if (cue->armed)
			trigger_remove(&cue->trigger);
		cue->armed = false;
		cue->waits = false;
	}
}

static bool fail(struct player *player, u32 step, const char *error)
{
	if (player->failed)
		return false;
	player->failed = true;
	silence_cues(player);
	player->played(player, &player->steps[step], error);
	return false;
}

/* @check is a value of ARGS_CHECK, or NULL. */
static struct control_request make_request(const struct player *player,
					   json_t *args, const char *check)
{
	struct control_request req = { .fabric = player->daemon->fabric,
				       .daemon = player->daemon,
				       .args = json_copy(args),
				       .fd = -1,
				       .result = json_object() };

	if (check)
		json_object_set_new(req.args, ARGS_CHECK, json_string(check));
	return req;
}

static bool end_request(struct player *player, u32 step,
			struct control_request *req, int err)
{
	json_decref(req->args);
	json_decref(req->result);
	if (err)
		fail(player, step, *req->error ? req->error : strerror(-err));
	return !player->failed;
}

static bool send_request(struct player *player, u32 index, const char *check)
{
	const struct player_step *step = &player->steps[index];
	struct control_request req = make_request(player, step->args, check);

	req.variant = step->request->variant;
	return end_request(player, index, &req, step->request->fn(&req));
}

static bool read_packet(struct player *player, u32 index, const char *check,
			struct trigger *trigger)
{
	const struct player_step *step = &player->steps[index];
	struct control_request req = make_request(player, step->packet, check);

	trigger->port = arg_port(&req, "port");
	arg_packets(&req, &trigger->packets);
	if (trigger->port && !step->follows &&
	    fabric_check_cable(req.fabric, trigger->port))
		args_fabric_failed(&req);
	return end_request(player, index, &req, args_status(&req));
}

static bool adds_a_name(const struct player_step *step)
{
	return !strcmp(step->request->name, "node add") ||
	       !strcmp(step->request->name, "card add");
}

bool player_check(struct player *player)
{
	for (; player->nr_checked < player->count; player->nr_checked++) {
		const char *check = player->names_change ? "values" : "names";
		u32 index = player->nr_checked;
		const struct player_step *step = &player->steps[index];
		struct trigger trigger = {};

		if (step->packet &&
		    ++player->nr_packet_steps > PLAYER_MAX_PACKET_STEPS)
			return fail(
				player, index,
				"at most 1,024 lines can wait for a packet");
		if (step->packet &&
		    !read_packet(player, index, step->follows ? check : "names",
				 &trigger))
			return false;
		if (!send_request(player, index, check))
			return false;
		player->names_change |= adds_a_name(step);
	}
	return true;
}

static void arm(struct cue *cue)
{
	struct player *player = cue->player;
	struct fabric *fabric = player->daemon->fabric;

	if (!read_packet(player, cue->first, NULL, &cue->trigger))
		return;
	cue->armed = !trigger_add(fabric, &cue->trigger);
	if (!cue->armed)
		fail(player, cue->first, fabric->error);
}

static void finish_step(struct cue *cue)
{
	struct player *player = cue->player;
	u32 next = ++cue->next;

	player->nr_played++;
	if (next == player->count || !player->steps[next].packet ||
	    !player->steps[next].follows)
		return;
	while (cue->first != next || cue == player->cues)
		cue++;
	arm(cue);
}

/* Finds the cue's next step. Returns false if it has no more. */
static bool find_step(struct cue *cue)
{
	const struct player *player = cue->player;

	for (; cue->next < player->count; cue->next++) {
		const struct player_step *step = &player->steps[cue->next];

		if (cue != player->cues)
			return cue->next == cue->first ||
			       (step->follows && !step->packet);
		if (!step->follows && !step->packet)
			return true;
	}
	return false;
}

static void advance(struct cue *cue)
{
	struct player *player = cue->player;
	struct sched *sched = sched_of(player);

	for (u32 count = 0; !player->failed && find_step(cue); count++) {
		const struct player_step *step = &player->steps[cue->next];
		u64 due = max(cue->origin + step->at, sched->now);

		if (player->daemon->going_down)
			return;
		if (due > sched->now || count == STEPS_PER_TURN) {
			timer_start(sched, &cue->timer, due - sched->now);
			return;
		}
		cue->waits = step->by_owner;
		if (!cue->waits && !send_request(player, cue->next, NULL))
			return;
		player->played(player, step, NULL);
		if (cue->waits)
			return;
		finish_step(cue);
	}
}

void player_resume(struct player *player, u32 step)
{
	for (u32 i = 0; player->cues && i <= player->nr_packet_steps; i++) {
		struct cue *cue = &player->cues[i];

		if (cue->waits && cue->next == step) {
			cue->waits = false;
			finish_step(cue);
			advance(cue);
		}
	}
}

static void on_time(struct timer *timer)
{
	advance(container_of(timer, struct cue, timer));
}

static void on_packet(struct trigger *trigger)
{
	struct cue *cue = container_of(trigger, struct cue, trigger);

	cue->armed = false;
	cue->origin = sched_of(cue->player)->now;
	advance(cue);
}

static void on_gone(struct trigger *trigger)
{
	struct cue *cue = container_of(trigger, struct cue, trigger);

	cue->armed = false;
	fail(cue->player, cue->first,
	     "the cable was removed before the packet came");
}

static void init_cue(struct cue *cue, struct player *player, u32 first)
{
	*cue = (struct cue){
		.player = player,
		.first = first,
		.next = first,
		.origin = player->started,
		.trigger = { .fire = on_packet, .gone = on_gone },
	};
	timer_init(&cue->timer, on_time);
}

int player_start(struct player *player)
{
	struct cue *cue = calloc(player->nr_packet_steps + 1, sizeof(*cue));

	assert(player->nr_checked == player->count);
	if (!cue)
		return -ENOMEM;
	player->cues = cue;
	player->started = sched_of(player)->now;
	init_cue(cue, player, 0);
	for (u32 i = 0; i < player->count; i++) {
		if (!player->steps[i].packet)
			continue;
		init_cue(++cue, player, i);
		if (!player->steps[i].follows && !player->failed)
			arm(cue);
	}
	advance(player->cues);
	return 0;
}

void player_stop(struct player *player)
{
	silence_cues(player);
	free(player->cues);
	player->cues = NULL;
}
