/* Attention as matrix products, over so many queries at a time that their scores fit a fixed room.
 * A head is one position along all the axes of the output but its last two. */
#ifndef TENON_GPU_KERNELS_ATTENTION_BLOCKS_H
#define TENON_GPU_KERNELS_ATTENTION_BLOCKS_H

#include "gpu/plan.h"

typedef struct tni_blocked_attention {
  tn_dtype dtype; /* computed in */
  tni_array query, key, value, output;
  tni_array mask;          /* the number 0 if there is none */
  tni_array peaks, totals; /* numbers if they are not wanted */
  double scale;
  bool causal;
  int64_t past;          /* if causal, query i sees the keys up to `past` + i, */
  int64_t window;        /* and at most so many of them unless this is 0 */
  const tn_tensor *seed; /* NULL without dropout */
  double dropout_p;
} tni_blocked_attention;

void tni_plan_blocked_attention(tni_plan *plan, tni_blocked_attention job);

#endif
