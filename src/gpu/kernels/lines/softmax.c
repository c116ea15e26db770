/* Softmax, its logarithm, and their gradients. */
#include "generated/natives.h"
#include "gpu/kernels/lines/sweep.h"

static tn_error *run(const char *kernel, const tn_tensor *result, const tn_tensor *input,
                     const tn_tensor *upstream, int64_t dim, bool logarithm) {
  if (result->numel == 0) return NULL;
  int32_t rank = result->spec.rank;
  tni_sweep sweep = tni_sweep_over(tni_array_of(result), rank ? 1u << (dim + rank) % rank : 0);
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(result));
  do {
    tni_plan_kernel(&plan, kernel, tni_real_of(result->spec.dtype));
    tni_plan_flag(&plan, "LOGARITHM", logarithm);
    tni_plan_input(&plan, "input", TNI_AS_REAL, tni_swept(&sweep, tni_array_of(input)));
    if (upstream)
      tni_plan_input(&plan, "upstream", TNI_AS_REAL, tni_swept(&sweep, tni_array_of(upstream)));
    tni_plan_output(&plan, "output", TNI_AS_REAL, tni_swept(&sweep, tni_array_of(result)));
  } while (tni_plan_sweep(&plan, &sweep, TNI_WRITES_ELEMENTS));
  return tni_plan_close(&plan);
}

tn_error *tni_gpu_softmax(tn_tensor *const *results, const tn_tensor *input, int64_t dim,
                          bool logarithm) {
  return run("softmax.softmax", results[0], input, NULL, dim, logarithm);
}

tn_error *tni_gpu_softmax_backward(tn_tensor *const *results, const tn_tensor *upstream,
                                   const tn_tensor *output, int64_t dim, bool logarithm) {
  return run("softmax_backward.differentiate", results[0], output, upstream, dim, logarithm);
}
