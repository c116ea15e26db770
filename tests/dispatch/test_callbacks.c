/* Operators from callbacks. Expected values and gradients are worked out by hand. */
#include <pthread.h>
#include <stdio.h>

#include "base/memory.h"
#include "support/checks.h"

#define NATIVE(text, ...) tn_define_native(text, &(tn_native){TN_NATIVE_FIELDS, __VA_ARGS__}, NULL)
#define CALL(op, ...) call_with(op, NULL, (tn_value[]){__VA_ARGS__}, COUNT(__VA_ARGS__))
#define COUNT(...) (int32_t)(sizeof((tn_value[]){__VA_ARGS__}) / sizeof(tn_value))
#define T(tensor) tn_value_tensor(tensor)

static char message[512]; /* of the last call_with */

/* The first result, which the scope owns; or NULL. */
static tn_tensor *call_with(const tn_op *op, const char *const *keywords, const tn_value *args,
                            int32_t count) {
  tn_result result;
  tn_call(op, args, keywords, count, NULL, &result);
  (void)snprintf(message, sizeof message, "%s", tn_error_message(result.error));
  tn_tensor *first = result.value.count ? result.value.tensors[0] : result.value.tensor;
  if (first) first = tn_to(first, tn_tensor_dtype(first));
  tn_result_release(&result);
  return first;
}

static double *data_of(tn_value value) {
  return tn_tensor_data(value.tensor);
}

static const char cube_text[] = "## Cubes and scales.\n"
                                "op cube(x: Tensor, *, scale: float = 1) -> Tensor {\n"
                                "  dtypes float64\n"
                                "  check  scale != 0, \"scale must not be 0\"\n"
                                "}";

static tn_error *cube(tn_invocation *call, void *calls) {
  const double *x = data_of(call->args[0]);
  double *result = tn_tensor_data(call->results[0]);
  for (int64_t i = 0; i < tn_tensor_numel(call->results[0]); i++)
    result[i] = call->args[1].real * x[i] * x[i] * x[i];
  if (calls) ++*(int *)calls;
  return NULL;
}

static tn_error *cube_by_operators(tn_invocation *call, void *context) {
  (void)context;
  tn_tensor *slope = tn_mul(tn_square(call->args[0].tensor), 3 * call->args[1].real);
  tn_give_gradient(call, 0, tn_mul(call->grads[0], slope));
  return NULL;
}

static tn_error *cube_in_memory(tn_invocation *call, void *context) {
  (void)context;
  const double *x = data_of(call->args[0]);
  const double *grad = tn_tensor_data(call->grads[0]);
  for (int64_t i = 0; i < tn_tensor_numel(call->grads[0]); i++)
    data_of(call->arg_grads[0])[i] += grad[i] * 3 * call->args[1].real * x[i] * x[i];
  return NULL;
}

/* Looks as if it were made of operators, but takes the slope from memory. */
static tn_error *cube_half_in_memory(tn_invocation *call, void *context) {
  (void)context;
  double x = tn_item(call->args[0].tensor);
  tn_give_gradient(call, 0, tn_mul(call->grads[0], 3 * x * x));
  return NULL;
}

static void it_is_called_like_a_built_in_operator(void **state) {
  (void)state;
  static int calls;
  const tn_op *op = NATIVE(cube_text, .forward = cube, .context = &calls);
  assert_ptr_equal(tn_op_find("cube"), op);
  tn_tensor *columns = tn_t(tn_reshape(DOUBLES(1, 2, 3, 4), TN_INTS(2, 2)));
  assert_values(CALL(op, T(columns)), 1, 27, 8, 64);
  tn_tensor *out = DOUBLES(0);
  const char *const keywords[] = {NULL, "scale", "out"};
  call_with(op, keywords, (tn_value[]){T(DOUBLES(1, 2)), tn_value_int(2), T(out)}, 3);
  assert_values(out, 2, 16);
  assert_values(
      CALL(tn_define("op later(x: Tensor) -> Tensor = cube(x + 1, scale=-1)", NULL), T(DOUBLES(1))),
      -8);

  assert_null(CALL(op, T(tn_ones(TN_INTS(2)))));
  assert_string_equal(message, "cube: x must be float64, got float32");
  assert_null(call_with(op, keywords, (tn_value[]){T(out), tn_value_int(0)}, 2));
  assert_string_equal(message, "cube: scale must not be 0");
  assert_non_null(CALL(op, T(tn_tensor_of_spec("f64[n,3]"))));
  assert_int_equal(calls, 3);

  char *schema = tn_op_schema(op);
  assert_true(strstr(schema, "Cubes and scales.") && strstr(schema, "\"native\""));
  tn_free_text(schema);
}

