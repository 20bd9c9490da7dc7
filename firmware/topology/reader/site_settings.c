// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The "#weft:" settings that split a file over sites. */
#include "base/array.h"
#include "topology/reader/reader.h"

/* Puts the place before the message that the topology has. */
static int fail_here(struct reader *reader)
{
	return reader_fail(reader, "%s", reader->topo->error);
}

static int read_site(struct reader *reader, struct span *line)
{
	int site = topo_add_site(reader->topo, scan_token(line));

	if (site < 0)
		return fail_here(reader);
	reader->site = site;
	return 0;
}

static int read_address(struct reader *reader, struct span *line)
{
	if (topo_set_address(reader->topo, reader->site, scan_token(line)))
		return fail_here(reader);
	return 0;
}

static int read_nodes(struct reader *reader, struct span *line)
{
	do {
		struct span text = reader_scan_item(line);
		struct list_item *patterns;

		if (!span_len(text))
			return reader_fail(reader, "expected nodes=NAME,...");
		if (reader->num_patterns == READER_MAX_PATTERNS)
			return reader_fail(
				reader,
				"more than %u names in \"nodes=\"; use patterns such as leaf*, or \"at=\"",
				READER_MAX_PATTERNS);
		patterns = array_grow(reader->patterns, reader->num_patterns,
				      sizeof(*patterns));
		if (!patterns)
			return topo_no_memory(reader->topo);
		reader->patterns = patterns;
		patterns[reader->num_patterns++] =
			(struct list_item){ reader->place, text, reader->site };
	} while (scan_char(line, ','));
	return 0;
}

static int read_at(struct reader *reader, struct span *line)
{
	struct span name = scan_token(line);
	int site = topo_find_site(reader->topo, name);

	if (site < 0)
		return reader_fail(reader, "put \"site=%.*s\" before this line",
				   SPAN_ARG(name));
	reader->preamble.extension = reader->place;
	reader->preamble.site = site;
	reader->preamble.has_site = true;
	return 0;
}

int reader_site_setting(struct reader *reader, struct span name,
			struct span *line)
{
	if (span_is(name, "site"))
		return read_site(reader, line) ?: 1;
	if (span_is(name, "at"))
		return read_at(reader, line) ?: 1;
	if (!span_is(name, "address") && !span_is(name, "nodes"))
		return 0;
	if (!reader->topo->num_sites)
		return reader_fail(reader, "put site=NAME before \"%.*s=\"",
				   SPAN_ARG(name));
	if (span_is(name, "address"))
		return read_address(reader, line) ?: 1;
	return read_nodes(reader, line) ?: 1;
}

int reader_place_nodes(struct reader *reader)
{
	for (u32 i = 0; i < reader->num_patterns; i++) {
		const struct list_item *pattern = &reader->patterns[i];

		reader->place = pattern->place;
		if (topo_claim_nodes(reader->topo, pattern->owner,
				     pattern->name))
			return fail_here(reader);
	}
	return topo_place_nodes(reader->topo);
}
