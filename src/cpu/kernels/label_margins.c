/* The multilabel margin loss of each row, and its slopes, in double precision. */
#include <string.h>

#include "cpu/kernels/classes.h"
#include "cpu/kernels/staging.h"
#include "cpu/threads.h"
#include "generated/natives.h"

typedef struct job {
  int64_t classes;
  const double *input;
  const int64_t *target;
  double *losses, *slopes;
  bool *is_label;
} job;

static void run_rows(void *context, int64_t begin, int64_t end) {
  const job *job = context;
  int64_t classes = job->classes;
  for (int64_t row = begin; row < end; row++) {
    const double *scores = job->input + row * classes;
    const int64_t *labels = job->target + row * classes;
    double *slopes = memset(job->slopes + row * classes, 0, (size_t)classes * sizeof *slopes);
    bool *is_label = memset(job->is_label + row * classes, 0, (size_t)classes);
    int64_t count = 0;
    for (; count < classes && labels[count] >= 0; count++)
      is_label[labels[count]] = true;
    double total = 0;
    for (int64_t at = 0; at < count; at++) {
      int64_t active = 0;
      for (int64_t other = 0; other < classes; other++) {
        double gap = 1 - scores[labels[at]] + scores[other];
        bool counts = !is_label[other] && !(gap <= 0);
        total += counts ? gap : 0;
        slopes[other] += counts;
        active += counts;
      }
      slopes[labels[at]] -= (double)active;
    }
    job->losses[row] = total / (double)classes;
    for (int64_t at = 0; at < classes; at++)
      slopes[at] /= (double)classes;
  }
}

static tn_error *check_labels(const int64_t *labels, int64_t count, int64_t classes) {
  for (int64_t at = 0; at < count; at++)
    if (labels[at] < -1 || labels[at] >= classes) return tni_no_such_class(labels[at], classes);
  return NULL;
}

tn_error *tni_cpu_label_margins(tn_tensor *const *results, const tn_tensor *input,
                                const tn_tensor *target) {
  tni_stage stage = {0};
  job job = {.classes = input->spec.sizes[1]};
  job.input = tni_stage_input(&stage, input, TN_FLOAT64);
  job.target = tni_stage_input(&stage, target, TN_INT64);
  job.losses = tni_stage_result(&stage, results[0], TN_FLOAT64);
  job.slopes = tni_stage_result(&stage, results[1], TN_FLOAT64);
  job.is_label = tni_stage_scratch(&stage, input->numel, TN_BOOL);
  if (!stage.error) stage.error = check_labels(job.target, target->numel, job.classes);
  if (!stage.error) tni_parallel_for(input->spec.sizes[0], 16 * job.classes, run_rows, &job);
  return tni_stage_finish(&stage);
}
