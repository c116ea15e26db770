/* The loss of log-probabilities against class indices, and its gradient. A sample of class t loses
 *
 *   -(1 - smoothing) * weight[t] * input[t] - smoothing / classes * sum(weight * input).
 *
 * Arrays are float32 or float64, and arithmetic is in double precision. */
#include "cpu/kernels/class_loss.h"

#include <string.h>

#include "cpu/kernels/classes.h"
#include "generated/natives.h"

/* Checks every target, and adds up the weights of those that count. */
static tn_error *weigh_targets(const tni_class_loss *job, int64_t samples, double *total) {
  double sum = 0;
  int64_t counted = 0;
  for (int64_t sample = 0; sample < samples; sample++) {
    int64_t label = job->targets[sample];
    if (label == job->ignore_index) continue;
    if ((uint64_t)label >= (uint64_t)job->lines.length)
      return tni_no_such_class(label, job->lines.length);
    counted++;
    if (job->weights) sum += tni_class_weight(job, label);
  }
  *total = job->weights ? sum : (double)counted;
  return NULL;
}

tni_class_loss tni_prepare_class_loss(tni_stage *stage, const tn_tensor *scores,
                                      const tn_tensor *target, const tn_tensor *weight,
                                      int64_t ignore_index, const char *reduction,
                                      double smoothing) {
  tni_class_loss job = {.dtype = tni_working_float(scores->spec.dtype),
                        .ignore_index = ignore_index,
                        .smoothing = smoothing,
                        .reduced = strcmp(reduction, "none") != 0};
  if (target->numel) job.lines = tni_lines_along(&scores->spec, scores->spec.rank > 1);
  job.targets = tni_stage_input(stage, target, TN_INT64);
  job.weights = tni_stage_input(stage, weight, job.dtype);
  if (!stage->error) stage->error = weigh_targets(&job, target->numel, &job.divisor);
  if (strcmp(reduction, "mean") != 0) job.divisor = 1;
  return job;
}

/* sum(weight * input) over the line at `start`, in four chains that do not wait for each other. */
static double weighted_sum(const tni_class_loss *job, int64_t start) {
  double sums[4] = {0};
  int64_t label = 0, step = job->lines.inner;
  for (; label + 4 <= job->lines.length; label += 4)
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
      sums[i] += tni_class_weight(job, label + i) *
                 tni_loss_read(job, job->from, start + (label + i) * step);
  for (; label < job->lines.length; label++)
    sums[0] += tni_class_weight(job, label) * tni_loss_read(job, job->from, start + label * step);
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/* `dtype` is a constant, so that the loop is short and many of its scattered loads overlap. */
static inline __attribute__((always_inline)) void pick_losses(tni_class_loss job, tn_dtype dtype,
                                                              int64_t begin, int64_t end) {
  job.dtype = dtype;
  double *losses = job.to, share = -(1 - job.smoothing);
  for (int64_t sample = begin; sample < end; sample++) {
    int64_t label = job.targets[sample], start = tni_line_start(job.lines, sample);
    losses[sample] = label == job.ignore_index
                         ? 0
                         : share * (tni_class_weight(&job, label) *
                                    tni_loss_read(&job, job.from, start + label * job.lines.inner));
  }
}

static void measure_samples(void *context, int64_t begin, int64_t end) {
  const tni_class_loss *job = context;
  if (job->dtype == TN_FLOAT64)
    pick_losses(*job, TN_FLOAT64, begin, end);
  else
    pick_losses(*job, TN_FLOAT32, begin, end);
  double *losses = job->to, shared = job->smoothing / (double)job->lines.length;
  for (int64_t sample = begin; job->smoothing != 0 && sample < end; sample++)
    if (job->targets[sample] != job->ignore_index)
      losses[sample] -= shared * weighted_sum(job, tni_line_start(job->lines, sample));
}

static double pairwise_sum(const double *terms, int64_t count) {
  if (count > 256)
    return pairwise_sum(terms, count / 2) + pairwise_sum(terms + count / 2, count - count / 2);
  double sums[4] = {0};
  int64_t at = 0;
  for (; at + 4 <= count; at += 4)
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
      sums[i] += terms[at + i];
  for (; at < count; at++)
    sums[0] += terms[at];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/* Of one sample, in the units of tni_parallel_for. */
static int64_t sample_cost(const tni_class_loss *job) {
  return 16 + (job->smoothing != 0 ? 4 * job->lines.length : 0);
}

tn_error *tni_finish_class_loss(tni_class_loss *job, tni_stage *stage, tn_tensor *output,
                                int64_t samples, int64_t cost, tni_range_task *measure) {
  void *result = tni_stage_result(stage, output, job->reduced ? job->dtype : TN_FLOAT64);
  job->to = job->reduced ? tni_stage_scratch(stage, samples, TN_FLOAT64) : result;
  if (!stage->error) {
    tni_parallel_for(samples, cost, measure, job);
    if (job->reduced) tni_loss_write(job, result, 0, pairwise_sum(job->to, samples) / job->divisor);
  }
  return tni_stage_finish(stage);
}

tn_error *tni_cpu_class_loss(tn_tensor *const *results, const tn_tensor *input,
                             const tn_tensor *target, const tn_tensor *weight, int64_t ignore_index,
                             const char *reduction, double smoothing) {
  tni_stage stage = {0};
  tni_class_loss job =
      tni_prepare_class_loss(&stage, input, target, weight, ignore_index, reduction, smoothing);
  job.from = tni_stage_input(&stage, input, job.dtype);
  return tni_finish_class_loss(&job, &stage, results[0], target->numel, sample_cost(&job),
                               measure_samples);
}

static void clear_samples(void *context, int64_t begin, int64_t end) {
  const tni_class_loss *job = context;
  int64_t bytes = job->lines.length * tni_element_bytes(job->dtype);
  memset((char *)job->to + begin * bytes, 0, (size_t)((end - begin) * bytes));
}

static void differentiate_samples(void *context, int64_t begin, int64_t end) {
  const tni_class_loss job = *(const tni_class_loss *)context;
  double shared = job.smoothing / (double)job.lines.length;
  for (int64_t sample = begin; sample < end; sample++) {
    int64_t label = job.targets[sample];
    if (label == job.ignore_index) continue;
    int64_t start = tni_line_start(job.lines, sample), step = job.lines.inner;
    double slope = -tni_loss_read(&job, job.from, job.reduced ? 0 : sample) / job.divisor;
    for (int64_t other = 0; shared != 0 && other < job.lines.length; other++)
      tni_loss_write(&job, job.to, start + other * step,
                     slope * shared * tni_class_weight(&job, other));
    tni_loss_write(&job, job.to, start + label * step,
                   slope * (1 - job.smoothing + shared) * tni_class_weight(&job, label));
  }
}

tn_error *tni_cpu_class_loss_backward(tn_tensor *const *results, const tn_tensor *upstream,
                                      const tn_tensor *target, const tn_tensor *weight,
                                      int64_t ignore_index, const char *reduction,
                                      double smoothing) {
  if (results[0]->numel == 0) return NULL;
  tni_stage stage = {0};
  tni_class_loss job = tni_prepare_class_loss(&stage, results[0], target, weight, ignore_index,
                                              reduction, smoothing);
  job.from = tni_stage_input(&stage, upstream, job.dtype);
  job.to = tni_stage_result(&stage, results[0], job.dtype);
  if (!stage.error) {
    tni_parallel_for(target->numel, job.lines.length, clear_samples, &job);
    tni_parallel_for(target->numel, sample_cost(&job), differentiate_samples, &job);
  }
  return tni_stage_finish(&stage);
}
