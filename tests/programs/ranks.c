// An MPI program for test_programs.py. Its first argument says what it does.

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int rank;
static int ranks;
static volatile int* volatile nowhere;
static char buffer[1000000];

static void send_to(int peer, int bytes) { MPI_Send(buffer, bytes, MPI_CHAR, peer, 0, MPI_COMM_WORLD); }
static void receive_from(int peer) {
  MPI_Recv(buffer, sizeof buffer, MPI_CHAR, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

// Each rank of the first half with its partner in the second.
static void ping_pong(int bytes) {
  const int partner = (rank + ranks / 2) % ranks;
  if (rank < partner) send_to(partner, bytes);
  receive_from(partner);
  if (rank > partner) send_to(partner, bytes);
}

static int sum_is_wrong(int count) {
  int* const numbers = (int*)buffer;
  int wrong = 0;
  for (int i = 0; i < count; ++i) numbers[i] = rank + i;
  MPI_Allreduce(MPI_IN_PLACE, numbers, count, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  for (int i = 0; i < count; ++i) wrong |= numbers[i] != ranks * (ranks - 1) / 2 + ranks * i;
  if (rank == 0) printf("sum %d\n", numbers[0]);
  return wrong;
}

// Rank 0 sends ten messages at once to rank 1, which polls for them.
static void stream(void) {
  MPI_Request requests[10];
  for (size_t i = 0; i < 10; ++i) {
    if (rank == 0) MPI_Isend(buffer + i * 100000, 100000, MPI_CHAR, 1, 0, MPI_COMM_WORLD, &requests[i]);
    if (rank == 1) MPI_Irecv(buffer + i * 100000, 100000, MPI_CHAR, 0, 0, MPI_COMM_WORLD, &requests[i]);
  }
  for (int is_done = rank > 1; !is_done;) MPI_Testall(10, requests, &is_done, MPI_STATUSES_IGNORE);
}

static void poll_between_sleeps(int times) {
  int has_message = 0;
  for (int i = 0; i < times; ++i) {
    usleep(10);
    MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &has_message, MPI_STATUS_IGNORE);
  }
}

static void say_handler_ran(void) { puts("handler ran"); }

// Rank 1 leaves as Fortran's `stop` does: the brackets keep SMPI's macro away.
static void stop_one_rank(int status) {
  if (rank == 0) usleep(100);
  MPI_Finalize();
  if (rank == 1) (exit)(status);
  if (rank == 0 && atexit(say_handler_ran) == 0) puts("rank 0 went on");
}

static void go_wrong(const char* how) {
  puts("something is wrong");
  if (strcmp(how, "crash") == 0) *nowhere = 1;
  if (strcmp(how, "abort") == 0) MPI_Abort(MPI_COMM_WORLD, 1);
  if (strcmp(how, "exit") == 0) exit(3);
  if (strcmp(how, "deadlock") == 0) receive_from(0);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const char* const mode = argv[1];
  const int number = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
  int status = 0;
  if (rank == 0) printf("began at %.0f us\n", MPI_Wtime() * 1e6);
  for (int i = 1; rank == 0 && strcmp(mode, "echo") == 0 && i < argc; ++i) printf("[%s]", argv[i]);

  if (strcmp(mode, "sleep") == 0) usleep(number);
  if (strcmp(mode, "ping-pong") == 0 || strcmp(mode, "sleep") == 0) ping_pong(number);
  if (strcmp(mode, "sum") == 0) status = sum_is_wrong(number);
  if (strcmp(mode, "poll") == 0) poll_between_sleeps(number);
  if (strcmp(mode, "stop") == 0) {
    stop_one_rank(number);
    return 0;
  }
  if (strcmp(mode, "stream") == 0) stream();
  if (strcmp(mode, "return") == 0 && rank == 1) {
    go_wrong(mode);
    status = number;
  }
  if (strcmp(mode, "rank-2") == 0) {
    if (rank == 2) go_wrong(argv[2]);
    if (rank != 3) receive_from(2);
  }
  MPI_Finalize();
  return status;
}
