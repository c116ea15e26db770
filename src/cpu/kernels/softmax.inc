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

TNI_INLINE double V(row_sum)(tni_softmax_form form, V(place) place, int64_t start, int64_t end,
                             T peak, int64_t ahead) {
  double sum = 0;
  while (start < end) {
    int64_t stop = start + tni_part_size(end, start, RUN * LANES);
    T partial = V(splat)(0);
    for (; start + LANES <= stop; start += LANES) {
      if (is_forward(form)) V(foresee)(place.input, start + ahead);
      if (is_forward(form) && place.result) V(foresee)(place.result, start + ahead);
      partial = V(add)(partial, V(term)(form, place, start, LANES, peak));
    }
    if (start < stop) partial = V(add)(partial, V(term)(form, place, start, stop - start, peak));
    sum += V(sum_lanes)(partial);
    start = stop;
  }
  return sum;
}

static tni_softmax_sum V(sum_row)(const void *row, int64_t length) {
  V(place) place = {row, row, NULL};
  ELEMENT peak = V(row_peak)(place, 0, length);
  return (tni_softmax_sum){peak,
                           V(row_sum)(TNI_LOG_SOFTMAX, place, 0, length, V(splat)(peak), length)};
}

TNI_INLINE void V(scale_some)(ELEMENT *to, const ELEMENT *from, int64_t count, T peak, T factor) {
  T power = V(exp)(V(keep)(V(sub)(V(read)(from, count, 0), peak), count));
  V(write)(to, V(mul)(power, factor), count);
}

static void V(scale_row)(void *result, const void *row, int64_t length, tni_softmax_sum of_row,
                         double factor) {
  T peak = V(splat)((ELEMENT)of_row.peak), share = V(splat)((ELEMENT)(factor / of_row.sum));
  const ELEMENT *from = row;
  ELEMENT *to = result;
  int64_t at = 0;
  for (; at + LANES <= length; at += LANES)
    V(scale_some)(to + at, from + at, LANES, peak, share);
  if (at < length) V(scale_some)(to + at, from + at, length - at, peak, share);
}

