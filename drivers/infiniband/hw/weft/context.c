// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* User contexts: their doorbell page, their mappings and their own methods. */

#include <linux/dma-mapping.h>
#include <linux/eventfd.h>

#include "method.h"

/* Holds its page, since a mapping can outlive the context. */
struct weft_mmap {
	struct rdma_user_mmap_entry entry;
	struct page *page;
	bool writable;
};

#define to_weft_mmap(p) container_of(p, struct weft_mmap, entry)

static struct rdma_user_mmap_entry *
weft_offer_page(struct weft_context *context, struct page *page, bool writable)
{
	struct weft_mmap *map = kzalloc(sizeof(*map), GFP_KERNEL);

	if (!map)
		return NULL;
	map->page = page;
	map->writable = writable;
	if (rdma_user_mmap_entry_insert(&context->ibucontext, &map->entry,
					PAGE_SIZE)) {
		kfree(map);
		return NULL;
	}
	get_page(page);
	return &map->entry;
}

static void weft_mmap_free(struct rdma_user_mmap_entry *entry)
{
	struct weft_mmap *map = to_weft_mmap(entry);

	put_page(map->page);
	kfree(map);
}

static int weft_map_page(struct ib_ucontext *ibucontext, struct weft_mmap *map,
			 struct vm_area_struct *vma)
{
	if (!map->writable) {
		if (vma->vm_flags & VM_WRITE)
			return -EPERM;
		vm_flags_clear(vma, VM_MAYWRITE);
	}
	return rdma_user_mmap_io(ibucontext, vma, page_to_pfn(map->page),
				 PAGE_SIZE, vma->vm_page_prot, &map->entry);
}

static int weft_mmap(struct ib_ucontext *ibucontext, struct vm_area_struct *vma)
{
	struct rdma_user_mmap_entry *entry;
	int err;

	entry = rdma_user_mmap_entry_get(ibucontext, vma);
	if (!entry)
		return -EINVAL;
	err = weft_map_page(ibucontext, to_weft_mmap(entry), vma);
	rdma_user_mmap_entry_put(entry);
	return err;
}

static int weft_create_pages(struct weft_dev *dev, struct weft_context *context)
{
	struct page *page = alloc_page(GFP_KERNEL_ACCOUNT | __GFP_ZERO);

	if (!page)
		return -ENOMEM;
	context->doorbell = weft_offer_page(context, page, true);
	put_page(page);
	if (!context->doorbell)
		return -ENOMEM;
	context->health = weft_offer_page(context, dev->health.page, false);
	if (!context->health)
		goto remove_doorbell;
	context->doorbell_addr = dma_map_page(&dev->pdev->dev, page, 0,
					      PAGE_SIZE, DMA_BIDIRECTIONAL);
	if (dma_mapping_error(&dev->pdev->dev, context->doorbell_addr))
		goto remove_health;
	return 0;

remove_health:
	rdma_user_mmap_entry_remove(context->health);
remove_doorbell:
	rdma_user_mmap_entry_remove(context->doorbell);
	return -ENOMEM;
}

static void weft_destroy_pages(struct weft_dev *dev,
			       struct weft_context *context)
{
	dma_unmap_page(&dev->pdev->dev, context->doorbell_addr, PAGE_SIZE,
		       DMA_BIDIRECTIONAL);
	rdma_user_mmap_entry_remove(context->health);
	rdma_user_mmap_entry_remove(context->doorbell);
}

static int weft_context_respond(struct weft_dev *dev,
				struct weft_context *context,
				struct ib_udata *udata)
{
	struct weft_ib_alloc_context_resp resp = {
		.doorbell_offset = rdma_user_mmap_get_offset(context->doorbell),
		.health_offset = rdma_user_mmap_get_offset(context->health),
		.context = context->object.number,
		.nr_ports = dev->caps.nr_ports,
		.log_max_queue_depth = dev->caps.log_max_queue_depth,
		.log_max_cq_depth = dev->caps.log_max_cq_depth,
	};

