/* The f32 functions that networks spend their time in, inline and without branches, for vector.h.
 * float_tables.h says what each polynomial stands for. */
#ifndef TENON_CPU_MATH_INLINE_F32_H
#define TENON_CPU_MATH_INLINE_F32_H

#include "cpu/math/float_tables.h"

#define TNI_LOG2_E 1.44269504f
/* log(2) as a sum, whose first term is short enough that its product with an exponent is exact. */
#define TNI_LN2_HIGH 0x1.62e4p-1f
#define TNI_LN2_LOW 1.42860682e-6f

/* Adding this to a small number rounds it to a whole n, and leaves n + 254 in the sum's low bits.
 * Such a sum is called a `counter` below. */
#define TNI_COUNTER_ZERO (0x1.8p23f + 254)

#define f32_polynomial(x, terms) f32_horner(x, terms, sizeof(terms) / sizeof *(terms))

TNI_INLINE f32 f32_horner(f32 x, const float *terms, int count) {
  f32 sum = f32_splat(terms[count - 1]);
#pragma GCC unroll 16
  for (int k = count - 2; k >= 0; k--)
    sum = f32_fma(sum, x, f32_splat(terms[k]));
  return sum;
}

/* Keeps NaN. */
TNI_INLINE f32 f32_clamp(f32 x, float low, float high) {
  return f32_smaller(f32_splat(high), f32_larger(f32_splat(low), x));
}

TNI_INLINE f32 f32_count(f32 counter) {
  return f32_sub(counter, f32_splat(TNI_COUNTER_ZERO));
}

/* 2^(n + offset), which must be a normal number. */
TNI_INLINE f32 f32_power_of_two(f32 counter, int offset) {
  return f32_bits_left(f32_bits_add(counter, f32_bits_splat((uint32_t)(offset - 127))), 23);
}

/* p * 2^n, rounded once, for p near 1 and |n| < 200. */
TNI_INLINE f32 f32_scale_by_counter(f32 p, f32 counter) {
#if TNI_HAS_SCALEF
  f32 n = f32_count(counter);
  return (f32){f32_part_scalef(p.low, n.low), f32_part_scalef(p.high, n.high)};
#else
  /* Each half of n + 254 is the biased exponent of a normal number. */
  f32 half = f32_bits_right(counter, 1);
  f32 rest = f32_bits_sub(counter, half);
  return f32_mul(f32_mul(p, f32_bits_left(half, 23)), f32_bits_left(rest, 23));
#endif
}

/* The counter of the n for which x - n log(2) is smallest. */
TNI_INLINE f32 f32_exp_counter(f32 x) {
  return f32_fma(x, f32_splat(TNI_LOG2_E), f32_splat(TNI_COUNTER_ZERO));
}

TNI_INLINE f32 f32_exp_near_zero(f32 r) {
  return f32_fma(f32_fma(f32_polynomial(r, tni_exp_terms), r, f32_splat(1)), r, f32_splat(1));
}

/* exp(x - n log(2)). */
TNI_INLINE f32 f32_exp_reduced(f32 x, f32 counter) {
  f32 n = f32_count(counter);
  f32 r = f32_fma(n, f32_splat(-TNI_LN2_HIGH), x);
  return f32_exp_near_zero(f32_fma(n, f32_splat(-TNI_LN2_LOW), r));
}

/* 2^(x - n). */
TNI_INLINE f32 f32_exp2_reduced(f32 x, f32 counter) {
  f32 r = f32_sub(x, f32_count(counter));
  return f32_fma(f32_polynomial(r, tni_exp2_terms), r, f32_splat(1));
}

TNI_INLINE f32 f32_exp(f32 x) {
  x = f32_clamp(x, -105, 89);
  f32 counter = f32_exp_counter(x);
  return f32_scale_by_counter(f32_exp_reduced(x, counter), counter);
}

TNI_INLINE f32 f32_tanh(f32 x) {
  f32 a = f32_smaller(f32_splat(10), f32_abs(x));
  f32 square = f32_mul(a, a);
  f32 near = f32_fma(f32_mul(f32_polynomial(square, tni_tanh_terms), square), a, a);

  /* 1 - 2 / (exp(2a) + 1). The rounding of n log(2) grows far more slowly than its effect fades. */
  f32 twice = f32_add(a, a);
  f32 counter = f32_exp_counter(twice);
  f32 r = f32_fma(f32_count(counter), f32_splat(-(TNI_LN2_HIGH + TNI_LN2_LOW)), twice);
  f32 divisor = f32_fma(f32_exp_near_zero(r), f32_power_of_two(counter, 0), f32_splat(1));
  f32 far = f32_sub(f32_splat(1), f32_div(f32_splat(2), divisor));

  return f32_bits_or(f32_select(f32_lt(a, f32_splat(0.625f)), near, far), f32_sign_of(x));
}

