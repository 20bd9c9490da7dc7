/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A fabric on a simulated clock, set up as a subnet manager would. */
#ifndef UNIT_BED_H
#define UNIT_BED_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "fabric/fault.h"
#include "network/switch.h"

#define BED_QP 0x123
#define BED_LOG 256

/* Sits behind a node's agents, and notes what reaches it. */
struct probe {
	struct node_client client;
	struct node *node;
	struct task task;

	unsigned int packets;
	u32 psns[BED_LOG]; /* of the first packets */
	u8 vls[BED_LOG];
	struct packet last; /* its payload is in @payload */
	u8 payload[IBA_MAX_MTU];

	unsigned int mads;
	struct iba_mad mad;
	struct node_envelope envelope;

	unsigned int events[AGENT_NR_EVENTS];
	struct agent_event event;

	/* A stream that is sent as fast as the port takes it. */
	struct net_path stream;
	unsigned int to_send;
	u32 next_psn;
};

struct bed {
	struct sched sched;
	struct fabric *fabric;
	struct probe *probes; /* by the nodes' first indices */
	u32 nr_probes;
	void (*before_teardown)(void); /* optional */
};

/* Switches s0 to s3: port 1 has the host hN, and port 2 leads to the next. */
extern const char bed_ring[];

/* One for the test that is running. */
extern struct bed bed;

/* From a shape or a file's text. @config may be NULL, and needs no sched. */
void bed_build(const char *topology, const struct fabric_config *config);
/* The same, then LIDs from 1 in the nodes' order, routes, and Active ports. */
void bed_start(const char *topology, const struct fabric_config *config);
/* Routes by shortest paths over the links that are up, and activates them. */
void bed_manage(void);
int bed_teardown(void **state);

#define BED_TEST(function) cmocka_unit_test_teardown(function, bed_teardown)

/* Lets time pass. */
void bed_run(u64 ns);

struct node *bed_node(const char *name);
struct link_port *bed_port(const char *name);
struct net_port *bed_end(const char *name);
struct probe *bed_probe(const char *name);
u64 bed_counter(const char *port, enum iba_counter counter);
u64 bed_drops(enum link_drop reason);

/* Changes one field of a port's settings. */
#define bed_set(name, field, value) \
	(bed_port(name)->config.field = (value), bed_apply(bed_port(name)))
void bed_apply(struct link_port *port);

void bed_write(const char *node, enum iba_table table, u8 port, u16 block,
	       const void *data, size_t len);
void bed_route(const char *name, u16 lid, u8 port);
struct fault *bed_fault(const char *port, struct fault_spec spec);

/* An RC send with @len bytes that count up from the PSN. */
void bed_send_on(const char *from, const struct net_path *path, u16 pkey,
		 size_t len);
void bed_send(const char *from, const char *to, size_t len);
/* Starts a stream of full packets. */
void bed_stream(const char *from, const char *to, u8 sl, unsigned int packets);

#endif /* UNIT_BED_H */
