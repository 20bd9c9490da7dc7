// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The simulator's control socket: clients come, learn their port, and go. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/pidfd.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "ibsim/server.h"
#include "os/socket_owner.h"

#define NO_NUMBER (-1L)

/* Any user can be refused, and must not be able to fill the log that way. */
static int refuse(struct sim_server *server, pid_t pid, int err,
		  const char *what, const char *why)
{
	if (rate_limit_allows(&server->refusals, server->loop->sched.now,
			      SIM_LOG_BURST, SIM_LOG_SECONDS * NSEC_PER_SEC))
		server->warn("refused pid %d: %s%s", pid, what, why);
	return err;
}

/* The name's NUL is part of the address. */
static int make_address(const struct sim_server *server, const char *kind,
			long number, struct sim_address *address)
{
	size_t room = sizeof(address->addr.sun_path) - 1;
	char *name = address->addr.sun_path + 1;
	size_t len;

	address->addr = (struct sockaddr_un){ .sun_family = AF_UNIX };
	len = snprintf(name, room, "%s:%s", server->name, kind);
	if (len < room && number != NO_NUMBER)
		len += snprintf(name + len, room - len, "%ld", number);
	address->len = offsetof(struct sockaddr_un, sun_path) + 1 + len + 1;
	return len < room ? 0 : -ENAMETOOLONG;
}

static int open_socket(struct sim_server *server, const char *kind, long number,
		       struct loop_watch *watch)
{
	int credentials = watch == &server->control;
	struct sim_address address;
	int err = make_address(server, kind, number, &address);

	if (err)
		return err;
	watch->fd =
		socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	/* Before the name is there: a client may be waiting for it. */
	if (watch->fd < 0 ||
	    setsockopt(watch->fd, SOL_SOCKET, SO_PASSCRED, &credentials,
		       sizeof(credentials)) ||
	    bind(watch->fd, (struct sockaddr *)&address.addr, address.len))
		return -errno;
	return loop_add(server->loop, watch, EPOLLIN);
}

/* A port is an SM's as long as any of its clients is one. */
static void update_sm_bit(const struct sim_client *client)
{
	struct sim_client *const *clients = client->server->clients;
	u32 set = 0;

	for (unsigned int id = 0; id < SIM_MAX_CLIENTS; id++)
		if (clients[id] && clients[id]->is_sm &&
		    clients[id]->node == client->node &&
		    clients[id]->port == client->port)
			set = IBA_CAP_SM;
	agent_change_capabilities(&client->node->agent, client->port, set,
				  set ^ IBA_CAP_SM);
}

static void free_client(struct sim_client *client)
{
	struct sim_server *server = client->server;

	server->clients[client->id] = NULL;
	sim_relay_cleanup(client);
	loop_close(server->loop, &client->data);
	loop_close(server->loop, &client->process);
	free(client);
}

void sim_disconnect(struct sim_client *client)
{
	if (client->server->verbose)
		client->server->warn("client %u (pid %d) has left", client->id,
				     client->pid);
	if (client->is_sm) {
		client->is_sm = false;
		update_sm_bit(client);
	}
	node_remove_client(&client->member);
	free_client(client);
}

/* A program that is killed does not say goodbye. */
static void process_ended(struct loop_watch *watch, u32 events)
{
	sim_disconnect(container_of(watch, struct sim_client, process));
}

static void node_rebooted(struct node_client *member)
{
	update_sm_bit(container_of(member, struct sim_client, member));
}

static void node_gone(struct node_client *member)
{
	free_client(container_of(member, struct sim_client, member));
}

static const struct node_client_ops member_ops = {
	.mad = sim_relay_mad,
	.reboot = node_rebooted,
	.gone = node_gone,
};

static u8 first_cabled_port(const struct node *node)
{
	for (unsigned int port = 1; port <= node->agent.nr_ports; port++)
		if (node_link(node, port)->peer)
			return port;
	return 1;
}

static struct node *first_own_node(const struct fabric *fabric)
{
	for (u32 i = 0; i < fabric->nr_nodes; i++)
		if (!node_is_shadow(fabric->nodes[i]))
			return fabric->nodes[i];
	return NULL;
}

/* $SIM_HOST is a NODE or a NODE:PORT. Without it, the first node will do. */
static struct node *find_seat(struct fabric *fabric, const char *name, u8 *port)
{
	struct link_port *link = *name ? fabric_find_port(fabric, name) : NULL;
	struct node *node;

