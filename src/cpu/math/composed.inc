/* The outlined functions that are built from the pieces of elementary.inc, with the repairs of
 * borrowed.inc. A template over T: see template.h. */

/* exp(a) / 2 + sign * exp(-a) / 2, for a >= 0. With exp(a) = 2^n (1 + r + rest), the small terms
 * are summed first, so that only the last rounding is of the result's size. */
TNI_INLINE T V(half_exponentials)(T a, ELEMENT sign) {
  a = V(smaller)(V(splat)(PICK(90, 711)), a);
  T counter = V(exp_counter)(a);
  T n = V(count)(counter);
  T r = V(fma)(n, V(splat)(-LN2_LOW), V(fma)(n, V(splat)(-LN2_HIGH), a));
  T growth = V(expm1_near_zero)(r);

  /* 2^-2n, or once that no longer counts, anything that does not underflow. */
  T capped = V(smaller)(counter, V(splat)(COUNTER_ZERO + 30));
  T shrink = V(power_of_two)(V(fma)(V(count)(capped), V(splat)(-2), V(splat)(COUNTER_ZERO)), 0);
  T mirrored = V(div)(V(mul)(shrink, V(splat)(sign)), V(add)(growth, V(splat)(1)));
  T sum = V(add)(V(add)(growth, mirrored), V(splat)(1));
  return V(scale_by_counter)(sum, V(sub)(counter, V(splat)(1)));
}

void EXPORTED(cosh)(ELEMENT lanes[]) {
  V(store)(lanes, V(half_exponentials)(V(abs)(V(load)(lanes)), 1));
}

void EXPORTED(sinh)(ELEMENT lanes[]) {
  T x = V(load)(lanes), a = V(abs)(x), square = V(mul)(a, a);
  T near = V(fma)(V(mul)(POLYNOMIAL(square, sinh), square), a, a);
  T size = V(select)(V(lt)(a, V(splat)(1.125f)), near, V(half_exponentials)(a, -1));
  V(store)(lanes, V(copysign)(size, x));
}

/* log(x + rest), for a `rest` so small that its first order is enough. */
TNI_INLINE T V(log_of_sum)(T x, T rest) {
  bool is_normal = V(surely_normal)(x);
  V(split) parts = is_normal ? V(split_normal_log)(x) : V(split_log)(x);
  parts.rest = V(add)(parts.rest, V(div)(rest, x));
  return is_normal ? V(join_log)(parts) : V(log_edges)(x, V(join_log)(parts));
}

#if PICK(0, 1) /* f64 alone */
void EXPORTED(log1p)(ELEMENT lanes[]) {
  T x = V(load)(lanes), one = V(splat)(1), sum = V(add)(x, one);
  T logarithm = V(log_of_sum)(sum, V(sub)(x, V(sub)(sum, one)));
  V(store)(lanes, V(select)(V(eq)(sum, one), x, logarithm));
}
#endif

/* The logarithm to a base, given those of e and of 2 as sums whose first terms have 12 bits. */
TNI_INLINE T V(log_to_base)(T x, double e_high, double e_low, double two_high, double two_low) {
  bool is_normal = V(surely_normal)(x);
  V(split) parts = is_normal ? V(split_normal_log)(x) : V(split_log)(x);
  T leading = V(leading)(parts.fraction);
  T rest = V(add)(V(sub)(parts.fraction, leading), parts.rest);
  T sum = V(mul)(parts.exponent, V(splat)((ELEMENT)two_low));
  sum = V(fma)(leading, V(splat)((ELEMENT)e_low), sum);
  sum = V(fma)(rest, V(splat)((ELEMENT)(e_high + e_low)), sum);
  sum = V(fma)(leading, V(splat)((ELEMENT)e_high), sum);
  sum = V(fma)(parts.exponent, V(splat)((ELEMENT)two_high), sum);
  return is_normal ? sum : V(log_edges)(x, sum);
}

void EXPORTED(log2)(ELEMENT lanes[]) {
  V(store)(lanes, V(log_to_base)(V(load)(lanes), 0x1.714p0, 0x1.47652b82fe177p-12, 1, 0));
}

void EXPORTED(log10)(ELEMENT lanes[]) {
  T x = V(load)(lanes);
  V(store)
  (lanes, V(log_to_base)(x, 0x1.bccp-2, -0x1.09d5b235e39abp-15, 0x1.344p-2, 0x1.3509f79fef312p-18));
}

void EXPORTED(hypot)(ELEMENT lanes[], const ELEMENT second[]) {
  T a = V(load)(lanes), b = V(load)(second);
  T sum = V(fma)(a, a, V(mul)(b, b));
  V(store)(lanes, V(sqrt)(sum));
  V(mask)
  in_range = V(mask_and)(V(le)(V(splat)(PICK(FLT_MIN, DBL_MIN) * WHOLE), sum),
                         V(lt)(sum, V(splat)(INFINITY)));
  V(repair_pairs)(in_range, hypot, a, second, lanes);
}

void EXPORTED(fmod)(ELEMENT lanes[], const ELEMENT second[]) {
#if TNI_FUSED_FMA
  /* A rounded quotient below WHOLE truncates to the true one or to one more. Either way the
   * fused remainder is exact. */
  T a = V(load)(lanes), size = V(abs)(a), divisor = V(abs)(V(load)(second));
  T quotient = V(trunc)(V(div)(size, divisor));
  T rest = V(fma)(V(neg)(quotient), divisor, size);
  rest = V(select)(V(lt)(rest, V(splat)(0)), V(add)(rest, divisor), rest);
  V(store)(lanes, V(copysign)(rest, a));
  V(mask) exact = V(mask_and)(V(lt)(quotient, V(splat)(WHOLE)), V(eq)(rest, rest));
  V(repair_pairs)(exact, fmod, a, second, lanes);
#else
  V(pairs_by_lane)(fmod, lanes, second);
#endif
}

void EXPORTED(nextafter)(ELEMENT lanes[], const ELEMENT second[]) {
  T from = V(load)(lanes), to = V(load)(second), zero = V(splat)(0), step = V(bits_splat)(1);
  V(mask) inwards = V(mask_xor)(V(lt)(from, to), V(lt)(zero, from));
  T next = V(select)(inwards, V(bits_sub)(from, step), V(bits_add)(from, step));
  next = V(select)(V(eq)(from, zero), V(copysign)(step, to), next);
  next = V(select)(V(mask_or)(V(lt)(from, to), V(lt)(to, from)), next, V(add)(from, to));
  V(store)(lanes, V(select)(V(eq)(from, to), to, next));
}

void EXPORTED(scalb)(ELEMENT lanes[], const ELEMENT second[]) {
  T a = V(load)(lanes), n = V(load)(second);
  /* The sum holds the biased exponent of 2^n in its low bits. */
  T biased = V(add)(n, V(splat)(WHOLE + BIAS));
  V(store)(lanes, V(mul)(a, V(bits_left)(biased, DIGITS)));
  V(repair_pairs)(V(lt)(V(abs)(n), V(splat)(BIAS)), tni_scalb, a, second, lanes);
}
