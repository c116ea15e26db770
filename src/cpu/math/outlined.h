/* The vector functions that are too long or too rare to inline. Each is a call that works in place
 * on the lanes of one value, which costs less than passing a pair of registers by value. */
#ifndef TENON_CPU_MATH_OUTLINED_H
#define TENON_CPU_MATH_OUTLINED_H

#define TNI_OUTLINED(T, name) TNI_PER_ISA(tni_##T##_##name)

#define UNARY_OF(T, element, name)                                                                 \
  void TNI_OUTLINED(T, name)(element lanes[]);                                                     \
  TNI_INLINE T T##_##name(T a) {                                                                   \
    element lanes[sizeof(T) / sizeof(element)];                                                    \
    T##_store(lanes, a);                                                                           \
    TNI_OUTLINED(T, name)(lanes);                                                                  \
    return T##_load(lanes);                                                                        \
  }

#define BINARY_OF(T, element, name)                                                                \
  void TNI_OUTLINED(T, name)(element lanes[], const element second[]);                             \
  TNI_INLINE T T##_##name(T a, T b) {                                                              \
    element lanes[sizeof(T) / sizeof(element)], second[sizeof(T) / sizeof(element)];               \
    T##_store(lanes, a);                                                                           \
    T##_store(second, b);                                                                          \
    TNI_OUTLINED(T, name)(lanes, second);                                                          \
    return T##_load(lanes);                                                                        \
  }

#define UNARY(name) UNARY_OF(f32, float, name) UNARY_OF(f64, double, name)
#define BINARY(name) BINARY_OF(f32, float, name) BINARY_OF(f64, double, name)

/* For f32, these are inline. */
UNARY_OF(f64, double, exp)
UNARY_OF(f64, double, exp2)
UNARY_OF(f64, double, expm1)
UNARY_OF(f64, double, log)
UNARY_OF(f64, double, log1p)
UNARY_OF(f64, double, tanh)
UNARY_OF(f64, double, erf)
UNARY_OF(f64, double, sin)
UNARY_OF(f64, double, cos)

/* For the arguments that the inline ones leave. */
UNARY_OF(f32, float, any_sin)
UNARY_OF(f32, float, any_cos)

UNARY(log2)
UNARY(log10)
UNARY(tan)
UNARY(asin)
UNARY(acos)
UNARY(atan)
UNARY(sinh)
UNARY(cosh)
UNARY(asinh)
UNARY(acosh)
UNARY(atanh)
UNARY(sinpi)
UNARY(erfc)
UNARY(erfcx)
UNARY(erfinv)
UNARY(ndtr)
UNARY(ndtri)
UNARY(log_ndtr)
UNARY(lgamma)
UNARY(digamma)
UNARY(j0)
UNARY(j1)
UNARY(y0)
UNARY(y1)
UNARY(k0)
UNARY(k0e)
UNARY(k1)
UNARY(k1e)
UNARY(i0)
UNARY(i0e)
UNARY(i1)
UNARY(i1e)

BINARY(pow)
BINARY(fmod)
BINARY(nextafter)
BINARY(scalb)
BINARY(hypot)
BINARY(atan2)
BINARY(polygamma)
BINARY(zeta)
BINARY(igamma)
BINARY(igammac)
BINARY(gamma_density)

#undef UNARY_OF
#undef BINARY_OF
#undef UNARY
#undef BINARY

#endif
