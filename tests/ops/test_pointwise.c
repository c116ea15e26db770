/* Pointwise operators at the edges: infinities, signed zeros, extreme integers and refusals. */

#include <math.h>
#include <string.h>

#include "support/fixture.h"

#define VECTOR(type, dtype, ...)                                                                   \
  tn_tensor_copy_of((type[]){__VA_ARGS__}, dtype,                                                  \
                    TN_INTS(sizeof((type[]){__VA_ARGS__}) / sizeof(type)))
#define FLOATS(...) VECTOR(float, TN_FLOAT32, __VA_ARGS__)
#define INT32S(...) VECTOR(int32_t, TN_INT32, __VA_ARGS__)
#define INT64S(...) VECTOR(int64_t, TN_INT64, __VA_ARGS__)

static const void *elements(tn_tensor *tensor, tn_dtype dtype) {
  tn_tensor *dense = tn_contiguous(tensor);
  assert_string_equal(tn_error_message(tn_scope_error(scope)), "");
  assert_int_equal(tn_tensor_dtype(dense), dtype);
  return tn_tensor_data(dense);
}

/* To 1e-6 relative, so zeros and infinities must be exact. */
static void expect(tn_tensor *actual, tn_floats expected) {
  const float *values = elements(actual, TN_FLOAT32);
  assert_int_equal(tn_tensor_numel(actual), expected.count);
  for (int32_t i = 0; i < expected.count; i++) {
    double got = values[i], want = expected.data[i];
    bool agrees = isnan(want)   ? isnan(got)
                  : isinf(want) ? got == want
                                : fabs(got - want) <= 1e-6 * fabs(want);
    if (!agrees) fail_msg("element %d is %.9g, expected %.9g", i, got, want);
  }
}

static void expect_refusal(tn_tensor *result, tn_status status, const char *words) {
  const tn_error *error = tn_tensor_error(result);
  if (!strstr(tn_error_message(error), words))
    fail_msg("\"%s\" does not say \"%s\"", tn_error_message(error), words);
  assert_int_equal(tn_error_status(error), status);
  tn_scope_clear_error(scope);
}

static tn_tensor *tracked(tn_tensor *leaf) {
  return tn_requires_grad_(leaf, true);
}

static tn_tensor *slopes(tn_tensor *output, tn_tensor *input) {
  return tn_grad_of(tn_sum(output), input, false);
}

static void gated_activations_take_their_limits(void **state) {
  (void)state;
  tn_tensor *x = tracked(FLOATS(INFINITY, -INFINITY, 0x1p127f, -0x1p127f));
  tn_tensor *results[] = {tn_gelu(x),      tn_gelu(x, .approximate = "tanh"),
                          tn_silu(x),      tn_mish(x),
                          tn_hardswish(x), tn_softplus(x)};
  for (size_t i = 0; i < sizeof results / sizeof(tn_tensor *); i++) {
    expect(results[i], TN_FLOATS(INFINITY, 0, 0x1p127, 0));
    expect(slopes(results[i], x), TN_FLOATS(1, 0, 1, 0));
  }
}

static void bounded_functions_take_their_limits(void **state) {
  (void)state;
  tn_tensor *x = tracked(FLOATS(INFINITY, -INFINITY));
  expect(tn_softsign(x), TN_FLOATS(1, -1));
  expect(slopes(tn_softsign(x), x), TN_FLOATS(0, 0));
  expect(tn_sinc(x), TN_FLOATS(0, 0));
  expect(slopes(tn_sinc(x), x), TN_FLOATS(0, 0));
  expect(tn_sigmoid(x), TN_FLOATS(1, 0));
  expect(tn_logsigmoid(x), TN_FLOATS(0, -INFINITY));
  expect(tn_logaddexp(x, x), TN_FLOATS(INFINITY, -INFINITY));
  expect(tn_logaddexp2(x, x), TN_FLOATS(INFINITY, -INFINITY));
}

static void activations_keep_nan(void **state) {
  (void)state;
  tn_tensor *x = FLOATS(NAN);
  tn_tensor *results[] = {tn_relu(x),       tn_relu6(x),      tn_leaky_relu(x), tn_hardtanh(x),
                          tn_hardshrink(x), tn_softshrink(x), tn_hardswish(x),  tn_hardsigmoid(x),
                          tn_gelu(x),       tn_silu(x),       tn_mish(x),       tn_elu(x),
                          tn_softplus(x),   tn_logsigmoid(x), tn_softsign(x)};
  for (size_t i = 0; i < sizeof results / sizeof(tn_tensor *); i++)
    expect(results[i], TN_FLOATS(NAN));
}

