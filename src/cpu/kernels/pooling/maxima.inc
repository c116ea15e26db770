/* See maxima.simd.c. A template over T: see cpu/math/template.h. */
#define PIXEL V(pixel)
#define PIXELS V(pixels)
#define INDICES V(indices)
#define LEADER V(leader)
#define STEP V(step)
#define BLOCK V(block)

typedef PICK(int32_t, int64_t) PIXEL;
typedef PIXEL PIXELS __attribute__((vector_size(TNI_PART_BYTES), aligned(4)));
typedef int64_t INDICES __attribute__((vector_size(WIDTH * 8), aligned(8), may_alias));

/* The best so far in each lane. */
typedef struct LEADER {
  PART value;
  PIXELS pixel;
} LEADER;

TNI_INLINE LEADER V(nobody)(PIXELS first) {
  return (LEADER){V(part_splat)(-INFINITY), first};
}

TNI_INLINE void V(challenge)(LEADER *leader, PART value, PIXELS pixel, bool indexed) {
  V(part_mask) is_nan = V(part_ne)(value, value);
  if (indexed) {
    V(part_mask) wins = V(part_mask_or)(V(part_lt)(leader->value, value), is_nan);
    leader->pixel = (PIXELS)V(part_select)(wins, (PART)pixel, (PART)leader->pixel);
  }
  leader->value = V(part_select)(is_nan, value, V(part_larger)(value, leader->value));
}

/* Writes at most `count` results, from the element `at` on. */
TNI_INLINE void V(announce)(const job *job, int64_t at, LEADER leader, int64_t count,
                            bool indexed) {
  V(write_some)((ELEMENT *)job->values + at, leader.value, count);
  if (!indexed) return;
  if (count >= WIDTH) {
    *(INDICES *)(job->indices + at) = __builtin_convertvector(leader.pixel, INDICES);
    return;
  }
  PIXEL pixels[WIDTH];
  memcpy(pixels, &leader.pixel, sizeof pixels);
  for (int64_t lane = 0; lane < count; lane++)
    job->indices[at + lane] = pixels[lane];
}

/* Lanes across the channels. */

/* `parts` registers of the results of one pixel, of which only the first `count` are wanted. */
TNI_INLINE void V(pool_parts)(const job *job, const task *task, const ELEMENT *image,
                              const tni_window *window, int64_t at, int parts, int64_t count,
                              bool indexed) {
  int64_t dilation = job->strips.axes[TNI_WIDTH].dilation;
  LEADER leaders[4];
#pragma GCC unroll 4
  for (int part = 0; part < parts; part++)
    leaders[part] = V(nobody)((PIXELS){0} + (PIXEL)(task->rows[0] + window->first));
  for (int64_t row = 0; row < task->row_count; row++)
    for (int64_t tap = 0; tap < window->count; tap++) {
      int64_t pixel = task->rows[row] + window->first + tap * dilation;
      const ELEMENT *from = image + pixel * job->inner;
      PIXELS pixels = (PIXELS){0} + (PIXEL)pixel;
#pragma GCC unroll 4
      for (int part = 0; part < parts; part++)
        V(challenge)(&leaders[part], V(read_some)(from + part * WIDTH, count), pixels, indexed);
    }
#pragma GCC unroll 4
  for (int part = 0; part < parts; part++)
    V(announce)(job, at + part * WIDTH, leaders[part], count, indexed);
}

TNI_INLINE void V(pool_channels)(const job *job, const task *task, const ELEMENT *image,
                                 bool indexed) {
  int64_t inner = job->inner;
  int64_t at = task->strip.pixel * inner;
  for (int64_t pixel = task->strip.begin; pixel < task->strip.end; pixel++, at += inner) {
    const tni_window *window = &job->strips.axes[TNI_WIDTH].at[pixel];
    int64_t done = 0;
    for (; done + 4 * WIDTH <= inner; done += 4 * WIDTH)
      V(pool_parts)(job, task, image + done, window, at + done, 4, WIDTH, indexed);
    for (; done < inner; done += WIDTH) {
      if (done + WIDTH > inner && done > 0) done = inner - WIDTH; /* the last two overlap */
      V(pool_parts)(job, task, image + done, window, at + done, 1, inner - done, indexed);
    }
  }
}

