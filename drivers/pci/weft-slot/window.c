// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A card's bus addresses, and the firmware's mapping of them. */
#include <linux/dma-mapping.h>
#include <linux/mm.h>

#include "compat.h"
#include "window.h"

/* An entry of the table is a page's physical address with these flags. */
#define ENTRY_LIVE BIT(0) /* a fault may map it */
#define ENTRY_WRITABLE BIT(1)
#define ENTRY_LAST BIT(2) /* ends a range */
#define ENTRY_RETIRED BIT(3) /* starts a range that waits for its zap */

#define LEAF_ENTRIES (PAGE_SIZE / sizeof(unsigned long))
#define LEAF_HAS_RETIRED XA_MARK_0

/* Gathers the ranges of many I/Os into one zap and one TLB flush. */
#define RETIRE_DELAY_MS 10

#define FAULT_AROUND_PAGES 128

static struct workqueue_struct *slot_window_wq;

/* A place in the table, which spares a walk the look-up of each leaf. */
struct cursor {
	struct slot_window *win;
	unsigned long leaf_index;
	unsigned long *leaf;
};

/* The entry for the bus page @index, or NULL if it has no leaf. */
static unsigned long *entry_at(struct cursor *cur, pgoff_t index)
{
	if (!cur->leaf || cur->leaf_index != index / LEAF_ENTRIES) {
		cur->leaf_index = index / LEAF_ENTRIES;
		cur->leaf = xa_load(&cur->win->leaves, cur->leaf_index);
	}
	return cur->leaf ? &cur->leaf[index % LEAF_ENTRIES] : NULL;
}

static unsigned long entry_read(struct cursor *cur, pgoff_t index)
{
	unsigned long *entry = entry_at(cur, index);

	/* Pairs with the release of whoever set ENTRY_LIVE or ENTRY_RETIRED. */
	return entry ? smp_load_acquire(entry) : 0;
}

static void entry_write(struct cursor *cur, pgoff_t index, unsigned long entry)
{
	/* Pairs with entry_read(). */
	smp_store_release(entry_at(cur, index), entry);
}

static struct page *entry_page(unsigned long entry)
{
	return pfn_to_page(PHYS_PFN(entry));
}

static int window_add_leaf(struct slot_window *win, unsigned long leaf_index)
{
	unsigned long flags;
	void *leaf;
	int err;

	if (xa_load(&win->leaves, leaf_index))
		return 0;
	leaf = (void *)get_zeroed_page(GFP_ATOMIC | __GFP_NOWARN);
	if (!leaf)
		return -ENOMEM;

	xa_lock_irqsave(&win->leaves, flags);
	err = __xa_insert(&win->leaves, leaf_index, leaf,
			  GFP_ATOMIC | __GFP_NOWARN);
	xa_unlock_irqrestore(&win->leaves, flags);
	if (err)
		free_page((unsigned long)leaf);
	return err == -EBUSY ? 0 : err;
}

/**
 * slot_window_reserve() - Find a free range of bus addresses.
 * @win: The window.
 * @size: A multiple of the page size.
 *
 * Return: The start of a range that the caller must cover, in order, with
 * slot_window_fill(); or DMA_MAPPING_ERROR.
 */
dma_addr_t slot_window_reserve(struct slot_window *win, size_t size)
{
	struct iova *iova;

	if (!size || size > SLOT_WINDOW_SIZE - SLOT_DIRECT_BASE)
		return DMA_MAPPING_ERROR;
	iova = alloc_iova(&win->iovad, PHYS_PFN(size),
			  PHYS_PFN(SLOT_WINDOW_SIZE) - 1, false);
	if (!iova)
		return DMA_MAPPING_ERROR;

	for (unsigned long i = iova->pfn_lo / LEAF_ENTRIES;
	     i <= iova->pfn_hi / LEAF_ENTRIES; i++) {
		if (window_add_leaf(win, i)) {
			__free_iova(&win->iovad, iova);
			return DMA_MAPPING_ERROR;
		}
	}
	return PFN_PHYS(iova->pfn_lo);
}

