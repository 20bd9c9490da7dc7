// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * An agent of an application class, and the example to follow for a new one: it
 * keeps a label for each end port, and tells its manager when that changes.
 */
#include <iba/vendor.h>

#include "agents/optional.h"

struct label {
	char text[IBA_APP_LABEL_SIZE];
};

static int label_get(struct agent_call *call)
{
	struct label *label = call->data;

	memcpy(call->out, label->text, sizeof(label->text));
	return 0;
}

static int label_set(struct agent_call *call)
{
	struct iba_notice notice = agent_generic_notice(
		IBA_NOTICE_INFO, IBA_APP_TRAP_LABEL_CHANGED);
	struct label *label = call->data;

	if (!memchr(call->in, '\0', sizeof(label->text)))
		return IBA_STATUS_BAD_VALUE;
	if (!strcmp(label->text, call->in))
		return 0;

	memset(label->text, 0, sizeof(label->text));
	memcpy(label->text, call->in, strlen(call->in));
	memcpy(notice.details, label->text, sizeof(label->text));
	agent_notify(call->node, call->port, IBA_AGENT_APP, &notice);
	return 0;
}

static const struct agent_attribute label_attributes[] = {
	{ IBA_APP_LABEL, label_get, label_set },
	{}
};

const struct agent_class weft_agent_label = {
	.agent = IBA_AGENT_APP,
	.mgmt_class = IBA_CLASS_APP,
	.cap_mask = IBA_CPI_CAP_TRAPS | IBA_CPI_CAP_NOTICES,
	.data_size = sizeof(struct label),
	.attributes = label_attributes,
};
EXPORT_SYMBOL_GPL(weft_agent_label);

MODULE_DESCRIPTION("Sample management agent for Weft");
MODULE_LICENSE("Dual BSD/GPL");
