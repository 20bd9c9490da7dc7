// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The vhost-user slot: a host's accesses to its card, and the interrupts. */
#include "slots/vhost/slot.h"

#include <stdlib.h>

#include <linux/vfio.h>
#include <linux/virtio_pcidev.h>

#include <weft/config.h>

#include "slots/pci/function.h"
#include "slots/vhost/device.h"

#define MAX_ACCESS 64

/*
 * A host polls for what it reads. It needs an interrupt only to get the buffers
 * of its writes back, of which it has 20.
 */
#define ACCESSES_PER_INTERRUPT 8

enum {
	ACCESSES,
	INTERRUPTS,
	NR_QUEUES
};

struct msix_entry {
	__le64 addr;
	__le32 data;
	__le32 control;
};

struct vhost_slot {
	struct pci_function function;
	struct vhost_device device;
	const char *host;
	/* There is no hypervisor to keep these. */
	struct msix_entry table[WEFT_MAX_VECTORS];
	u8 pending;
};

static_assert(WEFT_MAX_VECTORS <= 8, "pending bits");

static struct vhost_slot *to_vhost(const struct slot *slot)
{
	return container_of(slot, struct vhost_slot, function.slot);
}

static bool is_masked(const struct vhost_slot *vhost, unsigned int vector)
{
	u16 flags = get_unaligned_le16(
		&vhost->function.config.bytes[WEFT_CAP_IRQ + PCI_MSIX_FLAGS]);

	return !(flags & PCI_MSIX_FLAGS_ENABLE) ||
	       flags & PCI_MSIX_FLAGS_MASKALL ||
	       le32_to_cpu(vhost->table[vector].control) &
		       PCI_MSIX_ENTRY_CTRL_MASKBIT;
}

/* False if the host has no buffer for it; then it will kick when it has. */
static bool send_interrupt(struct vhost_slot *vhost, unsigned int vector)
{
	struct vhost_queue *queue = &vhost->device.queues[INTERRUPTS];
	const struct msix_entry *entry = &vhost->table[vector];
	struct virtio_pcidev_msg msg = { .op = VIRTIO_PCIDEV_OP_MSI,
					 .size = sizeof(entry->data),
					 .addr = le64_to_cpu(entry->addr) };
	struct vhost_buffer buffer;

	if (!vhost_queue_has_buffer(queue))
		vhost_queue_want_kicks(queue, true);
	if (!vhost_queue_peek(queue, &buffer))
		return false;
	vhost_queue_want_kicks(queue, false);
	if (vhost_write(&buffer, &msg, sizeof(msg)))
		vhost_write(&buffer, &entry->data, sizeof(entry->data));
	vhost_queue_use(queue, &buffer);
	return true;
}

static void send_interrupts(struct vhost_slot *vhost)
{
	for (unsigned int i = 0; i < WEFT_MAX_VECTORS; i++)
		if (vhost->pending & BIT(i) && !is_masked(vhost, i) &&
		    send_interrupt(vhost, i))
			vhost->pending &= ~BIT(i);
	vhost_queue_notify(&vhost->device.queues[INTERRUPTS]);
}

static void vhost_raise(struct pci_function *function, unsigned int vector)
{
	struct vhost_slot *vhost = to_vhost(&function->slot);

	vhost->pending |= BIT(vector);
	send_interrupts(vhost);
}

static void reset_vectors(struct vhost_slot *vhost)
{
	for (unsigned int i = 0; i < WEFT_MAX_VECTORS; i++)
		vhost->table[i] = (struct msix_entry){
			.control = cpu_to_le32(PCI_MSIX_ENTRY_CTRL_MASKBIT)
		};
	vhost->pending = 0;
}

/* The part of the MSI-X table that an access to the BAR is within, or NULL. */
static u8 *in_table(struct vhost_slot *vhost,
		    const struct virtio_pcidev_msg *msg)
{
	u64 offset = msg->addr - FUNCTION_BAR_MSIX_TABLE;

	return offset < sizeof(vhost->table) &&
			       msg->size <= sizeof(vhost->table) - offset ?
		       (u8 *)vhost->table + offset :
		       NULL;
}

