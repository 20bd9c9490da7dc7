// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Reads numbers, times, words and names from a request. */

#include "control/args.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/scan.h"
#include "os/to_json.h"

bool args_stop(const struct control_request *req)
{
	return req->error[0] || json_object_get(req->args, ARGS_CHECK);
}

int args_status(const struct control_request *req)
{
	return req->error[0] ? -EINVAL : 0;
}

int args_fabric_failed(struct control_request *req)
{
	return control_fail(req, "%s", req->fabric->error);
}

const char *arg_text(struct control_request *req, const char *key)
{
	const json_t *value = json_object_get(req->args, key);

	if (value && !json_is_string(value))
		control_fail(req, "the %s must be a string", key);
	return json_string_value(value);
}

const char *arg_needed(struct control_request *req, const char *key)
{
	const char *text = arg_text(req, key);

	if (!text)
		control_fail(req, "the request has no %s", key);
	return text ?: "";
}

u64 arg_number(struct control_request *req, const char *key, u64 least,
	       u64 most, u64 unset)
{
	const char *text = arg_text(req, key);
	struct span span;
	u64 value;

	if (!text)
		return unset;
	span = span_of(text);
	if (scan_number(&span, 10, &value) && scan_done(&span) &&
	    value >= least && value <= most)
		return value;
	control_fail(req,
		     "the %s must be a number from %llu to %llu, not '%.40s'",
		     key, least, most, text);
	return unset;
}

bool parse_duration(const char *text, u64 *ns)
{
	static const struct scan_unit units[] = {
		{ "ns", 1 },
		{ "us", NSEC_PER_USEC },
		{ "ms", NSEC_PER_MSEC },
		{ "s", NSEC_PER_SEC },
		{ "m", 60 * NSEC_PER_SEC },
	};
	const char *unit = text + strspn(text, "0123456789.");
	char *end;
	double value = strtod(text, &end);

	if (unit == text || end != unit)
		return false;
	*ns = 0;
	for (unsigned int i = 0; i < ARRAY_SIZE(units); i++) {
		double exact = value * (double)units[i].value;

		if (strcmp(unit, units[i].name) != 0 || exact > 0x1p60)
			continue;
		*ns = (u64)(exact + 0.5);
		return true;
	}
	return !*unit && value == 0;
}

u64 arg_time(struct control_request *req, const char *key, u64 unset)
{
	const char *text = arg_text(req, key);
	u64 ns;

	if (!text)
		return unset;
	if (parse_duration(text, &ns) && ns && ns <= FAULT_MAX_TIME)
		return ns;
	control_fail(
		req,
		"'%.40s' is not a time from 1ns to 60m, such as 20ms or 1.5s",
		text);
	return unset;
}

static int find_word(struct control_request *req, const char *key,
		     struct span word, const char *const *words,
		     unsigned int count)
{
	char list[sizeof(req->error)] = "";
	size_t len = 0;

	for (unsigned int i = 0; i < count; i++) {
		if (!words[i])
			continue;
		if (span_is(word, words[i]))
			return (int)i;
		if (len < sizeof(list))
			len += snprintf(list + len, sizeof(list) - len, "%s%s",
					len ? ", " : "", words[i]);
	}
	control_fail(req, "'%.*s' will not do for the %s; choose from %s",
		     SPAN_ARG(word), key, list);
	return -ENOENT;
}

int arg_word(struct control_request *req, const char *key,
	     const char *const *words, unsigned int count, int unset)
{
	const char *text = arg_text(req, key);
	int index = text ? find_word(req, key, span_of(text), words, count) :
			   -ENOENT;

	return index < 0 ? unset : index;
}

u32 arg_words(struct control_request *req, const char *key,
	      const char *const *words, unsigned int count, u32 unset)
{
	const char *text = arg_text(req, key);
	u32 mask = 0;

	while (text) {
		struct span word = { text, strchrnul(text, ',') };
		int index = find_word(req, key, word, words, count);

		if (index < 0)
			return unset;
		mask |= BIT(index);
		text = *word.end ? word.end + 1 : NULL;
	}
	return mask ?: unset;
}

/* A scenario that adds nodes has names that mean nothing yet. */
static bool names_count(struct control_request *req)
{
	const char *check = arg_text(req, ARGS_CHECK);

	return !check || strcmp(check, "values") != 0;
}

struct node *arg_node(struct control_request *req, const char *key)
{
	struct node *node = fabric_find_node(req->fabric, arg_needed(req, key));

	if (node && fabric_check_own(req->fabric, node))
		node = NULL;
	if (!node && names_count(req))
		args_fabric_failed(req);
	return node;
}

struct link_port *arg_port(struct control_request *req, const char *key)
{
	struct link_port *port =
		fabric_find_port(req->fabric, arg_needed(req, key));

	if (!port && names_count(req))
		args_fabric_failed(req);
	return port;
}

struct link_port *arg_own_port(struct control_request *req, const char *key)
{
	struct link_port *port = arg_port(req, key);

	if (port && fabric_check_own(req->fabric, link_node(port)) &&
	    names_count(req))
		args_fabric_failed(req);
	return port;
}

json_t *port_name_to_json(const struct link_port *port)
{
	char name[FABRIC_NAME_SIZE];

	if (!port)
		return NULL;
	return text_to_json(fabric_port_name(link_fabric(port), port, name));
}

const char *const arg_directions[FAULT_IN + 1] = {
	[FAULT_BOTH] = "both",
	[FAULT_OUT] = "out",
	[FAULT_IN] = "in",
};

void arg_packets(struct control_request *req, struct fault_spec *spec)
{
	spec->skip = arg_number(req, "nth", 1, U32_MAX, 1) - 1;
	spec->direction = arg_word(req, "direction", arg_directions,
				   ARRAY_SIZE(arg_directions), spec->direction);
	spec->opcode = arg_number(req, "opcode", 0, U8_MAX, 0);
	spec->qp = arg_number(req, "qp", 0, IBA_24_BITS, 0);
	spec->vl = arg_number(req, "vl", 0,
			      spec->kind == FAULT_STALL ? LINK_DATA_VLS - 1 :
							  IBA_VL_MANAGEMENT,
			      IBA_VL_MANAGEMENT);
	if (spec->vl >= LINK_DATA_VLS && spec->vl != IBA_VL_MANAGEMENT &&
	    !arg_text(req, ARGS_MAY_IDLE))
		control_fail(req, "a link has VLs 0 to %d and 15, not %u",
			     LINK_DATA_VLS - 1, spec->vl);
	spec->match = (arg_text(req, "opcode") ? FAULT_MATCH_OPCODE : 0) |
		      (arg_text(req, "qp") ? FAULT_MATCH_QP : 0) |
		      (arg_text(req, "vl") ? FAULT_MATCH_VL : 0);
	/* QP0 is on VL15, which a fault spares unless it is named. */
	if (spec->match & FAULT_MATCH_QP && !spec->qp)
		spec->match |= FAULT_MATCH_VL;
}
