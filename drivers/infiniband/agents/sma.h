/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The parts of the subnet management agent. */
#ifndef AGENTS_SMA_H
#define AGENTS_SMA_H

#include "class.h"

/* sma_port.c */
int sma_get_port_info(struct agent_call *call);
int sma_set_port_info(struct agent_call *call);
int sma_get_mlnx_port_info(struct agent_call *call);
int sma_set_mlnx_port_info(struct agent_call *call);

/* sma_table.c */
int sma_get_table(struct agent_call *call);
int sma_set_table(struct agent_call *call);

/* sma_trap.c */
bool sma_check_mkey(struct agent_call *call, u8 port);
void sma_event(struct agent_node *node, const struct agent_event *event);

/* All zeros unless the node is a switch. */
struct iba_switch_caps sma_switch_caps(struct agent_node *node);

#endif /* AGENTS_SMA_H */
