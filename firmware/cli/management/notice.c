// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Decodes a Notice by a table of the known traps, and prints it on one line. */
#include "cli/management/notice.h"

#include <arpa/inet.h>
#include <time.h>

#include <iba/bm.h>
#include <iba/dm.h>
#include <iba/pm.h>
#include <iba/vendor.h>

#include "cli/answer.h"
#include "cli/words.h"
#include "managers/classes.h"
#include "managers/filter.h"

enum format {
	NUMBER,
	HEX,
	GID,
	TEXT,
	MILLI,
	QP,
	SL,
	WORD,
	WORDS
};

struct field {
	const char *name;
	u8 offset;
	u8 size;
	enum format format;
	const char *const *words;
};

#define FIELD(name, type, member, ...)                                  \
	{                                                               \
		name, offsetof(struct type, member),                    \
			sizeof(((struct type *)0)->member), __VA_ARGS__ \
	}
#define PLAIN(type, member, format) FIELD(#member, type, member, format, NULL)

static const char *const changes[] = { "description", "widths",
				       "speeds",      "sm-priority",
				       "hierarchy",   "capabilities2",
				       NULL };
static const char *const phys_states[] = { "",	       "sleep",	   "polling",
					   "disabled", "training", "up",
					   "recovery", NULL };

static const struct field gid_fields[] = {
	PLAIN(iba_trap_gid, gid, GID),
	{},
};

static const struct field link_state_fields[] = {
	PLAIN(iba_trap_link_state, lid, NUMBER),
	{},
};

static const struct field port_fields[] = {
	PLAIN(iba_trap_port, lid, NUMBER),
	PLAIN(iba_trap_port, port, NUMBER),
	{},
};

static const struct field local_change_fields[] = {
	PLAIN(iba_trap_local_change, lid, NUMBER),
	PLAIN(iba_trap_local_change, cap_mask, HEX),
	PLAIN(iba_trap_local_change, cap_mask2, HEX),
	FIELD("changed", iba_trap_local_change, flags, WORDS, changes),
	{},
};

static const struct field system_guid_fields[] = {
	PLAIN(iba_trap_system_guid, lid, NUMBER),
	PLAIN(iba_trap_system_guid, guid, HEX),
	{},
};

static const struct field bad_mkey_fields[] = {
	PLAIN(iba_trap_bad_mkey, lid, NUMBER),
	PLAIN(iba_trap_bad_mkey, dr_slid, NUMBER),
	PLAIN(iba_trap_bad_mkey, method, HEX),
	PLAIN(iba_trap_bad_mkey, attr_id, HEX),
	PLAIN(iba_trap_bad_mkey, attr_mod, HEX),
	PLAIN(iba_trap_bad_mkey, key, HEX),
	PLAIN(iba_trap_bad_mkey, route, HEX),
	{},
};

#define PACKET_FIELDS(type)                                       \
	PLAIN(type, slid, NUMBER), PLAIN(type, dlid, NUMBER),     \
		FIELD("sl", type, sl_src_qp, SL, NULL),           \
		FIELD("src_qp", type, sl_src_qp, QP, NULL),       \
		PLAIN(type, dest_qp, QP), PLAIN(type, sgid, GID), \
		PLAIN(type, dgid, GID)

static const struct field bad_key_fields[] = {
	PLAIN(iba_trap_bad_key, key, HEX),
	PACKET_FIELDS(iba_trap_bad_key),
	{},
};

static const struct field switch_bad_pkey_fields[] = {
	PLAIN(iba_trap_switch_bad_pkey, port, NUMBER),
	FIELD("key", iba_trap_switch_bad_pkey, pkey, HEX, NULL),
	PACKET_FIELDS(iba_trap_switch_bad_pkey),
	{},
};

static const struct field sample_fields[] = {
	PLAIN(iba_pm_trap_sample_done, port, NUMBER),
	PLAIN(iba_pm_trap_sample_done, tag, NUMBER),
	{},
};

static const struct field bad_bkey_fields[] = {
	PLAIN(iba_bm_trap_bad_key, lid, NUMBER),
	PLAIN(iba_bm_trap_bad_key, qp, QP),
	PLAIN(iba_bm_trap_bad_key, method, HEX),
	PLAIN(iba_bm_trap_bad_key, attr_id, HEX),
	PLAIN(iba_bm_trap_bad_key, attr_mod, HEX),
	PLAIN(iba_bm_trap_bad_key, key, HEX),
	PLAIN(iba_bm_trap_bad_key, gid, GID),
	{},
};

