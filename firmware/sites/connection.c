// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * One TCP connection, from the first call to its end as a site's trunk.
 *
 * Each step returns 0, -EAGAIN, or -EIO with a line in conn->why. Only advance()
 * and the timer end a connection, so it never goes from under the fabric.
 */
#include "sites/connection.h"

#include <netdb.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "os/socket_owner.h"

/* While a transfer is under way, a write waits for this much. */
#define BULK_BYTES (16UL << 10)
#define BATCH_BYTES (TRUNK_ENOUGH / 2)

static __printf(2, 3) int fail(struct connection *conn, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(conn->why, sizeof(conn->why), format, args);
	va_end(args);
	return -EIO;
}

/* For what a function of the stream has returned. */
static int stream_failed(struct connection *conn, ssize_t err)
{
	return err == -EAGAIN ? -EAGAIN : fail(conn, "%s", conn->stream.error);
}

/* Takes @fd over, in place of the one before. It may be a negative errno. */
static int watch_descriptor(struct connection *conn, int fd, u32 events)
{
	if (fd < 0)
		return fd;
	loop_close(conn->env->loop, &conn->watch);
	conn->watch.fd = fd;
	conn->events = events;
	return loop_add(conn->env->loop, &conn->watch, events);
}

void connection_end(struct connection *conn, const char *why)
{
	if (conn->stage == CONNECTION_OPEN)
		trunk_close(&conn->site->trunk);
	list_del(&conn->node);
	if (why)
		conn->env->ended(conn, why);
	task_cancel(&conn->task);
	timer_stop(&conn->env->loop->sched, &conn->tick);
	loop_del_poller(&conn->poller);
	stream_end(&conn->stream);
	loop_close(conn->env->loop, &conn->watch);
	free(conn);
}

