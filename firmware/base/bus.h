/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Where a host's bus addresses lie in this process. */
#ifndef BASE_BUS_H
#define BASE_BUS_H

#include <iba/types.h>

struct bus_window {
	u64 addr;
	u64 length;
	u8 *ptr; /* the same offset within a page as @addr */
};

/*
 * Rings keep their pointers. Whoever takes a window away leaves its pointers
 * harmless to use, until the card has been stopped.
 */
struct bus_memory {
	const struct bus_window *windows;
	unsigned int nr_windows;
	/* Extents that the card may still keep lists of; NULL for no limit. */
	u32 *quota;
};

/* NULL unless the whole range lies in one window. */
static inline void *bus_ptr(const struct bus_memory *mem, u64 addr, u64 length)
{
	for (unsigned int i = 0; i < mem->nr_windows; i++) {
		const struct bus_window *window = &mem->windows[i];
		u64 offset = addr - window->addr;

		if (offset < window->length &&
		    length <= window->length - offset)
			return window->ptr + offset;
	}
	return NULL;
}

#endif /* BASE_BUS_H */
