/* A vector type and its short operations. A template over T: see template.h. */
#define MASK V(mask)
#define PART_LANES (LANES / 2)

#define EACH1(op, a) op((a).low), op((a).high)
#define EACH2(op, a, b) op((a).low, (b).low), op((a).high, (b).high)
#define EACH3(op, a, b, c) op((a).low, (b).low, (c).low), op((a).high, (b).high, (c).high)
#define INFIX(a, op, b) (a).low op(b).low, (a).high op(b).high
#define ON_BITS(a, op, b) (V(part))((V(part_bits))(a)op(b))
#define INFIX_BITS(a, op, b)                                                                       \
  ON_BITS((a).low, op, (V(part_bits))(b).low), ON_BITS((a).high, op, (V(part_bits))(b).high)

typedef UNSIGNED V(part_bits) __attribute__((vector_size(TNI_PART_BYTES)));
typedef ELEMENT V(part_unaligned)
    __attribute__((vector_size(TNI_PART_BYTES), aligned(1), may_alias));

typedef struct T {
  V(part) low, high;
} T;

typedef struct MASK {
  V(part_mask) low, high;
} MASK;

/* Memory. */

TNI_INLINE T V(splat)(ELEMENT value) {
  V(part) part = V(part_splat)(value);
  return (T){part, part};
}

TNI_INLINE T V(load)(const ELEMENT *from) {
  const V(part_unaligned) *parts = (const V(part_unaligned) *)from;
  return (T){parts[0], parts[1]};
}

TNI_INLINE void V(store)(ELEMENT *to, T a) {
  V(part_unaligned) *parts = (V(part_unaligned) *)to;
  parts[0] = a.low;
  parts[1] = a.high;
}

TNI_INLINE MASK V(load_mask)(const uint8_t *from) {
  return (MASK){V(part_load_mask)(from), V(part_load_mask)(from + PART_LANES)};
}

TNI_INLINE void V(store_mask)(uint8_t *to, MASK mask) {
  V(part_store_mask)(to, mask.low);
  V(part_store_mask)(to + PART_LANES, mask.high);
}

/* Masks. */

TNI_INLINE MASK V(mask_splat)(bool on) {
  return (MASK){V(part_mask_splat)(on), V(part_mask_splat)(on)};
}

TNI_INLINE MASK V(mask_and)(MASK a, MASK b) {
  return (MASK){EACH2(V(part_mask_and), a, b)};
}

TNI_INLINE MASK V(mask_or)(MASK a, MASK b) {
  return (MASK){EACH2(V(part_mask_or), a, b)};
}

TNI_INLINE MASK V(mask_xor)(MASK a, MASK b) {
  return (MASK){EACH2(V(part_mask_xor), a, b)};
}

TNI_INLINE MASK V(mask_not)(MASK a) {
  return V(mask_xor)(a, V(mask_splat)(true));
}

TNI_INLINE bool V(mask_any)(MASK a) {
  return V(part_mask_any)(V(part_mask_or)(a.low, a.high));
}

TNI_INLINE bool V(mask_all)(MASK a) {
  return V(part_mask_all)(V(part_mask_and)(a.low, a.high));
}

TNI_INLINE T V(select)(MASK mask, T if_true, T if_false) {
  return (T){EACH3(V(part_select), mask, if_true, if_false)};
}

TNI_INLINE MASK V(eq)(T a, T b) {
  return (MASK){EACH2(V(part_eq), a, b)};
}

TNI_INLINE MASK V(ne)(T a, T b) {
  return (MASK){EACH2(V(part_ne), a, b)};
}

TNI_INLINE MASK V(lt)(T a, T b) {
  return (MASK){EACH2(V(part_lt), a, b)};
}

TNI_INLINE MASK V(le)(T a, T b) {
  return (MASK){EACH2(V(part_le), a, b)};
}

/* The bits of each lane, as an unsigned integer. */

TNI_INLINE T V(bits_splat)(UNSIGNED bits) {
  V(part) part = (V(part))((V(part_bits)){0} + bits);
  return (T){part, part};
}

TNI_INLINE T V(bits_and)(T a, T b) {
  return (T){INFIX_BITS(a, &, b)};
}

TNI_INLINE T V(bits_or)(T a, T b) {
  return (T){INFIX_BITS(a, |, b)};
}

TNI_INLINE T V(bits_xor)(T a, T b) {
  return (T){INFIX_BITS(a, ^, b)};
}

TNI_INLINE T V(bits_add)(T a, T b) {
  return (T){INFIX_BITS(a, +, b)};
}

TNI_INLINE T V(bits_sub)(T a, T b) {
  return (T){INFIX_BITS(a, -, b)};
}

TNI_INLINE T V(bits_left)(T a, int count) {
  return (T){ON_BITS(a.low, <<, count), ON_BITS(a.high, <<, count)};
}

TNI_INLINE T V(bits_right)(T a, int count) {
  return (T){ON_BITS(a.low, >>, count), ON_BITS(a.high, >>, count)};
}

/* Arithmetic. */

TNI_INLINE T V(add)(T a, T b) {
  return (T){INFIX(a, +, b)};
}

TNI_INLINE T V(sub)(T a, T b) {
  return (T){INFIX(a, -, b)};
}

TNI_INLINE T V(mul)(T a, T b) {
  return (T){INFIX(a, *, b)};
}

TNI_INLINE T V(div)(T a, T b) {
  return (T){INFIX(a, /, b)};
}

TNI_INLINE T V(neg)(T a) {
  return (T){EACH1(-, a)};
}

