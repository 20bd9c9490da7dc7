/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The steps of a directed-route SMP along its path. */
#ifndef NETWORK_DIRECTED_H
#define NETWORK_DIRECTED_H

#include <iba/smp.h>

enum directed_action {
	DIRECTED_DROP,
	DIRECTED_LOCAL, /* it is for this node's agent or manager */
	DIRECTED_PORT, /* send it from a port, with permissive LIDs */
	DIRECTED_LID, /* the rest of its way is routed by LID */
};

struct directed_step {
	enum directed_action action;
	u16 where; /* the port or the LID */
};

/* Both move the hop pointer. For an SMP that this node sends or answers: */
struct directed_step directed_start(struct iba_smp *smp, bool is_switch);
/* For one that has come in at @port: */
struct directed_step directed_arrive(struct iba_smp *smp, bool is_switch,
				     u8 port);

#endif /* NETWORK_DIRECTED_H */
