/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Two cards, each with a program that has one of every kind of object, and a
 * bystander in another PD. All memory on the bus that the program has no key
 * for is poisoned, so ASan reports a read of it as well as a write.
 */
#ifndef FUZZ_SCENE_H
#define FUZZ_SCENE_H

#include "fuzz/fuzz.h"
#include "support/rig.h"

#define SCENE_LOG_DEPTH 3
#define SCENE_MTU 1024
#define SCENE_MLID 0xc001
#define SCENE_PREFIX 0xfec0000000000000ULL /* of the cards' subnet */

/* Where the bus reaches memory. From SCENE_SPARE on, that is for new rings. */
#define SCENE_BUS 0x100000
#define SCENE_SPARE (SCENE_BUS + 8 * WEFT_PAGE_SIZE)
#define SCENE_SPARE_PAGES 8

/* Every region starts at this address. The program's own has three extents. */
#define SCENE_IOVA 0x7000
#define SCENE_LENGTH 9000

/* The objects have the same numbers on both cards. */
enum scene_key {
	SCENE_BUS_KEY = WEFT_BUS_LKEY >> 8,
	SCENE_OWN,
	SCENE_READ_ONLY,
	SCENE_FLEETING, /* until SCENE_DEREGISTER */
	SCENE_SECRET, /* the bystander's */
	SCENE_WINDOW1,
	SCENE_WINDOW2,
	SCENE_FAST,
	SCENE_KEYS_END
};

#define SCENE_KEY(index) ((u32)(index) << 8)

enum scene_number {
	SCENE_CQ = WEFT_FIRST_QP,
	SCENE_SRQ,
	SCENE_EEC,
	SCENE_QP,
	SCENE_XRC_QP, /* receives what the other card's SCENE_QP sends */
	SCENE_BYSTANDER_CQ,
	SCENE_BYSTANDER_QP,
	SCENE_UNUSED,
};

/* An input's first byte is an enum weft_qp_type, and its second has these. */
enum scene_option {
	SCENE_SHARED = BIT(0), /* receives come from the SRQ */
	SCENE_GLOBAL = BIT(1),
	SCENE_MIGRATION = BIT(2),
	SCENE_WRAP = BIT(3), /* PSNs start near their end */
	SCENE_MUTE = BIT(4), /* the first card's QP stays in Init */
	SCENE_STRICT = BIT(5), /* with CRCs, and switches check P_Keys */
	SCENE_IMPATIENT = BIT(6), /* few retries, and a small CQ */
	SCENE_KERNEL =
		BIT(7), /* the program is the driver, and may do anything */
};

/* A step starts with one of these, doubled, and 1 more for the second card. */
enum scene_action {
	SCENE_SEND,
	SCENE_RECEIVE,
	SCENE_WAIT,
	SCENE_POLL,
	SCENE_MOVE,
	SCENE_DEREGISTER,
	SCENE_FAULT,
	SCENE_ACTIONS
};

#define SCENE_STEP(card, action, ...) \
	FUZZ_STEP(2 * (action) + (card), __VA_ARGS__)

struct actor {
	struct rig_host *host;
	struct rig_context *context;
	struct actor *peer;
	struct bus_window window;
	struct tp_local_cq cq;
	struct tp_local_queue qp;
	struct tp_local_queue srq;
	struct tp_local_cq bystander_cq;
	struct tp_local_queue bystander;
};

struct scene {
	struct actor actors[2];
	u8 type;
	u8 options;
};

extern struct scene scene;

/* Does a step whose action is SCENE_ACTIONS or more. */
typedef void scene_act_fn(struct actor *actor, u8 action,
			  struct fuzz_input *step);

/* Plays an input, and checks that the bystanders have come to no harm. */
void scene_play(struct fuzz_input *in, scene_act_fn *act, u8 nr_actions);

/* The QP that takes what the peer sends. */
u32 scene_receiver(const struct actor *actor);
/* The way to the peer. */
struct weft_av scene_av(const struct actor *actor, u8 port);
/* The attributes that connect a QP or an EE context to @dest at the peer. */
struct weft_qp_attr scene_attr(const struct actor *actor, u32 dest);
/* A length at one of the boundaries of packets, extents and regions. */
u32 scene_length(struct fuzz_input *step);

#endif /* FUZZ_SCENE_H */
