/* Cutting a convolution into tiles, and finding their pixels. */
#include "cpu/kernels/convolution/tiles.h"

enum {
  /* Settings below this cannot make a position overflow. */
  LARGEST_SETTING = 1 << 20,
  /* Winograd's transforms cost more than they save for fewer channels on either side. */
  WINOGRAD_CHANNELS = 8,
  /* The channels of a slab stay in the second-level cache. */
  SLAB_FLOATS = 48 * 1024,
  /* Tiles that share one reading of the weights. Winograd's hold four times the floats. */
  BLOCK = 96,
  WINOGRAD_BLOCK = 60,
  /* The lines of a chunk of a panel, which pass through the first-level cache together. */
  CHUNK_LINES = 1024,
  WIDEST_CHUNK = 256,
  /* Pixels of so few channels are staged without gaps, and joined. */
  NARROW_PIXEL = 32,
  /* The processor can follow this many streams of memory. */
  PLANES_AT_ONCE = 16,
  /* Staging must not read so many times the pixels that a slab multiplies. */
  MOST_WASTE = 16,
};

static int64_t clamp(int64_t value, int64_t least, int64_t most) {
  return value < least ? least : value > most ? most : value;
}

/* Phases. */

/* Winograd's rounding lets a pixel reach results in which its weight is zero, and gives either sign
 * to a sum of terms that have one. So it is not for weights in which a tap is masked, or that only
 * smooth. Those that were learnt show otherwise within their first few elements. */
static bool has_mixed_weights(const tni_convolution *job) {
  enum { ALL_TAPS = (1 << TNI_WINOGRAD_TAPS) - 1 };
  const float *weights = (const float *)job->data[TNI_WEIGHT];
  int64_t run = job->orders[TNI_WEIGHT] == TNI_CHANNELS_LAST ? job->channels : 1;
  int64_t runs = job->groups * job->filters * job->channels * TNI_WINOGRAD_TAPS / run;
  unsigned positive = 0, negative = 0;
  for (int64_t at = 0; at < runs; at++) {
    for (const float *end = weights + run; weights < end; weights++) {
      positive |= (unsigned)(*weights > 0) << at % TNI_WINOGRAD_TAPS;
      negative |= (unsigned)(*weights < 0) << at % TNI_WINOGRAD_TAPS;
    }
    if (positive && negative && (positive | negative) == ALL_TAPS) return true;
  }
  return false;
}

static bool suits_winograd(const tni_convolution *job) {
  const tni_patch_axis *axes = job->patches.axes;
  for (int32_t axis = 1; axis < TNI_PATCH_AXES; axis++)
    if (axes[axis].kernel != 3 || axes[axis].stride != 1 || axes[axis].dilation != 1 ||
        axes[axis].places < 2)
      return false;
  return axes[0].kernel == 1 && axes[0].stride == 1 && job->channels >= WINOGRAD_CHANNELS &&
         job->filters >= WINOGRAD_CHANNELS && (job->wanted == TNI_WEIGHT || has_mixed_weights(job));
}

/* For the image, the taps meet the response backwards, so the tile's own pixels are mirrored. */
static void reach_for_winograd(tni_phase *phase, int32_t at, const tni_patch_axis *axis,
                               bool transposed) {
  phase->source[at] =
      transposed ? (tni_reach){4, 2, axis->padding + 1, -1} : (tni_reach){4, 2, -axis->padding, 1};
  phase->target[at] = transposed ? (tni_reach){2, 2, 1, -1} : (tni_reach){2, 2, 0, 1};
}

static void reach_for_response(tni_phase *phase, int32_t at, const tni_patch_axis *axis) {
  phase->source[at] = (tni_reach){axis->kernel, axis->stride, -axis->padding, axis->dilation};
  phase->target[at] = (tni_reach){1, 1, 0, 1};
  phase->taps[at] = (tni_reach){axis->kernel, 0, 0, 1};
}

