/* Reductions and scans: accuracy, repeatability and edges. */
#include <float.h>
#include <stdlib.h>

#include "line_samples.h"

/* Up to five axes and about `most` elements, in sizes on both sides of vectors and blocks. */
static tn_ints random_sizes(int64_t *sizes, int64_t most) {
  static const int64_t bounds[] = {2, 5, 20, 70, 600, 40000};
  int32_t rank = 1 + (int32_t)random_below(5);
  int64_t start = random_below(rank);
  for (int32_t i = 0; i < rank; i++) {
    int64_t bound = bounds[random_below(COUNT_OF(bounds))];
    int64_t size = 1 + random_below(bound < most ? bound : most);
    sizes[(start + i) % rank] = size;
    most /= size;
  }
  return (tn_ints){sizes, rank};
}

/* Sums over the axes whose bits are set in `axes`. The caller frees them. */
static long double *exact_sums(tn_tensor *input, int64_t axes, int64_t count) {
  tn_ints sizes = tn_tensor_sizes(input);
  const double *elements = elements_of(input);
  long double *sums = calloc((size_t)count, sizeof *sums);
  assert_non_null(sums);
  for (int64_t i = 0, numel = tn_tensor_numel(input); i < numel; i++) {
    int64_t at = 0, weight = 1, rest = i;
    for (int32_t axis = sizes.count - 1; axis >= 0; rest /= sizes.data[axis--]) {
      if (axes >> axis & 1) continue;
      at += rest % sizes.data[axis] * weight;
      weight *= sizes.data[axis];
    }
    sums[at] += elements[i];
  }
  return sums;
}

static void sums_are_accurate_and_the_same_on_any_number_of_threads(void **state) {
  (void)state;
  static const struct {
    tn_dtype dtype;
    double tolerance;
  } kinds[] = {{TN_FLOAT32, 1e-6}, {TN_FLOAT64, 2e-15}, {TN_BFLOAT16, 0x1.01p-8}, {TN_INT16, 0}};
  for (int trial = 0; trial < 360; trial++) {
    tn_scope *scope = tn_scope_open();
    choose_isa(trial);
    int64_t room[5], dims[5];
    tn_ints sizes = random_sizes(room, 300000), dim = {dims, 0};
    int kind = trial % COUNT_OF(kinds);
    tn_tensor *input = random_tensor(kinds[kind].dtype, sizes, 1, 7, 1000003);
    if (trial % 5) input = relaid(input);
    int64_t axes = 1 + random_below((1 << sizes.count) - 1);
    for (int32_t axis = 0; axis < sizes.count; axis++)
      if (axes >> axis & 1) dims[dim.count++] = axis;

    tn_set_num_threads(1);
    tn_tensor *sum = sound(tn_sum(input, .dim = dim));
    long double *expected = exact_sums(input, axes, tn_tensor_numel(sum));
    const double *actual = elements_of(sum);
    for (int64_t i = 0; i < tn_tensor_numel(sum); i++)
      assert_within(actual[i], expected[i], kinds[kind].tolerance * expected[i]);
    free(expected);
    for (int threads = 2; threads <= 5; threads += 3) {
      tn_set_num_threads(threads);
      assert_identical(tn_sum(input, .dim = dim), sum);
    }
    tn_scope_close(scope);
  }
}

static void running_sums_are_accurate_and_the_same_on_any_number_of_threads(void **state) {
  (void)state;
  for (int trial = 0; trial < 90; trial++) {
    tn_scope *scope = tn_scope_open();
    choose_isa(trial);
    int64_t room[5];
    tn_ints sizes = random_sizes(room, 200000);
    tn_tensor *input = relaid(random_tensor(TN_FLOAT32, sizes, 1, 7, 1000003));
    int64_t dim = random_below(sizes.count);
    tn_set_num_threads(1);
    tn_tensor *sums = tn_cumsum(input, dim);
    const double *elements = elements_of(input), *actual = elements_of(sums);
    tni_lines lines = tni_lines_along(&input->spec, dim);
    for (int64_t line = 0; line < lines.outer * lines.inner; line++) {
      long double sum = 0;
      for (int64_t i = 0, at = tni_line_start(lines, line); i < lines.length; i++) {
        sum += elements[at + i * lines.inner];
        assert_within(actual[at + i * lines.inner], sum, 1e-6 * sum);
      }
    }
    tn_set_num_threads(5);
    assert_identical(tn_cumsum(input, dim), sums);
    tn_scope_close(scope);
  }
}

typedef enum combine { SUM, PRODUCT, LARGEST, SMALLEST, COMBINES } combine;

