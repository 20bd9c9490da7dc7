/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Allows a burst of things to happen in each period. */
#ifndef BASE_RATE_LIMIT_H
#define BASE_RATE_LIMIT_H

#include <iba/types.h>

/* Starts as zeros. */
struct rate_limit {
	u64 period_end;
	u32 used;
};

static inline bool rate_limit_allows(struct rate_limit *limit, u64 now,
				     u32 burst, u64 period)
{
	if (now >= limit->period_end)
		*limit = (struct rate_limit){ .period_end = now + period };
	if (limit->used >= burst)
		return false;
	limit->used++;
	return true;
}

#endif /* BASE_RATE_LIMIT_H */
