// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The request "capture": streams the packets that pass a port to a client. */

#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "fabric/tap.h"
#include "control/args.h"
#include "daemon/daemon.h"
#include "control/capture.h"

struct capture {
	struct tap tap;
	struct loop *loop;
	struct loop_watch watch;
	struct task task;
	u64 missed;
	u16 snap;
	bool ending;
	/* The ring has the bytes from @sent to @put; both only grow. */
	u64 sent;
	u64 put;
	u8 ring[CAPTURE_BUFFER];
};

static void put_bytes(struct capture *capture, const void *data, size_t len)
{
	size_t at = capture->put % CAPTURE_BUFFER;
	size_t first = min(len, CAPTURE_BUFFER - at);

	memcpy(capture->ring + at, data, first);
	memcpy(capture->ring, (const u8 *)data + first, len - first);
	capture->put += len;
}

static void on_packet(struct tap *tap, bool outbound, const u8 *wire,
		      size_t len)
{
	struct capture *capture = container_of(tap, struct capture, tap);
	struct capture_record record = {
		.missed = capture->missed,
		.len = min_t(size_t, len, capture->snap),
		.wire_len = len,
		.inbound = !outbound,
	};

	if (capture->ending)
		return;
	/* There is always room for the last record. */
	if (capture->put - capture->sent + 2 * sizeof(record) + record.len >
	    CAPTURE_BUFFER) {
		capture->missed++;
		return;
	}
	if (capture->put == capture->sent)
		task_post(&capture->loop->sched, &capture->task);

	record.time = loop_wall_clock(capture->loop);
	put_bytes(capture, &record, sizeof(record));
	put_bytes(capture, wire, record.len);
}

static void put_end(struct capture *capture)
{
	const struct capture_record last = { .missed = capture->missed };

	if (!capture->ending)
		put_bytes(capture, &last, sizeof(last));
	capture->ending = true;
}

/* Returns 0 once all is sent, or a negative errno. */
static int send_some(struct capture *capture)
{
	while (capture->sent < capture->put) {
		size_t at = capture->sent % CAPTURE_BUFFER;
		size_t len = min_t(size_t, capture->put - capture->sent,
				   CAPTURE_BUFFER - at);
		ssize_t done = send(capture->watch.fd, capture->ring + at, len,
				    MSG_DONTWAIT | MSG_NOSIGNAL);

		if (done < 0)
			return -errno;
		capture->sent += done;
	}
	/* Starting over keeps a quiet capture in the ring's first pages. */
	capture->sent = 0;
	capture->put = 0;
	return 0;
}

static void capture_free(struct capture *capture)
{
	task_cancel(&capture->task);
	loop_close(capture->loop, &capture->watch);
	free(capture);
}

static void pump(struct capture *capture)
{
	int err = send_some(capture);
	u32 events = (capture->ending ? 0 : EPOLLRDHUP) | (err ? EPOLLOUT : 0);

	if ((err ? err == -EAGAIN : !capture->ending) &&
	    !loop_modify(capture->loop, &capture->watch, events))
		return;
	tap_remove(&capture->tap);
	capture_free(capture);
}

static void on_task(struct task *task)
{
	pump(container_of(task, struct capture, task));
}

static void on_socket(struct loop_watch *watch, u32 events)
{
	struct capture *capture = container_of(watch, struct capture, watch);

	if (events & ~EPOLLOUT)
		put_end(capture);
	pump(capture);
}

static void on_gone(struct tap *tap)
{
	struct capture *capture = container_of(tap, struct capture, tap);

	put_end(capture);
	send_some(capture);
	capture_free(capture);
}

static int start(struct control_request *req, struct capture *capture)
{
	int err = loop_add(capture->loop, &capture->watch, EPOLLRDHUP);

	if (err)
		return control_fail(req, "a capture needs a socket: %s",
				    strerror(-err));
	if (!tap_add(req->fabric, &capture->tap))
		return 0;
	loop_del(capture->loop, &capture->watch);
	return args_fabric_failed(req);
}

static int request_capture(struct control_request *req)
{
	u16 snap = arg_number(req, "snap", sizeof(struct iba_lrh), U16_MAX,
			      U16_MAX);
	struct link_port *port = arg_port(req, "port");
	struct capture *capture;

	if (args_stop(req))
		return args_status(req);
	capture = calloc(1, sizeof(*capture));
	if (!capture)
		return control_fail(req, "out of memory");

	capture->tap = (struct tap){ port, on_packet, on_gone, {} };
	capture->loop = &req->daemon->loop;
	capture->watch = (struct loop_watch){ req->fd, on_socket };
	capture->snap = snap;
	task_init(&capture->task, on_task);
	if (start(req, capture)) {
		free(capture);
		return -EINVAL;
	}
	req->fd = -1;
	return control_pack(req, "{so}", "port", port_name_to_json(port));
}
CONTROL_HANDLER("capture", request_capture);
