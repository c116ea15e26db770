#include "cpu/kernels/fft/fft.h"

#include "cpu/kernels/staging.h"
#include "generated/natives.h"

static tn_error *run(tni_fft_job job, tn_tensor *result, const tn_tensor *input) {
  tni_stage stage = {0};
  job.input = tni_stage_input(&stage, input, input->spec.dtype);
  job.result = tni_data(result);
  tni_fft_kernel *kernel = tni_real_dtype(input->spec.dtype) == TN_FLOAT64
                               ? TNI_FOR_ISA(tni_fft_f64)
                               : TNI_FOR_ISA(tni_fft_f32);
  if (!stage.error && !kernel(&job)) stage.error = tni_out_of_memory();
  return tni_stage_finish(&stage);
}

tn_error *tni_cpu_complex_dft(tn_tensor *const *results, const tn_tensor *input, int64_t dim,
                              bool inverse, double scale) {
  if (input->numel == 0) return NULL;
  tni_lines lines = tni_lines_along(&input->spec, dim);
  return run((tni_fft_job){TNI_FFT_COMPLEX, inverse, lines, .scale = scale}, results[0], input);
}

tn_error *tni_cpu_real_dft(tn_tensor *const *results, const tn_tensor *input, bool inverse,
                           double scale, double inner_weight) {
  if (input->numel == 0) return NULL;
  tni_lines lines = tni_lines_along(&input->spec, -1);
  return run((tni_fft_job){TNI_FFT_FROM_REAL, inverse, lines, scale, .inner_weight = inner_weight},
             results[0], input);
}

tn_error *tni_cpu_hermitian_dft(tn_tensor *const *results, const tn_tensor *input, bool inverse,
                                double scale, double inner_weight) {
  if (input->numel == 0) return NULL;
  tni_lines lines = tni_lines_along(&results[0]->spec, -1);
  return run((tni_fft_job){TNI_FFT_TO_REAL, inverse, lines, scale, .inner_weight = inner_weight},
             results[0], input);
}
