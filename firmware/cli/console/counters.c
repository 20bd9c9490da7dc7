// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The console's PerformanceSet, with ibsim's names for the counters. */
#include "cli/console/console.h"

#define BASIC "PortCounters"
#define EXTENDED "PortCountersExtended"
#define RCV_DETAILS "PortRcvErrorDetails"
#define XMIT_DETAILS "PortXmitDiscardDetails"

static const struct {
	const char *attribute;
	const char *field;
	enum iba_counter counter; /* from IBA_NR_PORT_COUNTERS, a VL follows */
} counters[] = {
	{ BASIC, "SymbolErrorCounter", IBA_CNT_SYMBOL_ERRORS },
	{ BASIC, "LinkErrorRecoveryCounter", IBA_CNT_LINK_RECOVERIES },
	{ BASIC, "LinkDownedCounter", IBA_CNT_LINK_DOWNED },
	{ BASIC, "PortRcvErrors", IBA_CNT_RCV_ERRORS },
	{ BASIC, "PortRcvRemotePhysicalErrors",
	  IBA_CNT_RCV_REMOTE_PHYS_ERRORS },
	{ BASIC, "PortRcvSwitchRelayErrors", IBA_CNT_RCV_RELAY_ERRORS },
	{ BASIC, "PortXmitDiscards", IBA_CNT_XMIT_DISCARDS },
	{ BASIC, "PortXmitConstraintErrors", IBA_CNT_XMIT_CONSTRAINT_ERRORS },
	{ BASIC, "PortRcvConstraintErrors", IBA_CNT_RCV_CONSTRAINT_ERRORS },
	{ BASIC, "LocalLinkIntegrityErrors", IBA_CNT_LINK_INTEGRITY_ERRORS },
	{ BASIC, "ExcessiveBufferOverrunErrors", IBA_CNT_EXCESSIVE_OVERRUNS },
	{ BASIC, "VL15Dropped", IBA_CNT_VL15_DROPPED },
	{ BASIC, "PortXmitData", IBA_CNT_XMIT_DATA },
	{ BASIC, "PortRcvData", IBA_CNT_RCV_DATA },
	{ BASIC, "PortXmitPkts", IBA_CNT_XMIT_PACKETS },
	{ BASIC, "PortRcvPkts", IBA_CNT_RCV_PACKETS },
	{ BASIC, "PortXmitWait", IBA_CNT_XMIT_WAIT },
	{ EXTENDED, "PortXmitData", IBA_CNT_XMIT_DATA },
	{ EXTENDED, "PortRcvData", IBA_CNT_RCV_DATA },
	{ EXTENDED, "PortXmitPkts", IBA_CNT_XMIT_PACKETS },
	{ EXTENDED, "PortRcvPkts", IBA_CNT_RCV_PACKETS },
	{ EXTENDED, "PortUnicastXmitPkts", IBA_CNT_UNICAST_XMIT },
	{ EXTENDED, "PortUnicastRcvPkts", IBA_CNT_UNICAST_RCV },
	{ EXTENDED, "PortMultiCastXmitPkts", IBA_CNT_MULTICAST_XMIT },
	{ EXTENDED, "PortMultiCastRcvPkts", IBA_CNT_MULTICAST_RCV },
	{ RCV_DETAILS, "PortLocalPhysicalErrors", IBA_CNT_LOCAL_PHYS_ERRORS },
	{ RCV_DETAILS, "PortMalformedPacketErrors", IBA_CNT_MALFORMED_PACKETS },
	{ RCV_DETAILS, "PortBufferOverrunErrors", IBA_CNT_BUFFER_OVERRUNS },
	{ RCV_DETAILS, "PortDLIDMappingErrors", IBA_CNT_DLID_MAPPING_ERRORS },
	{ RCV_DETAILS, "PortVLMappingErrors", IBA_CNT_VL_MAPPING_ERRORS },
	{ RCV_DETAILS, "PortLoopingErrors", IBA_CNT_LOOPING_ERRORS },
	{ XMIT_DETAILS, "PortInactiveDiscards", IBA_CNT_INACTIVE_DISCARDS },
	{ XMIT_DETAILS, "PortNeighborMTUDiscards", IBA_CNT_MTU_DISCARDS },
	{ XMIT_DETAILS, "PortSwLifetimeLimitDiscards",
	  IBA_CNT_LIFETIME_DISCARDS },
	{ XMIT_DETAILS, "PortSwHOQLifetimeLimitDiscards",
	  IBA_CNT_HOQ_DISCARDS },
	{ "PortVLOpPackets", "PortVLOpPackets", IBA_CNT_VL_RCV_PACKETS },
	{ "PortVLOpData", "PortVLOpData", IBA_CNT_VL_RCV_DATA },
	{ "PortVLXmitWaitCounters", "PortVLXmitWaitCounters",
	  IBA_CNT_VL_XMIT_WAIT },
};

static int find_counter(struct span attribute, struct span field)
{
	for (size_t i = 0; i < ARRAY_SIZE(counters); i++) {
		struct span name = field, rest = field;
		u64 vl = 0;

		if (counters[i].counter >= IBA_NR_PORT_COUNTERS) {
			name = scan_word(&rest);
			if (!scan_decimal(&rest, &vl) || !scan_done(&rest) ||
			    vl >= IBA_NR_VLS)
				continue;
		}
		if (span_is(attribute, counters[i].attribute) &&
		    span_is(name, counters[i].field))
			return (int)(counters[i].counter + vl);
	}
	return -ENOENT;
}

int console_set_counter(struct cli_sim *sim, struct span line)
{
	struct span attribute, field;
	struct link_port *link;
	const char *equals;
	int counter;
	u64 value;

	if (console_port(sim, &line, &link))
		return -EINVAL;
	attribute = scan_word(&line);
	equals = memchr(line.pos, '=', span_len(line));
	if (!equals || !scan_char(&line, '.'))
		return console_fail(
			"expected ATTRIBUTE.FIELD=N after the port");
	line.pos = equals + 1;
	field = (struct span){ attribute.end, equals };
	scan_char(&field, '.');
	field = scan_token(&field);

	counter = find_counter(attribute, field);
	if (counter < 0)
		return console_fail("there is no counter %.*s.%.*s",
				    SPAN_ARG(attribute), SPAN_ARG(field));
	if (console_number(&line, "a value", U64_MAX, &value))
		return -EINVAL;
	link_set_counter(link, counter, value);
	console_say("%s[%u] %.*s.%.*s has been set to %llu",
		    link_node(link)->id, link->number, SPAN_ARG(attribute),
		    SPAN_ARG(field), value);
	return 0;
}
