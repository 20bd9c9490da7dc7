// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The messages by which a host sets a vhost-user device up. */
#include "slots/vhost/device.h"

#include <sys/socket.h>
#include <unistd.h>

#include <linux/vhost_types.h>
#include <linux/virtio_config.h>

#include "os/fd_passing.h"

/* From QEMU's docs/interop/vhost-user.rst. Fields are in the machine's order. */
enum vhost_request {
	GET_FEATURES = 1,
	SET_FEATURES = 2,
	SET_OWNER = 3,
	SET_MEM_TABLE = 5,
	SET_VRING_NUM = 8,
	SET_VRING_ADDR = 9,
	SET_VRING_BASE = 10,
	SET_VRING_KICK = 12,
	SET_VRING_CALL = 13,
	GET_PROTOCOL_FEATURES = 15,
	SET_PROTOCOL_FEATURES = 16,
	SET_VRING_ENABLE = 18,
	GET_CONFIG = 24,
};

#define FLAG_VERSION 1
#define FLAG_REPLY BIT(2)
#define FEATURE_PROTOCOL BIT_ULL(30)
#define PROTOCOL_CONFIG BIT_ULL(9)
#define MAX_RING_SIZE 32768

struct vhost_head {
	u32 request;
	u32 flags;
	u32 size;
};

union vhost_payload {
	u64 number;
	struct vhost_vring_state state;
	struct vhost_vring_addr rings;
	struct {
		u32 nr_regions;
		u32 padding;
		u64 addr;
		u64 length;
		u64 user_addr;
		u64 offset;
	} table;
	struct {
		u32 offset;
		u32 size;
		u32 flags;
		u8 bytes[256];
	} config;
};

struct vhost_message {
	struct vhost_head head;
	union vhost_payload payload;
	struct received_fds received;
};

void vhost_device_kick(struct vhost_device *device)
{
	if (vhost_device_is_open(device) && device->type->kicked)
		device->type->kicked(device);
}

static void kick_came(struct loop_watch *watch, u32 events)
{
	vhost_device_kick(
		container_of(watch, struct vhost_kick, watch)->device);
}

static int watch(struct vhost_device *device, struct loop_watch *what,
		 u32 events)
{
	return device->loop->driver ? 0 : loop_add(device->loop, what, events);
}

static int set_memory(struct vhost_device *device, struct vhost_message *msg)
{
	u64 addr = msg->payload.table.addr, length = msg->payload.table.length;
	u64 offset = msg->payload.table.offset;
	int err;

	/* The rings come by the front end's own addresses. */
	if (device->memory.nr_windows || msg->payload.table.nr_regions != 1 ||
	    msg->payload.table.user_addr != addr || !length)
		return -EINVAL;
	err = dma_window_map_part(&device->window, msg->received.fds[0], offset,
				  addr, length);
	if (err)
		return err;
	device->memory.nr_windows = 1;
	if (!device->type->memory)
		return 0;
	return device->type->memory(device, msg->received.fds[0], offset, addr,
				    length);
}

/* Each of these payloads starts with the queue's index. */
static int set_up_queue(struct vhost_device *device, struct vhost_message *msg)
{
	const struct vhost_vring_addr *rings = &msg->payload.rings;
	u32 index = msg->payload.state.index, num = msg->payload.state.num;
	struct vhost_queue *queue;
	struct vhost_kick *kick;

	if (index >= device->type->nr_queues)
		return -EINVAL;
	queue = &device->queues[index];
	kick = &device->kicks[index];

	switch (msg->head.request) {
	case SET_VRING_NUM:
		queue->ring = (struct vring){ .num = num };
		queue->untold = 0;
		return num > MAX_RING_SIZE || num & (num - 1) ? -EINVAL : 0;
	case SET_VRING_BASE:
		queue->next = num;
		return 0;
	case SET_VRING_ADDR:
		return vhost_queue_place(queue, rings->desc_user_addr,
					 rings->avail_user_addr,
					 rings->used_user_addr) ?
			       0 :
			       -EFAULT;
	case SET_VRING_CALL:
		if (queue->call_fd >= 0)
			close(queue->call_fd);
		queue->call_fd = msg->received.fds[0];
		msg->received.fds[0] = -1;
		return 0;
	case SET_VRING_KICK:
		loop_close(device->loop, &kick->watch);
		kick->watch.fd = msg->received.fds[0];
		msg->received.fds[0] = -1;
		/* Each write to an eventfd is an edge, so it is never read. */
		return watch(device, &kick->watch, EPOLLIN | EPOLLET);
	case SET_VRING_ENABLE:
		if (!num)
			queue->ring = (struct vring){};
		return 0;
	default:
		return -EOPNOTSUPP;
	}
}

