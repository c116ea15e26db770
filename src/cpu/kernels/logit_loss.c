/* The loss of class_loss.c from rows of logits, without smoothing, and its gradient. */
#include <math.h>

#include "cpu/kernels/class_loss.h"
#include "cpu/kernels/wide_sums.h"
#include "generated/natives.h"

enum { LOGIT_COST = 5 };

static int64_t row_bytes(const tni_class_loss *job) {
  return job->lines.length * tni_element_bytes(job->dtype);
}

static void measure_logits(void *context, int64_t begin, int64_t end) {
  const tni_class_loss *job = context;
  double *losses = job->to;
  for (int64_t sample = begin; sample < end; sample++) {
    const char *row = job->logits + sample * row_bytes(job);
    tni_softmax_sum of_row = tni_softmax_loops_for(job->dtype)->sum_row(row, job->lines.length);
    int64_t label = job->targets[sample];
    job->sums[sample] = of_row;
    losses[sample] = 0;
    if (label == job->ignore_index) continue;
    double gap = tni_loss_read(job, row, label) - of_row.peak;
    losses[sample] = -tni_class_weight(job, label) * (gap - log(of_row.sum));
  }
}

tn_error *tni_cpu_logit_loss(tn_tensor *const *results, const tn_tensor *input,
                             const tn_tensor *target, const tn_tensor *weight, int64_t ignore_index,
                             const char *reduction) {
  TNI_TRY(tni_check_wide_sums(results[1]));
  tni_stage stage = {0};
  tni_class_loss job =
      tni_prepare_class_loss(&stage, input, target, weight, ignore_index, reduction, 0);
  job.logits = tni_stage_input(&stage, input, job.dtype);
  job.sums = (tni_softmax_sum *)tni_data(results[1]);
  return tni_finish_class_loss(&job, &stage, results[0], target->numel,
                               LOGIT_COST * job.lines.length, measure_logits);
}

static void differentiate_logits(void *context, int64_t begin, int64_t end) {
  const tni_class_loss *job = context;
  for (int64_t sample = begin; sample < end; sample++) {
    int64_t label = job->targets[sample], start = sample * row_bytes(job);
    bool counts = label != job->ignore_index;
    double upstream = tni_loss_read(job, job->from, job->reduced ? 0 : sample);
    double factor = counts ? upstream / job->divisor * tni_class_weight(job, label) : 0;
    char *row = (char *)job->to + start;
    tni_softmax_sum of_row = job->sums[sample];
    tni_softmax_loops_for(job->dtype)
        ->scale_row(row, job->logits + start, job->lines.length, of_row, factor);
    if (!counts) continue;
    double own = exp(tni_loss_read(job, job->logits + start, label) - of_row.peak);
    tni_loss_write(job, row, label, factor * (own / of_row.sum - 1));
  }
}

tn_error *tni_cpu_logit_loss_backward(tn_tensor *const *results, const tn_tensor *upstream,
                                      const tn_tensor *input, const tn_tensor *sums,
                                      const tn_tensor *target, const tn_tensor *weight,
                                      int64_t ignore_index, const char *reduction) {
  if (input->numel == 0) return NULL;
  tni_stage stage = {0};
  tni_class_loss job =
      tni_prepare_class_loss(&stage, input, target, weight, ignore_index, reduction, 0);
  job.logits = tni_stage_input(&stage, input, job.dtype);
  job.sums = (tni_softmax_sum *)tni_stage_input(&stage, sums, TN_FLOAT64);
  job.from = tni_stage_input(&stage, upstream, job.dtype);
  job.to = tni_stage_result(&stage, results[0], job.dtype);
  if (!stage.error)
    tni_parallel_for(target->numel, LOGIT_COST * job.lines.length, differentiate_logits, &job);
  return tni_stage_finish(&stage);
}
