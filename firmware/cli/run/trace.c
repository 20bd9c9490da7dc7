// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Follows every packet of a run in virtual time. */
#include "cli/run/trace.h"

#include <isa-l/crc64.h>
#include <search.h>
#include <stdarg.h>

#include "base/array.h"
#include "os/to_json.h"

struct traffic {
	const struct link_port *port;
	u32 kind; /* the opcode, above the destination QP */
	u64 packets;
	/* The cable may be gone by the end. */
	char name[FABRIC_NAME_SIZE];
	char peer[FABRIC_NAME_SIZE];
};

static struct trace *the_trace;

static u64 crc_add(u64 crc, const void *data, size_t size)
{
	return crc64_ecma_refl(crc, data, size);
}

/* Lengths and pads are left out: only a packet that is captured has them all. */
static u64 packet_crc(const struct packet *pkt)
{
	const u32 fields[] = { packet_dlid(pkt),
			       packet_slid(pkt),
			       packet_sl(pkt),
			       packet_vl(pkt),
			       pkt->bth.opcode,
			       be16_to_cpu(pkt->bth.pkey),
			       be32_to_cpu(pkt->bth.dest_qp),
			       be32_to_cpu(pkt->bth.psn) };
	u64 crc = crc_add(0, fields, sizeof(fields));

	if (packet_has_grh(pkt)) {
		crc = crc_add(crc, &pkt->grh.sgid, sizeof(pkt->grh.sgid));
		crc = crc_add(crc, &pkt->grh.dgid, sizeof(pkt->grh.dgid));
	}
	crc = crc_add(crc, pkt->eth, pkt->eth_len);
	for (unsigned int i = 0; i < pkt->nr_frags; i++)
		crc = crc_add(crc, pkt->frags[i].data, pkt->frags[i].len);
	return crc;
}

static __printf(3, 4) void note(struct trace *trace, u64 time, const char *fmt,
				...)
{
	char *line = trace->second;
	va_list args;
	int length;

	if (trace->has_parted)
		return;
	length = sprintf(line, "%llu.%09llu s: ", time / NSEC_PER_SEC,
			 time % NSEC_PER_SEC);
	va_start(args, fmt);
	vsnprintf(line + length, TRACE_LINE - length, fmt, args);
	va_end(args);

	if (trace->record) {
		fwrite(line, strlen(line) + 1, 1, trace->record);
		return;
	}
	if (fscanf(trace->expected, "%255[\x01-\xff]%*c", trace->first) != 1)
		strcpy(trace->first, "nothing more");
	trace->has_parted = strcmp(trace->first, line) != 0;
}

static bool takes_notes(const struct trace *trace)
{
	return !trace->ended && (trace->record || trace->expected);
}

static int compare_traffic(const void *left, const void *right)
{
	const struct traffic *a = left, *b = right;

	if (a->port != b->port)
		return a->port < b->port ? -1 : 1;
	return (a->kind > b->kind) - (a->kind < b->kind);
}

static void count_packet(struct trace *trace, const struct link_port *from,
			 const struct packet *pkt)
{
	struct traffic key, *new, **found, **all;

	key.port = from;
	key.kind = (u32)pkt->bth.opcode << 24 | packet_dest_qp(pkt);
	found = tfind(&key, &trace->kinds, compare_traffic);
	if (found) {
		(*found)->packets++;
		return;
	}

	all = array_grow(trace->traffic, trace->nr_traffic, sizeof(void *));
	if (all)
		trace->traffic = all;
	new = all ? malloc(sizeof(*new)) : NULL;
	if (!new)
		return;
	*new = (struct traffic){ from, key.kind, 1, "", "" };
	fabric_port_name(trace->fabric, from, new->name);
	fabric_port_name(trace->fabric, from->peer, new->peer);
	all[trace->nr_traffic++] = new;
	tsearch(new, &trace->kinds, compare_traffic);
}

static void see_packet(struct link_port *from, const struct packet *pkt, u64 at)
{
	struct trace *trace = the_trace;
	char name[FABRIC_NAME_SIZE];
	struct packet_frag frag;
	struct packet parsed;
	u64 event[3];

	if (trace->ended)
		return;
	/* Of one that travels as bytes, only those are sure to be there. */
	if (pkt->wire &&
	    !packet_parse(&parsed, &frag, pkt->wire, packet_wire_len(pkt)))
		pkt = &parsed;
	event[0] = at;
	event[1] = be64_to_cpu(link_node(from)->agent.guid) + from->number;
	event[2] = packet_crc(pkt);
	trace->digest = crc_add(trace->digest, event, sizeof(event));

	if (trace->counts && !packet_is_smp(pkt))
		count_packet(trace, from, pkt);
	if (takes_notes(trace))
		note(trace, at,
		     "a packet from %s, with opcode 0x%02x, QP 0x%x, PSN %u, %u bytes and CRC %016llx",
		     fabric_port_name(trace->fabric, from, name),
		     pkt->bth.opcode, packet_dest_qp(pkt),
		     be32_to_cpu(pkt->bth.psn) & IBA_24_BITS, pkt->payload_len,
		     event[2]);
}

void trace_start(struct trace *trace, struct fabric *fabric)
{
	the_trace = trace;
	trace->fabric = fabric;
	fabric->env.trace = see_packet;
}

void trace_output(struct trace *trace, u64 now, const void *data, size_t size)
{
	if (takes_notes(trace))
		note(trace, now,
		     "output or status of the command, with CRC %016llx",
		     crc_add(0, data, size));
}

void trace_end(struct trace *trace, u64 now)
{
	if (takes_notes(trace))
		note(trace, now, "the end of the run");
	trace->ended = true;
}

json_t *trace_traffic(const struct trace *trace)
{
	json_t *all = json_array();

	for (u32 i = 0; i < trace->nr_traffic; i++) {
		const struct traffic *traffic = trace->traffic[i];

		json_array_append_new(
			all, json_pack("{so so si si sI}", "port",
				       text_to_json(traffic->name), "peer",
				       text_to_json(traffic->peer), "opcode",
				       traffic->kind >> 24, "qp",
				       traffic->kind & IBA_24_BITS, "packets",
				       (json_int_t)traffic->packets));
	}
	return all;
}

void trace_free(struct trace *trace)
{
	tdestroy(trace->kinds, free);
	free(trace->traffic);
}
