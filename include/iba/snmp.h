/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The SNMP tunnelling class.
 *
 * A message travels as Sends of PduInfo that share a transaction id, in order,
 * numbered from 0. So does the reply, with the same id and IBA_SNMP_REPLY.
 */
#ifndef IBA_SNMP_H
#define IBA_SNMP_H

#include <iba/mad.h>

enum iba_snmp_attribute {
	IBA_SNMP_COMMUNITY_INFO = 0x0010,
	IBA_SNMP_PDU_INFO = 0x0011,
};

/* The modifier of PduInfo. */
#define IBA_SNMP_FIRST 0x00000001U
#define IBA_SNMP_LAST 0x00000002U
#define IBA_SNMP_REPLY 0x80000000U

#define IBA_SNMP_COMMUNITY_SIZE 64
#define IBA_SNMP_SEGMENT_SIZE 192
#define IBA_SNMP_MAX_MESSAGE (8 * IBA_SNMP_SEGMENT_SIZE)

struct iba_snmp_mad {
	struct iba_mad_hdr hdr;
	u8 reserved[32];
	__be32 raddress; /* echoed in the reply */
	u8 length; /* bytes of @data in use */
	u8 segment;
	__be16 source_lid;
	u8 data[IBA_SNMP_SEGMENT_SIZE];
} __packed;

static_assert(sizeof(struct iba_snmp_mad) == IBA_MAD_SIZE, "SNMP MAD");

#endif /* IBA_SNMP_H */
