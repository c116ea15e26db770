/* Vectors from elements of fewer than 32 bits, for *.simd.c files. Integer lanes are held as the
 * bits of an f32. */
#ifndef TENON_CPU_MATH_NARROW_H
#define TENON_CPU_MATH_NARROW_H

#include <string.h>
#include <tenon/dtype.h>

#include "cpu/math/halves.h"
#include "cpu/math/vector.h"

typedef int32_t i32_part __attribute__((vector_size(TNI_PART_BYTES)));
typedef int16_t i16_part __attribute__((vector_size(TNI_PART_BYTES)));

enum { F32_PART_LANES = F32_LANES / 2 };

/* Each instruction set supplies three loads of F32_PART_LANES elements, and `part_pair_products`,
 * which multiplies 16-bit lanes and adds the products in neighbouring pairs. */
#if defined(TNI_ISA_AVX512)

#define part_load_int8(from) _mm512_cvtepi8_epi32(_mm_loadu_si128((const __m128i *)(from)))
#define part_load_uint16(from) _mm512_cvtepu16_epi32(_mm256_loadu_si256((const __m256i *)(from)))
#define part_load_float16(from) _mm512_cvtph_ps(_mm256_loadu_si256((const __m256i *)(from)))
#define part_pair_products(a, b) _mm512_madd_epi16((__m512i)(a), (__m512i)(b))

#elif defined(TNI_ISA_AVX2)

#define part_load_int8(from) _mm256_cvtepi8_epi32(_mm_loadl_epi64((const __m128i *)(from)))
#define part_load_uint16(from) _mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i *)(from)))
#define part_load_float16(from) _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)(from)))
#define part_pair_products(a, b) _mm256_madd_epi16((__m256i)(a), (__m256i)(b))

#elif defined(__aarch64__)

TNI_INLINE int32x4_t part_load_int8(const int8_t *from) {
  int32_t bytes;
  memcpy(&bytes, from, sizeof bytes);
  return vmovl_s16(vget_low_s16(vmovl_s8(vreinterpret_s8_s32(vdup_n_s32(bytes)))));
}

#define part_load_uint16(from) vmovl_u16(vld1_u16(from))
#define part_load_float16(from) vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(from)))
#define part_pair_products(a, b)                                                                   \
  vpaddq_s32(vmull_s16(vget_low_s16((int16x8_t)(a)), vget_low_s16((int16x8_t)(b))),                \
             vmull_high_s16((int16x8_t)(a), (int16x8_t)(b)))

#else

TNI_INLINE __m128i part_load_int8(const int8_t *from) {
  int32_t word;
  memcpy(&word, from, sizeof word);
  __m128i bytes = _mm_cvtsi32_si128(word);
  __m128i doubled = _mm_unpacklo_epi8(bytes, bytes);
  return _mm_srai_epi32(_mm_unpacklo_epi16(doubled, doubled), 24);
}

#define part_load_uint16(from)                                                                     \
  _mm_unpacklo_epi16(_mm_loadl_epi64((const __m128i *)(from)), _mm_setzero_si128())
#define part_pair_products(a, b) _mm_madd_epi16((__m128i)(a), (__m128i)(b))

#endif

TNI_INLINE f32 i32_load_int8(const int8_t *from) {
  return (f32){(f32_part)part_load_int8(from), (f32_part)part_load_int8(from + F32_PART_LANES)};
}

TNI_INLINE f32 f32_from_i32(f32 integers) {
  return (f32){__builtin_convertvector((i32_part)integers.low, f32_part),
               __builtin_convertvector((i32_part)integers.high, f32_part)};
}

TNI_INLINE f32 f32_load_bfloat16(const uint16_t *from) {
  f32 bits = {(f32_part)part_load_uint16(from), (f32_part)part_load_uint16(from + F32_PART_LANES)};
  return f32_bits_left(bits, 16);
}

TNI_INLINE f32 f32_load_float16(const uint16_t *from) {
#ifdef part_load_float16
  return (f32){part_load_float16(from), part_load_float16(from + F32_PART_LANES)};
#else
  float wide[F32_LANES];
  widen_halves(wide, from);
  return f32_load(wide);
#endif
}

/* One register of bfloat16 or float16. `dtype` is a constant. */
TNI_INLINE f32_part f32_part_widen(const uint16_t *from, tn_dtype dtype) {
  if (dtype == TN_BFLOAT16) return (f32_part)((f32_part_bits)part_load_uint16(from) << 16);
#ifdef part_load_float16
  return part_load_float16(from);
#else
  uint16_t padded[F32_LANES] = {0};
  memcpy(padded, from, F32_PART_LANES * sizeof *from);
  return f32_load_float16(padded).low;
#endif
}

/* Each lane of `a` and of `b` holds two 16-bit integers. Adds both their products to `sums`. */
TNI_INLINE f32 i32_add_pair_products(f32 a, f32 b, f32 sums) {
  f32 products = {(f32_part)part_pair_products(a.low, b.low),
                  (f32_part)part_pair_products(a.high, b.high)};
  return f32_bits_add(sums, products);
}

#endif
