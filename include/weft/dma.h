/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* How the host describes scattered memory to the card. */
#ifndef WEFT_DMA_H
#define WEFT_DMA_H

#include <iba/types.h>

/* A run of bus addresses: any alignment, any length but zero. */
struct weft_extent {
	__le64 addr;
	__le64 length;
};

/*
 * A buffer is its extents, end to end, listed in a chain of blocks. The first
 * block is part of a command, or named by a work request. The card copies the
 * chain before it completes either.
 *
 * The extents of a buffer that holds rings are whole pages.
 */
struct weft_dma_list {
	__le64 next; /* bus address of the next block, or 0 */
	__le32 count; /* of extents in this block; not 0 if one follows */
	__le32 reserved;
	/* The extents follow. */
};

#define WEFT_PAGE_SIZE 4096
#define WEFT_BLOCK_EXTENTS 255 /* at most, so that a block fits in a page */
#define WEFT_INLINE_EXTENTS 15 /* at most, in a command's block */
#define WEFT_MAX_EXTENTS (1U << 24) /* in one buffer */

struct weft_dma_block {
	struct weft_dma_list list;
	struct weft_extent extents[WEFT_BLOCK_EXTENTS];
};

struct weft_dma_inline {
	struct weft_dma_list list;
	struct weft_extent extents[WEFT_INLINE_EXTENTS];
};

static_assert(sizeof(struct weft_extent) == 16, "extent");
static_assert(sizeof(struct weft_dma_list) == 16, "block header");
static_assert(sizeof(struct weft_dma_block) == WEFT_PAGE_SIZE, "block");
static_assert(sizeof(struct weft_dma_inline) == 256, "inline block");

#endif /* WEFT_DMA_H */