static double combined(combine how, double a, double b) {
  if (isnan(a) || isnan(b)) return NAN;
  return how == SUM ? a + b : how == PRODUCT ? a * b : how == LARGEST ? fmax(a, b) : fmin(a, b);
}

static tn_tensor *reduced(combine how, tn_tensor *input) {
  if (how == PRODUCT) return tn_prod(input, .dim = 1);
  if (how == SUM) return tn_sum(input, .dim = TN_INTS(1));
  return how == LARGEST ? tn_amax(input, .dim = TN_INTS(1)) : tn_amin(input, .dim = TN_INTS(1));
}

/* Whole numbers whose totals are exact in any order, and perhaps a few NaNs. */
static tn_tensor *exact_terms(combine how, tn_dtype dtype, tn_ints sizes) {
  tn_tensor *terms = how == SUM       ? random_tensor(TN_FLOAT64, sizes, -1, 2, 3)
                     : how == PRODUCT ? random_tensor(TN_FLOAT64, sizes, -1, 3, 2)
                                      : random_tensor(TN_FLOAT64, sizes, -4000, 4000, 8000);
  for (int i = 0; tni_is_inexact(dtype) && i < terms->numel / sizes.data[1] / 4; i++)
    ((double *)tn_tensor_data(terms))[random_below(terms->numel)] = NAN;
  return tn_to(terms, dtype);
}

static void assert_folds(combine how, tn_tensor *input) {
  const double *elements = elements_of(input), *totals = elements_of(reduced(how, input));
  const double *running = how > PRODUCT ? NULL
                          : how == SUM  ? elements_of(tn_cumsum(input, 1))
                                        : elements_of(tn_cumprod(input, 1));
  tni_lines lines = tni_lines_along(&input->spec, 1);
  for (int64_t line = 0; line < lines.outer * lines.inner; line++) {
    double total = 0;
    for (int64_t i = 0, at = tni_line_start(lines, line); i < lines.length;
         i++, at += lines.inner) {
      total = i ? combined(how, total, elements[at]) : elements[at];
      if (running) assert_within(running[at], total, 0);
    }
    assert_within(totals[line], total, 0);
  }
}

static void rows_and_columns_of_any_size_are_folded_exactly(void **state) {
  (void)state;
  static const int64_t shapes[][3] = {{41, 8, 1},    {39, 13, 1},  {14, 37, 1},  {7, 131, 1},
                                      {5, 2500, 1},  {2, 35, 9},   {1, 300, 83}, {3, 6, 1100},
                                      {1, 9, 12301}, {1030, 70, 1}};
  static const tn_dtype dtypes[] = {TN_FLOAT32, TN_FLOAT64, TN_FLOAT16, TN_BFLOAT16, TN_INT64,
                                    TN_INT32,   TN_INT16,   TN_INT8,    TN_UINT8};
  for (int trial = 0; trial < COUNT_OF(shapes) * COUNT_OF(dtypes) * COMBINES; trial++) {
    tn_scope *scope = tn_scope_open();
    choose_isa((int)random_below(TNI_ISA_COUNT));
    tn_set_num_threads(1 + (int32_t)random_below(3));
    combine how = (combine)(trial % COMBINES);
    tn_dtype dtype = dtypes[trial / COMBINES % COUNT_OF(dtypes)];
    tn_ints sizes = {shapes[trial / COMBINES / COUNT_OF(dtypes)], 3};
    /* Through int64, narrow integers wrap, and so take all their values. */
    tn_tensor *input = tn_to(exact_terms(how, dtype < TN_INT64 ? TN_INT64 : dtype, sizes), dtype);
    if (dtype == TN_UINT8 && how == PRODUCT) input = tn_bitwise_and(input, 1);
    assert_folds(how, input);
    assert_folds(how, relaid(input));
    tn_scope_close(scope);
  }
}

static void complex_sums_are_those_of_both_parts(void **state) {
  (void)state;
  static const int64_t shapes[][3] = {
      {41, 8, 1}, {14, 37, 1}, {3, 2501, 1}, {2, 35, 9}, {1, 300, 83}};
  for (int trial = 0; trial < 2 * TNI_ISA_COUNT * COUNT_OF(shapes); trial++) {
    choose_isa(trial / 2 % TNI_ISA_COUNT);
    tn_ints sizes = {shapes[trial / 2 / TNI_ISA_COUNT], 3};
    tn_dtype dtype = trial % 2 ? TN_FLOAT32 : TN_FLOAT64;
    tn_tensor *real = random_tensor(dtype, sizes, -50, 50, 100);
    tn_tensor *imag = random_tensor(dtype, sizes, -50, 50, 100);
    tn_tensor *sums = reduced(SUM, tn_complex(real, imag));
    assert_identical(tn_contiguous(tn_real(sums)), reduced(SUM, real));
    assert_identical(tn_contiguous(tn_imag(sums)), reduced(SUM, imag));
  }
}

