/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The port that a manager or a client works from: MADs in and out on QP1, and
 * requests that are repeated until they are answered.
 */
#ifndef MANAGERS_PORT_H
#define MANAGERS_PORT_H

#include <iba/mad.h>

#include "base/rate_limit.h"
#include "base/sched.h"

#define MGR_TIMEOUT_MS 1000
#define MGR_TRIES 3

/* At most this many lines are logged in so many seconds. */
#define MGR_LOG_BURST 20
#define MGR_LOG_SECONDS 10

struct mgr_port;

struct mgr_address {
	u32 qp;
	u16 lid;
	u16 pkey;
	u8 sl;
};

struct mgr_port_ops {
	/*
	 * Sends a MAD, which may be lost. @timeout_ms is how long an answer is
	 * awaited, or 0. Nothing is received before this returns.
	 */
	int (*send)(struct mgr_port *port, const struct mgr_address *to,
		    const struct iba_mad *mad, u32 timeout_ms);
	/* Brings the port's addresses up to date. */
	void (*refresh)(struct mgr_port *port);
	void (*log)(struct mgr_port *port, const char *line);
};

struct mgr_port {
	const struct mgr_port_ops *ops;
	struct sched *sched;

	union iba_gid gid;
	u16 lid;
	u16 pkey; /* of the default partition */
	u16 sm_lid; /* 0 unless the port is Active */
	u8 sm_sl;

	/* Optional: takes each MAD that is not an answer. */
	void (*serve)(void *server, const struct mgr_address *from,
		      const struct iba_mad *mad);
	void *server;

	struct list requests;
	u32 next_tid;
	struct rate_limit log_limit;
	u32 unlogged;
};

/* @mad has at least IBA_MAD_SIZE bytes: a shorter answer is padded. */
struct mgr_answer {
	struct iba_mad *mad;
	size_t length;
	u16 status;
};

struct mgr_request {
	struct iba_mad mad;
	struct mgr_address to;
	/* @answer is NULL after the last try. May reuse or free @request. */
	void (*done)(struct mgr_request *request,
		     const struct mgr_answer *answer);

	struct mgr_port *port;
	struct list node;
	struct timer timer;
	u64 deadline; /* of this try */
	u32 timeout_ms;
	u32 tries; /* that are left */
};

/* @first_tid should differ from that of the port's previous user. */
void mgr_port_init(struct mgr_port *port, const struct mgr_port_ops *ops,
		   struct sched *sched, u32 first_tid);

/* @mad is as in struct mgr_answer. */
void mgr_port_receive(struct mgr_port *port, const struct mgr_address *from,
		      struct iba_mad *mad, size_t length);

/* Optional: tells that the time to await an answer to this MAD has run out. */
void mgr_port_expired(struct mgr_port *port, const struct iba_mad_hdr *hdr);

/* Sends @mad back with this method and status. */
void mgr_reply(struct mgr_port *port, const struct mgr_address *to,
	       struct iba_mad *mad, u8 method, u16 status);

__printf(2, 3) void mgr_log(struct mgr_port *port, const char *fmt, ...);

/* QP1 of the port that has @lid. */
struct mgr_address mgr_address_of(const struct mgr_port *port, u16 lid);

/* Zeroes @mad and fills its header in, with a new transaction id. */
void mgr_mad_init(struct mgr_port *port, struct iba_mad *mad, u8 mgmt_class,
		  u8 method, u16 attr_id);

/* Linux keeps the upper half of a transaction id for itself. */
static inline u32 mgr_tid(const struct iba_mad_hdr *hdr)
{
	return (u32)be64_to_cpu(hdr->tid);
}

void mgr_request_init(struct mgr_request *request, struct mgr_port *port,
		      void (*done)(struct mgr_request *request,
				   const struct mgr_answer *answer));

/* Sends request->mad to request->to. Sending it again keeps its id. */
void mgr_request_send(struct mgr_request *request, u32 timeout_ms, u32 tries);

/* From within @done: that answer does not count, so wait out the try. */
void mgr_request_resume(struct mgr_request *request);

/* Harmless for a request that is not under way. */
void mgr_request_cancel(struct mgr_request *request);

static inline void mgr_request_start(struct mgr_request *request)
{
	mgr_request_send(request, MGR_TIMEOUT_MS, MGR_TRIES);
}

static inline bool mgr_request_pending(const struct mgr_request *request)
{
	return list_linked(&request->node);
}

/* Why a request failed, in words. @answer may be NULL. */
const char *mgr_failure(const struct mgr_answer *answer);

#endif /* MANAGERS_PORT_H */
