// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Requests to the subnet administrator. */
#include "managers/sa.h"

void *mgr_sa_prepare(struct mgr_request *request, u8 method, u16 attr_id,
		     u64 mask)
{
	struct iba_sa_mad *sa = (struct iba_sa_mad *)&request->mad;
	struct mgr_port *port = request->port;

	mgr_mad_init(port, &request->mad, IBA_CLASS_SA, method, attr_id);
	sa->mask = cpu_to_be64(mask);
	request->to = mgr_address_of(port, port->sm_lid);
	return sa->data;
}

const void *mgr_sa_record(const struct mgr_answer *answer, size_t index,
			  size_t size)
{
	const struct iba_sa_mad *sa;
	size_t stride, start;

	if (!answer || answer->status)
		return NULL;
	sa = (const struct iba_sa_mad *)answer->mad;
	if (sa->hdr.method == IBA_METHOD_GET_RESP)
		return index ? NULL : sa->data;

	stride = be16_to_cpu(sa->attr_offset) * 8UL;
	start = offsetof(struct iba_sa_mad, data) + index * stride;
	if (stride < size || start + size > answer->length)
		return NULL;
	return (const u8 *)sa + start;
}
