/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Requests to the subnet administrator. */
#ifndef MANAGERS_SA_H
#define MANAGERS_SA_H

#include <iba/sa.h>

#include "managers/port.h"

/* A table of a large subnet takes a while. */
#define MGR_TABLE_TIMEOUT_MS 5000

/* Addresses @request to the present SA, and returns its record to fill in. */
void *mgr_sa_prepare(struct mgr_request *request, u8 method, u16 attr_id,
		     u64 mask);

/* A record of @size bytes in the SA's answer, or NULL past the last. */
const void *mgr_sa_record(const struct mgr_answer *answer, size_t index,
			  size_t size);

#endif /* MANAGERS_SA_H */
