/* Hooks on gradients. */
#include "base/memory.h"
#include "support/checks.h"

typedef struct watcher {
  double factor; /* by which the gradient is multiplied, unless it is zero */
  double seen;   /* the sum of the last gradient */
  int runs, deletions;
  int ran_at;
  tn_hook *handle;
} watcher;

static int ticks;

static tn_error *watch(tn_invocation *call, void *context) {
  watcher *watching = context;
  watching->runs++;
  watching->ran_at = ++ticks;
  watching->seen = tn_item(tn_sum(call->grads[0]));
  if (watching->factor != 0) tn_give_gradient(call, 0, tn_mul(call->grads[0], watching->factor));
  return NULL;
}

static void count_deletion(void *context) {
  ((watcher *)context)->deletions++;
}

static tn_status add(tn_tensor *tensor, tn_callback *callback, watcher *watching) {
  tn_hook_options options = {TN_HOOK_FIELDS, callback, watching, .deleter = count_deletion};
  return tn_tensor_add_hook(tensor, &options, &watching->handle, NULL);
}

static void a_hook_sees_the_whole_gradient_of_one_pass(void **state) {
  (void)state;
  watcher leaf = {0};
  tn_tensor *x = LEAF(1, 2);
  add(x, watch, &leaf);
  for (int pass = 1; pass <= 2; pass++) {
    tn_backward(tn_sum(tn_add(tn_mul(x, x), tn_mul(x, 3))));
    assert_int_equal(leaf.runs, pass);
    assert_true(leaf.seen == 5 + 7);
  }
  assert_values(tn_tensor_grad(x), 10, 14);
  tn_hook_remove(leaf.handle);
  assert_int_equal(leaf.deletions, 1);
  tn_backward(tn_sum(x));
  assert_int_equal(leaf.runs, 2);
}

static void hooks_replace_gradients_in_turn(void **state) {
  (void)state;
  watcher first = {.factor = 2};
  watcher second = {.factor = 5};
  tn_tensor *x = LEAF(1, 2);
  tn_tensor *square = tn_mul(x, x);
  tn_tensor_retain_grad(square, NULL);
  add(square, watch, &first);
  add(square, watch, &second);
  tn_tensor *slope = tn_grad_of(tn_sum(square), x, true);
  assert_true(first.seen == 2 && second.seen == 4);
  assert_values(slope, 20, 40);
  tn_hook_remove(first.handle);
  tn_backward(tn_sum(square));
  assert_values(tn_tensor_grad(square), 5, 5);
  assert_values(tn_tensor_grad(x), 10, 20);
  tn_hook_remove(second.handle);
}

static void the_hook_of_a_leaf_runs_before_earlier_layers(void **state) {
  (void)state;
  watcher early = {0};
  watcher middle = {0};
  watcher late = {0};
  tn_tensor *first = LEAF(2);
  tn_tensor *second = LEAF(3);
  tn_tensor *hidden = tn_exp(first);
  tn_tensor *loss = tn_mul(tn_sin(hidden), second);
  add(first, watch, &early);
  add(hidden, watch, &middle);
  add(second, watch, &late);
  tn_backward(loss);
  assert_true(late.ran_at < middle.ran_at && middle.ran_at < early.ran_at);
  tn_backward(second);
  assert_int_equal(late.runs, 2);
  tn_hook_remove(early.handle);
  tn_hook_remove(middle.handle);
  tn_hook_remove(late.handle);
}

static tn_error *remove_itself(tn_invocation *call, void *context) {
  watcher *watching = context;
  tn_hook_remove(watching->handle);
  assert_int_equal(watching->deletions, 0);
  return watch(call, context);
}

static void hooks_and_tensors_go_in_any_order(void **state) {
  (void)state;
  watcher once = {0};
  watcher outliving = {0};
  watcher let_go = {0};
  tn_scope *inner = tn_scope_open();
  tn_tensor *x = LEAF(1);
  add(x, remove_itself, &once);
  add(x, watch, &outliving);
  add(x, watch, &let_go);
  tn_hook_release(let_go.handle);
  tn_backward(x);
  tn_backward(x);
  assert_true(once.runs == 1 && once.deletions == 1 && outliving.runs == 2 && let_go.runs == 2);
  tn_scope_close(inner);
  assert_true(let_go.deletions == 1 && outliving.deletions == 0);
  tn_hook_remove(outliving.handle);
  assert_int_equal(outliving.deletions, 1);
}

static tn_error *give_a_sum(tn_invocation *call, void *context) {
  (void)context;
  tn_give_gradient(call, 0, tn_sum(call->grads[0]));
  return NULL;
}

static void mistakes_are_named_and_change_no_grad(void **state) {
  watcher watching = {0};
  assert_int_equal(add(DOUBLES(1), watch, &watching), TN_ERROR_AUTOGRAD);
  assert_failed(state, TN_ERROR_AUTOGRAD, "add_hook: f64[1] does not require a gradient");
  assert_true(watching.deletions == 1 && !watching.handle);
  tn_tensor *x = LEAF(1, 2);
  tn_tensor *y = LEAF(3, 4);
  add(x, NULL, &watching);
  assert_failed(state, TN_ERROR_ARGUMENT, "callback must not be NULL");
  add(x, give_a_sum, &watching);
  tn_backward(tn_sum(tn_mul(tn_exp(x), y)));
  assert_failed(state, TN_ERROR_SHAPE, "a hook: the gradient is f64[2] on cpu, but it gave f64[]");
  assert_true(!tn_tensor_grad(x) && !tn_tensor_grad(y));
  tn_hook_remove(watching.handle);
}

static void each_allocation_may_fail(void **state) {
  for (int64_t allowed = 0;; allowed++) {
    watcher watching = {.factor = 2};
    tn_tensor *x = LEAF(1, 2);
    tni_fail_allocations_after(allowed);
    add(x, watch, &watching);
    tn_backward(tn_sum(x));
    bool failed = tni_fail_allocations_after(-1);
    tn_hook_remove(watching.handle);
    assert_int_equal(watching.deletions, 1);
    if (!failed) {
      assert_values(tn_tensor_grad(x), 2, 2);
      return;
    }
    assert_failed(state, TN_ERROR_MEMORY, "memory");
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCOPED(a_hook_sees_the_whole_gradient_of_one_pass),
      SCOPED(hooks_replace_gradients_in_turn),
      SCOPED(the_hook_of_a_leaf_runs_before_earlier_layers),
      SCOPED(hooks_and_tensors_go_in_any_order),
      SCOPED(mistakes_are_named_and_change_no_grad),
      SCOPED(each_allocation_may_fail),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
