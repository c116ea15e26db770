/* Interpolation of uint8 images with two axes. */
#ifndef TENON_CPU_KERNELS_POOLING_BYTES_H
#define TENON_CPU_KERNELS_POOLING_BYTES_H

#include "cpu/isa.h"
#include "cpu/kernels/pooling/windows.h"

/* An axis without weights is left as it is. A failure is left in `images`. */
typedef void tni_bytes_kernel(tni_images *images, const tni_windows *axes, const uint8_t *input,
                              uint8_t *result);
TNI_DECLARE_PER_ISA(tni_bytes_kernel, tni_resample_bytes);

#endif
