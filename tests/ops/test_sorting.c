/* Sorting and selection, on every path and instruction set, against the C library's qsort. */
#include <stdlib.h>

#include "base/memory.h"
#include "cpu/line_samples.h"

typedef enum pattern {
  RANDOM,
  FEW_LEVELS,
  ASCENDING,
  DESCENDING,
  EQUAL,
  CLUSTERED,
  PATTERNS
} pattern;

static double element_for(pattern kind, int64_t at, int64_t length) {
  switch (kind) {
  case RANDOM: return (double)random_below(1 << 30) * 0x1p-15 - 16384;
  case FEW_LEVELS: return (double)random_below(5) - 2;
  case ASCENDING: return (double)(at % length) / 4;
  case DESCENDING: return (double)(length - at % length) / 4;
  case EQUAL: return 3;
  /* In float64, these differ only in bits that an item has no room for. */
  default: return at % length == 1 ? -100 : 1 + (double)random_below(length) * 0x1p-52;
  }
}

static tn_tensor *sample_rows(tn_dtype dtype, int64_t rows, int64_t length, int trial) {
  static const double odd[] = {NAN, -NAN, INFINITY, -INFINITY, 0.0, -0.0, 1e-42};
  tn_tensor *tensor = sound(tn_zeros(TN_INTS(rows, length), .dtype = TN_FLOAT64));
  double *elements = tn_tensor_data(tensor);
  for (int64_t i = 0; i < rows * length; i++) {
    bool is_odd = tni_is_inexact(dtype) && trial % 5 < 2 && !random_below(20);
    elements[i] = is_odd ? odd[random_below(COUNT_OF(odd))]
                         : element_for((pattern)(trial % PATTERNS), i, length);
  }
  return sound(tn_to(tni_is_inexact(dtype) ? tensor : tn_to(tensor, TN_INT64), dtype));
}

typedef struct entry {
  double value;
  int64_t index;
} entry;

static int direction;

static int compare_entries(const void *first, const void *second) {
  const entry *a = first, *b = second;
  int order = isnan(a->value) || isnan(b->value) ? !!isnan(a->value) - !!isnan(b->value)
                                                 : (a->value > b->value) - (a->value < b->value);
  return order ? direction * order : a->index < b->index ? -1 : 1;
}

/* Each row in its stable order. It lives as long as the scope. */
static entry *reference_order(tn_tensor *matrix, bool descending) {
  int64_t count = tn_tensor_numel(matrix), length = tn_tensor_size(matrix, 1);
  const double *elements = elements_of(matrix);
  entry *entries = tn_tensor_data(sound(tn_empty(TN_INTS(count), .dtype = TN_COMPLEX128)));
  for (int64_t i = 0; i < count; i++)
    entries[i] = (entry){elements[i], i % length};
  direction = descending ? -1 : 1;
  for (int64_t start = 0; start < count; start += length)
    qsort(entries + start, (size_t)length, sizeof *entries, compare_entries);
  return entries;
}

/* The rows of `values` and `indices` are those of `order`, from `rank` on. */
static void assert_ranks(tn_tensor *values, tn_tensor *indices, const entry *order, int64_t length,
                         int64_t rank) {
  const double *found = elements_of(values), *where = elements_of(indices);
  int64_t width = tn_tensor_size(values, 1);
  for (int64_t i = 0; i < tn_tensor_numel(values); i++) {
    entry expected = order[i / width * length + rank + i % width];
    assert_within(where[i], expected.index, 0);
    assert_within(found[i], expected.value, 0);
    assert_true(!signbit(found[i]) == !signbit(expected.value));
  }
}