/* For the positions of the image that leave `remainder` when divided by the stride. */
static void reach_for_image(tni_phase *phase, int32_t at, const tni_patch_axis *axis,
                            int64_t remainder) {
  int64_t first = 0, gap = 1;
  while (first < axis->kernel &&
         (remainder + axis->padding - first * axis->dilation) % axis->stride != 0)
    first++;
  while (gap * axis->dilation % axis->stride != 0)
    gap++;
  int64_t count = tni_parts_covering(axis->kernel - first, gap);
  int64_t place = (remainder + axis->padding - first * axis->dilation) / axis->stride;
  phase->source[at] = (tni_reach){count, 1, place, -gap * axis->dilation / axis->stride};
  phase->target[at] = (tni_reach){1, axis->stride, remainder, 1};
  phase->taps[at] = (tni_reach){count, 0, first, gap};
}

static void make_phases(tni_tiling *tiling) {
  const tni_patch_axis *axes = tiling->job->patches.axes;
  bool transposed = tiling->job->wanted == TNI_IMAGE;
  tiling->phase_count = transposed ? axes[0].stride * axes[1].stride * axes[2].stride : 1;
  for (int64_t number = 0; number < tiling->phase_count; number++) {
    tni_phase *phase = &tiling->phases[number];
    int64_t rest = number;
    for (int32_t at = TNI_PATCH_AXES - 1; at >= 0; rest /= axes[at--].stride) {
      if (tiling->winograd && at > 0)
        reach_for_winograd(phase, at, &axes[at], transposed);
      else if (transposed)
        reach_for_image(phase, at, &axes[at], rest % axes[at].stride);
      else
        reach_for_response(phase, at, &axes[at]);
    }
  }
}

/* Slabs. */

static tni_side side_of(const tni_convolution *job, tni_role role) {
  tni_side side = {.data = (float *)job->data[role],
                   .staged = job->orders[role] != TNI_CHANNELS_LAST,
                   .joined = 1};
  for (int32_t at = 0; at < TNI_PATCH_AXES; at++)
    side.sizes[at] = role == TNI_IMAGE ? job->patches.axes[at].image : job->patches.axes[at].places;
  side.area = role == TNI_IMAGE ? job->patches.image : job->patches.places;
  side.channels = role == TNI_IMAGE ? job->channels : job->filters;
  return side;
}

static void measure_reach(const tni_tiling *tiling, tni_side *side) {
  int64_t low = INT64_MAX, high = INT64_MIN;
  for (const tni_phase *phase = tiling->phases; phase < tiling->phases + tiling->phase_count;
       phase++) {
    tni_reach reach = (side == &tiling->source ? phase->source : phase->target)[tiling->axis];
    side->step = reach.step;
    for (int64_t i = 0; i < reach.count; i++) {
      int64_t position = reach.first + i * reach.gap;
      low = position < low ? position : low;
      high = position > high ? position : high;
    }
  }
  side->low = low;
  side->span = high - low + 1;
}

static int64_t first_slice(const tni_tiling *tiling, int64_t slab) {
  int64_t extra = tiling->slices % tiling->slabs;
  return tiling->slices / tiling->slabs * slab + extra * slab / tiling->slabs;
}

/* The first pixel at `offset` from the least position that `slice` meets. */
static int64_t pixel_of_slice(const tni_tiling *tiling, const tni_side *side, int64_t slice,
                              int64_t offset) {
  int64_t along = tiling->tiles[tiling->axis], size = side->sizes[tiling->axis];
  int64_t position = clamp(slice % along * side->step + side->low + offset, 0, size);
  return slice / along * side->area + position * (side->area / size);
}

/* An odd number of cache lines, so that neighbouring pixels spread over the sets of the cache. */
static int64_t staged_stride(int64_t channels) {
  return channels <= NARROW_PIXEL ? channels : (tni_parts_covering(channels, 16) | 1) * 16;
}

void *tni_scratch_part(tni_scratch *scratch, int64_t count, size_t item_bytes) {
  void *part = scratch->memory ? scratch->memory + scratch->bytes : NULL;
  scratch->bytes +=
      (size_t)tni_parts_covering(count * (int64_t)item_bytes, TNI_CACHE_LINE) * TNI_CACHE_LINE;
  return part;
}

