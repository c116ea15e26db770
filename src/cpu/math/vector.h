/* The vector types f32 and f64, with every REAL primitive of lang/primitives.def. Include this from
 * a *.simd.c file. A lane's result never depends on its position or on the other lanes.
 *
 * A value is two parts, each one register: a long formula is one chain of dependent instructions,
 * and two chains side by side keep the processor busy. The header of an instruction set supplies
 * the part types and the few operations on them that C's operators cannot express. Everything else
 * is written once, over whole values. */
#ifndef TENON_CPU_MATH_VECTOR_H
#define TENON_CPU_MATH_VECTOR_H

#include "cpu/isa.h"
#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#if defined(TNI_ISA_AVX512)
#include "cpu/math/part_avx512.h"
#elif defined(TNI_ISA_AVX2)
#include "cpu/math/part_avx2.h"
#else
#include "cpu/math/part_baseline.h"
#endif

#define F32_LANES (2 * TNI_PART_BYTES / 4)
#define F64_LANES (2 * TNI_PART_BYTES / 8)

#define TNI_INLINE static inline __attribute__((always_inline))

#define T f32
#include "cpu/math/template.h"

#include "cpu/math/f32_tables.h"
#include "cpu/math/lanes.inc"

#include "cpu/math/elementary.inc"
#undef T

#define T f64
#include "cpu/math/lanes.inc"
#undef T
#include "cpu/math/template.h"

TNI_INLINE f64 f64_widen(f32_part a) {
  return (f64){f32_part_widen_low(a), f32_part_widen_high(a)};
}

TNI_INLINE f32_part f64_narrow(f64 a) {
  return f64_parts_narrow(a.low, a.high);
}

#define f32_exp f32_inline_exp
#define f32_exp2 f32_inline_exp2
#define f32_expm1 f32_inline_expm1
#define f32_log f32_inline_log
#define f32_log1p f32_inline_log1p
#define f32_tanh f32_inline_tanh
#define f32_erf f32_inline_erf
#define f32_quick_ndtr f32_inline_ndtr
#define f64_quick_ndtr f64_ndtr

#include "cpu/math/outlined.h"
#include "cpu/math/sinusoid.h"

#endif
