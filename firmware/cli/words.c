// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The words for the values in management datagrams, read and written. */
#include "cli/words.h"

#include <ctype.h>
#include <stdlib.h>

#include "os/to_json.h"
#include "managers/classes.h"

const char *const cli_notice_types[] = { "fatal",  "urgent", "security",
					 "subnet", "info",   NULL };
const char *const cli_producers[] = { "",	"ca",	   "switch",
				      "router", "manager", NULL };
const char *const cli_alarms[] = { "power", "fan", "voltage", "self-test",
				   "warm",  "hot", NULL };
const char *const cli_faults[] = { "power", "fan", "voltage", "self-test",
				   NULL };
const char *const cli_power_states[] = { "on", "doze", "standby", NULL };
const char *const cli_removal_states[] = { "in-service", "requested", "safe",
					   NULL };
const char *const cli_attention_states[] = { "off", "on", "blink", NULL };

static unsigned int find_word(const char *what, const char *text, size_t len,
			      const char *const *words)
{
	char choices[256] = "";
	size_t used = 0;

	for (unsigned int i = 0; words[i]; i++) {
		if (!*words[i])
			continue;
		if (strlen(words[i]) == len &&
		    !strncasecmp(words[i], text, len))
			return i;
		if (used < sizeof(choices))
			used += snprintf(choices + used, sizeof(choices) - used,
					 "%s%s", used ? ", " : "", words[i]);
	}
	cli_misuse("%s must be one of %s; not '%.*s'", what, choices, (int)len,
		   text);
}

unsigned int cli_parse_word(const char *what, const char *text,
			    const char *const *words)
{
	return find_word(what, text, strlen(text), words);
}

u32 cli_parse_words(const char *what, const char *text,
		    const char *const *words)
{
	u32 mask = 0;

	if (!strcmp(text, "none"))
		return 0;
	do {
		size_t len = strcspn(text, ",");

		mask |= BIT(find_word(what, text, len, words));
		text += len;
	} while (*text++);
	return mask;
}

static void list_classes(const char **words, u32 classes)
{
	for (int i = 0; i < MGR_NR_CLASSES; i++)
		words[i] = classes & BIT(i) ? mgr_classes[i].name : "";
}

u32 cli_classes(const struct cli_args *args, u32 all, u32 unset)
{
	const char *words[MGR_NR_CLASSES + 2] = { [MGR_NR_CLASSES] = "all" };
	const char *text = cli_value(args, "class");
	u32 classes;

	if (!text)
		return unset;
	list_classes(words, all);
	classes = cli_parse_words("--class", text, words);
	if (!classes)
		cli_misuse("--class must name a class");
	return classes & BIT(MGR_NR_CLASSES) ? all : classes;
}

int cli_class(const struct cli_args *args)
{
	const char *words[MGR_NR_CLASSES + 1] = {};
	const char *text = cli_value(args, "class");

	list_classes(words, MGR_ALL_CLASSES);
	return text ? (int)cli_parse_word("--class", text, words) : MGR_SUBNET;
}

bool cli_lid_range(const struct cli_args *args, const char *name, u16 *begin,
		   u16 *end)
{
	const char *text = cli_value(args, name), *dash;
	char first[32];

	if (!text)
		return false;
	dash = strchrnul(text, '-');
	snprintf(first, sizeof(first), "%.*s", (int)(dash - text), text);
	*begin =
		cli_parse_number("a LID", first, 1, IBA_LID_MULTICAST_BASE - 1);
	*end = *begin;
	if (*dash)
		*end = cli_parse_number("the last LID", dash + 1, *begin,
					IBA_LID_MULTICAST_BASE - 1);
	return true;
}

size_t cli_parse_hex(const char *what, const char *text, u8 *bytes, size_t room)
{
	size_t len = 0;

	for (const char *p = text; *p; p += 2) {
		if (!isxdigit((u8)p[0]) || !isxdigit((u8)p[1]) || len == room)
			cli_misuse(
				"%s must be at most %zu pairs of hex digits, not '%s'",
				what, room, text);
		bytes[len++] = strtoul((char[]){ p[0], p[1], 0 }, NULL, 16);
	}
	return len;
}

json_t *cli_word(const char *const *words, u32 value)
{
	for (u32 i = 0; words[i]; i++)
		if (i == value && *words[i])
			return json_string(words[i]);
	return json_sprintf("%u", value);
}

json_t *cli_words(const char *const *words, u32 mask)
{
	json_t *list = json_array();

	for (u32 bit = 0; bit < 32; bit++)
		if (mask & BIT(bit))
			json_array_append_new(list, cli_word(words, bit));
	return list;
}

json_t *cli_fixed_text(const void *text, size_t len)
{
	return text_to_json(strndupa(text, len));
}

void cli_put_value(const json_t *value)
{
	const json_t *item;
	size_t i;

	if (json_is_string(value))
		cli_put_text(stdout, json_string_value(value), 0);
	else if (json_is_boolean(value))
		fputs(json_is_true(value) ? "yes" : "no", stdout);
	else if (json_is_number(value))
		printf("%.10g", json_number_value(value));
	else if (!json_array_size(value))
		fputs("none", stdout);
	json_array_foreach(value, i, item)
		printf("%s%s", i ? "," : "", json_string_value(item));
}

int cli_print_fields(const struct cli_args *args, json_t *fields)
{
	const char *key;
	json_t *value;

	if (!fields || cli_flag(args, "json"))
		return cli_print_json(fields);
	json_object_foreach(fields, key, value) {
		printf("%-14s", key);
		cli_put_value(value);
		putchar('\n');
	}
	json_decref(fields);
	return 0;
}
