/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The traps or reports seen lately, whose senders may repeat them. */
#ifndef MANAGERS_RECENT_H
#define MANAGERS_RECENT_H

#include <iba/mad.h>

#define MGR_RECENT 256
#define MGR_RECENT_SECONDS 30

/* Starts as zeros. */
struct mgr_recent {
	struct {
		u64 digest;
		u64 until;
	} seen[MGR_RECENT];
	unsigned int next;
};

/* Notes @mad, and tells whether the same came from @lid a moment ago. */
bool mgr_is_repeat(struct mgr_recent *recent, u64 now, u16 lid,
		   const struct iba_mad *mad);

/* Undoes the mgr_is_repeat() that has just returned false. */
static inline void mgr_forget_latest(struct mgr_recent *recent)
{
	recent->seen[--recent->next % MGR_RECENT].until = 0;
}

#endif /* MANAGERS_RECENT_H */
