// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Registering with libibverbs, and opening a card. */
#include <ctype.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include <weft/regs.h>

#include "weft.h"

/* Two polling programs and the firmware leave no core free among so few. */
#define FEW_CORES 3
#define DEFAULT_YIELD_AFTER 32

int weft_read_clock(struct ibv_context *context, u64 *nanoseconds)
{
	struct ib_uverbs_attr attr = weft_attr_out(
		WEFT_IB_ATTR_CLOCK, nanoseconds, sizeof(*nanoseconds));

	return weft_call(context, WEFT_IB_OBJECT_CONTEXT,
			 WEFT_IB_METHOD_QUERY_CLOCK, &attr, 1);
}

static int query_rt_values(struct ibv_context *context,
			   struct ibv_values_ex *values)
{
	u64 now;
	int err;

	if (values->comp_mask & ~IBV_VALUES_MASK_RAW_CLOCK)
		return weft_refuse(context, "query_rt_values", EINVAL,
				   NOT_SUPPORTED, values->comp_mask);
	if (!values->comp_mask)
		return 0;

	err = weft_read_clock(context, &now);
	if (err)
		return err;

	/* Programs compare this with timestamps, as ticks, all in one field. */
	values->raw_clock = (struct timespec){ .tv_nsec = now };
	return 0;
}

static int query_device(struct ibv_context *context,
			const struct ibv_query_device_ex_input *input,
			struct ibv_device_attr_ex *attr, size_t size)
{
	return ibv_cmd_query_device_any(context, input, attr, size, NULL, NULL);
}

static int query_port(struct ibv_context *context, u8 port,
		      struct ibv_port_attr *attr)
{
	DECLARE_COMMAND(query_port, cmd) = {};

	return weft_judge(context, "query_port", 0,
			  ibv_cmd_query_port(context, port, attr, &cmd,
					     sizeof(cmd)),
			  &WHY(NO_SUCH_PORT, port, to_wctx(context)->nr_ports));
}

static void *map_page(int fd, u64 offset, int protection)
{
	void *page = mmap(NULL, getpagesize(), protection, MAP_SHARED, fd,
			  (off_t)offset);

	return page == MAP_FAILED ? NULL : page;
}

void weft_free_context(struct ibv_context *context)
{
	struct weft_context *ctx = to_wctx(context);

	if (ctx->health)
		weft_why_print(context);
	if (ctx->event_fd >= 0)
		close(ctx->event_fd);
	if (ctx->health)
		munmap((void *)ctx->health, getpagesize());
	if (ctx->doorbells)
		munmap(ctx->doorbells, getpagesize());
	weft_table_free(&ctx->srqs);
	weft_table_free(&ctx->qps);
	pthread_mutex_destroy(&ctx->mutex);
	verbs_uninit_context(verbs_own_context(&ctx->verbs));
	free(ctx);
}

void weft_async_event(struct ibv_context *context,
		      struct ibv_async_event *event)
{
	weft_why_print(context);
}

static const struct verbs_ops ops = {
	.alloc_dm = weft_alloc_dm,
	.alloc_mw = weft_alloc_mw,
	.alloc_parent_domain = weft_alloc_parent_domain,
	.alloc_pd = weft_alloc_pd,
	.alloc_td = weft_alloc_td,
	.async_event = weft_async_event,
	.attach_mcast = weft_attach_mcast,
	.bind_mw = weft_bind_mw,
	.close_xrcd = weft_close_xrcd,
	.cq_event = weft_cq_event,
	.create_ah = weft_create_ah,
	.create_cq = weft_create_cq,
	.create_cq_ex = weft_create_cq_ex,
	.create_qp = weft_create_qp,
	.create_qp_ex = weft_create_qp_ex,
	.create_srq = weft_create_srq,
	.create_srq_ex = weft_create_srq_ex,
	.dealloc_mw = weft_dealloc_mw,
	.dealloc_pd = weft_dealloc_pd,
	.dealloc_td = weft_dealloc_td,
	.dereg_mr = weft_dereg_mr,
	.destroy_ah = weft_destroy_ah,
	.destroy_cq = weft_destroy_cq,
	.destroy_qp = weft_destroy_qp,
	.destroy_srq = weft_destroy_srq,
	.detach_mcast = weft_detach_mcast,
	.free_context = weft_free_context,
	.free_dm = weft_free_dm,
	.get_srq_num = weft_get_srq_num,
	.modify_cq = weft_modify_cq,
	.modify_qp = weft_modify_qp,
	.modify_srq = weft_modify_srq,
	.open_qp = weft_open_qp,
	.open_xrcd = weft_open_xrcd,
	.poll_cq = weft_poll_cq,
	.post_recv = weft_post_recv,
	.post_send = weft_post_send,
	.post_srq_recv = weft_post_srq_recv,
	.query_device_ex = query_device,
	.query_port = query_port,
	.query_qp = weft_query_qp,
	.query_rt_values = query_rt_values,
	.query_srq = weft_query_srq,
	.reg_dm_mr = weft_reg_dm_mr,
	.reg_mr = weft_reg_mr,
	.reg_mr_ex = weft_reg_mr_ex,
	.req_notify_cq = weft_req_notify_cq,
	.rereg_mr = weft_rereg_mr,
	.resize_cq = weft_resize_cq,
};

