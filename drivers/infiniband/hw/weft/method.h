/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Declaring the driver's own ioctl methods. No attribute is optional. */
#ifndef WEFT_METHOD_H
#define WEFT_METHOD_H

#include "verbs.h"

#define UVERBS_MODULE_NAME weft
#include <rdma/uverbs_named_ioctl.h>

#define WEFT_INPUT(id, type) \
	UVERBS_ATTR_PTR_IN(id, UVERBS_ATTR_TYPE(type), UA_MANDATORY)
#define WEFT_OUTPUT(id, type) \
	UVERBS_ATTR_PTR_OUT(id, UVERBS_ATTR_TYPE(type), UA_MANDATORY)

#endif /* WEFT_METHOD_H */
