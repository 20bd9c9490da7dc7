// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Writes a topology in ibnetdiscover's form. */
#include "topology/build.h"
#include "topology/rate.h"
#include "topology/file.h"

static const struct {
	const char *guid;
	const char *header;
} keywords[TOPO_KINDS] = {
	[TOPO_CA] = { "caguid", "Ca" },
	[TOPO_SWITCH] = { "switchguid", "Switch" },
	[TOPO_ROUTER] = { "rtguid", "Rt" },
	[TOPO_TCA] = { "caguid", "Ca" },
};

/* Like ibnetdiscover, puts a space for each control character. */
static void print_description(const struct topo_node *node, FILE *out)
{
	fputc('"', out);
	for (const char *p = node->description; *p; p++)
		fputc((u8)*p < ' ' || *p == 0x7f ? ' ' : *p, out);
	fputc('"', out);
}

static void print_extensions(const struct topo_node *node, FILE *out)
{
	const char *before = "#weft: agents=";

	for (unsigned int i = 0; i < IBA_NR_AGENTS; i++) {
		if (!(node->agents & BIT(i)))
			continue;
		fprintf(out, "%s%s", before, topo_agent_names[i]);
		before = ",";
	}
	if (node->agents)
		fputc('\n', out);
	if (node->disk && strchr(node->disk, '"'))
		fprintf(out, "#weft: disk=%s\n", node->disk);
	else if (node->disk)
		fprintf(out, "#weft: disk=\"%s\"\n", node->disk);
	for (u32 i = 0; i < node->num_initiators; i++)
		fprintf(out, "#weft: initiators=0x%016llx\n",
			node->initiators[i]);
}

static void print_figures(const struct topo_figures *figures, FILE *out)
{
	if (figures->latency_ns)
		fprintf(out, "#weft: latency=%uns\n", figures->latency_ns);
	if (figures->pcie_mbps)
		fprintf(out, "#weft: pcie=%uMbit/s\n", figures->pcie_mbps);
	if (figures->buffer_bytes)
		fprintf(out, "#weft: buffer=%u\n", figures->buffer_bytes);
}

static void print_port(const struct topology *topo, u32 index,
		       unsigned int number, FILE *out)
{
	const struct topo_end *end = topo_peer(topo, index, number);
	const struct topo_node *node = &topo->nodes[index], *peer;
	const struct topo_port *port = &node->ports[number], *peer_port;
	char id[TOPO_GUID_ID_SIZE], rate[TOPO_RATE_SIZE];

	if (!end)
		return;
	peer = &topo->nodes[end->node];
	peer_port = &peer->ports[peer->kind == TOPO_SWITCH ? 0 : end->port];

	if (topo->cables[port->cable].length_cm)
		fprintf(out, "#weft: length=%ucm\n",
			topo->cables[port->cable].length_cm);
	fprintf(out, "[%u]", number);
	if (node->kind != TOPO_SWITCH)
		fprintf(out, "(%llx) ", port->guid);
	fprintf(out, "\t\"%s\"[%u]", topo_guid_id(peer, id), end->port);
	if (peer->kind != TOPO_SWITCH)
		fprintf(out, "(%llx) ", peer_port->guid);
	fputs("\t\t# ", out);
	if (node->kind != TOPO_SWITCH)
		fprintf(out, "lid %u lmc %u ", port->lid, port->lmc);
	print_description(peer, out);
	fprintf(out, " lid %u %s\n", peer_port->lid,
		topo_rate_name(topo->cables[port->cable].rate, rate));
}

static void print_node(const struct topology *topo, u32 index, FILE *out)
{
	const struct topo_node *node = &topo->nodes[index];
	char id[TOPO_GUID_ID_SIZE];

	fputc('\n', out);
	print_extensions(node, out);
	print_figures(&node->figures, out);
	if (topo->num_sites)
		fprintf(out, "#weft: at=%s\n", topo->sites[node->site].name);
	fprintf(out, "vendid=0x%x\ndevid=0x%x\nsysimgguid=0x%llx\n%s=0x%llx",
		node->vendor_id, node->device_id, node->system_guid,
		keywords[node->kind].guid, node->guid);
	if (node->kind == TOPO_SWITCH)
		fprintf(out, "(%llx)", node->ports[0].guid);
	fprintf(out, "\n%s\t%u \"%s\"\t\t# ", keywords[node->kind].header,
		node->num_ports, topo_guid_id(node, id));
	print_description(node, out);
	if (node->kind == TOPO_SWITCH)
		fprintf(out, " %s port 0 lid %u lmc %u",
			node->enhanced_port0 ? "enhanced" : "base",
			node->ports[0].lid, node->ports[0].lmc);
	fputc('\n', out);
	for (unsigned int port = 1; port <= node->num_ports; port++)
		print_port(topo, index, port, out);
}

/* The format has no escapes: a path is in quotes, or else one word. */
static bool is_printable(const char *path)
{
	struct span rest = span_of(path);

	if (strpbrk(path, "\r\n"))
		return false;
	return !strchr(path, '"') ||
	       span_len(scan_token(&rest)) == strlen(path);
}

int topo_print(struct topology *topo, FILE *out)
{
	char address[TOPO_ADDRESS_SIZE];

	for (u32 i = 0; i < topo->num_nodes; i++)
		if (topo->nodes[i].disk && !is_printable(topo->nodes[i].disk))
			return topo_fail(
				topo, -EINVAL,
				"%s: a topology cannot name a path with a line break, or with both a quote and a space",
				topo->nodes[i].disk);

	fprintf(out, "#weft: version=%u\n", TOPO_FORMAT_VERSION);
	for (u32 i = 0; i < topo->num_sites; i++)
		fprintf(out, "#weft: site=%s address=%s\n", topo->sites[i].name,
			topo_address_name(&topo->sites[i].address, address));
	for (u32 i = 0; i < topo->num_nodes; i++)
		print_node(topo, i, out);
	return 0;
}