/**
 * slot_window_fill() - Put contiguous pages into a reserved range.
 * @win: The window.
 * @addr: Where they go.
 * @page: The first. Each must have a reference count.
 * @size: A multiple of the page size.
 * @writable: Whether the card may write to them.
 * @last: Whether they end the range.
 */
void slot_window_fill(struct slot_window *win, dma_addr_t addr,
		      struct page *page, size_t size, bool writable, bool last)
{
	struct cursor cur = { .win = win };
	unsigned long count = PHYS_PFN(size);

	for (unsigned long i = 0; i < count; i++) {
		unsigned long pfn = page_to_pfn(page) + i;
		unsigned long entry = PFN_PHYS(pfn) | ENTRY_LIVE;

		/* The RDMA core maps even read-only memory both ways. */
		if (writable && !is_zero_pfn(pfn))
			entry |= ENTRY_WRITABLE;
		if (last && i == count - 1)
			entry |= ENTRY_LAST;
		get_page(pfn_to_page(pfn));
		entry_write(&cur, PHYS_PFN(addr) + i, entry);
	}
}

/**
 * slot_window_unmap() - Take a range away from the card.
 * @win: The window.
 * @addr: The start of the range.
 *
 * Faults fail from now on. PTEs that the firmware has already go shortly.
 *
 * Return: The size of the range.
 */
size_t slot_window_unmap(struct slot_window *win, dma_addr_t addr)
{
	struct cursor cur = { .win = win };
	pgoff_t first = PHYS_PFN(addr), index = first;
	unsigned long entry, flags;

	do {
		entry = entry_read(&cur, index);
		if (WARN_ON_ONCE(!(entry & ENTRY_LIVE)))
			return 0;
		entry_write(&cur, index++, entry & ~ENTRY_LIVE);
	} while (!(entry & ENTRY_LAST));
	entry_write(&cur, first, entry_read(&cur, first) | ENTRY_RETIRED);

	xa_lock_irqsave(&win->leaves, flags);
	__xa_set_mark(&win->leaves, first / LEAF_ENTRIES, LEAF_HAS_RETIRED);
	xa_unlock_irqrestore(&win->leaves, flags);
	queue_delayed_work(slot_window_wq, &win->work,
			   msecs_to_jiffies(RETIRE_DELAY_MS));
	return PFN_PHYS(index - first);
}

/* Puts a new page at @addr, for as long as the window lasts. */
int slot_window_add_page(struct slot_window *win, dma_addr_t addr)
{
	struct page *page;

	if (window_add_leaf(win, PHYS_PFN(addr) / LEAF_ENTRIES))
		return -ENOMEM;
	page = alloc_page(GFP_ATOMIC | __GFP_NOWARN | __GFP_ZERO);
	if (!page)
		return -ENOMEM;
	slot_window_fill(win, addr, page, PAGE_SIZE, true, false);
	put_page(page);
	return 0;
}

/* The page that is mapped at @addr for a read or a @write, or NULL. */
struct page *slot_window_page(struct slot_window *win, dma_addr_t addr,
			      bool write)
{
	unsigned long needed = ENTRY_LIVE | (write ? ENTRY_WRITABLE : 0);
	struct cursor cur = { .win = win };
	unsigned long entry = entry_read(&cur, PHYS_PFN(addr));

	return (entry & needed) == needed ? entry_page(entry) : NULL;
}

/* Takes away the firmware's PTEs for pages that no new fault would map. */
static void window_zap(struct slot_window *win, pgoff_t first, pgoff_t end)
{
	down_write(&win->fault_lock);
	up_write(&win->fault_lock);
	unmap_mapping_range(&win->mapping, PFN_PHYS(first),
			    PFN_PHYS(end - first), true);
}

static pgoff_t range_end(struct cursor *cur, pgoff_t index)
{
	while (!(entry_read(cur, index++) & ENTRY_LAST))
		;
	return index;
}

