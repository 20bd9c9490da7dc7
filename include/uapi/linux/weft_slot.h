/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR Linux-OpenIB */
/*
 * /dev/weft-slot: puts a card whose firmware is a process on a PCI bus.
 *
 * Each open file is one slot, and needs CAP_SYS_RAWIO. Closing it is a surprise
 * removal. It has two things to mmap(), both MAP_SHARED:
 *
 * - The DMA window, from offset 0. An offset is a bus address. An access raises
 *   SIGBUS unless the driver has mapped that page, for that direction, and has
 *   enabled bus mastering.
 * - A struct weft_slot_page, at the offset where the window ends.
 *
 * The file is readable for poll() while weft_slot_page.events is not zero.
 */
#ifndef _UAPI_LINUX_WEFT_SLOT_H
#define _UAPI_LINUX_WEFT_SLOT_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define WEFT_SLOT_NAME "weft-slot"
#define WEFT_SLOT_ABI_VERSION 1

struct weft_slot_info {
	__u32 abi_version;
	__u32 num_vectors;
	__aligned_u64 window_size;
};

#define WEFT_SLOT_EVENT_WRITE (1U << 0) /* the host wrote to @vsec */
#define WEFT_SLOT_EVENT_RESET (1U << 1) /* the host reset the function */
#define WEFT_SLOT_EVENT_STATE (1U << 2) /* @state changed */

enum weft_slot_state {
	WEFT_SLOT_EMPTY,
	WEFT_SLOT_PLUGGED, /* and probed, if its driver is loaded */
	WEFT_SLOT_UNPLUGGED, /* for good: on request, or with an @error */
};

/* Where the function's one extended capability, a vendor-specific one, is. */
#define WEFT_SLOT_VSEC_OFFSET 0x100
#define WEFT_SLOT_VSEC_SIZE 0xf00

/**
 * struct weft_slot_page - What the slot and the firmware share.
 * @events: The slot sets bits. The firmware takes them by an atomic exchange
 *	with zero, before it looks at what they announce.
 * @state: An enum weft_slot_state.
 * @error: Why plugging failed, as a positive errno value; or 0.
 * @pci_domain: Once plugged, the card is function 00:00.0 of this domain.
 * @reserved: Zero.
 * @vsec: Config space from WEFT_SLOT_VSEC_OFFSET on. Its first four bytes, and
 *	all of config space before them, are the slot's own and are not shared.
 */
struct weft_slot_page {
	__u32 events;
	__u32 state;
	__u32 error;
	__u32 pci_domain;
	__u8 reserved[WEFT_SLOT_VSEC_OFFSET - 16];
	__u8 vsec[WEFT_SLOT_VSEC_SIZE];
};

#define WEFT_SLOT_IOCTL_TYPE 0xb9

#define WEFT_SLOT_GET_INFO _IOR(WEFT_SLOT_IOCTL_TYPE, 0, struct weft_slot_info)
/*
 * Each works once, and returns before it is done, because the driver needs the
 * firmware meanwhile. Requests of all slots are carried out in order.
 */
#define WEFT_SLOT_PLUG _IO(WEFT_SLOT_IOCTL_TYPE, 1)
#define WEFT_SLOT_UNPLUG _IO(WEFT_SLOT_IOCTL_TYPE, 2)
/* The argument is an MSI vector. One that the host has not enabled is lost. */
#define WEFT_SLOT_INTERRUPT _IO(WEFT_SLOT_IOCTL_TYPE, 3)

#endif /* _UAPI_LINUX_WEFT_SLOT_H */
