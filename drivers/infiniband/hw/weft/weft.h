/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The device, and the services on which the rest of the driver stands.
 *
 * Lock order, outermost first:
 *
 *	weft_function.lock		starting and stopping the device
 *	  weft_{pd,cq,srq,qp,eec}.mutex	one verb at a time on an object,
 *	  or the mutexes of the ports
 *	    weft_admin.lock		one command at a time
 *	      weft_health.lock		killing the card
 *	weft_budget.lock: nothing is taken inside
 *
 * and the spinlocks, all taken with interrupts off:
 *
 *	weft_eq.lock			held around completion handlers
 *	  weft_cq.lock			polling; never two at once
 *	    weft_{wq,srq}.lock	posting
 *	      weft_doorbell.lock
 *	weft_table.objects, weft_context.lock: nothing is taken inside
 *
 * Lifetime: an event finds its object in a weft_table, which gives it a
 * reference. Destroying takes the object off the card, then out of the table,
 * and waits for the references. Only then is its memory freed.
 *
 * The card is not trusted. What it writes is read once and checked against the
 * driver's own records; a card that talks nonsense, or not at all, is killed.
 * A dead card can reach no memory, so every destroy succeeds on it.
 */
#ifndef WEFT_H
#define WEFT_H

#include <linux/mutex.h>
#include <linux/pci.h>
#include <linux/spinlock.h>
#include <linux/workqueue.h>
#include <rdma/ib_verbs.h>

#include <weft/cmd.h>
#include <weft/doorbell.h>
#include <weft/event.h>
#include <weft/regs.h>

#include "commands.h"
#include "compat.h"
#include "ring.h"
#include "table.h"
#include "why.h"

struct weft_ports;

/* What the card says of itself, checked. */
struct weft_caps {
	u16 fw_major;
	u8 fw_minor;
	u8 fw_patch;
	u32 max_mcast_qps;
	u32 max_fast_extents;
	u8 nr_ports;
	u8 nr_eqs;
	u8 max_rd_atomic;
	u8 ack_delay;
	u8 log_max_queue_depth;
	u8 log_max_cq_depth;
};

struct weft_admin {
	struct mutex lock; /* @producer and the slots */
	struct weft_cmd *slots;
	dma_addr_t addr;
	u32 producer;
	wait_queue_head_t wait;
};

/* The doorbell page of context 0. */
struct weft_doorbell {
	spinlock_t lock; /* all below, and every weft_bell */
	struct weft_doorbell_page *page;
	dma_addr_t addr;
	u32 producer;
	u32 overflows;
	u32 rings;
	u32 kicked; /* the last sleep that was ended */
};

/* One user of that page: a QP, a CQ or another context. */
struct weft_bell {
	__le32 entry;
	u32 position; /* of its last entry */
};

struct weft_eq {
	spinlock_t lock; /* @consumer, of a completion queue */
	struct weft_dev *dev;
	struct weft_queue_mem mem;
	u32 consumer;
};

struct weft_vector {
	struct weft_dev *dev;
	struct weft_eq *eq; /* of completions; NULL if it has none yet */
};

struct weft_health {
	struct mutex lock; /* the step from alive to dead */
	const char *failure; /* set once: why the card has to die */
	bool dead; /* it can reach no memory */
	struct page *page; /* a weft_ib_health, for user space */
	struct delayed_work watch;
	u32 watched; /* doorbell.rings, when the card last answered */
	struct work_struct kill;
};

struct weft_dev {
	struct ib_device ibdev;
	struct pci_dev *pdev;
	void __iomem *bar; /* or NULL, and the registers are at @vsec */
	u16 vsec;

	struct weft_caps caps;
	struct weft_admin admin;
	struct weft_doorbell doorbell;
	struct weft_health health;
	struct workqueue_struct *wq;

	unsigned int nr_vectors;
	struct weft_vector vectors[WEFT_MAX_VECTORS];
	struct weft_eq eqs[WEFT_MAX_VECTORS];
	struct work_struct async_work;
	bool async_on;
	bool announcing; /* of the ports' events, and of the card's death */

