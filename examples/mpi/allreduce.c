// Sums a vector over all the ranks, by a ring or by recursive doubling, and checks the sum.
//
//   smpicc -O2 allreduce.c -o allreduce
//   fabricsim run allreduce.yaml -- ./allreduce

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void add(float* sum, const float* part, size_t count) {
  for (size_t i = 0; i < count; ++i) sum[i] += part[i];
}

static void exchange(const float* out, int to, float* in, int from, size_t count) {
  MPI_Sendrecv(out, (int)count, MPI_FLOAT, to, 0, in, (int)count, MPI_FLOAT, from, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
}

// 2 (n - 1) steps, each with one nth of the vector: the fewest bytes.
static void ring(float* data, float* spare, size_t count, int rank, int ranks) {
  const size_t chunk = count / ranks;
  for (int step = 0; step < 2 * (ranks - 1); ++step) {
    const float* out = data + (rank + 2 * ranks - step) % ranks * chunk;
    float* in = data + (rank + 2 * ranks - step - 1) % ranks * chunk;
    const int is_reducing = step < ranks - 1;
    exchange(out, (rank + 1) % ranks, is_reducing ? spare : in, (rank + ranks - 1) % ranks, chunk);
    if (is_reducing) add(in, spare, chunk);
  }
}

// log2(n) steps, each with the whole vector: the fewest messages.
static void recursive_doubling(float* data, float* spare, size_t count, int rank, int ranks) {
  for (int distance = 1; distance < ranks; distance *= 2) {
    exchange(data, rank ^ distance, spare, rank ^ distance, count);
    add(data, spare, count);
  }
}

int main(int argc, char** argv) {
  int rank = 0;
  int ranks = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const size_t count = argc == 4 ? strtoul(argv[2], NULL, 10) : 0;
  const long repeats = argc == 4 ? strtol(argv[3], NULL, 10) : 0;
  const int is_ring = count > 0 && strcmp(argv[1], "ring") == 0;
  const int is_doubling = count > 0 && strcmp(argv[1], "doubling") == 0;
  if (repeats < 1 || !(is_ring ? count % ranks == 0 : is_doubling && (ranks & (ranks - 1)) == 0)) {
    if (rank == 0)
      puts("usage: allreduce ring|doubling FLOATS REPEATS; a ring's ranks divide FLOATS, doubling's are 2^k");
    MPI_Finalize();
    return 2;
  }

  float* data = malloc(count * sizeof *data);
  float* spare = malloc(count * sizeof *spare);
  size_t wrong = 0;
  const double start = MPI_Wtime();
  for (long repeat = 0; repeat < repeats; ++repeat) {
    for (size_t i = 0; i < count; ++i) data[i] = (float)(rank + i % 7);
    (is_ring ? ring : recursive_doubling)(data, spare, count, rank, ranks);
    for (size_t i = 0; i < count; ++i) wrong += data[i] != (float)(ranks * (ranks - 1)) / 2 + (float)(ranks * (i % 7));
  }
  const double microseconds = (MPI_Wtime() - start) * 1e6 / (double)repeats;
  if (rank == 0 || wrong > 0) {
    printf("%s on %d ranks: %.1f us each, %zu wrong sums at rank %d\n", argv[1], ranks, microseconds, wrong, rank);
  }
  free(data);
  free(spare);
  MPI_Finalize();
  return wrong > 0;
}
