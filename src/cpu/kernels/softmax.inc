/* Softmax, as a template over T: see cpu/math/template.h. Functions that take a `form` are inlined
 * where it is a constant. */
#include "cpu/kernels/partial.inc"

/* Where a row or a panel starts in each array. */
typedef struct V(place) {
  const ELEMENT *input, *upstream;
  ELEMENT *result;
} V(place);

TNI_INLINE V(place) V(place_at)(const tni_softmax_job *job, int64_t offset) {
  return (V(place)){(const ELEMENT *)job->input + offset, (const ELEMENT *)job->upstream + offset,
                    (ELEMENT *)job->result + offset};
}

/* A peak passes over NaN, which then spoils the sum of its line. */
TNI_INLINE T V(raise_peak)(T peak, V(place) place, int64_t at, int64_t count) {
  return V(larger)(V(read)(place.input + at, count, -INFINITY), peak);
}

/* What the elements from `at` add to the sums of their lines. */
TNI_INLINE T V(term)(tni_softmax_form form, V(place) place, int64_t at, int64_t count, T peak) {
  if (form == TNI_LOG_SOFTMAX_BACKWARD) return V(read)(place.upstream + at, count, 0);
  if (form == TNI_SOFTMAX_BACKWARD)
    return V(mul)(V(read)(place.upstream + at, count, 0), V(read)(place.input + at, count, 0));
  /* Unused lanes get an ordinary exponent, because underflow is slow. */
  T exponent = V(keep)(V(sub)(V(read)(place.input + at, count, 0), peak), count);
  T power = V(keep)(V(exp)(exponent), count);
  if (form == TNI_SOFTMAX) V(write)(place.result + at, power, count);
  return power;
}

/* The form in which V(finish) wants a line's sum. */
TNI_INLINE T V(summary)(tni_softmax_form form, T sum) {
  return form == TNI_SOFTMAX       ? V(div)(V(splat)(1), sum)
         : form == TNI_LOG_SOFTMAX ? V(log)(sum)
                                   : sum;
}

TNI_INLINE void V(finish)(tni_softmax_form form, V(place) place, int64_t at, int64_t count, T peak,
                          T summary) {
  T a = V(read)((form == TNI_SOFTMAX ? place.result : place.input) + at, count, 0);
  if (form == TNI_SOFTMAX)
    a = V(mul)(a, summary);
  else if (form == TNI_LOG_SOFTMAX)
    a = V(sub)(V(sub)(a, peak), summary);
  else if (form == TNI_SOFTMAX_BACKWARD)
    a = V(mul)(a, V(sub)(V(read)(place.upstream + at, count, 0), summary));
  else
    a = V(sub)(V(read)(place.upstream + at, count, 0), V(mul)(V(exp)(a), summary));
  V(write)(place.result + at, a, count);
}

TNI_INLINE ELEMENT V(row_peak)(V(place) place, int64_t start, int64_t end) {
  T peak = V(splat)(-INFINITY);
  for (; start + LANES <= end; start += LANES)
    peak = V(raise_peak)(peak, place, start, LANES);
  if (start < end) peak = V(raise_peak)(peak, place, start, end - start);
  return V(max_lanes)(peak);
}

TNI_INLINE ELEMENT V(row_sum)(tni_softmax_form form, V(place) place, int64_t start, int64_t end,
                              T peak) {
  double sum = 0;
  while (start < end) {
    int64_t stop = start + tni_part_size(end, start, RUN * LANES);
    T partial = V(splat)(0);
    for (; start + LANES <= stop; start += LANES)
      partial = V(add)(partial, V(term)(form, place, start, LANES, peak));
    if (start < stop) partial = V(add)(partial, V(term)(form, place, start, stop - start, peak));
    sum += V(sum_lanes)(partial);
    start = stop;
  }
  return (ELEMENT)sum;
}

