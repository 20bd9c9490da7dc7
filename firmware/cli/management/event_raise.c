// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* `weft event raise`: makes something happen on a node of the running fabric. */
#include <ctype.h>
#include <math.h>

#include <iba/notice.h>
#include <iba/smp.h>

#include "cli/management/notice.h"
#include "cli/words.h"
#include "managers/classes.h"

static void put_number(json_t *request, const char *key, u64 number)
{
	json_object_set_new(request, key, json_integer((json_int_t)number));
}

/* As an array of numbers, since a description need not be UTF-8. */
static void put_bytes(json_t *request, const void *bytes, size_t len)
{
	json_t *array = json_array();

	for (size_t i = 0; i < len; i++)
		json_array_append_new(array,
				      json_integer(((const u8 *)bytes)[i]));
	json_object_set_new(request, "bytes", array);
}

static const char *needed(const struct cli_args *args, const char *option)
{
	if (!cli_flag(args, option))
		cli_misuse("the event '%s' needs --%s", args->operands[1],
			   option);
	return cli_value(args, option);
}

static void fill_violation(const struct cli_args *args, json_t *request)
{
	bool qkey = !strcasecmp(args->operands[1], "bad-qkey");

	put_number(request, "key",
		   cli_number(args, "key", 0, qkey ? U32_MAX : U16_MAX, 0));
	put_number(request, "slid", cli_number(args, "slid", 0, U16_MAX, 0));
}

static void fill_description(const struct cli_args *args, json_t *request)
{
	const char *text = needed(args, "text");

	if (strlen(text) > IBA_DESCRIPTION_SIZE)
		cli_misuse("a description has at most %d bytes",
			   IBA_DESCRIPTION_SIZE);
	put_bytes(request, text, strlen(text));
}

static void fill_system_guid(const struct cli_args *args, json_t *request)
{
	__be64 guid = cpu_to_be64(
		cli_parse_number("--guid", needed(args, "guid"), 0, U64_MAX));

	put_bytes(request, &guid, sizeof(guid));
}

static void fill_module(const struct cli_args *args, json_t *request)
{
	const char *faults = cli_value(args, "faults");

	if (cli_flag(args, "celsius"))
		put_number(request, "temperature",
			   llround(1000 *
				   cli_real(args, "celsius", -273, 1000, 0)));
	if (cli_flag(args, "watts"))
		put_number(
			request, "power",
			llround(1000 * cli_real(args, "watts", 0, 100000, 0)));
	if (faults)
		put_number(request, "faults",
			   cli_parse_words("--faults", faults, cli_faults));
	if (!faults && !cli_flag(args, "celsius") && !cli_flag(args, "watts"))
		cli_misuse(
			"the event 'module' needs --celsius, --watts or --faults");
}

static void fill_notice(const struct cli_args *args, json_t *request)
{
	const char *details = cli_value(args, "details");
	const char *type = cli_value(args, "type");
	bool generic = isdigit((u8)args->operands[1][0]);
	struct iba_notice notice = {};
	int index = cli_class(args);
	u16 number;

	if (generic)
		number = cli_parse_number("a trap", args->operands[1], 0,
					  U16_MAX);
	else
		number = cli_number(args, "device-id", 0, U16_MAX, 0);
	if (cli_flag(args, "device-id"))
		needed(args, "vendor-id");
	notice.trap_number = cpu_to_be16(number);
	put_unaligned_be24(cli_number(args, "vendor-id", 1, IBA_24_BITS, 0),
			   notice.producer);
	if (type)
		notice.generic_type =
			cli_parse_word("--type", type, cli_notice_types);
	else
		notice.generic_type = generic ? cli_trap_type(index, number) :
						IBA_NOTICE_INFO;
	if (generic)
		notice.generic_type |= IBA_NOTICE_GENERIC;
	if (details)
		cli_parse_hex("--details", details, notice.details,
			      sizeof(notice.details));

	json_object_set_new(request, "event", json_string("notice"));
	put_number(request, "class", mgr_classes[index].agent_class);
	put_bytes(request, &notice, sizeof(notice));
}

