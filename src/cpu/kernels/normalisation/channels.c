#include "cpu/kernels/normalisation/channels.h"

#include <string.h>

#include "cpu/copy.h"
#include "cpu/kernels/normalisation/rows.h"
#include "cpu/kernels/wide_sums.h"
#include "generated/natives.h"

/* Planes of fewer positions are too short to pay for a row each. */
enum { SHORT_PLANE = 64 };

void tni_add_set_sums(const tni_channel_job *job, int64_t set, tni_norm_terms *terms) {
  int64_t first = set * job->group, channel = first % job->channels;
  for (int64_t member = 0; member < job->group; member++) {
    double weight = job->weight ? job->weight[channel + member] : 1;
    terms->average += weight * job->sums[first + member].plain;
    terms->slope += weight * job->sums[first + member].weighted;
  }
  double count = (double)((job->pooled ? job->samples : job->group) * job->positions);
  terms->average /= count;
  terms->slope /= count;
}

/* `mean` is [channels] if the samples are pooled, and else [samples, groups]. */
static tni_channel_job start_job(const tn_tensor *input, const tn_tensor *upstream,
                                 tn_tensor *result, const tn_tensor *mean, const tn_tensor *weight,
                                 bool given, double eps) {
  tni_channel_job job = {.arrays = tni_norm_arrays_of(input, upstream, result),
                         .samples = input->spec.sizes[0],
                         .channels = input->spec.sizes[1],
                         .pooled = mean->spec.rank == 1,
                         .given = given,
                         .channels_last = !result->contiguous,
                         .eps = eps};
  job.positions = input->numel / job.samples / job.channels;
  job.cells = (job.pooled ? 1 : job.samples) * job.channels;
  job.group = job.cells / mean->numel;
  job.weight = tni_stage_input(&job.arrays.stage, weight, TN_FLOAT64);
  return job;
}

static bool has_short_planes(const tni_channel_job *job) {
  return job->positions < SHORT_PLANE && job->positions < job->samples;
}

static void run(tni_channel_job *job) {
  if (job->arrays.stage.error) return;
  if (job->channels_last || (job->pooled && has_short_planes(job)))
    tni_normalise_columns(job);
  else
    tni_normalise_planes(job);
}

/* Whether each set had better be one row, with its parameters repeated for each position. */
static bool goes_by_rows(const tni_channel_job *job) {
  return !job->pooled && !job->given && !job->channels_last && has_short_planes(job);
}

/* Writes a parameter for each position of each channel into `room`, unless there are none. */
static const void *repeated(const tni_channel_job *job, const double *parameters, char *room) {
  if (!parameters) return NULL;
  for (int64_t channel = 0, at = 0; channel < job->channels; channel++)
    for (int64_t position = 0; position < job->positions; position++, at++)
      if (job->arrays.dtype == TN_FLOAT64)
        ((double *)room)[at] = parameters[channel];
      else
        ((float *)room)[at] = (float)parameters[channel];
  return room;
}

/* `gradients` are those of the weight and the bias, or NULL going forward. */
static tn_error *finish_by_rows(tni_channel_job *job, tn_tensor *const *gradients) {
  tni_stage *stage = &job->arrays.stage;
  tn_dtype working = tni_working_float(job->arrays.dtype);
  int64_t columns = job->channels * job->positions;
  char *room = tni_stage_scratch(stage, 2 * columns, working);
  if (stage->error) return tni_stage_finish(stage);
  tni_normalise_rows(&(tni_row_job){
      &job->arrays, job->samples, job->channels / job->group, job->group * job->positions,
      .centred = true, .eps = job->eps, .weight = repeated(job, job->weight, room),
      .bias = repeated(job, job->bias, room + columns * tni_element_bytes(working)),
      .mean = job->mean, .variance = job->variance,
      .weight_gradient = gradients ? (double *)tni_data(gradients[0]) : NULL,
      .bias_gradient = gradients ? (double *)tni_data(gradients[1]) : NULL,
      .repeat = job->positions});
  return tni_stage_finish(stage);
}

tn_error *tni_cpu_channel_norm(tn_tensor *const *results, const tn_tensor *input,
                               const tn_tensor *weight, const tn_tensor *bias,
                               const tn_tensor *given_mean, const tn_tensor *given_variance,
                               bool given, double eps) {
  TNI_TRY(tni_check_wide_sums(results[1]));
  if (given) {
    tni_copy_elements(results[1], given_mean);
    tni_copy_elements(results[2], given_variance);
  } else if (input->numel == 0) {
    tni_fill_elements(results[1], tn_value_float(NAN));
    tni_fill_elements(results[2], tn_value_float(NAN));
  }
  if (input->numel == 0) return NULL;
  tni_channel_job job = start_job(input, NULL, results[0], results[1], weight, given, eps);
  job.bias = tni_stage_input(&job.arrays.stage, bias, TN_FLOAT64);
  job.mean = (double *)tni_data(results[1]);
  job.variance = (double *)tni_data(results[2]);
  if (goes_by_rows(&job)) return finish_by_rows(&job, NULL);
  run(&job);
  return tni_stage_finish(&job.arrays.stage);
}

tn_error *tni_cpu_channel_norm_backward(tn_tensor *const *results, const tn_tensor *upstream,
                                        const tn_tensor *input, const tn_tensor *weight,
                                        const tn_tensor *mean, const tn_tensor *variance,
                                        bool given, double eps) {
  TNI_TRY(tni_check_wide_sums(results[1]));
  tni_fill_elements(results[1], tn_value_int(0));
  tni_fill_elements(results[2], tn_value_int(0));
  if (input->numel == 0) return NULL;
  tni_channel_job job = start_job(input, upstream, results[0], mean, weight, given, eps);
  tni_stage *stage = &job.arrays.stage;
  job.mean = (double *)tni_stage_input(stage, mean, TN_FLOAT64);
  job.variance = (double *)tni_stage_input(stage, variance, TN_FLOAT64);
  if (goes_by_rows(&job)) return finish_by_rows(&job, results + 1);
  job.sums = tni_stage_scratch(stage, 2 * job.cells, TN_FLOAT64);
  if (!stage->error) memset(job.sums, 0, (size_t)job.cells * sizeof *job.sums);
  run(&job);

  double *weight_gradient = (double *)tni_data(results[1]);
  double *bias_gradient = (double *)tni_data(results[2]);
  for (int64_t first = 0; !stage->error && first < job.cells; first += job.channels)
    for (int64_t channel = 0; channel < job.channels; channel++) {
      weight_gradient[channel] += job.sums[first + channel].weighted;
      bias_gradient[channel] += job.sums[first + channel].plain;
    }
  return tni_stage_finish(stage);
}
