/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The data path's lock. It gives the processor away when it has spun for a
 * while, because the firmware may well have preempted the holder.
 */
#ifndef WEFT_LOCK_H
#define WEFT_LOCK_H

#include <sched.h>

#include <iba/types.h>

#define WEFT_LOCK_SPINS 1024

/* All zeros is a free lock. */
struct weft_lock {
	bool held;
	bool unused; /* the program promised to use one thread at a time */
};

static inline void weft_lock(struct weft_lock *lock)
{
	if (lock->unused)
		return;

	while (unlikely(__atomic_test_and_set(&lock->held, __ATOMIC_ACQUIRE))) {
		for (unsigned int spins = 1; READ_ONCE(lock->held); spins++) {
			if (!(spins % WEFT_LOCK_SPINS))
				sched_yield();
		}
	}
}

static inline void weft_unlock(struct weft_lock *lock)
{
	/* Pairs with the test-and-set above. */
	smp_store_release(&lock->held, false);
}

#endif /* WEFT_LOCK_H */