TNI_INLINE f32 f32_erf(f32 x) {
  f32 a = f32_smaller(f32_splat(4), f32_abs(x));
  f32 near = f32_fma(f32_polynomial(f32_mul(a, a), tni_erf_near_terms), a, a);

  f32 exponent = f32_polynomial(f32_sub(a, f32_splat(1)), tni_erf_far_terms);
  f32 counter = f32_add(exponent, f32_splat(TNI_COUNTER_ZERO));
  f32 far = f32_fma(f32_exp2_reduced(exponent, counter), f32_neg(f32_power_of_two(counter, 0)),
                    f32_splat(1));

  return f32_bits_or(f32_select(f32_lt(a, f32_splat(1)), near, far), f32_sign_of(x));
}

/* a * b + c, for b = -a / 2 and a c that nearly cancels the product, which must not be rounded. */
TNI_INLINE f32 f32_cancel_half_square(f32 a, f32 b, f32 c) {
#if TNI_FUSED_FMA
  return f32_fma(a, b, c);
#else
  f32 leading = f32_bits_splat(0xfffff000);
  f32 a_high = f32_bits_and(a, leading), b_high = f32_bits_and(b, leading);
  return f32_fma(f32_sub(a, a_high), f32_add(b, b_high), f32_fma(a_high, b_high, c));
#endif
}

/* The tail is exp(-a^2 / 2) times a rational function, so it keeps its relative accuracy. */
TNI_INLINE f32 f32_ndtr(f32 x) {
  f32 a = f32_smaller(f32_splat(14.5f), f32_abs(x));
  f32 ratio = f32_div(f32_polynomial(a, tni_normal_tail_top_terms),
                      f32_polynomial(a, tni_normal_tail_bottom_terms));

  f32 minus_half = f32_mul(a, f32_splat(-0.5f));
  f32 counter = f32_exp_counter(f32_mul(a, minus_half));
  f32 n = f32_count(counter);
  f32 r = f32_cancel_half_square(a, minus_half, f32_mul(n, f32_splat(-TNI_LN2_HIGH)));
  f32 gaussian = f32_exp_near_zero(f32_fma(n, f32_splat(-TNI_LN2_LOW), r));

  f32 tail = f32_scale_by_counter(f32_mul(gaussian, ratio), counter);
  return f32_select(f32_lt(x, f32_splat(0)), tail, f32_sub(f32_splat(1), tail));
}

/* For a positive finite x: log(x) = exponent * log(2) + fraction + rest. */
typedef struct f32_log_parts {
  f32 exponent, fraction, rest;
} f32_log_parts;

TNI_INLINE f32_log_parts f32_split_log(f32 x) {
  const uint32_t one = 0x3f800000, root_half = 0x3f3504f3;
  f32_mask subnormal = f32_lt(x, f32_splat(FLT_MIN));
  x = f32_select(subnormal, f32_mul(x, f32_splat(0x1p23f)), x);

  /* The addition carries into the exponent exactly when the significand exceeds sqrt(2). */
  f32 moved = f32_bits_add(x, f32_bits_splat(one - root_half));
  f32 biased = f32_bits_or(f32_bits_right(moved, 23), f32_splat(0x1p23f));
  f32 bias = f32_select(subnormal, f32_splat(0x1p23f + 127 + 23), f32_splat(0x1p23f + 127));
  f32 digits = f32_bits_and(moved, f32_bits_splat(0x7fffff));
  f32 f = f32_sub(f32_bits_add(digits, f32_bits_splat(root_half)), f32_splat(1));
  return (f32_log_parts){f32_sub(biased, bias), f,
                         f32_mul(f32_polynomial(f, tni_log_terms), f32_mul(f, f))};
}

TNI_INLINE f32 f32_join_log(f32_log_parts parts) {
  f32 small = f32_fma(parts.exponent, f32_splat(TNI_LN2_LOW), parts.rest);
  return f32_fma(parts.exponent, f32_splat(TNI_LN2_HIGH), f32_add(small, parts.fraction));
}

/* Replaces `logarithm` where x is not positive and finite. */
TNI_INLINE f32 f32_log_edges(f32 x, f32 logarithm) {
  logarithm = f32_select(f32_lt(x, f32_splat(INFINITY)), logarithm, x);
  f32 outside = f32_select(f32_lt(x, f32_splat(0)), f32_splat(NAN), f32_splat(-INFINITY));
  return f32_select(f32_le(x, f32_splat(0)), outside, logarithm);
}

TNI_INLINE f32 f32_log(f32 x) {
  return f32_log_edges(x, f32_join_log(f32_split_log(x)));
}

#endif
