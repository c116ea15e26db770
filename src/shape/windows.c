/* Views that step along two axes at once, or twice along one: diagonals and sliding windows. */
#include <inttypes.h>

#include "generated/natives.h"
#include "shape/views.h"

/* How many of `size` positions are left after `skipped`, if that is positive. */
static tni_size left_after(tni_size size, int64_t skipped) {
  return skipped <= 0 ? size : tni_size_subtract(size, tni_size_min(size, skipped));
}

tn_error *tni_view_diagonal(tni_view *view, int64_t offset, int64_t dim1, int64_t dim2) {
  int32_t down;
  int32_t across;
  TNI_TRY(tni_resolve_axis(dim1, view->spec.rank, &down));
  TNI_TRY(tni_resolve_axis(dim2, view->spec.rank, &across));
  if (down == across)
    return tni_fail(TN_ERROR_VALUE,
                    "dim1 %" PRId64 " and dim2 %" PRId64 " must be different axes of input %s",
                    dim1, dim2, tni_spec_phrase(&view->spec).text);
  int64_t below = offset == INT64_MIN ? INT64_MAX : -offset;
  tni_size length = tni_size_min(left_after(view->spec.sizes[down], below),
                                 left_after(view->spec.sizes[across], offset));
  if (length != 0 && tni_spec_numel(&view->spec) != 0)
    view->offset =
        tni_size_add(view->offset, offset >= 0 ? tni_size_multiply(offset, view->strides[across])
                                               : tni_size_multiply(below, view->strides[down]));
  tni_size stride = tni_size_add(view->strides[down], view->strides[across]);
  tni_name name = view->spec.names[down] == view->spec.names[across] ? view->spec.names[down] : 0;
  tni_view_remove_axes(view, 1u << down | 1u << across);
  tni_view_push(view, length, name, stride);
  return NULL;
}

tn_error *tni_view_sliding(tni_view *view, int64_t dim, int64_t size, int64_t step) {
  int32_t axis;
  TNI_TRY(tni_resolve_axis(dim, view->spec.rank, &axis));
  TNI_TRY(tni_check_rank(view->spec.rank + 1));
  if (step <= 0) return tni_fail(TN_ERROR_VALUE, "step must be positive, got %" PRId64, step);
  bool has_axes = view->spec.rank > 0;
  tni_size length = has_axes ? view->spec.sizes[axis] : 1;
  tni_size stride = has_axes ? view->strides[axis] : 1;
  tni_size slack = tni_size_subtract(length, size);
  if (tni_is_negative(size) || tni_is_negative(slack) || slack == TNI_SIZE_INVALID)
    return tni_fail(TN_ERROR_SHAPE, "size must be from 0 to %s, for axis %d of input %s, got %s",
                    tni_size_phrase(length).text, axis, tni_spec_phrase(&view->spec).text,
                    tni_size_phrase(size).text);
  if (has_axes) {
    view->spec.sizes[axis] = tni_size_add(tni_size_divide(slack, step), 1);
    /* A step too long to take leaves one window, whose stride does not matter. */
    tni_size leap = tni_size_multiply(stride, step);
    if (leap != TNI_SIZE_INVALID) view->strides[axis] = leap;
  }
  tni_view_push(view, size, 0, stride);
  return NULL;
}
