/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What each fuzzer defines, and the means to take an input apart. */
#ifndef FUZZ_FUZZ_H
#define FUZZ_FUZZ_H

#include <iba/types.h>

/* What is left of an input. Past its end it reads as zeros. */
struct fuzz_input {
	const u8 *data;
	size_t size;
};

/* Tries one input, and leaves nothing behind that the next could notice. */
void fuzz_one(struct fuzz_input *in);
/* Optional: runs once, before any input. It may call fuzz_seed(). */
void fuzz_init(void);

/* Adds an input to those that the search starts from. */
void fuzz_seed(const void *data, size_t size);

/* An invariant. The input that breaks it is kept, as for a crash. */
#define fuzz_assert(condition) \
	((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))
_Noreturn void fuzz_fail(const char *file, int line, const char *condition);

/* Fills all of @to, and returns how much of that came from the input. */
size_t fuzz_bytes(struct fuzz_input *in, void *to, size_t size);
u8 fuzz_u8(struct fuzz_input *in);
/* Little-endian. */
u16 fuzz_u16(struct fuzz_input *in);
u32 fuzz_u32(struct fuzz_input *in);
/* Splits off a 16-bit length and that many bytes, or as many as are left. */
struct fuzz_input fuzz_chunk(struct fuzz_input *in);

#define fuzz_pick(in, array) ((array)[fuzz_u8(in) % ARRAY_SIZE(array)])

/*
 * Many inputs are programs, whose steps are a byte of length and that many
 * bytes. So a mutation in one step leaves the meaning of the others alone.
 */
bool fuzz_step(struct fuzz_input *in, struct fuzz_input *step);

#define FUZZ_BYTES(...) ((const u8[]){ __VA_ARGS__ })
#define FUZZ_STEP(...) sizeof(FUZZ_BYTES(__VA_ARGS__)), __VA_ARGS__
#define FUZZ_SEED(...) \
	fuzz_seed(FUZZ_BYTES(__VA_ARGS__), sizeof(FUZZ_BYTES(__VA_ARGS__)))

/*
 * Noise is refused at the first check. So a step builds something valid, and
 * what is left of it is a list of changes to that: to bytes, or to whole fields,
 * which get values at a boundary or those of fuzz_tempt().
 */
void fuzz_patch(struct fuzz_input *step, void *object, size_t size);
/* Offers a key, an address or the like, until the input ends. */
void fuzz_tempt(u64 value);

/* One change for a seed: the byte at @offset becomes @value. */
#define FUZZ_SET(offset, value) (((offset) >> 8) << 4), ((offset)&0xff), (value)

/* A path in a folder that this process has to itself. To be freed. */
char *fuzz_scratch(const char *name);

#endif /* FUZZ_FUZZ_H */
