/* The functions of f32 that are computed on f64. That takes twice the registers, but needs nothing
 * to make up for rounding. And every float is a normal double whose square is in range, so little
 * is left of the special cases. */

/* Applies a function of f64 to an f32. */
#define WIDENED(function, a)                                                                       \
  ((f32){f64_narrow(function(f64_widen((a).low))), f64_narrow(function(f64_widen((a).high)))})

#define WIDENED_POLYNOMIAL(x, name)                                                                \
  f64_polynomial(x, widened_##name##_terms, sizeof widened_##name##_terms / sizeof(double))

/* Adding this to a small number rounds it to a whole one, which is left in the low bits. */
#define ROUNDER 0x1.8p52

/* Below this, 82 bits of 1 / pi leave enough digits at the floats nearest to a multiple of pi. */
#define LARGEST_ANGLE 0x1p20f

#define FROM_WIDENED(name)                                                                         \
  void EXPORTED(name)(float lanes[]) {                                                             \
    f32 x = f32_load(lanes);                                                                       \
    f32_store(lanes, WIDENED(widened_##name, x));                                                  \
  }

#define WIDENED_PAIRS(function, a, b)                                                              \
  ((f32){f64_narrow(function(f64_widen((a).low), f64_widen((b).low))),                             \
         f64_narrow(function(f64_widen((a).high), f64_widen((b).high)))})

/* Circular functions. */

/* sin(pi (n + t)), where the low bits of `rounded` are n. */
TNI_INLINE f64 widened_wave(f64 t, f64 rounded) {
  f64 signed_t = f64_bits_xor(t, f64_bits_left(rounded, 63));
  return f64_mul(WIDENED_POLYNOMIAL(f64_mul(t, t), sinpi), signed_t);
}

/* sin(x), or sin(x + pi / 2). The first part of 1 / pi has an exact product with any float, and the
 * second is positive, which keeps the sign of a zero. */
TNI_INLINE f64 widened_sinusoid(f64 x, bool leads) {
  f64 high = f64_splat(0x1.45f306dp-2), low = f64_splat(0x1.9391054a7f09dp-31);
  f64 rounder = f64_splat(ROUNDER), half = f64_splat(0.5);
  f64 rounded = leads ? f64_add(f64_fma(x, high, half), rounder) : f64_fma(x, high, rounder);
  f64 turns = f64_sub(rounded, rounder);
  f64 t = f64_fma(x, high, leads ? f64_sub(half, turns) : f64_neg(turns));
  return widened_wave(f64_fma(x, low, t), rounded);
}

TNI_INLINE f64 widened_sin(f64 x) {
  return widened_sinusoid(x, false);
}

TNI_INLINE f64 widened_cos(f64 x) {
  return widened_sinusoid(x, true);
}

TNI_INLINE f64 widened_tan(f64 x) {
  return f64_div(widened_sin(x), widened_cos(x));
}

/* Replaces the angles in `lanes` with `near`, or with SLEEF's results where they are too large. */
TNI_INLINE void store_circular(float *lanes, f32 near, __typeof__(SLEEF(sin, u10)) *far) {
  f32_mask is_near = f32_lt(f32_abs(f32_load(lanes)), f32_splat(LARGEST_ANGLE));
  if (!f32_mask_all(is_near)) {
    f32_by_sleef(far, lanes);
    near = f32_select(is_near, near, f32_load(lanes));
  }
  f32_store(lanes, near);
}

void EXPORTED(any_sin)(float lanes[]) {
  store_circular(lanes, WIDENED(widened_sin, f32_load(lanes)), SLEEF(sin, u10));
}

void EXPORTED(any_cos)(float lanes[]) {
  store_circular(lanes, WIDENED(widened_cos, f32_load(lanes)), SLEEF(cos, u10));
}

void EXPORTED(tan)(float lanes[]) {
  store_circular(lanes, WIDENED(widened_tan, f32_load(lanes)), SLEEF(tan, u10));
}

TNI_INLINE f64 widened_sinpi(f64 x) {
  f64 rounded = f64_add(x, f64_splat(ROUNDER));
  return widened_wave(f64_sub(x, f64_sub(rounded, f64_splat(ROUNDER))), rounded);
}

void EXPORTED(sinpi)(float lanes[]) {
  f32 x = f32_load(lanes);
  f32_mask is_whole = f32_eq(f32_sub(x, f32_rint(x)), f32_splat(0));
  f32_store(lanes, f32_select(is_whole, f32_sign_of(x), WIDENED(widened_sinpi, x)));
}

/* Their inverses. */

/* From one half up, this goes by acos(a) = 2 asin(sqrt((1 - a) / 2)). */
TNI_INLINE f64 widened_asin(f64 x) {
  f64 a = f64_abs(x), half = f64_splat(0.5);
  f64_mask near = f64_lt(a, half);
  f64 square = f64_select(near, f64_mul(a, a), f64_fma(f64_neg(a), half, half));
  f64 angle = f64_mul(WIDENED_POLYNOMIAL(square, asin), f64_sqrt(square));
  angle = f64_select(near, angle, f64_fma(angle, f64_splat(-2), f64_splat(TNI_PI / 2)));
  return f64_bits_or(angle, f64_sign_of(x));
}

/* Near 1, this only undoes the last step of the arcsine, at a cost of digits that f32 lacks. */
TNI_INLINE f64 widened_acos(f64 x) {
  return f64_sub(f64_splat(TNI_PI / 2), widened_asin(x));
}

TNI_INLINE f64 widened_atan(f64 x) {
  f64 a = f64_abs(x), one = f64_splat(1);
  f64 t = f64_smaller(f64_div(one, a), a);
  f64 angle = f64_mul(WIDENED_POLYNOMIAL(f64_mul(t, t), atan), t);
  angle = f64_select(f64_lt(one, a), f64_sub(f64_splat(TNI_PI / 2), angle), angle);
  return f64_bits_or(angle, f64_sign_of(x));
}

/* The bounds give the quotients of two zeros and of two infinities. A NaN gets through either the
 * smaller or the larger. */
TNI_INLINE f64 widened_atan2(f64 y, f64 x) {
  f64 rise = f64_abs(y), run = f64_abs(x);
  f64 t = f64_div(f64_smaller(f64_splat(0x1p300), f64_smaller(rise, run)),
                  f64_clamp(f64_larger(run, rise), 0x1p-300, 0x1p300));
  f64 angle = f64_mul(WIDENED_POLYNOMIAL(f64_mul(t, t), atan), t);
  angle = f64_select(f64_lt(run, rise), f64_sub(f64_splat(TNI_PI / 2), angle), angle);
  angle = f64_select(f64_signbit(x), f64_sub(f64_splat(TNI_PI), angle), angle);
  return f64_bits_or(angle, f64_sign_of(y));
}

FROM_WIDENED(asin)
FROM_WIDENED(acos)
FROM_WIDENED(atan)

void EXPORTED(atan2)(float lanes[], const float second[]) {
  f32 y = f32_load(lanes), x = f32_load(second);
  f32_store(lanes, WIDENED_PAIRS(widened_atan2, y, x));
}

/* Logarithms and powers. */

/* For a positive normal x. */
TNI_INLINE f64 widened_log2(f64 x) {
  f64 exponent, m = f64_split_exponent(x, &exponent), one = f64_splat(1);
  f64 t = f64_div(f64_sub(m, one), f64_add(m, one));
  return f64_fma(WIDENED_POLYNOMIAL(f64_mul(t, t), log2), t, exponent);
}

TNI_INLINE f64 widened_log(f64 x, double factor) {
  return f64_mul(widened_log2(x), f64_splat(factor / LOG2_E));
}

TNI_INLINE f64 widened_asinh(f64 a) {
  return widened_log(f64_add(a, f64_sqrt(f64_fma(a, a, f64_splat(1)))), 1);
}

TNI_INLINE f64 widened_acosh(f64 x) {
  return widened_log(f64_add(x, f64_sqrt(f64_fma(x, x, f64_splat(-1)))), 1);
}

TNI_INLINE f64 widened_atanh(f64 a) {
  return widened_log(f64_div(f64_add(f64_splat(1), a), f64_sub(f64_splat(1), a)), 0.5);
}

/* Below this, asinh(x) and atanh(x) round to x. */
#define LINEAR_BELOW 0x1p-13f

void EXPORTED(asinh)(float lanes[]) {
  f32 x = f32_load(lanes), a = f32_abs(x);
  f32_mask bends = f32_mask_and(f32_le(f32_splat(LINEAR_BELOW), a), f32_lt(a, f32_splat(INFINITY)));
  f32_store(lanes, f32_select(bends, f32_copysign(WIDENED(widened_asinh, a), x), x));
}

void EXPORTED(acosh)(float lanes[]) {
  f32 x = f32_load(lanes);
  f32 result = f32_select(f32_lt(x, f32_splat(INFINITY)), WIDENED(widened_acosh, x), x);
  f32_store(lanes, f32_select(f32_lt(x, f32_splat(1)), f32_splat(NAN), result));
}

void EXPORTED(atanh)(float lanes[]) {
  f32 x = f32_load(lanes), a = f32_abs(x), one = f32_splat(1);
  f32 outside = f32_select(f32_eq(a, one), f32_splat(INFINITY), f32_splat(NAN));
  f32 size = f32_select(f32_lt(a, one), WIDENED(widened_atanh, a), outside);
  f32_store(lanes, f32_select(f32_lt(a, f32_splat(LINEAR_BELOW)), x, f32_copysign(size, x)));
}

/* For a positive base, and both finite. */
TNI_INLINE f64 widened_pow(f64 base, f64 exponent) {
  f64 power = f64_clamp(f64_mul(widened_log2(base), exponent), -200, 200);
  f64 rounded = f64_add(power, f64_splat(ROUNDER));
  f64 r = f64_sub(power, f64_sub(rounded, f64_splat(ROUNDER)));
  return f64_bits_add(WIDENED_POLYNOMIAL(r, exp2), f64_bits_left(rounded, 52));
}

/* x^y for finite x and y, from `size`, which is |x|^y unless x is zero. */
TNI_INLINE f32 signed_power(f32 size, f32 x, f32 y) {
  f32 zero = f32_splat(0), half = f32_mul(y, f32_splat(0.5f));
  f32 at_zero = f32_select(f32_lt(y, zero), f32_splat(INFINITY), zero);
  size = f32_select(f32_eq(x, zero), f32_select(f32_eq(y, zero), f32_splat(1), at_zero), size);
  f32_mask is_whole = f32_eq(y, f32_rint(y));
  f32_mask is_odd = f32_mask_and(is_whole, f32_ne(half, f32_rint(half)));
  size = f32_select(is_odd, f32_copysign(size, x), size);
  return f32_select(f32_mask_and(f32_lt(x, zero), f32_mask_not(is_whole)), f32_splat(NAN), size);
}

void EXPORTED(pow)(float lanes[], const float second[]) {
  f32 x = f32_load(lanes), y = f32_load(second), a = f32_abs(x), infinity = f32_splat(INFINITY);
  f32 result = WIDENED_PAIRS(widened_pow, a, y);
  if (f32_mask_any(f32_le(x, f32_splat(0)))) result = signed_power(result, x, y);
  f32_mask finite = f32_mask_and(f32_lt(a, infinity), f32_lt(f32_abs(y), infinity));
  if (!f32_mask_all(finite)) {
    f32_pairs_by_sleef(SLEEF(pow, u10), lanes, second);
    result = f32_select(finite, result, f32_load(lanes));
  }
  f32_store(lanes, result);
}

#undef FROM_WIDENED
#undef WIDENED_PAIRS
#undef LINEAR_BELOW
#undef WIDENED
#undef WIDENED_POLYNOMIAL
#undef ROUNDER
#undef LARGEST_ANGLE
