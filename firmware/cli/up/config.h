/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The options of every command that runs a fabric. */
#ifndef CLI_UP_CONFIG_H
#define CLI_UP_CONFIG_H

#include "cli/cli.h"
#include "daemon/daemon.h"

#define CLI_OPTION_SITES                                             \
	{                                                            \
		"sites", "NAME[=ADDRESS],...",                       \
			"split the topology evenly over these sites" \
	}

/* clang-format off */
#define CLI_DAEMON_OPTIONS						      \
	{ "ports", "N", "give each host's card N ports, from 1 to 255" },     \
	{ "site", "NAME", "run this part of a topology that is split" },      \
	CLI_OPTION_SITES,						      \
	{ "key", "FILE", "use TLS between the sites, with this shared key" }, \
	{ "listen", "ADDRESS", "listen here, not at the site's address" },    \
	{ "always-crc", NULL, "give every packet both CRCs" }, \
	{ "pace", "FACTOR", "time the links, at FACTOR times their speed" },  \
	{ "sanitize", NULL, "report the rules that verbs programs break" },   \
	{ "seed", "N", "the seed of random faults (default 0)" },	      \
	{ "spin", "US", "poll for US microseconds before sleeping" }
/* clang-format on */

/* Reads them, or exits. Leaves the topology, the cards and the hooks unset. */
struct daemon_config cli_daemon_config(const struct cli_args *args);

#endif /* CLI_UP_CONFIG_H */
