// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* PortInfo, and Mellanox's extension of it. */
#include "sma.h"

#define SMA_MODIFIER_PORT GENMASK(29, 0)
#define SMA_MODIFIER_EXT_SPEEDS BIT(31)

/* Where PortInfo's speed fields lie within enum iba_speed. */
#define SMA_SPEEDS GENMASK(2, 0)
#define SMA_EXT_SPEEDS GENMASK(7, 4)
#define SMA_EXT2_XDR 1

#define SMA_ALL_WIDTHS 0xff
#define SMA_ALL_SPEEDS 0x0f
#define SMA_NO_EXT_SPEEDS 0x1e
#define SMA_ALL_EXT_SPEEDS 0x1f

#define SMA_RESP_TIME 16

struct sma_port {
	struct iba_port_status status;
	struct iba_port_config config;
	struct agent_port *end; /* NULL for a switch's external port */
	u8 number;
};

static int sma_open_port(struct agent_call *call, struct sma_port *port)
{
	int number = agent_named_port(call, FIELD_GET(SMA_MODIFIER_PORT,
						      call->modifier));
	struct agent_node *node = call->node;

	if (number < 0)
		return number;

	port->number = number;
	port->end = NULL;
	if (agent_end_port(node, number) == number) {
		/* Each port of a CA may be in another subnet, with its key. */
		if (number != call->port && !sma_check_mkey(call, number))
			return AGENT_NO_REPLY;
		port->end = agent_port(node, number);
	}
	return node->ops->get_port(node, number, &port->status, &port->config);
}

static u8 sma_nibbles(u8 high, u8 low)
{
	return FIELD_PREP(IBA_HIGH_NIBBLE, high) |
	       FIELD_PREP(IBA_LOW_NIBBLE, low);
}

static u8 sma_ext2(u16 speeds)
{
	return speeds & IBA_SPEED_XDR ? SMA_EXT2_XDR : 0;
}

/* A field that cannot express the active speed shows its own fastest. */
static void sma_put_speeds(struct iba_port_info *info,
			   const struct sma_port *port)
{
	u16 supported = port->status.speeds_supported;
	u16 enabled = port->config.speeds_enabled & supported;
	u16 speed = port->status.speed ? port->status.speed : IBA_SPEED_SDR;
	u16 basic = min_t(u16, speed, IBA_SPEED_QDR);
	u16 ext = min_t(u16, speed, IBA_SPEED_NDR);

	info->speeds_state = sma_nibbles(FIELD_GET(SMA_SPEEDS, supported),
					 port->status.state);
	info->speed_enabled =
		sma_nibbles(basic, FIELD_GET(SMA_SPEEDS, enabled));
	info->ext_speed_supported =
		sma_nibbles(FIELD_GET(SMA_EXT_SPEEDS, ext),
			    FIELD_GET(SMA_EXT_SPEEDS, supported));
	info->ext_enabled = FIELD_GET(SMA_EXT_SPEEDS, enabled);
	info->speeds_ext2 =
		FIELD_PREP(IBA_PORT_EXT2_ACTIVE, sma_ext2(speed)) |
		FIELD_PREP(IBA_PORT_EXT2_SUPPORTED, sma_ext2(supported)) |
		FIELD_PREP(IBA_PORT_EXT2_ENABLED, sma_ext2(enabled));
}

static void sma_put_link(struct iba_port_info *info,
			 const struct sma_port *port)
{
	const struct iba_port_status *status = &port->status;
	const struct iba_port_config *config = &port->config;

	sma_put_speeds(info, port);
	info->widths_enabled = config->widths_enabled &
			       status->widths_supported;
	info->widths_supported = status->widths_supported;
	info->width_active = status->width ? status->width : IBA_WIDTH_1X;
	info->phys_default =
		sma_nibbles(status->phys_state, config->link_down_default);
	info->mtu_sm_sl = sma_nibbles(config->neighbor_mtu, config->sm_sl);
	info->vl_cap_init = sma_nibbles(status->vl_cap, 0);
	info->vl_high_limit = config->vl_high_limit;
	info->vl_arb_high_cap = status->vl_arb_cap;
	info->vl_arb_low_cap = status->vl_arb_cap;
	info->reply_mtu_cap = status->mtu_cap;
	info->stall_hoq =
		FIELD_PREP(IBA_PORT_VL_STALL, config->vl_stall_count) |
		FIELD_PREP(IBA_PORT_HOQ_LIFE, config->hoq_life);
	info->vls_enforce =
		sma_nibbles(config->operational_vls, config->enforce);
	info->phy_overrun =
		sma_nibbles(config->phy_error_limit, config->overrun_limit);
}

