// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A virtio socket device, each of whose streams ends in a Unix socket. */
#include "hosts/vsock.h"

#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include <linux/virtio_vsock.h>
#include <linux/vm_sockets.h>

#include "os/fd_passing.h"

#define HOST_CID 3 /* the first that is free */
#define STREAM_ROOM (128 * 1024)
#define PACKET_SIZE 4096 /* more than Linux offers at once */
#define BOTH_WAYS (VIRTIO_VSOCK_SHUTDOWN_RCV | VIRTIO_VSOCK_SHUTDOWN_SEND)

enum {
	TO_HOST,
	FROM_HOST,
	EVENTS,
	NR_QUEUES
};

struct stream {
	struct list link;
	struct vsock *vsock;
	struct loop_watch watch; /* edge-triggered; -1 for one that is refused */
	struct vsock_lockstep *lockstep; /* or NULL */
	u32 port;
	u32 host_port;
	int passed_fd; /* waits for bytes to travel with */
	unsigned int owed; /* BIT() of each operation that is to be sent */
	bool connected;
	bool was_reset;
	bool readable;
	u32 ended; /* VIRTIO_VSOCK_SHUTDOWN_*, as the host is told */

	u32 sent;
	u32 host_limit; /* of @sent */

	bool host_ended; /* after what is held */
	u32 forwarded;
	u32 forwarded_told;
	u32 held;
	u8 data[STREAM_ROOM];
};

static void serve(struct vsock *vsock);

static void stream_woken(struct loop_watch *watch, u32 events)
{
	struct stream *stream = container_of(watch, struct stream, watch);

	if (stream->lockstep && stream->lockstep->spoke) {
		stream->lockstep->spoke(stream->lockstep);
		return;
	}
	stream->readable = true;
	if (events & EPOLLHUP) {
		stream->host_ended = true;
		stream->held = 0;
	}
	serve(stream->vsock);
}

static void stream_free(struct stream *stream)
{
	loop_close(stream->vsock->device.loop, &stream->watch);
	if (stream->passed_fd >= 0)
		close(stream->passed_fd);
	if (stream->lockstep)
		stream->lockstep->ended(stream->lockstep);
	list_del(&stream->link);
	free(stream);
}

/* Takes @fd. With -1 the stream lasts only until the host has been refused. */
static struct stream *stream_create(struct vsock *vsock, u32 port,
				    u32 host_port, int fd)
{
	struct stream *stream = malloc(sizeof(*stream));

	if (!stream) {
		close(fd);
		return NULL;
	}
	memset(stream, 0, offsetof(struct stream, data));
	stream->vsock = vsock;
	stream->watch = (struct loop_watch){ .fd = fd, .fn = stream_woken };
	stream->port = port;
	stream->host_port = host_port;
	stream->passed_fd = -1;
	list_add_tail(&stream->link, &vsock->streams);
	if (fd < 0 || loop_add(vsock->device.loop, &stream->watch,
			       EPOLLIN | EPOLLOUT | EPOLLET))
		stream->ended = BOTH_WAYS;
	return stream;
}

static bool is_promised(const struct stream *stream)
{
	return stream->lockstep && stream->lockstep->promised;
}

/* From now on its bytes come when they will. */
static void take_promised(struct stream *stream, size_t count)
{
	stream->lockstep->promised -= count;
	if (stream->lockstep->promised)
		return;
	stream->readable = false;
	loop_add(stream->vsock->device.loop, &stream->watch, EPOLLIN | EPOLLET);
}

static void stream_end(struct stream *stream, u32 way)
{
	if (stream->ended & way)
		return;
	stream->ended |= way;
	stream->owed |= BIT(VIRTIO_VSOCK_OP_SHUTDOWN);
	shutdown(stream->watch.fd,
		 way == VIRTIO_VSOCK_SHUTDOWN_RCV ? SHUT_WR : SHUT_RD);
}

/* Gives the socket what has come from the host. */
static void stream_forward(struct stream *stream)
{
	ssize_t done = 0;

	if (stream->held)
		done = send_with_fds(stream->watch.fd, stream->data,
				     stream->held,
				     stream->lockstep ? 0 : MSG_DONTWAIT,
				     &stream->passed_fd,
				     stream->passed_fd >= 0);
	if (done > 0) {
		if (stream->lockstep)
			stream->lockstep->wrote(stream->lockstep, stream->data,
						done);
		if (stream->passed_fd >= 0)
			close(stream->passed_fd);
		stream->passed_fd = -1;
		stream->held -= done;
		stream->forwarded += done;
		memmove(stream->data, stream->data + done, stream->held);
	} else if (done && done != -EAGAIN) {
		stream->held = 0;
		stream->host_ended = true;
	}

	if (stream->host_ended && !stream->held)
		stream_end(stream, VIRTIO_VSOCK_SHUTDOWN_RCV);
	else if (stream->forwarded - stream->forwarded_told >= STREAM_ROOM / 2)
		stream->owed |= BIT(VIRTIO_VSOCK_OP_CREDIT_UPDATE);
}

