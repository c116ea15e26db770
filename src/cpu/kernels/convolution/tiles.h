/* Convolution by tiles, which reads pixels where they lie through tables of pointers.
 *
 * The target is the response, or the image if that is wanted, and the source is the other of the
 * two. The target is cut into tiles, and its channels into panels of one vector. A tile is
 *
 *   - one pixel;
 *   - for the image of a strided convolution, a pixel for each phase of the stride, each of which
 *     meets only some taps; or
 *   - for 3 by 3 taps, 2 by 2 pixels, which Winograd's transform gives from 16 products, not 36.
 *
 * A thread takes a slab of neighbouring tiles at a time. If an operand has its channels first, the
 * slab's part of it is staged with them last, so nothing is ever reordered as a whole. The products
 * take a block of a slab's tiles, a panel, and a chunk of the source's channels. */
#ifndef TENON_CPU_KERNELS_CONVOLUTION_TILES_H
#define TENON_CPU_KERNELS_CONVOLUTION_TILES_H

#include <stdatomic.h>

#include "cpu/kernels/convolution/convolution.h"
#include "cpu/kernels/convolution/tile_loops.h"
#include "cpu/kernels/lines.h"
#include "cpu/transpose.h"
#include "tensor/tensor.h"

enum { TNI_MOST_PHASES = 16, TNI_MOST_TAPS = 512 };

/* Along one axis, tile t meets the `count` positions t * step + first + i * gap. */
typedef struct tni_reach {
  int64_t count, step, first, gap;
} tni_reach;

/* The positions of the source meet the `taps`, which are the same for every tile. */
typedef struct tni_phase {
  tni_reach source[TNI_PATCH_AXES], target[TNI_PATCH_AXES], taps[TNI_PATCH_AXES];
} tni_phase;

/* The source or the target. */
typedef struct tni_side {
  float *data;
  int64_t sizes[TNI_PATCH_AXES], area;
  int64_t channels; /* of one group */
  bool staged;
  /* So many neighbouring pixels count as one, where each has too few channels to loop over. */
  int64_t joined;
  /* Along the axis of the slabs, tile t meets at most those from t * step + low to that + span. */
  int64_t step, low, span;
  int64_t most_pixels; /* of a slab */
} tni_side;

typedef struct tni_tiling {
  const tni_convolution *job;
  const tni_tile_loops *loops;
  bool winograd;
  tni_side source, target;
  int64_t phase_count;
  tni_phase phases[TNI_MOST_PHASES];
  int64_t tiles[TNI_PATCH_AXES];
  /* A slice is the tiles at one position of `axis`, of one sample. A slab is whole slices. */
  int32_t axis;
  int64_t slices, slice_tiles, slabs;
  int64_t block, chunk, chunks, panels; /* the first two are the most of each */
  int64_t points;                       /* at which there are products: Winograd's, or the taps */
  atomic_bool lacked_memory, met_non_finite;
} tni_tiling;

/* A thread's memory is one allocation. It is divided twice, the first time only to measure it. */
typedef struct tni_scratch {
  char *memory;
  size_t bytes;
} tni_scratch;

void *tni_scratch_part(tni_scratch *scratch, int64_t count, size_t item_bytes);

/* How a thread sees a side: some of its channels, for the pixels of one slab. */
typedef struct tni_slab_part {
  const tni_side *side;
  int64_t first_pixel, pixels;     /* counted through all samples */
  int64_t first_channel, channels; /* counted through all groups */
  float *data;                     /* the first channel of the first pixel */
  int64_t stride;
  float *staging, **table;
  float *outside; /* stands for the pixels beyond the edges, and starts as zeros */
  float *edges;   /* copies of joined pixels that lie partly beyond them */
} tni_slab_part;

/* Has room for up to `channels` of any slab. */
tni_slab_part tni_new_slab_part(const tni_tiling *tiling, const tni_side *side, int64_t channels,
                                tni_scratch *scratch);
void tni_choose_slab_part(const tni_tiling *tiling, tni_slab_part *part, int64_t slab,
                          int64_t first_channel, int64_t channels);

/* These copy a part to its `staging`, and back. They do nothing unless the side is staged. */
void tni_stage_slab_part(const tni_tiling *tiling, const tni_slab_part *part);
void tni_deliver_slab_part(const tni_tiling *tiling, const tni_slab_part *part);

/* Some neighbouring tiles, counted through all samples. */
typedef struct tni_block {
  int64_t first, count;
} tni_block;

/* Moves `block`, which starts as zeros, to the next of `slab`, unless that was the last. */
bool tni_next_block(const tni_tiling *tiling, int64_t slab, tni_block *block);

/* The pixels that `block` meets, which last until the next call for `part`. */
tni_pixels tni_find_pixels(const tni_tiling *tiling, const tni_slab_part *part,
                           const tni_reach *reaches, tni_block block);

/* Winograd's transform of one chunk of a block takes this many floats at each point. The extra line
 * keeps the points in different sets of the cache, here and below. */
static inline int64_t tni_spread_source_step(const tni_tiling *tiling) {
  return tiling->block * tiling->chunk + tiling->loops->lanes;
}

/* A line for each of `count` tiles or channels. */
static inline int64_t tni_lines_step(const tni_tiling *tiling, int64_t count) {
  return (count | 1) * tiling->loops->lanes;
}

/* A line for each channel of a chunk. Those of joined pixels follow each other without a gap. */
static inline int64_t tni_weights_step(const tni_tiling *tiling) {
  return tiling->source.joined > 1 ? tiling->chunk * tiling->loops->lanes
                                   : tni_lines_step(tiling, tiling->chunk);
}

/* Fills `table` with the tiles of such a transform, point after point. */
void tni_find_spread_pixels(const tni_tiling *tiling, float *spread, int64_t tiles, float **table);

/* From `rows` rows of `columns` floats. */
static inline void tni_transpose_floats(float *to, int64_t to_stride, const float *from,
                                        int64_t from_stride, int64_t rows, int64_t columns) {
  const int64_t bytes = sizeof *to;
  tni_transposer_of(bytes)((char *)to, to_stride * bytes, (const char *)from, from_stride * bytes,
                           columns, rows);
}

/* The two passes. A failure is left in `tiling`. */
void tni_compute_target(tni_tiling *tiling);
void tni_compute_weight(tni_tiling *tiling);

/* The part of the first pass that depends on the weight alone, which fills so many floats. */
int64_t tni_spread_floats(const tni_tiling *tiling);
void tni_spread_beforehand(tni_tiling *tiling, float *spread);

#endif
