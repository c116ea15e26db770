/* Reads and writes through indices. Each element [o, k, i] of `plain` goes with the element
 * [o, indices[o, k, i], i] of `indexed`. */
#ifndef TENON_GPU_KERNELS_INDEXING_ROUTE_H
#define TENON_GPU_KERNELS_INDEXING_ROUTE_H

#include "cpu/kernels/indexing/transfer.h"
#include "gpu/kernels/indexing/indices.h"

typedef struct tni_route {
  tni_array indexed;        /* [outer, size, inner] */
  tni_array plain, indices; /* [outer, length, inner] */
  int32_t axis;             /* the one of `indices` that has that length */
  int64_t outer, size, length, inner;
} tni_route;

/* The product of the sizes of the axes from `first` up to `end`. */
int64_t tni_elements_in(const tni_array *array, int32_t first, int32_t end);

/* With an index for each element. The indices settle which corner of the others takes part. */
tni_route tni_route_by_elements(const tni_indices *indices, const tn_tensor *plain);

/* With an index in `vector` for each slice, into `count` axes from `first` on, taken as one. */
tni_route tni_route_by_slices(tni_array indexed, int32_t first, int32_t count, tni_array vector,
                              tni_array plain);

/* A vector that has an element for each slice, broadcast to the sizes of `plain`. */
tni_array tni_along_route(const tni_route *route, tni_array vector);

/* Fills `plain`. It checks the indices as it goes, if it is told what they are in `unchecked`. */
void tni_plan_read(tni_plan *plan, const tni_route *route, const tni_indices *unchecked);

/* Writes `plain` to `indexed`, or combines the two, in the CPU's order. The indices must be from 0
 * up to `size`. If they are known to be `distinct`, they need no sorting. */
void tni_plan_write(tni_plan *plan, const tni_route *route, tni_action action, bool distinct);

#endif
