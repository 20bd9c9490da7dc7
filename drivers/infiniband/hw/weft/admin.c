// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Enabling the card, and its admin queue. */

#include <linux/delay.h>
#include <linux/dma-mapping.h>
#include <linux/fault-inject.h>
#include <linux/module.h>

#include "weft.h"
#include "trace.h"

#define ADMIN_SIZE (WEFT_ADMIN_DEPTH * sizeof(struct weft_cmd))
/* How often a waiter looks whether the card is still there. */
#define CHECK_INTERVAL (HZ / 10)
/* Most commands are done in less time than it takes to sleep and be woken. */
#define POLL_NS (200 * NSEC_PER_USEC)

static unsigned int cmd_timeout_ms = 10000;
module_param(cmd_timeout_ms, uint, 0644);
MODULE_PARM_DESC(cmd_timeout_ms,
		 "Give up on a card that is silent this long (0: never)");

/* Has no rate: it lets /proc/self/fail-nth count commands too. */
static struct fault_attr fail_command;

static bool weft_cmd_timed_out(unsigned long start)
{
	unsigned int limit = READ_ONCE(cmd_timeout_ms);

	return limit && time_after(jiffies, start + msecs_to_jiffies(limit));
}

int weft_admin_create(struct weft_dev *dev)
{
	struct weft_admin *admin = &dev->admin;

	mutex_init(&admin->lock);
	init_waitqueue_head(&admin->wait);
	admin->slots = dma_alloc_coherent(&dev->pdev->dev, ADMIN_SIZE,
					  &admin->addr, GFP_KERNEL);
	return admin->slots ? 0 : -ENOMEM;
}

void weft_admin_destroy(struct weft_dev *dev)
{
	dma_free_coherent(&dev->pdev->dev, ADMIN_SIZE, dev->admin.slots,
			  dev->admin.addr);
}

static int weft_set_enabled(struct weft_dev *dev, bool on)
{
	u32 wanted = on ? WEFT_STATUS_READY : 0;
	unsigned long start = jiffies;

	weft_write(dev, WEFT_REG(control), on ? WEFT_CONTROL_ENABLE : 0);
	for (;;) {
		bool late = weft_cmd_timed_out(start);
		u32 status = weft_read(dev, WEFT_REG(status));

		if (PCI_POSSIBLE_ERROR(status))
			return -ENODEV;
		status &= WEFT_STATUS_READY | WEFT_STATUS_FATAL;
		if (status == wanted)
			return 0;
		if (on && (status & WEFT_STATUS_FATAL))
			return -EIO;
		if (late)
			return -ETIMEDOUT;
		usleep_range(500, 1000);
	}
}

int weft_card_enable(struct weft_dev *dev)
{
	u32 version = weft_read(dev, WEFT_REG(version));
	u32 major = FIELD_GET(WEFT_VERSION_MAJOR, version);
	struct device *pci = &dev->pdev->dev;
	int err;

	if (PCI_POSSIBLE_ERROR(version))
		return -ENODEV;
	if (major != WEFT_INTERFACE_MAJOR)
		return dev_err_probe(pci, -EPROTO,
				     "card has interface %u, driver has %u\n",
				     major, WEFT_INTERFACE_MAJOR);

	/* The last driver may have left it running. */
	err = weft_set_enabled(dev, false);
	if (err)
		return dev_err_probe(pci, err, "card does not stop\n");

	pci_set_master(dev->pdev);
	weft_write(dev, WEFT_REG(admin_addr_lo),
		   lower_32_bits(dev->admin.addr));
	weft_write(dev, WEFT_REG(admin_addr_hi),
		   upper_32_bits(dev->admin.addr));
	weft_write(dev, WEFT_REG(admin_producer), 0);
	err = weft_set_enabled(dev, true);
	if (err) {
		weft_revoke_dma(dev);
		return dev_err_probe(pci, err, "card does not start\n");
	}
	return 0;
}

/* Afterwards the card reaches no memory, whether it obeys or not. */
void weft_card_disable(struct weft_dev *dev)
{
	if (weft_health_check(dev))
		weft_set_enabled(dev, false);
	weft_revoke_dma(dev);
}

