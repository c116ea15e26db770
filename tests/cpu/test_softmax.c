/* Softmax and the losses built on it, against long double arithmetic. */
#include <float.h>

#include "line_samples.h"

/* Tiles, rows with and without tails, narrow and wide panels, and lines of many runs. */
static const int64_t shapes[][3] = {
    {128, 10, 1}, {5, 1, 1},     {1999, 7, 1},  {37, 32, 1},   {9, 5, 2},    {3, 33, 1},
    {40, 64, 1},  {5, 2053, 1},  {2, 50000, 1}, {3, 4, 45},    {1, 70, 700}, {2, 20000, 3},
    {7, 3, 289},  {1, 333, 131}, {3, 130, 270}, {12, 131, 40}, {3, 700, 1}};

typedef struct outcome {
  tn_tensor *result, *grad;
} outcome;

static outcome run_softmax(tn_tensor *x, tn_tensor *upstream, bool logarithm) {
  tn_tensor *result = logarithm ? tn_log_softmax(x, 1) : tn_softmax(x, 1);
  return (outcome){result, tn_grad_of(tn_sum(tn_mul(result, upstream)), x, false)};
}

static void assert_softmax(tn_tensor *x, tn_tensor *upstream, bool logarithm, outcome actual) {
  long double allowed = 32 * (tn_tensor_dtype(x) == TN_FLOAT32 ? FLT_EPSILON : DBL_EPSILON);
  const double *input = elements_of(x), *g = elements_of(upstream);
  const double *result = elements_of(actual.result), *grad = elements_of(actual.grad);
  tni_lines lines = tni_lines_along(&x->spec, 1);
  for (int64_t line = 0; line < lines.outer * lines.inner; line++) {
    int64_t start = tni_line_start(lines, line), end = start + lines.length * lines.inner;
    long double powers = 0, weighted = 0, plain = 0;
    for (int64_t at = start; at < end; at += lines.inner) {
      powers += expl(input[at]);
      weighted += expl(input[at]) * g[at];
      plain += g[at];
    }
    for (int64_t at = start; at < end; at += lines.inner) {
      long double p = expl(input[at]) / powers;
      if (logarithm) {
        assert_within(result[at], logl(p), allowed);
        assert_within(grad[at], g[at] - p * plain, allowed * (1 + p * plain));
      } else {
        assert_within(result[at], p, allowed * p);
        assert_within(grad[at], p * (g[at] - weighted / powers), allowed * p);
      }
    }
  }
}

static void every_path_is_accurate_and_the_same_on_any_number_of_threads(void **state) {
  (void)state;
  for (int trial = 0; trial < COUNT_OF(shapes) * TNI_ISA_COUNT * 4; trial++) {
    tn_scope *scope = tn_scope_open();
    choose_isa(trial);
    tn_ints sizes = {shapes[trial % COUNT_OF(shapes)], 3};
    tn_dtype dtype = trial & 1 ? TN_FLOAT64 : TN_FLOAT32;
    tn_tensor *x = tracked(relaid(random_tensor(dtype, sizes, 800, 806, 1000003)));
    tn_tensor *upstream = random_tensor(dtype, sizes, 0, 1, 1000003);
    tn_set_num_threads(1);
    outcome alone = run_softmax(x, upstream, trial & 2);
    assert_softmax(x, upstream, trial & 2, alone);
    tn_set_num_threads(trial % 5 ? 2 : 5);
    outcome shared = run_softmax(x, upstream, trial & 2);
    assert_identical(shared.result, alone.result);
    assert_identical(shared.grad, alone.grad);
    tn_scope_close(scope);
  }
}

/* Lines of `length` along axis 0 or 1. The first is all masked, the second holds a NaN, and the
 * rest are masked but for their last element. */
static void assert_lines_are_independent(int64_t length, int64_t dim) {
  tn_tensor *x = tn_full(TN_INTS(20, length), -INFINITY);
  tn_fill_(tn_narrow(tn_select(x, 1, -1), 0, 1, 19), 3);
  tn_fill_(tn_select(tn_select(x, 0, 1), 0, 0), NAN);
  tn_tensor *result = tn_softmax(dim ? x : tn_contiguous(tn_t(x)), dim);
  const double *elements = elements_of(dim ? result : tn_t(result));
  for (int64_t at = 0; at < 20 * length; at++)
    assert_within(elements[at], at < 2 * length ? NAN : at % length == length - 1, 0);
}

