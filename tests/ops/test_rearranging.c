/* Views, sequences, joining and indexing: their threaded paths, extreme arguments and messages. */
#include <string.h>

#include "support/fixture.h"

static void assert_refused(const tn_tensor *tensor, const char *reason) {
  const char *message = tn_error_message(tn_tensor_error(tensor));
  if (!strstr(message, reason)) fail_msg("'%s' lacks '%s'", message, reason);
  tn_scope_clear_error(scope);
}

static tn_tensor *longs(tn_ints values) {
  return tn_tensor_copy_of(values.data, TN_INT64, TN_INTS(values.count));
}

/* The elements in row-major order. */
static const int64_t *elements(tn_tensor *tensor) {
  assert_string_equal(tn_error_message(tn_tensor_error(tensor)), "");
  return tn_tensor_data(tn_contiguous(tn_to(tensor, TN_INT64)));
}

static void assert_elements(tn_tensor *tensor, tn_ints expected) {
  const int64_t *actual = elements(tensor);
  assert_int_equal(tn_tensor_numel(tensor), expected.count);
  assert_memory_equal(actual, expected.data, (size_t)expected.count * sizeof *actual);
}

/* A matrix that counts up from `first`. */
static tn_tensor *counting(int64_t first, int64_t rows, int64_t columns, tn_dtype dtype) {
  return tn_view(tn_arange(first, first + rows * columns, .dtype = dtype), TN_INTS(rows, columns));
}

static tn_tensor *scrambled(tn_ints sizes, int64_t limit) {
  tn_tensor *index = tn_empty(sizes, .dtype = TN_INT64);
  int64_t *data = tn_tensor_data(index);
  for (int64_t i = 0; i < tn_tensor_numel(index); i++)
    data[i] = (i * 7919 + i * i % 13) % limit;
  return index;
}

static void reshape_copies_only_if_it_must(void **state) {
  (void)state;
  tn_tensor *x = counting(0, 4, 6, TN_INT64);
  tn_tensor *left = tn_narrow(x, 1, 0, 2);
  assert_ptr_equal(tn_tensor_data(tn_reshape(left, TN_INTS(2, 2, 1, 2))), tn_tensor_data(x));
  assert_elements(tn_reshape(left, TN_INTS(-1)), TN_INTS(0, 1, 6, 7, 12, 13, 18, 19));
  assert_refused(tn_view(left, TN_INTS(-1)), "strides [6, 1] allow no such view");
  assert_refused(tn_reshape(left, TN_INTS(3, -1)),
                 "reshape: cannot give input i64[4,2] the sizes [3, -1]: 8 is not a multiple of 3");
  assert_refused(tn_reshape(x, TN_INTS(1LL << 40, 1LL << 40)), "overflows");
}

static void slices_take_extreme_bounds(void **state) {
  (void)state;
  tn_tensor *x = tn_select(counting(0, 3, 2, TN_INT64), 1, 0);
  assert_elements(tn_slice(x, .start = -INT64_MAX, .end = INT64_MAX), TN_INTS(0, 2, 4));
  assert_elements(tn_slice(x, .start = 1, .step = INT64_MAX), TN_INTS(2));
  assert_int_equal(tn_tensor_numel(tn_slice(x, .start = 2, .end = 1)), 0);
  assert_refused(tn_narrow(x, 0, 1, INT64_MAX), "out of range");
  assert_refused(tn_select(x, 0, -4), "index -4 is out of range for axis 0 of input i64[3]");
  assert_non_null(tn_tensor_error(tn_select(x, 0, -INT64_MAX)));
  tn_scope_clear_error(scope);
}

static void views_follow_negative_strides(void **state) {
  (void)state;
  int64_t data[] = {0, 1, 2, 3};
  tn_tensor *x = tn_tensor_borrow(data + 3, TN_INT64, TN_INTS(4), (int64_t[]){-1}, NULL, NULL);
  assert_elements(tn_t(tn_view(x, TN_INTS(2, 2))), TN_INTS(3, 1, 2, 0));
  assert_elements(tn_flip(x, TN_INTS(0)), TN_INTS(0, 1, 2, 3));
  assert_elements(tn_index_select(x, 0, longs(TN_INTS(3, 0))), TN_INTS(0, 3));
  assert_null(tn_tensor_error(tn_slice(x, .start = 4)));
}

