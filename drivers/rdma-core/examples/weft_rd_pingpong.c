// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A ping-pong over Reliable Datagram, with the options of ibv_rc_pingpong.
 *
 * It uses only installed headers, so it can be copied as a starting point:
 *   cc weft_rd_pingpong.c $(pkg-config --cflags --libs libweft)
 */
#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <infiniband/weftdv.h>

#define QKEY 0x11111111
#define PSN_MASK 0xffffff

enum {
	SEND_ID,
	RECV_ID
};

static struct {
	const char *server, *service, *device;
	long port, size, mtu, rx_depth, iters, sl, gid_index;
	bool events, timestamps, check, device_memory;
} opt = {
	.service = "18515",
	.port = 1,
	.size = 4096,
	.mtu = 1024,
	.rx_depth = 500,
	.iters = 1000,
	.gid_index = -1,
};

/* What the two sides tell each other over TCP, in network byte order. */
struct address {
	uint32_t lid, eec, qpn, psn;
	union ibv_gid gid;
};

struct side {
	struct ibv_context *context;
	struct ibv_comp_channel *channel;
	struct ibv_pd *pd;
	struct ibv_dm *dm;
	struct ibv_mr *mr;
	uint64_t iova; /* of @ping, as the card knows it */
	size_t room; /* for each of @ping and @pong */
	struct ibv_cq_ex *cq;
	struct weftdv_rdd *rdd;
	struct weftdv_eec *eec;
	struct ibv_qp *qp;
	unsigned char *ping, *pong; /* sent from, and received into */
	struct address local, remote;
	long sent, received;
	uint64_t last_stamp, min_gap, max_gap, all_gaps;
};

static void must(int error, const char *what)
{
	if (error)
		errx(1, "cannot %s: %s", what, strerror(error));
}

static void *made(void *object, const char *what)
{
	if (!object)
		err(1, "cannot %s", what);
	return object;
}

static void usage(FILE *to)
{
	fputs("Usage: weft_rd_pingpong [OPTION...]         wait for a client\n"
	      "       weft_rd_pingpong [OPTION...] HOST    connect to a server\n"
	      "\n"
	      "  -p, --port=PORT      TCP port for the addresses (18515)\n"
	      "  -d, --ib-dev=NAME    device (the first Weft card)\n"
	      "  -i, --ib-port=N      its port (1)\n"
	      "  -s, --size=BYTES     of each message (4096)\n"
	      "  -m, --mtu=BYTES      path MTU (1024)\n"
	      "  -r, --rx-depth=N     receives to keep posted (500)\n"
	      "  -n, --iters=N        exchanges (1000)\n"
	      "  -l, --sl=N           service level (0)\n"
	      "  -g, --gid-idx=N      send a GRH, from this GID\n"
	      "  -e, --events         sleep until a completion, and do not poll\n"
	      "  -t, --ts             report the time between receives\n"
	      "  -c, --chk            check each message; give it on both sides\n"
	      "  -j, --dm             keep the messages in device memory\n"
	      "  -N, --new_send       no effect: RD always uses ibv_wr_*()\n",
	      to);
}

static long argument(int option, long low, long high)
{
	char *end;
	long value = strtol(optarg, &end, 0);

	if (end == optarg || *end || value < low || value > high)
		errx(2, "-%c takes a number from %ld to %ld", option, low,
		     high);
	return value;
}

static void take_option(int option)
{
	switch (option) {
	case 'p':
		argument(option, 1, 65535);
		opt.service = optarg;
		break;
	case 'd':
		opt.device = optarg;
		break;
	case 'i':
		opt.port = argument(option, 1, 255);
		break;
	case 's':
		opt.size = argument(option, 0, INT_MAX);
		break;
	case 'm':
		opt.mtu = argument(option, 256, 4096);
		if (opt.mtu & (opt.mtu - 1))
			errx(2, "-m takes 256, 512, 1024, 2048 or 4096");
		break;
	case 'r':
		opt.rx_depth = argument(option, 1, INT_MAX - 1);
		break;
	case 'n':
		opt.iters = argument(option, 1, INT_MAX);
		break;
	case 'l':
		opt.sl = argument(option, 0, 15);
		break;
	case 'g':
		opt.gid_index = argument(option, 0, 255);
		break;
	case 'e':
		opt.events = true;
		break;
	case 't':
		opt.timestamps = true;
		break;
	case 'c':
		opt.check = true;
		break;
	case 'j':
		opt.device_memory = true;
		break;
	case 'N':
		break;
	case 'o':
	case 'O':
	case 'P':
		errx(2, "-%c: the card has no on-demand paging", option);
	case 'h':
		usage(stdout);
		exit(0);
	default:
		usage(stderr);
		exit(2);
	}
}