static int dial(struct connection *conn, const struct lookup *found)
{
	const int on = 1;
	int fd, err;

	if (found->error)
		return fail(conn, "its name cannot be looked up: %s",
			    gai_strerror(found->error));
	conn->address = found->address;
	if (!conn->env->tls && !inet_is_loopback(&conn->address))
		return fail(conn, "it is not on loopback, which needs --key");

	fd = socket(conn->address.any.sa_family,
		    SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	err = watch_descriptor(conn, fd < 0 ? -errno : fd, EPOLLOUT);
	if (err)
		return fail(conn, "%s", strerror(-err));
	/* Our own port may be the one that a site here is about to want. */
	setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
	if (connect(fd, &conn->address.any, sizeof(conn->address)) &&
	    errno != EINPROGRESS)
		return fail(conn, "%s", strerror(errno));
	conn->stage = CONNECTION_CONNECT;
	return -EAGAIN;
}

static int finish_lookup(struct connection *conn)
{
	struct lookup found;

	if (conn->watch.fd < 0)
		found = lookup_literal(&conn->site->spec.address);
	else if (read(conn->watch.fd, &found, sizeof(found)) != sizeof(found))
		return fail(conn, "its name cannot be looked up");
	return dial(conn, &found);
}

static int finish_connect(struct connection *conn)
{
	socklen_t len = sizeof(int);
	int err;

	if (getsockopt(conn->watch.fd, SOL_SOCKET, SO_ERROR, &err, &len))
		err = errno;
	if (!err)
		err = -stream_start(&conn->stream, conn->watch.fd,
				    conn->env->tls, conn->caller);
	if (err)
		return fail(conn, "%s", strerror(err));
	conn->stage = CONNECTION_HANDSHAKE;
	return 0;
}

/* A new socket has room for that much. */
static bool say_hello(struct connection *conn)
{
	struct wire_hello hello;

	hello_write(conn->env->split, conn->site, &hello);
	return stream_write(&conn->stream, &hello, sizeof(hello)) ==
	       sizeof(hello);
}

static int shake_hands(struct connection *conn)
{
	int err = stream_handshake(&conn->stream);

	if (err == -EIO && !conn->caller) {
		/* All that a caller without TLS needs to see why it failed. */
		static const u8 alert[] = { 0x15, 3, 3, 0, 2, 2, 40 };

		send(conn->watch.fd, alert, sizeof(alert), MSG_NOSIGNAL);
	}
	if (err)
		return stream_failed(conn, err);
	if (conn->caller && !say_hello(conn))
		return fail(conn, "it closed the connection");
	conn->stage = CONNECTION_HELLO;
	return 0;
}

static void wake(void *owner)
{
	struct connection *conn = owner;

	task_post(&conn->env->loop->sched, &conn->task);
}

/* Only after a hello: until the other end is accepted, it is nobody's. */
static int check_user(struct connection *conn)
{
	uid_t user;
	int err =
		socket_owner_of_peer(conn->env->owners, conn->watch.fd, &user);

	if (err == -ENOENT)
		return fail(conn, "it closed the connection");
	if (err)
		return fail(
			conn,
			"its user cannot be checked (%s), so both need a --key",
			strerror(-err));
	if (user && user != conn->env->user)
		return fail(
			conn,
			"it belongs to another user (%u), so both need a --key",
			user);
	return 0;
}

static int hear_hello(struct connection *conn)
{
	ssize_t len = stream_read(&conn->stream,
				  (u8 *)&conn->hello + conn->hello_len,
				  sizeof(conn->hello) - conn->hello_len);
	int err;

	if (len < 0)
		return stream_failed(conn, len);
	conn->hello_len += len;
	err = hello_check(conn->env->split, &conn->hello, conn->hello_len,
			  &conn->site, conn->why);
	if (err == -EAGAIN)
		return 0;
	if (!conn->caller && !say_hello(conn) && !err)
		return fail(conn, "it closed the connection");
	if (err || (!conn->env->tls && check_user(conn)))
		return -EIO;

	if (trunk_open(&conn->site->trunk, wake, conn))
		return fail(conn, "%s", strerror(ENOMEM));
	conn->stage = CONNECTION_OPEN;
	conn->silent_ticks = 0;
	conn->unread = true;
	if (conn->env->loop->spin_ns)
		loop_add_poller(conn->env->loop, &conn->poller);
	conn->env->opened(conn);
	return 0;
}

static int receive(struct connection *conn)
{
	struct trunk *trunk = &conn->site->trunk;
	const struct loop *loop = conn->env->loop;
	u8 *room;
	size_t size = trunk_input(trunk, &room);
	ssize_t len = stream_read(&conn->stream, room, size);

	conn->unread = len > 0 && stream_has_more(&conn->stream);
	if (conn->unread)
		wake(conn);
	if (len < 0)
		return len == -EAGAIN ? 0 : stream_failed(conn, len);
	conn->silent_ticks = 0;
	conn->poll_until = loop->sched.now + loop->spin_ns;
	if (trunk_received(trunk, len))
		return fail(conn, "it broke the protocol: %s", trunk->error);
	return 0;
}

/* Whether another turn of the fabric is likely to add to these bytes. */
static bool is_gathering(struct connection *conn, size_t len)
{
	bool grown = len >= conn->gathered + BULK_BYTES;

	conn->gathered = grown && len < BATCH_BYTES && !conn->blocked ? len : 0;
	return conn->gathered;
}

static int transmit(struct connection *conn)
{
	struct trunk *trunk = &conn->site->trunk;
	const struct loop *loop = conn->env->loop;
	const u8 *data;
	size_t len = trunk_output(trunk, &data);
	ssize_t done;

	if (is_gathering(conn, len)) {
		wake(conn);
		return 0;
	}
	done = len ? stream_write(&conn->stream, data, len) : 0;
	if (done < 0 && done != -EAGAIN)
		return stream_failed(conn, done);
	conn->blocked = done != (ssize_t)len;
	if (done <= 0)
		return 0;
	conn->poll_until = loop->sched.now + loop->spin_ns;
	trunk_sent(trunk, done);
	if (!conn->blocked && trunk_output(trunk, &data))
		wake(conn);
	return 0;
}

static int carry(struct connection *conn, u32 events)
{
	int err = 0;

	if (events & ~EPOLLOUT || conn->unread ||
	    (events && conn->stream.wants_write))
		err = receive(conn);
	/* What input gives rise to is sent by the task, with its answers. */
	if (!err && (conn->blocked ? events & EPOLLOUT : !events))
		err = transmit(conn);
	return err ?: -EAGAIN;
}

static int step(struct connection *conn, u32 events)
{
	switch (conn->stage) {
	case CONNECTION_LOOKUP:
		return finish_lookup(conn);
	case CONNECTION_CONNECT:
		return finish_connect(conn);
	case CONNECTION_HANDSHAKE:
		return shake_hands(conn);
	case CONNECTION_HELLO:
		return hear_hello(conn);
	default:
		return carry(conn, events);
	}
}

static int update_events(struct connection *conn)
{
	u32 events = EPOLLIN;
	int err;

	if (conn->stage == CONNECTION_CONNECT)
		events = EPOLLOUT;
	else if (conn->blocked || conn->stream.wants_write)
		events |= EPOLLOUT;
	if (events == conn->events)
		return 0;
	conn->events = events;
	err = loop_modify(conn->env->loop, &conn->watch, events);
	return err ? fail(conn, "%s", strerror(-err)) : 0;
}

/* Without @events, it is the task's turn. */
static void advance(struct connection *conn, u32 events)
{
	int err;

	do
		err = step(conn, events);
	while (!err);
	if (err != -EAGAIN || update_events(conn))
		connection_end(conn, conn->why);
}

static void on_event(struct loop_watch *watch, u32 events)
{
	advance(container_of(watch, struct connection, watch), events);
}

static void on_task(struct task *task)
{
	advance(container_of(task, struct connection, task), 0);
}

/* A loop that spins looks at its descriptors too rarely for a round trip. */
static bool on_poll(struct loop_poller *poller)
{
	struct connection *conn =
		container_of(poller, struct connection, poller);
	u8 byte;

	if (conn->env->loop->sched.now >= conn->poll_until)
		return false;
	if (recv(conn->watch.fd, &byte, 1, MSG_PEEK) <= 0)
		return false;
	conn->unread = true;
	wake(conn);
	return true;
}

static bool on_sleep(struct loop_poller *poller)
{
	return true;
}

/* Ticks are counted, so that time which this process has missed is not. */
static void on_tick(struct timer *timer)
{
	struct connection *conn = container_of(timer, struct connection, tick);

	/* The resolver gives up by itself, and threads must not pile up. */
	if (conn->stage != CONNECTION_LOOKUP &&
	    ++conn->silent_ticks > CONNECTION_PATIENCE) {
		connection_end(conn, conn->stage == CONNECTION_OPEN ?
					     "it has fallen silent" :
					     "it does not answer");
		return;
	}
	if (conn->stage == CONNECTION_OPEN)
		trunk_ping(&conn->site->trunk);
	timer_start(&conn->env->loop->sched, timer, NSEC_PER_SEC);
}

static struct connection *create(struct connection_env *env)
{
	struct connection *conn = calloc(1, sizeof(*conn));

	if (!conn)
		return NULL;
	conn->env = env;
	conn->watch = (struct loop_watch){ -1, on_event };
	conn->poller.poll = on_poll;
	conn->poller.sleep = on_sleep;
	list_init(&conn->poller.node);
	list_init(&conn->node);
	task_init(&conn->task, on_task);
	timer_init(&conn->tick, on_tick);
	timer_start(&env->loop->sched, &conn->tick, NSEC_PER_SEC);
	return conn;
}

static struct connection *unless_failed(struct connection *conn, int err)
{
	if (!err)
		return conn;
	connection_end(conn, NULL);
	errno = -err;
	return NULL;
}

struct connection *connection_call(struct connection_env *env,
				   struct site *site, unsigned int turn)
{
	const struct topo_address *address = &site->spec.address;
	struct connection *conn = create(env);
	int err = 0;

	if (!conn)
		return NULL;
	conn->site = site;
	conn->caller = true;
	if (lookup_literal(address).error)
		err = watch_descriptor(conn, lookup_start(address, turn),
				       EPOLLIN);
	else
		wake(conn);
	return unless_failed(conn, err);
}

struct connection *connection_answer(struct connection_env *env, int fd,
				     const union inet_address *from)
{
	struct connection *conn = create(env);
	int err;

	if (!conn) {
		close(fd);
		return NULL;
	}
	conn->address = *from;
	conn->stage = CONNECTION_HANDSHAKE;
	err = watch_descriptor(conn, fd, EPOLLIN) ?:
		      stream_start(&conn->stream, fd, env->tls, false);
	return unless_failed(conn, err);
}
