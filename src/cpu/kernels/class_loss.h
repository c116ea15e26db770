/* What the losses against class indices share, whether of log-probabilities or of logits. */
#ifndef TENON_CPU_KERNELS_CLASS_LOSS_H
#define TENON_CPU_KERNELS_CLASS_LOSS_H

#include "cpu/kernels/lines.h"
#include "cpu/kernels/softmax.h"
#include "cpu/kernels/staging.h"
#include "cpu/threads.h"

typedef struct tni_class_loss {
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
} tni_class_loss;

static inline double tni_loss_read(const tni_class_loss *job, const void *array, int64_t at) {
  return job->dtype == TN_FLOAT64 ? ((const double *)array)[at] : ((const float *)array)[at];
}

static inline void tni_loss_write(const tni_class_loss *job, void *array, int64_t at,
                                  double value) {
  if (job->dtype == TN_FLOAT64)
    ((double *)array)[at] = value;
  else
    ((float *)array)[at] = (float)value;
}

static inline double tni_class_weight(const tni_class_loss *job, int64_t label) {
  return job->weights ? tni_loss_read(job, job->weights, label) : 1;
}

/* Everything but `from` and `to`, for an input like `scores`. */
tni_class_loss tni_prepare_class_loss(tni_stage *stage, const tn_tensor *scores,
                                      const tn_tensor *target, const tn_tensor *weight,
                                      int64_t ignore_index, const char *reduction,
                                      double smoothing);

/* Runs `measure`, which takes `cost` for each sample, and reduces the losses. */
tn_error *tni_finish_class_loss(tni_class_loss *job, tni_stage *stage, tn_tensor *output,
                                int64_t samples, int64_t cost, tni_range_task *measure);

#endif
