/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The PCI function that another kernel sees, and what each thing that the kernel
 * or its hypervisor does to it means for the card.
 *
 * Whatever takes DMA away has stopped the card by the time it returns, and so
 * before the client gets its reply.
 */
#ifndef SLOTS_PCI_FUNCTION_H
#define SLOTS_PCI_FUNCTION_H

#include <linux/pci_regs.h>

#include "slots/slot.h"
#include "slots/pci/memory.h"

/* BAR 0 starts with the registers. The MSI-X table is left to the slot. */
#define FUNCTION_BAR_MSIX_TABLE 0x2000
#define FUNCTION_BAR_MSIX_PBA 0x3000
#define FUNCTION_BAR_SIZE 0x4000

/* Config space has the registers from here on, and zeros after them. */
#define FUNCTION_CONFIG_REGS (PCI_CFG_SPACE_SIZE + WEFT_VSEC_REGS)

/*
 * A guest may list the same memory any number of times, and the card copies
 * each list. This many extents take 192 MiB.
 */
#define FUNCTION_MAX_EXTENTS (1U << 23)

struct function_config {
	bool msi; /* in place of MSI-X */
	u8 bytes[FUNCTION_CONFIG_REGS];
};

static inline u16 function_config_command(const struct function_config *config)
{
	return get_unaligned_le16(&config->bytes[PCI_COMMAND]);
}

struct pci_function {
	struct slot slot;
	struct function_config config;
	struct weft_regs regs;
	struct function_memory memory;
	u32 extents_left;
	/* Sends the message of a vector, as the slot does that. */
	void (*raise)(struct pci_function *fn, unsigned int vector);
};

/* Fills in slot.bus of an @fn that has only @raise. */
void pci_function_init(struct pci_function *fn, bool msi);
/* Forgets the host's memory. The card must be reset, or no more. */
void pci_function_cleanup(struct pci_function *fn);

/* Stops the card if its memory has refused an access. */
void pci_function_poll(struct pci_function *fn);
bool pci_function_pending(struct slot *slot);

void pci_function_reset(struct pci_function *fn);

/* As in function_memory. */
int pci_function_map(struct pci_function *fn, u64 first, u64 last, int fd,
		     u64 offset);
int pci_function_unmap(struct pci_function *fn, u64 first, u64 last);

/* By VFIO's number for a region; 0 if there is none. Accesses stay within. */
u32 pci_function_region_size(u32 region);
void pci_function_read(const struct pci_function *fn, u32 region, u32 offset,
		       u8 *data, u32 count);
void pci_function_write(struct pci_function *fn, u32 region, u32 offset,
			const u8 *data, u32 count);

#endif /* SLOTS_PCI_FUNCTION_H */
