/* The interpreter against the compiled loops, on the formulas of the built-in table. */
#include <string.h>

#include "support/fixture.h"

#include "base/memory.h"
#include "cpu/cast.h"
#include "cpu/interpreter/interpreter.h"
#include "dispatch/registry.h"
#include "emit/parts.h"

/* Over a block of float32, and not a whole number of them. */
enum { COUNT = 288, ROOM = COUNT * 16 };

typedef struct pair {
  const tni_entry *compiled, *interpreted;
} pair;

static tni_compiler table;
static tni_list pairs;

static _Alignas(64) char inputs[TNI_MAX_OPERANDS][ROOM], rounds[TNI_MAX_OPERANDS][ROOM];
static _Alignas(64) char expected[TNI_MAX_RESULTS][ROOM], actual[TNI_MAX_RESULTS][ROOM];

static void lower_table(tni_compiler *compiler, void *context) {
  (void)context;
  tni_list entries = {0};
  for (int32_t i = 0; i < tn_op_count(); i++)
    for (int32_t at = 0; at < tn_op_at(i)->overload_count; at++)
      tni_gather_parts(compiler, tn_op_at(i)->overloads[at].entry, &entries);
  for (int32_t i = 0; i < entries.count; i++) {
    tni_declaration *declaration = tni_lower_again(compiler, entries.items[i]);
    assert_null(tni_prepare_entry(&compiler->arena, declaration));
    for (int32_t at = 0; at < declaration->entry.case_count; at++)
      ((tni_case *)declaration->entry.cases)[at].sweeps = NULL;
    pair *both = tni_make(compiler, 1, sizeof *both);
    *both = (pair){entries.items[i], &declaration->entry};
    tni_append(compiler, &pairs, both);
  }
}

static int set_up(void **state) {
  (void)state;
  return tni_compile(&table, NULL, 0, lower_table, NULL) != NULL;
}

static int tear_down(void **state) {
  (void)state;
  tni_arena_free(&table.arena);
  return 0;
}

static double number_at(int64_t i, int32_t seed, bool with_edges) {
  static const double edges[] = {0.0, -0.0, 1, -1, INFINITY, -INFINITY, NAN, 1e-40, 90, -104, 2};
  if (with_edges && i % 5 == 4) return edges[(i / 5 + seed * (i / 55 + 1)) % 11];
  return 6.5 * sin(1.37 * (double)i + seed) * ((i + seed) % 3 ? 1 : 0.1);
}

static void fill(char *array, tn_dtype dtype, int32_t seed, bool with_edges, bool repeated) {
  for (int64_t at = 0; at < COUNT; at++) {
    int64_t i = repeated ? 0 : at;
    double x = number_at(i, seed, with_edges && tni_is_inexact(dtype));
    if (dtype == TN_BOOL) ((uint8_t *)array)[at] = x > 0;
    if (dtype == TN_INT32) ((int32_t *)array)[at] = i % 7 == 6 ? INT32_MIN : (int32_t)(3 * x);
    if (dtype == TN_INT64) ((int64_t *)array)[at] = i % 7 == 6 ? INT64_MIN : (int64_t)(3 * x);
    if (dtype == TN_FLOAT32) ((float *)array)[at] = (float)x;
    if (dtype == TN_FLOAT64) ((double *)array)[at] = x;
    if (dtype != TN_COMPLEX128) continue;
    ((double *)array)[2 * at] = x;
    ((double *)array)[2 * at + 1] = number_at(i + 2 * (i / 10 % 2), seed + 3, with_edges);
  }
}

/* A repeated operand has one round, and what follows it must not be read. */
static char *operand_of(const tni_kernel *kernel, tni_compute type, int32_t index, bool repeated) {
  const tni_expr *expr = kernel->operands[index];
  tn_dtype dtype = kernel->masks >> index & 1 ? TN_BOOL : tni_compute_dtype(type);
  char *array = repeated ? rounds[index] : inputs[index];
  fill(array, dtype, expr->kind * 8 + expr->slot, true, repeated);
  int64_t used = tni_lanes(type) * tni_element_bytes(dtype);
  if (repeated) memset(array + used, 0x5a, (size_t)(ROOM - used));
  return array;
}