static void nothing_overflows_on_the_way(void **state) {
  (void)state;
  expect(tn_ldexp(FLOATS(0x1p-140f, 0x1p120f), INT32S(260, -260)), TN_FLOATS(0x1p120, 0x1p-140));
  expect(tn_round(FLOATS(0x1p120f, 1.25f), .decimals = 45), TN_FLOATS(0x1p120, 1.25));
  expect(tn_round(FLOATS(1.25f), .decimals = -45), TN_FLOATS(0));
  expect(tn_softplus(FLOATS(500), .threshold = 1000), TN_FLOATS(500));

  tn_tensor *y = tracked(FLOATS(0x3p100f, 0x3p-100f));
  tn_tensor *x = FLOATS(0x4p100f, 0x4p-100f);
  expect(slopes(tn_hypot(y, x), y), TN_FLOATS(0.6, 0.6));
  expect(slopes(tn_atan2(y, x), y), TN_FLOATS(0.16 * 0x1p-100, 0.16 * 0x1p100));
  expect(slopes(tn_div(x, y), y), TN_FLOATS(-0x4p-100 / 9, -0x4p100 / 9));
}

/* From the series -pi^2 x / 3 and -x - 1 / x. */
static void gradients_do_not_cancel(void **state) {
  (void)state;
  tn_tensor *small = tracked(FLOATS(0x1p-20f));
  expect(slopes(tn_sinc(small), small), TN_FLOATS(-3.289868133696453 * 0x1p-20));
  tn_tensor *remote = tracked(FLOATS(-1e4f));
  expect(slopes(tn_special_log_ndtr(remote), remote), TN_FLOATS(10000.0001));
}

static void integer_division_never_traps(void **state) {
  (void)state;
  tn_tensor *least = INT32S(INT32_MIN);
  const int32_t *quotient = elements(tn_div(least, -1, .rounding_mode = "trunc"), TN_INT32);
  assert_true(*quotient == INT32_MIN);
  quotient = elements(tn_floor_divide(least, -1), TN_INT32);
  assert_true(*quotient == INT32_MIN);
  const int64_t *rest = elements(tn_remainder(INT64S(INT64_MIN), -1), TN_INT64);
  assert_true(*rest == 0);

  expect_refusal(tn_div(least, 0, .rounding_mode = "trunc"), TN_ERROR_ARITHMETIC, "zero");
  expect_refusal(tn_div(least, 0, .rounding_mode = "floor"), TN_ERROR_ARITHMETIC, "zero");
  expect_refusal(tn_remainder(least, 0), TN_ERROR_ARITHMETIC, "zero");
  expect_refusal(tn_fmod(least, 0), TN_ERROR_ARITHMETIC, "zero");
}

static void int64_stays_exact(void **state) {
  (void)state;
  const int64_t odd = (INT64_C(1) << 53) + 3;
  tn_tensor *x = INT64S(odd);
  const int64_t *third = elements(tn_div(x, 3, .rounding_mode = "floor"), TN_INT64);
  assert_true(*third == 3002399751580331);
  tn_tensor *same[] = {tn_floor(x),
                       tn_round(x),
                       tn_nan_to_num(x),
                       tn_relu(x),
                       tn_clamp_min(INT64S(0), odd),
                       tn_threshold(INT64S(0), 1, odd),
                       tn_masked_fill(INT64S(0), VECTOR(bool, TN_BOOL, true), odd)};
  for (size_t i = 0; i < sizeof same / sizeof(tn_tensor *); i++)
    assert_true(*(const int64_t *)elements(same[i], TN_INT64) == odd);
}

static void fmod_is_exact_in_every_position(void **state) {
  (void)state;
  float dividends[67];
  double expected[67];
  for (int i = 0; i < 67; i++) {
    dividends[i] = 0x1p126f;
    expected[i] = 0x1p-12;
  }
  tn_tensor *x = tn_tensor_copy_of(dividends, TN_FLOAT32, TN_INTS(67));
  expect(tn_fmod(x, 0x7p-12), (tn_floats){expected, 67});
}

/* The magnitudes of a format are in the order of their bits. */
static uint16_t bits_after(uint16_t bits, uint16_t target) {
  if (bits == target) return bits;
  if ((bits & 0x7fff) == 0) return (target & 0x8000) | 1;
  return (bits ^ target) & 0x8000 ? bits - 1 : bits + 1;
}

static void step_every_number(tn_dtype dtype, uint16_t target) {
  enum { COUNT = 1 << 16 };
  static uint16_t patterns[COUNT];
  for (int i = 0; i < COUNT; i++)
    patterns[i] = (uint16_t)i;
  tn_tensor *all = tn_tensor_copy_of(patterns, dtype, TN_INTS(COUNT));
  const uint16_t *next = elements(tn_nextafter(all, VECTOR(uint16_t, dtype, target)), dtype);
  uint16_t infinity = target & 0x7fff;
  for (int i = 0; i < COUNT; i++) {
    if ((i & 0x7fff) > infinity)
      assert_true((next[i] & 0x7fff) > infinity);
    else
      assert_int_equal(next[i], bits_after(patterns[i], target));
  }
}

