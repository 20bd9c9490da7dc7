// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* `weft capture`: writes the packets that pass a port as a pcap file. */
#include <signal.h>
#include <unistd.h>

#include "cli/erf.h"
#include "cli/faults/change.h"
#include "link/packet.h"

struct recorder {
	FILE *stream; /* from the fabric */
	pcap_dumper_t *dumper;
	const char *path;
	u64 limit;
	u64 written;
	u64 missed;
};

static int copy_packets(struct recorder *recorder)
{
	struct capture_record record;
	u8 bytes[PACKET_MAX_WIRE];

	/* Whoever reads along sees each packet at once. */
	while (!pcap_dump_flush(recorder->dumper)) {
		if (recorder->written == recorder->limit)
			return 0;
		if (fread(&record, sizeof(record), 1, recorder->stream) != 1 ||
		    record.len > sizeof(bytes) ||
		    fread(bytes, 1, record.len, recorder->stream) != record.len)
			return cli_fail("the fabric broke the capture off");
		if (record.len)
			erf_write(recorder->dumper, &record, bytes,
				  record.missed - recorder->missed);
		recorder->written += !!record.len;
		recorder->missed = record.missed;
		if (!record.len)
			return 0;
	}
	if (errno == EPIPE)
		return 0;
	return cli_fail("cannot write %s: %s", recorder->path, strerror(errno));
}

static int record_to_file(struct recorder *recorder, const char *port)
{
	FILE *out;
	int status;

	/* A stream of its own, since libpcap closes it. */
	out = strcmp(recorder->path, "-") ? fopen(recorder->path, "we") :
					    fdopen(dup(STDOUT_FILENO), "w");
	recorder->dumper = erf_open(out);
	if (!recorder->dumper)
		return cli_fail("cannot write %s: %s", recorder->path,
				strerror(errno));

	cli_finish_on(recorder->stream, SIGINT);
	cli_finish_on(recorder->stream, SIGTERM);
	cli_finish_on(recorder->stream, SIGHUP);
	signal(SIGPIPE, SIG_IGN);
	cli_put_line(stderr, "Capturing on %s; stop with Ctrl-C.", port);
	status = copy_packets(recorder);
	pcap_dump_close(recorder->dumper);
	fprintf(stderr, "%llu packets captured, %llu missed.\n",
		recorder->written, recorder->missed);
	return status;
}

static int capture_run(const struct cli_args *args)
{
	struct recorder recorder = {
		.path = args->operands[1] ?: "-",
		.limit = cli_number(args, "count", 1, U64_MAX, U64_MAX),
	};
	json_t *result;
	int status;

	if (!strcmp(recorder.path, "-") && isatty(STDOUT_FILENO))
		cli_misuse("name a FILE, or pipe the capture into a program");
	result = cli_request("capture",
			     json_pack("{ss ss*}", "port", args->operands[0],
				       "snap", cli_value(args, "snap")),
			     &recorder.stream);
	if (!result)
		return CLI_FAILED;
	status = record_to_file(&recorder, answer_text(result, "port"));
	json_decref(result);
	fclose(recorder.stream);
	return status;
}

static const struct cli_option capture_options[] = {
	{ "count", "N", "stop after N packets" },
	{ "snap", "BYTES", "keep only the start of each packet" },
	{}
};

static const struct cli_command capture_command = {
	.name = "capture",
	.operands = "PORT [FILE]",
	.summary = "record the packets on a cable, for Wireshark",
	.details = CHANGE_PORT_HELP
	"Writes pcap to FILE or to standard output, as in\n"
	"  weft capture weft_0 | wireshark -k -i -\n",
	.options = capture_options,
	.min_operands = 1,
	.max_operands = 2,
	.run = capture_run,
};
CLI_COMMAND(capture_command);
