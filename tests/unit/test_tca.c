// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A TCA, with an initiator that does what Linux's does not, and a slow store. */
#include "unit/bed.h"

#include "nodes/tca/cm.h"
#include "nodes/tca/srp.h"
#include "nodes/tca/tca.h"

#define DISK_SIZE (2U << 20)
#define IU_LENGTH 260
#define SEND_ID 1
#define REQ_RETRIES 2

static struct {
	struct tca_store store;
	struct list ios;
	bool slow;
	unsigned int flushes;
	u8 disk[DISK_SIZE];

	struct node *tca;
	struct node_client client;
	struct tp_local_engine transport;
	struct tca_conn conn;
	struct iba_mad mad; /* the last from the TCA */
	unsigned int nr_mads;
	u32 serial;
	struct iba_cm_ids ids;

	u32 rkey;
	u8 memory[16384];
	struct {
		struct iba_srp_command head;
		union {
			struct iba_srp_buffer direct;
			struct {
				struct iba_srp_indirect indirect;
				struct iba_srp_buffer first;
			} __packed;
		};
	} __packed iu;
	struct {
		struct iba_srp_response head;
		u8 tail[28];
	} __packed responses[8], *response;
	unsigned int nr_responses;
} t;

static void finish_ios(struct tca_store *store)
{
	while (!list_empty(&t.ios)) {
		struct tca_io *io =
			list_first_entry(&t.ios, struct tca_io, node);

		list_del(&io->node);
		if (io->kind == TCA_IO_WRITE)
			memcpy(t.disk + io->offset, io->data, io->length);
		else
			memcpy(io->data, t.disk + io->offset, io->length);
		t.flushes += io->durable;
		io->done(io);
	}
}

static void submit(struct tca_store *store, struct tca_io *io)
{
	list_add_tail(&io->node, &t.ios);
}

static void settle(void)
{
	bed_run(NSEC_PER_MSEC);
	if (!t.slow)
		finish_ios(&t.store);
	bed_run(NSEC_PER_MSEC);
}

static bool take_mad(struct node_client *client,
		     const struct node_envelope *envelope,
		     const struct iba_mad *mad)
{
	t.mad = *mad;
	t.nr_mads++;
	return true;
}

static bool take_packet(struct node_client *client, struct net_port *port,
			const struct packet *pkt)
{
	tp_receive(&t.transport.engine, port, pkt);
	return true;
}

static void host_gone(struct node_client *client)
{
	tca_conn_close(&t.conn);
	tp_engine_cleanup(&t.transport.engine);
}

static void host_event(struct tp_engine *engine, u8 type, u32 number, u16 eq)
{
	task_post(&bed.sched, &t.conn.task);
}

static void host_poll(struct task *task)
{
	tca_conn_poll(&t.conn);
}

static void host_completed(struct tca_conn *conn, u32 id, u32 length)
{
	if (id == SEND_ID)
		return;
	t.response = &t.responses[t.nr_responses % ARRAY_SIZE(t.responses)];
	t.nr_responses++;
	tca_conn_receive(conn, 0, t.response, sizeof(*t.response));
}

static int start(void **state)
{
	static const struct node_client_ops ops = { .mad = take_mad,
						    .packet = take_packet,
						    .gone = host_gone };

	memset(&t, 0, sizeof(t));
	bed_start("star:2", NULL);
	node_remove_client(&bed_probe("host0")->client);
	node_remove_client(&bed_probe("host1")->client);
	list_init(&t.ios);
	t.store = (struct tca_store){ .nr_blocks = DISK_SIZE / TCA_BLOCK_SIZE,
				      .submit = submit,
				      .release = finish_ios };
	t.tca = bed_node("host1");
	assert_int_equal(tca_create(t.tca, &t.store), 0);

	t.client.ops = &ops;
	node_add_client(bed_node("host0"), &t.client);
	assert_int_equal(tp_local_engine_init(&t.transport, &bed.sched,
					      bed_end("host0"), 1, host_event),
			 0);
	t.rkey = tp_local_register(&t.transport.local, WEFT_FIRST_KEY_INDEX, 0,
				   t.memory, sizeof(t.memory),
				   WEFT_ACCESS_LOCAL_WRITE |
					   WEFT_ACCESS_REMOTE_WRITE |
					   WEFT_ACCESS_REMOTE_READ);
	return 0;
}

