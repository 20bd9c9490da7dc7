// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What the card can do, and its registration with the RDMA core. */

#include <linux/sysfs.h>

#include "verbs.h"

/* Numbers have 24 bits on the wire, and in keys and doorbells. */
#define NUMBER_LIMIT 0xffffff
/* Domains cost the card nothing, but the kernel some memory. */
#define DOMAIN_LIMIT (1U << 20)
/* So that a buffer's offsets fit 32 bits. */
#define MAX_LOG_QUEUE_DEPTH 20
#define MAX_LOG_CQ_DEPTH 24
#define MAX_FAST_EXTENTS (16 * WEFT_BLOCK_EXTENTS)

static bool weft_init_table(struct weft_dev *dev, struct weft_table *table,
			    enum weft_resource resource, u32 first,
			    __le32 reported)
{
	u32 limit = min_t(u32, le32_to_cpu(reported), NUMBER_LIMIT);

	weft_table_init(table, resource, first, limit);
	dev->budget.totals[resource] = limit;
	return limit > first;
}

static void weft_budget_spent(const struct weft_account *payer,
			      enum weft_resource resource, u32 share)
{
	weft_refuse(container_of(payer->budget, struct weft_dev, budget),
		    "a verb", -ENOMEM, BUDGET_SPENT, resource, payer->eighths,
		    share);
}

static bool weft_init_tables(struct weft_dev *dev,
			     const struct weft_card_info *info)
{
	u32 *totals = dev->budget.totals;

	weft_budget_init(&dev->budget);
	dev->budget.spent = weft_budget_spent;
	totals[WEFT_RES_MEMBERSHIPS] =
		min_t(u32, NUMBER_LIMIT, le32_to_cpu(info->max_mcast_groups));
	if (weft_init_table(dev, &dev->dms, WEFT_RES_DMS, 0, info->dm_limit))
		totals[WEFT_RES_DM_BYTES] = le32_to_cpu(info->dm_size);

	return weft_init_table(dev, &dev->domains, WEFT_RES_DOMAINS, 1,
			       cpu_to_le32(DOMAIN_LIMIT)) &&
	       weft_init_table(dev, &dev->contexts, WEFT_RES_CONTEXTS,
			       WEFT_DRIVER_CONTEXT + 1, info->context_limit) &&
	       weft_init_table(dev, &dev->keys, WEFT_RES_KEYS,
			       WEFT_FIRST_KEY_INDEX, info->key_limit) &&
	       weft_init_table(dev, &dev->cqs, WEFT_RES_CQS, 1,
			       info->cq_limit) &&
	       weft_init_table(dev, &dev->srqs, WEFT_RES_SRQS, 1,
			       info->srq_limit) &&
	       weft_init_table(dev, &dev->qps, WEFT_RES_QPS, WEFT_FIRST_QP,
			       info->qp_limit) &&
	       weft_init_table(dev, &dev->eecs, WEFT_RES_EECS, 1,
			       info->eec_limit);
}

int weft_query_card(struct weft_dev *dev)
{
	struct weft_card_info info;
	int err;

	err = weft_cmd_query_card(dev, 0, &info);
	if (err)
		return err;
	if (!info.nr_ports || info.nr_eqs < 2 || !weft_init_tables(dev, &info))
		return dev_err_probe(&dev->pdev->dev, -EPROTO,
				     "card reports impossible limits\n");

	dev->caps = (struct weft_caps){
		.fw_major = le32_to_cpu(info.firmware_version) >> 16,
		.fw_minor = le32_to_cpu(info.firmware_version) >> 8,
		.fw_patch = le32_to_cpu(info.firmware_version),
		.max_mcast_qps = min_t(u32, NUMBER_LIMIT,
				       le32_to_cpu(info.max_mcast_qps)),
		.max_fast_extents = min_t(u32, MAX_FAST_EXTENTS,
					  le32_to_cpu(info.max_fast_extents)),
		.nr_ports = info.nr_ports,
		.nr_eqs = info.nr_eqs,
		.max_rd_atomic = info.max_rd_atomic,
		.ack_delay = min_t(u8, info.ack_delay, 31),
		.log_max_queue_depth = min_t(u8, info.log_max_queue_depth,
					     MAX_LOG_QUEUE_DEPTH),
		.log_max_cq_depth =
			min_t(u8, info.log_max_cq_depth, MAX_LOG_CQ_DEPTH),
	};
	dev->ibdev.phys_port_cnt = info.nr_ports;
	dev->ibdev.node_type = RDMA_NODE_IB_CA;
	return 0;
}

