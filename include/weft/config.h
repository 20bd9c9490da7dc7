/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The card's config space, as every slot presents it: a PCIe endpoint. A slot
 * adds its own fields for the BARs and the interrupt capability.
 */
#ifndef WEFT_CONFIG_H
#define WEFT_CONFIG_H

#include <linux/pci_regs.h>

#include <weft/regs.h>

#define WEFT_CAP_IRQ 0x40
#define WEFT_CAP_EXP 0x60
#define WEFT_CAP_VSEC PCI_CFG_SPACE_SIZE

#define WEFT_PCIE_SPEED PCI_EXP_LNKCAP_SLS_32_0GB
#define WEFT_PCIE_LINK (WEFT_PCIE_SPEED | 16 << PCI_EXP_LNKSTA_NLW_SHIFT)

/* Each table of these ends with {}. What is in none reads as zero. */
struct weft_config_field {
	u16 offset;
	u8 size;
	u32 value; /* after a reset */
	u32 writable;
};

static const struct weft_config_field weft_config_fields[] = {
	{ PCI_VENDOR_ID, 2, WEFT_PCI_VENDOR, 0 },
	{ PCI_DEVICE_ID, 2, WEFT_PCI_DEVICE, 0 },
	{ PCI_COMMAND, 2, 0,
	  PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER | PCI_COMMAND_PARITY |
		  PCI_COMMAND_SERR | PCI_COMMAND_INTX_DISABLE },
	{ PCI_STATUS, 2, PCI_STATUS_CAP_LIST, 0 },
	{ PCI_CLASS_REVISION, 4, WEFT_PCI_CLASS << 8, 0 },
	{ PCI_CACHE_LINE_SIZE, 1, 0, U8_MAX },
	{ PCI_SUBSYSTEM_VENDOR_ID, 2, WEFT_PCI_VENDOR, 0 },
	{ PCI_SUBSYSTEM_ID, 2, WEFT_PCI_DEVICE, 0 },
	{ PCI_CAPABILITY_LIST, 1, WEFT_CAP_IRQ, 0 },
	{ PCI_INTERRUPT_LINE, 1, 0, U8_MAX },

	{ WEFT_CAP_IRQ + PCI_CAP_LIST_NEXT, 1, WEFT_CAP_EXP, 0 },

	{ WEFT_CAP_EXP + PCI_CAP_LIST_ID, 1, PCI_CAP_ID_EXP, 0 },
	/* Version 2, and an endpoint. */
	{ WEFT_CAP_EXP + PCI_EXP_FLAGS, 2, 2, 0 },
	{ WEFT_CAP_EXP + PCI_EXP_DEVCAP, 4,
	  PCI_EXP_DEVCAP_RBER | PCI_EXP_DEVCAP_FLR, 0 },
	{ WEFT_CAP_EXP + PCI_EXP_DEVCTL, 2, PCI_EXP_DEVCTL_READRQ_512B,
	  U16_MAX & ~PCI_EXP_DEVCTL_BCR_FLR },
	{ WEFT_CAP_EXP + PCI_EXP_LNKCAP, 4, WEFT_PCIE_LINK, 0 },
	{ WEFT_CAP_EXP + PCI_EXP_LNKSTA, 2, WEFT_PCIE_LINK, 0 },
	{ WEFT_CAP_EXP + PCI_EXP_LNKCAP2, 4, GENMASK(WEFT_PCIE_SPEED, 1), 0 },
	{ WEFT_CAP_EXP + PCI_EXP_LNKCTL2, 2, WEFT_PCIE_SPEED, 0 },

	/* Version 1, and the end of the list. */
	{ WEFT_CAP_VSEC, 4, PCI_EXT_CAP_ID_VNDR | 1 << 16, 0 },
	{}
};

/* clang-format off */
#define WEFT_CONFIG_MSI(log_vectors)					\
	{ WEFT_CAP_IRQ + PCI_CAP_LIST_ID, 1, PCI_CAP_ID_MSI, 0 },	\
	{ WEFT_CAP_IRQ + PCI_MSI_FLAGS, 2,				\
	  PCI_MSI_FLAGS_64BIT | (log_vectors) << 1,			\
	  PCI_MSI_FLAGS_ENABLE | PCI_MSI_FLAGS_QSIZE },			\
	{ WEFT_CAP_IRQ + PCI_MSI_ADDRESS_LO, 4, 0, GENMASK(31, 2) },	\
	{ WEFT_CAP_IRQ + PCI_MSI_ADDRESS_HI, 4, 0, U32_MAX },		\
	{ WEFT_CAP_IRQ + PCI_MSI_DATA_64, 2, 0, U16_MAX }
/* clang-format on */

static inline void weft_fields_reset(u8 *config,
				     const struct weft_config_field *field)
{
	for (; field->size; field++) {
		__le32 value = cpu_to_le32(field->value);

		memcpy(&config[field->offset], &value, field->size);
	}
}

static inline u8 weft_fields_writable(const struct weft_config_field *field,
				      unsigned int where)
{
	for (; field->size; field++)
		if (where - field->offset < field->size)
			return field->writable >> 8 * (where - field->offset);
	return 0;
}

static inline void weft_config_reset(u8 *config,
				     const struct weft_config_field *own)
{
	weft_fields_reset(config, weft_config_fields);
	weft_fields_reset(config, own);
}

/* Returns whether the write asks for a function-level reset. */
static inline bool weft_config_write(u8 *config,
				     const struct weft_config_field *own,
				     unsigned int where, u8 value)
{
	u8 mask = weft_fields_writable(weft_config_fields, where) |
		  weft_fields_writable(own, where);

	config[where] = (config[where] & ~mask) | (value & mask);
	return where == WEFT_CAP_EXP + PCI_EXP_DEVCTL + 1 &&
	       (value & (PCI_EXP_DEVCTL_BCR_FLR >> 8));
}

#endif /* WEFT_CONFIG_H */
