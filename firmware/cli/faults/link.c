// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* `weft link`: pulls, plugs, flaps, degrades, adds and removes cables. */
#include "cli/faults/change.h"

#define RATE_HELP "RATE is a width, a speed or both: 1x, QDR, 2xHDR.\n"

static void print_link(const json_t *link)
{
	const char *cable = answer_text(link, "cable");
	const char *port = answer_text(link, "port");

	if (!strcmp(cable, "none"))
		cli_put_line(stdout, "%s: no cable", port);
	else
		cli_put_line(stdout, "%s - %s: cable %s, %s, %s %s", port,
			     answer_text(link, "peer"), cable,
			     answer_text(link, "state"),
			     answer_text(link, "physical_state"),
			     answer_text(link, "rate"));
}

static void print_links(const json_t *answer)
{
	const json_t *ports = json_object_get(answer, "ports"), *link;
	size_t i;

	if (!ports)
		print_link(answer);
	json_array_foreach(ports, i, link)
		print_link(link);
}

CHANGE_COMMAND(
	link_show, print_links, .name = "link show",
	.summary = "show the cable, state and rate of a port, or of all",
	.details = CHANGE_PORT_HELP
	"For a NODE with several ports, such as a switch, it shows them all.\n");

CHANGE_COMMAND(link_down, print_link, .name = "link down",
	       .summary = "pull a cable", .details = CHANGE_PORT_HELP);

CHANGE_COMMAND(link_up, print_link, .name = "link up",
	       .summary = "plug a pulled cable in again",
	       .details = CHANGE_PORT_HELP);

CHANGE_COMMAND(link_flap, print_link, .name = "link flap",
	       .summary = "pull and plug a cable, in the background",
	       .details = CHANGE_PORT_HELP
	       "'weft link up' or 'weft link down' ends the flapping.\n");

CHANGE_COMMAND(link_degrade, print_link, .name = "link degrade",
	       .summary = "make a link train again, to a lower rate",
	       .details = CHANGE_PORT_HELP RATE_HELP);

CHANGE_COMMAND(link_restore, print_link, .name = "link restore",
	       .summary = "make a link train again, to its full rate",
	       .details = CHANGE_PORT_HELP);

CHANGE_COMMAND(link_add, print_link, .name = "link add",
	       .summary = "lay a new cable between two ports",
	       .details = CHANGE_PORT_HELP RATE_HELP
	       "Without it the link runs as fast as both ports can.\n");

CHANGE_COMMAND(link_remove, print_link, .name = "link remove",
	       .summary = "take a cable away, and free its ports",
	       .details = CHANGE_PORT_HELP);
