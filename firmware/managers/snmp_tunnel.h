/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The client's end of the SNMP tunnel: cuts requests into MADs, and puts the
 * replies together. What is lost is left for SNMP itself to repeat.
 */
#ifndef MANAGERS_SNMP_TUNNEL_H
#define MANAGERS_SNMP_TUNNEL_H

#include <iba/snmp.h>

#include "managers/port.h"

/* Replies are awaited for the latest so many requests. */
#define MGR_SNMP_PENDING 32

struct mgr_snmp_exchange {
	u64 cookie;
	u32 tid;
	bool open;
	u8 nr_segments;
	size_t length;
	u8 reply[IBA_SNMP_MAX_MESSAGE];
};

struct mgr_snmp_tunnel {
	struct mgr_port *port;
	struct mgr_address agent;
	void (*reply)(struct mgr_snmp_tunnel *tunnel, u64 cookie,
		      const u8 *message, size_t length);
	struct mgr_snmp_exchange exchanges[MGR_SNMP_PENDING];

	/* The request that is being sent, if @length is not 0. */
	struct iba_snmp_mad mad;
	u8 request[IBA_SNMP_MAX_MESSAGE];
	size_t length;
	unsigned int refusals;
	struct timer timer;
};

void mgr_snmp_init(struct mgr_snmp_tunnel *tunnel, struct mgr_port *port,
		   u16 lid,
		   void (*reply)(struct mgr_snmp_tunnel *tunnel, u64 cookie,
				 const u8 *message, size_t length));
void mgr_snmp_destroy(struct mgr_snmp_tunnel *tunnel);

/* Returns 0, -EMSGSIZE, or -EBUSY while the one before is still being sent. */
int mgr_snmp_send(struct mgr_snmp_tunnel *tunnel, u64 cookie, const u8 *message,
		  size_t length);

#endif /* MANAGERS_SNMP_TUNNEL_H */
