/* The REAL primitives on r64, for scalar.h. */
#ifndef TENON_CPU_MATH_REAL_H
#define TENON_CPU_MATH_REAL_H

#include "cpu/math/special.h"
#include <math.h>

static inline r64 r64_add(r64 a, r64 b) {
  return a + b;
}

static inline r64 r64_sub(r64 a, r64 b) {
  return a - b;
}

static inline r64 r64_mul(r64 a, r64 b) {
  return a * b;
}

static inline r64 r64_div(r64 a, r64 b) {
  return a / b;
}

static inline r64 r64_maximum(r64 a, r64 b) {
  return isnan(a) ? a : a > b ? a : b;
}

static inline r64 r64_minimum(r64 a, r64 b) {
  return isnan(a) ? a : a < b ? a : b;
}

static inline r64 r64_larger(r64 a, r64 b) {
  return a > b ? a : b;
}

static inline r64 r64_smaller(r64 a, r64 b) {
  return a < b ? a : b;
}

static inline r64 r64_neg(r64 a) {
  return -a;
}

static inline bool r64_lt(r64 a, r64 b) {
  return a < b;
}

static inline bool r64_le(r64 a, r64 b) {
  return a <= b;
}

static inline bool r64_signbit(r64 a) {
  return signbit(a) != 0;
}

static inline r64 r64_fma(r64 a, r64 b, r64 c) {
#if defined(__FMA__) || defined(__AVX512F__) || defined(__aarch64__)
  return fma(a, b, c);
#else
  return a * b + c;
#endif
}

#define r64_abs fabs
#define r64_pow pow
#define r64_floor floor
#define r64_ceil ceil
#define r64_trunc trunc
#define r64_rint rint
#define r64_copysign copysign
#define r64_fmod fmod
#define r64_nextafter nextafter
#define r64_hypot hypot
#define r64_atan2 atan2
#define r64_sqrt sqrt
#define r64_exp exp
#define r64_exp2 exp2
#define r64_expm1 expm1
#define r64_log log
#define r64_log2 log2
#define r64_log10 log10
#define r64_log1p log1p
#define r64_sin sin
#define r64_cos cos
#define r64_tan tan
#define r64_asin asin
#define r64_acos acos
#define r64_atan atan
#define r64_sinh sinh
#define r64_cosh cosh
#define r64_tanh tanh
#define r64_asinh asinh
#define r64_acosh acosh
#define r64_atanh atanh
#define r64_erf erf
#define r64_erfc erfc

#define r64_scalb tni_scalb
#define r64_sinpi tni_sinpi
#define r64_erfcx tni_erfcx
#define r64_erfinv tni_erfinv
#define r64_ndtr tni_ndtr
#define r64_quick_ndtr tni_ndtr
#define r64_ndtri tni_ndtri
#define r64_log_ndtr tni_log_ndtr
#define r64_lgamma tni_lgamma
#define r64_digamma tni_digamma
#define r64_polygamma tni_polygamma
#define r64_zeta tni_zeta
#define r64_igamma tni_igamma
#define r64_igammac tni_igammac
#define r64_gamma_density tni_gamma_density
#define r64_j0 tni_j0
#define r64_j1 tni_j1
#define r64_y0 tni_y0
#define r64_y1 tni_y1
#define r64_k0 tni_k0
#define r64_k0e tni_k0e
#define r64_k1 tni_k1
#define r64_k1e tni_k1e
#define r64_i0 tni_i0
#define r64_i0e tni_i0e
#define r64_i1 tni_i1
#define r64_i1e tni_i1e

#endif
