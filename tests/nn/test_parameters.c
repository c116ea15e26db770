/* Collections of parameters, their initialisers, and the clipping of their gradients. */
#include "base/memory.h"
#include "nn/collection.h"

static void names_keep_their_order(void **state) {
  tn_tensor *w = tn_parameters_create(model, "w", TN_INTS(2), .val = 3);
  tn_tensor *count = tn_parameters_add_buffer(model, "count", tn_arange(0, 2));
  tn_tensor *given = DOUBLES(1, 2);
  assert_ptr_equal(tn_parameters_add(model, "layer.bias", given), given);
  assert_values(w, 3, 3);
  assert_int_equal(tn_tensor_dtype(w), TN_FLOAT32);
  assert_true(tn_tensor_requires_grad(w) && tn_tensor_requires_grad(given));
  assert_int_equal(tn_parameters_count(model), 3);
  assert_string_equal(tn_parameters_name(model, 1), "count");
  assert_ptr_equal(tn_parameters_at(model, 1), count);
  assert_true(tn_parameters_is_buffer(model, 1) && !tn_parameters_is_trained(model, 1));
  assert_true(tn_parameters_is_trained(model, 2) && !tn_parameters_is_buffer(model, 2));
  assert_true(!tn_parameters_at(model, 3) && !tn_parameters_name(model, -1));
  assert_ptr_equal(tn_parameters_get(model, "w"), w);
  assert_null(tn_parameters_find(model, "layer.bais"));
  tn_parameters_get(model, "layer.bais");
  assert_failed(state, TN_ERROR_VALUE, "'layer.bais'; did you mean 'layer.bias'?");
}

static void what_cannot_be_a_member_is_refused(void **state) {
  tn_tensor *w = tn_parameters_create(model, "w", TN_INTS(2));
  tn_parameters_create(model, "w", TN_INTS(2));
  assert_failed(state, TN_ERROR_VALUE, "parameters_create: the name 'w' is taken");
  tn_parameters_add(model, "", DOUBLES(1));
  assert_failed(state, TN_ERROR_ARGUMENT, "must not be NULL or empty");
  tn_parameters_add(model, "x", NULL);
  assert_failed(state, TN_ERROR_ARGUMENT, "parameters_add");
  tn_parameters_add(model, "x", tn_exp(w));
  assert_failed(state, TN_ERROR_AUTOGRAD, "'x' must be a leaf, but comes from exp");
  tn_parameters_create(model, "x", TN_INTS(2), .dtype = TN_INT64);
  assert_failed(state, TN_ERROR_DTYPE, "'x' must be floating or complex");
  tn_parameters_create(model, "x", TN_INTS(2), .dtype = (tn_dtype)99);
  assert_failed(state, TN_ERROR_ARGUMENT, "dtype");
  tn_parameters_create(model, "x", TN_INTS(-2));
  assert_failed(state, TN_ERROR_SHAPE, "parameters_create: x: ");
  tn_parameters_add_buffer(model, "x", w);
  assert_failed(state, TN_ERROR_AUTOGRAD, "must not require gradients");
  tn_parameters_freeze(model, "w", NULL);
  tn_parameters_add_buffer(model, "x", w);
  assert_failed(state, TN_ERROR_VALUE, "only one is a buffer");
  (tn_parameters_create)(model, "x", TN_INTS(2), &(tn_parameters_create_options){.std = 1});
  assert_failed(state, TN_ERROR_ARGUMENT, "the options have 0 fields");
  assert_int_equal(tn_parameters_count(model), 1);
}

static void a_null_collection_is_harmless(void **state) {
  tn_parameters_free(NULL);
  tn_parameters_zero_grad(NULL);
  assert_int_equal(tn_parameters_count(NULL), 0);
  assert_true(!tn_parameters_find(NULL, "w") && !tn_parameters_find(model, NULL));
  tn_parameters_create(NULL, "w", TN_INTS(1));
  assert_failed(state, TN_ERROR_ARGUMENT, "the collection must not be NULL");
  tn_clip_grad_norm(NULL, 1);
  assert_failed(state, TN_ERROR_ARGUMENT, "the collection must not be NULL");
  tn_error *error;
  assert_int_equal(tn_parameters_freeze(NULL, "*", &error), TN_ERROR_ARGUMENT);
  tn_error_release(error);
}

