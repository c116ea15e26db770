/* Every call here is made more than once, so that later ones follow the first. */
#include <tenon/define.h>

#include "base/memory.h"
#include "support/checks.h"

enum { TIMES = 3 };

static tn_tensor *count_to(int64_t count, tn_dtype dtype) {
  return tn_arange(0, count, .dtype = dtype);
}

static void check_line(tn_tensor *tensor, int64_t count, double first, double step) {
  assert_int_equal(tn_tensor_numel(tensor), count);
  const double *values = tn_tensor_data(tn_to(tensor, TN_FLOAT64));
  for (int64_t i = 0; i < count; i++)
    assert_true(values[i] == first + step * (double)i);
}

static void every_length_and_dtype_is_right(void **state) {
  (void)state;
  const tn_dtype dtypes[] = {TN_FLOAT32, TN_FLOAT64, TN_INT64, TN_INT32, TN_INT16};
  for (size_t at = 0; at < TNI_COUNT_OF(dtypes); at++) {
    for (int64_t count = 0; count < 300; count++) {
      tn_tensor *x = count_to(count, dtypes[at]);
      check_line(tn_add(x, x), count, 0, 2);
      check_line(tn_sub(7, x, .alpha = 3), count, 7, -3);
      check_line(tn_ge(x, 0), count, 1, 0);
      assert_int_equal(tn_tensor_dtype(tn_add(x, x)), dtypes[at]);
    }
  }
}

static void a_part_of_a_tensor_is_read_where_it_lies(void **state) {
  (void)state;
  tn_tensor *x = count_to(100, TN_FLOAT32);
  for (int64_t start = 0; start < 40; start++) {
    check_line(tn_neg(tn_narrow(x, 0, start, 32)), 32, (double)-start, -1);
    check_line(tn_neg(tn_narrow(x, 0, start, 5)), 5, (double)-start, -1);
    check_line(tn_neg(tn_slice(x, 0, start, start + 32, 2)), 16, (double)-start, -2);
  }
}

static void numbers_and_choices_tell_calls_apart(void **state) {
  tn_tensor *x = count_to(16, TN_INT64);
  for (int time = 0; time < TIMES; time++) {
    for (int64_t factor = -40; factor < 40; factor++)
      check_line(tn_mul(x, factor), 16, 0, (double)factor);
    assert_int_equal(tn_tensor_dtype(tn_mul(x, 0)), TN_INT64);
    assert_int_equal(tn_tensor_dtype(tn_mul(x, 0.0)), TN_FLOAT32);
    assert_values(tn_div(DOUBLES(-7), 2), -3.5);
    assert_values(tn_div(DOUBLES(-7), 2, .rounding_mode = "floor"), -4);
    assert_values(tn_div(DOUBLES(-7), 2, .rounding_mode = "trunc"), -3);
    assert_values(tn_clamp(DOUBLES(1, 5), 2, NULL), 2, 5);
    assert_values(tn_clamp(DOUBLES(1, 5), NULL, 2), 1, 2);
    tn_add(x, x, .alpha = 0.5);
    assert_failed(state, TN_ERROR_DTYPE, "higher category");
  }
}

static void sizes_and_names_are_still_checked(void **state) {
  tn_tensor *x = tn_ones(TN_INTS(4, 4));
  for (int time = 0; time < TIMES; time++) {
    tn_add(x, x);
    assert_int_equal(tn_tensor_numel(tn_add(tn_ones(TN_INTS(16, 1)), tn_ones(TN_INTS(1, 16)))),
                     256);
    tn_add(x, tn_ones(TN_INTS(2, 8)));
    assert_failed(state, TN_ERROR_SHAPE, "cannot broadcast");
    tn_add(tn_named(x, TN_AXES("a", "b")), tn_named(x, TN_AXES("b", "a")));
    assert_failed(state, TN_ERROR_SHAPE, "is not axis");
    assert_non_null(tn_tensor_error(tn_add(x, tn_view(x, TN_INTS(3)))));
    assert_failed(state, TN_ERROR_SHAPE, "view");
  }
}

static tn_status call_on(const tn_op *op, tn_tensor *input, double *first) {
  tn_result result;
  tn_status status = tn_call(op, (tn_value[]){tn_value_tensor(input)}, NULL, 1, NULL, &result);
  if (status == TN_OK) *first = *(const double *)tn_tensor_data(result.value.tensor);
  tn_result_release(&result);
  return status;
}

static void what_looks_past_the_signature_sets_no_precedent(void **state) {
  (void)state;
  const tn_op *scaled = tn_define("op scaled_by_count(x: Tensor) -> Tensor {\n kind pointwise\n"
                                  " dtypes floating -> promote\n let count = x.numel\n"
                                  " forward x * count\n}\n",
                                  NULL);
  const tn_op *picky = tn_define("op picky(x: Tensor) -> Tensor {\n kind pointwise\n"
                                 " dtypes floating -> promote\n"
                                 " check item(sum(x)) > 0, \"negative\"\n forward x * 2\n}\n",
                                 NULL);
  for (int64_t count = 16; count <= 48; count += 16) {
    tn_tensor *ones = tn_ones(TN_INTS(count), .dtype = TN_FLOAT64);
    double first = 0;
    assert_int_equal(call_on(scaled, ones, &first), TN_OK);
    assert_true(first == (double)count);
    assert_int_equal(call_on(picky, ones, &first), TN_OK);
    assert_int_equal(call_on(picky, tn_neg(ones), &first), TN_ERROR_VALUE);
  }
}

static void gradients_are_recorded(void **state) {
  (void)state;
  for (int time = 0; time < TIMES; time++) {
    tn_tensor *x = LEAF(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16);
    assert_false(tn_tensor_requires_grad(tn_mul(tn_detach(x), tn_detach(x))));
    tn_set_grad_enabled(false);
    assert_false(tn_tensor_requires_grad(tn_mul(x, x)));
    tn_set_grad_enabled(true);
    check_line(tn_grad_of(tn_sum(tn_mul(x, x)), x, false), 16, 2, 2);
  }
}

static void each_allocation_can_still_fail(void **state) {
  tn_tensor *x = tn_ones(TN_INTS(16), .requires_grad = true);
  tn_drop(tn_mul(x, x));
  int64_t allowed = 0;
  for (;; allowed++) {
    tni_fail_allocations_after(allowed);
    tn_tensor *square = tn_mul(x, x);
    if (!tni_fail_allocations_after(-1)) break;
    assert_non_null(tn_tensor_error(square));
    assert_failed(state, TN_ERROR_MEMORY, "memory");
  }
  assert_true(allowed >= 3); /* the tensor, its storage and its node */
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCOPED(every_length_and_dtype_is_right),
      SCOPED(a_part_of_a_tensor_is_read_where_it_lies),
      SCOPED(numbers_and_choices_tell_calls_apart),
      SCOPED(sizes_and_names_are_still_checked),
      SCOPED(what_looks_past_the_signature_sets_no_precedent),
      SCOPED(gradients_are_recorded),
      SCOPED(each_allocation_can_still_fail),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
