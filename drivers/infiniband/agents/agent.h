/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The management agents of one node, as their owner sees them: the driver for a
 * host's HCA, the firmware for every other node.
 *
 * The agents keep keys, capabilities, traps and notices. Settings, tables and
 * counters belong to the hardware, and are reached through struct agent_ops.
 * Time comes in as an argument, in nanoseconds from any origin.
 *
 * The owner serialises all calls for one node. Only agent_event() may be called
 * from within an operation.
 *
 * Ports have their architected numbers: from 1, and 0 for a switch's own.
 */
#ifndef AGENTS_AGENT_H
#define AGENTS_AGENT_H

#include <iba/dm.h>
#include <iba/notice.h>
#include <iba/port.h>
#include <iba/smp.h>

#define AGENT_NEVER U64_MAX

/* For each class, on each end port. */
#define AGENT_TRAP_DEPTH 16
#define AGENT_NOTICE_DEPTH 32

struct agent_class;
struct agent_node;
struct agent_port;

/* The other end of a MAD. */
struct agent_address {
	union iba_gid gid; /* this and the last three count if @global */
	u32 qp;
	u32 qkey; /* only for sending */
	u16 lid;
	u16 pkey;
	u8 sl;
	bool global;
	u8 traffic_class;
	u8 hop_limit;
	u32 flow_label;
};

/*
 * The agents pass only ports, blocks and values that lie within the node's
 * stated capacities. An operation returns 0 or a negative errno: -EINVAL is
 * answered with "bad value", and any other with "busy".
 */
struct agent_ops {
	int (*get_port)(struct agent_node *node, u8 port,
			struct iba_port_status *status,
			struct iba_port_config *config);
	int (*set_port)(struct agent_node *node, u8 port,
			const struct iba_port_config *config);
	/*
	 * Either state may be "no change". Down sends a link that stays up back
	 * to Init. Polling retrains or enables the link; that, Sleep and
	 * Disabled should wait until the reply has left.
	 */
	int (*set_state)(struct agent_node *node, u8 port, u8 state,
			 u8 phys_state);

	/* @data has IBA_BLOCK_SIZE bytes, and is zeroed before a read. */
	int (*read_table)(struct agent_node *node, enum iba_table table,
			  u8 port, u16 block, void *data);
	int (*write_table)(struct agent_node *node, enum iba_table table,
			   u8 port, u16 block, const void *data);

	/* @count is at most IBA_COUNTER_BATCH. */
	int (*read_counters)(struct agent_node *node, u8 port,
			     enum iba_counter first, unsigned int count,
			     u64 *values);
	/* Bit n of @mask zeroes counter @first + n. */
	int (*clear_counters)(struct agent_node *node, u8 port,
			      enum iba_counter first, u32 mask);

	int (*get_module)(struct agent_node *node, struct iba_module *module);
	/* Stores the controls; the sensors in @module do not count. */
	int (*set_module)(struct agent_node *node,
			  const struct iba_module *module);

	/* Switches only. */
	void (*get_switch)(struct agent_node *node,
			   struct iba_switch_caps *caps,
			   struct iba_switch_config *config);
	void (*set_switch)(struct agent_node *node,
			   const struct iba_switch_config *config);

	/*
	 * Sends a LID-routed MAD from an end port, on QP0 if @to->qp is 0 and
	 * else on QP1. It may be lost. It must not reach this node's agents
	 * before the call returns.
	 */
	void (*send)(struct agent_node *node, u8 port,
		     const struct agent_address *to, const struct iba_mad *mad);

	/* Asks for a call of agent_run() soon, but not from within this one. */
	void (*wake)(struct agent_node *node);

	/* Optional: the SM asks the port's clients to register again. */
	void (*reregister)(struct agent_node *node, u8 port);
};

/* An I/O controller, for Device Management. */
struct agent_controller {
	struct iba_dm_ioc_profile profile;
	const struct iba_dm_service *services; /* profile.nr_services of them */
	/* Optional: tests the controller, and returns 0 if it is healthy. */
	u16 (*test)(const struct agent_controller *controller);
};

struct agent_io_unit {
	u16 change_id;
	u8 nr_slots;
	/* Slot 1 comes first. An empty slot is NULL. */
	const struct agent_controller *const *slots;
};

struct agent_node {
	/* The owner fills these in, and zeroes the rest, before agent_init(). */
	const struct agent_ops *ops;
	const struct agent_io_unit *io_unit; /* NULL is a unit without slots */
	/* By agent: the class of each in @agents, or NULL if there is none. */
	const struct agent_class *optional[IBA_NR_AGENTS];
	u64 guid;
	u64 system_guid;
	char description[IBA_DESCRIPTION_SIZE]; /* no NUL if it is full */
	u32 vendor_id;
	u32 revision;
	u32 capabilities; /* IBA_CAP_* beyond the agents' own, such as CM */
	u16 device_id;
	u16 pkey_entries; /* of each end port */
	u8 guid_entries;
	u8 type; /* enum iba_node_type */
	u8 nr_ports; /* not counting a switch's port 0 */
	u8 agents; /* the optional ones that run: BIT(IBA_AGENT_*) */
	bool hosted; /* software above may serve what the agents do not */

