/* See separable.simd.c. A template over T: see cpu/math/template.h. */
#define TERM V(term)
#define QUAD V(quad)
#define LINE V(line)
#define BLOCK V(block)
#define WIDE_PART V(wide_part)

/* Weighted sums of runs of elements. */

typedef struct TERM {
  const ELEMENT *from;
  ELEMENT weight;
} TERM;

/* Appends the taps of `window` that count, which lie `step` elements apart. */
TNI_INLINE TERM *V(add_terms)(TERM *terms, const tni_window *window, const ELEMENT *from,
                              int64_t step, double factor) {
  for (int64_t tap = 0; tap < window->count; tap++) {
    *terms = (TERM){from + tap * step, (ELEMENT)(tni_weight_of(window, tap) * factor)};
    terms += terms->weight != 0;
  }
  return terms;
}

/* One register of the sum, of which only the first `lanes` lanes are read. */
TNI_INLINE PART V(weigh_run)(const TERM *terms, int64_t count, int64_t at, int64_t lanes) {
  PART sum = V(read_some)(terms[0].from + at, lanes) * terms[0].weight;
  for (int64_t i = 1; i < count; i++)
    sum = V(part_fma)(V(read_some)(terms[i].from + at, lanes), V(part_splat)(terms[i].weight), sum);
  return sum;
}

/* Four registers of a sum. */
typedef struct QUAD {
  T low, high;
} QUAD;

TNI_INLINE void V(add_to_quad)(QUAD *sum, const ELEMENT *from, ELEMENT weight) {
  sum->low = V(fma)(V(load)(from), V(splat)(weight), sum->low);
  sum->high = V(fma)(V(load)(from + LANES), V(splat)(weight), sum->high);
}

/* Adding to -0 changes nothing, not even the sign of a zero. */
TNI_INLINE QUAD V(empty_quad)(void) {
  return (QUAD){V(splat)((ELEMENT)-0.0), V(splat)((ELEMENT)-0.0)};
}

TNI_INLINE QUAD V(weigh_quad)(const TERM *terms, int64_t count, int64_t at) {
  QUAD sum = V(empty_quad)();
  for (int64_t i = 0; i < count; i++)
    V(add_to_quad)(&sum, terms[i].from + at, terms[i].weight);
  return sum;
}

TNI_INLINE void V(store_quad)(ELEMENT *to, QUAD sum, ELEMENT divisor) {
  if (divisor != 1)
    sum = (QUAD){V(div)(sum.low, V(splat)(divisor)), V(div)(sum.high, V(splat)(divisor))};
  V(store)(to, sum.low);
  V(store)(to + LANES, sum.high);
}

/* Writes up to four registers' worth of `length` elements of a sum of any number of terms. */
static void V(weigh_many)(ELEMENT *to, int64_t length, const TERM *terms, int64_t count,
                          int64_t at) {
  if (count > RUN) {
    ELEMENT later[4 * WIDTH];
    V(weigh_many)(to, length, terms, count / 2, at);
    V(weigh_many)(later, length, terms + count / 2, count - count / 2, at);
    for (int64_t done = 0; done < length; done += WIDTH)
      V(write)(to + done, V(read)(to + done) + V(read)(later + done));
  } else if (length == 4 * WIDTH) {
    V(store_quad)(to, V(weigh_quad)(terms, count, at), 1);
  } else {
    for (int64_t done = 0; done < length; done += WIDTH)
      V(write)(to + done, V(weigh_run)(terms, count, at + done, length - done));
  }
}

/* Writes `length` elements, each the sum of the terms over `divisor`. */
static void V(combine_any)(ELEMENT *to, int64_t length, const TERM *terms, int64_t count,
                           ELEMENT divisor) {
  ELEMENT sums[4 * WIDTH] = {0};
  for (int64_t at = 0; at < length; at += 4 * WIDTH) {
    int64_t part = tni_part_size(length, at, 4 * WIDTH);
    if (count > 0) V(weigh_many)(sums, part, terms, count, at);
    for (int64_t done = 0; done < part; done += WIDTH)
      V(write_some)(to + at + done, V(read)(sums + done) / divisor, part - done);
  }
}

/* The same for a line, which has room for whole registers, and with no divisor. Each term is read
 * only up to `readable` elements. Registers do not overlap, so that the loads which follow at once
 * can be served from these stores. */
