// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Regions, and the buffers of requests within them. */
#include "sanitize.h"

/* Of each SGE. */
#define MAX_WATCHED (1U << 20)

#define HASH_LANES 4
#define HASH_PRIME 0x9e3779b97f4a7c15ULL

void san_region_release(struct san_region *region)
{
	region->gone = true;
	if (!region->users)
		free(region);
}

void san_buffer_empty(struct san_buffer *buffer)
{
	for (u32 i = 0; i < buffer->count; i++) {
		struct san_region *region = buffer->pieces[i].region;

		if (!--region->users && region->gone)
			free(region);
	}
	free(buffer->pieces);
	*buffer = (struct san_buffer){};
}

/* A bad key or range is left out: the card will say what is wrong with it. */
void san_buffer_fill(struct san_buffer *buffer, struct ibv_context *context,
		     const struct weft_sge *sges, u32 count)
{
	buffer->pieces = count ? calloc(count, sizeof(*buffer->pieces)) : NULL;
	for (u32 i = 0; buffer->pieces && i < count; i++) {
		struct san_region *region =
			san_find(context, SAN_MR, le32_to_cpu(sges[i].lkey));
		u32 length = le32_to_cpu(sges[i].length);
		u64 offset;

		if (!region)
			continue;
		offset = le64_to_cpu(sges[i].addr) - region->iova;
		if (offset > region->length || length > region->length - offset)
			continue;
		region->users++;
		buffer->pieces[buffer->count++] = (struct san_piece){
			.region = region,
			.start = region->memory ? region->memory + offset :
						  NULL,
			.length = length,
		};
	}
}

bool san_buffer_uses(const struct san_buffer *buffer,
		     const struct san_region *region)
{
	for (u32 i = 0; i < buffer->count; i++)
		if (buffer->pieces[i].region == region)
			return true;
	return false;
}

static int compare_pages(const struct san_piece *piece)
{
	const struct weft_ib_mr_range range = {
		.addr = (uintptr_t)piece->start,
		.length = min(piece->length, MAX_WATCHED),
	};
	struct ib_uverbs_attr attrs[] = {
		weft_attr_handle(WEFT_IB_ATTR_MR_HANDLE, piece->region->handle),
		weft_attr_in(WEFT_IB_ATTR_MR_RANGE, &range, sizeof(range)),
	};

	return weft_call(piece->region->object.context, UVERBS_OBJECT_MR,
			 WEFT_IB_METHOD_MR_COMPARE, attrs, ARRAY_SIZE(attrs));
}

bool san_buffer_is_mapped(const struct san_buffer *buffer, u32 qp_num)
{
	for (u32 i = 0; i < buffer->count; i++) {
		const struct san_piece *piece = &buffer->pieces[i];
		const struct san_object *mr = &piece->region->object;
		int err;

		if (!piece->start || piece->region->gone)
			return false;
		err = compare_pages(piece);
		if (err == EFAULT)
			san_report(mr->context, qp_num, buffer->place,
				   WHY(REGION_UNMAPPED, buffer->wr_id,
				       (uintptr_t)piece->start, mr->id));
		else if (err == ESTALE)
			san_report(mr->context, qp_num, buffer->place,
				   WHY(REGION_REMAPPED, buffer->wr_id,
				       (uintptr_t)piece->start, mr->id));
		if (err)
			return false;
	}
	return true;
}

static u64 mix(u64 hash, u64 word)
{
	hash = (hash ^ word) * HASH_PRIME;
	return hash << 29 | hash >> 35;
}

static u64 hash_bytes(u64 hash, const u8 *bytes, size_t length)
{
	u64 lanes[HASH_LANES] = {}, words[HASH_LANES];

	for (; length >= sizeof(words); length -= sizeof(words)) {
		memcpy(words, bytes, sizeof(words));
		bytes += sizeof(words);
#pragma GCC unroll 4
		for (int i = 0; i < HASH_LANES; i++)
			lanes[i] = mix(lanes[i], words[i]);
	}
	for (int i = 0; i < HASH_LANES; i++)
		hash = mix(hash, lanes[i]);
	while (length--)
		hash = mix(hash, *bytes++);
	return hash;
}