	if (link)
		node = link_node(link);
	else if (*name)
		node = fabric_find_node(fabric, name);
	else
		node = first_own_node(fabric);

	if (node && fabric_check_own(fabric, node))
		return NULL;
	if (node && !node_is_switch(node))
		*port = link ? link->number : first_cabled_port(node);
	return node;
}

/* An ID is part of a socket's name, which anybody may have taken. */
static int take_id(struct sim_client *client)
{
	struct sim_server *server = client->server;

	for (unsigned int id = 0; id < SIM_MAX_CLIENTS; id++) {
		int err;

		if (server->clients[id])
			continue;
		client->id = id;
		err = open_socket(server, "out", id, &client->data);
		if (err != -EADDRINUSE)
			return err;
		close(client->data.fd);
		client->data.fd = -1;
	}
	return -ENOSPC;
}

static int open_client(struct sim_client *client, u32 socket_number)
{
	struct sim_server *server = client->server;
	struct sim_address peer = {};
	int err;

	err = take_id(client) ?:
				make_address(server, "in", socket_number, &peer);
	if (err)
		return err;
	if (connect(client->data.fd, (struct sockaddr *)&peer.addr, peer.len))
		return -errno;
	/* Until now anybody could send here, and the client has not begun to. */
	while (recv(client->data.fd, NULL, 0, 0) >= 0)
		;
	/* Without this, the client goes when a send to it fails. */
	client->process.fd = pidfd_open(client->pid, 0);
	if (client->process.fd < 0)
		return 0;
	return loop_add(server->loop, &client->process, EPOLLIN);
}

static int connect_client(struct sim_server *server, struct sim_connect *info,
			  const struct sim_address *from, pid_t pid)
{
	struct fabric *fabric = server->fabric;
	struct sim_client *client;
	struct node *node;
	u8 port = 0;
	int err;

	info->node[sizeof(info->node) - 1] = '\0';
	node = find_seat(fabric, info->node, &port);
	if (!node)
		return refuse(server, pid, -ENOENT,
			      "SIM_HOST: ", fabric->error);
	client = calloc(1, sizeof(*client));
	if (!client)
		return refuse(server, pid, -ENOMEM, "", "out of memory");
	client->server = server;
	client->node = node;
	client->port = port;
	client->pid = pid;
	client->control = *from;
	client->member.ops = &member_ops;
	client->data.fd = -1;
	client->process = (struct loop_watch){ -1, process_ended };
	sim_relay_init(client);

	err = open_client(client, info->id);
	if (err) {
		free_client(client);
		return refuse(server, pid, err, "",
			      err == -ENOSPC ? "no room for another client" :
					       strerror(-err));
	}
	server->clients[client->id] = client;
	node_add_client(node, &client->member);
	if (server->verbose)
		server->warn("client %u (pid %d) is at \"%s\"[%u]", client->id,
			     pid, node->id, port);

	info->id = client->id;
	/* The library complains if a name that it gave comes back changed. */
	if (!info->node[0])
		snprintf(info->node, sizeof(info->node), "%s", node->id);
	return 0;
}

/* Reads an attribute as the node's own software would, silent agent or not. */
static int get_attribute(struct sim_client *client, u16 attribute, u8 *data)
{
	struct agent_node *agent = &client->node->agent;
	struct iba_mad reply,
		mad = { .hdr = {
				.base_version = IBA_MAD_BASE_VERSION,
				.mgmt_class = IBA_CLASS_SUBNET,
				.class_version = 1,
				.method = IBA_METHOD_GET,
				.attr_id = cpu_to_be16(attribute),
			} };
	struct agent_request request = {
		.mad = &mad,
		.length = sizeof(mad),
		.now = client->server->loop->sched.now,
		.port = client->port,
		.trusted = true,
	};
	u8 silenced = agent->silenced;
	enum agent_verdict verdict;

	agent->silenced = 0;
	verdict = agent_process(agent, &request, &reply);
	agent->silenced = silenced;
	if (verdict != AGENT_REPLY || reply.hdr.status)
		return -EIO;
	memcpy(data, reply.data, SIM_CONTROL_DATA);
	return 0;
}

/*
 * The library takes its port's GUID to be the node's plus the port number,
 * which does not hold for many CAs. opensm cannot start with a wrong port GUID,
 * and has no use for this node GUID.
 */
static int get_node_info(struct sim_client *client, u8 *data)
{
	struct iba_node_info *info = (struct iba_node_info *)data;
	int err = get_attribute(client, IBA_ATTR_NODE_INFO, data);

	info->node_guid =
		cpu_to_be64(be64_to_cpu(info->port_guid) - client->port);
	return err;
}