static void arange_is_exact_for_large_integers(void **state) {
  (void)state;
  assert_elements(tn_arange(INT64_MAX - 2, INT64_MAX), TN_INTS(INT64_MAX - 2, INT64_MAX - 1));
  assert_elements(tn_arange(INT64_MIN, INT64_MAX, .step = 1LL << 62),
                  TN_INTS(INT64_MIN, -(1LL << 62), 0, 1LL << 62));
  assert_refused(tn_arange(0, 3, .step = -1), "got start 0, end 3 and step -1");
  assert_refused(tn_arange(0, 1e300), "overflows");
}

static void linspace_reaches_both_ends_without_overflow(void **state) {
  (void)state;
  const double *wide = tn_tensor_data(tn_linspace(-0x1p1023, 0x1p1023, 5, .dtype = TN_FLOAT64));
  for (int i = 0; i < 5; i++)
    assert_true(wide[i] == (i - 2) * 0x1p1022);
  const int64_t *many = elements(tn_linspace(-100000, 300000, 200001));
  for (int64_t i = 0; i <= 200000; i++)
    assert_int_equal(many[i], 2 * i - 100000);
}

static void cat_mixes_widths_strides_and_dtypes(void **state) {
  (void)state;
  const int64_t shapes[][2] = {{3001, 40}, {2, 50001}};
  for (int shape = 0; shape < 2; shape++) {
    int64_t rows = shapes[shape][0];
    int64_t columns = shapes[shape][1];
    tn_tensor *whole = counting(0, rows, columns, TN_INT32);
    tn_tensors parts = tn_split_with_sizes(whole, TN_INTS(1, 2, 0, 7, 5, columns - 15), .dim = 1);
    tn_tensor *const *part = parts.data;
    const int64_t *joined =
        elements(tn_cat(TN_TENSORS(tn_clone(part[0]), tn_clone(part[1]), part[2], part[3],
                                   tn_to(part[4], TN_FLOAT32), tn_clone(part[5])),
                        .dim = 1));
    const int64_t *dense =
        elements(tn_cat(TN_TENSORS(tn_clone(part[0]), tn_clone(part[1]), part[2], part[3],
                                   tn_clone(part[4]), tn_clone(part[5])),
                        .dim = 1));
    for (int64_t i = 0; i < rows * columns; i++)
      assert_true(joined[i] == i && dense[i] == i);
  }
  assert_refused(tn_cat(TN_TENSORS(counting(0, 2, 3, TN_INT8), counting(0, 2, 4, TN_INT8))),
                 "cat: cannot join tensors[0] i8[2,3] with tensors[1] i8[2,4]: 3 != 4");
}

static void reads_match_plain_loops(void **state) {
  (void)state;
  enum { ROWS = 301, COLUMNS = 403 };
  tn_tensor *x = counting(0, ROWS, COLUMNS, TN_FLOAT32);
  tn_tensor *vector = scrambled(TN_INTS(500), ROWS);
  tn_tensor *matrix = scrambled(TN_INTS(ROWS - 1, COLUMNS - 2), ROWS);
  const int64_t *picks = elements(vector);
  const int64_t *rows = elements(tn_index_select(x, 0, vector));
  const int64_t *columns = elements(tn_index_select(x, 1, tn_to(vector, TN_INT32)));
  for (int64_t i = 0; i < 500; i++) {
    for (int64_t j = 0; j < COLUMNS; j++)
      assert_true(rows[i * COLUMNS + j] == picks[i] * COLUMNS + j);
    for (int64_t j = 0; j < ROWS; j++)
      assert_true(columns[j * 500 + i] == j * COLUMNS + picks[i]);
  }
  const int64_t *pairs = elements(tn_index_select(tn_narrow(x, 1, 1, 2), 0, vector));
  for (int64_t i = 0; i < 1000; i++)
    assert_true(pairs[i] == picks[i / 2] * COLUMNS + 1 + i % 2);
  picks = elements(matrix);
  const int64_t *down = elements(tn_gather(x, 0, matrix));
  const int64_t *across = elements(tn_gather(x, 1, matrix));
  for (int64_t i = 0; i < tn_tensor_numel(matrix); i++) {
    assert_true(down[i] == picks[i] * COLUMNS + i % (COLUMNS - 2));
    assert_true(across[i] == i / (COLUMNS - 2) * COLUMNS + picks[i]);
  }
}

