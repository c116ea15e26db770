/* Reading the small tensors of int64 or int32 that steer a kernel. Shared memory can change at any
 * time, so a kernel reads each item once, and keeps what it has checked. */
#ifndef TENON_CPU_KERNELS_OFFSETS_H
#define TENON_CPU_KERNELS_OFFSETS_H

#include "tensor/tensor.h"

/* The item `offset` elements after the first. */
static inline int64_t tni_integer_at(const tn_tensor *integers, int64_t offset) {
  const void *data = tni_data(integers);
  return integers->spec.dtype == TN_INT64 ? ((const int64_t *)data)[offset]
                                          : ((const int32_t *)data)[offset];
}

/* Item `index` of a vector. An int, or a tensor without axes, serves for every index. */
static inline int64_t tni_integer_for(tn_value given, int64_t index) {
  if (given.tag != TN_TAG_TENSOR) return given.integer;
  const tn_tensor *vector = given.tensor;
  return tni_integer_at(vector, vector->spec.rank ? index * vector->strides[0] : 0);
}

/* Where run number `index` ends, by the vector `offs`: from `start`, its start, to `size`. */
tn_error *tni_read_end(const tn_tensor *offs, int64_t index, int64_t start, int64_t size,
                       int64_t *end);

#endif
