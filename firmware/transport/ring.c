// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Checks where the host has put a ring, and moves rings. */

#include <stdlib.h>

#include "transport/ring.h"

int tp_ring_load_pages(const struct bus_memory *bus,
		       const struct weft_dma_inline *first,
		       struct tp_region **region)
{
	struct tp_region *pages;
	int err = tp_region_load(bus, first, &pages);

	if (err)
		return err;
	for (u32 i = 0; i < pages->nr_extents; i++) {
		const struct tp_extent *extent = &pages->extents[i];

		if (((uintptr_t)extent->ptr | extent->length) %
		    WEFT_PAGE_SIZE) {
			tp_region_free(pages);
			return -EINVAL;
		}
	}
	*region = pages;
	return 0;
}

int tp_ring_init(struct tp_ring *ring, struct tp_region *region,
		 const struct weft_ring *layout,
		 const struct tp_ring_rules *rules)
{
	u32 offset = le32_to_cpu(layout->offset);

	if (layout->log_depth > rules->log_max_depth ||
	    layout->log_stride < rules->min_log_stride ||
	    layout->log_stride > rules->max_log_stride ||
	    offset % BIT(layout->log_stride) ||
	    offset + BIT_ULL(layout->log_depth + layout->log_stride) >
		    region->length)
		return -EINVAL;

	*ring = (struct tp_ring){
		.region = region,
		.offset = offset,
		.depth = BIT(layout->log_depth),
		.log_stride = layout->log_stride,
	};
	return 0;
}

noinline void *tp_ring_search(struct tp_ring *ring, u32 n)
{
	u64 slot = n & (ring->depth - 1);
	struct tp_cursor cursor;

	tp_region_seek(ring->region, ring->offset + (slot << ring->log_stride),
		       &cursor);
	ring->first = n;
	ring->count = min(ring->depth - slot, cursor.run >> ring->log_stride);
	ring->ptr = cursor.ptr;
	return cursor.ptr;
}

void *tp_ring_record(struct tp_region *region, __le32 offset, u32 size)
{
	struct tp_cursor cursor;

	if (le32_to_cpu(offset) % size || le32_to_cpu(offset) >= region->length)
		return NULL;
	tp_region_seek(region, le32_to_cpu(offset), &cursor);
	return cursor.ptr;
}

int tp_ring_buffer_load(struct tp_ring_buffer *buffer,
			const struct bus_memory *bus,
			const struct weft_ring_buffer *layout,
			const struct tp_ring_rules *rules)
{
	struct tp_region *region;
	int err = tp_ring_load_pages(bus, &layout->buffer, &region);

	if (err)
		return err;
	buffer->record =
		tp_ring_record(region, layout->record, rules->record_size);
	if (!buffer->record ||
	    tp_ring_init(&buffer->ring, region, &layout->ring, rules)) {
		tp_region_free(region);
		return -EINVAL;
	}
	buffer->region = region;
	return 0;
}

int tp_ring_buffer_resize(struct tp_ring_buffer *buffer,
			  const struct bus_memory *bus,
			  const struct weft_ring_buffer *layout,
			  const struct tp_ring_rules *rules, u32 first, u32 end)
{
	struct tp_ring *old = &buffer->ring;
	struct tp_ring_buffer new;
	int err = tp_ring_buffer_load(&new, bus, layout, rules);

	if (err)
		return err;
	if (new.ring.log_stride != old->log_stride ||
	    end - first > min(new.ring.depth, old->depth)) {
		tp_region_free(new.region);
		return -EINVAL;
	}

	for (u32 n = first; n != end; n++)
		memmove(tp_ring_entry(&new.ring, n), tp_ring_entry(old, n),
			BIT(old->log_stride));
	memmove(new.record, buffer->record, rules->record_size);
	tp_region_free(buffer->region);
	*buffer = new;
	return 0;
}