tni_slab_part tni_new_slab_part(const tni_tiling *tiling, const tni_side *side, int64_t channels,
                                tni_scratch *scratch) {
  int64_t pixels = tiling->points * tiling->block, joined = side->joined * channels;
  tni_slab_part part = {.side = side};
  part.outside = tni_scratch_part(scratch, joined, sizeof(float));
  if (part.outside) memset(part.outside, 0, (size_t)joined * sizeof(float));
  part.table = tni_scratch_part(scratch, pixels, sizeof(float *));
  if (side->joined > 1) part.edges = tni_scratch_part(scratch, pixels * channels, sizeof(float));
  if (side->staged)
    part.staging =
        tni_scratch_part(scratch, side->most_pixels * staged_stride(channels), sizeof(float));
  return part;
}

static void find_slab(const tni_tiling *tiling, tni_slab_part *part, int64_t slab) {
  const tni_side *side = part->side;
  part->first_pixel = pixel_of_slice(tiling, side, first_slice(tiling, slab), 0);
  part->pixels = pixel_of_slice(tiling, side, first_slice(tiling, slab + 1) - 1, side->span) -
                 part->first_pixel;
}

void tni_choose_slab_part(const tni_tiling *tiling, tni_slab_part *part, int64_t slab,
                          int64_t first_channel, int64_t channels) {
  const tni_side *side = part->side;
  find_slab(tiling, part, slab);
  part->first_channel = first_channel;
  part->channels = channels;
  part->stride = side->staged ? staged_stride(channels) : tiling->job->groups * side->channels;
  part->data =
      side->staged ? part->staging : side->data + part->first_pixel * part->stride + first_channel;
}

static void move_slab_part(const tni_tiling *tiling, const tni_slab_part *part, bool delivers) {
  const tni_side *side = part->side;
  for (int64_t done = 0, count; side->staged && done < part->pixels; done += count) {
    int64_t pixel = part->first_pixel + done, within = pixel % side->area;
    int64_t plane = pixel / side->area * tiling->job->groups * side->channels + part->first_channel;
    float *planes = side->data + plane * side->area + within;
    float *room = part->data + done * part->stride;
    count = tni_part_size(side->area, within, part->pixels - done);
    for (int64_t first = 0, width; first < part->channels; first += width) {
      width = part->channels - first < 2 * PLANES_AT_ONCE ? part->channels - first : PLANES_AT_ONCE;
      if (delivers)
        tni_transpose_floats(planes + first * side->area, side->area, room + first, part->stride,
                             count, width);
      else
        tni_transpose_floats(room + first, part->stride, planes + first * side->area, side->area,
                             width, count);
    }
  }
}

void tni_stage_slab_part(const tni_tiling *tiling, const tni_slab_part *part) {
  move_slab_part(tiling, part, false);
}

void tni_deliver_slab_part(const tni_tiling *tiling, const tni_slab_part *part) {
  move_slab_part(tiling, part, true);
}

static void measure_slabs(const tni_tiling *tiling, tni_side *side) {
  tni_slab_part part = {.side = side};
  for (int64_t slab = 0; slab < tiling->slabs; slab++) {
    find_slab(tiling, &part, slab);
    if (part.pixels > side->most_pixels) side->most_pixels = part.pixels;
  }
}

static void cut_slabs(tni_tiling *tiling) {
  tni_side *source = &tiling->source, *target = &tiling->target;
  for (int32_t at = 0; at < TNI_PATCH_AXES; at++)
    tiling->tiles[at] = tni_parts_covering(target->sizes[at], tiling->phases->target[at].step);
  while (tiling->axis < TNI_PATCH_AXES - 1 && source->sizes[tiling->axis] == 1 &&
         target->sizes[tiling->axis] == 1)
    tiling->axis++;
  int64_t sample_tiles = tiling->tiles[0] * tiling->tiles[1] * tiling->tiles[2];
  tiling->slices = tiling->job->batch * tiling->tiles[tiling->axis];
  tiling->slice_tiles = sample_tiles / tiling->tiles[tiling->axis];
  int64_t floats = source->area * source->channels + target->area * target->channels;
  int64_t tiles = SLAB_FLOATS * sample_tiles / floats;
  if (tiles < tiling->block) tiles = tiling->block;
  tiling->slabs =
      tni_parts_covering(tiling->slices, tni_parts_covering(tiles, tiling->slice_tiles));
  measure_reach(tiling, source);
  measure_reach(tiling, target);
  measure_slabs(tiling, source);
  measure_slabs(tiling, target);
}

