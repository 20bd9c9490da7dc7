// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Turns a line from the control socket into a handler's call and an answer. */
#include <stdarg.h>
#include <stdio.h>

#include "control/control.h"
#include "os/to_json.h"

/* The linker gathers every CONTROL_HANDLER() between these two. */
extern const struct control_handler __start_weft_requests[]
	__attribute__((weak));
extern const struct control_handler __stop_weft_requests[]
	__attribute__((weak));

const struct control_handler *control_find(const char *name)
{
	const struct control_handler *handler;

	for (handler = __start_weft_requests; handler != __stop_weft_requests;
	     handler++)
		if (!strcmp(handler->name, name))
			return handler;
	return NULL;
}

int control_fail(struct control_request *req, const char *fmt, ...)
{
	va_list ap;

	if (req->error[0])
		return -EINVAL;
	va_start(ap, fmt);
	vsnprintf(req->error, sizeof(req->error), fmt, ap);
	va_end(ap);
	return -EINVAL;
}

int control_unpack(struct control_request *req, const char *fmt, ...)
{
	json_error_t error;
	va_list ap;
	int err;

	va_start(ap, fmt);
	err = json_vunpack_ex(req->args, &error, 0, fmt, ap);
	va_end(ap);
	return err ? control_fail(req, "bad arguments: %s", error.text) : 0;
}

int control_pack(struct control_request *req, const char *fmt, ...)
{
	json_error_t error;
	json_t *result;
	va_list ap;

	va_start(ap, fmt);
	result = json_vpack_ex(&error, 0, fmt, ap);
	va_end(ap);
	if (!result)
		return control_fail(req, "cannot answer: %s", error.text);
	json_decref(req->result);
	req->result = result;
	return 0;
}

static int control_dispatch(struct control_request *req, json_t *message)
{
	const struct control_handler *handler;
	json_int_t version;
	const char *name;

	if (json_unpack(message, "{s:I}", "version", &version))
		return control_fail(req, "the request has no version");
	if (version != CONTROL_VERSION)
		return control_fail(
			req, "the fabric speaks control version %d, not %lld",
			CONTROL_VERSION, version);

	if (!json_object_get(message, "args"))
		json_object_set_new(message, "args", json_object());
	if (json_unpack(message, "{s:s, s:o}", "request", &name, "args",
			&req->args) ||
	    !json_is_object(req->args))
		return control_fail(req, "the request is malformed");

	handler = control_find(name);
	if (!handler)
		return control_fail(
			req, "the fabric does not know the request '%s'", name);
	req->variant = handler->variant;
	return handler->fn(req);
}

static char *dump(json_t *answer)
{
	char *text = json_dumps(answer, JSON_COMPACT);

	json_decref(answer);
	return text;
}

char *control_error_line(const char *error)
{
	return dump(json_pack("{s:o}", "error", text_to_json(error)));
}

char *control_serve(struct control_request *req, const char *line, size_t len)
{
	json_error_t error;
	json_t *message = json_loadb(line, len, 0, &error);
	int err;

	req->result = json_object();
	if (message)
		err = control_dispatch(req, message);
	else
		err = control_fail(req, "the request is not JSON: %s",
				   error.text);
	json_decref(message);
	if (!err)
		return dump(json_pack("{s:o}", "result", req->result));
	req->held_for = NULL;
	json_decref(req->result);
	return control_error_line(req->error[0] ? req->error : strerror(-err));
}
