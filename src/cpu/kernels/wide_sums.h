/* Some kernels write sums in float64, straight into a result. */
#ifndef TENON_CPU_KERNELS_WIDE_SUMS_H
#define TENON_CPU_KERNELS_WIDE_SUMS_H

#include "tensor/tensor.h"

/* That result is narrower where the CPU stands in for a GPU without float64. */
static inline tn_error *tni_check_wide_sums(const tn_tensor *sums) {
  if (sums->spec.dtype == TN_FLOAT64) return NULL;
  return tni_fail(TN_ERROR_DEVICE, "these tensors are too large for the GPU, or have too many "
                                   "axes; move them to the CPU");
}

#endif
