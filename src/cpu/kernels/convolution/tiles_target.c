/* The pass of the method of tiles that computes a response or an image. Each element is summed in
 * one order, however the work is shared. */
#include "cpu/balance.h"
#include "cpu/kernels/convolution/tiles.h"
#include "tensor/cache.h"

enum {
  /* More at once would wait for each other. */
  MOST_PREFETCHES = 16,
  /* So few blocks each spread the weights for themselves, a chunk at a time, in their cache. */
  FEW_BLOCKS = 4,
  /* Threads take over each other's work from this many on. */
  MANY_SLABS = 16,
};

typedef struct pass {
  tni_tiling *tiling;
  float *weights; /* spread once for all, by group, panel, chunk and point; or NULL */
  int64_t point_step, chunk_step; /* of spread weights */
} pass;

/* What one thread holds. */
typedef struct worker {
  const pass *pass;
  tni_slab_part source, target;
  float **spread_table;
  float *spread_source, *lines, *weights, *sums, *bias;
  int64_t *starts;
} worker;

static size_t divide_memory(worker *own, void *memory) {
  const tni_tiling *tiling = own->pass->tiling;
  int64_t lanes = tiling->loops->lanes, taps = tiling->job->patches.kernel;
  int64_t spread = tiling->winograd ? TNI_WINOGRAD_POINTS : 0;
  tni_scratch all = {memory, 0};
  own->source = tni_new_slab_part(tiling, &tiling->source, tiling->source.channels, &all);
  own->target = tni_new_slab_part(tiling, &tiling->target, tiling->target.channels, &all);
  own->bias = tni_scratch_part(&all, lanes, sizeof(float));
  own->starts = tni_scratch_part(&all, taps, sizeof(int64_t));
  own->spread_table = tni_scratch_part(&all, spread * tiling->block, sizeof(float *));
  own->sums =
      tni_scratch_part(&all, (spread + 1) * tni_lines_step(tiling, tiling->block), sizeof(float));
  own->spread_source = tni_scratch_part(
      &all, tiling->chunks * spread * tni_spread_source_step(tiling), sizeof(float));
  own->lines = tni_scratch_part(&all, tiling->chunk * taps * lanes, sizeof(float));
  own->weights = tni_scratch_part(&all, own->pass->chunk_step, sizeof(float));
  return all.bytes;
}

/* Weights. A panel is counted through all groups. */

static int64_t chunk_depth(const tni_tiling *tiling, int64_t chunk) {
  return tni_part_size(tiling->source.channels, chunk * tiling->chunk, tiling->chunk);
}

static int64_t panel_width(const tni_tiling *tiling, int64_t panel) {
  int64_t lanes = tiling->loops->lanes;
  return tni_part_size(tiling->target.channels, panel % tiling->panels * lanes, lanes);
}

/* Gives each channel of a chunk a line for each tap. */
static void gather_lines(const tni_tiling *tiling, int64_t panel, int64_t chunk, float *lines) {
  const tni_convolution *job = tiling->job;
  int64_t lanes = tiling->loops->lanes, taps = job->patches.kernel, row = job->channels * taps;
  int64_t depth = chunk_depth(tiling, chunk), width = panel_width(tiling, panel);
  int64_t first = chunk * tiling->chunk, lane = panel % tiling->panels * lanes;
  bool last = job->orders[TNI_WEIGHT] == TNI_CHANNELS_LAST || taps == 1;
  bool transposed = job->wanted == TNI_IMAGE;
  const float *from = (const float *)job->data[TNI_WEIGHT] +
                      (panel / tiling->panels * job->filters + (transposed ? first : lane)) * row +
                      (transposed ? lane : first) * (last ? 1 : taps);
  if (width < lanes) memset(lines, 0, (size_t)(depth * taps * lanes) * sizeof *lines);
  if (transposed && last) {
    for (int64_t line = 0; line < depth * taps; line++)
      memcpy(lines + line * lanes, from + line * job->channels, (size_t)width * sizeof *lines);
  } else if (transposed) {
    for (int64_t channel = 0; channel < depth; channel++)
      tni_transpose_floats(lines + channel * taps * lanes, lanes, from + channel * row, taps, width,
                           taps);
  } else if (last) {
    for (int64_t tap = 0; tap < taps; tap++)
      tni_transpose_floats(lines + tap * lanes, taps * lanes, from + tap * job->channels, row,
                           width, depth);
  } else {
    tni_transpose_floats(lines, lanes, from, row, width, depth * taps);
  }
}

