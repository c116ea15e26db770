/* Normalisation with statistics for each row, and a weight and a bias for each column. A sample is
 * `groups` rows end to end, each with parameters of its own. */
#ifndef TENON_CPU_KERNELS_NORMALISATION_ROWS_H
#define TENON_CPU_KERNELS_NORMALISATION_ROWS_H

#include "cpu/kernels/normalisation/arrays.h"

typedef struct tni_row_job {
  tni_norm_arrays *arrays;
  int64_t samples, groups, width;
  bool centred;
  double eps;
  const void *weight, *bias; /* [groups, width] in the working dtype, or NULL */
  double *mean, *variance;   /* [samples, groups] */
  /* Going backward, the sums of each `repeat` columns are added to these, unless they are NULL. */
  double *weight_gradient, *bias_gradient;
  int64_t repeat;
} tni_row_job;

/* Goes forward or backward, as the arrays say. */
void tni_normalise_rows(const tni_row_job *of);

#endif