static void window_free_range(struct cursor *cur, pgoff_t first)
{
	pgoff_t end = range_end(cur, first);

	for (pgoff_t index = first; index < end; index++) {
		unsigned long entry = entry_read(cur, index);

		entry_write(cur, index, 0);
		put_page(entry_page(entry));
		if (!(index % LEAF_ENTRIES))
			cond_resched();
	}
	free_iova(&cur->win->iovad, first);
}

/*
 * Frees the retired ranges that start in the leaf at @base. One zap serves all:
 * the live pages between them fault in again for less than a TLB flush each.
 */
static void window_sweep_leaf(struct cursor *cur, pgoff_t base)
{
	DECLARE_BITMAP(retired, LEAF_ENTRIES) = {};
	unsigned long i;

	for (i = 0; i < LEAF_ENTRIES; i++)
		if (entry_read(cur, base + i) & ENTRY_RETIRED)
			__set_bit(i, retired);
	if (bitmap_empty(retired, LEAF_ENTRIES))
		return;

	window_zap(cur->win, base + find_first_bit(retired, LEAF_ENTRIES),
		   range_end(cur, base + find_last_bit(retired, LEAF_ENTRIES)));
	for_each_set_bit(i, retired, LEAF_ENTRIES)
		window_free_range(cur, base + i);
}

static void window_work(struct work_struct *work)
{
	struct slot_window *win =
		container_of(work, struct slot_window, work.work);
	int revocations = atomic_read_acquire(&win->revocations);
	struct cursor cur = { .win = win };
	unsigned long leaf_index;
	void *leaf;

	if (revocations != win->revoked) {
		window_zap(win, 0, PHYS_PFN(SLOT_WINDOW_SIZE));
		WRITE_ONCE(win->revoked, revocations);
	}

	xa_for_each_marked(&win->leaves, leaf_index, leaf, LEAF_HAS_RETIRED) {
		xa_lock_irq(&win->leaves);
		__xa_clear_mark(&win->leaves, leaf_index, LEAF_HAS_RETIRED);
		xa_unlock_irq(&win->leaves);
		window_sweep_leaf(&cur, leaf_index * LEAF_ENTRIES);
	}
}

/* Follows the Bus Master Enable bit. The caller serialises. */
void slot_window_enable(struct slot_window *win, bool enable)
{
	if (enable == win->enabled)
		return;
	WRITE_ONCE(win->enabled, enable);
	if (enable)
		return;
	/* Pairs with the acquire in window_work(). */
	atomic_inc_return_release(&win->revocations);
	mod_delayed_work(slot_window_wq, &win->work, 0);
}

/* Whether the firmware may still have PTEs from before DMA was disabled. */
bool slot_window_revoking(struct slot_window *win)
{
	return atomic_read(&win->revocations) != READ_ONCE(win->revoked);
}

struct fault_around {
	struct cursor cur;
	struct vm_area_struct *vma;
};

static int window_set_pte(pte_t *ptep, unsigned long address, void *data)
{
	struct fault_around *fault = data;
	struct vm_area_struct *vma = fault->vma;
	pgoff_t index = vma->vm_pgoff + PHYS_PFN(address - vma->vm_start);
	unsigned long entry = entry_read(&fault->cur, index);
	pte_t pte;

	if (!(entry & ENTRY_LIVE) || !pte_none(ptep_get(ptep)))
		return 0;

	/* Because there is a pfn_mkwrite(), vm_page_prot is read-only. */
	pte = pte_mkyoung(pfn_pte(PHYS_PFN(entry), vma->vm_page_prot));
	if ((entry & ENTRY_WRITABLE) && (vma->vm_flags & VM_WRITE))
		pte = pte_mkdirty(pte_mkwrite_novma(pte));
	set_pte_at(vma->vm_mm, address, ptep, pte_mkspecial(pte));
	return 0;
}

