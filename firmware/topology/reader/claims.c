// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Makes cables of what a file's lines claim. Each cable is normally listed at
 * both ends, and the two can disagree.
 */
#include <stdlib.h>

#include "topology/rate.h"
#include "topology/reader/reader.h"

#define END_FMT "\"%s\"[%u]"
#define END_ARG(topo, end) (topo)->nodes[(end).node].id, (end).port

static struct topo_port *port_at(struct topology *topo, struct topo_end end)
{
	return &topo->nodes[end.node].ports[end.port];
}

static bool same_end(struct topo_end a, struct topo_end b)
{
	return a.node == b.node && a.port == b.port;
}

static int find_peer(struct reader *reader, struct claim *claim)
{
	struct topology *topo = reader->topo;
	const struct topo_node *peer;

	claim->to.node = reader->has_port_list ?
				 topo_index_get(&reader->by_port_guid,
						claim->peer_guid) :
				 reader_find_id(reader, claim->peer_name);
	if (claim->to.node == TOPO_NONE)
		return reader_fail(
			reader,
			END_FMT
			" is cabled to \"%.*s\", which is missing from the file; add the node or remove this line",
			END_ARG(topo, claim->from), SPAN_ARG(claim->peer_name));

	peer = &topo->nodes[claim->to.node];
	if (claim->to.port > peer->num_ports)
		return reader_fail(reader, "\"%s\" has ports 1 to %u, not %u",
				   peer->id, peer->num_ports, claim->to.port);
	if (same_end(claim->from, claim->to))
		return reader_fail(reader, END_FMT " is cabled to itself",
				   END_ARG(topo, claim->from));
	return 0;
}

static void take_peer_guid(struct reader *reader, const struct claim *claim)
{
	struct topology *topo = reader->topo;
	struct topo_port *port = port_at(topo, claim->to);

	if (!claim->peer_guid ||
	    topo->nodes[claim->to.node].kind == TOPO_SWITCH)
		return;
	if (!port->guid)
		port->guid = claim->peer_guid;
	if (port->guid != claim->peer_guid)
		reader_note(
			reader,
			END_FMT
			" has GUID %#llx here and %#llx on its own line; using that",
			END_ARG(topo, claim->to), claim->peer_guid, port->guid);
}

/* The first claim that names @end. Only errors pay for the search. */
static const struct claim *first_claim_on(const struct reader *reader,
					  struct topo_end end)
{
	const struct claim *claim = reader->claims;

	while (!same_end(claim->from, end) && !same_end(claim->to, end))
		claim++;
	return claim;
}

static int check_end(struct reader *reader, struct topo_end end,
		     struct topo_end wanted)
{
	const struct topology *topo = reader->topo;
	const struct topo_end *peer = topo_peer(topo, end.node, end.port);

	if (!peer || same_end(*peer, wanted))
		return 0;
	return reader_fail(reader,
			   END_FMT " is cabled to " END_FMT
				   " here, but to " END_FMT " at line %u",
			   END_ARG(topo, end), END_ARG(topo, wanted),
			   END_ARG(topo, *peer),
			   first_claim_on(reader, end)->place.line);
}

static void merge_rate(struct reader *reader, const struct claim *claim,
		       struct topo_rate *rate)
{
	char here[TOPO_RATE_SIZE], there[TOPO_RATE_SIZE], used[TOPO_RATE_SIZE];
	struct topo_rate ours = topo_rate_or(claim->rate, *rate);
	struct topo_rate theirs = topo_rate_or(*rate, claim->rate);

	*rate = ours;
	if (topo_rate_equal(ours, theirs))
		return;
	ours = topo_rate_or(ours, TOPO_RATE_ASSUMED);
	theirs = topo_rate_or(theirs, TOPO_RATE_ASSUMED);
	*rate = topo_rate_lower(ours, theirs);
	reader_note(reader,
		    END_FMT " is %s, but the cable's other end is %s; using %s",
		    END_ARG(reader->topo, claim->from),
		    topo_rate_name(ours, here), topo_rate_name(theirs, there),
		    topo_rate_name(*rate, used));
}

