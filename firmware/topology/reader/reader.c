// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Reads a topology file line by line, and hands each line to its syntax. */
#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistr.h>

#include "base/array.h"
#include "os/text_file.h"
#include "topology/rate.h"
#include "topology/reader/reader.h"

#define MAX_INCLUDE_DEPTH 8

/* Where ibsim starts to number nodes, so that scripts made for it work. */
#define FIRST_CA_GUID 0x100000
#define FIRST_SWITCH_GUID 0x200000
#define FIRST_ROUTER_GUID 0x300000

int reader_fail(struct reader *reader, const char *fmt, ...)
{
	char text[sizeof(reader->topo->error)];
	va_list args;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	return topo_fail(reader->topo, -EINVAL, "%s:%u: %s", reader->place.file,
			 reader->place.line, text);
}

void reader_note(struct reader *reader, const char *fmt, ...)
{
	char text[sizeof(reader->topo->error)];
	va_list args;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	topo_note(reader->topo, "%s:%u: %s", reader->place.file,
		  reader->place.line, text);
}

int reader_unknown_rate(struct reader *reader, struct span rate)
{
	return reader_fail(reader, "unknown rate \"%.*s\"; " TOPO_RATE_HELP,
			   SPAN_ARG(rate));
}

int reader_check_port(struct reader *reader, enum topo_kind kind, u64 port)
{
	bool is_switch = kind == TOPO_SWITCH;
	u64 limit = is_switch ? TOPO_MAX_SWITCH_PORTS : TOPO_MAX_PORTS;

	if (port && port <= limit)
		return 0;
	return reader_fail(reader, "a %s has ports from 1 to %llu, not %llu",
			   is_switch ? "switch" : "node", limit, port);
}

/* The length of as many characters of @text as fit in @room bytes. */
static size_t whole_characters(struct span text, size_t room)
{
	size_t len = 0;

	for (size_t next = 0; next <= room;) {
		len = next;
		next += max(u8_mblen((const u8 *)text.pos + len,
				     span_len(text) - len),
			    1);
	}
	return len;
}

int reader_add_node(struct reader *reader, enum topo_kind kind, u64 ports,
		    struct span description)
{
	struct topology *topo = reader->topo;
	size_t len = span_len(description);
	struct place *places;
	int index;

	if (reader_check_port(reader, kind, ports))
		return -EINVAL;
	places = array_grow(reader->node_places, topo->num_nodes,
			    sizeof(*places));
	if (!places)
		return topo_no_memory(topo);
	reader->node_places = places;
	index = topo_add_node(topo, kind, ports);
	if (index < 0)
		return reader_fail(reader, "%s", topo->error);
	places[index] = reader->place;
	if (reader_give_figures(reader, &topo->nodes[index]))
		return -EINVAL;

	if (len > TOPO_MAX_DESCRIPTION) {
		len = whole_characters(description, TOPO_MAX_DESCRIPTION);
		reader_note(reader, "cut the description to %u bytes",
			    TOPO_MAX_DESCRIPTION);
	}
	topo->nodes[index].description = strndup(description.pos, len);
	return topo->nodes[index].description ? index : topo_no_memory(topo);
}

int reader_add_claim(struct reader *reader, const struct claim *claim)
{
	struct claim *claims;

	if (reader->num_claims == TOPO_MAX_TOTAL_PORTS)
		return reader_fail(reader, "more than %u ports, the limit",
				   TOPO_MAX_TOTAL_PORTS);
	claims =
		array_grow(reader->claims, reader->num_claims, sizeof(*claims));
	if (!claims)
		return topo_no_memory(reader->topo);
	reader->claims = claims;
	claims += reader->num_claims++;
	*claims = *claim;
	claims->place = reader->place;
	claims->length_cm = reader->length_cm ?: reader->default_length_cm;
	claims->own_length = reader->length_cm;
	reader->length_cm = 0;
	return 0;
}

/* Lines of ibnetdiscover's own that add nothing: headings and progress. */
static bool is_heading(struct span line)
{
	struct span word = scan_word(&line);

	return span_is(word, "Chassis") || span_is(word, "Non-Chassis") ||
	       span_is(word, "Hostname") ||
	       (span_is(word, "DR") && scan_keyword(&line, "path"));
}

/* A node's or a port's line whose first number no reader could take. */
static int check_first_numbers(struct reader *reader, struct span line)
{
	struct span word = scan_word(&line), token;
	u64 number;

	if (reader_kind_named(word) < 0 && !span_is(word, "SW"))
		return 0;
	while (scan_decimal(&line, &number))
		;
	token = scan_token(&line);
	word = token;
	scan_char(&word, '-');
	if (span_len(word) && isdigit((u8)*word.pos))
		return reader_fail(reader, "the number %.*s is out of range",
				   SPAN_ARG(token));
	return 0;
}

