#include <complex.h>

#include "support/checks.h"

static void options_go_by_keyword_or_position(void **state) {
  (void)state;
  tn_tensor *x = tn_reshape(DOUBLES(1, 2, 3, 4), TN_INTS(2, 2));
  assert_values(tn_add(x, 1, .alpha = 2), 3, 4, 5, 6);
  assert_values(tn_sum(x, .dim = TN_INTS(0)), 4, 6);
  assert_int_equal(tn_tensor_rank(tn_sum(x, TN_INTS(1), true)), 2);
  assert_values(tn_linear(x, x, DOUBLES(10, 20)), 15, 31, 21, 45);
  assert_values(tn_clamp(x, NULL, 2.5), 1, 2, 2.5, 2.5);
  assert_values(tn_div(7, x, .rounding_mode = "floor"), 7, 3, 2, 1);
  tn_max_dim_results largest = tn_max_dim(x, 1);
  assert_values(largest.values, 2, 4);
  assert_values(largest.indices, 1, 1);
}

static void a_number_keeps_its_kind(void **state) {
  (void)state;
  tn_tensor *counts = tn_arange(0, 3);
  assert_int_equal(tn_tensor_dtype(tn_mul(counts, 2)), TN_INT64);
  assert_int_equal(tn_tensor_dtype(tn_mul(counts, 2.0)), TN_FLOAT32);
  assert_int_equal(tn_tensor_dtype(tn_mul(counts, 0.5 * I)), TN_COMPLEX64);
  tn_value item;
  tn_tensor_item(
      tn_div(tn_full(TN_EMPTY_INTS, (INT64_C(1) << 53) + 3), 3, .rounding_mode = "floor"), &item,
      NULL);
  assert_int_equal(item.integer, INT64_C(3002399751580331));
}

static void options_from_an_older_header_get_later_defaults(void **state) {
  tn_add_options options = {tn_add_defaults, .alpha = 100};
  options.field_count = 1;
  assert_values((tn_add)(tn_value_of(DOUBLES(1)), tn_value_of(2), &options), 3);
  assert_values((tn_add)(tn_value_of(DOUBLES(1)), tn_value_of(2), NULL), 3);
  options.field_count = 9;
  (tn_add)(tn_value_of(DOUBLES(1)), tn_value_of(2), &options);
  assert_failed(state, TN_ERROR_ARGUMENT, "9 fields");
}

static void a_null_list_is_not_taken_for_an_absent_one(void **state) {
  tn_sum(DOUBLES(1), .dim = {NULL, 0});
  assert_failed(state, TN_ERROR_ARGUMENT, "sum: dim must be a list, such as TN_INTS(0)");
}

static void messages_name_the_cause(void **state) {
  tn_tensor *x = tn_zeros(TN_INTS(8, 64));
  tn_matmul(x, tn_zeros(TN_INTS(32, 10)));
  assert_failed(state, TN_ERROR_SHAPE,
                "matmul: cannot contract input f32[8,64] with other f32[32,10]: 64 != 32");
  tn_add(x, tn_zeros(TN_INTS(8)));
  assert_failed(state, TN_ERROR_SHAPE,
                "add: cannot broadcast input f32[8,64] with other f32[8]: 64 != 8");
  tn_sum(x, .dim = TN_INTS(2));
  assert_failed(state, TN_ERROR_INDEX, "sum: dim must be from -2 to 1, got 2");
  tn_bitwise_not(x);
  assert_failed(state, TN_ERROR_DTYPE, "int32 or int64, got float32");
  tn_div(x, x, .rounding_mode = "up");
  assert_failed(state, TN_ERROR_VALUE,
                "div: rounding_mode must be \"trunc\" or \"floor\", got \"up\"");
  tn_exp(NULL);
  assert_failed(state, TN_ERROR_ARGUMENT, "exp: input must be a tensor, got none");
  tn_zeros(TN_INTS(2), .dtype = (tn_dtype)99);
  assert_failed(state, TN_ERROR_ARGUMENT, "dtype is not a dtype");
  tn_add(x, tn_zeros(TN_INTS(64), .device = "meta"));
  assert_failed(state, TN_ERROR_DEVICE, "other is on meta");
}

static void sizes_that_overflow_or_do_not_fit_are_errors(void **state) {
  int64_t huge = INT64_C(1) << 40;
  tn_empty(TN_INTS(huge, huge));
  assert_failed(state, TN_ERROR_SHAPE, "overflows");
  tn_empty(TN_INTS(0, huge, huge));
  assert_failed(state, TN_ERROR_SHAPE, "overflows");
  tn_empty(TN_INTS(INT64_MIN + 1));
  assert_failed(state, TN_ERROR_SHAPE, "overflows");
  tn_tensor *one = tn_ones(TN_INTS(1));
  tn_add(tn_expand(one, TN_INTS(huge, 1)), tn_expand(one, TN_INTS(huge)));
  assert_failed(state, TN_ERROR_SHAPE, "overflows");
  tn_as_strided(one, TN_INTS(2), TN_INTS(INT64_MAX));
  assert_failed(state, TN_ERROR_SHAPE, "does not fit");
  tn_empty(TN_INTS(huge, 1 << 18));
  assert_failed(state, TN_ERROR_MEMORY, "empty: out of memory");
}

