// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Reliable Datagram's domains and end-to-end contexts. The core has neither, so
 * they are objects of the driver, which the core destroys with their owner.
 */

#include "method.h"

#define NR_EVENT_TYPES (WEFT_IB_EEC_DRAINED + 1)

struct weft_eec_event {
	struct list_head link; /* in the context's events, or empty */
	struct weft_eec *eec;
};

struct weft_eec {
	struct weft_object object;
	struct weft_rdd *rdd;
	struct mutex mutex; /* modifying */
	u64 user_handle;
	struct weft_eec_event events[NR_EVENT_TYPES];
};

static struct weft_dev *weft_rdd_dev(const struct weft_rdd *rdd)
{
	return to_weft_dev(rdd->context->ibucontext.device);
}

/* Finds only the context's own. */
struct weft_rdd *weft_rdd_get(struct weft_context *context, u32 number)
{
	struct weft_rdd *rdd;

	xa_lock(&context->rdds);
	rdd = xa_load(&context->rdds, number);
	if (rdd)
		rdd->users++;
	xa_unlock(&context->rdds);
	return rdd;
}

void weft_rdd_put(struct weft_rdd *rdd)
{
	struct xarray *rdds = &rdd->context->rdds;

	xa_lock(rdds);
	rdd->users--;
	xa_unlock(rdds);
}

static int
UVERBS_HANDLER(WEFT_IB_METHOD_RDD_ALLOC)(struct uverbs_attr_bundle *attrs)
{
	struct weft_context *context = to_weft_context(attrs->context);
	struct weft_dev *dev = to_weft_dev(attrs->context->device);
	struct weft_rdd *rdd = kzalloc(sizeof(*rdd), GFP_KERNEL_ACCOUNT);
	int err;

	if (!rdd)
		return -ENOMEM;
	rdd->context = context;
	err = weft_number_alloc(&dev->domains, context->account, &rdd->number);
	if (err)
		goto free;
	err = uverbs_copy_to(attrs, WEFT_IB_ATTR_RDD_NUMBER, &rdd->number,
			     sizeof(rdd->number));
	if (err)
		goto free_number;
	/* Last: from here on another thread can make a QP in it. */
	err = xa_insert(&context->rdds, rdd->number, rdd, GFP_KERNEL_ACCOUNT);
	if (err)
		goto free_number;
	uverbs_attr_get_uobject(attrs, WEFT_IB_ATTR_RDD_HANDLE)->object = rdd;
	return 0;

free_number:
	weft_number_free(&dev->domains, rdd->number);
free:
	kfree(rdd);
	return err;
}

static int weft_destroy_rdd(struct ib_uobject *uobject,
			    enum rdma_remove_reason why,
			    struct uverbs_attr_bundle *attrs)
{
	struct weft_rdd *rdd = uobject->object;
	struct xarray *rdds = &rdd->context->rdds;
	bool busy;

	xa_lock(rdds);
	busy = rdd->users;
	if (!busy)
		__xa_erase(rdds, rdd->number);
	xa_unlock(rdds);
	if (busy)
		return -EBUSY;

	weft_number_free(&weft_rdd_dev(rdd)->domains, rdd->number);
	kfree(rdd);
	return 0;
}

void weft_eec_event(struct weft_dev *dev, u32 number,
		    enum weft_ib_eec_event_type type)
{
	struct weft_object *object = weft_object_get(&dev->eecs, number);
	struct weft_context *context;
	struct weft_eec *eec;

	if (!object)
		return;
	eec = container_of(object, struct weft_eec, object);
	context = eec->rdd->context;
	scoped_guard(spinlock_irqsave, &context->lock)
		if (list_empty(&eec->events[type].link))
			list_add_tail(&eec->events[type].link,
				      &context->events);
	weft_context_signal(context);
	weft_object_put(object);
}

bool weft_eec_next_event(struct weft_context *context,
			 struct weft_ib_eec_event *out)
{
	struct weft_eec_event *event;

	spin_lock_irq(&context->lock);
	event = list_first_entry_or_null(&context->events,
					 struct weft_eec_event, link);
	if (event) {
		list_del_init(&event->link);
		*out = (struct weft_ib_eec_event){
			.user_handle = event->eec->user_handle,
			.eec = event->eec->object.number,
			.type = event - event->eec->events,
		};
	}
	spin_unlock_irq(&context->lock);
	return event;
}

