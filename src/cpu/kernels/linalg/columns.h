/* The vector loops of the real factorisations, which work down columns.
 *
 * A padded panel (see tni_scratch_padded) has zeros after each column, up to a whole vector, so a
 * loop starts at the vector that holds its first row and has no tail. A reflection is I - t v v',
 * and is stored as in LAPACK: v begins with a one, which is left out, and t is its scale. */
#ifndef TENON_CPU_KERNELS_LINALG_COLUMNS_H
#define TENON_CPU_KERNELS_LINALG_COLUMNS_H

#include "cpu/isa.h"
#include "cpu/kernels/linalg/panel.h"

enum {
  TNI_COLUMN_GROUP = 4, /* columns that a loop takes together */
  TNI_BLOCK_WIDTH = 32, /* reflections that are applied as one */
  TNI_MOST_PIECES = 16, /* of a pass that threads share */
  TNI_CONDENSING_VECTORS = 5 + TNI_MOST_PIECES,
};

/* A reduction to two or three diagonals. The matrix is padded and tame, and has at least as many
 * rows as columns. It is left with the reflections of its columns. */
typedef struct tni_condensing {
  tni_panel matrix;
  tni_panel room; /* padded and clear, with TNI_CONDENSING_VECTORS columns like the matrix's */
  void *diagonal, *beside, *scales;

  /* Two diagonals also take reflections of the rows. Each goes to a column of `across`, which is
   * square, from below the diagonal; or nowhere, if that has no data. */
  tni_panel across;
  void *scales_across;
} tni_condensing;

typedef struct tni_column_loops {
  /* The largest magnitude among `count` numbers, or NaN if one of them is not finite. */
  double (*largest)(const void *numbers, int64_t count);

  /* As LAPACK's getf2, on a padded panel that is not wide, but with pivots counted from 0. Gives
   * the first step with a zero pivot, counted from 1, or 0. `room` is one more column. */
  int32_t (*eliminate)(const tni_panel *panel, int32_t *pivots, void *room);

  /* As LAPACK's geqr2, on a padded panel. `room` is one more column. */
  void (*triangulate)(const tni_panel *panel, void *scales, void *room);

  /* Fills the triangle T for which the product of `count` reflections is I - V T V', from their
   * `overlaps` V' V. Both have columns of TNI_BLOCK_WIDTH elements. */
  void (*join)(void *triangle, const void *overlaps, const void *scales, int32_t count);

  /* As sytd2 on the lower triangle, and as gebd2. */
  void (*tridiagonalise)(const tni_condensing *job);
  void (*bidiagonalise)(const tni_condensing *job);
} tni_column_loops;

TNI_DECLARE_PER_ISA(const tni_column_loops, tni_column_loops_f32);
TNI_DECLARE_PER_ISA(const tni_column_loops, tni_column_loops_f64);

static inline const tni_column_loops *tni_column_loops_for(tn_dtype real) {
  return real == TN_FLOAT32 ? TNI_FOR_ISA(tni_column_loops_f32) : TNI_FOR_ISA(tni_column_loops_f64);
}

#endif