/* Five standard errors, of the mean and of the deviation. `bound` is the largest magnitude. */
static void expect_spread(tn_tensor *drawn, double mean, double deviation, double bound) {
  double error = 5 * deviation / sqrt((double)tn_tensor_numel(drawn));
  assert_true(fabs(tn_item(tn_mean(drawn)) - mean) < error);
  assert_true(fabs(tn_item(tn_std(drawn)) - deviation) < error);
  double largest = tn_item(tn_max(tn_abs(drawn)));
  if (isinf(bound))
    assert_true(largest > 3.5 * deviation);
  else
    assert_true(largest <= (float)bound && largest > 0.99 * bound);
}

#define DRAW(name, ...) tn_parameters_create(model, name, TN_INTS(200, 50, 2, 3), __VA_ARGS__)

/* The fans are 300 and 1,200. The moments of truncated normals are SciPy's. */
static void initialisers_have_their_laws(void **state) {
  (void)state;
  double root3 = sqrt(3);
  expect_spread(DRAW("a", "uniform"), 0.5, 0.5 / root3, 1);
  expect_spread(DRAW("b", "uniform", .a = -3, .b = 0), -1.5, 1.5 / root3, 3);
  expect_spread(DRAW("c", "normal"), 0, 1, INFINITY);
  expect_spread(DRAW("d", "normal", .mean = 0.01, .std = 0.02), 0.01, 0.02, INFINITY);
  expect_spread(DRAW("e", "trunc_normal"), 0, 0.879626, 2);
  expect_spread(DRAW("f", "trunc_normal", .mean = 1, .std = 2, .a = 0, .b = 3), 1.413262, 0.831320,
                3);
  expect_spread(DRAW("g", "xavier_uniform"), 0, sqrt(2.0 / 1500), sqrt(6.0 / 1500));
  expect_spread(DRAW("h", "xavier_normal", .gain = 3), 0, 3 * sqrt(2.0 / 1500), INFINITY);
  expect_spread(DRAW("i", "kaiming_normal"), 0, sqrt(2.0 / 300), INFINITY);
  expect_spread(DRAW("j", "kaiming_uniform", .a = sqrt(5)), 0, 1 / sqrt(900), 1 / sqrt(300));
  expect_spread(DRAW("k", "kaiming_normal", .mode = "fan_out", .nonlinearity = "tanh"), 0,
                5 / (3 * sqrt(1200)), INFINITY);
  expect_spread(DRAW("l", "kaiming_normal", .nonlinearity = "relu"), 0, sqrt(2.0 / 300), INFINITY);
  expect_spread(DRAW("m", "kaiming_uniform", .nonlinearity = "linear"), 0, 1 / sqrt(300), 0.1);
  assert_int_equal(
      tn_tensor_numel(tn_parameters_create(model, "n", TN_INTS(3, 0), "kaiming_uniform")), 0);
  assert_string_equal(tn_tensor_device(DRAW("o", "trunc_normal", .device = "meta")), "meta");
}

static void an_initialiser_draws_from_its_generator(void **state) {
  (void)state;
  const char *inits[] = {"uniform", "normal", "trunc_normal", "xavier_normal", "kaiming_uniform"};
  tn_generator *own = tn_generator_new(5);
  for (size_t i = 0; i < TNI_COUNT_OF(inits); i++) {
    tn_manual_seed(7);
    tn_tensor *first = tn_parameters_create(model, inits[i], TN_INTS(2, 3), inits[i]);
    tn_generator_set_state(own, 7, 0);
    tn_tensor *second =
        tn_parameters_create(model, inits[i] + 1, TN_INTS(2, 3), inits[i], .generator = own);
    assert_true(same_bits(first, second));
  }
  tn_generator_free(own);
}

