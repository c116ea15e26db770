#include "cpu/kernels/linalg/panel.h"

#include <math.h>
#include <string.h>

#include "cpu/kernels/linalg/columns.h"
#include "cpu/transpose.h"

/* Lines that are a power of two apart share a set of the cache, which has at least eight ways. */
enum { BAND = 8 };

/* The side of a square that is transposed within the first cache. */
enum { TILE = 32 };

/* Shorter lines are copied faster element by element than by a call. */
enum { LONG_LINE = 16 };

/* The widest element, which every instruction set moves at once. */
enum { RUN_BYTES = sizeof(double complex) };

/* The same elements, transposed if that makes the columns contiguous. */
static tni_panel by_columns(const tni_panel *panel) {
  return panel->row_stride == 1 ? *panel : tni_transposed(panel);
}

static inline __attribute__((always_inline)) void copy_bands(tni_panel to, tni_panel from,
                                                             int64_t bytes) {
  for (int64_t left = 0; left < to.columns; left += BAND) {
    int64_t width = to.columns - left < BAND ? to.columns - left : BAND;
    for (int64_t row = 0; row < to.rows; row++) {
      char *target = to.data + (row * to.row_stride + left * to.column_stride) * bytes;
      const char *source = from.data + (row * from.row_stride + left * from.column_stride) * bytes;
      for (int64_t i = 0; i < width; i++)
        memcpy(target + i * to.column_stride * bytes, source + i * from.column_stride * bytes,
               (size_t)bytes);
    }
  }
}

/* From contiguous rows to contiguous columns. */
static void transpose(const tni_panel *to, const tni_panel *from) {
  int64_t bytes = tni_element_bytes(to->dtype);
  tni_transposer *transposer = tni_transposer_of(bytes);
  for (int64_t left = 0; left < to->columns; left += TILE)
    for (int64_t top = 0; top < to->rows; top += TILE)
      transposer(tni_panel_at(to, top, left), to->column_stride * bytes,
                 tni_panel_at(from, top, left), from->row_stride * bytes,
                 to->columns - left < TILE ? to->columns - left : TILE,
                 to->rows - top < TILE ? to->rows - top : TILE);
}

void tni_copy_panel(const tni_panel *to, const tni_panel *from) {
  bool flips = to->row_stride != 1 || (to->column_stride == 1 && to->columns > to->rows);
  tni_panel target = flips ? tni_transposed(to) : *to;
  tni_panel source = flips ? tni_transposed(from) : *from;
  int64_t bytes = tni_element_bytes(to->dtype);
  if (target.rows >= LONG_LINE && target.row_stride == 1 && source.row_stride == 1)
    for (int64_t column = 0; column < target.columns; column++)
      memcpy(tni_panel_at(&target, 0, column), tni_panel_at(&source, 0, column),
             (size_t)(target.rows * bytes));
  else if (target.rows >= BAND && target.columns >= BAND && target.row_stride == 1 &&
           source.column_stride == 1)
    transpose(&target, &source);
  else if (bytes == 4)
    copy_bands(target, source, 4);
  else if (bytes == 8)
    copy_bands(target, source, 8);
  else
    copy_bands(target, source, 16);
}

static inline __attribute__((always_inline)) void
swap_lines(char *first, char *second, int64_t count, int64_t stride, int64_t bytes) {
  for (int64_t i = 0; i < count; i++) {
    char held[RUN_BYTES];
    memcpy(held, first + i * stride * bytes, (size_t)bytes);
    memcpy(first + i * stride * bytes, second + i * stride * bytes, (size_t)bytes);
    memcpy(second + i * stride * bytes, held, (size_t)bytes);
  }
}

void tni_swap_rows(const tni_panel *panel, int32_t first, int32_t second) {
  if (first == second) return;
  char *one = tni_panel_at(panel, first, 0), *other = tni_panel_at(panel, second, 0);
  int64_t bytes = tni_element_bytes(panel->dtype), count = panel->columns;
  if (panel->column_stride == 1 && count >= LONG_LINE) {
    int64_t runs = count * bytes / RUN_BYTES;
    swap_lines(one, other, runs, 1, RUN_BYTES);
    one += runs * RUN_BYTES;
    other += runs * RUN_BYTES;
    count -= runs * RUN_BYTES / bytes;
  }
  switch (bytes) {
  case 4: swap_lines(one, other, count, panel->column_stride, 4); break;
  case 8: swap_lines(one, other, count, panel->column_stride, 8); break;
  default: swap_lines(one, other, count, panel->column_stride, 16);
  }
}

