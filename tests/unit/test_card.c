// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The card's registers, doorbells, event queues, CQs and SRQs. */

#include "support/pair.h"

static void write_once(void)
{
	pair_post(&a, pair_wqe(&a, WEFT_OP_WRITE), 8);
	rig_run(0);
}

static void an_idle_card_sleeps_with_no_timer(void **state)
{
	pair_start(WEFT_QPT_RC);
	write_once();
	rig_run(NSEC_PER_SEC);
	assert_true(a.host->asleep && a.host->user.page->asleep);
	assert_true(sched_next(&bed.sched) == SCHED_NEVER);
}

static void disabling_frees_all_and_takes_the_link_down(void **state)
{
	pair_start(WEFT_QPT_RC);
	pair_post(&a, pair_wqe(&a, WEFT_OP_WRITE), PAIR_MEMORY);
	rig_turn();
	a.host->regs.control = 0;
	rig_run(NSEC_PER_SEC);
	assert_int_equal(a.host->regs.status, 0);
	assert_false(link_is_up(bed_port("s:1")));
	pair_expect_nothing(&a);
}

static void too_many_commands_are_fatal(void **state)
{
	struct weft_regs *regs;
	unsigned int interrupts;

	pair_plug(NULL, NULL);
	regs = &a.host->regs;
	interrupts = a.host->interrupts;
	regs->admin_producer = cpu_to_le32(le32_to_cpu(regs->admin_producer) +
					   WEFT_ADMIN_DEPTH + 1);
	rig_run(0);
	assert_int_equal(le32_to_cpu(regs->status),
			 WEFT_STATUS_FATAL |
				 FIELD_PREP(WEFT_STATUS_CAUSE,
					    WEFT_FATAL_ADMIN_QUEUE));
	assert_true(a.host->interrupts > interrupts);
}

static void commands_name_their_fault(void **state)
{
	struct weft_create_eec eec = {};

	pair_start(WEFT_QPT_RC);
	assert_int_equal(rig_command(a.host, 0x7f, 0, NULL, 0), -EOPNOTSUPP);
	assert_int_equal(rig_command(a.host, WEFT_CMD_DESTROY_QP, 9, NULL, 0),
			 -ENOENT);
	assert_int_equal(rig_command(a.host, WEFT_CMD_DESTROY_CQ, a.cq.number,
				     NULL, 0),
			 -EBUSY);
	assert_int_equal(rig_command(a.host, WEFT_CMD_CREATE_EEC,
				     rig_eec(a.host, 0), &eec, sizeof(eec)),
			 -EEXIST);
	assert_int_equal(rig_command(a.host, WEFT_CMD_CREATE_EEC, TP_EEC_LIMIT,
				     &eec, sizeof(eec)),
			 -EINVAL);
}

static void a_doorbell_reaches_only_its_own_context(void **state)
{
	pair_start(WEFT_QPT_RC);
	rig_run(0);
	a.qp.local = &a.host->driver.local;
	write_once();
	pair_expect_nothing(&a);
	rig_ring(&a.host->user, WEFT_DOORBELL_QP, a.qp.number);
	pair_expect(&a, WEFT_WC_SUCCESS);
}

static void a_doorbell_that_overflows_is_not_lost(void **state)
{
	pair_start(WEFT_QPT_RC);
	rig_run(0);
	for (int i = 0; i < WEFT_DOORBELL_ENTRIES; i++)
		rig_ring(&a.host->user, WEFT_DOORBELL_QP, 0);
	write_once();
	rig_run(NSEC_PER_MSEC);
	pair_expect(&a, WEFT_WC_SUCCESS);
}

static void an_overflow_among_many_qps_holds_no_doorbell_up(void **state)
{
	struct tp_local_queue early, idle;
	struct weft_cqe cqe;

	pair_start(WEFT_QPT_RC);
	early = a.qp;
	for (int i = 0; i < 1000; i++)
		rig_qp(&a.host->user, &idle, rig_qp_attr(WEFT_QPT_RC, &a.cq),
		       0);
	pair_join(WEFT_QPT_RC);
	for (int i = 0; i < WEFT_DOORBELL_ENTRIES; i++)
		rig_ring(&a.host->user, WEFT_DOORBELL_QP, 0);
	write_once();
	rig_run(0);
	bed.sched.now += NSEC_PER_MSEC;
	rig_turn();

	tp_local_post_send(
		&early,
		&(struct weft_send_wqe){ .opcode = WEFT_OP_WRITE,
					 .flags = WEFT_SEND_SIGNALED },
		NULL);
	rig_turn();
	assert_true(tp_local_poll(&a.cq, &cqe));
	assert_int_equal(le32_to_cpu(cqe.qp), early.number);
	assert_int_equal(le32_to_cpu(pair_expect(&a, WEFT_WC_SUCCESS).qp),
			 a.qp.number);
}