/* Returns what the TCA answers with, or 0. */
static u16 tell(u16 attr_id, const void *data, size_t size)
{
	struct node_envelope envelope = {
		.peer = { .lid = bed_end("host1")->lid,
			  .qp = 1,
			  .qkey = IBA_QKEY_GSI,
			  .pkey = IBA_PKEY_DEFAULT },
		.port = 1,
	};
	struct iba_mad mad = { .hdr = { 1, IBA_CLASS_CM, IBA_CM_VERSION,
					IBA_METHOD_SEND,
					.attr_id = cpu_to_be16(attr_id) } };

	memcpy(iba_mad_data(&mad), data, size);
	memset(&t.mad, 0, sizeof(t.mad));
	node_send_mad(bed_node("host0"), &envelope, &mad);
	settle();
	return be16_to_cpu(t.mad.hdr.attr_id);
}

static struct iba_srp_login_req *login_of(struct iba_cm_req *req)
{
	return (struct iba_srp_login_req *)req->private_data;
}

static struct iba_cm_req new_request(void)
{
	__be64 guid = cpu_to_be64(t.tca->agent.guid);
	u32 qpn = WEFT_FIRST_QP + ++t.serial;
	struct iba_cm_req req = {
		.local_id = cpu_to_be32(t.serial),
		.service_id = guid,
		.qpn_resources = cpu_to_be32(qpn << 8 | 4),
		.psn_timeout_retry = cpu_to_be32(77 << 8 | 16 << 3 | 3),
		.pkey = cpu_to_be16(IBA_PKEY_DEFAULT),
		.mtu_rnr_retry = IBA_MTU_1024 << 4,
		.cm_retries = REQ_RETRIES << 4,
		.primary = {
			.local_lid = cpu_to_be16(bed_end("host0")->lid),
			.remote_lid = cpu_to_be16(bed_end("host1")->lid),
			.remote_gid.prefix = cpu_to_be64(IBA_GID_PREFIX_DEFAULT),
			.remote_gid.guid = bed_end("host1")->guids[0],
			.ack_timeout = 10 << 3,
		},
	};

	*login_of(&req) =
		(struct iba_srp_login_req){ .iu_length = cpu_to_be32(IU_LENGTH),
					    .flags = 1,
					    .target = { guid, guid } };
	return req;
}

/* Returns 0, the CM's reason, or SRP's. */
static u32 ask(struct iba_cm_req req)
{
	const struct iba_cm_rej *rej = (const void *)(&t.mad.hdr + 1);

	if (tell(IBA_CM_REQ, &req, sizeof(req)) == IBA_CM_REP)
		return 0;
	assert_int_equal(be16_to_cpu(t.mad.hdr.attr_id), IBA_CM_REJ);
	if (be16_to_cpu(rej->reason) != IBA_CM_CONSUMER_REJECT)
		return be16_to_cpu(rej->reason);
	return be32_to_cpu(
		((struct iba_srp_login_rej *)rej->private_data)->reason);
}

static void log_in(void)
{
	static const struct tca_conn_ops ops = { .completed = host_completed };
	const struct iba_cm_rep *rep = (const void *)(&t.mad.hdr + 1);
	struct weft_qp_attr attr = {
		.mtu = IBA_MTU_1024,
		.access = WEFT_ACCESS_REMOTE_READ | WEFT_ACCESS_REMOTE_WRITE,
		.max_dest_rd_atomic = 4,
		.recv_psn = cpu_to_le32(77),
		.path.av = { .dlid = cpu_to_le16(bed_end("host1")->lid),
			     .port = 1 },
	};

	assert_int_equal(ask(new_request()), 0);
	attr.dest = cpu_to_le32(be32_to_cpu(rep->qpn) >> 8);
	attr.send_psn = cpu_to_le32(be32_to_cpu(rep->psn) >> 8);
	t.ids = (struct iba_cm_ids){ rep->ids.remote, rep->ids.local };
	tca_conn_close(&t.conn);
	t.conn = (struct tca_conn){ .ops = &ops };
	task_init(&t.conn.task, host_poll);
	assert_int_equal(tca_conn_open(&t.conn, &t.transport,
				       WEFT_FIRST_QP + t.serial, &attr),
			 0);
	t.nr_responses = 0;
	for (size_t i = 0; i < ARRAY_SIZE(t.responses); i++)
		tca_conn_receive(&t.conn, 0, &t.responses[i],
				 sizeof(*t.response));
}