static bool has_few_cores(void)
{
	cpu_set_t cpus;

	/* This fails only where there are more CPUs than the set can hold. */
	return !sched_getaffinity(0, sizeof(cpus), &cpus) &&
	       CPU_COUNT(&cpus) <= FEW_CORES;
}

/* Leaves *@count alone if the variable is not set. */
static int read_count(const char *name, u32 *count)
{
	const char *text = getenv(name);
	unsigned long long number;
	char *end;

	if (!text || !*text)
		return 0;
	number = strtoull(text, &end, 10);
	if (!isdigit((unsigned char)*text) || *end || number > U32_MAX) {
		fprintf(stderr,
			"weft: %s must be a number of polls, or 0 for never\n",
			name);
		return EINVAL; /* explained above */
	}
	*count = number;
	return 0;
}

static int choose_yield(struct weft_context *ctx)
{
	if (has_few_cores())
		ctx->yield_after = DEFAULT_YIELD_AFTER;
	return read_count("WEFT_POLL_YIELD", &ctx->yield_after) ?:
		       read_count("WEFT_POLL_NAP", &ctx->nap_after);
}

static int init_context(struct weft_context *ctx, int fd)
{
	DECLARE_COMMAND(get_context, cmd) = {};
	struct {
		u8 verbs[sizeof(struct ib_uverbs_get_context_resp)];
		struct weft_ib_alloc_context_resp card;
	} resp = {};
	int err;

	err = choose_yield(ctx);
	if (err)
		return err;
	err = verbs_get_context(&ctx->verbs, &cmd, sizeof(cmd), &resp,
				sizeof(resp));
	if (err)
		return err;

	ctx->nr_ports = resp.card.nr_ports;
	ctx->max_queue_depth = BIT(resp.card.log_max_queue_depth);
	ctx->max_cq_depth = BIT(resp.card.log_max_cq_depth);

	ctx->doorbells =
		map_page(fd, resp.card.doorbell_offset, PROT_READ | PROT_WRITE);
	if (!ctx->doorbells)
		return errno;
	ctx->health = map_page(fd, resp.card.health_offset, PROT_READ);
	return ctx->health ? 0 : errno;
}

static struct verbs_context *alloc_context(struct ibv_device *device, int fd,
					   void *private_data)
{
	struct weft_context *ctx;
	int err;

	ctx = verbs_alloc_context(device, fd, sizeof(*ctx),
				  offsetof(struct weft_context, verbs));
	if (!ctx)
		return NULL;

	ctx->ops = ops;
	ctx->event_fd = -1;
	pthread_mutex_init(&ctx->mutex, NULL);
	err = init_context(ctx, fd);
	if (!err && ctx->doorbells->sanitize)
		err = weft_sanitize(&ctx->ops,
				    le32_to_cpu(ctx->doorbells->sanitize));
	if (err) {
		weft_free_context(&ctx->verbs.context);
		return weft_fail(err);
	}

	verbs_fill_slots(&ctx->verbs, &ctx->ops);
	weft_why_start(&ctx->verbs.context);
	return verbs_own_context(&ctx->verbs);
}

static struct verbs_device *alloc_device(void *sysfs)
{
	struct weft_device *device = calloc(1, sizeof(*device));

	if (!device)
		return NULL;
	pthread_mutex_init(&device->mutex, NULL);
	return &device->verbs;
}

static void free_device(struct verbs_device *device)
{
	pthread_mutex_destroy(&to_wdev(&device->device)->mutex);
	free(to_wdev(&device->device));
}

static const struct verbs_match matches[] = {
	{
		.kind = VERBS_MATCH_PCI,
		.vendor = WEFT_PCI_VENDOR,
		.device = WEFT_PCI_DEVICE,
	},
	{},
};

static const struct verbs_device_ops driver = {
	.name = "weft",
	.min_abi = WEFT_UVERBS_ABI_VERSION,
	.max_abi = WEFT_UVERBS_ABI_VERSION,
	.matches = matches,
	.alloc_context = alloc_context,
	.alloc_device = alloc_device,
	.free_device = free_device,
};

bool weftdv_is_supported(struct ibv_device *device)
{
	return container_of(device, struct verbs_device, device)->ops ==
	       &driver;
}

static __attribute__((constructor)) void register_driver(void)
{
	verbs_register(&driver);
}
