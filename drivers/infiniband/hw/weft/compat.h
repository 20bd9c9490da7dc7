/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* All that differs between kernel versions. The driver is written for 6.12. */
#ifndef WEFT_COMPAT_H
#define WEFT_COMPAT_H

#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 12, 0)
#error "Weft needs Linux 6.12 or later"
#endif

/* What reg_user_mr takes between the access flags and the udata. */
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 17, 0)
#define WEFT_REG_MR_UDATA struct ib_dmah *dmah, struct ib_udata *udata
#else
#define WEFT_REG_MR_UDATA struct ib_udata *udata
#endif

#endif /* WEFT_COMPAT_H */
