/* Optimisers over a collection. tests/conformance compares the entries with PyTorch at length. */
#include <malloc.h>
#include <stdio.h>

#include "base/memory.h"
#include "nn/collection.h"

#define OPTIONS(...)                                                                               \
  { tn_optimizer_defaults, __VA_ARGS__ }

/* The results are those of torch.optim 2.13 for the same loop. */
static void each_kind_follows_pytorch(void **state) {
  (void)state;
  static const struct {
    const char *kind;
    double result[2];
    tn_optimizer_options options;
  } cases[] = {
      {"sgd", {1.00003909514, -1.99952722857}, OPTIONS()},
      {"SGD",
       {0.543002948894, -0.930079225883},
       OPTIONS(.lr = 0.1, .momentum = 0.8, .dampening = 0.3, .weight_decay = 0.2)},
      {"sgd",
       {0.97712650902, -2.22598513418},
       OPTIONS(.lr = 0.1, .momentum = 0.8, .nesterov = true, .maximize = true)},
      {"adam", {0.998943774817, -1.99612437692}, OPTIONS()},
      {"adam",
       {0.73806157075, -1.53712771495},
       OPTIONS(.lr = 0.1, .beta1 = 0.5, .beta2 = 0.25, .eps = 0.01, .weight_decay = 0.2,
               .amsgrad = true, .maximize = true)},
      {"adamw", {0.998843843577, -1.99592462086}, OPTIONS()},
      {"AdamW",
       {0.975308983486, -1.84623738155},
       OPTIONS(.lr = 0.1, .beta1 = 0, .beta2 = 0.25, .eps = 0, .weight_decay = 0, .amsgrad = true)},
      {"rmsprop", {0.966960792302, -1.86741474118}, OPTIONS()},
      {"rmsprop",
       {0.10254174799, -0.315340082039},
       OPTIONS(.lr = 0.1, .alpha = 0.7, .eps = 0.01, .weight_decay = 0.2, .momentum = 0.5,
               .centered = true, .maximize = true)},
      {"adagrad", {0.998943550177, -1.98808109534}, OPTIONS()},
      {"adagrad",
       {0.949506684577, -1.9125728205},
       OPTIONS(.lr = 0.1, .lr_decay = 0.3, .weight_decay = 0.2, .initial_accumulator_value = 2,
               .eps = 0.01, .maximize = true)},
  };
  for (size_t i = 0; i < TNI_COUNT_OF(cases); i++) {
    tn_parameters *all = tn_parameters_new(NULL);
    tn_tensor *w = tn_parameters_add(all, "w", DOUBLES(1, -2));
    tn_optimizer *optimizer = (tn_optimizer_new)(all, cases[i].kind, &cases[i].options, NULL);
    for (int step = 1; step <= 10; step++) {
      tn_parameters_zero_grad(all);
      tn_backward(tn_div(tn_sum(tn_sin(tn_mul(w, step))), step * step));
      tn_optimizer_step(optimizer, NULL);
    }
    tn_parameters_free(all);
    tn_optimizer_free(optimizer);
    assert_values(w, cases[i].result[0], cases[i].result[1]);
  }
}

static void settings_go_by_pattern(void **state) {
  (void)state;
  tn_tensor *weight = with_grad("fc.weight", DOUBLES(1));
  tn_tensor *bias = with_grad("fc.bias", DOUBLES(1));
  tn_optimizer *sgd =
      tn_optimizer_new(model, "sgd", .lr = 1, .weight_decay = 0.5, .maximize = true);
  tn_optimizer_configure(sgd, "*.bias", .lr = 4, .weight_decay = 0);
  tn_optimizer_configure(sgd, "*.bias", .maximize = false);
  tn_optimizer_step(sgd, NULL);
  tn_optimizer_set_lr_factor(sgd, 8, NULL);
  tn_optimizer_set_lr_factor(sgd, 0.5, NULL);
  tn_optimizer_step(sgd, NULL);
  assert_values(weight, 1.25);
  assert_values(bias, -6);
  assert_true(tn_optimizer_setting(sgd, "fc.bias", "lr") == 4);
  assert_true(isnan(tn_optimizer_setting(sgd, "fc.bias", "eps")));
  tn_optimizer_set_lr(sgd, 2, NULL);
  tn_tensor *late = with_grad("late.bias", DOUBLES(1));
  assert_true(tn_optimizer_setting(sgd, "late.bias", "weight_decay") == 0.5);
  tn_optimizer_step(sgd, NULL);
  assert_values(bias, -7);
  assert_values(late, 1);
  tn_optimizer_free(sgd);
}

