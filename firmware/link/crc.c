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

/*
 * For the ICRC, the fields that a switch or a router may change count as ones.
 * Returns the length of the headers that have them.
 */
static size_t mask(u8 head[CRC_HEAD], const u8 *wire, size_t len)
{
	struct iba_lrh *lrh = (void *)head;
	struct iba_grh *grh = (void *)(lrh + 1);
	struct iba_bth *bth = (void *)(lrh + 1);

	if (len >= CRC_HEAD)
		memcpy(head, wire, CRC_HEAD);
	else
		memcpy(head, wire, len);
	if (FIELD_GET(IBA_LRH_LNH, lrh->sl_lnh) == IBA_LNH_GLOBAL) {
		memset(lrh, 0xff, sizeof(*lrh));
		grh->ver_class_flow |=
			cpu_to_be32(IBA_GRH_TCLASS | IBA_GRH_FLOW);
		grh->hop_limit = 0xff;
		bth = (void *)(grh + 1);
	}
	lrh->vl_lver |= IBA_LRH_VL;
	bth->dest_qp |= cpu_to_be32(~IBA_24_BITS);
	return (u8 *)(bth + 1) - head;
}

void crc_put_both(u8 *wire, size_t len)
{
	u8 head[CRC_HEAD] __aligned(8);

	len -= IBA_ICRC_LEN + IBA_VCRC_LEN;
	mask(head, wire, len);
	crc_append(wire, len, head);
}

bool crc_icrc_ok(const u8 *wire, size_t len)
{
	u8 head[CRC_HEAD] __aligned(8);
	size_t headers = mask(head, wire, len);

	len -= IBA_ICRC_LEN + IBA_VCRC_LEN;
	return get_unaligned_le32(wire + len) ==
	       crc_crc32(crc_crc32(0, head, headers), wire + headers,
			 len - headers);
}
