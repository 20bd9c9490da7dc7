// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The life of the ports and their agents, and what the card tells them. */
#include <linux/jiffies.h>
#include <linux/ktime.h>

#include "agents/optional.h"
#include "port.h"

static void weft_run_agents(struct work_struct *work)
{
	struct weft_ports *ports =
		container_of(work, struct weft_ports, agent_work.work);
	u64 next;
	u64 now;

	guard(mutex)(&ports->lock);
	if (!ports->started)
		return;

	now = ktime_get_ns();
	next = agent_run(&ports->node, now);
	if (next != AGENT_NEVER)
		queue_delayed_work(system_unbound_wq, &ports->agent_work,
				   nsecs_to_jiffies(max(next, now) - now) + 1);
}

static bool weft_table_fits(unsigned int entries, unsigned int per_block,
			    unsigned int limit)
{
	return entries && entries <= limit && !(entries % per_block);
}

static int weft_identify(struct weft_dev *dev, struct agent_node *node)
{
	struct weft_node_info info;
	int err;

	err = weft_cmd_query_node(dev, 0, &info);
	if (err)
		return err;

	*node = (struct agent_node){
		.ops = &weft_agent_ops,
		.guid = le64_to_cpu(info.guid),
		.system_guid = le64_to_cpu(info.name.system_guid),
		.vendor_id = le32_to_cpu(info.vendor_id),
		.revision = le32_to_cpu(info.revision),
		.capabilities = IBA_CAP_AUTO_MIGRATION,
		.device_id = le16_to_cpu(info.device_id),
		.pkey_entries = le16_to_cpu(info.pkey_entries),
		.guid_entries = info.guid_entries,
		.type = IBA_NODE_CA,
		.nr_ports = dev->caps.nr_ports,
		.agents = info.agents,
		.hosted = true,
		.silenced = info.silenced,
	};
	/* A card that was given no other identity goes by its PCI function's. */
	node->vendor_id = node->vendor_id ?: dev->pdev->vendor;
	node->device_id = node->device_id ?: dev->pdev->device;
	node->revision = node->revision ?: dev->pdev->revision;
	memcpy(node->description, info.name.description,
	       sizeof(node->description));

	if (!weft_table_fits(node->pkey_entries, IBA_PKEYS_PER_BLOCK,
			     WEFT_MAX_PKEYS) ||
	    !weft_table_fits(node->guid_entries, IBA_GUIDS_PER_BLOCK,
			     WEFT_MAX_GUIDS)) {
		dev_err(&dev->pdev->dev,
			"unsupported tables: %u P_Keys and %u GUIDs\n",
			node->pkey_entries, node->guid_entries);
		return -EPROTO;
	}
	return 0;
}

/* Loads the modules of the optional agents that the card asks for. */
static void weft_get_agents(struct weft_dev *dev, struct agent_node *node)
{
	const struct agent_class **classes = node->optional;

	if (node->agents & BIT(IBA_AGENT_DM))
		classes[IBA_AGENT_DM] = symbol_request(weft_agent_devmgt);
	if (node->agents & BIT(IBA_AGENT_SNMP))
		classes[IBA_AGENT_SNMP] = symbol_request(weft_agent_snmp);
	if (node->agents & BIT(IBA_AGENT_VENDOR))
		classes[IBA_AGENT_VENDOR] = symbol_request(weft_agent_vendor);
	if (node->agents & BIT(IBA_AGENT_APP))
		classes[IBA_AGENT_APP] = symbol_request(weft_agent_label);

	for (unsigned int i = 0; i < IBA_NR_AGENTS; i++)
		if (node->agents & BIT(i) && !agent_class_of(node, i))
			dev_warn(&dev->pdev->dev,
				 "an optional agent cannot run without %s\n",
				 i == IBA_AGENT_APP ? "ib_weft_label" :
						      "ib_weft_agents");
}

static void weft_put_agents(struct agent_node *node)
{
	if (node->optional[IBA_AGENT_DM])
		symbol_put(weft_agent_devmgt);
	if (node->optional[IBA_AGENT_SNMP])
		symbol_put(weft_agent_snmp);
	if (node->optional[IBA_AGENT_VENDOR])
		symbol_put(weft_agent_vendor);
	if (node->optional[IBA_AGENT_APP])
		symbol_put(weft_agent_label);
}

static int weft_load_ports(struct weft_ports *ports)
{
	int err = 0;

	for (u32 number = 1; number <= ports->node.nr_ports && !err; number++)
		err = weft_port_load(ports, number);
	return err;
}

int weft_ports_create(struct weft_dev *dev)
{
	struct weft_ports *ports;
	int err;

	ports = kvzalloc(struct_size(ports, port, dev->caps.nr_ports),
			 GFP_KERNEL);
	if (!ports)
		return -ENOMEM;
	ports->dev = dev;
	mutex_init(&ports->lock);
	INIT_DELAYED_WORK(&ports->agent_work, weft_run_agents);

	err = weft_identify(dev, &ports->node);
	if (err)
		goto free_ports;

	mutex_lock(&ports->lock);
	err = weft_load_ports(ports);
	ports->loaded = true;
	mutex_unlock(&ports->lock);
	if (err)
		goto free_ports;

	err = agent_init(&ports->node);
	if (err)
		goto free_ports;

	weft_get_agents(dev, &ports->node);
	dev->ports = ports;
	dev->ibdev.node_guid = cpu_to_be64(ports->node.guid);
	memcpy(dev->ibdev.node_desc, ports->node.description,
	       sizeof(dev->ibdev.node_desc));
	ib_set_device_ops(&dev->ibdev, &weft_port_ops);
	return 0;

free_ports:
	mutex_destroy(&ports->lock);
	kvfree(ports);
	return err;
}

