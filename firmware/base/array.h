/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Arrays that grow by one element at a time, and keep only their count. */
#ifndef BASE_ARRAY_H
#define BASE_ARRAY_H

#include <stdlib.h>

#include <iba/types.h>

/*
 * Makes room for one more element in an array of @count that only this
 * function has sized. Returns the array's new place, or NULL.
 */
static inline void *array_grow(void *array, u32 count, size_t size)
{
	/* The capacity is the count, rounded up to a power of two. */
	if (count & (count - 1))
		return array;
	return reallocarray(array, count ? 2 * (size_t)count : 1, size);
}

#endif /* BASE_ARRAY_H */
