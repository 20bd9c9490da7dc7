// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Joins a fuzzer to libFuzzer. */

#include <ftw.h>
#include <limits.h>
#include <sanitizer/asan_interface.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "fuzz/fuzz.h"

#pragma weak fuzz_init

/* In the first byte of a change. The top half extends the offset. */
#define PATCH_LOG_WIDTH GENMASK(1, 0)
#define PATCH_BIG BIT(2) /* big-endian; for a byte, add to it */
#define PATCH_LITERAL BIT(3)

static u64 tempting[64];
static unsigned int nr_tempting;
static char scratch[32];

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

/*
 * Nothing outlives its input, so freed memory need not rest for long. To reuse
 * it soon saves more page faults than all the rest costs.
 */
const char *__asan_default_options(void)
{
	return "quarantine_size_mb=16:allocator_release_to_os_interval_ms=-1";
}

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

bool fuzz_step(struct fuzz_input *in, struct fuzz_input *step)
{
	if (!in->size)
		return false;
	*step = split(in, fuzz_u8(in));
	return true;
}

void fuzz_tempt(u64 value)
{
	fuzz_assert(nr_tempting < ARRAY_SIZE(tempting));
	tempting[nr_tempting++] = value;
}

/* One of fuzz_tempt(), or a power of two; and then a little more or less. */
static u64 field_value(struct fuzz_input *step)
{
	u8 which = fuzz_u8(step);
	s8 nudge = (s8)fuzz_u8(step);

	if (which & 0x80 && nr_tempting)
		return tempting[which % nr_tempting] + nudge;
	return (which & 0x40 ? 0 : BIT_ULL(which % 64)) + nudge;
}

void fuzz_patch(struct fuzz_input *step, void *object, size_t size)
{
	while (step->size && size) {
		u8 how = fuzz_u8(step), *bytes = object;
		size_t at = ((how >> 4) << 8 | fuzz_u8(step)) % size;
		size_t width = BIT(how & PATCH_LOG_WIDTH);
		u64 value;

		if (how & PATCH_LITERAL) {
			fuzz_bytes(step, bytes + at, min(width, size - at));
		} else if (width == 1) {
			value = fuzz_u8(step);
			bytes[at] = how & PATCH_BIG ? bytes[at] + value : value;
		} else {
			value = field_value(step);
			at -= at % min(width, sizeof(u32));
			for (size_t i = 0; i < width && at + i < size; i++)
				bytes[at + i] = value >>
						8 * (how & PATCH_BIG ?
							     width - 1 - i :
							     i);
		}
	}
}

static int remove_entry(const char *path, const struct stat *st, int type,
			struct FTW *where)
{
	return remove(path);
}

static void remove_scratch(void)
{
	nftw(scratch, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
}

char *fuzz_scratch(const char *name)
{
	char *path;

	if (!*scratch) {
		/* In memory, a sync costs nothing. */
		snprintf(scratch, sizeof(scratch), "%s/weft-fuzz-XXXXXX",
			 access("/dev/shm", W_OK) ? "/tmp" : "/dev/shm");
		fuzz_assert(mkdtemp(scratch));
		atexit(remove_scratch);
	}
	fuzz_assert(asprintf(&path, "%s/%s", scratch, name) > 0);
	return path;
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

	nr_tempting = 0;
	fuzz_one(&in);
	return 0;
}
