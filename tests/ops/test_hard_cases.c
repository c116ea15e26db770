/* Small inputs of kinds that go wrong in other tensor libraries. tests/table/edges.c and
 * tests/conformance/edges.py look for each kind in every other operator. */
#include "support/checks.h"

#define FLOATS(...) tn_to(DOUBLES(__VA_ARGS__), TN_FLOAT32)
#define assert_floats(tensor, tolerance, ...)                                                      \
  check_floats(tensor, tolerance, TN_FLOATS(__VA_ARGS__), __LINE__)

static void check_floats(tn_tensor *tensor, double tolerance, tn_floats expected, int line) {
  assert_string_equal(tn_error_message(tn_tensor_error(tensor)), "");
  assert_int_equal(tn_tensor_numel(tensor), expected.count);
  for (int32_t i = 0; i < expected.count; i++) {
    double got = tn_item(tn_select(tn_flatten(tensor), 0, i));
    double want = expected.data[i];
    if (got != want && !(isfinite(want) && fabs(got - want) <= tolerance * fabs(want)))
      fail_msg("line %d: element %d is %.9g, not %.9g", line, i, got, want);
  }
}

static void the_vector_body_and_its_tail_agree(void **state) {
  (void)state;
  tn_tensor *rest = tn_fmod(tn_full(TN_INTS(67), 0x1p126), 7 * 0x1p-12);
  assert_floats(tn_sum(tn_eq(rest, 0x1p-12)), 0, 67);
}

static void nan_propagates(void **state) {
  (void)state;
  tn_tensor *values = FLOATS(4, 9, NAN, 30, NAN);
  assert_floats(tn_argmax(values), 0, 2);
  assert_floats(tn_isnan(tn_amax(values)), 0, 1);
}

static void a_function_takes_its_limits_at_infinity(void **state) {
  (void)state;
  assert_floats(tn_gelu(FLOATS(INFINITY, -INFINITY)), 0, INFINITY, 0);
}

static void masked_out_values_add_nothing(void **state) {
  (void)state;
  tn_tensor *sums = tn_logcumsumexp(FLOATS(-INFINITY, -INFINITY, 1.5, -INFINITY, 0.5), 0);
  assert_floats(sums, 1e-7, -INFINITY, -INFINITY, 1.5, 1.5, 1.8132617);
}

static void integer_division_never_traps(void **state) {
  tn_tensor *least = tn_to(DOUBLES(INT32_MIN), TN_INT32);
  assert_floats(tn_div(least, -1, .rounding_mode = "trunc"), 0, INT32_MIN);
  tn_div(least, 0, .rounding_mode = "trunc");
  assert_failed(state, TN_ERROR_ARITHMETIC, "division by zero");
  tn_div(least, 0, .rounding_mode = "floor");
  assert_failed(state, TN_ERROR_ARITHMETIC, "division by zero");
  tn_remainder(least, 0);
  assert_failed(state, TN_ERROR_ARITHMETIC, "division by zero");
  tn_fmod(least, 0);
  assert_failed(state, TN_ERROR_ARITHMETIC, "division by zero");
}

static void int64_stays_exact(void **state) {
  (void)state;
  tn_tensor *large = tn_full(TN_INTS(1), (INT64_C(1) << 53) + 3);
  const int64_t *third = tn_tensor_data(tn_div(large, 3, .rounding_mode = "floor"));
  assert_int_equal(*third, INT64_C(3002399751580331));
}

static void a_norm_does_not_overflow_needlessly(void **state) {
  (void)state;
  tn_tensor *sides = tn_requires_grad_(FLOATS(5 * 0x1p70, -12 * 0x1p70), true);
  tn_tensor *norm = tn_linalg_vector_norm(sides);
  tn_backward(norm);
  assert_floats(norm, 0, 13 * 0x1p70);
  assert_floats(tn_tensor_grad(sides), 1e-7, 5.0 / 13, -12.0 / 13);
}

static void a_large_argument_is_reduced_exactly(void **state) {
  (void)state;
  assert_floats(tn_sin(FLOATS(0x1p120)), 2e-7, 0.37782011);
}

static void long_sums_do_not_drift(void **state) {
  (void)state;
  tn_tensor *rows = tn_repeat(FLOATS(0.3, 1.7), TN_INTS(200000, 1));
  assert_floats(tn_sum(rows, .dim = TN_INTS(0)), 1e-6, 60000.002, 340000.01);
}