static int
UVERBS_HANDLER(WEFT_IB_METHOD_EEC_CREATE)(struct uverbs_attr_bundle *attrs)
{
	struct weft_rdd *rdd = uverbs_attr_get_obj(attrs, WEFT_IB_ATTR_EEC_RDD);
	struct weft_create_eec in = {
		.rdd = cpu_to_le32(rdd->number),
		.program = weft_program(true, NULL),
	};
	struct weft_eec *eec = kzalloc(sizeof(*eec), GFP_KERNEL_ACCOUNT);
	struct weft_dev *dev = weft_rdd_dev(rdd);
	int err;

	if (!eec)
		return -ENOMEM;
	mutex_init(&eec->mutex);
	for (int i = 0; i < NR_EVENT_TYPES; i++) {
		INIT_LIST_HEAD(&eec->events[i].link);
		eec->events[i].eec = eec;
	}

	err = uverbs_copy_from(&eec->user_handle, attrs,
			       WEFT_IB_ATTR_EEC_USER_HANDLE);
	if (err)
		goto free;
	err = weft_number_alloc(&dev->eecs, rdd->context->account,
				&eec->object.number);
	if (err)
		goto free;
	err = uverbs_copy_to(attrs, WEFT_IB_ATTR_EEC_NUMBER,
			     &eec->object.number, sizeof(eec->object.number));
	if (err)
		goto free_number;
	err = weft_cmd_create_eec(dev, eec->object.number, &in);
	if (err)
		goto free_number;

	eec->rdd = weft_rdd_get(rdd->context, rdd->number);
	weft_object_publish(&dev->eecs, &eec->object);
	uverbs_attr_get_uobject(attrs, WEFT_IB_ATTR_EEC_HANDLE)->object = eec;
	return 0;

free_number:
	weft_number_free(&dev->eecs, eec->object.number);
free:
	kfree(eec);
	return err;
}

static int weft_destroy_eec(struct ib_uobject *uobject,
			    enum rdma_remove_reason why,
			    struct uverbs_attr_bundle *attrs)
{
	struct weft_eec *eec = uobject->object;
	struct weft_dev *dev = weft_rdd_dev(eec->rdd);

	weft_cmd_destroy(dev, WEFT_CMD_DESTROY_EEC, eec->object.number);
	weft_object_retire(&dev->eecs, &eec->object);
	scoped_guard(spinlock_irqsave, &eec->rdd->context->lock)
		for (int i = 0; i < NR_EVENT_TYPES; i++)
			list_del(&eec->events[i].link);
	weft_rdd_put(eec->rdd);
	kfree(eec);
	return 0;
}

static int weft_query_eec(struct weft_eec *eec, struct weft_qp_attr *attr)
{
	return weft_query_attr(weft_rdd_dev(eec->rdd), WEFT_CMD_QUERY_EEC,
			       eec->object.number, attr);
}

static int
UVERBS_HANDLER(WEFT_IB_METHOD_EEC_MODIFY)(struct uverbs_attr_bundle *attrs)
{
	struct weft_eec *eec =
		uverbs_attr_get_obj(attrs, WEFT_IB_ATTR_EEC_HANDLE);
	struct weft_dev *dev = weft_rdd_dev(eec->rdd);
	struct weft_qp_attr in, now;
	int err;

	err = uverbs_copy_from(&in, attrs, WEFT_IB_ATTR_EEC_ATTR);
	if (err)
		return err;

	guard(mutex)(&eec->mutex);
	err = weft_query_eec(eec, &now);
	if (err)
		return err;
	in.cur_state = now.state;
	if (in.state == WEFT_IB_STATE_KEEP)
		in.state = now.state;
	if (!weft_eec_transition_ok(in.cur_state, in.state,
				    le32_to_cpu(in.mask))) {
		struct why why = weft_rd_transition_why(
			true, in.cur_state, in.state, le32_to_cpu(in.mask));

		return weft_refuse_why(dev, "modify_eec", 0, -EINVAL, &why);
	}

	err = weft_cmd_modify_eec(dev, eec->object.number, &in);
	if (err == -EINVAL)
		weft_explained(dev);
	/* It has just gone to Error, from where this is no transition. */
	if (err == -ESTALE)
		return weft_refuse(dev, "modify_eec", -EINVAL, BAD_TRANSITION,
				   WEFT_QPS_ERROR, in.state);
	if (err == -EIO &&
	    (in.state == WEFT_QPS_RESET || in.state == WEFT_QPS_ERROR))
		return 0;
	return err;
}

