/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Scenarios: short verbs programs that print what they observe, so that the
 * transcripts of two devices can be compared. Each observation comes with the
 * value that the architecture calls for, and the first that differs ends the
 * scenario. Each runs in a process of its own, and so cleans nothing up.
 */
#ifndef TESTS_SCENARIO_H
#define TESTS_SCENARIO_H

#include <infiniband/verbs.h>
#include <stdio.h>
#include <stdlib.h>

#include <iba/types.h>

#define MAX_HOSTS 4

/* An open device, with one of its ports. */
struct host {
	char name; /* A, B... */
	struct ibv_context *context;
	struct ibv_pd *pd;
	u8 port;
	u8 gid_index;
	u16 lid;
	union ibv_gid gid;
	bool ethernet;
};

#define SCENARIO(name)                                            \
	static void name(void);                                   \
	static __attribute__((constructor)) void add_##name(void) \
	{                                                         \
		add_scenario(#name, name);                        \
	}                                                         \
	static void name(void)

void add_scenario(const char *name, void (*run)(void));
int run_scenarios(int argc, char **argv);

/* The n-th device of the command line, opened on first use. */
struct host *host(unsigned int n);
struct host host_port(struct host *card, u8 port);

void observe(const char *what, const char *got, const char *wanted);
void observe_number(const char *what, s64 got, s64 wanted);
__attribute__((noreturn)) void give_up(const char *what, int err);

#define WANT(value, wanted) observe_number(#value, value, wanted)
/* A verb that returns an object must fail in this way. */
#define WANT_REFUSAL(call, err) observe_number(#call, (call) ? 0 : errno, err)

/* Steps on the way, which are not in the transcript unless they fail. */
#define MUST(call)                                                   \
	do {                                                         \
		int result = (call);                                 \
		if (result)                                          \
			give_up(#call, result < 0 ? errno : result); \
	} while (0)
#define MADE(call)                             \
	({                                     \
		__auto_type made = (call);     \
		if (!made)                     \
			give_up(#call, errno); \
		made;                          \
	})

/* Waiting: for (u64 end = deadline(); !done() && before(end);) */
u64 now_ns(void);
u64 deadline(void);
bool before(u64 end);
bool readable(int fd);
/* Gives what should not happen the time to happen. */
void settle(void);

/* Runs the weft command, which must succeed. */
__printf(1, 2) void command_fabric(const char *format, ...);

#endif /* TESTS_SCENARIO_H */
