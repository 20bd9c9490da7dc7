// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A switch's tables, which take room only as far as they have been written. */

#include "network/switch.h"

#include <stdlib.h>

/* The linear table grows by so many LIDs at a time. */
#define LINEAR_STEP 1024

struct net_switch *switch_create(struct link_port *links, u8 nr_ports,
				 struct net_port *port0, bool enhanced_port0)
{
	struct net_switch *sw;

	sw = calloc(1, sizeof(*sw) + (nr_ports + 1) * sizeof(sw->ports[0]));
	if (!sw)
		return NULL;

	sw->links = links;
	sw->port0 = port0;
	sw->nr_ports = nr_ports;
	sw->caps = (struct iba_switch_caps){
		.linear_entries = SWITCH_LINEAR_ENTRIES,
		.multicast_entries = SWITCH_MULTICAST_ENTRIES,
		.pkey_entries = SWITCH_PKEYS,
		.enhanced_port0 = enhanced_port0,
	};
	for (unsigned int i = 0; i <= nr_ports; i++) {
		links[i].receive = switch_receive;
		links[i].receiver = sw;
		links[i].life_time = &sw->config.life_time;
	}
	switch_reset(sw);
	return sw;
}

void switch_reset(struct net_switch *sw)
{
	free(sw->linear);
	sw->linear = NULL;
	sw->linear_size = 0;
	for (unsigned int i = 0; i < ARRAY_SIZE(sw->multicast); i++) {
		free(sw->multicast[i]);
		sw->multicast[i] = NULL;
	}
	for (unsigned int i = 0; i <= sw->nr_ports; i++) {
		free(sw->ports[i].sl_to_vl);
		free(sw->ports[i].pkeys);
		sw->ports[i] =
			(struct switch_port){ .usual_pkey = IBA_PKEY_DEFAULT };
	}
	switch_configure(sw, &(struct iba_switch_config){
				     .default_mcast_primary = SWITCH_NO_PORT,
				     .default_mcast_other = SWITCH_NO_PORT,
				     .life_time = LINK_LIFE_UNLIMITED,
			     });
}

void switch_destroy(struct net_switch *sw)
{
	if (sw)
		switch_reset(sw);
	free(sw);
}

static void update_linear_limit(struct net_switch *sw)
{
	sw->linear_limit = min(sw->config.linear_top + 1U, sw->linear_size);
}

void switch_configure(struct net_switch *sw,
		      const struct iba_switch_config *config)
{
	sw->config = *config;
	link_forget_ways(sw->links);
	update_linear_limit(sw);
}

static int write_linear(struct net_switch *sw, u32 first, const void *data)
{
	if (first >= sw->linear_size) {
		/* Managers set the top first, so this seldom happens twice. */
		u32 size = ALIGN(max_t(u32, first, sw->config.linear_top) + 1,
				 LINEAR_STEP);
		u8 *linear = realloc(sw->linear, size);

		if (!linear)
			return -ENOMEM;
		memset(linear + sw->linear_size, SWITCH_NO_PORT,
		       size - sw->linear_size);
		sw->linear = linear;
		sw->linear_size = size;
		update_linear_limit(sw);
	}
	memcpy(sw->linear + first, data, IBA_BLOCK_SIZE);
	return 0;
}

static bool is_zero(const u8 *data, size_t len)
{
	return !len || (!data[0] && !memcmp(data, data + 1, len - 1));
}

/*
 * Writes row @row of an array of @rows that is NULL while it is all zeros.
 * Returns the array, and sets *@err.
 */
static void *write_row(void *array, size_t rows, size_t row, const void *data,
		       size_t len, int *err)
{
	if (!array && is_zero(data, len))
		return NULL;
	array = array ?: calloc(rows, len);
	if (array)
		memcpy((u8 *)array + row * len, data, len);
	else
		*err = -ENOMEM;
	return array;
}

static void read_row(const void *array, size_t row, void *data, size_t len)
{
	if (array)
		memcpy(data, (const u8 *)array + row * len, len);
	else
		memset(data, 0, len);
}

static bool block_exists(const struct net_switch *sw, enum iba_table table,
			 u8 port, u16 block)
{
	switch (table) {
	case IBA_TABLE_LINEAR:
		return block < SWITCH_LINEAR_ENTRIES / IBA_LIDS_PER_BLOCK;
	case IBA_TABLE_MULTICAST:
		return block < ARRAY_SIZE(sw->multicast) &&
		       port < switch_port_groups(sw);
	case IBA_TABLE_SL_TO_VL:
		return port <= sw->nr_ports && block <= sw->nr_ports;
	case IBA_TABLE_PKEY:
		return port <= sw->nr_ports && !block;
	default:
		return false;
	}
}

int switch_read_table(const struct net_switch *sw, enum iba_table table,
		      u8 port, u16 block, void *data)
{
	u32 first = block * IBA_LIDS_PER_BLOCK;

	if (!block_exists(sw, table, port, block))
		return -EINVAL;

	if (table == IBA_TABLE_LINEAR && first >= sw->linear_size) {
		memset(data, SWITCH_NO_PORT, IBA_BLOCK_SIZE);
	} else if (table == IBA_TABLE_LINEAR) {
		read_row(sw->linear, block, data, IBA_BLOCK_SIZE);
	} else if (table == IBA_TABLE_MULTICAST) {
		read_row(sw->multicast[block], port, data, IBA_BLOCK_SIZE);
	} else if (table == IBA_TABLE_SL_TO_VL) {
		read_row(sw->ports[port].sl_to_vl, block, data,
			 IBA_SL_TO_VL_SIZE);
	} else {
		read_row(sw->ports[port].pkeys, 0, data, IBA_BLOCK_SIZE);
		if (!sw->ports[port].pkeys)
			put_unaligned_be16(IBA_PKEY_DEFAULT, data);
	}
	return 0;
}

static int write_pkeys(struct switch_port *port, const void *data)
{
	port->pkeys = port->pkeys ?: malloc(IBA_BLOCK_SIZE);
	if (!port->pkeys)
		return -ENOMEM;
	memcpy(port->pkeys, data, IBA_BLOCK_SIZE);
	port->usual_pkey = be16_to_cpu(port->pkeys[0]) > IBA_PKEY_FULL ?
				   port->pkeys[0] :
				   U32_MAX;
	return 0;
}

int switch_write_table(struct net_switch *sw, enum iba_table table, u8 port,
		       u16 block, const void *data)
{
	int err = 0;

	if (!block_exists(sw, table, port, block))
		return -EINVAL;

	link_forget_ways(sw->links);
	if (table == IBA_TABLE_LINEAR)
		err = write_linear(sw, block * IBA_LIDS_PER_BLOCK, data);
	else if (table == IBA_TABLE_MULTICAST)
		sw->multicast[block] = write_row(sw->multicast[block],
						 switch_port_groups(sw), port,
						 data, IBA_BLOCK_SIZE, &err);
	else if (table == IBA_TABLE_SL_TO_VL)
		sw->ports[port].sl_to_vl =
			write_row(sw->ports[port].sl_to_vl, sw->nr_ports + 1,
				  block, data, IBA_SL_TO_VL_SIZE, &err);
	else
		err = write_pkeys(&sw->ports[port], data);
	return err;
}
