/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The reasons for refused verbs, and WEFT_WHY. */
#ifndef WEFT_PROVIDER_WHY_H
#define WEFT_PROVIDER_WHY_H

#include <weft/why.h>

struct ibv_context;
struct weft_rq;
struct weft_sq;

/* A queue's refused posts, which a program may repeat millions of times. */
struct weft_repeat {
	u64 count;
	u16 reason;
};

/* Files a finding or a note on a QP, or with 0 on none. */
void weft_report(struct ibv_context *context, enum weft_report_kind kind,
		 u32 qp, const char *text, const struct why *why);

/* These file why @verb fails with @err, and return that, in errno too. */
int weft_refuse_why(struct ibv_context *context, const char *verb, int err,
		    const struct why *why);
int weft_refuse_send_why(struct weft_sq *sq, int err, const struct why *why);
int weft_refuse_recv_why(struct weft_rq *rq, int err, const struct why *why);

#define weft_refuse(context, verb, err, ...) \
	weft_refuse_why(context, verb, err, &WHY(__VA_ARGS__))
#define weft_refuse_send(sq, err, ...) \
	weft_refuse_send_why(sq, err, &WHY(__VA_ARGS__))
#define weft_refuse_recv(rq, err, ...) \
	weft_refuse_recv_why(rq, err, &WHY(__VA_ARGS__))

/*
 * For what a command has returned, which may be 0. The RDMA core does not say
 * why it refuses, so unless the driver has, @guess is filed. It may be NULL.
 */
int weft_judge(struct ibv_context *context, const char *verb, u32 qp, int err,
	       const struct why *guess);

static inline int weft_checked(struct ibv_context *context, const char *verb,
			       int err)
{
	return weft_judge(context, verb, 0, err, NULL);
}

/* With WEFT_WHY, prints the program's entries that are new. */
void weft_why_start(struct ibv_context *context);
void weft_why_print(struct ibv_context *context);

#endif /* WEFT_PROVIDER_WHY_H */
