// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Listens for the other sites, calls them, and calls again. */
#include "sites/mesh.h"

#include <netdb.h>
#include <openssl/ssl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "os/socket_owner.h"
#include "sites/connection.h"

#define FIRST_PAUSE_NS (50 * NSEC_PER_MSEC)
#define LONGEST_PAUSE_NS NSEC_PER_SEC

/* Others decide how often there is news. After a burst, a line a second. */
#define LOG_BURST_NS (4 * TOPO_MAX_SITES * NSEC_PER_SEC)

#define PROBLEM_SIZE (HELLO_WHY_SIZE + INET6_ADDRSTRLEN + 2)

struct partner {
	struct mesh *mesh;
	struct site *site;
	struct timer redial;
	u64 pause;
	unsigned int calls;
	char problem[PROBLEM_SIZE];
};

struct mesh {
	struct connection_env env;
	struct mesh_config config;
	struct loop_watch listener;
	struct timer resume; /* the listener, after a lack of descriptors */
	struct list connections; /* the oldest first */
	u64 log_paid_until;
	char stranger[PROBLEM_SIZE];
	u8 key[KEY_SIZE];
	struct partner partners[]; /* by site */
};

static struct mesh *mesh_of(const struct connection *conn)
{
	return container_of(conn->env, struct mesh, env);
}

static struct sched *sched_of(const struct mesh *mesh)
{
	return &mesh->env.loop->sched;
}

static size_t index_of(const struct site *site)
{
	return site - site->split->sites;
}

static bool may_log(struct mesh *mesh)
{
	u64 now = sched_of(mesh)->now;

	if (mesh->log_paid_until > now + LOG_BURST_NS)
		return false;
	mesh->log_paid_until = max(mesh->log_paid_until, now) + NSEC_PER_SEC;
	return true;
}

/* Keeps @text in @last, and tells whether it is worth a line. */
static bool is_news(struct mesh *mesh, char last[PROBLEM_SIZE],
		    const char *text)
{
	if (!strcmp(last, text))
		return false;
	snprintf(last, PROBLEM_SIZE, "%s", text);
	return may_log(mesh);
}

static void note_problem(struct partner *partner, const char *why)
{
	struct mesh *mesh = partner->mesh;

	if (is_news(mesh, partner->problem, why))
		mesh->config.log("the site %s is not connected: %s",
				 partner->site->spec.name, why);
}

static void call_later(struct partner *partner)
{
	timer_start(sched_of(partner->mesh), &partner->redial, partner->pause);
	partner->pause =
		min(max(2 * partner->pause, FIRST_PAUSE_NS), LONGEST_PAUSE_NS);
}

static void call(struct timer *timer)
{
	struct partner *partner = container_of(timer, struct partner, redial);
	struct mesh *mesh = partner->mesh;
	struct connection *conn;

	conn = connection_call(&mesh->env, partner->site, partner->calls++);
	if (conn) {
		list_add_tail(&conn->node, &mesh->connections);
		return;
	}
	note_problem(partner, strerror(errno));
	call_later(partner);
}

static void opened(struct connection *conn)
{
	struct mesh *mesh = mesh_of(conn);
	struct partner *partner = &mesh->partners[index_of(conn->site)];

	partner->pause = FIRST_PAUSE_NS;
	partner->problem[0] = '\0';
	if (may_log(mesh))
		mesh->config.log("the site %s is connected",
				 conn->site->spec.name);
}

static void ended(struct connection *conn, const char *why)
{
	char host[INET6_ADDRSTRLEN], text[PROBLEM_SIZE];
	struct mesh *mesh = mesh_of(conn);

	if (conn->site && !trunk_is_open(&conn->site->trunk)) {
		struct partner *partner = &mesh->partners[index_of(conn->site)];

		note_problem(partner, why);
		if (conn->caller)
			call_later(partner);
		return;
	}
	snprintf(text, sizeof(text), "%s: %s",
		 inet_host_name(&conn->address, host), why);
	if (is_news(mesh, mesh->stranger, text))
		mesh->config.log("turned away a call from %s", text);
}

static void limit_strangers(struct mesh *mesh)
{
	struct connection *conn, *oldest = NULL;
	unsigned int count = 0;

	list_for_each_entry(conn, &mesh->connections, node) {
		if (conn->site)
			continue;
		oldest = oldest ?: conn;
		count++;
	}
	if (count > MESH_MAX_STRANGERS)
		connection_end(oldest, "too many are calling");
}

static void answer(struct loop_watch *watch, u32 events)
{
	struct mesh *mesh = container_of(watch, struct mesh, listener);
	union inet_address from = {};
	socklen_t len = sizeof(from);
	struct connection *conn;
	int fd;

	fd = accept4(watch->fd, &from.any, &len, SOCK_NONBLOCK | SOCK_CLOEXEC);
	if (fd < 0 && errno != EAGAIN && errno != ECONNABORTED) {
		/* The call stays, and would wake the loop without end. */
		loop_modify(mesh->env.loop, watch, 0);
		timer_start(sched_of(mesh), &mesh->resume, LONGEST_PAUSE_NS);
	}
	conn = fd < 0 ? NULL : connection_answer(&mesh->env, fd, &from);
	if (!conn)
		return;
	list_add_tail(&conn->node, &mesh->connections);
	limit_strangers(mesh);
}

static void resume_listening(struct timer *timer)
{
	struct mesh *mesh = container_of(timer, struct mesh, resume);

	loop_modify(mesh->env.loop, &mesh->listener, EPOLLIN);
}

