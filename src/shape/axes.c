/* Views that reorder, add, remove or repeat whole axes. */
#include <inttypes.h>

#include "generated/natives.h"
#include "shape/views.h"

tn_error *tni_resolve_real_axis(const tni_spec *spec, int64_t dim, int32_t *axis) {
  if (spec->rank == 0)
    return tni_fail(TN_ERROR_INDEX, "%s has no axes, got dim %" PRId64, tni_spec_phrase(spec).text,
                    dim);
  return tni_resolve_axis(dim, spec->rank, axis);
}

void tni_view_remove_axes(tni_view *view, tni_axes axes) {
  int32_t rank = view->spec.rank;
  view->spec.rank = 0;
  for (int32_t axis = 0; axis < rank; axis++)
    if (!(axes >> axis & 1)) tni_view_push_from(view, view, axis);
}

typedef struct axis_of_view {
  tni_size size, stride;
  tni_name name;
} axis_of_view;

static axis_of_view axis_at(const tni_view *view, int32_t axis) {
  return (axis_of_view){view->spec.sizes[axis], view->strides[axis], view->spec.names[axis]};
}

static void set_axis(tni_view *view, int32_t axis, axis_of_view to) {
  view->spec.sizes[axis] = to.size;
  view->strides[axis] = to.stride;
  view->spec.names[axis] = to.name;
}

tn_error *tni_view_transpose(tni_view *view, int64_t dim0, int64_t dim1) {
  int32_t first;
  int32_t second;
  TNI_TRY(tni_resolve_axis(dim0, view->spec.rank, &first));
  TNI_TRY(tni_resolve_axis(dim1, view->spec.rank, &second));
  if (first == second) return NULL;
  axis_of_view moved = axis_at(view, first);
  set_axis(view, first, axis_at(view, second));
  set_axis(view, second, moved);
  return NULL;
}

/* For a `dim` that is known to be in range. */
static int32_t from_front(int64_t dim, int32_t rank) {
  return (int32_t)(dim < 0 ? dim + rank : dim);
}

tn_error *tni_view_permute(tni_view *view, tn_ints dims) {
  if (dims.count != view->spec.rank)
    return tni_fail(TN_ERROR_SHAPE, "dims must name each axis of input %s once, got %s",
                    tni_spec_phrase(&view->spec).text, tni_sizes_phrase(dims).text);
  tni_axes named;
  TNI_TRY(tni_resolve_axes(dims, view->spec.rank, &named));
  tni_view input = tni_view_take_axes(view);
  for (int32_t i = 0; i < dims.count; i++)
    tni_view_push_from(view, &input, from_front(dims.data[i], dims.count));
  return NULL;
}

tn_error *tni_view_movedim(tni_view *view, tn_ints source, tn_ints destination) {
  if (source.count != destination.count)
    return tni_fail(TN_ERROR_VALUE, "source %s and destination %s must name as many axes",
                    tni_sizes_phrase(source).text, tni_sizes_phrase(destination).text);
  int32_t rank = view->spec.rank;
  tni_axes moved;
  tni_axes taken;
  TNI_TRY(tni_resolve_axes(source, rank, &moved));
  TNI_TRY(tni_resolve_axes(destination, rank, &taken));
  if (rank == 0) return NULL;
  int32_t order[TN_MAX_RANK] = {0};
  for (int32_t i = 0; i < source.count; i++)
    order[from_front(destination.data[i], rank)] = from_front(source.data[i], rank);
  tni_view input = tni_view_take_axes(view);
  for (int32_t axis = 0, staying = 0; axis < rank; axis++) {
    while (moved >> staying & 1)
      staying++;
    tni_view_push_from(view, &input, taken >> axis & 1 ? order[axis] : staying++);
  }
  return NULL;
}

tn_error *tni_view_squeeze(tni_view *view, tn_value dim) {
  tni_axes chosen = 0;
  if (dim.tag != TN_TAG_INTS || dim.count > 0)
    TNI_TRY(tni_reduced_axes(dim, view->spec.rank, &chosen));
  for (int32_t axis = 0; axis < view->spec.rank; axis++) {
    if (chosen >> axis & 1 && view->spec.sizes[axis] == TNI_SIZE_UNKNOWN)
      return tni_fail(TN_ERROR_SHAPE,
                      "the number of axes depends on whether the unknown size of axis %d of input "
                      "%s is 1",
                      axis, tni_spec_phrase(&view->spec).text);
    if (view->spec.sizes[axis] != 1) chosen &= ~(1u << axis);
  }
  tni_view_remove_axes(view, chosen);
  return NULL;
}

tn_error *tni_view_unsqueeze(tni_view *view, int64_t dim) {
  int32_t added;
  TNI_TRY(tni_resolve_axis(dim, view->spec.rank + 1, &added));
  TNI_TRY(tni_check_rank(view->spec.rank + 1));
  tni_size stride = added == view->spec.rank
                        ? 1
                        : tni_size_multiply(view->spec.sizes[added], view->strides[added]);
  for (int32_t axis = view->spec.rank++; axis > added; axis--)
    set_axis(view, axis, axis_at(view, axis - 1));
  set_axis(view, added, (axis_of_view){.size = 1, .stride = stride});
  return NULL;
}

static tn_error *cannot_expand(const tni_spec *input, tn_ints sizes, const char *reason) {
  return tni_fail(TN_ERROR_SHAPE, "cannot expand input %s to %s: %s", tni_spec_phrase(input).text,
                  tni_sizes_phrase(sizes).text, reason);
}

tn_error *tni_view_expand(tni_view *view, tn_ints sizes) {
  TNI_TRY(tni_check_rank(sizes.count));
  tni_view input = tni_view_take_axes(view);
  if (sizes.count < input.spec.rank) return cannot_expand(&input.spec, sizes, "too few axes");
  for (int32_t axis = 0, from = input.spec.rank - sizes.count; axis < sizes.count; axis++, from++) {
    tni_size size = from >= 0 && sizes.data[axis] == -1 ? input.spec.sizes[from] : sizes.data[axis];
    if (tni_is_negative(size))
      return cannot_expand(&input.spec, sizes, "only an existing axis may be negative, as -1");
    if (from < 0)
      tni_view_push(view, size, 0, 0);
    else if (input.spec.sizes[from] == 1 && size != 1)
      tni_view_push(view, size, input.spec.names[from], 0);
    else if (tni_sizes_differ(input.spec.sizes[from], size))
      return cannot_expand(&input.spec, sizes, "only an axis of size 1 can change its size");
    else
      tni_view_push(view, tni_size_merge(size, input.spec.sizes[from]), input.spec.names[from],
                    input.strides[from]);
  }
  return NULL;
}
