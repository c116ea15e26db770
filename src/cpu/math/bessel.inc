/* Bessel functions of the orders 0 and 1, on f64. bessel_tables.h says what each polynomial stands
 * for. A region is computed only if some lane is in it. */

#define TWO_OVER_PI 0.63661977236758134308

#define RATIO(x, name) f64_div(POLYNOMIAL(x, name##_top), POLYNOMIAL(x, name##_bottom))

/* Chooses between two functions of one argument and an order. */
TNI_INLINE f64 by_region(f64_mask is_far, f64 (*near)(f64, int), f64 (*far)(f64, int), f64 x,
                         int order) {
  f64 result = f64_splat(0);
  if (f64_mask_any(is_far)) result = far(x, order);
  if (f64_mask_any(f64_mask_not(is_far))) result = f64_select(is_far, result, near(x, order));
  return result;
}

/* The oscillating functions. */

/* An angle: the sine and cosine of what is left after the quarter turns in a counter. */
typedef struct phase {
  f64 sine, cosine, counter;
} phase;

/* x - pi / 4. Two pieces of pi / 2 are so short that their products are exact below 2^20. */
TNI_INLINE phase phase_of(f64 x) {
  static const double f64_sine_terms[] = {
      -1. / 6,        1. / 120,        -1. / 5040,          1. / 362880,
      -1. / 39916800, 1. / 6227020800, -1. / 1307674368000, 1. / 355687428096000};
  static const double f64_cosine_terms[] = {
      -1. / 2,       1. / 24,        -1. / 720,         1. / 40320,
      -1. / 3628800, 1. / 479001600, -1. / 87178291200, 1. / 20922789888000};
  f64 zero = f64_splat(1.5 * WHOLE);
  f64 counter = f64_add(f64_fma(x, f64_splat(TWO_OVER_PI), f64_splat(-0.5)), zero);
  f64 turns = f64_add(f64_sub(counter, zero), f64_splat(0.5));
  f64 r = f64_fma(turns, f64_splat(-0x1.921fb544p0), x);
  r = f64_fma(turns, f64_splat(-0x1.0b4611a6p-34), r);
  r = f64_fma(turns, f64_splat(-0x1.3198a2e037073p-69), r);
  f64 square = f64_mul(r, r);
  phase angle = {f64_fma(f64_mul(POLYNOMIAL(square, sine), square), r, r),
                 f64_fma(POLYNOMIAL(square, cosine), square, f64_splat(1)), counter};

  f64_mask huge = f64_le(f64_splat(0x1p20), x);
  if (!f64_mask_any(huge)) return angle;
  f64 sine = f64_sin(x), cosine = f64_cos(x), root_half = f64_splat(ROOT_HALF);
  return (phase){f64_select(huge, f64_mul(f64_sub(sine, cosine), root_half), angle.sine),
                 f64_select(huge, f64_mul(f64_add(sine, cosine), root_half), angle.cosine),
                 f64_select(huge, zero, counter)};
}

/* sqrt(2 / (pi x)) (p cos(angle) - q sin(angle)), for x >= 2 and an angle that is `lag` quarter
 * turns behind x - pi / 4. */
static inline f64 hankel_wave(f64 x, int order, int lag) {
  f64 inverse = f64_div(f64_splat(1), x), z = f64_mul(inverse, inverse);
  f64 p_rest = f64_mul(z, order ? RATIO(z, p1) : RATIO(z, p0));
  f64 q = f64_fma(z, order ? RATIO(z, q1) : RATIO(z, q0), f64_splat(order ? 0.375 : -0.125));
  phase angle = phase_of(x);
  f64 counter = f64_sub(angle.counter, f64_splat(lag));
  f64_mask odd = f64_signbit(f64_bits_left(counter, 63));
  f64 along = f64_select(odd, f64_neg(angle.sine), angle.cosine);
  f64 across = f64_neg(f64_select(odd, angle.cosine, angle.sine));
  f64 wave = f64_add(along, f64_fma(f64_mul(q, inverse), across, f64_mul(p_rest, along)));
  wave = f64_bits_xor(wave, f64_sign_of(f64_bits_left(counter, 62)));
  /* The factor 4 keeps the quotient from being subnormal. */
  f64 size = f64_mul(f64_sqrt(f64_div(f64_splat(4 * TWO_OVER_PI), x)), f64_splat(0.5));
  return f64_select(f64_eq(x, f64_splat(INFINITY)), f64_splat(0), f64_mul(wave, size));
}

static inline f64 j_far(f64 x, int order) {
  return hankel_wave(x, order, order);
}

static inline f64 y_far(f64 x, int order) {
  return hankel_wave(x, order, order + 1);
}

static inline f64 j_near(f64 x, int order) {
  f64 square = f64_mul(x, x), half = f64_mul(x, f64_splat(0.5));
  if (order) return f64_fma(f64_mul(POLYNOMIAL(square, j1_near), square), x, half);
  f64 parabola = f64_fma(f64_neg(half), half, f64_splat(1));
  return f64_fma(f64_mul(POLYNOMIAL(square, j0_near), square), square, parabola);
}

static inline f64 y_near(f64 x, int order) {
  f64 square = f64_mul(x, x), factor = f64_splat(TWO_OVER_PI);
  f64 logarithm = f64_mul(f64_log(x), factor), j = j_near(x, order);
  if (!order) return f64_fma(logarithm, j, POLYNOMIAL(square, y0_near));
  f64 regular = f64_fma(logarithm, j, f64_mul(x, POLYNOMIAL(square, y1_near)));
  return f64_select(f64_eq(x, f64_splat(0)), logarithm, f64_sub(regular, f64_div(factor, x)));
}

