#include "tensor/overlap.h"

#include <stdlib.h>

#include "base/memory.h"

bool tni_may_repeat(tn_ints sizes, const int64_t *strides) {
  for (int32_t axis = 0; axis < sizes.count; axis++) {
    if (sizes.data[axis] == 0) return false;
    if (!tni_is_number(sizes.data[axis]) || !tni_is_number(strides[axis])) return false;
  }
  for (int32_t axis = 0; axis < sizes.count; axis++) {
    int64_t reach = 0;
    int64_t span;
    for (int32_t other = 0; other < sizes.count; other++)
      if (other != axis && sizes.data[other] > 1 && llabs(strides[other]) <= llabs(strides[axis]))
        if (__builtin_mul_overflow(sizes.data[other] - 1, llabs(strides[other]), &span) ||
            __builtin_add_overflow(reach, span, &reach))
          return true;
    if (sizes.data[axis] > 1 && llabs(strides[axis]) <= reach) return true;
  }
  return false;
}

/* Marks the elements from `offset` on, over the axes from `axis` on, until one is met twice. */
static bool meets_twice(const tn_tensor *tensor, int32_t axis, int64_t offset, uint8_t *marks) {
  if (axis == tensor->spec.rank) {
    bool marked = marks[offset / 8] >> offset % 8 & 1;
    marks[offset / 8] |= 1u << offset % 8;
    return marked;
  }
  for (int64_t i = 0; i < tensor->spec.sizes[axis]; i++)
    if (meets_twice(tensor, axis + 1, offset + i * tensor->strides[axis], marks)) return true;
  return false;
}

tn_error *tni_repeats_elements(const tn_tensor *tensor, bool *repeats) {
  *repeats = tni_may_repeat_elements(tensor);
  if (!*repeats) return NULL;
  tni_size lowest;
  tni_size highest;
  tni_view_reach(tni_spec_sizes(&tensor->spec), tensor->strides, &lowest, &highest);
  if (tensor->numel > highest - lowest + 1) return NULL;
  uint8_t *marks = tni_allocate_zeroed((size_t)(highest - lowest) / 8 + 1, 1);
  if (!marks) return tni_out_of_memory();
  *repeats = meets_twice(tensor, 0, -lowest, marks);
  tni_free(marks);
  return NULL;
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
  if (tni_device_of(a) != tni_device_of(b)) return false;
  if (!a->storage->memory || !b->storage->memory || a->numel == 0 || b->numel == 0) return false;
  byte_range first = range_of(a);
  byte_range second = range_of(b);
  return first.start < second.end && second.start < first.end;
}

bool tni_same_elements(const tn_tensor *a, const tn_tensor *b) {
  if (tni_device_of(a)->gpu && a->storage != b->storage) return false; /* it has no addresses */
  if (tni_device_of(a) != tni_device_of(b) || tni_data(a) != tni_data(b) ||
      a->spec.dtype != b->spec.dtype || !tni_same_sizes(&a->spec, &b->spec))
    return false;
  for (int32_t axis = 0; axis < a->spec.rank; axis++)
    if (a->strides[axis] != b->strides[axis] && a->spec.sizes[axis] != 1) return false;
  return true;
}
