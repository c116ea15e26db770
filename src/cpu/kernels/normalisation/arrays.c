#include "cpu/kernels/normalisation/arrays.h"

#include "cpu/cast.h"
#include "cpu/threads.h"
#include "cpu/tuning.h"
#include "tensor/cache.h"

/* Of one element, in the units of tni_parallel_for. */
enum { ELEMENT_COST = 3 };

tni_norm_arrays tni_arrays_without_loops(const tn_tensor *input, const tn_tensor *upstream,
                                         tn_tensor *result) {
  tni_norm_arrays arrays = {.dtype = result->spec.dtype, .result = tni_data(result)};
  arrays.input = tni_stage_like(&arrays.stage, input, result);
  arrays.upstream = tni_stage_like(&arrays.stage, upstream, result);
  return arrays;
}

tni_norm_arrays tni_norm_arrays_of(const tn_tensor *input, const tn_tensor *upstream,
                                   tn_tensor *result) {
  tni_norm_arrays arrays = tni_arrays_without_loops(input, upstream, result);
  arrays.loops = arrays.dtype == TN_FLOAT64 ? TNI_FOR_OTHER_DTYPE(tni_norm_loops_f64)
                                            : TNI_FOR_ISA(tni_norm_loops_f32);
  return arrays;
}

/* Casts between the window's part of a narrow array and the same rows without gaps in float32. */
static void convert(const tni_norm_window *window, char *narrow, float *wide, bool widen) {
  tn_dtype dtype = window->arrays->dtype;
  tni_cast_loop *cast =
      widen ? tni_cast_between(TN_FLOAT32, dtype) : tni_cast_between(dtype, TN_FLOAT32);
  int64_t bytes = tni_element_bytes(dtype), rows = window->rows, width = window->width;
  if (window->stride == width) {
    width *= rows;
    rows = 1;
  }
  for (int64_t row = 0; row < rows; row++, wide += width) {
    char *at = narrow + (window->offset + row * window->stride) * bytes;
    if (widen)
      cast((char *)wide, sizeof *wide, at, bytes, width);
    else
      cast(at, bytes, (char *)wide, sizeof *wide, width);
  }
}

tni_norm_block tni_norm_fetch(tni_norm_window *window, int64_t offset, int64_t rows, int64_t width,
                              int64_t stride) {
  const tni_norm_arrays *arrays = window->arrays;
  if (!window->scratch) {
    int64_t start = offset * tni_element_bytes(arrays->dtype);
    return (tni_norm_block){rows,
                            width,
                            stride,
                            .input = arrays->input + start,
                            .upstream = arrays->upstream ? arrays->upstream + start : NULL,
                            .result = arrays->result + start};
  }
  *window = (tni_norm_window){arrays, window->scratch, offset, rows, width, stride};
  float *input = window->scratch + rows * width;
  float *upstream = arrays->upstream ? input + rows * width : NULL;
  convert(window, (char *)arrays->input, input, true);
  if (upstream) convert(window, (char *)arrays->upstream, upstream, true);
  return (tni_norm_block){rows, width, width, input, upstream, .result = window->scratch};
}

void tni_norm_deliver(const tni_norm_window *window) {
  if (window->scratch) convert(window, window->arrays->result, window->scratch, false);
}

typedef struct sharing {
  const tni_norm_arrays *arrays;
  size_t scratch_bytes;
  tni_norm_task *task;
  void *job;
  atomic_bool out_of_memory;
} sharing;

static void do_items(void *context, int64_t begin, int64_t end) {
  sharing *shared = context;
  tni_norm_window window = {.arrays = shared->arrays};
  if (shared->scratch_bytes && !(window.scratch = tni_cache_take(shared->scratch_bytes))) {
    shared->out_of_memory = true;
    return;
  }
  for (int64_t item = begin; item < end; item++)
    shared->task(shared->job, item, &window);
  tni_cache_give(window.scratch, shared->scratch_bytes);
}

void tni_norm_for_each(tni_norm_arrays *arrays, int64_t count, int64_t elements, int64_t largest,
                       tni_norm_task *task, void *job) {
  if (arrays->stage.error) return;
  sharing shared = {.arrays = arrays, .task = task, .job = job};
  if (arrays->dtype != tni_working_float(arrays->dtype))
    shared.scratch_bytes = (size_t)largest * (arrays->upstream ? 3 : 2) * sizeof(float);
  tni_parallel_for(count, (elements + 64) * ELEMENT_COST, do_items, &shared);
  if (shared.out_of_memory) arrays->stage.error = tni_out_of_memory();
}
