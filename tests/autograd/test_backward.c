/* Expected gradients are worked out by hand. */
#include <pthread.h>

#include "base/memory.h"
#include "support/checks.h"

static void gradients_accumulate_until_cleared(void **state) {
  (void)state;
  tn_tensor *x = LEAF(1, 2);
  tn_backward(tn_sum(tn_mul(x, x)));
  tn_backward(tn_sum(tn_mul(x, 10)));
  assert_values(tn_tensor_grad(x), 12, 14);
  tn_tensor_set_grad(x, NULL, NULL);
  tn_backward(tn_sum(x));
  assert_values(tn_tensor_grad(x), 1, 1);
}

static void leaves_do_not_share_a_gradient(void **state) {
  (void)state;
  tn_tensor *a = LEAF(1, 2);
  tn_tensor *b = LEAF(3, 4);
  tn_backward(tn_sum(tn_mul(tn_add(a, b), 2)));
  tn_backward(tn_sum(a));
  assert_values(tn_tensor_grad(a), 3, 3);
  assert_values(tn_tensor_grad(b), 2, 2);
}

static void any_order_can_be_taken(void **state) {
  (void)state;
  tn_tensor *x = LEAF(0.5);
  tn_tensor *y = tn_mul(tn_exp(tn_mul(x, 2)), x);
  /* The nth derivative of x exp(2x) is 2^(n-1) (2x + n) exp(2x). */
  for (int order = 1; order <= 5; order++) {
    y = tn_grad_of(y, x, true);
    assert_values(y, ldexp(1 + order, order - 1) * exp(1));
  }
}

static void nothing_is_recorded_without_gradients(void **state) {
  tn_tensor *x = LEAF(1, 2);
  assert_true(tn_set_grad_enabled(false));
  tn_tensor *y = tn_mul(x, x);
  tn_sub_(x, 1);
  assert_false(tn_set_grad_enabled(true));
  assert_false(tn_tensor_requires_grad(y));
  tn_backward(tn_sum(tn_mul(x, tn_detach(x))));
  assert_values(tn_tensor_grad(x), 0, 1);
  tn_backward(tn_sum(y));
  assert_failed(state, TN_ERROR_AUTOGRAD, "does not depend on a tensor that requires");
}

static void an_overwritten_tensor_is_named(void **state) {
  tn_tensor *x = LEAF(1, 2);
  tn_tensor *other = LEAF(5);
  tn_tensor *y = tn_exp(x);
  tn_tensor *loss = tn_add(tn_sum(y), tn_sum(other));
  tn_add_(tn_narrow(y, 0, 0, 1), 1);
  assert_int_equal(tn_backward(loss), TN_ERROR_AUTOGRAD);
  assert_failed(state, TN_ERROR_AUTOGRAD,
                "the gradient of exp: the result f64[2] was saved for the gradient, and has since "
                "been overwritten");
  assert_null(tn_tensor_grad(other));
}

static void only_what_a_gradient_reads_is_saved(void **state) {
  (void)state;
  tn_tensor *x = LEAF(1, 2);
  tn_tensor *h = tn_mul(x, 3);
  tn_tensor *loss = tn_sum(tn_mul(h, DOUBLES(5, 7)));
  tn_zero_(h);
  tn_backward(loss);
  assert_values(tn_tensor_grad(x), 15, 21);
}

static void a_graph_is_used_once_unless_retained(void **state) {
  tn_tensor *x = LEAF(3);
  tn_tensor *loss = tn_mul(x, x);
  tn_differentiate(&loss, 1, &(tn_backward_options){TN_BACKWARD_FIELDS, .retain_graph = true}, NULL,
                   NULL);
  tn_backward(loss);
  assert_values(tn_tensor_grad(x), 12);
  tn_backward(loss);
  assert_failed(state, TN_ERROR_AUTOGRAD, "retain_graph");
}

static void in_place_updates_see_the_old_value(void **state) {
  (void)state;
  tn_tensor *x = LEAF(2, 3);
  tn_tensor *y = tn_clone(x);
  tn_mul_(y, y);
  tn_mul_(y, x);
  tn_tensor *first = tn_grad_of(tn_sum(y), x, true);
  assert_values(first, 12, 27);
  assert_values(tn_grad_of(tn_sum(first), x, false), 12, 18);
}

