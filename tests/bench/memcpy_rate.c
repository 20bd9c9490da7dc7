// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Prints how many MiB/s memcpy() moves between two buffers of a given size. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define SECONDS 0.5
#define BATCH 64

static double now(void)
{
	struct timespec ts;

	clock_gettime(CLOCK_MONOTONIC, &ts);
	return ts.tv_sec + ts.tv_nsec * 1e-9;
}

int main(int argc, char **argv)
{
	size_t size = argc == 2 ? strtoul(argv[1], NULL, 0) : 0;
	char *from = size ? aligned_alloc(4096, 2 * size) : NULL;
	double start, elapsed, bytes = 0;

	if (!from) {
		fprintf(stderr, "usage: memcpy_rate BYTES\n");
		return 2;
	}
	memset(from, 1, 2 * size);

	start = now();
	do {
		for (int i = 0; i < BATCH; i++) {
			memcpy(from + size, from, size);
			/* Or the compiler would keep only the last copy. */
			asm volatile("" : : "r"(from) : "memory");
		}
		bytes += (double)BATCH * size;
		elapsed = now() - start;
	} while (elapsed < SECONDS);

	printf("%.1f\n", bytes / elapsed / (1 << 20));
	free(from);
	return 0;
}