TNI_INLINE f64 bessel_j(f64 x, int order) {
  f64 a = f64_abs(x), value = by_region(f64_lt(f64_splat(2), a), j_near, j_far, a, order);
  return order ? f64_bits_xor(value, f64_sign_of(x)) : value;
}

TNI_INLINE f64 bessel_y(f64 x, int order) {
  return by_region(f64_lt(f64_splat(2), x), y_near, y_far, x, order);
}

/* The modified functions. */

/* y * exp(x), for |x| < 1000 and y from 2^-10 to 2^10 or so. exp(x) need not be in range. */
static inline f64 times_exp(f64 y, f64 x) {
  f64 counter = f64_exp_counter(x), n = f64_count(counter);
  f64 r = f64_fma(n, f64_splat(-LN2_LOW), f64_fma(n, f64_splat(-LN2_HIGH), x));
  return f64_scale_by_counter(f64_fma(y, f64_expm1_near_zero(r), y), counter);
}

/* The series magnifies the rounding of the square up to four times. A rough line for the slope of
 * its logarithm is enough to put that back. */
static inline f64 i_near(f64 a, int order) {
  enum { TERMS = sizeof f64_i0_near_terms / sizeof(double) };
  _Static_assert(sizeof f64_i0_near_terms == sizeof f64_i1_near_terms, "one length serves both");
  f64 square = f64_mul(a, a), lost = f64_fma(a, a, f64_neg(square));
  f64 sum = f64_horner(square, order ? f64_i1_near_terms : f64_i0_near_terms, TERMS);
  f64 slope = f64_fma(square, f64_splat(-0.0012), f64_splat(0.13));
  f64 rest = f64_mul(sum, f64_mul(lost, slope));
  return order ? f64_fma(a, sum, f64_mul(a, rest)) : f64_add(sum, rest);
}

static inline f64 scaled_i_far(f64 a, int order) {
  f64 t = f64_sub(f64_div(f64_splat(16), a), f64_splat(1));
  return f64_div(order ? POLYNOMIAL(t, i1_far) : POLYNOMIAL(t, i0_far), f64_sqrt(a));
}

static inline f64 scaled_i_near(f64 a, int order) {
  return times_exp(i_near(a, order), f64_neg(a));
}

static inline f64 i_far(f64 a, int order) {
  a = f64_smaller(f64_splat(720), a);
  return times_exp(scaled_i_far(a, order), a);
}

TNI_INLINE f64 bessel_i(f64 x, int order, bool scaled) {
  f64 a = f64_abs(x);
  f64 size = by_region(f64_lt(f64_splat(8), a), scaled ? scaled_i_near : i_near,
                       scaled ? scaled_i_far : i_far, a, order);
  return order ? f64_copysign(size, x) : size;
}

static inline f64 k_near(f64 x, int order) {
  f64 square = f64_mul(x, x), logarithm = f64_log(x), i = i_near(x, order);
  if (!order) return f64_fma(f64_neg(logarithm), i, POLYNOMIAL(square, k0_near));
  f64 regular = f64_fma(logarithm, i, f64_mul(x, POLYNOMIAL(square, k1_near)));
  f64 value = f64_add(f64_div(f64_splat(1), x), regular);
  return f64_select(f64_eq(x, f64_splat(0)), f64_splat(INFINITY), value);
}

static inline f64 scaled_k_far(f64 x, int order) {
  f64 t = f64_div(f64_splat(1), x);
  /* The constant is sqrt(pi / 2), in two parts. */
  f64 rest = f64_fma(t, order ? RATIO(t, k1) : RATIO(t, k0), f64_splat(-9.164289990229583e-17));
  return f64_div(f64_add(rest, f64_splat(1.2533141373155003)), f64_sqrt(x));
}

static inline f64 scaled_k_near(f64 x, int order) {
  f64 k = k_near(x, order);
  return f64_select(f64_lt(x, f64_splat(0x1p-60)), k, times_exp(k, x));
}

static inline f64 k_far(f64 x, int order) {
  x = f64_smaller(f64_splat(750), x);
  return times_exp(scaled_k_far(x, order), f64_neg(x));
}

TNI_INLINE f64 bessel_k(f64 x, int order, bool scaled) {
  return by_region(f64_lt(f64_splat(1), x), scaled ? scaled_k_near : k_near,
                   scaled ? scaled_k_far : k_far, x, order);
}

FROM_WIDE(j0, bessel_j(x, 0))
FROM_WIDE(j1, bessel_j(x, 1))
FROM_WIDE(y0, bessel_y(x, 0))
FROM_WIDE(y1, bessel_y(x, 1))
FROM_WIDE(i0, bessel_i(x, 0, false))
FROM_WIDE(i1, bessel_i(x, 1, false))
FROM_WIDE(i0e, bessel_i(x, 0, true))
FROM_WIDE(i1e, bessel_i(x, 1, true))
FROM_WIDE(k0, bessel_k(x, 0, false))
FROM_WIDE(k1, bessel_k(x, 1, false))
FROM_WIDE(k0e, bessel_k(x, 0, true))
FROM_WIDE(k1e, bessel_k(x, 1, true))

#undef TWO_OVER_PI
#undef RATIO
