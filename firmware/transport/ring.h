/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Rings and their records, in the host's memory. */
#ifndef TRANSPORT_RING_H
#define TRANSPORT_RING_H

#include <weft/cmd.h>

#include "transport/region.h"

struct tp_ring {
	struct tp_region *region;
	u32 offset;
	u32 depth; /* 0 if there is no ring */
	u8 log_stride;

	/* Entries that lie together, from the one that was last searched for. */
	u32 first;
	u32 count;
	u8 *ptr;
};

/* What a kind of ring may look like. */
struct tp_ring_rules {
	u8 log_max_depth;
	u8 min_log_stride;
	u8 max_log_stride;
	u8 record_size;
};

/* A buffer that holds just one ring and its record. */
struct tp_ring_buffer {
	struct tp_region *region; /* to be released with tp_region_free() */
	struct tp_ring ring;
	void *record;
};

/* As tp_region_load(), for whole pages, which no entry or record straddles. */
int tp_ring_load_pages(const struct bus_memory *bus,
		       const struct weft_dma_inline *first,
		       struct tp_region **region);

/* Returns 0 or -EINVAL. */
int tp_ring_init(struct tp_ring *ring, struct tp_region *region,
		 const struct weft_ring *layout,
		 const struct tp_ring_rules *rules);

/* NULL if the record is out of place. */
void *tp_ring_record(struct tp_region *region, __le32 offset, u32 size);

int tp_ring_buffer_load(struct tp_ring_buffer *buffer,
			const struct bus_memory *bus,
			const struct weft_ring_buffer *layout,
			const struct tp_ring_rules *rules);

/* Moves @buffer to @layout, with its record and entries @first to @end - 1. */
int tp_ring_buffer_resize(struct tp_ring_buffer *buffer,
			  const struct bus_memory *bus,
			  const struct weft_ring_buffer *layout,
			  const struct tp_ring_rules *rules, u32 first,
			  u32 end);

/* For tp_ring_entry() alone. */
void *tp_ring_search(struct tp_ring *ring, u32 n);

static inline void *tp_ring_entry(struct tp_ring *ring, u32 n)
{
	u32 index = n - ring->first;

	if (unlikely(index >= ring->count))
		return tp_ring_search(ring, n);
	return ring->ptr + ((size_t)index << ring->log_stride);
}

/* Reads a count that the host stores with release order. */
static inline u32 tp_ring_count(const __le32 *count)
{
	/* The entries that it covers are read after it. */
	return le32_to_cpu(smp_load_acquire(count));
}

#endif /* TRANSPORT_RING_H */
