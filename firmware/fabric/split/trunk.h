/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * All that passes between us and one other site, as two streams of bytes. The
 * owner of the connection moves them.
 *
 * What comes in is always taken at once, since it has had its credits. So no
 * VL or cable can hold up another.
 */
#ifndef FABRIC_SPLIT_TRUNK_H
#define FABRIC_SPLIT_TRUNK_H

#include "link/remote.h"

/* With so many bytes unsent, data waits at its port. */
#define TRUNK_ENOUGH (512UL << 10)
/* With so many, SMPs are dropped. */
#define TRUNK_TOO_MUCH (4UL << 20)

struct trunk_cable {
	struct link_remote remote;
	struct trunk *trunk;
	struct list news; /* linked while its state is to be sent */
	u32 near; /* the serial numbers of its ports */
	u32 far;
};

/* Starts out zeroed. */
struct trunk {
	struct trunk_cable *cables; /* to be freed */
	u32 nr_cables;

	/* The rest is in use only while the trunk is open. */
	void (*wake)(void *owner);
	void *owner;
	struct list news; /* of cables */
	u64 *unreported; /* a bit for each port */
	u32 first_unreported; /* no word before this one has any */

	u8 *in;
	size_t in_size;
	size_t in_len;
	u8 *out;
	size_t out_size;
	size_t out_start;
	size_t out_end;
	u32 turn;
	bool awake;
	bool congested;

	const char *error;
};

/* All are added first, in the order of their lower serial numbers. */
int trunk_add_cable(struct trunk *trunk, u32 near, u32 far);
struct link_remote *trunk_find_cable(struct trunk *trunk, u32 near, u32 far);

/* Has the state of one of our ports sent. */
void trunk_report_port(struct trunk *trunk, u32 serial);

/* Sends a frame that can be done without, unless much else waits. */
void trunk_put_spare(struct trunk *trunk, u8 type, u32 index, const void *frame,
		     size_t len);

/*
 * There is a connection, and the hellos have passed. @wake is called when there
 * is output again after trunk_output() gave none. It must only take note.
 */
int trunk_open(struct trunk *trunk, void (*wake)(void *owner), void *owner);
/* Pulls the cables. Not from within another of these functions. */
void trunk_close(struct trunk *trunk);

static inline bool trunk_is_open(const struct trunk *trunk)
{
	return trunk->wake;
}

/* Returns how many bytes may be put at *@room, which is never 0. */
size_t trunk_input(struct trunk *trunk, u8 **room);
/* Acts on them. After -EPROTO, and a line in @trunk->error, close the trunk. */
int trunk_received(struct trunk *trunk, size_t len);

/* Returns how many bytes wait at *@data, until the fabric next runs. */
size_t trunk_output(struct trunk *trunk, const u8 **data);
void trunk_sent(struct trunk *trunk, size_t len);

/* Makes sure that there is output. */
void trunk_ping(struct trunk *trunk);

#endif /* FABRIC_SPLIT_TRUNK_H */