static void an_impossible_count_costs_only_its_qp(void **state)
{
	pair_start(WEFT_QPT_RC);
	a.qp.record->send_producer = cpu_to_le32(a.qp.depth + 1);
	rig_ring(&a.host->user, WEFT_DOORBELL_QP, a.qp.number);
	pair_expect_event(&a, WEFT_EVENT_QP_FATAL);
	pair_expect_nothing(&a);
	assert_int_equal(pair_state(&a), WEFT_QPS_ERROR);
	assert_int_equal(pair_state(&b), WEFT_QPS_RTS);
}

static void an_entry_that_changes_under_way_fails(void **state)
{
	struct weft_sge *sge;

	pair_start(WEFT_QPT_RC);
	pair_post(&a, pair_wqe(&a, WEFT_OP_READ), PAIR_MEMORY);
	rig_turn();
	sge = (void *)(a.qp.send_ring + sizeof(struct weft_send_wqe));
	sge->length = cpu_to_le32(10);
	pair_expect(&a, WEFT_WC_LOC_QP_OP_ERR);
}

static void arming_gives_one_event(void **state)
{
	pair_start(WEFT_QPT_RC);
	tp_local_arm(&a.cq, false);
	write_once();
	write_once();
	pair_expect_event(&a, WEFT_EVENT_COMPLETION);
	pair_expect(&a, WEFT_WC_SUCCESS);

	/* For the entry that is there, only after a doorbell. */
	tp_local_arm(&a.cq, false);
	rig_ring(&a.host->user, WEFT_DOORBELL_CQ, a.cq.number);
	pair_expect_event(&a, WEFT_EVENT_COMPLETION);

	/* But no entry is announced twice. */
	tp_local_arm(&a.cq, false);
	rig_ring(&a.host->user, WEFT_DOORBELL_CQ, a.cq.number);
	pair_expect(&a, WEFT_WC_SUCCESS);
	pair_expect_nothing(&a);
}

static void a_solicited_arm_ignores_the_rest(void **state)
{
	struct weft_send_wqe wqe;

	pair_start(WEFT_QPT_RC);
	wqe = pair_wqe(&a, WEFT_OP_SEND);
	tp_local_arm(&b.cq, true);
	pair_post_recv(&b, 8);
	pair_post_recv(&b, 8);
	pair_post(&a, wqe, 8);
	pair_expect(&b, WEFT_WC_SUCCESS);
	pair_expect_nothing(&b);

	wqe.flags |= WEFT_SEND_SOLICITED;
	pair_post(&a, wqe, 8);
	pair_expect_event(&b, WEFT_EVENT_COMPLETION);
}

static void moderation_waits_for_the_count_or_the_period(void **state)
{
	struct weft_moderate_cq in = { cpu_to_le16(3), cpu_to_le16(100) };
	struct weft_eqe eqe;

	pair_start(WEFT_QPT_RC);
	assert_false(rig_command(a.host, WEFT_CMD_MODERATE_CQ, a.cq.number, &in,
				 sizeof(in)));
	tp_local_arm(&a.cq, false);
	write_once();
	write_once();
	assert_false(rig_event(a.host, &eqe));
	write_once();
	pair_expect_event(&a, WEFT_EVENT_COMPLETION);

	tp_local_arm(&a.cq, false);
	write_once();
	rig_run(99 * NSEC_PER_USEC);
	assert_false(rig_event(a.host, &eqe));
	rig_run(NSEC_PER_USEC);
	pair_expect_event(&a, WEFT_EVENT_COMPLETION);
}

static void an_overrun_stops_the_cq_and_its_qp(void **state)
{
	pair_start(WEFT_QPT_RC);
	for (u32 i = 0; i <= a.cq.depth; i++)
		write_once();
	pair_expect_event(&a, WEFT_EVENT_CQ_OVERRUN);
	pair_expect_event(&a, WEFT_EVENT_QP_FATAL);
	for (u32 i = 0; i < a.cq.depth; i++)
		assert_int_equal(le32_to_cpu(pair_expect(&a, 0).tag), i);
	pair_expect_nothing(&a);
}

