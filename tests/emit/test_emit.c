#include "base/memory.h"
#include "cpu/loops.h"
#include "dispatch/registry.h"
#include "emit/parts.h"
#include "support/checks.h"

/* The build has emitted and compiled these. */
tni_loop op_gelu_case1_forward_f64_baseline;
tni_loop op_noted_case1_grad_x_f64_baseline, op_floor_divide_forward_i64_baseline;
tni_sweep op_cumprod_combine_sweep_f64_baseline;

static void emitted_loops_give_their_closed_forms(void **state) {
  (void)state;
  double x[4] = {1, -2, 0.5, 3}, ones[4] = {1, 1, 1, 1}, out[5] = {1};
  op_cumprod_combine_sweep_f64_baseline((char *)(out + 1), (char *)x, 4);
  assert_true(out[4] == -3);
  op_gelu_case1_forward_f64_baseline((char *[]){(char *)out, (char *)x}, 0, 4);
  for (int i = 0; i < 4; i++)
    assert_true(fabs(out[i] - x[i] * erfc(-x[i] / sqrt(2)) / 2) < 1e-14);
  op_noted_case1_grad_x_f64_baseline((char *[]){(char *)out, (char *)ones, (char *)x}, 0, 4);
  assert_memory_equal(out, x, sizeof x);

  int64_t whole[TNI_INTEGER_LANES] = {-7}, divisors[TNI_INTEGER_LANES] = {2};
  char *data[] = {(char *)whole, (char *)whole, (char *)divisors};
  assert_true(op_floor_divide_forward_i64_baseline(data, 0, TNI_INTEGER_LANES));
  assert_int_equal(whole[0], -4);
}

static void check_kernel(const tni_kernel *lowered, const tni_kernel *built) {
  assert_int_equal(lowered != NULL, built != NULL);
  if (!lowered || !built) return;
  assert_int_equal(lowered->operand_count, built->operand_count);
  assert_int_equal(lowered->cost, built->cost);
  for (int32_t i = 0; i < built->operand_count; i++) {
    assert_int_equal(lowered->operands[i]->kind, built->operands[i]->kind);
    assert_int_equal(lowered->operands[i]->slot, built->operands[i]->slot);
  }
  for (int type = 0; type < TNI_COMPUTE_COUNT; type++)
    assert_int_equal(((const tni_formula *)lowered)->programs[type] != NULL,
                     built->loops[type][0] != NULL);
}

static void compare_lowerings(tni_compiler *compiler, void *context) {
  const tn_op *op = context;
  tni_list parts = {0};
  for (int32_t i = 0; i < op->overload_count; i++)
    tni_gather_parts(compiler, op->overloads[i].entry, &parts);
  for (int32_t i = 0; i < parts.count; i++) {
    const tni_entry *entry = parts.items[i];
    const tni_case *lowered = tni_lower_again(compiler, entry)->entry.cases;
    for (const tni_case *built = entry->cases; built < entry->cases + entry->case_count;
         built++, lowered++) {
      check_kernel(lowered->forward_kernel, built->forward_kernel);
      check_kernel(lowered->combine_kernel, built->combine_kernel);
      check_kernel(lowered->finish_kernel, built->finish_kernel);
      for (int32_t at = 0; at < entry->param_count && built->gradients; at++)
        check_kernel(lowered->gradients[at].kernel, built->gradients[at].kernel);
    }
  }
}

static void every_built_in_entry_lowers_again_to_the_kernels_that_it_has(void **state) {
  (void)state;
  for (int32_t i = 0; i < tni_op_count; i++) {
    tni_compiler compiler = {0};
    assert_null(tni_compile(&compiler, NULL, 0, compare_lowerings, (void *)&tni_ops[i]));
    tni_arena_free(&compiler.arena);
  }
}

static void assert_emits(const tn_op *op, const char *words) {
  char *source = tn_op_emit(op, "c", NULL);
  if (!source || !strstr(source, words)) fail_msg("no \"%s\" in:\n%s", words, source ? source : "");
  tn_free_text(source);
}

static void comments_say_what_each_part_is(void **state) {
  (void)state;
  assert_emits(tn_op_find("mean"), "/* finish total / count */");
  assert_emits(tn_op_find("add"), "/* backward other: grad * conj(alpha) */");
  assert_emits(tn_op_find("clamp"), "if max == none, is pointwise");
  assert_emits(tn_op_find("logsumexp"), "is a composite of exp, sum and log");
  const tn_op *chained = tn_define("op h(x: Tensor) -> Tensor = flip(exp(x) + 1, [0])", NULL);
  assert_emits(chained, "h(x) is a composite of part 1 and flip");
  assert_emits(chained, "/* forward exp(x) + 1 */");
  assert_emits(tn_define("op f(x: Tensor) -> Tensor {\n dtypes floating -> promote\n"
                         "forward (x - (x - 1)) * -(x + 2)\n}",
                         NULL),
               "/* forward (x - (x - 1)) * -(x + 2) */");
}

static void what_cannot_be_emitted_is_refused(void **state) {
  assert_null(tn_op_emit(tn_op_find("matmul"), "c", NULL));
  assert_failed(state, TN_ERROR_VALUE, "matmul has no formula of its own to emit: it is native");
  assert_null(tn_op_emit(tn_define("op g(x: Tensor) -> Tensor = flip(x, [0]) + cumsum(x, 0)", NULL),
                         "c", NULL));
  assert_failed(state, TN_ERROR_VALUE, "it is a composite of flip, cumsum and +");
  assert_null(tn_op_emit(tn_op_find("add"), "fortran", NULL));
  assert_failed(state, TN_ERROR_VALUE,
                "the target must be \"c\", \"wgsl\" or \"cuda\", got \"fortran\"");
  assert_null(tn_op_emit(NULL, "c", NULL));
  assert_failed(state, TN_ERROR_ARGUMENT, "op is NULL");
}

static void emitting_survives_a_lack_of_memory(void **state) {
  bool failed = true;
  for (int64_t count = 0; failed; count++) {
    tni_fail_allocations_after(count);
    char *source = tn_op_emit(tn_op_find("logsumexp"), "c", NULL);
    failed = tni_fail_allocations_after(-1);
    assert_int_equal(source == NULL, failed);
    if (failed) assert_failed(state, TN_ERROR_MEMORY, "memory");
    tn_free_text(source);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCOPED(emitted_loops_give_their_closed_forms),
      SCOPED(every_built_in_entry_lowers_again_to_the_kernels_that_it_has),
      SCOPED(comments_say_what_each_part_is),
      SCOPED(what_cannot_be_emitted_is_refused),
      SCOPED(emitting_survives_a_lack_of_memory),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
