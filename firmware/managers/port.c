// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Matches answers to requests, and repeats the requests that get none. */
#include "managers/port.h"

#include <stdarg.h>
#include <stdio.h>

#include <iba/bm.h>
#include <iba/sa.h>

/* Lets mgr_port_expired() come first, where the owner calls it. */
#define TIMER_SLACK_NS (250 * NSEC_PER_MSEC)

void mgr_port_init(struct mgr_port *port, const struct mgr_port_ops *ops,
		   struct sched *sched, u32 first_tid)
{
	*port = (struct mgr_port){
		.ops = ops,
		.sched = sched,
		.pkey = IBA_PKEY_DEFAULT,
		.next_tid = first_tid,
	};
	list_init(&port->requests);
}

void mgr_log(struct mgr_port *port, const char *fmt, ...)
{
	char line[512];
	va_list ap;

	if (!rate_limit_allows(&port->log_limit, port->sched->now,
			       MGR_LOG_BURST, MGR_LOG_SECONDS * NSEC_PER_SEC)) {
		port->unlogged++;
		return;
	}
	if (port->unlogged) {
		snprintf(line, sizeof(line), "%u messages were left out",
			 port->unlogged);
		port->ops->log(port, line);
		port->unlogged = 0;
	}
	va_start(ap, fmt);
	vsnprintf(line, sizeof(line), fmt, ap);
	va_end(ap);
	port->ops->log(port, line);
}

struct mgr_address mgr_address_of(const struct mgr_port *port, u16 lid)
{
	return (struct mgr_address){
		.qp = 1, .lid = lid, .pkey = port->pkey, .sl = port->sm_sl
	};
}

void mgr_mad_init(struct mgr_port *port, struct iba_mad *mad, u8 mgmt_class,
		  u8 method, u16 attr_id)
{
	memset(mad, 0, sizeof(*mad));
	mad->hdr = (struct iba_mad_hdr){
		.base_version = IBA_MAD_BASE_VERSION,
		.mgmt_class = mgmt_class,
		.class_version = mgmt_class == IBA_CLASS_SA ? IBA_SA_VERSION :
							      1,
		.method = method,
		.tid = cpu_to_be64(port->next_tid++),
		.attr_id = cpu_to_be16(attr_id),
	};
}

void mgr_reply(struct mgr_port *port, const struct mgr_address *to,
	       struct iba_mad *mad, u8 method, u16 status)
{
	mad->hdr.method = method;
	mad->hdr.status = cpu_to_be16(status);
	port->ops->send(port, to, mad, 0);
}

static void transmit(struct mgr_request *request)
{
	struct mgr_port *port = request->port;
	u64 timeout = request->timeout_ms * NSEC_PER_MSEC;

	request->tries--;
	request->deadline = port->sched->now + timeout;
	timer_start(port->sched, &request->timer, timeout + TIMER_SLACK_NS);
	/* The SM's LID is 0 while there is none. */
	if (request->to.lid)
		port->ops->send(port, &request->to, &request->mad,
				request->timeout_ms);
}

static void finish(struct mgr_request *request, const struct mgr_answer *answer)
{
	mgr_request_cancel(request);
	request->done(request, answer);
}

static void timed_out(struct timer *timer)
{
	struct mgr_request *request =
		container_of(timer, struct mgr_request, timer);

	if (request->tries)
		transmit(request);
	else
		finish(request, NULL);
}

void mgr_request_init(struct mgr_request *request, struct mgr_port *port,
		      void (*done)(struct mgr_request *request,
				   const struct mgr_answer *answer))
{
	*request = (struct mgr_request){ .port = port, .done = done };
	list_init(&request->node);
	timer_init(&request->timer, timed_out);
}

void mgr_request_send(struct mgr_request *request, u32 timeout_ms, u32 tries)
{
	mgr_request_cancel(request);
	request->timeout_ms = timeout_ms;
	request->tries = tries;
	list_add_tail(&request->node, &request->port->requests);
	transmit(request);
}

