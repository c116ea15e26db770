/* Softmax, its logarithm, and their gradients. */
#include "cpu/kernels/softmax.h"

#include "cpu/kernels/staging.h"
#include "generated/natives.h"

static tn_error *run(tni_softmax_form form, tn_tensor *result, const tn_tensor *input,
                     const tn_tensor *upstream, int64_t dim) {
  if (result->numel == 0) return NULL;
  tn_dtype dtype = tni_working_float(result->spec.dtype);
  tni_stage stage = {0};
  tni_softmax_job job = {.form = form, .lines = tni_lines_along(&result->spec, dim)};
  job.input = tni_stage_input(&stage, input, dtype);
  job.upstream = upstream ? tni_stage_input(&stage, upstream, dtype) : job.input;
  job.result = tni_stage_result(&stage, result, dtype);
  tni_softmax_kernel *kernel =
      dtype == TN_FLOAT64 ? TNI_FOR_ISA(tni_softmax_f64) : TNI_FOR_ISA(tni_softmax_f32);
  if (!stage.error) kernel(&job);
  return tni_stage_finish(&stage);
}

tn_error *tni_cpu_softmax(tn_tensor *const *results, const tn_tensor *input, int64_t dim,
                          bool logarithm) {
  return run(logarithm ? TNI_LOG_SOFTMAX : TNI_SOFTMAX, results[0], input, NULL, dim);
}

tn_error *tni_cpu_softmax_backward(tn_tensor *const *results, const tn_tensor *upstream,
                                   const tn_tensor *output, int64_t dim, bool logarithm) {
  return run(logarithm ? TNI_LOG_SOFTMAX_BACKWARD : TNI_SOFTMAX_BACKWARD, results[0], output,
             upstream, dim);
}
