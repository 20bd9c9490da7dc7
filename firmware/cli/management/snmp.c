// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* `weft snmp`: bridges a UDP port on loopback to a node's SNMP agent. */
#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include "cli/management/mad_client.h"
#include "managers/snmp_tunnel.h"

#define DEFAULT_UDP_PORT 1161

/* A request's cookie is the address and the port that it came from. */
static void pass_reply(struct mgr_snmp_tunnel *tunnel, u64 cookie,
		       const u8 *message, size_t length)
{
	struct uport *uport = container_of(tunnel->port, struct uport, port);
	struct sockaddr_in peer = {
		.sin_family = AF_INET,
		.sin_port = (u16)cookie,
		.sin_addr.s_addr = (u32)(cookie >> 16),
	};

	sendto(uport->other_fd, message, length, 0, (struct sockaddr *)&peer,
	       sizeof(peer));
}

static void pass_request(struct uport *uport)
{
	u8 message[IBA_SNMP_MAX_MESSAGE];
	struct sockaddr_in peer = {};
	socklen_t size = sizeof(peer);
	ssize_t length;

	length = recvfrom(uport->other_fd, message, sizeof(message), MSG_TRUNC,
			  (struct sockaddr *)&peer, &size);
	if (length <= 0)
		return;
	if (mgr_snmp_send(uport->port.server,
			  (u64)peer.sin_addr.s_addr << 16 | peer.sin_port,
			  message, length) == -EMSGSIZE)
		mgr_log(&uport->port,
			"dropped a request of %zd bytes; the limit is %d",
			length, IBA_SNMP_MAX_MESSAGE);
}

static int bridge(struct cli_target *target, int fd)
{
	struct sockaddr_in address = {
		.sin_family = AF_INET,
		.sin_port = htons(cli_number(target->args, "listen", 0, U16_MAX,
					     DEFAULT_UDP_PORT)),
		.sin_addr.s_addr = htonl(INADDR_LOOPBACK),
	};
	struct uport *uport = &target->uport;
	socklen_t size = sizeof(address);
	struct mgr_snmp_tunnel tunnel;
	int status;

	if (bind(fd, (struct sockaddr *)&address, size) ||
	    getsockname(fd, (struct sockaddr *)&address, &size))
		return cli_fail("cannot listen on 127.0.0.1:%u: %s",
				ntohs(address.sin_port), strerror(errno));
	fprintf(stderr, "listening on 127.0.0.1:%u\n", ntohs(address.sin_port));

	mgr_snmp_init(&tunnel, &uport->port, target->lid, pass_reply);
	uport->other_fd = fd;
	uport->other_ready = pass_request;
	status = cli_run_port(uport);
	mgr_snmp_destroy(&tunnel);
	return status;
}

static int reach_agent(struct cli_target *target)
{
	const struct mgr_answer *answer;
	int status, fd;

	if (cli_listen(&target->uport, IBA_CLASS_SNMP, BIT(IBA_METHOD_SEND),
		       "bridge SNMP"))
		return CLI_FAILED;
	cli_prepare(target, IBA_CLASS_SNMP, IBA_METHOD_GET,
		    IBA_ATTR_CLASS_PORT_INFO);
	answer = uport_call(&target->call);
	if (!answer || answer->status)
		return cli_fail("%s has no SNMP agent: %s", target->name,
				mgr_failure(answer));

	fd = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (fd < 0)
		return cli_fail("cannot make a socket: %s", strerror(errno));
	status = bridge(target, fd);
	close(fd);
	return status;
}

static int snmp_run(const struct cli_args *args)
{
	return cli_with_target(args, reach_agent);
}

static const struct cli_option snmp_options[] = {
	{ "listen", "PORT", "the UDP port (default 1161); 0 takes a free one" },
	CLI_OPTION_CA,
	CLI_OPTION_PORT,
	{},
};

static const struct cli_command snmp_command = {
	.name = "snmp",
	.operands = "NODE",
	.summary = "bridge a UDP port on loopback to a node's SNMP agent",
	.details =
		"Runs until it is interrupted. Try: snmpwalk -v2c -c public 127.0.0.1:1161\n" CLI_TARGET_HELP,
	.options = snmp_options,
	.min_operands = 1,
	.max_operands = 1,
	.run = snmp_run,
};
CLI_COMMAND(snmp_command);