static void parse_options(int argc, char **argv)
{
	static const struct option options[] = {
		{ "port", 1, NULL, 'p' },
		{ "ib-dev", 1, NULL, 'd' },
		{ "ib-port", 1, NULL, 'i' },
		{ "size", 1, NULL, 's' },
		{ "mtu", 1, NULL, 'm' },
		{ "rx-depth", 1, NULL, 'r' },
		{ "iters", 1, NULL, 'n' },
		{ "sl", 1, NULL, 'l' },
		{ "events", 0, NULL, 'e' },
		{ "gid-idx", 1, NULL, 'g' },
		{ "odp", 0, NULL, 'o' },
		{ "iodp", 0, NULL, 'O' },
		{ "prefetch", 0, NULL, 'P' },
		{ "ts", 0, NULL, 't' },
		{ "chk", 0, NULL, 'c' },
		{ "dm", 0, NULL, 'j' },
		{ "new_send", 0, NULL, 'N' },
		{ "help", 0, NULL, 'h' },
		{},
	};
	int option;

	while ((option = getopt_long(argc, argv, "p:d:i:s:m:r:n:l:eg:oOPtcjNh",
				     options, NULL)) != -1)
		take_option(option);
	if (argc - optind > 1)
		errx(2, "give one host at most");
	opt.server = argv[optind];
}

static struct ibv_context *open_card(void)
{
	struct ibv_device **list = ibv_get_device_list(NULL), **device = list;
	struct ibv_context *context;

	while (device && *device &&
	       (opt.device ? strcmp((*device)->name, opt.device) != 0 :
			     !weftdv_is_supported(*device)))
		device++;
	if (!device || !*device)
		errx(1, "%s not found; is 'weft up' running?",
		     opt.device ? opt.device : "a Weft card was");
	if (!weftdv_is_supported(*device))
		errx(1, "%s is not a Weft card", opt.device);

	context = made(ibv_open_device(*device), "open the card");
	ibv_free_device_list(list);
	return context;
}

static void create_queues(struct side *s)
{
	struct ibv_cq_init_attr_ex cq = {
		.cqe = opt.rx_depth + 1,
		.channel = s->channel,
		.wc_flags = IBV_WC_EX_WITH_BYTE_LEN |
			    IBV_WC_EX_WITH_COMPLETION_TIMESTAMP,
	};
	struct ibv_qp_init_attr_ex qp = {
		.qp_type = IBV_QPT_DRIVER,
		.cap = { .max_send_wr = 1,
			 .max_recv_wr = opt.rx_depth,
			 .max_send_sge = 1,
			 .max_recv_sge = 1 },
		.comp_mask = IBV_QP_INIT_ATTR_PD |
			     IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
		.pd = s->pd,
		.send_ops_flags = IBV_QP_EX_WITH_SEND,
	};
	struct weftdv_qp_init_attr rd = { .rdd = s->rdd };
	struct ibv_qp_attr attr = { .qkey = QKEY, .min_rnr_timer = 12 };

	s->cq = made(ibv_create_cq_ex(s->context, &cq), "create the CQ");
	qp.send_cq = ibv_cq_ex_to_cq(s->cq);
	qp.recv_cq = qp.send_cq;
	s->qp = made(weftdv_create_qp(s->context, &qp, &rd), "create the QP");

	/* An RD QP has no peer, so it can be made ready at once. */
	attr.qp_state = IBV_QPS_INIT;
	must(ibv_modify_qp(s->qp, &attr,
			   IBV_QP_STATE | IBV_QP_QKEY | IBV_QP_ACCESS_FLAGS),
	     "take the QP to Init");
	attr.qp_state = IBV_QPS_RTR;
	must(ibv_modify_qp(s->qp, &attr, IBV_QP_STATE | IBV_QP_MIN_RNR_TIMER),
	     "take the QP to RTR");
	attr.qp_state = IBV_QPS_RTS;
	must(ibv_modify_qp(s->qp, &attr, IBV_QP_STATE), "take the QP to RTS");
}

