// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The servers of ibping and ibsysstat, for a node with no host to run them. */
#include <iba/vendor.h>

#include "class.h"

static bool diag_foreign(const struct agent_call *call)
{
	const struct iba_vendor_mad *mad = (const void *)call->request->mad;

	return call->node->hosted ||
	       get_unaligned_be24(mad->oui) != IBA_OUI_OPENIB;
}

/* The rest of the reply is zeros, and ends the string. */
static int diag_get_name(struct agent_call *call)
{
	memcpy(call->out, call->node->description, IBA_DESCRIPTION_SIZE);
	return 0;
}

static int diag_get_nothing(struct agent_call *call)
{
	return 0;
}

static int diag_get_cpus(struct agent_call *call)
{
	static const char text[] = "cpu 0: model Weft management processor\n";

	memcpy(call->out, text, sizeof(text));
	return 0;
}

static const struct agent_attribute diag_ping_attributes[] = {
	{ IBA_PING_ATTR, diag_get_name, NULL },
	{}
};

const struct agent_class agent_ping = {
	.agent = IBA_AGENT_VENDOR,
	.mgmt_class = IBA_CLASS_PING,
	.attributes = diag_ping_attributes,
	.foreign = diag_foreign,
};

static const struct agent_attribute diag_sysstat_attributes[] = {
	{ IBA_SYSSTAT_PING, diag_get_nothing, NULL },
	{ IBA_SYSSTAT_HOST, diag_get_name, NULL },
	{ IBA_SYSSTAT_CPU, diag_get_cpus, NULL },
	{}
};

const struct agent_class agent_sysstat = {
	.agent = IBA_AGENT_VENDOR,
	.mgmt_class = IBA_CLASS_SYSSTAT,
	.attributes = diag_sysstat_attributes,
	.foreign = diag_foreign,
};
