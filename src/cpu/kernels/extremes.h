/* What extremes.c asks of the vector code in extremes.simd.c. */
#ifndef TENON_CPU_KERNELS_EXTREMES_H
#define TENON_CPU_KERNELS_EXTREMES_H

#include <stdint.h>

#include "cpu/isa.h"

enum { TNI_SEARCH_WIDTH = 256 };

/* For each of `width` neighbouring columns, whose `length` rows are `step` elements apart, stores
 * the row of the first NaN or else of the first extreme. `width` is from 1 to TNI_SEARCH_WIDTH, and
 * `length` from 1 to UINT32_MAX. */
typedef void tni_extreme_search(int64_t *rows, const void *elements, int64_t length, int64_t step,
                                int64_t width, bool largest);
TNI_DECLARE_PER_ISA(tni_extreme_search, tni_search_f32);
TNI_DECLARE_PER_ISA(tni_extreme_search, tni_search_f64);

#endif
