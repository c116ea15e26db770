/* Euclidean norms over the last axes, which may have any strides. */
#include "generated/natives.h"
#include "gpu/kernels/lines/sweep.h"

tn_error *tni_gpu_row_norms(tn_tensor *const *results, const tn_tensor *input) {
  if (results[0]->numel == 0) return NULL;
  int32_t first = 0;
  for (int64_t rows = 1; rows < results[0]->numel; first++)
    rows *= input->spec.sizes[first];
  bool is_double = input->spec.dtype == TN_FLOAT64;
  tni_sweep sweep = tni_sweep_over(tni_array_of(input), tni_axes_between(first, input->spec.rank));
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(results[0]));
  do {
    tni_plan_kernel(&plan, "row_norms.measure", tni_real_of(input->spec.dtype));
    tni_plan_real(&plan, "large", is_double ? 0x1p400 : 0x1p40);
    tni_plan_real(&plan, "small", is_double ? 0x1p-400 : 0x1p-40);
    tni_plan_real(&plan, "raise", is_double ? 0x1p600 : 0x1p86);
    tni_plan_real(&plan, "lower", is_double ? 0x1p-600 : 0x1p-86);
    tni_plan_input(&plan, "input", TNI_AS_REAL, tni_swept(&sweep, tni_array_of(input)));
    tni_plan_output(&plan, "output", TNI_AS_REAL, tni_array_of(results[0]));
  } while (tni_plan_sweep(&plan, &sweep, TNI_WRITES_LINES));
  return tni_plan_close(&plan);
}