	return weft_udata_write(udata, &resp, sizeof(resp));
}

static int weft_alloc_ucontext(struct ib_ucontext *ibucontext,
			       struct ib_udata *udata)
{
	struct weft_context *context = to_weft_context(ibucontext);
	struct weft_dev *dev = to_weft_dev(ibucontext->device);
	struct weft_object *object = &context->object;
	struct weft_create_context in;
	int err;

	xa_init(&context->rdds);
	spin_lock_init(&context->lock);
	INIT_LIST_HEAD(&context->events);

	err = weft_udata_end(udata, 0);
	if (err)
		return err;
	context->account = weft_account_open(&dev->budget);
	if (!context->account)
		return -ENOMEM;
	err = weft_number_alloc(&dev->contexts, context->account,
				&object->number);
	if (err)
		goto close_account;
	err = weft_create_pages(dev, context);
	if (err)
		goto free_number;
	err = weft_context_respond(dev, context, udata);
	if (err)
		goto destroy_pages;
	in.doorbell_page = cpu_to_le64(context->doorbell_addr);
	err = weft_cmd_create_context(dev, object->number, &in);
	if (err)
		goto destroy_pages;

	weft_bell_init(&context->bell, WEFT_DOORBELL_CONTEXT, object->number);
	weft_object_publish(&dev->contexts, object);
	return 0;

destroy_pages:
	weft_destroy_pages(dev, context);
free_number:
	weft_number_free(&dev->contexts, object->number);
close_account:
	weft_account_close(context->account);
	return err;
}

static void weft_dealloc_ucontext(struct ib_ucontext *ibucontext)
{
	struct weft_context *context = to_weft_context(ibucontext);
	struct weft_dev *dev = to_weft_dev(ibucontext->device);

	weft_cmd_destroy(dev, WEFT_CMD_DESTROY_CONTEXT, context->object.number);
	weft_object_retire(&dev->contexts, &context->object);
	weft_account_close(context->account);
	weft_destroy_pages(dev, context);
	if (context->eventfd) {
		/* If this is an unplug, the program may be waiting. */
		eventfd_signal(context->eventfd);
		eventfd_ctx_put(context->eventfd);
	}
}

/* Having this lets the device go while programs hold it open. */
static void weft_disassociate_ucontext(struct ib_ucontext *ibucontext)
{
}

void weft_context_signal(struct weft_context *context)
{
	spin_lock_irq(&context->lock);
	if (context->eventfd)
		eventfd_signal(context->eventfd);
	spin_unlock_irq(&context->lock);
}

void weft_context_dead(struct weft_object *object)
{
	weft_context_signal(container_of(object, struct weft_context, object));
}

const struct ib_device_ops weft_context_ops = {
	.alloc_ucontext = weft_alloc_ucontext,
	.dealloc_ucontext = weft_dealloc_ucontext,
	.disassociate_ucontext = weft_disassociate_ucontext,
	.mmap = weft_mmap,
	.mmap_free = weft_mmap_free,

	INIT_RDMA_OBJ_SIZE(ib_ucontext, weft_context, ibucontext),
};

static int UVERBS_HANDLER(WEFT_IB_METHOD_KICK)(struct uverbs_attr_bundle *attrs)
{
	struct ib_ucontext *ibucontext = ib_uverbs_get_ucontext(attrs);

	if (IS_ERR(ibucontext))
		return PTR_ERR(ibucontext);
	weft_bell_ring(to_weft_dev(ibucontext->device),
		       &to_weft_context(ibucontext)->bell);
	return 0;
}

