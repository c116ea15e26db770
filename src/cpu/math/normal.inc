/* The tails of the normal distribution and of the error function, and their inverses. A template
 * over T: see template.h. */

/* A constant as the sum of two numbers of the type. The second is what a double leaves out. */
#define HIGH_OF(value) ((ELEMENT)(value))
#define LOW_OF(value, rest) ((ELEMENT)((value)-HIGH_OF(value) + (rest)))

/* The number value * (1 + correction), which has more digits than the type. */
typedef struct V(refined) {
  T value, correction;
} V(refined);

/* g / (g + a - a S), where S is the ratio of the hazard tables at `a * to_sigma`. The term a S is
 * under a fifth of the divisor, so its errors hardly count, and every other rounding is undone. */
TNI_INLINE V(refined) V(scaled_tail)(T a, ELEMENT to_sigma, ELEMENT g_high, ELEMENT g_low) {
  T g = V(splat)(g_high), capped = V(smaller)(V(splat)(PICK(0x1p13f, 0x1p28)), a);
  T sigmas = V(mul)(capped, V(splat)(to_sigma));
  T slope = V(neg)(V(div)(POLYNOMIAL(sigmas, hazard_top), POLYNOMIAL(sigmas, hazard_bottom)));
  T sum = V(add)(a, g), divisor = V(fma)(capped, slope, sum);
  T lost = V(sub)(V(smaller)(a, g), V(sub)(sum, V(larger)(a, g)));
  lost = V(add)(V(fma)(capped, slope, V(sub)(sum, divisor)), V(add)(lost, V(splat)(g_low)));

  T value = V(div)(g, divisor), residual = V(fma)(V(neg)(value), lost, V(splat)(g_low));
  if (TNI_FUSED_FMA) residual = V(add)(residual, V(fma)(V(neg)(value), divisor, g));
  return (V(refined)){value, V(mul)(residual, V(splat)(1 / g_high))};
}

/* erfcx(a), for a >= 0. The constant is 1 / sqrt(pi). */
TNI_INLINE V(refined) V(scaled_erfc)(T a) {
  return V(scaled_tail)(a, (ELEMENT)(2 * ROOT_HALF), HIGH_OF(0.5641895835477563),
                        LOW_OF(0.5641895835477563, 7.66772980658294e-18));
}

/* 2 ndtr(-a) exp(a^2 / 2), for a >= 0. The constant is sqrt(2 / pi). */
TNI_INLINE V(refined) V(scaled_ndtr)(T a) {
  return V(scaled_tail)(a, 1, HIGH_OF(0.7978845608028654),
                        LOW_OF(0.7978845608028654, -4.98465440455546e-17));
}

/* exp(a * b + extra) / 2^n - 1, with the `a` and `b` of exact_fma. */
TNI_INLINE T V(gaussian_growth)(T a, T b, T counter, T extra) {
  T small = V(fma)(V(count)(counter), V(splat)(-LN2_LOW), extra);
  T reduced = V(exact_fma)(a, b, V(mul)(V(count)(counter), V(splat)(-LN2_HIGH)));
  return V(expm1_near_zero)(V(add)(reduced, small));
}

/* factor * exp(a * b) * 2^offset. */
TNI_INLINE T V(refined_gaussian)(V(refined) factor, T a, T b, ELEMENT offset) {
  T counter = V(exp_counter)(V(mul)(a, b));
  T growth = V(gaussian_growth)(a, b, counter, factor.correction);
  return V(scale_by_counter)(V(fma)(factor.value, growth, factor.value),
                             V(add)(counter, V(splat)(offset)));
}

void EXPORTED(erfc)(ELEMENT lanes[]) {
  T x = V(load)(lanes), a = V(smaller)(V(splat)(PICK(10.25f, 27.5)), V(abs)(x));
  T tail = V(refined_gaussian)(V(scaled_erfc)(a), a, V(neg)(a), 0);
  V(store)(lanes, V(select)(V(lt)(x, V(splat)(0)), V(sub)(V(splat)(2), tail), tail));
}

/* 2 exp(a^2) - erfcx(a). Half is formed first, since 2^n may overflow where the result does not. */
TNI_INLINE T V(mirrored_erfcx)(T a, V(refined) near_side) {
  a = V(smaller)(V(splat)(PICK(9.4f, 26.632)), a);
  T counter = V(exp_counter)(V(mul)(a, a)), scale = V(power_of_two)(counter, 0);
  T growth = V(gaussian_growth)(a, a, counter, V(splat)(0));
  T taken = V(mul)(near_side.value, V(splat)(-0.5f)), sum = V(add)(scale, taken);
  T lost = V(fma)(taken, near_side.correction, V(sub)(taken, V(sub)(sum, scale)));
  T half = V(add)(sum, V(fma)(scale, growth, lost));
  return V(add)(half, half);
}

