/* Three ranks, each with a share of a batch, against batch_norm on the whole of it. */
#include "dist/job.h"

enum { SAMPLES = 9, CHANNELS = 4 };

static const int64_t SHARES[][3] = {{3, 3, 3}, {1, 6, 2}, {0, 4, 5}, {0, 9, 0}};

typedef struct layer {
  tn_tensor *weight, *bias, *mean, *variance;
} layer;

static layer new_layer(tn_dtype dtype) {
  tn_tensor *ramp = tn_to(DOUBLES(0.5, -1, 2, 1.5), dtype);
  return (layer){leaf_copy(ramp), leaf_copy(tn_neg(ramp)), tn_clone(ramp), tn_abs(ramp)};
}

static tn_tensor *apply_whole(layer l, tn_tensor *input) {
  return tn_batch_norm(input, l.mean, l.variance, .weight = l.weight, .bias = l.bias,
                       .training = true, .momentum = 0.25, .eps = 1e-3);
}

static tn_tensor *apply_shared(layer l, tn_tensor *input) {
  return tn_sync_batch_norm(group, input, l.mean, l.variance, .weight = l.weight, .bias = l.bias,
                            .training = true, .momentum = 0.25, .eps = 1e-3);
}

static void compare(tn_tensor *batch, tn_dtype of_layer, const int64_t *shares, double bound) {
  tn_tensor *upstream = tn_randn_like(batch);
  layer one = new_layer(of_layer);
  tn_tensor *whole = leaf_copy(batch);
  tn_tensor *expected = apply_whole(one, whole);
  tn_backward(tn_sum(tn_mul(expected, upstream)));

  layer many = new_layer(of_layer);
  tn_tensor *own = leaf_copy(own_rows(batch, shares));
  tn_tensor *output = apply_shared(many, own);
  tn_backward(tn_sum(tn_mul(output, own_rows(upstream, shares))));

  assert_close(output, own_rows(expected, shares), bound);
  assert_close(tn_tensor_grad(own), own_rows(tn_tensor_grad(whole), shares), bound);
  assert_close(tn_all_reduce(group, tn_tensor_grad(many.weight), "sum"), tn_tensor_grad(one.weight),
               10 * bound);
  assert_close(tn_all_reduce(group, tn_tensor_grad(many.bias), "sum"), tn_tensor_grad(one.bias),
               10 * bound);
  assert_close(tn_div(many.mean, one.mean), tn_ones_like(one.mean), bound);
  assert_close(many.variance, one.variance, bound);
  assert_same_everywhere(tn_stack(TN_TENSORS(many.mean, many.variance)));
}

static void any_shares_give_what_the_whole_batch_does(void **state) {
  (void)state;
  for (size_t i = 0; i < sizeof SHARES / sizeof *SHARES; i++) {
    tn_tensor *images = tn_randn(TN_INTS(SAMPLES, CHANNELS, 3, 2), .dtype = TN_FLOAT64);
    compare(images, TN_FLOAT64, SHARES[i], 1e-13);
    compare(tn_select(tn_select(images, 3, 0), 2, 0), TN_FLOAT64, SHARES[i], 1e-13);
    compare(tn_to(images, TN_FLOAT32, .memory_format = "channels_last"), TN_FLOAT32, SHARES[i],
            2e-6);
    compare(tn_to(images, TN_FLOAT16), TN_FLOAT32, SHARES[i], 4e-3); /* one step of float16 at 4 */
  }
}

static void a_large_mean_costs_no_digits(void **state) {
  (void)state;
  compare(tn_add(tn_randn(TN_INTS(SAMPLES, CHANNELS, 5)), 1e6), TN_FLOAT32, SHARES[1], 2e-6);
}

static tn_tensor *second_order(tn_tensor *output, tn_tensor *input) {
  tn_tensor *first = tn_grad_of(tn_sum(tn_sin(output)), input, true);
  return tn_grad_of(tn_sum(tn_square(first)), input, false);
}

static void gradients_of_gradients_agree(void **state) {
  (void)state;
  tn_tensor *whole = leaf_copy(tn_randn(TN_INTS(SAMPLES, CHANNELS), .dtype = TN_FLOAT64));
  tn_tensor *expected = second_order(apply_whole(new_layer(TN_FLOAT64), whole), whole);
  for (size_t i = 0; i < sizeof SHARES / sizeof *SHARES; i++) {
    tn_tensor *own = leaf_copy(own_rows(whole, SHARES[i]));
    assert_close(second_order(apply_shared(new_layer(TN_FLOAT64), own), own),
                 own_rows(expected, SHARES[i]), 1e-11);
  }
}

static void the_optional_tensors_may_be_absent_and_axes_named(void **state) {
  (void)state;
  tn_tensor *whole = tn_named(tn_randn(TN_INTS(SAMPLES, CHANNELS, 2)), TN_AXES("n", "c", "w"));
  tn_tensor *output =
      tn_sync_batch_norm(group, own_rows(whole, SHARES[1]), NULL, NULL, .training = true);
  assert_close(output, own_rows(tn_batch_norm(whole, NULL, NULL, .training = true), SHARES[1]),
               1e-6);
  assert_string_equal(tn_tensor_name(output, 1), "c");
}

static void inference_does_not_communicate(void **state) {
  (void)state;
  if (rank != 1) return;
  layer l = new_layer(TN_FLOAT32);
  tn_tensor *input = tn_randn(TN_INTS(2, CHANNELS));
  assert_close(tn_sync_batch_norm(group, input, l.mean, l.variance),
               tn_batch_norm(input, l.mean, l.variance), 0);
}

static void too_few_samples_leave_the_statistics_be(void **state) {
  layer l = new_layer(TN_FLOAT32);
  assert_int_equal(tn_tensor_size(apply_shared(l, tn_ones(TN_INTS(0, CHANNELS))), 1), CHANNELS);
  apply_shared(l, tn_ones(TN_INTS(rank == 1, CHANNELS)));
  assert_failed(state, TN_ERROR_SHAPE, "more than one value for each channel");
  assert_values(l.mean, 0.5, -1, 2, 1.5);
}

static void one_rank_s_mistake_fails_all(void **state) {
  layer l = new_layer(TN_FLOAT32);
  apply_shared(l, tn_ones(TN_INTS(2, rank ? CHANNELS : 5)));
  assert_failed(state, TN_ERROR_SHAPE, "batch_norm");
  tn_sync_batch_norm(group, tn_ones(TN_INTS(2, 3 + rank)), NULL, NULL, .training = true);
  assert_failed(state, TN_ERROR_VALUE, "rank 1 is at sync_batch_norm(4 channels of float32");
  tn_sync_batch_norm(group, l.mean, NULL, NULL, .training = true);
  assert_failed(state, TN_ERROR_SHAPE, "input must have axes of samples and channels");
  tn_sync_batch_norm(group, l.mean, NULL, NULL, .training = true, .out = l.mean);
  assert_failed(state, TN_ERROR_ARGUMENT, "there is no out form");
}

int main(void) {
  start_job();
  const struct CMUnitTest tests[] = {
      IN_GROUP(any_shares_give_what_the_whole_batch_does),
      IN_GROUP(a_large_mean_costs_no_digits),
      IN_GROUP(gradients_of_gradients_agree),
      IN_GROUP(the_optional_tensors_may_be_absent_and_axes_named),
      IN_GROUP(inference_does_not_communicate),
      IN_GROUP(too_few_samples_leave_the_statistics_be),
      IN_GROUP(one_rank_s_mistake_fails_all),
  };
  return end_job(cmocka_run_group_tests(tests, NULL, NULL));
}
