/* Drawing categories by their weights, from the fractions that the CPU uses. With replacement, the
 * weights become integers, whose sums are exact, and each draw descends a tree of those sums.
 * Without, it is the CPU's race, whose leaders a sort finds. */
#include <inttypes.h>

#include "generated/natives.h"
#include "gpu/kernels/random/draws.h"
#include "gpu/kernels/sorting.h"
#include "tensor/scalar.h"

/* How many neighbours in a row one thread takes. */
enum { FAN = 64 };

typedef struct choice {
  tni_plan plan;
  int64_t rows, categories, samples;
  tni_array weights, peaks;
  tni_array chosen, left; /* for each draw: its node, and how far into that its target is */
  tn_generator *generator;
} choice;

/* One element for each run of FAN in a row of `level`. */
static tni_array level_above(choice *job, const char *kernel, tni_array level) {
  tni_plan *plan = &job->plan;
  int64_t length = tni_row_length(&level), runs = tni_groups_covering(length, FAN);
  tn_dtype dtype = tni_port_dtype(TNI_AS_VALUE, level.dtype);
  tni_array above = tni_plan_rows(plan, dtype, job->rows, runs);
  tni_plan_kernel(plan, kernel, dtype);
  tni_plan_constant(plan, "FAN", FAN);
  tni_plan_input(plan, "level", TNI_AS_VALUE, level);
  tni_plan_output(plan, "above", TNI_AS_VALUE, above);
  tni_plan_index(plan, "length", length);
  tni_plan_divisor(plan, "runs", runs);
  tni_plan_for_items(plan, job->rows * runs);
  return above;
}

/* Starts a kernel with an item for each weight. */
static void plan_by_weight(choice *job, const char *kernel) {
  tni_plan_kernel(&job->plan, kernel, job->weights.dtype);
  tni_plan_input(&job->plan, "weights", TNI_AS_REAL, job->weights);
  tni_plan_input(&job->plan, "peaks", TNI_AS_REAL, job->peaks);
  tni_plan_divisor(&job->plan, "categories", job->categories);
}

static bool check_weights(choice *job) {
  tni_plan *plan = &job->plan;
  plan_by_weight(job, "multinomial.check_weight");
  tni_plan_fault(plan);
  tni_plan_for_items(plan, job->rows * job->categories);
  int64_t at = tni_plan_await_fault(plan);
  if (at < 0) return !plan->error;
  double weight = tni_real_part(tni_plan_await_element(plan, job->weights, at));
  int64_t row = at / job->categories;
  if (weight == 0)
    return tni_plan_take(plan,
                         tni_fail(TN_ERROR_VALUE, "row %" PRId64 " has no positive weight", row));
  return tni_plan_take(plan, tni_fail(TN_ERROR_VALUE,
                                      "weights must be finite and at least 0, got %g at position "
                                      "%" PRId64 " of row %" PRId64,
                                      weight, at % job->categories, row));
}

/* Leaves each draw at a node of `level`. */
static void descend_to(choice *job, tni_array level) {
  tni_plan *plan = &job->plan;
  int64_t length = tni_row_length(&level), draws = job->rows * job->samples;
  if (length > 1) descend_to(job, level_above(job, "multinomial.sum_run", level));
  tni_plan_kernel(plan, length > 1 ? "multinomial.descend" : "multinomial.aim", TN_INT64);
  if (length == 1) tni_plan_blocks(plan, tni_generator_reserve(job->generator, (uint64_t)draws));
  tni_plan_constant(plan, "FAN", FAN);
  tni_plan_input(plan, "level", TNI_AS_I64, level);
  tni_plan_updated(plan, "chosen", TNI_AS_INDEX, job->chosen);
  tni_plan_updated(plan, "left", TNI_AS_I64, job->left);
  tni_plan_index(plan, "length", length);
  tni_plan_divisor(plan, "samples", job->samples);
  tni_plan_for_items(plan, draws);
}

static void draw_with_replacement(choice *job) {
  tni_plan *plan = &job->plan;
  tni_array shares = tni_plan_rows(plan, TN_INT64, job->rows, job->categories);
  job->left = tni_plan_rows(plan, TN_INT64, job->rows, job->samples);
  plan_by_weight(job, "multinomial.share_out");
  /* The largest share is below 2^(bits + 1), so that a row's sum is below 2^63. */
  tni_plan_index(plan, "bits", __builtin_clzll((uint64_t)job->categories) - 2);
  tni_plan_output(plan, "shares", TNI_AS_I64, shares);
  tni_plan_for_items(plan, job->rows * job->categories);
  descend_to(job, shares);
}

static void race(choice *job) {
  tni_plan *plan = &job->plan;
  int64_t count = job->rows * job->categories;
  tni_array keys = tni_plan_rows(plan, job->peaks.dtype, job->rows, job->categories);
  plan_by_weight(job, "multinomial.draw_key");
  tni_plan_blocks(plan, tni_generator_reserve(job->generator, (uint64_t)count));
  tni_plan_output(plan, "keys", TNI_AS_REAL, keys);
  tni_plan_for_items(plan, count);
  tni_plan_sort(plan, keys, true, NULL, job->chosen);
}

tn_error *tni_gpu_multinomial(tn_tensor *const *results, const tn_tensor *input, int64_t samples,
                              bool replacement, tn_generator *generator) {
  if (results[0]->numel == 0) return NULL;
  choice job = {.rows = results[0]->numel / samples,
                .categories = input->spec.sizes[input->spec.rank - 1],
                .samples = samples,
                .weights = tni_array_of(input),
                .chosen = tni_array_of(results[0]),
                .generator = generator};
  if (job.categories == 0) return tni_fail(TN_ERROR_VALUE, "row 0 has no positive weight");
  tni_plan_open(&job.plan, tni_device_of(results[0]));
  job.peaks = job.weights;
  do
    job.peaks = level_above(&job, "multinomial.peak_of_run", job.peaks);
  while (tni_row_length(&job.peaks) > 1);
  if (check_weights(&job)) (replacement || samples == 1 ? draw_with_replacement : race)(&job);
  return tni_plan_close(&job.plan);
}
