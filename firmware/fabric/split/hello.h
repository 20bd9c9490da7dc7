/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * How a connection starts. The caller says hello, and is always answered, so
 * that both can tell their users why they do not go together.
 */
#ifndef FABRIC_SPLIT_HELLO_H
#define FABRIC_SPLIT_HELLO_H

#include "fabric/split/split.h"
#include "fabric/split/wire.h"

#define HELLO_WHY_SIZE 200

/* @to is NULL in the answer to a stranger. */
void hello_write(const struct split *split, const struct site *to,
		 struct wire_hello *hello);

/*
 * Judges the first @len bytes from the other end. @site is the one that we have
 * called; if it is NULL it becomes the one that the caller claims to be.
 * Returns 0, -EAGAIN if it needs more, or -EPROTO with a line in @why.
 */
int hello_check(const struct split *split, const struct wire_hello *hello,
		size_t len, struct site **site, char why[HELLO_WHY_SIZE]);

#endif /* FABRIC_SPLIT_HELLO_H */