TNI_INLINE T V(fma)(T a, T b, T c) {
  return (T){EACH3(V(part_fma), a, b, c)};
}

TNI_INLINE T V(sqrt)(T a) {
  return (T){EACH1(V(part_sqrt), a)};
}

#if TNI_HAS_SCALEF
TNI_INLINE T V(scalef)(T a, T n) {
  return (T){EACH2(V(part_scalef), a, n)};
}
#endif

TNI_INLINE T V(abs)(T a) {
  return V(bits_and)(a, V(bits_splat)((UNSIGNED)-1 >> 1));
}

/* Zero with the sign of `a`. */
TNI_INLINE T V(sign_of)(T a) {
  return V(bits_and)(a, V(splat)((ELEMENT)-0.0));
}

TNI_INLINE T V(copysign)(T magnitude, T sign) {
  return V(bits_or)(V(abs)(magnitude), V(sign_of)(sign));
}

TNI_INLINE MASK V(signbit)(T a) {
  return V(lt)(V(bits_or)(V(sign_of)(a), V(splat)(1)), V(splat)(0));
}

/* These two give `b` if either is NaN, or if they are equal. */
TNI_INLINE T V(larger)(T a, T b) {
  return (T){EACH2(V(part_larger), a, b)};
}

TNI_INLINE T V(smaller)(T a, T b) {
  return (T){EACH2(V(part_smaller), a, b)};
}

TNI_INLINE T V(maximum)(T a, T b) {
  return V(select)(V(ne)(a, a), a, V(larger)(a, b));
}

TNI_INLINE T V(minimum)(T a, T b) {
  return V(select)(V(ne)(a, a), a, V(smaller)(a, b));
}

/* A quick test that is true only if every lane is a number of less than `bound` in size. It may be
 * false once a lane has over 0.7 of that. */
TNI_INLINE bool V(surely_within)(T a, ELEMENT bound) {
  V(part) squares = V(part_fma)(a.low, a.low, a.high * a.high);
  return V(part_mask_all)(V(part_lt)(squares, V(part_splat)(bound * bound)));
}

/* Rounding to whole numbers. */

#if defined(f32_part_rint)
TNI_INLINE T V(rint)(T a) {
  return (T){EACH1(V(part_rint), a)};
}

TNI_INLINE T V(floor)(T a) {
  return (T){EACH1(V(part_floor), a)};
}

TNI_INLINE T V(ceil)(T a) {
  return (T){EACH1(V(part_ceil), a)};
}

TNI_INLINE T V(trunc)(T a) {
  return (T){EACH1(V(part_trunc), a)};
}
#else
TNI_INLINE T V(rint)(T a) {
  T whole = V(splat)(WHOLE);
  T size = V(abs)(a);
  T rounded = V(bits_or)(V(sub)(V(add)(size, whole), whole), V(sign_of)(a));
  return V(select)(V(lt)(size, whole), rounded, a);
}

TNI_INLINE T V(floor)(T a) {
  T nearest = V(rint)(a);
  return V(sub)(nearest, V(select)(V(lt)(a, nearest), V(splat)(1), V(splat)(0)));
}

TNI_INLINE T V(ceil)(T a) {
  return V(neg)(V(floor)(V(neg)(a)));
}

TNI_INLINE T V(trunc)(T a) {
  return V(bits_or)(V(floor)(V(abs)(a)), V(sign_of)(a));
}
#endif

/* For hand-written kernels. A `count` is at least 0, and memory past it is not touched. */

TNI_INLINE MASK V(mask_first)(int64_t count) {
  static const ELEMENT positions[32] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                                        11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
                                        22, 23, 24, 25, 26, 27, 28, 29, 30, 31};
  return V(lt)(V(load)(positions), V(splat)((ELEMENT)count));
}

TNI_INLINE T V(load_first)(const ELEMENT *from, int64_t count, ELEMENT fill) {
  MASK first = V(mask_first)(count);
  T a = V(splat)(fill);
  a.low = V(part_load_where)(from, first.low);
  if (count > PART_LANES) a.high = V(part_load_where)(from + PART_LANES, first.high);
  return V(select)(first, a, V(splat)(fill));
}

TNI_INLINE void V(store_first)(ELEMENT *to, T a, int64_t count) {
  MASK first = V(mask_first)(count);
  V(part_store_where)(to, first.low, a.low);
  if (count > PART_LANES) V(part_store_where)(to + PART_LANES, first.high, a.high);
}

/* Adds in pairs, in a fixed order. Each sum joins the end of the queue. */
static inline ELEMENT V(sum_lanes)(T a) {
  enum { TOTAL = 2 * PART_LANES - 2 };
  ELEMENT queue[TOTAL + 1];
  *(V(part_unaligned) *)queue = a.low + a.high;
#pragma GCC unroll 16
  for (int64_t at = 0; at < TOTAL; at += 2)
    queue[PART_LANES + at / 2] = queue[at] + queue[at + 1];
  return queue[TOTAL];
}

/* NaN if any lane is. */
static inline ELEMENT V(max_lanes)(T a) {
  if (V(mask_any)(V(ne)(a, a))) return NAN;
  a.low = V(part_larger)(a.low, a.high);
  ELEMENT largest = a.low[0];
#pragma GCC unroll 16
  for (int lane = 1; lane < PART_LANES; lane++)
    largest = largest > a.low[lane] ? largest : a.low[lane];
  return largest;
}

#undef MASK
#undef PART_LANES
#undef EACH1
#undef EACH2
#undef EACH3
#undef INFIX
#undef ON_BITS
#undef INFIX_BITS
