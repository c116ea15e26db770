/* Steps of the graph with a callback as their backward. Gradients are worked out by hand. */
#include "base/memory.h"
#include "support/checks.h"

static int freed;

static void count_freed(void *context) {
  (void)context;
  freed++;
}

/* Records one result, and gives it to the scope. */
static tn_tensor *record(tn_computation computation) {
  computation.field_count = TN_COMPUTATION_FIELDS;
  computation.name = "own";
  computation.deleter = count_freed;
  tn_tensor *output;
  if (tn_record(&computation, &output, NULL) != TN_OK) return NULL;
  tn_tensor *scoped = tn_to(output, tn_tensor_dtype(output));
  tn_release(output);
  return scoped;
}

static tn_error *times_saved(tn_invocation *call, void *context) {
  (void)context;
  tn_give_gradient(call, 0, tn_mul(call->grads[0], tn_saved_tensor(call, 0)));
  return NULL;
}

static tn_tensor *own_exp(tn_tensor *x) {
  tn_tensor *y = tn_exp(tn_detach(x));
  return record((tn_computation){.inputs = TN_TENSORS(x, NULL),
                                 .results = TN_TENSORS(y),
                                 .saved = TN_TENSORS(y),
                                 .backward = times_saved});
}

static void a_saved_result_gives_higher_orders_and_no_cycle(void **state) {
  (void)state;
  tn_tensor *x = LEAF(0.5);
  freed = 0;
  tn_scope *inner = tn_scope_open();
  tn_tensor *y = own_exp(tn_mul(x, 2));
  assert_string_equal(tn_tensor_grad_fn(y), "own");
  for (int order = 1; order <= 3; order++)
    assert_values(y = tn_grad_of(y, x, true), ldexp(exp(1), order));
  assert_int_equal(freed, 0);
  tn_scope_close(inner);
  assert_int_equal(freed, 1);
}

static void the_context_is_freed_at_once_if_nothing_is_recorded(void **state) {
  freed = 0;
  assert_false(tn_tensor_requires_grad(own_exp(DOUBLES(1))));
  tn_tensor *x = LEAF(1);
  tn_computation computation = {.inputs = TN_TENSORS(x),
                                .results = TN_TENSORS(x),
                                .backward = times_saved,
                                .grad_mode = TN_GRAD_OFF};
  assert_false(tn_tensor_requires_grad(record(computation)));
  computation.backward = NULL;
  assert_null(record(computation));
  assert_failed(state, TN_ERROR_ARGUMENT, "record: backward must not be NULL");
  assert_null(own_exp(tn_mm(x, x)));
  assert_failed(state, TN_ERROR_SHAPE, "mm");
  assert_int_equal(freed, 4);
}

static tn_error *recompute(tn_invocation *call, void *weight) {
  tn_tensor *x = tn_requires_grad_(tn_detach(tn_saved_tensor(call, 0)), true);
  tn_set_grad_enabled(true);
  tn_tensor *y = own_exp(tn_mul(x, (tn_tensor *)weight));
  tn_backward_options options = {TN_BACKWARD_FIELDS, .output_grads = {call->grads, 1}};
  tn_differentiate(&y, 1, &options, NULL, NULL);
  tn_give_gradient(call, 0, tn_tensor_grad(x));
  return NULL;
}

static tn_tensor *checkpoint(tn_tensor *x, tn_tensor *weight) {
  bool grad = tn_set_grad_enabled(false);
  tn_tensor *y = tn_exp(tn_mul(x, weight));
  tn_set_grad_enabled(grad);
  return record((tn_computation){.inputs = TN_TENSORS(x),
                                 .results = TN_TENSORS(y),
                                 .saved = TN_TENSORS(x),
                                 .backward = recompute,
                                 .context = weight});
}

static void a_backward_may_start_another(void **state) {
  (void)state;
  tn_tensor *x = LEAF(2);
  tn_tensor *weight = LEAF(0.5);
  tn_backward(tn_mul(checkpoint(x, weight), weight));
  assert_values(tn_tensor_grad(x), exp(1) / 4);
  assert_values(tn_tensor_grad(weight), 2 * exp(1));
}