static const struct field module_fields[] = {
	FIELD("alarms", iba_bm_trap_module, status.alarms, WORDS, cli_alarms),
	FIELD("celsius", iba_bm_trap_module, sensors.temperature, MILLI, NULL),
	FIELD("watts", iba_bm_trap_module, sensors.power, MILLI, NULL),
	{},
};

static const struct field test_fields[] = {
	PLAIN(iba_dm_trap_details, device, NUMBER),
	PLAIN(iba_dm_trap_details, diag_code, NUMBER),
	{},
};

static const struct field link_fields[] = {
	PLAIN(iba_vendor_link_notice, port, NUMBER),
	FIELD("state", iba_vendor_link_notice, phys_state, WORD, phys_states),
	{},
};

static const struct field label_fields[] = {
	{ "label", 0, IBA_APP_LABEL_SIZE, TEXT, NULL },
	{},
};

/* The number that stands for a vendor's notice. */
#define VENDORS (-1)

static const struct trap {
	int class_index;
	int number;
	u8 type;
	const char *text;
	const struct field *fields;
} traps[] = {
	{ MGR_SUBNET, IBA_TRAP_GID_IN_SERVICE, IBA_NOTICE_SUBNET,
	  "port in service", gid_fields },
	{ MGR_SUBNET, IBA_TRAP_GID_OUT_OF_SERVICE, IBA_NOTICE_SUBNET,
	  "port out of service", gid_fields },
	{ MGR_SUBNET, IBA_TRAP_GROUP_CREATED, IBA_NOTICE_SUBNET,
	  "multicast group created", gid_fields },
	{ MGR_SUBNET, IBA_TRAP_GROUP_DELETED, IBA_NOTICE_SUBNET,
	  "multicast group deleted", gid_fields },
	{ MGR_SUBNET, IBA_TRAP_LINK_STATE, IBA_NOTICE_URGENT,
	  "link state changed", link_state_fields },
	{ MGR_SUBNET, IBA_TRAP_LINK_INTEGRITY, IBA_NOTICE_URGENT,
	  "too many link errors", port_fields },
	{ MGR_SUBNET, IBA_TRAP_BUFFER_OVERRUN, IBA_NOTICE_URGENT,
	  "too many buffer overruns", port_fields },
	{ MGR_SUBNET, IBA_TRAP_FLOW_WATCHDOG, IBA_NOTICE_URGENT,
	  "flow control watchdog expired", port_fields },
	{ MGR_SUBNET, IBA_TRAP_LOCAL_CHANGE, IBA_NOTICE_INFO, "port changed",
	  local_change_fields },
	{ MGR_SUBNET, IBA_TRAP_SYSTEM_GUID, IBA_NOTICE_INFO,
	  "system image GUID changed", system_guid_fields },
	{ MGR_SUBNET, IBA_TRAP_BAD_MKEY, IBA_NOTICE_SECURITY, "bad M_Key",
	  bad_mkey_fields },
	{ MGR_SUBNET, IBA_TRAP_BAD_PKEY, IBA_NOTICE_SECURITY, "bad P_Key",
	  bad_key_fields },
	{ MGR_SUBNET, IBA_TRAP_BAD_QKEY, IBA_NOTICE_SECURITY, "bad Q_Key",
	  bad_key_fields },
	{ MGR_SUBNET, IBA_TRAP_SWITCH_BAD_PKEY, IBA_NOTICE_SECURITY,
	  "bad P_Key at a switch port", switch_bad_pkey_fields },
	{ MGR_PERFORMANCE, IBA_PM_TRAP_SAMPLE_DONE, IBA_NOTICE_INFO,
	  "sample ready", sample_fields },
	{ MGR_BASEBOARD, IBA_BM_TRAP_BAD_KEY, IBA_NOTICE_SECURITY, "bad B_Key",
	  bad_bkey_fields },
	{ MGR_BASEBOARD, IBA_BM_TRAP_MODULE, IBA_NOTICE_URGENT, "module event",
	  module_fields },
	{ MGR_DEVICE, IBA_DM_TRAP_READY_TO_TEST, IBA_NOTICE_INFO,
	  "ready to test", test_fields },
	{ MGR_DEVICE, IBA_DM_TRAP_TEST_FAILED, IBA_NOTICE_URGENT, "test failed",
	  test_fields },
	{ MGR_VENDOR, VENDORS, IBA_NOTICE_INFO, "link changed", link_fields },
	{ MGR_APPLICATION, IBA_APP_TRAP_LABEL_CHANGED, IBA_NOTICE_INFO,
	  "label changed", label_fields },
};

static const struct trap *find_trap(int class_index, int number)
{
	static const struct field none[] = { {} };
	static const struct trap unknown = { .type = IBA_NOTICE_INFO,
					     .text = "unknown",
					     .fields = none };

	for (size_t i = 0; i < ARRAY_SIZE(traps); i++)
		if (traps[i].class_index == class_index &&
		    traps[i].number == number)
			return &traps[i];
	return &unknown;
}

