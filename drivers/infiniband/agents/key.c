// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Checks of M_Key, B_Key and CC_Key, and their leases. */
#include <iba/bm.h>

#include "class.h"

bool agent_key_admits(struct agent_key *key, struct agent_call *call)
{
	const struct agent_request *request = call->request;
	const struct iba_mad *mad = request->mad;

	agent_key_run(key, request->now);
	if (request->trusted || !key->value)
		return true;

	if (be64_to_cpu(mad->key) == key->value) {
		key->lease_end = 0;
		return true;
	}

	if (mad->hdr.method == IBA_METHOD_GET &&
	    key->protection < AGENT_KEY_PRIVATE) {
		call->hide_key |= key->protection == AGENT_KEY_HIDDEN;
		return true;
	}

	agent_count(&key->violations, 1);
	if (key->lease && !key->lease_end)
		key->lease_end = request->now + key->lease * AGENT_SECOND;
	/* The lease may have started. */
	call->node->ops->wake(call->node);
	return false;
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

/* The classes' traps differ only in the padding before the modifier. */
static void agent_trap_bad_key(struct agent_call *call, u16 number,
			       size_t modifier_at)
{
	const size_t head = offsetof(struct iba_bm_trap_bad_key, attr_mod);
	const struct agent_address *from = &call->request->from;
	const struct iba_mad *mad = call->request->mad;
	struct iba_notice notice =
		agent_generic_notice(IBA_NOTICE_SECURITY, number);
	struct iba_bm_trap_bad_key trap = {
		.lid = cpu_to_be16(from->lid),
		.method = mad->hdr.method,
		.attr_id = mad->hdr.attr_id,
		.attr_mod = mad->hdr.attr_mod,
		.qp = cpu_to_be32(from->qp),
		.key = mad->key,
	};

	if (from->global)
		trap.gid = from->gid;
	memcpy(notice.details, &trap, head);
	memcpy(notice.details + modifier_at, (u8 *)&trap + head,
	       sizeof(trap) - head);
	agent_notify(call->node, call->port, call->class->agent, &notice);
}

bool agent_admit_by_key(struct agent_call *call, u16 trap, size_t modifier_at)
{
	struct agent_state *state =
		agent_peek(call->node, call->port, call->class->agent);

	if (!state || agent_key_admits((struct agent_key *)state->data, call))
		return true;

	agent_trap_bad_key(call, trap, modifier_at);
	return false;
}

u64 agent_run_key(struct agent_node *node, u8 port, void *key, u64 now)
{
	return agent_key_run(key, now);
}

int agent_get_key_info(struct agent_call *call)
{
	struct iba_key_info *info = call->out;
	struct agent_key *key = call->data;

	if (!call->hide_key)
		info->key = cpu_to_be64(key->value);
	if (key->protection != AGENT_KEY_READABLE)
		info->protect = cpu_to_be16(IBA_KEY_PROTECT);
	info->lease = cpu_to_be16(key->lease);
	info->violations = cpu_to_be16(key->violations);
	return 0;
}

int agent_set_key_info(struct agent_call *call)
{
	const struct iba_key_info *info = call->in;
	bool protect = be16_to_cpu(info->protect) & IBA_KEY_PROTECT;
	struct agent_key *key = call->data;

	agent_key_set(key, be64_to_cpu(info->key),
		      protect ? AGENT_KEY_HIDDEN : AGENT_KEY_READABLE,
		      be16_to_cpu(info->lease));
	if (!info->violations)
		key->violations = 0;
	return 0;
}
