/* The one sum that a convolution, its transpose and the gradient of its weight all come to:
 *
 *   result[g, r, o, p] = the sum over k and t of left[g, r, k, t] * right[g, o, k, q]
 *
 * where q = p * step + t * tap_step + origin. Each of p, t and q is three axes, and `right` is zero
 * beyond its ends. */
#ifndef TENON_GPU_KERNELS_CONVOLUTION_CORRELATION_H
#define TENON_GPU_KERNELS_CONVOLUTION_CORRELATION_H

#include "gpu/kernels/tiles.h"

typedef struct tni_correlation {
  tni_ending ending; /* whose addend has the axes of its result */
  tni_array left, right;
  int64_t step[3], tap_step[3], origin[3];
} tni_correlation;

/* Neither `left` nor `right` may be empty. */
void tni_plan_correlation(tni_plan *plan, tni_correlation sum);

#endif