static int resize_cq(u8 log_depth)
{
	struct weft_ring_buffer in;
	u8 *ring = rig_keep(a.host,
			    tp_local_ring(&in, log_depth, WEFT_LOG_CQE_SIZE));
	int err = rig_command(a.host, WEFT_CMD_RESIZE_CQ, a.cq.number, &in,
			      sizeof(in));

	if (!err) {
		a.cq.ring = (void *)ring;
		a.cq.record = (void *)(ring + le32_to_cpu(in.record));
		a.cq.depth = BIT(log_depth);
	}
	return err;
}

static void a_resize_keeps_the_entries(void **state)
{
	pair_start(WEFT_QPT_RC);
	for (int i = 0; i < 5; i++)
		write_once();
	assert_int_equal(resize_cq(2), -EINVAL);
	pair_expect(&a, WEFT_WC_SUCCESS);
	pair_expect(&a, WEFT_WC_SUCCESS);
	assert_false(resize_cq(2));
	write_once();
	for (u32 i = 2; i < 6; i++)
		assert_int_equal(le32_to_cpu(pair_expect(&a, 0).tag), i);
	pair_expect_nothing(&a);
}

/* Takes all events, also those that were held back. Returns how many. */
static u32 drain_events(void)
{
	struct weft_eqe eqe;
	u32 seen = 0, earlier;

	do {
		earlier = seen;
		while (rig_event(a.host, &eqe))
			seen++;
		rig_run(NSEC_PER_MSEC);
	} while (seen != earlier);
	return seen;
}

static void a_full_event_queue_loses_nothing(void **state)
{
	const u32 count = 200;
	struct weft_eqe eqe;
	u32 first;

	pair_start(WEFT_QPT_RC);
	first = a.host->next_number;
	for (u32 i = 0; i < count; i++) {
		rig_cq(&a.host->user, &a.cq, 0);
		pair_join(WEFT_QPT_RC);
		tp_local_arm(&a.cq, false);
		write_once();
	}
	for (u32 i = 0; i < count; i++) {
		assert_true(rig_event(a.host, &eqe));
		assert_int_equal(le32_to_cpu(eqe.number), first + 2 * i);
		rig_run(NSEC_PER_MSEC);
	}
	assert_false(rig_event(a.host, &eqe));
}

static void a_cq_has_one_event_held_at_most(void **state)
{
	pair_start(WEFT_QPT_RC);
	drain_events();
	for (int i = 0; i < 1000; i++) {
		tp_local_arm(&a.cq, false);
		write_once();
		pair_expect(&a, WEFT_WC_SUCCESS);
	}
	assert_int_equal(drain_events(), RIG_EVENTS + 1);

	tp_local_arm(&a.cq, false);
	write_once();
	assert_int_equal(drain_events(), 1);
}

static void a_qp_has_one_event_of_each_kind_held_at_most(void **state)
{
	pair_start(WEFT_QPT_RC);
	drain_events();
	for (int i = 0; i < 1000; i++) {
		assert_false(rig_move(a.host, a.qp.number, WEFT_QPS_SQD,
				      WEFT_ATTR_NOTIFY_DRAINED));
		assert_false(rig_move(a.host, a.qp.number, WEFT_QPS_RTS, 0));
	}
	a.qp.record->send_producer = cpu_to_le32(a.qp.depth + 1);
	rig_ring(&a.host->user, WEFT_DOORBELL_QP, a.qp.number);
	rig_run(0);
	assert_int_equal(drain_events(), RIG_EVENTS + 2);
}

static void bad_keys_do_not_pile_events_up(void **state)
{
	struct weft_send_wqe wqe;
	u32 taken;

	pair_start(WEFT_QPT_UD);
	drain_events();
	wqe = pair_wqe(&b, WEFT_OP_SEND);
	wqe.av = rig_av(a.host, 1);
	wqe.qkey = cpu_to_le32(RIG_QKEY + 1);
	for (int i = 0; i < 1000; i++) {
		pair_post(&b, wqe, 8);
		pair_expect(&b, WEFT_WC_SUCCESS);
		rig_run(NSEC_PER_SEC / 50);
	}

	taken = le32_to_cpu(a.host->event_record->consumer);
	for (int i = 0; i < 100; i++)
		drain_events();
	assert_in_range(le32_to_cpu(a.host->event_record->consumer) - taken,
			RIG_EVENTS + 1, RIG_EVENTS + 2);
}

