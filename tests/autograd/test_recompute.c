/* Recomputation, against the same model without it. */
#include "base/memory.h"
#include "support/checks.h"

typedef struct block {
  tn_tensor *weight;
  int runs;
  bool recomputes;
} block;

static tn_tensor *apply(tn_segment *segment, tn_tensor *x, block *layer) {
  return layer->recomputes ? tn_recompute(segment, TN_TENSORS(x), layer)
                           : segment(TN_TENSORS(x), layer);
}

static tn_tensor *residual(tn_tensors inputs, void *context) {
  block *layer = context;
  layer->runs++;
  tn_tensor *hidden = tn_tanh(tn_gelu(tn_linear(inputs.data[0], layer->weight)));
  return tn_add(inputs.data[0], tn_nn_dropout(tn_sin(hidden), .p = 0.25));
}

static tn_tensor *four_residuals(tn_tensors inputs, void *context) {
  tn_tensor *x = inputs.data[0];
  for (int i = 0; i < 4; i++)
    x = apply(residual, x, context);
  return x;
}

static tn_tensor *new_leaf(int64_t rows, int64_t columns) {
  return tn_requires_grad_(tn_randn(TN_INTS(rows, columns)), true);
}

/* Only the loss, and what its graph holds, outlive this. */
static tn_tensor *loss_of(tn_segment *segment, tn_tensor *x, block *layer, int depth) {
  tn_manual_seed(5);
  tn_scope *inner = tn_scope_open();
  for (int i = 0; i < depth; i++)
    x = apply(segment, x, layer);
  tn_tensor *loss = tn_keep(tn_mean(x));
  tn_scope_close(inner);
  tn_tensor *scoped = tn_mul(loss, 1);
  tn_release(loss);
  return scoped;
}

static void gradients_of_every_order_keep_their_bits(void **state) {
  (void)state;
  tn_tensor *x = new_leaf(5, 8);
  block layer = {.weight = new_leaf(8, 8)};
  for (int nested = 0; nested < 2; nested++) {
    tn_tensor *found[2][4];
    for (int i = 0; i < 2; i++) {
      layer.recomputes = i;
      tn_tensor *loss = loss_of(nested ? four_residuals : residual, x, &layer, 3);
      found[i][0] = tn_grad_of(loss, layer.weight, false);
      found[i][1] = tn_grad_of(loss, x, true);
      found[i][2] = tn_grad_of(tn_sum(tn_square(found[i][1])), layer.weight, false);
      found[i][3] = tn_rand(TN_INTS(4)); /* no generator moved */
    }
    for (int i = 0; i < 4; i++)
      assert_true(tn_equal(found[0][i], found[1][i]).integer);
  }
}

static void only_the_inputs_are_kept(void **state) {
  (void)state;
  enum { ROWS = 256, WIDTH = 16, BYTES = ROWS * WIDTH * 4, DEPTH = 8 };
  tn_tensor *x = new_leaf(ROWS, WIDTH);
  block layer = {.weight = new_leaf(WIDTH, WIDTH), .recomputes = true};
  int64_t before = tn_device_reset_peak("cpu");
  tn_tensor *loss = loss_of(residual, x, &layer, DEPTH);
  assert_int_equal((tn_live_bytes() - before) / BYTES, DEPTH - 1);
  assert_int_equal(layer.runs, DEPTH);
  tn_device_reset_peak("cpu");
  tn_grad_of(loss, layer.weight, false);
  assert_in_range((tn_device_peak_bytes("cpu") - before) / BYTES, DEPTH, DEPTH + 10);
  assert_int_equal((tn_live_bytes() - before) / BYTES, DEPTH - 1);
  tn_backward(loss);
  assert_int_equal(layer.runs, 3 * DEPTH);
  assert_int_equal((tn_live_bytes() - before) / BYTES, 1); /* the gradient of x */

  before = tn_live_bytes();
  loss_of(four_residuals, x, &layer, 2);
  assert_int_equal((tn_live_bytes() - before) / BYTES, 1);
}