/* Up to BATCH rows. Each stage of a row waits for the one before, but the rows can overlap. */
TNI_INLINE void V(rows)(tni_softmax_form form, V(place) place, int64_t length, int64_t count) {
  ELEMENT peaks[BATCH] = {0}, sums[BATCH > LANES ? BATCH : LANES] = {0};
  for (int64_t row = 0; is_forward(form) && row < count; row++)
    peaks[row] = V(row_peak)(place, row * length, (row + 1) * length);
  for (int64_t row = 0; row < count; row++)
    sums[row] = V(row_sum)(form, place, row * length, (row + 1) * length, V(splat)(peaks[row]));
  for (int64_t row = 0; row < count; row += LANES)
    V(store)(sums + row, V(summary)(form, V(load)(sums + row)));
  for (int64_t row = 0; row < count; row++) {
    T peak = V(splat)(peaks[row]), summary = V(splat)(sums[row]);
    int64_t at = row * length, end = at + length;
    for (; at + LANES <= end; at += LANES)
      V(finish)(form, place, at, LANES, peak, summary);
    if (at < end) V(finish)(form, place, at, end - at, peak, summary);
  }
}

/* The sums of `width` columns, whose `length` rows are `step` apart. */
TNI_INLINE void V(column_sums)(tni_softmax_form form, V(place) place, int64_t length, int64_t step,
                               int64_t width, const ELEMENT *peaks, ELEMENT *sums) {
  double totals[PANEL];
  for (int64_t start = 0; start < length; start += RUN) {
    for (int64_t column = 0; column < width; column += LANES)
      V(store)(sums + column, V(splat)(0));
    for (int64_t row = start; row < start + RUN && row < length; row++)
      for (int64_t column = 0; column < width; column += LANES) {
        T term = V(term)(form, place, row * step + column, width - column, V(load)(peaks + column));
        V(store)(sums + column, V(add)(V(load)(sums + column), term));
      }
    if (length <= RUN) return;
    for (int64_t column = 0; column < width; column++) {
      totals[column] = (start ? totals[column] : 0) + sums[column];
      sums[column] = (ELEMENT)totals[column];
    }
  }
}

TNI_INLINE void V(columns)(tni_softmax_form form, V(place) place, int64_t length, int64_t step,
                           int64_t width) {
  _Alignas(64) ELEMENT peaks[PANEL], sums[PANEL];
  for (int64_t column = 0; column < width; column += LANES)
    V(store)(peaks + column, V(splat)(-INFINITY));
  for (int64_t row = 0; is_forward(form) && row < length; row++)
    for (int64_t column = 0; column < width; column += LANES) {
      T peak = V(load)(peaks + column);
      V(store)(peaks + column, V(raise_peak)(peak, place, row * step + column, width - column));
    }

  V(column_sums)(form, place, length, step, width, peaks, sums);
  for (int64_t column = 0; column < width; column += LANES)
    V(store)(sums + column, V(summary)(form, V(load)(sums + column)));

  for (int64_t row = 0; row < length; row++)
    for (int64_t column = 0; column < width; column += LANES) {
      T peak = V(load)(peaks + column), summary = V(load)(sums + column);
      V(finish)(form, place, row * step + column, width - column, peak, summary);
    }
}

static void V(panel)(tni_softmax_form form, V(place) place, int64_t length, int64_t step,
                     int64_t width) {
  switch (form) {
  case TNI_SOFTMAX: V(columns)(TNI_SOFTMAX, place, length, step, width); break;
  case TNI_LOG_SOFTMAX: V(columns)(TNI_LOG_SOFTMAX, place, length, step, width); break;
  case TNI_SOFTMAX_BACKWARD: V(columns)(TNI_SOFTMAX_BACKWARD, place, length, step, width); break;
  default: V(columns)(TNI_LOG_SOFTMAX_BACKWARD, place, length, step, width);
  }
}

