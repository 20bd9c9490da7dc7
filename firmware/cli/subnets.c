// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* `weft subnets`: lists the subnets, and writes opensm's settings for each. */
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "cli/answer.h"
#include "cli/cli.h"
#include "os/to_json.h"

#define PLAIN_PATH \
	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-+@,:"
#define LONGEST_NAME "/subnet255/prefix-routes.conf"

static const json_t *first_card(const json_t *subnet)
{
	return json_array_get(json_object_get(subnet, "cards"), 0);
}

static void put_settings(FILE *out, const json_t *subnet, const char *dir)
{
	if (first_card(subnet))
		fprintf(out, "guid %s\n",
			answer_text(first_card(subnet), "guid"));
	fprintf(out,
		"subnet_prefix %s\n"
		"prefix_routes_file %s/prefix-routes.conf\n"
		"log_file %s/opensm.log\n"
		"dump_files_dir %s\n",
		answer_text(subnet, "prefix"), dir, dir, dir);
}

static void put_routes(FILE *out, const json_t *subnet, const char *dir)
{
	const json_t *route;
	size_t i;

	json_array_foreach(json_object_get(subnet, "routes"), i, route)
		fprintf(out, "%s %s\n", answer_text(route, "prefix"),
			answer_text(route, "router"));
}

static int write_file(const char *dir, const char *name, const json_t *subnet,
		      void (*put)(FILE *, const json_t *, const char *))
{
	char path[2 * PATH_MAX];
	FILE *out;

	snprintf(path, sizeof(path), "%s/%s", dir, name);
	out = fopen(path, "we");
	if (out) {
		fputs("# Written by 'weft subnets'.\n", out);
		put(out, subnet, dir);
		if (!fclose(out))
			return 0;
	}
	return cli_fail("cannot write %s: %s", path, strerror(errno));
}

static int make_directory(const char *path)
{
	if (!mkdir(path, 0777) || errno == EEXIST)
		return 0;
	return cli_fail("cannot make %s: %s", path, strerror(errno));
}

/* Notes each subnet's directory in its object. */
static int write_settings(json_t *subnets, const char *path)
{
	char top[PATH_MAX], dir[PATH_MAX + sizeof(LONGEST_NAME)];
	json_t *subnet;
	size_t i;

	if (make_directory(path))
		return CLI_FAILED;
	if (!realpath(path, top))
		return cli_fail("cannot use %s: %s", path, strerror(errno));
	if (strpbrk(top, "#\"'\r\n"))
		return cli_fail(
			"opensm's settings cannot name a path with #, a quote or a line break: %s",
			top);

	json_array_foreach(subnets, i, subnet) {
		snprintf(dir, sizeof(dir), "%s/subnet%zu", top, i);
		if (make_directory(dir) ||
		    write_file(dir, "opensm.conf", subnet, put_settings) ||
		    write_file(dir, "prefix-routes.conf", subnet, put_routes))
			return CLI_FAILED;
		json_object_set_new(subnet, "directory", text_to_json(dir));
	}
	return 0;
}

static void print_ports(const json_t *subnet, const char *key)
{
	const json_t *ports = json_object_get(subnet, key), *port;
	size_t i;

	printf("  %s:%s", key, json_array_size(ports) ? "" : " none");
	json_array_foreach(ports, i, port) {
		fputs(i ? ", " : " ", stdout);
		cli_put_text(stdout, answer_text(port, "port"), 0);
	}
	putchar('\n');
}

static void print_subnet(const json_t *subnet, size_t number)
{
	const char *dir = answer_text(subnet, "directory");
	const char *quote = dir[strspn(dir, PLAIN_PATH)] ? "'" : "";

	printf("Subnet %zu, prefix %s\n  switches: %lld, CA ports: %lld\n",
	       number, answer_text(subnet, "prefix"),
	       answer_number(subnet, "switches"),
	       answer_number(subnet, "ca_ports"));
	print_ports(subnet, "routers");
	print_ports(subnet, "cards");
	if (!*dir)
		return;
	puts(first_card(subnet) ? "  start its manager with:" :
				  "  attach a host of it, and then start:");
	cli_put_line(stdout,
		     "    OSM_CACHE_DIR=%s%s%s opensm -B -F %s%s/opensm.conf%s",
		     quote, dir, quote, quote, dir, quote);
}

static int subnets_run(const struct cli_args *args)
{
	json_t *result = cli_request("subnets", NULL, NULL), *subnet;
	json_t *subnets = json_object_get(result, "subnets");
	const char *path = cli_value(args, "opensm");
	size_t i;

	if (!result || (path && write_settings(subnets, path))) {
		json_decref(result);
		return CLI_FAILED;
	}
	if (cli_flag(args, "json"))
		return cli_print_json(result);
	json_array_foreach(subnets, i, subnet)
		print_subnet(subnet, i);
	json_decref(result);
	return 0;
}

static const struct cli_option subnets_options[] = {
	{ "opensm", "DIR", "write each subnet's opensm settings under DIR" },
	CLI_OPTION_JSON,
	{}
};

static const struct cli_command subnets_command = {
	.name = "subnets",
	.summary = "list the subnets, and set opensm up for routers",
	.details =
		"Routers forward only between subnets whose managers have given them different\n"
		"GID prefixes. This proposes the prefixes; --opensm writes them, and the routes.\n",
	.options = subnets_options,
	.run = subnets_run,
};
CLI_COMMAND(subnets_command);
