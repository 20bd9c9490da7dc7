// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Decodes the commands of SPC-3 and SBC-3 that a plain disk needs. */
#include "nodes/tca/scsi.h"

#include <stdio.h>

enum opcode {
	TEST_UNIT_READY = 0x00,
	REQUEST_SENSE = 0x03,
	READ_6 = 0x08,
	WRITE_6 = 0x0a,
	INQUIRY = 0x12,
	MODE_SENSE_6 = 0x1a,
	START_STOP_UNIT = 0x1b,
	READ_CAPACITY_10 = 0x25,
	READ_10 = 0x28,
	WRITE_10 = 0x2a,
	SYNCHRONIZE_CACHE_10 = 0x35,
	MODE_SENSE_10 = 0x5a,
	READ_16 = 0x88,
	WRITE_16 = 0x8a,
	SYNCHRONIZE_CACHE_16 = 0x91,
	SERVICE_ACTION_IN = 0x9e,
	REPORT_LUNS = 0xa0,
	READ_12 = 0xa8,
	WRITE_12 = 0xaa,
};

/* The top three bits of an opcode tell how long its CDB is. */
enum group {
	CDB_6 = 0,
	CDB_10 = 1,
	CDB_16 = 4,
	CDB_12 = 5
};

#define READ_CAPACITY_16 0x10
#define CDB_FUA 0x08
#define CDB_PROTECTION 0xe0

#define VENDOR "Weft    "
#define PRODUCT "SRP disk        "
#define REVISION "1   "
#define NO_UNIT 0x7f

enum vital_page {
	VPD_PAGES = 0x00,
	VPD_SERIAL = 0x80,
	VPD_IDENTITY = 0x83,
	VPD_LIMITS = 0xb0,
};

enum mode_page {
	MODE_CACHING = 0x08,
	MODE_CONTROL = 0x0a,
	MODE_ALL = 0x3f
};
enum mode_values {
	MODE_CHANGEABLE = 1,
	MODE_SAVED = 3
};

#define MODE_WRITE_CACHE 0x04
#define MODE_HAS_FUA 0x10
#define MODE_PROTECTED 0x80

static enum scsi_sense answer(struct scsi_plan *plan, u32 size, u32 room)
{
	plan->io.length = min(size, room);
	return SCSI_GOOD;
}

static void put_serial(const struct scsi_disk *disk, u8 *data)
{
	snprintf((char *)data, 17, "%016llx", disk->guid);
}

/* Returns the length of the page after its header, or 0 if there is none. */
static u32 vital_page(const struct scsi_disk *disk, u8 page, u8 *data)
{
	static const u8 pages[] = { VPD_PAGES, VPD_SERIAL, VPD_IDENTITY,
				    VPD_LIMITS };
	/* Binary EUI-64 of the unit; then its vendor's name for it, in ASCII. */
	static const u8 eui[] = { 0x01, 0x02, 0, 8 },
			t10[] = { 0x02, 0x01, 0, 24 };

	switch (page) {
	case VPD_PAGES:
		memcpy(data, pages, sizeof(pages));
		return sizeof(pages);
	case VPD_SERIAL:
		put_serial(disk, data);
		return 16;
	case VPD_IDENTITY:
		memcpy(data, eui, sizeof(eui));
		put_unaligned_be64(disk->guid, data + 4);
		memcpy(data + 12, t10, sizeof(t10));
		memcpy(data + 16, VENDOR, sizeof(VENDOR));
		put_serial(disk, data + 24);
		return 40;
	case VPD_LIMITS:
		put_unaligned_be32(SCSI_MAX_TRANSFER / TCA_BLOCK_SIZE,
				   data + 4);
		return 60;
	default:
		return 0;
	}
}