static void a_backward_in_operators_gives_every_order(void **state) {
  (void)state;
  const tn_op *ops[] = {
      NATIVE(cube_text, .forward = cube, .backward = cube_by_operators),
      NATIVE(cube_text, .forward = cube, .backward = cube_by_operators,
             .backward_kernel = cube_in_memory, .saves = "x"),
      NATIVE("op cube(x: Tensor, scale: float = 1) -> Tensor { backward x: 3 * grad * result / x }",
             .forward = cube)};
  for (size_t i = 0; i < TNI_COUNT_OF(ops); i++) {
    tn_tensor *x = LEAF(2);
    tn_tensor *y = CALL(ops[i], T(tn_mul(x, x)));
    assert_values(tn_grad_of(y, x, false), 6 * 32);
    assert_values(y = tn_grad_of(y, x, true), 6 * 32);
    assert_values(y = tn_grad_of(y, x, true), 30 * 16);
    assert_values(tn_grad_of(y, x, true), 120 * 8);
  }
}

static void a_backward_in_memory_refuses_a_second_order(void **state) {
  const tn_op *ops[] = {NATIVE(cube_text, .forward = cube, .backward_kernel = cube_in_memory),
                        NATIVE(cube_text, .forward = cube, .backward = cube_half_in_memory)};
  for (size_t i = 0; i < TNI_COUNT_OF(ops); i++) {
    tn_tensor *x = LEAF(2);
    tn_tensor *weight = LEAF(5);
    tn_tensor *y = tn_add(tn_mul(CALL(ops[i], T(x)), weight), tn_square(x));
    tn_tensor *first = tn_grad_of(y, x, true);
    assert_values(first, 64);
    tn_grad_of(first, x, false);
    assert_failed(state, TN_ERROR_AUTOGRAD, "the gradient of cube: its backward is not made of");
    tn_grad_of(first, weight, false);
    assert_failed(state, TN_ERROR_AUTOGRAD, "cannot be differentiated twice");
  }
}

static void a_kernel_gets_contiguous_tensors_and_skips_the_meta_device(void **state) {
  (void)state;
  const tn_op *op = NATIVE(cube_text, .forward = cube, .backward_kernel = cube_in_memory);
  tn_tensor *x = LEAF(1, 2, 3, 4);
  tn_backward(tn_sum(CALL(op, T(tn_t(tn_reshape(x, TN_INTS(2, 2)))))));
  assert_values(tn_tensor_grad(x), 3, 12, 27, 48);
  tn_tensor *hollow = tn_requires_grad_(tn_tensor_of_spec("f64[7]"), true);
  tn_backward(tn_sum(CALL(op, T(hollow))));
  assert_string_equal(tn_tensor_device(tn_tensor_grad(hollow)), "meta");
}

static void only_what_is_named_is_saved_and_checked(void **state) {
  const tn_op *all = NATIVE(cube_text, .forward = cube, .backward = cube_by_operators);
  const tn_op *some =
      NATIVE(cube_text, .forward = cube, .backward = cube_by_operators, .saves = "x");
  const tn_op *none =
      NATIVE(cube_text, .forward = cube, .backward = cube_by_operators, .saves = "");
  tn_tensor *x = LEAF(2);
  tn_backward(tn_neg_(CALL(all, T(x))));
  assert_failed(state, TN_ERROR_AUTOGRAD, "the result f64[1] was saved for the gradient");
  tn_tensor *y = tn_neg_(CALL(some, T(x)));
  tn_backward(y);
  assert_values(tn_tensor_grad(x), -12);
  tn_backward(y);
  assert_failed(state, TN_ERROR_AUTOGRAD, "x was freed by an earlier backward pass");
  tn_backward(CALL(none, T(x)));
  assert_failed(state, TN_ERROR_DEVICE, "meta");
  tn_backward(CALL(NATIVE(cube_text, .forward = cube), T(x)));
  assert_failed(state, TN_ERROR_AUTOGRAD, "there is no gradient with respect to x");
}