static int
UVERBS_HANDLER(WEFT_IB_METHOD_EEC_QUERY)(struct uverbs_attr_bundle *attrs)
{
	struct weft_qp_attr out;
	int err;

	err = weft_query_eec(
		uverbs_attr_get_obj(attrs, WEFT_IB_ATTR_EEC_HANDLE), &out);
	if (err)
		return err;
	return uverbs_copy_to(attrs, WEFT_IB_ATTR_EEC_ATTR, &out, sizeof(out));
}

#define RDD_HANDLE(id, access) \
	UVERBS_ATTR_IDR(id, WEFT_IB_OBJECT_RDD, access, UA_MANDATORY)
#define EEC_HANDLE(access)                                                   \
	UVERBS_ATTR_IDR(WEFT_IB_ATTR_EEC_HANDLE, WEFT_IB_OBJECT_EEC, access, \
			UA_MANDATORY)

DECLARE_UVERBS_NAMED_METHOD(WEFT_IB_METHOD_RDD_ALLOC,
			    RDD_HANDLE(WEFT_IB_ATTR_RDD_HANDLE,
				       UVERBS_ACCESS_NEW),
			    WEFT_OUTPUT(WEFT_IB_ATTR_RDD_NUMBER, u32));

DECLARE_UVERBS_NAMED_METHOD_DESTROY(WEFT_IB_METHOD_RDD_DEALLOC,
				    RDD_HANDLE(WEFT_IB_ATTR_RDD_HANDLE,
					       UVERBS_ACCESS_DESTROY));

DECLARE_UVERBS_NAMED_OBJECT(WEFT_IB_OBJECT_RDD,
			    UVERBS_TYPE_ALLOC_IDR(weft_destroy_rdd),
			    &UVERBS_METHOD(WEFT_IB_METHOD_RDD_ALLOC),
			    &UVERBS_METHOD(WEFT_IB_METHOD_RDD_DEALLOC));

DECLARE_UVERBS_NAMED_METHOD(WEFT_IB_METHOD_EEC_CREATE,
			    EEC_HANDLE(UVERBS_ACCESS_NEW),
			    RDD_HANDLE(WEFT_IB_ATTR_EEC_RDD,
				       UVERBS_ACCESS_READ),
			    WEFT_INPUT(WEFT_IB_ATTR_EEC_USER_HANDLE, u64),
			    WEFT_OUTPUT(WEFT_IB_ATTR_EEC_NUMBER, u32));

DECLARE_UVERBS_NAMED_METHOD_DESTROY(WEFT_IB_METHOD_EEC_DESTROY,
				    EEC_HANDLE(UVERBS_ACCESS_DESTROY));

DECLARE_UVERBS_NAMED_METHOD(WEFT_IB_METHOD_EEC_MODIFY,
			    EEC_HANDLE(UVERBS_ACCESS_READ),
			    WEFT_INPUT(WEFT_IB_ATTR_EEC_ATTR,
				       struct weft_qp_attr));

DECLARE_UVERBS_NAMED_METHOD(WEFT_IB_METHOD_EEC_QUERY,
			    EEC_HANDLE(UVERBS_ACCESS_READ),
			    WEFT_OUTPUT(WEFT_IB_ATTR_EEC_ATTR,
					struct weft_qp_attr));

DECLARE_UVERBS_NAMED_OBJECT(WEFT_IB_OBJECT_EEC,
			    UVERBS_TYPE_ALLOC_IDR(weft_destroy_eec),
			    &UVERBS_METHOD(WEFT_IB_METHOD_EEC_CREATE),
			    &UVERBS_METHOD(WEFT_IB_METHOD_EEC_DESTROY),
			    &UVERBS_METHOD(WEFT_IB_METHOD_EEC_MODIFY),
			    &UVERBS_METHOD(WEFT_IB_METHOD_EEC_QUERY));

const struct uapi_definition weft_rd_defs[] = {
	UAPI_DEF_CHAIN_OBJ_TREE_NAMED(WEFT_IB_OBJECT_RDD),
	UAPI_DEF_CHAIN_OBJ_TREE_NAMED(WEFT_IB_OBJECT_EEC),
	{},
};
