/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Where a TCA's blocks are kept. It works in the background, and in order. */
#ifndef NODES_TCA_STORE_H
#define NODES_TCA_STORE_H

#include "base/list.h"

#define TCA_BLOCK_SIZE 512

enum tca_io_kind {
	TCA_IO_READ,
	TCA_IO_WRITE,
	TCA_IO_FLUSH,
};

struct tca_io {
	struct list node; /* the store's */
	enum tca_io_kind kind;
	bool durable; /* all writes so far are on the disk when this is done */
	u64 offset;
	u32 length;
	u8 *data;
	int error;
	void (*done)(struct tca_io *io);
};

struct tca_store {
	u64 nr_blocks;
	bool read_only;
	bool failed; /* data may have been lost */

	/* Calls @io->done later, and never while a packet is on its way. */
	void (*submit)(struct tca_store *store, struct tca_io *io);
	/* Completes or fails all that was submitted, and frees the store. */
	void (*release)(struct tca_store *store);
};

#endif /* NODES_TCA_STORE_H */
