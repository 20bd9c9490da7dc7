// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Takes a scenario from a client, plays it, and tells the client how it goes. */
#include "daemon/scenario/session.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/array.h"
#include "control/play.h"
#include "daemon/scenario/player.h"

struct play_session {
	struct play_session *next;
	struct player player;
	struct player_step *steps;
	struct loop_watch watch;
	struct task task;
	bool only_check;
	bool started;

	/* The news. The scenario never waits for its client to read them. */
	struct play_record *records;
	u32 nr_records;
	bool has_last;
	bool lost; /* there was no memory for one */
	char error[512];
	size_t sent; /* bytes of the records, and then of @error */

	size_t in_len;
	char in[PLAY_MAX_LINE];
};

static void tell(struct play_session *session, enum play_news news, u32 step)
{
	struct sched *sched = &session->player.daemon->loop.sched;
	struct play_record *records = array_grow(
		session->records, session->nr_records, sizeof(*records));

	if (records) {
		session->records = records;
		records[session->nr_records++] = (struct play_record){
			sched->now - session->player.started, step, news
		};
	}
	session->lost |= !records;
	session->has_last = news != PLAY_PLAYED;
	task_post(sched, &session->task);
}

static void on_played(struct player *player, const struct player_step *step,
		      const char *error)
{
	struct play_session *session =
		container_of(player, struct play_session, player);

	snprintf(session->error, sizeof(session->error), "%s", error ?: "");
	tell(session, error ? PLAY_FAILED : PLAY_PLAYED, step - player->steps);
}

static int add_step(struct play_session *session, json_t *line)
{
	struct player *player = &session->player;
	int follows = 0, by_client = 0;
	struct player_step *step;
	const char *name = "";
	json_int_t at = -1;

	step = player->count < PLAY_MAX_STEPS ?
		       array_grow(session->steps, player->count,
				  sizeof(*step)) :
		       NULL;
	if (!step)
		return -ENOMEM;
	session->steps = step;
	player->steps = step;
	step += player->count++;
	*step = (struct player_step){};
	if (json_unpack(line, PLAY_STEP(&name, &step->args, &step->packet, &at,
					&follows, &by_client)))
		return -EPROTO;
	if (!json_is_object(step->packet)) {
		json_decref(step->packet);
		step->packet = NULL;
	}
	step->request = control_find(name);
	step->at = at;
	step->follows = follows;
	step->by_owner = by_client;
	if (!step->request || !json_is_object(step->args) || at < 0)
		return -EPROTO;
	player_check(player);
	return 0;
}

static int hear_line(struct play_session *session, const char *text, size_t len)
{
	json_t *line;
	int err = 0;

	if (!len && !session->started) {
		session->started = true;
		return session->only_check ? 0 : player_start(&session->player);
	}
	line = json_loadb(text, len, JSON_DECODE_ANY, NULL);
	if (!session->started)
		err = add_step(session, line);
	else if (json_is_integer(line))
		player_resume(&session->player, json_integer_value(line));
	else
		err = -EPROTO;
	json_decref(line);
	return err;
}

/* After a failure the rest is read too, so that the client gets to the news. */
static int hear(struct play_session *session)
{
	char *start = session->in;
	ssize_t len = recv(session->watch.fd, start + session->in_len,
			   sizeof(session->in) - session->in_len, MSG_DONTWAIT);
	int err = 0;

	if (len <= 0)
		return len && errno == EAGAIN ? 0 : -ECONNRESET;
	session->in_len += len;
	while (!err) {
		char *end = memchr(start, '\n', session->in_len);

		if (!end)
			break;
		if (session->player.failed)
			session->started |= end == start;
		else
			err = hear_line(session, start, end - start);
		session->in_len -= end + 1 - start;
		start = end + 1;
	}
	memmove(session->in, start, session->in_len);
	return err;
}

/* Returns 0 once all is sent, or a negative errno. */
static int send_news(struct play_session *session)
{
	size_t size = session->nr_records * sizeof(*session->records);
	size_t all = size + strlen(session->error);

	while (session->sent < all) {
		bool in_records = session->sent < size;
		ssize_t len = send(
			session->watch.fd,
			in_records ? (char *)session->records + session->sent :
				     session->error + (session->sent - size),
			(in_records ? size : all) - session->sent,
			MSG_DONTWAIT | MSG_NOSIGNAL);

		if (len < 0)
			return -errno;
		session->sent += len;
	}
	return 0;
}

static void close_session(struct play_session *session)
{
	struct daemon *daemon = session->player.daemon;
	struct play_session **link = &daemon->play_sessions;

	while (*link != session)
		link = &(*link)->next;
	*link = session->next;
	player_stop(&session->player);
	task_cancel(&session->task);
	loop_close(&daemon->loop, &session->watch);
	for (u32 i = 0; i < session->player.count; i++) {
		json_decref(session->steps[i].args);
		json_decref(session->steps[i].packet);
	}
	free(session->steps);
	free(session->records);
	free(session);
}

/* It is the client that closes the stream, once it has read the last news. */
static void pump(struct play_session *session)
{
	int err;

	if (!session->started)
		return;
	if (!session->has_last &&
	    (session->only_check || player_has_ended(&session->player)))
		tell(session, PLAY_ENDED, 0);
	err = send_news(session);
	if (!err && session->has_last)
		shutdown(session->watch.fd, SHUT_WR);
	if (session->lost || (err && err != -EAGAIN) ||
	    loop_modify(&session->player.daemon->loop, &session->watch,
			EPOLLIN | (err ? EPOLLOUT : 0)))
		close_session(session);
}

static void on_task(struct task *task)
{
	pump(container_of(task, struct play_session, task));
}

static void on_socket(struct loop_watch *watch, u32 events)
{
	struct play_session *session =
		container_of(watch, struct play_session, watch);

	if (events & ~EPOLLOUT && hear(session))
		close_session(session);
	else
		pump(session);
}

int play_session_open(struct daemon *daemon, int fd, bool only_check)
{
	struct play_session *session = calloc(1, sizeof(*session));
	int err;

	if (!session)
		return -ENOMEM;
	session->player.daemon = daemon;
	session->player.played = on_played;
	session->watch = (struct loop_watch){ fd, on_socket };
	session->only_check = only_check;
	task_init(&session->task, on_task);
	err = loop_add(&daemon->loop, &session->watch, EPOLLIN);
	if (err) {
		free(session);
		return err;
	}
	session->next = daemon->play_sessions;
	daemon->play_sessions = session;
	return 0;
}

void play_sessions_end(struct daemon *daemon)
{
	struct play_session *session, *next;

	for (session = daemon->play_sessions; session; session = next) {
		next = session->next;
		close_session(session);
	}
}
