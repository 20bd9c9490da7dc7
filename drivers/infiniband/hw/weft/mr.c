// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Memory keys: regions of every kind, and windows. */

#include <linux/random.h>
#include <linux/sched.h>

#include "verbs.h"

static_assert((int)WEFT_ACCESS_LOCAL_WRITE == IB_ACCESS_LOCAL_WRITE &&
	      (int)WEFT_ACCESS_REMOTE_WRITE == IB_ACCESS_REMOTE_WRITE &&
	      (int)WEFT_ACCESS_REMOTE_READ == IB_ACCESS_REMOTE_READ &&
	      (int)WEFT_ACCESS_REMOTE_ATOMIC == IB_ACCESS_REMOTE_ATOMIC &&
	      (int)WEFT_ACCESS_MW_BIND == IB_ACCESS_MW_BIND);

static int weft_alloc_key(struct ib_pd *pd, u32 *key)
{
	u32 index;
	int err = weft_number_alloc(&to_weft_dev(pd->device)->keys,
				    to_weft_pd(pd)->account, &index);

	if (!err)
		*key = FIELD_PREP(WEFT_KEY_INDEX, index) | get_random_u8();
	return err;
}

static u32 weft_key_index(u32 key)
{
	return FIELD_GET(WEFT_KEY_INDEX, key);
}

static struct weft_create_key
weft_describe_key(struct weft_mr *mr, struct ib_pd *pd, enum weft_key_type type)
{
	u32 access = weft_region_access(mr->access);

	/* The architecture has no windows on such a region. */
	if (mr->access & IB_ZERO_BASED)
		access &= ~WEFT_ACCESS_MW_BIND;
	return (struct weft_create_key){
		.type = type,
		.tag = FIELD_GET(WEFT_KEY_TAG, mr->ibmr.lkey),
		.access = cpu_to_le16(access),
		.pd = cpu_to_le32(to_weft_pd(pd)->number),
		.uid = weft_program(to_weft_pd(pd)->account, NULL).uid,
	};
}

static int weft_mr_to_card(struct weft_mr *mr, struct ib_pd *pd,
			   enum weft_key_type type)
{
	struct weft_create_key in = weft_describe_key(mr, pd, type);
	struct weft_dev *dev = to_weft_dev(pd->device);
	int err;

	if (type == WEFT_KEY_REGION) {
		if (!(mr->access & IB_ZERO_BASED))
			in.iova = cpu_to_le64(mr->ibmr.iova);
		in.length = cpu_to_le64(mr->buffer.size);
		err = weft_cmd_create_region(dev, mr->index, &in, &mr->buffer);
	} else {
		err = weft_cmd_create_key(dev, mr->index, &in);
	}
	mr->on_card = !err;
	return err;
}

/* Fails only while a window is bound to the region. */
static int weft_mr_off_card(struct weft_dev *dev, struct weft_mr *mr)
{
	struct weft_pd *pd = to_weft_pd(mr->ibmr.pd);
	int err;

	if (!mr->on_card)
		return 0;
	guard(mutex)(&pd->mutex);
	err = weft_cmd(dev, WEFT_CMD_DESTROY_KEY, mr->index, NULL, 0, NULL, 0);
	if (err == -EBUSY && pd->windows)
		return weft_refuse(dev, "dereg_mr", err, REGION_HAS_WINDOWS,
				   mr->ibmr.lkey);
	if (err)
		weft_kill(dev, "it would not destroy a key");
	mr->on_card = false;
	return 0;
}

static void weft_free_mr(struct weft_dev *dev, struct weft_mr *mr)
{
	weft_buffer_free(dev, &mr->buffer);
	weft_number_free(&dev->keys, mr->index);
	kfree(mr);
}

static struct weft_mr *weft_new_mr(struct ib_pd *pd, int access)
{
	struct weft_mr *mr = kzalloc(sizeof(*mr), GFP_KERNEL);

	if (!mr)
		return NULL;
	if (weft_alloc_key(pd, &mr->ibmr.lkey)) {
		kfree(mr);
		return NULL;
	}
	mr->ibmr.rkey = mr->ibmr.lkey;
	mr->index = weft_key_index(mr->ibmr.lkey);
	mr->access = access;
	return mr;
}

static struct ib_mr *weft_mr_or_error(struct weft_dev *dev, struct weft_mr *mr,
				      int err)
{
	if (!err)
		return &mr->ibmr;
	weft_free_mr(dev, mr);
	return ERR_PTR(err);
}