TNI_INLINE void V(combine)(ELEMENT *to, int64_t length, const TERM *terms, int64_t count,
                           int64_t readable) {
  if (count == 0 || count > RUN) {
    V(combine_any)(to, length, terms, count, 1);
    return;
  }
  int64_t at = 0;
  for (; at + 4 * WIDTH <= length; at += 4 * WIDTH)
    V(store_quad)(to + at, V(weigh_quad)(terms, count, at), 1);
  for (; at < length && at + WIDTH <= readable; at += WIDTH)
    V(write)(to + at, V(weigh_run)(terms, count, at, WIDTH));
  if (at < length) V(write)(to + at, V(weigh_run)(terms, count, at, length - at));
}

/* What the first step leaves for the second. */
typedef struct LINE {
  const ELEMENT *elements;
  int64_t first; /* the pixel of the rows at which it starts */
  double divisor;
  ELEMENT *room; /* scratch, like the next */
  TERM *terms;
} LINE;

TNI_INLINE void V(combine_rows)(const job *job, const tni_strip *strip, LINE *line) {
  const tni_windows *axes = job->strips.axes;
  const tni_window *deep = &axes[TNI_DEPTH].at[strip->depth];
  const tni_window *high = &axes[TNI_HEIGHT].at[strip->height];
  int64_t row_length = axes[TNI_WIDTH].from * job->inner;
  line->first = axes[TNI_WIDTH].at[strip->begin].first;
  line->divisor = deep->divisor * high->divisor;
  TERM *end = line->terms;
  for (int64_t tap = 0; tap < deep->count; tap++) {
    int64_t slice = strip->image * axes[TNI_DEPTH].from + deep->first + tap;
    int64_t row = slice * axes[TNI_HEIGHT].from + high->first;
    const ELEMENT *from = (const ELEMENT *)job->input + row * row_length +
                          (line->first + tni_strip_shift(axes, strip)) * job->inner;
    end = V(add_terms)(end, high, from, row_length, tni_weight_of(deep, tap));
  }
  int64_t length = span_of(&axes[TNI_WIDTH], strip->begin, strip->end) * job->inner;
  int64_t count = end - line->terms;
  int64_t readable = count ? (const ELEMENT *)job->input + job->input_length - end[-1].from : 0;
  bool is_ready = count == 1 && line->terms->weight == 1 && length + job->overrun <= readable;
  line->elements = is_ready ? line->terms->from : line->room;
  if (!is_ready) V(combine)(line->room, length, line->terms, count, readable);
}

/* Lanes across the channels. */

/* A pixel of at least a register of channels, from a window of 1 to RUN taps. */
TNI_INLINE void V(map_pixel)(ELEMENT *to, const ELEMENT *from, int64_t inner, tni_window window,
                             ELEMENT divisor) {
  int64_t at = 0;
  for (; at + 4 * WIDTH <= inner; at += 4 * WIDTH) {
    QUAD sum = V(empty_quad)();
    for (int64_t tap = 0; tap < window.count; tap++) {
      ELEMENT weight = window.weights ? (ELEMENT)window.weights[tap] : 1;
      if (weight != 0) V(add_to_quad)(&sum, from + tap * inner + at, weight);
    }
    V(store_quad)(to + at, sum, divisor);
  }
  for (; at < inner; at += WIDTH) {
    int64_t start = at + WIDTH <= inner ? at : inner - WIDTH; /* the last two may overlap */
    PART sum = V(part_splat)((ELEMENT)-0.0);
    for (int64_t tap = 0; tap < window.count; tap++) {
      ELEMENT weight = window.weights ? (ELEMENT)window.weights[tap] : 1;
      if (weight != 0)
        sum = V(part_fma)(V(read)(from + tap * inner + start), V(part_splat)(weight), sum);
    }
    if (divisor != 1) sum /= divisor;
    V(write)(to + start, sum);
  }
}

static void V(map_channels)(const job *job, const tni_strip *strip, const LINE *line, ELEMENT *to) {
  int64_t inner = job->inner;
  LINE own = *line;
  const tni_window *windows = job->strips.axes[TNI_WIDTH].at;
  for (int64_t at = strip->begin, end = strip->end; at < end; at++, to += inner) {
    const tni_window *window = &windows[at];
    const ELEMENT *from = own.elements + (window->first - own.first) * inner;
    ELEMENT divisor = (ELEMENT)(own.divisor * window->divisor);
    if (window->count > 0 && window->count <= RUN && inner >= WIDTH) {
      V(map_pixel)(to, from, inner, *window, divisor);
    } else {
      int64_t count = V(add_terms)(own.terms, window, from, inner, 1) - own.terms;
      V(combine_any)(to, inner, own.terms, count, divisor);
    }
  }
}

/* Lanes across the taps of one window. */

typedef double WIDE_PART __attribute__((vector_size(WIDTH * 8), aligned(8), may_alias));

