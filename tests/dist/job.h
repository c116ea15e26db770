/* For a test program that all the ranks of a job run. */
#ifndef TENON_TESTS_DIST_JOB_H
#define TENON_TESTS_DIST_JOB_H

#include <mpi.h>
#include <stdio.h>
#include <tenon/distributed.h>

#include "support/checks.h"

/* Open MPI never frees some of what it allocates as it starts, on this thread and on that of PMIx.
 * Leaks are sought before it ends, since it then unloads the modules by which those are known. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
TN_API const char *__lsan_default_suppressions(void) {
  return "leak:pmix";
}
#else
#define __lsan_do_leak_check()
#define __lsan_disable()
#define __lsan_enable()
#endif

/* Each test has a group of its own, since some break theirs. */
#define IN_GROUP(test) cmocka_unit_test_setup_teardown(test, join_group, leave_group)
#define assert_close(actual, expected, bound) check_close(actual, expected, bound, __LINE__)

static tn_group *group;
static int32_t rank, size;

static inline int join_group(void **state) {
  group = tn_group_join(NULL);
  rank = tn_group_rank(group);
  size = tn_group_size(group);
  open_scope(state);
  tn_set_num_threads(1);
  return !group;
}

static inline int leave_group(void **state) {
  int failed = close_scope(state);
  tn_group_leave(group, NULL);
  return failed;
}

/* The cases are counted from the output, so only one rank has any. */
static inline void silence_others(int own_rank) {
  if (own_rank != 0) (void)!freopen("/dev/null", "w", stdout);
}

static inline void start_job(void) {
  __lsan_disable();
  MPI_Init(NULL, NULL);
  __lsan_enable();
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  silence_others(rank);
}

static inline int end_job(int failures) {
  __lsan_do_leak_check();
  MPI_Finalize();
  return failures;
}

static inline void check_close(tn_tensor *actual, tn_tensor *expected, double bound, int line) {
  if (tn_scope_error(scope)) fail_msg("line %d: %s", line, tn_error_message(tn_scope_error(scope)));
  if (!actual || !expected) fail_msg("line %d: a tensor is NULL", line);
  assert_int_equal(tn_tensor_dtype(actual), tn_tensor_dtype(expected));
  assert_int_equal(tn_tensor_rank(actual), tn_tensor_rank(expected));
  for (int32_t axis = 0; axis < tn_tensor_rank(actual); axis++)
    assert_int_equal(tn_tensor_size(actual, axis), tn_tensor_size(expected, axis));
  if (!tn_tensor_numel(actual)) return;
  tn_tensor *difference =
      tn_sub(tn_to(tn_detach(actual), TN_COMPLEX128), tn_to(tn_detach(expected), TN_COMPLEX128));
  double worst = tn_item(tn_amax(tn_abs(difference)));
  if (!(worst <= bound)) fail_msg("line %d, rank %d: off by %g", line, rank, worst);
}

/* Asks MPI itself whether every rank has the bits of rank 0. */
static inline void assert_same_everywhere(tn_tensor *tensor) {
  tn_tensor *own = tn_contiguous(tn_detach(tensor));
  tn_tensor *first = tn_clone(own);
  int bytes = (int)(tn_tensor_numel(own) * (int64_t)tn_dtype_size(tn_tensor_dtype(own)));
  assert_null(tn_scope_error(scope));
  MPI_Bcast(tn_tensor_data(first), bytes, MPI_BYTE, 0, MPI_COMM_WORLD);
  if (bytes) assert_memory_equal(tn_tensor_data(own), tn_tensor_data(first), (size_t)bytes);
}

/* The rows of `whole` that are this rank's, if up to three ranks have `shares` in turn. */
static inline tn_tensor *own_rows(tn_tensor *whole, const int64_t *shares) {
  if (rank == 0) return tn_narrow(whole, 0, 0, shares[0]);
  if (rank == 1) return tn_narrow(whole, 0, shares[0], shares[1]);
  return tn_narrow(whole, 0, shares[0] + shares[1], shares[2]);
}

static inline tn_tensor *leaf_copy(tn_tensor *tensor) {
  return tn_requires_grad_(tn_clone(tn_detach(tensor)), true);
}

#endif