static void colliding_writes_keep_their_order(void **state) {
  (void)state;
  enum { SIDE = 333, TARGETS = 5 };
  tn_tensor *source = counting(1, SIDE, SIDE, TN_FLOAT64);
  tn_tensor *index = scrambled(TN_INTS(SIDE, SIDE), TARGETS);
  const int64_t *picks = elements(index);
  static int64_t last[TARGETS * SIDE], sums[TARGETS * SIDE], row_sums[TARGETS * SIDE];
  for (int64_t i = 0; i < (int64_t)SIDE * SIDE; i++) {
    last[picks[i] * SIDE + i % SIDE] = i + 1;
    sums[picks[i] * SIDE + i % SIDE] += i + 1;
    row_sums[picks[i - i % SIDE] * SIDE + i % SIDE] += i + 1;
  }
  tn_tensor *zeros = tn_new_zeros(source, TN_INTS(TARGETS, SIDE));
  assert_elements(tn_scatter(zeros, 0, index, source), (tn_ints){last, TARGETS * SIDE});
  assert_elements(tn_scatter_add(zeros, 0, index, source), (tn_ints){sums, TARGETS * SIDE});
  assert_elements(tn_t(tn_scatter_add(tn_t(zeros), 1, tn_t(index), tn_t(source))),
                  (tn_ints){sums, TARGETS * SIDE});
  assert_elements(tn_index_add(zeros, 0, tn_select(index, 1, 0), source),
                  (tn_ints){row_sums, TARGETS * SIDE});
}

static void narrow_dtypes_accumulate_wide(void **state) {
  (void)state;
  tn_tensor *halves = tn_full(TN_INTS(768), 0.5, .dtype = TN_BFLOAT16);
  tn_tensor *index = tn_zeros(TN_INTS(768), .dtype = TN_INT64);
  assert_elements(tn_index_add(tn_new_zeros(halves, TN_INTS(1)), 0, index, halves), TN_INTS(384));
}

static void a_bad_index_is_named_and_nothing_is_written(void **state) {
  (void)state;
  tn_tensor *x = longs(TN_INTS(1, 2, 3));
  assert_refused(tn_index_select(x, 0, longs(TN_INTS(0, -2))),
                 "index_select: index -2 is out of range for axis 0 of input i64[3], of size 3");
  tn_tensor *matrix = counting(0, 3, 2, TN_INT64);
  assert_refused(tn_index_select(matrix, 0, longs(TN_INTS(INT64_MIN))),
                 "index -9223372036854775808");
  assert_refused(tn_index_add(matrix, 0, longs(TN_INTS(0, 1, INT64_MAX)), matrix), "of size 3");
  assert_refused(tn_scatter_add_(x, 0, longs(TN_INTS(0, 3)), longs(TN_INTS(9, 9))), "index 3 is");
  assert_elements(x, TN_INTS(1, 2, 3));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCOPED(reshape_copies_only_if_it_must),
      SCOPED(slices_take_extreme_bounds),
      SCOPED(views_follow_negative_strides),
      SCOPED(arange_is_exact_for_large_integers),
      SCOPED(linspace_reaches_both_ends_without_overflow),
      SCOPED(cat_mixes_widths_strides_and_dtypes),
      SCOPED(reads_match_plain_loops),
      SCOPED(colliding_writes_keep_their_order),
      SCOPED(narrow_dtypes_accumulate_wide),
      SCOPED(a_bad_index_is_named_and_nothing_is_written),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
