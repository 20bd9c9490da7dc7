// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* `weft map`: draws the running fabric. */
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <iba/port.h>

#include "cli/cli.h"
#include "cli/map/map.h"

/* With more CAs than this, a box for each makes the picture unreadable. */
#define MAX_UNFOLDED_HOSTS 32

static int run_graphviz(int input)
{
	static const char *const argv[] = { "dot", "-Tsvg", NULL };
	posix_spawn_file_actions_t actions;
	int err, status;
	pid_t pid;

	err = posix_spawn_file_actions_init(&actions);
	if (!err) {
		err = posix_spawn_file_actions_adddup2(&actions, input,
						       STDIN_FILENO);
		if (!err)
			err = posix_spawnp(&pid, argv[0], &actions, NULL,
					   (char *const *)argv, environ);
		posix_spawn_file_actions_destroy(&actions);
	}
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
	if (fflush(dot) || lseek(fileno(dot), 0, SEEK_SET))
		status = cli_fail("cannot write a temporary file: %s",
				  strerror(errno));
	else
		status = run_graphviz(fileno(dot));
	fclose(dot);
	return status;
}

static int draw(const struct survey *survey, const struct cli_args *args)
{
	struct map map;
	int status = 0;
	u32 hosts = 0;

	for (u32 i = 0; i < survey->nr_nodes; i++)
		hosts += survey->nodes[i].type == IBA_NODE_CA;
	if (map_plan(&map, survey,
		     hosts > MAX_UNFOLDED_HOSTS &&
			     !cli_flag(args, "all-hosts")))
		status = cli_fail("out of memory");
	else if (cli_flag(args, "svg"))
		status = write_svg(&map);
	else
		map_write_dot(&map, stdout);
	map_free(&map);
	return status;
}

static int map_run(const struct cli_args *args)
{
	double interval = cli_real(args, "interval", 0.01, 3600, 1);
	struct survey survey = {};
	int fd = cli_connect(), status;

	if (fd < 0)
		return CLI_FAILED;
	status = survey_next(&survey, fd, NULL, 0) ?:
			 survey_next(&survey, fd, NULL, interval);
	close(fd);
	if (!status)
		status = draw(&survey, args);
	survey_free(&survey);
	return status;
}

static const struct cli_option map_options[] = {
	{ "svg", NULL, "print SVG, drawn by Graphviz, instead of DOT" },
	{ "all-hosts", NULL, "give each host a box, however many there are" },
	{ "interval", "SECONDS", "measure the load for so long (default 1)" },
	{}
};

static const struct cli_command map_command = {
	.name = "map",
	.summary = "draw the fabric, with the state and load of its links",
	.details =
		"For example: weft map --svg > fabric.svg\n"
		"In a browser, point at a cable or a host's cell to see its details.\n",
	.options = map_options,
	.run = map_run,
};
CLI_COMMAND(map_command);