/* Blocks. */

static void cut_blocks(tni_tiling *tiling) {
  int64_t channels = tiling->source.channels, lanes = tiling->loops->lanes;
  int64_t most = clamp(CHUNK_LINES / tiling->points, 8, WIDEST_CHUNK);
  tiling->chunk = tni_parts_covering(channels, tni_parts_covering(channels, most));
  if (tiling->winograd) tiling->chunk = tni_parts_covering(tiling->chunk, lanes) * lanes;
  tiling->chunks = tni_parts_covering(channels, tiling->chunk);
  tiling->panels = tni_parts_covering(tiling->target.channels, lanes);
  tiling->block = tiling->winograd ? WINOGRAD_BLOCK : BLOCK;
}

bool tni_next_block(const tni_tiling *tiling, int64_t slab, tni_block *block) {
  int64_t first =
      block->count ? block->first + block->count : first_slice(tiling, slab) * tiling->slice_tiles;
  int64_t left = first_slice(tiling, slab + 1) * tiling->slice_tiles - first;
  if (left == 0) return false;
  *block = (tni_block){first, tni_parts_covering(left, tni_parts_covering(left, tiling->block))};
  return true;
}

/* A copy of the joined pixel at `position` of `row`, for the table's `entry`. */
static float *copy_edge(const tni_slab_part *part, const float *row, int64_t position,
                        float **entry) {
  int64_t joined = part->side->joined, channels = part->channels;
  int64_t first = clamp(-position, 0, joined),
          end = clamp(part->side->sizes[2] - position, 0, joined);
  float *copy = part->edges + (entry - part->table) * joined * channels;
  memset(copy, 0, (size_t)(joined * channels) * sizeof *copy);
  if (first < end)
    memcpy(copy + first * channels, row + (position + first) * channels,
           (size_t)((end - first) * channels) * sizeof *copy);
  return copy;
}

/* Fills `count` entries with the pixels at `position`, and at every `step` from there, in the row
 * whose first pixel is `start`. That is negative for a row beyond the edges. */
static void find_in_row(const tni_slab_part *part, int64_t start, int64_t position, int64_t step,
                        int64_t count, float **entries) {
  int64_t joined = part->side->joined, stride = part->stride, shift = start - part->first_pixel;
  int64_t last = start < 0 ? -1 : part->side->sizes[2] - joined;
  float *data = part->data;
  for (float **entry = entries; entry < entries + count; entry++, position += step) {
    if (position >= 0 && position <= last)
      *entry = data + (shift + position) * stride;
    else
      *entry = start < 0 || joined == 1 ? part->outside
                                        : copy_edge(part, data + shift * stride, position, entry);
  }
}

tni_pixels tni_find_pixels(const tni_tiling *tiling, const tni_slab_part *part,
                           const tni_reach *reaches, tni_block block) {
  int64_t across = reaches[2].count / part->side->joined;
  const int64_t *tiles = tiling->tiles, *sizes = part->side->sizes;
  for (int64_t done = 0, count; done < block.count; done += count) {
    int64_t column = (block.first + done) % tiles[2], row = (block.first + done) / tiles[2];
    int64_t plane = row / tiles[1], sample = plane / tiles[0];
    int64_t top = row % tiles[1] * reaches[1].step + reaches[1].first;
    int64_t z = plane % tiles[0] * reaches[0].step + reaches[0].first;
    count = tni_part_size(tiles[2], column, block.count - done);
    int64_t left = column * reaches[2].step + reaches[2].first;
    float **next = part->table + done;
    for (int64_t deep = 0; deep < reaches[0].count; deep++, z += reaches[0].gap)
      for (int64_t high = 0, y = top; high < reaches[1].count; high++, y += reaches[1].gap) {
        bool inside = z >= 0 && z < sizes[0] && y >= 0 && y < sizes[1];
        int64_t start = inside ? ((sample * sizes[0] + z) * sizes[1] + y) * sizes[2] : -1;
        for (int64_t i = 0; i < across; i++, next += block.count)
          find_in_row(part, start, left + i * reaches[2].gap, reaches[2].step, count, next);
      }
  }
  return (tni_pixels){part->table, reaches[0].count * reaches[1].count * across, block.count};
}

