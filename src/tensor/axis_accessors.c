/* The public ways to make names, and to read those of a tensor. */
#include <inttypes.h>

#include "tensor/scope.h"

tn_status tn_axis_of(const char *name, int64_t *axis, tn_error **error) {
  return tni_report(axis ? tni_handle_named(name, axis)
                         : tni_fail(TN_ERROR_ARGUMENT, "axis_of: axis must not be NULL"),
                    error);
}

int64_t tn_axis(const char *name) {
  int64_t axis;
  tn_axis_of(name, &axis, NULL);
  return axis;
}

const char *tn_tensor_name(const tn_tensor *tensor, int64_t dim) {
  int32_t axis = tni_position_of(tensor, dim);
  return axis >= 0 && tensor->spec.names[axis] ? tni_name_text(tensor->spec.names[axis]) : NULL;
}

static tn_error *find_axis(const tn_tensor *tensor, int64_t dim, int32_t *position) {
  if (!position) return tni_fail(TN_ERROR_ARGUMENT, "find_axis: position must not be NULL");
  *position = tni_position_of(tensor, dim);
  TNI_TRY(tni_check_given(tensor, "find_axis", "tensor"));
  if (*position >= 0) return NULL;
  if (tni_is_handle(dim))
    return tni_find_name(tensor->spec.names, tensor->spec.rank, dim, &(int32_t){0});
  return tni_fail(TN_ERROR_INDEX, "dim %" PRId64 " is out of range for a tensor of rank %d", dim,
                  tensor->spec.rank);
}

tn_status tn_tensor_find_axis(const tn_tensor *tensor, int64_t dim, int32_t *position,
                              tn_error **error) {
  return tni_report(find_axis(tensor, dim, position), error);
}

int32_t tni_position_of(const tn_tensor *tensor, int64_t dim) {
  int32_t rank = tn_tensor_rank(tensor);
  if (dim >= -rank && dim < rank) return (int32_t)(dim < 0 ? dim + rank : dim);
  tni_name name = tni_name_of(dim);
  int32_t position = -1;
  for (int32_t axis = 0; name && axis < rank; axis++) {
    if (tensor->spec.names[axis] != name) continue;
    if (position >= 0) return -1;
    position = axis;
  }
  return position;
}
