/* The loops of loops.h, as a template over T: see cpu/math/template.h. A function that takes a
 * `count` of elements is inlined once for whole vectors, and once for the rest. */
#include "cpu/kernels/partial.inc"

typedef struct V(terms) {
  T centre, scale, offset, gain, average, slope;
} V(terms);

TNI_INLINE T V(take)(const void *array, int64_t at, int64_t count) {
  return V(read)((const ELEMENT *)array + at, count, 0);
}

TNI_INLINE void V(put)(void *array, int64_t at, int64_t count, T a) {
  V(write)((ELEMENT *)array + at, a, count);
}

TNI_INLINE void V(foresee_all)(tni_norm_block block, bool backward, int64_t at) {
  V(foresee)(block.input, at);
  V(foresee)(block.result, at);
  if (backward) V(foresee)(block.upstream, at);
}

TNI_INLINE void V(add_to_doubles)(double *restrict totals, T a, int64_t count) {
  ELEMENT lanes[LANES];
  V(store)(lanes, a);
  if (count >= LANES)
    for (int lane = 0; lane < LANES; lane++)
      totals[lane] += lanes[lane];
  else
    for (int lane = 0; lane < count; lane++)
      totals[lane] += lanes[lane];
}

TNI_INLINE T V(standardise)(const V(terms) * terms, T x) {
  return V(fma)(V(sub)(x, terms->centre), terms->scale, terms->offset);
}

/* `weighted` is g * gain * weight. */
TNI_INLINE T V(gradient)(const V(terms) * terms, T x, T weighted) {
  T z = V(standardise)(terms, x);
  return V(mul)(V(fma)(z, V(neg)(terms->slope), V(sub)(weighted, terms->average)), terms->scale);
}

/* For elements whose sum or squares overflow. */
__attribute__((noinline)) static tni_moments V(wide_moments)(const ELEMENT *x, int64_t count,
                                                             int64_t step, bool centred) {
  double mean = 0, spread = 0;
  for (int64_t i = 0; centred && i < count; i++)
    mean += x[i * step];
  mean /= (double)count;
  for (int64_t i = 0; i < count; i++)
    spread += (x[i * step] - mean) * (x[i * step] - mean);
  return (tni_moments){(double)count, mean, spread};
}

/* Rows. */

TNI_INLINE V(terms) V(row_terms)(const tni_norm_terms *of) {
  return (V(terms)){V(splat)((ELEMENT)of->centre),  V(splat)((ELEMENT)of->scale),
                    V(splat)((ELEMENT)of->offset),  V(splat)((ELEMENT)of->gain),
                    V(splat)((ELEMENT)of->average), V(splat)((ELEMENT)of->slope)};
}

#if PICK(1, 0)
/* In double precision, since the squares of a few large elements would round the others away, and
 * that error would be the same throughout the row. Then any element will do as the pivot. */
TNI_INLINE tni_moments V(run_moments)(const ELEMENT *x, int64_t count, bool centred) {
  ELEMENT pivot = centred ? x[0] : 0;
  f64 centre = f64_splat(pivot), sum = f64_splat(0), even = sum, odd = sum;
  for (int64_t at = 0; at < count; at += LANES) {
    T some = V(read)(x + at, count - at, pivot);
    f64 a = f64_widen(some.low), b = f64_widen(some.high);
    if (centred) {
      a = f64_sub(a, centre), b = f64_sub(b, centre);
      sum = f64_add(sum, f64_add(a, b));
    }
    even = f64_fma(a, a, even);
    odd = f64_fma(b, b, odd);
  }
  double squares = f64_fold(f64_add(even, odd));
  if (!isfinite(squares)) return V(wide_moments)(x, count, 1, centred);
  return centred ? moments_about(pivot, count, f64_fold(sum), squares)
                 : (tni_moments){(double)count, 0, squares};
}
#else
TNI_INLINE ELEMENT V(run_sum)(const ELEMENT *x, int64_t count) {
  T even = V(splat)(0), odd = even;
  int64_t at = 0;
  for (; at + 2 * LANES <= count; at += 2 * LANES) {
    even = V(add)(even, V(load)(x + at));
    odd = V(add)(odd, V(load)(x + at + LANES));
  }
  for (; at < count; at += LANES)
    even = V(add)(even, V(take)(x, at, count - at));
  return V(fold)(V(add)(even, odd));
}

