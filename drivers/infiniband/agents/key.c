// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Checks of M_Key and B_Key, and their leases. */
#include "env.h"
#include "key.h"

enum agent_access agent_key_check(struct agent_key *key,
				  const struct agent_request *request)
{
	const struct iba_mad *mad = request->mad;

	agent_key_run(key, request->now);
	if (request->trusted || !key->value)
		return AGENT_ACCESS_FULL;

	if (be64_to_cpu(mad->key) == key->value) {
		key->lease_end = 0;
		return AGENT_ACCESS_FULL;
	}

	if (mad->hdr.method == IBA_METHOD_GET) {
		if (key->protection == AGENT_KEY_READABLE)
			return AGENT_ACCESS_FULL;
		if (key->protection == AGENT_KEY_HIDDEN)
			return AGENT_ACCESS_WITHOUT_KEY;
	}

	agent_count(&key->violations, 1);
	if (key->lease && !key->lease_end)
		key->lease_end = request->now + key->lease * AGENT_SECOND;
	return AGENT_ACCESS_DENIED;
}

void agent_key_set(struct agent_key *key, u64 value, u8 protection, u16 lease)
{
	key->value = value;
	key->protection = protection;
	key->lease = lease;
	key->lease_end = 0;
}

u64 agent_key_run(struct agent_key *key, u64 now)
{
	/* The key stays, so that a new manager can read it and take over. */
	if (key->lease_end && now >= key->lease_end) {
		key->protection = AGENT_KEY_READABLE;
		key->lease_end = 0;
	}
	return key->lease_end ? key->lease_end : AGENT_NEVER;
}
