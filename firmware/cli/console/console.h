/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The part of `weft up` that stands in for ibsim: its socket and console. */
#ifndef CLI_CONSOLE_CONSOLE_H
#define CLI_CONSOLE_CONSOLE_H

#include "base/scan.h"
#include "daemon/daemon.h"
#include "ibsim/server.h"

#define CONSOLE_ALL_PORTS (-1)

struct cli_sim {
	struct daemon *daemon;
	struct sim_server server;
	struct loop_watch input;
	bool watching; /* epoll has @input */
	bool reading; /* @input has not ended */
	struct task work;
	struct timer pause;
	char *text; /* read, and not yet run */
	size_t len;
	unsigned int files; /* run since the last line from the input */
};

/* Fills a zeroed @sim. A @console reads standard input. Returns an exit status. */
int cli_sim_start(struct cli_sim *sim, struct daemon *daemon, bool console);
/* Must come before the fabric's end. */
void cli_sim_stop(struct cli_sim *sim);

/* "NODE" or "NODE"[PORT] */
struct console_target {
	struct node *node;
	int port; /* or CONSOLE_ALL_PORTS */
	unsigned int first; /* the range of ports that this means */
	unsigned int last;
};

/* Prints a line. The arguments may be users' text. */
__printf(1, 2) void console_say(const char *fmt, ...);

/* Prints a line that starts with "# ", as ibsim does. Returns -EINVAL. */
#define console_fail(fmt, ...) (console_say("# " fmt, ##__VA_ARGS__), -EINVAL)

/* These return 0 or console_fail(). */
int console_target(struct cli_sim *sim, struct span *line,
		   struct console_target *target);
int console_port(struct cli_sim *sim, struct span *line,
		 struct link_port **link);
int console_number(struct span *line, const char *what, u64 most, u64 *value);

void console_run(struct cli_sim *sim, struct span line);

/* The commands. Each gets what follows its name. */
int console_run_file(struct cli_sim *sim, struct span line);
int console_wait(struct cli_sim *sim, struct span line);
int console_dump(struct cli_sim *sim, struct span line);
int console_route(struct cli_sim *sim, struct span line);
int console_attached(struct cli_sim *sim, struct span line);
int console_set_counter(struct cli_sim *sim, struct span line);

#endif /* CLI_CONSOLE_CONSOLE_H */