static void check_rows(tn_tensor *input, bool descending, bool by_columns) {
  int64_t length = tn_tensor_size(input, 1), dim = by_columns ? 0 : 1;
  const entry *order = reference_order(input, descending);
  if (by_columns) input = tn_contiguous(tn_t(input));
  tn_sort_results sorted = tn_sort(input, .dim = dim, .descending = descending);
  assert_ranks(tn_transpose(sorted.values, dim, 1), tn_transpose(sorted.indices, dim, 1), order,
               length, 0);
  assert_identical(tn_argsort(input, .dim = dim, .descending = descending), sorted.indices);
  for (int64_t most = 3; most < 8 * length; most *= 8) {
    int64_t k = 1 + random_below(most < length ? most : length);
    tn_topk_results best = tn_topk(input, k, .dim = dim, .largest = descending);
    assert_ranks(tn_transpose(best.values, dim, 1), tn_transpose(best.indices, dim, 1), order,
                 length, 0);
    if (descending) continue;
    tn_kthvalue_results one = tn_kthvalue(input, k, .dim = dim);
    assert_ranks(tn_unsqueeze(one.values, 1), tn_unsqueeze(one.indices, 1), order, length, k - 1);
  }
}

static const tn_dtype dtypes[] = {TN_FLOAT32, TN_FLOAT64, TN_INT64,   TN_BFLOAT16,
                                  TN_INT32,   TN_UINT8,   TN_FLOAT64, TN_FLOAT16,
                                  TN_INT8,    TN_INT16,   TN_FLOAT32};

static void run_trial(int trial, tn_dtype dtype, int64_t rows, int64_t length) {
  tn_scope *scope = tn_scope_open();
  choose_isa((int)random_below(TNI_ISA_COUNT));
  tn_set_num_threads(1 + (int32_t)random_below(3));
  check_rows(sample_rows(dtype, rows, length, trial), random_below(2), !random_below(3));
  tn_scope_close(scope);
}

static void short_lines_of_every_length_are_sorted_stably(void **state) {
  (void)state;
  for (int length = 1; length <= 140; length++)
    run_trial(length, dtypes[length % COUNT_OF(dtypes)], 1 + random_below(19), length);
}

static void longer_lines_are_sorted_stably(void **state) {
  (void)state;
  static const int64_t shapes[][2] = {{2, 384},  {1, 385},  {25, 600}, {1, 4097},
                                      {9, 1031}, {2, 9000}, {300, 40}};
  for (int trial = 0; trial < 66; trial++) {
    const int64_t *shape = shapes[trial % COUNT_OF(shapes)];
    run_trial(trial, dtypes[trial % COUNT_OF(dtypes)], shape[0], shape[1]);
  }
}

static void lines_that_are_dealt_into_buckets_are_sorted_stably(void **state) {
  (void)state;
  for (int trial = 0; trial < 2 * PATTERNS; trial++) {
    tn_dtype dtype = trial < PATTERNS ? TN_FLOAT64 : dtypes[trial % PATTERNS];
    run_trial(trial, dtype, 1 + (trial == 1), 33000 + random_below(20000));
  }
}

static void int64_stays_exact(void **state) {
  (void)state;
  enum { COUNT = 5000 };
  tn_tensor *input = sound(tn_empty(TN_INTS(COUNT), .dtype = TN_INT64));
  int64_t *elements = tn_tensor_data(input);
  for (int64_t i = 0; i < COUNT; i++)
    elements[i] = i % 2 ? INT64_MAX - i / 2 : INT64_MIN + i / 2;
  const int64_t *sorted = tn_tensor_data(sound(tn_sort(input).values));
  for (int64_t i = 0; i < COUNT; i++)
    assert_true(sorted[i] == (i < COUNT / 2 ? INT64_MIN + i : INT64_MAX - (COUNT - 1 - i)));
  assert_elements(tn_topk(input, 3).indices, TN_FLOATS(1, 3, 5), 0);
  assert_elements(tn_topk(input, 2, .largest = false).indices, TN_FLOATS(0, 2), 0);
  assert_elements(tn_median_dim(input, 0).indices, TN_FLOATS(COUNT - 2), 0);
  assert_elements(tn_searchsorted(tn_sort(input).values, tn_narrow(input, 0, 0, 3), .right = true),
                  TN_FLOATS(1, COUNT, 2), 0);
}

