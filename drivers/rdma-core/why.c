// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Reports refusals to the card's record, and prints a program's own entries. */
#include <ctype.h>
#include <stdio.h>

#include "weft.h"

/* Beyond so many, a post's refusals are reported each time that they double. */
#define EXACT_REPEATS 16

static int explain(struct ibv_context *context, u64 after,
		   struct weft_explanation *out)
{
	struct ib_uverbs_attr attrs[] = {
		weft_attr_in(WEFT_IB_ATTR_AFTER, &after, sizeof(after)),
		weft_attr_out(WEFT_IB_ATTR_EXPLANATION, out, sizeof(*out)),
	};

	return weft_call(context, WEFT_IB_OBJECT_WHY, WEFT_IB_METHOD_EXPLAIN,
			 attrs, ARRAY_SIZE(attrs));
}

/* Names are others' text, which must not drive a terminal. */
static void print_line(const char *text)
{
	char line[4 * WEFT_WHY_SENTENCE + 1] = "", *end = line;

	for (size_t i = 0; i < WEFT_WHY_SENTENCE && text[i]; i++) {
		u8 byte = text[i];

		end += sprintf(
			end, isascii(byte) && isprint(byte) ? "%c" : "\\x%02x",
			byte);
	}
	fprintf(stderr, "weft: %s\n", line);
}

void weft_why_start(struct ibv_context *context)
{
	struct weft_device *device = to_wdev(context->device);
	const char *wanted = getenv("WEFT_WHY");
	struct weft_explanation latest;

	if (!wanted || !*wanted || !strcmp(wanted, "0"))
		return;

	/* An earlier process may have had the same id. */
	pthread_mutex_lock(&device->mutex);
	if (!device->prints && !explain(context, U64_MAX, &latest)) {
		device->printed = le64_to_cpu(latest.id);
		WRITE_ONCE(device->prints, true);
	}
	pthread_mutex_unlock(&device->mutex);
}

__cold void weft_why_print(struct ibv_context *context)
{
	struct weft_device *device = to_wdev(context->device);
	struct weft_explanation next;
	int kept = errno, err;

	if (!READ_ONCE(device->prints))
		return;

	pthread_mutex_lock(&device->mutex);
	while (!(err = explain(context, device->printed, &next)) &&
	       next.text[0]) {
		device->printed = le64_to_cpu(next.id);
		print_line(next.text);
	}
	if (err == EIO && device->prints) {
		print_line("the card is dead, or unplugged");
		WRITE_ONCE(device->prints, false);
	}
	pthread_mutex_unlock(&device->mutex);
	errno = kept;
}

static struct weft_report describe(enum weft_report_kind kind, const char *text,
				   int err, const struct why *why)
{
	struct weft_report report = {
		.kind = kind,
		.reason = cpu_to_le16(why->code),
		.count = cpu_to_le32(1),
		.detail = cpu_to_le64(err),
	};

	for (unsigned int i = 0; i < WEFT_WHY_VALUES; i++)
		report.values[i] = cpu_to_le64(why->values[i]);
	memcpy(report.text, text, strnlen(text, sizeof(report.text)));
	return report;
}

static void file(struct ibv_context *context, struct weft_ib_subject subject,
		 struct weft_report report)
{
	struct ib_uverbs_attr attrs[] = {
		weft_attr_in(WEFT_IB_ATTR_REPORT, &report, sizeof(report)),
		weft_attr_in(WEFT_IB_ATTR_SUBJECT, &subject, sizeof(subject)),
	};
	int kept = errno;

	weft_call(context, WEFT_IB_OBJECT_WHY, WEFT_IB_METHOD_REPORT, attrs,
		  ARRAY_SIZE(attrs));
	weft_why_print(context);
	errno = kept;
}

void weft_report(struct ibv_context *context, enum weft_report_kind kind,
		 u32 qp, const char *text, const struct why *why)
{
	file(context, (struct weft_ib_subject){ qp, 0 },
	     describe(kind, text, 0, why));
}

__cold int weft_refuse_why(struct ibv_context *context, const char *verb,
			   int err, const struct why *why)
{
	file(context, (struct weft_ib_subject){},
	     describe(WEFT_REPORT_VERB, verb, err, why));
	return weft_result(err);
}

/* Not all callers hold the queue's lock, so a race may cost a count. */
static int refuse_post(struct ibv_context *context, struct weft_repeat *repeat,
		       u32 qp, struct weft_report report)
{
	u16 reason = le16_to_cpu(report.reason);
	u64 count = READ_ONCE(repeat->reason) == reason ?
			    READ_ONCE(repeat->count) + 1 :
			    1;

	WRITE_ONCE(repeat->reason, reason);
	WRITE_ONCE(repeat->count, count);
	if (count > EXACT_REPEATS)
		report.count = cpu_to_le32(count & (count - 1) ? 0 : count / 2);
	if (report.count)
		file(context, (struct weft_ib_subject){ qp, 0 }, report);
	return weft_result((int)le64_to_cpu(report.detail));
}

__cold int weft_refuse_send_why(struct weft_sq *sq, int err,
				const struct why *why)
{
	struct ibv_qp *qp = &container_of(sq, struct weft_qp, sq)->verbs.qp;

	return refuse_post(qp->context, &sq->refused, qp->qp_num,
			   describe(WEFT_REPORT_VERB, "post_send", err, why));
}

__cold int weft_refuse_recv_why(struct weft_rq *rq, int err,
				const struct why *why)
{
	struct weft_srq *srq;
	struct ibv_qp *qp;

	if (rq->shared) {
		srq = container_of(rq, struct weft_srq, rq);
		return refuse_post(srq->verbs.srq.context, &rq->refused, 0,
				   describe(WEFT_REPORT_VERB, "post_srq_recv",
					    err, why));
	}
	qp = &container_of(rq, struct weft_qp, rq)->verbs.qp;
	return refuse_post(qp->context, &rq->refused, qp->qp_num,
			   describe(WEFT_REPORT_VERB, "post_recv", err, why));
}

int weft_judge(struct ibv_context *context, const char *verb, u32 qp, int err,
	       const struct why *guess)
{
	bool is_mistake = err == EINVAL || err == EBUSY || err == EPERM ||
			  err == EOPNOTSUPP || err == ENODATA;
	struct why why = err == EBUSY ? WHY(IN_USE) : WHY(KERNEL_REFUSED);

	if (!err)
		return 0;
	if (is_mistake && guess && guess->code)
		why = *guess;
	file(context, (struct weft_ib_subject){ qp, WEFT_IB_REPORT_GUESS },
	     describe(WEFT_REPORT_VERB, verb, err, &why));
	return weft_result(err);
}
