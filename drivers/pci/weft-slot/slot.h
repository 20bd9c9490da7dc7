/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* One slot: a PCI root bus with one function, whose firmware is a process. */
#ifndef WEFT_SLOT_H
#define WEFT_SLOT_H

#include <linux/msi.h>
#include <linux/mutex.h>
#include <linux/pci.h>
#include <linux/poll.h>
#include <linux/wait.h>
#include <linux/weft_slot.h>

#include "bounce.h"
#include "compat.h"

#if !defined(CONFIG_X86_64)
#error "The local slot is for x86-64 only."
#elif !defined(HAVE_DMA_OPS)
#error "Without CONFIG_ARCH_HAS_DMA_OPS the slot cannot confine a card's DMA."
#endif

#define SLOT_VECTORS_SHIFT 5
#define SLOT_VECTORS (1U << SLOT_VECTORS_SHIFT)

/* The config space that the PCI core acts on, and the firmware cannot touch. */
#define SLOT_HEADER_SIZE (WEFT_SLOT_VSEC_OFFSET + 4)

struct slot_msi {
	struct irq_domain *domain;
	struct fwnode_handle *fwnode;
	struct msi_domain_info info;
	struct mutex lock; /* guards @irqs, and is held while one is raised */
	unsigned int irqs[SLOT_VECTORS]; /* 0 unless a driver has requested it */
};

/*
 * A slot lives from open() until @free_work, which release() queues behind the
 * slot's other work on one ordered workqueue. By then the bus is gone, and
 * with it all config accesses and DMA calls.
 */
struct weft_slot {
	struct weft_slot_page *page; /* the firmware can write all of it */
	wait_queue_head_t wait;
	bool present; /* cleared when the firmware has gone */

	raw_spinlock_t header_lock; /* guards @header, and enabling @window */
	u8 header[SLOT_HEADER_SIZE];

	struct slot_window window;
	struct slot_bounce bounce;
	struct slot_msi msi;

	struct mutex request_lock; /* guards @requested */
	enum weft_slot_state requested;
	struct work_struct plug_work;
	struct work_struct unplug_work;
	struct work_struct free_work;
	struct pci_host_bridge *bridge; /* only the works use it */
};

/* A bus's sysdata. It is part of the bridge, which can outlive the slot. */
struct slot_sysdata {
	struct pci_sysdata pci;
	struct resource bus_numbers;
	struct weft_slot *slot;
};

static inline struct weft_slot *slot_of_bus(struct pci_bus *bus)
{
	return container_of(to_pci_sysdata(bus), struct slot_sysdata, pci)->slot;
}

/* Tells the firmware of a WEFT_SLOT_EVENT, in any context. */
static inline void slot_notify(struct weft_slot *slot, u32 event)
{
	/* Fully ordered; pairs with the firmware's exchange. */
	atomic_fetch_or(event, (atomic_t *)&slot->page->events);
	wake_up_interruptible_poll(&slot->wait, EPOLLIN);
}

/* bus.c */
extern struct notifier_block slot_bus_notifier;
int slot_bus_add(struct weft_slot *slot);
void slot_bus_remove(struct weft_slot *slot);

/* config.c */
extern struct pci_ops slot_config_ops;
void slot_config_init(struct weft_slot *slot);
bool slot_config_allows_msi(struct weft_slot *slot);

/* dma.c */
void slot_dma_setup(struct device *dev);
int slot_dma_map_sg(struct slot_bounce *pool, struct scatterlist *sgl,
		    int nents, enum dma_data_direction dir,
		    unsigned int max_segment);
void slot_dma_unmap_sg(struct slot_bounce *pool, struct scatterlist *sgl,
		       int nents, bool copy_back);

/* msi.c */
int slot_msi_create(struct slot_msi *msi, int pci_domain);
void slot_msi_destroy(struct slot_msi *msi);
void slot_msi_raise(struct slot_msi *msi, unsigned int vector);

#endif /* WEFT_SLOT_H */
