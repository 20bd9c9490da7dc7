/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Memory that the card reaches, and how commands describe it. */
#ifndef WEFT_BUFFER_H
#define WEFT_BUFFER_H

#include <linux/mmzone.h>
#include <linux/types.h>
#include <rdma/ib_umem.h>

#include <weft/dma.h>

struct weft_dev;

/* The largest piece that the page allocator finds with ease. */
#define WEFT_CHUNK_SIZE (PAGE_SIZE << PAGE_ALLOC_COSTLY_ORDER)

struct weft_chunk {
	void *cpu;
	dma_addr_t addr;
};

/* Either a user's pinned pages, or chunks of the kernel's; or nothing. */
struct weft_buffer {
	struct ib_umem *umem;
	struct weft_chunk *chunks;
	size_t size;
};

/* Lists extents for the card, without reading back what it could change. */
struct weft_chain {
	const struct weft_buffer *blocks;
	size_t offset; /* in @blocks, of the next one */
	struct weft_dma_list *list; /* this and the rest: the present block */
	struct weft_extent *extents;
	u32 count;
	u32 room;
};

/* For an aligned object of the kernel's, which cannot span two chunks. */
static inline void *weft_buffer_at(const struct weft_buffer *buffer,
				   size_t offset)
{
	return buffer->chunks[offset / WEFT_CHUNK_SIZE].cpu +
	       offset % WEFT_CHUNK_SIZE;
}

static inline dma_addr_t weft_buffer_addr(const struct weft_buffer *buffer,
					  size_t offset)
{
	return buffer->chunks[offset / WEFT_CHUNK_SIZE].addr +
	       offset % WEFT_CHUNK_SIZE;
}

int weft_buffer_alloc(struct weft_dev *dev, struct weft_buffer *buffer,
		      size_t size);
int weft_buffer_pin(struct weft_dev *dev, struct weft_buffer *buffer, u64 addr,
		    u64 size, int access);
void weft_buffer_free(struct weft_dev *dev, struct weft_buffer *buffer);

size_t weft_chain_size(size_t extents);
void weft_chain_start(struct weft_chain *chain, struct weft_dma_inline *first,
		      const struct weft_buffer *blocks);
void weft_chain_add(struct weft_chain *chain, dma_addr_t addr, u64 length);

int weft_cmd_with_buffer(struct weft_dev *dev, u16 opcode, u32 number,
			 const void *in, size_t in_size,
			 struct weft_dma_inline *list,
			 const struct weft_buffer *buffer);

#endif /* WEFT_BUFFER_H */
