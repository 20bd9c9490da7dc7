// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Joins a fuzzer to libFuzzer. */

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "fuzz/fuzz.h"

#pragma weak fuzz_init

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

void fuzz_fail(const char *file, int line, const char *condition)
{
	fprintf(stderr, "%s:%d: does not hold: %s\n", file, line, condition);
	abort();
}

void fuzz_seed(const void *data, size_t size)
{
	const char *corpus = getenv("WEFT_FUZZ_CORPUS");
	static unsigned int seeds;
	char path[PATH_MAX];
	FILE *file;

	if (!corpus)
		return;
	snprintf(path, sizeof(path), "%s/seed-%u", corpus, seeds++);
	file = fopen(path, "w");
	fuzz_assert(file);
	fuzz_assert(fwrite(data, 1, size, file) == size);
	fuzz_assert(!fclose(file));
}

static struct fuzz_input split(struct fuzz_input *in, size_t size)
{
	struct fuzz_input head = { in->data, min(size, in->size) };

	in->data += head.size;
	in->size -= head.size;
	return head;
}

size_t fuzz_bytes(struct fuzz_input *in, void *to, size_t size)
{
	struct fuzz_input head = split(in, size);

	memcpy(to, head.data, head.size);
	memset((u8 *)to + head.size, 0, size - head.size);
	return head.size;
}

u8 fuzz_u8(struct fuzz_input *in)
{
	return in->size ? *split(in, 1).data : 0;
}

u16 fuzz_u16(struct fuzz_input *in)
{
	u16 low = fuzz_u8(in);

	return low | fuzz_u8(in) << 8;
}

u32 fuzz_u32(struct fuzz_input *in)
{
	u32 low = fuzz_u16(in);

	return low | (u32)fuzz_u16(in) << 16;
}

struct fuzz_input fuzz_chunk(struct fuzz_input *in)
{
	return split(in, fuzz_u16(in));
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	/* The test bed asserts with cmocka, which would only exit. */
	setenv("CMOCKA_TEST_ABORT", "1", 1);
	if (fuzz_init)
		fuzz_init();
	return 0;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct fuzz_input in = { data, size };

	fuzz_one(&in);
	return 0;
}
