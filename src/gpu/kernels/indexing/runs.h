/* Writing through indices without atomics. Once equal indices are neighbours, one thread has each
 * run of them, and so each element that is written. */
#ifndef TENON_GPU_KERNELS_INDEXING_RUNS_H
#define TENON_GPU_KERNELS_INDEXING_RUNS_H

#include "gpu/kernels/indexing/route.h"

/* The term that goes with the index [o, k, i] is plain[o, sources[o, k, i], i] * scales[o, k, i].
 * Indices from `size` up are passed over. */
typedef struct tni_runs {
  tni_route route; /* whose `plain` is [outer, source_count, inner] */
  tni_action action;
  bool has_sources; /* if not, each is its own `k` */
  tni_array sources, scales;
  int64_t source_count;
  int64_t skipped; /* a source that counts as absent, or -1 */
} tni_runs;

/* For indices that are in runs already, with the terms in their order. */
static inline tni_runs tni_runs_of(tni_route route, tni_action action) {
  return (tni_runs){route,        action, false, tni_array_or(NULL, 0), tni_array_or(NULL, 1),
                    route.length, -1};
}

/* For any that are in range. Terms with equal indices keep their order. */
tni_runs tni_plan_sorted_runs(tni_plan *plan, const tni_route *route, tni_action action);

/* The first combines each run with what `indexed` holds. The second starts from the identity. */
void tni_plan_fold_runs(tni_plan *plan, const tni_runs *runs);
void tni_plan_fold_afresh(tni_plan *plan, const tni_runs *runs);

#endif
