/* The QR factorisation of a small real matrix, in less time than LAPACK takes to enter. */
#ifndef TENON_CPU_KERNELS_LINALG_SMALL_QR_H
#define TENON_CPU_KERNELS_LINALG_SMALL_QR_H

#include "cpu/kernels/linalg/panel.h"

/* Gives the factors that LAPACK would, computed in double precision; `q` may have no columns.
 * Returns false, with nothing written, unless `matrix` is small and real, and no square of its
 * elements is near the end of the range. */
bool tni_small_qr(const tni_panel *q, const tni_panel *r, const tni_panel *matrix);

#endif
