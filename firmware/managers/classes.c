// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The management classes that have notices. */
#include "managers/classes.h"

const struct mgr_class mgr_classes[MGR_NR_CLASSES] = {
	[MGR_SUBNET] = { "subnet", NULL, IBA_CLASS_SUBNET, IBA_CLASS_SA },
	[MGR_PERFORMANCE] = { "performance", "PerformanceManager.IBTA",
			      IBA_CLASS_PERF, IBA_CLASS_PERF },
	[MGR_BASEBOARD] = { "baseboard", "BaseboardManager.IBTA", IBA_CLASS_BM,
			    IBA_CLASS_BM },
	[MGR_DEVICE] = { "device", "DeviceManager.IBTA", IBA_CLASS_DM,
			 IBA_CLASS_DM },
	[MGR_VENDOR] = { "vendor", "VendorManager.Weft", IBA_CLASS_VENDOR,
			 IBA_CLASS_VENDOR },
	[MGR_APPLICATION] = { "application", "ApplicationManager.Weft",
			      IBA_CLASS_APP, IBA_CLASS_APP },
};

int mgr_class_by_name(const char *name)
{
	for (int i = 0; i < MGR_NR_CLASSES; i++)
		if (!strcmp(mgr_classes[i].name, name))
			return i;
	return -ENOENT;
}

int mgr_class_by_manager(u8 manager_class)
{
	for (int i = 0; i < MGR_NR_CLASSES; i++)
		if (mgr_classes[i].manager_class == manager_class)
			return i;
	return -ENOENT;
}
