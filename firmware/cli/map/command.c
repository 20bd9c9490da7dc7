// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* `weft map`: draws the running fabric. */
#include <fnmatch.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/map/map.h"

/* It reads our standard input. */
static int run_graphviz(void)
{
	static char *const argv[] = { "dot", "-Tsvg", NULL };
	int err, status;
	pid_t pid;

	err = posix_spawnp(&pid, argv[0], NULL, NULL, argv, environ);
	if (err)
		return cli_fail(
			"cannot run dot: %s; install Graphviz, or leave out --svg",
			strerror(err));
	if (waitpid(pid, &status, 0) < 0 || status)
		return cli_fail("Graphviz could not draw the map");
	return 0;
}

static int write_svg(const struct map *map)
{
	FILE *dot = tmpfile();
	int status;

	if (!dot)
		return cli_fail("cannot make a temporary file: %s",
				strerror(errno));
	map_write_dot(map, dot);
	if (fflush(dot) || lseek(fileno(dot), 0, SEEK_SET) ||
	    dup2(fileno(dot), STDIN_FILENO) < 0)
		status = cli_fail("cannot write a temporary file: %s",
				  strerror(errno));
	else
		status = run_graphviz();
	fclose(dot);
	return status;
}

static bool show_matches(struct map *map, const char *pattern)
{
	bool found = false;

	for (u32 i = 0; i < map->survey->nr_nodes; i++) {
		const struct survey_node *node = &map->survey->nodes[i];
		char name[SURVEY_NAME_SIZE];

		if (!fnmatch(pattern, node->description, 0) ||
		    !fnmatch(pattern, survey_node_name(node, name), 0)) {
			map->nodes[i].shown = true;
			found = true;
		}
	}
	return found;
}

/* The fabric knows a node by more names than the survey has. */
static int show_named(struct map *map, int fd, const char *name)
{
	struct survey asked = {};
	int status = survey_next(&asked, fd, name, 0);

	for (u32 i = 0; !status && i < map->survey->nr_nodes; i++)
		if (map->survey->nodes[i].guid == asked.nodes[asked.named].guid)
			map->nodes[i].shown = true;
	survey_free(&asked);
	return status;
}

static int choose_nodes(struct map *map, int fd, char **names, u32 hops)
{
	if (!*names)
		show_matches(map, "*");
	for (; *names; names++)
		if (!show_matches(map, *names) && show_named(map, fd, *names))
			return CLI_FAILED;
	map_widen(map, hops);
	return 0;
}

static int print_map(struct map *map, const struct cli_args *args)
{
	map_plan(map, cli_flag(args, "all-hosts"), cli_flag(args, "full"));
	if (map->is_summary)
		cli_warn(
			"%u switches are too many to draw, so this is a summary; name the nodes of a part, or give --full",
			map->nr_switches);
	if (cli_flag(args, "svg"))
		return write_svg(map);
	map_write_dot(map, stdout);
	return 0;
}

static int map_run(const struct cli_args *args)
{
	double interval = cli_real(args, "interval", 0.01, 3600, 1);
	u32 hops = cli_number(args, "hops", 0, 64, 1);
	struct survey survey = {};
	struct map map = { .survey = &survey };
	int fd = cli_connect(), status;

	if (fd < 0)
		return CLI_FAILED;
	status = survey_next(&survey, fd, NULL, 0) ?:
			 survey_next(&survey, fd, NULL, interval);
	if (!status && map_start(&map))
		status = cli_fail("out of memory");
	if (!status)
		status = choose_nodes(&map, fd, args->operands, hops);
	close(fd);
	if (!status)
		status = print_map(&map, args);
	map_free(&map);
	survey_free(&survey);
	return status;
}

static const struct cli_option map_options[] = {
	{ "svg", NULL, "print SVG, drawn by Graphviz, instead of DOT" },
	{ "hops", "N", "how far to go from each NODE (default 1)" },
	{ "full", NULL, "give each switch a box, however many there are" },
	{ "all-hosts", NULL, "the same for each host too" },
	{ "interval", "SECONDS", "measure the load for so long (default 1)" },
	{}
};

static const struct cli_command map_command = {
	.name = "map",
	.operands = "[NODE...]",
	.summary = "draw the fabric, with the state and load of its links",
	.details =
		"With NODEs, which may be patterns such as 'leaf1*', it draws only the part\n"
		"around them. For example: weft map --svg leaf3 > leaf3.svg\n"
		"In a browser, point at a cable or a host's cell to see its details.\n",
	.options = map_options,
	.max_operands = CLI_ANY_NUMBER,
	.run = map_run,
};
CLI_COMMAND(map_command);
