/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A running fabric: its nodes, the cables between them, and their names. */
#ifndef FABRIC_FABRIC_H
#define FABRIC_FABRIC_H

#include "base/rng.h"
#include "topology/topology.h"
#include "nodes/node.h"
#include "why/record.h"

struct fabric_config {
	struct sched *sched;
	u64 seed; /* of the faults that bring none of their own */
	bool timed; /* every packet takes the time that it would on hardware */
	double pace; /* or all but SMPs take that time, divided by this */
	bool always_crc;
	bool sanitize;
	bool keep_lids; /* ports start with the LIDs that the topology has */
};

/* See fabric/trigger.h. */
struct triggers {
	struct list armed;
	struct list due;
	struct list kept; /* packets, in their order */
	struct task task;
};

struct fabric {
	struct link_env env;
	struct rng rng;
	/* In the topology's order. Removing a node closes the gap. */
	struct node **nodes;
	u32 nr_nodes;
	/* The CAs that have a host, weft_0 first. NULL where one has left. */
	struct node **attached;
	u32 nr_attached;

	struct list faults;
	struct list taps;
	struct triggers triggers;
	u32 last_fault_id;
	struct route *routes; /* what the routers have looked up */
	struct split *split; /* if other processes run some of the nodes */
	struct why_log why;

	char error[256]; /* why the last call failed, as a line for the user */
};

/*
 * Builds a fabric whose links are up, or returns NULL for lack of memory.
 * Attached CAs wait for their cards, without power. Nothing refers to @topo
 * afterwards.
 */
struct fabric *fabric_create(const struct topology *topo,
			     const struct fabric_config *config);
/* Cards must have been taken out of their nodes. */
void fabric_destroy(struct fabric *fabric);

static inline struct fabric *link_fabric(const struct link_port *link)
{
	return container_of(link->env, struct fabric, env);
}

/* The best rate that both ports support. */
static inline struct topo_rate fabric_full_rate(const struct link_port *port,
						const struct link_port *peer)
{
	const struct iba_port_status *a = &port->status, *b = &peer->status;

	return (struct topo_rate){
		link_best_width(a->widths_supported & b->widths_supported),
		link_best_speed(a->speeds_supported & b->speeds_supported),
	};
}

/* The N of a node's weft_N, or -ENOENT. */
int fabric_attached_index(const struct fabric *fabric, const struct node *node);

/* What follows leaves a line in @fabric->error when it fails. */

/* Adds a node without cables, or returns NULL. */
struct node *fabric_add_node(struct fabric *fabric,
			     const struct topo_node *spec);
int fabric_remove_node(struct fabric *fabric, struct node *node);

/* Gives a CA the first free name weft_N, and returns N. */
int fabric_attach(struct fabric *fabric, struct node *node);
void fabric_detach(struct fabric *fabric, struct node *node);

/* A part of @rate that is 0 is the best that both ports support. */
int fabric_add_cable(struct fabric *fabric, struct link_port *a,
		     struct link_port *b, struct topo_rate rate);
int fabric_remove_cable(struct fabric *fabric, struct link_port *port);
/* Fails unless the port has a cable, with an end in this process. */
int fabric_check_cable(struct fabric *fabric, const struct link_port *port);
/* Fails unless this process runs the node. */
int fabric_check_own(struct fabric *fabric, const struct node *node);

/* By weft_N, description, the topology's id, node or port GUID, or LID. */
struct node *fabric_find_node(struct fabric *fabric, const char *name);

/* By NODE:PORT. NODE alone will do if it has one port, or names a CA's port. */
struct link_port *fabric_find_port(struct fabric *fabric, const char *name);

/* Sets @fabric->error, and returns @err. */
__printf(3, 4) int fabric_fail(struct fabric *fabric, int err,
			       const char *format, ...);

#define FABRIC_NAME_SIZE (IBA_DESCRIPTION_SIZE + sizeof(":255"))

/* These write a name for people to @name, and return it. */
char *fabric_node_name(const struct fabric *fabric, const struct node *node,
		       char name[FABRIC_NAME_SIZE]);
char *fabric_port_name(const struct fabric *fabric,
		       const struct link_port *port,
		       char name[FABRIC_NAME_SIZE]);

#endif /* FABRIC_FABRIC_H */