static void masks_and_nan_stay_in_their_own_line(void **state) {
  (void)state;
  for (int isa = 0; isa < TNI_ISA_COUNT; isa++) {
    choose_isa(isa);
    assert_lines_are_independent(10, 1);
    assert_lines_are_independent(67, 1);
    assert_lines_are_independent(67, 0);
  }
}

static void long_lines_do_not_drift(void **state) {
  (void)state;
  tn_tensor *pair = VECTOR(TN_FLOAT32, 0, -1.25);
  tn_tensor *line = tn_reshape(tn_expand(pair, TN_INTS(500000, 2)), TN_INTS(-1, 1));
  double first = 1 / (500000 * (1 + exp(-1.25)));
  assert_within(elements_of(tn_softmax(line, 0))[0], first, 1e-6 * first);
  assert_within(elements_of(tn_softmax(tn_expand(line, TN_INTS(-1, 2)), 0))[0], first,
                1e-6 * first);
}

/* Class indices and the probabilities that they stand for take quite different paths. */
static void indices_agree_with_probabilities(void **state) {
  (void)state;
  for (int trial = 0; trial < 4; trial++) {
    int64_t samples = 3000, classes = 11, places = trial & 1 ? 3 : 1;
    double smoothing = trial & 2 ? 0.1 : 0;
    tn_tensor *x =
        tracked(random_tensor(TN_FLOAT64, TN_INTS(samples, classes, places), -3, 3, 999));
    tn_tensor *labels = random_tensor(TN_INT64, TN_INTS(samples, places), 0, 11, classes);
    tn_tensor *weight = random_tensor(TN_FLOAT64, TN_INTS(classes), 1, 2, 999);
    tn_tensor *certain = tn_zeros(tn_tensor_sizes(x), .dtype = TN_FLOAT64);
    const double *label = elements_of(labels);
    for (int64_t i = 0; i < samples * places; i++)
      ((double *)tn_tensor_data(
          certain))[(i / places * classes + (int64_t)label[i]) * places + i % places] =
          label[i] != 4;

    tn_tensor *actual = tn_cross_entropy(x, labels, .weight = weight, .ignore_index = 4,
                                         .reduction = "sum", .label_smoothing = smoothing);
    tn_tensor *each = tn_cross_entropy(x, certain, .weight = weight, .reduction = "none",
                                       .label_smoothing = smoothing);
    tn_tensor *expected = tn_sum(tn_mul(each, tn_ne(labels, 4)));
    assert_elements(actual, TN_FLOATS(tn_item(expected)), 1e-14);
    tn_tensor *gap = tn_sub(tn_grad_of(actual, x, false), tn_grad_of(expected, x, false));
    assert_within(tn_item(tn_amax(tn_abs(gap))), 0, 1e-14);
  }
}

static void sixteen_bit_floats_round_the_results_of_float32(void **state) {
  (void)state;
  for (int trial = 0; trial < 2 * COUNT_OF(shapes); trial++) {
    tn_scope *scope = tn_scope_open();
    tn_set_num_threads(1 + trial % 3);
    tn_dtype dtype = trial & 1 ? TN_FLOAT16 : TN_BFLOAT16;
    tn_ints sizes = {shapes[trial / 2], 3};
    tn_tensor *x = tracked(relaid(random_tensor(dtype, sizes, -2, 2, 1009)));
    tn_tensor *upstream = random_tensor(dtype, sizes, 0, 1, 1009), *g = tn_to(upstream, TN_FLOAT64);
    outcome found = run_softmax(x, upstream, true);
    assert_identical(found.result, tn_to(tn_log_softmax(tn_to(x, TN_FLOAT32), 1), dtype));
    tn_tensor *shares = tn_exp(tn_to(found.result, TN_FLOAT64));
    assert_near(found.grad,
                tn_sub(g, tn_mul(shares, tn_sum(g, .dim = TN_INTS(1), .keepdim = true))), 0x1p-7);
    tn_scope_close(scope);
  }
}

/* The loss, its gradient from the kernel, and a derivative of that. */
static void differentiate_twice(tn_tensor *loss, tn_tensor *x, tn_tensor **found) {
  found[0] = loss;
  tn_tensor *total = tn_sum(tn_square(loss)), *recorded = tn_grad_of(total, x, true);
  found[1] = tn_grad_of(tn_sum(tn_square(recorded)), x, true);
  found[2] = tn_grad_of(total, x, false);
}

