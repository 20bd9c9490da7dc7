/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A card's bus addresses, and the firmware's mapping of them. */
#ifndef WEFT_SLOT_WINDOW_H
#define WEFT_SLOT_WINDOW_H

#include <linux/fs.h>
#include <linux/iova.h>
#include <linux/rwsem.h>
#include <linux/sizes.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>

/* Addresses below SLOT_DIRECT_BASE are for slot_window_add_page(). */
#define SLOT_DIRECT_BASE SZ_16G
#define SLOT_WINDOW_SIZE (512ULL * SZ_1G)

/**
 * struct slot_window - What an IOMMU domain is to a real card.
 * @leaves: The table from bus address to page. A leaf stays once it is there.
 * @iovad: The addresses from SLOT_DIRECT_BASE on.
 * @mapping: Holds the firmware's VMAs, and those of no other card.
 * @fault_lock: Held for reading from a fault's look at the table until its PTEs
 *	are in. Taken for writing before a zap, to wait for such faults.
 * @enabled: Whether the card may do DMA at all.
 * @revocations: How often @enabled has been cleared.
 * @revoked: How many of those have taken effect.
 * @work: Zaps, since unmapping and revoking can happen in atomic context.
 *
 * An entry of the table belongs to whoever holds its address, so needs no lock.
 * It keeps a reference to its page, and its address is not given out again,
 * until the firmware's PTE is gone.
 */
struct slot_window {
	struct xarray leaves;
	struct iova_domain iovad;
	struct address_space mapping;
	struct rw_semaphore fault_lock;
	bool enabled;
	atomic_t revocations;
	int revoked;
	struct delayed_work work;
};

int slot_window_module_init(void);
void slot_window_module_exit(void);

void slot_window_init(struct slot_window *win);
void slot_window_destroy(struct slot_window *win);
void slot_window_mmap(struct slot_window *win, struct vm_area_struct *vma);

/* All that follow work in any context. */

void slot_window_enable(struct slot_window *win, bool enable);
bool slot_window_revoking(struct slot_window *win);

dma_addr_t slot_window_reserve(struct slot_window *win, size_t size);
void slot_window_fill(struct slot_window *win, dma_addr_t addr,
		      struct page *page, size_t size, bool writable, bool last);
size_t slot_window_unmap(struct slot_window *win, dma_addr_t addr);

int slot_window_add_page(struct slot_window *win, dma_addr_t addr);
struct page *slot_window_page(struct slot_window *win, dma_addr_t addr,
			      bool write);

#endif /* WEFT_SLOT_WINDOW_H */