static void an_initialiser_refuses_what_it_would_ignore(void **state) {
  DRAW("w", .std = 0.02);
  assert_failed(state, TN_ERROR_ARGUMENT, "w: the initialiser 'constant' takes no std");
  DRAW("w", "kaiming_normal", .gain = 2);
  assert_failed(state, TN_ERROR_ARGUMENT, "takes no gain");
  DRAW("w", "kaiming_normal", .a = 2, .nonlinearity = "relu");
  assert_failed(state, TN_ERROR_ARGUMENT, "a is the slope of leaky_relu");
  DRAW("w", "kaiming_normal", .mode = "both");
  assert_failed(state, TN_ERROR_VALUE, "mode must be");
  DRAW("w", "kaiming_normal", .nonlinearity = "gelu");
  assert_failed(state, TN_ERROR_VALUE, "got 'gelu'");
  DRAW("w", "xavier_unifrom");
  assert_failed(state, TN_ERROR_VALUE, "did you mean 'xavier_uniform'?");
  DRAW("w", "trunc_normal", .a = 50, .b = 60);
  assert_failed(state, TN_ERROR_VALUE, "too far");
  tn_parameters_create(model, "w", TN_INTS(4), "xavier_normal");
  assert_failed(state, TN_ERROR_SHAPE, "at least two axes");
  assert_int_equal(tn_parameters_count(model), 0);
}

static void patterns_freeze_and_unfreeze(void **state) {
  tn_tensor *first = tn_parameters_add(model, "h.0.mlp.weight", DOUBLES(1));
  tn_tensor *second = tn_parameters_add(model, "h.1.mlp.weight", DOUBLES(2));
  tn_tensor *mean = tn_parameters_add_buffer(model, "h.1.mean", DOUBLES(3));
  tn_backward(tn_mul(first, second));
  tn_parameters_freeze(model, "*", NULL);
  assert_true(!tn_tensor_requires_grad(first) && !tn_tensor_grad(first));
  tn_parameters_add(model, "tied", first);
  tn_parameters_unfreeze(model, "h.[!0].*", NULL);
  assert_true(!tn_tensor_requires_grad(first) && !tn_tensor_requires_grad(mean));
  assert_true(tn_parameters_is_trained(model, 1) && !tn_parameters_is_trained(model, 0));
  tn_parameters_unfreeze(model, "tie?", NULL);
  assert_true(tn_parameters_is_trained(model, 0) && !tn_parameters_is_trained(model, 3));
  tn_parameters_freeze(model, "h.0", NULL);
  assert_failed(state, TN_ERROR_VALUE, "parameters_freeze: no parameter matches 'h.0'");
  tn_parameters_unfreeze(model, "h.1.mean", NULL);
  assert_failed(state, TN_ERROR_VALUE, "names a buffer");
}

static void loading_lists_every_mismatch_and_changes_nothing(void **state) {
  tn_tensor *good = tn_parameters_add(model, "good", DOUBLES(1, 2));
  tn_parameters_add(model, "long", DOUBLES(1, 2));
  tn_parameters_add(model, "real", DOUBLES(1));
  tn_parameters_add_buffer(model, "absent", DOUBLES(1));
  tn_dict_set(values, "good", tn_arange(5, 7), NULL);
  tn_dict_set(values, "long", DOUBLES(1), NULL);
  tn_dict_set(values, "real", tn_to(DOUBLES(1), TN_COMPLEX64), NULL);
  tn_dict_set(values, "stray", DOUBLES(1), NULL);
  tn_parameters_load(model, values, true, NULL);
  assert_failed(state, TN_ERROR_SHAPE,
                "parameters_load: 'long' must be f64[2], got f64[1]; 'real' must be f64[1], got "
                "c64[1]; 'absent' is missing; 'stray' is unexpected");
  tn_parameters_load(model, values, false, NULL);
  assert_failed(state, TN_ERROR_SHAPE, "'long'");
  tn_dict_remove(values, "long");
  tn_dict_set(values, "real", tn_empty(TN_INTS(1), .device = "meta"), NULL);
  tn_parameters_load(model, values, false, NULL);
  assert_failed(state, TN_ERROR_DEVICE, "the value for 'real' is on the meta device");
  assert_values(good, 1, 2);
  tn_dict_remove(values, "real");
  assert_int_equal(tn_parameters_load(model, values, false, NULL), TN_OK);
  assert_values(good, 5, 6);
  assert_true(tn_parameters_is_trained(model, 0) && !tn_tensor_grad_fn(good));
}