void tni_find_spread_pixels(const tni_tiling *tiling, float *spread, int64_t tiles, float **table) {
  int64_t step = tni_spread_source_step(tiling), chunk = tiling->chunk;
  for (int64_t point = 0; point < TNI_WINOGRAD_POINTS; point++)
    for (int64_t tile = 0; tile < tiles; tile++)
      *table++ = spread + point * step + tile * chunk;
}

/* The method. */

bool tni_suits_tiles(const tni_convolution *job) {
  int64_t phases = 1;
  for (const tni_patch_axis *axis = job->patches.axes; axis < job->patches.axes + TNI_PATCH_AXES;
       axis++) {
    if ((axis->stride | axis->padding | axis->dilation) >= LARGEST_SETTING) return false;
    phases *= job->wanted == TNI_IMAGE ? axis->stride : 1;
  }
  return job->dtype == TN_FLOAT32 && phases <= TNI_MOST_PHASES &&
         job->patches.kernel <= TNI_MOST_TAPS;
}

/* The taps of a row must meet one run of memory. */
static bool can_join(const tni_tiling *tiling) {
  const tni_convolution *job = tiling->job;
  return !tiling->winograd && job->wanted != TNI_IMAGE && job->patches.axes[2].dilation == 1 &&
         job->channels <= NARROW_PIXEL && tiling->chunks == 1 &&
         (tiling->source.staged || job->groups == 1);
}

static bool stages_too_much(const tni_tiling *tiling) {
  int64_t slab_tiles = tni_parts_covering(tiling->slices, tiling->slabs) * tiling->slice_tiles;
  return tiling->source.staged &&
         tiling->source.most_pixels > MOST_WASTE * slab_tiles * tiling->points;
}

/* Decides all that the layout of the weights depends on. */
static void start_tiling(tni_tiling *tiling, const tni_convolution *job) {
  bool transposed = job->wanted == TNI_IMAGE;
  *tiling = (tni_tiling){job, TNI_FOR_ISA(tni_tile_loops), suits_winograd(job),
                         side_of(job, transposed ? TNI_RESPONSE : TNI_IMAGE),
                         .target = side_of(job, transposed ? TNI_IMAGE : TNI_RESPONSE)};
  tiling->points = tiling->winograd ? TNI_WINOGRAD_POINTS : job->patches.kernel;
  cut_blocks(tiling);
  if (can_join(tiling)) tiling->source.joined = job->patches.axes[2].kernel;
}

tn_error *tni_spread_for_tiles(const tni_convolution *job, tn_tensor *spread) {
  tni_tiling tiling;
  start_tiling(&tiling, job);
  TNI_TRY(tni_settle_sizes(spread, TN_INTS(tni_spread_floats(&tiling))));
  tni_spread_beforehand(&tiling, (float *)tni_data(spread));
  return tiling.lacked_memory ? tni_out_of_memory() : NULL;
}

tn_error *tni_convolve_by_tiles(const tni_convolution *job, bool *declined) {
  tni_tiling tiling;
  start_tiling(&tiling, job);
  make_phases(&tiling);
  cut_slabs(&tiling);
  *declined = stages_too_much(&tiling);
  if (*declined) return NULL;
  (job->wanted == TNI_WEIGHT ? tni_compute_weight : tni_compute_target)(&tiling);
  *declined = tiling.met_non_finite;
  return tiling.lacked_memory ? tni_out_of_memory() : NULL;
}
