/* The large tensors of a normalisation, and their blocks. Narrow dtypes pass through float32 a
 * block at a time, so that they stay in the cache. */
#ifndef TENON_CPU_KERNELS_NORMALISATION_ARRAYS_H
#define TENON_CPU_KERNELS_NORMALISATION_ARRAYS_H

#include <math.h>

#include "cpu/kernels/lines.h"
#include "cpu/kernels/normalisation/loops.h"
#include "cpu/kernels/staging.h"

/* All three have one dtype and one dense layout. `upstream` is NULL going forward. */
typedef struct tni_norm_arrays {
  tni_stage stage; /* its error is that of the whole call */
  tn_dtype dtype;
  const tni_norm_loops *loops;
  const char *input, *upstream;
  char *result;
} tni_norm_arrays;

/* Copies an input unless it has the layout of `result`. Finishing the stage frees the copies. */
tni_norm_arrays tni_norm_arrays_of(const tn_tensor *input, const tn_tensor *upstream,
                                   tn_tensor *result);

/* The same for a kernel that has loops of its own, and should not link these. */
tni_norm_arrays tni_arrays_without_loops(const tn_tensor *input, const tn_tensor *upstream,
                                         tn_tensor *result);

/* One thread's view of the arrays. */
typedef struct tni_norm_window {
  const tni_norm_arrays *arrays;
  float *scratch; /* NULL unless the dtype is narrow */
  int64_t offset, rows, width, stride;
} tni_norm_window;

tni_norm_block tni_norm_fetch(tni_norm_window *window, int64_t offset, int64_t rows, int64_t width,
                              int64_t stride);

/* Makes the result of the last block fetched part of the arrays. */
void tni_norm_deliver(const tni_norm_window *window);

/* Up to `count` rows of a block, from `first`. */
static inline tni_norm_block tni_norm_rows(const tni_norm_arrays *arrays, tni_norm_block block,
                                           int64_t first, int64_t count) {
  int64_t start = first * block.stride * (arrays->dtype == TN_FLOAT64 ? 8 : 4);
  block.rows = tni_part_size(block.rows, first, count);
  block.input = (const char *)block.input + start;
  block.result = (char *)block.result + start;
  if (block.upstream) block.upstream = (const char *)block.upstream + start;
  return block;
}

typedef void tni_norm_task(void *job, int64_t item, tni_norm_window *window);

/* Shares out `count` items of about `elements` each, whose blocks have at most `largest`. Does
 * nothing after an error. */
void tni_norm_for_each(tni_norm_arrays *arrays, int64_t count, int64_t elements, int64_t largest,
                       tni_norm_task *task, void *job);

/* Sets the terms that standardise. What the mean loses on becoming a float32 goes into the offset.
 */
static inline void tni_standardise(tni_norm_terms *terms, tn_dtype dtype, double mean,
                                   double variance, double eps) {
  double centre = dtype == TN_FLOAT64 ? mean : (float)mean, scale = 1 / sqrt(variance + eps);
  *terms = (tni_norm_terms){centre, scale, .offset = -0.0, .gain = 1};
  if (centre != mean) terms->offset = (centre - mean) * scale;
}

#endif