static void bools_are_counted_along_any_axis(void **state) {
  (void)state;
  static const int64_t shapes[][3] = {{39, 13, 1}, {11, 1000, 1}, {2, 40000, 1}, {2, 700, 83}};
  for (int trial = 0; trial < 2 * COUNT_OF(shapes); trial++) {
    tn_tensor *flags =
        random_tensor(TN_BOOL, (tn_ints){shapes[trial / 2], 3}, 0, 9, trial % 2 ? 900 : 2);
    assert_folds(SUM, flags);
  }
}

static void sums_of_numbers_leave_out_nan_but_not_what_infinities_make(void **state) {
  (void)state;
  static const int64_t shapes[][3] = {{39, 13, 1}, {7, 131, 1}, {5, 2500, 1}, {2, 300, 83}};
  for (int trial = 0; trial < 3 * COUNT_OF(shapes); trial++) {
    choose_isa(trial);
    tn_dtype dtype = (tn_dtype)(TN_BFLOAT16 + trial / COUNT_OF(shapes));
    tn_tensor *input = exact_terms(SUM, dtype, (tn_ints){shapes[trial % COUNT_OF(shapes)], 3});
    tn_fill_(tn_select(tn_select(input, 0, 0), 0, 1), INFINITY);
    tn_fill_(tn_select(tn_select(input, 0, 0), 0, 9), -INFINITY);
    const double *elements = elements_of(input);
    const double *sums = elements_of(tn_nansum(input, .dim = TN_INTS(1)));
    tni_lines lines = tni_lines_along(&input->spec, 1);
    for (int64_t line = 0; line < lines.outer * lines.inner; line++) {
      double sum = 0;
      for (int64_t i = 0, at = tni_line_start(lines, line); i < lines.length;
           i++, at += lines.inner)
        sum += isnan(elements[at]) ? 0 : elements[at];
      assert_within(sums[line], sum, 0);
    }
  }
}

static void one_flag_decides_a_long_row(void **state) {
  (void)state;
  tn_tensor *flags = tn_narrow(tn_eye(301, .dtype = TN_BOOL), 1, 0, 300);
  const double *some = elements_of(tn_any(flags, .dim = TN_INTS(1)));
  const double *every = elements_of(tn_all(tn_logical_not(flags), .dim = TN_INTS(1)));
  for (int row = 0; row <= 300; row++)
    assert_true(some[row] == (row < 300) && every[row] == (row == 300));
}

static void long_sums_do_not_drift(void **state) {
  (void)state;
  tn_tensor *rows = tn_expand(VECTOR(TN_FLOAT32, 0.3, 1.7), TN_INTS(200000, 2));
  tn_floats expected = TN_FLOATS(60000.002, 340000.01);
  assert_elements(tn_sum(rows, .dim = TN_INTS(0)), expected, 1e-6);
  rows = tn_contiguous(rows);
  assert_elements(tn_sum(rows, .dim = TN_INTS(0)), expected, 1e-6);
  assert_elements(tn_mean(rows, .dim = TN_INTS(0)), TN_FLOATS(0.3, 1.7), 1e-6);
  assert_elements(tn_select(tn_cumsum(rows, 0), 0, -1), expected, 1e-6);
}

static void narrow_types_accumulate_wide(void **state) {
  (void)state;
  for (tn_dtype dtype = TN_FLOAT16; dtype <= TN_BFLOAT16; dtype++) {
    tn_tensor *halves = tn_contiguous(tn_expand(VECTOR(dtype, 0.5), TN_INTS(768)));
    assert_elements(tn_sum(halves), TN_FLOATS(384), 0);
    assert_elements(tn_select(tn_cumsum(halves, 0), 0, -1), TN_FLOATS(384), 0);
    assert_elements(tn_prod(VECTOR(dtype, 1024, 1024, 0x1p-10)), TN_FLOATS(1024), 0);
    assert_elements(tn_mean(VECTOR(dtype, 49152, 49152)), TN_FLOATS(49152), 0);
  }
}

static void int64_stays_exact(void **state) {
  (void)state;
  int64_t big = ((int64_t)1 << 53) + 1;
  tn_tensor *input = tn_tensor_copy_of((int64_t[]){big, 3}, TN_INT64, TN_INTS(2));
  assert_int_equal(*(int64_t *)tn_tensor_data(sound(tn_sum(input))), big + 3);
  assert_int_equal(*(int64_t *)tn_tensor_data(sound(tn_prod(input))), big * 3);
  assert_int_equal(((int64_t *)tn_tensor_data(sound(tn_cumsum(input, 0))))[0], big);
}

