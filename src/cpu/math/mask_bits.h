/* A mask as an integer with one bit for each lane, for *.simd.c files. */
#ifndef TENON_CPU_MATH_MASK_BITS_H
#define TENON_CPU_MATH_MASK_BITS_H

#include "cpu/math/vector.h"

#if defined(TNI_ISA_AVX512)
#define f32_part_mask_bits(mask) (mask)
#elif defined(TNI_ISA_AVX2)
#define f32_part_mask_bits _mm256_movemask_ps
#elif defined(__aarch64__)
#define f32_part_mask_bits(mask) vaddvq_s32((mask) & (f32_part_mask){1, 2, 4, 8})
#else
#define f32_part_mask_bits(mask) _mm_movemask_ps((__m128)(mask))
#endif

TNI_INLINE uint64_t f32_mask_bits(f32_mask mask) {
  return (uint64_t)f32_part_mask_bits(mask.low) | (uint64_t)f32_part_mask_bits(mask.high)
                                                      << F32_LANES / 2;
}

#endif
