// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The process's event loop: descriptors, polled memory, timers and tasks. */
#include "os/loop.h"

#include <signal.h>
#include <sys/signalfd.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

/* A busy loop spends a system call on its descriptors only this often. */
#define LOOP_CHECK_NS (100 * NSEC_PER_USEC)

/* A simulation looks at them after about a millisecond. */
#define LOOP_LEAPS 256

u64 clock_read_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

u64 loop_clock(void)
{
	return clock_read_ns(CLOCK_MONOTONIC);
}

u64 loop_wall_clock(const struct loop *loop)
{
	if (loop->driver)
		return loop->driver->epoch + loop->sched.now;
	return clock_read_ns(CLOCK_REALTIME);
}

int loop_init(struct loop *loop)
{
	struct epoll_event alarm = { .events = EPOLLIN | EPOLLET };
	int err;

	*loop = (struct loop){};
	sched_init(&loop->sched, loop_clock());
	list_init(&loop->pollers);
	loop->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (loop->epoll_fd < 0)
		return -errno;
	loop->alarm_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	if (loop->alarm_fd >= 0 &&
	    !epoll_ctl(loop->epoll_fd, EPOLL_CTL_ADD, loop->alarm_fd, &alarm))
		return 0;
	err = -errno;
	loop_destroy(loop);
	return err;
}

void loop_destroy(struct loop *loop)
{
	if (loop->alarm_fd >= 0)
		close(loop->alarm_fd);
	close(loop->epoll_fd);
}

int loop_open_signals(void)
{
	sigset_t set;
	int fd;

	sigemptyset(&set);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	sigaddset(&set, SIGHUP);
	if (signal(SIGPIPE, SIG_IGN) == SIG_ERR ||
	    sigprocmask(SIG_BLOCK, &set, NULL))
		return -errno;
	fd = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

static int loop_ctl(struct loop *loop, int op, struct loop_watch *watch,
		    u32 events)
{
	struct epoll_event event = { .events = events, .data.ptr = watch };

	return epoll_ctl(loop->epoll_fd, op, watch->fd, &event) ? -errno : 0;
}

int loop_add(struct loop *loop, struct loop_watch *watch, u32 events)
{
	return loop_ctl(loop, EPOLL_CTL_ADD, watch, events);
}

int loop_modify(struct loop *loop, struct loop_watch *watch, u32 events)
{
	return loop_ctl(loop, EPOLL_CTL_MOD, watch, events);
}

void loop_del(struct loop *loop, struct loop_watch *watch)
{
	loop_ctl(loop, EPOLL_CTL_DEL, watch, 0);
	for (int i = 0; i < loop->batch_len; i++)
		if (loop->batch[i].data.ptr == watch)
			loop->batch[i].data.ptr = NULL;
}

void loop_close(struct loop *loop, struct loop_watch *watch)
{
	if (watch->fd < 0)
		return;
	loop_del(loop, watch);
	close(watch->fd);
	watch->fd = -1;
}

void loop_add_poller(struct loop *loop, struct loop_poller *poller)
{
	list_add_tail(&poller->node, &loop->pollers);
}

void loop_del_poller(struct loop_poller *poller)
{
	list_del(&poller->node);
}

static bool loop_poll(struct loop *loop)
{
	struct loop_poller *poller;
	bool worked = false;

	list_for_each_entry(poller, &loop->pollers, node)
		worked |= poller->poll(poller);
	return worked;
}

static bool loop_may_sleep(struct loop *loop)
{
	struct loop_poller *poller;

	if (sched_next(&loop->sched) <= loop->sched.now ||
	    linger_goes_on(&loop->linger, loop->sched.now))
		return false;
	list_for_each_entry(poller, &loop->pollers, node)
		if (!poller->sleep(poller))
			return false;
	/* A poller may have stopped the loop, and nothing would wake it. */
	return !loop->stopped;
}

static u64 loop_now(const struct loop *loop)
{
	return loop->simulating ? loop->sched.now : loop_clock() + loop->lead;
}

void loop_simulate(struct loop *loop, bool on)
{
	loop->lead = loop->sched.now - loop_clock();
	loop->alarm_at = 0;
	loop->simulating = on;
}

/* Returns whether no timer and no task is left. */
static bool loop_leap(struct loop *loop)
{
	for (int i = 0; i < LOOP_LEAPS && loop->simulating; i++) {
		u64 next = sched_next(&loop->sched);

		if (next == SCHED_NEVER)
			return true;
		sched_run(&loop->sched, next);
	}
	return false;
}

/* One that rings too early stays: that is cheaper than to move it each time. */
static void loop_set_alarm(struct loop *loop, u64 at)
{
	u64 real = at - loop->lead;
	const struct itimerspec alarm = {
		.it_value = { .tv_sec = (time_t)(real / NSEC_PER_SEC),
			      .tv_nsec = (long)(real % NSEC_PER_SEC) },
	};

	if (at == SCHED_NEVER ||
	    (loop->alarm_at > loop->sched.now && loop->alarm_at <= at))
		return;
	timerfd_settime(loop->alarm_fd, TFD_TIMER_ABSTIME, &alarm, NULL);
	loop->alarm_at = at;
}

int loop_serve(struct loop *loop, int timeout)
{
	int count =
		epoll_wait(loop->epoll_fd, loop->batch, LOOP_BATCH, timeout);

	if (count < 0 && errno != EINTR)
		return -errno;

	/* Callbacks start timers, so time has to move on before they run. */
	loop->batch_len = count;
	if (!loop->driver)
		sched_run(&loop->sched, loop_now(loop));
	for (int i = 0; i < count; i++) {
		struct loop_watch *watch = loop->batch[i].data.ptr;

		if (watch)
			watch->fn(watch, loop->batch[i].events);
	}
	loop->batch_len = 0;
	return max(count, 0);
}

/* With @sleep it waits for a descriptor, or for the alarm. */
static int loop_wait(struct loop *loop, bool sleep)
{
	return min(loop_serve(loop, sleep ? -1 : 0), 0);
}

int loop_run(struct loop *loop)
{
	struct sched *sched = &loop->sched;
	u64 spin_until = 0, check_at = 0;
	int err = 0;

	while (loop->driver && !loop->stopped && !err)
		err = loop->driver->step(loop->driver);
	if (!loop->driver)
		sched_run(sched, loop_now(loop));
	while (!loop->stopped && !err) {
		if (loop_poll(loop)) {
			spin_until = sched->now + loop->spin_ns;
			linger_note_work(&loop->linger);
		}

		if (unlikely(loop->simulating)) {
			err = loop_wait(loop, loop_leap(loop));
		} else if (sched->now >= spin_until && loop_may_sleep(loop)) {
			loop_set_alarm(loop,
				       max(sched_next(sched), sched->now));
			err = loop_wait(loop, true);
			check_at = sched->now + LOOP_CHECK_NS;
		} else if (sched->now >= check_at) {
			err = loop_wait(loop, false);
			check_at = sched->now + LOOP_CHECK_NS;
		} else {
			sched_run(sched, loop_now(loop));
		}
	}
	loop->stopped = false;
	return err;
}
