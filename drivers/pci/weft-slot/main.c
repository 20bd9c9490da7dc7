// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* /dev/weft-slot, by which a firmware process plugs its cards in. */
#include <linux/capability.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/nospec.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "slot.h"

static unsigned int bounce_mb = 1024;
module_param(bounce_mb, uint, 0644);
MODULE_PARM_DESC(
	bounce_mb,
	"Limit of each new card's bounce buffers, in MiB (default 1024)");

/* Ordered, so that cards are probed, and so named, in the order of plugging. */
static struct workqueue_struct *slot_plug_wq;

static void slot_report(struct weft_slot *slot, enum weft_slot_state state)
{
	/* The firmware reads @error and @pci_domain after @state. */
	smp_store_release(&slot->page->state, state);
	slot_notify(slot, WEFT_SLOT_EVENT_STATE);
}

static void slot_plug_work(struct work_struct *work)
{
	struct weft_slot *slot =
		container_of(work, struct weft_slot, plug_work);
	int domain = slot_bus_add(slot);

	if (domain < 0) {
		WRITE_ONCE(slot->page->error, -domain);
		slot_report(slot, WEFT_SLOT_UNPLUGGED);
	} else {
		WRITE_ONCE(slot->page->pci_domain, domain);
		slot_report(slot, WEFT_SLOT_PLUGGED);
	}
}

static void slot_unplug_work(struct work_struct *work)
{
	struct weft_slot *slot =
		container_of(work, struct weft_slot, unplug_work);

	slot_bus_remove(slot);
	slot_report(slot, WEFT_SLOT_UNPLUGGED);
}

static void slot_free_work(struct work_struct *work)
{
	struct weft_slot *slot =
		container_of(work, struct weft_slot, free_work);

	slot_bus_remove(slot);
	slot_bounce_destroy(&slot->bounce);
	slot_window_destroy(&slot->window);
	mutex_destroy(&slot->msi.lock);
	mutex_destroy(&slot->request_lock);
	free_page((unsigned long)slot->page);
	kfree(slot);
}

static int slot_open(struct inode *inode, struct file *file)
{
	struct weft_slot *slot;

	if (!capable(CAP_SYS_RAWIO))
		return -EPERM;

	slot = kzalloc(sizeof(*slot), GFP_KERNEL);
	if (!slot)
		return -ENOMEM;
	slot->page = (void *)get_zeroed_page(GFP_KERNEL);
	if (!slot->page ||
	    slot_bounce_init(&slot->bounce, &slot->window,
			     PHYS_PFN((u64)READ_ONCE(bounce_mb) * SZ_1M))) {
		free_page((unsigned long)slot->page);
		kfree(slot);
		return -ENOMEM;
	}

	slot->present = true;
	init_waitqueue_head(&slot->wait);
	mutex_init(&slot->request_lock);
	mutex_init(&slot->msi.lock);
	INIT_WORK(&slot->plug_work, slot_plug_work);
	INIT_WORK(&slot->unplug_work, slot_unplug_work);
	INIT_WORK(&slot->free_work, slot_free_work);
	slot_config_init(slot);
	slot_window_init(&slot->window);

	/* With the device node's mapping, a zap would hit every card. */
	slot->window.mapping.host = inode;
	slot->window.mapping.a_ops = inode->i_mapping->a_ops;
	file->f_mapping = &slot->window.mapping;
	file->private_data = slot;
	return nonseekable_open(inode, file);
}

/*
 * Does not wait for the removal. That may itself wait for a command to another
 * card of the same dead process, whose file is released after this one.
 */
static int slot_release(struct inode *inode, struct file *file)
{
	struct weft_slot *slot = file->private_data;

	file->f_mapping = inode->i_mapping;
	WRITE_ONCE(slot->present, false);
	queue_work(slot_plug_wq, &slot->free_work);
	return 0;
}

static int slot_request(struct weft_slot *slot, enum weft_slot_state from,
			enum weft_slot_state to, struct work_struct *work)
{
	guard(mutex)(&slot->request_lock);
	if (slot->requested != from)
		return -EINVAL;
	slot->requested = to;
	queue_work(slot_plug_wq, work);
	return 0;
}