static const char join_text[] =
    "op join(parts: Tensor[], bias: Tensor? = none) -> (whole: Tensor, positive: Tensor)";

static tn_tensors parts_of(const tn_invocation *call) {
  return (tn_tensors){call->args[0].tensors, call->args[0].count};
}

/* Serves as the shape callback too. */
static tn_error *join(tn_invocation *call, void *context) {
  (void)context;
  tn_tensor *whole = tn_cat(parts_of(call));
  if (call->args[1].tensor) whole = tn_add(whole, call->args[1].tensor);
  tn_give_result(call, 0, whole);
  tn_give_result(call, 1, tn_select(tn_nonzero(tn_gt(whole, 0)), 1, 0));
  return NULL;
}

static tn_error *split_gradient(tn_invocation *call, void *context) {
  (void)context;
  if (call->grads[1]) return tn_error_new(TN_ERROR_CALLBACK, "indices have a gradient");
  tn_tensors grads = tn_chunk(call->grads[0], parts_of(call).count);
  tn_give_gradients(call, 0, grads.data, grads.count);
  tn_give_gradient(call, 1, call->grads[0]);
  return NULL;
}

static void shapes_may_be_symbolic_or_depend_on_data(void **state) {
  (void)state;
  const tn_op *op = NATIVE(join_text, .forward = join, .shape = join);
  tn_value parts = tn_value_of_tensors(TN_TENSORS(DOUBLES(1, -2), DOUBLES(-3, 4, 5)));
  tn_result result;
  assert_int_equal(tn_call(op, &parts, NULL, 1, NULL, &result), TN_OK);
  assert_values(result.value.tensors[1], 0, 3, 4);
  tn_result_release(&result);

  parts = tn_value_of_tensors(
      TN_TENSORS(tn_tensor_of_spec("f32[time=t,d=4]"), tn_tensor_of_spec("f32[time=2,d=4]")));
  assert_int_equal(tn_infer(op, &parts, NULL, 1, NULL, &result), TN_OK);
  tn_tensor_format_spec(result.value.tensors[0], message, sizeof message);
  assert_string_equal(message, "f32[time=t+2,d=4]");
  tn_tensor_format_spec(result.value.tensors[1], message, sizeof message);
  assert_string_equal(message, "i64[?]");
  tn_result_release(&result);
}

static void lists_and_broadcast_arguments_get_gradients(void **state) {
  (void)state;
  const tn_op *op = NATIVE(join_text, .forward = join, .shape = join, .backward = split_gradient);
  tn_tensor *part = LEAF(1, 2);
  tn_tensor *bias = LEAF(10);
  tn_value parts = tn_value_of_tensors(TN_TENSORS(DOUBLES(3, 4), part));
  tn_backward(tn_sum(tn_square(CALL(op, parts, T(bias)))));
  assert_values(tn_tensor_grad(part), 22, 24);
  assert_values(tn_tensor_grad(bias), 100);
  tn_backward(tn_sum(CALL(op, parts)));
  assert_values(tn_tensor_grad(part), 23, 25);
}

static tn_error *add_reversed(tn_invocation *call, void *context) {
  (void)context;
  int64_t count = tn_tensor_numel(call->results[0]);
  for (int64_t i = 0; i < count; i++)
    data_of(call->args[0])[i] += data_of(call->args[1])[count - 1 - i];
  return NULL;
}

static void a_mut_argument_is_written_whatever_its_layout(void **state) {
  (void)state;
  const tn_op *op = NATIVE("op mirror_(x: mut Tensor, other: Tensor) -> x {\n"
                           "  backward x: grad\n  backward other: flip(grad, [0])\n}",
                           .forward = add_reversed);
  tn_tensor *x = DOUBLES(1, 2, 4);
  CALL(op, T(x), T(x));
  assert_values(x, 5, 4, 5);
  tn_tensor *base = tn_reshape(DOUBLES(1, 2, 3, 4), TN_INTS(2, 2));
  tn_tensor *other = LEAF(10, 20);
  CALL(op, T(tn_select(base, 1, 1)), T(other));
  assert_values(base, 1, 22, 3, 14);
  assert_values(tn_grad_of(tn_sum(tn_square(base)), other, false), 28, 44);
}

