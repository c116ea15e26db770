/* The outlined functions that SLEEF or a scalar function computes. A template over T: see
 * template.h. Where a vector method is wrong for some arguments, those lanes are repaired. */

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

static inline void V(pairs_by_lane)(double (*function)(double, double), ELEMENT *lanes,
                                    const ELEMENT *second) {
  for (int lane = 0; lane < LANES; lane++)
    lanes[lane] = (ELEMENT)function(lanes[lane], second[lane]);
}

/* These two recompute the lanes that are not `good`. */
TNI_INLINE void V(repair)(V(mask) good, double (*scalar)(double), T a, ELEMENT *lanes) {
  if (V(mask_all)(good)) return;
  ELEMENT first[LANES];
  uint8_t keep[LANES];
  V(store)(first, a);
  V(store_mask)(keep, good);
  for (int lane = 0; lane < LANES; lane++)
    if (!keep[lane]) lanes[lane] = (ELEMENT)scalar(first[lane]);
}

TNI_INLINE void V(repair_pairs)(V(mask) good, double (*scalar)(double, double), T a,
                                const ELEMENT *second, ELEMENT *lanes) {
  if (V(mask_all)(good)) return;
  ELEMENT first[LANES];
  uint8_t keep[LANES];
  V(store)(first, a);
  V(store_mask)(keep, good);
  for (int lane = 0; lane < LANES; lane++)
    if (!keep[lane]) lanes[lane] = (ELEMENT)scalar(first[lane], second[lane]);
}

#if PICK(0, 1) /* f64 alone: widened.inc has those of f32 */
FROM_SLEEF(sin)
FROM_SLEEF(cos)
FROM_SLEEF(asin)
FROM_SLEEF(acos)
FROM_SLEEF(atan)
FROM_SLEEF(atanh)

/* SLEEF's tan and asinh lose the smallest subnormals. */
void EXPORTED(tan)(ELEMENT lanes[]) {
  T x = V(load)(lanes);
  V(by_sleef)(SLEEF(tan, u10), lanes);
  V(store)(lanes, V(select)(V(lt)(V(abs)(x), V(splat)(1 / WHOLE)), x, V(load)(lanes)));
}

/* SLEEF's asinh and acosh overflow in x^2. */
void EXPORTED(asinh)(ELEMENT lanes[]) {
  T x = V(load)(lanes);
  V(by_sleef)(SLEEF(asinh, u10), lanes);
  V(store)(lanes, V(select)(V(lt)(V(abs)(x), V(splat)(1 / WHOLE)), x, V(load)(lanes)));
  V(repair)(V(lt)(V(abs)(x), V(splat)(0x1p60f)), asinh, x, lanes);
}

void EXPORTED(acosh)(ELEMENT lanes[]) {
  T x = V(load)(lanes);
  V(by_sleef)(SLEEF(acosh, u10), lanes);
  V(repair)(V(lt)(V(abs)(x), V(splat)(0x1p60f)), acosh, x, lanes);
}

/* SLEEF's range is limited, so the period is taken out first, which is exact. */
void EXPORTED(sinpi)(ELEMENT lanes[]) {
  T x = V(load)(lanes);
  T reduced = V(fma)(V(rint)(V(mul)(x, V(splat)(0.5f))), V(splat)(-2), x);
  V(store)(lanes, reduced);
  V(by_sleef)(SLEEF(sinpi, u05), lanes);
  V(store)(lanes, V(select)(V(eq)(reduced, V(rint)(reduced)), V(sign_of)(x), V(load)(lanes)));
}

/* SLEEF overflows just before the result does. */
void EXPORTED(pow)(ELEMENT lanes[], const ELEMENT second[]) {
  T a = V(load)(lanes);
  V(pairs_by_sleef)(SLEEF(pow, u10), lanes, second);
  V(repair_pairs)(V(ne)(V(abs)(V(load)(lanes)), V(splat)(INFINITY)), pow, a, second, lanes);
}

void EXPORTED(atan2)(ELEMENT lanes[], const ELEMENT second[]) {
  V(pairs_by_sleef)(SLEEF(atan2, u10), lanes, second);
}
#endif