static int reply(struct vhost_device *device, struct vhost_message *msg,
		 u32 size)
{
	struct iovec iov[] = { { &msg->head, sizeof(msg->head) },
			       { &msg->payload, size } };
	struct msghdr header = { .msg_iov = iov,
				 .msg_iovlen = ARRAY_SIZE(iov) };

	msg->head.flags = FLAG_VERSION | FLAG_REPLY;
	msg->head.size = size;
	/* The host waits for each reply, so there is room for it. */
	return sendmsg(device->socket.fd, &header,
		       MSG_DONTWAIT | MSG_NOSIGNAL) ==
			       (ssize_t)(sizeof(msg->head) + size) ?
		       0 :
		       -EPIPE;
}

static int get_config(struct vhost_device *device, struct vhost_message *msg)
{
	const struct vhost_device_type *type = device->type;
	u32 offset = msg->payload.config.offset,
	    size = msg->payload.config.size;

	if (!type->config || offset > type->config_size ||
	    size > type->config_size - offset)
		return -EINVAL;
	memcpy(msg->payload.config.bytes, (const u8 *)type->config + offset,
	       size);
	return reply(device, msg, msg->head.size);
}

static int execute(struct vhost_device *device, struct vhost_message *msg)
{
	switch (msg->head.request) {
	case SET_OWNER:
	case SET_FEATURES:
	case SET_PROTOCOL_FEATURES:
		return 0;
	case GET_FEATURES:
		msg->payload.number = BIT_ULL(VIRTIO_F_VERSION_1) |
				      FEATURE_PROTOCOL;
		return reply(device, msg, sizeof(u64));
	case GET_PROTOCOL_FEATURES:
		msg->payload.number = device->type->config ? PROTOCOL_CONFIG :
							     0;
		return reply(device, msg, sizeof(u64));
	case GET_CONFIG:
		return get_config(device, msg);
	case SET_MEM_TABLE:
		return set_memory(device, msg);
	default:
		return set_up_queue(device, msg);
	}
}

/* A message is small and sent at once, so it arrives whole. */
static int receive(int fd, struct vhost_message *msg)
{
	ssize_t got = receive_with_fds(fd, &msg->head, sizeof(msg->head),
				       MSG_DONTWAIT, &msg->received);

	if (got < 0)
		return (int)got;
	if (got != sizeof(msg->head) || msg->head.size > sizeof(msg->payload))
		return -EPROTO;
	if (msg->head.size && recv(fd, &msg->payload, msg->head.size,
				   MSG_DONTWAIT) != msg->head.size)
		return -EPROTO;
	return 0;
}

void vhost_device_serve(struct vhost_device *device)
{
	struct vhost_message msg = { .received.fds[0] = -1 };
	int err = receive(device->socket.fd, &msg) ?: execute(device, &msg);

	close_received_fds(&msg.received);
	if (err && err != -EAGAIN)
		device->type->lost(device);
}

static void message_came(struct loop_watch *socket, u32 events)
{
	vhost_device_serve(container_of(socket, struct vhost_device, socket));
}

int vhost_device_open(struct vhost_device *device,
		      const struct vhost_device_type *type, struct loop *loop,
		      int fd)
{
	int err;

	*device = (struct vhost_device){
		.type = type,
		.loop = loop,
		.socket = { .fd = fd, .fn = message_came },
		.memory.windows = &device->window.bus,
	};
	for (unsigned int i = 0; i < VHOST_MAX_QUEUES; i++) {
		device->queues[i].memory = &device->memory;
		device->queues[i].call_fd = -1;
		device->kicks[i] =
			(struct vhost_kick){ { -1, kick_came }, device };
	}
	err = watch(device, &device->socket, EPOLLIN);
	if (err)
		vhost_device_close(device);
	return err;
}

void vhost_device_close(struct vhost_device *device)
{
	if (!vhost_device_is_open(device))
		return;
	for (unsigned int i = 0; i < VHOST_MAX_QUEUES; i++) {
		loop_close(device->loop, &device->kicks[i].watch);
		if (device->queues[i].call_fd >= 0)
			close(device->queues[i].call_fd);
	}
	if (device->memory.nr_windows)
		dma_window_unmap(&device->window);
	loop_close(device->loop, &device->socket);
	*device = (struct vhost_device){};
}