/* Besides the numbers, it repeats the tensors whose slots are in `slots`. */
static uint32_t fill_operands(char **data, const tni_kernel *kernel, tni_compute type,
                              uint32_t slots) {
  uint32_t repeated = 0;
  for (int32_t i = 0; i < kernel->operand_count; i++) {
    const tni_expr *expr = kernel->operands[i];
    if (!(expr->types & TNI_TYPE_TENSOR) || slots >> expr->slot % 32 & 1) repeated |= 1u << i;
    data[i] = operand_of(kernel, type, i, repeated >> i & 1);
  }
  return repeated;
}

static void settle_nans(char *array, tn_dtype dtype) {
  for (size_t i = 0; dtype == TN_FLOAT32 && i < ROOM / sizeof(float); i++)
    if (isnan(((float *)array)[i])) ((float *)array)[i] = NAN;
  for (size_t i = 0; dtype > TN_FLOAT32 && i < ROOM / sizeof(double); i++)
    if (isnan(((double *)array)[i])) ((double *)array)[i] = NAN;
}

static void assert_same(const pair *both, tn_dtype dtype, int32_t output) {
  settle_nans(expected[output], dtype);
  settle_nans(actual[output], dtype);
  for (int64_t at = 0; at < ROOM; at++)
    if (expected[output][at] != actual[output][at])
      fail_msg("%s differs on %s with %s, in element %d of output %d", both->compiled->name,
               tn_dtype_name(dtype), tni_isa_name(tni_active_isa),
               (int)(at / tni_element_bytes(dtype)), output);
}

static bool run(const tni_kernel *kernel, tni_compute type, uint32_t slots, char (*outputs)[ROOM],
                uint32_t skipped) {
  char *data[TNI_MAX_RESULTS + TNI_MAX_OPERANDS];
  int32_t count = 0;
  for (int32_t i = 0; i < kernel->output_count; i++)
    if (!(skipped >> i & 1)) data[count++] = memset(outputs[i], 0, ROOM);
  uint32_t repeated = fill_operands(data + count, kernel, type, slots);
  tni_runner runner = tni_runner_of(kernel, type);
  runner.skipped = skipped;
  return tni_run_loop(&runner, data, repeated, COUNT);
}

static int compare_kernels(const pair *both, const tni_kernel *compiled,
                           const tni_kernel *interpreted, tni_compute type, uint8_t rule) {
  if (!compiled || !compiled->loops[type][0]) return 0;
  assert_null(interpreted->loops[type][0]);
  for (uint32_t slots = 0; slots < (compiled->operand_count > 1 ? 3 : 1); slots++) {
    assert_int_equal(run(interpreted, type, slots, actual, 0),
                     run(compiled, type, slots, expected, 0));
    for (int32_t i = 0; i < compiled->output_count; i++)
      assert_same(both, tni_result_dtype(rule, tni_compute_dtype(type)), i);
  }
  return 1;
}

/* Returns how many things it compared. */
typedef int comparison(const pair *both, const tni_case *compiled, const tni_case *interpreted,
                       tni_compute type);

static int compare_table(comparison *compare) {
  int compared = 0;
  for (int isa = 0; isa < TNI_ISA_COUNT; isa++) {
    if (!tni_isa_supported((tni_isa)isa)) continue;
    tni_active_isa = (tni_isa)isa;
    for (int32_t i = 0; i < pairs.count; i++) {
      const pair *both = pairs.items[i];
      for (int32_t at = 0; at < both->compiled->case_count; at++)
        for (tni_compute type = 0; type < TNI_COMPUTE_COUNT; type++)
          compared +=
              compare(both, &both->compiled->cases[at], &both->interpreted->cases[at], type);
    }
  }
  return compared;
}

static int compare_loops(const pair *both, const tni_case *compiled, const tni_case *interpreted,
                         tni_compute type) {
  int count = compare_kernels(both, compiled->forward_kernel, interpreted->forward_kernel, type,
                              compiled->rule);
  count += compare_kernels(both, compiled->combine_kernel, interpreted->combine_kernel, type, 0);
  count += compare_kernels(both, compiled->finish_kernel, interpreted->finish_kernel, type, 0);
  for (int32_t i = 0; i < both->compiled->param_count && compiled->gradients; i++)
    count += compare_kernels(both, compiled->gradients[i].kernel, interpreted->gradients[i].kernel,
                             type, 0);
  return count;
}

