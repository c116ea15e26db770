/* Variances, norms and log-sum-exp, where the plain formulas fail. */
#include "line_samples.h"

/* Sizes whose squares leave the range of their dtype. */
static const struct {
  tn_dtype dtype;
  double unit, tolerance;
} extremes[] = {{TN_FLOAT16, 0x1p10, 1e-3},    {TN_BFLOAT16, 0x1p70, 8e-3},
                {TN_FLOAT32, 0x1p70, 3e-7},    {TN_FLOAT32, 0x1p-140, 3e-7},
                {TN_FLOAT64, 0x1p1020, 1e-15}, {TN_FLOAT64, 0x1p-1070, 1e-15}};

static void norms_do_not_overflow_or_underflow_needlessly(void **state) {
  (void)state;
  for (int i = 0; i < COUNT_OF(extremes); i++) {
    double unit = extremes[i].unit, tolerance = extremes[i].tolerance;
    tn_tensor *x = tracked(VECTOR(extremes[i].dtype, 5 * unit, -12 * unit));
    tn_tensor *norm = tn_linalg_vector_norm(x);
    assert_elements(norm, TN_FLOATS(13 * unit), 0);
    assert_elements(tn_grad_of(norm, x, false), TN_FLOATS(5.0 / 13, -12.0 / 13), tolerance);

    x = tracked(VECTOR(extremes[i].dtype, 3 * unit, -4 * unit, 5 * unit));
    norm = tn_linalg_vector_norm(x, .ord = 3);
    assert_elements(norm, TN_FLOATS(6 * unit), tolerance);
    assert_elements(tn_grad_of(norm, x, false), TN_FLOATS(9.0 / 36, -16.0 / 36, 25.0 / 36),
                    2 * tolerance);

    x = VECTOR(extremes[i].dtype, 15 * unit, 15 * unit, 15 * unit, 15 * unit);
    assert_elements(tn_linalg_vector_norm(x, .ord = -2), TN_FLOATS(7.5 * unit), tolerance);
  }
}

/* Every power of two, through the one-pass kernel and through the general reduction. */
static void euclidean_norms_are_exact_at_every_scale(void **state) {
  (void)state;
  for (int exponent = -1074; exponent <= 1020; exponent++) {
    choose_isa(exponent + 1074);
    double unit = ldexp(1, exponent);
    for (tn_dtype dtype = exponent >= -149 && exponent <= 124 ? TN_FLOAT32 : TN_FLOAT64;
         dtype <= TN_FLOAT64; dtype++) {
      tn_tensor *row = VECTOR(dtype, 5 * unit, -12 * unit);
      assert_elements(tn_norm(row), TN_FLOATS(13 * unit), 0);
      assert_elements(tn_norm(tn_expand(row, TN_INTS(2, 2)), .dim = TN_INTS(1)),
                      TN_FLOATS(13 * unit, 13 * unit), 0);
    }
  }
}

static void long_norms_are_accurate_and_the_same_on_any_number_of_threads(void **state) {
  (void)state;
  for (int trial = 0; trial < 12; trial++) {
    choose_isa(trial);
    int64_t length = 1 + random_below(100000);
    double size = trial & 2 ? 1e30 : 1;
    tn_tensor *x =
        random_tensor(trial & 1 ? TN_FLOAT32 : TN_FLOAT64, TN_INTS(3, length), 0, size, 1000003);
    tn_set_num_threads(1);
    tn_tensor *norms = tn_norm(x, .dim = TN_INTS(1));
    const double *elements = elements_of(x);
    for (int64_t row = 0; row < 3; row++) {
      long double sum = 0;
      for (int64_t at = row * length; at < (row + 1) * length; at++)
        sum += (long double)elements[at] * elements[at];
      assert_within(elements_of(norms)[row], sqrtl(sum), sqrtl(sum) * (trial & 1 ? 2e-7 : 2e-15));
    }
    tn_set_num_threads(5);
    assert_identical(tn_norm(x, .dim = TN_INTS(1)), norms);
  }
}

static void norms_of_high_order_approach_the_largest_magnitude(void **state) {
  (void)state;
  tn_tensor *x = VECTOR(TN_FLOAT32, 0.25, -3, 2);
  assert_elements(tn_linalg_vector_norm(x, .ord = 5000), TN_FLOATS(3), 0);
  assert_elements(tn_linalg_vector_norm(x, .ord = -5000), TN_FLOATS(0.25), 0);
}

static void norms_take_zeros_infinities_and_nan(void **state) {
  (void)state;
  static const double orders[] = {0.5, 1, 1.5, 2, 3, INFINITY, -0.5, -2, -INFINITY};
  for (int i = 0; i < 2 * COUNT_OF(orders); i++) {
    tn_dtype dtype = i % 2 ? TN_FLOAT32 : TN_FLOAT64;
    double ord = orders[i / 2];
    tn_tensor *zeros = tracked(VECTOR(dtype, 0, 0));
    tn_tensor *norm = tn_linalg_vector_norm(zeros, .ord = ord);
    assert_elements(norm, TN_FLOATS(0), 0);
    assert_elements(tn_grad_of(norm, zeros, false), TN_FLOATS(0, 0), 0);
    assert_elements(tn_linalg_vector_norm(VECTOR(dtype, 4, -INFINITY), .ord = ord),
                    TN_FLOATS(ord > 0 ? INFINITY : 4), 1e-6);
    assert_elements(tn_linalg_vector_norm(VECTOR(dtype, INFINITY, NAN, 0), .ord = ord),
                    TN_FLOATS(NAN), 0);
  }
}

