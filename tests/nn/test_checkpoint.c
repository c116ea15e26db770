/* Checkpoints: resuming bit for bit, and refusing a file that does not fit. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "nn/collection.h"

#define PATH "run.safetensors"
#define DESCRIPTION "tenon.checkpoint"

typedef struct run {
  tn_parameters *all;
  tn_optimizer *optimizer;
  tn_generator *data;
} run;

/* It has a tied weight, a transposed one, a narrow one, and buffers. */
static run start(const char *kind, const tn_optimizer_options *options, uint64_t seed) {
  tn_manual_seed(seed);
  run r = {tn_parameters_new(NULL), NULL, tn_generator_new(seed + 1)};
  tn_parameters_add(r.all, "head", tn_parameters_create(r.all, "table", TN_INTS(9, 6), "normal"));
  tn_parameters_add(r.all, "w", tn_t(tn_randn(TN_INTS(6, 6))));
  tn_parameters_create(r.all, "bias", TN_INTS(6), "normal", .dtype = TN_BFLOAT16);
  tn_parameters_create(r.all, "scale", TN_INTS(6), "uniform");
  tn_parameters_add_buffer(r.all, "mean", tn_randn(TN_INTS(6)));
  tn_parameters_add_buffer(r.all, "seen", tn_zeros(TN_EMPTY_INTS, .dtype = TN_INT64));
  r.optimizer = (tn_optimizer_new)(r.all, kind, options, NULL);
  return r;
}

static void stop(run r) {
  tn_optimizer_free(r.optimizer);
  tn_parameters_free(r.all);
  tn_generator_free(r.data);
}

/* Settings and freezing change on the way, so a later process can know them only from the file. */
static void train(run r, int64_t from, int64_t to) {
  for (int64_t step = from; step < to; step++) {
    if (step == 1) tn_optimizer_configure(r.optimizer, "w", .lr = 0.1 / 3, .weight_decay = 0.3);
    if (step == 2) tn_optimizer_set_lr_factor(r.optimizer, 0.7, NULL);
    if (step == 3) tn_parameters_freeze(r.all, "scale", NULL);
    if (step == 8) tn_parameters_unfreeze(r.all, "scale", NULL);
    tn_tensor *tokens = tn_randint(0, 9, TN_INTS(16), .generator = r.data);
    tn_tensor *x = tn_index_select(tn_parameters_get(r.all, "table"), 0, tokens);
    x = tn_add(tn_matmul(x, tn_parameters_get(r.all, "w")), tn_parameters_get(r.all, "bias"));
    tn_tensor *mean =
        tn_add_(tn_parameters_get(r.all, "mean"), tn_mean(tn_detach(x)), .alpha = 0.1);
    tn_add_(tn_parameters_get(r.all, "seen"), 16);
    x = tn_nn_dropout(tn_mul(tn_sub(x, mean), tn_parameters_get(r.all, "scale")));
    tn_backward(tn_cross_entropy(tn_linear(x, tn_parameters_get(r.all, "head")), tokens));
    tn_optimizer_step(r.optimizer, NULL);
    tn_parameters_zero_grad(r.all);
  }
}

static bool same_values(run a, run b) {
  bool same = true;
  for (int64_t i = 0; i < tn_parameters_count(a.all); i++)
    same &= same_bits(tn_parameters_at(a.all, i), tn_parameters_at(b.all, i));
  return same;
}

static void save_in_another_process(const char *kind, const tn_optimizer_options *options) {
  pid_t child = fork();
  if (child == 0) {
    run r = start(kind, options, 1);
    train(r, 0, 5);
    _exit(tn_checkpoint_save(r.all, PATH, r.optimizer, .step = 5, .generator = r.data));
  }
  int status;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
}

