/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The SCSI RDMA Protocol, revision 16a: its information units. */
#ifndef IBA_SRP_H
#define IBA_SRP_H

#include <iba/types.h>

/* How Device Management describes an SRP controller. */
#define IBA_SRP_IO_CLASS 0x0100
#define IBA_SRP_IO_SUBCLASS 0x609e
#define IBA_SRP_PROTOCOL 0x0108
#define IBA_SRP_PROTOCOL_VERSION 1
#define IBA_SRP_SERVICE_PREFIX "SRP.T10:"
/* Send to and from the controller, and RDMA Read and Write from it. */
#define IBA_SRP_OPERATIONS 0x2b

enum iba_srp_opcode {
	IBA_SRP_LOGIN_REQ = 0x00,
	IBA_SRP_TASK_MANAGEMENT = 0x01,
	IBA_SRP_COMMAND = 0x02,
	IBA_SRP_LOGOUT = 0x03,
	IBA_SRP_LOGIN_RSP = 0xc0,
	IBA_SRP_RESPONSE = 0xc1,
	IBA_SRP_LOGIN_REJ = 0xc2,
};

/* A login has sets of these, as BIT(format). */
enum iba_srp_format {
	IBA_SRP_NO_DATA,
	IBA_SRP_DIRECT,
	IBA_SRP_INDIRECT,
};

#define IBA_SRP_MULTI_CHANNEL GENMASK(1, 0)

struct iba_srp_login_req {
	u8 opcode;
	u8 reserved[7];
	__be64 tag;
	__be32 iu_length; /* the longest that the initiator will send */
	u8 reserved2[4];
	__be16 formats;
	u8 flags;
	u8 reserved3[5];
	u8 initiator[16];
	__be64 target[2]; /* the service's extension; the controller's GUID */
} __packed;

/* What became of the initiator's other channels. */
#define IBA_SRP_CHANNELS_ENDED 1
#define IBA_SRP_CHANNELS_KEPT 2

struct iba_srp_login_rsp {
	u8 opcode;
	u8 reserved[3];
	__be32 credits;
	__be64 tag;
	__be32 initiator_iu_length;
	__be32 target_iu_length;
	__be16 formats;
	u8 flags;
	u8 reserved2[25];
} __packed;

enum iba_srp_reject_reason {
	IBA_SRP_REJECT = 0x10000,
	IBA_SRP_REJECT_RESOURCES = 0x10001,
	IBA_SRP_REJECT_IU_LENGTH = 0x10002,
	IBA_SRP_REJECT_TARGET = 0x10003,
	IBA_SRP_REJECT_FORMAT = 0x10004,
	IBA_SRP_REJECT_CHANNEL_LIMIT = 0x10006,
};

struct iba_srp_login_rej {
	u8 opcode;
	u8 reserved[3];
	__be32 reason;
	__be64 tag;
	u8 reserved2[8];
	__be16 formats;
	u8 reserved3[6];
} __packed;

/* A piece of the initiator's memory. */
struct iba_srp_buffer {
	__be64 addr;
	__be32 rkey;
	__be32 length;
} __packed;

/* The first pieces of the table follow, or all of them. */
struct iba_srp_indirect {
	struct iba_srp_buffer table;
	__be32 length;
} __packed;

#define IBA_SRP_OUT_FORMAT GENMASK(7, 4)
#define IBA_SRP_IN_FORMAT GENMASK(3, 0)
#define IBA_SRP_MORE_CDB GENMASK(7, 2) /* words of 4 bytes */

/* More of the CDB follows, then the data-out buffer, then data-in. */
struct iba_srp_command {
	u8 opcode;
	u8 solicited;
	u8 reserved[3];
	u8 formats;
	u8 nr_out;
	u8 nr_in;
	__be64 tag;
	u8 reserved2[4];
	__be64 lun;
	u8 reserved3;
	u8 attribute;
	u8 function; /* in task management, which is as long as this */
	u8 more_cdb;
	u8 cdb[16];
} __packed;

enum iba_srp_function {
	IBA_SRP_ABORT_TASK = 0x01,
	IBA_SRP_ABORT_TASK_SET = 0x02,
	IBA_SRP_CLEAR_TASK_SET = 0x04,
	IBA_SRP_RESET_LUN = 0x08,
};

enum iba_srp_response_flags {
	IBA_SRP_HAS_CODE = BIT(0),
	IBA_SRP_HAS_SENSE = BIT(1),
	IBA_SRP_OUT_OVER = BIT(2),
	IBA_SRP_OUT_UNDER = BIT(3),
	IBA_SRP_IN_OVER = BIT(4),
	IBA_SRP_IN_UNDER = BIT(5),
};

enum iba_srp_code {
	IBA_SRP_COMPLETE = 0,
	IBA_SRP_BAD_FIELD = 2,
	IBA_SRP_UNSUPPORTED = 4,
	IBA_SRP_FAILED = 5,
};

/* A code of 4 bytes follows, or sense data. */
struct iba_srp_response {
	u8 opcode;
	u8 solicited;
	u8 reserved[2];
	__be32 credits;
	__be64 tag;
	u8 reserved2[2];
	u8 flags;
	u8 status;
	__be32 out_residue;
	__be32 in_residue;
	__be32 sense_length;
	__be32 code_length;
} __packed;

static_assert(sizeof(struct iba_srp_login_req) == 64, "SRP_LOGIN_REQ");
static_assert(sizeof(struct iba_srp_login_rsp) == 52, "SRP_LOGIN_RSP");
static_assert(sizeof(struct iba_srp_login_rej) == 32, "SRP_LOGIN_REJ");
static_assert(sizeof(struct iba_srp_command) == 48, "SRP_CMD");
static_assert(sizeof(struct iba_srp_response) == 36, "SRP_RSP");

#endif /* IBA_SRP_H */
