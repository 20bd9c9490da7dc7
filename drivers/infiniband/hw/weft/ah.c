// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Address handles: an address vector, which each send copies. */

#include "verbs.h"

#define PATH_BITS_MASK 0x7f

/* The core has checked the port and the GID index. */
int weft_av_from_attr(struct weft_av *av, const struct rdma_ah_attr *attr)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(attr);

	if (attr->type != RDMA_AH_ATTR_TYPE_IB ||
	    rdma_ah_get_sl(attr) > WEFT_MAX_SL)
		return -EINVAL;

	*av = (struct weft_av){
		.dlid = cpu_to_le16(rdma_ah_get_dlid(attr)),
		.sl = rdma_ah_get_sl(attr),
		.path_bits = rdma_ah_get_path_bits(attr) & PATH_BITS_MASK,
		.port = rdma_ah_get_port_num(attr),
		.static_rate = rdma_ah_get_static_rate(attr),
	};
	if (rdma_ah_get_ah_flags(attr) & IB_AH_GRH) {
		av->flags = WEFT_AV_GLOBAL;
		av->sgid_index = grh->sgid_index;
		av->hop_limit = grh->hop_limit;
		av->traffic_class = grh->traffic_class;
		av->flow_label =
			cpu_to_le32(grh->flow_label & IB_GRH_FLOWLABEL_MASK);
		memcpy(av->dgid, grh->dgid.raw, sizeof(av->dgid));
	}
	return 0;
}

void weft_av_to_attr(struct rdma_ah_attr *attr, const struct weft_av *av)
{
	memset(attr, 0, sizeof(*attr));
	attr->type = RDMA_AH_ATTR_TYPE_IB;
	rdma_ah_set_dlid(attr, le16_to_cpu(av->dlid));
	rdma_ah_set_sl(attr, av->sl);
	rdma_ah_set_path_bits(attr, av->path_bits);
	rdma_ah_set_port_num(attr, av->port);
	rdma_ah_set_static_rate(attr, av->static_rate);
	if (av->flags & WEFT_AV_GLOBAL) {
		rdma_ah_set_grh(attr, NULL, le32_to_cpu(av->flow_label),
				av->sgid_index, av->hop_limit,
				av->traffic_class);
		memcpy(attr->grh.dgid.raw, av->dgid, sizeof(av->dgid));
	}
}

static int weft_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init,
			  struct ib_udata *udata)
{
	return weft_udata_end(udata, 0) ?:
		       weft_av_from_attr(&to_weft_ah(ibah)->av, init->ah_attr);
}

static int weft_query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr)
{
	weft_av_to_attr(attr, &to_weft_ah(ibah)->av);
	return 0;
}

static int weft_destroy_ah(struct ib_ah *ibah, u32 flags)
{
	return 0;
}

const struct ib_device_ops weft_ah_ops = {
	.create_ah = weft_create_ah,
	.create_user_ah = weft_create_ah,
	.destroy_ah = weft_destroy_ah,
	.query_ah = weft_query_ah,

	INIT_RDMA_OBJ_SIZE(ib_ah, weft_ah, ibah),
};
