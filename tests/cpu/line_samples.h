/* Seeded tensors of many shapes and layouts, for tests of operators that work along axes. Each test
 * runs in a scope of its own, which must end without an error. */
#ifndef TENON_TESTS_LINE_SAMPLES_H
#define TENON_TESTS_LINE_SAMPLES_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <tenon/tenon.h>

#include <cmocka.h>

#include "cpu/isa.h"
#include "cpu/kernels/lines.h"
#include "tensor/tensor.h"

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))
#define SCOPED_TEST(test) cmocka_unit_test_setup_teardown(test, open_scope, close_scope)

/* A vector of `dtype` with the given real numbers. */
#define VECTOR(dtype, ...) vector_of(dtype, TN_FLOATS(__VA_ARGS__))

static uint64_t sample_state;
static tni_isa native_isa;

static inline int open_scope(void **state) {
  sample_state = 1;
  native_isa = tni_active_isa;
  *state = tn_scope_open();
  return 0;
}

static inline int close_scope(void **state) {
  const tn_error *error = tn_scope_error(*state);
  if (error) print_error("%s\n", tn_error_message(error));
  int failed = error != NULL;
  tn_scope_close(*state);
  tni_active_isa = native_isa;
  tn_set_num_threads(0);
  return failed;
}

static inline int64_t random_below(int64_t bound) {
  sample_state = sample_state * 6364136223846793005u + 1442695040888963407u;
  return (int64_t)((sample_state >> 24) % (uint64_t)bound);
}

/* Takes each instruction set of this processor in turn. */
static inline void choose_isa(int turn) {
  tni_isa isa = (tni_isa)(turn % TNI_ISA_COUNT);
  tni_active_isa = tni_isa_supported(isa) ? isa : native_isa;
}

static inline tn_tensor *sound(tn_tensor *tensor) {
  if (tn_tensor_error(tensor)) fail_msg("%s", tn_error_message(tn_tensor_error(tensor)));
  return tensor;
}

static inline tn_tensor *vector_of(tn_dtype dtype, tn_floats values) {
  return sound(tn_to(tn_tensor_copy_of(values.data, TN_FLOAT64, TN_INTS(values.count)), dtype));
}

static inline tn_tensor *tracked(tn_tensor *tensor) {
  return sound(tn_requires_grad_(tensor, true));
}

/* The elements in row-major order. They live as long as the scope. */
static inline double *elements_of(tn_tensor *tensor) {
  return tn_tensor_data(sound(tn_contiguous(tn_to(tn_detach(tensor), TN_FLOAT64))));
}

/* Each element is one of `levels` evenly spaced numbers from `low` up to `high`. */
static inline tn_tensor *random_tensor(tn_dtype dtype, tn_ints sizes, double low, double high,
                                       int64_t levels) {
  tn_tensor *tensor = sound(tn_zeros(sizes, .dtype = TN_FLOAT64));
  double *elements = tn_tensor_data(tensor);
  for (int64_t i = 0; i < tn_tensor_numel(tensor); i++)
    elements[i] = low + (high - low) * (double)random_below(levels) / (double)levels;
  return sound(tn_to(tensor, dtype));
}

/* A copy with its axes in a random order in memory, some of them reversed or with gaps. */
static inline tn_tensor *relaid(tn_tensor *tensor) {
  tn_ints sizes = tn_tensor_sizes(tensor);
  int64_t strides[TN_MAX_RANK] = {0}, extent = 1, first = 0;
  for (int placed = 0; placed < sizes.count; placed++) {
    int64_t axis = random_below(sizes.count);
    while (strides[axis])
      axis = (axis + 1) % sizes.count;
    strides[axis] = random_below(4) ? extent : 2 * extent;
    extent = strides[axis] * sizes.data[axis];
    if (random_below(6)) continue;
    first += strides[axis] * (sizes.data[axis] - 1);
    strides[axis] = -strides[axis];
  }
  tn_dtype dtype = tn_tensor_dtype(tensor);
  char *memory = tn_tensor_data(sound(tn_zeros(TN_INTS(extent), .dtype = dtype)));
  memory += first * (int64_t)tn_dtype_size(dtype);
  return sound(tn_copy_(tn_tensor_borrow(memory, dtype, sizes, strides, NULL, NULL), tensor));
}

static inline void assert_within(double actual, long double expected, long double allowed) {
  if (actual == expected || (isnan(actual) && isnan(expected))) return;
  if (isinf(expected) || !(fabsl(actual - expected) <= allowed))
    fail_msg("got %.17g, expected %.17Lg within %Lg", actual, expected, allowed);
}

static inline void assert_elements(tn_tensor *actual, tn_floats expected, double relative) {
  const double *elements = elements_of(actual);
  assert_int_equal(tn_tensor_numel(actual), expected.count);
  for (int i = 0; i < expected.count; i++)
    assert_within(elements[i], expected.data[i], relative * fabs(expected.data[i]));
}

/* Allows each element an error of `relative` times the largest. */
static inline void assert_near(tn_tensor *actual, tn_tensor *expected, double relative) {
  assert_int_equal(tn_tensor_numel(actual), tn_tensor_numel(expected));
  const double *got = elements_of(actual), *want = elements_of(expected);
  double largest = 0;
  for (int64_t i = 0; i < expected->numel; i++)
    largest = fmax(largest, fabs(want[i]));
  for (int64_t i = 0; i < expected->numel; i++) {
    assert_false(isnan(want[i]));
    assert_within(got[i], want[i], relative * largest);
  }
}

static inline void assert_identical(tn_tensor *a, tn_tensor *b) {
  assert_int_equal(tn_tensor_numel(a), tn_tensor_numel(b));
  assert_memory_equal(elements_of(a), elements_of(b), sizeof(double) * (size_t)tn_tensor_numel(a));
}

static inline void assert_refused(void **state, tn_tensor *result, tn_status status,
                                  const char *words) {
  const tn_error *error = tn_tensor_error(result);
  assert_int_equal(tn_error_status(error), status);
  if (!strstr(tn_error_message(error), words))
    fail_msg("\"%s\" does not say \"%s\"", tn_error_message(error), words);
  tn_scope_clear_error(*state);
}

#endif