static void spread_chunk(const worker *own, int64_t panel, int64_t chunk, float *to) {
  const tni_tiling *tiling = own->pass->tiling;
  gather_lines(tiling, panel, chunk, tiling->points == 1 ? to : own->lines);
  if (tiling->points == 1) return;
  tiling->loops->spread_weights((tni_parts){to, own->pass->point_step}, own->lines,
                                chunk_depth(tiling, chunk), tiling->job->patches.kernel,
                                tiling->winograd);
}

static const float *weights_of(const worker *own, int64_t panel, int64_t chunk) {
  const pass *pass = own->pass;
  if (pass->weights)
    return pass->weights + (panel * pass->tiling->chunks + chunk) * pass->chunk_step;
  spread_chunk(own, panel, chunk, own->weights);
  return own->weights;
}

/* What the panel after this one will read. */
static tni_upcoming upcoming_weights(const worker *own, int64_t panel, tni_pixels pixels) {
  const tni_tiling *tiling = own->pass->tiling;
  const tni_convolution *job = tiling->job;
  int64_t steps =
      pixels.count * tni_parts_covering(pixels.tiles, TNI_TILES_AT_ONCE) * tiling->chunks;
  bool is_last = (panel + 1) % tiling->panels == 0;
  const float *next = own->pass->weights;
  int64_t floats = tiling->chunks * own->pass->chunk_step;
  if (next) {
    next += (panel + 1 - (is_last ? tiling->panels : 0)) * floats;
  } else if (job->wanted == TNI_RESPONSE && !is_last) {
    int64_t row = job->channels * job->patches.kernel;
    floats = tiling->loops->lanes * row;
    next = (const float *)job->data[TNI_WEIGHT] + panel / tiling->panels * job->filters * row +
           (panel + 1) % tiling->panels * floats;
  }
  if (!next || steps == 0) return (tni_upcoming){(const char *)own->sums, 0};
  int64_t lines = tni_parts_covering(floats * (int64_t)sizeof *next / TNI_CACHE_LINE, steps);
  return (tni_upcoming){(const char *)next, tni_part_size(lines, 0, MOST_PREFETCHES)};
}

/* Products. */

static void list_taps(const worker *own, const tni_reach *taps) {
  const tni_patch_axis *axes = own->pass->tiling->job->patches.axes;
  int64_t *start = own->starts;
  for (int64_t z = 0; z < taps[0].count; z++)
    for (int64_t y = 0; y < taps[1].count; y++)
      for (int64_t x = 0; x < taps[2].count; x += own->source.side->joined) {
        int64_t row =
            (taps[0].first + z * taps[0].gap) * axes[1].kernel + taps[1].first + y * taps[1].gap;
        *start++ = (row * axes[2].kernel + taps[2].first + x * taps[2].gap) * own->pass->point_step;
      }
}

static tni_parts spread_chunk_of_source(const worker *own, int64_t chunk) {
  int64_t step = tni_spread_source_step(own->pass->tiling);
  return (tni_parts){own->spread_source + chunk * TNI_WINOGRAD_POINTS * step, step};
}

static void spread_source(const worker *own, tni_pixels pixels) {
  const tni_tiling *tiling = own->pass->tiling;
  for (int64_t chunk = 0; chunk < tiling->chunks; chunk++)
    tiling->loops->spread_source(spread_chunk_of_source(own, chunk), tiling->chunk, pixels,
                                 chunk * tiling->chunk, chunk_depth(tiling, chunk));
  tni_find_spread_pixels(tiling, own->spread_source, pixels.tiles, own->spread_table);
}

