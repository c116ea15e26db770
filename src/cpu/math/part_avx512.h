/* One register of AVX-512 (F, DQ, BW and VL). vector.h says what such a header supplies. */
#ifndef TENON_CPU_MATH_PART_AVX512_H
#define TENON_CPU_MATH_PART_AVX512_H

#include <stdint.h>

#if defined(TNI_EMULATE_AVX512)
#include "cpu/math/emulate_avx512.h"
#else
#include <immintrin.h>
#endif

#define TNI_PART_BYTES 64
#define TNI_FUSED_FMA 1
#define TNI_HAS_SCALEF 1

typedef __m512 f32_part;
typedef __m512d f64_part;
typedef __mmask16 f32_part_mask;
typedef __mmask8 f64_part_mask;

#define f32_part_splat _mm512_set1_ps
#define f32_part_fma _mm512_fmadd_ps
#define f32_part_sqrt _mm512_sqrt_ps
#define f32_part_larger _mm512_max_ps
#define f32_part_smaller _mm512_min_ps
#define f32_part_scalef _mm512_scalef_ps
#define f32_part_floor(a) _mm512_roundscale_ps(a, _MM_FROUND_TO_NEG_INF)
#define f32_part_ceil(a) _mm512_roundscale_ps(a, _MM_FROUND_TO_POS_INF)
#define f32_part_trunc(a) _mm512_roundscale_ps(a, _MM_FROUND_TO_ZERO)
#define f32_part_rint(a) _mm512_roundscale_ps(a, _MM_FROUND_TO_NEAREST_INT)
#define f32_part_eq(a, b) _mm512_cmp_ps_mask(a, b, _CMP_EQ_OQ)
#define f32_part_ne(a, b) _mm512_cmp_ps_mask(a, b, _CMP_NEQ_UQ)
#define f32_part_lt(a, b) _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ)
#define f32_part_le(a, b) _mm512_cmp_ps_mask(a, b, _CMP_LE_OQ)
#define f32_part_select(mask, a, b) _mm512_mask_blend_ps(mask, b, a)
#define f32_part_mask_splat(on) ((__mmask16)((on) ? 0xffff : 0))
#define f32_part_mask_and(a, b) ((__mmask16)((a) & (b)))
#define f32_part_mask_or(a, b) ((__mmask16)((a) | (b)))
#define f32_part_mask_xor(a, b) ((__mmask16)((a) ^ (b)))
#define f32_part_mask_any(mask) ((mask) != 0)
#define f32_part_mask_all(mask) ((mask) == 0xffff)
#define f32_part_load_where(from, mask) _mm512_maskz_loadu_ps(mask, from)
#define f32_part_store_where _mm512_mask_storeu_ps

#define f64_part_splat _mm512_set1_pd
#define f64_part_fma _mm512_fmadd_pd
#define f64_part_sqrt _mm512_sqrt_pd
#define f64_part_larger _mm512_max_pd
#define f64_part_smaller _mm512_min_pd
#define f64_part_scalef _mm512_scalef_pd
#define f64_part_floor(a) _mm512_roundscale_pd(a, _MM_FROUND_TO_NEG_INF)
#define f64_part_ceil(a) _mm512_roundscale_pd(a, _MM_FROUND_TO_POS_INF)
#define f64_part_trunc(a) _mm512_roundscale_pd(a, _MM_FROUND_TO_ZERO)
#define f64_part_rint(a) _mm512_roundscale_pd(a, _MM_FROUND_TO_NEAREST_INT)
#define f64_part_eq(a, b) _mm512_cmp_pd_mask(a, b, _CMP_EQ_OQ)
#define f64_part_ne(a, b) _mm512_cmp_pd_mask(a, b, _CMP_NEQ_UQ)
#define f64_part_lt(a, b) _mm512_cmp_pd_mask(a, b, _CMP_LT_OQ)
#define f64_part_le(a, b) _mm512_cmp_pd_mask(a, b, _CMP_LE_OQ)
#define f64_part_select(mask, a, b) _mm512_mask_blend_pd(mask, b, a)
#define f64_part_mask_splat(on) ((__mmask8)((on) ? 0xff : 0))
#define f64_part_mask_and(a, b) ((__mmask8)((a) & (b)))
#define f64_part_mask_or(a, b) ((__mmask8)((a) | (b)))
#define f64_part_mask_xor(a, b) ((__mmask8)((a) ^ (b)))
#define f64_part_mask_any(mask) ((mask) != 0)
#define f64_part_mask_all(mask) ((mask) == 0xff)
#define f64_part_load_where(from, mask) _mm512_maskz_loadu_pd(mask, from)
#define f64_part_store_where _mm512_mask_storeu_pd

#define f32_part_widen_low(a) _mm512_cvtps_pd(_mm512_extractf32x8_ps(a, 0))
#define f32_part_widen_high(a) _mm512_cvtps_pd(_mm512_extractf32x8_ps(a, 1))
#define f64_parts_narrow(low, high)                                                                \
  _mm512_insertf32x8(_mm512_castps256_ps512(_mm512_cvtpd_ps(low)), _mm512_cvtpd_ps(high), 1)

static inline f32_part_mask f32_part_load_mask(const uint8_t *from) {
  __m128i flags = _mm_loadu_si128((const __m128i *)from);
  return _mm_test_epi8_mask(flags, flags);
}

static inline f64_part_mask f64_part_load_mask(const uint8_t *from) {
  __m128i flags = _mm_loadu_si64(from);
  return (__mmask8)_mm_test_epi8_mask(flags, flags);
}

static inline void f32_part_store_mask(uint8_t *to, f32_part_mask mask) {
  _mm_storeu_si128((__m128i *)to, _mm_maskz_mov_epi8(mask, _mm_set1_epi8(1)));
}

static inline void f64_part_store_mask(uint8_t *to, f64_part_mask mask) {
  _mm_storeu_si64(to, _mm_maskz_mov_epi8(mask, _mm_set1_epi8(1)));
}

#endif
