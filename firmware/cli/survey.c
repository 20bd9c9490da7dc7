// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Fetches surveys of the running fabric, and compares them. */
#include <stdlib.h>
#include <unistd.h>

#include <iba/port.h>

#include "base/sched.h"
#include "cli/cli.h"
#include "cli/survey.h"
#include "os/to_json.h"

/* A port that waits for less of the time is in no congestion tree. */
#define LEAST_WAITING 0.05
#define ALWAYS_WAITING 0.99
#define MAX_TREE_DEPTH 64

static int read_survey(struct survey *survey, json_t *result, FILE *stream)
{
	json_int_t nodes, ports, time, named;
	size_t nodes_size, size;

	if (json_unpack(result, "{sI sI sI sI}", "nodes", &nodes, "ports",
			&ports, "time", &time, "node", &named))
		return cli_fail("the fabric's survey is incomplete");
	nodes_size = nodes * sizeof(*survey->nodes);
	size = nodes_size + ports * sizeof(*survey->ports);
	survey->data = malloc(size + 1);
	survey->per_second = calloc(ports + 1, sizeof(*survey->per_second));
	survey->jams = calloc(ports + 1, sizeof(*survey->jams));
	if (!survey->data || !survey->per_second || !survey->jams)
		return cli_fail("out of memory");
	if (fread(survey->data, 1, size, stream) != size)
		return cli_fail("the fabric's survey is incomplete");

	survey->nodes = survey->data;
	survey->ports = (void *)((char *)survey->data + nodes_size);
	survey->nr_nodes = nodes;
	survey->nr_ports = ports;
	survey->named = named;
	survey->time = time;
	return 0;
}

static int fetch(struct survey *survey, int fd, const char *node)
{
	json_t *query = json_pack("{si so*}", "layout", SURVEY_LAYOUT, "node",
				  text_to_json(node));
	FILE *stream;
	json_t *result = cli_call_stream(fd, "survey", query, &stream);
	int status;

	if (!result)
		return CLI_FAILED;
	status = read_survey(survey, result, stream);
	json_decref(result);
	fclose(stream);
	return status;
}

static void compare_port(const struct survey_port *now,
			 const struct survey_port *before, double seconds,
			 double *per_second)
{
	for (int i = 0; i < SURVEY_NR_COUNTERS; i++) {
		u64 growth = now->counters[i];

		/* If it has fallen, it was reset on the way. */
		if (growth >= before->counters[i])
			growth -= before->counters[i];
		per_second[i] = (double)growth / seconds;
	}
}

/* Nodes keep their order: old ones drop out, and new ones come last. */
static void compare(struct survey *now, const struct survey *before)
{
	double seconds = (double)(now->time - before->time) / NSEC_PER_SEC;
	u32 next = 0;

	for (u32 i = 0; i < before->nr_nodes && next < now->nr_nodes; i++) {
		const struct survey_node *old = &before->nodes[i];
		const struct survey_node *node = &now->nodes[next];

		if (node->guid != old->guid || node->nr_ports != old->nr_ports)
			continue;
		for (u32 p = 0; p < node->nr_ports; p++)
			compare_port(&now->ports[node->first_port + p],
				     &before->ports[old->first_port + p],
				     seconds,
				     now->per_second[node->first_port + p]);
		next++;
	}
}

double survey_waiting(const struct survey *survey, u32 port)
{
	return min(survey->per_second[port][SURVEY_WAITED_NS] / NSEC_PER_SEC,
		   1.0);
}

/*
 * A port that waits does so because the buffer ahead is full of packets for some
 * other port. The way ends at one that has credits and too much to send, or
 * whose peer takes nothing. A credit loop has no end.
 */
static u32 find_root(const struct survey *survey, u32 start)
{
	u32 port = start;

	for (unsigned int depth = 0; depth < MAX_TREE_DEPTH; depth++) {
		const struct survey_port *peer = survey_peer(survey, port);

		if (!peer || !survey->jams[port].waits)
			return port;
		if (peer->waits_for != SURVEY_NONE) {
			port = peer->waits_for;
			continue;
		}
		/* A switch's buffer may have been empty just for a moment. */
		if (port == start &&
		    survey->nodes[peer->node].type == IBA_NODE_SWITCH &&
		    survey_waiting(survey, port) < ALWAYS_WAITING)
			break;
		return port;
	}
	return SURVEY_NONE;
}

