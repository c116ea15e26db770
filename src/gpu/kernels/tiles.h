/* Sums of products, which matrix products and convolutions both are. The kernels are in
 * kernels/tiles.wgsl, and each user supplies the functions that find its factors. */
#ifndef TENON_GPU_KERNELS_TILES_H
#define TENON_GPU_KERNELS_TILES_H

#include "gpu/plan.h"

/* What is stored is alpha * sum + beta * addend, clamped if there are bounds. */
typedef struct tni_ending {
  tni_array result, addend; /* whose elements are counted as [batch, rows, columns] */
  tn_value alpha, beta;
  const double *bounds; /* two, or NULL */
} tni_ending;

tni_ending tni_plain_ending(tni_array result);

typedef struct tni_sums {
  const char *by_blocks, *by_tiles; /* the two kernels, as named from the user's file */
  void (*give)(tni_plan *plan, const void *context); /* what that file's functions need */
  const void *context;
  int64_t batch, rows, columns, depth;
  tni_array left, right;                    /* which are reached by offset */
  int64_t left_row;                         /* a stride */
  bool left_along_depth, right_along_depth; /* their terms are nearer than their rows or columns */
} tni_sums;

void tni_plan_sums(tni_plan *plan, const tni_sums *sums, const tni_ending *last);

/* Ends sums whose `parts` are the outermost axis of `partials`. */
void tni_plan_total(tni_plan *plan, tni_array partials, int64_t parts, const tni_ending *last);

/* Gives a kernel `finish`, and the rest of kernels/tiles.wgsl. */
void tni_plan_ending(tni_plan *plan, const tni_ending *ending);

/* Of an array on a GPU, for an offer to its libraries. */
tni_address tni_address_of(const tni_array *array);

#endif
