/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The compiler gets this far only if the kernel has no header of this name. */
#include <asm/unaligned.h>
