// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* `weft up`: builds a fabric and runs it until it is told to stop. */
#include "cli/console/console.h"
#include "cli/up/config.h"
#include "daemon/local_cards.h"
#include "daemon/vfio_cards.h"
#include "fabric/split/split.h"
#include "os/process.h"
#include "os/sandbox.h"
#include "sites/lookup.h"
#include "slots/vfio/heir.h"

#define DEFAULT_TOPOLOGY "star:2"

struct up {
	struct daemon daemon;
	struct vfio_cards vfio;
	int parent_fd; /* -1 without --detach */
};

static unsigned int needs_of(const struct daemon *daemon)
{
	const struct split *split = daemon->fabric->split;
	unsigned int needs = SANDBOX_VFIO_SLOTS;

	if (!daemon->config.cards)
		needs = SANDBOX_SIM;
	else if (daemon->config.cards == &local_cards)
		needs = SANDBOX_LOCAL_SLOTS |
			(daemon->fabric->nr_attached ?
				 0 :
				 SANDBOX_FIRST_LOCAL_SLOT);

	for (u32 i = 0; split && i < split->nr_sites; i++) {
		needs |= SANDBOX_TCP;
		if (lookup_literal(&split->sites[i].spec.address).error)
			needs |= SANDBOX_HOST_NAMES;
	}
	return needs;
}

static void confine(struct daemon *daemon)
{
	int err = sandbox_enter(needs_of(daemon));

	if (err)
		cli_warn(
			"this kernel takes no filter of system calls (%s), so the fabric runs without",
			strerror(-err));
}

static int announce(struct daemon *daemon)
{
	const struct up *up = container_of(daemon, struct up, daemon);

	if (up->parent_fd >= 0) {
		process_detach(up->parent_fd);
	} else {
		puts("The fabric is up. See it with 'weft status'; stop it with Ctrl-C or 'weft down'.");
		fflush(stdout);
	}
	return 0;
}

static void read_options(struct up *up, const struct cli_args *args)
{
	struct daemon_config *config = &up->daemon.config;
	const char *sockets = cli_value(args, "vfio-user");
	bool sim = cli_flag(args, "sim"), msix = cli_flag(args, "msix");

	*config = cli_daemon_config(args);
	config->topology = args->operands[0] ?: DEFAULT_TOPOLOGY;
	config->attach = cli_value(args, "attach");
	config->fabric.keep_lids = sim;
	config->opened = confine;
	config->ready = announce;
	if (sim && (config->attach || config->ports))
		cli_misuse("--sim has no cards, so no --attach and no --ports");
	if (sim && sockets)
		cli_misuse("--sim has no cards, so no --vfio-user");
	if ((msix || cli_flag(args, "msi")) && !sockets)
		cli_misuse("--%s goes with --vfio-user", msix ? "msix" : "msi");
	if (msix && cli_flag(args, "msi"))
		cli_misuse("a card has either MSI or MSI-X");

	if (sockets)
		config->cards = vfio_cards_init(&up->vfio, sockets, !msix);
	else if (!sim)
		config->cards = &local_cards;
}

static int serve(struct daemon *daemon)
{
	if (daemon_run(daemon))
		return cli_fail("%s", daemon->error);
	if (!daemon->ready)
		return cli_fail("stopped before the cards were plugged");
	return 0;
}

static int simulate(struct up *up)
{
	struct cli_sim sim = {};
	int status;

	if (cli_sim_start(&sim, &up->daemon, up->parent_fd < 0))
		return CLI_FAILED;
	status = serve(&up->daemon);
	cli_sim_stop(&sim);
	return status;
}

static int run_fabric(struct up *up)
{
	int status;

	if (daemon_start(&up->daemon))
		return cli_fail("%s", up->daemon.error);
	status = up->daemon.config.cards ? serve(&up->daemon) : simulate(up);
	daemon_end(&up->daemon);
	return status;
}

static int up_run(const struct cli_args *args)
{
	struct up up = { .parent_fd = -1 };
	int err, status;

	read_options(&up, args);
	if (cli_flag(args, "detach")) {
		up.parent_fd = process_fork();
		if (up.parent_fd < 0)
			return cli_fail("cannot detach: %s",
					strerror(-up.parent_fd));
	}
	if (!up.vfio.dir)
		return run_fabric(&up);

	/* Before the disks' threads, and before the sandbox forbids it. */
	err = vfio_heir_get();
	if (err)
		return cli_fail("cannot start a process: %s", strerror(-err));
	status = run_fabric(&up);
	vfio_heir_put();
	return status;
}

static const struct cli_option up_options[] = {
	{ "attach", "N|NAME,...",
	  "the hosts that this machine plays (default " DAEMON_DEFAULT_CARDS
	  ")" },
	{ "detach", NULL, "return once the cards are plugged" },
	{ "sim", NULL, "serve ibsim's clients instead of plugging cards" },
	{ "vfio-user", "DIR",
	  "offer the cards to virtual machines, on sockets in DIR" },
	{ "msi", NULL, "give those MSI (the default)" },
	{ "msix", NULL, "give them MSI-X; QEMU then aborts if it unplugs one" },
	CLI_DAEMON_OPTIONS,
	{}
};

static const struct cli_command up_command = {
	.name = "up",
	.operands = "[TOPOLOGY]",
	.summary = "run a fabric, and plug its cards into this machine",
	.details =
		"TOPOLOGY is a file or a shape, as for 'weft check'; the default is " DEFAULT_TOPOLOGY
		".\n"
		"The cards appear as weft_0, weft_1, ... Their ports become Active once a\n"
		"subnet manager, such as opensm, has run. Needs root, unless --sim or\n"
		"--vfio-user is given.\n",
	.options = up_options,
	.max_operands = 1,
	.run = up_run,
};
CLI_COMMAND(up_command);
