/* Converting HALF_LANES elements between float16 and float32, for *.simd.c files. */
#ifndef TENON_CPU_MATH_HALVES_H
#define TENON_CPU_MATH_HALVES_H

#include <math.h>

#include "tensor/half.h"

#if defined(__aarch64__)
#include <arm_neon.h>
#elif !defined(TNI_ISA_BASELINE)
#include <immintrin.h>
#endif

#if defined(__aarch64__)

enum { HALF_LANES = 4 };

static inline void widen_halves(float *to, const uint16_t *from) {
  vst1q_f32(to, vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(from))));
}

static inline void narrow_to_halves(uint16_t *to, const float *from) {
  vst1_u16(to, vreinterpret_u16_f16(vcvt_f16_f32(vld1q_f32(from))));
}

#elif !defined(TNI_ISA_BASELINE)

/* Eight lanes already keep up with memory, so AVX-512 uses F16C too. */
enum { HALF_LANES = 8 };

static inline void widen_halves(float *to, const uint16_t *from) {
  _mm256_storeu_ps(to, _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)from)));
}

static inline void narrow_to_halves(uint16_t *to, const float *from) {
  _mm_storeu_si128((__m128i *)to,
                   _mm256_cvtps_ph(_mm256_loadu_ps(from), _MM_FROUND_TO_NEAREST_INT));
}

#else

/* The methods of tensor/half.h, with every case computed so that the loops vectorise. */
enum { HALF_LANES = 8 };

/* Every loop of a formula calls these. */
#define LONG_FUNCTION static __attribute__((noinline, unused))

static inline int32_t choose(int condition, int32_t if_true, int32_t if_false) {
  return (if_true & -condition) | (if_false & ~-condition);
}

LONG_FUNCTION void widen_halves(float *restrict to, const uint16_t *restrict from) {
  for (int lane = 0; lane < HALF_LANES; lane++) {
    int32_t magnitude = from[lane] & 0x7fff;
    int32_t normal = (magnitude << 13) + choose(magnitude >= 0x7c00, 224 << 23, 112 << 23);
    int32_t subnormal = (int32_t)tni_float_bits((float)magnitude * 0x1p-24f);
    uint32_t bits = (uint32_t)choose(magnitude >= 0x0400, normal, subnormal);
    to[lane] = tni_float_from_bits((uint32_t)(from[lane] & 0x8000) << 16 | bits);
  }
}

LONG_FUNCTION void narrow_to_halves(uint16_t *restrict to, const float *restrict from) {
  for (int lane = 0; lane < HALF_LANES; lane++) {
    float size = fabsf(from[lane]);
    uint32_t magnitude = tni_float_bits(size);
    int32_t normal = (int32_t)((magnitude - (112u << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13);
    int32_t subnormal = (int32_t)(tni_float_bits(size + 0.5f) - tni_float_bits(0.5f));
    int32_t bits = choose(size < 0x1p-14f, subnormal, normal);
    bits = choose(size < 65520.0f, bits, choose(size != size, 0x7e00, 0x7c00));
    to[lane] = (uint16_t)((tni_float_bits(from[lane]) >> 16 & 0x8000) | (uint32_t)bits);
  }
}

#undef LONG_FUNCTION

#endif

#endif
