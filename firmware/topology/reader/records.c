// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The node records of ibnetdiscover and ibsim: a header, then a line for each
 * cabled port. A dump keeps descriptions, LIDs and rates in the comments.
 *
 *   Switch 8 "S-0002c90000000010"  # "leaf" base port 0 lid 3 lmc 0
 *   [1] "H-0002c90000000020"[1](2c90000000021)  # "host" lid 4 4xQDR
 */
#include <ctype.h>

#include "base/hash.h"
#include "topology/rate.h"
#include "topology/reader/reader.h"

/* The key under which @id is, or would be. Names that collide take the next. */
static u64 id_key(const struct reader *reader, struct span id, u32 *node)
{
	u64 key = hash_add(HASH_START, id.pos, span_len(id));

	for (;; key++) {
		const char *other;

		*node = topo_index_get(&reader->by_id, key);
		if (*node == TOPO_NONE)
			return key;
		other = reader->topo->nodes[*node].id;
		if (!strncmp(other, id.pos, span_len(id)) &&
		    !other[span_len(id)])
			return key;
	}
}

u32 reader_find_id(const struct reader *reader, struct span id)
{
	u32 node;

	id_key(reader, id, &node);
	return node;
}

/* Reads "lid 4 lmc 0", as far as it is there. */
static void read_lid(struct span *text, struct topo_port *port)
{
	u64 value;

	if (scan_keyword(text, "lid") && scan_number(text, 10, &value) &&
	    value <= READER_MAX_LID)
		port->lid = value;
	if (scan_keyword(text, "lmc") && scan_number(text, 10, &value) &&
	    value <= IBA_MAX_LMC)
		port->lmc = value;
}

/* The GUID in an id such as H-0002c90000000020, or 0. */
static u64 guid_in_id(struct span id)
{
	u64 guid;

	if (span_len(id) != 18 || id.pos[1] != '-')
		return 0;
	id.pos += 2;
	return scan_number(&id, 16, &guid) && scan_done(&id) ? guid : 0;
}

/*
 * A dump gives each node its GUID. In a typed file a GUID is where the
 * numbering goes on from.
 */
static u64 take_guid(struct reader *reader, enum topo_kind kind,
		     unsigned int ports, struct span id)
{
	u64 guid = reader->given_guid[kind], in_id = guid_in_id(id);

	reader->given_guid[kind] = 0;
	if (in_id)
		return guid ?: in_id;
	if (!guid)
		guid = reader->next_guid[kind];
	reader->next_guid[kind] = guid + 1 + (kind == TOPO_SWITCH ? 0 : ports);
	return guid;
}

static int apply_preamble(struct reader *reader, struct topo_node *node)
{
	const struct preamble *pre = &reader->preamble;

	node->system_guid = pre->system_guid;
	node->vendor_id = pre->vendor_id;
	node->device_id = pre->device_id;
	node->agents = pre->has_agents ? pre->agents : reader->default_agents;
	if (pre->has_site)
		node->site = pre->site;
	if (node->kind == TOPO_SWITCH)
		node->ports[0].guid = pre->port0_guid;
	if (pre->has_initiators && !pre->disk.pos)
		return reader_fail(reader,
				   "only a CA with a disk can have initiators");
	if (pre->disk.pos) {
		if (node->kind != TOPO_CA)
			return reader_fail(reader, "only a CA can have a disk");
		node->kind = TOPO_TCA;
		node->agents |= TOPO_AGENT_DEVMGT;
		node->disk = strndup(pre->disk.pos, span_len(pre->disk));
		if (!node->disk)
			return topo_no_memory(reader->topo);
	}
	/* As in ibsim, the device ID holds until the next is given. */
	reader->preamble = (struct preamble){ .device_id = pre->device_id };
	return 0;
}

/* Old dumps have no quotes around the description. */
static struct span scan_description(struct span *comment)
{
	static const char *const ends[] = { " enhanced port 0", " base port 0",
					    " lid " };
	struct span text;

	if (scan_outer_quoted(comment, '"', &text))
		return text;
	scan_done(comment);
	text = *comment;
	for (size_t i = 0; i < ARRAY_SIZE(ends); i++)
		text.end = span_find(text, ends[i]);
	comment->pos = text.end;
	while (span_len(text) && isblank((u8)text.end[-1]))
		text.end--;
	return span_len(text) ? text : (struct span){};
}