u64 san_buffer_hash(const struct san_buffer *buffer)
{
	u64 hash = 0;

	for (u32 i = 0; i < buffer->count; i++)
		hash = hash_bytes(hash, buffer->pieces[i].start,
				  min(buffer->pieces[i].length, MAX_WATCHED));
	return hash;
}

static void watch_region(struct ibv_mr *mr, void *memory, u64 iova, u64 length)
{
	struct san_region *region;

	if (!mr)
		return;
	san_lock();
	region = san_create(sizeof(*region), mr->context, SAN_MR, mr->lkey, mr);
	if (region) {
		region->memory = memory;
		region->iova = iova;
		region->length = length;
		region->handle = mr->handle;
	}
	san_unlock();
}

static const struct san_buffer *user_in(const struct san_object *object,
					const struct san_region *region)
{
	const struct san_qp *qp = (const void *)object;

	if (object->kind == SAN_SRQ)
		return san_rq_user(&((const struct san_srq *)object)->rq,
				   region);
	if (object->kind != SAN_QP || !san_is_working(qp))
		return NULL;
	return san_sq_user(qp, region) ?: san_rq_user(&qp->own_rq, region);
}

static void check_unused(const struct san_region *region)
{
	const struct san_object *object;

	TAILQ_FOREACH(object, &san_objects, link)
	{
		const struct san_buffer *user = user_in(object, region);

		if (!user)
			continue;
		san_report_both(object->context,
				object->kind == SAN_QP ? object->id : 0,
				san_outside_caller(), user->place,
				WHY(REGION_IN_USE, region->object.id,
				    user->wr_id));
		return;
	}
}

/* While it is @gone no check looks at it, which would make the verb fail. */
static struct san_region *begin_change(struct ibv_mr *mr)
{
	struct san_region *region = san_hide(mr->context, SAN_MR, mr->lkey);

	if (!region)
		return NULL;
	san_lock();
	region->gone = true;
	if (region->users++)
		check_unused(region);
	san_unlock();
	return region;
}

static void end_change(struct san_region *region, bool changed)
{
	if (!region)
		return;
	san_lock();
	region->users--;
	region->gone = false;
	if (changed)
		san_region_release(region);
	san_unlock();
	if (!changed)
		san_show(&region->object);
}

static struct ibv_mr *reg_mr(struct ibv_pd *pd, void *addr, size_t length,
			     uint64_t iova, int access)
{
	struct ibv_mr *mr = weft_reg_mr(pd, addr, length, iova, access);

	watch_region(mr, addr, iova, length);
	return mr;
}

static struct ibv_mr *reg_dm_mr(struct ibv_pd *pd, struct ibv_dm *dm,
				uint64_t offset, size_t length,
				unsigned int access)
{
	struct ibv_mr *mr = weft_reg_dm_mr(pd, dm, offset, length, access);

	watch_region(mr, NULL, 0, length);
	return mr;
}

static int rereg_mr(struct verbs_mr *mr, int flags, struct ibv_pd *pd,
		    void *addr, size_t length, int access)
{
	struct san_region *region = begin_change(&mr->mr);
	int err = weft_rereg_mr(mr, flags, pd, addr, length, access);

	if (!err && flags & IBV_REREG_MR_CHANGE_TRANSLATION)
		watch_region(&mr->mr, addr, (uintptr_t)addr, length);
	else if (!err && region)
		watch_region(&mr->mr, region->memory, region->iova,
			     region->length);
	end_change(region, !err);
	return err;
}

static int dereg_mr(struct verbs_mr *mr)
{
	struct san_region *region = begin_change(&mr->mr);
	int err = weft_dereg_mr(mr);

	end_change(region, !err);
	return err;
}

void san_add_memory_ops(struct verbs_ops *ops)
{
	ops->reg_mr = reg_mr;
	ops->reg_dm_mr = reg_dm_mr;
	ops->rereg_mr = rereg_mr;
	ops->dereg_mr = dereg_mr;
}