static void a_median_is_the_first_nan_unless_those_are_left_out(void **state) {
  (void)state;
  for (int64_t length = 9; length < 2000; length *= 11) {
    tn_tensor *input = tn_to(tn_arange_end(length), TN_FLOAT32);
    float *elements = tn_tensor_data(sound(input));
    elements[2] = elements[length - 1] = NAN;
    assert_elements(tn_median_dim(input, 0).indices, TN_FLOATS(2), 0);
    assert_elements(tn_median(input), TN_FLOATS(NAN), 0);
    assert_elements(tn_nanmedian(input), TN_FLOATS((double)(length - 1) / 2), 0);
    assert_elements(tn_quantile(input, 0.1), TN_FLOATS(NAN), 0);
    assert_elements(tn_nanquantile(input, 0.5), TN_FLOATS((double)(length - 1) / 2), 0);
  }
}

static void quantiles_reach_infinity_and_do_not_overflow(void **state) {
  (void)state;
  tn_tensor *q = VECTOR(TN_FLOAT32, 0, 0.5, 1);
  assert_elements(tn_quantile(VECTOR(TN_FLOAT32, 1, INFINITY), q), TN_FLOATS(1, INFINITY, INFINITY),
                  0);
  assert_elements(tn_quantile(VECTOR(TN_FLOAT32, -INFINITY, -INFINITY), 0.5), TN_FLOATS(-INFINITY),
                  0);
  assert_elements(tn_quantile(VECTOR(TN_FLOAT32, -0x1p127, 0x1p127), q),
                  TN_FLOATS(-0x1p127, 0, 0x1p127), 0);
}

static void the_mode_is_the_least_of_the_commonest_and_never_nan_among_numbers(void **state) {
  (void)state;
  tn_mode_results mode = tn_mode(VECTOR(TN_FLOAT32, NAN, 7, NAN, 2, 7, 2, NAN));
  assert_elements(mode.values, TN_FLOATS(2), 0);
  assert_elements(mode.indices, TN_FLOATS(5), 0);
  assert_elements(tn_mode(tn_floor_divide(tn_arange_end(1000), 600)).indices, TN_FLOATS(599), 0);
}

static void bad_ranks_are_refused(void **state) {
  tn_tensor *input = VECTOR(TN_FLOAT32, 1, 2, 3);
  assert_refused(state, tn_topk(input, 4).values, TN_ERROR_VALUE,
                 "k must be from 0 to 3, the size of axis 0 of input f32[3], got 4");
  assert_refused(state, tn_topk(input, INT64_MIN + 1).values, TN_ERROR_SHAPE, "k overflows");
  assert_refused(state, tn_kthvalue(input, 0).values, TN_ERROR_VALUE, "k must be from 1 to 3");
  assert_refused(state, tn_quantile(input, input), TN_ERROR_VALUE, "q must be from 0 to 1, got 2");
  assert_refused(state, tn_median(tn_arange_end(0)), TN_ERROR_SHAPE, "i64[0] has no median");
}

static void a_long_sort_survives_every_failed_allocation(void **state) {
  tn_tensor *input = sample_rows(TN_FLOAT32, 1, 33000, RANDOM);
  for (int64_t allowed = 0, failed = 1; failed; allowed++) {
    tn_empty_cache();
    tni_fail_allocations_after(allowed);
    tn_tensor *values = tn_mode(input).values;
    failed = tni_fail_allocations_after(-1);
    if (failed) assert_refused(state, values, TN_ERROR_MEMORY, "memory");
    assert_true(failed || allowed > 3);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCOPED_TEST(short_lines_of_every_length_are_sorted_stably),
      SCOPED_TEST(longer_lines_are_sorted_stably),
      SCOPED_TEST(lines_that_are_dealt_into_buckets_are_sorted_stably),
      SCOPED_TEST(int64_stays_exact),
      SCOPED_TEST(a_median_is_the_first_nan_unless_those_are_left_out),
      SCOPED_TEST(quantiles_reach_infinity_and_do_not_overflow),
      SCOPED_TEST(the_mode_is_the_least_of_the_commonest_and_never_nan_among_numbers),
      SCOPED_TEST(bad_ranks_are_refused),
      SCOPED_TEST(a_long_sort_survives_every_failed_allocation),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
