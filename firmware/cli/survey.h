/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What `map`, `top` and `link list` look at: ports, and how busy they are. */
#ifndef CLI_SURVEY_H
#define CLI_SURVEY_H

#include "control/survey.h"

/* A port's place in a congestion tree. */
struct survey_jam {
	bool waits; /* for credits, for a good part of the time */
	u32 root; /* the port at which the tree starts, or SURVEY_NONE */
	u32 behind; /* at a root: how many ports wait because of it */
};

/* Starts out zeroed. */
struct survey {
	const struct survey_node *nodes;
	const struct survey_port *ports;
	/* By port: how fast each counter has grown since the last survey. */
	double (*per_second)[SURVEY_NR_COUNTERS];
	struct survey_jam *jams; /* by port */
	u32 nr_nodes;
	u32 nr_ports;
	u32 named; /* the node that was asked for, or SURVEY_NONE */
	u64 time;
	void *data;
};

/*
 * Replaces @survey by one that is taken after @pause seconds. @fd is from
 * cli_connect(), and @node a name or NULL. Returns an exit status.
 */
int survey_next(struct survey *survey, int fd, const char *node, double pause);
void survey_free(struct survey *survey);

static inline const struct survey_port *survey_peer(const struct survey *survey,
						    u32 port)
{
	u32 peer = survey->ports[port].peer;

	return peer == SURVEY_NONE ? NULL : &survey->ports[peer];
}

/* These three are of a port's cable. A load is bytes a second, either way. */
double survey_load(const struct survey *survey, u32 port);
u64 survey_errors(const struct survey *survey, u32 port);
u8 survey_state(const struct survey *survey, u32 port);

/* The part of the time for which a port had packets, and no credits. */
double survey_waiting(const struct survey *survey, u32 port);

/* The natural order of names, in which leaf2 comes before leaf10. */
int survey_compare_nodes(const struct survey *survey, u32 a, u32 b);

#define SURVEY_NAME_SIZE (IBA_DESCRIPTION_SIZE + sizeof(":255"))

/* These return @name. A node is weft_N, or its description, or its GUID. */
char *survey_node_name(const struct survey_node *node,
		       char name[SURVEY_NAME_SIZE]);
char *survey_port_name(const struct survey *survey, u32 port,
		       char name[SURVEY_NAME_SIZE]);

/* The columns that the longer name of a cable's two ports takes. */
int survey_name_width(const struct survey *survey, u32 port);

/* Three digits and an SI prefix, as in "12.3M". Returns @text. */
#define SURVEY_NUMBER_SIZE 8
char *survey_number(double value, char text[SURVEY_NUMBER_SIZE]);

#endif /* CLI_SURVEY_H */
