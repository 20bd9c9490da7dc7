// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The PCI function that a guest sees, and what its changes mean for the card. */
#include "slots/pci/function.h"

#include <linux/vfio.h>

#include <weft/config.h>

#define VSEC_LENGTH (WEFT_VSEC_REGS + sizeof(struct weft_regs))

/* clang-format off */
#define REGISTER_FIELDS							\
	{ PCI_BASE_ADDRESS_0, 4, PCI_BASE_ADDRESS_MEM_TYPE_64,		\
	  ~(FUNCTION_BAR_SIZE - 1U) },					\
	{ PCI_BASE_ADDRESS_1, 4, 0, U32_MAX },				\
	{ WEFT_CAP_VSEC + PCI_VNDR_HEADER, 4,				\
	  WEFT_VSEC_ID | VSEC_LENGTH << 20, 0 }
/* clang-format on */

static const struct weft_config_field with_msix[] = {
	REGISTER_FIELDS,
	{ WEFT_CAP_IRQ + PCI_CAP_LIST_ID, 1, PCI_CAP_ID_MSIX, 0 },
	{ WEFT_CAP_IRQ + PCI_MSIX_FLAGS, 2, WEFT_MAX_VECTORS - 1,
	  PCI_MSIX_FLAGS_ENABLE | PCI_MSIX_FLAGS_MASKALL },
	{ WEFT_CAP_IRQ + PCI_MSIX_TABLE, 4, FUNCTION_BAR_MSIX_TABLE, 0 },
	{ WEFT_CAP_IRQ + PCI_MSIX_PBA, 4, FUNCTION_BAR_MSIX_PBA, 0 },
	{}
};

static const struct weft_config_field with_msi[] = {
	REGISTER_FIELDS,
	WEFT_CONFIG_MSI(__builtin_ctz(WEFT_MAX_VECTORS)),
	{}
};

/* What a card in a guest adds to its config space: a BAR, and MSI-X or MSI. */
static const struct weft_config_field *fields(const struct pci_function *fn)
{
	return fn->config.msi ? with_msi : with_msix;
}

static bool is_master(const struct pci_function *fn)
{
	return function_config_command(&fn->config) & PCI_COMMAND_MASTER;
}

static bool is_running(const struct pci_function *fn)
{
	return le32_to_cpu(fn->regs.status) & WEFT_STATUS_READY;
}

/* Call after any change to the mappings or to the command register. */
static void update_reach(struct pci_function *fn)
{
	fn->slot.bus.memory.nr_windows = is_master(fn) ? fn->memory.count : 0;
}

/* A running card keeps pointers, and nobody knows into which mapping. */
static void stop_dma(struct pci_function *fn)
{
	if (is_running(fn))
		hca_fail(fn->slot.hca, WEFT_FATAL_DMA);
}

/* A message is a write to memory, so it needs bus mastering as well. */
static void interrupt(struct hca_bus *bus, unsigned int vector)
{
	struct pci_function *fn =
		container_of(bus, struct pci_function, slot.bus);

	if (is_master(fn))
		fn->raise(fn, vector);
}

void pci_function_init(struct pci_function *fn, bool msi)
{
	fn->slot.bus = (struct hca_bus){ .regs = &fn->regs,
					 .memory.windows = fn->memory.windows,
					 .memory.quota = &fn->extents_left,
					 .interrupt = interrupt };
	fn->extents_left = FUNCTION_MAX_EXTENTS;
	fn->config.msi = msi;
	weft_config_reset(fn->config.bytes, fields(fn));
}

void pci_function_cleanup(struct pci_function *fn)
{
	function_memory_unmap(&fn->memory, 0, U64_MAX);
}

void pci_function_poll(struct pci_function *fn)
{
	if (likely(!function_memory_faulted(&fn->memory)))
		return;
	fn->slot.dma_errors++;
	stop_dma(fn);
	function_memory_unmap_faulted(&fn->memory);
	update_reach(fn);
}

bool pci_function_pending(struct slot *slot)
{
	struct pci_function *fn = container_of(slot, struct pci_function, slot);

	return function_memory_faulted(&fn->memory);
}

void pci_function_reset(struct pci_function *fn)
{
	hca_reset(fn->slot.hca);
	fn->regs = (struct weft_regs){ .version = fn->regs.version };
	weft_config_reset(fn->config.bytes, fields(fn));
	update_reach(fn);
}

int pci_function_map(struct pci_function *fn, u64 first, u64 last, int fd,
		     u64 offset)
{
	int err = function_memory_map(&fn->memory, first, last, fd, offset);

	update_reach(fn);
	return err;
}

int pci_function_unmap(struct pci_function *fn, u64 first, u64 last)
{
	int count = function_memory_count(&fn->memory, first, last);

	if (count <= 0)
		return count;
	stop_dma(fn);
	function_memory_unmap(&fn->memory, first, last);
	update_reach(fn);
	return 0;
}

u32 pci_function_region_size(u32 region)
{
	switch (region) {
	case VFIO_PCI_BAR0_REGION_INDEX:
		return FUNCTION_BAR_SIZE;
	case VFIO_PCI_CONFIG_REGION_INDEX:
		return PCI_CFG_SPACE_EXP_SIZE;
	default:
		return 0;
	}
}

/* Where the registers start. Before them is the header of config space. */
static u32 regs_offset(u32 region)
{
	return region == VFIO_PCI_CONFIG_REGION_INDEX ? FUNCTION_CONFIG_REGS :
							0;
}

void pci_function_read(const struct pci_function *fn, u32 region, u32 offset,
		       u8 *data, u32 count)
{
	u32 start = regs_offset(region);

	for (u32 where = offset; where < offset + count; where++) {
		if (where < start)
			*data++ = fn->config.bytes[where];
		else if (where - start < sizeof(fn->regs))
			*data++ = ((const u8 *)&fn->regs)[where - start];
		else
			*data++ = 0;
	}
}

static void follow_command(struct pci_function *fn)
{
	update_reach(fn);
	if (is_master(fn) || !is_running(fn))
		return;
	/* Turning all of the function off is how QEMU starts a reset. */
	if (function_config_command(&fn->config) & PCI_COMMAND_MEMORY)
		fn->slot.dma_errors++;
	stop_dma(fn);
}

void pci_function_write(struct pci_function *fn, u32 region, u32 offset,
			const u8 *data, u32 count)
{
	__le32 control = fn->regs.control;
	u32 start = regs_offset(region);
	bool reset = false;

	for (u32 where = offset; where < offset + count; where++, data++) {
		if (where < start)
			reset |= weft_config_write(fn->config.bytes, fields(fn),
						   where, *data);
		else if (where - start >= WEFT_REG(control) &&
			 where - start < WEFT_REG(reserved1))
			((u8 *)&fn->regs)[where - start] = *data;
	}

	if (reset)
		pci_function_reset(fn);
	follow_command(fn);
	/* The next command may rely on it, and come before the loop's turn. */
	if (fn->regs.control != control)
		hca_poll(fn->slot.hca);
}
