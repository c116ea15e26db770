/* What row_norms.c asks of the vector code in row_norms.simd.c. */
#ifndef TENON_CPU_KERNELS_ROW_NORMS_H
#define TENON_CPU_KERNELS_ROW_NORMS_H

#include <stdint.h>

#include "cpu/isa.h"

/* The Euclidean norm of contiguous elements. It overflows or underflows only if a double must. */
typedef double tni_row_norm(const void *row, int64_t length);
TNI_DECLARE_PER_ISA(tni_row_norm, tni_row_norm_f32);
TNI_DECLARE_PER_ISA(tni_row_norm, tni_row_norm_f64);

#endif
