// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The doctor's findings: collecting and printing them. */
#include <stdarg.h>

#include "cli/answer.h"
#include "cli/doctor/doctor.h"
#include "os/to_json.h"

#define REPORT_VERSION 1
#define VERDICT_WIDTH 9
#define TEXT_SIZE 1024

static const char *const verdicts[] = {
	[DOCTOR_OK] = "ok",
	[DOCTOR_WARNING] = "warning",
	[DOCTOR_PROBLEM] = "problem",
};

void doctor_report(struct doctor *doctor, enum doctor_verdict verdict,
		   const char *cause, const char *subject, const char *fmt, ...)
{
	char message[TEXT_SIZE];
	va_list ap;

	va_start(ap, fmt);
	vsnprintf(message, sizeof(message), fmt, ap);
	va_end(ap);
	json_array_append_new(
		doctor->findings,
		json_pack("{ss ss so so sn}", "verdict", verdicts[verdict],
			  "cause", cause, "subject", text_to_json(subject),
			  "message", text_to_json(message), "advice"));
}

void doctor_advise(struct doctor *doctor, const char *fmt, ...)
{
	json_t *advice, *finding, *last = NULL;
	char text[TEXT_SIZE];
	va_list ap;
	size_t i;

	va_start(ap, fmt);
	vsnprintf(text, sizeof(text), fmt, ap);
	va_end(ap);
	advice = text_to_json(text);
	json_array_foreach(doctor->findings, i, finding) {
		if (json_equal(json_object_get(finding, "advice"), advice)) {
			json_decref(advice);
			return;
		}
		last = finding;
	}
	json_object_set_new(last, "advice", advice);
}

static void print_finding(const json_t *finding)
{
	const char *advice = answer_text(finding, "advice");

	cli_put_line(stdout, "%-*s%s: %s", VERDICT_WIDTH,
		     answer_text(finding, "verdict"),
		     answer_text(finding, "subject"),
		     answer_text(finding, "message"));
	if (*advice)
		cli_put_line(stdout, "%*s%s", VERDICT_WIDTH, "", advice);
}

int doctor_print(const struct doctor *doctor, bool as_json)
{
	json_t *findings = doctor->findings;
	const json_t *finding;
	bool healthy = true;
	size_t i;

	json_array_foreach(findings, i, finding) {
		if (!strcmp(answer_text(finding, "verdict"),
			    verdicts[DOCTOR_PROBLEM]))
			healthy = false;
		if (!as_json)
			print_finding(finding);
	}
	if (as_json &&
	    cli_print_json(json_pack("{si sb sO}", "version", REPORT_VERSION,
				     "healthy", healthy, "findings", findings)))
		return CLI_FAILED;
	return healthy ? 0 : CLI_FAILED;
}
