/* The vector loops of every normalisation layer. They work on a block of float32 or float64, whose
 * statistics run along its rows or down its columns. */
#ifndef TENON_CPU_KERNELS_NORMALISATION_LOOPS_H
#define TENON_CPU_KERNELS_NORMALISATION_LOOPS_H

#include <stdint.h>

#include "cpu/isa.h"

/* The most columns of a block whose statistics run down them; a multiple of any vector's lanes. */
enum { TNI_NORM_PANEL = 256 };

typedef struct tni_norm_block {
  int64_t rows, width;
  int64_t stride; /* between the rows of each array, in elements */
  const void *input;
  const void *upstream; /* the gradient of the output, or NULL going forward */
  void *result;
  const void *weight, *bias; /* NULL, or one for each column. Only the row loops use them */
  int64_t ahead; /* how far on the elements lie that should be brought into the cache meanwhile */
} tni_norm_block;

/* `spread` is the sum of the squared deviations from the mean. */
typedef struct tni_moments {
  double count, mean, spread;
} tni_moments;

/* The update of Chan, Golub and LeVeque, in which nothing cancels. */
static inline void tni_merge_moments(tni_moments *total, tni_moments part) {
  if (total->count == 0) {
    *total = part;
    return;
  }
  double gap = part.mean - total->mean, share = part.count / (total->count + part.count);
  total->spread += part.spread + gap * gap * total->count * share;
  total->mean += gap * share;
  total->count += part.count;
}

/* What is done to the elements x of one row or column, whose upstream gradients are g:
 *
 *   z = (x - centre) * scale + offset
 *   going forward, the result is    z * weight + bias
 *   going backward, it is           (g * gain * weight - average - z * slope) * scale */
typedef struct tni_norm_terms {
  double centre, scale, offset, gain, average, slope;
} tni_norm_terms;

/* The sums of g * weight, and of that times z. */
typedef struct tni_norm_sums {
  double plain, weighted;
} tni_norm_sums;

/* Each array that a loop takes has an item for each row, or for each column. */
typedef struct tni_norm_direction {
  void (*sums)(const tni_norm_block *block, const tni_norm_terms *terms, tni_norm_sums *sums);
  void (*results)(const tni_norm_block *block, const tni_norm_terms *terms);
} tni_norm_direction;

typedef struct tni_norm_loops {
  /* Unless `centred`, the mean is taken to be zero. */
  void (*row_moments)(const tni_norm_block *block, bool centred, tni_moments *moments);
  void (*column_moments)(const tni_norm_block *block, tni_moments *moments);
  tni_norm_direction rows, columns;
  /* With the terms of each row, adds up g and g * z in each column. */
  void (*add_parameter_sums)(const tni_norm_block *block, const tni_norm_terms *terms,
                             double *plain, double *weighted);
} tni_norm_loops;

TNI_DECLARE_PER_ISA(const tni_norm_loops, tni_norm_loops_f32);
TNI_DECLARE_PER_ISA(const tni_norm_loops, tni_norm_loops_f64);

#endif
