/* Variances come from the deviations from a pivot, which is the mean of the same elements or of a
 * good part of them, so a large mean costs no digits. Sums move to double precision after a short
 * run, so they do not drift. */
#include "cpu/kernels/normalisation/loops.h"

#include <string.h>

#include "cpu/kernels/lines.h"
#include "cpu/math/vector.h"

enum {
  /* Elements of a row that are summed together: from the first-level cache, and at most 64 in each
   * lane of an accumulator, so that narrow vectors round no more than wide ones. */
  ROW_RUN = F32_LANES < 16 ? 1024 : 2048,
  COLUMN_RUN = 64, /* and those of a column */
  PANEL = TNI_NORM_PANEL
};

/* From the sums of `count` deviations from `pivot`, and of their squares. */
static inline tni_moments moments_about(double pivot, int64_t count, double sum, double squares) {
  double shift = sum / (double)count, spread = squares - sum * shift;
  return (tni_moments){(double)count, pivot + shift, spread < 0 ? 0 : spread};
}

#define T f64
#include "cpu/math/template.h"

#include "cpu/kernels/normalisation/loops.inc"
#undef T

#define T f32
#include "cpu/kernels/normalisation/loops.inc"
