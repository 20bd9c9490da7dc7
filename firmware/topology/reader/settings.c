// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The NAME=VALUE lines between records: ibnetdiscover's, ibsim's and Weft's. */
#include <ctype.h>

#include "topology/rate.h"
#include "topology/reader/reader.h"

#define MAX_VENDOR_ID 0xffffff

const char *const topo_agent_names[IBA_NR_AGENTS] = {
	[IBA_AGENT_DM] = "devmgt",
	[IBA_AGENT_SNMP] = "snmp",
	[IBA_AGENT_VENDOR] = "vendor",
	[IBA_AGENT_APP] = "application",
};

int reader_rate_mask(struct reader *reader, int letter, u64 mask,
		     struct ibsim_rate *rate)
{
	/* The bits of PortInfo's LinkWidthEnabled and the like, best first. */
	static const struct {
		char letter;
		u8 bit;
		u16 value;
	} choices[] = {
		{ 'w', 8, IBA_WIDTH_12X }, { 'w', 4, IBA_WIDTH_8X },
		{ 'w', 2, IBA_WIDTH_4X },  { 'w', 16, IBA_WIDTH_2X },
		{ 'w', 1, IBA_WIDTH_1X },  { 's', 4, IBA_SPEED_QDR },
		{ 's', 2, IBA_SPEED_DDR }, { 's', 1, IBA_SPEED_SDR },
		{ 'e', 8, IBA_SPEED_NDR }, { 'e', 4, IBA_SPEED_HDR },
		{ 'e', 2, IBA_SPEED_EDR }, { 'e', 1, IBA_SPEED_FDR },
	};
	u64 unknown = mask;
	u16 best = 0;

	for (size_t i = 0; i < ARRAY_SIZE(choices); i++) {
		if (choices[i].letter != letter || !(mask & choices[i].bit))
			continue;
		unknown &= ~(u64)choices[i].bit;
		best = best ?: choices[i].value;
	}
	if (unknown || (!best && letter != 'e'))
		return reader_fail(reader, "unknown %s mask %llu",
				   letter == 'w' ? "width" : "speed", mask);
	if (letter == 'w')
		rate->width = best;
	else if (letter == 's')
		rate->speed = best;
	else
		rate->extended = best;
	if (letter == 'w' && mask == 4 && !reader->warned_of_width) {
		reader_note(reader,
			    "width 4 is a mask and means 8x; 4x is width 2");
		reader->warned_of_width = true;
	}
	return 0;
}

static int read_value(struct reader *reader, struct span name,
		      struct span *line, u64 limit, u64 *value)
{
	struct span rest;

	if (scan_number(line, 10, value) && *value <= limit) {
		rest = *line;
		if (scan_done(&rest) || scan_char(&rest, '#') ||
		    scan_char(&rest, '('))
			return 0;
	}
	return reader_fail(reader, "%.*s takes a number up to %#llx",
			   SPAN_ARG(name), limit);
}

static int guid_kind(struct span name)
{
	if (span_is(name, "switchguid") || span_is(name, "switchguids"))
		return TOPO_SWITCH;
	if (span_is(name, "caguid") || span_is(name, "hcaguid") ||
	    span_is(name, "hcaguids"))
		return TOPO_CA;
	if (span_is(name, "rtguid") || span_is(name, "routerguid"))
		return TOPO_ROUTER;
	return -EINVAL;
}

/* "caguid=N" sets a GUID. ibsim's "caguid+N" counts from the last one set. */
static int read_guid(struct reader *reader, enum topo_kind kind,
		     struct span name, struct span line)
{
	bool relative = scan_char(&line, '+');
	u64 guid;

	if (!relative && !scan_char(&line, '='))
		return 0;
	if (read_value(reader, name, &line, U64_MAX, &guid))
		return -EINVAL;
	if (relative)
		guid += reader->guid_base[kind];
	else
		reader->guid_base[kind] = guid;
	if (!guid)
		return reader_fail(reader, "a node's GUID cannot be 0");
	reader->given_guid[kind] = guid;
	if (scan_char(&line, '('))
		scan_number(&line, 16, &reader->preamble.port0_guid);
	return 1;
}

static int read_assignment(struct reader *reader, struct span name,
			   struct span line)
{
	struct preamble *pre = &reader->preamble;
	u64 value = 0;
	int err;