static enum scsi_sense inquiry(const struct scsi_disk *disk, u64 lun,
			       const u8 *cdb, struct scsi_plan *plan)
{
	u32 room = get_unaligned_be16(cdb + 3), length;
	u8 *data = plan->answer;

	data[0] = lun ? NO_UNIT : 0;
	if (cdb[1] & 1) {
		length = vital_page(disk, cdb[2], data + 4);
		data[1] = cdb[2];
		data[3] = length;
		return length ? answer(plan, 4 + length, room) : SCSI_BAD_FIELD;
	}
	if (cdb[2])
		return SCSI_BAD_FIELD;
	data[2] = 0x05; /* SPC-3 */
	data[3] = 0x02; /* the format of this answer */
	data[4] = 36 - 5;
	data[7] = 0x02; /* commands are queued */
	memcpy(data + 8, VENDOR PRODUCT REVISION,
	       sizeof(VENDOR PRODUCT REVISION));
	return answer(plan, 36, room);
}

static enum scsi_sense mode_sense(const struct scsi_disk *disk, const u8 *cdb,
				  struct scsi_plan *plan)
{
	u8 flags = MODE_HAS_FUA | (disk->store->read_only ? MODE_PROTECTED : 0);
	u8 page = cdb[2] & MODE_ALL, values = cdb[2] >> 6, *data = plan->answer;
	bool is_long = cdb[0] == MODE_SENSE_10;
	u32 header = is_long ? 8 : 4, length = header;

	if (values == MODE_SAVED)
		return SCSI_NO_SAVED_VALUES;
	if (page == MODE_CACHING || page == MODE_ALL) {
		data[length] = MODE_CACHING;
		data[length + 1] = 18;
		if (values != MODE_CHANGEABLE)
			data[length + 2] = MODE_WRITE_CACHE;
		length += 20;
	}
	if (page == MODE_CONTROL || page == MODE_ALL) {
		data[length] = MODE_CONTROL;
		data[length + 1] = 10;
		/* A read may overtake a write that waits for its data. */
		if (values != MODE_CHANGEABLE)
			data[length + 3] = 0x10;
		length += 12;
	}
	if (length == header || (cdb[3] && cdb[3] != 0xff))
		return SCSI_BAD_FIELD;

	data[is_long] = length - 1 - is_long;
	data[2 + is_long] = flags;
	return answer(plan, length,
		      is_long ? get_unaligned_be16(cdb + 7) : cdb[4]);
}

static enum scsi_sense read_capacity(const struct scsi_disk *disk,
				     const u8 *cdb, struct scsi_plan *plan)
{
	u64 last = disk->store->nr_blocks - 1;

	if (cdb[0] == READ_CAPACITY_10) {
		put_unaligned_be32(min_t(u64, last, U32_MAX), plan->answer);
		put_unaligned_be32(TCA_BLOCK_SIZE, plan->answer + 4);
		return answer(plan, 8, 8);
	}
	if ((cdb[1] & 0x1f) != READ_CAPACITY_16)
		return SCSI_BAD_FIELD;
	put_unaligned_be64(last, plan->answer);
	put_unaligned_be32(TCA_BLOCK_SIZE, plan->answer + 8);
	return answer(plan, 32, get_unaligned_be32(cdb + 10));
}

static void read_range(const u8 *cdb, u64 *first, u32 *count)
{
	switch (cdb[0] >> 5) {
	case CDB_6:
		*first = get_unaligned_be24(cdb + 1) & GENMASK(20, 0);
		*count = cdb[4] ? cdb[4] : 256;
		break;
	case CDB_10:
		*first = get_unaligned_be32(cdb + 2);
		*count = get_unaligned_be16(cdb + 7);
		break;
	case CDB_12:
		*first = get_unaligned_be32(cdb + 2);
		*count = get_unaligned_be32(cdb + 6);
		break;
	default:
		*first = get_unaligned_be64(cdb + 2);
		*count = get_unaligned_be32(cdb + 10);
	}
}