static int load_key(struct mesh *mesh, struct fabric *fabric)
{
	const char *path = mesh->config.key_file;
	const char *why = key_read(path, mesh->key);

	if (why)
		return fabric_fail(fabric, -EINVAL, "the key %.120s: %s", path,
				   why);
	mesh->env.tls = stream_tls_create(mesh->key);
	if (!mesh->env.tls)
		return fabric_fail(fabric, -ENOMEM, "cannot set up TLS 1.3");
	return 0;
}

static int check_loopback(struct fabric *fabric,
			  const struct topo_address *address)
{
	struct lookup found = lookup_literal(address);

	if (!found.error && inet_is_loopback(&found.address))
		return 0;
	return fabric_fail(
		fabric, -EPERM,
		"%.100s is not a loopback address, so it needs TLS: give all sites one --key FILE, made with 'openssl rand -hex 32'",
		address->host);
}

/* Without a key, nothing may leave this machine. */
static int check_all_loopback(struct fabric *fabric,
			      const struct topo_address *own)
{
	struct site *site;

	split_for_each_other(site, fabric->split)
		if (split_we_call(site) &&
		    check_loopback(fabric, &site->spec.address))
			return -EPERM;
	return check_loopback(fabric, own);
}

/* Whoever runs a site with sudo may run the others without. */
static int trust_own_user(struct mesh *mesh, struct fabric *fabric)
{
	mesh->env.user = geteuid() ?:
				     strtoul(getenv("SUDO_UID") ?: "0", NULL, 10);
	mesh->env.owners = socket_owner_open();
	if (mesh->env.owners >= 0)
		return 0;
	return fabric_fail(
		fabric, mesh->env.owners,
		"cannot check the users of the other sites (%s); give all one --key",
		strerror(-mesh->env.owners));
}

static int open_listener(struct mesh *mesh, const union inet_address *address)
{
	const int on = 1;
	int fd = socket(address->any.sa_family,
			SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	mesh->listener.fd = fd;
	if (fd < 0 ||
	    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) ||
	    bind(fd, &address->any, sizeof(*address)) ||
	    listen(fd, MESH_MAX_STRANGERS))
		return -errno;
	return loop_add(mesh->env.loop, &mesh->listener, EPOLLIN);
}

static int start_listening(struct mesh *mesh, struct fabric *fabric)
{
	struct topo_address own = fabric->split->here->spec.address;
	const char *given = mesh->config.listen;
	char name[TOPO_ADDRESS_SIZE];
	struct lookup found;
	int err;

	if (given && !topo_parse_address(&own, given, strlen(given)))
		return fabric_fail(fabric, -EINVAL,
				   "--listen takes " TOPO_ADDRESS_HELP);
	if (mesh->config.key_file)
		err = load_key(mesh, fabric);
	else
		err = check_all_loopback(fabric, &own) ?:
			      trust_own_user(mesh, fabric);
	if (err)
		return err;

	found = lookup_name(&own, 0);
	err = found.error ? -ENOENT : open_listener(mesh, &found.address);
	if (!err)
		return 0;
	return fabric_fail(
		fabric, err, "cannot listen at %.120s: %s; %s",
		topo_address_name(&own, name),
		found.error ? gai_strerror(found.error) : strerror(-err),
		err == -EADDRINUSE ? "is this site running already?" :
				     "--listen takes another address");
}

struct mesh *mesh_start(struct loop *loop, struct fabric *fabric,
			const struct mesh_config *config)
{
	struct split *split = fabric->split;
	struct mesh *mesh = calloc(
		1, sizeof(*mesh) + split->nr_sites * sizeof(*mesh->partners));
	struct site *site;

	if (!mesh) {
		fabric_fail(fabric, -ENOMEM, "out of memory");
		return NULL;
	}
	mesh->env = (struct connection_env){
		.loop = loop,
		.split = split,
		.owners = -1,
		.opened = opened,
		.ended = ended,
	};
	mesh->config = *config;
	mesh->listener = (struct loop_watch){ -1, answer };
	timer_init(&mesh->resume, resume_listening);
	list_init(&mesh->connections);
	if (start_listening(mesh, fabric)) {
		mesh_stop(mesh);
		return NULL;
	}

	split_for_each_other(site, split) {
		struct partner *partner = &mesh->partners[index_of(site)];

		partner->mesh = mesh;
		partner->site = site;
		strcpy(partner->problem, split_we_call(site) ?
						 "it is being called" :
						 "it has not called yet");
		timer_init(&partner->redial, call);
		if (split_we_call(site))
			call_later(partner);
	}
	return mesh;
}

void mesh_stop(struct mesh *mesh)
{
	struct connection *conn, *next;

	if (!mesh)
		return;
	list_for_each_entry_safe(conn, next, &mesh->connections, node)
		connection_end(conn, NULL);
	for (u32 i = 0; i < mesh->env.split->nr_sites; i++)
		timer_stop(sched_of(mesh), &mesh->partners[i].redial);
	timer_stop(sched_of(mesh), &mesh->resume);
	loop_close(mesh->env.loop, &mesh->listener);
	if (mesh->env.owners >= 0)
		close(mesh->env.owners);
	SSL_CTX_free(mesh->env.tls);
	explicit_bzero(mesh->key, sizeof(mesh->key));
	free(mesh);
}

const char *mesh_problem(const struct mesh *mesh, const struct site *site)
{
	const char *problem = mesh->partners[index_of(site)].problem;

	return *problem ? problem : NULL;
}

const char *mesh_last_stranger(const struct mesh *mesh)
{
	return *mesh->stranger ? mesh->stranger : NULL;
}
