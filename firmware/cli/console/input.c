// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Starts the simulator, and feeds its console without holding up the fabric. */
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/console/console.h"
#include "os/text_file.h"

#define MAX_TEXT (16UL << 20)
#define MAX_FILES 1024 /* for one line of input: a file may name itself */
#define MAX_PAUSE 86400
#define CHUNK 4096

void console_say(const char *fmt, ...)
{
	char line[1024], *rest = line;
	va_list args;

	va_start(args, fmt);
	vsnprintf(line, sizeof(line), fmt, args);
	va_end(args);
	while (rest) {
		cli_put_text(stdout, strsep(&rest, "\t"), 0);
		putchar(rest ? '\t' : '\n');
	}
}

static struct sched *sched_of(struct cli_sim *sim)
{
	return &sim->server.loop->sched;
}

static int insert_text(struct cli_sim *sim, size_t at, const char *text,
		       size_t len)
{
	char *all = sim->len + len <= MAX_TEXT ?
			    realloc(sim->text, sim->len + len) :
			    NULL;

	if (!all)
		return console_fail("more than %lu MiB of commands",
				    MAX_TEXT >> 20);
	memmove(all + at + len, all + at, sim->len - at);
	memcpy(all + at, text, len);
	sim->text = all;
	sim->len += len;
	return 0;
}

int console_run_file(struct cli_sim *sim, struct span line)
{
	struct text_file file = {};
	struct span name;
	char *path;
	int err;

	if (!scan_quoted(&line, &name))
		name = scan_token(&line);
	if (++sim->files > MAX_FILES)
		return console_fail("files of commands nest too deeply");
	path = strndup(name.pos, span_len(name));
	err = path ? text_file_include(&file, path, MAX_TEXT) : -ENOMEM;
	free(path);
	if (err == -EFBIG)
		err = console_fail("more than %lu MiB of commands",
				   MAX_TEXT >> 20);
	else if (err)
		err = console_fail("cannot read \"%.*s\": %s", SPAN_ARG(name),
				   text_file_error(err));
	else
		err = insert_text(sim, 0, "\n", 1) ?:
			      insert_text(sim, 0, file.data, file.len);
	free(file.data);
	return err;
}

int console_wait(struct cli_sim *sim, struct span line)
{
	u64 seconds;

	if (console_number(&line, "seconds", MAX_PAUSE, &seconds))
		return -EINVAL;
	timer_start(sched_of(sim), &sim->pause, seconds * NSEC_PER_SEC);
	return 0;
}

static void watch_input(struct cli_sim *sim, bool on)
{
	struct loop *loop = sim->server.loop;

	if (on && !sim->watching) {
		sim->watching = !loop_add(loop, &sim->input, EPOLLIN);
	} else if (!on && sim->watching) {
		loop_del(loop, &sim->input);
		sim->watching = false;
	}
}

static void read_input(struct loop_watch *watch, u32 events)
{
	struct cli_sim *sim = container_of(watch, struct cli_sim, input);
	char chunk[CHUNK];
	ssize_t len = read(watch->fd, chunk, sizeof(chunk));

	if (len < 0 && (errno == EAGAIN || errno == EINTR))
		return;
	sim->files = 0;
	if (len <= 0 || insert_text(sim, sim->len, chunk, len)) {
		/* The fabric goes on without a console. */
		sim->reading = false;
		if (sim->len)
			insert_text(sim, sim->len, "\n", 1);
	}
	watch_input(sim, false);
	task_post(sched_of(sim), &sim->work);
}

/* Goes on to the next command. */
static void prompt(struct cli_sim *sim)
{
	fputs("sim> ", stdout);
	fflush(stdout);
	task_post(sched_of(sim), &sim->work);
}

/* One command a turn, so that the fabric sees each before the next. */
static void work(struct task *task)
{
	struct cli_sim *sim = container_of(task, struct cli_sim, work);
	char *end = sim->len ? memchr(sim->text, '\n', sim->len) : NULL;
	char *line;

	if (!end) {
		watch_input(sim, sim->reading);
		/* A plain file cannot be watched, and never blocks. */
		if (sim->reading && !sim->watching)
			read_input(&sim->input, EPOLLIN);
		return;
	}
	line = strndup(sim->text, end - sim->text);
	sim->len -= end + 1 - sim->text;
	memmove(sim->text, end + 1, sim->len);
	if (line)
		console_run(sim, (struct span){ line, strchrnul(line, '\r') });
	free(line);
	if (timer_pending(&sim->pause) || sim->daemon->going_down)
		return;
	prompt(sim);
}

static void pause_ended(struct timer *timer)
{
	prompt(container_of(timer, struct cli_sim, pause));
}

int cli_sim_start(struct cli_sim *sim, struct daemon *daemon, bool console)
{
	int err;

	sim->daemon = daemon;
	sim->server.loop = &daemon->loop;
	sim->server.fabric = daemon->fabric;
	sim->server.warn = cli_warn;
	err = sim_listen(&sim->server);
	if (err == -EADDRINUSE)
		return cli_fail(
			"a simulator called \"%s\" is running; stop it, or set " SIM_NAME_ENV
			" to another name",
			sim->server.name);
	if (err == -EUSERS)
		return cli_fail(
			"another user holds the name \"%s\", and would get what your programs send; set " SIM_NAME_ENV
			" to another name",
			sim->server.name);
	if (err)
		return cli_fail("cannot open the simulator's socket: %s",
				strerror(-err));

	sim->input = (struct loop_watch){ STDIN_FILENO, read_input };
	task_init(&sim->work, work);
	timer_init(&sim->pause, pause_ended);
	if (console) {
		/* In the background, lose the console rather than stop. */
		signal(SIGTTIN, SIG_IGN);
		sim->reading = true;
		timer_start(sched_of(sim), &sim->pause, 0);
		/* Scripts that were written for ibsim wait for these words. */
		puts("Network simulator ready.");
	}
	return 0;
}

void cli_sim_stop(struct cli_sim *sim)
{
	watch_input(sim, false);
	timer_stop(sched_of(sim), &sim->pause);
	task_cancel(&sim->work);
	sim_close(&sim->server);
	free(sim->text);
}
