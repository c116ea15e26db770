/* The shape rules of copying, and of looking at a storage anew. */
#include "generated/natives.h"
#include "shape/rules.h"

tn_error *tni_shape_like(tni_spec *results, const tn_tensor *input, tn_dtype dtype) {
  results[0] = input->spec;
  results[0].dtype = dtype;
  return NULL;
}

tn_error *tni_shape_parts(tni_spec *results, const tn_tensor *real, const tn_tensor *imag) {
  results[0] = real->spec;
  tn_error *reason = tni_broadcast_into(results, &imag->spec);
  results[0].dtype = tn_dtype_promote(real->spec.dtype, TN_COMPLEX64);
  return tni_explain_mismatch(reason, "broadcast", "real", &real->spec, "imag", &imag->spec);
}

tn_error *tni_shape_assignment(tni_spec *results, const tn_tensor *input, const tn_tensor *src) {
  results[0] = input->spec;
  tn_error *reason = tni_broadcast_into(results, &src->spec);
  if (!reason && !tni_same_sizes(results, &input->spec))
    reason = tni_fail(TN_ERROR_SHAPE, "src is the larger");
  return tni_explain_mismatch(reason, "overwrite", "input", &input->spec, "src", &src->spec);
}

tn_error *tni_view_window(tni_view *view, tn_ints sizes, tn_ints strides, int64_t offset,
                          tn_dtype dtype) {
  TNI_TRY(tni_spec_of_sizes(&view->spec, dtype, sizes));
  if (strides.count != sizes.count)
    return tni_fail(TN_ERROR_SHAPE, "size %s and stride %s must have the same length",
                    tni_sizes_phrase(sizes).text, tni_sizes_phrase(strides).text);
  for (int32_t axis = 0; axis < sizes.count; axis++)
    view->strides[axis] = strides.data[axis];
  view->offset = offset;
  return NULL;
}

tn_error *tni_view_unchanged(tni_view *view) {
  (void)view;
  return NULL;
}