u8 cli_trap_type(int class_index, u16 trap_number)
{
	return find_trap(class_index, trap_number)->type;
}

/* NULL for a GID of zeros, which stands for none. */
static json_t *gid_value(const void *gid)
{
	char text[INET6_ADDRSTRLEN];

	if (mgr_gid_is_zero(gid))
		return NULL;
	return json_string(inet_ntop(AF_INET6, gid, text, sizeof(text)));
}

static json_t *field_value(const struct field *field, const u8 *details)
{
	const u8 *bytes = details + field->offset;
	u64 number = 0;

	for (int i = 0; i < field->size; i++)
		number = number << 8 | bytes[i];
	switch (field->format) {
	case HEX:
		return json_sprintf("0x%0*llx", 2 * field->size, number);
	case GID:
		return gid_value(bytes);
	case TEXT:
		return cli_fixed_text(bytes, field->size);
	case MILLI:
		return json_real((s32)number / 1000.0);
	case QP:
		return json_integer((u32)FIELD_GET(IBA_TRAP_QP, number));
	case SL:
		return json_integer((u32)FIELD_GET(IBA_TRAP_SL, number));
	case WORD:
		return cli_word(field->words, number);
	case WORDS:
		return cli_words(field->words, number);
	default:
		return json_integer((u32)number);
	}
}

static json_t *timestamp(void)
{
	struct timespec now;
	char text[32];
	struct tm tm;

	clock_gettime(CLOCK_REALTIME, &now);
	strftime(text, sizeof(text), "%FT%T", gmtime_r(&now.tv_sec, &tm));
	return json_sprintf("%s.%03ldZ", text, now.tv_nsec / 1000000);
}

static json_t *decode(int class_index, const struct iba_notice *notice)
{
	bool generic = notice->generic_type & IBA_NOTICE_GENERIC;
	u32 producer = get_unaligned_be24(notice->producer);
	u16 number = be16_to_cpu(notice->trap_number);
	const struct trap *trap =
		find_trap(class_index, generic ? number : VENDORS);
	char data[2 * sizeof(notice->details) + 1];
	json_t *details = json_object();

	for (size_t i = 0; i < sizeof(notice->details); i++)
		snprintf(data + 2 * i, 3, "%02x", notice->details[i]);
	for (const struct field *field = trap->fields; field->name; field++)
		json_object_set_new(details, field->name,
				    field_value(field, notice->details));
	return json_pack("{so ss sb so si so ss si so? so ss}", "time",
			 timestamp(), "class", mgr_classes[class_index].name,
			 "generic", generic, "type",
			 cli_word(cli_notice_types,
				  notice->generic_type & IBA_NOTICE_TYPE),
			 generic ? "trap" : "device_id", number,
			 generic ? "producer" : "vendor_id",
			 generic ? cli_word(cli_producers, producer) :
				   json_integer(producer),
			 "event", trap->text, "lid",
			 be16_to_cpu(notice->issuer_lid), "gid",
			 gid_value(&notice->issuer_gid), "details", details,
			 "data", data);
}

static void print_text(const json_t *decoded, const struct iba_notice *notice)
{
	json_t *details = json_object_get(decoded, "details"), *value;
	u16 number = be16_to_cpu(notice->trap_number);
	const char *key;

	printf("%s %s ", answer_text(decoded, "time"),
	       answer_text(decoded, "class"));
	if (notice->generic_type & IBA_NOTICE_GENERIC)
		printf("trap %u (%s) from %s", number,
		       answer_text(decoded, "type"),
		       answer_text(decoded, "producer"));
	else
		printf("notice 0x%06x/0x%04x (%s) from",
		       get_unaligned_be24(notice->producer), number,
		       answer_text(decoded, "type"));
	printf(" LID %u: %s:", be16_to_cpu(notice->issuer_lid),
	       answer_text(decoded, "event"));
	if (!json_object_size(details))
		printf(" data=%s", answer_text(decoded, "data"));
	json_object_foreach(details, key, value) {
		printf(" %s=", key);
		cli_put_value(value);
	}
}

bool cli_print_notice(int class_index, const struct iba_notice *notice,
		      bool json)
{
	json_t *decoded = decode(class_index, notice);

	if (!decoded)
		return false;
	if (json)
		json_dumpf(decoded, stdout,
			   JSON_ENSURE_ASCII | JSON_REAL_PRECISION(10));
	else
		print_text(decoded, notice);
	json_decref(decoded);
	putchar('\n');
	return !fflush(stdout) && !ferror(stdout);
}
