// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The "initiators=" setting: who may log in to a TCA. */
#include "base/array.h"
#include "topology/reader/reader.h"

/* Each is looked for among all nodes. */
#define MAX_INITIATORS 4096

int reader_initiators(struct reader *reader, struct span *line)
{
	reader->preamble.has_initiators = true;
	do {
		struct span name = reader_scan_item(line);
		struct list_item *all;

		if (!span_len(name) || *name.pos == '"')
			return reader_fail(reader,
					   "expected initiators=NODE,...");
		if (reader->num_initiators == MAX_INITIATORS)
			return reader_fail(
				reader,
				"a topology names at most %u initiators",
				MAX_INITIATORS);
		all = array_grow(reader->initiators, reader->num_initiators,
				 sizeof(*all));
		if (!all)
			return topo_no_memory(reader->topo);
		reader->initiators = all;
		all[reader->num_initiators++] =
			(struct list_item){ reader->place, name,
					    reader->topo->num_nodes };
	} while (scan_char(line, ','));
	return 0;
}

/* A GUID that no node has stands for a CA that will be added. */
static int find_guid(struct reader *reader, struct span name, u64 *guid)
{
	const struct topology *topo = reader->topo;
	int index = topo_find_name(topo, name);
	struct span rest = name;

	if (index >= 0 && topo->nodes[index].kind == TOPO_CA) {
		*guid = topo->nodes[index].guid;
		return 0;
	}
	if (index >= 0)
		return reader_fail(reader,
				   "the initiator \"%.*s\" is no ordinary CA",
				   SPAN_ARG(name));
	if (index == -ENOTUNIQ)
		return reader_fail(
			reader,
			"several nodes are called \"%.*s\"; give the initiator's GUID",
			SPAN_ARG(name));
	if (span_find(name, "0x") == name.pos && scan_number(&rest, 16, guid) &&
	    scan_done(&rest))
		return 0;
	return reader_fail(
		reader,
		"the initiator \"%.*s\" is no node's description, id or GUID",
		SPAN_ARG(name));
}

int reader_find_initiators(struct reader *reader)
{
	for (u32 i = 0; i < reader->num_initiators; i++) {
		const struct list_item *initiator = &reader->initiators[i];
		struct topo_node *tca = &reader->topo->nodes[initiator->owner];
		u64 *guids = array_grow(tca->initiators, tca->num_initiators,
					sizeof(*guids));

		if (!guids)
			return topo_no_memory(reader->topo);
		tca->initiators = guids;
		reader->place = initiator->place;
		if (find_guid(reader, initiator->name,
			      &guids[tca->num_initiators++]))
			return -EINVAL;
	}
	return 0;
}
