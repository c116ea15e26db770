/* Transforms of smooth lengths, made of sweeps that gather lines into panels and scatter them back.
 *
 * Many short lines take one sweep. A long or lonely line is seen as a matrix instead, and takes
 * two: one down its columns, which also twiddles and transposes them, and one down the new columns.

 * A template over T: see cpu/math/template.h. */

typedef struct V(sweep) {
  transform whole; /* whose `scale` applies to the last sweep */
  int64_t length;
  int64_t columns; /* of each line's matrix; 1 if lines are not split */
  bool is_first, is_last;
  const tni_circle *circle; /* of the whole length */
  V(pair) * roots;
  int64_t *order;
  T *lane_twiddles; /* for each row, those of the first PAIRS columns */
  atomic_bool failed;
} V(sweep);

/* Where the lines of a panel lie. */
typedef struct V(lanes) {
  int64_t count, step;
  int64_t starts[PAIRS];
} V(lanes);

static V(lanes)
    V(find_lanes)(const V(sweep) * sweep, tni_lines lines, int64_t panel, bool transposed) {
  V(lanes) lanes = {.step = lines.inner * (transposed ? 1 : sweep->columns)};
  if (sweep->columns == 1) {
    lanes.count = tni_part_size(lines.outer * lines.inner, panel * PAIRS, PAIRS);
    for (int64_t lane = 0; lane < lanes.count; lane++)
      lanes.starts[lane] = tni_line_start(lines, panel * PAIRS + lane);
    return lanes;
  }
  int64_t across = tni_parts_covering(sweep->columns, PAIRS);
  int64_t start = tni_line_start(lines, panel / across);
  int64_t column = panel % across * PAIRS;
  lanes.count = tni_part_size(sweep->columns, column, PAIRS);
  for (int64_t lane = 0; lane < lanes.count; lane++)
    lanes.starts[lane] = start + (column + lane) * lines.inner * (transposed ? sweep->length : 1);
  return lanes;
}

static bool V(are_adjacent)(const V(lanes) * lanes) {
  return lanes->starts[lanes->count - 1] - lanes->starts[0] == lanes->count - 1;
}

/* The bytes from each line to the next, if they fill the lanes and have no gaps; else 0. */
static int64_t V(row_step)(const V(lanes) * lanes) {
  bool are_rows = lanes->step == 1 && lanes->count == PAIRS;
  return are_rows ? (lanes->starts[1] - lanes->starts[0]) * (int64_t)sizeof(V(pair)) : 0;
}

static void V(gather)(T *panel, const V(pair) * input, const V(lanes) * lanes, int64_t length) {
  if (V(are_adjacent)(lanes)) {
    for (int64_t at = 0; at < length; at++)
      panel[at] = V(load_pairs)(input + lanes->starts[0] + at * lanes->step, lanes->count);
    return;
  }
  if (V(row_step)(lanes)) {
    tni_transposer_of(sizeof *input)((char *)panel, sizeof *panel,
                                     (const char *)(input + lanes->starts[0]), V(row_step)(lanes),
                                     length, PAIRS);
    return;
  }
  const V(pair) * lines[PAIRS]; /* spare lanes repeat the first line */
  for (int64_t lane = 0; lane < PAIRS; lane++)
    lines[lane] = input + lanes->starts[lane < lanes->count ? lane : 0];
  for (int64_t at = 0, from = 0, step = lanes->step; at < length; at++, from += step) {
#pragma GCC unroll 16
    for (int64_t lane = 0; lane < PAIRS; lane++)
      memcpy((V(pair) *)&panel[at] + lane, lines[lane] + from, sizeof(V(pair)));
  }
}

static void V(scatter)(V(pair) * result, const T *panel, const V(lanes) * lanes, int64_t length) {
  if (V(are_adjacent)(lanes)) {
    for (int64_t at = 0; at < length; at++)
      V(store_pairs)(result + lanes->starts[0] + at * lanes->step, panel[at], lanes->count);
    return;
  }
  /* A line at a time, since lines often lie a multiple of the cache's size apart. */
  enum { RUN = 64 };
  for (int64_t first = 0, step = lanes->step; first < length; first += RUN) {
    int64_t end = first + tni_part_size(length, first, RUN);
    if (V(row_step)(lanes)) {
      tni_transposer_of(sizeof *result)((char *)(result + lanes->starts[0] + first),
                                        V(row_step)(lanes), (const char *)(panel + first),
                                        sizeof *panel, PAIRS, end - first);
      continue;
    }
    for (int64_t lane = 0; lane < lanes->count; lane++) {
      V(pair) *line = result + lanes->starts[lane];
#pragma GCC unroll 4
      for (int64_t at = first; at < end; at++)
        memcpy(line + at * step, (const V(pair) *)&panel[at] + lane, sizeof *line);
    }
  }
}

