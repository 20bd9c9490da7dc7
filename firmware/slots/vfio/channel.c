// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A vfio-user client's connection: whole commands in, replies out. */
#include "slots/vfio/channel.h"

#include <stdlib.h>
#include <sys/socket.h>

#include "slots/vfio/farewell.h"

/* Commands that one client is served before the loop goes on. */
#define TURN_COMMANDS 16

struct vfio_channel {
	struct loop *loop;
	struct loop_watch watch;
	u32 events; /* that @watch waits for */
	const struct vfio_channel_ops *ops;
	void *context;

	struct vfio_call call;
	bool replying;
	size_t done; /* bytes of the message that are received, or sent */
};

/* Reads no further than @size, since what follows has descriptors of its own. */
static int receive_up_to(struct vfio_channel *channel, size_t size)
{
	struct vfio_call *call = &channel->call;
	ssize_t len;

	if (channel->done >= size)
		return 0;
	len = receive_with_fds(channel->watch.fd,
			       (u8 *)&call->message + channel->done,
			       size - channel->done, 0, &call->passed);
	if (len < 0)
		return (int)len;
	channel->done += len;
	if (call->passed.overflow)
		return -EPROTO;
	return channel->done < size ? -EAGAIN : 0;
}

static int receive_command(struct vfio_channel *channel)
{
	const struct vfu_header *header = &channel->call.message.header;
	int err = receive_up_to(channel, sizeof(*header));

	if (err)
		return err;
	/* The card sends no commands, so a reply is as wrong as any other type. */
	if (header->size < sizeof(*header) ||
	    header->size > sizeof(struct vfu_message) ||
	    FIELD_GET(VFU_TYPE, header->flags) != VFU_TYPE_COMMAND)
		return -EPROTO;
	return receive_up_to(channel, header->size);
}

static void serve_command(struct vfio_channel *channel)
{
	struct vfio_call *call = &channel->call;
	struct vfu_header *header = &call->message.header;
	int err;

	call->size = header->size - sizeof(*header);
	call->reply_size = 0;
	err = channel->ops->serve(channel, call);
	close_received_fds(&call->passed);

	channel->replying = !(header->flags & VFU_NO_REPLY);
	channel->done = 0;
	header->size = sizeof(*header) + (err ? 0 : call->reply_size);
	header->flags = VFU_TYPE_REPLY | (err ? VFU_ERROR : 0);
	header->error = -err;
}

static int send_reply(struct vfio_channel *channel)
{
	const struct vfu_message *reply = &channel->call.message;
	ssize_t len = send(channel->watch.fd, (const u8 *)reply + channel->done,
			   reply->header.size - channel->done, MSG_NOSIGNAL);

	if (len < 0)
		return -errno;
	channel->done += len;
	if (channel->done < reply->header.size)
		return -EAGAIN;
	channel->replying = false;
	channel->done = 0;
	return 0;
}

static int step(struct vfio_channel *channel)
{
	if (!channel->replying) {
		int err = receive_command(channel);

		if (err)
			return err;
		serve_command(channel);
	}
	return channel->replying ? send_reply(channel) : 0;
}

static void channel_ready(struct loop_watch *watch, u32 events)
{
	struct vfio_channel *channel =
		container_of(watch, struct vfio_channel, watch);
	/* Whatever a dead client has left in the socket is void. */
	int err = events & EPOLLHUP ? -ECONNRESET : 0;

	for (int i = 0; !err && i < TURN_COMMANDS; i++)
		err = step(channel);
	if (err == -EAGAIN)
		err = 0;

	events = channel->replying ? EPOLLOUT : EPOLLIN;
	if (!err && events != channel->events)
		err = loop_modify(channel->loop, watch, events);
	channel->events = events;
	if (err)
		channel->ops->lost(channel);
}

struct vfio_channel *vfio_channel_open(struct loop *loop, int fd,
				       const struct vfio_channel_ops *ops,
				       void *context)
{
	struct vfio_channel *channel = calloc(1, sizeof(*channel));

	if (channel) {
		channel->loop = loop;
		channel->watch = (struct loop_watch){ fd, channel_ready };
		channel->events = EPOLLIN;
		channel->ops = ops;
		channel->context = context;
		if (!loop_add(loop, &channel->watch, channel->events))
			return channel;
	}
	free(channel);
	vfio_farewell(fd);
	return NULL;
}

void vfio_channel_close(struct vfio_channel *channel)
{
	loop_del(channel->loop, &channel->watch);
	vfio_farewell(channel->watch.fd);
	close_received_fds(&channel->call.passed);
	free(channel);
}

void *vfio_channel_context(const struct vfio_channel *channel)
{
	return channel->context;
}