/* Lanes across the taps of one window, which are neighbours. */

TNI_INLINE int64_t V(best_pixel)(LEADER leader) {
  ELEMENT values[WIDTH];
  PIXEL pixels[WIDTH];
  memcpy(values, &leader.value, sizeof values);
  memcpy(pixels, &leader.pixel, sizeof pixels);
  ELEMENT best = V(max_lanes)((T){leader.value, leader.value});
  int64_t chosen = isnan(best) ? 0 : INT64_MAX;
  for (int lane = 0; lane < WIDTH; lane++) {
    int64_t candidate = values[lane] == best ? pixels[lane] : INT64_MAX;
    chosen = candidate < chosen ? candidate : chosen;
  }
  for (int lane = 0; isnan(best) && lane < WIDTH; lane++)
    if (isnan(values[lane]) && pixels[lane] > chosen) chosen = pixels[lane];
  return chosen;
}

static void V(pool_taps)(const job *job, const task *task, const ELEMENT *image) {
  PIXELS lanes = {0};
  for (int lane = 0; lane < WIDTH; lane++)
    lanes[lane] = lane;
  for (int64_t pixel = task->strip.begin; pixel < task->strip.end; pixel++) {
    const tni_window *window = &job->strips.axes[TNI_WIDTH].at[pixel];
    int64_t count = window->count;
    LEADER leader = V(nobody)((PIXELS){0} + (PIXEL)(task->rows[0] + window->first));
    for (int64_t row = 0; row < task->row_count; row++)
      for (int64_t tap = 0; tap < count; tap += WIDTH) {
        if (tap + WIDTH > count && tap > 0) tap = count - WIDTH; /* the last two overlap */
        int64_t first = task->rows[row] + window->first + tap;
        PART value = V(read_some)(image + first, count);
        if (count < WIDTH)
          value = V(part_select)(V(mask_first)(count).low, value, V(part_splat)(-INFINITY));
        V(challenge)(&leader, value, lanes + (PIXEL)first, true);
      }
    int64_t chosen = V(best_pixel)(leader);
    int64_t at = task->strip.pixel + pixel - task->strip.begin;
    ((ELEMENT *)job->values)[at] = image[chosen];
    if (job->indices) job->indices[at] = chosen;
  }
}

/* Lanes across neighbouring results. The plan has a block for each register of a row, which has a
 * step for each tap. Past the end of its window, a lane takes the last tap again, which changes
 * nothing. */

typedef struct STEP {
  words pattern;
  PIXELS pixels;
  int64_t offset;
} STEP;

/* Away from the ends of a row, blocks mostly share their steps, `shift` pixels further on. */
typedef struct BLOCK {
  const STEP *steps;
  int64_t shift;
  bool is_uniform; /* all steps have one pattern */
} BLOCK;

static void V(make_steps)(job *job, int64_t first, STEP *steps) {
  const tni_windows *across = &job->strips.axes[TNI_WIDTH];
  int64_t inner = job->inner;
  int64_t offsets[WIDEST_PLANNED][WIDTH];
  for (int lane = 0; lane < WIDTH; lane++) {
    /* Lanes past the end of the row repeat its last element. */
    int64_t at = first + lane < across->listed * inner ? first + lane : across->listed * inner - 1;
    const tni_window *window = &across->at[at / inner];
    for (int64_t tap = 0; tap < across->widest; tap++) {
      int64_t pixel =
          window->first + (tap < window->count ? tap : window->count - 1) * across->dilation;
      steps[tap].pixels[lane] = (PIXEL)pixel;
      offsets[tap][lane] = pixel * inner + at % inner;
    }
  }
  for (int64_t tap = 0; tap < across->widest; tap++)
    steps[tap].offset = V(make_pattern)(offsets[tap], &steps[tap].pattern, &job->reach);
}

