/* What max_pool.c asks of the vector code in maxima.simd.c. */
#ifndef TENON_CPU_KERNELS_POOLING_MAXIMA_H
#define TENON_CPU_KERNELS_POOLING_MAXIMA_H

#include "cpu/isa.h"
#include "cpu/kernels/pooling/windows.h"

enum { TNI_MOST_MAXIMA_PIXELS = 1 << 30 }; /* so that 32-bit lanes can count them */

/* Finds the largest element of each window and, unless `indices` is NULL, its pixel in its image:
 * the first of equals in row-major order, or the last NaN. No window is empty, and an image has at
 * most TNI_MOST_MAXIMA_PIXELS. A failure is left in `images`. */
typedef void tni_maxima_kernel(tni_images *images, const tni_windows *axes, const void *input,
                               void *values, int64_t *indices);
TNI_DECLARE_PER_ISA(tni_maxima_kernel, tni_window_maxima_f32);
TNI_DECLARE_PER_ISA(tni_maxima_kernel, tni_window_maxima_f64);

#endif
