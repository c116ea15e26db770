/* The logarithm of the gamma function, its derivatives, and Hurwitz's zeta function. */
#ifndef _DEFAULT_SOURCE
#define _DEFAULT_SOURCE /* for lgamma_r */
#endif

#include "cpu/math/series.h"
#include "cpu/math/special.h"
#include "cpu/math/special_tables.h"
#include <math.h>
#include <stdbool.h>

static bool is_whole(double x) {
  return x == floor(x);
}

static bool is_odd(double whole) {
  return !is_whole(whole / 2);
}

double tni_lgamma(double x) {
  int sign;
  return lgamma_r(x, &sign);
}

/* digamma(1 + t) for 0 <= t <= 1, with relative accuracy at its zero. */
static double digamma_near_root(double t) {
  double distance = t - (special_digamma_root_terms[0] - 1) - special_digamma_root_terms[1];
  return distance * TNI_POLYNOMIAL(t - 0.5, special_digamma_terms);
}

static double digamma_of_positive(double x) {
  if (x < 1) return digamma_near_root(x) - 1 / x;
  if (x < 10) {
    double sum = 0;
    for (int steps = (int)x - 1; steps > 0; steps--)
      sum += 1 / --x;
    return sum + digamma_near_root(x - 1);
  }
  /* Stirling's series, whose terms are B(2k) / (2k x^2k). */
  double inverse_square = 1 / (x * x);
  return log(x) - 0.5 / x - inverse_square * TNI_POLYNOMIAL(inverse_square, special_stirling_terms);
}

double tni_digamma(double x) {
  if (x == 0) return -1 / x;
  if (!(x < 0)) return digamma_of_positive(x);
  if (is_whole(x)) return NAN;
  double r = x - rint(x);
  double cotangent = tni_sinpi(0.5 - fabs(r)) / tni_sinpi(r);
  return digamma_of_positive(1 - x) - TNI_PI * cotangent;
}

/* q^s zeta(s, q), the sum of (1 + k / q)^-s, for s > 1 and q > 0.
 *
 * Terms are added until they vanish, or until q + k is large enough for the formula of Euler and
 * Maclaurin. While q + k < s, each is below 1/e of the last, so there are fewer than 60. */
static double scaled_zeta(double s, double q) {
  double sum = 0, term = 1;
  bool multiply = s <= 12 && is_whole(s);
  int k = 0;
  while (q + k < s + 8) {
    sum += term;
    k++;
    term = multiply ? __builtin_powi(q / (q + k), (int)s) : exp(-s * log1p(k / q));
    if (term * (1 + (q + k) / (s - 1)) < 0x1p-56 * sum) return sum;
  }
  double start = q + k, inverse = 1 / start, corrections = 0.5;
  double factor = s * inverse; /* s (s + 1) ... (s + 2j) / start^(2j + 1) */
  for (int j = 0; j < (int)(sizeof special_maclaurin_terms / sizeof(double)); j++) {
    corrections += special_maclaurin_terms[j] * factor;
    factor *= (s + 2 * j + 1) * inverse * ((s + 2 * j + 2) * inverse);
  }
  return sum + term * (start / (s - 1) + corrections);
}

/* (s - 1)! for a whole s. */
static double factorial_below(double s) {
  if (s > 20) return tgamma(s);
  double product = 1;
  for (int k = 2; k < s; k++)
    product *= k;
  return product;
}

/* zeta(s, q) for s > 1 and q > 0, times (s - 1)! if asked. Where a factor is out of range, they
 * meet as logarithms, in long double for its extra digits. */
static double zeta_of_positive(double s, double q, bool with_factorial) {
  if (isinf(q)) return 0;
  double power = pow(q, -s);
  if (isinf(s)) return power;
  double factorial = with_factorial ? factorial_below(s) : 1;
  double scaled = scaled_zeta(s, q);
  if (isnormal(power) && isfinite(factorial * scaled)) return factorial * scaled * power;
  if (isinf(scaled)) return pow(q, 1 - s) / (s - 1);
  int sign;
  long double log_factorial = with_factorial ? lgammal_r(s, &sign) : 0;
  return (double)(expl(log_factorial - s * logl(q)) * scaled);
}

/* For a negative q, the terms left of zero mirror a stretch of another zeta sum. */
static double hurwitz(double s, double q, bool with_factorial) {
  if (q > 0) return zeta_of_positive(s, q, with_factorial);
  if (is_whole(q)) return INFINITY;
  if (!is_whole(s)) return NAN;
  double to_right = q - floor(q), to_left = ceil(q) - q;
  double beyond = zeta_of_positive(s, 1 - q, with_factorial);
  if (is_odd(s) && to_left == to_right) return beyond;
  double right = zeta_of_positive(s, to_right, with_factorial);
  double left = zeta_of_positive(s, to_left, with_factorial);
  if (isinf(left) || isinf(right)) return is_odd(s) && to_left < to_right ? -INFINITY : INFINITY;
  return is_odd(s) ? right - left + beyond : right + left - beyond;
}

double tni_zeta(double s, double q) {
  if (s == 1) return INFINITY;
  if (!(s > 1) || isnan(q)) return NAN;
  return hurwitz(s, q, false);
}

double tni_polygamma(double order, double x) {
  if (!(order >= 0) || isinf(order) || !is_whole(order) || isnan(x)) return NAN;
  if (order == 0) return tni_digamma(x);
  if (order == 1 && x == -INFINITY) return NAN; /* as in PyTorch, where the others see a pole */
  double size = hurwitz(order + 1, x, true);
  return is_odd(order) ? size : -size;
}
