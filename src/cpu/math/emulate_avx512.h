/* AVX-512 on a processor that has only AVX2, so that tests can run the AVX-512 code anywhere:
 * define TNI_EMULATE_AVX512 for every file, and compile that set with the flags of AVX2 and
 * -Wno-psabi. SIMDe supplies the intrinsics. The few below are those that its version 0.7.4 lacks,
 * or gives other results for than the processor does. */
#ifndef TENON_CPU_MATH_EMULATE_AVX512_H
#define TENON_CPU_MATH_EMULATE_AVX512_H

#include <immintrin.h>
#include <math.h>

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512/blend.h>
#include <simde/x86/avx512/cmp.h>
#include <simde/x86/avx512/fmadd.h>
#include <simde/x86/avx512/madd.h>
#include <simde/x86/avx512/max.h>
#include <simde/x86/avx512/min.h>
#include <simde/x86/avx512/roundscale.h>
#include <simde/x86/avx512/set1.h>
#include <simde/x86/avx512/sqrt.h>

#undef _mm512_madd_epi16
#undef _mm512_castps256_ps512
#undef _mm512_extractf32x8_ps
#undef _mm512_insertf32x8
#undef _mm512_scalef_ps
#undef _mm512_scalef_pd
#define _mm512_madd_epi16 simde_mm512_madd_epi16
#define _mm512_scalef_ps tni_emulate_scale_floats
#define _mm512_scalef_pd tni_emulate_scale_doubles
#define _mm512_maskz_loadu_ps tni_emulate_load_floats
#define _mm512_maskz_loadu_pd tni_emulate_load_doubles
#define _mm512_mask_storeu_ps tni_emulate_store_floats
#define _mm512_mask_storeu_pd tni_emulate_store_doubles
#define _mm_test_epi8_mask tni_emulate_test_bytes
#define _mm512_cvtepi8_epi32(a)                                                                    \
  tni_emulate_join(_mm256_cvtepi8_epi32(a), _mm256_cvtepi8_epi32(_mm_srli_si128(a, 8)))
#define _mm512_cvtepu16_epi32(a) TNI_EMULATE_WIDENING(_mm256_cvtepu16_epi32, a)
#define _mm512_cvtph_ps(a) ((__m512)TNI_EMULATE_WIDENING(_mm256_cvtph_ps, a))
#define _mm512_cvtps_pd(a) __builtin_convertvector(a, __m512d)
#define _mm512_cvtpd_ps(a) __builtin_convertvector(a, __m256)
#define _mm512_extractf32x8_ps tni_emulate_half
#define _mm512_castps256_ps512(a) ((__m512)tni_emulate_join((__m256i)(a), (__m256i){0}))
#define _mm512_insertf32x8(a, b, one)                                                              \
  ((__m512)tni_emulate_join((__m256i)tni_emulate_half(a, 0), (__m256i)(b)))

#define TNI_EMULATE_WIDENING(widen, a)                                                             \
  tni_emulate_join((__m256i)widen(_mm256_castsi256_si128(a)),                                      \
                   (__m256i)widen(_mm256_extracti128_si256(a, 1)))

static inline __m512i tni_emulate_join(__m256i low, __m256i high) {
  return (__m512i){low[0], low[1], low[2], low[3], high[0], high[1], high[2], high[3]};
}

static inline __m256 tni_emulate_half(__m512 a, int half) {
  return _mm256_loadu_ps((const float *)&a + 8 * half);
}

static inline __m512 tni_emulate_scale_floats(__m512 a, __m512 n) {
  for (int lane = 0; lane < 16; lane++)
    a[lane] = (float)(a[lane] * exp2(floor(n[lane])));
  return a;
}

static inline __m512d tni_emulate_scale_doubles(__m512d a, __m512d n) {
  for (int lane = 0; lane < 8; lane++)
    a[lane] = (double)(a[lane] * exp2l(floor(n[lane])));
  return a;
}

static inline __m512 tni_emulate_load_floats(__mmask16 mask, const float *from) {
  __m512 a = {0};
  for (int lane = 0; lane < 16; lane++)
    if (mask >> lane & 1) a[lane] = from[lane];
  return a;
}

static inline __m512d tni_emulate_load_doubles(__mmask8 mask, const double *from) {
  __m512d a = {0};
  for (int lane = 0; lane < 8; lane++)
    if (mask >> lane & 1) a[lane] = from[lane];
  return a;
}

static inline void tni_emulate_store_floats(float *to, __mmask16 mask, __m512 a) {
  for (int lane = 0; lane < 16; lane++)
    if (mask >> lane & 1) to[lane] = a[lane];
}

static inline void tni_emulate_store_doubles(double *to, __mmask8 mask, __m512d a) {
  for (int lane = 0; lane < 8; lane++)
    if (mask >> lane & 1) to[lane] = a[lane];
}

static inline __mmask16 tni_emulate_test_bytes(__m128i a, __m128i b) {
  return (__mmask16)~_mm_movemask_epi8(_mm_cmpeq_epi8(a & b, _mm_setzero_si128()));
}

#endif
