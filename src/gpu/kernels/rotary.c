/* Rotary position embeddings. */
#include "generated/natives.h"
#include "gpu/plan.h"

tn_error *tni_gpu_rotated(tn_tensor *const *results, const tn_tensor *input,
                          const tn_tensor *cosines, const tn_tensor *sines, bool interleaved) {
  tni_array rows = tni_array_of(input), tables = rows;
  int64_t pairs = tables.sizes[rows.rank - 1] = cosines->spec.sizes[cosines->spec.rank - 1];
  tn_ints sizes = {tables.sizes, tables.rank};
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(results[0]));
  tni_plan_kernel(&plan, "rotary.turn", input->spec.dtype);
  tni_plan_input(&plan, "input", TNI_AS_REAL, rows);
  tni_plan_input(&plan, "cosines", TNI_AS_REAL, tni_expanded(tni_array_of(cosines), sizes));
  tni_plan_input(&plan, "sines", TNI_AS_REAL, tni_expanded(tni_array_of(sines), sizes));
  tni_plan_output(&plan, "output", TNI_AS_REAL, tni_array_of(results[0]));
  int64_t width = rows.sizes[rows.rank - 1];
  tni_plan_index(&plan, "pairs", pairs);
  tni_plan_index(&plan, "step", interleaved ? 2 : 1);
  tni_plan_index(&plan, "apart", interleaved ? 1 : pairs);
  tni_plan_divisor(&plan, "each", width - pairs);
  tni_plan_for_items(&plan, width ? input->numel / width * (width - pairs) : 0);
  return tni_plan_close(&plan);
}
