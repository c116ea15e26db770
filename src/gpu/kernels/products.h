/* Matrix products, for any planner. */
#ifndef TENON_GPU_KERNELS_PRODUCTS_H
#define TENON_GPU_KERNELS_PRODUCTS_H

#include "gpu/plan.h"

/* result = alpha * left @ right + beta * addend. The arrays may have any strides, and different
 * dtypes of one kind: sums are in the `value` of the result's. Only the addend may overlap the
 * result, and then must be it. */
typedef struct tni_product {
  tni_array result;      /* [..., rows, columns] */
  tni_array left, right; /* [..., rows, depth] and [..., depth, columns], whose batches broadcast */
  const tni_array *addend; /* which broadcasts, or NULL */
  tn_value alpha, beta;    /* each is 1 if it is left out */
} tni_product;

void tni_plan_product(tni_plan *plan, const tni_product *product);

#endif
