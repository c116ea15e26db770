/* The spectra of tame real matrices. Tenon condenses the matrix to two or three diagonals, and
 * reflects the vectors back, which is most of the work; LAPACK iterates on the diagonals. */
#ifndef TENON_CPU_KERNELS_LINALG_CONDENSED_H
#define TENON_CPU_KERNELS_LINALG_CONDENSED_H

#include "cpu/kernels/linalg/batch.h"

/* These take a padded `matrix`, which they overwrite. */

/* From the lower triangle. `vectors` is stored by columns, or has no data. */
tni_outcome tni_condensed_eigh(const tni_panel *matrix, void *values, const tni_panel *vectors,
                               tni_scratch *scratch);

/* For at least as many rows as columns. `left` may be full, and `right` gets its vectors as
 * columns too. The rows or the columns of each are contiguous, or neither has data. */
tni_outcome tni_condensed_svd(const tni_panel *matrix, const tni_panel *left, void *values,
                              const tni_panel *right, tni_scratch *scratch);

#endif
