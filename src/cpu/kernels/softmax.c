/* Softmax, its logarithm, and their gradients. */
#include "cpu/kernels/softmax.h"

#include <tenon/runtime.h>

#include "cpu/kernels/normalisation/arrays.h"
#include "generated/natives.h"

/* In elements. */
enum { BLOCK = 2048, SMALL_MATRIX = 1 << 15 };

typedef struct narrow_job {
  tni_softmax_form form;
  tni_lines lines;
  int64_t batch; /* matrices */
} narrow_job;

static void run_batch(void *context, int64_t batch, tni_norm_window *window) {
  const narrow_job *job = context;
  tni_lines lines = job->lines;
  int64_t first = batch * job->batch, size = lines.length * lines.inner;
  lines.outer = tni_part_size(lines.outer, first, job->batch);
  tni_norm_block block = tni_norm_fetch(window, first * size, lines.outer, size, size);
  tni_softmax_loops_for(TN_FLOAT32)
      ->run(&(tni_softmax_job){job->form, lines, block.input,
                               block.upstream ? block.upstream : block.input,
                               .result = block.result});
  tni_norm_deliver(window);
}

/* 16-bit floats pass through float32 a few matrices at a time, which stay in the cache. */
static tn_error *run_in_batches(tni_softmax_form form, tni_lines lines, tn_tensor *result,
                                const tn_tensor *input, const tn_tensor *upstream) {
  int64_t size = lines.length * lines.inner;
  narrow_job job = {form, lines, tni_parts_covering(BLOCK, size)};
  tni_norm_arrays arrays = tni_arrays_without_loops(input, upstream, result);
  tni_norm_for_each(&arrays, tni_parts_covering(lines.outer, job.batch), 2 * job.batch * size,
                    job.batch * size, run_batch, &job);
  return tni_stage_finish(&arrays.stage);
}

/* With too few matrices to go round, threads that shared columns would write narrow strips. */
static bool goes_in_bands(tni_lines lines) {
  return lines.inner > 1 && lines.length > 2 * TNI_SOFTMAX_RUN &&
         lines.length * lines.inner > SMALL_MATRIX && lines.outer < 2 * tn_get_num_threads();
}

static tn_error *run(tni_softmax_form form, tn_tensor *result, const tn_tensor *input,
                     const tn_tensor *upstream, int64_t dim) {
  if (result->numel == 0) return NULL;
  tn_dtype dtype = tni_working_float(result->spec.dtype);
  tni_lines lines = tni_lines_along(&result->spec, dim);
  bool has_batches = lines.outer > 1 || lines.length * lines.inner <= SMALL_MATRIX;
  if (dtype != result->spec.dtype && has_batches && !goes_in_bands(lines))
    return run_in_batches(form, lines, result, input, upstream);
  tni_stage stage = {0};
  tni_softmax_job job = {.form = form, .lines = lines};
  job.input = tni_stage_input(&stage, input, dtype);
  job.upstream = upstream ? tni_stage_input(&stage, upstream, dtype) : job.input;
  job.result = tni_stage_result(&stage, result, dtype);
  if (goes_in_bands(lines)) {
    int64_t bands = lines.outer * tni_parts_covering(lines.length, TNI_SOFTMAX_RUN);
    int64_t groups = tni_parts_covering(lines.inner, TNI_SOFTMAX_TILE);
    job.band_room = tni_stage_scratch(&stage, 2 * bands * groups * TNI_SOFTMAX_TILE, dtype);
  }
  if (!stage.error) tni_softmax_loops_for(dtype)->run(&job);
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
