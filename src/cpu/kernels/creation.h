/* What evenly spaced sequences mean, on every device. */
#ifndef TENON_CPU_KERNELS_CREATION_H
#define TENON_CPU_KERNELS_CREATION_H

#include <math.h>
#include <tenon/error.h>
#include <tenon/value.h>

/* Replaces a tensor with its element. As in PyTorch, an end point of integers is cast to their
 * dtype first. */
tn_error *tni_read_end_point(const char *name, tn_value *point, tn_dtype dtype);

static inline double tni_even_step(double start, double end, int64_t steps) {
  double gaps = (double)(steps - 1);
  return isinf(end - start) ? end / gaps - start / gaps : (end - start) / gaps;
}

#endif