static tn_error *misbehave(tn_invocation *call, void *context) {
  (void)context;
  tn_tensor *x = call->args[0].tensor;
  switch (call->args[1].integer) {
  case 0: return tn_error_new(TN_ERROR_VALUE, "not today");
  case 1: tn_mm(x, x); break;
  case 2: tn_give_result(call, 0, tn_sum(x)); break;
  case 3: tn_neg(tn_sum(x), .out = call->results[0]); break;
  case 4: tn_give_result(call, 1, x); break;
  case 5: tn_give_gradient(call, 0, x); break;
  case 6: tn_give_result(call, 0, NULL); break;
  case 7:
    CALL(tn_op_find("bad"), T(x), tn_value_int(7));
    return tn_error_new(TN_ERROR_CALLBACK, message);
  default: /* leaves things for the library to tidy */
    tn_scope_open();
    tn_set_grad_enabled(true);
    tn_give_result(call, 0, x);
  }
  return NULL;
}

static tn_error *do_nothing(tn_invocation *call, void *context) {
  (void)call;
  (void)context;
  return NULL;
}

static void a_failing_callback_is_named(void **state) {
  (void)state;
  static const char *const expected[] = {
      "bad: not today",
      "bad: mm: ",
      "bad: result 0 should be f64[2] on cpu, but forward gave f64[] on cpu",
      "bad: result 0 should be f64[2] on cpu, but forward gave f64[] on cpu",
      "bad: result 1 was given, but there are 1",
      "bad: only a backward callback can give a gradient",
      "bad: give_result: the result must be a tensor, got NULL",
      "bad: callbacks nest over 100 deep"};
  const tn_op *op = NATIVE("op bad(x: Tensor, how: int) -> Tensor", .forward = misbehave);
  tn_tensor *x = DOUBLES(1, 2);
  for (int how = 0; how < (int)TNI_COUNT_OF(expected); how++) {
    assert_null(CALL(op, T(x), tn_value_int(how)));
    if (strstr(message, expected[how]) != message) fail_msg("%d: %s", how, message);
  }
  tn_set_grad_enabled(false);
  tn_neg_(CALL(op, T(x), tn_value_int(8)));
  assert_false(tn_grad_enabled());
  assert_values(x, 1, 2);
  CALL(NATIVE(cube_text, .forward = cube, .shape = do_nothing), T(x));
  assert_string_equal(message, "cube: the shape callback did not give result 0");
}

static tn_error *negate(tn_invocation *call, void *context) {
  (void)context;
  tn_neg(call->args[0].tensor, .out = call->results[0]);
  return NULL;
}

static void a_failure_of_the_caller_does_not_reach_a_callback(void **state) {
  const tn_op *op = NATIVE("op negate(x: Tensor) -> Tensor", .forward = negate);
  tn_tensor *x = DOUBLES(1, 2);
  tn_mm(x, x);
  tn_tensor *y = CALL(op, T(x));
  assert_failed(state, TN_ERROR_SHAPE, "mm");
  assert_values(y, -1, -2);
}

static void bad_definitions_are_refused(void **state) {
  const char plain[] = "op refused(x: Tensor, n: int = 1) -> Tensor";
  const struct {
    const char *text, *words;
    tn_native native;
  } cases[] = {
      {"op refused(x: Tensor) -> Tensor = x", "has no 'forward'", {.forward = cube}},
      {"op refused(x: Tensor) -> Tensor[]", "a fixed number of tensors", {.forward = cube}},
      {"op refused(x: Tensor) -> Tensor { kernel f(x) }", "C functions", {.forward = cube}},
      {"op refused(n: int) -> Tensor", "needs a shape callback", {.forward = cube}},
      {"op refused(x: mut Tensor) -> x", "no shape callback", {.forward = cube, .shape = cube}},
      {"op refused(x: Tensor) -> Tensor { backward none }",
       "no gradient for the backward callback",
       {.forward = cube, .backward = cube}},
      {"op exp(x: Tensor) -> Tensor", "built-in", {.forward = cube}},
      {"", "defines no operator", {.forward = cube}},
      {plain, "without a backward", {.forward = cube, .saves = "x"}},
      {plain, "saves has 'n'", {.forward = cube, .backward = cube, .saves = "x, n"}}};
  for (size_t i = 0; i < TNI_COUNT_OF(cases); i++) {
    tn_native native = cases[i].native;
    native.field_count = TN_NATIVE_FIELDS;
    assert_null(tn_define_native(cases[i].text, &native, NULL));
    assert_failed(state, TN_ERROR_DEFINITION, cases[i].words);
  }
  assert_null(NATIVE(plain, .shape = cube));
  assert_failed(state, TN_ERROR_ARGUMENT, "forward callback must not be NULL");
  tn_define_native(plain, &(tn_native){99, .forward = cube}, NULL);
  assert_failed(state, TN_ERROR_ARGUMENT, "99 fields");
  assert_null(tn_op_find("refused"));
}

