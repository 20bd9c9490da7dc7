// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* An end port: addresses the packets that it sends, and checks the others. */

#include "network/endport.h"

#include "link/crc.h"

#define GID_MULTICAST 0xff /* the first byte */

static __flatten void link_received(struct link_port *link, struct packet *pkt)
{
	net_receive(link->receiver, pkt);
}

void net_init(struct net_port *port, struct link_port *link, u64 guid)
{
	*port = (struct net_port){ .link = link };
	port->guids[0] = cpu_to_be64(guid);
	link->receive = link_received;
	link->receiver = port;
	net_reset(port);
}

void net_reset(struct net_port *port)
{
	port->lid = 0;
	port->path_mask = 0;
	memset(port->sl_to_vl, 0, sizeof(port->sl_to_vl));
	memset(port->guids + 1, 0, sizeof(port->guids) - sizeof(__be64));
	memset(port->pkeys, 0, sizeof(port->pkeys));
	port->pkeys[0] = cpu_to_be16(IBA_PKEY_DEFAULT);
	link_forget_ways(port->link);
}

void net_configure(struct net_port *port, const struct iba_port_config *config)
{
	link_configure(port->link, config);
	port->path_mask = BIT(config->lmc) - 1;
	port->lid = config->lid & ~port->path_mask;
}

static bool is_own_lid(const struct net_port *port, u16 lid)
{
	return (lid ^ port->lid) <= port->path_mask && lid;
}

int net_find_pkey(const struct net_port *port, u16 pkey)
{
	int found = -ENOENT;

	for (int i = 0; i < NET_MAX_PKEYS; i++) {
		if (!iba_pkey_match(net_pkey(port, i), pkey))
			continue;
		if (net_pkey(port, i) & IBA_PKEY_FULL)
			return i;
		if (found < 0)
			found = i;
	}
	return found;
}

int net_find_gid(const struct net_port *port, const union iba_gid *gid)
{
	u64 prefix = be64_to_cpu(gid->prefix);

	/* The link-local prefix holds whatever the subnet's is. */
	if (!gid->guid || (prefix != port->link->config.gid_prefix &&
			   prefix != IBA_GID_PREFIX_DEFAULT))
		return -ENOENT;
	for (int i = 0; i < NET_MAX_GUIDS; i++)
		if (port->guids[i] == gid->guid)
			return i;
	return -ENOENT;
}

/* Returns the bytes from the BTH through the ICRC. */
static inline u32 pad_payload(struct packet *pkt)
{
	u32 len = pkt->payload_len, pad = -len % 4;

	pkt->bth.flags &= ~IBA_BTH_PAD;
	if (pad) {
		pkt->bth.flags |= FIELD_PREP(IBA_BTH_PAD, pad);
		len += pad;
	}
	return sizeof(pkt->bth) + pkt->eth_len + len + IBA_ICRC_LEN;
}

/* @len counts the bytes behind the LRH, through the ICRC. */
static inline void build_lrh(struct packet *pkt, const struct net_path *path,
			     u16 slid, enum iba_lnh next, u32 len)
{
	pkt->words = (sizeof(pkt->lrh) + len) / 4;
	pkt->lrh = (struct iba_lrh){
		.sl_lnh = FIELD_PREP(IBA_LRH_SL, path->sl) | next,
		.dlid = cpu_to_be16(path->dlid),
		.pkt_len = cpu_to_be16(pkt->words),
		.slid = cpu_to_be16(slid),
	};
	pkt->wire = NULL;
	pkt->flood = 0;
	pkt->hops = 0;
	pkt->in_vl = 0;
	pkt->in_port = 0;
	pkt->unusual = path->sl;
}

static void build_grh(const struct net_port *port, const struct net_path *path,
		      struct packet *pkt, u32 len)
{
	pkt->grh = (struct iba_grh){
		.ver_class_flow = cpu_to_be32(
			FIELD_PREP(IBA_GRH_IPVER, IBA_GRH_VERSION) |
			FIELD_PREP(IBA_GRH_TCLASS, path->traffic_class) |
			FIELD_PREP(IBA_GRH_FLOW, path->flow_label)),
		.pay_len = cpu_to_be16(len),
		.next_hdr = IBA_GRH_NEXT_BTH,
		.hop_limit = path->hop_limit,
		.sgid.prefix = cpu_to_be64(port->link->config.gid_prefix),
		.sgid.guid = port->guids[path->sgid_index],
		.dgid = path->dgid,
	};
}

static u16 source_lid(const struct net_port *port, const struct net_path *path)
{
	return port->lid | (path->path_bits & port->path_mask);
}

static inline void forward(struct net_port *port, struct packet *pkt, u8 sl,
			   struct link_port *from)
{
	u8 vl = port->sl_to_vl[sl];

	if (unlikely(vl == IBA_VL_MANAGEMENT))
		link_drop(port->link, DROP_VL_MAPPING, pkt);
	else
		link_send(port->link, pkt, vl, from);
}

void net_forward(struct net_port *port, struct packet *pkt,
		 struct link_port *from)
{
	forward(port, pkt, packet_sl(pkt), from);
}

/* Sends a packet that has its headers, to this port or its link or both. */
static noinline void dispatch(struct net_port *port, struct packet *pkt)
{
	bool own = is_own_lid(port, packet_dlid(pkt));
	bool multicast = iba_lid_is_multicast(packet_dlid(pkt));

	pkt->unusual |= multicast;
	if (own || multicast)
		net_receive(port, pkt);
	if (!own)
		net_forward(port, pkt, NULL);
}

