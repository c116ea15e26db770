#include "shape/subscript.h"

#include <inttypes.h>

#include "generated/natives.h"

static tn_error *check_mask(const tn_tensor *input, const tn_tensor *mask, int32_t first) {
  for (int32_t axis = 0; axis < mask->spec.rank; axis++) {
    tni_size size = input->spec.sizes[first + axis];
    tni_name name = input->spec.names[first + axis];
    tn_error *reason = tni_merge_axis(&size, &name, mask->spec.sizes[axis], mask->spec.names[axis]);
    if (!reason) continue;
    bool same_size = !tni_sizes_differ(input->spec.sizes[first + axis], mask->spec.sizes[axis]);
    tn_error *error =
        tni_fail(same_size ? TN_ERROR_SHAPE : TN_ERROR_INDEX,
                 "mask %s does not match input %s from axis %d: %s", tni_describe(mask).text,
                 tni_describe(input).text, first, tn_error_message(reason));
    tn_error_release(reason);
    return error;
  }
  return NULL;
}

/* Finds the axes of each index, and whether any other axis lies between them. */
static tn_error *place_indices(tni_subscript *plan, const tn_tensor *input, tn_tensors indices,
                               tn_value dims, bool *apart) {
  int32_t rank = input->spec.rank;
  plan->indexed = 0;
  *apart = false;
  for (int32_t i = 0, next = 0; i < indices.count; i++) {
    const tn_tensor *index = indices.data[i];
    if (!tni_is_mask(index) && index->spec.dtype != TN_INT64 && index->spec.dtype != TN_INT32)
      return tni_fail(TN_ERROR_INDEX, "indices must hold int64 or int32 integers, or bools, got %s",
                      tni_describe(index).text);
    int32_t covered = tni_is_mask(index) ? index->spec.rank : 1;
    int64_t first = dims.tag == TN_TAG_NONE ? next : dims.ints[i] + (dims.ints[i] < 0 ? rank : 0);
    if (first < 0 || first > rank - covered)
      return tni_fail(TN_ERROR_INDEX, "input %s has too few axes for index %s at axis %" PRId64,
                      tni_describe(input).text, tni_describe(index).text,
                      first < 0 ? first - rank : first);
    if (first < next)
      return tni_fail(TN_ERROR_VALUE, "dims must rise past the axes of each index, got %s",
                      tni_sizes_phrase((tn_ints){dims.ints, dims.count}).text);
    if (tni_is_mask(index)) TNI_TRY(check_mask(input, index, (int32_t)first));
    *apart |= i > 0 && first > next;
    plan->first_axes[i] = (int32_t)first;
    plan->indexed |= ((1u << covered) - 1) << first;
    next = (int32_t)first + covered;
  }
  return NULL;
}

static tn_error *broadcast_indices(tni_spec *common, tn_tensors indices, const int64_t *counts) {
  *common = (tni_spec){.dtype = TN_INT64};
  for (int32_t i = 0; i < indices.count; i++) {
    tni_spec own = indices.data[i]->spec;
    if (tni_is_mask(indices.data[i]))
      own = (tni_spec){TN_INT64, 1, .sizes = {counts ? counts[i] : TNI_SIZE_UNKNOWN}};
    tni_spec earlier = *common;
    TNI_TRY(tni_match_names("indices", &earlier, "index", &own));
    tn_error *reason = tni_broadcast_into(common, &own);
    if (!reason) continue;
    tn_error *error = tni_fail(TN_ERROR_INDEX, "cannot broadcast indices %s with %s: %s",
                               tni_spec_phrase(&earlier).text, tni_spec_phrase(&own).text,
                               tn_error_message(reason));
    tn_error_release(reason);
    return error;
  }
  return NULL;
}

tn_error *tni_plan_subscript(tni_subscript *plan, const tn_tensor *input, tn_tensors indices,
                             tn_value dims, const int64_t *counts) {
  if (indices.count < 1 || indices.count > TNI_MOST_INDICES)
    return tni_fail(TN_ERROR_INDEX, "expected from 1 to %d indices, got %d", TNI_MOST_INDICES,
                    indices.count);
  if (dims.tag != TN_TAG_NONE && dims.count != indices.count)
    return tni_fail(TN_ERROR_VALUE, "dims must have an axis for each of the %d indices, got %d",
                    indices.count, dims.count);
  bool apart;
  TNI_TRY(place_indices(plan, input, indices, dims, &apart));
  TNI_TRY(broadcast_indices(&plan->common, indices, counts));
  const tni_spec *whole = &input->spec;
  TNI_TRY(tni_check_rank(whole->rank - __builtin_popcount(plan->indexed) + plan->common.rank));
  plan->place = apart ? 0 : plan->first_axes[0];
  plan->selected = (tni_spec){.dtype = whole->dtype};
  for (int32_t axis = 0; axis <= whole->rank; axis++) {
    for (int32_t own = 0; axis == plan->place && own < plan->common.rank; own++)
      tni_spec_push(&plan->selected, plan->common.sizes[own], plan->common.names[own]);
    if (axis < whole->rank && !(plan->indexed >> axis & 1))
      tni_spec_push(&plan->selected, whole->sizes[axis], whole->names[axis]);
  }
  return NULL;
}

tn_error *tni_check_written_sizes(const tni_subscript *plan, const tn_tensor *values) {
  tni_spec selected = plan->selected;
  int32_t added = selected.rank - values->spec.rank;
  tn_error *reason = added < 0 ? tni_fail(TN_ERROR_SHAPE, "it has more axes") : NULL;
  for (int32_t axis = 0; !reason && axis < values->spec.rank; axis++) {
    tni_size size = values->spec.sizes[axis];
    reason =
        tni_merge_axis(&selected.sizes[added + axis], &selected.names[added + axis],
                       size == 1 ? selected.sizes[added + axis] : size, values->spec.names[axis]);
  }
  return tni_explain_mismatch(reason, "fill", "the selected", &plan->selected, "values",
                              &values->spec);
}

tn_error *tni_shape_index(tni_spec *results, const tn_tensor *input, tn_tensors indices,
                          tn_value dims) {
  tni_subscript plan;
  TNI_TRY(tni_plan_subscript(&plan, input, indices, dims, NULL));
  *results = plan.selected;
  /* As in index_select, a vector without a name picks positions of an axis that stays that axis. */
  if (__builtin_popcount(plan.indexed) == 1 && plan.common.rank == 1 && !plan.common.names[0]) {
    tni_name *name = &results->names[plan.place];
    *name = input->spec.names[__builtin_ctz(plan.indexed)];
    if (!*name && indices.count == 1) *name = indices.data[0]->spec.names[0]; /* of a mask */
  }
  return NULL;
}

tn_error *tni_shape_index_put(tni_spec *results, const tn_tensor *input, tn_tensors indices,
                              tn_value dims, const tn_tensor *values) {
  tni_subscript plan;
  TNI_TRY(tni_plan_subscript(&plan, input, indices, dims, NULL));
  if (values->spec.dtype != input->spec.dtype)
    return tni_fail(TN_ERROR_DTYPE, "values must have the dtype of input %s, got %s",
                    tni_describe(input).text, tni_describe(values).text);
  *results = input->spec;
  return tni_check_written_sizes(&plan, values);
}