static int
UVERBS_HANDLER(WEFT_IB_METHOD_QUERY_CLOCK)(struct uverbs_attr_bundle *attrs)
{
	struct ib_ucontext *ibucontext = ib_uverbs_get_ucontext(attrs);
	struct weft_clock clock;
	u64 now;
	int err;

	if (IS_ERR(ibucontext))
		return PTR_ERR(ibucontext);
	err = weft_cmd_query_clock(to_weft_dev(ibucontext->device), 0, &clock);
	if (err)
		return err;
	now = le64_to_cpu(clock.nanoseconds);
	return uverbs_copy_to(attrs, WEFT_IB_ATTR_CLOCK, &now, sizeof(now));
}

static bool weft_adopt_eventfd(struct weft_context *context,
			       struct eventfd_ctx *eventfd)
{
	bool first;

	spin_lock_irq(&context->lock);
	first = !context->eventfd;
	if (first) {
		context->eventfd = eventfd;
		if (!list_empty(&context->events))
			eventfd_signal(eventfd);
	}
	spin_unlock_irq(&context->lock);
	return first;
}

static int
UVERBS_HANDLER(WEFT_IB_METHOD_WATCH_EVENTS)(struct uverbs_attr_bundle *attrs)
{
	struct ib_ucontext *ibucontext = ib_uverbs_get_ucontext(attrs);
	struct eventfd_ctx *eventfd;
	s32 fd;
	int err;

	if (IS_ERR(ibucontext))
		return PTR_ERR(ibucontext);
	err = uverbs_copy_from(&fd, attrs, WEFT_IB_ATTR_EVENT_FD);
	if (err)
		return err;
	eventfd = eventfd_ctx_fdget(fd);
	if (IS_ERR(eventfd))
		return PTR_ERR(eventfd);
	if (!weft_adopt_eventfd(to_weft_context(ibucontext), eventfd)) {
		eventfd_ctx_put(eventfd);
		return -EBUSY;
	}
	return 0;
}

static int
UVERBS_HANDLER(WEFT_IB_METHOD_GET_EVENT)(struct uverbs_attr_bundle *attrs)
{
	struct ib_ucontext *ibucontext = ib_uverbs_get_ucontext(attrs);
	struct weft_ib_eec_event event;

	if (IS_ERR(ibucontext))
		return PTR_ERR(ibucontext);
	if (weft_eec_next_event(to_weft_context(ibucontext), &event))
		return uverbs_copy_to_struct_or_zero(attrs, WEFT_IB_ATTR_EVENT,
						     &event, sizeof(event));
	return weft_is_dead(to_weft_dev(ibucontext->device)) ? -EIO : -EAGAIN;
}

DECLARE_UVERBS_NAMED_METHOD(WEFT_IB_METHOD_KICK);

DECLARE_UVERBS_NAMED_METHOD(WEFT_IB_METHOD_QUERY_CLOCK,
			    WEFT_OUTPUT(WEFT_IB_ATTR_CLOCK, u64));

DECLARE_UVERBS_NAMED_METHOD(WEFT_IB_METHOD_WATCH_EVENTS,
			    WEFT_INPUT(WEFT_IB_ATTR_EVENT_FD, s32));

DECLARE_UVERBS_NAMED_METHOD(
	WEFT_IB_METHOD_GET_EVENT,
	UVERBS_ATTR_PTR_OUT(WEFT_IB_ATTR_EVENT,
			    UVERBS_ATTR_STRUCT(struct weft_ib_eec_event, type),
			    UA_MANDATORY));

DECLARE_UVERBS_GLOBAL_METHODS(WEFT_IB_OBJECT_CONTEXT,
			      &UVERBS_METHOD(WEFT_IB_METHOD_KICK),
			      &UVERBS_METHOD(WEFT_IB_METHOD_QUERY_CLOCK),
			      &UVERBS_METHOD(WEFT_IB_METHOD_WATCH_EVENTS),
			      &UVERBS_METHOD(WEFT_IB_METHOD_GET_EVENT));

const struct uapi_definition weft_context_defs[] = {
	UAPI_DEF_CHAIN_OBJ_TREE_NAMED(WEFT_IB_OBJECT_CONTEXT),
	{},
};
