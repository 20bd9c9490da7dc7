/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Subnet administration: the records that Weft asks for, and InformInfo. */
#ifndef IBA_SA_H
#define IBA_SA_H

#include <iba/port.h>
#include <iba/smp.h>

#define IBA_SA_VERSION 2

enum iba_sa_method {
	IBA_SA_GET_TABLE = 0x12,
	IBA_SA_DELETE = 0x15,
};

enum iba_sa_status {
	IBA_SA_NO_RESOURCES = 0x0100,
	IBA_SA_INVALID = 0x0200,
	IBA_SA_NO_RECORDS = 0x0300,
};

enum iba_sa_attribute {
	IBA_SA_NODE_RECORD = 0x0011,
	IBA_SA_SERVICE_RECORD = 0x0031,
	IBA_SA_PATH_RECORD = 0x0035,
};

/* The answer to GetTable goes on past @data, for as long as it needs. */
struct iba_sa_mad {
	struct iba_mad_hdr hdr;
	u8 rmpp[12];
	__be64 sm_key;
	__be16 attr_offset; /* from record to record, in units of 8 bytes */
	__be16 reserved;
	__be64 mask; /* which fields of the record count */
	u8 data[200];
} __packed;

#define IBA_NR_LID BIT_ULL(0)
#define IBA_NR_NODE_GUID BIT_ULL(7)
#define IBA_NR_PORT_GUID BIT_ULL(8)
#define IBA_NR_DESCRIPTION BIT_ULL(14)

/* There is one for each end port. */
struct iba_node_record {
	__be16 lid;
	__be16 reserved;
	struct iba_node_info info;
	char description[IBA_DESCRIPTION_SIZE];
} __packed;

#define IBA_SR_ID BIT_ULL(0)
#define IBA_SR_GID BIT_ULL(1)
#define IBA_SR_PKEY BIT_ULL(2)
#define IBA_SR_LEASE BIT_ULL(4)
#define IBA_SR_NAME BIT_ULL(6)

struct iba_service_record {
	__be64 id;
	union iba_gid gid;
	__be16 pkey;
	__be16 reserved;
	__be32 lease; /* seconds */
	u8 key[16];
	char name[64];
	u8 data[64];
} __packed;

#define IBA_PR_DGID BIT_ULL(2)
#define IBA_PR_SGID BIT_ULL(3)
#define IBA_PR_REVERSIBLE BIT_ULL(11)
#define IBA_PR_NR_PATHS BIT_ULL(12)

#define IBA_PATH_REVERSIBLE 0x80
#define IBA_PATH_SL GENMASK(3, 0)

struct iba_path_record {
	__be64 service_id;
	union iba_gid dgid;
	union iba_gid sgid;
	__be16 dlid;
	__be16 slid;
	__be32 flow_hop;
	u8 traffic_class;
	u8 reversible_count;
	__be16 pkey;
	__be16 qos_sl;
	u8 mtu;
	u8 rate;
	u8 packet_life;
	u8 preference;
	u8 reserved[6];
} __packed;

/* For the first LID, the type and the trap number; and for the producer. */
#define IBA_INFORM_ANY 0xffff
#define IBA_INFORM_ANY_PRODUCER 0xffffff

#define IBA_INFORM_QP GENMASK(31, 8)
#define IBA_INFORM_RESP_TIME GENMASK(4, 0)

/* Every class's manager takes this, not only the SA. */
struct iba_inform_info {
	union iba_gid gid; /* if it is zero, the LIDs count */
	__be16 lid_begin;
	__be16 lid_end;
	__be16 reserved;
	u8 generic;
	u8 subscribe;
	__be16 type;
	__be16 trap_number; /* for vendors' notices, the device id */
	__be32 qp_resp_time;
	u8 reserved2;
	u8 producer[3]; /* for vendors' notices, the vendor id */
} __packed;

/* Weft's own reasons for denying a Set(InformInfo), outside the SA's class. */
enum iba_inform_status {
	IBA_INFORM_NOT_FOUND = 0x1000,
	IBA_INFORM_NOT_STORED = 0x2000,
	IBA_INFORM_NO_ROOM = 0x4000,
};

static_assert(sizeof(struct iba_sa_mad) == IBA_MAD_SIZE, "SA MAD");
static_assert(sizeof(struct iba_node_record) == 108, "NodeRecord");
static_assert(sizeof(struct iba_service_record) == 176, "ServiceRecord");
static_assert(sizeof(struct iba_path_record) == 64, "PathRecord");
static_assert(sizeof(struct iba_inform_info) == 36, "InformInfo");

#endif /* IBA_SA_H */
