// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The config space of a card in a guest: a PCIe endpoint. */
#include "host/vfio/config.h"

#define CAP_IRQ 0x40
#define CAP_EXP 0x60
#define CAP_VSEC PCI_CFG_SPACE_SIZE

#define LINK_SPEED PCI_EXP_LNKCAP_SLS_32_0GB
#define LINK (LINK_SPEED | 16 << PCI_EXP_LNKSTA_NLW_SHIFT)
#define VSEC_LENGTH (WEFT_VSEC_REGS + sizeof(struct weft_regs))

struct field {
	u16 offset;
	u8 size;
	u32 value; /* after a reset */
	u32 writable;
};

/* Each table ends with {}. What is in none reads as zero. */
static const struct field common_fields[] = {
	{ PCI_VENDOR_ID, 2, WEFT_PCI_VENDOR, 0 },
	{ PCI_DEVICE_ID, 2, WEFT_PCI_DEVICE, 0 },
	{ PCI_COMMAND, 2, 0,
	  PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER | PCI_COMMAND_PARITY |
		  PCI_COMMAND_SERR | PCI_COMMAND_INTX_DISABLE },
	{ PCI_STATUS, 2, PCI_STATUS_CAP_LIST, 0 },
	{ PCI_CLASS_REVISION, 4, WEFT_PCI_CLASS << 8, 0 },
	{ PCI_CACHE_LINE_SIZE, 1, 0, U8_MAX },
	{ PCI_BASE_ADDRESS_0, 4, PCI_BASE_ADDRESS_MEM_TYPE_64,
	  ~(VFIO_BAR_SIZE - 1U) },
	{ PCI_BASE_ADDRESS_1, 4, 0, U32_MAX },
	{ PCI_SUBSYSTEM_VENDOR_ID, 2, WEFT_PCI_VENDOR, 0 },
	{ PCI_SUBSYSTEM_ID, 2, WEFT_PCI_DEVICE, 0 },
	{ PCI_CAPABILITY_LIST, 1, CAP_IRQ, 0 },
	{ PCI_INTERRUPT_LINE, 1, 0, U8_MAX },

	{ CAP_IRQ + PCI_CAP_LIST_NEXT, 1, CAP_EXP, 0 },

	{ CAP_EXP + PCI_CAP_LIST_ID, 1, PCI_CAP_ID_EXP, 0 },
	/* Version 2, and an endpoint. */
	{ CAP_EXP + PCI_EXP_FLAGS, 2, 2, 0 },
	{ CAP_EXP + PCI_EXP_DEVCAP, 4, PCI_EXP_DEVCAP_RBER | PCI_EXP_DEVCAP_FLR,
	  0 },
	{ CAP_EXP + PCI_EXP_DEVCTL, 2, PCI_EXP_DEVCTL_READRQ_512B,
	  U16_MAX & ~PCI_EXP_DEVCTL_BCR_FLR },
	{ CAP_EXP + PCI_EXP_LNKCAP, 4, LINK, 0 },
	{ CAP_EXP + PCI_EXP_LNKSTA, 2, LINK, 0 },
	{ CAP_EXP + PCI_EXP_LNKCAP2, 4, GENMASK(LINK_SPEED, 1), 0 },
	{ CAP_EXP + PCI_EXP_LNKCTL2, 2, LINK_SPEED, 0 },

	/* Version 1, and the end of the list. */
	{ CAP_VSEC, 4, PCI_EXT_CAP_ID_VNDR | 1 << 16, 0 },
	{ CAP_VSEC + PCI_VNDR_HEADER, 4, WEFT_VSEC_ID | VSEC_LENGTH << 20, 0 },
	{}
};

static const struct field msix_fields[] = {
	{ CAP_IRQ + PCI_CAP_LIST_ID, 1, PCI_CAP_ID_MSIX, 0 },
	{ CAP_IRQ + PCI_MSIX_FLAGS, 2, WEFT_MAX_VECTORS - 1,
	  PCI_MSIX_FLAGS_ENABLE | PCI_MSIX_FLAGS_MASKALL },
	{ CAP_IRQ + PCI_MSIX_TABLE, 4, VFIO_BAR_MSIX_TABLE, 0 },
	{ CAP_IRQ + PCI_MSIX_PBA, 4, VFIO_BAR_MSIX_PBA, 0 },
	{}
};

static const struct field msi_fields[] = {
	{ CAP_IRQ + PCI_CAP_LIST_ID, 1, PCI_CAP_ID_MSI, 0 },
	{ CAP_IRQ + PCI_MSI_FLAGS, 2,
	  PCI_MSI_FLAGS_64BIT | __builtin_ctz(WEFT_MAX_VECTORS) << 1,
	  PCI_MSI_FLAGS_ENABLE | PCI_MSI_FLAGS_QSIZE },
	{ CAP_IRQ + PCI_MSI_ADDRESS_LO, 4, 0, GENMASK(31, 2) },
	{ CAP_IRQ + PCI_MSI_ADDRESS_HI, 4, 0, U32_MAX },
	{ CAP_IRQ + PCI_MSI_DATA_64, 2, 0, U16_MAX },
	{}
};

static const struct field *irq_fields(const struct vfio_config *config)
{
	return config->msi ? msi_fields : msix_fields;
}

static void reset_fields(struct vfio_config *config, const struct field *field)
{
	for (; field->size; field++) {
		__le32 value = cpu_to_le32(field->value);

		memcpy(&config->bytes[field->offset], &value, field->size);
	}
}

void vfio_config_reset(struct vfio_config *config)
{
	reset_fields(config, common_fields);
	reset_fields(config, irq_fields(config));
}

static u8 writable(const struct field *field, unsigned int where)
{
	for (; field->size; field++)
		if (where - field->offset < field->size)
			return field->writable >> 8 * (where - field->offset);
	return 0;
}

bool vfio_config_write(struct vfio_config *config, unsigned int where, u8 value)
{
	u8 mask = writable(common_fields, where) |
		  writable(irq_fields(config), where);

	config->bytes[where] = (config->bytes[where] & ~mask) | (value & mask);
	return where == CAP_EXP + PCI_EXP_DEVCTL + 1 &&
	       (value & (PCI_EXP_DEVCTL_BCR_FLR >> 8));
}
