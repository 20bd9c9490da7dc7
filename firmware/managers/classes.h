/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The management classes that have notices, and what their managers go by. */
#ifndef MANAGERS_CLASSES_H
#define MANAGERS_CLASSES_H

#include <iba/mad.h>

/* Sets of classes are masks of BIT(index). */
enum mgr_class_index {
	MGR_SUBNET,
	MGR_PERFORMANCE,
	MGR_BASEBOARD,
	MGR_DEVICE,
	MGR_VENDOR,
	MGR_APPLICATION,
	MGR_NR_CLASSES
};

#define MGR_ALL_CLASSES GENMASK(MGR_APPLICATION, MGR_SUBNET)
#define MGR_STANDARD_MANAGERS GENMASK(MGR_DEVICE, MGR_PERFORMANCE)

struct mgr_class {
	const char *name;
	const char *service; /* in the SA; NULL if the SA is the manager */
	u8 agent_class; /* of its traps */
	u8 manager_class; /* of its subscriptions and reports */
};

extern const struct mgr_class mgr_classes[MGR_NR_CLASSES];

/* Both return an index, or -ENOENT. */
int mgr_class_by_name(const char *name);
int mgr_class_by_manager(u8 manager_class);

#endif /* MANAGERS_CLASSES_H */
