/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What an agent is made of, and what the common code does for it. */
#ifndef AGENTS_CLASS_H
#define AGENTS_CLASS_H

#include "agent.h"
#include "env.h"

struct agent_notice;

/* What one agent keeps for one end port. It is allocated on first use. */
struct agent_state {
	struct iba_cpi_address manager; /* where traps go; not for the SMA */
	struct agent_notice *notices; /* the Notice queue, oldest first */
	u8 nr_notices;
	u8 nr_traps;
	bool toggle;
	u64 data[]; /* agent_class.data_size bytes, the agent's own */
};

/* The part of an end port that most ports of a large subnet never need. */
struct agent_port_state {
	struct agent_state *agents[IBA_NR_AGENTS];
	struct agent_notice *traps; /* of all agents, until repressed */
	u64 next_trap; /* no trap may leave before this time */
	u64 last_tid;
};

enum agent_protection {
	AGENT_KEY_READABLE, /* anyone may Get, and sees the key */
	AGENT_KEY_HIDDEN, /* anyone may Get, but the key reads as 0 */
	AGENT_KEY_PRIVATE, /* from here up, a Get needs the key as well */
};

/* A management key with its lease, as M_Key, B_Key and CC_Key are. */
struct agent_key {
	u64 value; /* 0 checks nothing */
	u64 lease_end; /* 0 while the lease does not run */
	u16 lease; /* seconds; 0 is endless */
	u16 violations;
	u8 protection;
};

/* An end port. */
struct agent_port {
	struct agent_key mkey;
	struct agent_port_state *state;
	u32 capabilities; /* those that the owner has set */
	u16 pkey_violations;
	u16 qkey_violations;
};

/* One request on its way through an agent. */
struct agent_call {
	struct agent_node *node;
	const struct agent_class *class;
	const struct agent_request *request;
	struct iba_mad *reply;
	const void *in; /* the request's attribute */
	void *out; /* the reply's, zeroed */
	void *data; /* the agent's own, for its @attributes and @send */
	u32 modifier;
	u16 attribute;
	u8 port; /* the end port that the request is for */
	bool hide_key;
};

/* A handler returns 0, a MAD status, a negative errno, or this: no reply. */
#define AGENT_NO_REPLY 0x10000

/* A Set is answered by calling @set and then, even if that failed, @get. */
struct agent_attribute {
	u16 id;
	int (*get)(struct agent_call *call);
	int (*set)(struct agent_call *call);
};

/* All functions are optional. */
struct agent_class {
	enum iba_agent agent;
	u8 mgmt_class;
	u8 version; /* 0 stands for 1 */
	/* With IBA_CPI_CAP_NOTICES, ClassPortInfo and Notice come for free. */
	u16 cap_mask;
	bool has_port_info; /* without that, a ClassPortInfo only to read */
	u32 cap_mask2;
	u32 port_capability; /* the bit that advertises it in PortInfo */
	size_t data_size;
	const struct agent_attribute *attributes; /* ends with an empty one */
	struct agent_attribute other; /* takes every id that nothing else has */
	const struct agent_class *next; /* a further class of this agent */

	/* Is this MAD for someone else, in spite of its class? */
	bool (*foreign)(const struct agent_call *call);
	/* Checks the key. False drops the MAD. */
	bool (*admit)(struct agent_call *call);
	/* Handles a Send, whose reply is one too. Without memory, data is NULL. */
	int (*send)(struct agent_call *call);
	/* Called only with @data_size. Returns the next deadline. */
	u64 (*run)(struct agent_node *node, u8 port, void *data, u64 now);
	void (*event)(struct agent_node *node, const struct agent_event *event);
};

extern const struct agent_class agent_sma;
extern const struct agent_class agent_pma;
extern const struct agent_class agent_bma;
extern const struct agent_class agent_cca;

static inline u8 agent_class_version(const struct agent_class *class)
{
	return class->version ?: 1;
}

/* The class in which an agent issues its notices. NULL if it does not run. */
const struct agent_class *agent_class_of(const struct agent_node *node,
					 enum iba_agent agent);
/* NULL unless the node runs an agent of that class. */
const struct agent_class *agent_find_class(const struct agent_node *node,
					   u8 mgmt_class);

static inline bool agent_is_switch(const struct agent_node *node)
{
	return node->type == IBA_NODE_SWITCH;
}