static void every_loop_is_matched_bit_for_bit(void **state) {
  (void)state;
  assert_true(compare_table(compare_loops) > 1000);
}

static void convert(char *array, tn_dtype to, tn_dtype from) {
  static _Alignas(64) char room[ROOM];
  memset(room, 0, ROOM);
  tni_cast_between(to, from)(room, tni_element_bytes(to), array, tni_element_bytes(from), COUNT);
  memcpy(array, room, ROOM);
}

/* Runs a loop on arrays of `stored`, and the interpreter on the same numbers in the loop's type. */
static void compare_stored(const pair *both, const tni_case *compiled, const tni_case *interpreted,
                           tn_dtype stored, uint32_t slots) {
  const tni_kernel *kernel = compiled->forward_kernel;
  tni_compute type = tni_compute_type(stored);
  tn_dtype wide = tni_compute_dtype(type), result = tni_result_dtype(compiled->rule, stored);
  char *data[1 + TNI_MAX_OPERANDS] = {memset(expected[0], 0, ROOM)};
  uint32_t repeated = fill_operands(data + 1, kernel, type, slots), kept = repeated | kernel->masks;
  for (int32_t i = 0; i < kernel->operand_count; i++) {
    if (kernel->masks >> i & 1) continue;
    convert(data[1 + i], stored, wide);
    convert(data[1 + i], wide, stored);
  }
  tni_runner runner = tni_runner_of(interpreted->forward_kernel, type);
  bool fault = tni_run_loop(&runner, data, repeated, COUNT);
  convert(expected[0], result, tni_result_dtype(compiled->rule, wide));
  for (int32_t i = 0; i < kernel->operand_count; i++)
    if (!(kept >> i & 1)) convert(data[1 + i], stored, wide);
  data[0] = memset(actual[0], 0, ROOM);
  runner = tni_runner_of(kernel, type);
  assert_true(tni_run_loop(&runner, data, repeated | stored << TNI_STORED_SHIFT, COUNT) == fault);
  assert_same(both, result == TN_COMPLEX64 ? TN_FLOAT32 : result, 0);
}

static int compare_narrow_loops(const pair *both, const tni_case *compiled,
                                const tni_case *interpreted, tni_compute type) {
  static const tn_dtype dtypes[] = {TN_UINT8, TN_INT8, TN_INT16, TN_COMPLEX64};
  const tni_kernel *kernel = compiled->forward_kernel;
  if (compiled->kind != TNI_POINTWISE || kernel->output_count > 1 || !kernel->loops[type][0])
    return 0;
  int count = 0;
  for (size_t i = 0; i < TNI_COUNT_OF(dtypes); i++)
    for (uint32_t slots = 0; slots < 3 && tni_compute_type(dtypes[i]) == type; slots++, count++)
      compare_stored(both, compiled, interpreted, dtypes[i], slots);
  return count;
}

static void loops_that_convert_give_the_same_bits(void **state) {
  (void)state;
  assert_true(compare_table(compare_narrow_loops) > 500);
}

static int compare_joints(const pair *both, const tni_case *compiled, const tni_case *interpreted,
                          tni_compute type) {
  const tni_joint_gradient *joint = interpreted->joint;
  if (!joint || !joint->kernel.scripts[type]) return 0;
  int32_t count = joint->kernel.output_count;
  for (int32_t i = 0; i < count; i++)
    run(compiled->gradients[joint->params[i]].kernel, type, 0, &expected[i], 0);
  for (uint32_t skipped = 0; skipped < (1u << count) - 1; skipped++) {
    run(&joint->kernel, type, 0, actual, skipped);
    for (int32_t i = 0; i < count; i++)
      if (!(skipped >> i & 1)) assert_same(both, tni_compute_dtype(type), i);
  }
  return 1;
}