static tni_parts sum_panel(const worker *own, int64_t panel, tni_pixels pixels) {
  const tni_tiling *tiling = own->pass->tiling;
  tni_parts sums = {own->sums, tni_lines_step(tiling, pixels.tiles)};
  tni_upcoming upcoming = upcoming_weights(own, panel, pixels);
  for (int64_t chunk = 0; chunk < tiling->chunks; chunk++) {
    const float *weights = weights_of(own, panel, chunk);
    tni_tile_product product = {pixels, chunk * tiling->chunk,
                                tiling->source.joined * chunk_depth(tiling, chunk), sums.data,
                                chunk > 0};
    if (!tiling->winograd) {
      tiling->loops->sum_channels(&product, weights, own->starts, &upcoming);
      continue;
    }
    product.offset = spread_chunk_of_source(own, chunk).data - own->spread_source;
    for (int64_t point = 0; point < TNI_WINOGRAD_POINTS; point++, product.sums += sums.step) {
      product.pixels = (tni_pixels){own->spread_table + point * pixels.tiles, 1, pixels.tiles};
      int64_t start = point * own->pass->point_step;
      tiling->loops->sum_channels(&product, weights, &start, &upcoming);
    }
  }
  return sums;
}

/* Does one phase of a block, for the panels of `target`, which start at `panel`. */
static void compute_phase(const worker *own, const tni_phase *phase, tni_block block,
                          int64_t panel) {
  const tni_slab_part *target = &own->target;
  tni_tiling *tiling = own->pass->tiling;
  const float *bias = (const float *)tiling->job->bias;
  const float bounds[] = {(float)tiling->job->low, (float)tiling->job->high};
  tni_pixels from = tni_find_pixels(tiling, &own->source, phase->source, block);
  tni_pixels to = tni_find_pixels(tiling, target, phase->target, block);
  if (tiling->winograd)
    spread_source(own, from);
  else
    list_taps(own, phase->taps);
  for (int64_t done = 0; done < target->channels; done += tiling->loops->lanes, panel++) {
    int64_t width = panel_width(tiling, panel);
    if (bias) memcpy(own->bias, bias + target->first_channel + done, (size_t)width * sizeof *bias);
    if (!tiling->loops->collect_target(to, done, width, sum_panel(own, panel, from), own->bias,
                                       bounds))
      tiling->met_non_finite = true;
  }
}

/* `count` panels of one group, from `panel` on. */
static void compute_slab(worker *own, int64_t slab, int64_t panel, int64_t count) {
  const tni_tiling *tiling = own->pass->tiling;
  int64_t group = panel / tiling->panels, lanes = tiling->loops->lanes;
  int64_t depth = tiling->source.channels, width = tiling->target.channels;
  int64_t first = panel % tiling->panels * lanes;
  tni_choose_slab_part(tiling, &own->source, slab, group * depth, depth);
  tni_choose_slab_part(tiling, &own->target, slab, group * width + first,
                       tni_part_size(width, first, count * lanes));
  tni_stage_slab_part(tiling, &own->source);
  for (tni_block block = {0}; tni_next_block(tiling, slab, &block);)
    for (int64_t phase = 0; phase < tiling->phase_count; phase++)
      compute_phase(own, &tiling->phases[phase], block, panel);
  tni_deliver_slab_part(tiling, &own->target);
}

/* Threads. */

/* An item is a panel of a slab. */
static void compute_items(void *context, int64_t begin, int64_t end) {
  worker own = {.pass = context};
  tni_tiling *tiling = own.pass->tiling;
  size_t bytes = divide_memory(&own, NULL);
  void *memory = tni_cache_take(bytes);
  if (!memory) {
    tiling->lacked_memory = true;
    return;
  }
  divide_memory(&own, memory);
  memset(own.bias, 0, (size_t)tiling->loops->lanes * sizeof(float));
  int64_t panels = tiling->job->groups * tiling->panels;
  for (int64_t count; begin < end && !tiling->met_non_finite; begin += count) {
    count = tni_part_size(tiling->panels, begin % tiling->panels, end - begin);
    compute_slab(&own, begin / panels, begin % panels, count);
  }
  tni_cache_give(memory, bytes);
}