	/* These agents neither answer nor send. See agent_silence(). */
	u8 silenced;

	/* The rest is the agents' own. */
	bool port_state_change;
	bool led;
	u8 alarms;
	/*
	 * How an agent in another module calls the common code. Were it linked
	 * to that, it and the driver would keep each other loaded.
	 */
	void (*notify)(struct agent_node *node, u8 port, enum iba_agent agent,
		       const struct iba_notice *notice);
	u16 ignored_for; /* why the last MAD got no answer: a weft_reason, or 0 */
	struct agent_port *ports;
};

/* Returns 0 or -ENOMEM. No operation is called. */
int agent_init(struct agent_node *node);
/* Drops all that the agents keep. Calling agent_init() again is a reboot. */
void agent_cleanup(struct agent_node *node);
/* A reboot that cannot fail, and keeps the capabilities that the owner set. */
void agent_reset(struct agent_node *node);

enum agent_verdict {
	AGENT_PASS, /* not for the agents */
	AGENT_CONSUME, /* dealt with, or dropped */
	AGENT_REPLY, /* send the reply back to where the request came from */
};

struct agent_request {
	const struct iba_mad *mad;
	size_t length; /* a MAD that is cut short is dropped */
	struct agent_address from;
	u64 now;
	u8 port; /* where it entered the node, on a switch too */
	bool trusted; /* from the node itself: no key or silence stops it */
};

/* False if agent_process() is sure to pass this MAD. Needs no serialising. */
bool agent_wants(const struct agent_node *node, const struct iba_mad_hdr *hdr);

/*
 * Offers a MAD that has reached its destination. Stepping along a directed
 * route is the caller's job: the reply has the request's hop pointer and paths,
 * and the direction bit set. @reply must not overlap the request.
 *
 * Without a host, a Get or Set that no agent takes is answered "unsupported",
 * so offer the agents a MAD after any other service of the node.
 */
enum agent_verdict agent_process(struct agent_node *node,
				 const struct agent_request *request,
				 struct iba_mad *reply);

/*
 * Sends the traps that are due, and ends leases and samples. Returns when to
 * call it next, or AGENT_NEVER.
 */
u64 agent_run(struct agent_node *node, u64 now);

enum agent_event_type {
	/* The link came up (Init) or went down. Not for power-on. */
	AGENT_EVENT_LINK,
	/* The port went from Armed to Active by itself, on a data packet. */
	AGENT_EVENT_ACTIVE,
	AGENT_EVENT_LINK_INTEGRITY,
	AGENT_EVENT_BUFFER_OVERRUN,
	AGENT_EVENT_FLOW_WATCHDOG,
	/* With @violation. On a switch's external port, this is trap 259. */
	AGENT_EVENT_BAD_PKEY,
	AGENT_EVENT_BAD_QKEY,
	/* A sensor of the module changed. The port does not count. */
	AGENT_EVENT_MODULE,
	/* With @description, and @system_guid. The port does not count. */
	AGENT_EVENT_DESCRIPTION,
	AGENT_EVENT_SYSTEM_GUID,
	/* With @raise: issue this notice, whatever has happened. */
	AGENT_EVENT_NOTICE,
	AGENT_NR_EVENTS
};

/* The packet that had a bad key. What it lacks is zero. */
struct agent_violation {
	union iba_gid sgid;
	union iba_gid dgid;
	u32 key;
	u32 src_qp;
	u32 dest_qp;
	u16 slid;
	u16 dlid;
	u16 repeats; /* further packets that this event stands for */
	u8 sl;
};

struct agent_event {
	enum agent_event_type type;
	u8 port;
	union {
		struct agent_violation violation;
		char description[IBA_DESCRIPTION_SIZE];
		u64 system_guid;
		/*
		 * The agent fills in the issuer. If the producer is 0 it fills
		 * that in too, and in a vendor's notice the device id.
		 */
		struct {
			u8 mgmt_class;
			struct iba_notice notice;
		} raise;
	};
};

/*
 * Tells the agents what happened. Returns 0, -EINVAL for a port that the node
 * lacks, or -EOPNOTSUPP for a notice of a class whose agent does not run.
 */
int agent_event(struct agent_node *node, const struct agent_event *event);

/* Does the node run an agent that issues notices of this class? */
bool agent_has_notices(const struct agent_node *node, u8 mgmt_class);

/* Makes exactly the agents in @mask silent. */
void agent_silence(struct agent_node *node, u8 mask);

/* An end port's CapabilityMask. A change raises trap 144. */
u32 agent_capabilities(const struct agent_node *node, u8 port);
void agent_change_capabilities(struct agent_node *node, u8 port, u32 set,
			       u32 clear);

#define AGENT_CAPABILITIES2                                \
	(IBA_CAP2_WIDTH_2X | IBA_CAP2_HDR | IBA_CAP2_NDR | \
	 IBA_CAP2_EXTENDED_SPEEDS2 | IBA_CAP2_XDR)

struct agent_violation_counts {
	u16 mkey;
	u16 pkey;
	u16 qkey;
};

struct agent_violation_counts agent_violations(const struct agent_node *node,
					       u8 port);

#endif /* AGENTS_AGENT_H */
