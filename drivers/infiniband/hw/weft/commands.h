/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A function for each command, with the types that it takes and gives. Each is
 * as weft_cmd(): it sleeps, and its output is for the caller to check.
 */
#ifndef WEFT_COMMANDS_H
#define WEFT_COMMANDS_H

#include <weft/cmd.h>
#include <weft/port.h>

#include "ring.h"

int weft_cmd(struct weft_dev *dev, u16 opcode, u32 number, const void *in,
	     size_t in_size, void *out, size_t out_size);
void weft_cmd_destroy(struct weft_dev *dev, u16 opcode, u32 number);

#define WEFT_DEFINE_IN(name, opcode, type)                          \
	static inline int name(struct weft_dev *dev, u32 number,    \
			       const struct type *in)               \
	{                                                           \
		static_assert(sizeof(*in) <= WEFT_CMD_DATA);        \
		return weft_cmd(dev, WEFT_CMD_##opcode, number, in, \
				sizeof(*in), NULL, 0);              \
	}

#define WEFT_DEFINE_OUT(name, opcode, type)                                   \
	static inline int name(struct weft_dev *dev, u32 number,              \
			       struct type *out)                              \
	{                                                                     \
		static_assert(sizeof(*out) <= WEFT_CMD_DATA);                 \
		return weft_cmd(dev, WEFT_CMD_##opcode, number, NULL, 0, out, \
				sizeof(*out));                                \
	}

#define WEFT_DEFINE_BOTH(name, opcode, in_type, out_type)                      \
	static inline int name(struct weft_dev *dev, u32 number,               \
			       const struct in_type *in, struct out_type *out) \
	{                                                                      \
		static_assert(sizeof(*in) <= WEFT_CMD_DATA &&                  \
			      sizeof(*out) <= WEFT_CMD_DATA);                  \
		return weft_cmd(dev, WEFT_CMD_##opcode, number, in,            \
				sizeof(*in), out, sizeof(*out));               \
	}

/* These two fill in the part of the input that describes memory. */
#define WEFT_DEFINE_BUFFER(name, opcode, type)                              \
	static inline int name(struct weft_dev *dev, u32 number,            \
			       struct type *in,                             \
			       const struct weft_buffer *buffer)            \
	{                                                                   \
		return weft_cmd_with_buffer(dev, WEFT_CMD_##opcode, number, \
					    in, sizeof(*in), &in->buffer,   \
					    buffer);                        \
	}

#define WEFT_DEFINE_QUEUE(name, opcode, type)                                  \
	static inline int name(struct weft_dev *dev, u32 number,               \
			       struct type *in,                                \
			       const struct weft_queue_mem *mem)               \
	{                                                                      \
		return weft_cmd_with_queue(dev, WEFT_CMD_##opcode, number, in, \
					   sizeof(*in), &in->mem, mem);        \
	}

WEFT_DEFINE_OUT(weft_cmd_query_card, QUERY_CARD, weft_card_info);
WEFT_DEFINE_OUT(weft_cmd_query_stats, QUERY_STATS, weft_port_stats);
WEFT_DEFINE_OUT(weft_cmd_query_clock, QUERY_CLOCK, weft_clock);
WEFT_DEFINE_OUT(weft_cmd_query_srq, QUERY_SRQ, weft_srq_limit);
WEFT_DEFINE_OUT(weft_cmd_query_node, QUERY_NODE, weft_node_info);
WEFT_DEFINE_OUT(weft_cmd_query_module, QUERY_MODULE, weft_module);
WEFT_DEFINE_OUT(weft_cmd_query_port, QUERY_PORT, weft_port_info);

WEFT_DEFINE_IN(weft_cmd_create_context, CREATE_CONTEXT, weft_create_context);
WEFT_DEFINE_IN(weft_cmd_create_key, CREATE_KEY, weft_create_key);
WEFT_DEFINE_IN(weft_cmd_moderate_cq, MODERATE_CQ, weft_moderate_cq);
WEFT_DEFINE_IN(weft_cmd_arm_srq, ARM_SRQ, weft_srq_limit);
WEFT_DEFINE_IN(weft_cmd_modify_qp, MODIFY_QP, weft_qp_attr);
WEFT_DEFINE_IN(weft_cmd_attach_mcast, ATTACH_MCAST, weft_mcast);
WEFT_DEFINE_IN(weft_cmd_detach_mcast, DETACH_MCAST, weft_mcast);
WEFT_DEFINE_IN(weft_cmd_create_eec, CREATE_EEC, weft_create_eec);
WEFT_DEFINE_IN(weft_cmd_modify_eec, MODIFY_EEC, weft_qp_attr);
WEFT_DEFINE_IN(weft_cmd_create_dm, CREATE_DM, weft_create_dm);
WEFT_DEFINE_IN(weft_cmd_write_dm, WRITE_DM, weft_dm_copy);
WEFT_DEFINE_IN(weft_cmd_set_node, SET_NODE, weft_node_name);
WEFT_DEFINE_IN(weft_cmd_set_module, SET_MODULE, weft_module);
WEFT_DEFINE_IN(weft_cmd_set_port, SET_PORT, weft_port_config);
WEFT_DEFINE_IN(weft_cmd_set_port_state, SET_PORT_STATE, weft_port_states);
WEFT_DEFINE_IN(weft_cmd_write_table, WRITE_TABLE, weft_table_block);
WEFT_DEFINE_IN(weft_cmd_clear_counters, CLEAR_COUNTERS, weft_counter_range);

WEFT_DEFINE_BOTH(weft_cmd_report, REPORT, weft_report, weft_explanation);
WEFT_DEFINE_BOTH(weft_cmd_explain, EXPLAIN, weft_explain, weft_explanation);
WEFT_DEFINE_BOTH(weft_cmd_read_dm, READ_DM, weft_dm_copy, weft_dm_copy);
WEFT_DEFINE_BOTH(weft_cmd_read_table, READ_TABLE, weft_table_block,
		 weft_table_block);
WEFT_DEFINE_BOTH(weft_cmd_read_counters, READ_COUNTERS, weft_counter_range,
		 weft_counters);

WEFT_DEFINE_BUFFER(weft_cmd_create_region, CREATE_KEY, weft_create_key);
WEFT_DEFINE_BUFFER(weft_cmd_create_qp, CREATE_QP, weft_create_qp);
WEFT_DEFINE_QUEUE(weft_cmd_create_eq, CREATE_EQ, weft_create_eq);
WEFT_DEFINE_QUEUE(weft_cmd_create_cq, CREATE_CQ, weft_create_cq);
WEFT_DEFINE_QUEUE(weft_cmd_create_srq, CREATE_SRQ, weft_create_srq);

#endif /* WEFT_COMMANDS_H */
