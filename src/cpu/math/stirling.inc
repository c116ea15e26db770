/* The gamma family for f32, by Stirling's series on f64. Its terms cancel in places, which only the
 * digits that f32 does not need can absorb. Lanes where those are too few go to the scalar
 * functions, as do poles and all of f64. */

enum { STIRLING_SHIFT = 8 };

#define STIRLING_SERIES(x, terms) f64_horner(x, terms, sizeof(terms) / sizeof *(terms))

/* x (x + 1) ... (x + STIRLING_SHIFT - 1), which is in range for any float, and its derivative. */
TNI_INLINE f64 rising_product(f64 x, f64 *derivative) {
  f64 product = x;
  *derivative = f64_splat(1);
#pragma GCC unroll 8
  for (int k = 1; k < STIRLING_SHIFT; k++) {
    f64 factor = f64_add(x, f64_splat(k));
    *derivative = f64_fma(*derivative, factor, product);
    product = f64_mul(product, factor);
  }
  return product;
}

/* NaN where the result is infinite or has too few digits left. */
TNI_INLINE f64 if_trusted(f64 result) {
  f64 size = f64_abs(result);
  f64_mask trusted =
      f64_mask_and(f64_lt(f64_splat(0x1p-16), size), f64_lt(size, f64_splat(INFINITY)));
  return f64_select(trusted, result, f64_splat(NAN));
}

/* lgamma(a + STIRLING_SHIFT). */
TNI_INLINE f64 shifted_lgamma(f64 a) {
  f64 z = f64_add(a, f64_splat(STIRLING_SHIFT)), inverse = f64_div(f64_splat(1), z);
  f64 series = STIRLING_SERIES(f64_mul(inverse, inverse), special_log_gamma_terms);
  f64 small = f64_fma(series, inverse, f64_splat(0.4189385332046727)); /* (log(2 pi) - 1) / 2 */
  return f64_fma(f64_sub(z, f64_splat(0.5)), f64_sub(f64_log(z), f64_splat(1)), small);
}

/* For a negative x, gamma(x) gamma(1 - x) = pi / sin(pi x). */
WHOLE_FUNCTION static void stirling_lgamma(double lanes[]) {
  f64 x = f64_load(lanes);
  f64_mask negative = f64_lt(x, f64_splat(0));
  f64 a = f64_select(negative, f64_sub(f64_splat(1), x), x), unused;
  f64 divisor = rising_product(a, &unused);
  if (f64_mask_any(negative)) {
    f64 sine = f64_mul(f64_abs(f64_sinpi(x)), f64_splat(1 / TNI_PI));
    divisor = f64_select(negative, f64_div(divisor, sine), divisor);
  }
  f64 result = f64_sub(shifted_lgamma(a), f64_log(divisor));
  f64_store(lanes, if_trusted(f64_select(negative, f64_neg(result), result)));
}

WHOLE_FUNCTION static void stirling_digamma(double lanes[]) {
  f64 x = f64_load(lanes);
  f64_mask negative = f64_lt(x, f64_splat(0));
  f64 a = f64_select(negative, f64_sub(f64_splat(1), x), x), derivative;
  f64 product = rising_product(a, &derivative);
  f64 z = f64_add(a, f64_splat(STIRLING_SHIFT)), inverse = f64_div(f64_splat(1), z);
  f64 series = STIRLING_SERIES(f64_mul(inverse, inverse), special_stirling_terms);
  f64 small = f64_mul(f64_fma(series, inverse, f64_splat(0.5)), inverse);
  f64 result = f64_sub(f64_sub(f64_log(z), small), f64_div(derivative, product));
  if (f64_mask_any(negative)) {
    f64 angle = f64_mul(f64_sub(x, f64_rint(x)), f64_splat(TNI_PI));
    f64 reflected = f64_sub(result, f64_div(f64_splat(TNI_PI), f64_tan(angle)));
    result = f64_select(negative, reflected, result);
  }
  f64_store(lanes, if_trusted(result));
}

#undef STIRLING_SERIES

TNI_INLINE void by_stirling(void (*wide)(double[]), double (*scalar)(double), float *lanes) {
  f32 x = f32_load(lanes);
  by_widening(wide, lanes);
  f32_repair(f32_eq(f32_load(lanes), f32_load(lanes)), scalar, x, lanes);
}

