/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The words for the values in management datagrams, read and written. */
#ifndef CLI_WORDS_H
#define CLI_WORDS_H

#include "cli/cli.h"

/* Each list is indexed by value or by bit, and ends with NULL. */
extern const char *const cli_notice_types[];
extern const char *const cli_producers[];
extern const char *const cli_alarms[];
extern const char *const cli_faults[];
extern const char *const cli_power_states[];
extern const char *const cli_removal_states[];
extern const char *const cli_attention_states[];

/* The readers exit with an error that names @what and lists the words. */
unsigned int cli_parse_word(const char *what, const char *text,
			    const char *const *words);
/* Words with commas between them, or "none", as a mask of BIT(value). */
u32 cli_parse_words(const char *what, const char *text,
		    const char *const *words);

/* --class, as a mask of BIT(enum mgr_class_index). "all" is @all. */
u32 cli_classes(const struct cli_args *args, u32 all, u32 unset);
/* --class, if it can name only one. The default is the subnet class. */
int cli_class(const struct cli_args *args);

/* An option that is N or N-M. Returns false if it is not given. */
bool cli_lid_range(const struct cli_args *args, const char *name, u16 *begin,
		   u16 *end);

/* Returns the number of bytes. */
size_t cli_parse_hex(const char *what, const char *text, u8 *bytes,
		     size_t room);

/* The word for @value, or its number as a string. */
json_t *cli_word(const char *const *words, u32 value);
/* An array of the words for the bits of @mask. */
json_t *cli_words(const char *const *words, u32 mask);
/* A short field of @len bytes that holds text, with no NUL if it is full. */
json_t *cli_fixed_text(const void *text, size_t len);

/* Prints a string, a number or an array of strings for people to read. */
void cli_put_value(const json_t *value);

/* Prints and consumes a flat object: as JSON with --json, or a key a line. */
int cli_print_fields(const struct cli_args *args, json_t *fields);

#endif /* CLI_WORDS_H */
