/* One 16-byte register, in the compilers' vector extensions: SSE2 on x86-64, NEON on aarch64.
 * vector.h says what such a header supplies. */
#ifndef TENON_CPU_MATH_PART_BASELINE_H
#define TENON_CPU_MATH_PART_BASELINE_H

#include <stdint.h>

#define TNI_PART_BYTES 16
#define TNI_HAS_SCALEF 0

typedef float f32_part __attribute__((vector_size(16)));
typedef double f64_part __attribute__((vector_size(16)));
/* SSE2 has no 64-bit comparison, so both masks are held as 32-bit lanes. */
typedef int32_t f32_part_mask __attribute__((vector_size(16)));
typedef f32_part_mask f64_part_mask;

#define f32_part_splat(a) ((f32_part){a, a, a, a})
#define f32_part_eq(a, b) ((f32_part_mask)((a) == (b)))
#define f32_part_ne(a, b) ((f32_part_mask)((a) != (b)))
#define f32_part_lt(a, b) ((f32_part_mask)((a) < (b)))
#define f32_part_le(a, b) ((f32_part_mask)((a) <= (b)))
#define f32_part_mask_splat(on) ((f32_part_mask){0} - (int32_t)(on))
#define f32_part_mask_and(a, b) ((a) & (b))
#define f32_part_mask_or(a, b) ((a) | (b))
#define f32_part_mask_xor(a, b) ((a) ^ (b))
#define f32_part_select(mask, a, b)                                                                \
  ((f32_part)(((mask) & (f32_part_mask)(a)) | (~(mask) & (f32_part_mask)(b))))

#define f64_part_splat(a) ((f64_part){a, a})
#define f64_part_eq f32_part_eq
#define f64_part_ne f32_part_ne
#define f64_part_lt f32_part_lt
#define f64_part_le f32_part_le
#define f64_part_mask_splat f32_part_mask_splat
#define f64_part_mask_and f32_part_mask_and
#define f64_part_mask_or f32_part_mask_or
#define f64_part_mask_xor f32_part_mask_xor
#define f64_part_mask_any f32_part_mask_any
#define f64_part_mask_all f32_part_mask_all
#define f64_part_select(mask, a, b) ((f64_part)f32_part_select(mask, a, b))

/* What the extensions cannot say. SSE2 cannot round either: lanes.inc does that by arithmetic. */
#if defined(__aarch64__)
#include <arm_neon.h>
#define TNI_FUSED_FMA 1
#define f32_part_fma(a, b, c) vfmaq_f32(c, a, b)
#define f32_part_sqrt vsqrtq_f32
#define f32_part_larger(a, b) f32_part_select(f32_part_lt(b, a), a, b)
#define f32_part_smaller(a, b) f32_part_select(f32_part_lt(a, b), a, b)
#define f32_part_floor vrndmq_f32
#define f32_part_ceil vrndpq_f32
#define f32_part_trunc vrndq_f32
#define f32_part_rint vrndnq_f32
#define f32_part_mask_any(mask) (vminvq_s32(mask) != 0)
#define f32_part_mask_all(mask) (vmaxvq_s32(mask) != 0)
#define f64_part_fma(a, b, c) vfmaq_f64(c, a, b)
#define f64_part_sqrt vsqrtq_f64
#define f64_part_larger(a, b) f64_part_select(f64_part_lt(b, a), a, b)
#define f64_part_smaller(a, b) f64_part_select(f64_part_lt(a, b), a, b)
#define f64_part_floor vrndmq_f64
#define f64_part_ceil vrndpq_f64
#define f64_part_trunc vrndq_f64
#define f64_part_rint vrndnq_f64
#define f32_part_widen_low(a) vcvt_f64_f32(vget_low_f32(a))
#define f32_part_widen_high vcvt_high_f64_f32
#define f64_parts_narrow(low, high) vcvt_high_f32_f64(vcvt_f32_f64(low), high)
#elif defined(__x86_64__)
#include <emmintrin.h>
#define TNI_FUSED_FMA 0
#define f32_part_fma(a, b, c) ((a) * (b) + (c))
#define f32_part_sqrt _mm_sqrt_ps
#define f32_part_larger _mm_max_ps
#define f32_part_smaller _mm_min_ps
#define f32_part_mask_any(mask) (_mm_movemask_ps((__m128)(mask)) != 0)
#define f32_part_mask_all(mask) (_mm_movemask_ps((__m128)(mask)) == 0xf)
#define f64_part_fma f32_part_fma
#define f64_part_sqrt _mm_sqrt_pd
#define f64_part_larger _mm_max_pd
#define f64_part_smaller _mm_min_pd
#define f32_part_widen_low _mm_cvtps_pd
#define f32_part_widen_high(a) _mm_cvtps_pd(_mm_movehl_ps(a, a))
#define f64_parts_narrow(low, high) _mm_movelh_ps(_mm_cvtpd_ps(low), _mm_cvtpd_ps(high))
#else
#error "Tenon runs on x86-64 and aarch64"
#endif

static inline f32_part f32_part_load_where(const float *from, f32_part_mask mask) {
  return (f32_part){mask[0] ? from[0] : 0, mask[1] ? from[1] : 0, mask[2] ? from[2] : 0,
                    mask[3] ? from[3] : 0};
}

static inline f64_part f64_part_load_where(const double *from, f64_part_mask mask) {
  return (f64_part){mask[0] ? from[0] : 0, mask[2] ? from[1] : 0};
}

static inline void f32_part_store_where(float *to, f32_part_mask mask, f32_part a) {
  for (int lane = 0; lane < 4; lane++)
    if (mask[lane]) to[lane] = a[lane];
}

static inline void f64_part_store_where(double *to, f64_part_mask mask, f64_part a) {
  if (mask[0]) to[0] = a[0];
  if (mask[2]) to[1] = a[1];
}

static inline f32_part_mask f32_part_load_mask(const uint8_t *from) {
  int32_t bytes;
  __builtin_memcpy(&bytes, from, sizeof bytes);
  return ((f32_part_mask){0xff, 0xff00, 0xff0000, ~0xffffff} & bytes) != 0;
}

static inline f64_part_mask f64_part_load_mask(const uint8_t *from) {
  return ((f64_part_mask){0xff, 0xff, 0xff00, 0xff00} & (from[0] | from[1] << 8)) != 0;
}

static inline void f32_part_store_mask(uint8_t *to, f32_part_mask mask) {
  f32_part_mask placed = mask & (f32_part_mask){1, 1 << 8, 1 << 16, 1 << 24};
  placed |= __builtin_shufflevector(placed, placed, 2, 3, 0, 1);
  int32_t bytes = placed[0] | placed[1];
  __builtin_memcpy(to, &bytes, sizeof bytes);
}

static inline void f64_part_store_mask(uint8_t *to, f64_part_mask mask) {
  to[0] = mask[0] & 1;
  to[1] = mask[2] & 1;
}

#endif