static struct iba_srp_buffer piece(u32 offset, u32 length)
{
	return (struct iba_srp_buffer){
		cpu_to_be64((uintptr_t)t.memory + offset), cpu_to_be32(t.rkey),
		cpu_to_be32(length)
	};
}

/* Prepares a command of 10 bytes, with one piece of memory. */
static void prepare(u8 opcode, u32 block, u16 count, u32 length)
{
	memset(&t.iu, 0, sizeof(t.iu));
	t.iu.head.opcode = IBA_SRP_COMMAND;
	t.iu.head.formats = IBA_SRP_DIRECT << (opcode == 0x2a ? 4 : 0);
	t.iu.head.cdb[0] = opcode;
	put_unaligned_be32(block, t.iu.head.cdb + 2);
	put_unaligned_be16(count, t.iu.head.cdb + 7);
	t.iu.direct = piece(0, length);
}

/* Returns the sense or the code of the response, or -1 if none comes. */
static int issue(size_t length)
{
	unsigned int before = t.nr_responses;

	tca_conn_post(&t.conn, SEND_ID, WEFT_OP_SEND, &t.iu, length, 0, 0);
	settle();
	if (t.nr_responses == before)
		return -1;
	if (t.response->head.flags & IBA_SRP_HAS_CODE)
		return t.response->tail[3];
	if (!t.response->head.status)
		return 0;
	return t.response->tail[2] << 16 |
	       get_unaligned_be16(t.response->tail + 12);
}

static int run(u8 opcode, u32 block, u16 count, u32 length)
{
	prepare(opcode, block, count, length);
	return issue(sizeof(t.iu));
}

static void data_goes_both_ways_and_flushes_reach_the_store(void **state)
{
	log_in();
	for (size_t i = 0; i < 8192; i++)
		t.memory[i] = i * 7 + i / 256;
	assert_int_equal(run(0x2a, 3, 16, 8192), 0);
	assert_memory_equal(t.disk + 1536, t.memory, 8192);
	assert_int_equal(t.flushes, 0);

	assert_int_equal(run(0x28, 4, 2, 2048), 0);
	assert_memory_equal(t.memory, t.disk + 2048, 1024);
	assert_int_equal(t.response->head.flags, IBA_SRP_IN_UNDER);
	assert_int_equal(be32_to_cpu(t.response->head.in_residue), 1024);

	t.slow = true;
	assert_int_equal(run(0x35, 0, 0, 0), -1);
	t.slow = false;
	settle();
	assert_int_equal(t.nr_responses, 3);
	prepare(0x2a, 0, 1, 512);
	t.iu.head.cdb[1] = 0x08; /* force unit access */
	assert_int_equal(issue(sizeof(t.iu)), 0);
	assert_int_equal(t.flushes, 2);
}

static void a_table_that_is_not_in_the_command_is_fetched(void **state)
{
	struct iba_srp_buffer table[] = { piece(4000, 100), piece(0, 0),
					  piece(10, 924) };

	log_in();
	for (size_t i = 0; i < 1024; i++)
		t.disk[i] = i / 4;
	memcpy(t.memory + 8192, table, sizeof(table));
	prepare(0x28, 0, 2, 0);
	t.iu.head.formats = IBA_SRP_INDIRECT;
	t.iu.head.nr_in = 1;
	t.iu.indirect = (struct iba_srp_indirect){ piece(8192, sizeof(table)),
						   cpu_to_be32(1024) };
	t.iu.first = table[0];
	assert_int_equal(issue(sizeof(t.iu)), 0);
	assert_memory_equal(t.memory + 4000, t.disk, 100);
	assert_memory_equal(t.memory + 10, t.disk + 100, 924);

	t.iu.indirect.table = piece(8192, sizeof(*table));
	assert_int_equal(issue(sizeof(t.iu)), IBA_SRP_BAD_FIELD);
	t.iu.head.nr_in = 2;
	assert_int_equal(issue(sizeof(t.iu)), IBA_SRP_BAD_FIELD);
}

