// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* `weft node`: adds nodes to the running fabric, and removes them. */
#include "cli/faults/change.h"
#include "daemon/disk_file.h"

static int open_disk(int fd, const json_t *args, int *file)
{
	const char *path = answer_text(args, "disk"), *why;

	/* The fabric says what is wrong with any other. */
	if (*path != '/' || strcmp(answer_text(args, "kind"), "tca") != 0)
		return 0;
	*file = disk_file_open_path(path, &why);
	return *file < 0 ? cli_fail("the disk %s: %s", path, why) : 0;
}

static void print_node(const json_t *node)
{
	cli_put_line(stdout, "%s: GUID %s; cable it with 'weft link add'",
		     answer_text(node, "name"), answer_text(node, "guid"));
}

CHANGE_WITH_FILE(
	node_add, print_node, open_disk, .name = "node add",
	.summary = "add a node without cables",
	.details = "KIND is ca (without a host), switch, router or tca.\n");

CHANGE_COMMAND(node_remove, NULL, .name = "node remove",
	       .summary = "remove a node and its cables",
	       .details = "NODE is a description, a GUID or a LID.\n");
