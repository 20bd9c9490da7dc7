/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The ends of a scenario's conversation, and what is wanted of them. */
#ifndef TESTS_END_H
#define TESTS_END_H

#include "scenario.h"

#define END_MEMORY 0x20000
#define END_SGES 16
#define GRH_SIZE 40
#define TEST_QKEY 0x1234abcd
#define TEST_IMM 0xfeedf00d
#define BAD_KEY 0x7fff00
#define REMOTE_ACCESS                                       \
	(IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | \
	 IBV_ACCESS_REMOTE_ATOMIC)
#define ALL_ACCESS (IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND | REMOTE_ACCESS)

/* The attributes that each step of an RC connection takes */
#define INIT_MASK (IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT)
#define PATH_MASK \
	(IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN)
#define RETRY_MASK                                              \
	(IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | \
	 IBV_QP_MAX_QP_RD_ATOMIC)

/* How ends are made and connected; a scenario may change it first. */
extern struct settings {
	struct ibv_qp_init_attr_ex init;
	struct ibv_qp_attr attr;
	int cq_depth;
} settings;

/*
 * A QP with a CQ, and registered memory that holds a pattern of its own. Its
 * work requests of both kinds are numbered from 1.
 */
struct end {
	struct host *host;
	struct end *peer;
	struct ibv_comp_channel *channel;
	struct ibv_cq *cq;
	struct ibv_qp *qp;
	struct ibv_srq *srq;
	struct ibv_mr *mr;
	u8 *memory;
	u32 seed;
	u64 requests;
	struct ibv_send_wr wr; /* the next request */
	struct ibv_sge sges[END_SGES];
	struct ibv_wc wc; /* the last completion */
};

/* The usual two, on the first and the second host */
extern struct end *a, *b;

/* An end has no QP at first, so that its CQ or SRQ can be chosen. */
struct end *new_end(struct host *on);
void add_srq(struct end *end, u32 depth);
struct ibv_qp_init_attr_ex init_attr(struct end *end, enum ibv_qp_type type);
void add_qp(struct end *end, enum ibv_qp_type type);
struct ibv_ah_attr address(struct host *from, struct host *to);
int set_state(struct end *end, enum ibv_qp_state state);
/* To the next of Init, RTR and RTS. */
int try_step(struct end *end);
/* Takes the steps that lie between the QP's state and this one. */
void advance(struct end *end, enum ibv_qp_state state);
void connect_ends(struct end *one, struct end *other);

/* Each of these three includes the one before, unless that has been done. */
void make_ends(void);
void make_qps(enum ibv_qp_type type);
void start(enum ibv_qp_type type);

struct ibv_sge piece(struct end *end, size_t offset, u32 length);
/* Fills end->wr: signaled, from the start of its memory to the peer's. */
struct ibv_send_wr *prepare(struct end *end, enum ibv_wr_opcode opcode,
			    u32 length);
int try_post(struct end *end);
void post(struct end *end);
void submit(struct end *end, enum ibv_wr_opcode opcode, u32 length);
int try_receive(struct end *end, struct ibv_sge *sges, int count);
void receive(struct end *end, u32 length);

/* The length counts for receives, reads and atomics only. */
void want_done(struct end *end, u64 id, enum ibv_wc_opcode opcode, u32 length);
void want_error(struct end *end, u64 id, enum ibv_wc_status status);
void want_event(struct end *end, enum ibv_event_type type);
void want_state(struct end *end, enum ibv_qp_state state);
void want_cq_event(struct end *end);
/* No completion and no event of either kind, at the end or at its peer. */
void want_quiet(struct end *end);

/* @to has the pattern of @from there, and its own in the next byte. */
void want_copy(struct end *to, size_t to_offset, struct end *from,
	       size_t from_offset, size_t length);
void want_untouched(struct end *end);
void restore(struct end *end);

/* Sends a message to the peer, with all that is wanted of that. */
void exchange(struct end *from, u32 length);
/* Posts end->wr, which must complete like this. */
void post_done(struct end *end, enum ibv_wc_opcode opcode, u32 length);
void post_error(struct end *end, enum ibv_wc_status status);

#endif /* TESTS_END_H */
