/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Stands in for ibsim: programs that run under its preload library send and
 * receive MADs at any node of the fabric, behind that node's agents.
 */
#ifndef IBSIM_SERVER_H
#define IBSIM_SERVER_H

#include <sys/socket.h>
#include <sys/un.h>

#include "base/rate_limit.h"
#include "fabric/fabric.h"
#include "ibsim/protocol.h"
#include "os/loop.h"

#define SIM_MAX_CLIENTS 4096
/* At most this many refusals are logged in so many seconds. */
#define SIM_LOG_BURST 20
#define SIM_LOG_SECONDS 10
#define SIM_RECENT_TIDS 256

struct sim_address {
	struct sockaddr_un addr;
	socklen_t len;
};

struct sim_client {
	struct sim_server *server;
	struct node *node;
	struct node_client member;
	struct sim_address control; /* the only one that speaks for it */
	struct loop_watch data;
	struct loop_watch process; /* a pidfd, or -1 */
	pid_t pid;
	u16 id;
	u8 port; /* the end port */
	bool is_sm;

	/* The rest is for relay.c. */
	u64 classes[4]; /* a bit for each class that it has sent */
	u8 serves; /* a class that it waits for without sending, or 0 */
	bool blocked; /* its socket is full */
	bool warned_of_rmpp;
	struct list requests;
	u32 nr_requests;
	struct sim_datagram *outbox;
	u32 outbox_head;
	u32 outbox_tail;
	u32 outbox_size;
	struct task flush;
	u64 recent_tids[SIM_RECENT_TIDS];
};

struct sim_server {
	/* The caller fills these in, and zeroes the rest. */
	struct loop *loop;
	struct fabric *fabric;
	void (*warn)(const char *fmt, ...) __printf(1, 2);
	bool verbose; /* also warn of clients that come and go */

	const char *name;
	struct loop_watch control;
	struct rate_limit refusals;
	struct sim_client *clients[SIM_MAX_CLIENTS]; /* by ID */
};

/* If the name is taken: -EUSERS by another user, and else -EADDRINUSE. */
int sim_listen(struct sim_server *server);
void sim_close(struct sim_server *server);
void sim_disconnect(struct sim_client *client);

/*
 * Makes @node lose @percent of the requests to it that enter at @port, or with
 * an @attribute other than 0, of those for that. Returns 0 or -ENOMEM.
 */
int sim_set_loss(struct sim_server *server, struct node *node, u8 port,
		 u8 percent, u16 attribute);

/* Between server.c and relay.c. */
void sim_relay_init(struct sim_client *client);
void sim_relay_cleanup(struct sim_client *client);
bool sim_relay_mad(struct node_client *member,
		   const struct node_envelope *envelope,
		   const struct iba_mad *mad);

#endif /* IBSIM_SERVER_H */
