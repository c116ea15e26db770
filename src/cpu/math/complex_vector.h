/* z128, a vector of complex numbers, for *.simd.c files. It has the COMPLEX primitives that are
 * plain arithmetic, and they give the same bits as those of c128. */
#ifndef TENON_CPU_MATH_COMPLEX_VECTOR_H
#define TENON_CPU_MATH_COMPLEX_VECTOR_H

#include "cpu/math/scalar.h"
#include "cpu/math/vector.h"

typedef struct z128 {
  f64 real, imag;
} z128;

/* Lanes of two registers of N lanes each: every second one from `first` on, or the Nths of both in
 * turn from `first` on. */
/* clang-format off */
#define TNI_APART_2(first) (first), (first) + 2
#define TNI_APART_4(first) TNI_APART_2(first), TNI_APART_2((first) + 4)
#define TNI_APART_8(first) TNI_APART_4(first), TNI_APART_4((first) + 8)
#define TNI_APART_16(first) TNI_APART_8(first), TNI_APART_8((first) + 16)
#define TNI_WOVEN_2(first, n) (first), (first) + (n)
#define TNI_WOVEN_4(first, n) TNI_WOVEN_2(first, n), TNI_WOVEN_2((first) + 1, n)
#define TNI_WOVEN_8(first, n) TNI_WOVEN_4(first, n), TNI_WOVEN_4((first) + 2, n)
#define TNI_WOVEN_16(first, n) TNI_WOVEN_8(first, n), TNI_WOVEN_8((first) + 4, n)
/* clang-format on */
#define TNI_APART(n, a, odd) __builtin_shufflevector((a).low, (a).high, TNI_JOIN(TNI_APART, n)(odd))
#define TNI_WOVEN(n, a, b)                                                                         \
  __builtin_shufflevector(a, b, TNI_JOIN(TNI_WOVEN, n)(0, n)),                                     \
      __builtin_shufflevector(a, b, TNI_JOIN(TNI_WOVEN, n)((n) / 2, n))

#if TNI_PART_BYTES == 64
#define TNI_PART_FLOATS 16
#define TNI_PART_DOUBLES 8
#elif TNI_PART_BYTES == 32
#define TNI_PART_FLOATS 8
#define TNI_PART_DOUBLES 4
#else
#define TNI_PART_FLOATS 4
#define TNI_PART_DOUBLES 2
#endif

TNI_INLINE z128 z128_splat(c128 value) {
  return (z128){f64_splat(c128_real(value)), f64_splat(c128_imag(value))};
}

/* As c128_load_as. An operand that does not `move` is a single complex128. */
TNI_INLINE z128 z128_load_as(const c128 *from, int64_t at, int64_t moves, int64_t stored) {
  if (!moves) return z128_splat(*from);
  if (stored) {
    f32 pairs = f32_load((const float *)from + 2 * at);
    return (z128){f64_widen(TNI_APART(TNI_PART_FLOATS, pairs, 0)),
                  f64_widen(TNI_APART(TNI_PART_FLOATS, pairs, 1))};
  }
  const double *parts = (const double *)(from + at);
  f64 low = f64_load(parts), high = f64_load(parts + F64_LANES);
  return (z128){{TNI_APART(TNI_PART_DOUBLES, low, 0), TNI_APART(TNI_PART_DOUBLES, high, 0)},
                {TNI_APART(TNI_PART_DOUBLES, low, 1), TNI_APART(TNI_PART_DOUBLES, high, 1)}};
}

TNI_INLINE f64_mask z128_load_mask(const uint8_t *from, int64_t at, int64_t moves) {
  return moves ? f64_load_mask(from + at) : f64_mask_splat(*from != 0);
}

TNI_INLINE void z128_store_as(c128 *to, int64_t at, z128 a, int64_t stored) {
  if (stored) {
    f32_part real = f64_narrow(a.real), imag = f64_narrow(a.imag);
    f32_store((float *)to + 2 * at, (f32){TNI_WOVEN(TNI_PART_FLOATS, real, imag)});
    return;
  }
  double *parts = (double *)(to + at);
  f64_store(parts, (f64){TNI_WOVEN(TNI_PART_DOUBLES, a.real.low, a.imag.low)});
  f64_store(parts + F64_LANES, (f64){TNI_WOVEN(TNI_PART_DOUBLES, a.real.high, a.imag.high)});
}

TNI_INLINE void f64_store_as(double *to, int64_t at, f64 a, int64_t stored) {
  if (stored)
    *(f32_part_unaligned *)((float *)to + at) = f64_narrow(a);
  else
    f64_store(to + at, a);
}

