// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The client's end of the SNMP tunnel. */
#include "managers/snmp_tunnel.h"

/* Linux refuses a MAD until the one before it with the same id has left. */
#define MAX_REFUSALS 500
#define RETRY_NS NSEC_PER_MSEC

static void send_segments(struct timer *timer)
{
	struct mgr_snmp_tunnel *tunnel =
		container_of(timer, struct mgr_snmp_tunnel, timer);
	struct iba_snmp_mad *mad = &tunnel->mad;
	struct mgr_port *port = tunnel->port;

	while (tunnel->length) {
		size_t offset = mad->segment * sizeof(mad->data);
		bool last = tunnel->length - offset <= sizeof(mad->data);

		mad->hdr.attr_mod = cpu_to_be32((offset ? 0 : IBA_SNMP_FIRST) |
						(last ? IBA_SNMP_LAST : 0));
		mad->length = min(tunnel->length - offset, sizeof(mad->data));
		memset(mad->data, 0, sizeof(mad->data));
		memcpy(mad->data, tunnel->request + offset, mad->length);
		if (port->ops->send(port, &tunnel->agent, (struct iba_mad *)mad,
				    0)) {
			if (++tunnel->refusals < MAX_REFUSALS) {
				timer_start(port->sched, timer, RETRY_NS);
				return;
			}
			last = true;
		}
		mad->segment++;
		if (last)
			tunnel->length = 0;
	}
}

int mgr_snmp_send(struct mgr_snmp_tunnel *tunnel, u64 cookie, const u8 *message,
		  size_t length)
{
	u32 tid;

	if (!length || length > sizeof(tunnel->request))
		return -EMSGSIZE;
	if (tunnel->length)
		return -EBUSY;

	mgr_mad_init(tunnel->port, (struct iba_mad *)&tunnel->mad,
		     IBA_CLASS_SNMP, IBA_METHOD_SEND, IBA_SNMP_PDU_INFO);
	tunnel->mad.source_lid = cpu_to_be16(tunnel->port->lid);
	tid = mgr_tid(&tunnel->mad.hdr);
	tunnel->exchanges[tid % MGR_SNMP_PENDING] = (struct mgr_snmp_exchange){
		.cookie = cookie, .tid = tid, .open = true
	};
	memcpy(tunnel->request, message, length);
	tunnel->length = length;
	tunnel->refusals = 0;
	send_segments(&tunnel->timer);
	return 0;
}

static void serve(void *server, const struct mgr_address *from,
		  const struct iba_mad *received)
{
	const struct iba_snmp_mad *mad = (const struct iba_snmp_mad *)received;
	u32 modifier = be32_to_cpu(mad->hdr.attr_mod), tid = mgr_tid(&mad->hdr);
	struct mgr_snmp_tunnel *tunnel = server;
	struct mgr_snmp_exchange *exchange =
		&tunnel->exchanges[tid % MGR_SNMP_PENDING];

	if (mad->hdr.mgmt_class != IBA_CLASS_SNMP || mad->hdr.status ||
	    !(modifier & IBA_SNMP_REPLY) || from->lid != tunnel->agent.lid)
		return;
	if (!exchange->open || exchange->tid != tid ||
	    mad->segment != exchange->nr_segments ||
	    mad->length > sizeof(mad->data) ||
	    mad->length > sizeof(exchange->reply) - exchange->length)
		return;

	memcpy(exchange->reply + exchange->length, mad->data, mad->length);
	exchange->length += mad->length;
	exchange->nr_segments++;
	if (modifier & IBA_SNMP_LAST) {
		exchange->open = false;
		tunnel->reply(tunnel, exchange->cookie, exchange->reply,
			      exchange->length);
	}
}

void mgr_snmp_init(struct mgr_snmp_tunnel *tunnel, struct mgr_port *port,
		   u16 lid,
		   void (*reply)(struct mgr_snmp_tunnel *tunnel, u64 cookie,
				 const u8 *message, size_t length))
{
	memset(tunnel, 0, sizeof(*tunnel));
	tunnel->port = port;
	tunnel->agent = mgr_address_of(port, lid);
	tunnel->reply = reply;
	timer_init(&tunnel->timer, send_segments);
	port->serve = serve;
	port->server = tunnel;
}

void mgr_snmp_destroy(struct mgr_snmp_tunnel *tunnel)
{
	tunnel->port->serve = NULL;
	timer_stop(tunnel->port->sched, &tunnel->timer);
}
