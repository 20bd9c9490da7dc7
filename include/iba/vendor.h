/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Vendor and application classes: those of ibping and ibsysstat, and Weft's
 * own two.
 */
#ifndef IBA_VENDOR_H
#define IBA_VENDOR_H

#include <iba/mad.h>

#define IBA_OUI_OPENIB 0x001405

/* The layout of the second vendor range, classes 0x30 to 0x4f. */
struct iba_vendor_mad {
	struct iba_mad_hdr hdr;
	u8 rmpp[12];
	u8 reserved;
	u8 oui[3];
	u8 data[216];
} __packed;

#define IBA_PING_ATTR 0x0000

enum iba_sysstat_attribute {
	IBA_SYSSTAT_PING = 0x0010,
	IBA_SYSSTAT_HOST = 0x0011,
	IBA_SYSSTAT_CPU = 0x0012,
};

/*
 * IBA_CLASS_VENDOR has ClassPortInfo and Notice. Its one notice is a vendor's,
 * not a generic one, and tells what trap 128 does not: which link changed.
 */
struct iba_vendor_link_notice {
	u8 port;
	u8 phys_state;
	u8 width;
	u8 reserved;
	__be16 speed; /* enum iba_speed */
} __packed;

/* IBA_CLASS_APP keeps a line of text for each port, such as where it is. */
#define IBA_APP_LABEL 0x0010
#define IBA_APP_LABEL_SIZE 48

/* Its details are the new label. */
#define IBA_APP_TRAP_LABEL_CHANGED 1

static_assert(sizeof(struct iba_vendor_mad) == IBA_MAD_SIZE, "vendor MAD");

#endif /* IBA_VENDOR_H */
