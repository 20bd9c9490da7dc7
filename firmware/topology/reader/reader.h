/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What the parts of the topology reader share. The two syntaxes add nodes and
 * claims; when all are in, the claims are checked and become cables.
 */
#ifndef TOPOLOGY_READER_READER_H
#define TOPOLOGY_READER_READER_H

#include <iba/packet.h>

#include "base/scan.h"
#include "topology/build.h"
#include "topology/reader/index.h"

#define READER_MAX_LID (IBA_LID_MULTICAST_BASE - 1)

struct place {
	const char *file;
	u32 line;
};

/* One line's word on where a port's cable goes. */
struct claim {
	struct place place;
	struct span peer_name; /* its id; in a port list, its description */
	u64 peer_guid; /* of the port, or 0 */
	struct topo_end from;
	struct topo_end to; /* @to.node is found last */
	struct topo_rate rate; /* zero where the line does not say */
	u32 length_cm;
	bool own_length; /* and not the default */
	/* Only a port list has these two. */
	u16 peer_lid;
	u8 peer_kind;
	bool only_source; /* the peer has no line of its own */
};

/* What the lines before a record have said about its node. */
struct preamble {
	u64 port0_guid;
	u64 system_guid;
	struct span disk;
	struct topo_figures figures;
	u32 vendor_id;
	u16 device_id;
	u8 agents;
	u8 site;
	bool has_agents;
	bool has_site;
	bool has_initiators;
	struct place extension; /* of a "#weft:" line for this node */
};

/* What ibsim's three masks have chosen, or 0. @extended overrides @speed. */
struct ibsim_rate {
	u8 width;
	u16 speed;
	u16 extended;
};

#define READER_MAX_PATTERNS 256

/* One entry of a "nodes=" or an "initiators=" list. */
struct list_item {
	struct place place;
	struct span name;
	u32 owner; /* the site, or the TCA */
};

struct reader {
	struct topology *topo;
	struct place place;
	topo_include_fn *include;
	void *context;
	unsigned int include_depth;

	struct place *node_places;
	struct claim *claims;
	u32 num_claims;
	struct place first_skipped;
	u32 num_skipped;

	/* Records */
	struct topo_index by_id;
	struct preamble preamble;
	u64 guid_base[TOPO_KINDS];
	u64 given_guid[TOPO_KINDS]; /* for the next node of a kind, or 0 */
	u64 next_guid[TOPO_KINDS];
	struct ibsim_rate default_rate;
	u8 default_agents;
	bool has_records;
	bool has_version;
	bool warned_of_width;

	/* Figures */
	struct topo_figures ca_figures; /* the defaults */
	struct topo_figures switch_figures;
	u32 default_length_cm;
	u32 length_cm; /* for the next cable */
	struct place length_place;

	/* Sites */
	struct list_item *patterns;
	u32 num_patterns;
	u32 site; /* the one that was named last */

	struct list_item *initiators;
	u32 num_initiators;

	/* Port lists */
	struct topo_index by_port_guid;
	struct topo_index by_base_guid;
	bool has_port_list;
};

/* Both put reader->place before the message. */
__printf(2, 3) int reader_fail(struct reader *reader, const char *fmt, ...);
__printf(2, 3) void reader_note(struct reader *reader, const char *fmt, ...);

/* Returns the new node's index. */
int reader_add_node(struct reader *reader, enum topo_kind kind, u64 ports,
		    struct span description);
int reader_check_port(struct reader *reader, enum topo_kind kind, u64 port);
int reader_add_claim(struct reader *reader, const struct claim *claim);
int reader_unknown_rate(struct reader *reader, struct span rate);

/* Each of these returns 1 if it has read the line, 0 if it is not its kind. */
int reader_record_line(struct reader *reader, struct span line);
int reader_setting_line(struct reader *reader, struct span line);
int reader_extension_line(struct reader *reader, struct span line);
int reader_port_list_line(struct reader *reader, struct span line);

/* The same for the value of a "#weft:" setting, if it is of that family. */
int reader_site_setting(struct reader *reader, struct span name,
			struct span *line);
int reader_figure_setting(struct reader *reader, struct span name,
			  struct span *line);
/* Gives a new node the figures that the settings before it have named. */
int reader_give_figures(struct reader *reader, struct topo_node *node);
int reader_place_nodes(struct reader *reader);

/* Takes one name of a list with commas. It may be in quotes. */
struct span reader_scan_item(struct span *line);

/* The list may name nodes that come later, so they are found at the end. */
int reader_initiators(struct reader *reader, struct span *line);
int reader_find_initiators(struct reader *reader);

/* Reads one of ibsim's masks, named by its letter: w, s or e. */
int reader_rate_mask(struct reader *reader, int letter, u64 mask,
		     struct ibsim_rate *rate);

/* The kind of node whose record starts with @word, or -EINVAL. */
int reader_kind_named(struct span word);
u32 reader_find_id(const struct reader *reader, struct span id);
int reader_finish_port_list(struct reader *reader);
int reader_make_cables(struct reader *reader);

#endif /* TOPOLOGY_READER_READER_H */
