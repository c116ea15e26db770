/* The kernels that filter rows of logits and draw from them. Threads share whole rows. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "cpu/kernels/fractions.h"
#include "cpu/kernels/sampling/field.h"
#include "cpu/kernels/sorting/rows.h"
#include "cpu/threads.h"
#include "generated/natives.h"

enum { LOGIT_COST = 8 }; /* in the units of cpu/threads.h */

typedef struct sampling {
  const tni_sampling_loops *loops;
  tni_sequence first; /* row */
  int64_t rows;
  const double *floors; /* or NULL */
  double *peaks;
  double temperature, top_p;
  tni_random_blocks blocks;
  void *results;
} sampling;

static void find_peaks(void *context, int64_t begin, int64_t end) {
  const sampling *job = context;
  for (int64_t row = begin; row < end; row++)
    job->peaks[row] =
        job->loops->peak(tni_nth_sequence(&job->first, row).elements, job->first.length);
}

static tn_error *check_rows(sampling *job) {
  tni_parallel_for(job->rows, job->first.length, find_peaks, job);
  for (int64_t row = 0; row < job->rows; row++) {
    double peak = job->peaks[row];
    if (!isfinite(peak))
      return tni_fail(TN_ERROR_VALUE, "row %" PRId64 " of logits holds %s", row,
                      isnan(peak) ? "NaN"
                      : peak > 0  ? "+inf"
                                  : "nothing but -inf, so no token can be chosen");
  }
  return NULL;
}

static sampling prepare(tni_stage *stage, tn_tensor *result, const tn_tensor *logits,
                        const tn_tensor *floors, double temperature, double top_p) {
  tn_dtype dtype = tni_working_float(logits->spec.dtype);
  int64_t length = logits->spec.sizes[logits->spec.rank - 1];
  sampling job = {.loops = dtype == TN_FLOAT64 ? TNI_FOR_ISA(tni_sampling_loops_f64)
                                               : TNI_FOR_ISA(tni_sampling_loops_f32),
                  .rows = logits->numel / length,
                  .temperature = temperature,
                  .top_p = top_p,
                  .results = tni_data(result)};
  job.first = (tni_sequence){tni_stage_input(stage, logits, dtype), length, dtype, true};
  job.floors = tni_stage_input(stage, floors, TN_FLOAT64);
  job.peaks = tni_stage_scratch(stage, job.rows, TN_FLOAT64);
  if (!stage->error) stage->error = check_rows(&job);
  return job;
}

static tn_error *finish(tni_stage *stage, sampling *job, tni_scratch_task *task) {
  int64_t length = job->first.length;
  return tni_finish_rows(stage, !stage->error &&
                                    tni_each_with_scratch(job->rows, LOGIT_COST * length,
                                                          TNI_FIELD_WORDS * length, task, job));
}

/* The field has weights unless the temperature is 0. It is empty only if the logits are in shared
 * memory, and have changed since their peak was found. */
static tni_field filter_row(const sampling *job, int64_t row, uint64_t *scratch) {
  bool greedy = job->temperature == 0;
  double floor = greedy ? job->peaks[row] : job->floors ? job->floors[row] : -INFINITY;
  tni_field field = tni_field_from(job->loops, tni_nth_sequence(&job->first, row), floor, scratch);
  if (greedy && field.count) field.count = 1;
  if (greedy || !field.count) return field;
  tni_weigh_field(&field, job->peaks[row], job->temperature);
  if (job->top_p < 1) tni_keep_nucleus(&field, job->top_p);
  return field;
}

static bool flag_dropped(void *context, int64_t row, uint64_t *scratch) {
  const sampling *job = context;
  tni_field field = filter_row(job, row, scratch);
  uint8_t *dropped = (uint8_t *)job->results + row * job->first.length;
  memset(dropped, !field.is_whole, (size_t)job->first.length);
  for (int64_t place = 0; !field.is_whole && place < field.count; place++)
    dropped[field.positions[place]] = false;
  return true;
}

tn_error *tni_cpu_dropped_tokens(tn_tensor *const *results, const tn_tensor *logits,
                                 const tn_tensor *floors, double temperature, double top_p) {
  if (logits->numel == 0) return NULL;
  tni_stage stage = {0};
  sampling job = prepare(&stage, results[0], logits, floors, temperature, top_p);
  return finish(&stage, &job, flag_dropped);
}

static bool draw_token(void *context, int64_t row, uint64_t *scratch) {
  const sampling *job = context;
  tni_field field = filter_row(job, row, scratch);
  int64_t *token = (int64_t *)job->results + row;
  *token = field.count ? tni_token_in(&field, 0) : 0;
  if (field.count <= 1) return true;
  tni_fractions supply = {.blocks = job->blocks};
  tni_fractions_start(&supply, row);
  *token = tni_token_at_fraction(&field, tni_next_fraction(&supply));
  return true;
}

tn_error *tni_cpu_drawn_tokens(tn_tensor *const *results, const tn_tensor *logits,
                               const tn_tensor *floors, double temperature, double top_p,
                               tn_generator *generator) {
  if (logits->numel == 0) return NULL;
  tni_stage stage = {0};
  sampling job = prepare(&stage, results[0], logits, floors, temperature, top_p);
  if (!stage.error && temperature > 0)
    job.blocks = tni_generator_reserve(generator, (uint64_t)job.rows);
  return finish(&stage, &job, draw_token);
}
