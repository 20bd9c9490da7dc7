/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A buffer of the host's, as runs of memory in this process. */
#ifndef TRANSPORT_REGION_H
#define TRANSPORT_REGION_H

#include <weft/dma.h>

#include "base/bus.h"

struct tp_extent {
	u8 *ptr;
	u64 start; /* within the buffer */
	u64 length;
};

struct tp_region {
	u64 length;
	u32 nr_extents;
	u32 room; /* extents that it can hold, and has taken from @quota */
	u32 *quota;
	const struct tp_extent *recent; /* where the last search ended */
	struct tp_extent extents[];
};

/* A place in a region. It does not know the end: its maker checks the range. */
struct tp_cursor {
	u8 *ptr;
	u64 run; /* bytes that lie together from @ptr on */
	const struct tp_extent *next;
};

/*
 * Each reads a chain of extents, which starts in a command or at a bus address.
 * Returns 0, -EINVAL or -ENOMEM.
 */
int tp_region_load(const struct bus_memory *bus,
		   const struct weft_dma_inline *first,
		   struct tp_region **region);
int tp_region_fetch(const struct bus_memory *bus, u64 addr, u32 max_extents,
		    struct tp_region **region);
/* One of memory that is this process's own; or NULL. */
struct tp_region *tp_region_wrap(u8 *ptr, u64 length);
/* @region may be NULL. */
void tp_region_free(struct tp_region *region);

const struct tp_extent *tp_region_search(struct tp_region *region, u64 offset);

/* @offset is less than the region's length. */
static __always_inline void tp_region_seek(struct tp_region *region, u64 offset,
					   struct tp_cursor *cursor)
{
	const struct tp_extent *extent = region->recent;

	if (offset - extent->start >= extent->length)
		extent = tp_region_search(region, offset);
	offset -= extent->start;
	cursor->ptr = extent->ptr + offset;
	cursor->run = extent->length - offset;
	cursor->next = extent + 1;
}

/* Steps over the next run of at most *@len bytes, whose length it stores. */
static inline u8 *tp_cursor_take(struct tp_cursor *cursor, u32 *len)
{
	u8 *ptr;

	if (unlikely(!cursor->run)) {
		cursor->ptr = cursor->next->ptr;
		cursor->run = cursor->next->length;
		cursor->next++;
	}
	ptr = cursor->ptr;
	if (*len > cursor->run)
		*len = cursor->run;
	cursor->ptr += *len;
	cursor->run -= *len;
	return ptr;
}

/*
 * Copies what the host may be changing. The barrier keeps the compiler from
 * reading the original again in place of the copy that was checked.
 */
static inline void tp_snapshot(void *to, const void *from, size_t len)
{
	memcpy(to, from, len);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
}

#endif /* TRANSPORT_REGION_H */
