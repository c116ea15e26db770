/* Operators that tenon_add_operators has compiled from the files in module/. */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>

#include "base/memory.h"
#include "cpu/interpreter/interpreter.h"
#include "dispatch/registry.h"
#include "own_ops.h"
#include "rival.h"
#include "support/checks.h"

static double sigmoid(double x) {
  return 1 / (1 + exp(-x));
}

static tn_tensor *call_by_name(const char *name, tn_tensor *x) {
  tn_result result;
  tn_value arg = tn_value_of(x);
  assert_int_equal(tn_call(tn_op_find(name), &arg, NULL, 1, NULL, &result), TN_OK);
  tn_tensor *scoped = tn_detach(result.value.tensor);
  tn_result_release(&result);
  return scoped;
}

static void *first_call(void *value) {
  tn_scope *own = tn_scope_open();
  *(double *)value = tn_item(own_swish(DOUBLES(1)));
  tn_scope_close(own);
  return NULL;
}

static void the_first_calls_may_come_from_several_threads(void **state) {
  (void)state;
  pthread_t threads[4];
  double values[4];
  for (int i = 0; i < 4; i++)
    assert_int_equal(pthread_create(&threads[i], NULL, first_call, &values[i]), 0);
  for (int i = 0; i < 4; i++) {
    assert_int_equal(pthread_join(threads[i], NULL), 0);
    assert_true(fabs(values[i] - sigmoid(1)) < 1e-14);
  }
  assert_null(tn_op_find("swish"));
}

static void a_first_call_without_memory_fails_and_a_later_one_works(void **state) {
  tn_tensor *x = DOUBLES(1);
  for (int64_t count = 0;; count++) {
    tni_fail_allocations_after(count);
    tn_tensor *y = rival_swish(x);
    if (!tni_fail_allocations_after(-1)) {
      assert_true(count > 1);
      assert_values(y, 101);
      return;
    }
    if (tn_tensor_error(y)) assert_failed(state, TN_ERROR_MEMORY, "memory");
  }
}

static void formulas_give_their_closed_forms(void **state) {
  (void)state;
  tn_tensor *x = DOUBLES(3, -4);
  assert_values(own_swish(x), 3 * sigmoid(3), -4 * sigmoid(-4));
  assert_values(own_swish(x, .beta = 0.5), 3 * sigmoid(1.5), -4 * sigmoid(-2));
  assert_values(own_wave(x, DOUBLES(0.5), 1), exp(-1.5) * sin(4), exp(2) * sin(-3));
  assert_values(own_stirling_error(DOUBLES(4)), log(24) - 4 * log(4) + 4);
  assert_values(own_nested(x), 3, exp(-4) - 4 * tanh(log1p(exp(-4))));
  assert_values(own_squares(x), 12.5);
  assert_values(own_soft_peak(x, .dim = TN_INTS(0)), log(exp(3) + exp(-4)));
  assert_values(own_compound(DOUBLES(0.1, 0.2, 1), 0), 0.1, 1.1 * 1.2 - 1, 1.1 * 1.2 * 2 - 1);
  tn_tensor *whole = tn_to(DOUBLES(3, 17), TN_INT64);
  assert_values(own_pack(whole, whole, 10), 33, 177);
  own_polar_parts_results polar = own_polar_parts(DOUBLES(3), DOUBLES(4));
  assert_values(polar.radius, 5);
  assert_values(polar.angle, atan2(4, 3));
}

static void composites_give_every_kind_of_result(void **state) {
  (void)state;
  tn_tensor *x = DOUBLES(1, 2, 3, 6);
  assert_values(own_centred(DOUBLES(1, 3)), 1 - 2 * sigmoid(-1), 1 + 2 * sigmoid(1));
  assert_values(own_centered(DOUBLES(1, 3), .how = "peak"), 1 - 4 * sigmoid(-2), 1);
  assert_values(own_halves(x).data[1], 3, 6);
  assert_values(own_halves_at(x, 1).data[1], 2, 3, 6);
  assert_int_equal(own_doubled_shape(x).data[0], 8);
  assert_int_equal(own_geometry_rank(x).integer, 1);
}