void weft_ports_destroy(struct weft_dev *dev)
{
	agent_cleanup(&dev->ports->node);
	weft_put_agents(&dev->ports->node);
	mutex_destroy(&dev->ports->lock);
	kvfree(dev->ports);
	dev->ports = NULL;
}

int weft_ports_start(struct weft_dev *dev)
{
	struct agent_event module = { .type = AGENT_EVENT_MODULE };
	struct weft_ports *ports = dev->ports;
	int err;

	err = weft_senders_create(ports);
	if (err)
		return err;
	err = weft_hwmon_create(ports);
	if (err) {
		weft_senders_destroy(ports);
		return err;
	}

	guard(mutex)(&ports->lock);
	ports->started = true;
	/* Alarms may be older than the driver. */
	agent_event(&ports->node, &module);
	weft_agent_ops.wake(&ports->node);
	return 0;
}

void weft_ports_stop(struct weft_dev *dev)
{
	struct weft_ports *ports = dev->ports;

	mutex_lock(&ports->lock);
	ports->started = false;
	/* ib_umad cuts a subnet manager off now too, but leaves IsSM set. */
	for (u32 number = 1; number <= ports->node.nr_ports; number++)
		weft_change_capabilities(ports, number, 0, IBA_CAP_SM);
	mutex_unlock(&ports->lock);

	cancel_delayed_work_sync(&ports->agent_work);
	weft_hwmon_destroy(ports);
	weft_senders_destroy(ports);
}

void weft_ports_dead(struct weft_dev *dev)
{
	struct weft_ports *ports = dev->ports;

	guard(mutex)(&ports->lock);
	for (u32 number = 1; number <= ports->node.nr_ports; number++) {
		struct weft_port_state state = weft_port(ports, number)->state;

		state.status.state = IBA_PORT_DOWN;
		state.status.phys_state = IBA_PHYS_DISABLED;
		weft_port_update(ports, number, &state);
	}
}

static void weft_node_changed(struct weft_ports *ports)
{
	struct weft_node_info info;

	if (weft_cmd_query_node(ports->dev, 0, &info))
		return;
	agent_silence(&ports->node, info.silenced);
	weft_rename(ports, &info.name);
}

static void weft_take_violation(struct agent_violation *violation,
				const u8 *data)
{
	struct weft_violation packet;

	memcpy(&packet, data, sizeof(packet));
	*violation = (struct agent_violation){
		.sgid = packet.sgid,
		.dgid = packet.dgid,
		.key = le32_to_cpu(packet.key),
		.src_qp = le32_to_cpu(packet.src_qp),
		.dest_qp = le32_to_cpu(packet.dest_qp),
		.slid = le16_to_cpu(packet.slid),
		.dlid = le16_to_cpu(packet.dlid),
		.repeats = le16_to_cpu(packet.repeats),
		.sl = packet.sl,
	};
}

static void weft_port_event(struct weft_ports *ports,
			    const struct weft_eqe *eqe)
{
	const struct weft_raise *raise = (const void *)eqe->data;
	u32 number = le32_to_cpu(eqe->number);
	struct agent_event event = { .port = number };

	if (!rdma_is_port_valid(&ports->dev->ibdev, number)) {
		weft_fail(ports->dev, "it sent an event for no port");
		return;
	}

	switch (eqe->type) {
	case WEFT_EVENT_PORT_LINK:
		event.type = AGENT_EVENT_LINK;
		weft_port_refresh(ports, number);
		break;
	case WEFT_EVENT_PORT_ACTIVE:
		event.type = AGENT_EVENT_ACTIVE;
		weft_port_refresh(ports, number);
		break;
	case WEFT_EVENT_PORT_INTEGRITY:
		event.type = AGENT_EVENT_LINK_INTEGRITY;
		break;
	case WEFT_EVENT_PORT_OVERRUN:
		event.type = AGENT_EVENT_BUFFER_OVERRUN;
		break;
	case WEFT_EVENT_PORT_WATCHDOG:
		event.type = AGENT_EVENT_FLOW_WATCHDOG;
		break;
	case WEFT_EVENT_PORT_BAD_PKEY:
		event.type = AGENT_EVENT_BAD_PKEY;
		weft_take_violation(&event.violation, eqe->data);
		break;
	case WEFT_EVENT_PORT_BAD_QKEY:
		event.type = AGENT_EVENT_BAD_QKEY;
		weft_take_violation(&event.violation, eqe->data);
		break;
	case WEFT_EVENT_PORT_NOTICE:
		event.type = AGENT_EVENT_NOTICE;
		event.raise.mgmt_class = raise->mgmt_class;
		event.raise.notice = raise->notice;
		break;
	default:
		return;
	}
	agent_event(&ports->node, &event);
}

/* Events of a newer card are ignored. */
void weft_ports_event(struct weft_dev *dev, const struct weft_eqe *eqe)
{
	struct agent_event module = { .type = AGENT_EVENT_MODULE };
	struct weft_ports *ports = dev->ports;

	guard(mutex)(&ports->lock);

	if (eqe->type < WEFT_EVENT_MODULE) {
		weft_port_event(ports, eqe);
	} else if (eqe->type == WEFT_EVENT_MODULE) {
		agent_event(&ports->node, &module);
	} else if (eqe->type == WEFT_EVENT_NODE) {
		weft_node_changed(ports);
	} else if (eqe->type == WEFT_EVENT_NODE_RESET) {
		agent_reset(&ports->node);
		weft_load_ports(ports);
	}
}
