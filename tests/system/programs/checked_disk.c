// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Usage: checked_disk FILE KIB
 *
 * Writes and reads random parts of a file's first KIB, past the page cache, and
 * compares what it reads with a copy. Prints a dot for each read. Runs until it
 * is killed, or until a transfer fails (status 1) or brings wrong data (2).
 */
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/rng.h"

#define BLOCK 1024UL
#define MAX_BLOCKS 96

static struct rng rng;
static size_t blocks;
static u8 *copy, *buffer;
static int fd;

static void write_part(size_t offset, size_t length)
{
	u64 *words = (u64 *)(copy + offset);
	u64 first = rng_next(&rng);

	for (size_t i = 0; i < length / sizeof(*words); i++)
		words[i] = first + i;
	if (pwrite(fd, words, length, (off_t)offset) != (ssize_t)length)
		err(1, "write");
}

static void check_part(size_t offset, size_t length)
{
	if (pread(fd, buffer, length, (off_t)offset) != (ssize_t)length)
		err(1, "read");
	if (memcmp(buffer, copy + offset, length) != 0)
		errx(2, "wrong data in %zu bytes at %zu", length, offset);
	if (write(STDOUT_FILENO, ".", 1) != 1)
		err(1, "output");
}

static void at_random(void (*transfer)(size_t offset, size_t length))
{
	size_t count = 1 + rng_below(&rng, MAX_BLOCKS);

	transfer(rng_below(&rng, blocks - count + 1) * BLOCK, count * BLOCK);
}

int main(int argc, char **argv)
{
	blocks = argc == 3 ? strtoul(argv[2], NULL, 0) : 0;
	if (blocks < MAX_BLOCKS)
		errx(1, "usage: checked_disk FILE KIB, at least %d",
		     MAX_BLOCKS);
	fd = open(argv[1], O_RDWR | O_CREAT | O_DIRECT, 0600);
	copy = valloc(blocks * BLOCK);
	buffer = valloc(MAX_BLOCKS * BLOCK);
	if (fd < 0 || !copy || !buffer)
		err(1, "%s", argv[1]);

	write_part(0, blocks * BLOCK);
	for (;;) {
		at_random(check_part);
		at_random(write_part);
	}
}
