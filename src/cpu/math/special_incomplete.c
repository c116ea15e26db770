/* The regularised incomplete gamma functions P(a, x) and Q(a, x) = 1 - P(a, x).
 *
 * The smaller of the two is computed, as an exponential times a sum of a bounded number of terms.
 * exp turns the absolute error of its argument into a relative one, so exponents are long double.
 */
#include "cpu/math/series.h"
#include "cpu/math/special.h"
#include "cpu/math/special_tables.h"
#include <math.h>
#include <stdbool.h>

/* From here on, the asymptotic series in 1 / a are exact to double precision. */
enum { LARGE_SHAPE = 12 };

static const double root_two_pi = 2.5066282746310005024;

static double times_exp(long double factor, long double exponent) {
  if (exponent < -750) return 0;
  double rounded = (double)exponent;
  return (double)(exp(rounded) * (factor + factor * (exponent - rounded)));
}

/* x - a - a log(x / a), which is never negative. Near x = a its terms cancel, and the series of
 * log(x / a) = 2 atanh(t) takes that out. */
static long double deviance(double a, double x) {
  static const double odd_reciprocals[] = {1. / 7,  1. / 9,  1. / 11, 1. / 13, 1. / 15, 1. / 17,
                                           1. / 19, 1. / 21, 1. / 23, 1. / 25, 1. / 27, 1. / 29,
                                           1. / 31, 1. / 33, 1. / 35, 1. / 37, 1. / 39, 1. / 41};
  long double gap = (long double)x - a, t = gap / ((long double)x + a), square = t * t;
  if (square > 0.125) return gap - a * logl((long double)x / a);
  long double series = TNI_POLYNOMIAL((double)square, odd_reciprocals);
  series = 1.0L / 3 + square * (1.0L / 5 + square * series);
  return t * (gap - 2.0L * a * square * series);
}

/* 1 / gamma(1 + f) - 1, for 0 <= f <= 1. */
static double reciprocal_gamma_excess(double f) {
  return f * (1 - f) * TNI_POLYNOMIAL(f - 0.5, special_reciprocal_gamma_terms);
}

static double large_poisson_term(double a, long double deviance) {
  double stirling = TNI_POLYNOMIAL(1 / a / a, special_log_gamma_terms) / a;
  return times_exp(1 / (root_two_pi * sqrtl(a)), -deviance - stirling);
}

double tni_poisson_term(double a, double x) {
  if (a >= LARGE_SHAPE) return large_poisson_term(a, deviance(a, x));
  int whole = (int)a;
  long double product = 1;
  for (int k = 0; k < whole; k++)
    product *= a - k;
  return times_exp((1.0L + reciprocal_gamma_excess(a - whole)) / product, a * logl(x) - x);
}

/* P / tni_poisson_term, for x < max(a, 1) if a is small and x < 0.4 a if not: under 50 terms. */
static double lower_series(double a, double x) {
  double sum = 0, lost = 0, term = 1;
  for (int n = 1; term > 0x1p-56; n++) {
    term *= x / (a + n);
    double next = sum + term;
    lost += term - (next - sum);
    sum = next;
  }
  return 1 + (sum + lost);
}

/* Q from Legendre's continued fraction, for x >= max(a, 1) if a is small and x > 2 a if not. It is
 * summed from a depth that is always enough, which is stabler than the forward methods. */
static double upper_fraction(double a, double x, double term) {
  if (term == 0) return 0;
  int depth = 16 + (int)(100 / x);
  double gap = x - a, top = gap + (2 * depth + 1), bottom = 1;
  for (int k = depth; k > 0; k--) {
    double next = (gap + (2 * k - 1)) * top - k * (k - a) * bottom;
    bottom = top;
    top = next;
  }
  return term * (a * (bottom / top));
}

/* Q for a < 1 and x < 1, where it may be far below 1 although P's series is the one to converge:
 * Q = 1 - x^a / gamma(1 + a) (1 + a sum((-x)^n / ((a + n) n!))). */
static double upper_near_zero(double a, double x) {
  enum { TERMS = 19 };
  double rest = 0;
  for (int n = TERMS; n > 1; n--)
    rest = -x / n * (1 / (a + n) + rest);
  long double sum = -x * (1 / (1.0L + a) + rest);
  long double power = expm1(a * log(x)), gamma = reciprocal_gamma_excess(a);
  long double excess = power + gamma + power * gamma;
  return (double)(-excess - (1 + excess) * a * sum);
}

/* The smaller tail by Temme's uniform expansion, for a large a and a deviance of at most a / 3. The
 * recurrence for its coefficients is that of Gil, Segura and Temme ("Efficient and accurate
 * algorithms for the computation and inversion of the incomplete gamma function ratios", 2012). */
static double uniform_tail(double a, long double deviance, bool is_upper) {
  enum { TERMS = sizeof special_temme_terms / sizeof(double) };
  double side = is_upper ? 1 : -1, depth = (double)sqrtl(deviance), inverse = 1 / a;
  double eta = side * depth * sqrt(2 * inverse), sum = 0, next = 0, after_next = 0;
  for (int m = TERMS - 1; m > 0; m--) {
    double coefficient = special_temme_terms[m] + (m + 1) * inverse * after_next;
    sum = sum * eta + coefficient;
    after_next = next;
    next = coefficient;
  }
  double correction = sum / ((1 + after_next * inverse) * root_two_pi * sqrt(a));
  return times_exp(0.5L * tni_erfcx(depth) + side * correction, -deviance);
}

static double incomplete_gamma(double a, double x, bool wants_upper) {
  if (!(a >= 0 && x >= 0) || (a == x && (a == 0 || isinf(a)))) return NAN;
  if (a == 0 || isinf(x)) return !wants_upper;
  if (x == 0 || isinf(a)) return wants_upper;
  if (wants_upper && a < 1 && x < 1) return upper_near_zero(a, x);

  bool is_upper = x >= a && x >= 1;
  long double excess = a >= LARGE_SHAPE ? deviance(a, x) : INFINITY;
  double tail;
  if (excess <= a / 3) {
    tail = uniform_tail(a, excess, is_upper);
  } else {
    double term = a >= LARGE_SHAPE ? large_poisson_term(a, excess) : tni_poisson_term(a, x);
    tail = is_upper ? upper_fraction(a, x, term) : fmin(term * lower_series(a, x), 1);
  }
  return is_upper == wants_upper ? tail : 1 - tail;
}

double tni_igamma(double a, double x) {
  return incomplete_gamma(a, x, false);
}

double tni_igammac(double a, double x) {
  return incomplete_gamma(a, x, true);
}

double tni_gamma_density(double a, double x) {
  if (!(a >= 0 && x >= 0) || (a == x && (a == 0 || isinf(a)))) return NAN;
  if (a == 0 || isinf(a) || isinf(x)) return 0;
  if (x == 0) return a < 1 ? INFINITY : a == 1;
  /* Dividing by a tiny x could bring back a term that has underflowed. */
  if (a >= 1 && a <= 0x1p53) return tni_poisson_term(a - 1, x);
  return (double)((long double)tni_poisson_term(a, x) * a / x);
}
