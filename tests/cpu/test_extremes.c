/* The largest and smallest elements, and their indices. */
#include "line_samples.h"

static void assert_first_extremes(tn_tensor *input, bool largest) {
  tn_tensor *indices = largest ? tn_argmax(input, .dim = 1) : tn_argmin(input, .dim = 1);
  tn_tensor *values = largest ? tn_max_dim(input, 1).values : tn_min_dim(input, 1).values;
  tn_tensor *reduced =
      largest ? tn_amax(input, .dim = TN_INTS(1)) : tn_amin(input, .dim = TN_INTS(1));
  const double *elements = elements_of(input), *found = elements_of(indices);
  const double *picked = elements_of(values), *combined = elements_of(reduced);
  tni_lines lines = tni_lines_along(&input->spec, 1);
  for (int64_t line = 0; line < lines.outer * lines.inner; line++) {
    const double *start = elements + tni_line_start(lines, line);
    double best = start[0];
    int64_t where = 0;
    for (int64_t i = 1; i < lines.length && !isnan(best); i++) {
      double next = start[i * lines.inner];
      if (!isnan(next) && !(largest ? next > best : next < best)) continue;
      best = next;
      where = i;
    }
    assert_within(found[line], where, 0);
    assert_within(picked[line], best, 0);
    assert_within(combined[line], best, 0);
  }
}

static void the_first_extreme_is_found_in_rows_columns_and_pieces(void **state) {
  (void)state;
  static const int64_t shapes[][3] = {{9, 1, 1},    {50, 10, 1},    {7, 32, 1}, {5, 257, 1},
                                      {3, 1000, 1}, {2, 140000, 1}, {3, 6, 2},  {2, 70000, 3},
                                      {4, 33, 47},  {1, 600, 300},  {2, 5, 513}};
  static const tn_dtype dtypes[] = {TN_FLOAT32, TN_FLOAT64, TN_FLOAT16, TN_INT32, TN_INT64};
  for (int trial = 0; trial < COUNT_OF(shapes) * COUNT_OF(dtypes) * TNI_ISA_COUNT; trial++) {
    tn_scope *scope = tn_scope_open();
    choose_isa(trial);
    const int64_t *sizes = shapes[trial % COUNT_OF(shapes)];
    tn_dtype dtype = dtypes[trial % COUNT_OF(dtypes)];
    /* With about as many levels as a line has elements, ties are common and fall anywhere. */
    tn_tensor *input = random_tensor(TN_FLOAT64, (tn_ints){sizes, 3}, -6e4, 6e4, 1 + sizes[1] / 2);
    double *elements = tn_tensor_data(input);
    for (int64_t i = 0; tni_is_inexact(dtype) && trial % 2 && i < tn_tensor_numel(input); i++)
      if (!random_below(sizes[1] + 1)) elements[i] = (double[]){NAN, INFINITY, -INFINITY}[i % 3];
    input = tn_to(input, dtype);
    assert_first_extremes(input, true);
    assert_first_extremes(relaid(input), false);
    tn_scope_close(scope);
  }
}

static void nan_wins(void **state) {
  (void)state;
  tn_tensor *input = VECTOR(TN_FLOAT32, 4, 9, NAN, 30, NAN);
  assert_elements(tn_argmax(input), TN_FLOATS(2), 0);
  assert_elements(tn_argmin(input), TN_FLOATS(2), 0);
  assert_elements(tn_amax(input), TN_FLOATS(NAN), 0);
  assert_elements(tn_min(input), TN_FLOATS(NAN), 0);
}

static void the_ends_of_a_dtype_can_be_extremes(void **state) {
  (void)state;
  assert_elements(tn_argmax(VECTOR(TN_FLOAT32, -INFINITY, -INFINITY)), TN_FLOATS(0), 0);
  assert_elements(tn_argmin(VECTOR(TN_FLOAT32, 0.0, -0.0)), TN_FLOATS(0), 0);
  assert_elements(tn_amin(VECTOR(TN_FLOAT16, INFINITY)), TN_FLOATS(INFINITY), 0);
  assert_elements(tn_argmax(VECTOR(TN_INT32, 2147483646, 2147483647)), TN_FLOATS(1), 0);
  int64_t ends[] = {INT64_MAX - 1, INT64_MAX, INT64_MIN + 1, INT64_MIN};
  tn_tensor *input = tn_tensor_copy_of(ends, TN_INT64, TN_INTS(4));
  assert_elements(tn_argmax(input), TN_FLOATS(1), 0);
  assert_elements(tn_argmin(input), TN_FLOATS(3), 0);
  assert_int_equal(*(int64_t *)tn_tensor_data(sound(tn_amax(input))), INT64_MAX);
}

static void ties_share_a_gradient_unless_an_index_is_given(void **state) {
  (void)state;
  tn_tensor *x = tracked(VECTOR(TN_FLOAT32, 3, 1, 3));
  assert_elements(tn_grad_of(tn_amax(x), x, false), TN_FLOATS(0.5, 0, 0.5), 0);
  assert_elements(tn_grad_of(tn_max(x), x, false), TN_FLOATS(0.5, 0, 0.5), 0);
  assert_elements(tn_grad_of(tn_max_dim(x, 0).values, x, false), TN_FLOATS(1, 0, 0), 0);
}

static void an_empty_axis_has_no_extreme(void **state) {
  tn_tensor *empty = tn_zeros(TN_INTS(0, 3));
  assert_refused(state, tn_amax(empty), TN_ERROR_SHAPE, "must not be empty, got f32[0,3]");
  assert_refused(state, tn_argmin(empty, .dim = 0), TN_ERROR_SHAPE, "must not be empty");
  assert_int_equal(tn_tensor_size(tn_max_dim(empty, 1).indices, 0), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCOPED_TEST(the_first_extreme_is_found_in_rows_columns_and_pieces),
      SCOPED_TEST(nan_wins),
      SCOPED_TEST(the_ends_of_a_dtype_can_be_extremes),
      SCOPED_TEST(ties_share_a_gradient_unless_an_index_is_given),
      SCOPED_TEST(an_empty_axis_has_no_extreme),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
