/* Where values belong in sorted sequences. */
#include <inttypes.h>

#include "generated/natives.h"
#include "gpu/kernels/indexing/indices.h"
#include "gpu/kernels/sorting.h"

tn_error *tni_gpu_bisect(tn_tensor *const *results, const tn_tensor *sorted,
                         const tn_tensor *values, const tn_tensor *sorter, bool right) {
  if (values->numel == 0) return NULL;
  int64_t length = sorted->spec.sizes[sorted->spec.rank - 1], bad;
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(results[0]));
  if (sorter && tni_plan_find_outside(&plan, sorter, 0, length, &bad))
    tni_plan_take(&plan, tni_fail(TN_ERROR_INDEX,
                                  "sorter index %" PRId64 " is out of range for size %" PRId64, bad,
                                  length));
  tni_plan_keyed_kernel(&plan, "bisect.find_place", sorted->spec.dtype, TNI_ASCENDING);
  tni_plan_input(&plan, "sorted", TNI_AS_BITS, tni_array_of(sorted));
  tni_plan_input(&plan, "sought", TNI_AS_BITS, tni_array_of(values));
  if (sorter) tni_plan_input(&plan, "sorter", TNI_AS_INDEX, tni_array_of(sorter));
  tni_plan_flag(&plan, "HAS_SORTER", sorter);
  tni_plan_output(&plan, "places", TNI_AS_INDEX, tni_array_of(results[0]));
  tni_plan_index(&plan, "length", length);
  tni_plan_divisor(&plan, "count", values->numel / (length ? sorted->numel / length : 1));
  tni_plan_number(&plan, "right", TNI_AS_BOOL, tn_value_bool(right));
  tni_plan_for_items(&plan, values->numel);
  return tni_plan_close(&plan);
}