static const struct event {
	const char *name;
	const char *options; /* each between spaces */
	void (*fill)(const struct cli_args *args, json_t *request);
} events[] = {
	{ "link-errors", "", NULL },
	{ "overrun", "", NULL },
	{ "watchdog", "", NULL },
	{ "bad-pkey", " key slid ", fill_violation },
	{ "bad-qkey", " key slid ", fill_violation },
	{ "description", " text ", fill_description },
	{ "system-guid", " guid ", fill_system_guid },
	{ "module", " celsius watts faults ", fill_module },
	{ "vendor", " class type details vendor-id device-id ", fill_notice },
}, trap_event = { "notice", " class type details ", fill_notice };

static const struct event *find_event(const char *name)
{
	const char *words[ARRAY_SIZE(events) + 1] = {};

	if (isdigit((u8)*name))
		return &trap_event;
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		words[i] = events[i].name;
	return &events[cli_parse_word("an EVENT that is not a number", name,
				      words)];
}

static void refuse_other_options(const struct cli_args *args,
				 const struct event *event)
{
	const struct cli_option *option;
	char word[32];

	for (option = args->command->options; option->name; option++) {
		snprintf(word, sizeof(word), " %s ", option->name);
		if (cli_flag(args, option->name) &&
		    !strstr(event->options, word))
			cli_misuse("--%s does not go with the event '%s'",
				   option->name, args->operands[1]);
	}
}

static int raise_run(const struct cli_args *args)
{
	const struct event *event = find_event(args->operands[1]);
	/* Static, since a bad option ends the process while it is filled in. */
	static json_t *request;
	json_t *result;

	refuse_other_options(args, event);
	request = json_pack("{ss ss}", "port", args->operands[0], "event",
			    event->name);
	if (!request)
		return cli_fail("name the node in UTF-8, or by its GUID");
	if (event->fill)
		event->fill(args, request);
	result = cli_request("raise", request, NULL);
	json_decref(result);
	return result ? 0 : CLI_FAILED;
}

static const struct cli_option raise_options[] = {
	{ "key", "KEY", "bad-pkey, bad-qkey: the packet's key" },
	{ "slid", "LID", "bad-pkey, bad-qkey: where it came from" },
	{ "text", "TEXT", "description: the new one" },
	{ "guid", "GUID", "system-guid: the new one" },
	{ "celsius", "DEGREES", "module: its temperature" },
	{ "watts", "WATTS", "module: the power that it draws" },
	{ "faults", "LIST", "module: power, fan, voltage, self-test; or none" },
	{ "class", "CLASS", "N, vendor: the agent (default: subnet)" },
	{ "type", "TYPE",
	  "N, vendor: fatal, urgent, security, subnet or info" },
	{ "details", "HEX", "N, vendor: up to 54 bytes of DataDetails" },
	{ "vendor-id", "ID", "vendor: whose notice (default: the node's)" },
	{ "device-id", "ID", "vendor: from which device" },
	{},
};

static const struct cli_command raise_command = {
	.name = "event raise",
	.operands = "NODE[:PORT] EVENT",
	.summary = "cause an event on a node",
	.details =
		"Events:\n"
		"  link-errors, overrun, watchdog  a port passes its threshold (traps 129-131)\n"
		"  bad-pkey, bad-qkey              a packet with a bad key comes (257-259)\n"
		"  description, system-guid        the node's changes (144, 145)\n"
		"  module                          its sensors change (baseboard trap 260)\n"
		"  N                               trap N is sent, with nothing behind it\n"
		"  vendor                          so is a vendor's own notice\n",
	.options = raise_options,
	.min_operands = 2,
	.max_operands = 2,
	.run = raise_run,
};
CLI_COMMAND(raise_command);