static int read_header(struct reader *reader, enum topo_kind kind, u64 ports,
		       struct span line)
{
	struct span id, description = {};
	struct topo_node *node;
	int index;
	u32 twin;
	u64 key;

	if (!scan_quoted(&line, &id) || !span_len(id))
		return reader_fail(reader,
				   "expected the node's id in double quotes");
	key = id_key(reader, id, &twin);
	if (twin != TOPO_NONE)
		return reader_fail(reader,
				   "\"%.*s\" has a record already, at %s:%u",
				   SPAN_ARG(id), reader->node_places[twin].file,
				   reader->node_places[twin].line);
	if (scan_char(&line, '#'))
		description = scan_description(&line);

	index = reader_add_node(reader, kind, ports,
				description.pos ? description : id);
	if (index < 0)
		return index;
	node = &reader->topo->nodes[index];
	node->id = strndup(id.pos, span_len(id));
	if (!node->id || topo_index_put(&reader->by_id, key, index))
		return topo_no_memory(reader->topo);
	node->guid = take_guid(reader, kind, ports, id);
	if (kind == TOPO_SWITCH) {
		node->enhanced_port0 = span_contains(line, "enhanced");
		line.pos = span_find(line, "lid");
		read_lid(&line, &node->ports[0]);
	}
	reader->has_records = true;
	return apply_preamble(reader, node);
}

/* Reads "[1]", and the "[ext 6]" and "(GUID)" that may follow it. */
static bool scan_port(struct span *text, u64 *port, u64 *guid)
{
	u64 label;

	if (!scan_char(text, '[') || !scan_number(text, 10, port) ||
	    !scan_char(text, ']'))
		return false;
	if (scan_char(text, '[') &&
	    !(scan_keyword(text, "ext") && scan_decimal(text, &label) &&
	      scan_char(text, ']')))
		return false;
	return !scan_char(text, '(') ||
	       (scan_number(text, 16, guid) && scan_char(text, ')'));
}

/* Reads one of ibsim's options, such as "w=2". Returns 0 for another token. */
static int read_option(struct reader *reader, struct span token,
		       struct ibsim_rate *rate)
{
	struct span value = token, name = scan_word(&value);
	int letter;
	u64 mask;

	if (span_len(name) != 1 || !scan_char(&value, '='))
		return 0;
	letter = tolower((u8)*name.pos);
	if (!rate || !strchr("wse", letter))
		return 1;
	if (!scan_number(&value, 10, &mask) || !scan_done(&value))
		return reader_fail(reader, "expected a number in \"%.*s\"",
				   SPAN_ARG(token));
	return reader_rate_mask(reader, letter, mask, rate) ?: 1;
}

/* ibsim takes options from anywhere on the line, the comment too. */
static int read_options(struct reader *reader, struct span text,
			struct topo_rate *rate)
{
	const struct ibsim_rate *usual = &reader->default_rate;
	struct ibsim_rate own = { .width = usual->width,
				  .speed = usual->extended ?: usual->speed };

	while (!scan_done(&text) && !scan_char(&text, '#')) {
		struct span token = scan_token(&text);
		int ret = read_option(reader, token, &own);

		if (!ret)
			return reader_fail(reader,
					   "unexpected \"%.*s\" after the port",
					   SPAN_ARG(token));
		if (ret < 0)
			return ret;
	}
	while (!scan_done(&text)) {
		struct span name;

		if (!scan_outer_quoted(&text, '"', &name) &&
		    read_option(reader, scan_token(&text), &own) < 0)
			return -EINVAL;
	}
	*rate = (struct topo_rate){ own.width, own.extended ?: own.speed };
	return 0;
}

/* Whether @token starts as a rate does, and goes on: "4xQDR", "4x???". */
static bool looks_like_rate(struct span token)
{
	u64 lanes;

	return scan_decimal(&token, &lanes) && lanes &&
	       (scan_char(&token, 'x') || scan_char(&token, 'X')) &&
	       !scan_done(&token);
}

/*
 * In a dump the rate follows the peer's description and LID, and nothing else
 * may stand there. In a typed comment it can be anywhere.
 */