static struct ib_mr *weft_get_dma_mr(struct ib_pd *pd, int access)
{
	struct weft_dev *dev = to_weft_dev(pd->device);
	struct weft_mr *mr = weft_new_mr(pd, access);

	if (!mr)
		return ERR_PTR(-ENOMEM);
	return weft_mr_or_error(dev, mr, weft_mr_to_card(mr, pd, WEFT_KEY_BUS));
}

static struct ib_mr *weft_reg_user_mr(struct ib_pd *pd, u64 start, u64 length,
				      u64 iova, int access, WEFT_REG_MR_UDATA)
{
	struct weft_dev *dev = to_weft_dev(pd->device);
	int err = weft_udata_end(udata, 0);
	struct weft_mr *mr;

	if (err)
		return ERR_PTR(err);
	mr = weft_new_mr(pd, access);
	if (!mr)
		return ERR_PTR(-ENOMEM);
	mr->ibmr.iova = iova;
	err = weft_buffer_pin(dev, &mr->buffer, start, length, access);
	if (!err)
		err = weft_mr_to_card(mr, pd, WEFT_KEY_REGION);
	return weft_mr_or_error(dev, mr, err);
}

/* The core has checked the range, and that it is zero-based. */
static struct ib_mr *weft_reg_dm_mr(struct ib_pd *pd, struct ib_dm *ibdm,
				    struct ib_dm_mr_attr *attr,
				    struct uverbs_attr_bundle *attrs)
{
	struct weft_dev *dev = to_weft_dev(pd->device);
	struct weft_mr *mr = weft_new_mr(pd, attr->access_flags);
	struct weft_create_key in;
	int err;

	if (!mr)
		return ERR_PTR(-ENOMEM);
	mr->ibmr.length = attr->length;
	in = weft_describe_key(mr, pd, WEFT_KEY_DM);
	in.length = cpu_to_le64(attr->length);
	in.dm.number = cpu_to_le32(to_weft_dm(ibdm)->number);
	in.dm.offset = cpu_to_le32(attr->offset);
	err = weft_cmd_create_key(dev, mr->index, &in);
	mr->on_card = !err;
	return weft_mr_or_error(dev, mr, err);
}

/* Pins what a re-registration needs, if the present pages will not do. */
static int weft_pin_again(struct weft_dev *dev, struct weft_mr *mr,
			  struct weft_buffer *other, int flags, u64 start,
			  u64 length, int access)
{
	struct ib_umem *umem = mr->buffer.umem;

	if (flags & IB_MR_REREG_TRANS)
		return weft_buffer_pin(dev, other, start, length, access);
	if (umem->writable || !ib_access_writable(access))
		return 0;
	if (umem->owning_mm != current->mm)
		return weft_refuse(dev, "rereg_mr", -EACCES, WRONG_CONTEXT);
	return weft_buffer_pin(dev, other, umem->address, umem->length, access);
}

/* Keeps the keys. If the card refuses the new region, they name nothing. */
static struct ib_mr *weft_rereg_user_mr(struct ib_mr *ibmr, int flags,
					u64 start, u64 length, u64 iova,
					int access, struct ib_pd *pd,
					struct ib_udata *udata)
{
	struct weft_dev *dev = to_weft_dev(ibmr->device);
	struct weft_mr *mr = to_weft_mr(ibmr);
	struct weft_buffer other = {};
	int err;

	if (!(flags & IB_MR_REREG_ACCESS))
		access = mr->access;
	err = weft_udata_end(udata, 0) ?:
		      weft_pin_again(dev, mr, &other, flags, start, length,
				     access);
	if (err)
		return ERR_PTR(err);
	err = weft_mr_off_card(dev, mr);
	if (err)
		goto free_other;

	if (other.umem)
		swap(mr->buffer, other);
	if (flags & IB_MR_REREG_TRANS)
		ibmr->iova = iova;
	mr->access = access;
	err = weft_mr_to_card(mr, pd, WEFT_KEY_REGION);

free_other:
	weft_buffer_free(dev, &other);
	return err ? ERR_PTR(err) : NULL;
}

