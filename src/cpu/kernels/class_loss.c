/* The loss of log-probabilities against class indices, and its gradient. A sample of class t loses
 *
 *   -(1 - smoothing) * weight[t] * input[t] - smoothing / classes * sum(weight * input).
 *
 * Arrays are float32 or float64, and arithmetic is in double precision. */
#include <math.h>
#include <string.h>

#include "cpu/kernels/classes.h"
#include "cpu/kernels/lines.h"
#include "cpu/kernels/softmax.h"
#include "cpu/kernels/staging.h"
#include "cpu/threads.h"
#include "generated/natives.h"

typedef struct loss {
  tni_lines lines; /* one for each sample, along the classes */
  tn_dtype dtype;
  const int64_t *targets;
  const void *weights; /* NULL for all ones */
  int64_t ignore_index;
  double smoothing;
  bool reduced;
  double divisor;
  const void *from; /* the input, or the gradient of the result */
  void *to;         /* each sample's loss as a double, or the gradient of the input */
  /* If the input is rows of logits, whose log-probabilities are never stored: */
  const char *logits;
  tni_softmax_sum *sums;
} loss;

static inline double read_at(const loss *job, const void *array, int64_t at) {
  return job->dtype == TN_FLOAT64 ? ((const double *)array)[at] : ((const float *)array)[at];
}

static inline void write_at(const loss *job, void *array, int64_t at, double value) {
  if (job->dtype == TN_FLOAT64)
    ((double *)array)[at] = value;
  else
    ((float *)array)[at] = (float)value;
}

static inline double weight_of(const loss *job, int64_t label) {
  return job->weights ? read_at(job, job->weights, label) : 1;
}

/* Checks every target, and adds up the weights of those that count. */
static tn_error *weigh_targets(const loss *job, int64_t samples, double *total) {
  double sum = 0;
  int64_t counted = 0;
  for (int64_t sample = 0; sample < samples; sample++) {
    int64_t label = job->targets[sample];
    if (label == job->ignore_index) continue;
    if ((uint64_t)label >= (uint64_t)job->lines.length)
      return tni_no_such_class(label, job->lines.length);
    counted++;
    if (job->weights) sum += weight_of(job, label);
  }
  *total = job->weights ? sum : (double)counted;
  return NULL;
}

