// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* `weft status`: how the fabric is, and what it is waiting for. */
#include "cli/answer.h"
#include "cli/cli.h"
#include "cli/load/report.h"
#include "os/management/umad_limits.h"

static bool is(const json_t *object, const char *key, const char *value)
{
	return !strcmp(answer_text(object, key), value);
}

static void print_fabric(const json_t *status)
{
	cli_put_line(stdout, "Fabric %s, process %lld",
		     answer_text(status, "topology"),
		     answer_number(status, "pid"));
	printf("  switches %lld, CAs %lld, routers %lld\n",
	       answer_number(status, "switches"), answer_number(status, "cas"),
	       answer_number(status, "routers"));
	printf("  links %lld, up %lld, active %lld\n",
	       answer_number(status, "links"),
	       answer_number(status, "links_up"),
	       answer_number(status, "links_active"));
}

static void print_site(const json_t *site)
{
	printf("Site %s at %s: nodes %lld, ", answer_text(site, "name"),
	       answer_text(site, "address"), answer_number(site, "nodes"));
	if (!is(site, "state", "here"))
		printf("cables to here %lld, ", answer_number(site, "cables"));
	fputs(answer_text(site, "state"), stdout);
	if (*answer_text(site, "problem"))
		printf(": %s", answer_text(site, "problem"));
	putchar('\n');
}

static void print_sites(const json_t *status)
{
	const json_t *site;
	size_t i;

	json_array_foreach(json_object_get(status, "sites"), i, site)
		print_site(site);
	if (*answer_text(status, "turned_away"))
		printf("Last call turned away: %s\n",
		       answer_text(status, "turned_away"));
}

static void print_port(const json_t *port)
{
	const char *rate = answer_text(port, "rate");

	printf("  port %lld: %s, %s, LID %lld, ", answer_number(port, "port"),
	       answer_text(port, "state"), answer_text(port, "physical_state"),
	       answer_number(port, "lid"));
	if (is(port, "peer", ""))
		puts("no cable");
	else
		cli_put_line(stdout, "%s to %s", *rate ? rate : "cable",
			     answer_text(port, "peer"));
}

/* Why a card does not run. */
static const char *card_trouble(const json_t *card)
{
	if (json_is_false(json_object_get(card, "connected")))
		return "No virtual machine has plugged the card in.";
	if (is(card, "slot", "vfio-user") &&
	    !answer_number(card, "shared_memory"))
		return "The virtual machine shares no memory; give it a memory-backend-memfd with share=on.";
	if (is(card, "state", "failed"))
		return "The card has failed; see dmesg.";
	return "The card is disabled: it has no driver, or the driver gave it up; see dmesg.";
}

static void print_card(const json_t *card)
{
	const char *place = json_object_get(card, "host") ? "host" :
			    is(card, "pci_address", "")	  ? "socket" :
							    "pci_address";
	const json_t *port;
	size_t i;

	cli_put_line(stdout, "%s \"%s\" %s %s", answer_text(card, "name"),
		     answer_text(card, "description"),
		     json_object_get(card, "host") ? "in" : "at",
		     answer_text(card, place));
	if (!is(card, "state", "running")) {
		printf("  %s\n", card_trouble(card));
		return;
	}
	json_array_foreach(json_object_get(card, "ports"), i, port)
		print_port(port);
}

/* Names the first port that waits: one manager may well serve the rest too. */
static const json_t *first_unmanaged(const json_t *cards, const json_t **card)
{
	const json_t *port;
	size_t i, j;

	json_array_foreach(cards, i, *card)
		json_array_foreach(json_object_get(*card, "ports"), j, port)
			if (is(port, "state", "Initializing") ||
			    (is(port, "state", "Active") &&
			     json_is_false(json_object_get(port, "sm_answers"))))
				return port;
	return NULL;
}

static void print_advice(const json_t *status)
{
	const json_t *cards = json_object_get(status, "cards"), *card;
	const json_t *port = first_unmanaged(cards, &card);
	bool has_run = json_is_true(json_object_get(status, "sm_has_run"));

	if (!has_run)
		fputs("\nNo subnet manager has run yet, so no port is Active.\n"
		      "Start one: ",
		      stdout);
	else if (json_is_false(json_object_get(status, "sm_answers")))
		fputs("\nNo subnet manager answers. Ports stay Active, but path queries and joins fail.\n"
		      "Start one, in its card's network namespace: ",
		      stdout);
	else if (port)
		printf("\n%s:%lld is waiting for a subnet manager.\n"
		       "If its subnet has none, start one: ",
		       answer_text(card, "name"), answer_number(port, "port"));
	else
		return;

	if (!json_array_size(cards))
		puts("ibsim-run opensm");
	else if (port &&
		 !opensm_finds(json_array_size(cards),
			       json_array_size(json_object_get(card, "ports"))))
		printf("weft opensm %s:%lld --daemon\n",
		       answer_text(card, "name"), answer_number(port, "port"));
	else if (port && has_run)
		printf("opensm --daemon --guid %s\n",
		       answer_text(port, "guid"));
	else
		puts("opensm --daemon");
}

static void print_status(const json_t *status)
{
	const json_t *card;
	size_t i;

	print_fabric(status);
	print_sites(status);
	json_array_foreach(json_object_get(status, "cards"), i, card)
		print_card(card);
	report_credit_loop(status);
	print_advice(status);
}

static int status_run(const struct cli_args *args)
{
	return cli_report(args, cli_request("status", NULL, NULL),
			  print_status);
}

static const struct cli_option status_options[] = { CLI_OPTION_JSON, {} };

static const struct cli_command status_command = {
	.name = "status",
	.summary = "show the running fabric and its cards",
	.options = status_options,
	.run = status_run,
};
CLI_COMMAND(status_command);
