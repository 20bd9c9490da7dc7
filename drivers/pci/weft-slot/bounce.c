// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Copies of the buffers whose pages the card must not see.
 *
 * Each size of buffer has a region of bus addresses to itself, so an address
 * tells which buffer it is in. No record lies where the card can write.
 */
#include <linux/dma-mapping.h>
#include <linux/io.h>
#include <linux/mm.h>
#include <linux/slab.h>

#include "bounce.h"

/* The first region is left out, so that a null address is never valid. */
#define REGION_SIZE SZ_1G
static_assert((SLOT_BOUNCE_CLASSES + 1ULL) * REGION_SIZE <= SLOT_DIRECT_BASE);

struct slot_bounce_buf {
	dma_addr_t addr;
	union {
		phys_addr_t phys; /* of the original */
		struct slot_bounce_buf *next_free;
	};
	u32 size; /* of the copy */
	u16 offset; /* where the copy starts */
	bool mapped;
};

/* One page of small buffers, or one large buffer. */
struct bounce_slab {
	unsigned int nr_pages; /* a large buffer gets them as it needs them */
	struct slot_bounce_buf bufs[];
};

static size_t class_buf_size(unsigned int class)
{
	return 1UL << (class + SLOT_BOUNCE_MIN_SHIFT);
}

static size_t class_slab_size(unsigned int class)
{
	return max(class_buf_size(class), PAGE_SIZE);
}

static unsigned int class_of_addr(dma_addr_t addr)
{
	return addr / REGION_SIZE - 1;
}

static unsigned int class_of_size(size_t size)
{
	return max_t(int, order_base_2(size) - SLOT_BOUNCE_MIN_SHIFT, 0);
}

static dma_addr_t slab_start(dma_addr_t addr)
{
	return round_down(addr, class_slab_size(class_of_addr(addr)));
}

static struct bounce_slab *bounce_slab(struct slot_bounce *pool,
				       dma_addr_t addr)
{
	if (class_of_addr(addr) >= SLOT_BOUNCE_CLASSES)
		return NULL;
	return xa_load(&pool->slabs, PHYS_PFN(slab_start(addr)));
}

/* The buffer in use that @addr is in. There is none only by a driver's bug. */
static struct slot_bounce_buf *bounce_find(struct slot_bounce *pool,
					   dma_addr_t addr)
{
	struct bounce_slab *slab = bounce_slab(pool, addr);
	struct slot_bounce_buf *buf;

	if (WARN_ON_ONCE(!slab))
		return NULL;
	buf = &slab->bufs[(addr - slab_start(addr)) >>
			  (class_of_addr(addr) + SLOT_BOUNCE_MIN_SHIFT)];
	return WARN_ON_ONCE(!buf->mapped) ? NULL : buf;
}

static void bounce_push(struct slot_bounce *pool, struct slot_bounce_buf *buf)
{
	unsigned int class = class_of_addr(buf->addr);

	lockdep_assert_held(&pool->lock);
	buf->mapped = false;
	buf->next_free = pool->classes[class].free;
	pool->classes[class].free = buf;
}

static int bounce_add_slab(struct slot_bounce *pool, unsigned int class)
{
	unsigned int count = class_slab_size(class) / class_buf_size(class);
	size_t used = pool->classes[class].used;
	dma_addr_t addr = (class + 1ULL) * REGION_SIZE + used;
	struct bounce_slab *slab;

	lockdep_assert_held(&pool->lock);
	if (used == REGION_SIZE)
		return -ENOMEM;
	slab = kzalloc(struct_size(slab, bufs, count),
		       GFP_ATOMIC | __GFP_NOWARN);
	if (!slab)
		return -ENOMEM;
	if (xa_insert(&pool->slabs, PHYS_PFN(addr), slab,
		      GFP_ATOMIC | __GFP_NOWARN)) {
		kfree(slab);
		return -ENOMEM;
	}

	pool->classes[class].used += class_slab_size(class);
	while (count--) {
		slab->bufs[count].addr = addr + count * class_buf_size(class);
		bounce_push(pool, &slab->bufs[count]);
	}
	return 0;
}

/* Sees that there are pages under the first @size bytes of @buf. */
static int bounce_populate(struct slot_bounce *pool,
			   struct slot_bounce_buf *buf, size_t size)
{
	struct bounce_slab *slab = bounce_slab(pool, buf->addr);
	dma_addr_t start = slab_start(buf->addr);