	pid_t explained; /* the thread whose refusal was filed last */

	struct weft_budget budget;
	struct weft_table contexts;
	struct weft_table domains; /* PDs, XRC and RD domains alike */
	struct weft_table keys;
	struct weft_table cqs;
	struct weft_table srqs;
	struct weft_table qps;
	struct weft_table eecs;
	struct weft_table dms;

	struct weft_ports *ports;
	int ports_err; /* from the last time that they were started */
};

static inline struct weft_dev *to_weft_dev(struct ib_device *ibdev)
{
	return container_of(ibdev, struct weft_dev, ibdev);
}

/* regs.c */
int weft_regs_map(struct weft_dev *dev);
void weft_regs_unmap(struct weft_dev *dev);
u32 weft_read(struct weft_dev *dev, unsigned int reg);
void weft_write(struct weft_dev *dev, unsigned int reg, u32 value);

/* admin.c */
int weft_admin_create(struct weft_dev *dev);
void weft_admin_destroy(struct weft_dev *dev);
int weft_card_enable(struct weft_dev *dev);
void weft_card_disable(struct weft_dev *dev);

/* doorbell.c */
int weft_doorbell_create(struct weft_dev *dev);
void weft_doorbell_destroy(struct weft_dev *dev);
void weft_bell_init(struct weft_bell *bell, enum weft_doorbell_kind kind,
		    u32 number);
bool weft_doorbell_post(struct weft_doorbell *db, struct weft_bell *bell);
void weft_bell_ring(struct weft_dev *dev, struct weft_bell *bell);

/* eq.c */
int weft_irqs_create(struct weft_dev *dev);
void weft_irqs_destroy(struct weft_dev *dev);
int weft_eqs_create(struct weft_dev *dev);
void weft_eqs_destroy(struct weft_dev *dev);
void weft_async_start(struct weft_dev *dev);
void weft_async_mute(struct weft_dev *dev);
void weft_async_stop(struct weft_dev *dev);

/* health.c */
int weft_health_create(struct weft_dev *dev);
void weft_health_destroy(struct weft_dev *dev);
void weft_health_start(struct weft_dev *dev);
void weft_health_stop(struct weft_dev *dev);
bool weft_health_check(struct weft_dev *dev);
void weft_fail(struct weft_dev *dev, const char *why);
void weft_kill(struct weft_dev *dev, const char *why);
void weft_revoke_dma(struct weft_dev *dev);

/* Dead, or about to be. */
static inline bool weft_is_failing(struct weft_dev *dev)
{
	return READ_ONCE(dev->health.failure);
}

static inline bool weft_is_dead(struct weft_dev *dev)
{
	/* Pairs with weft_kill(): the card's last writes are visible. */
	return smp_load_acquire(&dev->health.dead);
}

/* device.c */
extern struct ib_client weft_client;
int weft_query_card(struct weft_dev *dev);
int weft_register(struct weft_dev *dev);

/* stats.c */
extern const struct ib_device_ops weft_stats_ops;

/*
 * The ports and the node's identity. All of these may sleep, and use commands.
 *
 * Creating comes before the device is registered: it sets the node's GUID and
 * description, and the device's operations for ports and MADs. They are started
 * while the device has a MAD layer, which can be more than once. Events come
 * one at a time while it is registered; so does, once, the card's death.
 */
int weft_ports_create(struct weft_dev *dev);
void weft_ports_destroy(struct weft_dev *dev);
int weft_ports_start(struct weft_dev *dev);
void weft_ports_stop(struct weft_dev *dev);
void weft_ports_event(struct weft_dev *dev, const struct weft_eqe *eqe);
void weft_ports_dead(struct weft_dev *dev);
void weft_ports_query_device(struct weft_dev *dev, struct ib_device_attr *attr);

#endif /* WEFT_H */
