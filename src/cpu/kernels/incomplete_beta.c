/* The regularised incomplete beta function, by its continued fraction, in double precision. */
#include <math.h>

#include "cpu/kernels/staging.h"
#include "cpu/math/series.h"
#include "cpu/math/special.h"
#include "cpu/threads.h"
#include "generated/natives.h"

enum {
  /* Near the mean, the steps grow about as the cube root of the shapes. */
  MOST_STEPS = 100000,
  BETA_COST = 400
};

#define LOG_ROOT_TWO_PI 0.91893853320467274178

/* What Stirling's formula leaves out of lgamma(z). */
static double stirling_rest(double z) {
  static const double terms[] = {1. / 12,    -1. / 360, 1. / 1260,
                                 -1. / 1680, 1. / 1188, -691. / 360360};
  if (z >= 12) return TNI_POLYNOMIAL(1 / (z * z), terms) / z;
  return tni_lgamma(z) - ((z - 0.5) * log(z) - z + LOG_ROOT_TWO_PI);
}

/* shape * log(share * total / shape) - excess, where excess = share * total - shape. */
static double deviance(double shape, double share, double total, double excess) {
  double ratio = excess / shape, near = ratio / (2 + ratio);
  if (!(fabs(ratio) < 0.25)) {
    double whole = share * total / shape;
    return shape * (isnormal(whole) ? log(whole) : log(share) + log(total) - log(shape)) - excess;
  }
  /* log1p(ratio) is 2 atanh(near), whose first term cancels most of the excess. */
  double sum = 0;
  for (int odd = 21; odd >= 3; odd -= 2)
    sum = (sum + 1.0 / odd) * near * near;
  return near * (2 * shape * sum - excess);
}

/* x^a y^b / B(a, b), where y = 1 - x and excess = x (a + b) - a. Stirling's formula lets the large
 * terms cancel before they are computed. */
static double leading_factor(double a, double b, double x, double y, double excess) {
  double total = a + b;
  double exponent = deviance(a, x, total, excess) + deviance(b, y, total, -excess) +
                    (stirling_rest(total) - stirling_rest(a) - stirling_rest(b));
  return sqrt(fmin(a, b)) * sqrt(fmax(a, b) / total) * exp(exponent - LOG_ROOT_TWO_PI);
}

static double away_from_zero(double value) {
  return fabs(value) < 0x1p-1000 ? 0x1p-1000 : value;
}

/* By Lentz's method. It converges quickly while x is below (a + 1) / (a + b + 2). */
static double lower_tail(double a, double b, double x, double y, double excess) {
  double c = 1, d = 1 / away_from_zero((1 - excess) / (a + 1)), fraction = d;
  for (int step = 2; step < MOST_STEPS; step++) {
    int m = step / 2;
    double share = step % 2 ? -(a + m) / (a + step - 1) * ((a + b + m) / (a + step))
                            : m / (a + step - 1) * ((b - m) / (a + step));
    d = 1 / away_from_zero(1 + share * x * d);
    c = away_from_zero(1 + share * x / c);
    fraction *= c * d;
    if (step % 2 && fabs(c * d - 1) <= 0x1p-51)
      return fmin(1, leading_factor(a, b, x, y, excess) / a * fraction);
  }
  return NAN;
}

static double incomplete_beta(double a, double b, double x) {
  if (!(a > 0 && b > 0 && x >= 0 && x <= 1)) return NAN;
  if (x == 0 || x == 1) return x;
  if (!isfinite(a + b)) return isfinite(a) == isfinite(b) ? NAN : isfinite(a);
  /* The rounding of 1 - x would be magnified by the shapes. */
  double y = 1 - x, product = x * b;
  double excess = (fma(-a, y, product) + fma(x, b, -product)) - a * ((1 - y) - x);
  return excess < 1 - 2 * x ? lower_tail(a, b, x, y, excess) : 1 - lower_tail(b, a, y, x, -excess);
}

typedef struct job {
  const double *a, *b, *x;
  double *results;
} job;

static void compute(void *context, int64_t begin, int64_t end) {
  const job *job = context;
  for (int64_t i = begin; i < end; i++)
    job->results[i] = incomplete_beta(job->a[i], job->b[i], job->x[i]);
}

tn_error *tni_cpu_incomplete_beta(tn_tensor *const *results, const tn_tensor *a, const tn_tensor *b,
                                  const tn_tensor *x) {
  tni_stage stage = {0};
  job job = {.results = tni_stage_result(&stage, results[0], TN_FLOAT64)};
  job.a = tni_stage_input(&stage, a, TN_FLOAT64);
  job.b = tni_stage_input(&stage, b, TN_FLOAT64);
  job.x = tni_stage_input(&stage, x, TN_FLOAT64);
  if (!stage.error) tni_parallel_for(results[0]->numel, BETA_COST, compute, &job);
  return tni_stage_finish(&stage);
}
