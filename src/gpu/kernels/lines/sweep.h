/* Kernels that tally each line of an array, and may then write along it: softmax, norms and losses.
 * A line is all the elements along some axes. A team of lanes takes each, in one launch; lines that
 * are long or few are cut into parts, and take two. library/sweep.wgsl is the kernel's side.
 *
 *   tni_sweep sweep = tni_sweep_over(array, axes);
 *   do {
 *     tni_plan_kernel(&plan, "file.function", dtype);
 *     tni_plan_input(&plan, "input", TNI_AS_REAL, tni_swept(&sweep, array));
 *   } while (tni_plan_sweep(&plan, &sweep, TNI_WRITES_ELEMENTS));
 */
#ifndef TENON_GPU_KERNELS_LINES_SWEEP_H
#define TENON_GPU_KERNELS_LINES_SWEEP_H

#include "gpu/plan.h"

typedef struct tni_sweep {
  int32_t rank, order[TN_MAX_RANK];
  int64_t sizes[TN_MAX_RANK];
  int64_t lines, length, inner; /* lines are numbered in the row-major order of the other axes */
  int64_t abreast, depth; /* the neighbouring lanes that have different lines; a team's size */
  int64_t parts, part;
  bool has_tallies; /* of the parts, from the first launch */
  tni_array tallies;
} tni_sweep;

typedef enum tni_sweep_kind {
  TNI_WRITES_LINES,    /* a result for each line */
  TNI_WRITES_ELEMENTS, /* one for each element */
  TNI_WRITES_UNTALLIED /* the same, and tally_of_line is not called */
} tni_sweep_kind;

/* Lanes follow the memory of `leader`. `axes` has a bit for each axis that a line lies along. */
tni_sweep tni_sweep_over(tni_array leader, uint32_t axes);

/* `array`, broadcast like the leader, in the order in which the kernel counts elements. */
tni_array tni_swept(const tni_sweep *sweep, tni_array array);

/* Queues the kernel that has been described. Returns whether it must be described once more. */
bool tni_plan_sweep(tni_plan *plan, tni_sweep *sweep, tni_sweep_kind kind);

/* The bits of the axes from `first` up to `end`. */
static inline uint32_t tni_axes_between(int32_t first, int32_t end) {
  return (1u << end) - (1u << first);
}

/* The dtype of `real` in a kernel on `dtype`. */
static inline tn_dtype tni_real_of(tn_dtype dtype) {
  return tni_port_dtype(TNI_AS_REAL, dtype);
}

#endif
