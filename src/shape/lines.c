/* Shape rules for operators that work on each line of elements along one axis. */
#include "generated/natives.h"
#include "shape/rules.h"

tn_error *tni_shape_along_axis(tni_spec *results, const tn_tensor *input, int64_t dim) {
  int32_t axis;
  results[0] = input->spec;
  return tni_resolve_axis(dim, input->spec.rank, &axis);
}

tn_error *tni_shape_pair_along_axis(tni_spec *results, const tn_tensor *first,
                                    const tn_tensor *second, int64_t dim) {
  const tni_spec *other = &second->spec;
  TNI_TRY(tni_shape_along_axis(results, first, dim));
  if (other->rank != results->rank)
    return tni_fail(TN_ERROR_SHAPE, "%s and %s must have the same number of axes",
                    tni_describe(first).text, tni_describe(second).text);
  for (int32_t axis = 0; axis < other->rank; axis++) {
    tn_error *reason = tni_merge_axis(&results->sizes[axis], &results->names[axis],
                                      other->sizes[axis], other->names[axis]);
    TNI_TRY(tni_explain_mismatch(reason, "pair", "tensor", &first->spec, "tensor", other));
  }
  return NULL;
}

tn_error *tni_shape_reduced(tni_spec *results, const tn_tensor *input, tn_value dim, bool keepdim) {
  tni_axes axes;
  TNI_TRY(tni_reduced_axes(dim, input->spec.rank, &axes));
  tni_reduce_spec(results, &input->spec, axes, keepdim);
  return NULL;
}

tn_error *tni_shape_extreme_index(tni_spec *results, const tn_tensor *input, tn_value dim,
                                  bool keepdim) {
  tni_axes axes;
  TNI_TRY(tni_reduced_axes(dim, input->spec.rank, &axes));
  for (int32_t axis = 0; axis < input->spec.rank; axis++)
    if (axes >> axis & 1 && input->spec.sizes[axis] == 0)
      return tni_fail(TN_ERROR_SHAPE, "the axes to reduce must not be empty, got %s",
                      tni_describe(input).text);
  tni_reduce_spec(results, &input->spec, axes, keepdim);
  results->dtype = TN_INT64;
  return NULL;
}

tn_error *tni_shape_extreme_and_index(tni_spec *results, const tn_tensor *input, int64_t dim,
                                      bool keepdim) {
  TNI_TRY(tni_shape_extreme_index(&results[1], input, tn_value_int(dim), keepdim));
  results[0] = results[1];
  results[0].dtype = input->spec.dtype;
  return NULL;
}
