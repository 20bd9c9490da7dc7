// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The fabric's end of the control socket. It never blocks, and holds one
 * request and one answer for each client at most.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "control/control.h"
#include "os/fd_passing.h"
#include "os/listener.h"

#define CONTROL_READ_SIZE 4096UL

struct control_server {
	struct loop *loop;
	struct fabric *fabric;
	struct daemon *daemon;
	struct listener listener;
	struct list clients; /* the one that was heard from last is last */
	unsigned int nr_clients;
};

struct control_client {
	struct list node;
	struct control_server *server;
	struct loop_watch watch;
	int passed_fd;
	char *in;
	size_t in_len;
	size_t in_size;
	size_t in_searched; /* so many bytes are known to hold no newline */
	char *out; /* while there is one, nothing is read */
	size_t out_len;
	size_t out_sent;
	const void *held_for; /* what @out waits for, or NULL */
};

static void client_set_fd(struct control_client *client, int fd)
{
	if (client->passed_fd >= 0)
		close(client->passed_fd);
	client->passed_fd = fd;
}

static void client_drop(struct control_client *client)
{
	loop_close(client->server->loop, &client->watch);
	client_set_fd(client, -1);
	list_del(&client->node);
	client->server->nr_clients--;
	free(client->in);
	free(client->out);
	free(client);
}

static int client_make_room(struct control_client *client)
{
	size_t size = max(2 * client->in_size, CONTROL_READ_SIZE);
	char *in;

	if (client->in_len < client->in_size)
		return 0;
	if (size > CONTROL_MAX_REQUEST)
		return -EMSGSIZE;
	in = realloc(client->in, size);
	if (!in)
		return -ENOMEM;
	client->in = in;
	client->in_size = size;
	return 0;
}

static int client_receive(struct control_client *client)
{
	struct received_fds passed = {};
	int err = client_make_room(client);
	ssize_t len;

	if (err)
		return err;
	len = receive_with_fds(client->watch.fd, client->in + client->in_len,
			       client->in_size - client->in_len, 0, &passed);
	if (len < 0)
		return (int)len;
	client->in_len += len;

	if (passed.count) {
		client_set_fd(client, passed.fds[0]);
		passed.fds[0] = -1;
	}
	close_received_fds(&passed);
	return 0;
}

/* The length of the first whole line, with its newline; 0 if there is none. */
static size_t client_line(struct control_client *client)
{
	char *end = NULL;

	if (client->in_searched < client->in_len)
		end = memchr(client->in + client->in_searched, '\n',
			     client->in_len - client->in_searched);
	if (end)
		return end + 1 - client->in;
	client->in_searched = client->in_len;
	return 0;
}

/* Takes @line. */
static int client_set_answer(struct control_client *client, char *line)
{
	free(client->out);
	client->out = line;
	if (!line)
		return -ENOMEM;
	client->out_len = strlen(line) + 1;
	line[client->out_len - 1] = '\n';
	client->out_sent = 0;
	return 0;
}

static int client_answer(struct control_client *client, size_t len)
{
	struct control_request req = { client->server->fabric,
				       client->server->daemon,
				       .fd = client->passed_fd };
	char *line = control_serve(&req, client->in, len);

	client->passed_fd = req.fd;
	client_set_fd(client, -1);
	client->held_for = req.held_for;

	client->in_len -= len;
	client->in_searched = 0;
	memmove(client->in, client->in + len, client->in_len);
	return client_set_answer(client, line);
}

static int client_send(struct control_client *client)
{
	ssize_t len = send(client->watch.fd, client->out + client->out_sent,
			   client->out_len - client->out_sent, MSG_NOSIGNAL);

	if (len < 0)
		return -errno;
	client->out_sent += len;
	if (client->out_sent == client->out_len) {
		free(client->out);
		client->out = NULL;
	}
	return 0;
}

/* Serves one request at most, so that no client can hold up the loop. */
static void client_ready(struct loop_watch *watch, u32 events)
{
	struct control_client *client =
		container_of(watch, struct control_client, watch);
	struct control_server *server = client->server;
	/* One that waits has no other event than its end. */
	int err = client->held_for ? -ECONNRESET : 0;

	list_del(&client->node);
	list_add_tail(&client->node, &server->clients);

	if (!client->out && !client_line(client))
		err = client_receive(client);
	if (!err && !client->out && client_line(client))
		err = client_answer(client, client_line(client));
	if (!err && client->out && !client->held_for)
		err = client_send(client);

	events = client->out || client_line(client) ? EPOLLOUT : EPOLLIN;
	if ((err && err != -EAGAIN) ||
	    loop_modify(server->loop, watch, client->held_for ? 0 : events))
		client_drop(client);
}

void control_release(struct control_server *server, const void *token,
		     const char *error)
{
	struct control_client *client, *next;

	list_for_each_entry_safe(client, next, &server->clients, node) {
		if (client->held_for != token)
			continue;
		client->held_for = NULL;
		if ((error &&
		     client_set_answer(client, control_error_line(error))) ||
		    loop_modify(server->loop, &client->watch, EPOLLOUT))
			client_drop(client);
	}
}

static void server_drop_oldest(struct control_server *server)
{
	client_drop(list_first_entry(&server->clients, struct control_client,
				     node));
}

void control_adopt(struct control_server *server, int fd)
{
	struct control_client *client = calloc(1, sizeof(*client));

	if (!client || fcntl(fd, F_SETFL, O_NONBLOCK))
		goto refuse;
	client->server = server;
	client->passed_fd = -1;
	client->watch = (struct loop_watch){ .fd = fd, .fn = client_ready };
	if (loop_add(server->loop, &client->watch, EPOLLIN))
		goto refuse;

	list_add_tail(&client->node, &server->clients);
	/* Clients that say nothing must not keep `weft down` out. */
	if (++server->nr_clients > CONTROL_MAX_CLIENTS)
		server_drop_oldest(server);
	return;

refuse:
	free(client);
	close(fd);
}

static void server_accept(struct loop_watch *watch, u32 events __maybe_unused)
{
	struct control_server *server =
		container_of(watch, struct control_server, listener.watch);
	int fd = accept4(watch->fd, NULL, NULL, SOCK_CLOEXEC);

	if (fd >= 0 && control_peer_trusted(fd))
		control_adopt(server, fd);
	else if (fd >= 0)
		close(fd);
	else if (errno == EMFILE && server->nr_clients)
		server_drop_oldest(server);
}

int control_listen(struct loop *loop, struct fabric *fabric,
		   struct daemon *daemon, struct control_server **result)
{
	struct control_server *server = calloc(1, sizeof(*server));
	int err;

	if (!server)
		return -ENOMEM;
	server->loop = loop;
	server->fabric = fabric;
	server->daemon = daemon;
	list_init(&server->clients);
	server->listener.watch.fn = server_accept;

	err = control_address(&server->listener.addr);
	if (!err)
		err = listener_open(&server->listener, loop);
	if (err) {
		free(server);
		return err;
	}
	*result = server;
	return 0;
}

void control_close(struct control_server *server)
{
	struct control_client *client, *next;

	listener_close(&server->listener, server->loop);

	/* Last, since `weft down` takes this as the sign that all is free. */
	list_for_each_entry_safe(client, next, &server->clients, node)
		client_drop(client);
	free(server);
}
