// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Recognises a trap or a report that its sender repeats. */
#include "managers/recent.h"

#include <iba/notice.h>

#include "base/hash.h"
#include "base/sched.h"

/* The notice counts too, since a sender that restarts may reuse its ids. */
static u64 digest_of(u16 lid, const struct iba_mad *mad)
{
	u64 digest = hash_add(HASH_START, &lid, sizeof(lid));

	digest = hash_add(digest, &mad->hdr, sizeof(mad->hdr));
	return hash_add(digest,
			(const u8 *)mad +
				iba_mad_data_offset(mad->hdr.mgmt_class),
			sizeof(struct iba_notice));
}

bool mgr_is_repeat(struct mgr_recent *recent, u64 now, u16 lid,
		   const struct iba_mad *mad)
{
	u64 digest = digest_of(lid, mad);
	unsigned int i = 0;
	bool found;

	while (i < MGR_RECENT && (recent->seen[i].digest != digest ||
				  recent->seen[i].until <= now))
		i++;
	found = i < MGR_RECENT;
	if (!found)
		i = recent->next++ % MGR_RECENT;
	recent->seen[i].digest = digest;
	recent->seen[i].until = now + MGR_RECENT_SECONDS * NSEC_PER_SEC;
	return found;
}