static void bad_settings_are_refused_at_once(void **state) {
  with_grad("a", DOUBLES(1));
  with_grad("b", DOUBLES(1));
  assert_null(tn_optimizer_new(model, "lion"));
  assert_failed(state, TN_ERROR_VALUE, "kind must be sgd, adam, adamw, rmsprop or adagrad");
  assert_null(tn_optimizer_new(model, "adam", .momentum = 0));
  assert_failed(state, TN_ERROR_ARGUMENT, "optimizer_new: adam takes no momentum");
  assert_null(tn_optimizer_new(model, "adamw", .beta2 = 1));
  assert_failed(state, TN_ERROR_VALUE, "beta2 must be at least 0 and below 1");
  assert_null(tn_optimizer_new(model, "adagrad", .initial_accumulator_value = -1));
  assert_failed(state, TN_ERROR_VALUE, "initial_accumulator_value must not be negative");
  assert_null(tn_optimizer_new(model, "sgd", .lr = INFINITY));
  assert_failed(state, TN_ERROR_VALUE, "lr must be finite");
  assert_null((tn_optimizer_new)(model, "sgd", &(tn_optimizer_options){.lr = 1}, NULL));
  assert_failed(state, TN_ERROR_ARGUMENT, "the options have 0 fields");

  tn_optimizer *sgd = tn_optimizer_new(model, "sgd");
  tn_optimizer_configure(sgd, "a", .momentum = 0.9);
  tn_optimizer_configure(sgd, "*", .nesterov = true);
  assert_failed(state, TN_ERROR_VALUE, "nesterov needs a momentum");
  assert_true(tn_optimizer_setting(sgd, "a", "nesterov") == 0);
  tn_optimizer_configure(sgd, "*.bias", .lr = 1);
  assert_failed(state, TN_ERROR_VALUE, "no parameter matches '*.bias'");
  tn_optimizer_set_lr(sgd, -1, NULL);
  assert_failed(state, TN_ERROR_VALUE, "lr must be finite and not negative");
  tn_optimizer_set_lr_factor(sgd, NAN, NULL);
  assert_failed(state, TN_ERROR_VALUE, "factor must be finite");
  tn_optimizer_free(sgd);

  tn_optimizer_free(NULL);
  assert_true(tn_optimizer_steps(NULL, "a") == -1 && !tn_optimizer_state(NULL, "a", "sum"));
  tn_optimizer_step(NULL, NULL);
  assert_failed(state, TN_ERROR_ARGUMENT, "the optimiser must not be NULL");
}

/* Adam's first step has the length lr only if it is counted as the first. */
static void each_parameter_counts_its_own_steps(void **state) {
  (void)state;
  tn_tensor *tied = with_grad("embedding", DOUBLES(3));
  tn_parameters_add(model, "head", tied);
  tn_tensor *idle = tn_parameters_add(model, "idle", DOUBLES(0));
  tn_tensor *frozen = with_grad("frozen", DOUBLES(1));
  tn_requires_grad_(frozen, false);
  tn_optimizer *adam = tn_optimizer_new(model, "adam", .lr = 1, .eps = 0);
  tn_optimizer_configure(adam, "head", .lr = 2);
  tn_optimizer_step(adam, NULL);
  assert_values(tied, -2);
  assert_values(tn_optimizer_state(adam, "head", "exp_avg"), 0.3);
  assert_true(!tn_optimizer_state(adam, "idle", "exp_avg") &&
              !tn_optimizer_state(adam, "head", "max_exp_avg_sq"));
  tn_tensor_set_grad(idle, DOUBLES(-5), NULL);
  tn_optimizer_step(adam, NULL);
  assert_values(idle, 1);
  assert_values(frozen, 0);
  assert_int_equal(tn_optimizer_steps(adam, "embedding"), 2);
  assert_int_equal(tn_optimizer_steps(adam, "idle"), 1);
  assert_int_equal(tn_optimizer_steps(adam, "frozen"), 0);
  assert_int_equal(tn_optimizer_steps(adam, "nothing"), -1);
  tn_optimizer_free(adam);
}

static void a_failed_backward_is_not_followed_by_a_step(void **state) {
  tn_tensor *w = with_grad("w", DOUBLES(1, 1));
  tn_optimizer *adam = tn_optimizer_new(model, "adam");
  tn_backward(tn_exp(w));
  assert_int_not_equal(tn_optimizer_step(adam, NULL), TN_OK);
  assert_failed(state, TN_ERROR_AUTOGRAD, "backward");
  assert_values(w, 0, 0);
  assert_int_equal(tn_optimizer_steps(adam, "w"), 0);
  tn_optimizer_free(adam);
}

/* In bfloat16, the mean square would stop at a quarter of this. */
static void a_narrow_parameter_has_float32_state(void **state) {
  (void)state;
  tn_tensor *w = with_grad("w", tn_ones(TN_INTS(1), .dtype = TN_BFLOAT16));
  tn_optimizer *adam = tn_optimizer_new(model, "adam");
  for (int step = 0; step < 2000; step++)
    tn_optimizer_step(adam, NULL);
  assert_true(fabs(tn_item(tn_optimizer_state(adam, "w", "exp_avg_sq")) - (1 - pow(0.999, 2000))) <
              1e-4);
  assert_int_equal(tn_tensor_dtype(w), TN_BFLOAT16);
  assert_true(tn_item(w) < -0.4);
  tn_optimizer_free(adam);
}

