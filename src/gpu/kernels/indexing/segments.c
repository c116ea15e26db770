/* Reductions over consecutive segments of an axis, which are runs. */
#include <string.h>

#include "generated/natives.h"
#include "gpu/kernels/indexing/positions.h"
#include "gpu/kernels/indexing/runs.h"
#include "gpu/kernels/sorting.h"

static tni_array columns_of(const tn_tensor *bounds, int64_t start, int64_t count) {
  return tni_narrowed(tni_array_of(bounds), bounds->spec.rank - 1, start, count);
}

static int64_t last_size(const tn_tensor *tensor) {
  return tensor->spec.sizes[tensor->spec.rank - 1];
}

static bool are_bad_bounds(tni_plan *plan, const tn_tensor *bounds, int64_t size, bool from_zero,
                           bool to_end) {
  tni_plan_kernel(plan, "segments.check_bound", TN_INT64);
  tni_plan_input(plan, "bounds", TNI_AS_I64, tni_array_of(bounds));
  tni_plan_divisor(plan, "length", last_size(bounds));
  tni_plan_number(plan, "size", TNI_AS_I64, tn_value_int(size));
  tni_plan_number(plan, "from_zero", TNI_AS_BOOL, tn_value_bool(from_zero));
  tni_plan_number(plan, "to_end", TNI_AS_BOOL, tn_value_bool(to_end));
  tni_plan_fault(plan);
  tni_plan_for_items(plan, bounds->numel);
  return tni_plan_await_fault(plan) >= 0;
}

tn_error *tni_gpu_bounds_of_lengths(tn_tensor *const *results, const tn_tensor *lengths,
                                    int64_t size, bool whole) {
  int64_t count = last_size(lengths);
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(results[0]));
  tni_plan_copy(&plan, columns_of(results[0], 0, 1), tni_array_or(NULL, 0));
  tni_plan_running_counts(&plan, columns_of(results[0], 1, count), tni_array_of(lengths), count);
  if (are_bad_bounds(&plan, results[0], size, true, whole)) {
    tn_tensor *result = tni_plan_await_tensor(&plan, results[0]);
    const tn_tensor *given = tni_plan_await_tensor(&plan, lengths);
    if (given) tni_plan_take(&plan, tni_cpu_bounds_of_lengths(&result, given, size, whole));
  }
  return tni_plan_close(&plan);
}

tn_error *tni_gpu_bounds_of_offsets(tn_tensor *const *results, const tn_tensor *offsets,
                                    int64_t size, bool from_zero) {
  int64_t count = last_size(offsets);
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(results[0]));
  tni_plan_copy(&plan, columns_of(results[0], 0, count), tni_array_of(offsets));
  tni_plan_copy(&plan, columns_of(results[0], count, last_size(results[0]) - count),
                tni_array_of_value(tn_value_int(size)));
  if (count && are_bad_bounds(&plan, results[0], size, from_zero, false)) {
    tn_tensor *result = tni_plan_await_tensor(&plan, results[0]);
    const tn_tensor *given = tni_plan_await_tensor(&plan, offsets);
    if (given) tni_plan_take(&plan, tni_cpu_bounds_of_offsets(&result, given, size, from_zero));
  }
  return tni_plan_close(&plan);
}

tn_error *tni_gpu_segment_numbers(tn_tensor *const *results, const tn_tensor *bounds) {
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(results[0]));
  tni_plan_segment_numbers(&plan, tni_array_of(results[0]), tni_array_of(bounds));
  return tni_plan_close(&plan);
}

tn_error *tni_gpu_fold_segments(tn_tensor *const *results, const tn_tensor *data,
                                const tn_tensor *bounds, const char *reduce) {
  if (results[0]->numel == 0) return NULL;
  int32_t axis = bounds->spec.rank - 1;
  tni_route route = {tni_array_of(results[0]), tni_array_of(data), .axis = 1,
                     .size = last_size(bounds) - 1, .length = data->spec.sizes[axis]};
  route.outer = tni_elements_in(&route.plain, 0, axis);
  route.inner = tni_elements_in(&route.plain, axis + 1, TN_MAX_RANK);
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(results[0]));
  tni_array numbers =
      tni_plan_rows(&plan, tni_position_dtype(route.size), route.outer, route.length);
  tni_plan_segment_numbers(&plan, numbers, tni_array_of(bounds));
  route.indices =
      tni_axis_moved(tni_expanded(numbers, TN_INTS(route.inner, route.outer, route.length)), 0, 2);
  tni_runs runs = tni_runs_of(route, strcmp(reduce, "sum") == 0    ? TNI_ADD
                                     : strcmp(reduce, "prod") == 0 ? TNI_MULTIPLY
                                     : strcmp(reduce, "max") == 0  ? TNI_MAXIMUM
                                                                   : TNI_MINIMUM);
  tni_plan_fold_afresh(&plan, &runs);
  return tni_plan_close(&plan);
}