static void nextafter_steps_every_narrow_number(void **state) {
  (void)state;
  step_every_number(TN_FLOAT16, 0x7c00);
  step_every_number(TN_FLOAT16, 0xfc00);
  step_every_number(TN_BFLOAT16, 0x7f80);
  step_every_number(TN_BFLOAT16, 0xff80);
}

/* In float16, 0.1 is 819 / 2^13, and 1.0001 is 1. */
static void narrow_operands_are_rounded_before_exact_work(void **state) {
  (void)state;
  tn_tensor *one = tn_to(FLOATS(1), TN_FLOAT16);
  expect(tn_to(tn_fmod(one, 0.1), TN_FLOAT32), TN_FLOATS(0x1p-12));
  expect(tn_to(tn_remainder(one, 0.1), TN_FLOAT32), TN_FLOATS(0x1p-12));
  expect(tn_to(tn_nextafter(one, tn_sum(FLOATS(1.0001f))), TN_FLOAT32), TN_FLOATS(1));
}

static void half_powers_are_square_roots(void **state) {
  (void)state;
  tn_tensor *x = FLOATS(-INFINITY, -0.0f, INFINITY);
  expect(tn_pow(x, 0.5), TN_FLOATS(NAN, 0, INFINITY));
  expect(tn_pow(x, -0.5), TN_FLOATS(NAN, -INFINITY, 0));
  expect(tn_pow(x, FLOATS(0.5f)), TN_FLOATS(INFINITY, 0, INFINITY));
}

static void refusals_name_their_cause(void **state) {
  (void)state;
  tn_tensor *x = FLOATS(1, 2, 3);
  tn_tensor *narrow = VECTOR(int8_t, TN_INT8, 1);
  expect_refusal(tn_glu(x), TN_ERROR_SHAPE, "axis -1 of input f32[3] must have an even size");
  expect_refusal(tn_prelu(x, x), TN_ERROR_SHAPE, "weight must have");
  expect_refusal(tn_celu(x, .alpha = 0), TN_ERROR_VALUE, "alpha must not be zero");
  expect_refusal(tn_polygamma(-1, x), TN_ERROR_VALUE, "n must not be negative");
  expect_refusal(tn_clamp_max(narrow, 300), TN_ERROR_VALUE, "max 300 does not fit");
  expect_refusal(tn_pow(narrow, -1), TN_ERROR_VALUE, "negative power -1");
}

static void a_refused_adamw_step_writes_nothing(void **state) {
  (void)state;
  tn_tensor *param = FLOATS(1, 2), *grad = FLOATS(3, 4);
  tn_tensor *mean = FLOATS(0, 0), *square = FLOATS(0, 0);
  tn_adamw_step(param, grad, mean, square, 0);
  assert_non_null(strstr(tn_error_message(tn_scope_error(scope)), "step counts from 1"));
  tn_scope_clear_error(scope);
  tn_adamw_step(param, FLOATS(3), mean, square, 1);
  assert_non_null(strstr(tn_error_message(tn_scope_error(scope)), "grad must have the shape"));
  tn_scope_clear_error(scope);
  expect(param, TN_FLOATS(1, 2));
  expect(mean, TN_FLOATS(0, 0));
}

/* The first step has length lr, whatever the size of the gradient. */
static void adamw_can_climb(void **state) {
  (void)state;
  tn_tensor *param = FLOATS(1, 2), *mean = FLOATS(0, 0);
  tn_adamw_step(param, FLOATS(3, -40), mean, FLOATS(0, 0), 1, .lr = 0.25, .weight_decay = 0,
                .maximize = true);
  expect(param, TN_FLOATS(1.25, 1.75));
  expect(mean, TN_FLOATS(-0.3, 4));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCOPED(gated_activations_take_their_limits),
      SCOPED(bounded_functions_take_their_limits),
      SCOPED(activations_keep_nan),
      SCOPED(nothing_overflows_on_the_way),
      SCOPED(gradients_do_not_cancel),
      SCOPED(integer_division_never_traps),
      SCOPED(int64_stays_exact),
      SCOPED(fmod_is_exact_in_every_position),
      SCOPED(nextafter_steps_every_narrow_number),
      SCOPED(narrow_operands_are_rounded_before_exact_work),
      SCOPED(half_powers_are_square_roots),
      SCOPED(refusals_name_their_cause),
      SCOPED(a_refused_adamw_step_writes_nothing),
      SCOPED(adamw_can_climb),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
