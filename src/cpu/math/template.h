/* The names in which the *.inc files of the vector types are written. They follow T, which is f32
 * or f64. Including this while T is defined gives the names; otherwise it takes them back. */
#if defined(T)

#define V(name) TNI_JOIN(T, name)
#define PICK_f32(for_f32, for_f64) for_f32
#define PICK_f64(for_f32, for_f64) for_f64
#define PICK(for_f32, for_f64) TNI_JOIN(PICK, T)(for_f32, for_f64)

#define ELEMENT PICK(float, double)
#define UNSIGNED PICK(uint32_t, uint64_t)
#define LANES PICK(F32_LANES, F64_LANES)

#define DIGITS PICK(23, 52) /* bits of the fraction */
#define BIAS PICK(127, 1023)
#define WHOLE PICK(0x1p23f, 0x1p52) /* from here on, every number is whole */

/* Adding this to a small number rounds it to a whole n, and leaves n + 2 BIAS in the low bits of
 * the sum, which is called a `counter`. */
#define COUNTER_ZERO (1.5f * WHOLE + 2 * BIAS)

/* log(2) as a sum, whose first term is short enough that its product with an exponent is exact. */
#define LN2_HIGH PICK(0x1.62e4p-1f, 0x1.62e42fefa38p-1)
#define LN2_LOW PICK(0x1.7f7d1cp-20f, 0x1.ef35793c7673p-45)
#define LOG2_E 1.44269504088896340736
#define ROOT_HALF 0.70710678118654752440

#define POLYNOMIAL(x, name)                                                                        \
  V(polynomial)(x, V(name##_terms), sizeof V(name##_terms) / sizeof(ELEMENT))

#else

#undef V
#undef PICK_f32
#undef PICK_f64
#undef PICK
#undef ELEMENT
#undef UNSIGNED
#undef LANES
#undef DIGITS
#undef BIAS
#undef WHOLE
#undef COUNTER_ZERO
#undef LN2_HIGH
#undef LN2_LOW
#undef LOG2_E
#undef ROOT_HALF
#undef POLYNOMIAL

#endif
