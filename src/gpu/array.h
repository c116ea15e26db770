/* A view of a tensor's memory for a kernel, or one number in its place. It holds no reference. */
#ifndef TENON_GPU_ARRAY_H
#define TENON_GPU_ARRAY_H

#include "tensor/unpack.h"

typedef struct tni_array {
  const tni_storage *storage; /* NULL for a number */
  tn_value number;
  tn_dtype dtype;
  int32_t rank;
  int64_t sizes[TN_MAX_RANK], strides[TN_MAX_RANK];
  int64_t offset;
  bool by_offset;
} tni_array;

/* A tensor without axes that is on the CPU becomes a number. */
tni_array tni_array_of(const tn_tensor *tensor);

/* Of a tensor or a number. */
tni_array tni_array_of_value(tn_value value);

/* The number `otherwise` if `tensor` is NULL. */
tni_array tni_array_or(const tn_tensor *tensor, double otherwise);

int64_t tni_array_numel(const tni_array *array);

/* Each gives another view of the same elements. That of a number is the number. */
tni_array tni_expanded(tni_array array, tn_ints sizes);
tni_array tni_permuted(tni_array array, const int32_t *order); /* axis i is the old order[i] */
tni_array tni_axis_moved(tni_array array, int32_t from, int32_t to); /* from the end, if negative */
tni_array tni_narrowed(tni_array array, int32_t axis, int64_t start, int64_t length);

/* A kernel counts the elements of an array in row-major order, whatever its strides. With this it
 * gives the distance from the first element instead, and so sees to the strides itself. */
tni_array tni_by_offset(tni_array array);

/* The axes from the longest stride to the shortest. */
void tni_memory_order(const tni_array *array, int32_t *order);

#endif
