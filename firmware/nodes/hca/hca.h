/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A host's card: the PCIe function of include/weft, on a CA of the fabric. */
#ifndef NODES_HCA_HCA_H
#define NODES_HCA_HCA_H

#include <weft/regs.h>

#include "base/bus.h"

struct hca;
struct node;
struct tp_engine;

/* What a slot gives the card. It outlives the card. */
struct hca_bus {
	struct weft_regs *regs;
	struct bus_memory memory;
	void (*interrupt)(struct hca_bus *bus, unsigned int vector);
	/* How long it may leave a busy host the CPU that they share, or 0 */
	u64 nap_ns;
	/* How long it may let a host's small requests gather, or 0 */
	u64 gather_ns;
};

/* Takes over the upper half of @node. NULL if there is no memory. */
struct hca *hca_create(struct node *node, struct hca_bus *bus, u32 version);
void hca_destroy(struct hca *hca);

/*
 * Acts on the registers and the doorbells, for a bounded time. True if there
 * was anything to do. Work that is left goes on in the node's scheduler, so
 * call sched_run() next.
 */
bool hca_poll(struct hca *hca);

/*
 * Tells the host to kick from now on. If true, the card needs no hca_poll()
 * until a register is written or a timer fires. If false, work came in.
 */
bool hca_sleep(struct hca *hca);

/* A number that changes when the card may have written for a program. */
u64 hca_count_writes(const struct hca *hca);
/* Completions in error, flushes apart, since the driver has enabled it. */
u64 hca_count_errors(const struct hca *hca);

/* Stops the card and tells the driver. Not from within the card's own calls. */
void hca_fail(struct hca *hca, enum weft_fatal_cause cause);

/* As if the driver had disabled it: for a PCI reset, or a host that is gone. */
void hca_reset(struct hca *hca);

/* The transport layer of a node's card, to look at; NULL if it has none. */
struct tp_engine *hca_engine(const struct node *node);

#endif /* NODES_HCA_HCA_H */