static tn_error *misbehave(tn_invocation *call, void *how) {
  tn_tensor *grad = call->grads[0];
  switch (*(int *)how) {
  case 0: tn_give_gradient(call, 1, grad); break;
  case 1: tn_give_gradient(call, 0, tn_sum(grad)); break;
  case 2: tn_give_gradient(call, 0, tn_to(grad, TN_COMPLEX128)); break;
  case 3: tn_give_gradients(call, 0, (tn_tensor *[]){grad, grad}, 2); break;
  case 4: tn_give_result(call, 0, grad); break;
  case 5: tn_saved_tensor(call, 0); break;
  default: return tn_error_with_payload(TN_ERROR_VALUE, "thrown", how, count_freed);
  }
  return NULL;
}

static void mistakes_of_a_backward_are_named(void **state) {
  static const struct {
    tn_status status;
    const char *words;
  } expected[] = {{TN_ERROR_INDEX, "of own: a gradient was given for argument 1, but there are 1"},
                  {TN_ERROR_SHAPE, "the gradient f64[] does not fit input 0, which is f64[2]"},
                  {TN_ERROR_DTYPE, "does not fit input 0"},
                  {TN_ERROR_AUTOGRAD, "argument 0 needs 1 gradients, got 2"},
                  {TN_ERROR_CALLBACK, "only a shape or forward callback"},
                  {TN_ERROR_INDEX, "there is no saved tensor 0 among 0"}};
  tn_tensor *x = LEAF(1, 2);
  int how = 0;
  tn_tensor *loss = tn_sum(record((tn_computation){.inputs = TN_TENSORS(x),
                                                   .results = TN_TENSORS(DOUBLES(3, 4)),
                                                   .backward = misbehave,
                                                   .context = &how}));
  for (; how < (int)TNI_COUNT_OF(expected); how++) {
    tn_backward(loss);
    assert_failed(state, expected[how].status, expected[how].words);
  }
  freed = 0;
  tn_backward(loss);
  assert_ptr_equal(tn_error_payload(tn_scope_error(*state), count_freed), &how);
  assert_null(tn_error_payload(tn_scope_error(*state), tni_free));
  assert_int_equal(freed, 0);
  assert_failed(state, TN_ERROR_VALUE, "backward: the gradient of own: thrown");
  assert_int_equal(freed, 1);
  assert_null(tn_tensor_grad(x));
}

static void a_constant_written_in_place_cuts_the_gradient(void **state) {
  (void)state;
  tn_tensor *x = LEAF(1, 2);
  tn_tensor *base = tn_mul(x, 3);
  tn_tensor *part = tn_narrow(base, 0, 0, 1);
  *(double *)tn_tensor_data(part) = 7;
  tn_tensor *output =
      record((tn_computation){.inputs = TN_TENSORS(part),
                              .results = TN_TENSORS(part),
                              .saved = TN_TENSORS(part),
                              .result_flags = (uint8_t[]){TN_RESULT_WRITTEN | TN_RESULT_CONSTANT},
                              .backward = times_saved});
  assert_false(tn_tensor_requires_grad(output));
  assert_values(tn_grad_of(tn_sum(base), x, false), 0, 3);
}

static void each_allocation_may_fail(void **state) {
  tn_tensor *x = LEAF(2);
  tn_tensor *weight = LEAF(0.5);
  int64_t live = tn_live_bytes();
  bool refused = true;
  for (int64_t allowed = 0; refused; allowed++) {
    freed = 0;
    tni_fail_allocations_after(allowed);
    tn_scope *inner = tn_scope_open();
    tn_backward(checkpoint(x, weight));
    tn_scope_close(inner);
    refused = tni_fail_allocations_after(-1);
    if (refused) assert_failed(state, TN_ERROR_MEMORY, "out of memory");
    assert_true(refused == (tn_tensor_grad(x) == NULL));
    assert_in_range(freed, refused ? 1 : 2, 2);
    tn_tensor_set_grad(x, NULL, NULL);
    tn_tensor_set_grad(weight, NULL, NULL);
    assert_int_equal(tn_live_bytes(), live);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCOPED(a_saved_result_gives_higher_orders_and_no_cycle),
      SCOPED(the_context_is_freed_at_once_if_nothing_is_recorded),
      SCOPED(a_backward_may_start_another),
      SCOPED(mistakes_of_a_backward_are_named),
      SCOPED(a_constant_written_in_place_cuts_the_gradient),
      SCOPED(each_allocation_may_fail),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
