// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A slot's interrupt controller, which turns a firmware's call into an MSI. */
#include <linux/interrupt.h>
#include <linux/irq.h>
#include <linux/irqdomain.h>

#include "slot.h"

static void msi_set_irq(struct irq_data *data, unsigned int irq)
{
	struct slot_msi *msi = irq_data_get_irq_chip_data(data);

	guard(mutex)(&msi->lock);
	msi->irqs[data->hwirq] = irq;
}

static int msi_request_resources(struct irq_data *data)
{
	msi_set_irq(data, data->irq);
	return 0;
}

/* After this no raise is under way, so the descriptor can be torn down. */
static void msi_release_resources(struct irq_data *data)
{
	msi_set_irq(data, 0);
}

/* No message crosses a bus, so its address means nothing. */
static void msi_compose_msg(struct irq_data *data, struct msi_msg *msg)
{
	*msg = (struct msi_msg){ .data = data->hwirq };
}

static void msi_ack(struct irq_data *data)
{
}

static struct irq_chip slot_msi_chip = {
	.name = "WEFT-MSI",
	.irq_ack = msi_ack,
	.irq_compose_msi_msg = msi_compose_msg,
	.irq_request_resources = msi_request_resources,
	.irq_release_resources = msi_release_resources,
	.flags = IRQCHIP_SKIP_SET_WAKE,
};

/* The domain serves one function, so a vector's number is its hwirq. */
static void msi_set_desc(msi_alloc_info_t *arg, struct msi_desc *desc)
{
	arg->desc = desc;
	arg->hwirq = desc->msi_index;
}

static struct msi_domain_ops slot_msi_ops = {
	.set_desc = msi_set_desc,
};

int slot_msi_create(struct slot_msi *msi, int pci_domain)
{
	msi->info = (struct msi_domain_info){
		.flags = MSI_FLAG_USE_DEF_DOM_OPS | MSI_FLAG_USE_DEF_CHIP_OPS |
			 MSI_FLAG_MULTI_PCI_MSI | MSI_FLAG_NO_AFFINITY,
		.ops = &slot_msi_ops,
		.chip = &slot_msi_chip,
		.chip_data = msi,
		.handler = handle_edge_irq,
		.handler_name = "edge",
	};

	msi->fwnode = irq_domain_alloc_named_id_fwnode("WEFT-MSI", pci_domain);
	if (!msi->fwnode)
		return -ENOMEM;
	msi->domain = weft_msi_create_domain(msi->fwnode, &msi->info);
	if (!msi->domain) {
		irq_domain_free_fwnode(msi->fwnode);
		return -ENOMEM;
	}
	return 0;
}

void slot_msi_destroy(struct slot_msi *msi)
{
	irq_domain_remove(msi->domain);
	irq_domain_free_fwnode(msi->fwnode);
}

/*
 * Runs the handler here and now, which spares a trip through the APIC. The
 * softirqs that it raises run at local_bh_enable(), as they would at irq_exit().
 */
void slot_msi_raise(struct slot_msi *msi, unsigned int vector)
{
	guard(mutex)(&msi->lock);
	if (!msi->irqs[vector])
		return;
	local_bh_disable();
	generic_handle_irq_safe(msi->irqs[vector]);
	local_bh_enable();
}
