// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The two CRCs of a packet. Both are stored little-endian. */

#include "link/crc.h"

#include <iba/packet.h>

#include "link/crc_math.h"

void crc_put_vcrc(u8 *wire, size_t len)
{
	len -= IBA_VCRC_LEN;
	put_unaligned_le16(crc_vcrc(wire, len), wire + len);
}

bool crc_vcrc_ok(const u8 *wire, size_t len)
{
	len -= IBA_VCRC_LEN;
	return get_unaligned_le16(wire + len) == crc_vcrc(wire, len);
}

/* The fields that a switch or a router may change count as ones. */
static u32 icrc(const u8 *wire, size_t len)
{
	u8 masked[sizeof(struct iba_lrh) + sizeof(struct iba_grh) +
		  sizeof(struct iba_bth)];
	const struct iba_lrh *lrh = (const void *)wire;
	struct iba_grh *grh = (void *)(masked + sizeof(*lrh));
	size_t headers = sizeof(masked);
	struct iba_bth *bth;

	if (FIELD_GET(IBA_LRH_LNH, lrh->sl_lnh) == IBA_LNH_GLOBAL) {
		memcpy(masked, wire, headers);
		memset(masked, 0xff, sizeof(*lrh));
		grh->ver_class_flow |=
			cpu_to_be32(IBA_GRH_TCLASS | IBA_GRH_FLOW);
		grh->hop_limit = 0xff;
	} else {
		headers -= sizeof(*grh);
		memcpy(masked, wire, headers);
		masked[0] |= IBA_LRH_VL;
	}
	bth = (void *)(masked + headers - sizeof(*bth));
	bth->dest_qp |= cpu_to_be32(~IBA_24_BITS);

	return crc_crc32(crc_crc32(0, masked, headers), wire + headers,
			 len - headers);
}

void crc_put_icrc(u8 *wire, size_t len)
{
	len -= IBA_ICRC_LEN + IBA_VCRC_LEN;
	put_unaligned_le32(icrc(wire, len), wire + len);
}

bool crc_icrc_ok(const u8 *wire, size_t len)
{
	len -= IBA_ICRC_LEN + IBA_VCRC_LEN;
	return get_unaligned_le32(wire + len) == icrc(wire, len);
}
