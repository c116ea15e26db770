/* Filling a register with elements that are not neighbours, by a pattern that is worked out once
 * and serves every row. Elements that lie within one or two registers' length are loaded whole and
 * permuted, which covers any enlargement, and any stride up to 2. Include this from a *.simd.c
 * file, and picks.inc for each type. */
#ifndef TENON_CPU_KERNELS_POOLING_PICKS_H
#define TENON_CPU_KERNELS_POOLING_PICKS_H

#include "cpu/math/vector.h"

#if defined(TNI_ISA_AVX512) && defined(TNI_EMULATE_AVX512)
#include <simde/x86/avx512/permutex2var.h>
#include <simde/x86/avx512/permutexvar.h>
#endif

/* One register of the current type, and its lanes. */
#define PART V(part)
#define WIDTH (LANES / 2)

/* Permutations move 32-bit words, so that one serves both types. */
typedef int32_t words __attribute__((vector_size(TNI_PART_BYTES), aligned(4)));

/* How a pattern is loaded. The last suits any. */
typedef enum reach { ONE_PART, TWO_PARTS, LANE_BY_LANE } reach;

/* The longest row, in elements, whose offsets fit in a pattern. */
enum { LONGEST_PICKED_ROW = 1 << 29 };

#if defined(TNI_ISA_AVX512)
TNI_INLINE f32_part permute_one(f32_part a, words order) {
  return _mm512_permutexvar_ps((__m512i)order, a);
}

TNI_INLINE f32_part permute_two(f32_part a, f32_part b, words order) {
  return _mm512_permutex2var_ps(a, (__m512i)order, b);
}
#elif defined(TNI_ISA_AVX2)
TNI_INLINE f32_part permute_one(f32_part a, words order) {
  return _mm256_permutevar8x32_ps(a, (__m256i)order);
}

TNI_INLINE f32_part permute_two(f32_part a, f32_part b, words order) {
  return f32_part_select((f32_part)(order > 7), permute_one(b, order), permute_one(a, order));
}
#else
#define CANNOT_PERMUTE
#endif

/* Whether patterns that need `needed` can be loaded as `way`, which permutes. */
TNI_INLINE bool can_pick_from(reach needed, reach way) {
#ifdef CANNOT_PERMUTE
  (void)needed;
  (void)way;
  return false;
#else
  return needed <= way;
#endif
}

#endif