static int apply_claim(struct reader *reader, struct claim *claim,
		       u8 *listed_twice)
{
	struct topology *topo = reader->topo;
	u32 cable;
	int err;

	reader->place = claim->place;
	if (find_peer(reader, claim) ||
	    check_end(reader, claim->from, claim->to) ||
	    check_end(reader, claim->to, claim->from))
		return -EINVAL;
	take_peer_guid(reader, claim);

	cable = port_at(topo, claim->from)->cable;
	if (cable == TOPO_NONE) {
		/* One warning is enough for a node and its cables. */
		listed_twice[topo->num_cables] = claim->only_source;
		err = topo_add_cable(topo, claim->from, claim->to, claim->rate);
		if (!err)
			topo->cables[topo->num_cables - 1].length_cm =
				claim->length_cm;
		return err;
	}
	if (claim->own_length)
		topo->cables[cable].length_cm = claim->length_cm;
	merge_rate(reader, claim, &topo->cables[cable].rate);
	if (same_end(claim->from, topo->cables[cable].end[1]))
		listed_twice[cable] = true;
	return 0;
}

/* Fills in what the file left out, and says so once for each kind of gap. */
static void complete_cables(struct reader *reader, const u8 *listed_twice)
{
	struct topology *topo = reader->topo;
	u32 one_ended = 0, first_one_ended = 0;
	u32 unrated = 0, first_unrated = 0;
	const struct topo_cable *cable;
	char name[TOPO_RATE_SIZE];

	for (u32 i = 0; i < topo->num_cables; i++) {
		struct topo_rate *rate = &topo->cables[i].rate;

		if (!listed_twice[i] && !one_ended++)
			first_one_ended = i;
		if ((!rate->width || !rate->speed) && !unrated++)
			first_unrated = i;
		*rate = topo_rate_or(*rate, TOPO_RATE_ASSUMED);
	}
	if (one_ended) {
		cable = &topo->cables[first_one_ended];
		reader->place = first_claim_on(reader, cable->end[0])->place;
		reader_note(
			reader,
			END_FMT
			" does not list this cable; added it there (such cables: %u)",
			END_ARG(topo, cable->end[1]), one_ended);
	}
	if (unrated) {
		cable = &topo->cables[first_unrated];
		reader->place = first_claim_on(reader, cable->end[0])->place;
		reader_note(
			reader,
			"this cable lacks a width or a speed; using %s, as ibsim does (such cables: %u)",
			topo_rate_name(cable->rate, name), unrated);
	}
}

static int claim_guid(struct reader *reader, struct topo_index *seen, u64 guid,
		      u32 node)
{
	const struct topo_node *nodes = reader->topo->nodes;
	u32 owner = topo_index_get(seen, guid);

	if (owner == TOPO_NONE)
		return topo_index_put(seen, guid, node) ?
			       topo_no_memory(reader->topo) :
			       0;
	reader->place = reader->node_places[node];
	return reader_fail(
		reader, "\"%s\" uses GUID %#018llx, as \"%s\" does at line %u",
		nodes[node].id, guid, nodes[owner].id,
		reader->node_places[owner].line);
}

/* A subnet manager stops at two nodes, or two ports, with one GUID. */
static int check_guids(struct reader *reader)
{
	struct topo_index nodes = {}, ports = {};
	int err = 0;

	for (u32 i = 0; !err && i < reader->topo->num_nodes; i++) {
		struct topo_node *node = &reader->topo->nodes[i];

		topo_default_guids(node);
		err = claim_guid(reader, &nodes, node->guid, i);
		for (unsigned int p = 0; !err && p <= node->num_ports; p++)
			if (node->kind == TOPO_SWITCH ?
				    !p :
				    node->ports[p].cable != TOPO_NONE)
				err = claim_guid(reader, &ports,
						 node->ports[p].guid, i);
	}
	topo_index_free(&nodes);
	topo_index_free(&ports);
	return err;
}

int reader_make_cables(struct reader *reader)
{
	u8 *listed_twice = calloc(reader->num_claims + 1, 1);
	int err = 0;

	if (!listed_twice)
		return topo_no_memory(reader->topo);
	for (u32 i = 0; !err && i < reader->num_claims; i++)
		err = apply_claim(reader, &reader->claims[i], listed_twice);
	if (!err)
		complete_cables(reader, listed_twice);
	free(listed_twice);
	if (err)
		return err;
	topo_identify_fdr10_nodes(reader->topo);
	return check_guids(reader);
}