static tn_tensor *fickle(tn_tensors inputs, void *context) {
  return ++((block *)context)->runs == 1 ? tn_exp(inputs.data[0]) : tn_sin(inputs.data[0]);
}

static tn_tensor *shifted_sine(tn_tensors inputs, void *context) {
  return tn_sin(tn_add(inputs.data[0], ((block *)context)->weight));
}

static tn_tensor *nothing(tn_tensors inputs, void *context) {
  (void)inputs;
  (void)context;
  return NULL;
}

static void what_would_give_a_wrong_gradient_is_refused(void **state) {
  tn_tensor *x = LEAF(1, 2);
  block layer = {.weight = LEAF(3, 4)};
  tn_backward(tn_sum(tn_recompute(fickle, TN_TENSORS(x), &layer)));
  assert_failed(state, TN_ERROR_AUTOGRAD, "recompute: the segment did not make the same calls");

  tn_tensor *input = tn_mul(x, 2);
  tn_tensor *loss = tn_sum(tn_recompute(shifted_sine, TN_TENSORS(input), &layer));
  tn_add_(input, 1);
  tn_backward(loss);
  assert_failed(state, TN_ERROR_AUTOGRAD, "recompute: the input f64[2] was saved for the gradient");

  loss = tn_sum(tn_recompute(shifted_sine, TN_TENSORS(x), &layer));
  tn_add_(tn_detach(layer.weight), 1);
  tn_backward(loss);
  assert_failed(state, TN_ERROR_AUTOGRAD, "a leaf that the segment uses has been overwritten");
  assert_null(tn_tensor_grad(x));

  loss = tn_sum(tn_recompute(shifted_sine, TN_TENSORS(x), &layer));
  tn_backward(loss);
  tn_backward(loss);
  assert_failed(state, TN_ERROR_AUTOGRAD, "freed by an earlier backward pass");

  tn_recompute(nothing, TN_TENSORS(x), NULL);
  assert_failed(state, TN_ERROR_ARGUMENT, "the segment's result must be a tensor");
  tn_recompute(NULL, TN_TENSORS(x), NULL);
  assert_failed(state, TN_ERROR_ARGUMENT, "segment must not be NULL");
  tn_recompute(shifted_sine, TN_TENSORS(DOUBLES(1, 2, 3)), &layer);
  assert_failed(state, TN_ERROR_SHAPE, "add");
}

static void without_gradients_a_segment_just_runs(void **state) {
  (void)state;
  block layer = {.weight = LEAF(3)};
  tn_tensor *x = LEAF(1);
  tn_set_grad_enabled(false);
  tn_tensor *y = tn_recompute(shifted_sine, TN_TENSORS(x), &layer);
  assert_false(tn_tensor_requires_grad(y));
  assert_values(y, sin(4));
}

static void each_allocation_may_fail(void **state) {
  tn_tensor *x = new_leaf(2, 3);
  block layer = {.weight = new_leaf(3, 3)};
  tn_tensor *expected = tn_grad_of(loss_of(four_residuals, x, &layer, 1), x, false);
  layer.recomputes = true;
  for (int64_t allowed = 0;; allowed++) {
    tni_fail_allocations_after(allowed);
    tn_tensor *found = tn_grad_of(loss_of(four_residuals, x, &layer, 1), x, false);
    if (!tni_fail_allocations_after(-1)) {
      assert_true(tn_equal(found, expected).integer);
      return;
    }
    assert_failed(state, TN_ERROR_MEMORY, "memory");
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCOPED(gradients_of_every_order_keep_their_bits),
      SCOPED(only_the_inputs_are_kept),
      SCOPED(what_would_give_a_wrong_gradient_is_refused),
      SCOPED(without_gradients_a_segment_just_runs),
      SCOPED(each_allocation_may_fail),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