static void find_jams(struct survey *survey)
{
	struct survey_jam *jams = survey->jams;

	for (u32 i = 0; i < survey->nr_ports; i++) {
		jams[i].waits = survey->ports[i].peer != SURVEY_NONE &&
				survey_waiting(survey, i) >= LEAST_WAITING;
		jams[i].root = SURVEY_NONE;
	}
	for (u32 i = 0; i < survey->nr_ports; i++) {
		u32 root = jams[i].waits ? find_root(survey, i) : SURVEY_NONE;

		if (root == SURVEY_NONE)
			continue;
		jams[i].root = root;
		jams[root].root = root;
		jams[root].behind += root != i;
	}
}

int survey_next(struct survey *survey, int fd, const char *node, double pause)
{
	struct survey before = *survey;
	int status;

	usleep((useconds_t)(pause * 1e6));
	*survey = (struct survey){};
	status = fetch(survey, fd, node);
	if (!status && survey->time > before.time)
		compare(survey, &before);
	if (!status)
		find_jams(survey);
	survey_free(&before);
	return status;
}

void survey_free(struct survey *survey)
{
	free(survey->jams);
	free(survey->per_second);
	free(survey->data);
	*survey = (struct survey){};
}

double survey_load(const struct survey *survey, u32 port)
{
	const double *speed = survey->per_second[port];

	return max(speed[SURVEY_XMIT_BYTES], speed[SURVEY_RCV_BYTES]);
}

u64 survey_errors(const struct survey *survey, u32 port)
{
	return survey->ports[port].counters[SURVEY_ERRORS] +
	       survey_peer(survey, port)->counters[SURVEY_ERRORS];
}

u8 survey_state(const struct survey *survey, u32 port)
{
	return min(survey->ports[port].state, survey_peer(survey, port)->state);
}

int survey_compare_nodes(const struct survey *survey, u32 a, u32 b)
{
	return strverscmp(survey->nodes[a].description, survey->nodes[b].description) ?:
		       (a > b) - (a < b);
}

char *survey_node_name(const struct survey_node *node,
		       char name[SURVEY_NAME_SIZE])
{
	if (node->card != SURVEY_NONE && !node->has_host)
		snprintf(name, SURVEY_NAME_SIZE, "weft_%u", node->card);
	else if (node->description[0])
		snprintf(name, SURVEY_NAME_SIZE, "%s", node->description);
	else
		snprintf(name, SURVEY_NAME_SIZE, "0x%016llx", node->guid);
	return name;
}

char *survey_port_name(const struct survey *survey, u32 port,
		       char name[SURVEY_NAME_SIZE])
{
	const struct survey_port *end = &survey->ports[port];
	size_t len = strlen(survey_node_name(&survey->nodes[end->node], name));

	snprintf(name + len, SURVEY_NAME_SIZE - len, ":%u", end->number);
	return name;
}

int survey_name_width(const struct survey *survey, u32 port)
{
	char name[SURVEY_NAME_SIZE], peer[SURVEY_NAME_SIZE];

	survey_port_name(survey, port, name);
	survey_port_name(survey, survey->ports[port].peer, peer);
	return max(cli_text_width(name), cli_text_width(peer));
}

char *survey_number(double value, char text[SURVEY_NUMBER_SIZE])
{
	static const char *const prefixes[] = {
		"", "k", "M", "G", "T", "P", "E"
	};
	size_t i = 0;

	for (; value >= 999.5 && i + 1 < ARRAY_SIZE(prefixes); i++)
		value /= 1000;
	snprintf(text, SURVEY_NUMBER_SIZE, "%.*f%s",
		 i ? (value < 99.95) + (value < 9.995) : 0, value, prefixes[i]);
	return text;
}