static int serve_client(struct sim_client *client, struct sim_control *message)
{
	const struct agent_node *agent = &client->node->agent;

	switch (message->type) {
	case SIM_CONTROL_DISCONNECT:
		sim_disconnect(client);
		return 0;
	case SIM_CONTROL_GET_VENDOR:
		message->vendor = (struct sim_vendor){ agent->vendor_id,
						       agent->device_id,
						       agent->revision, 1 };
		return 0;
	case SIM_CONTROL_GET_NODE_INFO:
		return get_node_info(client, message->data);
	case SIM_CONTROL_GET_PORT_INFO:
		return get_attribute(client, IBA_ATTR_PORT_INFO, message->data);
	case SIM_CONTROL_GET_PKEYS:
		return get_attribute(client, IBA_ATTR_PKEY_TABLE,
				     message->data);
	case SIM_CONTROL_SET_SM:
		client->is_sm = message->is_sm;
		update_sm_bit(client);
		return 0;
	default:
		return -EOPNOTSUPP;
	}
}

static int serve(struct sim_server *server, struct sim_control *message,
		 const struct sim_address *from, const struct ucred *sender)
{
	struct sim_client *client;

	/* An abstract socket has no file mode to keep others out. */
	if (sender->uid && sender->uid != geteuid())
		return refuse(server, sender->pid, -EPERM, "",
			      "it belongs to another user");
	if (message->type == SIM_CONTROL_CONNECT)
		return connect_client(server, &message->connect, from,
				      sender->pid);

	client = message->client < SIM_MAX_CLIENTS ?
			 server->clients[message->client] :
			 NULL;
	if (!client || client->control.len != from->len ||
	    memcmp(&client->control.addr, &from->addr, from->len) != 0)
		return -ENOTCONN;
	return serve_client(client, message);
}

static void control_ready(struct loop_watch *watch, u32 events)
{
	struct sim_server *server =
		container_of(watch, struct sim_server, control);
	char room[CMSG_SPACE(sizeof(struct ucred))] __aligned(8);
	struct sim_control message;
	struct sim_address from;
	struct iovec iov = { &message, sizeof(message) };
	struct msghdr header = {
		.msg_name = &from.addr,
		.msg_namelen = sizeof(from.addr),
		.msg_iov = &iov,
		.msg_iovlen = 1,
		.msg_control = room,
		.msg_controllen = sizeof(room),
	};
	struct cmsghdr *cmsg;
	struct ucred sender;

	if (recvmsg(watch->fd, &header, MSG_TRUNC) != sizeof(message) ||
	    message.magic != SIM_MAGIC)
		return;
	cmsg = CMSG_FIRSTHDR(&header);
	if (!cmsg || cmsg->cmsg_type != SCM_CREDENTIALS)
		return;
	memcpy(&sender, CMSG_DATA(cmsg), sizeof(sender));
	from.len = header.msg_namelen;

	if (serve(server, &message, &from, &sender))
		message.type = SIM_CONTROL_ERROR;
	sendto(watch->fd, &message, sizeof(message), 0,
	       (struct sockaddr *)&from.addr, from.len);
}

/* The library asks nobody's user, so its programs would talk to that one. */
static bool name_is_a_strangers(const struct sim_server *server)
{
	int kernel = socket_owner_open();
	struct sim_address address;
	uid_t user;
	int err;

	if (kernel < 0)
		return false;
	err = make_address(server, "ctl", NO_NUMBER, &address) ?:
		      socket_owner_of_name(kernel, &address.addr, address.len,
					   &user);
	close(kernel);
	return !err && user != geteuid();
}

int sim_listen(struct sim_server *server)
{
	struct rlimit files;
	int err;

	/* Each client takes two descriptors. */
	if (!getrlimit(RLIMIT_NOFILE, &files)) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
	server->name = getenv(SIM_NAME_ENV) ?: SIM_DEFAULT_NAME;
	server->control = (struct loop_watch){ -1, control_ready };

	err = open_socket(server, "ctl", NO_NUMBER, &server->control);
	if (err)
		loop_close(server->loop, &server->control);
	return err == -EADDRINUSE && name_is_a_strangers(server) ? -EUSERS :
								   err;
}

void sim_close(struct sim_server *server)
{
	for (unsigned int id = 0; id < SIM_MAX_CLIENTS; id++)
		if (server->clients[id])
			sim_disconnect(server->clients[id]);
	loop_close(server->loop, &server->control);
}
