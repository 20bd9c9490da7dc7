/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A plain description of nodes, ports and cables, from which a fabric is built.
 *
 * Start from a zeroed struct topology, fill it with topo_parse() or
 * topo_shape(), and end with topo_free(), also after a failure. A function
 * that fails leaves one line for the user in @error.
 */
#ifndef TOPOLOGY_TOPOLOGY_H
#define TOPOLOGY_TOPOLOGY_H

#include <iba/mad.h>

#define TOPO_MAX_NODES 500000
#define TOPO_MAX_TOTAL_PORTS 8000000
#define TOPO_MAX_PORTS 255
#define TOPO_MAX_SWITCH_PORTS 254
#define TOPO_MAX_DESCRIPTION 64

/* For a file and all that it includes together. */
#define TOPO_MAX_MIB 256
#define TOPO_MAX_FILES 1024

#define TOPO_MAX_SITES 64
#define TOPO_SITE_NAME_SIZE 32
#define TOPO_HOST_NAME_SIZE 256
#define TOPO_FIRST_TCP_PORT 7470 /* unless told, site N has this plus N */

#define TOPO_FORMAT_VERSION 1 /* of the "#weft:" lines in a file */

#define TOPO_NONE U32_MAX /* in place of a node's or a cable's index */

enum topo_kind {
	TOPO_CA,
	TOPO_SWITCH,
	TOPO_ROUTER,
	TOPO_TCA,
	TOPO_KINDS,
};

/* The agents that a node has besides its SMA, PMA and BMA. */
enum topo_agent {
	TOPO_AGENT_DEVMGT = BIT(IBA_AGENT_DM),
	TOPO_AGENT_SNMP = BIT(IBA_AGENT_SNMP),
	TOPO_AGENT_VENDOR = BIT(IBA_AGENT_VENDOR),
	TOPO_AGENT_APPLICATION = BIT(IBA_AGENT_APP),
};

struct topo_rate {
	u8 width; /* one enum iba_width */
	u16 speed; /* one enum iba_speed */
};

/* What decides a node's timing. 0 stands for the usual value. */
struct topo_figures {
	u32 latency_ns;
	u32 pcie_mbps; /* only a CA's */
	u32 buffer_bytes;
};

struct topo_port {
	u64 guid; /* on a switch, that of port 0 */
	u32 cable; /* or TOPO_NONE */
	u16 lid; /* as it was when the fabric was dumped, or 0 */
	u8 lmc;
};

struct topo_node {
	u64 guid;
	u64 system_guid;
	char *id; /* the file's name for it; unique */
	char *description; /* up to TOPO_MAX_DESCRIPTION bytes; not unique */
	char *disk; /* a TCA's file */
	u64 *initiators; /* node GUIDs of the CAs that may log in to it */
	u32 num_initiators; /* 0 lets all in */
	/* By number, 0 to @num_ports. Only a switch has a port 0. */
	struct topo_port *ports;
	struct topo_figures figures;
	u32 vendor_id; /* 0 if unknown, like @device_id */
	u16 device_id;
	u8 kind; /* enum topo_kind */
	u8 num_ports;
	u8 agents; /* enum topo_agent */
	u8 site; /* who runs it; 0 if the topology is not split */
	bool enhanced_port0;
	bool attached;
};

struct topo_end {
	u32 node;
	u8 port;
};

struct topo_cable {
	struct topo_end end[2];
	struct topo_rate rate; /* what the link trains to */
	u32 length_cm; /* or 0 for the usual */
};

struct topo_address {
	char host[TOPO_HOST_NAME_SIZE]; /* a name, or an address in digits */
	u16 port;
};

/* A process that runs a part of the topology. */
struct topo_site {
	char name[TOPO_SITE_NAME_SIZE];
	struct topo_address address;
};

struct topology {
	struct topo_node *nodes;
	struct topo_cable *cables;
	u32 *attached; /* the CAs that have a host, weft_0 first */
	struct topo_site *sites; /* none, unless it is split */
	char **notes; /* what was repaired or assumed, for the user */
	u32 num_nodes;
	u32 num_cables;
	u32 num_attached;
	u32 num_sites;
	u32 here; /* the site that is to be run */
	u32 num_notes;
	u32 num_ports;
	bool is_shape;
	char error[512];
};

struct topo_text {
	const char *name; /* for messages */
	const char *data;
	size_t len;
};

/*
 * Fetches the file that @from includes as @name. @text must stay valid until
 * topo_parse() returns. -ETOOMANYREFS and -EFBIG stand for the two limits.
 */
typedef int topo_include_fn(void *context, const struct topo_text *from,
			    const char *name, struct topo_text *text);

/* Reads ibnetdiscover's output or an ibsim file. @include may be NULL. */
int topo_parse(struct topology *topo, const struct topo_text *text,
	       topo_include_fn *include, void *context);

/* Whether @spec starts with a shape's name, as "star:4" does. */
bool topo_is_shape(const char *spec);
int topo_shape(struct topology *topo, const char *spec);

/* Splits a topology evenly. @list is "NAME[=ADDRESS],...". */
int topo_split(struct topology *topo, const char *list);

/* Sets @topo->here. @name must be NULL if, and only if, there are no sites. */
int topo_choose_site(struct topology *topo, const char *name);

/* The CAs of the chosen site. */
u32 topo_count_own_cas(const struct topology *topo);

bool topo_is_site_name(const char *name, size_t len);

/* Reads HOST, PORT or HOST:PORT over what @address has. */
#define TOPO_ADDRESS_HELP "HOST, PORT or HOST:PORT, with IPv6 in brackets"
bool topo_parse_address(struct topo_address *address, const char *text,
			size_t len);

/* The reverse. Returns @text. */
#define TOPO_ADDRESS_SIZE (TOPO_HOST_NAME_SIZE + sizeof("[]:65535"))
char *topo_address_name(const struct topo_address *address,
			char text[TOPO_ADDRESS_SIZE]);

/*
 * Gives hosts to some CAs of the chosen site. @which is a count, for ordinary
 * hosts that are far apart, or a list of ids, GUIDs, and descriptions or their
 * first words.
 * Unless @ports is 0 they get that many ports, which a shape also cables.
 */
int topo_attach(struct topology *topo, const char *which, unsigned int ports);

/* The number of subnets: CAs and routers do not join the ones they touch. */
int topo_count_subnets(const struct topology *topo);

/* The id by which ibnetdiscover would name @node. Returns @id. */
#define TOPO_GUID_ID_SIZE 19
char *topo_guid_id(const struct topo_node *node, char id[TOPO_GUID_ID_SIZE]);

/* The names that files use for the optional agents. The others have NULL. */
extern const char *const topo_agent_names[IBA_NR_AGENTS];

void topo_free(struct topology *topo);

/* The other end of a port's cable, or NULL. */
static inline const struct topo_end *topo_peer(const struct topology *topo,
					       u32 node, unsigned int port)
{
	u32 cable = topo->nodes[node].ports[port].cable;
	const struct topo_end *end;

	if (cable == TOPO_NONE)
		return NULL;
	end = topo->cables[cable].end;
	return &end[end[0].node == node && end[0].port == port];
}

#endif /* TOPOLOGY_TOPOLOGY_H */
