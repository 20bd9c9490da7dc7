/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The card's end of <weft/port.h>. The node's agents run in the host's driver,
 * which reaches the ports through commands and hears of them through events.
 */
#ifndef NODES_HCA_PORT_H
#define NODES_HCA_PORT_H

#include "nodes/node.h"

struct hca;

/* Returns 0 or -ENOMEM. */
int hca_ports_create(struct hca *hca);
void hca_ports_destroy(struct hca *hca);

/* Without a driver the links are down, and all is as at power-on. */
void hca_ports_enable(struct hca *hca, bool on);

/* @data is both input and output. Returns 0, -EOPNOTSUPP, -EINVAL or -ENOMEM. */
int hca_port_command(struct hca *hca, u16 opcode, u32 number, void *data);

/* For struct node_card_ops. The node's card is the struct hca. */
void hca_port_notify(struct node *node, const struct agent_event *event);
void hca_port_silence(struct node *node, u8 agents);
void hca_port_reboot(struct node *node);

#endif /* NODES_HCA_PORT_H */
