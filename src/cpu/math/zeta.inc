/* Hurwitz's zeta function and the polygamma functions for f32: a few terms of the sum, and the
 * formula of Euler and Maclaurin for the rest, on f64. The other lanes go to the scalar functions,
 * as does all of f64. */

enum { ZETA_TERMS = 8, ZETA_CORRECTIONS = 8, LARGEST_ZETA_POWER = 64, LARGEST_ORDER = 30 };

/* The sum of (q + k)^-s over all k, where `power` gives each term. */
TNI_INLINE f64 zeta_sum(f64 (*power)(f64, f64), f64 s, f64 q) {
  f64 one = f64_splat(1), start = f64_add(q, f64_splat(ZETA_TERMS));
  f64 inverse = f64_div(one, start), square = f64_mul(inverse, inverse), series = f64_splat(0);
#pragma GCC unroll 16
  for (int j = ZETA_CORRECTIONS - 1; j >= 0; j--) {
    f64 rise = f64_mul(f64_add(s, f64_splat(2 * j + 1)), f64_add(s, f64_splat(2 * j + 2)));
    series = f64_fma(series, f64_mul(rise, square), f64_splat(special_maclaurin_terms[j]));
  }
  f64 rest = f64_fma(series, f64_mul(s, inverse), f64_splat(0.5));
  f64 sum = f64_mul(power(start, s), f64_add(f64_div(start, f64_sub(s, one)), rest));
  for (int k = ZETA_TERMS - 1; k >= 0; k--)
    sum = f64_add(sum, power(f64_add(q, f64_splat(k)), s));
  return sum;
}

/* These three give base^-s. */
TNI_INLINE f64 inverse_power(f64 base, f64 s) {
  return f64_inline_exp(f64_mul(f64_neg(s), f64_inline_log(base)));
}

TNI_INLINE f64 inverse_whole_power(f64 base, f64 s) {
  f64 product = base;
  for (int k = 1; k <= LARGEST_ORDER && f64_mask_any(f64_lt(f64_splat(k), s)); k++)
    product = f64_select(f64_lt(f64_splat(k), s), f64_mul(product, base), product);
  return f64_div(f64_splat(1), product);
}

TNI_INLINE f64 inverse_square(f64 base, f64 two) {
  (void)two;
  return f64_div(f64_splat(1), f64_mul(base, base));
}

TNI_INLINE f64_mask is_between(double low, f64 x, double high) {
  return f64_mask_and(f64_lt(f64_splat(low), x), f64_le(x, f64_splat(high)));
}

WHOLE_FUNCTION static void wide_zeta(double lanes[], const double second[]) {
  f64 s = f64_load(lanes), q = f64_load(second);
  f64_mask served = f64_mask_and(is_between(1, s, LARGEST_ZETA_POWER), is_between(0, q, FLT_MAX));
  if (f64_mask_any(served)) f64_store(lanes, zeta_sum(inverse_power, s, q));
  f64_repair_pairs(served, tni_zeta, s, second, lanes);
}

/* For a negative x, trigamma(x) + trigamma(1 - x) = (pi / sin(pi x))^2. */
TNI_INLINE f64 trigamma(f64 x) {
  f64_mask negative = f64_lt(x, f64_splat(0));
  f64 q = f64_select(negative, f64_sub(f64_splat(1), x), x);
  f64 sum = zeta_sum(inverse_square, f64_splat(2), q);
  if (!f64_mask_any(negative)) return sum;
  f64 root = f64_div(f64_splat(TNI_PI), f64_sinpi(x));
  return f64_select(negative, f64_fma(root, root, f64_neg(sum)), sum);
}

/* (-1)^(n + 1) n! zeta(n + 1, x), for a positive x. */
TNI_INLINE f64 higher_polygamma(f64 n, f64 x) {
  f64 factor = f64_splat(1);
  for (int k = 2; k <= LARGEST_ORDER && f64_mask_any(f64_le(f64_splat(k), n)); k++)
    factor = f64_select(f64_le(f64_splat(k), n), f64_mul(factor, f64_splat(-k)), factor);
  return f64_mul(factor, zeta_sum(inverse_whole_power, f64_add(n, f64_splat(1)), x));
}

WHOLE_FUNCTION static void wide_polygamma(double lanes[], const double second[]) {
  f64 n = f64_load(lanes), x = f64_load(second), result = n;
  f64_mask first = f64_mask_and(f64_eq(n, f64_splat(1)), is_between(0, f64_abs(x), FLT_MAX));
  f64_mask higher = f64_mask_and(f64_eq(n, f64_rint(n)), is_between(1, n, LARGEST_ORDER));
  higher = f64_mask_and(higher, is_between(0, x, FLT_MAX));
  if (f64_mask_any(first)) result = trigamma(x);
  if (f64_mask_any(higher)) result = f64_select(higher, higher_polygamma(n, x), result);
  f64_store(lanes, result);
  f64_repair_pairs(f64_mask_or(first, higher), tni_polygamma, n, second, lanes);
}

void TNI_OUTLINED(f32, polygamma)(float lanes[], const float second[]) {
  pairs_by_widening(wide_polygamma, lanes, second);
}

void TNI_OUTLINED(f32, zeta)(float lanes[], const float second[]) {
  pairs_by_widening(wide_zeta, lanes, second);
}
