/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Where rings lie in their buffers: planned here, or taken from a user. */
#ifndef WEFT_RING_H
#define WEFT_RING_H

#include <rdma/weft-abi.h>

#include <weft/cmd.h>

#include "buffer.h"

struct weft_ring_layout {
	u32 offset;
	u8 log_depth;
	u8 log_stride; /* 0: there is no such ring */
};

/* What a ring has to hold, and how large it may be. */
struct weft_ring_needs {
	u32 entries;
	u32 entry_size;
	u8 max_log_depth;
	u8 max_log_stride;
};

/* The buffer of a CQ, an SRQ or an event queue: one ring and its record. */
struct weft_queue_mem {
	struct weft_buffer buffer;
	struct weft_ring_layout ring;
	u32 record;
};

static inline u32 weft_ring_depth(const struct weft_ring_layout *ring)
{
	return ring->log_stride ? 1U << ring->log_depth : 0;
}

static inline u32 weft_ring_slot(const struct weft_ring_layout *ring, u32 n)
{
	return n & ((1U << ring->log_depth) - 1);
}

/* The bytes of an entry that follow a header of this size. */
static inline u32 weft_ring_room(const struct weft_ring_layout *ring,
				 size_t header)
{
	return ring->log_stride ? (1U << ring->log_stride) - header : 0;
}

static inline u32 weft_ring_sges(const struct weft_ring_layout *ring,
				 size_t header)
{
	return min_t(u32, WEFT_MAX_SGE,
		     weft_ring_room(ring, header) / sizeof(struct weft_sge));
}

static inline void *weft_ring_entry(const struct weft_buffer *buffer,
				    const struct weft_ring_layout *ring, u32 n)
{
	size_t slot = weft_ring_slot(ring, n);

	return weft_buffer_at(buffer,
			      ring->offset + (slot << ring->log_stride));
}

static inline void *weft_queue_entry(const struct weft_queue_mem *mem, u32 n)
{
	return weft_ring_entry(&mem->buffer, &mem->ring, n);
}

static inline void *weft_queue_record(const struct weft_queue_mem *mem)
{
	return weft_buffer_at(&mem->buffer, mem->record);
}

int weft_recv_needs(struct weft_dev *dev, struct weft_ring_needs *needs,
		    u32 max_wr, u32 max_sge);
int weft_ring_plan(struct weft_ring_layout *ring,
		   const struct weft_ring_needs *needs, u32 *end);
int weft_ring_accept(struct weft_ring_layout *ring,
		     const struct weft_ring_needs *needs,
		     const struct weft_ib_ring *user, u64 buffer_size);
int weft_rings_pin(struct weft_dev *dev, struct weft_buffer *buffer,
		   const struct weft_ib_buffer *user, size_t record_size);
struct weft_ring weft_ring_describe(const struct weft_ring_layout *ring);

int weft_queue_mem_get(struct weft_dev *dev, struct weft_queue_mem *mem,
		       const struct weft_ring_needs *needs, size_t record_size,
		       struct ib_udata *udata);
int weft_cmd_with_queue(struct weft_dev *dev, u16 opcode, u32 number,
			const void *in, size_t in_size,
			struct weft_ring_buffer *desc,
			const struct weft_queue_mem *mem);
int weft_queue_resize(struct weft_dev *dev, u16 opcode, u32 number,
		      struct weft_queue_mem *mem,
		      const struct weft_ring_needs *needs, size_t record_size,
		      struct ib_udata *udata);

#endif /* WEFT_RING_H */