static void the_first_error_passes_through_later_calls(void **state) {
  tn_tensor *x = DOUBLES(1, 2);
  tn_tensor *last = tn_max_dim(tn_cat(TN_TENSORS(x, tn_exp(tn_view(x, TN_INTS(3))))), 0).indices;
  assert_ptr_equal(tn_tensor_error(last), tn_scope_error(*state));
  assert_ptr_equal(tn_tensor_error(tn_unbind(last).data[0]), tn_scope_error(*state));
  assert_int_equal(tn_tensor_numel(last), 0);
  assert_true(isnan(tn_item(last)));
  assert_failed(state, TN_ERROR_SHAPE, "view: ");
}

static void nothing_is_written_after_an_error(void **state) {
  tn_tensor *x = DOUBLES(1, 2);
  tn_view(x, TN_INTS(3));
  tn_scope *inner = tn_scope_open();
  tn_add_(x, 1);
  tn_neg(x, .out = x);
  tn_zero_(x);
  tn_relu6(tn_neg(x), .out = x);
  tn_scope_close(inner);
  assert_failed(state, TN_ERROR_SHAPE, "view: ");
  assert_values(x, 1, 2);
}

static void a_failed_division_leaves_its_target_whole(void **state) {
  tn_tensor *x = tn_add(tn_arange(0, 3), 6);
  tn_floor_divide_(x, tn_sub(2, tn_arange(0, 3)));
  assert_failed(state, TN_ERROR_ARITHMETIC, "division by zero");
  assert_values(x, 6, 7, 8);
}

static void an_overlapping_operand_acts_as_if_copied(void **state) {
  (void)state;
  tn_tensor *m = tn_view(DOUBLES(2, 7, 1, -3, 5, 4, 8, 0, 6), TN_INTS(3, 3));
  tn_tensor *corner = tn_narrow(tn_narrow(m, 0, 0, 2), 1, 0, 2);
  tn_sub_(corner, tn_t(corner));
  assert_values(m, 0, 10, 1, -10, 0, 4, 8, 0, 6);
  tn_tensor *row = DOUBLES(1, 2, 3, 4);
  tn_copy_(tn_narrow(row, 0, 1, 3), tn_narrow(row, 0, 0, 3));
  assert_values(row, 1, 1, 2, 3);
}

static void targets_are_checked(void **state) {
  tn_tensor *out = tn_empty(TN_INTS(0), .dtype = TN_FLOAT64);
  assert_ptr_equal(tn_neg(DOUBLES(1, 2), .out = out), out);
  assert_values(out, -1, -2);
  tn_add_(tn_arange(0, 2), 0.5);
  assert_failed(state, TN_ERROR_DTYPE, "add_: cannot store a result f32[2] in i64[2]");
  tn_add_(DOUBLES(1), out);
  assert_failed(state, TN_ERROR_SHAPE, "cannot store a result f64[2] in f64[1]");
  tn_add_(tn_expand(DOUBLES(1), TN_INTS(2)), out);
  assert_failed(state, TN_ERROR_VALUE, "several positions are one element");
}

static void one_template_makes_a_family(void **state) {
  tn_tensor *x = DOUBLES(1, 4);
  assert_values(tn_mxnet__rminus_scalar(x, .scalar = 2), 1, -2);
  assert_values(tn_mxnet_Activation(tn_neg(x), "softsign"), -0.5, -0.8);
  tn_mxnet_Activation(x, "gelu");
  assert_failed(state, TN_ERROR_VALUE, "mxnet::Activation: act_type must be \"relu\", ");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCOPED(options_go_by_keyword_or_position),
      SCOPED(a_number_keeps_its_kind),
      SCOPED(options_from_an_older_header_get_later_defaults),
      SCOPED(a_null_list_is_not_taken_for_an_absent_one),
      SCOPED(messages_name_the_cause),
      SCOPED(sizes_that_overflow_or_do_not_fit_are_errors),
      SCOPED(the_first_error_passes_through_later_calls),
      SCOPED(nothing_is_written_after_an_error),
      SCOPED(a_failed_division_leaves_its_target_whole),
      SCOPED(an_overlapping_operand_acts_as_if_copied),
      SCOPED(targets_are_checked),
      SCOPED(one_template_makes_a_family),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
