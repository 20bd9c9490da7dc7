/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The arguments of a request that changes the fabric. Each is a string, as the
 * user typed it, on the command line or in a scenario.
 *
 * A reader that fails leaves the first error in the request, and returns what
 * it does for a missing argument. So read them all, then ask args_stop().
 */
#ifndef CONTROL_ARGS_H
#define CONTROL_ARGS_H

#include "fabric/fault.h"
#include "control/control.h"

/* With this key a request is only checked: its "names" too, or its "values". */
#define ARGS_CHECK "check"
/* With this one it may have no effect, as scenarios of version 1 allow. */
#define ARGS_MAY_IDLE "may_idle"

/* NULL if it is not given. */
const char *arg_text(struct control_request *req, const char *key);
/* "" if it is not given, which is an error. */
const char *arg_needed(struct control_request *req, const char *key);

u64 arg_number(struct control_request *req, const char *key, u64 least,
	       u64 most, u64 unset);
/* In nanoseconds, from 1 to FAULT_MAX_TIME. */
u64 arg_time(struct control_request *req, const char *key, u64 unset);

/* The index of one of @count words, some of which may be NULL. */
int arg_word(struct control_request *req, const char *key,
	     const char *const *words, unsigned int count, int unset);
/* The same for several with commas between them, as a mask. */
u32 arg_words(struct control_request *req, const char *key,
	      const char *const *words, unsigned int count, u32 unset);

/*
 * These must be given. They return NULL only if args_stop() will be true. Only
 * arg_port() takes what another site runs.
 */
struct node *arg_node(struct control_request *req, const char *key);
struct link_port *arg_port(struct control_request *req, const char *key);
struct link_port *arg_own_port(struct control_request *req, const char *key);

/* The reverse: a port's name. NULL for no port. */
json_t *port_name_to_json(const struct link_port *port);

/* Reads "nth", "direction", "opcode", "qp" and "vl": which packets are meant. */
void arg_packets(struct control_request *req, struct fault_spec *spec);
extern const char *const arg_directions[FAULT_IN + 1];

/* Whether the handler must do nothing, and return args_status(). */
bool args_stop(const struct control_request *req);
int args_status(const struct control_request *req);

/* Passes fabric->error on. */
int args_fabric_failed(struct control_request *req);

/* Reads "1.5s", "20ms", "10us", "5ns" or "2m". */
bool parse_duration(const char *text, u64 *ns);

#endif /* CONTROL_ARGS_H */
