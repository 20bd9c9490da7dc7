// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Reports failures to the card's record, and reads a program's own back. */

#include <linux/cred.h>
#include <linux/sched.h>

#include "method.h"

struct weft_program weft_program(bool user, const char *name)
{
	struct weft_program program = {};

	if (user) {
		program.pid = cpu_to_le32(task_tgid_nr(current));
		program.uid =
			cpu_to_le32(from_kuid(&init_user_ns, current_uid()));
		name = current->group_leader->comm;
	}
	strscpy_pad(program.name, name ?: "kernel", sizeof(program.name));
	return program;
}

/* A reason that cannot be filed is lost, and the failure stays what it was. */
static void weft_report(struct weft_dev *dev, u32 number,
			const struct weft_report *in)
{
	struct weft_explanation *out = kmalloc(sizeof(*out), GFP_NOIO);

	if (out && !weft_cmd_report(dev, number, in, out) && out->text[0])
		ibdev_dbg(&dev->ibdev, "%*pEp\n",
			  (int)strnlen(out->text, sizeof(out->text)),
			  out->text);
	kfree(out);
}

void weft_explained(struct weft_dev *dev)
{
	WRITE_ONCE(dev->explained, task_pid_nr(current));
}

int weft_refuse_why(struct weft_dev *dev, const char *verb, u32 qp, int err,
		    const struct why *why)
{
	struct weft_report in = {
		.program = weft_program(!(current->flags & PF_KTHREAD), NULL),
		.kind = WEFT_REPORT_VERB,
		.reason = cpu_to_le16(why->code),
		.count = cpu_to_le32(1),
		.detail = cpu_to_le64(-err),
	};

	for (unsigned int i = 0; i < WEFT_WHY_VALUES; i++)
		in.values[i] = cpu_to_le64(why->values[i]);
	strscpy(in.text, verb, sizeof(in.text));
	weft_report(dev, qp, &in);
	weft_explained(dev);
	return err;
}

void weft_mad_ignored(struct weft_dev *dev, u32 port, u64 tid, u16 reason)
{
	struct weft_report in = {
		.kind = WEFT_REPORT_MAD,
		.reason = cpu_to_le16(reason),
		.count = cpu_to_le32(1),
		.detail = cpu_to_le64(tid),
	};

	weft_report(dev, port, &in);
}

static int
UVERBS_HANDLER(WEFT_IB_METHOD_REPORT)(struct uverbs_attr_bundle *attrs)
{
	struct ib_ucontext *ibucontext = ib_uverbs_get_ucontext(attrs);
	pid_t thread = task_pid_nr(current);
	struct weft_ib_subject subject;
	struct weft_report in;
	struct weft_dev *dev;
	int err;

	if (IS_ERR(ibucontext))
		return PTR_ERR(ibucontext);
	err = uverbs_copy_from(&in, attrs, WEFT_IB_ATTR_REPORT) ?:
		      uverbs_copy_from(&subject, attrs, WEFT_IB_ATTR_SUBJECT);
	if (err)
		return err;
	if (subject.flags & ~WEFT_IB_REPORT_GUESS || in.kind > WEFT_REPORT_NOTE)
		return -EOPNOTSUPP;

	dev = to_weft_dev(ibucontext->device);
	if (cmpxchg(&dev->explained, thread, 0) == thread && subject.flags)
		return 0;
	in.program = weft_program(true, NULL);
	weft_report(dev, subject.qp, &in);
	return 0;
}

static int
UVERBS_HANDLER(WEFT_IB_METHOD_EXPLAIN)(struct uverbs_attr_bundle *attrs)
{
	struct ib_ucontext *ibucontext = ib_uverbs_get_ucontext(attrs);
	struct weft_explain in = { .program = weft_program(true, NULL) };
	struct weft_explanation *out;
	u64 after;
	int err;

	if (IS_ERR(ibucontext))
		return PTR_ERR(ibucontext);
	err = uverbs_copy_from(&after, attrs, WEFT_IB_ATTR_AFTER);
	if (err)
		return err;
	out = uverbs_alloc(attrs, sizeof(*out));
	if (IS_ERR(out))
		return PTR_ERR(out);

	in.after = cpu_to_le64(after);
	return weft_cmd_explain(to_weft_dev(ibucontext->device), 0, &in, out) ?:
		       uverbs_copy_to(attrs, WEFT_IB_ATTR_EXPLANATION, out,
				      sizeof(*out));
}

DECLARE_UVERBS_NAMED_METHOD(WEFT_IB_METHOD_REPORT,
			    WEFT_INPUT(WEFT_IB_ATTR_REPORT, struct weft_report),
			    WEFT_INPUT(WEFT_IB_ATTR_SUBJECT,
				       struct weft_ib_subject));

DECLARE_UVERBS_NAMED_METHOD(WEFT_IB_METHOD_EXPLAIN,
			    WEFT_INPUT(WEFT_IB_ATTR_AFTER, u64),
			    WEFT_OUTPUT(WEFT_IB_ATTR_EXPLANATION,
					struct weft_explanation));

DECLARE_UVERBS_GLOBAL_METHODS(WEFT_IB_OBJECT_WHY,
			      &UVERBS_METHOD(WEFT_IB_METHOD_REPORT),
			      &UVERBS_METHOD(WEFT_IB_METHOD_EXPLAIN));

const struct uapi_definition weft_why_defs[] = {
	UAPI_DEF_CHAIN_OBJ_TREE_NAMED(WEFT_IB_OBJECT_WHY),
	{},
};
