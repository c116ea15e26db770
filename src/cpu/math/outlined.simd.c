/* The functions of outlined.h that come from SLEEF, or from a scalar function lane by lane. */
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

#define V(name) TNI_JOIN(T, name)
#define EXPORTED_OF(T, name) TNI_OUTLINED(T, name)
#define EXPORTED(name) EXPORTED_OF(T, name)
#define SLEEF(name, ulp) TNI_JOIN(SLEEF, T)(name, ulp)

/* These define one exported function each, with the helpers of outlined.inc. */
#define FROM_SLEEF(name)                                                                           \
  void EXPORTED(name)(ELEMENT lanes[]) {                                                           \
    V(by_sleef)(SLEEF(name, u10), lanes);                                                          \
  }
#define FROM_SLEEF_BELOW(name, limit)                                                              \
  void EXPORTED(name)(ELEMENT lanes[]) {                                                           \
    V(by_sleef_below)(SLEEF(name, u10), limit, name, lanes);                                       \
  }
#define FROM_SCALAR(name, scalar)                                                                  \
  void EXPORTED(name)(ELEMENT lanes[]) {                                                           \
    V(by_lane)(scalar, lanes);                                                                     \
  }

#define T f32
#define ELEMENT float
#define LANES F32_LANES
#define LIMIT(name) FLT_##name
#include "cpu/math/outlined.inc"

/* The rest are in outlined_f32.simd.c. */
FROM_SCALAR(erfinv, tni_erfinv)

#undef T
#undef ELEMENT
#undef LANES
#undef LIMIT

#define T f64
#define ELEMENT double
#define LANES F64_LANES
#define LIMIT(name) DBL_##name
#include "cpu/math/outlined.inc"

FROM_SLEEF(exp2)
FROM_SLEEF(log)
FROM_SLEEF(log2)
FROM_SLEEF(log10)
FROM_SLEEF(tanh)
FROM_SLEEF_BELOW(exp, 709)
FROM_SLEEF_BELOW(expm1, 709)
FROM_SLEEF_BELOW(log1p, 1e300)
FROM_SCALAR(erf, erf)
FROM_SCALAR(erfinv, tni_erfinv)
FROM_SCALAR(ndtr, tni_ndtr)