static noinline void send_global(struct net_port *port,
				 const struct net_path *path,
				 struct packet *pkt)
{
	u32 len = pad_payload(pkt);

	build_grh(port, path, pkt, len);
	build_lrh(pkt, path, source_lid(port, path), IBA_LNH_GLOBAL,
		  sizeof(pkt->grh) + len);
	dispatch(port, pkt);
}

static inline void send_with(struct net_port *port, const struct net_path *path,
			     struct packet *pkt, u8 unusual)
{
	u16 dlid = path->dlid;
	u8 sl = path->sl;

	if (unlikely(path->global)) {
		send_global(port, path, pkt);
		return;
	}
	build_lrh(pkt, path, source_lid(port, path), IBA_LNH_LOCAL,
		  pad_payload(pkt));
	if (unlikely(dlid >= IBA_LID_MULTICAST_BASE) ||
	    unlikely((dlid ^ port->lid) <= port->path_mask)) {
		dispatch(port, pkt);
		return;
	}
	pkt->unusual |= unusual;
	forward(port, pkt, sl, NULL);
}

void net_send(struct net_port *port, const struct net_path *path,
	      struct packet *pkt)
{
	send_with(port, path, pkt, 0);
}

void net_send_scout(struct net_port *port, const struct net_path *path,
		    struct packet *pkt)
{
	send_with(port, path, pkt, pkt->way ? PACKET_SCOUTS : 0);
}

void net_build_smp(const struct net_port *port, const struct net_path *path,
		   struct packet *pkt)
{
	u16 slid = path->dlid == IBA_LID_PERMISSIVE ? IBA_LID_PERMISSIVE :
						      source_lid(port, path);

	build_lrh(pkt, path, slid, IBA_LNH_LOCAL, pad_payload(pkt));
	packet_set_vl(pkt, IBA_VL_MANAGEMENT);
}

void net_send_smp(struct net_port *port, const struct net_path *path,
		  struct packet *pkt)
{
	net_build_smp(port, path, pkt);
	if (is_own_lid(port, path->dlid))
		net_receive(port, pkt);
	else
		link_send(port->link, pkt, IBA_VL_MANAGEMENT, NULL);
}

static bool grh_is_valid(const struct packet *pkt)
{
	u32 first = be32_to_cpu(pkt->grh.ver_class_flow);

	return FIELD_GET(IBA_GRH_IPVER, first) == IBA_GRH_VERSION &&
	       pkt->grh.next_hdr == IBA_GRH_NEXT_BTH;
}

static noinline void receive_global(struct net_port *port, struct packet *pkt)
{
	if (!grh_is_valid(pkt))
		link_drop(port->link, DROP_MALFORMED, pkt);
	else if (pkt->grh.dgid.raw[0] == GID_MULTICAST ||
		 net_find_gid(port, &pkt->grh.dgid) >= 0)
		port->ops->receive(port, pkt);
	else if (port->route && is_own_lid(port, packet_dlid(pkt)))
		port->route(port, pkt);
	else
		link_drop(port->link, DROP_WRONG_GID, pkt);
}

static bool is_shared_lid(const struct packet *pkt)
{
	return packet_is_smp(pkt) ? packet_dlid(pkt) == IBA_LID_PERMISSIVE :
				    iba_lid_is_multicast(packet_dlid(pkt));
}

static void receive_intact(struct net_port *port, struct packet *pkt)
{
	if (unlikely(!is_own_lid(port, packet_dlid(pkt))) &&
	    !is_shared_lid(pkt))
		link_drop(port->link, DROP_WRONG_LID, pkt);
	else if (unlikely(packet_is_smp(pkt) || !packet_dest_qp(pkt)) &&
		 packet_is_smp(pkt) != !packet_dest_qp(pkt))
		link_drop(port->link, DROP_BAD_VL, pkt);
	else if (unlikely(packet_has_grh(pkt)))
		receive_global(port, pkt);
	else
		port->ops->receive(port, pkt);
}

static noinline void check_icrc(struct net_port *port, struct packet *pkt)
{
	if (crc_icrc_ok(pkt->wire, packet_wire_len(pkt)))
		receive_intact(port, pkt);
	else
		link_drop(port->link, DROP_BAD_ICRC, pkt);
}

void net_receive(struct net_port *port, struct packet *pkt)
{
	if (unlikely(pkt->wire))
		check_icrc(port, pkt);
	else
		receive_intact(port, pkt);
}

void net_reply_path(const struct net_port *port, const struct packet *pkt,
		    struct net_path *path)
{
	u32 first;

	*path = (struct net_path){
		.dlid = packet_slid(pkt),
		.sl = packet_sl(pkt),
		.path_bits = net_path_bits(port, pkt),
		.global = packet_has_grh(pkt),
	};
	if (!path->global)
		return;

	first = be32_to_cpu(pkt->grh.ver_class_flow);
	path->sgid_index = max(net_find_gid(port, &pkt->grh.dgid), 0);
	path->hop_limit = U8_MAX;
	path->traffic_class = FIELD_GET(IBA_GRH_TCLASS, first);
	path->flow_label = FIELD_GET(IBA_GRH_FLOW, first);
	path->dgid = pkt->grh.sgid;
}

void net_bad_pkey(struct net_port *port, const struct packet *pkt)
{
	link_drop(port->link, DROP_BAD_PKEY, pkt);
	port->link->event(port->link, LINK_EVENT_BAD_PKEY, pkt);
}

void net_bad_qkey(struct net_port *port, const struct packet *pkt)
{
	link_drop(port->link, DROP_BAD_QKEY, pkt);
	port->link->event(port->link, LINK_EVENT_BAD_QKEY, pkt);
}
