/* The vector loop that turns the pairs of one row, for float32 or float64. */
#ifndef TENON_CPU_KERNELS_ROTARY_LOOPS_H
#define TENON_CPU_KERNELS_ROTARY_LOOPS_H

#include <stdint.h>

#include "cpu/isa.h"

/* Touches only the first 2 * `pairs` elements of the rows, which may be one. */
typedef void tni_rotation(void *to, const void *from, const void *cosines, const void *sines,
                          int64_t pairs, bool interleaved);

TNI_DECLARE_PER_ISA(tni_rotation, tni_rotate_f32);
TNI_DECLARE_PER_ISA(tni_rotation, tni_rotate_f64);

#endif
