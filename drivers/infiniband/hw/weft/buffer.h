/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Memory that the card reaches, and the rings that lie in it. */
#ifndef WEFT_BUFFER_H
#define WEFT_BUFFER_H

#include <linux/mmzone.h>
#include <linux/types.h>
#include <rdma/ib_umem.h>
#include <rdma/weft-abi.h>

#include <weft/cmd.h>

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

/* A ring's place in its buffer. */
struct weft_ring_layout {
	u32 offset;
	u8 log_depth;
	u8 log_stride; /* 0: there is no such ring */
};

/* The buffer of a CQ, an SRQ or an event queue: one ring and its record. */
struct weft_queue_mem {
	struct weft_buffer buffer;
	struct weft_ring_layout ring;
	u32 record;
};

/* For an aligned object of the kernel's, which cannot span two chunks. */
static inline void *weft_buffer_at(const struct weft_buffer *buffer,
				   size_t offset)
{
	return buffer->chunks[offset / WEFT_CHUNK_SIZE].cpu +
	       offset % WEFT_CHUNK_SIZE;
}

static inline u32 weft_ring_depth(const struct weft_ring_layout *ring)
{
	return ring->log_stride ? 1U << ring->log_depth : 0;
}

static inline size_t weft_ring_size(const struct weft_ring_layout *ring)
{
	return (size_t)weft_ring_depth(ring) << ring->log_stride;
}

static inline u32 weft_ring_slot(const struct weft_ring_layout *ring, u32 n)
{
	return n & ((1U << ring->log_depth) - 1);
}

static inline void *weft_ring_entry(const struct weft_buffer *buffer,
				    const struct weft_ring_layout *ring, u32 n)
{
	size_t slot = weft_ring_slot(ring, n);

	return weft_buffer_at(buffer,
			      ring->offset + (slot << ring->log_stride));
}

/* What a ring has to hold, and how large it may be. */
struct weft_ring_needs {
	u32 entries;
	u32 entry_size;
	u8 max_log_depth;
	u8 max_log_stride;
};

int weft_buffer_alloc(struct weft_dev *dev, struct weft_buffer *buffer,
		      size_t size);
int weft_buffer_pin(struct weft_dev *dev, struct weft_buffer *buffer, u64 addr,
		    u64 size, int access);
int weft_buffer_pin_rings(struct weft_dev *dev, struct weft_buffer *buffer,
			  const struct weft_ib_buffer *user,
			  size_t record_size);
void weft_buffer_free(struct weft_dev *dev, struct weft_buffer *buffer);
int weft_cmd_with_buffer(struct weft_dev *dev, u16 opcode, u32 number,
			 const void *in, size_t in_size,
			 struct weft_dma_inline *list,
			 const struct weft_buffer *buffer);

int weft_ring_plan(struct weft_ring_layout *ring,
		   const struct weft_ring_needs *needs, size_t *end);
int weft_ring_accept(struct weft_ring_layout *ring,
		     const struct weft_ring_needs *needs,
		     const struct weft_ib_ring *user, u64 buffer_size);
struct weft_ring weft_ring_describe(const struct weft_ring_layout *ring);

int weft_queue_mem_get(struct weft_dev *dev, struct weft_queue_mem *mem,
		       const struct weft_ring_needs *needs, size_t record_size,
		       struct ib_udata *udata);
int weft_cmd_with_queue(struct weft_dev *dev, u16 opcode, u32 number,
			const void *in, size_t in_size,
			struct weft_ring_buffer *desc,
			const struct weft_queue_mem *mem);

#endif /* WEFT_BUFFER_H */
