// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The local slot, which puts a card on this machine's own PCI bus. */
#include "slots/local.h"

#include <fcntl.h>
#include <linux/pci_regs.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "slots/dma_window.h"

#define VSEC_HEADER_ID GENMASK(15, 0)
#define VSEC_HEADER_LENGTH GENMASK(31, 20)

struct local_slot {
	struct slot slot;
	struct loop_watch watch;
	struct weft_slot_page *page;
	struct dma_window window;
};

static struct local_slot *to_local(struct slot *slot)
{
	return container_of(slot, struct local_slot, slot);
}

static void local_interrupt(struct hca_bus *bus, unsigned int vector)
{
	struct local_slot *local =
		container_of(bus, struct local_slot, slot.bus);

	ioctl(local->watch.fd, WEFT_SLOT_INTERRUPT, (unsigned long)vector);
}

static void local_follow_state(struct local_slot *local)
{
	/* The module stores the error and the domain first. */
	u32 state = smp_load_acquire(&local->page->state);
	struct slot *slot = &local->slot;

	if (state == WEFT_SLOT_UNPLUGGED) {
		slot->error = -(int)local->page->error;
		slot_set_state(slot, SLOT_UNPLUGGED);
	} else if (slot->state == SLOT_PLUGGING) {
		snprintf(slot->address, sizeof(slot->address), "%04x:00:00.0",
			 local->page->pci_domain);
		slot_set_state(slot, SLOT_PLUGGED);
	}
}

static void local_poll(struct slot *slot)
{
	struct local_slot *local = to_local(slot);
	u32 events;

	if (unlikely(dma_window_faulted(&local->window))) {
		slot->dma_errors++;
		hca_fail(slot->hca, WEFT_FATAL_DMA);
		/* There may be a hole now, which no card's pointer must meet. */
		if (dma_window_mend(&local->window))
			abort();
	}

	if (!READ_ONCE(local->page->events))
		return;
	events = __atomic_exchange_n(&local->page->events, 0, __ATOMIC_SEQ_CST);
	if (events & WEFT_SLOT_EVENT_RESET) {
		WRITE_ONCE(slot->bus.regs->control, 0);
		hca_reset(slot->hca);
	}
	if (events & WEFT_SLOT_EVENT_STATE)
		local_follow_state(local);
}

static bool local_pending(struct slot *slot)
{
	return dma_window_faulted(&to_local(slot)->window);
}

/* That the loop is awake is enough: it calls local_poll() next. */
static void local_wake(struct loop_watch *watch, u32 events)
{
}

static int local_unplug(struct slot *slot)
{
	return ioctl(to_local(slot)->watch.fd, WEFT_SLOT_UNPLUG, 0UL) ? -errno :
									0;
}

static int local_map(struct local_slot *local)
{
	struct weft_slot_info info = {};
	int fd = local->watch.fd;
	int err;

	if (ioctl(fd, WEFT_SLOT_GET_INFO, &info) ||
	    info.abi_version != WEFT_SLOT_ABI_VERSION ||
	    info.num_vectors < WEFT_MAX_VECTORS)
		return -EPROTO;

	err = dma_window_map(&local->window, fd, info.window_size);
	if (err)
		return err;
	local->page = mmap(NULL, sizeof(*local->page), PROT_READ | PROT_WRITE,
			   MAP_SHARED, fd, (off_t)info.window_size);
	if (local->page == MAP_FAILED) {
		dma_window_unmap(&local->window);
		return -ENOMEM;
	}
	return 0;
}

static void local_unmap(struct local_slot *local)
{
	munmap(local->page, sizeof(*local->page));
	dma_window_unmap(&local->window);
}

static void local_destroy(struct slot *slot)
{
	struct local_slot *local = to_local(slot);

	local_unmap(local);
	loop_close(slot->slots->loop, &local->watch);
	free(local);
}

static const struct slot_ops local_ops = {
	.kind = LOCAL_SLOT_KIND,
	.poll = local_poll,
	.pending = local_pending,
	.unplug = local_unplug,
	.destroy = local_destroy,
};

/* Lays the card's registers out in config space, and describes the bus. */
static void local_wire(struct local_slot *local)
{
	u8 *vsec = local->page->vsec;

	put_unaligned_le32(
		FIELD_PREP(VSEC_HEADER_ID, WEFT_VSEC_ID) |
			FIELD_PREP(VSEC_HEADER_LENGTH,
				   WEFT_VSEC_REGS + sizeof(struct weft_regs)),
		vsec + PCI_VNDR_HEADER);
	local->slot.ops = &local_ops;
	local->slot.bus = (struct hca_bus){
		.regs = (struct weft_regs *)(vsec + WEFT_VSEC_REGS),
		.memory = { .windows = &local->window.bus, .nr_windows = 1 },
		.interrupt = local_interrupt,
	};
}

int local_slot_plug(struct slots *slots, struct node *node, int fd)
{
	struct local_slot *local = calloc(1, sizeof(*local));
	int err;

	if (!local)
		return -ENOMEM;
	local->watch.fn = local_wake;
	local->watch.fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (local->watch.fd < 0) {
		err = -errno;
		goto free_slot;
	}
	err = local_map(local);
	if (err)
		goto close_device;
	local_wire(local);
	err = slot_insert_card(&local->slot, slots, node);
	if (err)
		goto unmap;

	err = loop_add(slots->loop, &local->watch, EPOLLIN);
	if (!err && ioctl(local->watch.fd, WEFT_SLOT_PLUG, 0UL))
		err = -errno;
	return err;

unmap:
	local_unmap(local);
close_device:
	close(local->watch.fd);
free_slot:
	free(local);
	return err;
}
