// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The module's sensors, which the baseboard agent reports too, for hwmon. */
#include <linux/hwmon.h>

#include "port.h"

static umode_t weft_hwmon_mode(const void *data, enum hwmon_sensor_types type,
			       u32 attr, int channel)
{
	return 0444;
}

static long weft_hwmon_temp(const struct iba_module *module, u32 attr)
{
	switch (attr) {
	case hwmon_temp_max:
		return IBA_MODULE_TEMP_WARNING;
	case hwmon_temp_crit:
		return IBA_MODULE_TEMP_CRITICAL;
	case hwmon_temp_max_alarm:
		return module->temperature >= IBA_MODULE_TEMP_WARNING;
	case hwmon_temp_crit_alarm:
		return module->temperature >= IBA_MODULE_TEMP_CRITICAL;
	default:
		return module->temperature;
	}
}

static int weft_hwmon_read(struct device *hwmon, enum hwmon_sensor_types type,
			   u32 attr, int channel, long *value)
{
	struct iba_module module;
	int err;

	err = weft_query_module(dev_get_drvdata(hwmon), &module);
	if (err)
		return err;

	if (type == hwmon_temp)
		*value = weft_hwmon_temp(&module, attr);
	else if (type == hwmon_fan)
		*value = !!(module.faults & IBA_FAULT_FAN);
	else if (type == hwmon_in)
		*value = !!(module.faults & IBA_FAULT_VOLTAGE);
	else if (attr == hwmon_power_alarm)
		*value = !!(module.faults & IBA_FAULT_POWER);
	else
		*value = min_t(u64, module.power * 1000ULL, LONG_MAX);
	return 0;
}

static const struct hwmon_ops weft_hwmon_ops = {
	.is_visible = weft_hwmon_mode,
	.read = weft_hwmon_read,
};

static const struct hwmon_channel_info *weft_hwmon_channels[] = {
	HWMON_CHANNEL_INFO(temp, HWMON_T_INPUT | HWMON_T_MAX | HWMON_T_CRIT |
					 HWMON_T_MAX_ALARM |
					 HWMON_T_CRIT_ALARM),
	HWMON_CHANNEL_INFO(power, HWMON_P_INPUT | HWMON_P_ALARM),
	HWMON_CHANNEL_INFO(fan, HWMON_F_FAULT),
	HWMON_CHANNEL_INFO(in, HWMON_I_ALARM), NULL
};

static const struct hwmon_chip_info weft_hwmon_chip = {
	.ops = &weft_hwmon_ops,
	.info = weft_hwmon_channels,
};

int weft_hwmon_create(struct weft_ports *ports)
{
	if (!IS_REACHABLE(CONFIG_HWMON))
		return 0;

	ports->hwmon = hwmon_device_register_with_info(&ports->dev->pdev->dev,
						       "weft", ports->dev,
						       &weft_hwmon_chip, NULL);
	return PTR_ERR_OR_ZERO(ports->hwmon);
}

void weft_hwmon_destroy(struct weft_ports *ports)
{
	if (IS_REACHABLE(CONFIG_HWMON))
		hwmon_device_unregister(ports->hwmon);
}
