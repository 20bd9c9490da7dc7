// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Alternate paths, and a cable to pull. */
#include <unistd.h>

#include "migration.h"

struct ibv_qp_attr rearm_attr(struct host *from, struct host *to)
{
	struct host near = host_port(from, 2), far = host_port(to, 2);

	return (struct ibv_qp_attr){
		.path_mig_state = IBV_MIG_REARM,
		.alt_ah_attr = address(&near, &far),
		.alt_port_num = 2,
		.alt_timeout = settings.attr.timeout,
	};
}

static void replace_cable(void)
{
	struct ibv_port_attr attr;
	u64 until = deadline();

	command_fabric("link up %s:1", host(1)->context->device->name);
	do {
		usleep(10000);
		ibv_query_port(host(1)->context, 1, &attr);
	} while (attr.state != IBV_PORT_ACTIVE && before(until));
}

void pull_cable(void)
{
	command_fabric("link down %s:1", host(1)->context->device->name);
	atexit(replace_cable);
}
