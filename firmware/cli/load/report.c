// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A load's report as text. */
#include "cli/load/report.h"

#include <stdlib.h>

static struct report_unit unit_of(double value, const char *const names[4])
{
	struct report_unit unit = { names[0], 1 };

	for (int i = 1; i < 4 && value >= 1000 * unit.size; i++)
		unit = (struct report_unit){ names[i], 1000 * unit.size };
	return unit;
}

struct report_unit report_time_unit(double ns)
{
	return unit_of(ns, (const char *const[]){ "ns", "us", "ms", "s" });
}

struct report_unit report_rate_unit(double rate)
{
	return unit_of(rate, (const char *const[]){ "bit/s", "kbit/s", "Mbit/s",
						    "Gbit/s" });
}

static double real(const json_t *object, const char *key)
{
	return (double)answer_number(object, key);
}

static int compare(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

double *report_sorted_rates(const json_t *flows)
{
	double *rates = calloc(json_array_size(flows) + 1, sizeof(*rates));
	const json_t *flow;
	size_t i;

	if (!rates)
		return NULL;
	json_array_foreach(flows, i, flow)
		rates[i] = real(flow, "bits_per_second");
	qsort(rates, json_array_size(flows), sizeof(*rates), compare);
	return rates;
}

static int column_width(const json_t *flows, const char *key)
{
	const json_t *flow;
	int width = 4;
	size_t i;

	json_array_foreach(flows, i, flow)
		width = max(width, cli_text_width(answer_text(flow, key)));
	return width + 2;
}

static void print_flows(const json_t *flows, struct report_unit time,
			struct report_unit rate)
{
	int from = column_width(flows, "from"), to = column_width(flows, "to");
	const json_t *flow;
	size_t i;

	printf("%-*s%-*sSL %14s %10s %10s\n", from, "FROM", to, "TO", "BYTES",
	       time.name, rate.name);
	json_array_foreach(flows, i, flow) {
		const char *state = answer_text(flow, "state");

		cli_put_text(stdout, answer_text(flow, "from"), from);
		cli_put_text(stdout, answer_text(flow, "to"), to);
		printf("%2lld %14lld %10.3f %10.3f", answer_number(flow, "sl"),
		       answer_number(flow, "bytes"),
		       real(flow, "time_ns") / time.size,
		       real(flow, "bits_per_second") / rate.size);
		if (strcmp(state, "complete") != 0)
			printf("  %s", state);
		putchar('\n');
	}
}

static void print_waits(const json_t *report)
{
	double waited = real(report, "credit_wait_ns");
	struct report_unit unit = report_time_unit(waited);

	if (waited > 0)
		printf("Ports waited for credits for %.3f %s in all.\n",
		       waited / unit.size, unit.name);
	else if (answer_number(report, "packet_hops"))
		puts("No port waited for credits.");
}

void report_credit_loop(const json_t *answer)
{
	const json_t *loop = json_object_get(answer, "credit_loop"), *hop;
	size_t i;

	if (!json_array_size(loop))
		return;
	puts("\nDeadlock: each of these ports waits for the next, and the last for the first.");
	json_array_foreach(loop, i, hop)
		cli_put_line(stdout, "  %s on VL %lld",
			     answer_text(hop, "port"),
			     answer_number(hop, "vl"));
	puts("The routes form a credit loop. An engine such as dfsssp, with opensm -Q, avoids that.");
}

void report_print(const json_t *report)
{
	const json_t *flows = json_object_get(report, "flows");
	struct report_unit time = report_time_unit(real(report, "time_ns"));
	size_t count = json_array_size(flows);
	double *rates = count ? report_sorted_rates(flows) : NULL;
	struct report_unit rate;

	if (!rates)
		return;
	rate = report_rate_unit(rates[count - 1]);
	print_flows(flows, time, rate);
	printf("\n%zu flow%s in %.3f %s%s.\n", count, count == 1 ? "" : "s",
	       real(report, "time_ns") / time.size, time.name,
	       json_is_true(json_object_get(report, "simulated")) ?
		       " of simulated time" :
		       "");
	if (count > 1)
		printf("The slowest had %.3f %s, the median %.3f, and the fastest %.3f.\n",
		       rates[0] / rate.size, rate.name,
		       (rates[(count - 1) / 2] + rates[count / 2]) / 2 /
			       rate.size,
		       rates[count - 1] / rate.size);
	print_waits(report);
	report_credit_loop(report);
	free(rates);
}
