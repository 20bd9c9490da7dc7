/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The Device Management class, version 1. */
#ifndef IBA_DM_H
#define IBA_DM_H

#include <iba/mad.h>

enum iba_dm_attribute {
	IBA_DM_IO_UNIT_INFO = 0x0010,
	IBA_DM_IOC_PROFILE = 0x0011,
	IBA_DM_SERVICE_ENTRIES = 0x0012,
	IBA_DM_DIAG_TIMEOUT = 0x0020,
	IBA_DM_PREPARE_TO_TEST = 0x0021,
	IBA_DM_TEST_ONCE = 0x0022,
	IBA_DM_TEST_LOOP = 0x0023,
	IBA_DM_DIAG_CODE = 0x0024,
};

enum iba_dm_status {
	IBA_DM_STATUS_NO_IOC = 0x0100,
	IBA_DM_STATUS_NO_SERVICES = 0x0200,
	IBA_DM_STATUS_NOT_PREPARED = 0x0400, /* Weft's own */
	IBA_DM_STATUS_IOC_FAILURE = 0x8000,
};

#define IBA_DM_DIAG_BY_SLOT 0x02

#define IBA_DM_SLOT_EMPTY 0x0
#define IBA_DM_SLOT_PRESENT 0x1
#define IBA_DM_NO_SLOT 0xf

struct iba_dm_io_unit_info {
	__be16 change_id;
	u8 nr_slots;
	u8 flags;
	u8 slots[128]; /* a nibble each, slot 1 in the first high one */
} __packed;

struct iba_dm_ioc_profile {
	__be64 guid;
	__be32 vendor_id; /* in the top 24 bits */
	__be32 device_id;
	__be16 device_version;
	__be16 reserved;
	__be32 subsystem_vendor_id; /* likewise */
	__be32 subsystem_id;
	__be16 io_class;
	__be16 io_subclass;
	__be16 protocol;
	__be16 protocol_version;
	__be32 reserved2;
	__be16 send_depth;
	u8 reserved3;
	u8 rdma_read_depth;
	__be32 send_size;
	__be32 rdma_size;
	u8 operations;
	u8 reserved4;
	u8 nr_services;
	u8 reserved5[9];
	char id_string[64];
} __packed;

#define IBA_DM_SERVICES_PER_MAD 4

/* The modifier of ServiceEntries. */
#define IBA_DM_SERVICE_SLOT GENMASK(31, 16)
#define IBA_DM_SERVICE_LAST GENMASK(15, 8)
#define IBA_DM_SERVICE_FIRST GENMASK(7, 0)

struct iba_dm_service {
	char name[40];
	__be64 id;
} __packed;

/* The details of both are Weft's, and so is the second's number. */
enum iba_dm_trap {
	IBA_DM_TRAP_READY_TO_TEST = 514,
	IBA_DM_TRAP_TEST_FAILED = 1025,
};

struct iba_dm_trap_details {
	__be16 diag_code;
	__be32 device; /* a slot, or 0 for the whole unit */
} __packed;

static_assert(sizeof(struct iba_dm_ioc_profile) == 128, "IOControllerProfile");
static_assert(sizeof(struct iba_dm_service) == 48, "ServiceEntry");

#endif /* IBA_DM_H */