static void a_run_resumes_bit_for_bit_in_another_process(void **state) {
  (void)state;
  static const struct {
    const char *kind;
    tn_optimizer_options options;
  } cases[] = {{"sgd", {tn_optimizer_defaults, .lr = 0.05, .momentum = 0.9, .dampening = 0.1}},
               {"adam", {tn_optimizer_defaults, .lr = 0.05, .beta2 = 0.5, .amsgrad = true}},
               {"adamw", {tn_optimizer_defaults, .lr = 0.05}},
               {"rmsprop", {tn_optimizer_defaults, .momentum = 0.5, .centered = true}},
               {"adagrad", {tn_optimizer_defaults, .lr = 0.2, .lr_decay = 0.1}}};
  for (size_t i = 0; i < TNI_COUNT_OF(cases); i++) {
    save_in_another_process(cases[i].kind, &cases[i].options);
    run resumed = start(cases[i].kind, NULL, 99);
    int64_t step = tn_checkpoint_load(resumed.all, PATH, resumed.optimizer, resumed.data);
    assert_int_equal(step, 5);
    assert_int_equal(remove(PATH), 0);
    train(resumed, step, 12);
    run whole = start(cases[i].kind, &cases[i].options, 1);
    train(whole, 0, 11);
    assert_false(same_values(resumed, whole));
    train(whole, 11, 12);
    assert_true(same_values(resumed, whole));
    stop(resumed);
    stop(whole);
  }
}

static void the_callers_own_data_comes_back(void **state) {
  tn_parameters_add(model, "w", DOUBLES(1, 2));
  tn_dict_set(values, "w", DOUBLES(7), NULL);
  tn_dict_set_metadata(values, "note", "é \"quoted\"", NULL);
  tn_manual_seed(UINT64_MAX);
  tn_checkpoint_save(model, PATH, .step = INT64_MAX, .extra = values);
  tn_manual_seed(0);
  tn_dict *extra = tn_dict_new(NULL);
  assert_int_equal(tn_checkpoint_load(model, PATH, .extra = extra), INT64_MAX);
  assert_true(tn_dict_count(extra) == 1 && tn_dict_metadata_count(extra) == 1);
  assert_values(tn_dict_find(extra, "w"), 7);
  assert_string_equal(tn_dict_metadata(extra, "note"), "é \"quoted\"");
  tn_dict_free(extra);
  uint64_t seed, position;
  tn_generator_get_state(NULL, &seed, &position);
  assert_true(seed == UINT64_MAX && position == 0);
  tn_dict_set_metadata(values, DESCRIPTION, "", NULL);
  tn_checkpoint_save(model, PATH, .extra = values);
  assert_failed(state, TN_ERROR_VALUE, "must not have the key " DESCRIPTION);
}

static void frozen_values_can_be_left_out(void **state) {
  (void)state;
  tn_tensor *base = tn_parameters_add(model, "base", DOUBLES(1));
  tn_tensor *adapter = with_grad("adapter", DOUBLES(2));
  tn_parameters_freeze(model, "base", NULL);
  tn_checkpoint_save(model, PATH, .skip_frozen = true);
  tn_fill_(base, 5);
  tn_fill_(tn_detach(adapter), 5);
  tn_parameters_unfreeze(model, "*", NULL);
  assert_int_equal(tn_checkpoint_load(model, PATH), 0);
  assert_values(base, 5);
  assert_values(adapter, 0);
  assert_true(!tn_tensor_requires_grad(base) && !tn_tensor_grad(adapter));
}

static void only_a_missing_file_may_be_passed_over(void **state) {
  assert_int_equal(tn_checkpoint_load(model, "nothing", .missing_ok = true), 0);
  assert_int_equal(tn_checkpoint_load(model, "nothing"), -1);
  assert_failed(state, TN_ERROR_FILE, "nothing: ");
  tn_save(values, PATH, NULL);
  assert_int_equal(tn_checkpoint_load(model, PATH, .missing_ok = true), -1);
  assert_failed(state, TN_ERROR_FILE, PATH ": it is not a checkpoint");
}