static void stream_send(struct stream *stream, struct vhost_buffer *buffer,
			u16 op, const void *data, u32 length)
{
	struct virtio_vsock_hdr head = {
		.src_cid = cpu_to_le64(VMADDR_CID_HOST),
		.dst_cid = cpu_to_le64(HOST_CID),
		.src_port = cpu_to_le32(stream->port),
		.dst_port = cpu_to_le32(stream->host_port),
		.len = cpu_to_le32(length),
		.type = cpu_to_le16(VIRTIO_VSOCK_TYPE_STREAM),
		.op = cpu_to_le16(op),
		.flags = cpu_to_le32(
			op == VIRTIO_VSOCK_OP_SHUTDOWN ? stream->ended : 0),
		.buf_alloc = cpu_to_le32(STREAM_ROOM),
		.fwd_cnt = cpu_to_le32(stream->forwarded),
	};

	if (vhost_write(buffer, &head, sizeof(head)))
		vhost_write(buffer, data, length);
	vhost_queue_use(&stream->vsock->device.queues[TO_HOST], buffer);
	stream->sent += length;
	stream->forwarded_told = stream->forwarded;
}

/* Reads the socket into @buffer. False if that cannot be done now. */
static bool stream_read(struct stream *stream, struct vhost_buffer *buffer)
{
	size_t room = vhost_bytes_left(&buffer->to_driver);
	s32 credit = (s32)(stream->host_limit - stream->sent);
	u8 data[PACKET_SIZE];
	ssize_t got;

	if (!stream->connected || !stream->readable || credit <= 0 ||
	    stream->ended & VIRTIO_VSOCK_SHUTDOWN_SEND ||
	    room <= sizeof(struct virtio_vsock_hdr))
		return false;
	room = min(room - sizeof(struct virtio_vsock_hdr), sizeof(data));
	room = min_t(size_t, room, credit);
	if (is_promised(stream)) {
		got = recv(stream->watch.fd, data,
			   min(room, stream->lockstep->promised), MSG_WAITALL);
		take_promised(stream, max(got, 0L));
	} else {
		got = recv(stream->watch.fd, data, room, MSG_DONTWAIT);
	}
	if (got > 0)
		stream_send(stream, buffer, VIRTIO_VSOCK_OP_RW, data, got);
	else if (got < 0 && errno == EAGAIN)
		stream->readable = false;
	else
		stream_end(stream, VIRTIO_VSOCK_SHUTDOWN_SEND);
	return true;
}

/* Sends what the host has room for, and frees a stream that has ended. */
static void stream_serve(struct stream *stream)
{
	struct vhost_queue *queue = &stream->vsock->device.queues[TO_HOST];
	struct vhost_buffer buffer;

	stream_forward(stream);
	while (vhost_queue_peek(queue, &buffer)) {
		if (stream->ended == BOTH_WAYS) {
			if (!stream->was_reset)
				stream_send(stream, &buffer,
					    VIRTIO_VSOCK_OP_RST, NULL, 0);
			stream_free(stream);
			return;
		}
		if (stream->owed && !stream->was_reset) {
			int op = __builtin_ctz(stream->owed);

			stream->owed &= ~BIT(op);
			stream_send(stream, &buffer, op, NULL, 0);
		} else if (!stream_read(stream, &buffer)) {
			return;
		}
	}
}

static bool pass_along(struct vsock *vsock, u32 host_port, int fd)
{
	struct stream *stream;

	list_for_each_entry(stream, &vsock->streams, link) {
		if (stream->host_port == host_port && stream->passed_fd < 0) {
			stream->passed_fd = fd;
			return true;
		}
	}
	return false;
}

/* Returns our end of a socket whose other end has found a taker, or -1. */
static int open_port(struct vsock *vsock, u32 port)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return -1;
	if (port < VSOCK_SERVICES ? vsock->accept(vsock, port, ends[1]) :
				    pass_along(vsock, port, ends[1]))
		return ends[0];
	close(ends[0]);
	close(ends[1]);
	return -1;
}

static struct stream *find_stream(struct vsock *vsock,
				  const struct virtio_vsock_hdr *head)
{
	u32 port = le32_to_cpu(head->dst_port), op = le16_to_cpu(head->op);
	u32 host_port = le32_to_cpu(head->src_port);
	struct stream *stream;

	list_for_each_entry(stream, &vsock->streams, link)
		if (stream->port == port && stream->host_port == host_port)
			return stream;
	if (op == VIRTIO_VSOCK_OP_RST)
		return NULL;
	return stream_create(
		vsock, port, host_port,
		op == VIRTIO_VSOCK_OP_REQUEST ? open_port(vsock, port) : -1);
}

