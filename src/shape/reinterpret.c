/* Views of the same bytes as another dtype. */
#include "generated/natives.h"
#include "shape/views.h"

/* Counts `*count` in elements of `to` bytes instead of `from`. False if it does not come out even.
 */
static bool recount(tni_size *count, int64_t from, int64_t to) {
  tni_size bytes = tni_size_multiply(*count, from);
  *count = tni_size_divide(bytes, to);
  return !tni_sizes_differ(tni_size_multiply(*count, to), bytes);
}

static tn_error *cannot_reinterpret(const tni_view *input, tn_dtype dtype, const char *reason) {
  return tni_fail(TN_ERROR_SHAPE, "cannot view input %s with strides %s and offset %s as %s: %s",
                  tni_spec_phrase(&input->spec).text,
                  tni_sizes_phrase((tn_ints){input->strides, input->spec.rank}).text,
                  tni_size_phrase(input->offset).text, tn_dtype_name(dtype), reason);
}

/* Cuts the bytes along the last axis into elements of `dtype`. */
static tn_error *regroup_last_axis(tni_view *view, tn_dtype dtype) {
  const tni_view input = *view;
  int64_t from = tni_element_bytes(input.spec.dtype);
  int64_t to = tni_element_bytes(dtype);
  int32_t last = input.spec.rank - 1;
  view->spec.dtype = dtype;
  if (from == to) return NULL;
  if (last < 0 || tni_sizes_differ(input.strides[last], 1))
    return cannot_reinterpret(&input, dtype, "it needs a last axis of stride 1");
  bool even = recount(&view->spec.sizes[last], from, to) && recount(&view->offset, from, to);
  for (int32_t axis = 0; axis < last; axis++)
    even &= recount(&view->strides[axis], from, to) || input.spec.sizes[axis] == 1;
  if (even) return NULL;
  return cannot_reinterpret(&input, dtype,
                            "the last size, other strides and offset must span whole elements");
}

tn_error *tni_view_reinterpret(tni_view *view, const tn_tensor *input, tn_dtype dtype) {
  if ((uintptr_t)input->storage->memory % (uintptr_t)tni_element_bytes(tni_real_dtype(dtype)))
    return cannot_reinterpret(view, dtype, "its borrowed memory is not aligned for that");
  return regroup_last_axis(view, dtype);
}

tn_error *tni_view_as_real(tni_view *view) {
  TNI_TRY(tni_check_rank(view->spec.rank + 1));
  tni_view_push(view, 1, 0, 1);
  return regroup_last_axis(view, tni_real_dtype(view->spec.dtype));
}

tn_error *tni_view_as_complex(tni_view *view) {
  if (view->spec.rank == 0 || tni_sizes_differ(view->spec.sizes[view->spec.rank - 1], 2))
    return tni_fail(TN_ERROR_SHAPE, "input must have a last axis of size 2, got %s",
                    tni_spec_phrase(&view->spec).text);
  TNI_TRY(regroup_last_axis(view, tn_dtype_promote(view->spec.dtype, TN_COMPLEX64)));
  view->spec.rank--;
  return NULL;
}