static void V(plan)(tni_images *images, job *job) {
  const tni_windows *across = &job->strips.axes[TNI_WIDTH];
  int64_t count = tni_parts_covering(across->listed * job->inner, WIDTH);
  BLOCK *blocks = tni_images_take(images, count, sizeof *blocks);
  STEP *steps = tni_images_take(images, count * across->widest, sizeof *steps);
  if (!blocks || !steps) return;
  job->blocks = blocks;
  for (int64_t at = 0; at < count; at++) {
    bool comparable = job->inner == 1 && at > 0 && (at + 1) * WIDTH <= across->listed;
    int64_t shift = comparable ? shift_from_previous(across->at + at * WIDTH, WIDTH) : -1;
    if (shift >= 0) {
      blocks[at] =
          (BLOCK){blocks[at - 1].steps, blocks[at - 1].shift + shift, blocks[at - 1].is_uniform};
      continue;
    }
    V(make_steps)(job, at * WIDTH, steps);
    blocks[at] = (BLOCK){steps, 0, true};
    for (int64_t tap = 1; tap < across->widest; tap++)
      for (int word = 0; word < TNI_PART_BYTES / 4; word++)
        blocks[at].is_uniform &= steps[tap].pattern[word] == steps->pattern[word];
    steps += across->widest;
  }
}

/* Where every tap has the same pattern, the maxima of whole registers need picking only once. */
TNI_INLINE PART V(uniform_maxima)(const STEP *steps, int64_t taps, const ELEMENT *image,
                                  const int64_t *rows, int64_t row_count, int64_t inner,
                                  reach reach) {
  LEADER low = V(nobody)((PIXELS){0}), high = low;
  for (int64_t row = 0; row < row_count; row++)
#pragma GCC unroll 3
    for (int64_t tap = 0; tap < taps; tap++) {
      const ELEMENT *from = image + rows[row] * inner + steps[tap].offset;
      V(challenge)(&low, V(read)(from), low.pixel, false);
      if (reach == TWO_PARTS) V(challenge)(&high, V(read)(from + WIDTH), high.pixel, false);
    }
  PART both[2] = {low.value, high.value};
  return V(pick)((const ELEMENT *)both, &steps->pattern, reach);
}

/* The last register may spill into later strips of this thread. */
TNI_INLINE void V(pool_planned)(const job *shared, const task *task, const ELEMENT *image,
                                reach reach, int64_t taps, bool indexed) {
  job job = {.values = shared->values, .indices = shared->indices}; /* which no store can change */

  int64_t inner = shared->inner;
  const int64_t *rows = task->rows;
  int64_t row_count = task->row_count;
  int64_t limit = task->limit;
  const BLOCK *block = (const BLOCK *)shared->blocks + task->strip.begin * inner / WIDTH;
  int64_t at = task->strip.pixel * inner;
  for (int64_t end = at + (task->strip.end - task->strip.begin) * inner; at < end;
       at += WIDTH, block++) {
    const STEP *steps = block->steps;
    if (!indexed && reach != LANE_BY_LANE && block->is_uniform) {
      PART maxima = V(uniform_maxima)(steps, taps, image + block->shift * inner, rows, row_count,
                                      inner, reach);
      V(write_some)((ELEMENT *)job.values + at, maxima, limit - at);
      continue;
    }
    LEADER leader = V(nobody)(steps->pixels + (PIXEL)(rows[0] + block->shift));
    for (int64_t row = 0; row < row_count; row++) {
      int64_t first = rows[row] + block->shift;
      const ELEMENT *from = image + first * inner;
      PIXELS start = (PIXELS){0} + (PIXEL)first;
      for (const STEP *step = steps; step < steps + taps; step++) {
        PART value = V(pick)(from + step->offset, &step->pattern, reach);
        V(challenge)(&leader, value, start + step->pixels, indexed);
      }
    }
    V(announce)(&job, at, leader, limit - at, indexed);
  }
}

