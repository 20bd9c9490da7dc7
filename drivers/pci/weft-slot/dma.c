// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The DMA API for a card in a slot.
 *
 * The firmware maps memory by the page, and a small buffer shares its page with
 * kernel objects. So only whole pages are mapped, and the rest is bounced; but
 * see measure_run().
 */
#include <linux/dma-map-ops.h>
#include <linux/scatterlist.h>

#include "slot.h"

static struct slot_bounce *dev_pool(struct device *dev)
{
	return &slot_of_bus(to_pci_dev(dev)->bus)->bounce;
}

static bool can_map_directly(phys_addr_t phys, size_t size)
{
	unsigned long pfn = PHYS_PFN(phys), end = PHYS_PFN(phys + size);

	if (!size || !PAGE_ALIGNED(phys | size))
		return false;

	while (pfn < end) {
		struct folio *folio = pfn_folio(pfn);

		/*
		 * No reference can keep a slab object from being reused, nor
		 * the tail of a high-order allocation that is not compound.
		 */
		if (folio_test_slab(folio) || !folio_ref_count(folio))
			return false;
		pfn = folio_pfn(folio) + folio_nr_pages(folio);
	}
	return true;
}

static dma_addr_t map_directly(struct slot_window *win, struct page *page,
			       size_t size, bool writable)
{
	dma_addr_t addr = slot_window_reserve(win, size);

	if (addr != DMA_MAPPING_ERROR)
		slot_window_fill(win, addr, page, size, writable, true);
	return addr;
}

/* Returns the size of the range that went, if it was mapped directly. */
static size_t unmap(struct slot_bounce *pool, dma_addr_t addr, size_t size,
		    bool copy_back)
{
	if (!slot_is_bounced(addr))
		return slot_window_unmap(pool->win, addr);
	if (copy_back)
		slot_bounce_sync(pool, addr, size, DMA_FROM_DEVICE);
	slot_bounce_unmap(pool, addr);
	return 0;
}

static bool copies_back(enum dma_data_direction dir, unsigned long attrs)
{
	return dir != DMA_TO_DEVICE && !(attrs & DMA_ATTR_SKIP_CPU_SYNC);
}

static dma_addr_t slot_map_page(struct device *dev, WEFT_DMA_START, size_t size,
				enum dma_data_direction dir,
				unsigned long attrs)
{
	struct slot_bounce *pool = dev_pool(dev);
	phys_addr_t phys = weft_dma_start();

	if (attrs & DMA_ATTR_MMIO)
		return DMA_MAPPING_ERROR;
	if (!can_map_directly(phys, size))
		return slot_bounce_map(pool, phys, size, false);
	return map_directly(pool->win, pfn_to_page(PHYS_PFN(phys)), size,
			    dir != DMA_TO_DEVICE);
}

static void slot_unmap_page(struct device *dev, dma_addr_t addr, size_t size,
			    enum dma_data_direction dir, unsigned long attrs)
{
	unmap(dev_pool(dev), addr, size, copies_back(dir, attrs));
}

/* The DMA segments that have been written into a scatterlist so far. */
struct segments {
	struct scatterlist *next;
	struct scatterlist *last;
	int count;
};

static void segments_add(struct segments *out, dma_addr_t addr,
			 unsigned int len)
{
	out->last = out->next;
	out->next = sg_next(out->next);
	out->count++;
	sg_dma_address(out->last) = addr;
	sg_dma_len(out->last) = len;
}

/*
 * How many entries from @sg on can be mapped directly, and their @size.
 *
 * An entry that starts a page takes all of it. The SRP and NVMe targets use
 * such buffers while they are mapped, with no sync, so a copy would be stale.
 */
static int measure_run(struct scatterlist *sg, int nents, size_t *size)
{
	int count = 0;

	for (*size = 0; count < nents; sg = sg_next(sg)) {
		size_t pages = PAGE_ALIGN((size_t)sg->length);

		if (!can_map_directly(sg_phys(sg), pages))
			break;
		*size += pages;
		count++;
		if (pages != sg->length)
			break;
	}
	return count;
}

/**
 * slot_dma_map_sg() - Map a scatterlist into as few segments as can be.
 * @pool: The card's pool, and through it its window.
 * @sgl: The list. Each run of whole pages gets one range of bus addresses.
 * @nents: Its length.
 * @dir: The direction.
 * @max_segment: The size up to which entries may be merged.
 *
 * Return: The number of segments, or -ENOMEM.
 */
int slot_dma_map_sg(struct slot_bounce *pool, struct scatterlist *sgl,
		    int nents, enum dma_data_direction dir,
		    unsigned int max_segment)
{
	struct segments out = { .next = sgl };
	struct scatterlist *sg;
	int i, run_left = 0;
	dma_addr_t addr = 0;

	for_each_sg(sgl, sg, nents, i) {
		bool merge = run_left &&
			     (u64)sg_dma_len(out.last) + sg->length <=
				     max_segment;
		size_t size;

		if (!run_left) {
			run_left = measure_run(sg, nents - i, &size);
			addr = run_left ? slot_window_reserve(pool->win, size) :
					  slot_bounce_map(pool, sg_phys(sg),
							  sg->length, true);
			if (addr == DMA_MAPPING_ERROR) {
				slot_dma_unmap_sg(pool, sgl, out.count, false);
				return -ENOMEM;
			}
		}
		if (run_left)
			slot_window_fill(pool->win, addr,
					 pfn_to_page(PHYS_PFN(sg_phys(sg))),
					 PAGE_ALIGN((size_t)sg->length),
					 dir != DMA_TO_DEVICE, !--run_left);

		if (merge)
			sg_dma_len(out.last) += sg->length;
		else
			segments_add(&out, addr, sg->length);
		addr += sg->length;
	}

	/* Unmap and sync are told @nents, so they need an end mark. */
	if (out.count < nents) {
		sg_dma_address(out.next) = DMA_MAPPING_ERROR;
		sg_dma_len(out.next) = 0;
	}
	return out.count;
}

