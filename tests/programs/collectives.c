// Checks the data of MPI's collectives, at sizes on both sides of those where SimGrid changes algorithm.

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static int rank;
static int ranks;
static int wrong;

// Element i of block b should be first + b * per_block + i * per_element.
static void expect(const char* name, const int* data, int blocks, int size, int first, int per_block, int per_element) {
  for (int i = 0; i < blocks * size; ++i) {
    if (data[i] == first + i / size * per_block + i % size * per_element) continue;
    if (wrong++ == 0) printf("%s of %d is wrong at rank %d\n", name, size, rank);
  }
}

static void check(int size, int root, int* in, int* out, int* counts, int* starts) {
  MPI_Comm world = MPI_COMM_WORLD;
  const int rank_sum = ranks * (ranks - 1) / 2;
  for (int i = 0; i < size * ranks; ++i) in[i] = out[i] = i + rank;
  for (int i = 0; i < ranks; ++i) counts[i] = size;
  for (int i = 0; i < ranks; ++i) starts[i] = i * size;

  MPI_Bcast(out, size, MPI_INT, root, world);
  expect("bcast", out, 1, size, root, 0, 1);
  MPI_Allreduce(in, out, size, MPI_INT, MPI_SUM, world);
  expect("allreduce", out, 1, size, rank_sum, 0, ranks);
  MPI_Allgather(in, size, MPI_INT, out, size, MPI_INT, world);
  expect("allgather", out, ranks, size, 0, 1, 1);
  MPI_Reduce(in, out, size, MPI_INT, MPI_SUM, root, world);
  expect("reduce", out, rank == root, size, rank_sum, 0, ranks);
  MPI_Gather(in, size, MPI_INT, out, size, MPI_INT, root, world);
  expect("gather", out, rank == root ? ranks : 0, size, 0, 1, 1);
  MPI_Scatter(in, size, MPI_INT, out, size, MPI_INT, root, world);
  expect("scatter", out, 1, size, rank * size + root, 0, 1);
  MPI_Alltoall(in, size, MPI_INT, out, size, MPI_INT, world);
  expect("alltoall", out, ranks, size, rank * size, 1, 1);
  MPI_Allgatherv(in, size, MPI_INT, out, counts, starts, MPI_INT, world);
  expect("allgatherv", out, ranks, size, 0, 1, 1);
  MPI_Alltoallv(in, counts, starts, MPI_INT, out, counts, starts, MPI_INT, world);
  expect("alltoallv", out, ranks, size, rank * size, 1, 1);
  MPI_Reduce_scatter(in, out, counts, MPI_INT, MPI_SUM, world);
  expect("reduce-scatter", out, 1, size, ranks * rank * size + rank_sum, 0, ranks);
  MPI_Barrier(world);
}

int main(int argc, char** argv) {
  enum { largest = 150000 };
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const size_t room = (size_t)ranks * largest;
  int* const memory = malloc(sizeof(int) * 2 * (room + ranks));
  const int sizes[] = {1, 3, 100, 2000, 10000, 40000, largest};
  for (int i = 0; i < 7; ++i) {
    check(sizes[i], i % ranks, memory, memory + room, memory + 2 * room, memory + 2 * room + ranks);
  }
  free(memory);
  MPI_Finalize();
  return wrong > 0;
}
