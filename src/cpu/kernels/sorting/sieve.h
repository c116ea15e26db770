/* What topk.c asks of the vector code in sieve.simd.c. It works on scores: float32 elements, with
 * NaN made infinity, and negated unless the `largest` are wanted. */
#ifndef TENON_CPU_KERNELS_SORTING_SIEVE_H
#define TENON_CPU_KERNELS_SORTING_SIEVE_H

#include <stdint.h>

#include "cpu/isa.h"

/* Groups come in multiples of this many. */
enum { TNI_GROUP_UNIT = 32 };

typedef struct tni_sieve {
  /* Stores the best score of each group. Element i is in group i % groups. */
  void (*score_groups)(float *bests, int64_t groups, const float *elements, int64_t count,
                       bool largest);
  /* The k-th best of a few groups' scores, in quadratic time. */
  float (*kth_best)(const float *bests, int64_t groups, int64_t k);
  /* Stores `first` + i for each element i whose score reaches `threshold`, and counts them.
   * `positions` has room for `count`. */
  int64_t (*sift)(uint64_t *positions, int64_t first, const float *elements, int64_t count,
                  float threshold, bool largest);
} tni_sieve;
TNI_DECLARE_PER_ISA(const tni_sieve, tni_sieve_loops);

#endif
