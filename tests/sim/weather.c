// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Chooses the faults of a run. */

#include "sim/sim.h"

/* Each can cost two retries, in the requests and in the responses. */
#define GENTLE_STRIKES 3

static const char *const cables[] = {
	"h0:1", "h1:1", "h2:1", "s0:4", "h0:2", "h1:2", "h2:2",
};

#define PRIMARY_CABLES 4

static void add_fault(struct fault_spec spec)
{
	u32 choices = sim.migrates ? ARRAY_SIZE(cables) : PRIMARY_CABLES;

	bed_fault(cables[sim_below(choices)], spec);
}

/* These lose nothing, and take less time than any timeout. */
static void add_harmless_fault(void)
{
	struct fault_spec spec = { .rate = (1 + sim_below(30)) / 100.0 };

	spec.kind = sim_one_in(2) ? FAULT_DUPLICATE : FAULT_DELAY;
	if (spec.kind == FAULT_DELAY)
		spec.time = (1 + sim_below(200)) * NSEC_PER_USEC;
	add_fault(spec);
}

static struct fault_spec choose_loss(void)
{
	static const enum fault_kind kinds[] = { FAULT_DROP, FAULT_CORRUPT,
						 FAULT_CORRUPT_ICRC,
						 FAULT_REORDER };
	struct fault_spec spec = { .kind = kinds[sim_below(ARRAY_SIZE(kinds))] };

	spec.direction = sim_below(3);
	if (spec.kind == FAULT_REORDER)
		spec.time = NSEC_PER_USEC << sim_below(16);
	return spec;
}

static void add_gentle_faults(void)
{
	for (u32 n = 1 + sim_below(GENTLE_STRIKES); n; n--) {
		struct fault_spec spec = choose_loss();

		spec.skip = sim_below(60);
		spec.count = 1;
		add_fault(spec);
	}
}

static void add_rough_faults(void)
{
	for (u32 n = 1 + sim_below(4); n; n--) {
		struct fault_spec spec = choose_loss();

		spec.rate = (1 + sim_below(sim_one_in(4) ? 60 : 10)) / 100.0;
		if (sim_one_in(5)) {
			spec = (struct fault_spec){ .kind = FAULT_FLAP };
			spec.time = NSEC_PER_MSEC << sim_below(9);
			spec.up_time = NSEC_PER_MSEC << sim_below(6);
			spec.count = 1 + sim_below(5);
		} else if (sim_one_in(8)) {
			spec = (struct fault_spec){ .kind = FAULT_STALL };
			spec.time = NSEC_PER_MSEC << sim_below(9);
		}
		add_fault(spec);
	}
}

void sim_add_faults(void)
{
	if (sim.weather == CALM)
		return;

	for (u32 n = sim_below(3); n; n--)
		add_harmless_fault();
	if (sim.weather == GENTLE)
		add_gentle_faults();
	else
		add_rough_faults();

	/* From some packet on, a primary path is gone for good. */
	if (sim.migrates) {
		struct fault_spec cut = { .skip = sim_below(80) };

		bed_fault(cables[sim_below(SIM_HOSTS)], cut);
	}
}
