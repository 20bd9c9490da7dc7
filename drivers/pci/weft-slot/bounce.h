/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Copies of the buffers whose pages the card must not see. */
#ifndef WEFT_SLOT_BOUNCE_H
#define WEFT_SLOT_BOUNCE_H

#include <linux/dma-direction.h>
#include <linux/spinlock.h>

#include "window.h"

#define SLOT_BOUNCE_MIN_SHIFT 7
#define SLOT_BOUNCE_MAX_SHIFT 21
#define SLOT_BOUNCE_CLASSES (SLOT_BOUNCE_MAX_SHIFT - SLOT_BOUNCE_MIN_SHIFT + 1)
#define SLOT_BOUNCE_MAX_SIZE (1UL << SLOT_BOUNCE_MAX_SHIFT)

struct slot_bounce_buf;

/**
 * struct slot_bounce - A pool that grows on demand and stays mapped.
 * @win: Where its pages are.
 * @slabs: Its buffers' records, by bus page.
 * @lock: Guards what follows, and changes to @slabs and to a slab's pages.
 * @pages_left: How much further it may grow.
 * @classes: For each size of buffer, a power of two:
 * @classes.free: the free ones, of which the last used comes first;
 * @classes.used: how much of this size's addresses has been made into buffers.
 */
struct slot_bounce {
	struct slot_window *win;
	struct xarray slabs;
	spinlock_t lock; /* see above */
	unsigned long pages_left;
	struct {
		struct slot_bounce_buf *free;
		size_t used;
	} classes[SLOT_BOUNCE_CLASSES];
};

void slot_bounce_init(struct slot_bounce *pool, struct slot_window *win,
		      unsigned long max_pages);
void slot_bounce_destroy(struct slot_bounce *pool);

/* All that follow work in any context. */

static inline bool slot_is_bounced(dma_addr_t addr)
{
	return addr < SLOT_DIRECT_BASE;
}

dma_addr_t slot_bounce_map(struct slot_bounce *pool, phys_addr_t phys,
			   size_t size, bool keep_offset);
void slot_bounce_sync(struct slot_bounce *pool, dma_addr_t addr, size_t size,
		      enum dma_data_direction toward);
void slot_bounce_unmap(struct slot_bounce *pool, dma_addr_t addr);

#endif /* WEFT_SLOT_BOUNCE_H */