TNI_INLINE tni_moments V(run_moments)(const ELEMENT *x, int64_t count, bool centred) {
  ELEMENT pivot = centred ? V(run_sum)(x, count) * (1 / (ELEMENT)count) : 0;
  T centre = V(splat)(pivot), sum = V(splat)(0), even = sum, odd = sum;
  int64_t at = 0;
  for (; at + 2 * LANES <= count; at += 2 * LANES) {
    T a = V(sub)(V(load)(x + at), centre), b = V(sub)(V(load)(x + at + LANES), centre);
    sum = V(add)(sum, V(add)(a, b));
    even = V(fma)(a, a, even);
    odd = V(fma)(b, b, odd);
  }
  for (; at < count; at += LANES) {
    T a = V(keep)(V(sub)(V(take)(x, at, count - at), centre), count - at);
    sum = V(add)(sum, a);
    even = V(fma)(a, a, even);
  }
  ELEMENT squares = V(fold)(V(add)(even, odd));
  if (!isfinite(squares)) return V(wide_moments)(x, count, 1, centred);
  return centred ? moments_about(pivot, count, V(fold)(sum), squares)
                 : (tni_moments){(double)count, 0, squares};
}
#endif

static void V(row_moments)(const tni_norm_block *block, bool centred, tni_moments *moments) {
  for (int64_t row = 0; row < block->rows; row++) {
    const ELEMENT *x = (const ELEMENT *)block->input + row * block->stride;
    tni_moments total = {0};
    for (int64_t at = 0; at < block->width; at += ROW_RUN) {
      int64_t count = tni_part_size(block->width, at, ROW_RUN);
      tni_merge_moments(&total, centred ? V(run_moments)(x + at, count, true)
                                        : V(run_moments)(x + at, count, false));
    }
    moments[row] = total;
  }
}

TNI_INLINE T V(weighted_upstream)(tni_norm_block block, int64_t start, int64_t at, int64_t count) {
  T g = V(take)(block.upstream, start + at, count);
  return block.weight ? V(mul)(g, V(take)(block.weight, at, count)) : g;
}

TNI_INLINE void V(add_row_sums)(tni_norm_block block, const V(terms) * terms, int64_t start,
                                int64_t at, int64_t count, T *plain, T *weighted) {
  T g = V(weighted_upstream)(block, start, at, count);
  T z = V(keep)(V(standardise)(terms, V(take)(block.input, start + at, count)), count);
  *plain = V(add)(*plain, g);
  *weighted = V(fma)(g, z, *weighted);
}

static void V(row_sums)(const tni_norm_block *given, const tni_norm_terms *all,
                        tni_norm_sums *sums) {
  tni_norm_block block = *given;
  for (int64_t row = 0, start = 0; row < block.rows; row++, start += block.stride) {
    V(terms) terms = V(row_terms)(&all[row]);
    tni_norm_sums total = {0};
    for (int64_t at = 0; at < block.width;) {
      int64_t end = at + tni_part_size(block.width, at, ROW_RUN / 4);
      T plain = V(splat)(0), weighted = plain;
      for (; at + LANES <= end; at += LANES)
        V(add_row_sums)(block, &terms, start, at, LANES, &plain, &weighted);
      if (at < end) V(add_row_sums)(block, &terms, start, at, end - at, &plain, &weighted);
      total.plain += V(fold)(plain);
      total.weighted += V(fold)(weighted);
      at = end;
    }
    sums[row] = total;
  }
}

TNI_INLINE void V(row_result)(tni_norm_block block, const V(terms) * terms, bool backward,
                              int64_t start, int64_t at, int64_t count) {
  T a = V(take)(block.input, start + at, count);
  V(foresee_all)(block, backward, start + at + block.ahead);
  if (backward) {
    a = V(gradient)(terms, a, V(mul)(V(weighted_upstream)(block, start, at, count), terms->gain));
  } else {
    a = V(standardise)(terms, a);
    if (block.weight && block.bias)
      a = V(fma)(a, V(take)(block.weight, at, count), V(take)(block.bias, at, count));
    else if (block.weight)
      a = V(mul)(a, V(take)(block.weight, at, count));
    else if (block.bias)
      a = V(add)(a, V(take)(block.bias, at, count));
  }
  V(put)(block.result, start + at, count, a);
}

TNI_INLINE void V(each_row_result)(tni_norm_block block, const tni_norm_terms *all, bool backward) {
  for (int64_t row = 0, start = 0; row < block.rows; row++, start += block.stride) {
    V(terms) terms = V(row_terms)(&all[row]);
    int64_t at = 0;
    for (; at + LANES <= block.width; at += LANES)
      V(row_result)(block, &terms, backward, start, at, LANES);
    if (at == block.width) continue;
    /* Storing some elements twice is quicker than a masked store. */
    if (at)
      V(row_result)(block, &terms, backward, start, block.width - LANES, LANES);
    else
      V(row_result)(block, &terms, backward, start, 0, block.width);
  }
}

