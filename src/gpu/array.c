#include "gpu/array.h"

#include <stdlib.h>
#include <string.h>

tni_array tni_array_of(const tn_tensor *tensor) {
  const tni_spec *spec = &tensor->spec;
  tni_array array = {.dtype = spec->dtype, .rank = spec->rank, .offset = tensor->offset};
  if (!spec->rank && tni_device_of(tensor) == &tni_cpu_device) {
    array.number = tni_load_scalar(tni_data(tensor), spec->dtype);
    return array;
  }
  array.storage = tensor->storage;
  memcpy(array.sizes, spec->sizes, (size_t)spec->rank * sizeof *array.sizes);
  memcpy(array.strides, tensor->strides, (size_t)spec->rank * sizeof *array.strides);
  return array;
}

tni_array tni_array_of_value(tn_value value) {
  if (value.tag == TN_TAG_TENSOR) return tni_array_of(value.tensor);
  return (tni_array){.number = value, .dtype = tni_exact_dtype(value)};
}

tni_array tni_array_or(const tn_tensor *tensor, double otherwise) {
  return tensor ? tni_array_of(tensor) : tni_array_of_value(tn_value_float(otherwise));
}

int64_t tni_array_numel(const tni_array *array) {
  int64_t count = 1;
  for (int32_t axis = 0; axis < array->rank; axis++)
    count *= array->sizes[axis];
  return count;
}

tni_array tni_expanded(tni_array array, tn_ints sizes) {
  int32_t added = sizes.count - array.rank;
  tni_array whole = array;
  whole.rank = sizes.count;
  for (int32_t axis = 0; axis < sizes.count; axis++) {
    bool is_own = axis >= added && array.sizes[axis - added] != 1;
    whole.strides[axis] = is_own ? array.strides[axis - added] : 0;
    whole.sizes[axis] = sizes.data[axis];
  }
  return whole;
}

tni_array tni_permuted(tni_array array, const int32_t *order) {
  tni_array permuted = array;
  for (int32_t axis = 0; axis < array.rank; axis++) {
    permuted.sizes[axis] = array.sizes[order[axis]];
    permuted.strides[axis] = array.strides[order[axis]];
  }
  return permuted;
}

tni_array tni_axis_moved(tni_array array, int32_t from, int32_t to) {
  int32_t order[TN_MAX_RANK] = {0};
  from += from < 0 ? array.rank : 0;
  to += to < 0 ? array.rank : 0;
  for (int32_t axis = 0, other = 0; axis < array.rank; axis++) {
    other += other == from;
    order[axis] = axis == to ? from : other++;
  }
  return tni_permuted(array, order);
}

tni_array tni_narrowed(tni_array array, int32_t axis, int64_t start, int64_t length) {
  if (!array.storage) return array;
  array.offset += start * array.strides[axis];
  array.sizes[axis] = length;
  return array;
}

tni_array tni_by_offset(tni_array array) {
  array.by_offset = true;
  return array;
}

void tni_memory_order(const tni_array *array, int32_t *order) {
  for (int32_t axis = 0; axis < array->rank; axis++) {
    int32_t at = axis;
    for (; at > 0 && llabs(array->strides[order[at - 1]]) < llabs(array->strides[axis]); at--)
      order[at] = order[at - 1];
    order[at] = axis;
  }
}
