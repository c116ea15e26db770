/* Poisson, binomial and gamma variables, each in a constant expected time for any parameters. */
#include <inttypes.h>
#include <math.h>

#include "cpu/kernels/fractions.h"
#include "cpu/kernels/staging.h"
#include "cpu/math/series.h"
#include "cpu/math/special.h"
#include "cpu/threads.h"
#include "generated/natives.h"

/* A count whose mean is less than this is found by walking up its distribution function. */
enum { SMALL_MEAN = 10 };

/* About what one draw costs, in the units of cpu/threads.h. */
enum { DRAW_COST = 300 };

/* Draws one variable from its one or two parameters. */
typedef double sampler(tni_fractions *supply, double first, double second);

/* What a parameter must be. */
typedef struct requirement {
  bool (*holds)(double value);
  const char *words;
} requirement;

typedef struct sampling {
  sampler *draw;
  const double *parameters[2];
  double *results;
  double least;
  tni_random_blocks blocks;
} sampling;

static void sample_range(void *context, int64_t begin, int64_t end) {
  const sampling *job = context;
  tni_fractions supply = {.blocks = job->blocks};
  for (int64_t i = begin; i < end; i++) {
    tni_fractions_start(&supply, i);
    double value = job->draw(&supply, job->parameters[0][i], job->parameters[1][i]);
    job->results[i] = value < job->least ? job->least : value;
  }
}

static const double *read_parameter(tni_stage *stage, const tn_tensor *tensor, requirement rule) {
  const double *values = tni_stage_input(stage, tensor, TN_FLOAT64);
  for (int64_t i = 0; i < tensor->numel && !stage->error; i++)
    if (!rule.holds(values[i]))
      stage->error =
          tni_fail(TN_ERROR_VALUE, "%s, got %g at element %" PRId64, rule.words, values[i], i);
  return values;
}

static tn_error *sample(tni_stage *stage, sampling job, tn_tensor *result,
                        tn_generator *generator) {
  job.results = tni_stage_result(stage, result, TN_FLOAT64);
  if (!stage->error) {
    job.blocks = tni_generator_reserve(generator, (uint64_t)result->numel);
    tni_parallel_for(result->numel, DRAW_COST, sample_range, &job);
  }
  return tni_stage_finish(stage);
}

/* The count at which the distribution function passes a random fraction, where the chance of k is
 * that of k - 1 times `growth / k - decay`. If rounding leaves the sum short, it starts again. */
static double walk_up(tni_fractions *supply, double chance_of_zero, double growth, double decay,
                      double most) {
  for (;;) {
    double left = tni_next_fraction(supply), chance = chance_of_zero;
    for (int k = 0; k <= most && chance > 0x1p-70; k++) {
      if (left <= chance) return k;
      left -= chance;
      chance *= growth / (k + 1) - decay;
    }
  }
}

/* The methods for larger means are Hormann's transformed rejection, with his constants: "The
 * transformed rejection method for generating Poisson random variables" and "The generation of
 * binomial random variates", both of 1993. They share the form of their hat. */
typedef struct hat {
  double a, b, centre;
  double sure; /* the heights that are under the distribution, away from the hat's ends */
} hat;

typedef struct proposal {
  double count, height; /* the height is to be scaled, and compared with the count's chance */
  bool is_sure;
} proposal;

static proposal propose(tni_fractions *supply, const hat *hat) {
  double u = tni_next_fraction(supply) - 0.5, v = tni_next_fraction(supply);
  double margin = 0.5 - fabs(u), spread = hat->a / margin;
  /* The whole part of the centre is added last, lest a large one round the rest up. */
  double whole = floor(hat->centre);
  return (proposal){whole + floor((2 * spread + hat->b) * u + (hat->centre - whole)),
                    v / (spread / margin + hat->b), margin >= 0.07 && v <= hat->sure};
}

/* For the usual counts, Stirling's formula has eight digits, and is the faster. */
static double poisson_chance(double count, double rate) {
  if (count < 8 || count > 0x1p24) return tni_poisson_term(count, rate);
  double inverse = 1 / count, square = inverse * inverse;
  double rest = inverse * (1.0 / 12 - square * (1.0 / 360 - square / 1260));
  return exp(count * log(rate * inverse) + (count - rate) - rest) * sqrt(inverse / (2 * TNI_PI));
}

static double draw_poisson(tni_fractions *supply, double rate, double unused) {
  (void)unused;
  if (rate < SMALL_MEAN) return walk_up(supply, exp(-rate), rate, 0, INFINITY);
  /* From here on, a deviation is far less than the gap to the next number. */
  if (rate > 0x1p120) return rate;
  double b = 0.931 + 2.53 * sqrt(rate);
  hat hat = {-0.059 + 0.02483 * b, b, rate + 0.43, 0.9277 - 3.6224 / (b - 2)};
  for (;;) {
    proposal next = propose(supply, &hat);
    if (next.is_sure) return next.count;
    double height = next.height * (1.1239 + 1.1328 / (b - 3.4));
    if (next.count >= 0 && height <= poisson_chance(next.count, rate)) return next.count;
  }
}