static void V(do_rows)(void *context, int64_t begin, int64_t end) {
  const tni_softmax_job *job = context;
  int64_t length = job->lines.length;
  int64_t batch = length <= PANEL ? BATCH : 1;
  for (int64_t row = begin; row < end; row += batch) {
    int64_t count = tni_part_size(end, row, batch);
    V(place) place = V(place_at)(job, row * length);
    switch (job->form) {
    case TNI_SOFTMAX: V(rows)(TNI_SOFTMAX, place, length, count); break;
    case TNI_LOG_SOFTMAX: V(rows)(TNI_LOG_SOFTMAX, place, length, count); break;
    case TNI_SOFTMAX_BACKWARD: V(rows)(TNI_SOFTMAX_BACKWARD, place, length, count); break;
    default: V(rows)(TNI_LOG_SOFTMAX_BACKWARD, place, length, count);
    }
  }
}

/* The items are groups of TILE neighbouring columns, which merge into panels where they can. */
static void V(do_columns)(void *context, int64_t begin, int64_t end) {
  const tni_softmax_job *job = context;
  tni_lines lines = job->lines;
  int64_t groups = tni_parts_covering(lines.inner, TILE);
  for (int64_t group = begin; group < end;) {
    int64_t column = group % groups * TILE;
    int64_t width =
        tni_part_size(lines.inner, column, tni_part_size(end, group, PANEL / TILE) * TILE);
    V(place) place = V(place_at)(job, group / groups * lines.length * lines.inner + column);
    V(panel)(job->form, place, lines.length, lines.inner, width);
    group += tni_parts_covering(width, TILE);
  }
}

/* Makes the `count` lines that begin at `starts` the columns of `tile`. */
static void V(gather_tile)(ELEMENT *restrict tile, const ELEMENT *from, tni_lines lines,
                           const int64_t *starts, int64_t count) {
  for (int64_t row = 0; row < lines.length; row++, tile += TILE, from += lines.inner)
#pragma GCC unroll 4
    for (int64_t line = 0; line < count; line++)
      tile[line] = from[starts[line]];
}

static void V(scatter_tile)(ELEMENT *restrict to, const ELEMENT *tile, tni_lines lines,
                            const int64_t *starts, int64_t count) {
  for (int64_t line = 0; line < count; line++)
#pragma GCC unroll 4
    for (int64_t row = 0; row < lines.length; row++)
      to[starts[line] + row * lines.inner] = tile[row * TILE + line];
}

static void V(do_tiles)(void *context, int64_t begin, int64_t end) {
  const tni_softmax_job *job = context;
  tni_lines lines = job->lines;
  _Alignas(64) ELEMENT input[SHORT_LINE * TILE], upstream[SHORT_LINE * TILE];
  _Alignas(64) ELEMENT result[SHORT_LINE * TILE];
  int64_t starts[TILE];
  for (int64_t first = begin * TILE; first < end * TILE; first += TILE) {
    int64_t count = tni_part_size(lines.outer * lines.inner, first, TILE);
    for (int64_t line = 0; line < count; line++)
      starts[line] = tni_line_start(lines, first + line);
    V(gather_tile)(input, job->input, lines, starts, count);
    if (!is_forward(job->form)) V(gather_tile)(upstream, job->upstream, lines, starts, count);
    V(panel)(job->form, (V(place)){input, upstream, result}, lines.length, TILE, count);
    V(scatter_tile)(job->result, result, lines, starts, count);
  }
}

void TNI_PER_ISA(TNI_JOIN(tni_softmax, T))(tni_softmax_job *job) {
  tni_lines lines = job->lines;
  int64_t cost = lines.length * element_cost(job->form);
  if (lines.length <= SHORT_LINE && lines.inner <= LANES / 2)
    tni_parallel_for(tni_parts_covering(lines.outer * lines.inner, TILE), 2 * TILE * cost,
                     V(do_tiles), job);
  else if (lines.inner == 1)
    tni_parallel_for(lines.outer, cost, V(do_rows), job);
  else
    tni_parallel_for(lines.outer * tni_parts_covering(lines.inner, TILE), TILE * cost,
                     V(do_columns), job);
}