static void V(row_results)(const tni_norm_block *block, const tni_norm_terms *terms) {
  if (block->upstream)
    V(each_row_result)(*block, terms, true);
  else
    V(each_row_result)(*block, terms, false);
}

static void V(add_parameter_sums)(const tni_norm_block *given, const tni_norm_terms *all,
                                  double *plain_totals, double *weighted_totals) {
  enum { ROWS = 16 };
  tni_norm_block block = *given;
  for (int64_t first = 0; first < block.rows; first += ROWS) {
    int64_t rows = tni_part_size(block.rows, first, ROWS);
    ELEMENT centres[ROWS], scales[ROWS], offsets[ROWS];
    for (int64_t row = 0; row < rows; row++) {
      centres[row] = (ELEMENT)all[first + row].centre;
      scales[row] = (ELEMENT)all[first + row].scale;
      offsets[row] = (ELEMENT)all[first + row].offset;
    }
    for (int64_t column = 0; column < block.width; column += LANES) {
      int64_t count = block.width - column, at = first * block.stride + column;
      T plain = V(splat)(0), weighted = plain;
      for (int64_t row = 0; row < rows; row++, at += block.stride) {
        T deviation = V(sub)(V(take)(block.input, at, count), V(splat)(centres[row]));
        T z = V(fma)(deviation, V(splat)(scales[row]), V(splat)(offsets[row]));
        T g = V(take)(block.upstream, at, count);
        plain = V(add)(plain, g);
        weighted = V(fma)(g, z, weighted);
      }
      V(add_to_doubles)(plain_totals + column, plain, count);
      V(add_to_doubles)(weighted_totals + column, weighted, count);
    }
  }
}

/* Columns, each in one lane. Memory is still read in the order of the rows. */

typedef struct V(panel) {
  _Alignas(64) ELEMENT centre[PANEL], scale[PANEL], offset[PANEL];
  _Alignas(64) ELEMENT gain[PANEL], average[PANEL], slope[PANEL];
} V(panel);

static void V(fill_panel)(V(panel) * panel, const tni_norm_terms *all, int64_t width) {
  for (int64_t column = 0; column < tni_parts_covering(width, LANES) * LANES; column++) {
    const tni_norm_terms *terms = &all[column < width ? column : 0];
    panel->centre[column] = (ELEMENT)terms->centre;
    panel->scale[column] = (ELEMENT)terms->scale;
    panel->offset[column] = (ELEMENT)terms->offset;
    panel->gain[column] = (ELEMENT)terms->gain;
    panel->average[column] = (ELEMENT)terms->average;
    panel->slope[column] = (ELEMENT)terms->slope;
  }
}

TNI_INLINE V(terms) V(column_terms)(const V(panel) * panel, int64_t at) {
  return (V(terms)){V(load)(panel->centre + at),  V(load)(panel->scale + at),
                    V(load)(panel->offset + at),  V(load)(panel->gain + at),
                    V(load)(panel->average + at), V(load)(panel->slope + at)};
}

/* Adds the sums of up to four rows, from `start`, to the partial sums of some columns. They are of
 * g and g * z going backward, and else of the deviations from the centre and their squares. */
TNI_INLINE void V(add_column_sums)(tni_norm_block block, const V(panel) * panel, bool backward,
                                   int64_t start, int64_t rows, int64_t column, int64_t count,
                                   ELEMENT partial[2][PANEL]) {
  V(terms) terms = {.centre = V(load)(panel->centre + column)};
  if (backward) terms = V(column_terms)(panel, column);
  T plain = V(load)(partial[0] + column), weighted = V(load)(partial[1] + column);
  for (int64_t at = start + column; rows > 0; rows--, at += block.stride) {
    T x = V(take)(block.input, at, count);
    V(foresee)(block.input, at + block.ahead);
    if (backward) V(foresee)(block.upstream, at + block.ahead);
    T z = backward ? V(standardise)(&terms, x) : V(sub)(x, terms.centre);
    T g = backward ? V(take)(block.upstream, at, count) : z;
    plain = V(add)(plain, g);
    weighted = V(fma)(g, z, weighted);
  }
  V(store)(partial[0] + column, plain);
  V(store)(partial[1] + column, weighted);
}