static void V(twiddle)(const V(sweep) * sweep, T *panel, int64_t column) {
  for (int64_t row = 1; row < sweep->length; row++) {
    V(pair) shared = V(rounded)(root_towards(&sweep->whole, sweep->circle, row * column));
    T twiddles = V(times)(sweep->lane_twiddles[row], V(factor_of_pair)(shared));
    panel[row] = V(times)(panel[row], V(factor_of)(twiddles));
  }
}

/* Small buffers of the cache are not aligned for every vector, so these are never small. */
static size_t V(panel_bytes)(int64_t length) {
  return (size_t)(length + 64) * sizeof(T);
}

static void V(sweep_panel)(const V(sweep) * sweep, int64_t index, T *buffers) {
  const transform *whole = &sweep->whole;
  int64_t length = sweep->length;
  bool is_alone = sweep->is_first && sweep->is_last;
  V(lanes) from = V(find_lanes)(sweep, sweep->is_first ? whole->from : whole->to, index, false);
  V(lanes) to = V(find_lanes)(sweep, whole->to, index, !sweep->is_last);
  if (is_alone && whole->before)
    whole->before(whole->context, index * PAIRS, index * PAIRS + from.count);
  V(gather)(buffers, sweep->is_first ? whole->input : whole->result, &from, length);
  V(passes)
  passes = {buffers,
            buffers + length,
            length,
            whole->inverse,
            sweep->is_last ? (ELEMENT)whole->scale : 1,
            sweep->roots,
            sweep->order};
  V(transform_stretch)(&passes, (V(stretch)){0, length, length});
  if (!sweep->is_last)
    V(twiddle)(sweep, passes.result, index % tni_parts_covering(sweep->columns, PAIRS) * PAIRS);
  V(scatter)(whole->result, passes.result, &to, length);
  if (is_alone && whole->after)
    whole->after(whole->context, index * PAIRS, index * PAIRS + to.count);
}

static void V(sweep_panels)(void *context, int64_t begin, int64_t end) {
  V(sweep) *sweep = context;
  T *buffers = tni_cache_take(V(panel_bytes)(2 * sweep->length));
  if (!buffers) sweep->failed = true;
  for (int64_t index = begin; index < end && buffers; index++)
    V(sweep_panel)(sweep, index, buffers);
  tni_cache_give(buffers, V(panel_bytes)(2 * sweep->length));
}

static bool V(run_sweep)(const transform *whole, const tni_circle *circle, int64_t length,
                         bool is_first, bool is_last) {
  V(sweep) sweep = {*whole, length, whole->length / length, is_first, is_last, .circle = circle};
  int64_t twiddled = is_last ? 0 : length;
  size_t bytes = V(panel_bytes)(twiddled) + (size_t)length * (sizeof(V(pair)) + sizeof(int64_t));
  sweep.lane_twiddles = tni_cache_take(bytes);
  if (!sweep.lane_twiddles) return false;
  sweep.roots = (V(pair) *)(sweep.lane_twiddles + twiddled);
  sweep.order = (int64_t *)(sweep.roots + length);
  list_frequencies(sweep.order, length);
  for (int64_t at = 0; at < length; at++)
    sweep.roots[at] = V(rounded)(root_towards(whole, circle, at * sweep.columns));
  for (int64_t row = 0; row < twiddled; row++) {
    V(pair) twiddles[PAIRS];
    for (int64_t lane = 0; lane < PAIRS; lane++)
      twiddles[lane] =
          V(rounded)(root_towards(whole, circle, lane < sweep.columns ? row * lane : 0));
    sweep.lane_twiddles[row] = V(load_pairs)(twiddles, PAIRS);
  }
  int64_t lines = whole->from.outer * whole->from.inner;
  int64_t panels = sweep.columns == 1 ? tni_parts_covering(lines, PAIRS)
                                      : lines * tni_parts_covering(sweep.columns, PAIRS);
  tni_parallel_for(panels, length * PAIRS * 12, V(sweep_panels), &sweep);
  tni_cache_give(sweep.lane_twiddles, bytes);
  return !sweep.failed;
}

/* The length of the first sweep over `count` lines. If that is their whole length, the result may
 * be the input. */
static int64_t V(first_sweep)(int64_t count, int64_t length) {
  bool lonely = count < PAIRS && length >= SHORTEST_SPLIT;
  return lonely || length > LONGEST_PANEL ? middle_factor(length) : length;
}

static bool V(transform_smooth)(const transform *whole) {
  int64_t length = whole->length,
          rows = V(first_sweep)(whole->from.outer * whole->from.inner, length);
  if (rows < length) run_apart(whole, whole->before);
  tni_circle circle;
  bool done = tni_circle_open(&circle, length) &&
              V(run_sweep)(whole, &circle, rows, true, rows == length) &&
              (rows == length || V(run_sweep)(whole, &circle, length / rows, false, true));
  tni_circle_close(&circle);
  if (done && rows < length) run_apart(whole, whole->after);
  return done;
}
