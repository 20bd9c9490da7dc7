// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Real-time priority for half of a CPU. */
#include "os/priority.h"

#include <sched.h>
#include <time.h>

/* A review is a system call. */
#define REVIEW_NS (2 * NSEC_PER_MSEC)
/* It lets the loop run for twice as long without a break. */
#define MAX_CREDIT_NS ((s64)(10 * NSEC_PER_MSEC))

static int set_raised(struct priority *priority, bool raised)
{
	const struct sched_param param = { .sched_priority = raised };
	int policy = raised ? SCHED_FIFO : SCHED_OTHER;

	if (sched_setscheduler(0, policy | SCHED_RESET_ON_FORK, &param))
		return -errno;
	priority->raised = raised;
	return 0;
}

static void review(struct priority *priority)
{
	struct sched *sched = &priority->loop->sched;
	u64 used = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
	s64 credit = priority->credit_ns +
		     (s64)(sched->now - priority->reviewed_at) / 2 -
		     (s64)(used - priority->used_ns);

	priority->credit_ns = max(min(credit, MAX_CREDIT_NS), -MAX_CREDIT_NS);
	priority->reviewed_at = sched->now;
	priority->used_ns = used;
	if (priority->raised != (credit > 0))
		set_raised(priority, credit > 0);
	/* If it falls asleep meanwhile, the next wake-up must be prompt. */
	if (!priority->raised)
		timer_start(sched, &priority->recovery, REVIEW_NS);
}

static void recover(struct timer *timer)
{
	review(container_of(timer, struct priority, recovery));
}

static bool watch_use(struct loop_poller *poller)
{
	struct priority *priority =
		container_of(poller, struct priority, poller);

	if (priority->loop->sched.now - priority->reviewed_at > REVIEW_NS)
		review(priority);
	return false;
}

static bool may_sleep(struct loop_poller *poller)
{
	return true;
}

int priority_raise(struct priority *priority, struct loop *loop)
{
	int err;

	*priority = (struct priority){
		.loop = loop,
		.poller = { .poll = watch_use, .sleep = may_sleep },
		.reviewed_at = loop->sched.now,
		.used_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID),
		.credit_ns = MAX_CREDIT_NS,
	};
	timer_init(&priority->recovery, recover);
	err = set_raised(priority, true);
	if (!err)
		loop_add_poller(loop, &priority->poller);
	return err;
}