static void mistakes_in_the_call_are_named(void **state) {
  run r = start("sgd", NULL, 1);
  tn_checkpoint_save(model, PATH, r.optimizer);
  assert_failed(state, TN_ERROR_ARGUMENT, "the optimiser is over another collection");
  tn_checkpoint_save(r.all, PATH, .step = -1);
  assert_failed(state, TN_ERROR_VALUE, "step must not be negative");
  tn_checkpoint_save(r.all, NULL);
  assert_failed(state, TN_ERROR_ARGUMENT, "the path must not be NULL");
  tn_checkpoint_save(r.all, PATH, .step = 3);
  tn_checkpoint_load(r.all, PATH, r.optimizer);
  assert_failed(state, TN_ERROR_FILE, "it was saved without an optimiser");
  tn_checkpoint_load(r.all, PATH, .generator = r.data);
  assert_failed(state, TN_ERROR_FILE, "it was saved without the generator");
  tn_checkpoint_load(NULL, PATH);
  assert_int_not_equal(tn_checkpoint_save(r.all, PATH, .step = 4), TN_OK);
  assert_failed(state, TN_ERROR_ARGUMENT, "the collection must not be NULL");
  assert_int_equal(tn_checkpoint_load(r.all, PATH), 3);
  tn_parameters_add(model, "tenon/w", DOUBLES(1));
  tn_checkpoint_save(model, PATH);
  assert_failed(state, TN_ERROR_VALUE, "got 'tenon/w'");
  tn_parameters_add(r.all, "\xff", DOUBLES(1));
  tn_checkpoint_save(r.all, PATH, r.optimizer);
  assert_failed(state, TN_ERROR_VALUE, "is not UTF-8");
  stop(r);
}

/* Saves a trained run, and returns what the file holds. */
static tn_dict *saved_run(void) {
  run r = start("adam", NULL, 1);
  train(r, 0, 5);
  tn_checkpoint_save(r.all, PATH, r.optimizer, .step = 5);
  stop(r);
  return tn_load(PATH, NULL);
}

static void expect_untouched(run r) {
  uint64_t seed, position;
  tn_generator_get_state(NULL, &seed, &position);
  assert_int_equal(seed, 99);
  run fresh = start("adam", NULL, 99);
  assert_true(same_values(r, fresh));
  assert_true(tn_optimizer_steps(r.optimizer, "table") == 0 && tn_parameters_is_trained(r.all, 4));
  stop(fresh);
}

static void expect_refused(void **state, tn_dict *file, const char *words) {
  tn_save(file, PATH, NULL);
  tn_dict_free(file);
  run r = start("adam", NULL, 99);
  assert_int_equal(tn_checkpoint_load(r.all, PATH, r.optimizer), -1);
  assert_failed(state, TN_ERROR_FILE, words);
  expect_untouched(r);
  stop(r);
}

static void wrong_tensors_change_nothing(void **state) {
  const struct {
    const char *name;
    tn_tensor *tensor; /* NULL to remove it */
    const char *words;
  } cases[] = {
      {"seen", NULL, "'seen' is missing"},
      {"scale", NULL, "'scale' is missing"},
      {"stray", DOUBLES(1), "'stray' is unexpected"},
      {"bias", tn_zeros(TN_INTS(6)), "'bias' must be bf16[6], got f32[6]"},
      {"tenon/generator/default", NULL, "without the generator"},
      {"tenon/generator/default", DOUBLES(1, 2), "must be i64[2], got f64[2]"},
      {"tenon/optimizer/scale/exp_avg_sq", NULL, "scale: exp_avg_sq is missing"},
      {"tenon/optimizer/w/exp_avg", tn_zeros(TN_INTS(6)), "exp_avg must be f32[6,6], got f32[6]"},
      {"tenon/optimizer/w/sum", DOUBLES(1), "belongs to no parameter"},
  };
  for (size_t i = 0; i < TNI_COUNT_OF(cases); i++) {
    tn_dict *file = saved_run();
    if (cases[i].tensor)
      tn_dict_set(file, cases[i].name, cases[i].tensor, NULL);
    else
      assert_true(tn_dict_remove(file, cases[i].name));
    expect_refused(state, file, cases[i].words);
  }
}

