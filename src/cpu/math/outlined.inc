/* What outlined.simd.c does alike for each type T, of LANES lanes of ELEMENT. LIMIT(name) is that
 * constant of <float.h>. */

typedef ELEMENT V(sleef_unaligned) __attribute__((vector_size(SLEEF_BYTES), aligned(1), may_alias));

TNI_INLINE void V(by_sleef)(__typeof__(SLEEF(sin, u10)) *function, ELEMENT *lanes) {
  V(sleef_unaligned) *pieces = (V(sleef_unaligned) *)lanes;
  for (size_t k = 0; k < sizeof(T) / SLEEF_BYTES; k++)
    pieces[k] = function(pieces[k]);
}

TNI_INLINE void V(pairs_by_sleef)(__typeof__(SLEEF(pow, u10)) *function, ELEMENT *lanes,
                                  const ELEMENT *second) {
  V(sleef_unaligned) *pieces = (V(sleef_unaligned) *)lanes;
  for (size_t k = 0; k < sizeof(T) / SLEEF_BYTES; k++)
    pieces[k] = function(pieces[k], ((const V(sleef_unaligned) *)second)[k]);
}

static void V(by_lane)(double (*function)(double), ELEMENT *lanes) {
  for (int lane = 0; lane < LANES; lane++)
    lanes[lane] = (ELEMENT)function(lanes[lane]);
}

static void V(pairs_by_lane)(double (*function)(double, double), ELEMENT *lanes,
                             const ELEMENT *second) {
  for (int lane = 0; lane < LANES; lane++)
    lanes[lane] = (ELEMENT)function(lanes[lane], second[lane]);
}

/* For a function that SLEEF gets right only while |x| <= limit. */
TNI_INLINE void V(by_sleef_below)(__typeof__(SLEEF(sin, u10)) *function, ELEMENT limit,
                                  double (*scalar)(double), ELEMENT *lanes) {
  T x = V(load)(lanes);
  V(by_sleef)(function, lanes);
  if (!V(mask_any)(V(lt)(V(splat)(limit), V(abs)(x)))) return;
  ELEMENT arguments[LANES];
  V(store)(arguments, x);
  for (int lane = 0; lane < LANES; lane++)
    if (fabs(arguments[lane]) > limit) lanes[lane] = (ELEMENT)scalar(arguments[lane]);
}

/* Recomputes the lanes that are not `good`. */
TNI_INLINE void V(repair)(V(mask) good, double (*scalar)(double, double), T a,
                          const ELEMENT *second, ELEMENT *lanes) {
  if (!V(mask_any)(V(mask_not)(good))) return;
  ELEMENT first[LANES];
  uint8_t keep[LANES];
  V(store)(first, a);
  V(store_mask)(keep, good);
  for (int lane = 0; lane < LANES; lane++)
    if (!keep[lane]) lanes[lane] = (ELEMENT)scalar(first[lane], second[lane]);
}

FROM_SLEEF(sin)
FROM_SLEEF(cos)
FROM_SLEEF(tan)
FROM_SLEEF(asin)
FROM_SLEEF(acos)
FROM_SLEEF(atan)
FROM_SLEEF(atanh)
FROM_SLEEF_BELOW(sinh, (int)(LIMIT(MAX_EXP) * 0.69))
FROM_SLEEF_BELOW(cosh, (int)(LIMIT(MAX_EXP) * 0.69))
FROM_SLEEF_BELOW(asinh, 0x1p60f)
FROM_SLEEF_BELOW(acosh, 0x1p60f)
FROM_SCALAR(erfc, erfc)
FROM_SCALAR(erfcx, tni_erfcx)
FROM_SCALAR(ndtri, tni_ndtri)
FROM_SCALAR(log_ndtr, tni_log_ndtr)
FROM_SCALAR(lgamma, tni_lgamma)
FROM_SCALAR(digamma, tni_digamma)
FROM_SCALAR(i0, tni_i0)
FROM_SCALAR(i0e, tni_i0e)
FROM_SCALAR(i1, tni_i1)
FROM_SCALAR(i1e, tni_i1e)

/* SLEEF's range is limited, so the period is taken out first, which is exact. */
void EXPORTED(sinpi)(ELEMENT lanes[]) {
  T x = V(load)(lanes);
  T reduced = V(fma)(V(rint)(V(mul)(x, V(splat)(0.5f))), V(splat)(-2), x);
  V(store)(lanes, reduced);
  V(by_sleef)(SLEEF(sinpi, u05), lanes);
  V(store)(lanes, V(select)(V(eq)(reduced, V(rint)(reduced)), V(sign_of)(x), V(load)(lanes)));
}

void EXPORTED(pow)(ELEMENT lanes[], const ELEMENT second[]) {
  V(pairs_by_sleef)(SLEEF(pow, u10), lanes, second);
}

void EXPORTED(atan2)(ELEMENT lanes[], const ELEMENT second[]) {
  V(pairs_by_sleef)(SLEEF(atan2, u10), lanes, second);
}

void EXPORTED(hypot)(ELEMENT lanes[], const ELEMENT second[]) {
  T a = V(load)(lanes), b = V(load)(second);
  T sum = V(fma)(a, a, V(mul)(b, b));
  V(store)(lanes, V(sqrt)(sum));
  V(mask)
  in_range = V(mask_and)(V(le)(V(splat)(LIMIT(MIN) / LIMIT(EPSILON)), sum),
                         V(le)(sum, V(splat)(LIMIT(MAX))));
  V(repair)(in_range, hypot, a, second, lanes);
}

void EXPORTED(fmod)(ELEMENT lanes[], const ELEMENT second[]) {
#if TNI_FUSED_FMA
  /* A rounded quotient below 1 / EPSILON truncates to the true one or to one more. Either way the
   * fused remainder is exact. */
  T a = V(load)(lanes), size = V(abs)(a), divisor = V(abs)(V(load)(second));
  T quotient = V(trunc)(V(div)(size, divisor));
  T rest = V(fma)(V(neg)(quotient), divisor, size);
  rest = V(select)(V(lt)(rest, V(splat)(0)), V(add)(rest, divisor), rest);
  V(store)(lanes, V(copysign)(rest, a));
  V(mask) exact = V(mask_and)(V(lt)(quotient, V(splat)(1 / LIMIT(EPSILON))), V(eq)(rest, rest));
  V(repair)(exact, fmod, a, second, lanes);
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
  T biased = V(add)(n, V(splat)(1 / LIMIT(EPSILON) + (LIMIT(MAX_EXP) - 1)));
  V(store)(lanes, V(mul)(a, V(bits_left)(biased, LIMIT(MANT_DIG) - 1)));
  V(repair)(V(lt)(V(abs)(n), V(splat)(LIMIT(MAX_EXP) - 1)), tni_scalb, a, second, lanes);
}

void EXPORTED(polygamma)(ELEMENT lanes[], const ELEMENT second[]) {
  V(pairs_by_lane)(tni_polygamma, lanes, second);
}

void EXPORTED(zeta)(ELEMENT lanes[], const ELEMENT second[]) {
  V(pairs_by_lane)(tni_zeta, lanes, second);
}