void EXPORTED(erfcx)(ELEMENT lanes[]) {
  T x = V(load)(lanes), a = V(smaller)(V(splat)(PICK(FLT_MAX, DBL_MAX)), V(abs)(x));
  V(refined) scaled = V(scaled_erfc)(a);
  T result = V(fma)(scaled.value, scaled.correction, scaled.value);
  V(mask) negative = V(lt)(x, V(splat)(0));
  if (V(mask_any)(negative)) result = V(select)(negative, V(mirrored_erfcx)(a, scaled), result);
  V(store)(lanes, V(select)(V(eq)(x, V(splat)(INFINITY)), V(splat)(0), result));
}

/* ndtr(-a), given scaled_ndtr(a) wherever that does not underflow. */
TNI_INLINE T V(normal_tail)(T a, V(refined) scaled) {
  a = V(smaller)(V(splat)(PICK(14.5f, 39)), a);
  return V(refined_gaussian)(scaled, a, V(mul)(a, V(splat)(-0.5f)), -1);
}

void EXPORTED(ndtr)(ELEMENT lanes[]) {
  T x = V(load)(lanes), a = V(smaller)(V(splat)(64), V(abs)(x));
  T tail = V(normal_tail)(a, V(scaled_ndtr)(a));
  V(store)(lanes, V(select)(V(lt)(x, V(splat)(0)), tail, V(sub)(V(splat)(1), tail)));
}

/* One logarithm serves both sides: of the scaled tail on the left, and of 1 - tail on the right. */
void EXPORTED(log_ndtr)(ELEMENT lanes[]) {
  T x = V(load)(lanes), a = V(smaller)(V(splat)(PICK(0x1p100f, 0x1p900)), V(abs)(x));
  V(mask) left = V(lt)(x, V(splat)(0));
  V(refined) scaled = V(scaled_ndtr)(a);
  T tail = V(normal_tail)(a, scaled), one = V(splat)(1), body = V(sub)(one, tail);
  T half = V(mul)(scaled.value, V(splat)(0.5f));
  T rest = V(select)(left, V(mul)(half, scaled.correction), V(sub)(V(sub)(one, body), tail));
  T logarithm = V(log_of_sum)(V(select)(left, half, body), rest);
  T result = V(select)(left, V(fma)(a, V(mul)(a, V(splat)(-0.5f)), logarithm), logarithm);
  V(store)(lanes, V(copysign)(result, V(splat)(-1)));
}

/* Stores erfinv(y + y_rest) * sqrt(scale), given gap = 1 - y^2, and repairs the far tails. The root
 * halves the errors of what is under it. */
TNI_INLINE void V(invert_erf)(T y, T y_rest, T gap, ELEMENT scale, double (*scalar)(double),
                              ELEMENT *lanes) {
  T x = V(load)(lanes), square = V(mul)(y, y);
  /* Near the middle, what was lost in rounding the gap would be most of its logarithm. */
  T lost = V(sub)(V(sub)(V(splat)(1), gap), square);
  lost = V(select)(V(lt)(square, V(splat)(0.25f)), lost, V(splat)(0));
  T w = V(neg)(V(log_of_sum)(gap, lost));
  T bend = V(div)(POLYNOMIAL(w, erfinv_top), POLYNOMIAL(w, erfinv_bottom));
  T slope = V(fma)(w, bend, V(splat)((ELEMENT)0.4112335167120566)); /* pi^2 / 24 */
  T growth = V(fma)(w, slope, V(splat)(LOW_OF(0.7853981633974483, 3.061616997868383e-17)));
  T ratio = V(fma)(growth, V(splat)(scale), V(splat)(scale * HIGH_OF(0.7853981633974483)));
  ratio = V(sqrt)(ratio);
  V(store)(lanes, V(copysign)(V(fma)(y, ratio, V(mul)(y_rest, ratio)), y));
  V(repair)(V(lt)(V(splat)(0x1p-10f), gap), scalar, x, lanes);
}

void EXPORTED(erfinv)(ELEMENT lanes[]) {
  T y = V(load)(lanes), one = V(splat)(1);
  T gap = TNI_FUSED_FMA ? V(fma)(V(neg)(y), y, one) : V(mul)(V(sub)(one, y), V(add)(one, y));
  V(invert_erf)(y, V(splat)(0), gap, 1, tni_erfinv, lanes);
}

void EXPORTED(ndtri)(ELEMENT lanes[]) {
  T p = V(load)(lanes), one = V(splat)(1), twice = V(add)(p, p), y = V(sub)(twice, one);
  T nearer = V(smaller)(twice, V(sub)(V(splat)(2), twice));
  T gap = V(fma)(V(neg)(nearer), nearer, V(add)(nearer, nearer));
  V(invert_erf)(y, V(sub)(twice, V(add)(y, one)), gap, 2, tni_ndtri, lanes);
}

#undef HIGH_OF
#undef LOW_OF