static void take_packet(struct vsock *vsock, struct vhost_buffer *buffer)
{
	struct virtio_vsock_hdr head;
	struct stream *stream;
	u32 length, ways = 0;

	if (!vhost_read(buffer, &head, sizeof(head)))
		return;
	stream = find_stream(vsock, &head);
	if (!stream)
		return;
	length = le32_to_cpu(head.len);
	stream->host_limit =
		le32_to_cpu(head.fwd_cnt) + le32_to_cpu(head.buf_alloc);

	switch (le16_to_cpu(head.op)) {
	case VIRTIO_VSOCK_OP_REQUEST:
		stream->owed |= BIT(VIRTIO_VSOCK_OP_RESPONSE);
		fallthrough;
	case VIRTIO_VSOCK_OP_RESPONSE:
		stream->connected = true;
		break;
	case VIRTIO_VSOCK_OP_CREDIT_REQUEST:
		stream->owed |= BIT(VIRTIO_VSOCK_OP_CREDIT_UPDATE);
		break;
	case VIRTIO_VSOCK_OP_RW:
		if (stream->host_ended)
			break;
		if (length <= STREAM_ROOM - stream->held &&
		    vhost_read(buffer, stream->data + stream->held, length))
			stream->held += length;
		else
			ways = BOTH_WAYS;
		break;
	case VIRTIO_VSOCK_OP_SHUTDOWN:
		ways = le32_to_cpu(head.flags);
		break;
	case VIRTIO_VSOCK_OP_RST:
		stream->was_reset = true;
		ways = BOTH_WAYS;
		break;
	default:
		break;
	}

	if (ways & VIRTIO_VSOCK_SHUTDOWN_SEND)
		stream->host_ended = true;
	if (ways & VIRTIO_VSOCK_SHUTDOWN_RCV)
		stream_end(stream, VIRTIO_VSOCK_SHUTDOWN_SEND);
}

static void serve(struct vsock *vsock)
{
	struct vhost_queue *queues = vsock->device.queues;
	struct stream *stream, *next;
	struct vhost_buffer buffer;

	/* What is added meanwhile brings another kick. */
	for (u32 left = queues[FROM_HOST].ring.num;
	     left && vhost_queue_peek(&queues[FROM_HOST], &buffer); left--) {
		take_packet(vsock, &buffer);
		vhost_queue_use(&queues[FROM_HOST], &buffer);
	}
	list_for_each_entry_safe(stream, next, &vsock->streams, link)
		stream_serve(stream);
	vhost_queue_notify(&queues[FROM_HOST]);
	vhost_queue_notify(&queues[TO_HOST]);
}

static void vsock_kicked(struct vhost_device *device)
{
	serve(container_of(device, struct vsock, device));
}

static void vsock_lost(struct vhost_device *device)
{
	struct vsock *vsock = container_of(device, struct vsock, device);

	vsock->lost(vsock);
}

int vsock_open(struct vsock *vsock, struct loop *loop, int fd)
{
	static const u8 config[sizeof(struct virtio_vsock_config)] = {
		HOST_CID
	};
	static const struct vhost_device_type type = {
		.nr_queues = NR_QUEUES,
		.config = config,
		.config_size = sizeof(config),
		.kicked = vsock_kicked,
		.lost = vsock_lost,
	};

	list_init(&vsock->streams);
	return vhost_device_open(&vsock->device, &type, loop, fd);
}

void vsock_close(struct vsock *vsock)
{
	struct stream *stream, *next;

	if (!vhost_device_is_open(&vsock->device))
		return;
	list_for_each_entry_safe(stream, next, &vsock->streams, link) {
		stream_forward(stream);
		stream_free(stream);
	}
	vhost_device_close(&vsock->device);
}

int vsock_connect(struct vsock *vsock, u32 port, int fd,
		  struct vsock_lockstep *lockstep)
{
	struct stream *stream;

	if (!vhost_device_is_open(&vsock->device)) {
		close(fd);
		return -ENOTCONN;
	}
	stream = stream_create(vsock, ++vsock->last_port, port, fd);
	if (!stream)
		return -ENOMEM;
	if (lockstep) {
		loop_del(vsock->device.loop, &stream->watch);
		stream->lockstep = lockstep;
		stream->readable = true;
	}
	stream->owed = BIT(VIRTIO_VSOCK_OP_REQUEST);
	serve(vsock);
	return 0;
}
