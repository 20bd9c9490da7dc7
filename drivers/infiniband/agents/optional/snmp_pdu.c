// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Answers the requests of SNMPv1 (RFC 1157) and SNMPv2c (RFC 3416). */
#include "snmp.h"

enum snmp_version {
	SNMP_V1,
	SNMP_V2C,
};

enum snmp_pdu_type {
	SNMP_GET = 0xa0,
	SNMP_GET_NEXT = 0xa1,
	SNMP_RESPONSE = 0xa2,
	SNMP_SET = 0xa3,
	SNMP_GET_BULK = 0xa5,
};

enum snmp_error {
	SNMP_OK = 0,
	SNMP_TOO_BIG = 1,
	SNMP_NO_SUCH_NAME = 2,
	SNMP_GENERAL_ERROR = 5,
	SNMP_NOT_WRITABLE = 17,
};

struct snmp_request {
	struct ber_reader community;
	struct ber_reader bindings;
	s32 version;
	s32 id;
	s32 non_repeaters;
	s32 max_repetitions;
	u8 type;
};

struct snmp_binding {
	struct ber_reader name;
	struct ber_oid oid;
};

static bool snmp_next_binding(struct ber_reader *bindings,
			      struct snmp_binding *binding)
{
	struct ber_reader pair;

	return ber_read(bindings, BER_SEQUENCE, &pair) &&
	       ber_read(&pair, BER_OID, &binding->name) &&
	       ber_parse_oid(binding->name, &binding->oid);
}

static bool snmp_parse(struct ber_reader message, struct snmp_request *request)
{
	struct snmp_binding binding;
	struct ber_reader bindings;
	struct ber_reader body;
	struct ber_reader pdu;

	if (!ber_read(&message, BER_SEQUENCE, &body) ||
	    !ber_read_integer(&body, &request->version) ||
	    !ber_read(&body, BER_STRING, &request->community) ||
	    !ber_read_any(&body, &request->type, &pdu) ||
	    !ber_read_integer(&pdu, &request->id) ||
	    !ber_read_integer(&pdu, &request->non_repeaters) ||
	    !ber_read_integer(&pdu, &request->max_repetitions) ||
	    !ber_read(&pdu, BER_SEQUENCE, &request->bindings))
		return false;

	for (bindings = request->bindings; bindings.size;)
		if (!snmp_next_binding(&bindings, &binding))
			return false;

	if (request->type == SNMP_GET_BULK)
		return request->version == SNMP_V2C;
	return (request->version == SNMP_V1 || request->version == SNMP_V2C) &&
	       (request->type == SNMP_GET || request->type == SNMP_GET_NEXT ||
		request->type == SNMP_SET);
}

/* Writes the variable that is @steps after the binding's; 0 is that one. */
static enum snmp_error snmp_bind(const struct snmp_context *context,
				 struct ber_writer *writer,
				 const struct snmp_binding *binding,
				 unsigned int steps, bool *found)
{
	size_t pair = ber_begin(writer, BER_SEQUENCE);
	struct snmp_variable variable = {};
	enum snmp_lookup lookup;

	if (steps)
		lookup = snmp_find_after(context, &binding->oid, steps,
					 &variable);
	else
		lookup = snmp_find(context, &binding->oid, &variable);
	if (lookup != SNMP_FOUND && context->v1)
		return SNMP_NO_SUCH_NAME;

	if (variable.object)
		snmp_write_name(writer, &variable);
	else
		ber_write(writer, BER_OID, binding->name.data,
			  binding->name.size);

	if (lookup != SNMP_FOUND)
		ber_write(writer, lookup, NULL, 0);
	else if (snmp_write_value(context, writer, &variable))
		return SNMP_GENERAL_ERROR;
	ber_end(writer, pair);

	*found |= lookup == SNMP_FOUND;
	return ber_overflowed(writer) ? SNMP_TOO_BIG : SNMP_OK;
}

/* One round over the bindings. Only those of a GetBulk have several. */
static enum snmp_error snmp_bind_round(const struct snmp_context *context,
				       const struct snmp_request *request,
				       struct ber_writer *writer,
				       unsigned int steps, s32 *index,
				       bool *more)
{
	struct ber_reader bindings = request->bindings;
	bool bulk = request->type == SNMP_GET_BULK;
	struct snmp_binding binding;

	*more = false;
	for (*index = 1; snmp_next_binding(&bindings, &binding); ++*index) {
		bool repeats = bulk && *index > request->non_repeaters;
		size_t used = writer->used;
		enum snmp_error error;
		bool found = false;

		if (repeats ? (s32)steps > request->max_repetitions : steps > 1)
			continue;

		error = snmp_bind(context, writer, &binding, steps, &found);
		/* GetBulk is answered with as much as fits. */
		if (error == SNMP_TOO_BIG && bulk) {
			writer->used = used;
			*more = false;
			break;
		}
		if (error)
			return error;
		*more |= repeats && found;
	}
	return SNMP_OK;
}

static enum snmp_error snmp_bind_all(const struct snmp_context *context,
				     const struct snmp_request *request,
				     struct ber_writer *writer, s32 *index)
{
	unsigned int steps = request->type != SNMP_GET;
	enum snmp_error error;
	bool more;

	if (request->type == SNMP_SET) {
		*index = 1;
		if (!request->bindings.size)
			return SNMP_OK;
		return context->v1 ? SNMP_NO_SUCH_NAME : SNMP_NOT_WRITABLE;
	}

	do {
		error = snmp_bind_round(context, request, writer, steps++,
					index, &more);
	} while (!error && more);
	return error;
}

/* Reports @error, or without one the values. Returns the error, old or new. */
static enum snmp_error snmp_respond(const struct snmp_context *context,
				    const struct snmp_request *request,
				    struct ber_writer *writer,
				    enum snmp_error error, s32 *index)
{
	size_t message, pdu, bindings;

	writer->used = 0;
	message = ber_begin(writer, BER_SEQUENCE);
	ber_write_integer(writer, request->version);
	ber_write(writer, BER_STRING, request->community.data,
		  request->community.size);
	pdu = ber_begin(writer, SNMP_RESPONSE);
	ber_write_integer(writer, request->id);
	ber_write_integer(writer, error);
	ber_write_integer(writer, error == SNMP_TOO_BIG ? 0 : *index);
	bindings = ber_begin(writer, BER_SEQUENCE);
	if (!error)
		error = snmp_bind_all(context, request, writer, index);
	else if (error != SNMP_TOO_BIG || context->v1)
		ber_append(writer, request->bindings.data,
			   request->bindings.size);
	ber_end(writer, bindings);
	ber_end(writer, pdu);
	ber_end(writer, message);
	return error;
}

bool snmp_answer(struct snmp_context *context, struct ber_reader message,
		 struct ber_writer *writer)
{
	struct snmp_request request;
	enum snmp_error error;
	s32 index = 0;

	if (!snmp_parse(message, &request) ||
	    request.community.size != strlen(context->community) ||
	    memcmp(request.community.data, context->community,
		   request.community.size) != 0)
		return false;
	context->v1 = request.version == SNMP_V1;

	error = snmp_respond(context, &request, writer, SNMP_OK, &index);
	if (error)
		snmp_respond(context, &request, writer, error, &index);
	return !ber_overflowed(writer);
}