static void an_srq_reports_its_limit_and_returns_its_receives(void **state)
{
	struct weft_srq_limit limit = { cpu_to_le32(2) };
	struct tp_local_queue srq;
	struct weft_create_qp attr;
	struct weft_sge sge;

	pair_plug(NULL, NULL);
	pair_create(WEFT_QPT_RC);
	rig_srq(&b.host->user, &srq, (struct weft_create_srq){}, 2);
	attr = rig_qp_attr(WEFT_QPT_RC, &b.cq);
	attr.flags = WEFT_QP_SRQ;
	attr.srq = cpu_to_le32(srq.number);
	rig_qp(&b.host->user, &b.qp, attr, 2);
	pair_connect(&a, pair_attr(&a));
	pair_connect(&b, pair_attr(&b));
	sge = tp_local_sge(b.memory, PAIR_MEMORY, b.key);
	for (u32 tag = 0; tag < 3; tag++)
		tp_local_post_recv(&srq, tag, &sge, 1);
	assert_false(rig_command(b.host, WEFT_CMD_ARM_SRQ, srq.number, &limit,
				 sizeof(limit)));

	pair_post(&a, pair_wqe(&a, WEFT_OP_SEND), 8);
	pair_expect(&b, WEFT_WC_SUCCESS);
	pair_expect_nothing(&b);

	pair_post(&a, pair_wqe(&a, WEFT_OP_SEND), PAIR_MEMORY);
	assert_false(rig_move(b.host, b.qp.number, WEFT_QPS_ERROR, 0));
	pair_expect_event(&b, WEFT_EVENT_SRQ_LIMIT);
	assert_int_equal(le32_to_cpu(pair_expect(&b, WEFT_WC_FLUSH_ERR).tag),
			 1);
	pair_expect_event(&b, WEFT_EVENT_QP_LAST_WQE);
	pair_expect_nothing(&b);
}

static void a_card_holds_65536_qps_cqs_and_keys(void **state)
{
	struct weft_create_qp qp;
	struct weft_create_cq cq = {};
	u8 *ring;

	pair_plug(NULL, NULL);
	/* They stay idle, so they can share their memory. */
	ring = rig_keep(a.host, tp_local_ring(&cq.mem, 0, WEFT_LOG_CQE_SIZE));
	qp = rig_qp_attr(WEFT_QPT_RC, &a.cq);
	qp.buffer = cq.mem.buffer;
	for (u32 i = 0; i < 65536; i++) {
		u32 number = a.host->next_number++;

		assert_false(rig_command(a.host, WEFT_CMD_CREATE_CQ, number,
					 &cq, sizeof(cq)));
		assert_false(rig_command(a.host, WEFT_CMD_CREATE_QP, number,
					 &qp, sizeof(qp)));
		rig_register(a.host, ring, 1, 0);
	}
	pair_join(WEFT_QPT_RC);
	write_once();
	pair_expect(&a, WEFT_WC_SUCCESS);
}

