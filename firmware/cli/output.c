// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Prints messages, JSON, and text that came from users. */
#include <stdarg.h>
#include <stdlib.h>
#include <unistr.h>
#include <uniwidth.h>

#include "cli/cli.h"

/* Control characters, and those that break a line or reorder it. */
static bool is_unsafe(u32 code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0) ||
	       (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

/* Prints @text unless @out is NULL, and returns its width. */
static int escape_text(FILE *out, const char *text)
{
	int width = 0;

	while (*text) {
		ucs4_t code;
		int len = u8_strmbtouc(&code, (const u8 *)text);

		if (len > 0 && !is_unsafe(code)) {
			if (out)
				fwrite(text, 1, len, out);
			width += uc_width(code, "UTF-8");
			text += len;
		} else {
			if (out)
				fprintf(out, "\\x%02x", (u8)*text);
			width += 4;
			text++;
		}
	}
	return width;
}

void cli_put_text(FILE *out, const char *text, int width)
{
	width -= escape_text(out, text);
	if (width > 0)
		fprintf(out, "%*s", width, "");
}

void cli_put_line(FILE *out, const char *fmt, ...)
{
	va_list ap;
	char *line;

	va_start(ap, fmt);
	if (vasprintf(&line, fmt, ap) < 0)
		exit(cli_fail("out of memory"));
	va_end(ap);
	escape_text(out, line);
	fputc('\n', out);
	free(line);
}

int cli_text_width(const char *text)
{
	return escape_text(NULL, text);
}

static __printf(2, 0) void say(const char *prefix, const char *fmt, va_list ap)
{
	char line[2048];

	vsnprintf(line, sizeof(line), fmt, ap);
	fflush(stdout);
	fputs(prefix, stderr);
	escape_text(stderr, line);
	fputc('\n', stderr);
}

void cli_say(const char *fmt, ...)
{
	va_list ap;

	va_start(ap, fmt);
	say("weft: ", fmt, ap);
	va_end(ap);
}

void cli_warn(const char *fmt, ...)
{
	va_list ap;

	va_start(ap, fmt);
	say("weft: warning: ", fmt, ap);
	va_end(ap);
}

int cli_fail(const char *fmt, ...)
{
	va_list ap;

	va_start(ap, fmt);
	say("weft: ", fmt, ap);
	va_end(ap);
	return CLI_FAILED;
}

void cli_misuse(const char *fmt, ...)
{
	va_list ap;

	va_start(ap, fmt);
	say("weft: ", fmt, ap);
	va_end(ap);
	exit(CLI_MISUSED);
}

int cli_print_json(json_t *value)
{
	if (!value)
		return cli_fail("out of memory");
	/* main() reports a failed write. */
	json_dumpf(value, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII);
	putchar('\n');
	json_decref(value);
	return 0;
}

int cli_report(const struct cli_args *args, json_t *result,
	       void (*print)(const json_t *result))
{
	if (!result)
		return CLI_FAILED;
	if (cli_flag(args, "json"))
		return cli_print_json(result);
	if (print)
		print(result);
	json_decref(result);
	return 0;
}
