/* The complex functions that libm lacks, or that differ from PyTorch's there. */
#include "cpu/math/scalar.h"
#include <complex.h>

static const double ln_two = 0.69314718055994530942;
static const double ln_ten = 2.30258509299404568402;

/* Smith's method: dividing through by the divisor's larger part avoids early overflow. */
c128 tni_complex_div(c128 a, c128 b) {
  double x = creal(a), y = cimag(a), u = creal(b), v = cimag(b);
  if (u == 0 && v == 0) return c128_unscale(a, 0);
  if (fabs(u) >= fabs(v)) {
    double ratio = v / u;
    return c128_unscale(c128_complex(x + y * ratio, y - x * ratio), u + v * ratio);
  }
  double ratio = u / v;
  return c128_unscale(c128_complex(x * ratio + y, y * ratio - x), v + u * ratio);
}

c128 tni_complex_pow(c128 base, c128 exponent) {
  return exponent == 0 ? 1 : cpow(base, exponent);
}

/* The size comes from the real exp2, so that whole powers are exact. */
c128 tni_complex_exp2(c128 z) {
  double size = exp2(creal(z)), angle = cimag(z) * ln_two;
  if (!isnormal(size) || !isfinite(angle)) return cexp(c128_scale(z, ln_two));
  return c128_complex(size * cos(angle), size * sin(angle));
}

/* exp(x) cos(y) - 1 = expm1(x) cos(y) - 2 sin(y / 2)^2, which does not cancel near zero. */
c128 tni_complex_expm1(c128 z) {
  double x = creal(z), y = cimag(z);
  if (!(fabs(x) < 1) || !isfinite(y)) return cexp(z) - 1;
  double half_sine = sin(y / 2);
  return c128_complex(expm1(x) * cos(y) - 2 * half_sine * half_sine, exp(x) * sin(y));
}

c128 tni_complex_log2(c128 z) {
  return c128_unscale(clog(z), ln_two);
}

c128 tni_complex_log10(c128 z) {
  return c128_unscale(clog(z), ln_ten);
}

/* Near zero, |1 + z|^2 - 1 is formed without the 1. */
c128 tni_complex_log1p(c128 z) {
  double x = creal(z), y = cimag(z);
  if (!(fabs(x) < 0.5 && fabs(y) < 0.5)) return clog(c128_complex(1 + x, y));
  return c128_complex(0.5 * log1p(fma(x, x, fma(y, y, 2 * x))), atan2(y, 1 + x));
}