static void many_classes_lose_what_their_log_probabilities_do(void **state) {
  static const char *const reductions[] = {"none", "mean", "sum"};
  for (int trial = 0; trial < 12; trial++) {
    choose_isa(trial / 2);
    tn_dtype dtype = trial & 1 ? TN_FLOAT64 : TN_FLOAT32;
    int64_t classes = 65 + 131 * trial;
    tn_tensor *x = tracked(relaid(random_tensor(dtype, TN_INTS(37, classes), 800, 806, 1000003)));
    tn_tensor *labels = random_tensor(TN_INT64, TN_INTS(37), 0, 65, 5);
    tn_tensor *weight = trial & 2 ? random_tensor(dtype, TN_INTS(classes), 1, 2, 999) : NULL;
    tn_tensor *fused[3], *plain[3];
    differentiate_twice(tn_cross_entropy(x, labels, .weight = weight, .ignore_index = 13,
                                         .reduction = reductions[trial % 3]),
                        x, fused);
    differentiate_twice(tn_nll_loss(tn_log_softmax(x, 1), labels, .weight = weight,
                                    .ignore_index = 13, .reduction = reductions[trial % 3]),
                        x, plain);
    for (int i = 0; i < 3; i++)
      assert_near(fused[i], plain[i], 16 * (trial & 1 ? DBL_EPSILON : FLT_EPSILON));
  }
  assert_refused(state, tn_cross_entropy(tn_zeros(TN_INTS(1, 99)), VECTOR(TN_INT64, 99)),
                 TN_ERROR_INDEX, "target 99 is out of range for 99 classes");
}

static void a_bad_class_is_named(void **state) {
  tn_tensor *logits = tn_zeros(TN_INTS(2, 10));
  assert_refused(state, tn_cross_entropy(logits, VECTOR(TN_INT64, 3, 10)), TN_ERROR_INDEX,
                 "target 10 is out of range for 10 classes");
  assert_refused(state, tn_nll_loss(logits, VECTOR(TN_INT64, -2, 0)), TN_ERROR_INDEX,
                 "target -2 is out of range for 10 classes");
  assert_refused(state, tn_nll_loss(tn_zeros(TN_INTS(1, 0)), VECTOR(TN_INT64, 0)), TN_ERROR_INDEX,
                 "target 0 is out of range for 0 classes");
}

static void arguments_that_do_not_fit_are_named(void **state) {
  tn_tensor *logits = tn_zeros(TN_INTS(2, 10)), *labels = VECTOR(TN_INT64, 3, 1);
  assert_refused(state, tn_cross_entropy(logits, VECTOR(TN_INT64, 1, 2, 3)), TN_ERROR_SHAPE,
                 "cannot match input f32[2,10] with target i64[3]: 2 != 3");
  assert_refused(state, tn_cross_entropy(logits, labels, .weight = tn_zeros(TN_INTS(9))),
                 TN_ERROR_SHAPE, "weight f32[9]: 10 != 9");
  assert_refused(state, tn_cross_entropy(logits, labels, .label_smoothing = -0.1), TN_ERROR_VALUE,
                 "label_smoothing must be from 0 to 1");
}

static void ignored_samples_have_no_gradient(void **state) {
  (void)state;
  tn_tensor *logits = tracked(tn_zeros(TN_INTS(1, 2)));
  tn_tensor *loss = tn_cross_entropy(logits, VECTOR(TN_INT64, -100), .label_smoothing = 0.1);
  assert_elements(loss, TN_FLOATS(NAN), 0);
  assert_elements(tn_grad_of(loss, logits, false), TN_FLOATS(0, 0), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCOPED_TEST(every_path_is_accurate_and_the_same_on_any_number_of_threads),
      SCOPED_TEST(masks_and_nan_stay_in_their_own_line),
      SCOPED_TEST(long_lines_do_not_drift),
      SCOPED_TEST(indices_agree_with_probabilities),
      SCOPED_TEST(sixteen_bit_floats_round_the_results_of_float32),
      SCOPED_TEST(many_classes_lose_what_their_log_probabilities_do),
      SCOPED_TEST(a_bad_class_is_named),
      SCOPED_TEST(arguments_that_do_not_fit_are_named),
      SCOPED_TEST(ignored_samples_have_no_gradient),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