/* Everything but `from` and `to`, for an input like `scores`. */
static loss prepare(tni_stage *stage, const tn_tensor *scores, const tn_tensor *target,
                    const tn_tensor *weight, int64_t ignore_index, const char *reduction,
                    double smoothing) {
  loss job = {.dtype = tni_working_float(scores->spec.dtype),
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
static double weighted_sum(const loss *job, int64_t start) {
  double sums[4] = {0};
  int64_t label = 0, step = job->lines.inner;
  for (; label + 4 <= job->lines.length; label += 4)
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
      sums[i] += weight_of(job, label + i) * read_at(job, job->from, start + (label + i) * step);
  for (; label < job->lines.length; label++)
    sums[0] += weight_of(job, label) * read_at(job, job->from, start + label * step);
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/* `dtype` is a constant, so that the loop is short and many of its scattered loads overlap. */
static inline __attribute__((always_inline)) void pick_losses(loss job, tn_dtype dtype,
                                                              int64_t begin, int64_t end) {
  job.dtype = dtype;
  double *losses = job.to, share = -(1 - job.smoothing);
  for (int64_t sample = begin; sample < end; sample++) {
    int64_t label = job.targets[sample], start = tni_line_start(job.lines, sample);
    losses[sample] = label == job.ignore_index
                         ? 0
                         : share * (weight_of(&job, label) *
                                    read_at(&job, job.from, start + label * job.lines.inner));
  }
}

static void measure_samples(void *context, int64_t begin, int64_t end) {
  const loss *job = context;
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
static int64_t sample_cost(const loss *job) {
  return 16 + (job->smoothing != 0 ? 4 * job->lines.length : 0);
}

/* Runs `measure`, which takes `cost` for each sample, and reduces the losses. */
static tn_error *finish_loss(loss *job, tni_stage *stage, tn_tensor *output, int64_t samples,
                             int64_t cost, tni_range_task *measure) {
  void *result = tni_stage_result(stage, output, job->reduced ? job->dtype : TN_FLOAT64);
  job->to = job->reduced ? tni_stage_scratch(stage, samples, TN_FLOAT64) : result;
  if (!stage->error) {
    tni_parallel_for(samples, cost, measure, job);
    if (job->reduced) write_at(job, result, 0, pairwise_sum(job->to, samples) / job->divisor);
  }
  return tni_stage_finish(stage);
}

tn_error *tni_cpu_class_loss(tn_tensor *const *results, const tn_tensor *input,
                             const tn_tensor *target, const tn_tensor *weight, int64_t ignore_index,
                             const char *reduction, double smoothing) {
  tni_stage stage = {0};
  loss job = prepare(&stage, input, target, weight, ignore_index, reduction, smoothing);
  job.from = tni_stage_input(&stage, input, job.dtype);
  return finish_loss(&job, &stage, results[0], target->numel, sample_cost(&job), measure_samples);
}

static void clear_samples(void *context, int64_t begin, int64_t end) {
  const loss *job = context;
  int64_t bytes = job->lines.length * tni_element_bytes(job->dtype);
  memset((char *)job->to + begin * bytes, 0, (size_t)((end - begin) * bytes));
}

static void differentiate_samples(void *context, int64_t begin, int64_t end) {
  const loss job = *(const loss *)context;
  double shared = job.smoothing / (double)job.lines.length;
  for (int64_t sample = begin; sample < end; sample++) {
    int64_t label = job.targets[sample];
    if (label == job.ignore_index) continue;
    int64_t start = tni_line_start(job.lines, sample), step = job.lines.inner;
    double slope = -read_at(&job, job.from, job.reduced ? 0 : sample) / job.divisor;
    for (int64_t other = 0; shared != 0 && other < job.lines.length; other++)
      write_at(&job, job.to, start + other * step, slope * shared * weight_of(&job, other));
    write_at(&job, job.to, start + label * step,
             slope * (1 - job.smoothing + shared) * weight_of(&job, label));
  }
}

tn_error *tni_cpu_class_loss_backward(tn_tensor *const *results, const tn_tensor *upstream,
                                      const tn_tensor *target, const tn_tensor *weight,
                                      int64_t ignore_index, const char *reduction,
                                      double smoothing) {
  if (results[0]->numel == 0) return NULL;
  tni_stage stage = {0};
  loss job = prepare(&stage, results[0], target, weight, ignore_index, reduction, smoothing);
  job.from = tni_stage_input(&stage, upstream, job.dtype);
  job.to = tni_stage_result(&stage, results[0], job.dtype);
  if (!stage.error) {
    tni_parallel_for(target->numel, job.lines.length, clear_samples, &job);
    tni_parallel_for(target->numel, sample_cost(&job), differentiate_samples, &job);
  }
  return tni_stage_finish(&stage);
}

/* The same from rows of logits, without smoothing. */

enum { LOGIT_COST = 5 };

static int64_t row_bytes(const loss *job) {
  return job->lines.length * tni_element_bytes(job->dtype);
}

static void measure_logits(void *context, int64_t begin, int64_t end) {
  const loss *job = context;
  double *losses = job->to;
  for (int64_t sample = begin; sample < end; sample++) {
    const char *row = job->logits + sample * row_bytes(job);
    tni_softmax_sum of_row = tni_softmax_loops_for(job->dtype)->sum_row(row, job->lines.length);
    int64_t label = job->targets[sample];
    job->sums[sample] = of_row;
    losses[sample] = 0;
    if (label == job->ignore_index) continue;
    double gap = read_at(job, row, label) - of_row.peak;
    losses[sample] = -weight_of(job, label) * (gap - log(of_row.sum));
  }
}

tn_error *tni_cpu_logit_loss(tn_tensor *const *results, const tn_tensor *input,
                             const tn_tensor *target, const tn_tensor *weight, int64_t ignore_index,
                             const char *reduction) {
  tni_stage stage = {0};
  loss job = prepare(&stage, input, target, weight, ignore_index, reduction, 0);
  job.logits = tni_stage_input(&stage, input, job.dtype);
  job.sums = (tni_softmax_sum *)tni_data(results[1]);
  return finish_loss(&job, &stage, results[0], target->numel, LOGIT_COST * job.lines.length,
                     measure_logits);
}

static void differentiate_logits(void *context, int64_t begin, int64_t end) {
  const loss *job = context;
  for (int64_t sample = begin; sample < end; sample++) {
    int64_t label = job->targets[sample], start = sample * row_bytes(job);
    bool counts = label != job->ignore_index;
    double upstream = read_at(job, job->from, job->reduced ? 0 : sample);
    double factor = counts ? upstream / job->divisor * weight_of(job, label) : 0;
    char *row = (char *)job->to + start;
    tni_softmax_sum of_row = job->sums[sample];
    tni_softmax_loops_for(job->dtype)
        ->scale_row(row, job->logits + start, job->lines.length, of_row, factor);
    if (!counts) continue;
    double own = exp(read_at(job, job->logits + start, label) - of_row.peak);
    write_at(job, row, label, factor * (own / of_row.sum - 1));
  }
}

tn_error *tni_cpu_logit_loss_backward(tn_tensor *const *results, const tn_tensor *upstream,
                                      const tn_tensor *input, const tn_tensor *sums,
                                      const tn_tensor *target, const tn_tensor *weight,
                                      int64_t ignore_index, const char *reduction) {
  if (input->numel == 0) return NULL;
  tni_stage stage = {0};
  loss job = prepare(&stage, input, target, weight, ignore_index, reduction, 0);
  job.logits = tni_stage_input(&stage, input, job.dtype);
  job.sums = (tni_softmax_sum *)tni_stage_input(&stage, sums, TN_FLOAT64);
  job.from = tni_stage_input(&stage, upstream, job.dtype);
  job.to = tni_stage_result(&stage, results[0], job.dtype);
  if (!stage.error)
    tni_parallel_for(target->numel, LOGIT_COST * job.lines.length, differentiate_logits, &job);
  return tni_stage_finish(&stage);
}