void mgr_request_resume(struct mgr_request *request)
{
	struct mgr_port *port = request->port;
	u64 end = request->deadline + TIMER_SLACK_NS;

	list_add_tail(&request->node, &port->requests);
	timer_start(port->sched, &request->timer,
		    end - min(end, port->sched->now));
}

void mgr_request_cancel(struct mgr_request *request)
{
	list_del(&request->node);
	timer_stop(request->port->sched, &request->timer);
}

static struct mgr_request *find_request(struct mgr_port *port,
					const struct iba_mad_hdr *hdr)
{
	struct mgr_request *request;

	list_for_each_entry(request, &port->requests, node)
		if (mgr_tid(&request->mad.hdr) == mgr_tid(hdr) &&
		    request->mad.hdr.mgmt_class == hdr->mgmt_class)
			return request;
	return NULL;
}

void mgr_port_expired(struct mgr_port *port, const struct iba_mad_hdr *hdr)
{
	struct mgr_request *request = find_request(port, hdr);
	u64 now = port->sched->now;

	/* A simulator reports a loss at once, which must not set the pace. */
	if (request)
		timer_start(port->sched, &request->timer,
			    request->deadline - min(request->deadline, now));
}

static u8 answering_method(u8 method)
{
	if (method == IBA_METHOD_SET)
		return IBA_METHOD_GET_RESP;
	if (method == IBA_METHOD_SEND)
		return method;
	return method | IBA_METHOD_RESPONSE;
}

void mgr_port_receive(struct mgr_port *port, const struct mgr_address *from,
		      struct iba_mad *mad, size_t length)
{
	struct mgr_answer answer = { mad, length,
				     be16_to_cpu(mad->hdr.status) };
	struct mgr_request *request;

	if (length < sizeof(mad->hdr) ||
	    mad->hdr.base_version != IBA_MAD_BASE_VERSION)
		return;
	if (!iba_mad_is_response(&mad->hdr)) {
		if (port->serve && length >= IBA_MAD_SIZE)
			port->serve(port->server, from, mad);
		return;
	}

	request = find_request(port, &mad->hdr);
	if (!request || request->to.lid != from->lid ||
	    mad->hdr.method != answering_method(request->mad.hdr.method))
		return;
	/* "Busy" asks for another try, which the timer makes. */
	if (!(answer.status & IBA_STATUS_BUSY) || !request->tries)
		finish(request, &answer);
}

static const char *class_failure(u8 mgmt_class, u16 status)
{
	if (mgmt_class == IBA_CLASS_SA) {
		if (status == IBA_SA_NO_RESOURCES)
			return "the SA is out of resources";
		if (status == IBA_SA_NO_RECORDS)
			return "the SA has no such record";
		return "the SA refuses the request";
	}
	switch (status) {
	case IBA_INFORM_NOT_FOUND:
		return "there is no such subscription";
	case IBA_INFORM_NOT_STORED:
		return "the manager cannot write its subscriptions file";
	case IBA_INFORM_NO_ROOM:
		return "the manager has reached a limit on subscriptions";
	default:
		return "the request is refused";
	}
}

const char *mgr_failure(const struct mgr_answer *answer)
{
	if (!answer)
		return "there is no answer";
	switch (answer->status) {
	case IBA_STATUS_BUSY:
		return "the other end is busy";
	case IBA_STATUS_REDIRECT:
		return "the other end redirects, which is not supported";
	case IBA_STATUS_BAD_VERSION:
		return "the class version is not supported";
	case IBA_STATUS_BAD_METHOD:
	case IBA_STATUS_BAD_ATTRIBUTE:
		return "the request is not supported";
	case IBA_STATUS_BAD_VALUE:
		return "a value is not valid";
	default:
		return class_failure(answer->mad->hdr.mgmt_class,
				     answer->status);
	}
}
