/* What the kernels over segments and bags ask of the vector code in row_math.simd.c. All elements
 * are contiguous, and of the type that the table of functions is for. */
#ifndef TENON_CPU_KERNELS_INDEXING_ROW_MATH_H
#define TENON_CPU_KERNELS_INDEXING_ROW_MATH_H

#include <stdint.h>

#include "cpu/isa.h"

/* NaN counts as more extreme than any number. Folding nothing gives the identity. */
typedef enum tni_fold { TNI_FOLD_SUM, TNI_FOLD_PRODUCT, TNI_FOLD_MAX, TNI_FOLD_MIN } tni_fold;

enum { TNI_BATCH_ROWS = 32 };

typedef struct tni_batch {
  int64_t count, width;
  bool is_scaled, is_bfloat16; /* only in a sum; the latter only in float32, with an even width */
  const char *rows[TNI_BATCH_ROWS];
  const char *later_rows[TNI_BATCH_ROWS]; /* to prefetch while these are read */
  int64_t labels[TNI_BATCH_ROWS];         /* which row of the matrix each is */
  union {
    float f32[TNI_BATCH_ROWS];
    double f64[TNI_BATCH_ROWS];
  } scales;
} tni_batch;

typedef struct tni_row_math {
  /* `to` may be one of the rows. */
  void (*fold_rows)(tni_fold fold, void *to, const tni_batch *batch);
  /* Folds each segment of `elements` between `count + 1` bounds into an element of `to`. */
  void (*fold_runs)(tni_fold fold, void *to, const void *elements, const int64_t *bounds,
                    int64_t count);
  /* Where the largest of the rows beats `best`, puts it there, and its label in `chosen`. The first
   * of equals wins. */
  void (*choose_largest)(void *best, int64_t *chosen, const tni_batch *batch);
  void (*add_scaled)(void *to, const void *row, double scale, int64_t width);
  double (*dot)(const void *a, const void *b, int64_t width);
} tni_row_math;
TNI_DECLARE_PER_ISA(const tni_row_math, tni_row_math_f32);
TNI_DECLARE_PER_ISA(const tni_row_math, tni_row_math_f64);

#endif
