/* Complex numbers in vectors, as they lie in memory: each takes a pair of lanes. A template over T:
 * see cpu/math/template.h. */
#undef PAIRS
#undef SHUFFLE_PART
#define PAIRS (LANES / 2)

/* Compilers make one instruction of a vector that is built from the lanes of another. */
#define TAKE_2(a, source, at) (a)[source(at)], (a)[source((at) + 1)]
#define TAKE_4(a, source, at) TAKE_2(a, source, at), TAKE_2(a, source, (at) + 2)
#define TAKE_8(a, source, at) TAKE_4(a, source, at), TAKE_4(a, source, (at) + 4)
#define TAKE_16(a, source, at) TAKE_8(a, source, at), TAKE_8(a, source, (at) + 8)
#if PAIRS == 2
#define SHUFFLE_PART TAKE_2
#elif PAIRS == 4
#define SHUFFLE_PART TAKE_4
#elif PAIRS == 8
#define SHUFFLE_PART TAKE_8
#else
#define SHUFFLE_PART TAKE_16
#endif
#define SHUFFLE(low, high, source)                                                                 \
  (T) {                                                                                            \
    (V(part)){SHUFFLE_PART(low, source, 0)}, (V(part)) {                                           \
      SHUFFLE_PART(high, source, 0)                                                                \
    }                                                                                              \
  }
#define OTHER_LANE(at) ((at) ^ 1)
#define REAL_LANE(at) ((at) & ~1)
#define IMAGINARY_LANE(at) ((at) | 1)
#define MIRROR_LANE(at) ((at) ^ (PAIRS - 2))

typedef struct V(pair) {
  ELEMENT real, imaginary;
} V(pair);

TNI_INLINE V(pair) V(rounded)(tni_root root) {
  return (V(pair)){(ELEMENT)root.real, (ELEMENT)root.imaginary};
}

TNI_INLINE V(pair) V(pair_product)(V(pair) a, V(pair) b) {
  return (V(pair)){a.real * b.real - a.imaginary * b.imaginary,
                   a.real * b.imaginary + a.imaginary * b.real};
}

/* `count` is at most PAIRS, and the rest of the vector is zero. */
TNI_INLINE T V(load_pairs)(const V(pair) * from, int64_t count) {
  return count == PAIRS ? V(load)(&from->real) : V(load_first)(&from->real, 2 * count, 0);
}

TNI_INLINE void V(store_pairs)(V(pair) * to, T a, int64_t count) {
  if (count == PAIRS)
    V(store)(&to->real, a);
  else
    V(store_first)(&to->real, a, 2 * count);
}

TNI_INLINE T V(negate_lanes)(T a, bool real) {
  static const ELEMENT signs[17] = {0,    -0.0, 0,    -0.0, 0,    -0.0, 0,    -0.0, 0,
                                    -0.0, 0,    -0.0, 0,    -0.0, 0,    -0.0, 0};
  V(part) part = *(const V(part_unaligned) *)(signs + real);
  return V(bits_xor)(a, (T){part, part});
}

TNI_INLINE T V(conjugate)(T a) {
  return V(negate_lanes)(a, false);
}

TNI_INLINE T V(times_minus_i)(T a) {
  return V(conjugate)(SHUFFLE(a.low, a.high, OTHER_LANE));
}

TNI_INLINE T V(reverse_pairs)(T a) {
  return SHUFFLE(a.high, a.low, MIRROR_LANE);
}

/* A factor, in the form in which a product takes one shuffle and two operations. */
typedef struct V(factor) {
  T real, imaginary;
} V(factor);

TNI_INLINE V(factor) V(factor_of_pair)(V(pair) a) {
  return (V(factor)){V(splat)(a.real), V(negate_lanes)(V(splat)(a.imaginary), true)};
}

TNI_INLINE V(factor) V(factor_of)(T a) {
  return (V(factor)){SHUFFLE(a.low, a.high, REAL_LANE),
                     V(negate_lanes)(SHUFFLE(a.low, a.high, IMAGINARY_LANE), true)};
}

TNI_INLINE T V(times)(T a, V(factor) factor) {
  return V(fma)(a, factor.real, V(mul)(SHUFFLE(a.low, a.high, OTHER_LANE), factor.imaginary));
}