/* An item is a chunk of a panel. */
static void spread_items(void *context, int64_t begin, int64_t end) {
  const pass *pass = context;
  tni_tiling *tiling = pass->tiling;
  size_t bytes = (size_t)pass->chunk_step * sizeof(float);
  worker own = {.pass = pass, .lines = tni_cache_take(bytes)};
  if (!own.lines) tiling->lacked_memory = true;
  for (int64_t item = begin; item < end && own.lines; item++)
    spread_chunk(&own, item / tiling->chunks, item % tiling->chunks,
                 pass->weights + item * pass->chunk_step);
  tni_cache_give(own.lines, bytes);
}

static pass pass_over(tni_tiling *tiling) {
  int64_t step = tni_weights_step(tiling);
  return (pass){.tiling = tiling, .point_step = step, .chunk_step = tiling->points * step};
}

static void spread_all(pass *pass) {
  const tni_tiling *tiling = pass->tiling;
  tni_parallel_for(tiling->job->groups * tiling->panels * tiling->chunks, 4 * pass->chunk_step,
                   spread_items, pass);
}

/* Weights that are spread beforehand follow a cache line that says how. */
typedef struct layout {
  int64_t lanes, winograd, points, panels, chunks, chunk, point_step, groups;
} layout;

enum { LAYOUT_FLOATS = sizeof(layout) / sizeof(float) };

static layout layout_of(const tni_tiling *tiling) {
  return (layout){tiling->loops->lanes,     tiling->winograd,   tiling->points,
                  tiling->panels,           tiling->chunks,     tiling->chunk,
                  tni_weights_step(tiling), tiling->job->groups};
}

int64_t tni_spread_floats(const tni_tiling *tiling) {
  return LAYOUT_FLOATS + tiling->job->groups * tiling->panels * tiling->chunks * tiling->points *
                             tni_weights_step(tiling);
}

void tni_spread_beforehand(tni_tiling *tiling, float *spread) {
  layout layout = layout_of(tiling);
  memcpy(spread, &layout, sizeof layout);
  pass pass = pass_over(tiling);
  pass.weights = spread + LAYOUT_FLOATS;
  spread_all(&pass);
}

static float *find_spread_weights(const tni_tiling *tiling) {
  const tn_tensor *spread = tiling->job->spread;
  if (!spread || !spread->contiguous || spread->spec.dtype != TN_FLOAT32 ||
      spread->numel != tni_spread_floats(tiling))
    return NULL;
  layout layout = layout_of(tiling);
  if (memcmp(tni_data(spread), &layout, sizeof layout) != 0) return NULL;
  return (float *)tni_data(spread) + LAYOUT_FLOATS;
}

void tni_compute_target(tni_tiling *tiling) {
  pass pass = pass_over(tiling);
  pass.weights = find_spread_weights(tiling);
  float *scratch = NULL;
  int64_t panels = tiling->job->groups * tiling->panels,
          tiles = tiling->slices * tiling->slice_tiles;
  size_t bytes = (size_t)(panels * tiling->chunks * pass.chunk_step) * sizeof(float);
  if (!pass.weights && (tiles > FEW_BLOCKS * tiling->block || tiling->phase_count > 1)) {
    pass.weights = scratch = tni_cache_take(bytes);
    if (scratch)
      spread_all(&pass);
    else
      tiling->lacked_memory = true;
  }
  int64_t cost = tiles / tiling->slabs * tiling->chunks * pass.chunk_step / 4;
  /* Each piece of a slab stages and transforms it again, which only many slabs can afford. */
  if (!tiling->lacked_memory)
    (tiling->slabs < MANY_SLABS ? tni_parallel_for : tni_balanced_for)(tiling->slabs * panels, cost,
                                                                       compute_items, &pass);
  tni_cache_give(scratch, bytes);
}