static void any_choice_of_joint_gradients_matches_their_own_loops(void **state) {
  (void)state;
  assert_true(compare_table(compare_joints) > 50);
}

/* A scan keeps the order of its steps; a reduction of floats need not. */
static int compare_sweeps(const pair *both, const tni_case *compiled, const tni_case *interpreted,
                          tni_compute type) {
  if (!compiled->sweeps || !compiled->sweeps[type][0]) return 0;
  tn_dtype dtype = tni_compute_dtype(type);
  int64_t bytes = tni_element_bytes(dtype);
  tni_sweeper sweepers[] = {tni_sweeper_of(compiled, type), tni_sweeper_of(interpreted, type)};
  fill(inputs[0], dtype, 1, false, false);
  for (int way = 0; way < 2; way++, sweepers[1].sweep = NULL)
    for (int64_t count = 1; count < COUNT; count += 1 + count / 4) {
      for (int side = 0; side < 2; side++) {
        char *output = memset(side ? actual[0] : expected[0], 0, ROOM);
        memcpy(output, inputs[0] + count * bytes, (size_t)bytes);
        tni_run_sweep(&sweepers[side], output + bytes, inputs[0], count);
      }
      if (compiled->kind == TNI_SCAN || !tni_is_inexact(dtype)) {
        assert_same(both, dtype, 0);
        continue;
      }
      tn_tensor *totals[] = {tn_tensor_copy_of(actual[0] + bytes, dtype, TN_INTS(1)),
                             tn_tensor_copy_of(expected[0] + bytes, dtype, TN_INTS(1))};
      double tolerance = type == TNI_F32 ? 1e-4 : 1e-12;
      assert_true(tn_allclose(totals[0], totals[1], .rtol = tolerance, .atol = tolerance).integer);
    }
  return 1;
}

static void sweeps_match_whether_or_not_they_are_one_primitive(void **state) {
  (void)state;
  assert_true(compare_table(compare_sweeps) > 30);
}

static const tni_entry *entry_named(const char *name) {
  return tn_op_find(name)->overloads[0].entry;
}

static void a_combine_of_one_primitive_is_not_interpreted(void **state) {
  (void)state;
  static const char *const names[] = {"cumsum", "cumprod", "amax"};
  for (size_t i = 0; i < TNI_COUNT_OF(names); i++) {
    int found = 0;
    for (int32_t at = 0; at < pairs.count; at++) {
      const pair *both = pairs.items[at];
      const tni_case *form = &both->interpreted->cases[both->interpreted->case_count - 1];
      if (both->compiled != entry_named(names[i])) continue;
      assert_non_null(tni_sweeper_of(form, TNI_F64).sweep);
      assert_non_null(tni_sweeper_of(form, TNI_I64).sweep);
      found++;
    }
    assert_int_equal(found, 1);
  }
}

static void prepare_with_little_memory(tni_compiler *compiler, void *context) {
  tni_declaration *declaration = tni_lower_again(compiler, entry_named("lerp"));
  for (int *failures = context;; ++*failures) {
    tni_arena arena = {0};
    tni_fail_allocations_after(*failures);
    tn_error *error = tni_prepare_entry(&arena, declaration);
    bool failed = tni_fail_allocations_after(-1);
    tni_arena_free(&arena);
    assert_int_equal(tn_error_status(error), failed ? TN_ERROR_MEMORY : TN_OK);
    tn_error_release(error);
    if (!failed) return;
  }
}

static void any_allocation_may_fail(void **state) {
  (void)state;
  tni_compiler compiler = {0};
  int failures = 0;
  assert_null(tni_compile(&compiler, NULL, 0, prepare_with_little_memory, &failures));
  assert_true(failures > 3);
  tni_arena_free(&compiler.arena);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCOPED(every_loop_is_matched_bit_for_bit),
      SCOPED(loops_that_convert_give_the_same_bits),
      SCOPED(any_choice_of_joint_gradients_matches_their_own_loops),
      SCOPED(sweeps_match_whether_or_not_they_are_one_primitive),
      SCOPED(a_combine_of_one_primitive_is_not_interpreted),
      SCOPED(any_allocation_may_fail),
  };
  return cmocka_run_group_tests(tests, set_up, tear_down);
}
