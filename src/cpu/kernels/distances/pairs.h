/* The norms of the differences of all pairs of rows, and their gradient.
 *
 * Each of the `own` rows has a vector lane, and the `other` rows pass by, so no sum runs across
 * lanes. All is computed in double precision, in which float32 squares cannot overflow. */
#ifndef TENON_CPU_KERNELS_DISTANCES_PAIRS_H
#define TENON_CPU_KERNELS_DISTANCES_PAIRS_H

#include "cpu/isa.h"
#include "cpu/kernels/linalg/panel.h"

typedef struct tni_pairs {
  tni_panel own, other; /* float64 */
  double order;

  /* These have a row for each other row, and a column for each own one. If `condensed`, the two
   * sets are one, and each of these is a list of the pairs, as pdist has it, at the row stride. */
  tni_panel lengths, upstream;
  bool condensed;

  tni_panel gradient; /* of the own rows */
} tni_pairs;

/* The first fills `lengths`, and the second `gradient`. False if there is no memory. */
typedef bool tni_pairs_kernel(const tni_pairs *pairs);
TNI_DECLARE_PER_ISA(tni_pairs_kernel, tni_measure_pairs);
TNI_DECLARE_PER_ISA(tni_pairs_kernel, tni_differentiate_pairs);

#endif