static int read_rate(struct reader *reader, struct span text,
		     struct topo_rate *rate)
{
	const char *quote = memrchr(text.pos, '"', span_len(text));
	bool expected = false;
	u64 lid;

	if (quote) {
		text.pos = quote + 1;
		expected = scan_keyword(&text, "lid") &&
			   scan_number(&text, 10, &lid);
	}
	for (; !scan_done(&text); expected = false) {
		struct span token;

		if (topo_scan_rate(&text, rate))
			return 0;
		token = scan_token(&text);
		if (looks_like_rate(token) ||
		    (expected && !span_is(token, "(scp)") &&
		     !read_option(reader, token, NULL)))
			return reader_unknown_rate(reader, token);
	}
	return 0;
}

static int read_port(struct reader *reader, struct span line)
{
	u64 number, guid = 0, peer_port = 1;
	struct claim claim = {};
	struct topo_node *node;
	struct span comment;

	if (!reader->has_records)
		return reader_fail(reader,
				   "a port comes before any node's header");
	claim.from.node = reader->topo->num_nodes - 1;
	node = &reader->topo->nodes[claim.from.node];

	if (!scan_port(&line, &number, &guid) ||
	    !scan_quoted(&line, &claim.peer_name) ||
	    (!scan_done(&line) && *line.pos == '[' &&
	     !scan_port(&line, &peer_port, &claim.peer_guid)))
		return reader_fail(reader, "expected [PORT] \"NODE\"[PORT]");
	if (!number || number > node->num_ports)
		return reader_fail(reader, "\"%s\" has ports 1 to %u, not %llu",
				   node->id, node->num_ports, number);
	if (reader_check_port(reader, TOPO_CA, peer_port))
		return -EINVAL;
	claim.from.port = number;
	claim.to.port = peer_port;

	comment = line;
	comment.pos = memchr(line.pos, '#', span_len(line)) ?: line.end;
	if (scan_char(&comment, '#') && read_rate(reader, comment, &claim.rate))
		return -EINVAL;
	if (!claim.rate.width && read_options(reader, line, &claim.rate))
		return -EINVAL;
	if (node->kind != TOPO_SWITCH) {
		node->ports[number].guid = guid;
		read_lid(&comment, &node->ports[number]);
	}
	return reader_add_claim(reader, &claim);
}

int reader_kind_named(struct span word)
{
	if (span_is(word, "Switch"))
		return TOPO_SWITCH;
	if (span_is(word, "Ca") || span_is(word, "Hca"))
		return TOPO_CA;
	if (span_is(word, "Rt") || span_is(word, "Router"))
		return TOPO_ROUTER;
	return -EINVAL;
}

/* Logs start lines with "[12:00:01]" or "[warning]"; a port is a number. */
static bool is_port_line(struct span line)
{
	struct span id = line;
	u64 number;

	if (!scan_char(&line, '['))
		return false;
	if (scan_number(&line, 10, &number) && scan_char(&line, ']'))
		return true;
	id.pos = memchr(id.pos, ']', span_len(id)) ?: id.end;
	return scan_char(&id, ']') && scan_char(&id, '"');
}

int reader_record_line(struct reader *reader, struct span line)
{
	struct span word, id;
	bool has_ports;
	u64 ports;
	int kind;

	if (is_port_line(line))
		return read_port(reader, line) ?: 1;
	if (scan_char(&line, '@'))
		return is_port_line(line) ?
			       reader_fail(
				       reader,
				       "ibsim's port aliases are not supported; name the node and the port") :
			       0;

	word = scan_word(&line);
	kind = reader_kind_named(word);
	has_ports = scan_number(&line, 10, &ports);
	if (kind >= 0 && has_ports)
		return read_header(reader, kind, ports, line) ?: 1;
	if (kind >= 0 && scan_char(&line, ':'))
		return reader_fail(
			reader,
			"this is a list of nodes without cables; run ibnetdiscover without -l");
	if ((kind >= 0 || has_ports) && scan_quoted(&line, &id))
		return reader_fail(
			reader,
			"expected Switch, Ca, Hca or Rt and a number of ports before \"%.*s\"",
			SPAN_ARG(id));
	return 0;
}
