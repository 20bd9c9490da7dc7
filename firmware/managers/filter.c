// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Which notices a subscription asks for. */
#include "managers/filter.h"

struct mgr_filter mgr_filter_any(bool generic)
{
	return (struct mgr_filter){
		.producer = IBA_INFORM_ANY_PRODUCER,
		.lid_begin = IBA_INFORM_ANY,
		.type = IBA_INFORM_ANY,
		.trap_number = IBA_INFORM_ANY,
		.generic = generic,
	};
}

int mgr_filter_decode(struct mgr_filter *filter,
		      const struct iba_inform_info *info)
{
	u16 begin = be16_to_cpu(info->lid_begin);
	u16 end = be16_to_cpu(info->lid_end);

	*filter = mgr_filter_any(info->generic);
	filter->gid = info->gid;
	filter->producer = get_unaligned_be24(info->producer);
	filter->type = be16_to_cpu(info->type);
	filter->trap_number = be16_to_cpu(info->trap_number);
	if (info->generic > 1 || (filter->type >= IBA_NOTICE_EMPTY &&
				  filter->type != IBA_INFORM_ANY))
		return -EINVAL;
	if (!mgr_gid_is_zero(&info->gid) || begin == IBA_INFORM_ANY)
		return 0;

	filter->lid_begin = begin;
	filter->lid_end = end ? end : begin;
	if (!filter->lid_end || begin > filter->lid_end ||
	    begin >= IBA_LID_MULTICAST_BASE)
		return -EINVAL;
	return 0;
}

void mgr_filter_encode(const struct mgr_filter *filter,
		       struct iba_inform_info *info)
{
	info->gid = filter->gid;
	info->lid_begin = cpu_to_be16(filter->lid_begin);
	info->lid_end = cpu_to_be16(filter->lid_end);
	info->generic = filter->generic;
	info->type = cpu_to_be16(filter->type);
	info->trap_number = cpu_to_be16(filter->trap_number);
	put_unaligned_be24(filter->producer, info->producer);
}

bool mgr_filter_equal(const struct mgr_filter *a, const struct mgr_filter *b)
{
	struct iba_inform_info x = {}, y = {};

	mgr_filter_encode(a, &x);
	mgr_filter_encode(b, &y);
	return !memcmp(&x, &y, sizeof(x));
}

static bool issuer_matches(const struct mgr_filter *filter,
			   const struct iba_notice *notice)
{
	u16 lid = be16_to_cpu(notice->issuer_lid);

	if (!mgr_gid_is_zero(&filter->gid))
		return !memcmp(&filter->gid, &notice->issuer_gid,
			       sizeof(filter->gid));
	return filter->lid_begin == IBA_INFORM_ANY ||
	       (lid >= filter->lid_begin && lid <= filter->lid_end);
}

static bool matches(const struct mgr_filter *filter,
		    const struct iba_notice *notice)
{
	bool generic = notice->generic_type & IBA_NOTICE_GENERIC;

	return generic == filter->generic && issuer_matches(filter, notice) &&
	       (filter->type == IBA_INFORM_ANY ||
		filter->type == (notice->generic_type & IBA_NOTICE_TYPE)) &&
	       (filter->trap_number == IBA_INFORM_ANY ||
		filter->trap_number == be16_to_cpu(notice->trap_number)) &&
	       (filter->producer == IBA_INFORM_ANY_PRODUCER ||
		filter->producer == get_unaligned_be24(notice->producer));
}

bool mgr_filters_match(const struct mgr_filter *filters, unsigned int count,
		       const struct iba_notice *notice)
{
	for (unsigned int i = 0; i < count; i++)
		if (matches(&filters[i], notice))
			return true;
	return false;
}
