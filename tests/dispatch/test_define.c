#include "base/memory.h"
#include "support/checks.h"

/* One of each kind, with chains and derived gradients. */
static const char every_kind[] =
    "op gate(x: Tensor, *, k: Scalar = 2) -> Tensor = x * relu(k * x)\n"
    "op longest(x: Tensor, dim: Dim? = none) -> Tensor {\n"
    "  kind reduction  dtypes floating -> promote\n"
    "  map x * x  init 0  combine max(a, b)  finish sqrt(total) }\n"
    "op growth(x: Tensor, dim: Dim) -> Tensor {\n"
    "  kind scan  dtypes floating -> promote  init 1  combine a * b }\n"
    "op all_kinds(x: Tensor) -> Tensor = sum(gate(x) * growth(x, 0) + 1) + longest(x)\n";

static tn_tensor *apply(const tn_op *op, tn_tensor *x, tn_error **error) {
  tn_result result;
  tn_call(op, (tn_value[]){tn_value_tensor(x)}, NULL, 1, NULL, &result);
  *error = result.error;
  return result.value.tensor;
}

static void a_definition_is_found_listed_and_called(void **state) {
  (void)state;
  int32_t count = tn_op_count();
  const tn_op *op = tn_define("op first(x: Tensor) -> Tensor = cat([x, x])\n"
                              "op cube(x: Tensor) -> Tensor = x * x * x",
                              NULL);
  assert_ptr_equal(op, tn_op_find("cube"));
  assert_int_equal(tn_op_count(), count + 3);
  assert_string_equal(tn_op_name(tn_op_at(count + 1)), "cube_");
  assert_null(tn_op_at(count + 3));
  tn_error *error;
  tn_tensor *x = LEAF(2);
  tn_tensor *y = apply(op, x, &error);
  assert_values(y, 8);
  assert_values(tn_grad_of(tn_grad_of(y, x, true), x, false), 12);
  tn_release(y);
}

static void only_the_given_length_is_read_and_nothing_of_it_is_kept(void **state) {
  (void)state;
  char text[] = "op lower(x: Tensor) -> Tensor = x - 12345";
  char file[] = "lower.ops";
  const tn_op *op = tn_define_source(file, text, strlen(text) - 4, NULL);
  memset(text, 0, sizeof text);
  memset(file, 0, sizeof file);
  tn_error *error;
  tn_tensor *y = apply(op, DOUBLES(5), &error);
  assert_values(y, 4);
  assert_string_equal(tn_op_name(op), "lower");
  tn_release(y);
}

static void a_failure_goes_to_the_caller_or_to_the_scope(void **state) {
  tn_error *error;
  assert_null(tn_define_source("a.ops", "op", 2, &error));
  assert_int_equal(tn_error_status(error), TN_ERROR_DEFINITION);
  assert_non_null(strstr(tn_error_message(error), "a.ops:1:3: "));
  tn_error_release(error);
  assert_null(tn_scope_error(*state));
  assert_null(tn_define(NULL, NULL));
  assert_failed(state, TN_ERROR_ARGUMENT, "got NULL");
}

static void a_definition_without_memory_changes_nothing(void **state) {
  (void)state;
  int32_t count = tn_op_count();
  bool refused = true;
  for (int64_t allowed = 0; refused; allowed++) {
    assert_int_equal(tn_op_count(), count);
    tn_error *error = NULL;
    tni_fail_allocations_after(allowed);
    const tn_op *op = tn_define(every_kind, &error);
    refused = tni_fail_allocations_after(-1);
    assert_int_equal(tn_error_status(error), refused ? TN_ERROR_MEMORY : TN_OK);
    assert_int_equal(op == NULL, refused);
    tn_error_release(error);
  }
}

static void a_call_and_its_gradient_survive_the_lack_of_memory(void **state) {
  (void)state;
  const tn_op *op = tn_define(every_kind, NULL);
  tn_tensor *x = LEAF(1, 3);
  tn_backward_options options = {TN_BACKWARD_FIELDS, .inputs = TN_TENSORS(x)};
  bool refused = true;
  for (int64_t allowed = 0; refused; allowed++) {
    tn_error *error;
    tn_tensor *grad = NULL;
    tni_fail_allocations_after(allowed);
    tn_tensor *y = apply(op, x, &error);
    if (y) tn_differentiate(&y, 1, &options, &grad, &error);
    refused = tni_fail_allocations_after(-1);
    assert_int_equal(tn_error_status(error), refused ? TN_ERROR_MEMORY : TN_OK);
    if (!refused) {
      /* 2 a^3 + 2 a b^3 + 2 + b */
      assert_values(y, 61);
      assert_values(grad, 60, 55);
    }
    tn_error_release(error);
    tn_release(grad);
    tn_release(y);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCOPED(a_definition_is_found_listed_and_called),
      SCOPED(only_the_given_length_is_read_and_nothing_of_it_is_kept),
      SCOPED(a_failure_goes_to_the_caller_or_to_the_scope),
      SCOPED(a_definition_without_memory_changes_nothing),
      SCOPED(a_call_and_its_gradient_survive_the_lack_of_memory),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
