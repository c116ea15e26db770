/* The COMPLEX primitives on c128, for scalar.h. This leaves out <complex.h>, whose macros `I` and
 * `complex` would reach every kernel. */
#ifndef TENON_CPU_MATH_COMPLEX_NUMBER_H
#define TENON_CPU_MATH_COMPLEX_NUMBER_H

static inline r64 c128_real(c128 a) {
  return __real__ a;
}

static inline r64 c128_imag(c128 a) {
  return __imag__ a;
}

static inline c128 c128_complex(r64 real, r64 imag) {
  return __builtin_complex(real, imag);
}

static inline c128 c128_conj(c128 a) {
  return c128_complex(c128_real(a), -c128_imag(a));
}

static inline c128 c128_add(c128 a, c128 b) {
  return a + b;
}

static inline c128 c128_sub(c128 a, c128 b) {
  return a - b;
}

static inline c128 c128_neg(c128 a) {
  return -a;
}

static inline c128 c128_scale(c128 a, r64 factor) {
  return c128_complex(c128_real(a) * factor, c128_imag(a) * factor);
}

static inline c128 c128_unscale(c128 a, r64 divisor) {
  return c128_complex(c128_real(a) / divisor, c128_imag(a) / divisor);
}

/* GCC 12 fuses the products of a complex multiplication when it vectorises one, even under
 * -ffp-contract=off, so a loop's body and tail would round differently. This hides them from it. */
static inline r64 tni_unfused_product(r64 a, r64 b) {
  r64 product = a * b;
#if defined(__FMA__) || defined(__AVX512F__)
  __asm__("" : "+x"(product));
#endif
  return product;
}

/* The plain formula, as in PyTorch: C's operator would also recover infinities from NaN. */
static inline c128 c128_mul(c128 a, c128 b) {
  r64 x = c128_real(a), y = c128_imag(a), u = c128_real(b), v = c128_imag(b);
  return c128_complex(tni_unfused_product(x, u) - tni_unfused_product(y, v),
                      tni_unfused_product(x, v) + tni_unfused_product(y, u));
}

/* One of Newton's steps undoes most of the rounding. `gain` is exact. */
static inline r64 c128_abs(c128 a) {
  r64 x = __builtin_fabs(c128_real(a)), y = __builtin_fabs(c128_imag(a)), sum = x * x + y * y;
  if (!(sum > 0x1p-900 && sum < 0x1p900)) return sum == 0 && a == 0 ? 0 : __builtin_cabs(a);
  r64 larger = x > y ? x : y, smaller = x < y ? x : y;
  r64 root = __builtin_sqrt(sum), gain = root - larger;
  return root + (smaller * smaller - 2 * gain * larger - gain * gain) / (2 * root);
}

/* As f32_load_as and f32_store_as, for arrays that hold complex64 and float32. */

static inline c128 c128_load_as(const c128 *from, int64_t at, int64_t stored) {
  return stored ? ((const float _Complex *)from)[at] : from[at];
}

static inline void c128_store_as(c128 *to, int64_t at, c128 a, int64_t stored) {
  if (stored)
    ((float _Complex *)to)[at] = (float _Complex)a;
  else
    to[at] = a;
}

static inline void r64_store_as(r64 *to, int64_t at, r64 a, int64_t stored) {
  if (stored)
    ((float *)to)[at] = (float)a;
  else
    to[at] = a;
}

c128 tni_complex_div(c128 a, c128 b);
c128 tni_complex_pow(c128 base, c128 exponent);
c128 tni_complex_exp2(c128 z);
c128 tni_complex_expm1(c128 z);
c128 tni_complex_log2(c128 z);
c128 tni_complex_log10(c128 z);
c128 tni_complex_log1p(c128 z);

#define c128_div tni_complex_div
#define c128_pow tni_complex_pow
#define c128_exp2 tni_complex_exp2
#define c128_expm1 tni_complex_expm1
#define c128_log2 tni_complex_log2
#define c128_log10 tni_complex_log10
#define c128_log1p tni_complex_log1p

#define c128_sqrt __builtin_csqrt
#define c128_exp __builtin_cexp
#define c128_log __builtin_clog
#define c128_sin __builtin_csin
#define c128_cos __builtin_ccos
#define c128_tan __builtin_ctan
#define c128_asin __builtin_casin
#define c128_acos __builtin_cacos
#define c128_atan __builtin_catan
#define c128_sinh __builtin_csinh
#define c128_cosh __builtin_ccosh
#define c128_tanh __builtin_ctanh
#define c128_asinh __builtin_casinh
#define c128_acosh __builtin_cacosh
#define c128_atanh __builtin_catanh

#endif
