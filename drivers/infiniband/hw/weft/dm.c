// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Device memory. No BAR shows it, so the host reaches it by commands. */

#include "method.h"

static struct ib_dm *weft_alloc_dm(struct ib_device *ibdev,
				   struct ib_ucontext *ibucontext,
				   struct ib_dm_alloc_attr *attr,
				   struct uverbs_attr_bundle *attrs)
{
	struct weft_create_dm in = { .length = cpu_to_le32(attr->length) };
	struct weft_dev *dev = to_weft_dev(ibdev);
	u32 most = weft_context_share(&dev->budget, WEFT_RES_DM_BYTES);
	struct weft_dm *dm;
	int err;

	if (!most)
		return weft_refuse_ptr(dev, "alloc_dm", -EOPNOTSUPP,
				       NOT_SUPPORTED, 0);
	/* A block's addresses start at 0, so they have any alignment. */
	if (!attr->length || attr->length > most ||
	    attr->alignment > ilog2(most))
		return weft_refuse_ptr(dev, "alloc_dm", -EINVAL,
				       DEVICE_MEMORY_SIZE, attr->length,
				       attr->alignment, most);

	dm = kzalloc(sizeof(*dm), GFP_KERNEL_ACCOUNT);
	if (!dm)
		return ERR_PTR(-ENOMEM);
	dm->account = to_weft_context(ibucontext)->account;
	err = weft_charge(dm->account, WEFT_RES_DM_BYTES, attr->length);
	if (err)
		goto free;
	err = weft_number_alloc(&dev->dms, dm->account, &dm->number);
	if (err)
		goto refund;
	err = weft_cmd_create_dm(dev, dm->number, &in);
	if (err)
		goto free_number;
	return &dm->ibdm;

free_number:
	weft_number_free(&dev->dms, dm->number);
refund:
	weft_refund(dm->account, WEFT_RES_DM_BYTES, attr->length);
free:
	kfree(dm);
	return ERR_PTR(err);
}

static int weft_dealloc_dm(struct ib_dm *ibdm, struct uverbs_attr_bundle *attrs)
{
	struct weft_dev *dev = to_weft_dev(ibdm->device);
	struct weft_dm *dm = to_weft_dm(ibdm);

	weft_cmd_destroy(dev, WEFT_CMD_DESTROY_DM, dm->number);
	weft_number_free(&dev->dms, dm->number);
	weft_refund(dm->account, WEFT_RES_DM_BYTES, ibdm->length);
	kfree(dm);
	return 0;
}

const struct ib_device_ops weft_dm_ops = {
	.alloc_dm = weft_alloc_dm,
	.dealloc_dm = weft_dealloc_dm,
};

static int weft_dm_copy_piece(struct weft_dm *dm, struct weft_dm_copy *piece,
			      void __user *user, bool write)
{
	struct weft_dev *dev = to_weft_dev(dm->ibdm.device);
	size_t length = le32_to_cpu(piece->length);
	int err;

	if (write) {
		if (copy_from_user(piece->bytes, user, length))
			return -EFAULT;
		return weft_cmd_write_dm(dev, dm->number, piece);
	}

	err = weft_cmd_read_dm(dev, dm->number, piece, piece);
	if (!err && copy_to_user(user, piece->bytes, length))
		return -EFAULT;
	return err;
}

static int
UVERBS_HANDLER(WEFT_IB_METHOD_DM_COPY)(struct uverbs_attr_bundle *attrs)
{
	struct ib_dm *ibdm = uverbs_attr_get_obj(attrs, WEFT_IB_ATTR_DM_HANDLE);
	struct weft_dev *dev = to_weft_dev(ibdm->device);
	struct weft_dm_copy *piece;
	struct weft_ib_dm_copy req;
	int err;

	err = uverbs_copy_from(&req, attrs, WEFT_IB_ATTR_DM_COPY);
	if (err)
		return err;
	if (req.flags & ~WEFT_IB_DM_WRITE)
		return weft_refuse(dev, "memcpy_dm", -EOPNOTSUPP, NOT_SUPPORTED,
				   req.flags);
	if (req.offset > ibdm->length || req.length > ibdm->length - req.offset)
		return weft_refuse(dev, "memcpy_dm", -EINVAL, DEVICE_MEMORY,
				   req.length, req.offset);

	piece = uverbs_alloc(attrs, sizeof(*piece));
	if (IS_ERR(piece))
		return PTR_ERR(piece);
	for (u32 done = 0; done < req.length && !err;) {
		u32 length =
			min_t(u32, req.length - done, sizeof(piece->bytes));

		piece->offset = cpu_to_le32(req.offset + done);
		piece->length = cpu_to_le32(length);
		err = weft_dm_copy_piece(to_weft_dm(ibdm), piece,
					 u64_to_user_ptr(req.addr) + done,
					 req.flags & WEFT_IB_DM_WRITE);
		done += length;
	}
	return err;
}

DECLARE_UVERBS_NAMED_METHOD(WEFT_IB_METHOD_DM_COPY,
			    UVERBS_ATTR_IDR(WEFT_IB_ATTR_DM_HANDLE,
					    UVERBS_OBJECT_DM,
					    UVERBS_ACCESS_READ, UA_MANDATORY),
			    WEFT_INPUT(WEFT_IB_ATTR_DM_COPY,
				       struct weft_ib_dm_copy));

DECLARE_UVERBS_GLOBAL_METHODS(UVERBS_OBJECT_DM,
			      &UVERBS_METHOD(WEFT_IB_METHOD_DM_COPY));

const struct uapi_definition weft_dm_defs[] = {
	UAPI_DEF_CHAIN_OBJ_TREE_NAMED(UVERBS_OBJECT_DM),
	{},
};