static void sma_put_end_port(const struct agent_call *call,
			     struct iba_port_info *info,
			     const struct sma_port *port)
{
	const struct iba_port_config *config = &port->config;
	const struct agent_key *mkey = &port->end->mkey;

	if (!call->hide_key)
		info->mkey = cpu_to_be64(mkey->value);
	info->gid_prefix = cpu_to_be64(config->gid_prefix);
	info->lid = cpu_to_be16(config->lid);
	info->sm_lid = cpu_to_be16(config->sm_lid);
	info->cap_mask =
		cpu_to_be32(agent_capabilities(call->node, port->number));
	info->mkey_lease = cpu_to_be16(mkey->lease);
	info->protect_lmc =
		FIELD_PREP(IBA_PORT_MKEY_PROTECT, mkey->protection) |
		FIELD_PREP(IBA_PORT_LMC, config->lmc);
	info->mkey_violations = cpu_to_be16(mkey->violations);
	info->pkey_violations = cpu_to_be16(port->end->pkey_violations);
	info->qkey_violations = cpu_to_be16(port->end->qkey_violations);
	info->guid_cap = call->node->guid_entries;
	/* A Set has already put the echo of ClientReregister here. */
	info->reregister_timeout |= config->subnet_timeout;
	info->resp_time = SMA_RESP_TIME;
	info->cap_mask2 = cpu_to_be16(AGENT_CAPABILITIES2);
}

int sma_get_port_info(struct agent_call *call)
{
	struct iba_port_info *info = call->out;
	struct sma_port port;
	int result;

	result = sma_open_port(call, &port);
	if (result)
		return result;

	info->local_port = agent_public_port(call->request->port);
	sma_put_link(info, &port);
	if (port.end)
		sma_put_end_port(call, info, &port);
	return 0;
}

/* Replaces the bits of @group in @speeds, unless the port lacks one. */
static bool sma_enable(u16 *speeds, u16 supported, u16 group, u16 wanted)
{
	if (wanted & ~(supported & group))
		return false;
	*speeds = (*speeds & ~group) | wanted;
	return true;
}

static bool sma_take_speeds(const struct agent_call *call,
			    struct sma_port *port)
{
	const struct iba_port_info *info = call->in;
	u16 basic = FIELD_GET(IBA_LOW_NIBBLE, info->speed_enabled);
	u16 ext = FIELD_GET(IBA_PORT_EXT_ENABLED, info->ext_enabled);
	u16 ext2 = FIELD_GET(IBA_PORT_EXT2_ENABLED, info->speeds_ext2);
	u16 supported = port->status.speeds_supported;
	u16 *speeds = &port->config.speeds_enabled;

	if (basic == SMA_ALL_SPEEDS)
		basic = supported & SMA_SPEEDS;
	if (basic && !sma_enable(speeds, supported, SMA_SPEEDS, basic))
		return false;

	if (!(call->modifier & SMA_MODIFIER_EXT_SPEEDS))
		return true;
	if (!ext)
		return ext2 != SMA_EXT2_XDR ||
		       sma_enable(speeds, supported, IBA_SPEED_XDR,
				  IBA_SPEED_XDR);
	if (ext == SMA_ALL_EXT_SPEEDS)
		ext = supported & SMA_EXT_SPEEDS;
	else if (ext == SMA_NO_EXT_SPEEDS)
		ext = 0;
	else
		ext *= IBA_SPEED_FDR;
	if (ext & ~SMA_EXT_SPEEDS)
		return false;

	/* XDR follows NDR, so that tools which predate it can slow a link. */
	if (ext & IBA_SPEED_NDR)
		ext |= supported & IBA_SPEED_XDR;
	return sma_enable(speeds, supported, SMA_EXT_SPEEDS | IBA_SPEED_XDR,
			  ext);
}

/* For a field in which 0 means "no change". */
static bool sma_take(u8 *field, u8 value, u8 limit)
{
	if (value)
		*field = value;
	return value <= limit;
}

static bool sma_take_link(const struct agent_call *call, struct sma_port *port)
{
	const struct iba_port_status *status = &port->status;
	struct iba_port_config *config = &port->config;
	const struct iba_port_info *info = call->in;
	u8 widths = info->widths_enabled;

	if (widths == SMA_ALL_WIDTHS)
		widths = status->widths_supported;
	if (widths & ~status->widths_supported)
		return false;
	if (widths)
		config->widths_enabled = widths;

	config->vl_high_limit = info->vl_high_limit;
	config->vl_stall_count = FIELD_GET(IBA_PORT_VL_STALL, info->stall_hoq);
	config->hoq_life = FIELD_GET(IBA_PORT_HOQ_LIFE, info->stall_hoq);
	config->phy_error_limit = FIELD_GET(IBA_HIGH_NIBBLE, info->phy_overrun);
	config->overrun_limit = FIELD_GET(IBA_LOW_NIBBLE, info->phy_overrun);
	if (!port->end && sma_switch_caps(call->node).pkey_entries)
		config->enforce = info->vls_enforce &
				  (IBA_ENFORCE_PKEY_IN | IBA_ENFORCE_PKEY_OUT);

	return sma_take_speeds(call, port) &&
	       sma_take(&config->link_down_default,
			FIELD_GET(IBA_LOW_NIBBLE, info->phys_default),
			IBA_PHYS_POLLING) &&
	       sma_take(&config->neighbor_mtu,
			FIELD_GET(IBA_HIGH_NIBBLE, info->mtu_sm_sl),
			status->mtu_cap) &&
	       sma_take(&config->operational_vls,
			FIELD_GET(IBA_HIGH_NIBBLE, info->vls_enforce),
			status->vl_cap);
}

