// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Adds and removes a slot's PCI root bus. */
#include "slot.h"

/* Above the segments of real machines, yet in the 16 bits that tools parse. */
#define FIRST_DOMAIN 0x1b00
#define LAST_DOMAIN 0xffff

static bool domain_in_use(int domain)
{
	struct pci_bus *bus = NULL;

	while ((bus = pci_find_next_bus(bus)))
		if (pci_domain_nr(bus) == domain)
			return true;
	return false;
}

static int find_free_domain(void)
{
	for (int domain = FIRST_DOMAIN; domain <= LAST_DOMAIN; domain++)
		if (!domain_in_use(domain))
			return domain;
	return -ENOSPC;
}

static struct pci_host_bridge *alloc_bridge(struct weft_slot *slot, int domain)
{
	struct pci_host_bridge *bridge;
	struct slot_sysdata *sysdata;

	bridge = pci_alloc_host_bridge(sizeof(*sysdata));
	if (!bridge)
		return NULL;

	sysdata = pci_host_bridge_priv(bridge);
	sysdata->pci.domain = domain;
	sysdata->pci.node = NUMA_NO_NODE;
	sysdata->bus_numbers.name = WEFT_SLOT_NAME;
	sysdata->bus_numbers.flags = IORESOURCE_BUS; /* from 0 to 0 */
	sysdata->slot = slot;

	/* No parent: tools such as hwloc skip all below /sys/devices/virtual. */
	bridge->sysdata = &sysdata->pci;
	bridge->ops = &slot_config_ops;
	pci_add_resource(&bridge->windows, &sysdata->bus_numbers);
	dev_set_msi_domain(&bridge->dev, slot->msi.domain);
	return bridge;
}

/* Returns the bus's domain, once the driver has probed the card. */
int slot_bus_add(struct weft_slot *slot)
{
	struct pci_host_bridge *bridge;
	int domain, err;

	pci_lock_rescan_remove();
	domain = find_free_domain();
	err = domain < 0 ? domain : slot_msi_create(&slot->msi, domain);
	if (err)
		goto unlock;

	bridge = alloc_bridge(slot, domain);
	if (!bridge) {
		err = -ENOMEM;
		goto destroy_msi;
	}
	err = pci_scan_root_bus_bridge(bridge);
	if (err)
		goto free_bridge;

	slot->bridge = bridge;
	pci_bus_add_devices(bridge->bus);
	pci_unlock_rescan_remove();
	return domain;

free_bridge:
	pci_free_host_bridge(bridge);
destroy_msi:
	slot_msi_destroy(&slot->msi);
unlock:
	pci_unlock_rescan_remove();
	return err;
}

static int mark_disconnected(struct pci_dev *pdev, void *unused)
{
	WRITE_ONCE(pdev->error_state, pci_channel_io_perm_failure);
	return 0;
}

void slot_bus_remove(struct weft_slot *slot)
{
	struct pci_host_bridge *bridge = slot->bridge;

	if (!bridge)
		return;

	pci_lock_rescan_remove();
	if (!READ_ONCE(slot->present))
		pci_walk_bus(bridge->bus, mark_disconnected, NULL);
	pci_stop_root_bus(bridge->bus);
	pci_remove_root_bus(bridge->bus);
	pci_unlock_rescan_remove();

	pci_free_host_bridge(bridge);
	slot_msi_destroy(&slot->msi);
	slot->bridge = NULL;
}

/* A rescan through sysfs makes a new pci_dev, which must be confined too. */
static int bus_notify(struct notifier_block *block, unsigned long action,
		      void *dev)
{
	if (action == BUS_NOTIFY_ADD_DEVICE &&
	    to_pci_dev(dev)->bus->ops == &slot_config_ops)
		slot_dma_setup(dev);
	return NOTIFY_DONE;
}

struct notifier_block slot_bus_notifier = {
	.notifier_call = bus_notify,
};