void TNI_OUTLINED(f32, lgamma)(float lanes[]) {
  by_stirling(stirling_lgamma, tni_lgamma, lanes);
}

void TNI_OUTLINED(f32, digamma)(float lanes[]) {
  by_stirling(stirling_digamma, tni_digamma, lanes);
}

/* The incomplete gamma functions of a moderate shape, by the series and the continued fraction of
 * special_incomplete.c. Each has a fixed length, so that no lane depends on another, and is kept as
 * a quotient until the end. */

enum { LARGEST_SHAPE = 40, SERIES_TERMS = 56, FRACTION_DEPTH = 24 };

TNI_INLINE f64 lower_series(f64 a, f64 x) {
  f64 top = f64_splat(1), bottom = top;
  for (int n = SERIES_TERMS; n > 0; n--) {
    bottom = f64_mul(bottom, f64_add(a, f64_splat(n)));
    top = f64_fma(top, x, bottom);
  }
  return f64_div(top, f64_mul(bottom, a));
}

TNI_INLINE f64 upper_fraction(f64 a, f64 x) {
  f64 gap = f64_sub(x, a), bottom = f64_splat(1);
  f64 top = f64_add(gap, f64_splat(2 * FRACTION_DEPTH + 1));
  for (int k = FRACTION_DEPTH; k > 0; k--) {
    f64 weight = f64_fma(a, f64_splat(k), f64_splat(-k * k));
    f64 next = f64_fma(f64_add(gap, f64_splat(2 * k - 1)), top, f64_mul(weight, bottom));
    bottom = top;
    top = next;
  }
  return f64_div(bottom, top);
}

/* x^power exp(-x) / gamma(a). */
TNI_INLINE f64 gamma_term(f64 a, f64 power, f64 x) {
  f64 exponent = f64_sub(f64_fma(power, f64_log(x), f64_neg(x)), shifted_lgamma(a)), unused;
  return f64_mul(f64_exp(exponent), rising_product(a, &unused));
}

/* From here on, that term is nothing in f32. */
TNI_INLINE f64 load_point(const double *from) {
  return f64_smaller(f64_splat(600), f64_load(from));
}

/* These replace each shape with its result. */
WHOLE_FUNCTION static void moderate_tail(double lanes[], const double second[], bool wants_upper) {
  f64 a = f64_load(lanes), x = load_point(second);
  f64_mask is_upper = f64_le(f64_larger(a, f64_splat(4)), x);
  f64 tail =
      f64_mul(gamma_term(a, a, x), f64_select(is_upper, upper_fraction(a, x), lower_series(a, x)));
  f64_mask is_other = f64_mask_xor(is_upper, f64_mask_splat(wants_upper));
  f64_store(lanes, f64_select(is_other, f64_sub(f64_splat(1), tail), tail));
}

static void moderate_igamma(double lanes[], const double second[]) {
  moderate_tail(lanes, second, false);
}

static void moderate_igammac(double lanes[], const double second[]) {
  moderate_tail(lanes, second, true);
}

WHOLE_FUNCTION static void moderate_density(double lanes[], const double second[]) {
  f64 a = f64_load(lanes);
  f64_store(lanes, gamma_term(a, f64_sub(a, f64_splat(1)), load_point(second)));
}

TNI_INLINE void by_shape(void (*wide)(double[], const double[]), double (*scalar)(double, double),
                         float *lanes, const float *second) {
  f32 a = f32_load(lanes);
  f32_mask moderate =
      f32_mask_and(f32_lt(f32_splat(0x1p-8f), a), f32_le(a, f32_splat(LARGEST_SHAPE)));
  if (f32_mask_any(moderate)) pairs_by_widening(wide, lanes, second);
  moderate = f32_mask_and(moderate, f32_lt(f32_splat(0), f32_load(second)));
  f32_repair_pairs(moderate, scalar, a, second, lanes);
}

void TNI_OUTLINED(f32, igamma)(float lanes[], const float second[]) {
  by_shape(moderate_igamma, tni_igamma, lanes, second);
}

void TNI_OUTLINED(f32, igammac)(float lanes[], const float second[]) {
  by_shape(moderate_igammac, tni_igammac, lanes, second);
}

void TNI_OUTLINED(f32, gamma_density)(float lanes[], const float second[]) {
  by_shape(moderate_density, tni_gamma_density, lanes, second);
}