static bool sma_take_addresses(const struct iba_port_info *info,
			       struct iba_port_config *config, bool with_lmc)
{
	config->gid_prefix = be64_to_cpu(info->gid_prefix);
	config->lid = be16_to_cpu(info->lid);
	config->sm_lid = be16_to_cpu(info->sm_lid);
	config->sm_sl = FIELD_GET(IBA_LOW_NIBBLE, info->mtu_sm_sl);
	config->subnet_timeout =
		FIELD_GET(IBA_PORT_SUBNET_TIMEOUT, info->reregister_timeout);
	if (with_lmc)
		config->lmc = FIELD_GET(IBA_PORT_LMC, info->protect_lmc);

	return config->lid < IBA_LID_MULTICAST_BASE &&
	       config->sm_lid < IBA_LID_MULTICAST_BASE;
}

static void sma_set_end_port(struct agent_call *call, struct sma_port *port)
{
	const struct iba_port_info *info = call->in;
	struct iba_port_info *reply = call->out;
	struct agent_node *node = call->node;
	struct agent_port *end = port->end;

	agent_key_set(&end->mkey, be64_to_cpu(info->mkey),
		      FIELD_GET(IBA_PORT_MKEY_PROTECT, info->protect_lmc),
		      be16_to_cpu(info->mkey_lease));
	if (!info->mkey_violations)
		end->mkey.violations = 0;
	if (!info->pkey_violations)
		end->pkey_violations = 0;
	if (!info->qkey_violations)
		end->qkey_violations = 0;

	if (info->reregister_timeout & IBA_PORT_REREGISTER &&
	    !agent_is_switch(node)) {
		reply->reregister_timeout = IBA_PORT_REREGISTER;
		if (node->ops->reregister)
			node->ops->reregister(node, port->number);
	}
	agent_review_traps(node, port->number);
}

static bool sma_states_allowed(const struct sma_port *port, u8 state, u8 phys)
{
	if (!iba_port_state_allowed(port->status.state, state))
		return false;

	/* A switch's port 0 has no physical link. */
	return !phys || (port->number && phys <= IBA_PHYS_DISABLED &&
			 state <= IBA_PORT_DOWN);
}

/* One bad field refuses the whole Set: nothing changes. */
int sma_set_port_info(struct agent_call *call)
{
	const struct iba_port_info *info = call->in;
	u8 state = FIELD_GET(IBA_LOW_NIBBLE, info->speeds_state);
	u8 phys = FIELD_GET(IBA_HIGH_NIBBLE, info->phys_default);
	struct agent_node *node = call->node;
	struct sma_port port;
	bool has_link;
	int result;

	result = sma_open_port(call, &port);
	if (result)
		return result;

	/* A base port 0 is always Active, and has only its addresses. */
	has_link = port.number || sma_switch_caps(node).enhanced_port0;
	if (has_link && (!sma_states_allowed(&port, state, phys) ||
			 !sma_take_link(call, &port)))
		return IBA_STATUS_BAD_VALUE;
	if (port.end && !sma_take_addresses(info, &port.config, has_link))
		return IBA_STATUS_BAD_VALUE;

	result = node->ops->set_port(node, port.number, &port.config);
	if (result)
		return result;
	if (port.end)
		sma_set_end_port(call, &port);
	if (has_link && (state || phys))
		result = node->ops->set_state(node, port.number, state, phys);
	return result;
}

static u8 sma_fdr10(u16 speeds)
{
	return speeds & IBA_SPEED_FDR10 ? IBA_MLNX_SPEED_FDR10 : 0;
}

int sma_get_mlnx_port_info(struct agent_call *call)
{
	struct iba_mlnx_port_info *info = call->out;
	struct sma_port port;
	int result;

	result = sma_open_port(call, &port);
	if (result)
		return result;

	info->speeds_supported = sma_fdr10(port.status.speeds_supported);
	info->speeds_enabled = sma_fdr10(port.config.speeds_enabled &
					 port.status.speeds_supported);
	info->speed_active = sma_fdr10(port.status.speed);
	return 0;
}

int sma_set_mlnx_port_info(struct agent_call *call)
{
	const struct iba_mlnx_port_info *info = call->in;
	bool fdr10 = info->speeds_enabled & IBA_MLNX_SPEED_FDR10;
	struct sma_port port;
	int result;

	result = sma_open_port(call, &port);
	if (result)
		return result;

	if (!sma_enable(&port.config.speeds_enabled,
			port.status.speeds_supported, IBA_SPEED_FDR10,
			fdr10 ? IBA_SPEED_FDR10 : 0))
		return IBA_STATUS_BAD_VALUE;
	return call->node->ops->set_port(call->node, port.number, &port.config);
}