static inline bool agent_has_port(const struct agent_node *node, u32 port)
{
	return port <= node->nr_ports && (port || agent_is_switch(node));
}

/* The end port that manages @port. */
static inline u8 agent_end_port(const struct agent_node *node, u8 port)
{
	return agent_is_switch(node) ? 0 : port;
}

static inline struct agent_port *agent_port(const struct agent_node *node,
					    u8 port)
{
	return &node->ports[agent_is_switch(node) ? 0 : port - 1];
}

/* A switch has one end port, and any other node as many as it has ports. */
static inline unsigned int agent_first_end_port(const struct agent_node *node)
{
	return agent_end_port(node, 1);
}

static inline unsigned int agent_last_end_port(const struct agent_node *node)
{
	return agent_end_port(node, node->nr_ports);
}

/*
 * The architecture reserves port number 255, and opensm hangs on a node that
 * claims to have so many. So to a manager a CA's port 255 is port 1 of a second
 * node in the same system, whose node GUID is the port's GUID.
 */
#define AGENT_ANNEX_PORT 255

/* The number by which a manager knows @port. */
static inline u8 agent_public_port(u8 port)
{
	return port == AGENT_ANNEX_PORT ? 1 : port;
}

/* Ports @first to @last. */
struct agent_ports {
	unsigned int first;
	unsigned int last;
};

/* The physical ports of the node that the sender of a request sees. */
struct agent_ports agent_visible_ports(const struct agent_call *call);
/* The port that a request means by @number, 0 being its own; or -EINVAL. */
int agent_named_port(const struct agent_call *call, u32 number);

/* Allocates, and returns NULL if it cannot. */
struct agent_state *agent_state(struct agent_node *node, u8 port,
				enum iba_agent agent);
/* This one does not, and returns NULL until that one has. */
struct agent_state *agent_peek(const struct agent_node *node, u8 port,
			       enum iba_agent agent);

/* These return 0 if the hardware does not answer. */
static inline u16 agent_lid(struct agent_node *node, u8 port)
{
	struct iba_port_status status;
	struct iba_port_config config;

	if (node->ops->get_port(node, agent_end_port(node, port), &status,
				&config))
		return 0;
	return config.lid;
}

u64 agent_port_guid(struct agent_node *node, u8 port);

static inline void agent_count(u16 *counter, u32 n)
{
	*counter = min_t(u32, *counter + n, U16_MAX);
}

/* key.c */

/* A denial is counted and starts the lease; the right key stops it. */
bool agent_key_admits(struct agent_key *key, struct agent_call *call);
void agent_key_set(struct agent_key *key, u64 value, u8 protection, u16 lease);
/* Ends a lease that has run out. Returns when the lease ends. */
u64 agent_key_run(struct agent_key *key, u64 now);

/*
 * For an agent whose data is a struct agent_key. A violation raises @trap, in
 * whose details the attribute modifier is at offset @modifier_at.
 */
bool agent_admit_by_key(struct agent_call *call, u16 trap, size_t modifier_at);
u64 agent_run_key(struct agent_node *node, u8 port, void *key, u64 now);
int agent_get_key_info(struct agent_call *call);
int agent_set_key_info(struct agent_call *call);

/* notice.c */

static inline struct iba_notice agent_generic_notice(u8 type, u16 trap)
{
	return (struct iba_notice){
		.generic_type = IBA_NOTICE_GENERIC | type,
		.trap_number = cpu_to_be16(trap),
	};
}

/* Sends @notice as a trap, or else queues it. The issuer is filled in. */
static inline void agent_notify(struct agent_node *node, u8 port,
				enum iba_agent agent,
				const struct iba_notice *notice)
{
	node->notify(node, port, agent, notice);
}

void agent_issue(struct agent_node *node, u8 port, enum iba_agent agent,
		 const struct iba_notice *notice);
int agent_get_notice(struct agent_call *call);
int agent_set_notice(struct agent_call *call);
int agent_get_class_port_info(struct agent_call *call);
int agent_set_class_port_info(struct agent_call *call);
/* Returns whether the TrapRepress matched a trap. */
bool agent_repress(struct agent_call *call);
u64 agent_run_traps(struct agent_node *node, u8 port, u64 now);
/* Something that a waiting trap depends on has changed. */
void agent_review_traps(struct agent_node *node, u8 port);
void agent_free_notices(struct agent_notice *list);

#endif /* AGENTS_CLASS_H */
