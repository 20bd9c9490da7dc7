/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Flows by pattern, and from a file. What fails leaves a line in fabric->error. */
#ifndef LOAD_PLAN_H
#define LOAD_PLAN_H

#include "load/load.h"

#define LOAD_FILE_HEADER "weft-flows"
#define LOAD_FILE_VERSION 1

enum load_pattern {
	LOAD_FLOW, /* from the first host to the second */
	LOAD_INCAST,
	LOAD_ALL_TO_ALL,
	LOAD_SHIFT,
	LOAD_PERMUTATION,
};

struct load_plan {
	enum load_pattern pattern;
	const char *hosts; /* a count, names with commas, or NULL for all */
	const char *from; /* of one flow */
	const char *to; /* and of an incast */
	u64 distance; /* of a shift */
	u64 seed; /* of a permutation */
};

int load_add_pattern(struct load *load, const struct load_plan *plan);

/* @name is for messages. */
int load_add_file(struct load *load, const char *name, struct span text);

/* Reads the value of "size", "start", "sl" or "rate". */
int load_set_option(struct fabric *fabric, struct load_options *options,
		    struct span name, struct span value);

#endif /* LOAD_PLAN_H */
