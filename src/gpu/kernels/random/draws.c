/* Uniform, normal and exponential numbers, trials and integers. A thread shapes one block. */
#include "gpu/kernels/random/draws.h"

#include <inttypes.h>
#include <math.h>

#include "cpu/kernels/random.h"
#include "generated/natives.h"
#include "shape/random.h"
#include "tensor/scalar.h"

void tni_plan_require(tni_plan *plan, const tn_tensor *values, tni_requirement rule,
                      const char *words) {
  tni_array array = tni_array_of(values);
  tni_plan_kernel(plan, "draws.require_of", array.storage ? array.dtype : tni_widest_float(plan));
  tni_plan_input(plan, "values", TNI_AS_REAL, array);
  tni_plan_real(plan, "most", rule == TNI_PROBABILITY ? 1 : INFINITY);
  tni_plan_number(plan, "is_count", TNI_AS_BOOL, tn_value_bool(rule == TNI_COUNT));
  tni_plan_fault(plan);
  tni_plan_for_items(plan, values->numel);
  int64_t at = tni_plan_await_fault(plan);
  if (at < 0) return;
  double value = tni_real_part(tni_plan_await_element(plan, array, at));
  tni_plan_take(plan, tni_fail(TN_ERROR_VALUE, "%s, got %g at element %" PRId64, words, value, at));
}

static void start(tni_plan *plan, const char *kernel, tn_dtype dtype, const tn_tensor *target) {
  tni_plan_open(plan, tni_device_of(target));
  tni_plan_kernel(plan, kernel, dtype);
}

/* Each element of `target` has so many `words`. */
static tn_error *finish(tni_plan *plan, const tn_tensor *target, tni_port_type type, int64_t words,
                        tn_generator *generator) {
  tni_plan_output(plan, "output", type, tni_array_of(target));
  if (plan->error || target->numel == 0) return tni_plan_close(plan);
  tni_plan_blocks(plan, tni_reserve_words(generator, target->numel, words));
  tni_plan_index(plan, "count", target->numel);
  tni_plan_for_items(plan, tni_groups_covering(target->numel, 4 / words));
  return tni_plan_close(plan);
}

static tn_error *draw_reals(const tn_tensor *target, const char *floats, const char *doubles,
                            tni_random_scale scale, tn_generator *generator) {
  bool is_double = target->spec.dtype == TN_FLOAT64;
  tni_plan plan;
  start(&plan, is_double ? doubles : floats, target->spec.dtype, target);
  tni_plan_real(&plan, "offset", scale.offset);
  tni_plan_real(&plan, "scale", scale.scale);
  tni_plan_real(&plan, "most", scale.most);
  return finish(&plan, target, TNI_AS_REAL, is_double ? 2 : 1, generator);
}

tn_error *tni_gpu_uniform(tn_tensor *const *results, double from, double to,
                          tn_generator *generator) {
  tni_random_scale scale = tni_uniform_scale(tni_real_dtype(results[0]->spec.dtype), from, to);
  return draw_reals(results[0], "draws.uniform_floats", "draws.uniform_doubles", scale, generator);
}

tn_error *tni_gpu_normal(tn_tensor *const *results, double mean, double deviation,
                         tn_generator *generator) {
  return draw_reals(results[0], "draws.normal_floats", "draws.normal_doubles",
                    (tni_random_scale){.offset = mean, .scale = deviation}, generator);
}

tn_error *tni_gpu_exponential(tn_tensor *const *results, double mean, tn_generator *generator) {
  return draw_reals(results[0], "draws.exponential_floats", "draws.exponential_doubles",
                    (tni_random_scale){.scale = mean}, generator);
}

tn_error *tni_gpu_bernoulli(tn_tensor *const *results, double probability,
                            tn_generator *generator) {
  tni_plan plan;
  start(&plan, "draws.like_trials", TN_FLOAT32, results[0]);
  tni_plan_number(&plan, "limit", TNI_AS_I64,
                  tn_value_int((int64_t)tni_successful_words(probability)));
  return finish(&plan, results[0], TNI_AS_BOOL, 1, generator);
}

tn_error *tni_gpu_bernoulli_each(tn_tensor *const *results, const tn_tensor *probabilities,
                                 tn_generator *generator) {
  tni_array chances = tni_array_of(probabilities);
  double only = chances.storage ? NAN : tni_real_part(chances.number);
  if (only >= 0 && only <= 1) return tni_gpu_bernoulli(results, only, generator);
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(results[0]));
  tni_plan_require(&plan, probabilities, TNI_PROBABILITY, "probabilities must be from 0 to 1");
  tni_plan_kernel(&plan, "draws.varied_trials", chances.dtype);
  tni_plan_input(&plan, "chances", TNI_AS_REAL,
                 tni_expanded(chances, tni_spec_sizes(&results[0]->spec)));
  return finish(&plan, results[0], TNI_AS_BOOL, 1, generator);
}

tn_error *tni_gpu_integers(tn_tensor *const *results, int64_t low, tn_value high,
                           tn_generator *generator) {
  int64_t last = tni_last_integer(results[0]->spec.dtype, high);
  tni_narrow_to_exact(results[0]->spec.dtype, &low, &last);
  tni_plan plan;
  start(&plan, "draws.integers", TN_INT64, results[0]);
  tni_plan_number(&plan, "low", TNI_AS_I64, tn_value_int(low));
  tni_plan_number(&plan, "span", TNI_AS_I64,
                  tn_value_int((int64_t)((uint64_t)last - (uint64_t)low + 1)));
  return finish(&plan, results[0], TNI_AS_I64, 2, generator);
}

tn_error *tni_gpu_keyed_draws(tn_tensor *const *results, const char *law, double first,
                              double second, tn_value seed, tn_value offset,
                              tn_generator *generator) {
  static const tni_laws laws = {tni_gpu_uniform, tni_gpu_normal, tni_gpu_bernoulli,
                                tni_gpu_permutation};
  return tni_draw_by_key(&laws, results, law, first, second, seed, offset, generator);
}
