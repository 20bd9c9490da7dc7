/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A hunt tries schedules of faults. Each try is a `weft run` of its own, with
 * the words that will replay it.
 */
#ifndef CLI_HUNT_HUNT_H
#define CLI_HUNT_HUNT_H

#include <sched.h>

#include "cli/run/options.h"
#include "hosts/client.h"

#define SCHEDULE_MAX_FAULTS 4
#define FAULT_LINE 512

/* A seed and its faults, each of which is a line of a scenario. */
struct schedule {
	u64 seed;
	u32 nr_faults;
	char faults[SCHEDULE_MAX_FAULTS][FAULT_LINE];
};

struct outcome {
	struct schedule schedule;
	json_t *report; /* of `weft run` */
	int status;
	int output_fd; /* a file with both of its outputs */
};

struct hunt {
	const struct cli_args *args;
	struct host_input input; /* for every try */
	struct run_options run; /* every try also plays its scenario */
	u32 kinds; /* a bit for each kind of fault that is tried */
	cpu_set_t cpus;
	u32 nr_workers; /* one for each of those */
	json_t *passing; /* the report of the run with no fault */

	const char *stage; /* for the progress line, or NULL for none */
};

/* Exits if @list, of --faults, names no kinds. It may be NULL. */
u32 schedule_choose_kinds(const char *list);
/* The faults of a try follow from its seed and the passing run's traffic. */
void schedule_make(const struct hunt *hunt, u64 seed,
		   struct schedule *schedule);
void schedule_print(const struct hunt *hunt, const struct schedule *schedule,
		    FILE *out);

/* A series of tries. @make fills in the schedule of the one with @index. */
struct series {
	u64 count;
	void (*make)(const struct hunt *hunt, const struct series *series,
		     u64 index, struct schedule *schedule);
	const struct schedule *from;
	bool keep_any; /* the first outcome, whether it passes or not */
};

/*
 * Runs the series on all workers. Returns how many passed before the first
 * that failed, whose @outcome is then set; or -1 after saying what went wrong.
 */
s64 tries_run(struct hunt *hunt, const struct series *series,
	      struct outcome *outcome);
void outcome_free(struct outcome *outcome);

/*
 * The words of `weft run` for the hunt's options, and then @more. Options that
 * are only for looking at a failure are left out unless @replay. To be freed.
 */
char **hunt_words(const struct hunt *hunt, const char *const *more,
		  bool replay);

#endif /* CLI_HUNT_HUNT_H */