/* `sum + a * weights`, to which a lane of weight 0 adds nothing even if it is NaN. */
TNI_INLINE PART V(add_weighted)(PART sum, PART a, PART weights) {
  PART zero = {0};
  return V(part_fma)(V(part_select)(V(part_ne)(weights, zero), a, zero), weights, sum);
}

/* The partial sums of `count` taps from `tap` on, which fill whole registers. */
TNI_INLINE PART V(dot_run)(const ELEMENT *from, const double *weights, int64_t tap, int64_t count) {
  int64_t end = tap + count;
  T sums = V(splat)(0);
  for (; !weights && tap + LANES <= end; tap += LANES)
    sums = V(add)(sums, V(load)(from + tap));
  if (!weights && tap < end) sums.low += V(read)(from + tap);
  for (; weights && tap < end; tap += WIDTH) {
    PART narrowed = __builtin_convertvector(*(const WIDE_PART *)&weights[tap], PART);
    sums.low = V(add_weighted)(sums.low, V(read)(from + tap), narrowed);
  }
  return sums.low + sums.high;
}

static PART V(dot_halves)(const ELEMENT *from, const double *weights, int64_t tap, int64_t count) {
  if (count <= RUN * LANES) return V(dot_run)(from, weights, tap, count);
  int64_t half = count / LANES / 2 * LANES;
  return V(dot_halves)(from, weights, tap, half) +
         V(dot_halves)(from, weights, tap + half, count - half);
}

TNI_INLINE ELEMENT V(add_lanes)(PART a) {
  typedef ELEMENT narrow __attribute__((vector_size(16)));
  union {
    PART whole;
    narrow pieces[TNI_PART_BYTES / 16];
  } split = {a};
  narrow sum = split.pieces[0];
#pragma GCC unroll 4
  for (int piece = 1; piece < TNI_PART_BYTES / 16; piece++)
    sum += split.pieces[piece];
  return PICK((sum[0] + sum[2]) + (sum[1] + sum[3]), sum[0] + sum[1]);
}

static void V(map_taps)(const job *job, const tni_strip *strip, const LINE *line, ELEMENT *to) {
  for (int64_t at = strip->begin; at < strip->end; at++) {
    const tni_window *window = &job->strips.axes[TNI_WIDTH].at[at];
    const ELEMENT *from = line->elements + (window->first - line->first);
    int64_t whole = window->count & -WIDTH;
    ELEMENT sum = window->count ? (ELEMENT)-0.0 : 0;
    for (int64_t tap = whole; tap < window->count; tap++) {
      ELEMENT weight = window->weights ? (ELEMENT)window->weights[tap] : 1;
      if (weight != 0) sum += from[tap] * weight;
    }
    if (whole > RUN * LANES)
      sum += V(add_lanes)(V(dot_halves)(from, window->weights, 0, whole));
    else if (whole > 0)
      sum += V(add_lanes)(V(dot_run)(from, window->weights, 0, whole));
    *to++ = job->divides ? sum / (ELEMENT)(line->divisor * window->divisor) : sum;
  }
}

/* Lanes across neighbouring results. The plan has a block for each register of a row, and for each
 * block a register of weights for each tap, which are 0 past the end of a window. */

typedef struct BLOCK {
  words pattern; /* of the first tap; each later one is a pixel further on */
  V(part_unaligned) divisors;
  int64_t offset;
} BLOCK;

static void V(plan)(tni_images *images, job *job) {
  const tni_windows *across = &job->strips.axes[TNI_WIDTH];
  int64_t inner = job->inner;
  int64_t count = tni_parts_covering(across->listed * inner, WIDTH);
  BLOCK *blocks = tni_images_take(images, count, sizeof *blocks);
  ELEMENT *weights = tni_images_take(images, count * across->widest, sizeof(PART));
  if (!blocks || !weights) return;
  job->blocks = blocks;
  job->weights = weights;
  const tni_window *window = across->at;
  for (int64_t block = 0, channel = 0; block < count; block++, weights += across->widest * WIDTH) {
    int64_t offsets[WIDTH];
    for (int lane = 0; lane < WIDTH; lane++) {
      offsets[lane] = window->first * inner + channel;
      blocks[block].divisors[lane] = (ELEMENT)window->divisor;
      for (int64_t tap = 0; tap < across->widest; tap++)
        weights[tap * WIDTH + lane] = tap < window->count ? (ELEMENT)tni_weight_of(window, tap) : 0;
      /* Lanes past the end of the row repeat its last pixel. */
      channel = channel + 1 < inner ? channel + 1 : 0;
      window += channel == 0 && window + 1 < across->at + across->listed;
    }
    blocks[block].offset = V(make_pattern)(offsets, &blocks[block].pattern, &job->reach);
  }
}