static void clear_part_of_column(const tni_panel *panel, int64_t column, int64_t top, int64_t end) {
  if (top < end)
    memset(tni_panel_at(panel, top, column), 0,
           (size_t)((end - top) * tni_element_bytes(panel->dtype)));
}

void tni_clear_panel(const tni_panel *panel) {
  tni_panel lines = by_columns(panel);
  for (int64_t line = 0; line < lines.columns; line++)
    clear_part_of_column(&lines, line, 0, lines.rows);
}

void tni_clear_above_diagonal(const tni_panel *panel) {
  tni_panel lines = by_columns(panel);
  for (int64_t line = 0; line < lines.columns; line++)
    if (panel->row_stride == 1)
      clear_part_of_column(&lines, line, 0, line < lines.rows ? line : lines.rows);
    else
      clear_part_of_column(&lines, line, line + 1, lines.rows);
}

void tni_copy_upper_triangle(const tni_panel *to, const tni_panel *from) {
  tni_panel transposed = tni_transposed(to);
  tni_copy_panel(to, from);
  tni_clear_above_diagonal(&transposed);
}

void tni_set_identity(const tni_panel *panel) {
  tni_clear_panel(panel);
  for (int32_t i = 0; i < tni_shorter_side(panel); i++)
    tni_panel_set(panel, i, i, 1);
}

/* How many real numbers a column holds. */
static int64_t parts_in_column(const tni_panel *panel) {
  return (int64_t)panel->rows * (tni_panel_is_complex(panel) ? 2 : 1);
}

void tni_scale_panel(const tni_panel *panel, double factor) {
  tni_panel lines = by_columns(panel);
  int64_t count = parts_in_column(&lines);
  for (int64_t line = 0; line < lines.columns && count; line++) {
    if (tni_real_dtype(lines.dtype) == TN_FLOAT32) {
      float *parts = tni_panel_at(&lines, 0, line);
#pragma omp simd
      for (int64_t i = 0; i < count; i++)
        parts[i] = (float)(parts[i] * factor);
    } else {
      double *parts = tni_panel_at(&lines, 0, line);
#pragma omp simd
      for (int64_t i = 0; i < count; i++)
        parts[i] *= factor;
    }
  }
}

double tni_largest_in_panel(const tni_panel *panel) {
  tni_panel lines = by_columns(panel);
  const tni_column_loops *loops = tni_column_loops_for(tni_real_dtype(lines.dtype));
  int64_t count = parts_in_column(&lines);
  if (lines.column_stride == lines.rows) return loops->largest(lines.data, count * lines.columns);
  double largest = 0;
  for (int64_t line = 0; line < lines.columns && !isnan(largest); line++) {
    double own = loops->largest(tni_panel_at(&lines, 0, line), count);
    if (!(own <= largest)) largest = own;
  }
  return largest;
}

bool tni_panel_is_finite(const tni_panel *panel) {
  tni_panel lines = by_columns(panel);
  if (lines.row_stride == 1 && (lines.rows >= LONG_LINE || lines.column_stride == lines.rows))
    return !isnan(tni_largest_in_panel(&lines));
  int64_t width = tni_panel_is_complex(panel) ? 2 : 1;
  bool single = tni_real_dtype(lines.dtype) == TN_FLOAT32;
  bool finite = true;
  for (int64_t line = 0; line < lines.columns && lines.rows; line++) {
    const void *parts = tni_panel_at(&lines, 0, line);
    for (int64_t part = 0; part < width; part++)
      for (int64_t row = 0, at = part; row < lines.rows; row++, at += lines.row_stride * width)
        finite &= isfinite(single ? ((const float *)parts)[at] : ((const double *)parts)[at]) != 0;
  }
  return finite;
}