static struct ib_mr *weft_alloc_mr(struct ib_pd *pd, enum ib_mr_type type,
				   u32 max_num_sg)
{
	struct weft_dev *dev = to_weft_dev(pd->device);
	struct weft_mr *mr;
	int err;

	if (type != IB_MR_TYPE_MEM_REG && type != IB_MR_TYPE_SG_GAPS)
		return weft_refuse_ptr(dev, "alloc_mr", -EOPNOTSUPP,
				       NOT_SUPPORTED, type);
	if (!max_num_sg || max_num_sg > dev->caps.max_fast_extents)
		return weft_refuse_ptr(dev, "alloc_mr", -EINVAL, TOO_MANY_SGES,
				       max_num_sg, dev->caps.max_fast_extents);
	mr = weft_new_mr(pd, 0);
	if (!mr)
		return ERR_PTR(-ENOMEM);
	mr->max_extents = max_num_sg;
	err = weft_buffer_alloc(dev, &mr->buffer, weft_chain_size(max_num_sg));
	if (!err)
		err = weft_even_if_dead(weft_mr_to_card(mr, pd, WEFT_KEY_FAST));
	return weft_mr_or_error(dev, mr, err);
}

/* Extents have no alignment, so elements are taken whole, gaps or not. */
static int weft_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sgl,
			  int nents, unsigned int *sg_offset)
{
	unsigned int skip = sg_offset ? *sg_offset : 0;
	struct weft_mr *mr = to_weft_mr(ibmr);
	struct weft_chain chain;
	struct scatterlist *sg;
	int i;

	if (!mr->max_extents || nents <= 0 || skip > sg_dma_len(sgl)) {
		ibdev_dbg(ibmr->device, "cannot map %d pieces from offset %u\n",
			  nents, skip);
		return -EINVAL; /* explained above */
	}
	nents = min_t(u32, nents, mr->max_extents);

	weft_chain_start(&chain, NULL, &mr->buffer);
	ibmr->iova = sg_dma_address(sgl) + skip;
	ibmr->length = 0;
	for_each_sg(sgl, sg, nents, i) {
		weft_chain_add(&chain, sg_dma_address(sg) + skip,
			       sg_dma_len(sg) - skip);
		ibmr->length += sg_dma_len(sg) - skip;
		skip = 0;
	}
	if (sg_offset)
		*sg_offset = 0;
	return nents;
}

static int weft_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata)
{
	struct weft_dev *dev = to_weft_dev(ibmr->device);
	struct weft_mr *mr = to_weft_mr(ibmr);
	int err = weft_mr_off_card(dev, mr);

	if (!err)
		weft_free_mr(dev, mr);
	return err;
}

static int weft_alloc_mw(struct ib_mw *mw, struct ib_udata *udata)
{
	struct weft_dev *dev = to_weft_dev(mw->device);
	struct weft_pd *pd = to_weft_pd(mw->pd);
	struct weft_create_key in = {
		.type = mw->type == IB_MW_TYPE_1 ? WEFT_KEY_WINDOW1 :
						   WEFT_KEY_WINDOW2,
		.pd = cpu_to_le32(pd->number),
		.uid = weft_program(pd->account, NULL).uid,
	};
	int err;

	err = weft_udata_end(udata, 0) ?: weft_alloc_key(mw->pd, &mw->rkey);
	if (err)
		return err;
	in.tag = FIELD_GET(WEFT_KEY_TAG, mw->rkey);

	guard(mutex)(&pd->mutex);
	err = weft_cmd_create_key(dev, weft_key_index(mw->rkey), &in);
	if (err)
		weft_number_free(&dev->keys, weft_key_index(mw->rkey));
	else
		pd->windows++;
	return err;
}

static int weft_dealloc_mw(struct ib_mw *mw)
{
	struct weft_dev *dev = to_weft_dev(mw->device);
	struct weft_pd *pd = to_weft_pd(mw->pd);

	guard(mutex)(&pd->mutex);
	weft_cmd_destroy(dev, WEFT_CMD_DESTROY_KEY, weft_key_index(mw->rkey));
	pd->windows--;
	weft_number_free(&dev->keys, weft_key_index(mw->rkey));
	return 0;
}

const struct ib_device_ops weft_mr_ops = {
	.alloc_mr = weft_alloc_mr,
	.alloc_mw = weft_alloc_mw,
	.dealloc_mw = weft_dealloc_mw,
	.dereg_mr = weft_dereg_mr,
	.get_dma_mr = weft_get_dma_mr,
	.map_mr_sg = weft_map_mr_sg,
	.reg_dm_mr = weft_reg_dm_mr,
	.reg_user_mr = weft_reg_user_mr,
	.rereg_user_mr = weft_rereg_user_mr,

	.size_ib_mw = sizeof(struct ib_mw),
};
