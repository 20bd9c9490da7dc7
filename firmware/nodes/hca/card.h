/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the parts of a host's card share. */
#ifndef NODES_HCA_CARD_H
#define NODES_HCA_CARD_H

#include "nodes/hca/hca.h"
#include "nodes/node.h"
#include "transport/engine.h"

#define HCA_NR_EQS WEFT_MAX_VECTORS

struct hca_context;
struct hca_eq;
struct hca_ports;

struct hca {
	struct node *node;
	struct hca_bus *bus;
	u32 version;
	u32 status; /* as in the register */
	u8 failure; /* enum weft_fatal_cause, for the next hca_poll() */

	struct weft_cmd *admin_slots;
	u32 admin_producer;
	u32 admin_consumer;
	struct task admin_task;

	struct list awake; /* the contexts that are polled */
	struct hca_context *driver; /* context 0, if there is one */
	u64 next_rest; /* when quiet contexts are next put to sleep */
	struct timer nap_timer;
	struct timer gather_timer;
	struct hca_eq *eqs[HCA_NR_EQS];
	struct hca_ports *ports;
	struct tp_engine engine;
};

/* admin.c. Starting fails if the queue is out of reach. */
bool hca_admin_start(struct hca *hca);
void hca_admin_stop(struct hca *hca);
bool hca_admin_poll(struct hca *hca);

/* context.c */
int hca_context_create(struct hca *hca, u32 number,
		       const struct weft_create_context *in);
int hca_context_destroy(struct hca *hca, u32 number);
void hca_contexts_destroy(struct hca *hca);
bool hca_contexts_poll(struct hca *hca);
bool hca_contexts_sleep(struct hca *hca);

/* eq.c. An event for a queue that does not exist is dropped. */
int hca_eq_create(struct hca *hca, u32 number, const struct weft_create_eq *in);
void hca_eqs_destroy(struct hca *hca);
void hca_event(struct tp_engine *engine, u8 type, u32 number, u16 eq_number);
void hca_port_event(struct hca *hca, u8 type, u32 port, const void *data,
		    size_t len);
bool hca_port_events_wait(const struct hca *hca);

/* why.c. @data has the input, and gets the output. */
int hca_report(struct hca *hca, u32 number, void *data);
int hca_explain(struct hca *hca, void *data);

#endif /* NODES_HCA_CARD_H */
