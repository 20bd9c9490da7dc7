// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* `weft check`: reads a topology without running it. */
#include "cli/answer.h"
#include "cli/cli.h"
#include "cli/up/config.h"
#include "topology/rate.h"
#include "os/to_json.h"
#include "topology/file.h"

/* The number of cables at each rate, by the rate's name. */
static json_t *count_rates(const struct topology *topo)
{
	json_t *rates = json_object();

	for (u32 i = 0; i < topo->num_cables; i++) {
		char name[TOPO_RATE_SIZE];

		topo_rate_name(topo->cables[i].rate, name);
		json_object_set_new(
			rates, name,
			json_integer(answer_number(rates, name) + 1));
	}
	return rates;
}

static json_t *describe_sites(const struct topology *topo)
{
	int nodes[TOPO_MAX_SITES] = {}, cables[TOPO_MAX_SITES] = {};
	json_t *sites = topo->num_sites ? json_array() : NULL;
	char address[TOPO_ADDRESS_SIZE];

	for (u32 i = 0; i < topo->num_nodes; i++)
		nodes[topo->nodes[i].site]++;
	for (u32 i = 0; i < topo->num_cables; i++) {
		u8 one = topo->nodes[topo->cables[i].end[0].node].site;
		u8 other = topo->nodes[topo->cables[i].end[1].node].site;

		cables[one] += one != other;
		cables[other] += one != other;
	}
	for (u32 i = 0; i < topo->num_sites; i++) {
		topo_address_name(&topo->sites[i].address, address);
		json_array_append_new(sites,
				      json_pack("{ss ss si si}", "name",
						topo->sites[i].name, "address",
						address, "nodes", nodes[i],
						"cables", cables[i]));
	}
	return sites;
}

static json_t *summarize(const struct topology *topo)
{
	int subnets = topo_count_subnets(topo), kinds[TOPO_KINDS] = {};
	json_t *warnings, *attached;

	if (subnets < 0)
		return NULL;
	warnings = json_array();
	attached = json_array();
	for (u32 i = 0; i < topo->num_nodes; i++)
		kinds[topo->nodes[i].kind]++;
	for (u32 i = 0; i < topo->num_notes; i++)
		json_array_append_new(warnings, text_to_json(topo->notes[i]));
	for (u32 i = 0; i < topo->num_attached; i++)
		json_array_append_new(
			attached,
			text_to_json(
				topo->nodes[topo->attached[i]].description));

	/* To the tools a TCA is a CA, so it counts as both. */
	return json_pack("{si si si si si si so so so so*}", "switches",
			 kinds[TOPO_SWITCH], "cas",
			 kinds[TOPO_CA] + kinds[TOPO_TCA], "tcas",
			 kinds[TOPO_TCA], "routers", kinds[TOPO_ROUTER],
			 "links", (int)topo->num_cables, "subnets", subnets,
			 "rates", count_rates(topo), "attached", attached,
			 "warnings", warnings, "sites", describe_sites(topo));
}

static json_int_t put_count(const json_t *summary, const char *before,
			    const char *key, const char *one, const char *many)
{
	json_int_t count = answer_number(summary, key);

	printf("%s%lld %s", before, count, count == 1 ? one : many);
	return count;
}

static void print_summary(const json_t *summary)
{
	const char *rate, *before = " (";
	json_t *value;
	size_t i;

	put_count(summary, "", "switches", "switch", "switches");
	put_count(summary, ", ", "cas", "CA", "CAs");
	if (answer_number(summary, "tcas"))
		put_count(summary, " of which ", "tcas", "is a TCA",
			  "are TCAs");
	put_count(summary, ", ", "routers", "router", "routers");
	put_count(summary, ", ", "links", "link", "links");
	json_object_foreach(json_object_get(summary, "rates"), rate, value) {
		printf("%s%lld at %s", before, json_integer_value(value), rate);
		before = ", ";
	}
	fputs(*before == ',' ? ")\n" : "\n", stdout);
	if (put_count(summary, "", "subnets", "subnet", "subnets") > 1)
		fputs(": each needs a subnet manager of its own", stdout);
	putchar('\n');

	json_array_foreach(json_object_get(summary, "sites"), i, value) {
		printf("site %s at %s", answer_text(value, "name"),
		       answer_text(value, "address"));
		put_count(value, ": ", "nodes", "node", "nodes");
		put_count(value, ", ", "cables", "cable", "cables");
		puts(" to other sites");
	}
	json_array_foreach(json_object_get(summary, "attached"), i, value)
		cli_put_line(stdout, "weft_%zu: %s", i,
			     json_string_value(value));
}

static int report(struct topology *topo, const struct cli_args *args)
{
	json_t *summary;

	for (u32 i = 0; i < topo->num_notes; i++)
		cli_warn("%s", topo->notes[i]);
	if (cli_flag(args, "print"))
		return topo_print(topo, stdout) ? cli_fail("%s", topo->error) :
						  0;
	summary = summarize(topo);
	if (!summary)
		return cli_fail("out of memory");
	return cli_report(args, summary, print_summary);
}

static int check_run(const struct cli_args *args)
{
	unsigned int ports = cli_number(args, "ports", 1, TOPO_MAX_PORTS, 0);
	const char *attach = cli_value(args, "attach") ?: ports ? "2" : NULL;
	const char *sites = cli_value(args, "sites");
	const char *site = cli_value(args, "site");
	struct topology topo = {};
	int status;

	if (cli_flag(args, "print") && cli_flag(args, "json"))
		cli_misuse("give either --print or --json");
	if (topo_load(&topo, args->operands[0]) ||
	    (sites && topo_split(&topo, sites)) ||
	    ((site || attach) && topo_choose_site(&topo, site)) ||
	    (attach && topo_attach(&topo, attach, ports)))
		status = cli_fail("%s", topo.error);
	else
		status = report(&topo, args);
	topo_free(&topo);
	return status;
}

static const struct cli_option check_options[] = {
	{ "attach", "N|NAME,...",
	  "show the hosts that 'weft up' would attach" },
	{ "ports", "N", "give those hosts N ports" },
	{ "site", "NAME", "the site at which to attach them" },
	CLI_OPTION_SITES,
	{ "print", NULL, "print the topology as ibnetdiscover would" },
	CLI_OPTION_JSON,
	{}
};

static const struct cli_command check_command = {
	.name = "check",
	.operands = "TOPOLOGY",
	.summary = "read a topology without running it",
	.details =
		"TOPOLOGY is a file from ibnetdiscover or for ibsim, '-' for standard input,\n"
		"or a shape, which may end in a rate such as @4xHDR:\n"
		"  pair  star:HOSTS  fat-tree:RADIX,LEVELS  torus:AxBxC[,HOSTS]\n"
		"  dragonfly:SWITCHES,HOSTS,GLOBAL[,GROUPS]\n",
	.options = check_options,
	.min_operands = 1,
	.max_operands = 1,
	.run = check_run,
};
CLI_COMMAND(check_command);
