/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The Notice attribute, and the details of the subnet class's traps. */
#ifndef IBA_NOTICE_H
#define IBA_NOTICE_H

#include <iba/mad.h>

#define IBA_NOTICE_GENERIC 0x80
#define IBA_NOTICE_TYPE 0x7f
#define IBA_NOTICE_TOGGLE 0x8000
#define IBA_NOTICE_COUNT 0x7fff
#define IBA_NOTICE_DETAILS 54

enum iba_notice_type {
	IBA_NOTICE_FATAL,
	IBA_NOTICE_URGENT,
	IBA_NOTICE_SECURITY,
	IBA_NOTICE_SUBNET,
	IBA_NOTICE_INFO,
	IBA_NOTICE_EMPTY = 0x7f,
};

/* The other producers are the node types. */
#define IBA_PRODUCER_CLASS_MANAGER 4

enum iba_subnet_trap {
	IBA_TRAP_GID_IN_SERVICE = 64,
	IBA_TRAP_GID_OUT_OF_SERVICE = 65,
	IBA_TRAP_GROUP_CREATED = 66,
	IBA_TRAP_GROUP_DELETED = 67,
	IBA_TRAP_LINK_STATE = 128,
	IBA_TRAP_LINK_INTEGRITY = 129,
	IBA_TRAP_BUFFER_OVERRUN = 130,
	IBA_TRAP_FLOW_WATCHDOG = 131,
	IBA_TRAP_LOCAL_CHANGE = 144,
	IBA_TRAP_SYSTEM_GUID = 145,
	IBA_TRAP_BAD_MKEY = 256,
	IBA_TRAP_BAD_PKEY = 257,
	IBA_TRAP_BAD_QKEY = 258,
	IBA_TRAP_SWITCH_BAD_PKEY = 259,
};

/* Traps 64 to 67. */
struct iba_trap_gid {
	u8 reserved[6];
	union iba_gid gid;
} __packed;

/* Trap 128. */
struct iba_trap_link_state {
	__be16 lid;
} __packed;

/* Traps 129 to 131. */
struct iba_trap_port {
	__be16 reserved;
	__be16 lid;
	u8 port;
} __packed;

#define IBA_CHANGE_OTHER 0x01

#define IBA_CHANGED_DESCRIPTION 0x01
#define IBA_CHANGED_WIDTHS 0x02
#define IBA_CHANGED_SPEEDS 0x04

/* Trap 144. */
struct iba_trap_local_change {
	__be16 reserved;
	__be16 lid;
	u8 reserved2;
	u8 other; /* IBA_CHANGE_OTHER if @flags counts */
	__be32 cap_mask;
	__be16 flags;
	__be16 cap_mask2;
} __packed;

/* Trap 145. */
struct iba_trap_system_guid {
	__be16 reserved;
	__be16 lid;
	__be16 reserved2;
	__be64 guid;
} __packed;

#define IBA_ROUTE_DIRECTED 0x80
#define IBA_ROUTE_TRUNCATED 0x40
#define IBA_ROUTE_HOPS 0x3f

/* Trap 256. */
struct iba_trap_bad_mkey {
	__be16 reserved;
	__be16 lid; /* the offender's */
	__be16 dr_slid;
	u8 method;
	u8 reserved2;
	__be16 attr_id;
	__be32 attr_mod;
	__be64 key;
	u8 reserved3;
	u8 route;
	u8 return_path[30];
} __packed;

#define IBA_TRAP_SL GENMASK(31, 28)
#define IBA_TRAP_QP GENMASK(23, 0)

/* Traps 257 and 258. */
struct iba_trap_bad_key {
	__be16 reserved;
	__be16 slid;
	__be16 dlid;
	__be32 key;
	__be32 sl_src_qp;
	__be32 dest_qp;
	union iba_gid sgid;
	union iba_gid dgid;
} __packed;

/* One bit for each field that follows, from the top down. */
#define IBA_VALID_LIDS_PKEY_SL 0xf000
#define IBA_VALID_SRC_QP 0x0800
#define IBA_VALID_DEST_QP 0x0400
#define IBA_VALID_GIDS 0x0300

/* Trap 259. */
struct iba_trap_switch_bad_pkey {
	__be16 valid;
	__be16 slid;
	__be16 dlid;
	__be16 pkey;
	__be32 sl_src_qp;
	__be32 dest_qp;
	union iba_gid sgid;
	union iba_gid dgid;
	__be16 switch_lid;
	u8 port;
} __packed;

struct iba_notice {
	u8 generic_type;
	u8 producer[3]; /* in a vendor's notice, the vendor id */
	__be16 trap_number; /* in a vendor's notice, the device id */
	__be16 issuer_lid;
	__be16 toggle_count;
	union {
		u8 details[IBA_NOTICE_DETAILS];
		struct iba_trap_gid gid;
		struct iba_trap_link_state link_state;
		struct iba_trap_port port;
		struct iba_trap_local_change local_change;
		struct iba_trap_system_guid system_guid;
		struct iba_trap_bad_mkey bad_mkey;
		struct iba_trap_bad_key bad_key;
		struct iba_trap_switch_bad_pkey switch_bad_pkey;
	};
	union iba_gid issuer_gid; /* an SMP's data ends before this */
} __packed;

static_assert(sizeof(struct iba_notice) == 80, "Notice");

#endif /* IBA_NOTICE_H */
