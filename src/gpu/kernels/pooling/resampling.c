/* Interpolation and its transpose, in a pass for each axis. The windows and weights are the CPU's
 * own, which are tables no longer than an axis. */
#include "cpu/kernels/pooling/filters.h"
#include "generated/natives.h"
#include "gpu/plan.h"

static bool changes_nothing(const tni_windows *windows) {
  for (int64_t at = 0; at < windows->to; at++) {
    const tni_window *window = &windows->at[at];
    if (window->first != at || window->count != 1 || tni_weight_of(window, 0) != 1) return false;
  }
  return windows->from == windows->to;
}

static tni_array uploaded(tni_plan *plan, tn_dtype dtype, const void *host, int64_t count) {
  tni_array array = tni_plan_scratch(plan, dtype, (tn_ints){&count, 1});
  if (!plan->error && count)
    tni_plan_take(plan, plan->device->write(plan->device, array.storage->memory, 0, host,
                                            (size_t)(count * tni_element_bytes(dtype))));
  return array;
}

/* Gives the kernel [first, count, where the weights start] for each window, and those weights. */
static void give_windows(tni_plan *plan, tni_images *host, const tni_windows *windows,
                         tn_dtype dtype) {
  int64_t taps = 0;
  for (int64_t at = 0; at < windows->to; at++)
    taps += windows->at[at].count;
  int64_t bytes = tni_element_bytes(dtype), *spans = tni_images_take(host, 3 * windows->to, 8);
  char *weights = tni_images_take(host, taps + 1, bytes);
  if (!spans || !weights) {
    tni_plan_take(plan, tni_out_of_memory());
    return;
  }
  for (int64_t at = 0, next = 0; at < windows->to; at++) {
    const tni_window *window = &windows->at[at];
    spans[3 * at] = window->first;
    spans[3 * at + 1] = window->count;
    spans[3 * at + 2] = next;
    for (int64_t tap = 0; tap < window->count; tap++)
      tni_store_scalar(weights + bytes * next++, dtype, tn_value_float(tni_weight_of(window, tap)));
  }
  tni_plan_input(plan, "spans", TNI_AS_INDEX, uploaded(plan, TN_INT64, spans, 3 * windows->to));
  tni_plan_input(plan, "weights", TNI_AS_REAL, uploaded(plan, dtype, weights, taps));
}

/* `last` gets the last pass, and the others a scratch array. */
static tni_array resample_axis(tni_plan *plan, tni_images *host, const tni_windows *windows,
                               tni_array input, int32_t axis, const tni_array *last) {
  tn_dtype dtype = tni_port_dtype(TNI_AS_REAL, input.dtype);
  tni_array result = input;
  result.sizes[axis] = windows->to;
  int64_t inner = 1, count = tni_array_numel(&result);
  for (int32_t i = axis + 1; i < input.rank; i++)
    inner *= input.sizes[i];
  result = last ? *last : tni_plan_scratch(plan, dtype, (tn_ints){result.sizes, result.rank});
  tni_plan_kernel(plan, "resampling.resample", dtype);
  tni_plan_input(plan, "input", TNI_AS_REAL, input);
  tni_plan_output(plan, "result", TNI_AS_REAL, result);
  give_windows(plan, host, windows, dtype);
  tni_plan_index(plan, "from_size", windows->from);
  tni_plan_divisor(plan, "to_size", windows->to);
  tni_plan_divisor(plan, "inner", inner);
  tni_plan_for_items(plan, count);
  return result;
}

static void resample_axes(tni_plan *plan, tni_images *host, const tni_windows *axes,
                          tni_array input, tni_array result) {
  int32_t first = input.rank - TNI_IMAGE_AXES, last = host->first_axis;
  if (host->inner > 1) {
    input = tni_axis_moved(input, 1, -1);
    result = tni_axis_moved(result, 1, -1);
    first--;
  }
  while (last < TNI_IMAGE_AXES && changes_nothing(&axes[last]))
    last++;
  if (last == TNI_IMAGE_AXES) tni_plan_copy(plan, result, input);
  for (int32_t i = TNI_WIDTH; i >= last && !plan->error; i--)
    if (!changes_nothing(&axes[i]))
      input = resample_axis(plan, host, &axes[i], input, first + i, i == last ? &result : NULL);
}

tn_error *tni_gpu_resample(tn_tensor *const *results, const tn_tensor *input, bool transposed,
                           const char *mode, tn_floats scales, bool align_corners, bool antialias) {
  const tn_tensor *result = results[0];
  if (!result->numel) return NULL;
  tni_filter filter = tni_filter_named(mode, align_corners, antialias, result->spec.dtype);
  if (filter.dtype == TN_UINT8 && filter.kind >= TNI_LINEAR)
    return tni_fail(TN_ERROR_DEVICE, "mode %s on %s needs a floating input, got uint8", mode,
                    tni_device_of(result)->name);
  tni_images host = tni_images_between(input, result, input->spec.rank - 2);
  tni_windows axes[TNI_IMAGE_AXES];
  bool has_windows = tni_filter_images(&host, axes, &filter, scales, transposed);
  for (int32_t i = 0; has_windows && transposed && i < TNI_IMAGE_AXES; i++)
    has_windows = tni_transpose_windows(&host, &axes[i]);
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(result));
  if (has_windows) resample_axes(&plan, &host, axes, tni_array_of(input), tni_array_of(result));
  tni_plan_take(&plan, tni_images_finish(&host));
  return tni_plan_close(&plan);
}