/* Up to BATCH rows. Each stage of a row waits for the one before, but the rows can overlap. */
TNI_INLINE void V(rows)(tni_softmax_form form, V(place) place, int64_t length, int64_t count) {
  ELEMENT peaks[BATCH] = {0}, sums[BATCH > LANES ? BATCH : LANES] = {0};
  int64_t ahead = tni_part_size(count * length, 0, FARTHEST_AHEAD);
  for (int64_t row = 0; is_forward(form) && row < count; row++)
    peaks[row] = V(row_peak)(place, row * length, (row + 1) * length);
  for (int64_t row = 0; row < count; row++)
    sums[row] = (ELEMENT)V(row_sum)(form, place, row * length, (row + 1) * length,
                                    V(splat)(peaks[row]), ahead);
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

/* Some neighbouring columns, whose rows are `step` apart. Their peaks and sums are whole vectors.
 */
typedef struct V(panel) {
  V(place) place;
  int64_t step, width;
  ELEMENT *peaks, *sums;
} V(panel);

TNI_INLINE void V(do_stage)(band_stage stage, tni_softmax_form form, V(panel) panel, int64_t first,
                            int64_t rows) {
  ELEMENT *found = stage == FIND_PEAKS ? panel.peaks : panel.sums;
  for (int64_t column = 0; stage != FINISH && column < panel.width; column += LANES)
    V(store)(found + column, V(splat)(stage == FIND_PEAKS ? -INFINITY : 0));
  for (int64_t row = first; row < first + rows; row++)
    for (int64_t column = 0; column < panel.width; column += LANES) {
      int64_t at = row * panel.step + column, count = panel.width - column;
      T peak = is_forward(form) ? V(load)(panel.peaks + column) : V(splat)(0);
      if (stage == FIND_PEAKS)
        V(store)(found + column, V(raise_peak)(peak, panel.place, at, count));
      else if (stage == FIND_SUMS)
        V(store)
      (found + column,
       V(add)(V(load)(found + column), V(term)(form, panel.place, at, count, peak)));
      else V(finish)(form, panel.place, at, count, peak, V(load)(panel.sums + column));
    }
}

TNI_INLINE void V(sum_or_finish)(band_stage stage, tni_softmax_form form, V(panel) panel,
                                 int64_t first, int64_t rows) {
  if (stage == FIND_SUMS)
    V(do_stage)(FIND_SUMS, form, panel, first, rows);
  else
    V(do_stage)(FINISH, form, panel, first, rows);
}

static void V(do_band)(band_stage stage, tni_softmax_form form, const V(panel) * panel,
                       int64_t first, int64_t rows) {
  if (stage == FIND_PEAKS)
    V(do_stage)(FIND_PEAKS, TNI_SOFTMAX, *panel, first, rows);
  else if (form == TNI_SOFTMAX)
    V(sum_or_finish)(stage, TNI_SOFTMAX, *panel, first, rows);
  else if (form == TNI_LOG_SOFTMAX)
    V(sum_or_finish)(stage, TNI_LOG_SOFTMAX, *panel, first, rows);
  else if (form == TNI_SOFTMAX_BACKWARD)
    V(sum_or_finish)(stage, TNI_SOFTMAX_BACKWARD, *panel, first, rows);
  else
    V(sum_or_finish)(stage, TNI_LOG_SOFTMAX_BACKWARD, *panel, first, rows);
}

static void V(summarise)(tni_softmax_form form, ELEMENT *sums, int64_t width) {
  for (int64_t column = 0; column < width; column += LANES)
    V(store)(sums + column, V(summary)(form, V(load)(sums + column)));
}

/* At most PANEL columns, through every stage. */
static void V(do_panel)(tni_softmax_form form, V(place) place, int64_t length, int64_t step,
                        int64_t width) {
  _Alignas(64) ELEMENT peaks[PANEL], sums[PANEL];
  double totals[PANEL];
  V(panel) panel = {place, step, width, peaks, sums};
  if (is_forward(form)) V(do_band)(FIND_PEAKS, form, &panel, 0, length);
  for (int64_t start = 0; start < length; start += RUN) {
    V(do_band)(FIND_SUMS, form, &panel, start, tni_part_size(length, start, RUN));
    for (int64_t column = 0; length > RUN && column < width; column++) {
      totals[column] = (start ? totals[column] : 0) + sums[column];
      sums[column] = (ELEMENT)totals[column];
    }
  }
  V(summarise)(form, sums, width);
  V(do_band)(FINISH, form, &panel, 0, length);
}

/* The peaks of a band, which its sums follow. The first band's end as those of its whole matrix. */
static ELEMENT *V(room_of)(const banding *bands, int64_t band) {
  return (ELEMENT *)bands->job->band_room + 2 * band * bands->padded;
}

static void V(do_bands)(void *context, int64_t begin, int64_t end) {
  const banding *bands = context;
  tni_lines lines = bands->job->lines;
  for (int64_t band = begin; band < end; band++) {
    int64_t matrix = band / bands->bands, first = band % bands->bands * RUN;
    ELEMENT *own = V(room_of)(bands, band), *whole = V(room_of)(bands, matrix * bands->bands);
    V(panel)
    panel = {V(place_at)(bands->job, matrix * lines.length * lines.inner), lines.inner, lines.inner,
             bands->stage == FIND_PEAKS ? own : whole,
             (bands->stage == FIND_SUMS ? own : whole) + bands->padded};
    V(do_band)
    (bands->stage, bands->job->form, &panel, first, tni_part_size(lines.length, first, RUN));
  }
}

static void V(merge_bands)(const banding *bands, ELEMENT *room) {
  int64_t width = bands->job->lines.inner, step = 2 * bands->padded;
  for (int64_t column = 0; column < width; column += LANES) {
    ELEMENT *found = room + column + (bands->stage == FIND_SUMS ? bands->padded : 0);
    double totals[LANES] = {0};
    for (int64_t at = 0; at < bands->bands * step; at += step)
      if (bands->stage == FIND_PEAKS)
        V(store)(found, V(larger)(V(load)(found + at), V(load)(found)));
      else
        for (int lane = 0; lane < LANES; lane++)
          totals[lane] += found[at + lane];
    for (int lane = 0; bands->stage == FIND_SUMS && lane < LANES; lane++)
      found[lane] = (ELEMENT)totals[lane];
  }
  if (bands->stage == FIND_SUMS) V(summarise)(bands->job->form, room + bands->padded, width);
}

static void V(run_in_bands)(const tni_softmax_job *job) {
  tni_lines lines = job->lines;
  banding bands = {job, is_forward(job->form) ? FIND_PEAKS : FIND_SUMS,
                   tni_parts_covering(lines.length, RUN),
                   tni_parts_covering(lines.inner, TILE) * TILE};
  for (; bands.stage <= FINISH; bands.stage++) {
    tni_parallel_for(lines.outer * bands.bands, RUN * bands.padded * element_cost(job->form),
                     V(do_bands), &bands);
    for (int64_t matrix = 0; bands.stage != FINISH && matrix < lines.outer; matrix++)
      V(merge_bands)(&bands, V(room_of)(&bands, matrix * bands.bands));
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
    V(do_panel)(job->form, place, lines.length, lines.inner, width);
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
    V(do_panel)(job->form, (V(place)){input, upstream, result}, lines.length, TILE, count);
    V(scatter_tile)(job->result, result, lines, starts, count);
  }
}

static void V(run)(tni_softmax_job *job) {
  tni_lines lines = job->lines;
  int64_t cost = lines.length * element_cost(job->form);
  if (job->band_room)
    V(run_in_bands)(job);
  else if (lines.length <= SHORT_LINE && lines.inner <= LANES / 2)
    tni_parallel_for(tni_parts_covering(lines.outer * lines.inner, TILE), 2 * TILE * cost,
                     V(do_tiles), job);
  else if (lines.inner == 1)
    tni_parallel_for(lines.outer, cost, V(do_rows), job);
  else
    tni_parallel_for(lines.outer * tni_parts_covering(lines.inner, TILE), TILE * cost,
                     V(do_columns), job);
}

const tni_softmax_loops TNI_PER_ISA(TNI_JOIN(tni_softmax, T)) = {V(run), V(sum_row), V(scale_row)};