static void a_wrong_description_changes_nothing(void **state) {
  static const char *const cases[][3] = {
      {"\"version\":1", "\"version\":2", "it is of version 2, but this library reads up to 1"},
      {"\"version\":1", "\"version\":\"1\"", "no valid version"},
      {"\"version\":1", "version", "its description is damaged"},
      {"\"step\":5", "\"step\":-5", "no valid version, step"},
      {"\"step\":5", "\"step\":5.5", "its description is damaged"},
      {"[\"scale\"]", "[\"mean\"]", "a frozen parameter 'mean'"},
      {"[\"scale\"]", "[1]", "a frozen parameter"},
      {"\"adam\"", "\"sgd\"", "its optimiser is sgd, not adam"},
      {"\"lr_factor\":", "\"lr_factor\":-", "lr_factor is missing or negative"},
      {"\"eps\":", "\"eps\":-", "eps must not be negative"},
      {"\"eps\"", "\"alpha\"", "adam takes no alpha"},
      {"\"amsgrad\":false", "\"amsgrad\":0", "amsgrad has the wrong type"},
      {"\"steps\":3", "\"steps\":-3", "scale: the count of steps"},
      {"\"bias\":{", "\"other\":{", "bias: the count of steps"},
  };
  for (size_t i = 0; i < TNI_COUNT_OF(cases); i++) {
    tn_dict *file = saved_run();
    const char *text = tn_dict_metadata(file, DESCRIPTION);
    const char *at = strstr(text, cases[i][0]);
    assert_non_null(at);
    char changed[2048];
    (void)snprintf(changed, sizeof changed, "%.*s%s%s", (int)(at - text), text, cases[i][1],
                   at + strlen(cases[i][0]));
    tn_dict_set_metadata(file, DESCRIPTION, changed, NULL);
    expect_refused(state, file, cases[i][2]);
  }
}

static void a_failed_allocation_changes_nothing(void **state) {
  tn_dict_free(saved_run());
  run r = start("adam", NULL, 99);
  tn_dict_set(values, "x", DOUBLES(1), NULL);
  bool refused = true;
  for (int64_t allowed = 0; refused; allowed++) {
    tni_fail_allocations_after(allowed);
    tn_checkpoint_load(r.all, PATH, r.optimizer, .extra = values);
    refused = tni_fail_allocations_after(-1);
    if (refused) assert_failed(state, TN_ERROR_MEMORY, "out of memory");
    if (refused) expect_untouched(r);
  }
  refused = true;
  for (int64_t allowed = 0; refused; allowed++) {
    tni_fail_allocations_after(allowed);
    tn_checkpoint_save(r.all, PATH, r.optimizer, .step = 6, .extra = values);
    refused = tni_fail_allocations_after(-1);
    if (refused) assert_failed(state, TN_ERROR_MEMORY, "out of memory");
    assert_int_equal(tn_checkpoint_load(r.all, PATH, r.optimizer), refused ? 5 : 6);
  }
  stop(r);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      WITH_MODEL(a_run_resumes_bit_for_bit_in_another_process),
      WITH_MODEL(the_callers_own_data_comes_back),
      WITH_MODEL(frozen_values_can_be_left_out),
      WITH_MODEL(only_a_missing_file_may_be_passed_over),
      WITH_MODEL(mistakes_in_the_call_are_named),
      WITH_MODEL(wrong_tensors_change_nothing),
      WITH_MODEL(a_wrong_description_changes_nothing),
      WITH_MODEL(a_failed_allocation_changes_nothing),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