static void a_write_reaches_the_base_and_its_other_views(void **state) {
  (void)state;
  tn_tensor *x = LEAF(1, 2, 3, 4);
  tn_tensor *w = LEAF(10);
  tn_tensor *base = tn_mul(x, 1);
  tn_tensor *earlier = tn_narrow(base, 0, 1, 3);
  tn_mul_(tn_select(tn_view(base, TN_INTS(2, 2)), 1, 1), w);
  assert_values(earlier, 20, 3, 40);
  tn_backward(tn_sum(earlier));
  assert_values(tn_tensor_grad(x), 0, 10, 1, 10);
  assert_values(tn_tensor_grad(w), 6);
}

static void a_plain_tensor_is_tracked_once_written_to(void **state) {
  (void)state;
  tn_tensor *x = LEAF(2);
  tn_tensor *buffer = tn_zeros(TN_INTS(3), .dtype = TN_FLOAT64);
  tn_tensor *tail = tn_narrow(buffer, 0, 1, 2);
  tn_copy_(tn_narrow(buffer, 0, 0, 2), tn_mul(x, x));
  assert_true(tn_tensor_requires_grad(tail));
  tn_backward(tn_sum(tail));
  assert_values(tn_tensor_grad(x), 4);
}

static void a_constant_written_in_place_cuts_the_gradient(void **state) {
  (void)state;
  tn_tensor *x = LEAF(1, 2);
  tn_tensor *y = tn_mul(x, 3);
  tn_gt_(tn_narrow(y, 0, 0, 1), 0);
  tn_backward(tn_sum(y));
  assert_values(tn_tensor_grad(x), 0, 3);
}

static void unrecordable_writes_are_refused(void **state) {
  tn_tensor *x = LEAF(1, 2);
  tn_add_(x, 1);
  assert_failed(state, TN_ERROR_AUTOGRAD, "add_: cannot write to f64[2], a leaf");
  tn_zero_(tn_narrow(x, 0, 0, 1));
  assert_failed(state, TN_ERROR_AUTOGRAD, "a view of a leaf");
  tn_exp(x, .out = DOUBLES(0, 0));
  assert_failed(state, TN_ERROR_AUTOGRAD, "out cannot be used");
  tn_tensor *y = tn_mul(x, 1);
  tn_set_grad_enabled(false);
  tn_tensor *view = tn_narrow(y, 0, 0, 1);
  tn_set_grad_enabled(true);
  tn_mul_(view, 2);
  assert_failed(state, TN_ERROR_AUTOGRAD, "made with them off");
  assert_values(y, 1, 2);
}

static void a_retained_gradient_follows_its_tensor(void **state) {
  (void)state;
  tn_tensor *h = tn_mul(LEAF(1, 2), 2);
  tn_tensor_retain_grad(h, NULL);
  tn_mul_(h, 5);
  tn_backward(tn_sum(tn_mul(h, 3)));
  assert_values(tn_tensor_grad(h), 3, 3);
}

static void bad_requests_are_refused(void **state) {
  tn_tensor *x = LEAF(1, 2);
  tn_backward(x);
  assert_failed(state, TN_ERROR_AUTOGRAD, "one real number");
  tn_backward(NULL);
  assert_failed(state, TN_ERROR_ARGUMENT, "NULL");
  tn_grad_of(tn_sum(x), LEAF(1), false);
  assert_failed(state, TN_ERROR_AUTOGRAD, "do not depend on input 0");
  tn_requires_grad_(tn_arange(0, 3), true);
  assert_failed(state, TN_ERROR_DTYPE, "i64[3]");
  tn_tensor_set_grad(x, DOUBLES(1), NULL);
  assert_failed(state, TN_ERROR_SHAPE, "grad must be f64[2]");
}

