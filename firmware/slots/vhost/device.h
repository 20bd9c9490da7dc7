/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The back end of a vhost-user device, as far as User-mode Linux uses the
 * protocol: one region of memory, split rings, and a config space to read.
 */
#ifndef SLOTS_VHOST_DEVICE_H
#define SLOTS_VHOST_DEVICE_H

#include "os/loop.h"
#include "slots/dma_window.h"
#include "slots/vhost/queue.h"

#define VHOST_MAX_QUEUES 3

struct vhost_device;

struct vhost_device_type {
	unsigned int nr_queues;
	const void *config;
	size_t config_size;
	/* The host's memory has come, for a device that does DMA. May be NULL. */
	int (*memory)(struct vhost_device *device, int fd, u64 offset, u64 addr,
		      u64 length);
	/* Some queue may have new buffers. May be NULL. */
	void (*kicked)(struct vhost_device *device);
	/* The host has gone, or broken the protocol. Must close the device. */
	void (*lost)(struct vhost_device *device);
};

struct vhost_kick {
	struct loop_watch watch;
	struct vhost_device *device;
};

/* All zeros is a device that is closed. */
struct vhost_device {
	const struct vhost_device_type *type;
	struct loop *loop;
	struct loop_watch socket;
	struct dma_window window;
	struct bus_memory memory;
	struct vhost_queue queues[VHOST_MAX_QUEUES];
	struct vhost_kick kicks[VHOST_MAX_QUEUES];
};

/* Takes @fd, a connected socket, even if it fails. */
int vhost_device_open(struct vhost_device *device,
		      const struct vhost_device_type *type, struct loop *loop,
		      int fd);
void vhost_device_close(struct vhost_device *device);

/*
 * In virtual time the loop watches nothing of a device, since only its driver
 * knows when to look. It calls these: for a message, and in place of a kick.
 */
void vhost_device_serve(struct vhost_device *device);
void vhost_device_kick(struct vhost_device *device);

static inline u64 vhost_device_count_calls(const struct vhost_device *device)
{
	u64 calls = 0;

	for (unsigned int i = 0; i < VHOST_MAX_QUEUES; i++)
		calls += device->queues[i].calls;
	return calls;
}

static inline bool vhost_device_is_open(const struct vhost_device *device)
{
	return device->type;
}

#endif /* SLOTS_VHOST_DEVICE_H */