/*
 * Maps the live pages near the one that faulted, of whichever range: a network
 * driver maps each page of a packet by itself. vmf_insert_pfn() would search the
 * resource tree for each page's memory type, which costs about as much as the
 * fault that it saves; these pages are all ordinary RAM.
 */
static int window_map_around(struct slot_window *win, struct vm_fault *vmf)
{
	struct vm_area_struct *vma = vmf->vma;
	struct fault_around fault = { .cur.win = win, .vma = vma };
	pgoff_t start = round_down(vmf->pgoff, FAULT_AROUND_PAGES);
	pgoff_t first = max(start, vma->vm_pgoff);
	pgoff_t end =
		min(start + FAULT_AROUND_PAGES, vma->vm_pgoff + vma_pages(vma));

	return apply_to_page_range(
		vma->vm_mm, vma->vm_start + PFN_PHYS(first - vma->vm_pgoff),
		PFN_PHYS(end - first), window_set_pte, &fault);
}

static bool window_allows(struct slot_window *win, struct vm_fault *vmf)
{
	return READ_ONCE(win->enabled) &&
	       slot_window_page(win, PFN_PHYS(vmf->pgoff),
				vmf->flags & FAULT_FLAG_WRITE);
}

static vm_fault_t window_fault(struct vm_fault *vmf)
{
	struct slot_window *win = vmf->vma->vm_private_data;

	guard(rwsem_read)(&win->fault_lock);
	if (!window_allows(win, vmf))
		return VM_FAULT_SIGBUS;
	return window_map_around(win, vmf) ? VM_FAULT_OOM : VM_FAULT_NOPAGE;
}

/* Without this, a write would simply make a read-only PTE writable. */
static vm_fault_t window_pfn_mkwrite(struct vm_fault *vmf)
{
	struct slot_window *win = vmf->vma->vm_private_data;

	return window_allows(win, vmf) ? 0 : VM_FAULT_SIGBUS;
}

static const struct vm_operations_struct window_vm_ops = {
	.fault = window_fault,
	.pfn_mkwrite = window_pfn_mkwrite,
};

/* @vma is shared, and is of a file whose f_mapping is the window's. */
void slot_window_mmap(struct slot_window *win, struct vm_area_struct *vma)
{
	vm_flags_set(vma, VM_PFNMAP | VM_IO | VM_DONTDUMP);
	vma->vm_ops = &window_vm_ops;
	vma->vm_private_data = win;
}

/* @win is zeroed. */
void slot_window_init(struct slot_window *win)
{
	xa_init_flags(&win->leaves, XA_FLAGS_LOCK_IRQ);
	init_iova_domain(&win->iovad, PAGE_SIZE, PHYS_PFN(SLOT_DIRECT_BASE));
	address_space_init_once(&win->mapping);
	init_rwsem(&win->fault_lock);
	INIT_DELAYED_WORK(&win->work, window_work);
}

/* The firmware's VMAs are gone, and so is the driver. */
void slot_window_destroy(struct slot_window *win)
{
	unsigned long leaf_index, *leaf;

	cancel_delayed_work_sync(&win->work);
	xa_for_each(&win->leaves, leaf_index, leaf) {
		for (unsigned int i = 0; i < LEAF_ENTRIES; i++)
			if (leaf[i])
				put_page(entry_page(leaf[i]));
		free_page((unsigned long)leaf);
		cond_resched();
	}
	xa_destroy(&win->leaves);
	put_iova_domain(&win->iovad);
}

int slot_window_module_init(void)
{
	int err = iova_cache_get();

	if (err)
		return err;
	/* Pages that were written back over the card are freed by this work. */
	slot_window_wq = alloc_workqueue("weft_slot_dma",
					 WQ_MEM_RECLAIM | WQ_UNBOUND, 0);
	if (!slot_window_wq) {
		iova_cache_put();
		return -ENOMEM;
	}
	return 0;
}

void slot_window_module_exit(void)
{
	destroy_workqueue(slot_window_wq);
	iova_cache_put();
}