static void gradients_of_an_overlapping_view_add_up(void **state) {
  tn_tensor *x = LEAF(0, 1, 2, 3);
  tn_tensor *pairs = tn_as_strided(x, TN_INTS(3, 2), TN_INTS(1, 1));
  tn_tensor *weighted = tn_sum(tn_mul(pairs, tn_view(DOUBLES(1, 2, 3, 4, 5, 6), TN_INTS(3, 2))));
  tn_backward(tn_add(weighted, tn_sum(tn_as_strided(pairs, TN_INTS(2), TN_INTS(1)))));
  assert_values(tn_tensor_grad(x), 2, 6, 9, 6);
  tn_add_(tn_detach(pairs), 1);
  assert_failed(state, TN_ERROR_VALUE, "several positions are one element");
  tn_tensor *room = tn_zeros(TN_INTS(8));
  tn_add_(tn_as_strided(room, TN_INTS(3, 2), TN_INTS(2, 3)), 1);
  assert_values(room, 1, 0, 1, 1, 1, 1, 0, 1);
}

static void a_leaf_that_changed_its_shape_is_refused(void **state) {
  tn_tensor *x = LEAF(1, 1, 1);
  tn_tensor *loss = tn_sum(tn_mul(x, DOUBLES(1, 2, 3)));
  tn_set_grad_enabled(false);
  tn_unsqueeze_(x, 1);
  tn_backward(loss);
  assert_failed(state, TN_ERROR_AUTOGRAD, "input has changed its shape");
}

static void a_value_clamped_to_a_rounded_bound_keeps_its_gradient(void **state) {
  (void)state;
  tn_tensor *x = tn_requires_grad_(tn_to(DOUBLES(0.1, 0.3), TN_FLOAT16), true);
  tn_tensor *loss = tn_sum(tn_clamp(x, 0.1, 0.3));
  assert_values(tn_grad_of(loss, x, false), 1, 1);
  assert_values(tn_grad_of(loss, x, true), 1, 1);
}

static void a_straight_piece_has_a_second_derivative_of_zero(void **state) {
  (void)state;
  tn_tensor *x = LEAF(-1, 2);
  assert_values(tn_grad_of(tn_sum(tn_grad_of(tn_sum(tn_relu(x)), x, true)), x, false), 0, 0);
}

static void *differentiate_through(void *view) {
  tn_scope *scope = tn_scope_open();
  tn_backward(tn_sum(tn_mul(view, view)));
  tn_scope_close(scope);
  return NULL;
}

static void threads_share_a_view_of_changing_weights(void **state) {
  (void)state;
  enum { ROUNDS = 300, THREADS = 3 };
  tn_tensor *w = LEAF(1, 2);
  tn_tensor *view = tn_narrow(w, 0, 1, 1);
  for (int round = 0; round < ROUNDS; round++) {
    tn_mul_(tn_detach(w), 1);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
      assert_int_equal(pthread_create(&threads[i], NULL, differentiate_through, view), 0);
    for (int i = 0; i < THREADS; i++)
      pthread_join(threads[i], NULL);
  }
  assert_values(tn_tensor_grad(w), 0, 4 * ROUNDS * THREADS);
}

enum { CHAIN = 1000000 };

static tn_tensor *long_chain(tn_tensor *start) {
  tn_tensor *end = tn_keep(start);
  for (int i = 0; i < CHAIN; i++) {
    tn_tensor *next = tn_mul(end, 1 + 1e-6);
    tn_release(end);
    end = next;
  }
  return end;
}

static void *differentiate_and_free_chain(void *start) {
  tn_tensor *end = long_chain(start);
  tn_backward(end);
  tn_release(end);
  return NULL;
}

static void a_million_operations_fit_a_small_stack(void **state) {
  (void)state;
  tn_tensor *x = LEAF(1);
  pthread_attr_t small;
  pthread_t thread;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 512 << 10);
  assert_int_equal(pthread_create(&thread, &small, differentiate_and_free_chain, x), 0);
  pthread_join(thread, NULL);
  pthread_attr_destroy(&small);
  assert_values(tn_tensor_grad(x), pow(1 + 1e-6, CHAIN));
}

