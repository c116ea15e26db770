/* The error function's relatives and the normal distribution, over libm's erf and erfc. */
#include "cpu/math/series.h"
#include "cpu/math/special.h"
#include <math.h>

static const double root_pi = 1.7724538509055160273;
static const double root_two = 1.4142135623730950488;
static const double root_half = 0.70710678118654752440;
static const double root_half_rest = -4.8336466567264565e-17; /* what the double above leaves */

/* exp(x^2) for |x| < 27. exp would magnify the rounding of the square, so that is put back. */
static double exp_square(double x) {
  double square = x * x;
  return exp(square) * (1 + fma(x, x, -square));
}

double tni_erfcx(double x) {
  if (x <= -27) return INFINITY;
  if (x < 26) return exp_square(x) * erfc(x);
  /* The asymptotic series, whose terms are (2k - 1)!! / (-2 x^2)^k. */
  static const double double_factorials[] = {1, 1, 3, 15, 105, 945, 10395, 135135};
  return TNI_POLYNOMIAL(-0.5 / x / x, double_factorials) / root_pi / x;
}

double tni_ndtr(double x) {
  double t = -x * root_half;
  double value = 0.5 * erfc(t);
  if (!(t > 1 && t < 28)) return value;
  /* Here log(erfc) has a slope near -2t, which magnifies the rounding of t. */
  double rest = fma(-x, root_half, -t) - x * root_half_rest;
  return value * (1 - 2 * t * rest);
}

double tni_log_ndtr(double x) {
  if (x < -1) return log(0.5 * tni_erfcx(-x * root_half)) - 0.5 * x * x;
  return log1p(-tni_ndtr(-x));
}

/* The x with erf(x) = y, for |y| <= 1/2. A step of Halley's method cubes the error of the series.
 */
static double invert_erf(double y) {
  static const double series[] = {1, 1. / 3, 7. / 30, 127. / 630, 4369. / 22680, 34807. / 178200};
  double z = y * (root_pi / 2);
  if (fabs(y) < 1e-9) return z;
  double x = z * TNI_POLYNOMIAL(z * z, series);
  double step = (erf(x) - y) * (root_pi / 2) * exp(x * x);
  return x - step / (1 + x * step);
}

/* The x with erfc(x) = q, for q <= 1/2, by Halley's method on log(erfc), which is nearly a parabola
 * and does not underflow. The first guess solves erfc(x) = exp(-x^2) / (sqrt(pi) x) roughly, with a
 * constant that suits q = 1/2. */
static double invert_erfc(double q) {
  if (q == 0) return INFINITY;
  double depth = -log(q);
  double x = sqrt(depth - 0.5 * log(TNI_PI * depth + 0.35));
  for (int round = 0; round < 2; round++) {
    double scaled = tni_erfcx(x);
    double slope = 2 / (root_pi * scaled);
    double step = (log(scaled) + (depth - x * x)) / slope;
    x += step / (1 + step * (slope / 2 - x));
  }
  return x;
}

double tni_erfinv(double y) {
  if (!(fabs(y) <= 1)) return NAN;
  return fabs(y) <= 0.5 ? invert_erf(y) : copysign(invert_erfc(1 - fabs(y)), y);
}

double tni_ndtri(double p) {
  if (!(p >= 0 && p <= 1)) return NAN;
  if (p < 0.25) return -root_two * invert_erfc(2 * p);
  return root_two * tni_erfinv(2 * p - 1);
}
