// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Reads the host's lists of extents, and finds places in them. */

#include <stdlib.h>

#include "transport/region.h"

struct loader {
	const struct bus_memory *bus;
	struct tp_region *region;
	u32 allowed; /* extents that may still be listed */
};

static int make_room(struct loader *loader, u32 count)
{
	struct tp_region *region = loader->region;
	u32 used = region ? region->nr_extents : 0;
	u32 had = region ? region->room : 0;
	u32 *quota = loader->bus->quota;
	u32 room = 2 * used + count;

	if (used + count <= had)
		return 0;
	if (quota && room - had > *quota)
		return -ENOMEM;

	region = realloc(region,
			 sizeof(*region) + room * sizeof(*region->extents));
	if (!region)
		return -ENOMEM;
	if (!had)
		*region = (struct tp_region){ .quota = quota };
	if (quota)
		*quota -= room - had;
	region->room = room;
	region->recent = region->extents;
	loader->region = region;
	return 0;
}

void tp_region_free(struct tp_region *region)
{
	if (region && region->quota)
		*region->quota += region->room;
	free(region);
}

static void append(struct tp_region *region, u8 *ptr, u64 length)
{
	struct tp_extent *end = region->extents + region->nr_extents;

	if (region->nr_extents && end[-1].ptr + end[-1].length == ptr) {
		end[-1].length += length;
	} else {
		*end = (struct tp_extent){ ptr, region->length, length };
		region->nr_extents++;
	}
	region->length += length;
}

struct tp_region *tp_region_wrap(u8 *ptr, u64 length)
{
	struct tp_region *region =
		calloc(1, sizeof(*region) + sizeof(*region->extents));

	if (!region)
		return NULL;
	region->recent = region->extents;
	append(region, ptr, length);
	return region;
}

static int add_extents(struct loader *loader, const struct weft_extent *extents,
		       u32 count)
{
	int err;

	if (!count || count > loader->allowed)
		return -EINVAL;
	loader->allowed -= count;
	err = make_room(loader, count);
	if (err)
		return err;

	for (u32 i = 0; i < count; i++) {
		struct weft_extent extent;
		u64 length;
		u8 *ptr;

		tp_snapshot(&extent, &extents[i], sizeof(extent));
		length = le64_to_cpu(extent.length);
		ptr = bus_ptr(loader->bus, le64_to_cpu(extent.addr), length);
		if (!ptr || !length || length > ~loader->region->length)
			return -EINVAL;
		append(loader->region, ptr, length);
	}
	return 0;
}

/* Adds the block at *@addr, and stores the address of the next. */
static int add_block(struct loader *loader, u64 *addr)
{
	const struct weft_dma_block *block;
	struct weft_dma_list list;
	u32 count;

	block = bus_ptr(loader->bus, *addr, sizeof(list));
	if (!block || *addr % sizeof(u64))
		return -EINVAL;
	tp_snapshot(&list, &block->list, sizeof(list));
	count = le32_to_cpu(list.count);
	if (count > WEFT_BLOCK_EXTENTS ||
	    !bus_ptr(loader->bus, *addr,
		     sizeof(list) + count * sizeof(*block->extents)))
		return -EINVAL;

	*addr = le64_to_cpu(list.next);
	return add_extents(loader, block->extents, count);
}

/* Follows the chain after its first block, which gave @err. */
static int finish(struct loader *loader, int err, u64 next,
		  struct tp_region **region)
{
	while (!err && next)
		err = add_block(loader, &next);
	if (err)
		tp_region_free(loader->region);
	else
		*region = loader->region;
	return err;
}

int tp_region_load(const struct bus_memory *bus,
		   const struct weft_dma_inline *first,
		   struct tp_region **region)
{
	struct loader loader = { .bus = bus, .allowed = WEFT_MAX_EXTENTS };
	u32 count = le32_to_cpu(first->list.count);

	if (count > WEFT_INLINE_EXTENTS)
		return -EINVAL;
	return finish(&loader, add_extents(&loader, first->extents, count),
		      le64_to_cpu(first->list.next), region);
}

int tp_region_fetch(const struct bus_memory *bus, u64 addr, u32 max_extents,
		    struct tp_region **region)
{
	struct loader loader = { .bus = bus, .allowed = max_extents };
	int err = add_block(&loader, &addr);

	return finish(&loader, err, addr, region);
}

noinline const struct tp_extent *tp_region_search(struct tp_region *region,
						  u64 offset)
{
	u32 low = 0, high = region->nr_extents;

	while (high - low > 1) {
		u32 middle = low + (high - low) / 2;

		if (region->extents[middle].start <= offset)
			low = middle;
		else
			high = middle;
	}
	region->recent = &region->extents[low];
	return region->recent;
}