	lockdep_assert_held(&pool->lock);
	while (slab->nr_pages < PFN_UP(size)) {
		if (!pool->pages_left ||
		    slot_window_add_page(pool->win,
					 start + PFN_PHYS(slab->nr_pages)))
			return -ENOMEM;
		slab->nr_pages++;
		pool->pages_left--;
	}
	return 0;
}

static struct slot_bounce_buf *bounce_alloc(struct slot_bounce *pool,
					    size_t size)
{
	unsigned int class = class_of_size(size);
	struct slot_bounce_buf *buf;

	lockdep_assert_held(&pool->lock);
	if (!pool->classes[class].free && bounce_add_slab(pool, class))
		return NULL;
	buf = pool->classes[class].free;
	if (bounce_populate(pool, buf, size))
		return NULL;
	pool->classes[class].free = buf->next_free;
	return buf;
}

static void bounce_copy(struct slot_bounce *pool, dma_addr_t addr,
			phys_addr_t phys, size_t size,
			enum dma_data_direction toward)
{
	void *original = phys_to_virt(phys);

	while (size) {
		size_t len = min(size, PAGE_SIZE - offset_in_page(addr));
		struct page *page = slot_window_page(pool->win, addr, true);
		void *copy = page_address(page) + offset_in_page(addr);

		if (toward == DMA_TO_DEVICE)
			memcpy(copy, original, len);
		else
			memcpy(original, copy, len);
		original += len;
		addr += len;
		size -= len;
	}
}

/**
 * slot_bounce_map() - Give the card a copy of a buffer.
 * @pool: The card's pool.
 * @phys: The buffer.
 * @size: Its size.
 * @keep_offset: Whether the copy must start at the same offset in its page, as
 *	those who build page lists from a scatterlist expect.
 *
 * The copy is made whatever the direction, so that bytes which the card does
 * not write come back as they were.
 *
 * Return: The copy's bus address, or DMA_MAPPING_ERROR.
 */
dma_addr_t slot_bounce_map(struct slot_bounce *pool, phys_addr_t phys,
			   size_t size, bool keep_offset)
{
	size_t offset = keep_offset ? offset_in_page(phys) : 0;
	struct slot_bounce_buf *buf;
	unsigned long flags;

	if (size > SLOT_BOUNCE_MAX_SIZE - offset)
		return DMA_MAPPING_ERROR;
	spin_lock_irqsave(&pool->lock, flags);
	buf = bounce_alloc(pool, keep_offset ? max(offset + size, PAGE_SIZE) :
					       max(size, 1UL));
	spin_unlock_irqrestore(&pool->lock, flags);
	if (!buf)
		return DMA_MAPPING_ERROR;

	buf->phys = phys;
	buf->offset = offset;
	buf->size = size;
	buf->mapped = true;
	bounce_copy(pool, buf->addr + offset, phys, size, DMA_TO_DEVICE);
	return buf->addr + offset;
}

/* Copies any part of a buffer, @toward DMA_TO_DEVICE or DMA_FROM_DEVICE. */
void slot_bounce_sync(struct slot_bounce *pool, dma_addr_t addr, size_t size,
		      enum dma_data_direction toward)
{
	struct slot_bounce_buf *buf = bounce_find(pool, addr);
	size_t skip;

	if (!buf)
		return;
	/* Like swiotlb, bear with callers that sync more than they mapped. */
	skip = addr - buf->addr - buf->offset;
	if (skip < buf->size)
		bounce_copy(pool, addr, buf->phys + skip,
			    min(size, buf->size - skip), toward);
}

void slot_bounce_unmap(struct slot_bounce *pool, dma_addr_t addr)
{
	struct slot_bounce_buf *buf = bounce_find(pool, addr);
	unsigned long flags;

	if (!buf)
		return;
	spin_lock_irqsave(&pool->lock, flags);
	bounce_push(pool, buf);
	spin_unlock_irqrestore(&pool->lock, flags);
}

/* @pool is zeroed. */
void slot_bounce_init(struct slot_bounce *pool, struct slot_window *win,
		      unsigned long max_pages)
{
	pool->win = win;
	pool->pages_left = max_pages;
	xa_init_flags(&pool->slabs, XA_FLAGS_LOCK_IRQ);
	spin_lock_init(&pool->lock);
}

/* The pages go with the window. */
void slot_bounce_destroy(struct slot_bounce *pool)
{
	struct bounce_slab *slab;
	unsigned long index;

	xa_for_each(&pool->slabs, index, slab)
		kfree(slab);
	xa_destroy(&pool->slabs);
}
