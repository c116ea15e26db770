/* How fast a gamma variable x moves with its shape a, at a fixed quantile: minus the derivative of
 * the distribution function P(a, x) in a, over the density. The usual series and continued fraction
 * are differentiated term by term, and the exponential before them cancels with the density's. */
#include <math.h>

#include "cpu/kernels/staging.h"
#include "cpu/math/series.h"
#include "cpu/math/special.h"
#include "cpu/threads.h"
#include "generated/natives.h"

enum {
  LARGE_SHAPE = 256, /* the series takes about 10 sqrt(a) terms */
  DEPTH = 48,        /* of the continued fraction, which is enough wherever it is used */
  SLOPE_COST = 300
};

/* P = x^a exp(-x) / gamma(a + 1) * sum(x^n / ((a + 1) ... (a + n))). Its sum of reciprocals also
 * leads from digamma(a + 1) to digamma(z), for a z where the asymptotic series is exact. */
static double slope_by_series(double a, double x) {
  static const double asymptotic[] = {1. / 12, -1. / 120, 1. / 252, -1. / 240, 1. / 132};
  double term = 1, harmonic = 0, sum = 1, weighted = 0, z = a + 1;
  for (int n = 2; term > 0x1p-56 * sum || z < 16; z = a + n++) {
    double reciprocal = 1 / z;
    term *= x * reciprocal;
    harmonic += reciprocal;
    sum += term;
    weighted += term * harmonic;
  }
  double square = 1 / (z * z);
  double digamma = log(z) - 0.5 / z - square * TNI_POLYNOMIAL(square, asymptotic) - harmonic;
  return x / a * (weighted - (log(x) - digamma) * sum);
}

/* 1 - P = x^a exp(-x) / gamma(a) / d(1), where d(k) = x - a + 2k - 1 - k (k - a) / d(k + 1). */
static double slope_by_fraction(double a, double x) {
  double d = x - a + (2 * DEPTH + 1), derivative = -1;
  for (int k = DEPTH; k > 0; k--) {
    double ratio = k / d;
    derivative = ratio * (1 + (k - a) * derivative / d) - 1;
    d = x - a + (2 * k - 1) - ratio * (k - a);
  }
  return x / d * (log(x) - tni_digamma(a) - derivative / d);
}

/* The logarithm of the nearer tail is so smooth in a that a central difference has ten digits. */
static double slope_by_difference(double a, double x) {
  double step = 1e-5 * sqrt(a), above = a + step, below = a - step;
  double (*tail)(double, double) = x < a ? tni_igamma : tni_igammac;
  double higher = tail(above, x), lower = tail(below, x);
  double change = sqrt(higher) * sqrt(lower) * log(higher / lower) / (above - below);
  return (x < a ? -change : change) / tni_gamma_density(a, x);
}

static double slope_at(double a, double x) {
  /* For a huge shape, the variable is nearly a + z sqrt(a) + (z^2 - 1) / 3. */
  if (a > 1e9) return 0.5 + 0.5 * x / a;
  if (!(a > 0)) return 0;
  /* Far into the upper tail, the two parts of the series would cancel. */
  double slope = a > LARGE_SHAPE           ? slope_by_difference(a, x)
                 : x < a + 2 * sqrt(a) + 4 ? slope_by_series(a, x)
                                           : slope_by_fraction(a, x);
  return isnan(slope) ? 0 : slope;
}

typedef struct variables {
  const double *shapes, *values;
  double *slopes;
} variables;

static void find_slopes(void *context, int64_t begin, int64_t end) {
  const variables *job = context;
  for (int64_t i = begin; i < end; i++)
    job->slopes[i] = slope_at(job->shapes[i], job->values[i]);
}

tn_error *tni_cpu_gamma_quantile_slope(tn_tensor *const *results, const tn_tensor *shapes,
                                       const tn_tensor *values) {
  tni_stage stage = {0};
  variables job = {.slopes = (double *)tni_data(results[0])};
  job.shapes = tni_stage_input(&stage, shapes, TN_FLOAT64);
  job.values = tni_stage_input(&stage, values, TN_FLOAT64);
  if (!stage.error) tni_parallel_for(shapes->numel, SLOPE_COST, find_slopes, &job);
  return tni_stage_finish(&stage);
}
