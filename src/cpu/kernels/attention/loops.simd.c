#include "cpu/kernels/attention/loops.h"

#include "cpu/kernels/attention/decoding_loops.h"
#include "cpu/math/vector.h"

enum {
  PITCH = TNI_QUERY_PITCH,
  TILE_ROWS = TNI_PART_BYTES == 64 ? 8 : 6 /* whose sums stay in registers */
};

/* exp(x) for x <= 0. Weights that would be subnormal are zero, since those slow a product down. */
TNI_INLINE f32 f32_weight(f32 x) {
  f32 least = f32_splat(-87);
  f32 bounded = f32_larger(least, x), counter = f32_exp_counter(bounded);
  f32 power = f32_mul(f32_exp_reduced(bounded, f32_count(counter)), f32_power_of_two(counter, 0));
  return f32_select(f32_lt(x, least), f32_splat(0), power);
}

TNI_INLINE f64 f64_weight(f64 x) {
  return f64_exp(x);
}

/* One register of float32 from 16-bit floats. */
#if defined(TNI_ISA_AVX512)
enum { NARROW_DTYPES = TNI_DTYPE_BIT(TN_BFLOAT16) | TNI_DTYPE_BIT(TN_FLOAT16) };

TNI_INLINE f32_part widen(const char *from, tn_dtype dtype) {
  __m256i halves = _mm256_loadu_si256((const __m256i *)from);
  if (dtype == TN_FLOAT16) return _mm512_cvtph_ps(halves);
  return _mm512_castsi512_ps(_mm512_slli_epi32(_mm512_cvtepu16_epi32(halves), 16));
}
#elif defined(TNI_ISA_AVX2)
enum { NARROW_DTYPES = TNI_DTYPE_BIT(TN_BFLOAT16) | TNI_DTYPE_BIT(TN_FLOAT16) };

TNI_INLINE f32_part widen(const char *from, tn_dtype dtype) {
  __m128i halves = _mm_loadu_si128((const __m128i *)from);
  if (dtype == TN_FLOAT16) return _mm256_cvtph_ps(halves);
  return _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_cvtepu16_epi32(halves), 16));
}
#else
enum { NARROW_DTYPES = TNI_DTYPE_BIT(TN_BFLOAT16) };

TNI_INLINE f32_part widen(const char *from, tn_dtype dtype) {
  typedef uint16_t halves __attribute__((vector_size(TNI_PART_BYTES / 2), aligned(1), may_alias));
  (void)dtype;
  return (f32_part)(__builtin_convertvector(*(const halves *)from, f32_part_bits) << 16);
}
#endif

#define T f32
#include "cpu/math/template.h"

#include "cpu/kernels/attention/loops.inc"

#include "cpu/kernels/attention/decoding_loops.inc"
#undef T

#define T f64
#include "cpu/kernels/attention/loops.inc"

#include "cpu/kernels/attention/decoding_loops.inc"