TNI_INLINE f64 z128_real(z128 a) {
  return a.real;
}

TNI_INLINE f64 z128_imag(z128 a) {
  return a.imag;
}

TNI_INLINE z128 z128_complex(f64 real, f64 imag) {
  return (z128){real, imag};
}

TNI_INLINE z128 z128_select(f64_mask mask, z128 if_true, z128 if_false) {
  return (z128){f64_select(mask, if_true.real, if_false.real),
                f64_select(mask, if_true.imag, if_false.imag)};
}

TNI_INLINE f64_mask z128_eq(z128 a, z128 b) {
  return f64_mask_and(f64_eq(a.real, b.real), f64_eq(a.imag, b.imag));
}

TNI_INLINE f64_mask z128_ne(z128 a, z128 b) {
  return f64_mask_not(z128_eq(a, b));
}

TNI_INLINE z128 z128_conj(z128 a) {
  return (z128){a.real, f64_neg(a.imag)};
}

TNI_INLINE z128 z128_neg(z128 a) {
  return (z128){f64_neg(a.real), f64_neg(a.imag)};
}

TNI_INLINE z128 z128_add(z128 a, z128 b) {
  return (z128){f64_add(a.real, b.real), f64_add(a.imag, b.imag)};
}

TNI_INLINE z128 z128_sub(z128 a, z128 b) {
  return (z128){f64_sub(a.real, b.real), f64_sub(a.imag, b.imag)};
}

TNI_INLINE z128 z128_scale(z128 a, f64 factor) {
  return (z128){f64_mul(a.real, factor), f64_mul(a.imag, factor)};
}

TNI_INLINE z128 z128_unscale(z128 a, f64 divisor) {
  return (z128){f64_div(a.real, divisor), f64_div(a.imag, divisor)};
}

TNI_INLINE z128 z128_mul(z128 a, z128 b) {
  return (z128){f64_sub(f64_mul(a.real, b.real), f64_mul(a.imag, b.imag)),
                f64_add(f64_mul(a.real, b.imag), f64_mul(a.imag, b.real))};
}

/* Smith's method, as in tni_complex_div. */
TNI_INLINE z128 z128_div(z128 a, z128 b) {
  f64 zero = f64_splat(0), x = a.real, y = a.imag;
  f64_mask flat = f64_le(f64_abs(b.imag), f64_abs(b.real)),
           by_zero = z128_eq(b, (z128){zero, zero});
  f64 larger = f64_select(flat, b.real, b.imag), smaller = f64_select(flat, b.imag, b.real);
  f64 ratio = f64_div(smaller, larger), x_part = f64_mul(x, ratio), y_part = f64_mul(y, ratio);
  z128 top = z128_select(flat, (z128){f64_add(x, y_part), f64_sub(y, x_part)},
                         (z128){f64_add(x_part, y), f64_sub(y_part, x)});
  f64 bottom = f64_add(larger, f64_mul(smaller, ratio));
  return z128_unscale(z128_select(by_zero, a, top), f64_select(by_zero, zero, bottom));
}

static inline __attribute__((cold)) void z128_abs_by_lanes(double *real, const double *imag) {
  for (int lane = 0; lane < F64_LANES; lane++)
    real[lane] = c128_abs(c128_complex(real[lane], imag[lane]));
}

TNI_INLINE f64 z128_abs(z128 a) {
  f64 zero = f64_splat(0), two = f64_splat(2), x = f64_abs(a.real), y = f64_abs(a.imag);
  f64 sum = f64_add(f64_mul(x, x), f64_mul(y, y));
  f64_mask usual = f64_mask_and(f64_lt(f64_splat(0x1p-900), sum), f64_lt(sum, f64_splat(0x1p900)));
  if (!f64_mask_all(f64_mask_or(usual, z128_eq(a, (z128){zero, zero})))) {
    double real[F64_LANES], imag[F64_LANES];
    f64_store(real, a.real);
    f64_store(imag, a.imag);
    z128_abs_by_lanes(real, imag);
    return f64_load(real);
  }
  f64 larger = f64_larger(x, y), smaller = f64_smaller(x, y);
  f64 root = f64_sqrt(sum), gain = f64_sub(root, larger);
  f64 rest = f64_sub(f64_mul(smaller, smaller), f64_mul(f64_mul(two, gain), larger));
  rest = f64_sub(rest, f64_mul(gain, gain));
  return f64_select(usual, f64_add(root, f64_div(rest, f64_mul(two, root))), zero);
}

#endif
