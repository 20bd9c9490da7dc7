// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What all kinds of slot do alike: run a card, and follow its plugging. */
#include "slots/slot.h"

#include "slots/dma_window.h"
#include "base/version.h"

#define NAP_NS (100 * NSEC_PER_USEC)
#define GATHER_NS 1500 /* less than a round trip between real cards */

static bool slot_poll(struct loop_poller *poller)
{
	struct slot *slot = container_of(poller, struct slot, poller);

	slot->ops->poll(slot);
	return hca_poll(slot->hca);
}

static bool slot_sleep(struct loop_poller *poller)
{
	struct slot *slot = container_of(poller, struct slot, poller);

	return hca_sleep(slot->hca) && !slot->ops->pending(slot);
}

void slots_init(struct slots *slots, struct loop *loop,
		void (*changed)(struct task *task))
{
	slots->loop = loop;
	list_init(&slots->list);
	task_init(&slots->changed, changed);
}

int slot_insert_card(struct slot *slot, struct slots *slots, struct node *node)
{
	slot->bus.nap_ns = slots->loop->spin_ns || slots->loop->driver ? 0 :
									 NAP_NS;
	slot->bus.gather_ns = slots->loop->driver ? 0 : GATHER_NS;
	slot->hca = hca_create(node, &slot->bus, WEFT_VERSION_CODE);
	if (!slot->hca)
		return -ENOMEM;
	slot->state = SLOT_PLUGGING;
	slot->slots = slots;
	slot->node = node;
	slot->poller.poll = slot_poll;
	slot->poller.sleep = slot_sleep;
	list_add_tail(&slot->link, &slots->list);
	loop_add_poller(slots->loop, &slot->poller);
	dma_windows_report_to(&slot->bus.memory);
	return 0;
}

struct slot *slots_find(struct slots *slots, const struct node *node)
{
	struct slot *slot;

	for_each_slot(slot, slots)
		if (slot->node == node)
			return slot;
	return NULL;
}

bool slots_settled(struct slots *slots)
{
	struct slot *slot;

	for_each_slot(slot, slots)
		if (slot->state == SLOT_PLUGGING ||
		    slot->state == SLOT_UNPLUGGING)
			return false;
	return true;
}

void slot_set_state(struct slot *slot, enum slot_state state)
{
	slot->state = state;
	task_post(&slot->slots->loop->sched, &slot->slots->changed);
}

void slot_unplug(struct slot *slot)
{
	bool asked;

	if (slot->state == SLOT_UNPLUGGING || slot->state == SLOT_UNPLUGGED)
		return;
	asked = slot->ops->unplug && !slot->ops->unplug(slot);
	slot_set_state(slot, asked ? SLOT_UNPLUGGING : SLOT_UNPLUGGED);
}

void slots_unplug(struct slots *slots)
{
	/*
	 * The subnet manager is mostly on the first card, so that goes last: a
	 * card that cannot leave its multicast groups tries for 12 seconds.
	 */
	for (struct list *link = slots->list.prev; link != &slots->list;
	     link = link->prev)
		slot_unplug(container_of(link, struct slot, link));
}

void slot_destroy(struct slot *slot)
{
	list_del(&slot->link);
	loop_del_poller(&slot->poller);
	hca_destroy(slot->hca);
	dma_windows_forget(&slot->bus.memory);
	slot->ops->destroy(slot);
}

void slots_destroy(struct slots *slots)
{
	struct slot *slot, *next;

	list_for_each_entry_safe(slot, next, &slots->list, link)
		slot_destroy(slot);
	task_cancel(&slots->changed);
}
