/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Asks for memory ahead of its use. Any address is harmless. */
#ifndef BASE_PREFETCH_H
#define BASE_PREFETCH_H

#include <iba/types.h>

#define CACHE_LINE 64

static inline void prefetch_lines(const void *start, size_t lines)
{
#pragma GCC unroll 16
	for (size_t i = 0; i < lines; i++)
		__builtin_prefetch(
			(const void *)((uintptr_t)start + CACHE_LINE * i));
}

#endif /* BASE_PREFETCH_H */
