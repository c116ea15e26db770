/* Running extremes and log-sums, and statistics at the ends of their range. */
#include "cpu/line_samples.h"

static const int64_t shapes[][3] = {
    {300, 3, 1}, {3, 257, 1}, {1, 3000, 1}, {2, 9, 300}, {40, 70, 5}};

static tn_tensor *with_special_values(tn_dtype dtype, const int64_t *sizes) {
  tn_tensor *input = random_tensor(TN_FLOAT64, (tn_ints){sizes, 3}, -40, 40, 160);
  double *elements = tn_tensor_data(input);
  for (int64_t i = 0; tni_is_inexact(dtype) && i < tn_tensor_numel(input); i++)
    if (!random_below(sizes[1])) elements[i] = (double[]){NAN, INFINITY, -INFINITY}[i % 3];
  return relaid(tn_to(input, dtype));
}

static void a_running_extreme_is_the_latest_of_its_equals(void **state) {
  (void)state;
  static const tn_dtype dtypes[] = {TN_FLOAT32, TN_FLOAT64, TN_INT64};
  tn_set_num_threads(3);
  for (int trial = 0; trial < COUNT_OF(shapes) * COUNT_OF(dtypes); trial++) {
    tn_tensor *input = with_special_values(dtypes[trial % 3], shapes[trial % COUNT_OF(shapes)]);
    tn_cummax_results largest = tn_cummax(input, 1);
    assert_identical(tn_cummin(tn_neg(input), 1).indices, largest.indices);
    const double *elements = elements_of(input), *values = elements_of(largest.values);
    const double *indices = elements_of(largest.indices);
    tni_lines lines = tni_lines_along(&input->spec, 1);
    for (int64_t line = 0; line < lines.outer * lines.inner; line++)
      for (int64_t i = 0, best = 0, start = tni_line_start(lines, line); i < lines.length; i++) {
        int64_t at = start + i * lines.inner;
        if (isnan(elements[at]) || elements[at] >= elements[start + best * lines.inner]) best = i;
        assert_within(indices[at], best, 0);
        assert_within(values[at], elements[start + best * lines.inner], 0);
      }
  }
}

static void log_sums_agree_with_plain_sums(void **state) {
  (void)state;
  tn_set_num_threads(3);
  for (int trial = 0; trial < COUNT_OF(shapes) * TNI_ISA_COUNT; trial++) {
    choose_isa(trial);
    tn_tensor *input = with_special_values(TN_FLOAT64, shapes[trial % COUNT_OF(shapes)]);
    const double *elements = elements_of(input), *sums = elements_of(tn_logcumsumexp(input, 1));
    tni_lines lines = tni_lines_along(&input->spec, 1);
    for (int64_t line = 0; line < lines.outer * lines.inner; line++) {
      double total = 0;
      for (int64_t i = 0, at = tni_line_start(lines, line); i < lines.length;
           i++, at += lines.inner) {
        total += exp(elements[at]);
        assert_within(sums[at], log(total), 1e-12);
      }
    }
  }
}

static void masked_out_terms_add_nothing_and_get_no_gradient(void **state) {
  (void)state;
  tn_tensor *x = tracked(VECTOR(TN_FLOAT32, -INFINITY, -INFINITY, 1.5, -INFINITY, 0.5));
  tn_tensor *sums = tn_logcumsumexp(x, 0);
  assert_elements(sums, TN_FLOATS(-INFINITY, -INFINITY, 1.5, 1.5, 1.8132617), 1e-7);
  double share = 1 / (1 + exp(1));
  assert_elements(tn_grad_of(tn_sum(sums), x, false), TN_FLOATS(0, 0, 3 - share, 0, share), 1e-7);
}

static void log_sums_keep_small_terms_and_take_large_ones(void **state) {
  (void)state;
  assert_elements(tn_logcumsumexp(VECTOR(TN_FLOAT64, 0, -50), 0), TN_FLOATS(0, exp(-50)), 1e-15);
  tn_tensor *x = tracked(VECTOR(TN_FLOAT32, -1e6, 1e6, 1e6));
  assert_elements(tn_grad_of(tn_sum(tn_logcumsumexp(x, 0)), x, false), TN_FLOATS(1, 1.5, 0.5),
                  1e-7);
}

static void a_correlation_does_not_depend_on_scale(void **state) {
  (void)state;
  tn_tensor *rows = tn_reshape(VECTOR(TN_FLOAT32, 3e38, -3e38, 1e-40, 2e-40), TN_INTS(2, 2));
  assert_elements(tn_corrcoef(rows), TN_FLOATS(1, -1, -1, 1), 1e-6);
}

static void narrow_means_without_nan_accumulate_wide(void **state) {
  (void)state;
  assert_elements(tn_nanmean(VECTOR(TN_FLOAT16, 6e4, NAN, 6e4)), TN_FLOATS(6e4), 0);
  assert_elements(tn_nansum(tn_full(TN_INTS(768), 0.5, .dtype = TN_BFLOAT16)), TN_FLOATS(384), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCOPED_TEST(a_running_extreme_is_the_latest_of_its_equals),
      SCOPED_TEST(log_sums_agree_with_plain_sums),
      SCOPED_TEST(masked_out_terms_add_nothing_and_get_no_gradient),
      SCOPED_TEST(log_sums_keep_small_terms_and_take_large_ones),
      SCOPED_TEST(a_correlation_does_not_depend_on_scale),
      SCOPED_TEST(narrow_means_without_nan_accumulate_wide),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