static void register_buffers(struct side *s)
{
	int access = IBV_ACCESS_LOCAL_WRITE;
	struct ibv_alloc_dm_attr dm = {};

	/* Device memory is copied in words. */
	s->room = (opt.size + 4) & ~3L;
	s->ping = made(calloc(2, s->room), "allocate the buffers");
	s->pong = s->ping + s->room;

	if (opt.device_memory) {
		dm.length = 2 * s->room;
		s->dm = made(ibv_alloc_dm(s->context, &dm),
			     "allocate that much device memory");
		s->mr = ibv_reg_dm_mr(s->pd, s->dm, 0, dm.length,
				      access | IBV_ACCESS_ZERO_BASED);
	} else {
		s->iova = (uintptr_t)s->ping;
		s->mr = ibv_reg_mr(s->pd, s->ping, 2 * s->room, access);
	}
	made(s->mr, "register the buffers");
}

static void set_up(struct side *s)
{
	struct weftdv_eec_init_attr eec = {};
	struct ibv_port_attr port;

	s->context = open_card();
	must(ibv_query_port(s->context, opt.port, &port), "query the port");
	if (port.state != IBV_PORT_ACTIVE)
		errx(1, "port %ld is not active; has a subnet manager run?",
		     opt.port);
	if (opt.gid_index >= 0 &&
	    ibv_query_gid(s->context, opt.port, (int)opt.gid_index,
			  &s->local.gid))
		errx(1, "the port has no GID %ld", opt.gid_index);

	if (opt.events)
		s->channel = made(ibv_create_comp_channel(s->context),
				  "create a completion channel");
	s->pd = made(ibv_alloc_pd(s->context), "allocate a PD");
	register_buffers(s);

	s->rdd = made(weftdv_alloc_rdd(s->context), "allocate an RD domain");
	eec.rdd = s->rdd;
	s->eec = made(weftdv_create_eec(s->context, &eec),
		      "create an EE context");
	create_queues(s);

	s->local.lid = htonl(port.lid);
	s->local.eec = htonl(s->eec->eec_num);
	s->local.qpn = htonl(s->qp->qp_num);
	s->local.psn = htonl((time(NULL) * getpid()) & PSN_MASK);
}

static void tear_down(struct side *s)
{
	must(ibv_destroy_qp(s->qp), "destroy the QP");
	must(weftdv_destroy_eec(s->eec), "destroy the EE context");
	must(weftdv_dealloc_rdd(s->rdd), "free the RD domain");
	must(ibv_destroy_cq(ibv_cq_ex_to_cq(s->cq)), "destroy the CQ");
	must(ibv_dereg_mr(s->mr), "deregister the buffers");
	if (s->dm)
		must(ibv_free_dm(s->dm), "free the device memory");
	must(ibv_dealloc_pd(s->pd), "free the PD");
	if (s->channel)
		must(ibv_destroy_comp_channel(s->channel), "close the channel");
	ibv_close_device(s->context);
	free(s->ping);
}

