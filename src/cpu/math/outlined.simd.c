/* The functions of outlined.h: composed here, taken from SLEEF, or computed lane by lane. */
#include "cpu/math/f64_tables.h"
#include "cpu/math/special.h"
#include "cpu/math/vector.h"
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
    V(by_lane)(tni_##name, lanes);                                                                 \
  }

#define T f64
#include "cpu/math/template.h"

#include "cpu/math/elementary.inc"

FROM_VECTOR(exp, inline_exp)
FROM_VECTOR(log, inline_log)
FROM_VECTOR(tanh, inline_tanh)
FROM_VECTOR(erf, inline_erf)
FROM_VECTOR(ndtr, inline_ndtr)

#include "cpu/math/borrowed.inc"
#include "cpu/math/composed.inc"
#undef T

#define T f32
#include "cpu/math/borrowed.inc"
#include "cpu/math/composed.inc"
#undef T
