/* The sine and cosine of f32, for vector.h. Moderate angles are inline where multiply-adds are
 * fused, which the reduction counts on. */
#ifndef TENON_CPU_MATH_SINUSOID_H
#define TENON_CPU_MATH_SINUSOID_H

/* Up to here, three floats of pi / 2 leave enough digits at the angles nearest to its multiples. */
#define TNI_MODERATE_ANGLE 0x1p15f

/* sin(x + lead pi / 2). With x = n pi / 2 + r - excess, that is a sine or a cosine of the last two.
 * The first part of pi / 2 is rounded down, and the sums are differences, to keep a zero's sign. */
TNI_INLINE f32 f32_moderate_sinusoid(f32 x, float lead) {
  f32 zero = f32_splat(0x1.8p23f + lead), middle = f32_splat(0x1.4442d2p-24f);
  f32 quarters = f32_fma(x, f32_splat(0x1.45f306p-1f), zero), n = f32_sub(quarters, zero);
  f32 rough = f32_fma(f32_neg(n), f32_splat(0x1.921fb4p0f), x);
  f32 r = f32_sub(rough, f32_mul(n, middle)); /* unfused, so that r - rough is exact */
  f32 excess = f32_fma(n, f32_splat(-0x1.ee59dap-50f), f32_fma(n, middle, f32_sub(r, rough)));

  f32 square = f32_mul(r, r), cube = f32_mul(square, r);
  f32 sine = f32_sub(r, f32_fma(f32_neg(cube), f32_horner(square, f32_sin_terms, 4), excess));
  f32 slope = f32_fma(cube, f32_horner(square, f32_cos_terms, 3), excess);
  f32 cosine = f32_fma(f32_fma(r, f32_splat(-0.5f), slope), r, f32_splat(1));

  /* The two low bits of the count, as the sign and the top of the exponent. */
  f32 quadrant = f32_bits_left(quarters, 30);
  return f32_bits_xor(f32_select(f32_eq(quadrant, f32_splat(0)), sine, cosine),
                      f32_sign_of(quadrant));
}

TNI_INLINE f32 f32_sinusoid(f32 x, bool is_cosine) {
  if (TNI_FUSED_FMA && __builtin_expect(f32_surely_within(x, TNI_MODERATE_ANGLE), 1))
    return f32_moderate_sinusoid(x, is_cosine);
  f32 any = is_cosine ? f32_any_cos(x) : f32_any_sin(x);
  if (!TNI_FUSED_FMA) return any;
  f32_mask is_moderate = f32_lt(f32_abs(x), f32_splat(TNI_MODERATE_ANGLE));
  return f32_select(is_moderate, f32_moderate_sinusoid(x, is_cosine), any);
}

TNI_INLINE f32 f32_sin(f32 x) {
  return f32_sinusoid(x, false);
}

TNI_INLINE f32 f32_cos(f32 x) {
  return f32_sinusoid(x, true);
}

#endif
