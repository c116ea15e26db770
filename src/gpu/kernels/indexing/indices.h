/* Checking indices. These wait for the GPU, and report the index that the CPU would. */
#ifndef TENON_GPU_KERNELS_INDEXING_INDICES_H
#define TENON_GPU_KERNELS_INDEXING_INDICES_H

#include "gpu/plan.h"

/* Indices into an axis of `indexed`, which is the argument `name`. */
typedef struct tni_indices {
  const tn_tensor *tensor;
  const char *name;
  const tn_tensor *indexed;
  int32_t axis;
  bool from_ends; /* a negative one counts from the end */
} tni_indices;

static inline int64_t tni_indexed_size(const tni_indices *indices) {
  return indices->indexed->spec.rank ? indices->indexed->spec.sizes[indices->axis] : 1;
}

/* Fails the plan if one is out of range. */
void tni_plan_check_indices(tni_plan *plan, const tni_indices *indices);

/* Whether an element of `tensor` is not in [least, size). The first such goes to `bad`. */
bool tni_plan_find_outside(tni_plan *plan, const tn_tensor *tensor, int64_t least, int64_t size,
                           int64_t *bad);

/* The same view, but with one element on each axis that is broadcast, other than `kept`. */
tni_array tni_without_repeats(tni_array array, int32_t kept);

#endif