static void running_products_have_gradients_at_zero(void **state) {
  (void)state;
  tn_tensor *x = tracked(VECTOR(TN_FLOAT32, 1.5, -2, 0, 4, 0.5));
  tn_tensor *loss = tn_sum(tn_mul(tn_cumprod(x, 0), VECTOR(TN_FLOAT32, 1, 2, 3, 4, 5)));
  assert_elements(tn_grad_of(loss, x, false), TN_FLOATS(-3, 3, -87, 0, 0), 0);
}

static void products_have_every_derivative_at_zeros(void **state) {
  (void)state;
  tn_tensor *x = tracked(VECTOR(TN_FLOAT64, 0, 3, 0, 5));
  tn_tensor *first = tn_grad_of(tn_prod(x), x, true);
  assert_elements(first, TN_FLOATS(0, 0, 0, 0), 0);
  tn_tensor *second = tn_grad_of(tn_select(first, 0, 0), x, true);
  assert_elements(second, TN_FLOATS(0, 0, 15, 0), 0);
  assert_elements(tn_grad_of(tn_select(second, 0, 2), x, false), TN_FLOATS(0, 5, 0, 3), 0);
}

static void a_product_that_underflows_keeps_its_gradient(void **state) {
  (void)state;
  tn_tensor *x = tracked(VECTOR(TN_FLOAT32, 0x1p-100, 0x1p-101));
  assert_elements(tn_grad_of(tn_prod(x), x, false), TN_FLOATS(0x1p-101, 0x1p-100), 0);
}

static void gradients_of_running_products_reach_every_line(void **state) {
  (void)state;
  static const int64_t shapes[][3] = {{2, 3, 9001}, {11, 3, 1}};
  for (int trial = 0; trial < 4; trial++) {
    tn_ints sizes = {shapes[trial % 2], 3};
    tn_tensor *x = tracked(random_tensor(trial < 2 ? TN_FLOAT64 : TN_FLOAT32, sizes, -4, 4, 8));
    const double *grad = elements_of(tn_grad_of(tn_sum(tn_cumprod(x, 1)), x, false));
    const double *elements = elements_of(x);
    tni_lines lines = tni_lines_along(&x->spec, 1);
    for (int64_t line = 0; line < lines.outer * lines.inner; line++) {
      int64_t at = tni_line_start(lines, line), step = lines.inner;
      double a = elements[at], b = elements[at + step], c = elements[at + 2 * step];
      assert_within(grad[at], 1 + b + b * c, 0);
      assert_within(grad[at + step], a + a * c, 0);
      assert_within(grad[at + 2 * step], a * b, 0);
    }
  }
}

static void truth_counts_nan_and_fractions(void **state) {
  (void)state;
  tn_tensor *input = VECTOR(TN_FLOAT64, NAN, DBL_TRUE_MIN, -0.0, 256);
  assert_elements(tn_count_nonzero(input), TN_FLOATS(3), 0);
  assert_elements(tn_all(tn_narrow(input, 0, 0, 2)), TN_FLOATS(1), 0);
  assert_elements(tn_any(input, .dim = TN_EMPTY_INTS), TN_FLOATS(1, 1, 0, 1), 0);
  assert_int_equal(tn_tensor_dtype(tn_any(VECTOR(TN_UINT8, 0, 7))), TN_UINT8);
  assert_elements(tn_any(VECTOR(TN_UINT8, 0, 7)), TN_FLOATS(1), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCOPED_TEST(sums_are_accurate_and_the_same_on_any_number_of_threads),
      SCOPED_TEST(running_sums_are_accurate_and_the_same_on_any_number_of_threads),
      SCOPED_TEST(rows_and_columns_of_any_size_are_folded_exactly),
      SCOPED_TEST(complex_sums_are_those_of_both_parts),
      SCOPED_TEST(bools_are_counted_along_any_axis),
      SCOPED_TEST(sums_of_numbers_leave_out_nan_but_not_what_infinities_make),
      SCOPED_TEST(one_flag_decides_a_long_row),
      SCOPED_TEST(long_sums_do_not_drift),
      SCOPED_TEST(narrow_types_accumulate_wide),
      SCOPED_TEST(int64_stays_exact),
      SCOPED_TEST(running_products_have_gradients_at_zero),
      SCOPED_TEST(products_have_every_derivative_at_zeros),
      SCOPED_TEST(a_product_that_underflows_keeps_its_gradient),
      SCOPED_TEST(gradients_of_running_products_reach_every_line),
      SCOPED_TEST(truth_counts_nan_and_fractions),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