TNI_INLINE void V(column_totals)(tni_norm_block block, const V(panel) * panel, bool backward,
                                 double totals[2][PANEL]) {
  _Alignas(64) ELEMENT partial[2][PANEL];
  size_t padded = (size_t)tni_parts_covering(block.width, LANES) * LANES;
  for (int which = 0; which < 2; which++)
    memset(totals[which], 0, padded * sizeof(double));
  for (int64_t first = 0; first < block.rows; first += COLUMN_RUN) {
    for (int which = 0; which < 2; which++)
      memset(partial[which], 0, padded * sizeof(ELEMENT));
    for (int64_t row = first; row < first + COLUMN_RUN && row < block.rows; row += 4) {
      int64_t rows = tni_part_size(block.rows, row, 4), start = row * block.stride, column = 0;
      for (; column + LANES <= block.width; column += LANES)
        V(add_column_sums)(block, panel, backward, start, rows, column, LANES, partial);
      int64_t rest = block.width - column;
      if (rest) V(add_column_sums)(block, panel, backward, start, rows, column, rest, partial);
    }
    for (int which = 0; which < 2; which++)
      for (int64_t column = 0; column < block.width; column += LANES)
        V(add_to_doubles)(totals[which] + column, V(load)(partial[which] + column), LANES);
  }
}

static void V(column_deviations)(const tni_norm_block *block, const V(panel) * panel,
                                 double totals[2][PANEL]) {
  V(column_totals)(*block, panel, false, totals);
}

/* With a pivot from a quarter of the elements, the spread loses two bits at worst. */
static void V(column_moments)(const tni_norm_block *block, tni_moments *moments) {
  V(panel) panel;
  double totals[2][PANEL];
  tni_norm_block sample = *block;
  sample.rows = tni_parts_covering(block->rows, 4);
  memset(panel.centre, 0, sizeof panel.centre);
  V(column_deviations)(&sample, &panel, totals);
  for (int64_t column = 0; column < block->width; column++)
    panel.centre[column] = (ELEMENT)(totals[0][column] / (double)sample.rows);

  V(column_deviations)(block, &panel, totals);
  for (int64_t column = 0; column < block->width; column++) {
    const ELEMENT *x = (const ELEMENT *)block->input + column;
    double sum = totals[0][column], squares = totals[1][column];
    moments[column] = isfinite(squares)
                          ? moments_about(panel.centre[column], block->rows, sum, squares)
                          : V(wide_moments)(x, block->rows, block->stride, true);
  }
}

static void V(column_sums)(const tni_norm_block *block, const tni_norm_terms *terms,
                           tni_norm_sums *sums) {
  V(panel) panel;
  double totals[2][PANEL];
  V(fill_panel)(&panel, terms, block->width);
  V(column_totals)(*block, &panel, true, totals);
  for (int64_t column = 0; column < block->width; column++)
    sums[column] = (tni_norm_sums){totals[0][column], totals[1][column]};
}

TNI_INLINE void V(column_result)(tni_norm_block block, const V(panel) * panel, int64_t start,
                                 int64_t column, int64_t count) {
  V(terms) terms = V(column_terms)(panel, column);
  int64_t at = start + column;
  T a = V(take)(block.input, at, count);
  V(foresee_all)(block, block.upstream, at + block.ahead);
  if (block.upstream)
    a = V(gradient)(&terms, a, V(mul)(V(take)(block.upstream, at, count), terms.gain));
  else
    a = V(standardise)(&terms, a);
  V(put)(block.result, at, count, a);
}

static void V(column_results)(const tni_norm_block *given, const tni_norm_terms *terms) {
  tni_norm_block block = *given;
  V(panel) panel;
  V(fill_panel)(&panel, terms, block.width);
  for (int64_t row = 0, start = 0; row < block.rows; row++, start += block.stride) {
    int64_t column = 0;
    for (; column + LANES <= block.width; column += LANES)
      V(column_result)(block, &panel, start, column, LANES);
    if (column == block.width) continue;
    if (column)
      V(column_result)(block, &panel, start, block.width - LANES, LANES);
    else
      V(column_result)(block, &panel, start, 0, block.width);
  }
}

const tni_norm_loops TNI_PER_ISA(TNI_JOIN(tni_norm_loops, T)) = {
    .row_moments = V(row_moments),
    .column_moments = V(column_moments),
    .rows = {V(row_sums), V(row_results)},
    .columns = {V(column_sums), V(column_results)},
    .add_parameter_sums = V(add_parameter_sums)};