static long slot_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	static const struct weft_slot_info info = {
		.abi_version = WEFT_SLOT_ABI_VERSION,
		.num_vectors = SLOT_VECTORS,
		.window_size = SLOT_WINDOW_SIZE,
	};
	struct weft_slot *slot = file->private_data;

	switch (cmd) {
	case WEFT_SLOT_INTERRUPT:
		if (arg >= SLOT_VECTORS)
			return -EINVAL;
		if (slot_config_allows_msi(slot))
			slot_msi_raise(&slot->msi,
				       array_index_nospec(arg, SLOT_VECTORS));
		return 0;
	case WEFT_SLOT_GET_INFO:
		if (copy_to_user((void __user *)arg, &info, sizeof(info)))
			return -EFAULT;
		return 0;
	case WEFT_SLOT_PLUG:
		return arg ? -EINVAL :
			     slot_request(slot, WEFT_SLOT_EMPTY,
					  WEFT_SLOT_PLUGGED, &slot->plug_work);
	case WEFT_SLOT_UNPLUG:
		return arg ? -EINVAL :
			     slot_request(slot, WEFT_SLOT_PLUGGED,
					  WEFT_SLOT_UNPLUGGED,
					  &slot->unplug_work);
	default:
		return -ENOTTY;
	}
}

static __poll_t slot_poll(struct file *file, poll_table *table)
{
	struct weft_slot *slot = file->private_data;

	poll_wait(file, &slot->wait, table);
	return READ_ONCE(slot->page->events) ? EPOLLIN | EPOLLRDNORM : 0;
}

static int slot_mmap(struct file *file, struct vm_area_struct *vma)
{
	const pgoff_t window_pages = PHYS_PFN(SLOT_WINDOW_SIZE);
	struct weft_slot *slot = file->private_data;

	if (!(vma->vm_flags & VM_SHARED) || (vma->vm_flags & VM_EXEC))
		return -EINVAL;
	vm_flags_mod(vma, VM_DONTCOPY | VM_DONTEXPAND, VM_MAYEXEC);

	if (vma->vm_pgoff == window_pages && vma_pages(vma) == 1)
		return vm_insert_page(vma, vma->vm_start,
				      virt_to_page(slot->page));
	if (vma->vm_pgoff >= window_pages ||
	    vma_pages(vma) > window_pages - vma->vm_pgoff)
		return -EINVAL;
	slot_window_mmap(&slot->window, vma);
	return 0;
}

static const struct file_operations slot_fops = {
	.owner = THIS_MODULE,
	.open = slot_open,
	.release = slot_release,
	.unlocked_ioctl = slot_ioctl,
	.poll = slot_poll,
	.mmap = slot_mmap,
};

static struct miscdevice slot_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = WEFT_SLOT_NAME,
	.fops = &slot_fops,
	.mode = 0600,
};

static int __init slot_module_init(void)
{
	int err;

	err = slot_window_module_init();
	if (err)
		return err;
	err = bus_register_notifier(&pci_bus_type, &slot_bus_notifier);
	if (err)
		goto exit_window;
	slot_plug_wq = alloc_ordered_workqueue("weft_slot_plug", 0);
	if (!slot_plug_wq) {
		err = -ENOMEM;
		goto exit_bus;
	}
	err = misc_register(&slot_device);
	if (err)
		goto destroy_wq;
	return 0;

destroy_wq:
	destroy_workqueue(slot_plug_wq);
exit_bus:
	bus_unregister_notifier(&pci_bus_type, &slot_bus_notifier);
exit_window:
	slot_window_module_exit();
	return err;
}

static void __exit slot_module_exit(void)
{
	misc_deregister(&slot_device);
	/* Waits for the slots that are closed and not yet removed. */
	destroy_workqueue(slot_plug_wq);
	bus_unregister_notifier(&pci_bus_type, &slot_bus_notifier);
	slot_window_module_exit();
}

module_init(slot_module_init);
module_exit(slot_module_exit);

MODULE_DESCRIPTION("PCI slot for the Weft InfiniBand HCA");
MODULE_LICENSE("Dual BSD/GPL");
