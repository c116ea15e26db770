#include <string.h>

#include "cpu/feed.h"
#include "cpu/formulas.h"
#include "cpu/interpreter/interpreter.h"
#include "cpu/pointwise_walk.h"
#include "cpu/threads.h"

tn_error *tni_division_by_zero(void) {
  return tni_fail(TN_ERROR_ARITHMETIC, "integer division by zero");
}

static bool is_plain(const tn_tensor *tensor, tn_dtype dtype, int64_t count) {
  return tensor->contiguous && tensor->spec.dtype == dtype && tensor->numel == count;
}

static bool is_plain_call(const tni_bound_kernel *formula, const tn_tensor *output) {
  const tni_kernel *kernel = formula->kernel;
  tn_dtype dtype = tni_compute_dtype(formula->type);
  if (kernel->output_count > 1 || kernel->may_fault || kernel->masks ||
      output->numel * kernel->cost >= 2 * TNI_GRAIN ||
      !is_plain(output, formula->produced, output->numel))
    return false;
  for (int32_t i = 0; i < kernel->operand_count; i++)
    if (formula->operands[i].tag == TN_TAG_TENSOR &&
        !is_plain(formula->operands[i].tensor, dtype, output->numel))
      return false;
  return true;
}

/* Small contiguous tensors of the loop's own type need no walk, which would cost more than the
 * work. */
static void run_plain(const tni_bound_kernel *formula, const tni_runner *runner,
                      tn_tensor *output) {
  _Alignas(64) char rounds[1 + TNI_MAX_OPERANDS][TNI_ROUND_BYTES];
  char *data[1 + TNI_MAX_OPERANDS];
  int32_t operands = formula->kernel->operand_count;
  tn_dtype dtype = tni_compute_dtype(formula->type);
  int64_t bytes = tni_element_bytes(dtype);
  int64_t lanes = tni_lanes(formula->type);
  int64_t body = output->numel & -lanes;
  int64_t tail = output->numel - body;
  uint32_t repeated = 0;
  data[0] = tni_data(output);
  for (int32_t i = 0; i < operands; i++) {
    const tn_value *operand = &formula->operands[i];
    data[1 + i] = operand->tag == TN_TAG_TENSOR ? tni_data(operand->tensor) : rounds[1 + i];
    if (operand->tag == TN_TAG_TENSOR) continue;
    tni_element element;
    tni_store_scalar(&element, dtype, *operand);
    tni_cast_between(dtype, dtype)(rounds[1 + i], bytes, element.bytes, 0, lanes);
    repeated |= 1u << i;
  }
  if (body) tni_run_loop(runner, data, repeated, body);
  if (!tail) return;
  for (int32_t i = 0; i < operands; i++) {
    if (repeated >> i & 1) continue;
    memset(rounds[1 + i], 0, TNI_ROUND_BYTES);
    data[1 + i] = memcpy(rounds[1 + i], data[1 + i] + body * bytes, (size_t)(tail * bytes));
  }
  int64_t produced = tni_element_bytes(formula->produced);
  char *end = data[0] + body * produced;
  data[0] = rounds[0];
  tni_run_loop(runner, data, repeated, lanes);
  memcpy(end, rounds[0], (size_t)(tail * produced));
}

tn_error *tni_run_pointwise(const tni_bound_kernel *formula, tn_tensor *const *outputs) {
  tni_runner runner = tni_runner_of(formula->kernel, formula->type);
  if (!is_plain_call(formula, outputs[0])) return tni_walk_pointwise(formula, runner, outputs);
  run_plain(formula, &runner, outputs[0]);
  return NULL;
}