/* The EE context is what gets connected, in the way of an RC QP. */
static void connect_eec(struct side *s)
{
	struct ibv_qp_attr attr = {
		.port_num = opt.port,
		.path_mtu = __builtin_ctzl(opt.mtu / 256) + IBV_MTU_256,
		.dest_qp_num = ntohl(s->remote.eec),
		.rq_psn = ntohl(s->remote.psn),
		.sq_psn = ntohl(s->local.psn),
		.timeout = 14,
		.retry_cnt = 7,
		.rnr_retry = 7,
		.ah_attr.dlid = ntohl(s->remote.lid),
		.ah_attr.sl = opt.sl,
		.ah_attr.is_global = opt.gid_index >= 0,
		.ah_attr.grh.dgid = s->remote.gid,
		.ah_attr.grh.sgid_index = opt.gid_index,
		.ah_attr.grh.hop_limit = 1,
	};

	if (attr.ah_attr.is_global != !!s->remote.gid.global.interface_id)
		errx(1, "give -g on both sides, or on neither");

	attr.qp_state = IBV_QPS_INIT;
	must(weftdv_modify_eec(s->eec, &attr,
			       IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT),
	     "take the EE context to Init");
	attr.qp_state = IBV_QPS_RTR;
	must(weftdv_modify_eec(s->eec, &attr,
			       IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU |
				       IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
				       IBV_QP_MAX_DEST_RD_ATOMIC),
	     "take the EE context to RTR");
	attr.qp_state = IBV_QPS_RTS;
	must(weftdv_modify_eec(s->eec, &attr,
			       IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT |
				       IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
				       IBV_QP_MAX_QP_RD_ATOMIC),
	     "take the EE context to RTS");
}

/* Returns a connected socket, or -1. */
static int try_address(const struct addrinfo *at)
{
	int fd = socket(at->ai_family, SOCK_STREAM, 0), peer = -1, on = 1;

	if (fd < 0)
		return -1;
	if (opt.server && !connect(fd, at->ai_addr, at->ai_addrlen))
		return fd;

	setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
	if (!opt.server && !bind(fd, at->ai_addr, at->ai_addrlen) &&
	    !listen(fd, 1))
		peer = accept(fd, NULL, NULL);
	close(fd);
	return peer;
}

static int meet_peer(void)
{
	struct addrinfo hints = { .ai_flags = AI_PASSIVE,
				  .ai_socktype = SOCK_STREAM };
	struct addrinfo *list;
	int fd = -1, error;

	error = getaddrinfo(opt.server, opt.service, &hints, &list);
	if (error)
		errx(1, "cannot look up %s: %s",
		     opt.server ? opt.server : opt.service,
		     gai_strerror(error));
	for (struct addrinfo *at = list; at && fd < 0; at = at->ai_next)
		fd = try_address(at);
	if (fd < 0)
		err(1, "cannot %s on TCP port %s",
		    opt.server ? "connect" : "listen", opt.service);
	freeaddrinfo(list);
	return fd;
}

static void trade(int fd, const void *mine, void *theirs, ssize_t size)
{
	if (send(fd, mine, size, MSG_NOSIGNAL) != size ||
	    recv(fd, theirs, size, MSG_WAITALL) != size)
		errx(1, "the peer has gone");
}

static void wait_for_peer(int fd)
{
	char byte = 0;

	trade(fd, &byte, &byte, 1);
}

static void print_address(const char *whose, const struct address *address)
{
	char gid[INET6_ADDRSTRLEN];

	inet_ntop(AF_INET6, &address->gid, gid, sizeof(gid));
	printf("  %s LID 0x%04x, EEC 0x%06x, QPN 0x%06x, PSN 0x%06x, GID %s\n",
	       whose, ntohl(address->lid), ntohl(address->eec),
	       ntohl(address->qpn), ntohl(address->psn), gid);
}

static unsigned char content(long message, long offset)
{
	return message + offset + (offset >> 8);
}

static void post_receive(struct side *s)
{
	struct ibv_sge sge = { s->iova + s->room, opt.size, s->mr->lkey };
	struct ibv_recv_wr *bad, wr = { RECV_ID, NULL, &sge, 1 };

	must(ibv_post_recv(s->qp, &wr, &bad), "post a receive");
}