static void a_tied_tensor_takes_one_value(void **state) {
  tn_tensor *w = tn_parameters_add(model, "embedding", DOUBLES(1, 2));
  tn_parameters_add(model, "head", w);
  tn_dict_set(values, "head", DOUBLES(3, 4), NULL);
  tn_parameters_load(model, values, true, NULL);
  assert_values(w, 3, 4);
  tn_dict_set(values, "embedding", DOUBLES(3, 5), NULL);
  tn_parameters_load(model, values, true, NULL);
  assert_failed(state, TN_ERROR_VALUE, "'head' is tied to 'embedding', but their values differ");
  tn_dict_set(values, "embedding", DOUBLES(NAN, 7), NULL);
  tn_dict_set(values, "head", DOUBLES(NAN, 7), NULL);
  tn_parameters_load(model, values, true, NULL);
  assert_values(tn_select(w, 0, 1), 7);
}

static void an_exported_dictionary_shares_memory(void **state) {
  (void)state;
  tn_tensor *w = tn_parameters_add(model, "w", DOUBLES(1, 2));
  tn_parameters_add_buffer(model, "count", tn_arange(0, 2));
  tn_dict *exported = tn_parameters_to_dict(model, NULL);
  assert_int_equal(tn_dict_count(exported), 2);
  assert_string_equal(tn_dict_name(exported, 1), "count");
  tn_mul_(tn_dict_find(exported, "w"), 2);
  tn_parameters_load(model, exported, true, NULL);
  tn_dict_free(exported);
  assert_values(w, 2, 4);
}

static void a_failed_scope_changes_nothing_but_gradients(void **state) {
  tn_tensor *w = with_grad("w", DOUBLES(30, 40));
  tn_dict_set(values, "w", DOUBLES(5, 5), NULL);
  tn_matmul(w, DOUBLES(1));
  assert_non_null(tn_tensor_error(tn_parameters_create(model, "late", TN_INTS(1))));
  assert_int_equal(tn_parameters_freeze(model, "*", NULL), TN_ERROR_SHAPE);
  assert_int_equal(tn_parameters_load(model, values, true, NULL), TN_ERROR_SHAPE);
  assert_int_equal(tn_clip_grad_value(model, 1, NULL), TN_ERROR_SHAPE);
  assert_non_null(tn_tensor_error(tn_clip_grad_norm(model, 1)));
  assert_values(tn_tensor_grad(w), 30, 40);
  tn_parameters_zero_grad(model);
  assert_failed(state, TN_ERROR_SHAPE, "matmul");
  assert_true(tn_parameters_count(model) == 1 && tn_tensor_requires_grad(w) && !tn_tensor_grad(w));
  assert_values(w, 0, 0);
}

