#include "cpu/formulas.h"
#include "cpu/plain.h"
#include "cpu/pointwise_walk.h"

tn_error *tni_division_by_zero(void) {
  return tni_fail(TN_ERROR_ARITHMETIC, "integer division by zero");
}

static inline bool is_plain(const tn_tensor *tensor, tn_dtype dtype, int64_t count) {
  return tensor->contiguous && tensor->spec.dtype == dtype && tensor->numel == count;
}

tni_element tni_pattern_of(tn_dtype dtype, const tn_value *operand) {
  tni_element element = {0};
  int64_t bytes = tni_element_bytes(dtype);
  if (operand->tag == TN_TAG_TENSOR)
    memcpy(&element, tni_data(operand->tensor), (size_t)bytes);
  else
    tni_store_scalar(&element, dtype, *operand);
  if (bytes == 1) memset(&element, element.bytes[0], 4);
  if (bytes <= 4) memcpy(element.bytes + 4, element.bytes, 4);
  if (bytes <= 8) memcpy(element.bytes + 8, element.bytes, 8);
  return element;
}

/* Returns whether the operands were plain. */
static inline bool run_plain(const tni_bound_kernel *formula, const tni_runner *runner,
                             const tn_tensor *output) {
  tni_round rooms[1 + TNI_MAX_OPERANDS];
  char *whole[1 + TNI_MAX_OPERANDS], *last[1 + TNI_MAX_OPERANDS];
  tn_dtype dtype = tni_compute_dtype(formula->type);
  int64_t bytes = tni_element_bytes(dtype);
  int64_t lanes = tni_lanes(formula->type);
  int64_t count = output->numel;
  int64_t body = count & -lanes;
  uint32_t repeated = 0;
  for (int64_t i = 1; i <= formula->kernel->operand_count; i++) {
    const tn_value *operand = &formula->operands[i - 1];
    if (operand->tag == TN_TAG_TENSOR && is_plain(operand->tensor, dtype, count)) {
      whole[i] = operand->tensor->storage->memory + operand->tensor->offset * bytes;
      if (body == count) continue;
      tni_fill_round(&rooms[i], &(tni_element){0});
      last[i] = memcpy(&rooms[i], whole[i] + body * bytes, (size_t)((count - body) * bytes));
    } else if (operand->tag != TN_TAG_TENSOR || is_plain(operand->tensor, dtype, 1)) {
      tni_element pattern = tni_pattern_of(dtype, operand);
      whole[i] = last[i] = tni_fill_round(&rooms[i], &pattern);
      repeated |= 1u << (i - 1);
    } else {
      return false;
    }
  }
  whole[0] = tni_data(output);
  last[0] = rooms[0].bytes;
  if (body) tni_run_loop(runner, whole, repeated, body);
  if (body == count) return true;
  tni_run_loop(runner, last, repeated, lanes);
  bytes = tni_element_bytes(formula->produced);
  memcpy(whole[0] + body * bytes, last[0], (size_t)((count - body) * bytes));
  return true;
}

tn_error *tni_run_pointwise(const tni_bound_kernel *formula, tn_tensor *const *outputs) {
  const tni_kernel *kernel = formula->kernel;
  tni_runner runner = tni_runner_of(kernel, formula->type);
  if (tni_is_plain_kernel(kernel) && outputs[0]->numel <= tni_most_small_work(kernel) &&
      is_plain(outputs[0], formula->produced, outputs[0]->numel) &&
      run_plain(formula, &runner, outputs[0]))
    return NULL;
  return tni_walk_pointwise(formula, runner, outputs);
}