/* A read that is not answered gives all ones, as on a bus. */
static void serve_access(struct vhost_slot *vhost, struct vhost_buffer *buffer)
{
	struct pci_function *function = &vhost->function;
	struct virtio_pcidev_msg msg;
	u8 data[MAX_ACCESS], *table;
	bool config;
	u32 region;

	if (!vhost_read(buffer, &msg, sizeof(msg)))
		return;
	config = msg.op == VIRTIO_PCIDEV_OP_CFG_READ ||
		 msg.op == VIRTIO_PCIDEV_OP_CFG_WRITE;
	region = config ? VFIO_PCI_CONFIG_REGION_INDEX : msg.bar;
	if (msg.size > sizeof(data) ||
	    msg.addr >= pci_function_region_size(region) ||
	    msg.size > pci_function_region_size(region) - msg.addr)
		return;
	table = config ? NULL : in_table(vhost, &msg);

	switch (msg.op) {
	case VIRTIO_PCIDEV_OP_CFG_READ:
	case VIRTIO_PCIDEV_OP_MMIO_READ:
		pci_function_read(function, region, msg.addr, data, msg.size);
		if (!config && msg.addr == FUNCTION_BAR_MSIX_PBA)
			data[0] = vhost->pending;
		vhost_write(buffer, table ?: data, msg.size);
		break;
	case VIRTIO_PCIDEV_OP_CFG_WRITE:
	case VIRTIO_PCIDEV_OP_MMIO_WRITE:
		if (vhost_read(buffer, table ?: data, msg.size) && !table)
			pci_function_write(function, region, msg.addr, data,
					   msg.size);
		break;
	default:
		break;
	}
}

static void vhost_poll(struct slot *slot)
{
	struct vhost_slot *vhost = to_vhost(slot);
	struct vhost_queue *queue = &vhost->device.queues[ACCESSES];
	struct vhost_buffer buffer;

	pci_function_poll(&vhost->function);
	for (u32 left = queue->ring.num;
	     left && vhost_queue_peek(queue, &buffer); left--) {
		serve_access(vhost, &buffer);
		vhost_queue_use(queue, &buffer);
	}
	if (queue->untold >= ACCESSES_PER_INTERRUPT)
		vhost_queue_notify(queue);
	if (unlikely(vhost->pending))
		send_interrupts(vhost);
}

static void vhost_describe(const struct slot *slot, json_t *card)
{
	const struct vhost_slot *vhost = to_vhost(slot);

	json_object_update_new(
		card, json_pack("{ss sb}", "host", vhost->host, "connected",
				vhost_device_is_open(&vhost->device)));
}

static void vhost_destroy(struct slot *slot)
{
	struct vhost_slot *vhost = to_vhost(slot);

	vhost_device_close(&vhost->device);
	pci_function_cleanup(&vhost->function);
	free(vhost);
}

static const struct slot_ops vhost_ops = {
	.kind = VHOST_SLOT_KIND,
	.poll = vhost_poll,
	.pending = pci_function_pending,
	.describe = vhost_describe,
	.destroy = vhost_destroy,
};

static struct slot *slot_of(struct vhost_device *device)
{
	return &container_of(device, struct vhost_slot, device)->function.slot;
}

static int memory_came(struct vhost_device *device, int fd, u64 offset,
		       u64 addr, u64 length)
{
	return pci_function_map(&to_vhost(slot_of(device))->function, addr,
				addr + length - 1, fd, offset);
}

static void host_lost(struct vhost_device *device)
{
	vhost_slot_disconnect(slot_of(device));
}

/* For a kick, that the loop is awake is enough: it calls vhost_poll() next. */
int vhost_slot_connect(struct slot *slot, int fd)
{
	static const struct vhost_device_type type = {
		.nr_queues = NR_QUEUES,
		.memory = memory_came,
		.lost = host_lost,
	};

	vhost_slot_disconnect(slot);
	return vhost_device_open(&to_vhost(slot)->device, &type,
				 slot->slots->loop, fd);
}

struct vhost_device *vhost_slot_device(const struct slot *slot)
{
	return &to_vhost(slot)->device;
}

void vhost_slot_disconnect(struct slot *slot)
{
	struct vhost_slot *vhost = to_vhost(slot);

	pci_function_reset(&vhost->function);
	pci_function_cleanup(&vhost->function);
	vhost_device_close(&vhost->device);
	reset_vectors(vhost);
}

int vhost_slot_create(struct slots *slots, struct node *node, const char *host,
		      struct slot **slot)
{
	struct vhost_slot *vhost = calloc(1, sizeof(*vhost));
	int err;

	if (!vhost)
		return -ENOMEM;
	vhost->host = host;
	vhost->function.slot.ops = &vhost_ops;
	vhost->function.raise = vhost_raise;
	pci_function_init(&vhost->function, false);
	err = slot_insert_card(&vhost->function.slot, slots, node);
	if (err) {
		free(vhost);
		return err;
	}
	*slot = &vhost->function.slot;
	(*slot)->state = SLOT_PLUGGED;
	return 0;
}