static void clipping_counts_each_gradient_once(void **state) {
  assert_values(tn_clip_grad_norm(model, 1), 0);
  tn_tensor *a = with_grad("a", DOUBLES(3, -4));
  tn_tensor *b = with_grad("b", DOUBLES(12));
  tn_parameters_add(model, "tied", a);
  tn_parameters_create(model, "unused", TN_INTS(2));
  assert_values(tn_clip_grad_norm(model, INFINITY, .norm_type = 1), 19);
  assert_values(tn_clip_grad_norm(model, 100, .norm_type = INFINITY), 12);
  assert_values(tn_tensor_grad(a), 3, -4);
  assert_values(tn_clip_grad_norm(model, 6.5), 13);
  double factor = 6.5 / (13 + 1e-6);
  assert_values(tn_tensor_grad(a), 3 * factor, -4 * factor);
  tn_clip_grad_value(model, 1.75, NULL);
  assert_values(tn_tensor_grad(a), 3 * factor, -1.75);
  assert_values(tn_tensor_grad(b), 1.75);
  tn_clip_grad_norm(model, -1);
  assert_failed(state, TN_ERROR_VALUE, "max_norm must not be negative");
  tn_clip_grad_value(model, NAN, NULL);
  assert_failed(state, TN_ERROR_VALUE, "clip_value must not be negative");
  with_grad("c", DOUBLES(INFINITY));
  tn_clip_grad_norm(model, 1, .error_if_nonfinite = true);
  assert_failed(state, TN_ERROR_VALUE, "is not finite");
  assert_values(tn_tensor_grad(b), 1.75);
}

static void clipping_does_not_overflow(void **state) {
  (void)state;
  tn_tensor *half = with_grad("half", tn_full(TN_INTS(16), 32768, .dtype = TN_FLOAT16));
  assert_values(tn_clip_grad_norm(model, 1), 131072);
  assert_values(tn_sum(tn_tensor_grad(half)), 4);
  tn_parameters_zero_grad(model);
  with_grad("a", DOUBLES(3e200));
  tn_tensor *b = with_grad("b", DOUBLES(4e200));
  assert_values(tn_clip_grad_norm(model, 1), 5e200);
  assert_values(tn_tensor_grad(b), 0.8);
}

static void each_failed_allocation_is_reported(void **state) {
  tn_dict_set(values, "w", tn_ones(TN_INTS(2, 2)), NULL);
  tn_dict_set(values, "tied", tn_ones(TN_INTS(2, 2)), NULL);
  int64_t live = tn_live_bytes();
  bool refused = true;
  for (int64_t allowed = 0; refused; allowed++) {
    tni_fail_allocations_after(allowed);
    tn_scope *inner = tn_scope_open();
    tn_parameters *all = tn_parameters_new(NULL);
    tn_tensor *w = tn_parameters_create(all, "w", TN_INTS(2, 2), "trunc_normal");
    tn_parameters_add(all, "tied", w);
    tn_parameters_load(all, values, true, NULL);
    tn_backward(tn_sum(tn_exp(w)));
    tn_clip_grad_norm(all, 1);
    tn_clip_grad_value(all, 1, NULL);
    tn_dict_free(tn_parameters_to_dict(all, NULL));
    tn_parameters_free(all);
    tn_scope_close(inner);
    refused = tni_fail_allocations_after(-1);
    if (refused) assert_failed(state, TN_ERROR_MEMORY, "out of memory");
    assert_int_equal(tn_live_bytes(), live);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      WITH_MODEL(names_keep_their_order),
      WITH_MODEL(what_cannot_be_a_member_is_refused),
      WITH_MODEL(a_null_collection_is_harmless),
      WITH_MODEL(initialisers_have_their_laws),
      WITH_MODEL(an_initialiser_draws_from_its_generator),
      WITH_MODEL(an_initialiser_refuses_what_it_would_ignore),
      WITH_MODEL(patterns_freeze_and_unfreeze),
      WITH_MODEL(loading_lists_every_mismatch_and_changes_nothing),
      WITH_MODEL(a_tied_tensor_takes_one_value),
      WITH_MODEL(an_exported_dictionary_shares_memory),
      WITH_MODEL(a_failed_scope_changes_nothing_but_gradients),
      WITH_MODEL(clipping_counts_each_gradient_once),
      WITH_MODEL(clipping_does_not_overflow),
      WITH_MODEL(each_failed_allocation_is_reported),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