static enum scsi_sense access_blocks(const struct tca_store *store,
				     const u8 *cdb, enum tca_io_kind kind,
				     struct scsi_plan *plan)
{
	u8 flags = cdb[0] >> 5 == CDB_6 ? 0 : cdb[1];
	u64 first;
	u32 count;

	read_range(cdb, &first, &count);
	if (first > store->nr_blocks || count > store->nr_blocks - first)
		return SCSI_BAD_ADDRESS;
	if (kind == TCA_IO_FLUSH)
		count = 0;
	else if (flags & CDB_PROTECTION ||
		 count > SCSI_MAX_TRANSFER / TCA_BLOCK_SIZE)
		return SCSI_BAD_FIELD;
	if (kind == TCA_IO_WRITE && store->read_only)
		return SCSI_WRITE_PROTECTED;

	plan->uses_store = true;
	plan->io.kind = kind;
	plan->io.durable = kind == TCA_IO_FLUSH || flags & CDB_FUA;
	plan->io.offset = first * TCA_BLOCK_SIZE;
	plan->io.length = count * TCA_BLOCK_SIZE;
	return SCSI_GOOD;
}

static enum scsi_sense plan_for_unit(const struct scsi_disk *disk,
				     const u8 *cdb, struct scsi_plan *plan)
{
	switch (cdb[0]) {
	case TEST_UNIT_READY:
	case START_STOP_UNIT:
		return SCSI_GOOD;
	case MODE_SENSE_6:
	case MODE_SENSE_10:
		return mode_sense(disk, cdb, plan);
	case READ_CAPACITY_10:
	case SERVICE_ACTION_IN:
		return read_capacity(disk, cdb, plan);
	case READ_6:
	case READ_10:
	case READ_12:
	case READ_16:
		return access_blocks(disk->store, cdb, TCA_IO_READ, plan);
	case WRITE_6:
	case WRITE_10:
	case WRITE_12:
	case WRITE_16:
		return access_blocks(disk->store, cdb, TCA_IO_WRITE, plan);
	case SYNCHRONIZE_CACHE_10:
	case SYNCHRONIZE_CACHE_16:
		return access_blocks(disk->store, cdb, TCA_IO_FLUSH, plan);
	default:
		return SCSI_BAD_OPCODE;
	}
}

enum scsi_sense scsi_plan(const struct scsi_disk *disk, u64 lun, const u8 *cdb,
			  struct scsi_plan *plan)
{
	*plan = (struct scsi_plan){ .io.kind = TCA_IO_READ };

	/* These three are answered for units that do not exist, too. */
	switch (cdb[0]) {
	case INQUIRY:
		return inquiry(disk, lun, cdb, plan);
	case REQUEST_SENSE:
		scsi_put_sense(lun ? SCSI_BAD_LUN : SCSI_GOOD, plan->answer);
		return answer(plan, SCSI_SENSE_SIZE, cdb[4]);
	case REPORT_LUNS:
		/* Report 1 asks for the well-known units, of which there are none. */
		plan->answer[3] = cdb[2] == 1 ? 0 : 8;
		return answer(plan, 8 + plan->answer[3],
			      get_unaligned_be32(cdb + 6));
	default:
		return lun ? SCSI_BAD_LUN : plan_for_unit(disk, cdb, plan);
	}
}

enum scsi_sense scsi_outcome(const struct tca_io *io)
{
	if (!io->error)
		return SCSI_GOOD;
	if (io->error == -ENOSPC || io->error == -EDQUOT || io->error == -EFBIG)
		return SCSI_NO_SPACE;
	return io->kind == TCA_IO_READ ? SCSI_READ_ERROR : SCSI_WRITE_ERROR;
}

void scsi_put_sense(enum scsi_sense sense, u8 *data)
{
	memset(data, 0, SCSI_SENSE_SIZE);
	data[0] = 0x70; /* of this command, in the fixed format */
	data[2] = sense >> 16;
	data[7] = SCSI_SENSE_SIZE - 8;
	put_unaligned_be16(sense & U16_MAX, data + 12);
}
