/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Pointers by number, with memory only for the ranges that are in use. */
#ifndef BASE_TABLE_H
#define BASE_TABLE_H

#include <iba/types.h>

#define TABLE_CHUNK 512

struct table {
	void ***chunks;
	u32 nr_chunks;
	u32 limit; /* numbers lie below this */
};

static inline void table_init(struct table *table, u32 limit)
{
	*table = (struct table){ .limit = limit };
}

/* NULL for a number that has no entry, whatever its size. */
static inline void *table_get(const struct table *table, u32 number)
{
	u32 chunk = number / TABLE_CHUNK;

	if (chunk >= table->nr_chunks || !table->chunks[chunk])
		return NULL;
	return table->chunks[chunk][number % TABLE_CHUNK];
}

/* Returns 0, -EINVAL beyond the limit, -EEXIST or -ENOMEM. */
int table_insert(struct table *table, u32 number, void *entry);

/* @number must have an entry. */
static inline void table_remove(struct table *table, u32 number)
{
	table->chunks[number / TABLE_CHUNK][number % TABLE_CHUNK] = NULL;
}

/* The first entry from *@number on, whose number it stores; or NULL. */
void *table_next(const struct table *table, u32 *number);

/* Forgets all entries. */
void table_clear(struct table *table);

#endif /* BASE_TABLE_H */
