// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Tests of the events that a port's changes raise. */
#include <kunit/test.h>

#include "port.h"

struct weft_port_pair {
	struct weft_port_state old;
	struct weft_port_state new;
};

static int weft_port_test_init(struct kunit *test)
{
	test->priv =
		kunit_kzalloc(test, sizeof(struct weft_port_pair), GFP_KERNEL);
	return test->priv ? 0 : -ENOMEM;
}

/* Returns the events of the changes made since the last call. */
static unsigned long weft_take_changes(struct weft_port_pair *pair)
{
	unsigned long events = weft_port_changes(&pair->old, &pair->new);

	pair->old = pair->new;
	return events;
}

static void only_entering_and_leaving_active_are_events(struct kunit *test)
{
	static const struct {
		u8 state;
		unsigned long events;
	} steps[] = {
		{ IBA_PORT_DOWN, 0 },
		{ IBA_PORT_INIT, 0 },
		{ IBA_PORT_ARMED, 0 },
		{ IBA_PORT_DOWN, 0 },
		{ IBA_PORT_ARMED, 0 },
		{ IBA_PORT_ACTIVE, BIT(IB_EVENT_PORT_ACTIVE) },
		{ IBA_PORT_ACTIVE, 0 },
		/* The link flapped faster than the driver looked. */
		{ IBA_PORT_INIT, BIT(IB_EVENT_PORT_ERR) },
		{ IBA_PORT_ACTIVE, BIT(IB_EVENT_PORT_ACTIVE) },
		{ IBA_PORT_DOWN, BIT(IB_EVENT_PORT_ERR) },
	};
	struct weft_port_pair *pair = test->priv;

	for (unsigned int i = 0; i < ARRAY_SIZE(steps); i++) {
		pair->new.status.state = steps[i].state;
		KUNIT_EXPECT_EQ(test, weft_take_changes(pair), steps[i].events);
	}
}

static void each_setting_has_its_event(struct kunit *test)
{
	struct weft_port_pair *pair = test->priv;
	struct weft_port_state *state = &pair->new;

	state->config.lid = 4;
	KUNIT_EXPECT_EQ(test, weft_take_changes(pair),
			BIT(IB_EVENT_LID_CHANGE));
	state->config.lmc = 2;
	KUNIT_EXPECT_EQ(test, weft_take_changes(pair),
			BIT(IB_EVENT_LID_CHANGE));
	state->config.sm_lid = 1;
	KUNIT_EXPECT_EQ(test, weft_take_changes(pair), BIT(IB_EVENT_SM_CHANGE));
	state->config.sm_sl = 1;
	KUNIT_EXPECT_EQ(test, weft_take_changes(pair), BIT(IB_EVENT_SM_CHANGE));
	state->config.gid_prefix = 1;
	KUNIT_EXPECT_EQ(test, weft_take_changes(pair),
			BIT(IB_EVENT_GID_CHANGE));
	state->guids[WEFT_MAX_GUIDS - 1] = cpu_to_be64(1);
	KUNIT_EXPECT_EQ(test, weft_take_changes(pair),
			BIT(IB_EVENT_GID_CHANGE));
	state->pkeys[WEFT_MAX_PKEYS - 1] = cpu_to_be16(1);
	KUNIT_EXPECT_EQ(test, weft_take_changes(pair),
			BIT(IB_EVENT_PKEY_CHANGE));
	state->config.hoq_life = 3;
	KUNIT_EXPECT_EQ(test, weft_take_changes(pair), 0);
}

/* The verbs hand these on without a translation. */
static void codes_are_those_of_the_verbs(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, (int)IBA_PORT_ACTIVE, (int)IB_PORT_ACTIVE);
	KUNIT_EXPECT_EQ(test, (int)IBA_PHYS_LINK_UP,
			(int)IB_PORT_PHYS_STATE_LINK_UP);
	KUNIT_EXPECT_EQ(test, (int)IBA_MTU_4096, (int)IB_MTU_4096);
	KUNIT_EXPECT_EQ(test, (int)IBA_WIDTH_2X, (int)IB_WIDTH_2X);
	KUNIT_EXPECT_EQ(test, (int)IBA_WIDTH_12X, (int)IB_WIDTH_12X);
	KUNIT_EXPECT_EQ(test, (int)IBA_SPEED_FDR10, (int)IB_SPEED_FDR10);
	KUNIT_EXPECT_EQ(test, (int)IBA_SPEED_XDR, (int)IB_SPEED_XDR);
	KUNIT_EXPECT_EQ(test, IBA_CAP_CM, IB_PORT_CM_SUP);
	KUNIT_EXPECT_EQ(test, IBA_CAP2_XDR, IB_PORT_LINK_SPEED_XDR_SUP);
}

static struct kunit_case weft_port_cases[] = {
	KUNIT_CASE(only_entering_and_leaving_active_are_events),
	KUNIT_CASE(each_setting_has_its_event),
	KUNIT_CASE(codes_are_those_of_the_verbs),
	{}
};

static struct kunit_suite weft_port_suite = {
	.name = "weft_port",
	.init = weft_port_test_init,
	.test_cases = weft_port_cases,
};

kunit_test_suite(weft_port_suite);
