// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Tables of objects by number. */
#include <stdlib.h>

#include "table.h"

/* Cannot fail for a number that was stored before. */
int weft_table_store(struct weft_table *table, u32 number, void *object)
{
	u32 index = number / WEFT_TABLE_WIDTH % WEFT_TABLE_WIDTH;
	void **leaf = table->leaves[index];

	if (!leaf) {
		leaf = calloc(WEFT_TABLE_WIDTH, sizeof(*leaf));
		if (!leaf)
			return ENOMEM;
		/* A reader must find it zeroed. */
		smp_store_release(&table->leaves[index], leaf);
	}
	/* A reader must find the object complete. */
	smp_store_release(&leaf[number % WEFT_TABLE_WIDTH], object);
	return 0;
}

void weft_table_free(struct weft_table *table)
{
	for (size_t i = 0; i < WEFT_TABLE_WIDTH; i++)
		free(table->leaves[i]);
}
