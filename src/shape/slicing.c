/* Views of some positions of an axis. A symbolic index is taken to be within its axis, unless it
 * surely is not, and to have the sign that it has when its symbols are large. */
#include <inttypes.h>

#include "generated/natives.h"
#include "shape/views.h"

/* Resolves a position that counts from the end. */
static tni_size from_start(tni_size position, tni_size size) {
  bool negative = tni_is_number(position) ? position < 0 : tni_size_sign(position) < 0;
  return negative ? tni_size_add(position, size) : position;
}

static void skip_positions(tni_view *view, int32_t axis, tni_size count) {
  view->offset = tni_size_add(view->offset, tni_size_multiply(count, view->strides[axis]));
  /* Only a view without elements, and with a negative stride, can step off the front. */
  if (tni_is_negative(view->offset)) view->offset = 0;
}

tn_error *tni_view_select(tni_view *view, int64_t dim, int64_t index) {
  int32_t axis;
  TNI_TRY(tni_resolve_real_axis(&view->spec, dim, &axis));
  tni_size size = view->spec.sizes[axis];
  tni_size position = from_start(index, size);
  if (position == TNI_SIZE_INVALID || tni_is_negative(position) ||
      tni_surely_less(tni_size_add(size, -1), position))
    return tni_fail(TN_ERROR_INDEX, "index %s is out of range for axis %d of input %s",
                    tni_size_phrase(index).text, axis, tni_spec_phrase(&view->spec).text);
  skip_positions(view, axis, position);
  tni_view_remove_axes(view, 1u << axis);
  return NULL;
}

tn_error *tni_view_narrow(tni_view *view, int64_t dim, int64_t start, int64_t length) {
  int32_t axis;
  TNI_TRY(tni_resolve_real_axis(&view->spec, dim, &axis));
  if (tni_is_negative(length))
    return tni_fail(TN_ERROR_VALUE, "length must not be negative, got %" PRId64, length);
  tni_size first = from_start(start, view->spec.sizes[axis]);
  tni_size end = tni_size_add(first, length);
  if (end == TNI_SIZE_INVALID || tni_is_negative(first) ||
      tni_surely_less(view->spec.sizes[axis], end))
    return tni_fail(TN_ERROR_INDEX, "start %s and length %s are out of range for axis %d of %s",
                    tni_size_phrase(start).text, tni_size_phrase(length).text, axis,
                    tni_spec_phrase(&view->spec).text);
  skip_positions(view, axis, first);
  view->spec.sizes[axis] = length;
  return NULL;
}

/* One end of a slice, from 0 to `size`. Open ends often come as the extreme integers, so where
 * there is data, the lowest ones are numbers and not handles. */
static tni_size clamp_bound(const tn_tensor *input, int64_t bound, tni_size size) {
  if (bound == INT64_MAX) return size;
  if (bound == INT64_MIN || bound == 0 ||
      (!tni_is_number(bound) && tni_device_of(input) != &tni_meta_device))
    return 0;
  if (tni_size_sign(bound) > 0) return tni_size_min(bound, size);
  return tni_size_subtract(size, tni_size_min(tni_size_multiply(bound, -1), size));
}

tn_error *tni_view_slice(tni_view *view, const tn_tensor *input, int64_t dim, tn_value start,
                         tn_value end, int64_t step) {
  int32_t axis;
  TNI_TRY(tni_resolve_real_axis(&view->spec, dim, &axis));
  if (step <= 0) return tni_fail(TN_ERROR_VALUE, "step must be positive, got %" PRId64, step);
  tni_size size = view->spec.sizes[axis];
  tni_size first = start.tag == TN_TAG_NONE ? 0 : clamp_bound(input, start.integer, size);
  tni_size limit = end.tag == TN_TAG_NONE ? size : clamp_bound(input, end.integer, size);
  bool in_order = first == 0 || limit == size;
  tni_size span = tni_size_subtract(limit, in_order ? first : tni_size_min(first, limit));
  skip_positions(view, axis, first);
  view->spec.sizes[axis] = tni_size_add(tni_size_divide(tni_size_add(span, -1), step), 1);
  if (!tni_surely_less(size, step))
    view->strides[axis] = tni_size_multiply(view->strides[axis], step);
  return NULL;
}

tn_error *tni_view_reversed(tni_view *view, tn_ints dims) {
  tni_axes chosen;
  TNI_TRY(tni_resolve_axes(dims, view->spec.rank, &chosen));
  if (tni_spec_numel(&view->spec) == 0) return NULL;
  for (int32_t axis = 0; axis < view->spec.rank; axis++) {
    if (!(chosen >> axis & 1)) continue;
    skip_positions(view, axis, tni_size_add(view->spec.sizes[axis], -1));
    view->strides[axis] = tni_size_multiply(view->strides[axis], -1);
  }
  return NULL;
}
