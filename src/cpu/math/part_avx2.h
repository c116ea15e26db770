/* One register of AVX2 with FMA. vector.h says what such a header supplies. */
#ifndef TENON_CPU_MATH_PART_AVX2_H
#define TENON_CPU_MATH_PART_AVX2_H

#include <immintrin.h>
#include <stdint.h>
#include <string.h>

#define TNI_PART_BYTES 32
#define TNI_FUSED_FMA 1
#define TNI_HAS_SCALEF 0

typedef __m256 f32_part, f32_part_mask;
typedef __m256d f64_part, f64_part_mask;

#define f32_part_splat _mm256_set1_ps
#define f32_part_fma _mm256_fmadd_ps
#define f32_part_sqrt _mm256_sqrt_ps
#define f32_part_larger _mm256_max_ps
#define f32_part_smaller _mm256_min_ps
#define f32_part_floor(a) _mm256_round_ps(a, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC)
#define f32_part_ceil(a) _mm256_round_ps(a, _MM_FROUND_TO_POS_INF | _MM_FROUND_NO_EXC)
#define f32_part_trunc(a) _mm256_round_ps(a, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC)
#define f32_part_rint(a) _mm256_round_ps(a, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC)
#define f32_part_eq(a, b) _mm256_cmp_ps(a, b, _CMP_EQ_OQ)
#define f32_part_ne(a, b) _mm256_cmp_ps(a, b, _CMP_NEQ_UQ)
#define f32_part_lt(a, b) _mm256_cmp_ps(a, b, _CMP_LT_OQ)
#define f32_part_le(a, b) _mm256_cmp_ps(a, b, _CMP_LE_OQ)
#define f32_part_select(mask, a, b) _mm256_blendv_ps(b, a, mask)
#define f32_part_mask_splat(on) _mm256_castsi256_ps(_mm256_set1_epi32(-(int)(on)))
#define f32_part_mask_and _mm256_and_ps
#define f32_part_mask_or _mm256_or_ps
#define f32_part_mask_xor _mm256_xor_ps
#define f32_part_mask_any(mask) (_mm256_movemask_ps(mask) != 0)
#define f32_part_mask_all(mask) (_mm256_movemask_ps(mask) == 0xff)
#define f32_part_load_where(from, mask) _mm256_maskload_ps(from, _mm256_castps_si256(mask))
#define f32_part_store_where(to, mask, a) _mm256_maskstore_ps(to, _mm256_castps_si256(mask), a)

#define f64_part_splat _mm256_set1_pd
#define f64_part_fma _mm256_fmadd_pd
#define f64_part_sqrt _mm256_sqrt_pd
#define f64_part_larger _mm256_max_pd
#define f64_part_smaller _mm256_min_pd
#define f64_part_floor(a) _mm256_round_pd(a, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC)
#define f64_part_ceil(a) _mm256_round_pd(a, _MM_FROUND_TO_POS_INF | _MM_FROUND_NO_EXC)
#define f64_part_trunc(a) _mm256_round_pd(a, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC)
#define f64_part_rint(a) _mm256_round_pd(a, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC)
#define f64_part_eq(a, b) _mm256_cmp_pd(a, b, _CMP_EQ_OQ)
#define f64_part_ne(a, b) _mm256_cmp_pd(a, b, _CMP_NEQ_UQ)
#define f64_part_lt(a, b) _mm256_cmp_pd(a, b, _CMP_LT_OQ)
#define f64_part_le(a, b) _mm256_cmp_pd(a, b, _CMP_LE_OQ)
#define f64_part_select(mask, a, b) _mm256_blendv_pd(b, a, mask)
#define f64_part_mask_splat(on) _mm256_castsi256_pd(_mm256_set1_epi32(-(int)(on)))
#define f64_part_mask_and _mm256_and_pd
#define f64_part_mask_or _mm256_or_pd
#define f64_part_mask_xor _mm256_xor_pd
#define f64_part_mask_any(mask) (_mm256_movemask_pd(mask) != 0)
#define f64_part_mask_all(mask) (_mm256_movemask_pd(mask) == 0xf)
#define f64_part_load_where(from, mask) _mm256_maskload_pd(from, _mm256_castpd_si256(mask))
#define f64_part_store_where(to, mask, a) _mm256_maskstore_pd(to, _mm256_castpd_si256(mask), a)

#define f32_part_widen_low(a) _mm256_cvtps_pd(_mm256_castps256_ps128(a))
#define f32_part_widen_high(a) _mm256_cvtps_pd(_mm256_extractf128_ps(a, 1))
#define f64_parts_narrow(low, high) _mm256_set_m128(_mm256_cvtpd_ps(high), _mm256_cvtpd_ps(low))

static inline f32_part_mask f32_part_load_mask(const uint8_t *from) {
  __m256i flags = _mm256_cvtepu8_epi32(_mm_loadu_si64(from));
  return _mm256_castsi256_ps(_mm256_cmpgt_epi32(flags, _mm256_setzero_si256()));
}

static inline f64_part_mask f64_part_load_mask(const uint8_t *from) {
  int32_t bytes;
  memcpy(&bytes, from, sizeof bytes);
  __m256i flags = _mm256_cvtepu8_epi64(_mm_cvtsi32_si128(bytes));
  return _mm256_castsi256_pd(_mm256_cmpgt_epi64(flags, _mm256_setzero_si256()));
}

static inline void f32_part_store_mask(uint8_t *to, f32_part_mask mask) {
  __m256i flags = _mm256_srli_epi32(_mm256_castps_si256(mask), 31);
  __m128i words =
      _mm_packs_epi32(_mm256_castsi256_si128(flags), _mm256_extracti128_si256(flags, 1));
  _mm_storeu_si64(to, _mm_packs_epi16(words, words));
}

static inline void f64_part_store_mask(uint8_t *to, f64_part_mask mask) {
  /* The product moves bit k to bit 8k. */
  uint32_t bytes = (uint32_t)_mm256_movemask_pd(mask) * 0x204081 & 0x01010101;
  memcpy(to, &bytes, sizeof bytes);
}

#endif
