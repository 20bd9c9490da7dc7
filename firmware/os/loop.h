/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The process's event loop: descriptors, polled memory, timers and tasks. */
#ifndef OS_LOOP_H
#define OS_LOOP_H

#include <sys/epoll.h>

#include "base/sched.h"
#include "os/linger.h"

#define LOOP_BATCH 32

/* A descriptor to wait for. Events are epoll's, and level-triggered. */
struct loop_watch {
	int fd;
	void (*fn)(struct loop_watch *watch, u32 events);
};

/* A source of work that has to be polled, such as doorbells in memory. */
struct loop_poller {
	struct list node;
	/* Does a bounded amount of work, and tells whether there was any. */
	bool (*poll)(struct loop_poller *poller);
	/*
	 * Asks for a descriptor's event when there is new work. Returns false
	 * if work came in the meantime.
	 */
	bool (*sleep)(struct loop_poller *poller);
};

/* Runs a loop on a virtual clock, which starts at 0. */
struct loop_driver {
	/* Does the next thing: it calls the pollers and loop_serve() itself. */
	int (*step)(struct loop_driver *driver);
	u64 epoch; /* the time of day at its 0 */
};

struct loop {
	struct loop_driver *driver; /* NULL in real time */
	struct sched sched;
	u64 spin_ns; /* how long to go on polling after the last work */
	struct lingering linger; /* and after that */
	bool stopped;
	bool simulating;
	u64 lead; /* of sched.now over loop_clock(), since a simulation */

	int epoll_fd;
	int alarm_fd; /* epoll's own timeout is in milliseconds */
	u64 alarm_at;
	struct list pollers;
	struct epoll_event batch[LOOP_BATCH]; /* being dispatched */
	int batch_len;
};

u64 clock_read_ns(clockid_t clock);
/* The clock that drives loop->sched, in nanoseconds. */
u64 loop_clock(void);

int loop_init(struct loop *loop);
void loop_destroy(struct loop *loop);

/* Ignores SIGPIPE, and returns a signalfd for SIGINT, SIGTERM and SIGHUP. */
int loop_open_signals(void);

/* The caller fills in @watch, and closes the descriptor after loop_del(). */
int loop_add(struct loop *loop, struct loop_watch *watch, u32 events);
int loop_modify(struct loop *loop, struct loop_watch *watch, u32 events);
/* Any callback may delete, and then free, any watch. */
void loop_del(struct loop *loop, struct loop_watch *watch);
/* Also closes the descriptor, and leaves -1, for which it does nothing. */
void loop_close(struct loop *loop, struct loop_watch *watch);

/* Of the callbacks, only those of watches and timers may delete a poller. */
void loop_add_poller(struct loop *loop, struct loop_poller *poller);
void loop_del_poller(struct loop_poller *poller);

/* While this is on, time leaps from timer to timer. Descriptors are served. */
void loop_simulate(struct loop *loop, bool on);

/* The time of day, in nanoseconds. */
u64 loop_wall_clock(const struct loop *loop);

/*
 * For a driver: serves the descriptors, and leaves the clock alone. Waits for
 * @timeout milliseconds, or -1. Returns their number or a negative errno.
 */
int loop_serve(struct loop *loop, int timeout);

/* Runs until loop_stop(). May be called again afterwards. */
int loop_run(struct loop *loop);

static inline void loop_stop(struct loop *loop)
{
	loop->stopped = true;
}

#endif /* OS_LOOP_H */