static void functions_write_in_place_and_to_out(void **state) {
  (void)state;
  tn_tensor *x = DOUBLES(2);
  tn_tensor *out = DOUBLES(0);
  own_swish(x, .out = out);
  own_swish_(x, .beta = 0);
  assert_values(out, 2 * sigmoid(2));
  assert_values(x, 1);
}

static void failures_pass_through_and_stop_writes(void **state) {
  tn_tensor *x = DOUBLES(2);
  tn_tensor *failed = own_wave(DOUBLES(1, 2), DOUBLES(1, 2, 3), 0);
  assert_non_null(tn_tensor_error(own_polar_parts(failed, x).angle));
  own_swish_(x);
  assert_failed(state, TN_ERROR_SHAPE, "wave: cannot broadcast");
  assert_values(x, 2);
  tn_tensor *whole = tn_to(x, TN_INT32);
  own_pack(whole, whole, 0);
  assert_failed(state, TN_ERROR_ARITHMETIC, "division by zero");
}

/* Together, in a pair, and alone, which are three different loops. */
static void gradients_give_their_closed_forms(void **state) {
  (void)state;
  double decay = exp(-0.5 * 2);
  for (int tracked = 3; tracked > 0; tracked--) {
    tn_tensor *x = LEAF(2);
    tn_tensor *rate = tracked > 2 ? LEAF(0.5) : DOUBLES(0.5);
    tn_tensor *phase = tracked > 1 ? LEAF(1) : DOUBLES(1);
    tn_backward(tn_sum(own_wave(x, rate, phase)));
    assert_values(tn_tensor_grad(x), decay * (cos(3) - 0.5 * sin(3)));
    if (tracked > 2) assert_values(tn_tensor_grad(rate), -2 * decay * sin(3));
    if (tracked > 1) assert_values(tn_tensor_grad(phase), decay * cos(3));
  }
  tn_tensor *pair = LEAF(3, -4);
  assert_values(tn_grad_of(own_squares(pair), pair, false), 3, -4);
  tn_tensor *x = LEAF(1);
  double s = sigmoid(1);
  assert_values(tn_grad_of(tn_sum(tn_grad_of(tn_sum(own_swish(x)), x, true)), x, false),
                s * (1 - s) * (3 - 2 * s));
}

static void names_and_text_that_mean_something_in_c_stay_text(void **state) {
  (void)state;
  tn_tensor *x = DOUBLES(1);
  assert_values(own_reserved(x, 2, x, x).new_, 5);
  assert_values(own_reserved(x, 2, x, x, .int_ = 0, .errno_ = 0, .NAN_ = 0).delete_,
                28 - 2 - 3 - 4);
  tn_tensor *narrow = tn_to(x, TN_FLOAT32);
  assert_values(own_quoted(narrow), 2);
  assert_values(own_quoted(narrow, .word = "another"), 0);
}

static void libraries_and_definitions_of_one_name_keep_apart(void **state) {
  (void)state;
  tn_tensor *x = DOUBLES(1);
  assert_string_equal(tn_op_name(own_ops_define(NULL)), "quoted");
  assert_values(call_by_name("swish", x), sigmoid(1));
  rival_define(NULL);
  assert_values(call_by_name("swish", x), 101);
  assert_non_null(tn_define("op swish(x: Tensor) -> Tensor = x - 5", NULL));
  assert_values(call_by_name("swish", x), -4);
  assert_values(own_swish(x), sigmoid(1));
  assert_values(rival_swish(x), 101);
  assert_values(call_by_name("centred", DOUBLES(1, 3)), 1 - 2 * sigmoid(-1), 1 + 2 * sigmoid(1));
  own_ops_define(NULL);
  assert_values(call_by_name("swish", x), sigmoid(1));
}