static void narrow_types_accumulate_wide(void **state) {
  (void)state;
  assert_floats(tn_sum(tn_full(TN_INTS(768), 0.5, .dtype = TN_BFLOAT16)), 0, 384);
}

static void a_product_has_its_gradient_at_zero(void **state) {
  (void)state;
  tn_tensor *factors = tn_requires_grad_(FLOATS(1.5, -2, 0, 4, 0.5), true);
  tn_backward(tn_sum(tn_mul(tn_cumprod(factors, 0), FLOATS(1, 2, 3, 4, 5))));
  assert_floats(tn_tensor_grad(factors), 0, -3, 3, -87, 0, 0);
}

static void a_query_that_may_see_no_key_gives_zeros(void **state) {
  (void)state;
  tn_tensor *rows[3];
  for (int i = 0; i < 3; i++)
    rows[i] = tn_requires_grad_(tn_randn(TN_INTS(2, 3)), true);
  tn_tensor *mask = tn_view(tn_to(DOUBLES(0, 0, 1, 1), TN_BOOL), TN_INTS(2, 2));
  tn_tensor *seen = tn_scaled_dot_product_attention(rows[0], rows[1], rows[2], .attn_mask = mask);
  tn_backward(tn_sum(seen));
  assert_floats(tn_select(seen, 0, 0), 0, 0, 0, 0);
  assert_floats(tn_select(tn_tensor_grad(rows[0]), 0, 0), 0, 0, 0, 0);
  assert_floats(tn_all(tn_isfinite(tn_tensor_grad(rows[1]))), 0, 1);
  assert_floats(tn_sum(tn_tensor_grad(rows[2]), .dim = TN_INTS(0)), 1e-6, 1, 1, 1);
}

static void an_overlapping_operand_acts_as_if_copied_first(void **state) {
  (void)state;
  tn_tensor *matrix = tn_view(FLOATS(2, 7, 1, -3, 5, 4, 8, 0, 6), TN_INTS(3, 3));
  tn_tensor *corner = tn_narrow(tn_narrow(matrix, 0, 0, 2), 1, 0, 2);
  tn_sub_(corner, tn_T(corner));
  assert_floats(matrix, 0, 0, 10, 1, -10, 0, 4, 8, 0, 6);
}

static void a_bad_index_is_named_with_the_size(void **state) {
  tn_embedding(tn_full(TN_INTS(1), -2), tn_ones(TN_INTS(57, 3)));
  assert_non_null(strstr(tn_error_message(tn_scope_error(*state)), "57"));
  assert_failed(state, TN_ERROR_INDEX, "-2");
}

static void a_product_over_nothing_is_zero_and_has_a_gradient(void **state) {
  (void)state;
  tn_tensor *left = tn_ones(TN_INTS(2, 0), .requires_grad = true);
  tn_tensor *right = tn_ones(TN_INTS(0, 3), .requires_grad = true);
  tn_tensor *product = tn_matmul(left, right);
  tn_backward(tn_sum(product));
  assert_int_equal(tn_tensor_size(product, 0), 2);
  assert_floats(product, 0, 0, 0, 0, 0, 0, 0);
  assert_int_equal(tn_tensor_size(tn_tensor_grad(left), 0), 2);
  assert_int_equal(tn_tensor_size(tn_tensor_grad(right), 1), 3);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCOPED(the_vector_body_and_its_tail_agree),
      SCOPED(nan_propagates),
      SCOPED(a_function_takes_its_limits_at_infinity),
      SCOPED(masked_out_values_add_nothing),
      SCOPED(integer_division_never_traps),
      SCOPED(int64_stays_exact),
      SCOPED(a_norm_does_not_overflow_needlessly),
      SCOPED(a_large_argument_is_reduced_exactly),
      SCOPED(long_sums_do_not_drift),
      SCOPED(narrow_types_accumulate_wide),
      SCOPED(a_product_has_its_gradient_at_zero),
      SCOPED(a_query_that_may_see_no_key_gives_zeros),
      SCOPED(an_overlapping_operand_acts_as_if_copied_first),
      SCOPED(a_bad_index_is_named_with_the_size),
      SCOPED(a_product_over_nothing_is_zero_and_has_a_gradient),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
