// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Sums vectors from one element to 1 MiB over all ranks, and checks each. */
#include <mpi.h>
#include <stdio.h>

#define MAX_COUNT (1 << 18)

static int mine[MAX_COUNT], sums[MAX_COUNT];

int main(int argc, char **argv)
{
	int rank, ranks;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);

	for (int count = 1; count <= MAX_COUNT; count *= 8) {
		for (int i = 0; i < count; i++)
			mine[i] = (rank + 1) * (i + count);
		MPI_Allreduce(mine, sums, count, MPI_INT, MPI_SUM,
			      MPI_COMM_WORLD);
		for (int i = 0; i < count; i++) {
			if (sums[i] == ranks * (ranks + 1) / 2 * (i + count))
				continue;
			fprintf(stderr, "rank %d: sum %d of %d is wrong\n",
				rank, i, count);
			MPI_Abort(MPI_COMM_WORLD, 1);
		}
	}

	printf("rank %d of %d has the right sums\n", rank, ranks);
	return MPI_Finalize();
}
