/* The LU factorisation of a real matrix, by halves, so that nearly all of it is products. */
#ifndef TENON_CPU_KERNELS_LINALG_BLOCKED_LU_H
#define TENON_CPU_KERNELS_LINALG_BLOCKED_LU_H

#include "cpu/kernels/linalg/batch.h"

/* As `tni_factor_lu`, for a matrix that is finite. */
tni_outcome tni_blocked_lu(const tni_panel *factors, int32_t *pivots, const tni_panel *matrix,
                           tni_scratch *scratch);

#endif