/* The chance of k successes, times a factor that does not depend on k: that of two Poisson counts,
 * of successes and of failures. Where the failures are too many to count exactly, theirs is normal.
 */
static double binomial_weight(double k, double trials, double mean) {
  double failures = trials - mean;
  double other = trials < 0x1p53 ? poisson_chance(trials - k, failures)
                                 : exp(-0.5 * (k - mean) * ((k - mean) / failures));
  return poisson_chance(k, mean) * other;
}

/* For p <= 1/2. */
static double draw_rare_successes(tni_fractions *supply, double trials, double p) {
  double mean = trials * p, odds = p / (1 - p);
  if (mean < SMALL_MEAN)
    return walk_up(supply, exp(trials * log1p(-p)), (trials + 1) * odds, odds, trials);
  if (mean > 0x1p120) return mean;
  double deviation = sqrt(mean * (1 - p)), b = 1.15 + 2.53 * deviation, peak = 0;
  hat hat = {-0.0873 + 0.0248 * b + 0.01 * p, b, mean + 0.5, 0.92 - 4.2 / b};
  for (;;) {
    proposal next = propose(supply, &hat);
    if (next.count < 0 || next.count > trials) continue;
    if (next.is_sure) return next.count;
    if (peak == 0) peak = binomial_weight(floor(mean + p), trials, mean);
    double height = next.height * (2.83 + 5.1 / b) * deviation * peak;
    if (height <= binomial_weight(next.count, trials, mean)) return next.count;
  }
}

static double draw_binomial(tni_fractions *supply, double trials, double p) {
  if (p <= 0.5) return draw_rare_successes(supply, trials, p);
  return trials - draw_rare_successes(supply, trials, 1 - p);
}

/* Marsaglia and Tsang's method ("A simple method for generating gamma variables", 2000). */
static double draw_gamma(tni_fractions *supply, double shape, double unused) {
  (void)unused;
  if (isinf(shape)) return shape;
  double d = shape + (shape < 1) - 1.0 / 3, c = 1 / (3 * sqrt(d));
  for (;;) {
    double radius = sqrt(-2 * log(tni_next_fraction(supply)));
    double normal = radius * cos(TNI_PI * tni_next_fraction(supply)), square = normal * normal;
    double t = c * normal, excess = t * (3 + t * (3 + t)), u = tni_next_fraction(supply);
    if (t <= -1) continue;
    /* For a tiny t the terms of the test cancel, and its Taylor series has them cancelled. */
    if (u >= 1 - 0.0331 * square * square &&
        log(u) >=
            (fabs(t) < 1e-4 ? -square * t * t / 12 : square / 2 + d * (3 * log1p(t) - excess)))
      continue;
    double value = d * (1 + t) * (1 + t) * (1 + t);
    return shape < 1 ? value * pow(tni_next_fraction(supply), 1 / shape) : value;
  }
}

static bool is_not_negative(double value) {
  return value >= 0;
}

static bool is_count(double value) {
  return value >= 0 && isfinite(value) && value == floor(value);
}

static bool is_probability(double value) {
  return value >= 0 && value <= 1;
}

tn_error *tni_cpu_poisson(tn_tensor *const *results, const tn_tensor *rates,
                          tn_generator *generator) {
  tni_stage stage = {0};
  const double *values =
      read_parameter(&stage, rates, (requirement){is_not_negative, "a rate must be at least 0"});
  sampling job = {.draw = draw_poisson, .parameters = {values, values}};
  return sample(&stage, job, results[0], generator);
}

tn_error *tni_cpu_binomial(tn_tensor *const *results, const tn_tensor *counts,
                           const tn_tensor *probabilities, tn_generator *generator) {
  tni_stage stage = {0};
  sampling job = {.draw = draw_binomial};
  job.parameters[0] =
      read_parameter(&stage, counts, (requirement){is_count, "count must be whole and at least 0"});
  job.parameters[1] = read_parameter(&stage, probabilities,
                                     (requirement){is_probability, "prob must be from 0 to 1"});
  return sample(&stage, job, results[0], generator);
}

tn_error *tni_cpu_gamma(tn_tensor *const *results, const tn_tensor *shapes, double least,
                        tn_generator *generator) {
  tni_stage stage = {0};
  const double *values =
      read_parameter(&stage, shapes, (requirement){is_not_negative, "a shape must be at least 0"});
  sampling job = {.draw = draw_gamma, .parameters = {values, values}, .least = least};
  return sample(&stage, job, results[0], generator);
}