void slot_dma_unmap_sg(struct slot_bounce *pool, struct scatterlist *sgl,
		       int nents, bool copy_back)
{
	dma_addr_t gone = 0;
	size_t gone_size = 0;
	struct scatterlist *sg;
	int i;

	for_each_sg(sgl, sg, nents, i) {
		dma_addr_t addr = sg_dma_address(sg);

		if (addr == DMA_MAPPING_ERROR)
			break;
		/* All the segments of a range go with its first. */
		if (addr - gone < gone_size)
			continue;
		gone = addr;
		gone_size = unmap(pool, addr, sg_dma_len(sg), copy_back);
	}
}

static int slot_map_sg(struct device *dev, struct scatterlist *sgl, int nents,
		       enum dma_data_direction dir, unsigned long attrs)
{
	return slot_dma_map_sg(dev_pool(dev), sgl, nents, dir,
			       dma_get_max_seg_size(dev));
}

static void slot_unmap_sg(struct device *dev, struct scatterlist *sgl,
			  int nents, enum dma_data_direction dir,
			  unsigned long attrs)
{
	slot_dma_unmap_sg(dev_pool(dev), sgl, nents, copies_back(dir, attrs));
}

static void slot_sync_for_cpu(struct device *dev, dma_addr_t addr, size_t size,
			      enum dma_data_direction dir)
{
	if (slot_is_bounced(addr) && dir != DMA_TO_DEVICE)
		slot_bounce_sync(dev_pool(dev), addr, size, DMA_FROM_DEVICE);
}

static void slot_sync_for_device(struct device *dev, dma_addr_t addr,
				 size_t size, enum dma_data_direction dir)
{
	if (slot_is_bounced(addr) && dir != DMA_FROM_DEVICE)
		slot_bounce_sync(dev_pool(dev), addr, size, DMA_TO_DEVICE);
}

static void sync_sg(struct device *dev, struct scatterlist *sg, int nents,
		    enum dma_data_direction dir,
		    void (*sync)(struct device *dev, dma_addr_t addr,
				 size_t size, enum dma_data_direction dir))
{
	for (; nents-- && sg_dma_address(sg) != DMA_MAPPING_ERROR;
	     sg = sg_next(sg))
		sync(dev, sg_dma_address(sg), sg_dma_len(sg), dir);
}

static void slot_sync_sg_for_cpu(struct device *dev, struct scatterlist *sgl,
				 int nents, enum dma_data_direction dir)
{
	sync_sg(dev, sgl, nents, dir, slot_sync_for_cpu);
}

static void slot_sync_sg_for_device(struct device *dev, struct scatterlist *sgl,
				    int nents, enum dma_data_direction dir)
{
	sync_sg(dev, sgl, nents, dir, slot_sync_for_device);
}

static void *slot_alloc(struct device *dev, size_t size, dma_addr_t *addr,
			gfp_t gfp, unsigned long attrs)
{
	void *cpu_addr;

	size = PAGE_ALIGN(size);
	if (!size || get_order(size) > MAX_PAGE_ORDER)
		return NULL;
	/* This splits the allocation, so each page has a reference count. */
	cpu_addr = alloc_pages_exact(size, gfp | __GFP_ZERO);
	if (!cpu_addr)
		return NULL;

	*addr = map_directly(dev_pool(dev)->win, virt_to_page(cpu_addr), size,
			     true);
	if (*addr == DMA_MAPPING_ERROR) {
		free_pages_exact(cpu_addr, size);
		return NULL;
	}
	return cpu_addr;
}

static void slot_free(struct device *dev, size_t size, void *cpu_addr,
		      dma_addr_t addr, unsigned long attrs)
{
	slot_window_unmap(dev_pool(dev)->win, addr);
	free_pages_exact(cpu_addr, size);
}

static int slot_dma_supported(struct device *dev, u64 mask)
{
	return mask >= SLOT_WINDOW_SIZE - 1;
}

static u64 slot_required_mask(struct device *dev)
{
	return SLOT_WINDOW_SIZE - 1;
}

static size_t slot_max_mapping_size(struct device *dev)
{
	return SLOT_BOUNCE_MAX_SIZE - PAGE_SIZE;
}

static const struct dma_map_ops slot_dma_ops = {
	.alloc = slot_alloc,
	.free = slot_free,
	WEFT_DMA_MAP_OPS(slot_map_page, slot_unmap_page),
	.map_sg = slot_map_sg,
	.unmap_sg = slot_unmap_sg,
	.sync_single_for_cpu = slot_sync_for_cpu,
	.sync_single_for_device = slot_sync_for_device,
	.sync_sg_for_cpu = slot_sync_sg_for_cpu,
	.sync_sg_for_device = slot_sync_sg_for_device,
	.dma_supported = slot_dma_supported,
	.get_required_mask = slot_required_mask,
	.max_mapping_size = slot_max_mapping_size,
};

void slot_dma_setup(struct device *dev)
{
	set_dma_ops(dev, &slot_dma_ops);
	/* PCI's default keeps segments from crossing 4 GiB; no need here. */
	dma_set_seg_boundary(dev, ULONG_MAX);
}