static bool weft_cmd_is_done(const struct weft_cmd *slot, u32 n)
{
	return le32_to_cpu(READ_ONCE(slot->stamp)) == WEFT_STAMP(n);
}

static bool weft_cmd_wait(struct weft_dev *dev, const struct weft_cmd *slot,
			  u32 n)
{
	u64 poll_end = ktime_get_ns() + POLL_NS;
	unsigned long start = jiffies;

	while (!weft_cmd_is_done(slot, n) && !need_resched() &&
	       ktime_get_ns() < poll_end)
		cpu_relax();

	while (!wait_event_timeout(dev->admin.wait,
				   weft_cmd_is_done(slot, n) ||
					   weft_is_failing(dev),
				   CHECK_INTERVAL)) {
		if (weft_health_check(dev) && weft_cmd_timed_out(start))
			weft_fail(dev, "a command timed out");
	}
	return weft_cmd_is_done(slot, n);
}

static int weft_cmd_errno(u16 status)
{
	static const int errnos[] = {
		[WEFT_CMD_OK] = 0,
		[WEFT_CMD_BAD_OPCODE] = -EOPNOTSUPP,
		[WEFT_CMD_BAD_PARAM] = -EINVAL,
		[WEFT_CMD_NO_OBJECT] = -EINVAL,
		[WEFT_CMD_EXISTS] = -EEXIST,
		[WEFT_CMD_BUSY] = -EBUSY,
		[WEFT_CMD_NO_MEMORY] = -ENOMEM,
		[WEFT_CMD_BAD_STATE] = -ESTALE,
	};

	return status < ARRAY_SIZE(errnos) ? errnos[status] : -EIO;
}

static int weft_cmd_run(struct weft_dev *dev, u16 opcode, u32 number,
			const void *in, size_t in_size, void *out,
			size_t out_size)
{
	struct weft_admin *admin = &dev->admin;
	u32 n = admin->producer;
	struct weft_cmd *slot = &admin->slots[n % WEFT_ADMIN_DEPTH];
	int err;

	lockdep_assert_held(&admin->lock);
	if (weft_is_failing(dev))
		return -EIO;
	if (should_fail(&fail_command, 1))
		return -ENOMEM;

	memset(slot, 0, sizeof(*slot));
	slot->opcode = cpu_to_le16(opcode);
	slot->number = cpu_to_le32(number);
	if (in_size)
		memcpy(slot->data, in, in_size);
	weft_write(dev, WEFT_REG(admin_producer), ++admin->producer);
	if (!weft_cmd_wait(dev, slot, n))
		return -EIO;

	/* The card stored the stamp last. */
	dma_rmb();
	err = weft_cmd_errno(le16_to_cpu(READ_ONCE(slot->status)));
	if (!err && out_size)
		memcpy(out, slot->data, out_size);
	return err;
}

/**
 * weft_cmd() - Run one command and wait for it
 * @dev: the card
 * @opcode: the command
 * @number: the object or port that it is for
 * @in: its input
 * @in_size: of that; may be 0
 * @out: where its output goes, which the caller must check
 * @out_size: of that; may be 0
 *
 * Context: Sleeps.
 * Return: 0; -EIO if the card is dead, and then it can reach no memory;
 * -ESTALE if the object was not in the given state; or another errno.
 */
int weft_cmd(struct weft_dev *dev, u16 opcode, u32 number, const void *in,
	     size_t in_size, void *out, size_t out_size)
{
	int err;

	mutex_lock(&dev->admin.lock);
	err = weft_cmd_run(dev, opcode, number, in, in_size, out, out_size);
	mutex_unlock(&dev->admin.lock);
	if (err == -EIO)
		weft_kill(dev, "a command ended with an unknown status");
	trace_weft_cmd(dev, opcode, number, err);
	return err;
}

/* Afterwards the object's memory can be freed, whatever the card said. */
void weft_cmd_destroy(struct weft_dev *dev, u16 opcode, u32 number)
{
	if (weft_cmd(dev, opcode, number, NULL, 0, NULL, 0))
		weft_kill(dev, "it would not destroy an object");
}