static void note_hook(void *calls) {
  *(int *)calls = *(int *)calls * 10 + 5;
}

static void an_interpreter_is_told_before_a_callback_runs(void **state) {
  (void)state;
  static int calls;
  tn_context context = {TN_CONTEXT_FIELDS, .before_long_work = note_hook, .data = &calls};
  tn_value x = T(DOUBLES(1));
  tn_result result;
  tn_call(NATIVE(cube_text, .forward = cube, .context = &calls), &x, NULL, 1, &context, &result);
  tn_result_release(&result);
  assert_int_equal(calls, 6);
}

static void *train(void *leaf) {
  for (int i = 0; i < 100; i++) {
    tn_result result;
    tn_call(tn_op_find("cube"), (tn_value[]){T(leaf)}, NULL, 1, NULL, &result);
    tn_backward(result.value.tensor);
    tn_result_release(&result);
  }
  return NULL;
}

static void threads_share_an_operator(void **state) {
  (void)state;
  NATIVE(cube_text, .forward = cube, .backward = cube_by_operators);
  tn_tensor *x = LEAF(1);
  pthread_t threads[3];
  for (int i = 0; i < 3; i++)
    assert_int_equal(pthread_create(&threads[i], NULL, train, x), 0);
  for (int i = 0; i < 3; i++)
    pthread_join(threads[i], NULL);
  assert_values(tn_tensor_grad(x), 900);
}

static void each_allocation_may_fail(void **state) {
  const tn_op *joined =
      NATIVE(join_text, .forward = join, .shape = join, .backward = split_gradient);
  tn_tensor *x = LEAF(1, 2);
  int64_t live = tn_live_bytes();
  const tn_op *op = NULL;
  bool refused = true;
  for (int64_t allowed = 0; refused; allowed++) {
    tni_fail_allocations_after(allowed);
    tn_scope *inner = tn_scope_open();
    if (!op)
      op = NATIVE(cube_text, .forward = cube, .backward_kernel = cube_in_memory, .saves = "x");
    tn_tensor *y = CALL(joined, tn_value_of_tensors(TN_TENSORS(x, x)));
    if (y && op) y = CALL(op, T(tn_t(tn_reshape(y, TN_INTS(2, 2)))));
    tn_tensor *grad = y ? tn_keep(tn_grad_of(tn_sum(y), x, true)) : NULL;
    tn_scope_close(inner);
    refused = tni_fail_allocations_after(-1);
    assert_true(refused == (!y || tn_scope_error(*state)));
    if (tn_scope_error(*state)) assert_failed(state, TN_ERROR_MEMORY, "out of memory");
    if (!refused) assert_values(grad, 6, 24);
    tn_release(grad);
    if (refused) assert_int_equal(tn_live_bytes(), live);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCOPED(it_is_called_like_a_built_in_operator),
      SCOPED(a_backward_in_operators_gives_every_order),
      SCOPED(a_backward_in_memory_refuses_a_second_order),
      SCOPED(a_kernel_gets_contiguous_tensors_and_skips_the_meta_device),
      SCOPED(only_what_is_named_is_saved_and_checked),
      SCOPED(shapes_may_be_symbolic_or_depend_on_data),
      SCOPED(lists_and_broadcast_arguments_get_gradients),
      SCOPED(a_mut_argument_is_written_whatever_its_layout),
      SCOPED(a_failing_callback_is_named),
      SCOPED(a_failure_of_the_caller_does_not_reach_a_callback),
      SCOPED(bad_definitions_are_refused),
      SCOPED(an_interpreter_is_told_before_a_callback_runs),
      SCOPED(threads_share_an_operator),
      SCOPED(each_allocation_may_fail),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
