/* The pieces that view rules are made of. */
#ifndef TENON_SHAPE_VIEWS_H
#define TENON_SHAPE_VIEWS_H

#include "shape/rules.h"

/* Appends an axis. The caller has made sure of the rank. */
static inline void tni_view_push(tni_view *view, tni_size size, tni_name name, tni_size stride) {
  view->strides[view->spec.rank] = stride;
  tni_spec_push(&view->spec, size, name);
}

/* Appends the axis `axis` of `source`. */
static inline void tni_view_push_from(tni_view *view, const tni_view *source, int32_t axis) {
  tni_view_push(view, source->spec.sizes[axis], source->spec.names[axis], source->strides[axis]);
}

/* Leaves `view` without axes, and returns it as it was. */
static inline tni_view tni_view_take_axes(tni_view *view) {
  tni_view source = *view;
  view->spec.rank = 0;
  return source;
}

void tni_view_remove_axes(tni_view *view, tni_axes axes);

/* As tni_resolve_axis, but a tensor without axes is refused. */
tn_error *tni_resolve_real_axis(const tni_spec *spec, int64_t dim, int32_t *axis);

/* Whether `sizes` are right for the elements of `tensor`, but its strides rule out a view. */
bool tni_reshape_must_copy(const tn_tensor *tensor, tn_ints sizes);

#endif