static void a_binding_needs_no_scope(void **state) {
  tn_scope_close(*state);
  tn_error *error;
  tn_tensor *w = (tn_parameters_create)(model, "w", TN_INTS(1), NULL);
  tn_tensor *grad = tn_ones(TN_INTS(1));
  tn_tensor_set_grad(w, grad, &error);
  tn_optimizer *optimizer = (tn_optimizer_new)(model, "adagrad", NULL, &error);
  assert_int_equal(tn_optimizer_step(optimizer, &error), TN_OK);
  assert_true(!error && fabs(tn_item(w) + 0.01) < 1e-8);
  assert_int_equal(tn_optimizer_set_lr(optimizer, -1, &error), TN_ERROR_VALUE);
  tn_error_release(error);
  tn_optimizer_free(optimizer);
  tn_release(grad);
  tn_release(w);
  *state = tn_scope_open();
}

/* A first step that failed must still count as the first, which takes the gradient undamped. */
static void a_step_can_be_tried_again_after_each_failed_allocation(void **state) {
  tn_tensor *w = with_grad("w", DOUBLES(1));
  bool refused = true;
  for (int64_t allowed = 0; refused; allowed++) {
    tni_fail_allocations_after(allowed);
    tn_optimizer *sgd = tn_optimizer_new(model, "sgd", .lr = 1, .momentum = 0.5, .dampening = 0.5);
    tn_optimizer_configure(sgd, "w", .lr = 2);
    tn_optimizer_step(sgd, NULL);
    refused = tni_fail_allocations_after(-1);
    if (refused) assert_failed(state, TN_ERROR_MEMORY, "out of memory");
    if (refused && sgd) tn_optimizer_step(sgd, NULL);
    if (sgd) assert_values(tn_optimizer_state(sgd, "w", "momentum_buffer"), 1);
    tn_optimizer_free(sgd);
  }
  assert_true(tn_item(w) < 0);
}

typedef struct usage {
  int64_t live, cached, heap;
} usage;

static usage measure(void) {
  struct mallinfo2 heap = mallinfo2();
  return (usage){tn_live_bytes(), tn_cached_bytes(), (int64_t)(heap.uordblks + heap.hblkhd)};
}

static void memory_is_flat_over_a_thousand_steps(void **state) {
  (void)state;
  enum { WARM_UP = 20, STEPS = 1000, BYTES_FOR_EACH_STEP = 16 /* half the least allocation */ };
  tn_set_num_threads(1);
  tn_tensor *table = tn_parameters_create(model, "table", TN_INTS(100, 64), "normal");
  tn_tensor *w = tn_parameters_create(model, "w", TN_INTS(64, 64), "kaiming_uniform");
  tn_tensor *scale = tn_parameters_create(model, "scale", TN_INTS(64), .val = 1);
  tn_optimizer *adamw = tn_optimizer_new(model, "adamw");
  usage before = {0};
  for (int step = 0; step < WARM_UP + STEPS; step++) {
    if (step == WARM_UP) before = measure();
    tn_scope *inner = tn_scope_open();
    tn_tensor *tokens = tn_randint(0, 100, TN_INTS(32));
    tn_tensor *hidden = tn_nn_dropout(tn_gelu(tn_linear(tn_index_select(table, 0, tokens), w)));
    tn_backward(tn_cross_entropy(tn_linear(tn_mul(hidden, scale), table), tokens));
    tn_clip_grad_norm(model, 1);
    tn_optimizer_step(adamw, NULL);
    tn_parameters_zero_grad(model);
    tn_scope_close(inner);
  }
  usage after = measure();
  print_message("live %lld -> %lld, cached %lld -> %lld, heap %lld -> %lld bytes\n",
                (long long)before.live, (long long)after.live, (long long)before.cached,
                (long long)after.cached, (long long)before.heap, (long long)after.heap);
  assert_int_equal(tn_optimizer_steps(adamw, "w"), WARM_UP + STEPS);
  assert_int_equal(after.live, before.live);
  assert_int_equal(after.cached, before.cached);
  assert_true(after.heap - before.heap < (int64_t)STEPS * BYTES_FOR_EACH_STEP);
  tn_optimizer_free(adamw);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      WITH_MODEL(each_kind_follows_pytorch),
      WITH_MODEL(settings_go_by_pattern),
      WITH_MODEL(bad_settings_are_refused_at_once),
      WITH_MODEL(each_parameter_counts_its_own_steps),
      WITH_MODEL(a_failed_backward_is_not_followed_by_a_step),
      WITH_MODEL(a_narrow_parameter_has_float32_state),
      WITH_MODEL(a_binding_needs_no_scope),
      WITH_MODEL(a_step_can_be_tried_again_after_each_failed_allocation),
      WITH_MODEL(memory_is_flat_over_a_thousand_steps),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
