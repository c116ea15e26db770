/* Poisson, binomial and gamma variables, in the widest type that the device has. */
#include "generated/natives.h"
#include "gpu/kernels/random/draws.h"

static tn_error *sample(tni_plan *plan, const tn_tensor *result, tn_generator *generator) {
  tni_plan_output(plan, "output", TNI_AS_REAL, tni_array_of(result));
  if (!plan->error)
    tni_plan_blocks(plan, tni_generator_reserve(generator, (uint64_t)result->numel));
  tni_plan_for_items(plan, result->numel);
  return tni_plan_close(plan);
}

tn_error *tni_gpu_poisson(tn_tensor *const *results, const tn_tensor *rates,
                          tn_generator *generator) {
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(results[0]));
  tni_plan_require(&plan, rates, TNI_NOT_NEGATIVE, "a rate must be at least 0");
  tni_plan_kernel(&plan, "rejection.poisson", tni_widest_float(&plan));
  tni_plan_input(&plan, "rates", TNI_AS_REAL, tni_array_of(rates));
  return sample(&plan, results[0], generator);
}

tn_error *tni_gpu_binomial(tn_tensor *const *results, const tn_tensor *counts,
                           const tn_tensor *probabilities, tn_generator *generator) {
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(results[0]));
  tni_plan_require(&plan, counts, TNI_COUNT, "count must be whole and at least 0");
  tni_plan_require(&plan, probabilities, TNI_PROBABILITY, "prob must be from 0 to 1");
  tni_plan_kernel(&plan, "rejection.binomial", tni_widest_float(&plan));
  tni_plan_input(&plan, "counts", TNI_AS_REAL, tni_array_of(counts));
  tni_plan_input(&plan, "chances", TNI_AS_REAL, tni_array_of(probabilities));
  return sample(&plan, results[0], generator);
}

tn_error *tni_gpu_gamma(tn_tensor *const *results, const tn_tensor *shapes, double least,
                        tn_generator *generator) {
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(results[0]));
  tni_plan_require(&plan, shapes, TNI_NOT_NEGATIVE, "a shape must be at least 0");
  tni_plan_kernel(&plan, "rejection.standard_gamma", tni_widest_float(&plan));
  tni_plan_input(&plan, "shapes", TNI_AS_REAL, tni_array_of(shapes));
  tni_plan_real(&plan, "least", least);
  return sample(&plan, results[0], generator);
}

tn_error *tni_gpu_gamma_quantile_slope(tn_tensor *const *results, const tn_tensor *shapes,
                                       const tn_tensor *values) {
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(results[0]));
  tni_plan_kernel(&plan, "gamma_slopes.find_slope", TN_FLOAT64);
  tni_plan_input(&plan, "shapes", TNI_AS_REAL, tni_array_of(shapes));
  tni_plan_input(&plan, "values", TNI_AS_REAL, tni_array_of(values));
  tni_plan_output(&plan, "slopes", TNI_AS_REAL, tni_array_of(results[0]));
  tni_plan_for_items(&plan, results[0]->numel);
  return tni_plan_close(&plan);
}
