// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Starts the checks of a context, and finds what a program leaves behind. */
#include <unistd.h>

#include "sanitize.h"

/* Another thread may be about to acknowledge an event. */
#define GRACE_US 1000000
#define GRACE_STEP_US 10000

static void async_event(struct ibv_context *context,
			struct ibv_async_event *event)
{
	struct san_object *object = NULL;

	san_lock();
	switch (event->event_type) {
	case IBV_EVENT_CQ_ERR:
		object =
			san_find(context, SAN_CQ, (uintptr_t)event->element.cq);
		break;
	case IBV_EVENT_SRQ_ERR:
	case IBV_EVENT_SRQ_LIMIT_REACHED:
		object = san_find(context, SAN_SRQ,
				  (uintptr_t)event->element.srq);
		break;
	case IBV_EVENT_QP_FATAL ... IBV_EVENT_PATH_MIG_ERR:
	case IBV_EVENT_QP_LAST_WQE_REACHED:
		object = san_find(context, SAN_QP, event->element.qp->qp_num);
		break;
	default:
		break;
	}
	if (object)
		object->async_events++;
	san_unlock();
	weft_async_event(context, event);
}

static u32 missing(u32 got, const u32 *acknowledged)
{
	return max((s32)(got - READ_ONCE(*acknowledged)), 0);
}

static u32 count_unacknowledged(const struct san_object *object)
{
	const struct ibv_srq *srq = object->real;
	const struct ibv_cq *cq = object->real;
	const struct ibv_qp *qp = object->real;

	switch (object->kind) {
	case SAN_QP:
		return missing(object->async_events, &qp->events_completed);
	case SAN_SRQ:
		return missing(object->async_events, &srq->events_completed);
	case SAN_CQ:
		return missing(object->async_events,
			       &cq->async_events_completed) +
		       missing(((const struct san_cq *)object)->events,
			       &cq->comp_events_completed);
	default:
		return 0;
	}
}

static void report_events(const struct san_object *object, const void *place)
{
	u32 count = count_unacknowledged(object);

	if (count)
		san_report(object->context,
			   object->kind == SAN_QP ? object->id : 0, place,
			   WHY(EVENTS_UNACKNOWLEDGED, count));
}

/* The verb that destroys the object would wait for them for ever. */
void san_check_events(struct ibv_context *context, enum san_kind kind, u64 id)
{
	struct san_object *object;

	san_lock();
	object = san_find(context, kind, id);
	for (u32 waited = 0;
	     object && count_unacknowledged(object) && waited < GRACE_US;
	     waited += GRACE_STEP_US) {
		san_unlock();
		usleep(GRACE_STEP_US);
		san_lock();
	}
	if (object && count_unacknowledged(object))
		report_events(object, san_outside_caller());
	san_unlock();
}

static void report_leftovers(struct ibv_context *context)
{
	const struct san_object *object, *oldest = NULL;
	u32 left[SAN_NR_KINDS] = {};
	pid_t process = getpid();

	TAILQ_FOREACH(object, &san_objects, link)
	{
		if (object->context != context || object->process != process)
			continue;
		report_events(object, object->place);
		left[object->kind]++;
		oldest = oldest ?: object;
	}
	if (oldest)
		san_report(context, 0, oldest->place,
			   WHY(OBJECTS_LEFT, left[SAN_QP], left[SAN_CQ],
			       left[SAN_MR],
			       left[SAN_SRQ] + left[SAN_MW] + left[SAN_AH] +
				       left[SAN_PD]));
}

static void free_shadow(struct san_object *object)
{
	san_lock();
	if (object->kind == SAN_QP)
		san_free_qp((struct san_qp *)object);
	else if (object->kind == SAN_SRQ)
		san_free_srq((struct san_srq *)object);
	else if (object->kind == SAN_MR)
		san_region_release((struct san_region *)object);
	else
		free(object);
	san_unlock();
}

static struct san_object *first_of(struct ibv_context *context,
				   enum san_kind kind)
{
	struct san_object *object;

