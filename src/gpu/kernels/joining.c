/* cat and stack: a copy of each input into its part of the result. */
#include "generated/natives.h"
#include "gpu/plan.h"
#include "shape/rules.h"

tn_error *tni_gpu_join(tn_tensor *const *results, tn_tensors tensors, int64_t dim) {
  const tn_tensor *result = results[0];
  if (result->numel == 0) return NULL;
  int32_t axis;
  TNI_TRY(tni_resolve_axis(dim, result->spec.rank, &axis));
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(result));
  int64_t start = 0;
  for (int32_t i = 0; i < tensors.count; i++) {
    const tn_tensor *input = tensors.data[i];
    if (input->numel == 0) continue;
    bool stacks = input->spec.rank < result->spec.rank;
    int64_t length = stacks ? 1 : input->spec.sizes[axis];
    tni_array part = tni_narrowed(tni_array_of(result), axis, start, length);
    tni_plan_copy(&plan, stacks ? tni_axis_moved(part, axis, 0) : part, tni_array_of(input));
    start += length;
  }
  return tni_plan_close(&plan);
}
