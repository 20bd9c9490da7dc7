/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The control socket, by which commands reach a running fabric.
 *
 * A client sends one JSON object a line and reads one line in answer:
 *
 *	{"version": 1, "request": "NAME", "args": {...}}
 *	{"result": {...}}  or  {"error": "a sentence for the user"}
 *
 * One descriptor may travel with a request, as SCM_RIGHTS. That is the way to
 * stream: the client passes a socket, and the handler keeps it.
 *
 * In a host of `weft run` the way is a vsock stream: see hosts/vsock.h.
 */
#ifndef CONTROL_CONTROL_H
#define CONTROL_CONTROL_H

#include <jansson.h>
#include <sys/un.h>

#include "os/loop.h"

#define CONTROL_VERSION 1
#define CONTROL_PATH_ENV "WEFT_SOCKET"
#define CONTROL_ROOT_DIR "/run/weft"
/* Only a host has this file. It holds the WEFT_SOCKET of the host's fabric. */
#define CONTROL_HOST_FILE CONTROL_ROOT_DIR "/fabric"
#define CONTROL_HOST_PORT 1
#define CONTROL_MAX_REQUEST (1024UL * 1024)
#define CONTROL_MAX_CLIENTS 64
#define CONTROL_MAX_OPERANDS 3

struct daemon;
struct fabric;

struct control_request {
	struct fabric *fabric;
	struct daemon *daemon; /* only passed on, to the handlers */
	int variant; /* the handler's */
	json_t *args; /* an object, from the client: check all of it */
	int fd; /* passed with the request, or -1; set to -1 to keep it */
	json_t *result; /* an empty object, to fill in or to replace */
	/* If set, success is answered only by control_release() of this. */
	const void *held_for;
	char error[512];
};

struct control_option {
	const char *key; /* and so --KEY on the command line */
	const char *value; /* what --help calls its value; NULL for a flag */
	const char *help;
};

/*
 * The one description of a request. Where a command has the request's name, its
 * operands and options come from here: see cli/faults/change.h.
 */
struct control_handler {
	const char *name;
	/* Runs in the loop, so must not block. Returns 0 or control_fail(). */
	int (*fn)(struct control_request *req);
	int variant; /* tells apart the requests that share @fn */
	const char *operands[CONTROL_MAX_OPERANDS + 1]; /* keys, in order */
	const char *optional; /* the key of a last one that may be left out */
	const struct control_option *options; /* ends with {}; or NULL */
};

#define CONTROL_PASTE(a, b) a##b
#define CONTROL_SYMBOL(line) CONTROL_PASTE(control_handler_, line)

/* Makes @function answer to @request. The other members may follow. */
#define CONTROL_HANDLER(request, function, ...)                               \
	static const struct control_handler CONTROL_SYMBOL(__LINE__)          \
		__attribute__((used, section("weft_requests"),                \
			       aligned(sizeof(void *)))) = { .name = request, \
							     .fn = function,  \
							     __VA_ARGS__ }

/* NULL if there is no such request. */
const struct control_handler *control_find(const char *name);

/* Sets the sentence that the user will see, unless one is set. Returns -EINVAL. */
__printf(2, 3) int control_fail(struct control_request *req, const char *fmt,
				...);

/* json_unpack() on req->args. Returns 0 or control_fail(). */
int control_unpack(struct control_request *req, const char *fmt, ...);

/* Replaces req->result by a json_pack(). Returns 0 or control_fail(). */
int control_pack(struct control_request *req, const char *fmt, ...);

/*
 * Answers one line, for a @req that has only its fabric, daemon and fd filled
 * in. Returns a line to free(), or NULL for lack of memory.
 */
char *control_serve(struct control_request *req, const char *line, size_t len);

/* The line that tells of a failure, likewise. */
char *control_error_line(const char *error);

/* Where this user's socket is. Fails if the path is too long for a socket. */
int control_address(struct sockaddr_un *addr);

/* Whether the peer of a connected socket is this user or root. */
bool control_peer_trusted(int fd);

struct control_server;

/* -EADDRINUSE means that another fabric serves the path. */
int control_listen(struct loop *loop, struct fabric *fabric,
		   struct daemon *daemon, struct control_server **result);
void control_close(struct control_server *server);

/* Sends the answers that are held for @token, or @error unless that is NULL. */
void control_release(struct control_server *server, const void *token,
		     const char *error);

/* Serves a client that has come another way. Takes @fd. */
void control_adopt(struct control_server *server, int fd);

/* Whether this process is in a host, and its fabric is the host's. */
bool control_is_in_host(void);

/* The client's side, which blocks. Returns a connected descriptor. */
int control_connect(void);

/*
 * Returns the client's end of a stream, for the next request on @fd. That has
 * to pass *@pass_fd, which is then to be closed unless it is -1.
 */
int control_open_stream(int fd, int *pass_fd);

/*
 * Sends a request, with @pass_fd unless that is -1, and waits for the answer.
 * Consumes @args, which may be NULL.
 */
int control_call(int fd, const char *request, json_t *args, int pass_fd,
		 json_t **answer);

#endif /* CONTROL_CONTROL_H */