TNI_INLINE void V(pool_strip)(const job *job, const task *task, bool indexed) {
  const tni_windows *across = &job->strips.axes[TNI_WIDTH];
  int64_t start = task->strip.image * job->image_length;
  const ELEMENT *image = (const ELEMENT *)job->input + start;
  const tni_window *last = &across->at[task->strip.end - 1];
  int64_t width = across->dilation == 1
                      ? last->first + last->count
                      : across->from - tni_strip_shift(job->strips.axes, &task->strip);
  int64_t read_end = start + (task->rows[task->row_count - 1] + width) * job->inner;
  reach reach = read_end + 2 * WIDTH <= job->input_length ? job->reach : LANE_BY_LANE;
  if (!job->blocks && job->inner == 1 && across->dilation == 1)
    V(pool_taps)(job, task, image);
  else if (!job->blocks)
    V(pool_channels)(job, task, image, indexed);
  else if (can_pick_from(reach, ONE_PART))
    V(pool_planned)(job, task, image, ONE_PART, across->widest, indexed);
  else if (can_pick_from(reach, TWO_PARTS) && across->widest == 2)
    V(pool_planned)(job, task, image, TWO_PARTS, 2, indexed);
  else if (can_pick_from(reach, TWO_PARTS) && across->widest == 3)
    V(pool_planned)(job, task, image, TWO_PARTS, 3, indexed);
  else if (can_pick_from(reach, TWO_PARTS))
    V(pool_planned)(job, task, image, TWO_PARTS, across->widest, indexed);
  else
    V(pool_planned)(job, task, image, LANE_BY_LANE, across->widest, indexed);
}

static void V(pool_strips)(void *context, int64_t begin, int64_t end) {
  job *job = context;
  size_t bytes = (size_t)tni_most_rows(job->strips.axes) * sizeof(int64_t);
  task task = {tni_strip_at(&job->strips, begin), tni_cache_take(bytes),
               .limit = tni_strip_at(&job->strips, end).pixel * job->inner};
  if (!task.rows) {
    job->strips.lacked_memory = true;
    return;
  }
  for (; begin < end; begin++, tni_next_strip(&job->strips, &task.strip)) {
    task.row_count = tni_list_rows(job->strips.axes, &task.strip, task.rows);
    if (job->indices)
      V(pool_strip)(job, &task, true);
    else
      V(pool_strip)(job, &task, false);
  }
  tni_cache_give(task.rows, bytes);
}

void TNI_PER_ISA(TNI_JOIN(tni_window_maxima, T))(tni_images *images, const tni_windows *axes,
                                                 const void *input, void *values,
                                                 int64_t *indices) {
  job job = {.inner = images->inner, .input = input, .values = values, .indices = indices};
  job.image_length = tni_pixel_count(images->from) * images->inner;
  job.input_length = job.image_length * images->outer;
  tni_cut_strips(&job.strips, axes, images->outer, STRIP_PIXELS);
  if (is_worth_planning(&axes[TNI_WIDTH], job.inner, LANES)) V(plan)(images, &job);
  if (images->stage.error) return;
  int64_t taps = tni_most_rows(axes) * axes[TNI_WIDTH].widest;
  tni_parallel_for(job.strips.count, 64 + 2 * job.strips.length * job.inner * taps, V(pool_strips),
                   &job);
  if (job.strips.lacked_memory) tni_images_lack_memory(images);
}

#undef PIXEL
#undef PIXELS
#undef INDICES
#undef LEADER
#undef STEP
#undef BLOCK
