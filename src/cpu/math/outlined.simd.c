/* The functions of outlined.h: composed here, taken from SLEEF, or computed lane by lane. */
#include "cpu/math/bessel_tables.h"
#include "cpu/math/f64_tables.h"
#include "cpu/math/normal_tables.h"
#include "cpu/math/series.h"
#include "cpu/math/special.h"
#include "cpu/math/special_tables.h"
#include "cpu/math/vector.h"
#include "cpu/math/widened_tables.h"
#include <sleef.h>

/* SLEEF's names. Only its "finz" and "cinz" variants keep a lane independent of its neighbours.
 * The emulation of AVX-512 calls the AVX2 variant on each half. */
#if defined(TNI_ISA_AVX512) && !defined(TNI_EMULATE_AVX512)
#define SLEEF_BYTES 64
#define SLEEF_f32(name, ulp) Sleef_finz_##name##f16_##ulp##avx512f
#define SLEEF_f64(name, ulp) Sleef_finz_##name##d8_##ulp##avx512f
#elif defined(TNI_ISA_AVX512) || defined(TNI_ISA_AVX2)
#define SLEEF_BYTES 32
#define SLEEF_f32(name, ulp) Sleef_finz_##name##f8_##ulp##avx2
#define SLEEF_f64(name, ulp) Sleef_finz_##name##d4_##ulp##avx2
#elif defined(__aarch64__)
#define SLEEF_BYTES 16
#define SLEEF_f32(name, ulp) Sleef_finz_##name##f4_##ulp##advsimd
#define SLEEF_f64(name, ulp) Sleef_finz_##name##d2_##ulp##advsimd
#else
#define SLEEF_BYTES 16
#define SLEEF_f32(name, ulp) Sleef_cinz_##name##f4_##ulp##sse2
#define SLEEF_f64(name, ulp) Sleef_cinz_##name##d2_##ulp##sse2
#endif

#define SLEEF(name, ulp) TNI_JOIN(SLEEF, T)(name, ulp)
#define EXPORTED_OF(T, name) TNI_OUTLINED(T, name)
#define EXPORTED(name) EXPORTED_OF(T, name)

/* Each of these defines one exported function of one operand. */
#define FROM_VECTOR(name, vector)                                                                  \
  void EXPORTED(name)(ELEMENT lanes[]) {                                                           \
    V(store)(lanes, V(vector)(V(load)(lanes)));                                                    \
  }
#define FROM_SLEEF(name)                                                                           \
  void EXPORTED(name)(ELEMENT lanes[]) {                                                           \
    V(by_sleef)(SLEEF(name, u10), lanes);                                                          \
  }
#define FROM_SCALAR(name)                                                                          \
  void EXPORTED(name)(ELEMENT lanes[]) {                                                           \
    for (int lane = 0; lane < LANES; lane++)                                                       \
      lanes[lane] = (ELEMENT)tni_##name(lanes[lane]);                                              \
  }

#define FROM_SCALAR_OF_TWO(name)                                                                   \
  void EXPORTED(name)(ELEMENT lanes[], const ELEMENT second[]) {                                   \
    V(pairs_by_lane)(tni_##name, lanes, second);                                                   \
  }

/* This one defines it for both types, from an expression in the f64 `x`. */
#define FROM_WIDE(name, expression)                                                                \
  WHOLE_FUNCTION void TNI_OUTLINED(f64, name)(double lanes[]) {                                    \
    f64 x = f64_load(lanes);                                                                       \
    f64_store(lanes, expression);                                                                  \
  }                                                                                                \
  void TNI_OUTLINED(f32, name)(float lanes[]) {                                                    \
    by_widening(TNI_OUTLINED(f64, name), lanes);                                                   \
  }

/* Has one copy, with everything that it calls inline: vectors are slow to pass by value. */
#define WHOLE_FUNCTION __attribute__((noinline, flatten))

_Static_assert(TNI_PART_BYTES > 16 || F64_LANES == 4, "special.c passes the baseline four lanes");

TNI_INLINE void store_widened(double *to, const float *from) {
  f32 x = f32_load(from);
  f64_store(to, f64_widen(x.low));
  f64_store(to + F64_LANES, f64_widen(x.high));
}

TNI_INLINE void store_narrowed(float *to, const double *from) {
  f32_store(to, (f32){f64_narrow(f64_load(from)), f64_narrow(f64_load(from + F64_LANES))});
}

TNI_INLINE void by_widening(void (*function)(double[]), float *lanes) {
  double wide[F32_LANES];
  store_widened(wide, lanes);
  function(wide);
  function(wide + F64_LANES);
  store_narrowed(lanes, wide);
}

TNI_INLINE void pairs_by_widening(void (*function)(double[], const double[]), float *lanes,
                                  const float *second) {
  double wide[F32_LANES], wide_second[F32_LANES];
  store_widened(wide, lanes);
  store_widened(wide_second, second);
  function(wide, wide_second);
  function(wide + F64_LANES, wide_second + F64_LANES);
  store_narrowed(lanes, wide);
}

#define T f64
#include "cpu/math/template.h"

#include "cpu/math/elementary.inc"

FROM_VECTOR(exp, inline_exp)
FROM_VECTOR(exp2, inline_exp2)
FROM_VECTOR(expm1, inline_expm1)
FROM_VECTOR(log, inline_log)
FROM_VECTOR(tanh, inline_tanh)
FROM_VECTOR(erf, inline_erf)
FROM_SCALAR(lgamma)
FROM_SCALAR(digamma)

#include "cpu/math/bessel.inc"
#include "cpu/math/borrowed.inc"
#include "cpu/math/composed.inc"
#include "cpu/math/normal.inc"

FROM_SCALAR_OF_TWO(igamma)
FROM_SCALAR_OF_TWO(igammac)
FROM_SCALAR_OF_TWO(gamma_density)
FROM_SCALAR_OF_TWO(polygamma)
FROM_SCALAR_OF_TWO(zeta)
#undef T

#define T f32
#include "cpu/math/borrowed.inc"
#include "cpu/math/composed.inc"
#include "cpu/math/normal.inc"
#include "cpu/math/stirling.inc"
#include "cpu/math/widened.inc"
#include "cpu/math/zeta.inc"
#undef T
