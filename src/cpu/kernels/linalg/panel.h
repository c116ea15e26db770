/* One matrix in host memory, with any strides. A vector is a column, and a number is 1 by 1. */
#ifndef TENON_CPU_KERNELS_LINALG_PANEL_H
#define TENON_CPU_KERNELS_LINALG_PANEL_H

#include <complex.h>

#include "base/dtype.h"

/* Strides are in elements. The sizes fit LAPACK's int, which the shape rules have checked. */
typedef struct tni_panel {
  char *data;
  tn_dtype dtype;
  int32_t rows, columns;
  int64_t row_stride, column_stride;
} tni_panel;

static inline int32_t tni_shorter_side(const tni_panel *panel) {
  return panel->rows < panel->columns ? panel->rows : panel->columns;
}

static inline int32_t tni_longer_side(const tni_panel *panel) {
  return panel->rows > panel->columns ? panel->rows : panel->columns;
}

static inline bool tni_panel_is_complex(const tni_panel *panel) {
  return tni_category_of(panel->dtype) == TNI_COMPLEX;
}

static inline tni_panel tni_transposed(const tni_panel *panel) {
  return (tni_panel){panel->data, panel->dtype,         panel->columns,
                     panel->rows, panel->column_stride, panel->row_stride};
}

/* The top left corner. */
static inline tni_panel tni_corner(const tni_panel *panel, int32_t rows, int32_t columns) {
  return (tni_panel){panel->data, panel->dtype,      rows,
                     columns,     panel->row_stride, panel->column_stride};
}

static inline void *tni_panel_at(const tni_panel *panel, int64_t row, int64_t column) {
  int64_t index = row * panel->row_stride + column * panel->column_stride;
  return panel->data + index * tni_element_bytes(panel->dtype);
}

/* All that lies from `row` down and from `column` on. */
static inline tni_panel tni_rest(const tni_panel *panel, int32_t row, int32_t column) {
  tni_panel rest = tni_corner(panel, panel->rows - row, panel->columns - column);
  rest.data = tni_panel_at(panel, row, column);
  return rest;
}

/* An element of a panel of pivots, which are int32. */
static inline int32_t tni_pivot_at(const tni_panel *pivots, int64_t row) {
  return ((const int32_t *)pivots->data)[row * pivots->row_stride];
}

/* The rest is for float32, float64 and the complex dtypes. */

static inline double complex tni_panel_get(const tni_panel *panel, int64_t row, int64_t column) {
  int64_t index = row * panel->row_stride + column * panel->column_stride;
  switch (panel->dtype) {
  case TN_FLOAT32: return ((const float *)panel->data)[index];
  case TN_FLOAT64: return ((const double *)panel->data)[index];
  case TN_COMPLEX64: return ((const float complex *)panel->data)[index];
  default: return ((const double complex *)panel->data)[index];
  }
}

static inline void tni_panel_set(const tni_panel *panel, int64_t row, int64_t column,
                                 double complex value) {
  int64_t index = row * panel->row_stride + column * panel->column_stride;
  switch (panel->dtype) {
  case TN_FLOAT32: ((float *)panel->data)[index] = (float)creal(value); break;
  case TN_FLOAT64: ((double *)panel->data)[index] = creal(value); break;
  case TN_COMPLEX64: ((float complex *)panel->data)[index] = (float complex)value; break;
  default: ((double complex *)panel->data)[index] = value;
  }
}

/* Unlike `real + I * imaginary`, this keeps an infinite part out of the other. */
static inline double complex tni_complex_of(double real, double imaginary) {
  union {
    double parts[2];
    double complex whole;
  } number = {{real, imaginary}};
  return number.whole;
}

/* Between panels of one dtype, which may also be int32, and of the sizes of `to`. */
void tni_copy_panel(const tni_panel *to, const tni_panel *from);

void tni_swap_rows(const tni_panel *panel, int32_t first, int32_t second);

bool tni_panel_is_finite(const tni_panel *panel);

/* These take a panel whose rows, or whose columns, are contiguous. */
double tni_largest_in_panel(const tni_panel *panel); /* of all parts; NaN unless they are finite */
void tni_copy_upper_triangle(const tni_panel *to, const tni_panel *from); /* and clears the rest */
void tni_clear_panel(const tni_panel *panel);
void tni_clear_above_diagonal(const tni_panel *panel);
void tni_set_identity(const tni_panel *panel);
void tni_scale_panel(const tni_panel *panel, double factor);

#endif