static void a_training_step_survives_each_failed_allocation(void **state) {
  tn_tensor *w = tn_requires_grad_(tn_ones(TN_INTS(3, 4)), true);
  tn_tensor *x = tn_ones(TN_INTS(2, 4));
  tn_tensor *labels = tn_arange(0, 2);
  int64_t live = tn_live_bytes();
  bool refused = true;
  for (int64_t allowed = 0; refused; allowed++) {
    tni_fail_allocations_after(allowed);
    tn_scope *scope = tn_scope_open();
    tn_tensor *hidden = tn_gelu(tn_linear(x, w));
    tn_mul_(tn_chunk(hidden, 2).data[0], 2);
    tn_backward(tn_cross_entropy(hidden, labels));
    tn_scope_close(scope);
    refused = tni_fail_allocations_after(-1);
    if (refused) assert_failed(state, TN_ERROR_MEMORY, "out of memory");
    assert_true(refused == (tn_tensor_grad(w) == NULL));
    tn_tensor_set_grad(w, NULL, NULL);
    assert_int_equal(tn_live_bytes(), live);
  }
}

static void a_leaf_can_be_given_other_elements(void **state) {
  (void)state;
  tn_tensor *x = LEAF(1, 2);
  tn_tensor *view = tn_select(x, 0, 0);
  tn_backward(tn_sum(x));
  assert_int_equal(tn_tensor_set_data(x, LEAF(3, 4), NULL), TN_OK);
  tn_backward(tn_sum(tn_mul(x, x)));
  assert_values(tn_tensor_grad(x), 7, 9);
  assert_values(view, 1);
  assert_int_equal(tn_tensor_set_data(x, LEAF(5, 6, 7), NULL), TN_OK);
  assert_null(tn_tensor_grad(x));
  assert_true(tn_tensor_requires_grad(x));
}

static void a_leaf_keeps_its_elements_after_a_failure(void **state) {
  tn_tensor *x = LEAF(1, 2), *other = LEAF(3, 4);
  tn_backward(x);
  assert_int_equal(tn_tensor_set_data(x, other, NULL), TN_ERROR_AUTOGRAD);
  assert_failed(state, TN_ERROR_AUTOGRAD, "must be one real number");
  assert_values(x, 1, 2);
}

static void other_elements_must_suit_a_leaf(void **state) {
  (void)state;
  tn_tensor *x = LEAF(1, 2);
  tn_tensor *const pairs[][2] = {{tn_mul(x, 2), x}, {x, tn_to(x, TN_INT32)}, {x, NULL}};
  const tn_status statuses[] = {TN_ERROR_AUTOGRAD, TN_ERROR_DTYPE, TN_ERROR_ARGUMENT};
  for (int i = 0; i < 3; i++) {
    tn_error *error = NULL;
    assert_int_equal(tn_tensor_set_data(pairs[i][0], pairs[i][1], &error), statuses[i]);
    tn_error_release(error);
  }
  assert_values(x, 1, 2);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCOPED(gradients_accumulate_until_cleared),
      SCOPED(leaves_do_not_share_a_gradient),
      SCOPED(any_order_can_be_taken),
      SCOPED(nothing_is_recorded_without_gradients),
      SCOPED(an_overwritten_tensor_is_named),
      SCOPED(only_what_a_gradient_reads_is_saved),
      SCOPED(a_graph_is_used_once_unless_retained),
      SCOPED(in_place_updates_see_the_old_value),
      SCOPED(a_write_reaches_the_base_and_its_other_views),
      SCOPED(a_plain_tensor_is_tracked_once_written_to),
      SCOPED(a_constant_written_in_place_cuts_the_gradient),
      SCOPED(unrecordable_writes_are_refused),
      SCOPED(a_retained_gradient_follows_its_tensor),
      SCOPED(bad_requests_are_refused),
      SCOPED(gradients_of_an_overlapping_view_add_up),
      SCOPED(a_leaf_that_changed_its_shape_is_refused),
      SCOPED(a_leaf_can_be_given_other_elements),
      SCOPED(a_leaf_keeps_its_elements_after_a_failure),
      SCOPED(other_elements_must_suit_a_leaf),
      SCOPED(a_value_clamped_to_a_rounded_bound_keeps_its_gradient),
      SCOPED(a_straight_piece_has_a_second_derivative_of_zero),
      SCOPED(threads_share_a_view_of_changing_weights),
      SCOPED(a_million_operations_fit_a_small_stack),
      SCOPED(a_training_step_survives_each_failed_allocation),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
