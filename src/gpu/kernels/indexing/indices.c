#include "gpu/kernels/indexing/indices.h"

#include "cpu/kernels/indexing/transfer.h"

tni_array tni_without_repeats(tni_array array, int32_t kept) {
  for (int32_t axis = 0; axis < array.rank; axis++)
    if (axis != kept && !array.strides[axis] && array.sizes[axis] > 1) array.sizes[axis] = 1;
  return array;
}

static bool is_any_outside(tni_plan *plan, tni_array indices, int64_t least, int64_t size) {
  bool are_floats = tni_is_inexact(indices.dtype);
  tni_plan_kernel(plan, are_floats ? "indices.check_float" : "indices.check", indices.dtype);
  if (are_floats) tni_plan_input(plan, "floats", TNI_AS_REAL, indices);
  tni_plan_input(plan, "indices", TNI_AS_I64, indices);
  tni_plan_number(plan, "least", TNI_AS_I64, tn_value_int(least));
  tni_plan_number(plan, "size", TNI_AS_I64, tn_value_int(size));
  tni_plan_fault(plan);
  tni_plan_for_items(plan, tni_array_numel(&indices));
  return tni_plan_await_fault(plan) >= 0;
}

/* A kernel says only that there is one. Which comes first is for the host to find. */
bool tni_plan_find_outside(tni_plan *plan, const tn_tensor *tensor, int64_t least, int64_t size,
                           int64_t *bad) {
  tni_array array = tni_without_repeats(tni_array_of(tensor), -1);
  if (!tensor->numel || (array.storage && !is_any_outside(plan, array, least, size))) return false;
  tn_tensor *host = tni_plan_await_tensor(plan, tensor), *wide;
  if (!host || !tni_plan_take(plan, tni_converted(host, TN_INT64, &wide))) return false;
  const int64_t *first = tni_first_outside(wide, least, size);
  if (first) *bad = *first;
  tn_release(wide);
  return first != NULL;
}

void tni_plan_check_indices(tni_plan *plan, const tni_indices *indices) {
  int64_t size = tni_indexed_size(indices), bad;
  if (tni_plan_find_outside(plan, indices->tensor, indices->from_ends ? -size : 0, size, &bad))
    tni_plan_take(plan, tni_bad_index(bad, indices->name, indices->indexed, indices->axis));
}
