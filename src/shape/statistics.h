/* The dtype of the sums that a kernel keeps for its gradient. */
#ifndef TENON_SHAPE_STATISTICS_H
#define TENON_SHAPE_STATISTICS_H

#include "tensor/tensor.h"

/* The table's `widest_float`. */
static inline tn_dtype tni_widest_float(const tn_tensor *tensor) {
  return tni_device_of(tensor) == &tni_webgpu_device ? TN_FLOAT32 : TN_FLOAT64;
}

#endif