static int read_line(struct reader *reader, struct span line)
{
	int ret;

	if (memchr(line.pos, 0, span_len(line)))
		return reader_fail(reader, "this is not a text file");
	if (scan_done(&line))
		return 0;
	if (scan_char(&line, '#'))
		return reader_extension_line(reader, line);

	ret = reader_port_list_line(reader, line);
	if (!ret)
		ret = reader_record_line(reader, line);
	if (!ret)
		ret = reader_setting_line(reader, line);
	if (!ret)
		ret = check_first_numbers(reader, line);
	if (!ret && !is_heading(line) && !reader->num_skipped++)
		reader->first_skipped = reader->place;
	if (ret >= 0 && reader->has_records && reader->has_port_list)
		return reader_fail(
			reader,
			"node records and the lines of ibnetdiscover -p are mixed; keep one kind");
	return ret;
}

static int cannot_include(struct reader *reader, struct span name, int err)
{
	if (err == -ETOOMANYREFS || err == -EFBIG)
		return reader_fail(
			reader,
			"cannot include \"%.*s\": a topology has at most %u %s",
			SPAN_ARG(name),
			err == -EFBIG ? TOPO_MAX_MIB : TOPO_MAX_FILES,
			err == -EFBIG ? "MiB in all" : "files");
	return reader_fail(reader, "cannot include \"%.*s\": %s",
			   SPAN_ARG(name), text_file_error(err));
}

/* NOLINTBEGIN(misc-no-recursion): MAX_INCLUDE_DEPTH bounds it */
static int read_text(struct reader *reader, const struct topo_text *text);

static int read_include(struct reader *reader, const struct topo_text *from,
			struct span quoted)
{
	struct place place = reader->place;
	struct topo_text text;
	char *name;
	int err;

	if (!reader->include)
		return reader_fail(reader, "no file can be included here");
	if (reader->include_depth == MAX_INCLUDE_DEPTH)
		return reader_fail(reader, "includes nest more than %u deep",
				   MAX_INCLUDE_DEPTH);
	name = strndup(quoted.pos, span_len(quoted));
	if (!name)
		return topo_no_memory(reader->topo);
	err = reader->include(reader->context, from, name, &text);
	free(name);
	if (err)
		return cannot_include(reader, quoted, err);

	reader->include_depth++;
	err = read_text(reader, &text);
	reader->include_depth--;
	reader->place = place;
	return err;
}

static int read_text(struct reader *reader, const struct topo_text *text)
{
	struct span rest = { text->data, text->data + text->len };
	struct span line;

	reader->place = (struct place){ text->name, 0 };
	while (scan_line(&rest, &line)) {
		struct span tail = line, name;
		int ret;

		reader->place.line++;
		if (scan_keyword(&tail, "include") && scan_quoted(&tail, &name))
			ret = read_include(reader, text, name);
		else
			ret = read_line(reader, line);
		if (ret < 0)
			return ret;
	}
	return 0;
}

/* NOLINTEND(misc-no-recursion) */

static int finish(struct reader *reader, const char *name)
{
	if (!reader->topo->num_nodes)
		return topo_fail(
			reader->topo, -EINVAL,
			"%s: no nodes; expected the output of ibnetdiscover, or an ibsim file",
			name);
	if (reader->preamble.extension.line) {
		reader->place = reader->preamble.extension;
		return reader_fail(reader,
				   "no node follows this \"#weft:\" line");
	}
	if (reader->length_cm) {
		reader->place = reader->length_place;
		return reader_fail(reader, "no cable follows this length");
	}
	if (reader->num_skipped) {
		reader->place = reader->first_skipped;
		if (reader->num_skipped == 1)
			reader_note(reader,
				    "skipped this line, which is no topology");
		else
			reader_note(
				reader,
				"skipped this line and %u more, which are no topology",
				reader->num_skipped - 1);
	}
	if (reader->has_port_list && reader_finish_port_list(reader))
		return -EINVAL;
	return reader_make_cables(reader)	  ?:
		       reader_place_nodes(reader) ?:
		       reader_find_initiators(reader);
}

int topo_parse(struct topology *topo, const struct topo_text *text,
	       topo_include_fn *include, void *context)
{
	struct reader reader = {
		.topo = topo,
		.include = include,
		.context = context,
		.guid_base = {
			[TOPO_CA] = FIRST_CA_GUID,
			[TOPO_SWITCH] = FIRST_SWITCH_GUID,
			[TOPO_ROUTER] = FIRST_ROUTER_GUID,
		},
	};
	int err;

	memcpy(reader.next_guid, reader.guid_base, sizeof(reader.next_guid));
	err = read_text(&reader, text);
	if (!err)
		err = finish(&reader, text->name);

	topo_index_free(&reader.by_id);
	topo_index_free(&reader.by_port_guid);
	topo_index_free(&reader.by_base_guid);
	free(reader.node_places);
	free(reader.claims);
	free(reader.patterns);
	free(reader.initiators);
	return err;
}
