// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Calls to the driver's own ioctl methods, which libibverbs knows nothing of. */
#include <rdma/ib_user_ioctl_verbs.h>
#include <sys/ioctl.h>

#include "weft.h"

#define MAX_ATTRS 4

struct ib_uverbs_attr weft_attr_handle(u16 id, u32 handle)
{
	return (struct ib_uverbs_attr){
		.attr_id = id,
		.flags = UVERBS_ATTR_F_MANDATORY,
		.data = handle,
	};
}

struct ib_uverbs_attr weft_attr_out(u16 id, void *data, size_t size)
{
	struct ib_uverbs_attr attr = weft_attr_handle(id, 0);

	attr.len = size;
	attr.data = (uintptr_t)data;
	return attr;
}

/* Input that fits travels in place of its address. */
struct ib_uverbs_attr weft_attr_in(u16 id, const void *data, size_t size)
{
	struct ib_uverbs_attr attr = weft_attr_handle(id, 0);

	attr.len = size;
	if (size <= sizeof(attr.data))
		memcpy(&attr.data, data, size);
	else
		attr.data = (uintptr_t)data;
	return attr;
}

/* The handle of a new object comes back in its attribute. */
int weft_call(struct ibv_context *context, u16 object, u16 method,
	      struct ib_uverbs_attr *attrs, size_t count)
{
	union {
		struct ib_uverbs_ioctl_hdr hdr;
		u8 room[sizeof(struct ib_uverbs_ioctl_hdr) +
			MAX_ATTRS * sizeof(*attrs)];
	} call = {
		.hdr.length = sizeof(call.hdr) + count * sizeof(*attrs),
		.hdr.object_id = object,
		.hdr.method_id = method,
		.hdr.num_attrs = count,
		.hdr.driver_id = RDMA_DRIVER_UNKNOWN,
	};

	assert(count <= MAX_ATTRS);
	for (size_t i = 0; i < count; i++)
		call.hdr.attrs[i] = attrs[i];
	if (ioctl(context->cmd_fd, RDMA_VERBS_IOCTL, &call))
		return errno;
	for (size_t i = 0; i < count; i++)
		attrs[i] = call.hdr.attrs[i];
	return 0;
}

/* It fails only if the card is gone, which polling finds out by itself. */
void weft_kick(struct weft_context *ctx)
{
	weft_call(&ctx->verbs.context, WEFT_IB_OBJECT_CONTEXT,
		  WEFT_IB_METHOD_KICK, NULL, 0);
}
