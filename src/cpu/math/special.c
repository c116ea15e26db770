/* The small members of special.h, and the modified Bessel functions. */
#include "cpu/math/special.h"
#include "cpu/math/series.h"
#include "cpu/math/special_tables.h"
#include <math.h>

double tni_sinpi(double x) {
  double r = x - 2 * rint(x / 2);
  if (r == rint(r)) return copysign(0, x);
  if (fabs(r) > 0.5) r = copysign(1, r) - r;
  return sin(TNI_PI * r);
}

double tni_scalb(double x, double n) {
  if (!isfinite(n)) return x * exp2(n);
  return scalbn(x, (int)fmin(fmax(n, -4096), 4096));
}

/* y * exp(a), in two steps because exp(a) overflows before the product does. */
static double unscale(double y, double a) {
  double root = exp(a / 2);
  return isinf(root) ? copysign(root, y) : y * root * root;
}

static double i0_near(double x) {
  return TNI_POLYNOMIAL(x * x, special_i0_near_terms);
}

static double i1_near(double x) {
  return x * TNI_POLYNOMIAL(x * x, special_i1_near_terms);
}

double tni_i0e(double x) {
  double a = fabs(x);
  if (a <= 8) return i0_near(x) * exp(-a);
  return TNI_POLYNOMIAL(16 / a - 1, special_i0_far_terms) / sqrt(a);
}

double tni_i1e(double x) {
  double a = fabs(x);
  if (a <= 8) return i1_near(x) * exp(-a);
  return copysign(TNI_POLYNOMIAL(16 / a - 1, special_i1_far_terms) / sqrt(a), x);
}

double tni_i0(double x) {
  return fabs(x) <= 8 ? i0_near(x) : unscale(tni_i0e(x), fabs(x));
}

double tni_i1(double x) {
  return fabs(x) <= 8 ? i1_near(x) : unscale(tni_i1e(x), fabs(x));
}
