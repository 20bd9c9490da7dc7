/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Valid MADs of every class and attribute, for steps to start from. */
#ifndef FUZZ_MADS_H
#define FUZZ_MADS_H

#include <iba/smp.h>

#include "fuzz/fuzz.h"

#define MADS_VENDOR 0x2c9 /* whom OEM commands are for */

/* Takes three bytes: a kind, a method and a modifier. */
void mads_make(struct fuzz_input *step, struct iba_mad *mad);
u8 mads_nr_kinds(void);
u8 mads_kind(u8 mgmt_class, u16 attr_id);

enum mads_method {
	MADS_GET,
	MADS_SET,
	MADS_SEND,
};

/* Turns an SMP into one that is directed along @hops ports. */
void mads_direct(struct iba_mad *mad, const u8 *ports, u8 hops);

#endif /* FUZZ_MADS_H */
