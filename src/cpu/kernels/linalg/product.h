/* The product of two panels. */
#ifndef TENON_CPU_KERNELS_LINALG_PRODUCT_H
#define TENON_CPU_KERNELS_LINALG_PRODUCT_H

#include "cpu/kernels/gemm.h"
#include "cpu/kernels/linalg/panel.h"

static inline tni_matrix tni_matrix_of(const tni_panel *panel, bool transposed) {
  return transposed ? (tni_matrix){panel->data, panel->column_stride, panel->row_stride}
                    : (tni_matrix){panel->data, panel->row_stride, panel->column_stride};
}

/* The product is added to `result` with a `sign` of 1 or -1, and replaces it with one of 0. The
 * result is not empty, and its rows or its columns are contiguous. False if there is no memory. */
static inline bool tni_multiply_panels(const tni_panel *result, const tni_panel *left,
                                       const tni_panel *right, double sign) {
  bool flips = result->column_stride != 1;
  tni_gemm gemm = {.dtype = result->dtype,
                   .rows = flips ? result->columns : result->rows,
                   .columns = flips ? result->rows : result->columns,
                   .depth = left->columns,
                   .result = tni_matrix_of(result, flips),
                   .left = tni_matrix_of(flips ? right : left, flips),
                   .right = tni_matrix_of(flips ? left : right, flips)};
  if (sign != 0) gemm.addend = gemm.result;
  tni_panel_set(&(tni_panel){gemm.alpha.bytes, gemm.dtype, 1, 1, 1, 1}, 0, 0, sign < 0 ? -1 : 1);
  tni_panel_set(&(tni_panel){gemm.beta.bytes, gemm.dtype, 1, 1, 1, 1}, 0, 0, 1);
  return tni_choose_gemm(&gemm)(&gemm);
}

#endif