	if (span_is(name, "vendid")) {
		err = read_value(reader, name, &line, MAX_VENDOR_ID, &value);
		pre->vendor_id = value;
	} else if (span_is(name, "devid")) {
		err = read_value(reader, name, &line, U16_MAX, &value);
		pre->device_id = value;
	} else if (span_is(name, "sysimgguid")) {
		err = read_value(reader, name, &line, U64_MAX,
				 &pre->system_guid);
	} else if (span_is(name, "width") || span_is(name, "speed") ||
		   span_is(name, "extspeed")) {
		err = read_value(reader, name, &line, U8_MAX, &value) ?:
			      reader_rate_mask(reader, tolower(*name.pos),
					       value, &reader->default_rate);
	} else if (span_is(name, "module")) {
		err = reader_fail(
			reader,
			"ibsim's modules are not supported; give each node an id of its own");
	} else {
		return 0;
	}
	return err ?: 1;
}

int reader_setting_line(struct reader *reader, struct span line)
{
	struct span name = scan_word(&line);
	int kind = guid_kind(name);

	if (kind >= 0)
		return read_guid(reader, kind, name, line);
	if (span_is(name, "do")) {
		reader_note(
			reader,
			"skipped a console command; give it to the console of weft up --sim");
		return 1;
	}
	return scan_char(&line, '=') ? read_assignment(reader, name, line) : 0;
}

struct span reader_scan_item(struct span *line)
{
	struct span name;

	if (!scan_quoted(line, &name)) {
		name = scan_token(line);
		line->pos = name.end = span_find(name, ",");
	}
	return name;
}

static int read_agents(struct reader *reader, struct span *line, u8 *agents)
{
	*agents = 0;
	if (scan_keyword(line, "none"))
		return 0;
	do {
		struct span word = scan_word(line);
		const char *const *names = topo_agent_names;
		unsigned int i = 0;

		while (i < IBA_NR_AGENTS &&
		       !(names[i] && span_is(word, names[i])))
			i++;
		if (i == IBA_NR_AGENTS)
			return reader_fail(
				reader,
				"unknown agent \"%.*s\"; there are devmgt, snmp, vendor and application",
				SPAN_ARG(word));
		*agents |= BIT(i);
	} while (scan_char(line, ','));
	return 0;
}

static int read_version(struct reader *reader, struct span *line)
{
	u64 version;

	if (!scan_decimal(line, &version) || version != TOPO_FORMAT_VERSION)
		return reader_fail(
			reader,
			"this release of Weft reads only version %u of \"#weft:\" lines",
			TOPO_FORMAT_VERSION);
	reader->has_version = true;
	return 0;
}

static int read_extension(struct reader *reader, struct span *line)
{
	struct preamble *pre = &reader->preamble;
	struct span name = scan_word(line);
	int ret;

	if (!scan_char(line, '='))
		return reader_fail(reader,
				   "expected NAME=VALUE after \"#weft:\"");
	if (span_is(name, "version"))
		return read_version(reader, line);
	if (!reader->has_version)
		return reader_fail(reader,
				   "put \"#weft: version=%u\" before this line",
				   TOPO_FORMAT_VERSION);
	if (span_is(name, "default-agents"))
		return read_agents(reader, line, &reader->default_agents);
	ret = reader_site_setting(reader, name, line) ?:
		      reader_figure_setting(reader, name, line);
	if (ret)
		return min(ret, 0);

	pre->extension = reader->place;
	if (span_is(name, "agents")) {
		pre->has_agents = true;
		return read_agents(reader, line, &pre->agents);
	}
	if (span_is(name, "initiators"))
		return reader_initiators(reader, line);
	if (!span_is(name, "disk"))
		return reader_fail(
			reader,
			"unknown setting \"%.*s\"; there are agents, default-agents, disk, initiators, site, address, nodes, at, length, latency, pcie, buffer, default-length, default-ca-latency, default-switch-latency, default-pcie and default-buffer",
			SPAN_ARG(name));
	if (!scan_quoted(line, &pre->disk))
		pre->disk = scan_token(line);
	if (!span_len(pre->disk) || *pre->disk.pos == '"')
		return reader_fail(reader, "expected disk=\"FILE\"");
	return 0;
}

int reader_extension_line(struct reader *reader, struct span line)
{
	/* With a space after the "#" it is somebody's comment. */
	if (span_len(line) < 5 ||
	    !span_is((struct span){ line.pos, line.pos + 5 }, "weft:"))
		return 0;
	line.pos += 5;
	while (!scan_done(&line) && !scan_char(&line, '#'))
		if (read_extension(reader, &line))
			return -EINVAL;
	return 1;
}