static void every_loop_is_attached(void **state) {
  (void)state;
  assert_int_equal(own_ops_interpreted(), 0);
  assert_int_equal(rival_interpreted(), 0);
  own_ops_define(NULL);
  const tni_case *wave = tn_op_find("wave")->overloads[0].entry->cases;
  assert_non_null(wave->joint->kernel.loops[TNI_C128][0]);
  for (tni_isa isa = 0; isa < TNI_ISA_COUNT; isa++)
    if (tni_isa_supported(isa)) assert_non_null(wave->joint->kernel.loops[TNI_F32][isa]);
  assert_non_null(tn_op_find("compound")->overloads[0].entry->cases->sweeps[TNI_F64][0]);
}

static void define_formulas_at_run_time(void) {
  static char text[1 << 12];
  FILE *file = fopen(FORMULAS, "rb");
  assert_non_null(file);
  size_t length = fread(text, 1, sizeof text, file);
  assert_true(feof(file));
  assert_int_equal(fclose(file), 0);
  assert_non_null(tn_define_source(FORMULAS, text, length, NULL));
  assert_null(tn_op_find("wave")->overloads[0].entry->cases->forward_kernel->loops[TNI_F32][0]);
}

static void check_same_bits(tn_tensor *compiled, tn_tensor *interpreted) {
  assert_null(tn_tensor_error(compiled));
  assert_int_equal(tn_tensor_numel(compiled), tn_tensor_numel(interpreted));
  assert_memory_equal(tn_tensor_data(compiled), tn_tensor_data(interpreted),
                      tn_tensor_numel(compiled) * tn_dtype_size(tn_tensor_dtype(compiled)));
}

#define CHECK_AGAINST(compiled, name, ...)                                                         \
  check_against(compiled, name, (tn_value[]){__VA_ARGS__},                                         \
                sizeof((tn_value[]){__VA_ARGS__}) / sizeof(tn_value))

/* Compares the values, and the gradient of each tracked argument. */
static void check_against(tn_tensor *compiled, const char *name, const tn_value *args,
                          int32_t count) {
  tn_result result;
  assert_int_equal(tn_call(tn_op_find(name), args, NULL, count, NULL, &result), TN_OK);
  check_same_bits(compiled, result.value.tensor);
  tn_tensor *grads[3] = {0};
  for (int pass = 0; pass < 2 && tn_tensor_requires_grad(compiled); pass++) {
    tn_backward(tn_sum(tn_abs(pass ? result.value.tensor : compiled)));
    for (int32_t i = 0; i < count && args[i].tag == TN_TAG_TENSOR; i++) {
      if (pass) check_same_bits(grads[i], tn_tensor_grad(args[i].tensor));
      grads[i] = tn_detach(tn_tensor_grad(args[i].tensor));
      tn_tensor_set_grad(args[i].tensor, NULL, NULL);
    }
  }
  tn_result_release(&result);
}

static tn_tensor *random_leaf(tn_dtype dtype) {
  return tn_requires_grad_(tn_randn(TN_INTS(9, 77), .dtype = dtype), true);
}

static void compare_in(tn_dtype dtype) {
  tn_value x = tn_value_of(random_leaf(dtype));
  tn_value y = tn_value_of(random_leaf(dtype));
  tn_value z = tn_value_of(random_leaf(dtype));
  CHECK_AGAINST(own_wave(x.tensor, y.tensor, z), "wave", x, y, z);
  if (dtype == TN_COMPLEX64) return;
  CHECK_AGAINST(own_swish(x.tensor), "swish", x);
  CHECK_AGAINST(own_nested(x.tensor), "nested", x);
  CHECK_AGAINST(own_stirling_error(x.tensor), "stirling_error", x);
  for (int64_t dim = 0; dim < 2; dim++) {
    tn_value axis = tn_value_of(dim);
    CHECK_AGAINST(own_squares(x.tensor, .dim = TN_INTS(dim)), "squares", x, axis);
    CHECK_AGAINST(own_soft_peak(x.tensor, .dim = TN_INTS(dim)), "soft_peak", x, axis);
    CHECK_AGAINST(own_compound(x.tensor, dim), "compound", x, axis);
    CHECK_AGAINST(own_running_peak(x.tensor, dim), "running_peak", x, axis);
  }
  tn_value line = tn_value_of(tn_detach(tn_flatten(x.tensor)));
  CHECK_AGAINST(own_running_peak(line.tensor, 0), "running_peak", line, tn_value_of(0));
}