/* The numbers of objects are what one context can have. */
static void weft_query_limits(struct weft_dev *dev, struct ib_device_attr *attr)
{
	const struct weft_budget *budget = &dev->budget;
	const struct weft_caps *caps = &dev->caps;

	attr->max_pd = weft_context_share(budget, WEFT_RES_DOMAINS);
	attr->max_rdd = attr->max_pd;
	attr->max_ah = INT_MAX;
	attr->max_mr = weft_context_share(budget, WEFT_RES_KEYS);
	attr->max_mw = attr->max_mr;
	attr->max_mr_size = (u64)WEFT_MAX_EXTENTS * PAGE_SIZE;
	attr->page_size_cap = GENMASK_ULL(31, ilog2(WEFT_PAGE_SIZE));
	attr->max_fast_reg_page_list_len = caps->max_fast_extents;
	attr->max_dm_size = weft_context_share(budget, WEFT_RES_DM_BYTES);

	attr->max_cq = weft_context_share(budget, WEFT_RES_CQS);
	attr->max_cqe = 1 << caps->log_max_cq_depth;
	attr->cq_caps.max_cq_moderation_count = U16_MAX;
	attr->cq_caps.max_cq_moderation_period = U16_MAX;

	attr->max_qp = weft_context_share(budget, WEFT_RES_QPS);
	attr->max_qp_wr = 1 << caps->log_max_queue_depth;
	attr->max_send_sge = WEFT_MAX_SGE;
	attr->max_recv_sge = WEFT_MAX_SGE;
	attr->max_sge_rd = WEFT_MAX_SGE;
	attr->max_srq = weft_context_share(budget, WEFT_RES_SRQS);
	attr->max_srq_wr = attr->max_qp_wr;
	attr->max_srq_sge = WEFT_MAX_SGE;
	attr->max_ee = weft_context_share(budget, WEFT_RES_EECS);

	attr->max_qp_rd_atom = caps->max_rd_atomic;
	attr->max_qp_init_rd_atom = caps->max_rd_atomic;
	attr->max_ee_rd_atom = caps->max_rd_atomic;
	attr->max_ee_init_rd_atom = caps->max_rd_atomic;
	attr->max_res_rd_atom =
		min_t(u64, INT_MAX, (u64)caps->max_rd_atomic * attr->max_qp);

	attr->max_mcast_grp = weft_context_share(budget, WEFT_RES_MEMBERSHIPS);
	attr->max_mcast_qp_attach = caps->max_mcast_qps;
	attr->max_total_mcast_qp_attach = attr->max_mcast_grp;
}

static int weft_query_device(struct ib_device *ibdev,
			     struct ib_device_attr *attr,
			     struct ib_udata *udata)
{
	struct weft_dev *dev = to_weft_dev(ibdev);
	int err = weft_udata_end(udata, 0);

	if (err)
		return err;

	memset(attr, 0, sizeof(*attr));
	attr->fw_ver = (u64)dev->caps.fw_major << 32 |
		       dev->caps.fw_minor << 16 | dev->caps.fw_patch;
	attr->device_cap_flags =
		IB_DEVICE_AUTO_PATH_MIG | IB_DEVICE_CHANGE_PHY_PORT |
		IB_DEVICE_CURR_QP_STATE_MOD | IB_DEVICE_RC_RNR_NAK_GEN |
		IB_DEVICE_SRQ_RESIZE | IB_DEVICE_MEM_WINDOW |
		IB_DEVICE_MEM_WINDOW_TYPE_2B | IB_DEVICE_XRC |
		IB_DEVICE_MEM_MGT_EXTENSIONS;
	attr->kernel_cap_flags = IBK_LOCAL_DMA_LKEY | IBK_SG_GAPS_REG |
				 IBK_BLOCK_MULTICAST_LOOPBACK;
	attr->atomic_cap = IB_ATOMIC_HCA;
	attr->local_ca_ack_delay = dev->caps.ack_delay;
	attr->timestamp_mask = U64_MAX;
	attr->hca_core_clock = NSEC_PER_SEC / 1000; /* in kHz */
	weft_query_limits(dev, attr);
	weft_ports_query_device(dev, attr);
	return 0;
}