static void bad_commands_get_their_sense_and_write_nothing(void **state)
{
	static const u8 zeros[1024];

	log_in();
	memset(t.memory, 0xee, sizeof(t.memory));
	assert_int_equal(run(0x2a, t.store.nr_blocks - 1, 2, 1024),
			 SCSI_BAD_ADDRESS);
	assert_int_equal(run(0x2a, U32_MAX, 2, 1024), SCSI_BAD_ADDRESS);
	assert_int_equal(run(0x2a, 0, 2, 1023), SCSI_BAD_FIELD);
	assert_int_equal(run(0x28, 0, SCSI_MAX_TRANSFER / 512 + 1, 512),
			 SCSI_BAD_FIELD);
	assert_int_equal(run(0x42, 0, 0, 0), SCSI_BAD_OPCODE);
	prepare(0x2a, 0, 1, 512);
	assert_int_equal(issue(sizeof(t.iu.head)), IBA_SRP_BAD_FIELD);
	t.iu.head.lun = cpu_to_be64(1ULL << 48);
	assert_int_equal(issue(sizeof(t.iu)), SCSI_BAD_LUN);
	t.store.read_only = true;
	assert_int_equal(run(0x2a, 0, 1, 512), SCSI_WRITE_PROTECTED);
	assert_memory_equal(t.disk, zeros, sizeof(zeros));
	assert_memory_equal(t.disk + DISK_SIZE - sizeof(zeros), zeros,
			    sizeof(zeros));
}

static void an_abort_is_answered_after_the_command_has_ended(void **state)
{
	log_in();
	t.slow = true;
	assert_int_equal(run(0x28, 0, 1, 512), -1);
	t.iu.head.opcode = IBA_SRP_TASK_MANAGEMENT;
	t.iu.head.function = IBA_SRP_ABORT_TASK;
	assert_int_equal(issue(sizeof(t.iu.head)), -1);
	t.slow = false;
	settle();
	assert_int_equal(t.nr_responses, 2);
	assert_int_equal(t.responses[1].head.flags, IBA_SRP_HAS_CODE);
	assert_int_equal(t.responses[1].tail[3], IBA_SRP_COMPLETE);
}

static void a_channel_may_end_while_the_store_works(void **state)
{
	t.slow = true;
	log_in();
	run(0x28, 0, 1, 512);
	assert_int_equal(tell(IBA_CM_DREQ, &t.ids, sizeof(t.ids)), IBA_CM_DREP);
	log_in();
	run(0x2a, 0, 1, 512);
	t.slow = false;
	settle();
	assert_int_equal(t.nr_responses, 1);

	t.slow = true;
	run(0x28, 0, 1, 512);
	node_reboot(t.tca);
}

static void a_wrong_key_or_a_runt_ends_the_connection(void **state)
{
	log_in();
	t.rkey++;
	assert_int_equal(run(0x2a, 0, 1, 512), -1);
	assert_int_equal(be16_to_cpu(t.mad.hdr.attr_id), IBA_CM_DREQ);
	log_in();
	assert_int_equal(issue(5), -1);
	assert_int_equal(be16_to_cpu(t.mad.hdr.attr_id), IBA_CM_DREQ);
}

#define REJECTED(change, reason)                       \
	do {                                           \
		struct iba_cm_req req = new_request(); \
		(change);                              \
		assert_int_equal(ask(req), reason);    \
	} while (0)

static void bad_requests_are_rejected_with_their_reason(void **state)
{
	REJECTED(req.service_id = 0, IBA_CM_BAD_SERVICE_ID);
	REJECTED(req.eecn_transport = cpu_to_be32(2), IBA_CM_BAD_TRANSPORT);
	REJECTED(req.mtu_rnr_retry = 0x60, IBA_CM_BAD_MTU);
	REJECTED(req.primary.remote_gid.guid = 0, IBA_CM_BAD_GID);
	REJECTED(req.primary.remote_lid = 0, IBA_CM_BAD_LID);
	REJECTED(login_of(&req)->target[1] = 0, IBA_SRP_REJECT_TARGET);
	REJECTED(login_of(&req)->formats = cpu_to_be16(8),
		 IBA_SRP_REJECT_FORMAT);
	REJECTED(login_of(&req)->iu_length = cpu_to_be32(SRP_MAX_IU + 1),
		 IBA_SRP_REJECT_IU_LENGTH);

	log_in();
	t.serial--;
	REJECTED(req.local_id = 0, IBA_CM_STALE_CONNECTION);
}

