/* Vectors to and from elements of fewer than 32 bits, for *.simd.c files. Integer lanes are held as
 * the bits of an f32. */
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

/* Stores lanes that each fit 16 bits, with their sign. */
TNI_INLINE void i32_store_int16(uint16_t *to, i32_part low, i32_part high) {
#if defined(TNI_ISA_AVX2)
  __m256i packed = _mm256_packs_epi32((__m256i)low, (__m256i)high);
  _mm256_storeu_si256((__m256i *)to, _mm256_permute4x64_epi64(packed, 0xd8));
#elif defined(TNI_ISA_BASELINE) && defined(__x86_64__)
  _mm_storeu_si128((__m128i *)to, _mm_packs_epi32((__m128i)low, (__m128i)high));
#else
  typedef int16_t half __attribute__((vector_size(TNI_PART_BYTES / 2), aligned(2), may_alias));
  ((half *)to)[0] = __builtin_convertvector(low, half);
  ((half *)to)[1] = __builtin_convertvector(high, half);
#endif
}

/* Rounds as tni_bfloat16_narrow does. */
TNI_INLINE void f32_store_bfloat16(uint16_t *to, f32 a) {
  f32 odd = f32_bits_and(f32_bits_right(a, 16), f32_bits_splat(1));
  f32 rounded = f32_bits_add(f32_bits_add(a, f32_bits_splat(0x7fff)), odd);
  rounded = f32_select(f32_eq(a, a), rounded, f32_bits_splat(0x7fc00000));
  i32_store_int16(to, (i32_part)rounded.low >> 16, (i32_part)rounded.high >> 16);
}

TNI_INLINE void f32_store_float16(uint16_t *to, f32 a) {
  float wide[F32_LANES];
  f32_store(wide, a);
#pragma GCC unroll 4
  for (int at = 0; at < F32_LANES; at += HALF_LANES)
    narrow_to_halves(to + at, wide + at);
}

/* The elements from `at` on, of an array that holds the 16-bit dtype `stored`, or floats if that is
 * 0. */
TNI_INLINE f32 f32_load_as(const float *from, int64_t at, int64_t stored) {
  if (!stored) return f32_load(from + at);
  const uint16_t *halves = (const uint16_t *)from + at;
  return __builtin_expect(stored == TN_BFLOAT16, 1) ? f32_load_bfloat16(halves)
                                                    : f32_load_float16(halves);
}

TNI_INLINE void f32_store_as(float *to, int64_t at, f32 a, int64_t stored) {
  if (!stored)
    f32_store(to + at, a);
  else if (__builtin_expect(stored == TN_BFLOAT16, 1))
    f32_store_bfloat16((uint16_t *)to + at, a);
  else
    f32_store_float16((uint16_t *)to + at, a);
}

/* Each lane of `a` and of `b` holds two 16-bit integers. Adds both their products to `sums`. */
TNI_INLINE f32 i32_add_pair_products(f32 a, f32 b, f32 sums) {
  f32 products = {(f32_part)part_pair_products(a.low, b.low),
                  (f32_part)part_pair_products(a.high, b.high)};
  return f32_bits_add(sums, products);
}

#endif
