// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Noticing that the card has failed, and making it safe and harmless. */

#include <linux/iopoll.h>

#include "verbs.h"
#include "trace.h"

#define WATCH_INTERVAL HZ
#define PENDING_POLL_US 400
#define PENDING_TIMEOUT_US (10 * USEC_PER_SEC)

static void weft_set_alive(struct weft_dev *dev, bool alive)
{
	struct weft_ib_health *page = page_address(dev->health.page);

	WRITE_ONCE(page->alive, alive);
}

static bool weft_transactions_pending(struct pci_dev *pdev)
{
	u16 status;

	if (pcie_capability_read_word(pdev, PCI_EXP_DEVSTA, &status) ||
	    PCI_POSSIBLE_ERROR(status))
		return false;
	return status & PCI_EXP_DEVSTA_TRPND;
}

/* Needs no help from the firmware. */
void weft_revoke_dma(struct weft_dev *dev)
{
	bool pending;

	weft_write(dev, WEFT_REG(control), 0);
	pci_clear_master(dev->pdev);
	if (read_poll_timeout(weft_transactions_pending, pending, !pending,
			      PENDING_POLL_US, PENDING_TIMEOUT_US, false,
			      dev->pdev))
		dev_err(&dev->pdev->dev, "transactions do not end\n");
}

static void weft_record_failure(struct weft_dev *dev, const char *why)
{
	if (!cmpxchg(&dev->health.failure, NULL, why))
		wake_up(&dev->admin.wait);
}

/**
 * weft_kill() - Give up on the card, and wait until it can reach no memory
 * @dev: the card
 * @why: for the log, unless it has failed already
 *
 * From here on the driver completes the kernel's work requests as flushed, and
 * the provider those of users.
 *
 * Context: Sleeps.
 */
void weft_kill(struct weft_dev *dev, const char *why)
{
	struct weft_health *health = &dev->health;

	weft_record_failure(dev, why);
	guard(mutex)(&health->lock);
	if (health->dead)
		return;

	dev_notice(&dev->pdev->dev, "card stopped: %s\n", health->failure);
	trace_weft_dead(dev, health->failure);
	weft_revoke_dma(dev);
	/* Pairs with weft_is_dead(). */
	smp_store_release(&health->dead, true);
	weft_set_alive(dev, false);
	/* Whoever posts or arms after we have looked sees that it is dead. */
	smp_mb();

	queue_work(dev->wq, &dev->async_work);
	weft_table_visit(&dev->cqs, weft_cq_dead);
	weft_table_visit(&dev->qps, weft_qp_dead);
	weft_table_visit(&dev->contexts, weft_context_dead);
}

/* weft_kill() for any context: it does not wait. */
void weft_fail(struct weft_dev *dev, const char *why)
{
	weft_record_failure(dev, why);
	queue_work(dev->wq, &dev->health.kill);
}

static void weft_kill_work(struct work_struct *work)
{
	struct weft_dev *dev = container_of(work, struct weft_dev, health.kill);

	weft_kill(dev, dev->health.failure);
}

static const char *weft_diagnose(u32 status)
{
	if (PCI_POSSIBLE_ERROR(status))
		return "it is gone";
	if (!(status & WEFT_STATUS_FATAL))
		return status & WEFT_STATUS_READY ? NULL : "it was reset";

	switch (FIELD_GET(WEFT_STATUS_CAUSE, status)) {
	case WEFT_FATAL_DMA:
		return "the bus refused it an access";
	case WEFT_FATAL_ADMIN_QUEUE:
		return "its admin queue failed";
	default:
		return "it reports a fatal error";
	}
}

/* Kills a card whose status register is bad. Return: whether it lives. */
bool weft_health_check(struct weft_dev *dev)
{
	const char *why = READ_ONCE(dev->health.failure);

	if (!why)
		why = weft_diagnose(weft_read(dev, WEFT_REG(status)));
	if (why)
		weft_kill(dev, why);
	return !why;
}

/*
 * Nobody waits for a completion with a timeout. So a card that was given work
 * must answer a command too, which does time out. Programs give it work without
 * telling the driver.
 */
static void weft_health_watch(struct work_struct *work)
{
	struct weft_dev *dev =
		container_of(work, struct weft_dev, health.watch.work);
	u32 rings = READ_ONCE(dev->doorbell.rings);
	struct weft_clock clock;

	if (!weft_health_check(dev))
		return;
	if (rings != dev->health.watched || !xa_empty(&dev->contexts.objects))
		weft_cmd_query_clock(dev, 0, &clock);
	dev->health.watched = rings;
	weft_health_start(dev);
}

void weft_health_start(struct weft_dev *dev)
{
	queue_delayed_work(dev->wq, &dev->health.watch,
			   round_jiffies_relative(WATCH_INTERVAL));
}

void weft_health_stop(struct weft_dev *dev)
{
	cancel_delayed_work_sync(&dev->health.watch);
}

int weft_health_create(struct weft_dev *dev)
{
	struct weft_health *health = &dev->health;

	mutex_init(&health->lock);
	INIT_DELAYED_WORK(&health->watch, weft_health_watch);
	INIT_WORK(&health->kill, weft_kill_work);
	health->page = alloc_page(GFP_KERNEL | __GFP_ZERO);
	if (!health->page)
		return -ENOMEM;

	/* The host may be writing back over this card when it needs these. */
	dev->wq = alloc_workqueue("weft/%s",
				  WQ_MEM_RECLAIM | WQ_HIGHPRI | WQ_UNBOUND, 0,
				  pci_name(dev->pdev));
	if (!dev->wq) {
		put_page(health->page);
		return -ENOMEM;
	}
	weft_set_alive(dev, true);
	return 0;
}

void weft_health_destroy(struct weft_dev *dev)
{
	destroy_workqueue(dev->wq);
	put_page(dev->health.page);
}
