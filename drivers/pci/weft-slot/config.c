// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The function's config space.
 *
 * The header and the capabilities that the PCI core acts on are made here, so
 * that no firmware can pose as a bridge or as another driver's device. Only the
 * body of the vendor-specific capability is shared with the firmware.
 */
#include <weft/config.h>

#include "slot.h"

/* There are no BARs. */
static const struct weft_config_field slot_fields[] = {
	WEFT_CONFIG_MSI(SLOT_VECTORS_SHIFT),
	{}
};

static u32 header_read(struct weft_slot *slot, int where, int size)
{
	unsigned long flags;
	__le32 value = 0;

	raw_spin_lock_irqsave(&slot->header_lock, flags);
	/* A driver that stops the card's DMA waits for this bit to clear. */
	slot->header[WEFT_CAP_EXP + PCI_EXP_DEVSTA] =
		slot_window_revoking(&slot->window) ? PCI_EXP_DEVSTA_TRPND : 0;
	memcpy(&value, &slot->header[where], size);
	raw_spin_unlock_irqrestore(&slot->header_lock, flags);
	return le32_to_cpu(value);
}

static void header_write(struct weft_slot *slot, int where, int size, u32 value)
{
	bool reset = false;

	scoped_guard(raw_spinlock_irqsave, &slot->header_lock) {
		for (int i = where; i < where + size; i++, value >>= 8)
			reset |= weft_config_write(slot->header, slot_fields, i,
						   value);
		if (reset)
			weft_config_reset(slot->header, slot_fields);
		slot_window_enable(&slot->window, slot->header[PCI_COMMAND] &
							  PCI_COMMAND_MASTER);
	}
	if (reset)
		slot_notify(slot, WEFT_SLOT_EVENT_RESET);
}

/* The shared page has config space's layout, and x86 has its byte order. */
static u32 shared_read(struct weft_slot *slot, int where, int size)
{
	u32 *word = (u32 *)slot->page + where / 4;

	/* Like readl(), before later reads of what the card wrote by DMA. */
	return smp_load_acquire(word) >> 8 * (where % 4) &
	       GENMASK(8 * size - 1, 0);
}

static void shared_write(struct weft_slot *slot, int where, int size, u32 value)
{
	void *field = (void *)slot->page + where;

	/* Like writel(), after earlier writes to what the card reads by DMA. */
	smp_wmb();
	if (size == 4)
		WRITE_ONCE(*(u32 *)field, value);
	else if (size == 2)
		WRITE_ONCE(*(u16 *)field, value);
	else
		WRITE_ONCE(*(u8 *)field, value);
	slot_notify(slot, WEFT_SLOT_EVENT_WRITE);
}

static bool config_decodes(struct weft_slot *slot, unsigned int devfn,
			   unsigned int where, int size)
{
	return !devfn && READ_ONCE(slot->present) && IS_ALIGNED(where, size) &&
	       where < PCI_CFG_SPACE_EXP_SIZE;
}

static int config_read(struct pci_bus *bus, unsigned int devfn, int where,
		       int size, u32 *value)
{
	struct weft_slot *slot = slot_of_bus(bus);

	if (!config_decodes(slot, devfn, where, size)) {
		PCI_SET_ERROR_RESPONSE(value);
		return PCIBIOS_DEVICE_NOT_FOUND;
	}
	*value = where < SLOT_HEADER_SIZE ? header_read(slot, where, size) :
					    shared_read(slot, where, size);
	return PCIBIOS_SUCCESSFUL;
}

static int config_write(struct pci_bus *bus, unsigned int devfn, int where,
			int size, u32 value)
{
	struct weft_slot *slot = slot_of_bus(bus);

	if (!config_decodes(slot, devfn, where, size))
		return PCIBIOS_DEVICE_NOT_FOUND;
	if (where < SLOT_HEADER_SIZE)
		header_write(slot, where, size, value);
	else
		shared_write(slot, where, size, value);
	return PCIBIOS_SUCCESSFUL;
}

struct pci_ops slot_config_ops = {
	.read = config_read,
	.write = config_write,
};

/* A message is a write to memory, so it needs bus mastering as well. */
bool slot_config_allows_msi(struct weft_slot *slot)
{
	return (READ_ONCE(slot->header[PCI_COMMAND]) & PCI_COMMAND_MASTER) &&
	       (READ_ONCE(slot->header[WEFT_CAP_IRQ + PCI_MSI_FLAGS]) &
		PCI_MSI_FLAGS_ENABLE);
}

void slot_config_init(struct weft_slot *slot)
{
	static_assert(sizeof(*slot->page) == PCI_CFG_SPACE_EXP_SIZE);
	static_assert(WEFT_CAP_VSEC == WEFT_SLOT_VSEC_OFFSET);

	raw_spin_lock_init(&slot->header_lock);
	weft_config_reset(slot->header, slot_fields);
}