	san_lock();
	TAILQ_FOREACH(object, &san_objects, link)
	if (object->context == context && object->kind == kind)
		break;
	san_unlock();
	return object;
}

static void free_context(struct ibv_context *context)
{
	san_lock();
	report_leftovers(context);
	san_unlock();
	for (enum san_kind kind = 0; kind < SAN_NR_KINDS;) {
		struct san_object *object = first_of(context, kind);

		if (object)
			free_shadow(san_hide(context, kind, object->id));
		else
			kind++;
	}
	weft_free_context(context);
}

static __attribute__((destructor)) void report_at_exit(void)
{
	const struct san_object *object;
	struct ibv_context *last = NULL;

	san_lock();
	TAILQ_FOREACH(object, &san_objects, link)
	{
		if (object->context != last)
			report_leftovers(object->context);
		last = object->context;
	}
	san_unlock();
}

static void *watch(struct ibv_context *context, enum san_kind kind, void *real)
{
	if (real) {
		san_lock();
		san_create(sizeof(struct san_object), context, kind,
			   (uintptr_t)real, real);
		san_unlock();
	}
	return real;
}

static int settle(struct san_object *hidden, int err)
{
	if (!err)
		free(hidden);
	else if (hidden)
		san_show(hidden);
	return err;
}

static struct ibv_pd *alloc_pd(struct ibv_context *context)
{
	return watch(context, SAN_PD, weft_alloc_pd(context));
}

static int dealloc_pd(struct ibv_pd *pd)
{
	struct san_object *hidden =
		san_hide(pd->context, SAN_PD, (uintptr_t)pd);

	return settle(hidden, weft_dealloc_pd(pd));
}

static struct ibv_mw *alloc_mw(struct ibv_pd *pd, enum ibv_mw_type type)
{
	return watch(pd->context, SAN_MW, weft_alloc_mw(pd, type));
}

static int dealloc_mw(struct ibv_mw *mw)
{
	struct san_object *hidden =
		san_hide(mw->context, SAN_MW, (uintptr_t)mw);

	return settle(hidden, weft_dealloc_mw(mw));
}

static struct ibv_ah *create_ah(struct ibv_pd *pd, struct ibv_ah_attr *attr)
{
	return watch(pd->context, SAN_AH, weft_create_ah(pd, attr));
}

static int destroy_ah(struct ibv_ah *ah)
{
	struct san_object *hidden =
		san_hide(ah->context, SAN_AH, (uintptr_t)ah);

	return settle(hidden, weft_destroy_ah(ah));
}

static int destroy_cq(struct ibv_cq *cq)
{
	struct san_object *hidden;

	san_check_events(cq->context, SAN_CQ, (uintptr_t)cq);
	hidden = san_hide(cq->context, SAN_CQ, (uintptr_t)cq);
	return settle(hidden, weft_destroy_cq(cq));
}

/* A child must not be born with the mutex held by a thread that it lacks. */
static void guard_forks(void)
{
	pthread_atfork(san_lock, san_unlock, san_unlock);
}

int weft_sanitize(struct verbs_ops *ops, u32 seed)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	bool valid;

	pthread_once(&once, guard_forks);
	san_lock();
	san_seed(seed);
	valid = san_read_ignored();
	san_unlock();
	if (!valid)
		return EINVAL; /* explained above */

	ops->free_context = free_context;
	ops->async_event = async_event;
	ops->alloc_pd = alloc_pd;
	ops->dealloc_pd = dealloc_pd;
	ops->alloc_mw = alloc_mw;
	ops->dealloc_mw = dealloc_mw;
	ops->create_ah = create_ah;
	ops->destroy_ah = destroy_ah;
	ops->destroy_cq = destroy_cq;
	san_add_memory_ops(ops);
	san_add_cq_ops(ops);
	san_add_queue_ops(ops);
	san_add_send_ops(ops);
	san_add_recv_ops(ops);
	return 0;
}