/* The last register may spill into later strips, but not past `limit`. */
TNI_INLINE void V(map_planned)(const job *job, const tni_strip *strip, const LINE *line,
                               ELEMENT *to, const ELEMENT *limit, reach reach, int64_t taps) {
  int64_t inner = job->inner;
  int64_t skipped = line->first * inner;
  int64_t first = strip->begin * inner / WIDTH;
  const BLOCK *block = (const BLOCK *)job->blocks + first;
  const ELEMENT *weights = (const ELEMENT *)job->weights + first * taps * WIDTH;
  const ELEMENT *elements = line->elements;
  bool divides = job->divides;
  ELEMENT divisor = (ELEMENT)line->divisor;
  for (int64_t at = 0, end = (strip->end - strip->begin) * inner; at < end; at += WIDTH, block++) {
    const ELEMENT *from = elements + (block->offset - skipped);
    PART sum = V(part_splat)((ELEMENT)-0.0);
#pragma GCC unroll 2
    for (int64_t tap = 0; tap < taps; tap++, from += inner, weights += WIDTH)
      sum = V(add_weighted)(sum, V(pick)(from, &block->pattern, reach), V(read)(weights));
    if (divides) sum /= block->divisors * divisor;
    V(write_some)(to + at, sum, limit - to - at);
  }
}

static void V(map_strips)(void *context, int64_t begin, int64_t end) {
  job *job = context;
  size_t line_bytes = (size_t)job->line_length * sizeof(ELEMENT);
  size_t bytes = line_bytes + (size_t)job->most_terms * sizeof(TERM);
  char *memory = tni_cache_take(bytes);
  if (!memory) {
    job->strips.lacked_memory = true;
    return;
  }
  LINE line = {.room = (ELEMENT *)memory, .terms = (TERM *)(memory + line_bytes)};
  const ELEMENT *limit =
      (ELEMENT *)job->result + tni_strip_at(&job->strips, end).pixel * job->inner;
  int64_t taps = job->strips.axes[TNI_WIDTH].widest;
  tni_strip strip = tni_strip_at(&job->strips, begin);
  for (; begin < end; begin++, tni_next_strip(&job->strips, &strip)) {
    ELEMENT *to = (ELEMENT *)job->result + strip.pixel * job->inner;
    V(combine_rows)(job, &strip, &line);
    if (!job->blocks)
      (job->inner > 1 ? V(map_channels) : V(map_taps))(job, &strip, &line, to);
    else if (can_pick_from(job->reach, ONE_PART) && taps == 2)
      V(map_planned)(job, &strip, &line, to, limit, ONE_PART, 2);
    else if (can_pick_from(job->reach, ONE_PART))
      V(map_planned)(job, &strip, &line, to, limit, ONE_PART, taps);
    else if (can_pick_from(job->reach, TWO_PARTS))
      V(map_planned)(job, &strip, &line, to, limit, TWO_PARTS, taps);
    else
      V(map_planned)(job, &strip, &line, to, limit, LANE_BY_LANE, taps);
  }
  tni_cache_give(memory, bytes);
}

void TNI_PER_ISA(TNI_JOIN(tni_separable, T))(tni_images *images, const tni_windows *axes,
                                             const void *input, void *result) {
  const tni_windows *across = &axes[TNI_WIDTH];
  int64_t inner = images->inner;
  job job = {.inner = inner, .input = input, .result = result, .divides = has_divisors(axes)};
  bool planned = is_worth_planning(images, across, LANES);
  int64_t grain = planned ? WIDTH : 1;
  int64_t length = STRIP_ELEMENTS / inner / tni_parts_covering(across->from, across->to);
  if (length < SHORTEST_STRIP && across->widest <= RUN) length = SHORTEST_STRIP;
  tni_cut_strips(&job.strips, axes, images->outer, length < grain ? grain : length / grain * grain);
  if (planned) V(plan)(images, &job);
  if (images->stage.error) return;
  int64_t span = longest_span(&job.strips) * inner;
  job.input_length = images->outer * tni_pixel_count(images->from) * inner;
  job.overrun = planned ? across->widest * inner + 2 * WIDTH : 0;
  job.line_length = tni_parts_covering(span + job.overrun, WIDTH) * WIDTH;
  job.most_terms = tni_most_rows(axes) + (inner > 1 ? across->widest : 0) + 1;
  int64_t cost = 64 + span * tni_most_rows(axes) + job.strips.length * inner * (across->widest + 1);
  tni_parallel_for(job.strips.count, cost, V(map_strips), &job);
  if (job.strips.lacked_memory) tni_images_lack_memory(images);
}

#undef TERM
#undef QUAD
#undef LINE
#undef BLOCK
#undef WIDE_PART
