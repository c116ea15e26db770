/* Moving elements between pooled images and the pixels that their indices name. The indices may be
 * any, so a pixel finds its elements among those of its channel by sorting them. */
#include <inttypes.h>

#include "generated/natives.h"
#include "gpu/kernels/indexing/indices.h"
#include "gpu/kernels/sorting.h"

static int64_t pixels_of(const tn_tensor *tensor, int64_t rank) {
  int64_t pixels = 1;
  for (int32_t back = 1; back <= rank; back++)
    pixels *= tensor->spec.sizes[tensor->spec.rank - back];
  return pixels;
}

static void start_kernel(tni_plan *plan, const char *kernel, const tn_tensor *result,
                         const tn_tensor *input, int64_t rank) {
  tni_plan_kernel(plan, kernel, result->spec.dtype);
  tni_plan_input(plan, "input", TNI_AS_VALUE, tni_array_of(input));
  tni_plan_output(plan, "result", TNI_AS_VALUE, tni_array_of(result));
  tni_plan_index(plan, "from_pixels", pixels_of(input, rank));
  tni_plan_divisor(plan, "to_pixels", pixels_of(result, rank));
}

static void check_indices(tni_plan *plan, const tn_tensor *indices, int64_t pixels) {
  int64_t bad;
  if (!pixels)
    tni_plan_take(
        plan, tni_fail(TN_ERROR_INDEX, "every index is out of range for an output of 0 pixels"));
  else if (tni_plan_find_outside(plan, indices, 0, pixels, &bad))
    tni_plan_take(plan,
                  tni_fail(TN_ERROR_INDEX,
                           "index %" PRId64 " is out of range for an output of %" PRId64 " pixels",
                           bad, pixels));
}

/* Only indices that are not accumulated come from the user. */
tn_error *tni_gpu_unpool(tn_tensor *const *results, const tn_tensor *input,
                         const tn_tensor *indices, int64_t rank, bool accumulate) {
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(results[0]));
  if (!input->numel) {
    tni_plan_copy(&plan, tni_array_of(results[0]), tni_array_or(NULL, 0));
    return tni_plan_close(&plan);
  }
  if (!accumulate) check_indices(&plan, indices, pixels_of(results[0], rank));
  int64_t length = pixels_of(input, rank), rows = input->numel / length;
  tni_array keys = tni_plan_scratch(&plan, TN_INT64, tni_spec_sizes(&indices->spec));
  tni_plan_copy(&plan, keys, tni_array_of(indices));
  keys = (tni_array){keys.storage, .dtype = TN_INT64, 2, {rows, length}, {length, 1}};
  tni_array sorted = tni_plan_rows(&plan, TN_INT64, rows, length);
  tni_array positions = tni_plan_rows(&plan, tni_position_dtype(length), rows, length);
  if (!plan.error) tni_plan_sort(&plan, keys, false, &sorted, positions);
  start_kernel(&plan, "unpooling.unpool", results[0], input, rank);
  tni_plan_input(&plan, "sorted", TNI_AS_I64, sorted);
  tni_plan_input(&plan, "positions", TNI_AS_INDEX, positions);
  tni_plan_flag(&plan, "ACCUMULATES", accumulate);
  tni_plan_for_items(&plan, results[0]->numel);
  return tni_plan_close(&plan);
}

tn_error *tni_gpu_repool(tn_tensor *const *results, const tn_tensor *input,
                         const tn_tensor *indices, int64_t rank) {
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(results[0]));
  start_kernel(&plan, "unpooling.repool", results[0], input, rank);
  tni_plan_input(&plan, "indices", TNI_AS_I64, tni_array_of(indices));
  tni_plan_for_items(&plan, results[0]->numel);
  return tni_plan_close(&plan);
}
