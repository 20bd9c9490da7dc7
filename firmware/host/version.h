/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The release that this is. */
#ifndef HOST_VERSION_H
#define HOST_VERSION_H

#define WEFT_VERSION "0.1.0"

#endif /* HOST_VERSION_H */
