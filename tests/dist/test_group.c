/* Joining and leaving, in a program that leaves starting MPI to the library. The tests run in turn
 * within the life of one group. */
#include <sched.h>
#include <stdlib.h>

#include "dist/job.h"

static void ranks_are_those_of_the_job(void **state) {
  (void)state;
  int expected;
  MPI_Comm_rank(MPI_COMM_WORLD, &expected);
  assert_int_equal(rank, expected);
  assert_int_equal(size, 3);
  assert_int_equal(tn_group_barrier(group, NULL), TN_OK);
}

static int32_t threads_after_joining(void) {
  tn_set_num_threads(1000);
  tn_group *other = tn_group_join(NULL);
  tn_group_leave(other, NULL);
  return tn_get_num_threads();
}

static void ranks_share_the_processors(void **state) {
  (void)state;
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof allowed, &allowed);
  unsetenv("OMP_NUM_THREADS");
  assert_int_equal(threads_after_joining(), CPU_COUNT(&allowed) < 3 ? 1 : CPU_COUNT(&allowed) / 3);

  tn_set_num_threads(1000);
  tn_group_leave(tn_group_join_communicator(MPI_Comm_c2f(MPI_COMM_SELF), NULL), NULL);
  assert_int_equal(tn_get_num_threads(), CPU_COUNT(&allowed));

  setenv("OMP_NUM_THREADS", "1000", 1);
  assert_int_equal(threads_after_joining(), 1000);
}

static void a_communicator_of_the_host_makes_a_group(void **state) {
  MPI_Comm parity;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &parity);
  tn_group *half = tn_group_join_communicator(MPI_Comm_c2f(parity), NULL);
  MPI_Comm_free(&parity);
  assert_int_equal(tn_group_rank(half), rank / 2);
  assert_int_equal(tn_group_size(half), rank % 2 ? 1 : 2);
  assert_values(tn_all_reduce(half, DOUBLES(rank + 1), "sum"), rank % 2 ? 2 : 4);
  assert_int_equal(tn_group_leave(half, NULL), TN_OK);

  const int64_t handles[] = {MPI_Comm_c2f(MPI_COMM_NULL), -1, 99999, (int64_t)1 << 32};
  for (size_t i = 0; i < sizeof handles / sizeof *handles; i++) {
    assert_null(tn_group_join_communicator(handles[i], NULL));
    assert_failed(state, TN_ERROR_VALUE, "is not the handle of an intra-communicator");
  }
}

static void a_graph_may_outlive_its_group(void **state) {
  tn_group *other = tn_group_join(NULL);
  tn_tensor *total = tn_all_reduce(other, LEAF(1), "sum");
  tn_group_leave(other, NULL);
  tn_backward(total);
  assert_failed(state, TN_ERROR_VALUE, "this rank has left the group");
}

static void no_group_is_an_error(void **state) {
  assert_int_equal(tn_group_size(NULL), 1);
  assert_non_null(tn_tensor_error(tn_all_reduce(NULL, DOUBLES(1), "sum")));
  assert_failed(state, TN_ERROR_ARGUMENT, "all_reduce: group must not be NULL");
  assert_int_equal(tn_group_leave(NULL, NULL), TN_OK);
}

static tn_tensor *draw_apart(int64_t count) {
  tn_group_split_random(group, NULL);
  tn_tensor *drawn = tn_rand(TN_INTS(count), .dtype = TN_FLOAT64);
  tn_group_merge_random(group, NULL);
  return tn_narrow(drawn, 0, 0, 1);
}

static void ranks_draw_apart_and_come_together(void **state) {
  tn_manual_seed(0);
  tn_tensor *shared = tn_rand(TN_INTS(1), .dtype = TN_FLOAT64);
  tn_manual_seed(0);
  tn_tensor *first = draw_apart(1 + 100 * rank);
  tn_tensor *second = draw_apart(1);
  assert_same_everywhere(tn_rand(TN_INTS(5)));
  tn_tensor *all = tn_cat(TN_TENSORS(tn_all_gather(group, first), tn_all_gather(group, second),
                                     tn_unsqueeze(shared, 0)));
  assert_int_equal(tn_item(tn_sum(tn_eq(all, tn_t(all)))), 7);
  tn_manual_seed(0);
  assert_close(draw_apart(1), first, 0);

  tn_group_merge_random(group, NULL);
  assert_failed(state, TN_ERROR_VALUE, "the generator is not split");
}

static void leaving_the_last_group_ends_mpi(void **state) {
  __lsan_do_leak_check();
  assert_int_equal(tn_group_leave(group, NULL), TN_OK);
  int finalised;
  MPI_Finalized(&finalised);
  assert_true(finalised);
  assert_null(tn_group_join(NULL));
  assert_failed(state, TN_ERROR_VALUE, "MPI has ended");
  assert_null(tn_group_join_communicator(0, NULL));
  assert_failed(state, TN_ERROR_VALUE, "MPI is not running");
}

int main(void) {
  __lsan_disable();
  group = tn_group_join(NULL);
  __lsan_enable();
  rank = tn_group_rank(group);
  size = tn_group_size(group);
  silence_others(rank);
  const struct CMUnitTest tests[] = {
      SCOPED(ranks_are_those_of_the_job),
      SCOPED(ranks_share_the_processors),
      SCOPED(a_communicator_of_the_host_makes_a_group),
      SCOPED(a_graph_may_outlive_its_group),
      SCOPED(no_group_is_an_error),
      SCOPED(ranks_draw_apart_and_come_together),
      SCOPED(leaving_the_last_group_ends_mpi),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