static void deviations_do_not_overflow_or_underflow_needlessly(void **state) {
  (void)state;
  for (int i = 0; i < COUNT_OF(extremes); i++) {
    double unit = extremes[i].unit;
    tn_tensor *x = tracked(VECTOR(extremes[i].dtype, -4 * unit, 0, 4 * unit));
    tn_tensor *deviation = tn_std(x);
    assert_elements(deviation, TN_FLOATS(4 * unit), 0);
    assert_elements(tn_grad_of(deviation, x, false), TN_FLOATS(-0.5, 0, 0.5), 0);
  }
}

static void a_large_mean_does_not_disturb_the_variance(void **state) {
  (void)state;
  assert_elements(tn_var(VECTOR(TN_FLOAT32, 0x1p24, 0x1p24 + 2)), TN_FLOATS(2), 0);
  assert_elements(tn_var(VECTOR(TN_FLOAT64, 0x1p53, 0x1p53 + 2)), TN_FLOATS(2), 0);
  assert_elements(tn_var(VECTOR(TN_FLOAT32, 3e38, 3e38)), TN_FLOATS(0), 0);
}

static void equal_elements_have_no_deviation_and_no_gradient(void **state) {
  (void)state;
  for (tn_dtype dtype = TN_FLOAT32; dtype <= TN_FLOAT64; dtype++) {
    tn_tensor *x = tracked(tn_contiguous(tn_expand(VECTOR(dtype, 0.1), TN_INTS(1003))));
    tn_tensor *deviation = tn_std(x);
    assert_elements(deviation, TN_FLOATS(0), 0);
    assert_elements(tn_count_nonzero(tn_grad_of(deviation, x, false)), TN_FLOATS(0), 0);
  }
}

static void variances_are_right_in_any_layout(void **state) {
  (void)state;
  for (int trial = 0; trial < 24; trial++) {
    choose_isa(trial);
    tn_dtype dtype = trial % 2 ? TN_FLOAT32 : TN_FLOAT64;
    tn_tensor *x = relaid(random_tensor(dtype, TN_INTS(7, 300, 19), 1000, 1001, 1000003));
    int64_t dim = random_below(3);
    const double *elements = elements_of(x), *actual = elements_of(tn_var(x, .dim = TN_INTS(dim)));
    tni_lines lines = tni_lines_along(&x->spec, dim);
    for (int64_t line = 0; line < lines.outer * lines.inner; line++) {
      long double sum = 0, squares = 0;
      for (int64_t i = 0; i < lines.length; i++) {
        long double small = elements[tni_line_start(lines, line) + i * lines.inner] - 1000;
        sum += small;
        squares += small * small;
      }
      long double expected = (squares - sum * sum / lines.length) / (lines.length - 1);
      assert_within(actual[line], expected, expected * (trial % 2 ? 6e-8 : 2e-15));
    }
  }
}

static void logsumexp_takes_infinities(void **state) {
  (void)state;
  tn_tensor *pairs = VECTOR(TN_FLOAT32, -INFINITY, -INFINITY, -INFINITY, 1.5, INFINITY, 1, INFINITY,
                            -INFINITY, INFINITY, NAN, 3e38, -3e38);
  assert_elements(tn_logsumexp(tn_reshape(pairs, TN_INTS(-1, 2)), TN_INTS(1)),
                  TN_FLOATS(-INFINITY, 1.5, INFINITY, INFINITY, NAN, 3e38), 1e-7);
}

static void the_gradient_of_logsumexp_survives_large_arguments(void **state) {
  (void)state;
  tn_tensor *x = tracked(VECTOR(TN_FLOAT32, 1e9, -INFINITY, 1e9));
  assert_elements(tn_grad_of(tn_logsumexp(x, TN_INTS(0)), x, false), TN_FLOATS(0.5, 0, 0.5), 3e-7);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCOPED_TEST(norms_do_not_overflow_or_underflow_needlessly),
      SCOPED_TEST(euclidean_norms_are_exact_at_every_scale),
      SCOPED_TEST(long_norms_are_accurate_and_the_same_on_any_number_of_threads),
      SCOPED_TEST(norms_of_high_order_approach_the_largest_magnitude),
      SCOPED_TEST(norms_take_zeros_infinities_and_nan),
      SCOPED_TEST(deviations_do_not_overflow_or_underflow_needlessly),
      SCOPED_TEST(a_large_mean_does_not_disturb_the_variance),
      SCOPED_TEST(equal_elements_have_no_deviation_and_no_gradient),
      SCOPED_TEST(variances_are_right_in_any_layout),
      SCOPED_TEST(logsumexp_takes_infinities),
      SCOPED_TEST(the_gradient_of_logsumexp_survives_large_arguments),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