static void post_send(struct side *s)
{
	struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(s->qp);

	for (long i = 0; opt.check && i < opt.size; i++)
		s->ping[i] = content(s->sent, i);
	if (opt.check && s->dm)
		must(ibv_memcpy_to_dm(s->dm, 0, s->ping, s->room),
		     "fill the device memory");

	ibv_wr_start(qp);
	qp->wr_id = SEND_ID;
	qp->wr_flags = IBV_SEND_SIGNALED;
	ibv_wr_send(qp);
	weftdv_wr_set_rd_addr(qp, s->eec->eec_num, ntohl(s->remote.qpn), QKEY);
	ibv_wr_set_sge(qp, s->mr->lkey, s->iova, opt.size);
	must(ibv_wr_complete(qp), "post a send");
}

static void take_message(struct side *s)
{
	uint64_t stamp = ibv_wc_read_completion_ts(s->cq);
	uint64_t gap = stamp - s->last_stamp;

	if (ibv_wc_read_byte_len(s->cq) != opt.size)
		errx(1, "the peer sends messages of another size");
	if (opt.check && s->dm)
		must(ibv_memcpy_from_dm(s->pong, s->dm, s->room, s->room),
		     "read the device memory");
	for (long i = 0; opt.check && i < opt.size; i++) {
		if (s->pong[i] != content(s->received, i))
			errx(1, "message %ld is wrong at byte %ld", s->received,
			     i);
	}

	if (s->received++) {
		s->min_gap = gap < s->min_gap ? gap : s->min_gap;
		s->max_gap = gap > s->max_gap ? gap : s->max_gap;
		s->all_gaps += gap;
	}
	s->last_stamp = stamp;
	post_receive(s);
}

/* An entry that came since the last poll raises the event: none is missed. */
static void sleep_on_cq(struct side *s)
{
	struct ibv_cq *cq = ibv_cq_ex_to_cq(s->cq);
	void *context;

	must(ibv_req_notify_cq(cq, 0), "arm the CQ");
	if (ibv_get_cq_event(s->channel, &cq, &context))
		err(1, "cannot wait for a completion");
	ibv_ack_cq_events(cq, 1);
}

static void complete(struct side *s, long sends, long receives)
{
	struct ibv_poll_cq_attr attr = {};

	while (s->sent < sends || s->received < receives) {
		if (ibv_start_poll(s->cq, &attr)) {
			if (opt.events)
				sleep_on_cq(s);
			continue;
		}

		if (s->cq->status)
			errx(1, "a %s failed: %s",
			     s->cq->wr_id == SEND_ID ? "send" : "receive",
			     ibv_wc_status_str(s->cq->status));
		if (s->cq->wr_id == SEND_ID)
			s->sent++;
		else
			take_message(s);
		ibv_end_poll(s->cq);
	}
}

static double seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void play(struct side *s)
{
	long long bytes = 2LL * opt.size * opt.iters;
	double start = seconds(), taken;

	/* The client serves. */
	for (long n = 0; n < opt.iters; n++) {
		complete(s, n, opt.server ? n : n + 1);
		post_send(s);
	}
	complete(s, opt.iters, opt.iters);
	taken = seconds() - start;

	printf("%lld bytes in %.2f seconds = %.2f Mbit/sec\n", bytes, taken,
	       (double)bytes * 8 / taken / 1e6);
	printf("%ld iters in %.2f seconds = %.2f usec/iter\n", opt.iters, taken,
	       taken * 1e6 / (double)opt.iters);
	if (opt.timestamps && opt.iters > 1)
		printf("between receives: least %llu, mean %llu, most %llu ns\n",
		       (unsigned long long)s->min_gap,
		       (unsigned long long)s->all_gaps / (opt.iters - 1),
		       (unsigned long long)s->max_gap);
}

int main(int argc, char **argv)
{
	struct side s = { .min_gap = UINT64_MAX };
	int fd;

	parse_options(argc, argv);
	set_up(&s);
	for (long i = 0; i < opt.rx_depth; i++)
		post_receive(&s);
	print_address("local address: ", &s.local);
	fflush(stdout);

	fd = meet_peer();
	trade(fd, &s.local, &s.remote, sizeof(s.remote));
	print_address("remote address:", &s.remote);
	connect_eec(&s);

	wait_for_peer(fd);
	play(&s);
	/* The peer may still need its last message acknowledged again. */
	wait_for_peer(fd);

	close(fd);
	tear_down(&s);
	return 0;
}
