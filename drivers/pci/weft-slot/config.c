// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The function's config space.
 *
 * The header and the capabilities that the PCI core acts on are made here, so
 * that no firmware can pose as a bridge or as another driver's device. Only the
 * body of the vendor-specific capability is shared with the firmware.
 */
#include <linux/bitfield.h>
#include <weft/regs.h>

#include "slot.h"

#define CAP_MSI 0x40
#define CAP_EXP 0x60

#define LINK_SPEED PCI_EXP_LNKCAP_SLS_32_0GB
#define LINK_SPEEDS GENMASK(LINK_SPEED, 1)
#define LINK_WIDTH 16

struct config_field {
	u16 offset;
	u8 size;
	u32 value; /* after a reset */
	u32 writable;
};

/* What is not here reads as zero. That includes the BARs: there are none. */
static const struct config_field config_fields[] = {
	{ PCI_VENDOR_ID, 2, WEFT_PCI_VENDOR },
	{ PCI_DEVICE_ID, 2, WEFT_PCI_DEVICE },
	{ PCI_COMMAND, 2, 0,
	  PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER | PCI_COMMAND_PARITY |
		  PCI_COMMAND_SERR | PCI_COMMAND_INTX_DISABLE },
	{ PCI_STATUS, 2, PCI_STATUS_CAP_LIST },
	{ PCI_CLASS_REVISION, 4, WEFT_PCI_CLASS << 8 },
	{ PCI_CACHE_LINE_SIZE, 1, 0, U8_MAX },
	{ PCI_SUBSYSTEM_VENDOR_ID, 2, WEFT_PCI_VENDOR },
	{ PCI_SUBSYSTEM_ID, 2, WEFT_PCI_DEVICE },
	{ PCI_CAPABILITY_LIST, 1, CAP_MSI },
	{ PCI_INTERRUPT_LINE, 1, 0, U8_MAX },

	{ CAP_MSI + PCI_CAP_LIST_ID, 1, PCI_CAP_ID_MSI },
	{ CAP_MSI + PCI_CAP_LIST_NEXT, 1, CAP_EXP },
	{ CAP_MSI + PCI_MSI_FLAGS, 2,
	  PCI_MSI_FLAGS_64BIT |
		  FIELD_PREP_CONST(PCI_MSI_FLAGS_QMASK, SLOT_VECTORS_SHIFT),
	  PCI_MSI_FLAGS_ENABLE | PCI_MSI_FLAGS_QSIZE },
	{ CAP_MSI + PCI_MSI_ADDRESS_LO, 4, 0, GENMASK(31, 2) },
	{ CAP_MSI + PCI_MSI_ADDRESS_HI, 4, 0, U32_MAX },
	{ CAP_MSI + PCI_MSI_DATA_64, 2, 0, U16_MAX },

	{ CAP_EXP + PCI_CAP_LIST_ID, 1, PCI_CAP_ID_EXP },
	{ CAP_EXP + PCI_EXP_FLAGS, 2,
	  FIELD_PREP_CONST(PCI_EXP_FLAGS_VERS, 2) |
		  FIELD_PREP_CONST(PCI_EXP_FLAGS_TYPE, PCI_EXP_TYPE_ENDPOINT) },
	{ CAP_EXP + PCI_EXP_DEVCAP, 4,
	  PCI_EXP_DEVCAP_RBER | PCI_EXP_DEVCAP_FLR },
	{ CAP_EXP + PCI_EXP_DEVCTL, 2, PCI_EXP_DEVCTL_READRQ_512B,
	  U16_MAX & ~PCI_EXP_DEVCTL_BCR_FLR },
	{ CAP_EXP + PCI_EXP_LNKCAP, 4,
	  LINK_SPEED | FIELD_PREP_CONST(PCI_EXP_LNKCAP_MLW, LINK_WIDTH) },
	{ CAP_EXP + PCI_EXP_LNKSTA, 2,
	  LINK_SPEED | FIELD_PREP_CONST(PCI_EXP_LNKSTA_NLW, LINK_WIDTH) },
	{ CAP_EXP + PCI_EXP_LNKCAP2, 4, LINK_SPEEDS },
	{ CAP_EXP + PCI_EXP_LNKCTL2, 2, LINK_SPEED },

	/* Version 1, and the end of the list. */
	{ WEFT_SLOT_VSEC_OFFSET, 4, PCI_EXT_CAP_ID_VNDR | 1 << 16 },
};

static void header_reset(struct weft_slot *slot)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(config_fields); i++) {
		const struct config_field *field = &config_fields[i];
		__le32 value = cpu_to_le32(field->value);

		memcpy(&slot->header[field->offset], &value, field->size);
	}
}

static u8 header_writable(unsigned int where)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(config_fields); i++) {
		const struct config_field *field = &config_fields[i];

		if (where - field->offset < field->size)
			return field->writable >> 8 * (where - field->offset);
	}
	return 0;
}

static u32 header_read(struct weft_slot *slot, int where, int size)
{
	unsigned long flags;
	__le32 value = 0;

	raw_spin_lock_irqsave(&slot->header_lock, flags);
	/* A driver that stops the card's DMA waits for this bit to clear. */
	slot->header[CAP_EXP + PCI_EXP_DEVSTA] =
		slot_window_revoking(&slot->window) ? PCI_EXP_DEVSTA_TRPND : 0;
	memcpy(&value, &slot->header[where], size);
	raw_spin_unlock_irqrestore(&slot->header_lock, flags);
	return le32_to_cpu(value);
}

static void header_write(struct weft_slot *slot, int where, int size, u32 value)
{
	bool reset = false;

	scoped_guard(raw_spinlock_irqsave, &slot->header_lock) {
		for (int i = where; i < where + size; i++, value >>= 8) {
			u8 mask = header_writable(i);

			slot->header[i] = (slot->header[i] & ~mask) |
					  (value & mask);
			if (i == CAP_EXP + PCI_EXP_DEVCTL + 1)
				reset = value & (PCI_EXP_DEVCTL_BCR_FLR >> 8);
		}
		if (reset)
			header_reset(slot);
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
	       (READ_ONCE(slot->header[CAP_MSI + PCI_MSI_FLAGS]) &
		PCI_MSI_FLAGS_ENABLE);
}

void slot_config_init(struct weft_slot *slot)
{
	static_assert(sizeof(*slot->page) == PCI_CFG_SPACE_EXP_SIZE);

	raw_spin_lock_init(&slot->header_lock);
	header_reset(slot);
}
