/* The pass of the method of tiles that computes a weight, whose channels are first. */
#include "cpu/kernels/convolution/tiles.h"
#include "cpu/threads.h"
#include "tensor/cache.h"

/* Some slabs, and the weight that they are summed into. */
typedef struct piece {
  tni_tiling *tiling;
  int64_t begin, end;
  float *weight;
} piece;

/* What one thread holds. */
typedef struct worker {
  const piece *piece;
  tni_slab_part source, target;
  float **spread_table;
  float *spread_source, *terms, *lines;
  tni_parts sums; /* of one chunk, by panel and point */
} worker;

static size_t divide_memory(worker *own, void *memory) {
  const tni_tiling *tiling = own->piece->tiling;
  int64_t spread = tiling->winograd ? TNI_WINOGRAD_POINTS : 0;
  tni_scratch all = {memory, 0};
  own->sums.step = tni_weights_step(tiling);
  own->source = tni_new_slab_part(tiling, &tiling->source, tiling->chunk, &all);
  own->target = tni_new_slab_part(tiling, &tiling->target, tiling->target.channels, &all);
  own->spread_table = tni_scratch_part(&all, spread * tiling->block, sizeof(float *));
  own->terms =
      tni_scratch_part(&all, (spread + 1) * tni_lines_step(tiling, tiling->block), sizeof(float));
  own->spread_source =
      tni_scratch_part(&all, spread * tni_spread_source_step(tiling), sizeof(float));
  own->sums.data =
      tni_scratch_part(&all, tiling->panels * tiling->points * own->sums.step, sizeof(float));
  own->lines = tni_scratch_part(&all, tiling->job->patches.kernel * own->sums.step, sizeof(float));
  return all.bytes;
}

static tni_parts sums_of(const worker *own, int64_t panel) {
  int64_t step = own->sums.step;
  return (tni_parts){own->sums.data + panel * own->piece->tiling->points * step, step};
}

static void add_block(const worker *own, tni_block block, int64_t first_panel, bool adds) {
  const tni_slab_part *source = &own->source, *target = &own->target;
  const tni_tiling *tiling = own->piece->tiling;
  const tni_tile_loops *loops = tiling->loops;
  const tni_phase *phase = tiling->phases;
  tni_pixels from = tni_find_pixels(tiling, source, phase->source, block);
  tni_pixels to = tni_find_pixels(tiling, target, phase->target, block);
  tni_parts terms = {own->terms, 0};
  if (tiling->winograd) {
    loops->spread_source((tni_parts){own->spread_source, tni_spread_source_step(tiling)},
                         tiling->chunk, from, 0, source->channels);
    tni_find_spread_pixels(tiling, own->spread_source, block.count, own->spread_table);
    from.at = own->spread_table;
    terms.step = tni_lines_step(tiling, block.count);
  }
  for (int64_t done = 0; done < target->channels; done += loops->lanes) {
    loops->spread_target(terms, to, done, tni_part_size(target->channels, done, loops->lanes));
    tni_parts sums = sums_of(own, first_panel + done / loops->lanes);
    for (int64_t pixel = 0; pixel < from.count; pixel++) {
      int64_t point = pixel * tiling->source.joined;
      tni_tile_product product = {{from.at + pixel * block.count, 1, block.count},
                                  0,
                                  tiling->source.joined * source->channels,
                                  sums.data + point * sums.step,
                                  adds};
      loops->sum_tiles(&product, terms.data + point * terms.step);
    }
  }
}

static void deliver_panel(const worker *own, int64_t group, int64_t channel, int64_t depth,
                          int64_t panel) {
  tni_tiling *tiling = own->piece->tiling;
  const tni_convolution *job = tiling->job;
  int64_t lanes = tiling->loops->lanes, taps = job->patches.kernel, row = job->channels * taps;
  if (!tiling->loops->collect_weights(own->lines, sums_of(own, panel), depth, taps,
                                      tiling->winograd))
    tiling->met_non_finite = true;
  float *to = own->piece->weight + (group * job->filters + panel * lanes) * row + channel * taps;
  tni_transpose_floats(to, row, own->lines, lanes, depth * taps,
                       tni_part_size(job->filters, panel * lanes, lanes));
}

/* `count` panels from `panel` on, for one chunk, which is counted through all groups. */
static void compute_chunk(worker *own, int64_t chunk, int64_t panel, int64_t count) {
  const tni_tiling *tiling = own->piece->tiling;
  const tni_convolution *job = tiling->job;
  int64_t group = chunk / tiling->chunks, channel = chunk % tiling->chunks * tiling->chunk;
  int64_t depth = tni_part_size(job->channels, channel, tiling->chunk);
  int64_t filter = panel * tiling->loops->lanes;
  int64_t width = tni_part_size(job->filters, filter, count * tiling->loops->lanes);
  bool adds = false;
  for (int64_t slab = own->piece->begin; slab < own->piece->end; slab++) {
    tni_choose_slab_part(tiling, &own->source, slab, group * job->channels + channel, depth);
    tni_choose_slab_part(tiling, &own->target, slab, group * job->filters + filter, width);
    tni_stage_slab_part(tiling, &own->source);
    tni_stage_slab_part(tiling, &own->target);
    for (tni_block block = {0}; tni_next_block(tiling, slab, &block); adds = true)
      add_block(own, block, panel, adds);
  }
  for (int64_t done = 0; done < count; done++)
    deliver_panel(own, group, channel, depth, panel + done);
}

/* An item is a panel of a chunk. */
static void compute_items(void *context, int64_t begin, int64_t end) {
  worker own = {.piece = context};
  tni_tiling *tiling = own.piece->tiling;
  size_t bytes = divide_memory(&own, NULL);
  void *memory = tni_cache_take(bytes);
  if (!memory) {
    tiling->lacked_memory = true;
    return;
  }
  divide_memory(&own, memory);
  for (int64_t count; begin < end && !tiling->met_non_finite; begin += count) {
    count = tni_part_size(tiling->panels, begin % tiling->panels, end - begin);
    compute_chunk(&own, begin / tiling->panels, begin % tiling->panels, count);
  }
  tni_cache_give(memory, bytes);
}

/* Of one slab, for one panel of one chunk, in the units of cpu/threads.h. */
static int64_t cost_of(const tni_tiling *tiling) {
  return tiling->slices / tiling->slabs * tiling->slice_tiles * tiling->points * tiling->chunk *
         tiling->loops->lanes / 4;
}

static int64_t count_items(const tni_tiling *tiling) {
  return tiling->job->groups * tiling->chunks * tiling->panels;
}

static bool add_slabs(const void *context, int64_t begin, int64_t end, char *weight) {
  tni_tiling *tiling = (tni_tiling *)context;
  tni_parallel_for(count_items(tiling), (end - begin) * cost_of(tiling), compute_items,
                   &(piece){tiling, begin, end, (float *)weight});
  return !tiling->lacked_memory;
}

void tni_compute_weight(tni_tiling *tiling) {
  double cost = (double)count_items(tiling) * (double)cost_of(tiling);
  if (!tni_sum_weight(tiling->job, tiling->slabs, cost, add_slabs, tiling))
    tiling->lacked_memory = true;
}
