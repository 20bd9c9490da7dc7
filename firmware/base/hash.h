/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A hash of any bytes (FNV-1a). It is no defence against chosen input. */
#ifndef BASE_HASH_H
#define BASE_HASH_H

#include <iba/types.h>

#define HASH_START 0xcbf29ce484222325ULL

static inline u64 hash_add(u64 hash, const void *data, size_t size)
{
	for (size_t i = 0; i < size; i++)
		hash = (hash ^ ((const u8 *)data)[i]) * 0x100000001b3ULL;
	return hash;
}

#endif /* BASE_HASH_H */
