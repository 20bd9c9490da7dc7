/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A split fabric on the test bed. Its sites share the bed's clock, and tasks
 * copy the bytes of their trunks. The probes are on the nodes that run.
 */
#ifndef SUPPORT_SITES_H
#define SUPPORT_SITES_H

#include "fabric/split/split.h"
#include "unit/bed.h"

#define SITES_MAX 3

/* One direction of a connection. */
struct sites_pipe {
	struct trunk *from;
	struct trunk *to;
	struct task task;
	size_t piece; /* the bytes moved at once, or 0 for all */
	bool stopped; /* see sites_stop() */
	bool broken; /* @to has refused what came */
};

/* As bed_build(), for a text with sites. None is connected. */
void sites_build(const char *topology, const struct fabric_config *config);
/* The same, connected and managed. */
void sites_start(const char *topology, const struct fabric_config *config);
/* As bed_manage(), at each site. */
void sites_manage(void);

/* Makes the bed's names mean this site's nodes, and its shadows. */
void sites_at(u32 site);

void sites_join(u32 one, u32 other);
void sites_cut(u32 one, u32 other);

struct sites_pipe *sites_pipe(u32 from, u32 to);
/* While a pipe is stopped, its bytes wait in the trunk. */
void sites_stop(u32 from, u32 to, bool stopped);

/* Gives a trunk some bytes. Returns as trunk_received(). */
int sites_feed(struct trunk *trunk, const void *data, size_t len);

#endif /* SUPPORT_SITES_H */
