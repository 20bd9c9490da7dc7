// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Fits the provider to the release of libibverbs that the program has loaded. */
#include <dlfcn.h>
#include <limits.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <stdio.h>
#include <stdlib.h>

struct import {
	const char *name;
	void *pointer; /* to the function pointer */
};

#define PRIVATE(type, name, ...)                              \
	typeof(type(__VA_ARGS__)) *name;                      \
	static const struct import name##_import              \
		__attribute__((used, section("weft_imports"), \
			       aligned(sizeof(void *)))) = { #name, &name }

#include "libibverbs.h"

#define OLDEST 36
#define NEWEST 65

extern const struct import __start_weft_imports[], __stop_weft_imports[];

PRIVATE(void *, _verbs_init_and_alloc_context, struct ibv_device *device,
	int cmd_fd, size_t size, size_t offset, u32 driver_id);
PRIVATE(void, verbs_set_ops, struct verbs_context *context, void **slots);
PRIVATE(int, ibv_cmd_get_context, void);
PRIVATE(int, ibv_cmd_create_cq_ex, void);
PRIVATE(int, ibv_cmd_create_qp_ex2, void);

/* Calls one of those three, with the types that its arguments have. */
#define CALL(function, types, ...) \
	((int(*) types)(void (*)(void))function)(__VA_ARGS__)

/* Newest first. 62 kept the symbol version of 59, and 36 that of 34. */
static const struct abi {
	unsigned int since;
	const char *registrar;
	const char *sign; /* a symbol that came with it */
	unsigned int front; /* members of verbs_context before query_port */
} abis[] = {
	{ 65, "verbs_register_driver_65", "verbs_set_ops", 6 },
	{ 64, "verbs_register_driver_64", "verbs_set_ops", 6 },
	{ 62, "verbs_register_driver_59", "ibv_cmd_query_port_speed", 4 },
	{ 59, "verbs_register_driver_59", "verbs_set_ops", 3 },
	{ 57, "verbs_register_driver_57", "verbs_set_ops", 0 },
	{ 36, "verbs_register_driver_34", "ibv_query_qp_data_in_order", 0 },
};

#define SLOT(name) (offsetof(struct verbs_ops, name) / sizeof(void *))
#define NR_SLOTS (sizeof(struct verbs_ops) / sizeof(void *))
static_assert(NR_SLOTS == 93, "the slots of rdma-core 65");

/* The first release with a slot, if that is not the oldest. */
static const u8 slot_since[NR_SLOTS] = {
	[SLOT(alloc_dmah)] = 59,
	[SLOT(dealloc_dmah)] = 59,
	[SLOT(reg_mr_ex)] = 59,
	[SLOT(dm_export_dmabuf_fd)] = 62,
	[SLOT(query_port_speed)] = 62,
	[SLOT(alloc_buf)] = 64,
	[SLOT(free_buf)] = 64,
	[SLOT(create_comp_cntr)] = 65,
	[SLOT(destroy_comp_cntr)] = 65,
	[SLOT(inc_comp_cntr)] = 65,
	[SLOT(inc_err_comp_cntr)] = 65,
	[SLOT(qp_attach_comp_cntr)] = 65,
	[SLOT(query_comp_cntr_caps)] = 65,
	[SLOT(read_comp_cntr)] = 65,
	[SLOT(read_err_comp_cntr)] = 65,
	[SLOT(set_comp_cntr)] = 65,
	[SLOT(set_err_comp_cntr)] = 65,
};

#define VERBS_QP_EX BIT(1)

/* What the library has after its ibv_qp_ex. */
struct qp_tail {
	u32 mask;
	struct verbs_xrcd *xrcd;
};

/* Set before the driver is registered. */
static const struct abi *abi;
static size_t qp_tail_at;

static size_t context_front(void)
{
	return offsetof(struct verbs_context, context) -
	       offsetof(struct verbs_context, query_port) +
	       abi->front * sizeof(void *);
}

struct verbs_context *verbs_own_context(struct verbs_any_context *context)
{
	return (void *)((u8 *)&context->context - context_front());
}

void *verbs_alloc_context(struct ibv_device *device, int cmd_fd, size_t size,
			  size_t offset)
{
	offset += offsetof(struct verbs_any_context, context) - context_front();
	return _verbs_init_and_alloc_context(device, cmd_fd, size, offset,
					     RDMA_DRIVER_UNKNOWN);
}

void verbs_fill_slots(struct verbs_any_context *context,
		      const struct verbs_ops *ops)
{
	void *slots[NR_SLOTS];
	size_t count = 0;

	memcpy(slots, ops, sizeof(slots));
	for (size_t i = 0; i < NR_SLOTS; i++)
		if (slot_since[i] <= abi->since)
			slots[count++] = slots[i];
	verbs_set_ops(verbs_own_context(context), slots);
}

void verbs_offer_qp_ex(struct verbs_qp *qp)
{
	((struct qp_tail *)(qp->room + qp_tail_at))->mask |= VERBS_QP_EX;
}

int verbs_get_context(struct verbs_any_context *context, void *cmd,
		      size_t cmd_size, void *resp, size_t resp_size)
{
	void *own = verbs_own_context(context);

	if (abi->since < 57)
		return CALL(ibv_cmd_get_context,
			    (void *, void *, size_t, void *, size_t), own, cmd,
			    cmd_size, resp, resp_size);
	return CALL(ibv_cmd_get_context,
		    (void *, void *, size_t, void *, void *, size_t), own, cmd,
		    cmd_size, NULL, resp, resp_size);
}

int verbs_create_cq(struct ibv_context *context,
		    const struct ibv_cq_init_attr_ex *attr, struct verbs_cq *cq,
		    void *cmd, size_t cmd_size, void *resp, size_t resp_size)
{
	if (abi->since < 59)
		return CALL(ibv_cmd_create_cq_ex,
			    (void *, const void *, void *, void *, size_t,
			     void *, size_t, u32),
			    context, attr, cq, cmd, cmd_size, resp, resp_size,
			    0);
	return CALL(ibv_cmd_create_cq_ex,
		    (void *, const void *, void *, void *, void *, size_t,
		     void *, size_t, u32),
		    context, attr, NULL, cq, cmd, cmd_size, resp, resp_size, 0);
}

int verbs_create_qp(struct ibv_context *context, struct verbs_qp *qp,
		    struct ibv_qp_init_attr_ex *attr, void *cmd,
		    size_t cmd_size, void *resp, size_t resp_size)
{
	if (abi->since < 64)
		return CALL(ibv_cmd_create_qp_ex2,
			    (void *, void *, void *, void *, size_t, void *,
			     size_t),
			    context, qp, attr, cmd, cmd_size, resp, resp_size);
	return CALL(ibv_cmd_create_qp_ex2,
		    (void *, void *, void *, void *, size_t, void *, size_t,
		     void *),
		    context, qp, attr, cmd, cmd_size, resp, resp_size, NULL);
}

/* ibv_qp_ex grew in 44 and 45, with no new symbol. So the library is asked. */
static bool find_qp_tail(void)
{
	for (qp_tail_at = offsetof(struct ibv_qp_ex, wr_abort) + sizeof(void *);
	     qp_tail_at + sizeof(struct qp_tail) <= sizeof(struct verbs_qp);
	     qp_tail_at += sizeof(void *)) {
		struct verbs_qp qp = { .room = {} };

		verbs_offer_qp_ex(&qp);
		if (ibv_qp_to_qp_ex(&qp.qp))
			return true;
	}
	return false;
}

/* libibverbs.so.1.14.44.0 is of rdma-core 44. 0 if the name does not tell. */
static unsigned long release_of(const char *path)
{
	const char *at = strstr(basename(path), ".so.1.");

	at = at ? strchr(at + strlen(".so.1."), '.') : NULL;
	return at ? strtoul(at + 1, NULL, 10) : 0;
}

/* Returns the function that registers drivers, or NULL. */
static void *fit(void *library)
{
	const struct import *import;

	for (import = __start_weft_imports; import != __stop_weft_imports;
	     import++) {
		void *function = dlsym(library, import->name);

		if (!function)
			return NULL;
		memcpy(import->pointer, &function, sizeof(function));
	}
	for (abi = abis; abi < abis + ARRAY_SIZE(abis); abi++)
		if (dlsym(library, abi->registrar) && dlsym(library, abi->sign))
			return find_qp_tail() ? dlsym(library, abi->registrar) :
						NULL;
	return NULL;
}

void verbs_register(const struct verbs_device_ops *ops)
{
	void *library = dlopen("libibverbs.so.1", RTLD_LAZY | RTLD_NOLOAD);
	void (*registrar)(const struct verbs_device_ops *ops) = NULL;
	char path[PATH_MAX] = "libibverbs";
	Dl_info file;

	/* A later release may move the slots and keep its symbols, as 62 did. */
	if (library && dladdr(dlsym(library, "ibv_qp_to_qp_ex"), &file) &&
	    (!realpath(file.dli_fname, path) || release_of(path) <= NEWEST))
		registrar = fit(library);
	if (registrar)
		registrar(ops);
	else
		fprintf(stderr,
			"weft: the provider knows rdma-core %d to %d, and does not fit %s\n",
			OLDEST, NEWEST, path);
	if (library)
		dlclose(library);
}
