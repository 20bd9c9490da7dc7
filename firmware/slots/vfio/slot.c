// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The vfio-user slot: its socket, and which client has the card. */
#include "slots/vfio/slot.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "os/listener.h"
#include "os/to_json.h"
#include "slots/vfio/commands.h"
#include "slots/vfio/heir.h"

struct vfio_slot {
	struct vfio_function function;
	struct listener listener;
	struct vfio_channel *owner;
	/* The latest to connect, until it has said which version it speaks. */
	struct vfio_channel *caller;
};

static_assert(3 + 2 * (1 + MAX_PASSED_FDS) + WEFT_MAX_VECTORS <=
		      VFIO_SLOT_MAX_FDS,
	      "the listener's, two channels' and the interrupts'");

static struct vfio_slot *to_vfio(const struct slot *slot)
{
	return container_of(slot, struct vfio_slot, function.pci.slot);
}

static void hang_up(struct vfio_channel **channel)
{
	if (*channel)
		vfio_channel_close(*channel);
	*channel = NULL;
}

static int vfio_serve(struct vfio_channel *channel, struct vfio_call *call)
{
	struct vfio_slot *vfio = vfio_channel_context(channel);
	int err;

	if (channel == vfio->owner)
		return vfio_execute(&vfio->function, call);
	if (vfio->owner)
		return -EBUSY;
	err = vfio_negotiate(call);
	if (!err) {
		vfio->owner = channel;
		vfio->caller = NULL;
	}
	return err;
}

static void vfio_lost(struct vfio_channel *channel)
{
	struct vfio_slot *vfio = vfio_channel_context(channel);

	if (channel == vfio->caller) {
		hang_up(&vfio->caller);
		return;
	}
	vfio_function_release(&vfio->function);
	hang_up(&vfio->owner);
}

static const struct vfio_channel_ops channel_ops = {
	.serve = vfio_serve,
	.lost = vfio_lost,
};

static void vfio_accept(struct loop_watch *watch, u32 events)
{
	struct vfio_slot *vfio =
		container_of(watch, struct vfio_slot, listener.watch);
	int fd = accept4(watch->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

	if (fd < 0)
		return;
	/* One that says nothing must not keep the next out. */
	hang_up(&vfio->caller);
	vfio_heir_entrust(fd);
	vfio->caller = vfio_channel_open(vfio->function.pci.slot.slots->loop,
					 fd, &channel_ops, vfio);
}

static void vfio_poll(struct slot *slot)
{
	pci_function_poll(&to_vfio(slot)->function.pci);
}

static void vfio_describe(const struct slot *slot, json_t *card)
{
	const struct vfio_slot *vfio = to_vfio(slot);

	json_object_update_new(
		card, json_pack("{so sb ss sI}", "socket",
				text_to_json(vfio->listener.addr.sun_path),
				"connected", !!vfio->owner, "interrupts",
				vfio->function.pci.config.msi ? "MSI" : "MSI-X",
				"shared_memory",
				(json_int_t)vfio->function.pci.memory.total));
}

static void vfio_destroy(struct slot *slot)
{
	struct vfio_slot *vfio = to_vfio(slot);

	listener_close(&vfio->listener, slot->slots->loop);
	hang_up(&vfio->caller);
	hang_up(&vfio->owner);
	vfio_heir_put();
	vfio_function_cleanup(&vfio->function);
	free(vfio);
}

static const struct slot_ops vfio_ops = {
	.kind = VFIO_SLOT_KIND,
	.poll = vfio_poll,
	.pending = pci_function_pending,
	.describe = vfio_describe,
	.destroy = vfio_destroy,
};

int vfio_slot_offer(struct slots *slots, struct node *node, const char *path,
		    bool msi)
{
	struct sockaddr_un addr = { .sun_family = AF_UNIX };
	struct vfio_slot *vfio;
	struct slot *slot;
	int err;

	if ((size_t)snprintf(addr.sun_path, sizeof(addr.sun_path), "%s",
			     path) >= sizeof(addr.sun_path))
		return -ENAMETOOLONG;
	vfio = calloc(1, sizeof(*vfio));
	if (!vfio)
		return -ENOMEM;
	slot = &vfio->function.pci.slot;
	slot->ops = &vfio_ops;
	vfio->listener.addr = addr;
	vfio->listener.watch.fn = vfio_accept;

	err = vfio_function_init(&vfio->function, msi);
	if (err)
		goto free_slot;
	err = vfio_heir_get();
	if (err)
		goto free_slot;
	err = listener_open(&vfio->listener, slots->loop);
	if (err)
		goto put_heir;
	err = slot_insert_card(slot, slots, node);
	if (err)
		goto close_listener;
	/* Guests come and go, and nobody waits for one. */
	slot->state = SLOT_PLUGGED;
	return 0;

close_listener:
	listener_close(&vfio->listener, slots->loop);
put_heir:
	vfio_heir_put();
free_slot:
	free(vfio);
	return err;
}
