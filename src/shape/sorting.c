/* Shape rules for sorting and for order statistics. */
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
  bool too_small = k == TNI_SIZE_INVALID || (tni_is_number(k) && k < least);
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
