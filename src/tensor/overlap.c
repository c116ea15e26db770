#include "tensor/overlap.h"

bool tni_repeats_elements(const tn_tensor *tensor) {
  if (tensor->contiguous) return false;
  for (int32_t axis = 0; axis < tensor->spec.rank; axis++)
    if (tensor->strides[axis] == 0 && tensor->spec.sizes[axis] != 1) return true;
  return false;
}

typedef struct byte_range {
  uintptr_t start, end;
} byte_range;

static byte_range range_of(const tn_tensor *tensor) {
  tni_size lowest = 0;
  tni_size highest = tensor->numel - 1;
  if (!tensor->contiguous)
    tni_view_reach(tni_spec_sizes(&tensor->spec), tensor->strides, &lowest, &highest);
  int64_t element = tni_element_bytes(tensor->spec.dtype);
  const char *first = tni_data(tensor);
  return (byte_range){(uintptr_t)(first + lowest * element),
                      (uintptr_t)(first + (highest + 1) * element)};
}

bool tni_may_overlap(const tn_tensor *a, const tn_tensor *b) {
  if (a->storage != b->storage && !a->storage->borrowed && !b->storage->borrowed) return false;
  if (!a->storage->memory || !b->storage->memory || a->numel == 0 || b->numel == 0) return false;
  byte_range first = range_of(a);
  byte_range second = range_of(b);
  return first.start < second.end && second.start < first.end;
}

bool tni_same_elements(const tn_tensor *a, const tn_tensor *b) {
  if (tni_data(a) != tni_data(b) || a->spec.dtype != b->spec.dtype ||
      !tni_same_sizes(&a->spec, &b->spec))
    return false;
  for (int32_t axis = 0; axis < a->spec.rank; axis++)
    if (a->strides[axis] != b->strides[axis] && a->spec.sizes[axis] != 1) return false;
  return true;
}