/* The driver gives one user a quarter of each kind of number. */
static void objects_keep_to_a_budget_that_one_user_cannot_spend(void **state)
{
	struct weft_create_key key = { .type = WEFT_KEY_WINDOW1 };
	const u32 first = 1 << 14;
	struct weft_create_eec eec = {};
	struct weft_create_srq srq = {};
	struct weft_create_cq cq = {};
	struct weft_create_qp qp;
	u32 number = first;
	int err;

	pair_plug(NULL, NULL);
	rig_keep(a.host, tp_local_ring(&cq.mem, 10, WEFT_LOG_CQE_SIZE));
	srq.mem = cq.mem;
	qp = rig_qp_attr(WEFT_QPT_RC, &a.cq);
	qp.buffer = cq.mem.buffer;
	qp.send = cq.mem.ring;

#define create(kind, n, in) \
	rig_command(a.host, WEFT_CMD_CREATE_##kind, n, &(in), sizeof(in))
	for (u32 i = 0; i < TP_KEY_LIMIT / 4; i++)
		assert_false(create(KEY, first + i, key));
	for (u32 i = 0; i < TP_CQ_LIMIT / 4; i++)
		assert_false(create(CQ, first + i, cq));
	for (u32 i = 0; i < TP_SRQ_LIMIT / 4; i++)
		assert_false(create(SRQ, first + i, srq));
	for (u32 i = 0; i < TP_EEC_LIMIT / 4; i++)
		assert_false(create(EEC, first + i, eec));
	while (!(err = create(QP, number, qp)))
		number++;
	assert_int_equal(err, -ENOMEM);
	assert_in_range(number - first, TP_QP_LIMIT / 4, TP_QP_LIMIT / 3);

	assert_false(rig_command(a.host, WEFT_CMD_DESTROY_QP, first, NULL, 0));
	assert_false(create(QP, number, qp));
}

static void post_writes(int count, u32 length)
{
	while (count--) {
		pair_post(&a, pair_wqe(&a, WEFT_OP_WRITE), length);
		rig_turn();
	}
}

static void a_stream_is_not_asked_to_kick(void **state)
{
	pair_start(WEFT_QPT_RC);
	a.host->bus.nap_ns = NSEC_PER_MSEC;

	post_writes(32, 8);
	assert_true(hca_sleep(a.host->hca));
	assert_int_not_equal(a.host->user.page->asleep, 0);

	post_writes(2, 4 * IBA_MAX_MTU);
	assert_true(hca_sleep(a.host->hca));
	assert_int_equal(a.host->user.page->asleep, 0);

	sched_run(&bed.sched, bed.sched.now + NSEC_PER_MSEC);
	assert_true(hca_sleep(a.host->hca));
	assert_int_not_equal(a.host->user.page->asleep, 0);
}

/* Posts @count writes, and returns whether the card takes them up at once. */
static bool is_taken_up(int count, u8 flags)
{
	struct weft_send_wqe wqe = pair_wqe(&a, WEFT_OP_WRITE);
	bool taken;

	wqe.flags = flags;
	while (count--)
		pair_post(&a, wqe, 8);
	taken = hca_poll(a.host->hca);
	rig_turn();
	return taken;
}

static void only_a_burst_is_left_to_gather(void **state)
{
	pair_start(WEFT_QPT_RC);
	a.host->bus.gather_ns = NSEC_PER_USEC;

	for (int i = 0; i < 4; i++)
		assert_true(is_taken_up(1, 0));
	for (int i = 0; i < 4; i++)
		assert_true(is_taken_up(2, WEFT_SEND_SIGNALED));
	for (int i = 0; i < 8; i++)
		pair_expect(&a, WEFT_WC_SUCCESS);

	assert_true(is_taken_up(2, 0));
	assert_true(is_taken_up(2, 0));
	assert_false(is_taken_up(1, WEFT_SEND_SIGNALED));
	assert_false(hca_sleep(a.host->hca));

	sched_run(&bed.sched, bed.sched.now + NSEC_PER_USEC);
	assert_true(hca_poll(a.host->hca));
	sched_run(&bed.sched, bed.sched.now + NSEC_PER_USEC);
	pair_expect(&a, WEFT_WC_SUCCESS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(an_idle_card_sleeps_with_no_timer),
		RIG_TEST(disabling_frees_all_and_takes_the_link_down),
		RIG_TEST(too_many_commands_are_fatal),
		RIG_TEST(commands_name_their_fault),
		RIG_TEST(a_card_holds_65536_qps_cqs_and_keys),
		RIG_TEST(objects_keep_to_a_budget_that_one_user_cannot_spend),
		RIG_TEST(a_doorbell_reaches_only_its_own_context),
		RIG_TEST(a_doorbell_that_overflows_is_not_lost),
		RIG_TEST(an_overflow_among_many_qps_holds_no_doorbell_up),
		RIG_TEST(an_impossible_count_costs_only_its_qp),
		RIG_TEST(an_entry_that_changes_under_way_fails),
		RIG_TEST(arming_gives_one_event),
		RIG_TEST(a_solicited_arm_ignores_the_rest),
		RIG_TEST(moderation_waits_for_the_count_or_the_period),
		RIG_TEST(an_overrun_stops_the_cq_and_its_qp),
		RIG_TEST(a_resize_keeps_the_entries),
		RIG_TEST(a_full_event_queue_loses_nothing),
		RIG_TEST(a_cq_has_one_event_held_at_most),
		RIG_TEST(a_qp_has_one_event_of_each_kind_held_at_most),
		RIG_TEST(bad_keys_do_not_pile_events_up),
		RIG_TEST(an_srq_reports_its_limit_and_returns_its_receives),
		RIG_TEST(a_stream_is_not_asked_to_kick),
		RIG_TEST(only_a_burst_is_left_to_gather),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
