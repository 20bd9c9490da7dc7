// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The card's registers: in BAR 0 if it has one, else in config space. */

#include <linux/io.h>

#include "weft.h"

int weft_regs_map(struct weft_dev *dev)
{
	struct pci_dev *pdev = dev->pdev;
	u16 vsec;

	if (pci_resource_len(pdev, 0) >= sizeof(struct weft_regs)) {
		dev->bar = pci_iomap(pdev, 0, sizeof(struct weft_regs));
		return dev->bar ? 0 : -ENOMEM;
	}

	vsec = pci_find_vsec_capability(pdev, WEFT_PCI_VENDOR, WEFT_VSEC_ID);
	if (!vsec)
		return dev_err_probe(&pdev->dev, -ENODEV, "no registers\n");
	dev->vsec = vsec + WEFT_VSEC_REGS;
	return 0;
}

void weft_regs_unmap(struct weft_dev *dev)
{
	if (dev->bar)
		pci_iounmap(dev->pdev, dev->bar);
}

/* All ones if the card is gone. */
u32 weft_read(struct weft_dev *dev, unsigned int reg)
{
	u32 value;

	if (dev->bar)
		return ioread32(dev->bar + reg);
	if (pci_read_config_dword(dev->pdev, dev->vsec + reg, &value))
		return U32_MAX;
	return value;
}

/* The card sees earlier stores to coherent memory first. */
void weft_write(struct weft_dev *dev, unsigned int reg, u32 value)
{
	if (dev->bar) {
		iowrite32(value, dev->bar + reg);
		return;
	}
	dma_wmb();
	pci_write_config_dword(dev->pdev, dev->vsec + reg, value);
}
