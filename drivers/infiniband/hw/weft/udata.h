/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The driver's own part of a user's verb, strictly, so that it can grow. */
#ifndef WEFT_UDATA_H
#define WEFT_UDATA_H

#include <rdma/ib_verbs.h>
#include <rdma/weft-abi.h>

/* Refuses whatever lies beyond the first @size bytes, unless it is zero. */
static inline int weft_udata_end(struct ib_udata *udata, size_t size)
{
	if (udata && udata->inlen > size &&
	    !ib_is_udata_cleared(udata, size, udata->inlen - size))
		return -EOPNOTSUPP;
	return 0;
}

static inline int weft_udata_read(struct ib_udata *udata, void *req,
				  size_t size)
{
	int err = udata->inlen < size ? -EINVAL : weft_udata_end(udata, size);

	return err ?: ib_copy_from_udata(req, udata, size);
}

static inline int weft_udata_write(struct ib_udata *udata, void *resp,
				   size_t size)
{
	if (udata->outlen < size)
		return -EINVAL;
	if (clear_user(udata->outbuf + size, udata->outlen - size))
		return -EFAULT;
	return ib_copy_to_udata(udata, resp, size);
}

/* Tells a user, if there is one, the number of a new CQ or SRQ. */
static inline int weft_udata_number(struct ib_udata *udata, u32 number)
{
	struct weft_ib_queue_resp resp = { .number = number };

	return udata ? weft_udata_write(udata, &resp, sizeof(resp)) : 0;
}

#endif /* WEFT_UDATA_H */