static void weft_get_dev_fw_str(struct ib_device *ibdev, char *str)
{
	const struct weft_caps *caps = &to_weft_dev(ibdev)->caps;

	snprintf(str, IB_FW_VERSION_NAME_MAX, "%u.%u.%u", caps->fw_major,
		 caps->fw_minor, caps->fw_patch);
}

static struct weft_dev *weft_sysfs_to_dev(struct device *device)
{
	return rdma_device_to_drv_device(device, struct weft_dev, ibdev);
}

static ssize_t hca_type_show(struct device *device,
			     struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "Weft\n");
}
static DEVICE_ATTR_RO(hca_type);

static ssize_t hw_rev_show(struct device *device, struct device_attribute *attr,
			   char *buf)
{
	return sysfs_emit(buf, "%x\n",
			  weft_sysfs_to_dev(device)->pdev->revision);
}
static DEVICE_ATTR_RO(hw_rev);

static ssize_t board_id_show(struct device *device,
			     struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "WEFT_%uP\n",
			  weft_sysfs_to_dev(device)->caps.nr_ports);
}
static DEVICE_ATTR_RO(board_id);

static struct attribute *weft_attrs[] = {
	&dev_attr_hca_type.attr,
	&dev_attr_hw_rev.attr,
	&dev_attr_board_id.attr,
	NULL,
};

static const struct attribute_group weft_attr_group = {
	.attrs = weft_attrs,
};

static const struct ib_device_ops weft_device_ops = {
	.owner = THIS_MODULE,
	/* No ID is assigned; the provider goes by the PCI IDs. */
	.driver_id = RDMA_DRIVER_UNKNOWN,
	.uverbs_abi_ver = WEFT_UVERBS_ABI_VERSION,

	.device_group = &weft_attr_group,
	.get_dev_fw_str = weft_get_dev_fw_str,
	.query_device = weft_query_device,
};

static const struct ib_device_ops *const weft_ops[] = {
	&weft_device_ops,   &weft_context_ops,	&weft_pd_ops,	&weft_ah_ops,
	&weft_mr_ops,	    &weft_cq_ops,	&weft_poll_ops, &weft_srq_ops,
	&weft_qp_ops,	    &weft_qp_state_ops, &weft_post_ops, &weft_stats_ops,
	&weft_restrack_ops, &weft_dm_ops,
};

static const struct uapi_definition weft_defs[] = {
	UAPI_DEF_CHAIN(weft_context_defs),    UAPI_DEF_CHAIN(weft_dm_defs),
	UAPI_DEF_CHAIN(weft_mr_compare_defs), UAPI_DEF_CHAIN(weft_rd_defs),
	UAPI_DEF_CHAIN(weft_why_defs),	      {},
};

static int weft_client_add(struct ib_device *ibdev)
{
	struct weft_dev *dev = to_weft_dev(ibdev);

	if (ibdev->ops.query_device != weft_query_device)
		return -EOPNOTSUPP;
	dev->ports_err = weft_ports_start(dev);
	if (dev->ports_err)
		ibdev_err(ibdev, "cannot start the agents: %pe\n",
			  ERR_PTR(dev->ports_err));
	return dev->ports_err;
}

static void weft_client_remove(struct ib_device *ibdev, void *data)
{
	weft_ports_stop(to_weft_dev(ibdev));
}

/*
 * The agents send through the MAD layer, which is a client of the core. Moving
 * a device to another network namespace removes all clients and adds them
 * again, so the agents have to come and go as one too.
 */
struct ib_client weft_client = {
	.name = KBUILD_MODNAME,
	.add = weft_client_add,
	.remove = weft_client_remove,
};

int weft_register(struct weft_dev *dev)
{
	struct ib_device *ibdev = &dev->ibdev;
	int err;

	for (unsigned int i = 0; i < ARRAY_SIZE(weft_ops); i++)
		ib_set_device_ops(ibdev, weft_ops[i]);
	ibdev->driver_def = weft_defs;
	ibdev->local_dma_lkey = WEFT_BUS_LKEY;
	ibdev->dev.parent = &dev->pdev->dev;
	err = ib_register_device(ibdev, "weft_%d", &dev->pdev->dev);
	if (err)
		return err;

	/* The core goes on without a client that fails. */
	if (dev->ports_err)
		ib_unregister_device(ibdev);
	return dev->ports_err;
}