static void compiled_loops_give_the_interpreters_bits(void **state) {
  (void)state;
  define_formulas_at_run_time();
  for (tni_isa isa = 0; isa < TNI_ISA_COUNT; isa++) {
    if (!tni_isa_supported(isa)) continue;
    tni_active_isa = isa;
    compare_in(TN_FLOAT32);
    compare_in(TN_FLOAT64);
    compare_in(TN_COMPLEX64);
  }
  tn_value whole = tn_value_of(tn_to(tn_mul(tn_randn(TN_INTS(99)), 50), TN_INT32));
  CHECK_AGAINST(own_pack(whole.tensor, whole.tensor, 7), "pack", whole, whole, tn_value_of(7));
  CHECK_AGAINST(own_compound(whole.tensor, 0), "compound", whole, tn_value_of(0));
}

static bool stale_loop(char *const *data, uint32_t repeated, int64_t count) {
  (void)data, (void)repeated, (void)count;
  fail_msg("a loop with another fingerprint was run");
  return false;
}

/* A module as a later library meets it: its loop is stale, and its name has become built-in. */
static void an_old_module_goes_on_working(void **state) {
  static const char text[] =
      "op sinc(x: Tensor) -> Tensor {\n kind pointwise\n"
      "dtypes float64 -> promote\n forward softsign(x) + 1\n backward none\n}";
  static const tn_module_file file = {"old.ops", text, sizeof text - 1};
  static const tn_module_loop loop = {1, stale_loop, NULL};
  static const tn_module_loops loops = {"baseline", 1, &loop};
  static const tn_module_loops *const sets[] = {&loops};
  static const tn_module_function function = {"shrink",      "sinc", "", false,
                                              TN_TAG_TENSOR, 1,      0,  NULL};
  static tn_module module = {TN_MODULE_FIELDS + 1, NULL, 1, &file, 1, sets, 1, &function};
  tn_tensor *result;
  tn_value args[] = {tn_value_of(DOUBLES(2))};
  tn_module_call(&module, 0, args, NULL, &result);
  assert_non_null(tn_tensor_error(result));
  assert_failed(state, TN_ERROR_ARGUMENT, "the module has 8 fields");

  module.field_count = TN_MODULE_FIELDS;
  tni_active_isa = TNI_BASELINE;
  assert_non_null(tn_define("op softsign(x: Tensor) -> Tensor = x * 100", NULL));
  tn_module_call(&module, 0, args, NULL, &result);
  assert_values(result, 2.0 / 3 + 1);
  assert_int_equal(tn_module_interpreted(&module), 1);
  assert_null(tn_module_define(&module, NULL));
  assert_failed(state, TN_ERROR_DEFINITION, "'sinc' is a built-in operator");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCOPED(the_first_calls_may_come_from_several_threads),
      SCOPED(a_first_call_without_memory_fails_and_a_later_one_works),
      SCOPED(formulas_give_their_closed_forms),
      SCOPED(composites_give_every_kind_of_result),
      SCOPED(functions_write_in_place_and_to_out),
      SCOPED(failures_pass_through_and_stop_writes),
      SCOPED(gradients_give_their_closed_forms),
      SCOPED(names_and_text_that_mean_something_in_c_stay_text),
      SCOPED(libraries_and_definitions_of_one_name_keep_apart),
      SCOPED(every_loop_is_attached),
      SCOPED(compiled_loops_give_the_interpreters_bits),
      SCOPED(an_old_module_goes_on_working),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
