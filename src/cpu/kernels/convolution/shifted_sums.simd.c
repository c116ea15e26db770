/* Sums of shifted arrays, and the inner products that are their gradients. */
#include "cpu/kernels/convolution/shifted_sums.h"

#include "cpu/kernels/lines.h"
#include "cpu/math/vector.h"
#include "cpu/threads.h"

enum {
  /* The vectors, or the terms, that are summed side by side. */
  TOGETHER = 4,
  /* An inner product is cut into runs, which stay in the first-level cache for all the terms. */
  RUN = 2048,
};

#define T f32
#include "cpu/math/template.h"

#include "cpu/kernels/convolution/shifted_sums.inc"
#undef T

#define T f64
#include "cpu/kernels/convolution/shifted_sums.inc"
