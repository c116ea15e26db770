/* Shape rules for sorting, order statistics, grouping and searching. */
#include <inttypes.h>

#include "generated/natives.h"
#include "shape/rules.h"

tn_error *tni_shape_indices_along(tni_spec *results, const tn_tensor *input, int64_t dim) {
  TNI_TRY(tni_shape_along_axis(results, input, dim));
  results->dtype = TN_INT64;
  return NULL;
}

tn_error *tni_shape_values_and_indices_along(tni_spec *results, const tn_tensor *input,
                                             int64_t dim) {
  results[0] = input->spec;
  return tni_shape_indices_along(&results[1], input, dim);
}

/* Checks that `k` is from `least` to the length of the axis `dim`, which it resolves. */
static tn_error *check_k(const tn_tensor *input, tni_size k, int64_t least, int64_t dim,
                         int32_t *axis) {
  TNI_TRY(tni_resolve_axis(dim, input->spec.rank, axis));
  tni_size length = input->spec.rank ? input->spec.sizes[*axis] : 1;
  bool may_be_symbolic = tni_device_of(input) == &tni_meta_device && k != TNI_SIZE_INVALID;
  bool too_small = k < least && (tni_is_number(k) || !may_be_symbolic);
  if (too_small || (tni_is_number(k) && tni_is_number(length) && k > length))
    return tni_fail(TN_ERROR_VALUE,
                    "k must be from %" PRId64 " to %s, the size of axis %d of input %s, got %s",
                    least, tni_size_phrase(length).text, *axis, tni_describe(input).text,
                    tni_size_phrase(k).text);
  return NULL;
}

tn_error *tni_shape_topk(tni_spec *results, const tn_tensor *input, int64_t k, int64_t dim) {
  int32_t axis;
  TNI_TRY(check_k(input, k, 0, dim, &axis));
  TNI_TRY(tni_shape_values_and_indices_along(results, input, dim));
  if (input->spec.rank) results[0].sizes[axis] = results[1].sizes[axis] = k;
  return NULL;
}

tn_error *tni_shape_kthvalue(tni_spec *results, const tn_tensor *input, int64_t k, int64_t dim,
                             bool keepdim) {
  int32_t axis;
  TNI_TRY(tni_shape_extreme_and_index(results, input, dim, keepdim));
  if (!tni_is_number(k)) k = TNI_SIZE_INVALID;
  return check_k(input, k, 1, dim, &axis);
}

tn_error *tni_shape_group_rows(tni_spec *results, const tn_tensor *matrix, bool labelled,
                               bool sized) {
  results[0] = results[1] = results[2] =
      (tni_spec){.dtype = TN_INT64, .rank = 1, .sizes = {TNI_SIZE_UNKNOWN}};
  results[1].sizes[0] = labelled ? matrix->spec.sizes[0] : 0;
  if (!sized) results[2].sizes[0] = 0;
  return NULL;
}

tn_error *tni_shape_bisect(tni_spec *results, const tn_tensor *sorted, const tn_tensor *values,
                           bool narrow) {
  int32_t last = sorted->spec.rank - 1;
  results[0] = values->spec;
  results->dtype = narrow ? TN_INT32 : TN_INT64;
  if (last < 0 || (last > 0 && values->spec.rank != sorted->spec.rank))
    return tni_fail(TN_ERROR_SHAPE,
                    "sorted_sequence %s must have one axis, or several like input %s",
                    tni_describe(sorted).text, tni_describe(values).text);
  for (int32_t axis = 0; axis < last; axis++) {
    tn_error *reason = tni_merge_axis(&results->sizes[axis], &results->names[axis],
                                      sorted->spec.sizes[axis], sorted->spec.names[axis]);
    TNI_TRY(tni_explain_mismatch(reason, "pair", "input", &values->spec, "sorted_sequence",
                                 &sorted->spec));
  }
  if (narrow && sorted->spec.sizes[last] > INT32_MAX)
    return tni_fail(TN_ERROR_VALUE, "out_int32 cannot hold the positions in %s",
                    tni_describe(sorted).text);
  return NULL;
}
