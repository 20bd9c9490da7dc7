/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The members of an object that the fabric has answered with. */
#ifndef CLI_ANSWER_H
#define CLI_ANSWER_H

#include <jansson.h>

/* "" unless it is a string. */
static inline const char *answer_text(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key)) ?: "";
}

/* 0 unless it is an integer. */
static inline long long answer_number(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

#endif /* CLI_ANSWER_H */
