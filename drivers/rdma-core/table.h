/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Finds an object by its 24-bit number. Only writers need a lock. */
#ifndef WEFT_TABLE_H
#define WEFT_TABLE_H

#include <iba/types.h>

#define WEFT_TABLE_WIDTH 4096

struct weft_table {
	void **leaves[WEFT_TABLE_WIDTH]; /* kept until the table is freed */
};

static inline void *weft_table_find(struct weft_table *table, u32 number)
{
	u32 index = number / WEFT_TABLE_WIDTH % WEFT_TABLE_WIDTH;
	/* Both loads pair with weft_table_store(). */
	void **leaf = smp_load_acquire(&table->leaves[index]);

	/* The object is complete once it is found. */
	return leaf ? smp_load_acquire(&leaf[number % WEFT_TABLE_WIDTH]) : NULL;
}

int weft_table_store(struct weft_table *table, u32 number, void *object);
void weft_table_free(struct weft_table *table);

#endif /* WEFT_TABLE_H */