static void a_reply_is_repeated_until_it_is_confirmed(void **state)
{
	struct iba_cm_req req = new_request();
	struct iba_mad first;

	ask(req);
	first = t.mad;
	ask(req);
	assert_memory_equal(&t.mad, &first, sizeof(first));
	bed_run(10 * NSEC_PER_SEC);
	assert_int_equal(t.nr_mads, 2 + REQ_RETRIES);

	log_in();
	tell(IBA_CM_RTU, &t.ids, sizeof(t.ids));
	bed_run(10 * NSEC_PER_SEC);
	assert_int_equal(t.nr_mads, 3 + REQ_RETRIES);

	/* Its RTU is lost, but a command will do. */
	log_in();
	assert_int_equal(run(0x28, 0, 1, 512), 0);
	bed_run(10 * NSEC_PER_SEC);
	assert_int_equal(run(0x28, 0, 1, 512), 0);
}

static void channels_are_limited_and_a_fresh_login_frees_them(void **state)
{
	struct iba_cm_req req;

	for (int i = 0; i < SRP_MAX_CHANNELS; i++)
		assert_int_equal(ask(new_request()), 0);
	assert_int_equal(ask(new_request()), IBA_SRP_REJECT_CHANNEL_LIMIT);
	req = new_request();
	login_of(&req)->flags = 0;
	tell(IBA_CM_REQ, &req, sizeof(req));
	assert_int_equal(ask(new_request()), 0);
}

static void damage(struct rng *rng, void *data, size_t size)
{
	for (u32 n = rng_below(rng, 4); n; n--)
		((u8 *)data)[rng_below(rng, size)] = rng_next(rng) >>
						     (56 + rng_below(rng, 8));
}

/* The sanitizers judge this one too. */
static void every_damaged_command_is_answered_or_ends_its_channel(void **state)
{
	static const u8 opcodes[] = { 0x00, 0x03, 0x08, 0x0a, 0x12,
				      0x1a, 0x25, 0x28, 0x2a, 0x35,
				      0x5a, 0x88, 0x9e, 0xa0, 0xaa };
	struct rng rng = { 1 };

	log_in();
	for (int i = 0; i < 20000; i++) {
		prepare(opcodes[rng_below(&rng, sizeof(opcodes))], 0,
			rng_below(&rng, 4), 2048);
		damage(&rng, t.iu.head.cdb + 1, 4);
		damage(&rng, &t.iu, sizeof(t.iu));
		if (issue(sizeof(t.iu)) >= 0)
			continue;
		assert_int_equal(be16_to_cpu(t.mad.hdr.attr_id), IBA_CM_DREQ);
		tell(IBA_CM_DREP, &t.ids, sizeof(t.ids));
		log_in();
	}
}

static void damaged_requests_leave_nothing_behind(void **state)
{
	struct rng rng = { 2 };

	for (int i = 0; i < 5000; i++) {
		struct iba_cm_req req = new_request();

		damage(&rng, &req, sizeof(req));
		tell(IBA_CM_REQ + (i % 2 ? rng_below(&rng, 12) : 0), &req,
		     sizeof(req));
	}
	bed_run(600 * NSEC_PER_SEC);
	assert_int_equal(sched_next(&bed.sched), SCHED_NEVER);
	log_in();
	assert_int_equal(run(0x28, 0, 1, 512), 0);
}

#define TEST(fn) cmocka_unit_test_setup_teardown(fn, start, bed_teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(data_goes_both_ways_and_flushes_reach_the_store),
		TEST(a_table_that_is_not_in_the_command_is_fetched),
		TEST(bad_commands_get_their_sense_and_write_nothing),
		TEST(an_abort_is_answered_after_the_command_has_ended),
		TEST(a_channel_may_end_while_the_store_works),
		TEST(a_wrong_key_or_a_runt_ends_the_connection),
		TEST(bad_requests_are_rejected_with_their_reason),
		TEST(a_reply_is_repeated_until_it_is_confirmed),
		TEST(channels_are_limited_and_a_fresh_login_frees_them),
		TEST(every_damaged_command_is_answered_or_ends_its_channel),
		TEST(damaged_requests_leave_nothing_behind),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
