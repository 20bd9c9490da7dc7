/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Which notices a subscription asks for. */
#ifndef MANAGERS_FILTER_H
#define MANAGERS_FILTER_H

#include <iba/notice.h>
#include <iba/sa.h>

struct mgr_filter {
	union iba_gid gid; /* if it is zero, the LIDs count */
	u32 producer; /* or the vendor id */
	u16 lid_begin;
	u16 lid_end;
	u16 type;
	u16 trap_number; /* or the device id */
	bool generic;
};

/* A filter that lets all generic notices through, or all vendors'. */
struct mgr_filter mgr_filter_any(bool generic);

/*
 * Reads InformInfo so that the same wish always gives an equal filter. Returns
 * -EINVAL for one that no notice could match.
 */
int mgr_filter_decode(struct mgr_filter *filter,
		      const struct iba_inform_info *info);

/* Fills in the fields of @info that select notices. */
void mgr_filter_encode(const struct mgr_filter *filter,
		       struct iba_inform_info *info);

bool mgr_filter_equal(const struct mgr_filter *a, const struct mgr_filter *b);
/* Whether any of them does. */
bool mgr_filters_match(const struct mgr_filter *filters, unsigned int count,
		       const struct iba_notice *notice);

static inline bool mgr_gid_is_zero(const union iba_gid *gid)
{
	return !gid->prefix && !gid->guid;
}

#endif /* MANAGERS_FILTER_H */
