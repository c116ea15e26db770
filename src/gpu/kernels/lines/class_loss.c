/* Losses against class indices, and their gradients. cpu/kernels/class_loss.c has the formula. */
#include <string.h>

#include "cpu/kernels/classes.h"
#include "generated/natives.h"
#include "gpu/kernels/lines/sweep.h"

typedef struct loss {
  tni_plan plan;
  tn_dtype dtype;
  tni_array targets, weight;
  int64_t samples, classes, ignored;
  bool is_reduced, is_mean;
  tni_sweep sweep; /* along the classes */
} loss;

static void open_loss(loss *job, const tn_tensor *result, const tn_tensor *scores,
                      const tn_tensor *target, const tn_tensor *weight, int64_t ignore_index,
                      const char *reduction) {
  tni_plan_open(&job->plan, tni_device_of(result));
  job->dtype = tni_real_of(scores->spec.dtype);
  job->targets = tni_array_of(target);
  job->weight = tni_array_or(weight, 1);
  job->sweep = tni_sweep_over(tni_array_of(scores), scores->spec.rank > 1 ? 2 : 1);
  job->samples = target->numel;
  job->classes = job->sweep.length;
  job->ignored = ignore_index;
  job->is_reduced = strcmp(reduction, "none") != 0;
  job->is_mean = strcmp(reduction, "mean") == 0;
}

static void start_kernel(loss *job, const char *kernel) {
  tni_plan_kernel(&job->plan, kernel, job->dtype);
  tni_plan_input(&job->plan, "targets", TNI_AS_I64, job->targets);
  tni_plan_input(&job->plan, "weight", TNI_AS_REAL, job->weight);
  tni_plan_number(&job->plan, "ignored", TNI_AS_I64, tn_value_int(job->ignored));
  tni_plan_index(&job->plan, "classes", job->classes);
}

/* One of the first `count` samples whose target is out of range, or -1. */
static int64_t stray_sample(loss *job, int64_t count) {
  start_kernel(job, "class_loss.check");
  tni_plan_fault(&job->plan);
  tni_plan_for_items(&job->plan, count);
  return tni_plan_await_fault(&job->plan);
}

/* The error names the first, which halving finds. */
static void check_targets(loss *job) {
  int64_t stray = stray_sample(job, job->samples);
  if (stray < 0) return;
  for (int64_t sound = 0; sound < stray;) {
    int64_t middle = (sound + stray + 1) / 2, earlier = stray_sample(job, middle);
    *(earlier < 0 ? &sound : &stray) = earlier < 0 ? middle : earlier;
  }
  int64_t label = tni_plan_await_element(&job->plan, job->targets, stray).integer;
  tni_plan_take(&job->plan, tni_no_such_class(label, job->classes));
}

/* Stores the sum of `losses`, or their mean. Without them, it stores what a mean divides by. */
static void add_up(loss *job, const tni_array *losses, tni_array output) {
  tni_sweep sweep = tni_sweep_over((tni_array){.rank = 1, .sizes = {job->samples}}, 1);
  do {
    start_kernel(job, "class_total.add_up");
    tni_plan_flag(&job->plan, "HAS_LOSSES", losses);
    tni_plan_number(&job->plan, "is_mean", TNI_AS_BOOL, tn_value_bool(job->is_mean));
    tni_plan_input(&job->plan, "losses", TNI_AS_REAL, losses ? *losses : tni_array_or(NULL, 0));
    tni_plan_output(&job->plan, "output", TNI_AS_REAL, output);
  } while (tni_plan_sweep(&job->plan, &sweep, TNI_WRITES_LINES));
}

static tni_array room_for_losses(loss *job, const tn_tensor *result) {
  if (!job->is_reduced) return tni_array_of(result);
  return tni_plan_scratch(&job->plan, job->dtype, (tn_ints){&job->samples, 1});
}

static tn_error *close_loss(loss *job, tni_array losses, const tn_tensor *result) {
  if (job->is_reduced) add_up(job, &losses, tni_array_of(result));
  return tni_plan_close(&job->plan);
}

tn_error *tni_gpu_class_loss(tn_tensor *const *results, const tn_tensor *input,
                             const tn_tensor *target, const tn_tensor *weight, int64_t ignore_index,
                             const char *reduction, double smoothing) {
  loss job;
  open_loss(&job, results[0], input, target, weight, ignore_index, reduction);
  check_targets(&job);
  tni_plan *plan = &job.plan;
  tni_array losses = room_for_losses(&job, results[0]), scores = tni_array_of(input);
  do {
    start_kernel(&job, smoothing != 0 ? "class_loss.smooth_targets" : "class_loss.pick");
    tni_plan_real(plan, "kept", 1 - smoothing);
    tni_plan_real(plan, "spread", smoothing / (double)job.classes);
    tni_plan_input(plan, "input", TNI_AS_REAL, tni_swept(&job.sweep, scores));
    tni_plan_input(plan, "rows", TNI_AS_REAL, tni_axis_moved(scores, scores.rank > 1, -1));
    tni_plan_output(plan, "losses", TNI_AS_REAL, losses);
  } while (smoothing != 0 && tni_plan_sweep(plan, &job.sweep, TNI_WRITES_LINES));
  if (smoothing == 0) tni_plan_for_items(plan, job.samples);
  return close_loss(&job, losses, results[0]);
}

tn_error *tni_gpu_logit_loss(tn_tensor *const *results, const tn_tensor *input,
                             const tn_tensor *target, const tn_tensor *weight, int64_t ignore_index,
                             const char *reduction) {
  loss job;
  open_loss(&job, results[0], input, target, weight, ignore_index, reduction);
  check_targets(&job);
  tni_array losses = room_for_losses(&job, results[0]);
  do {
    start_kernel(&job, "logit_loss.measure");
    tni_plan_input(&job.plan, "input", TNI_AS_REAL, tni_swept(&job.sweep, tni_array_of(input)));
    tni_plan_output(&job.plan, "sums", TNI_AS_REAL, tni_array_of(results[1]));
    tni_plan_output(&job.plan, "losses", TNI_AS_REAL, losses);
  } while (tni_plan_sweep(&job.plan, &job.sweep, TNI_WRITES_LINES));
  return close_loss(&job, losses, results[0]);
}

/* The way forward has checked the targets, so nothing waits for the GPU. */
static void start_backward(loss *job, const char *kernel, const tn_tensor *upstream,
                           const tn_tensor *result) {
  tni_array divisor = tni_array_or(NULL, 1);
  if (job->is_mean) {
    divisor = tni_plan_scratch(&job->plan, job->dtype, (tn_ints){0});
    add_up(job, NULL, divisor);
  }
  start_kernel(job, kernel);
  tni_plan_input(&job->plan, "divisor", TNI_AS_REAL, divisor);
  tni_plan_input(&job->plan, "upstream", TNI_AS_REAL, tni_array_of(upstream));
  tni_plan_output(&job->plan, "output", TNI_AS_REAL, tni_swept(&job->sweep, tni_array_of(result)));
}

tn_error *tni_gpu_class_loss_backward(tn_tensor *const *results, const tn_tensor *upstream,
                                      const tn_tensor *target, const tn_tensor *weight,
                                      int64_t ignore_index, const char *reduction,
                                      double smoothing) {
  if (results[0]->numel == 0) return NULL;
  loss job;
  open_loss(&job, results[0], results[0], target, weight, ignore_index, reduction);
  start_backward(&job, "class_loss.differentiate", upstream, results[0]);
  tni_plan_real(&job.plan, "kept", 1 - smoothing);
  tni_plan_real(&job.plan, "spread", smoothing / (double)job.classes);
  tni_plan_sweep(&job.plan, &job.sweep, TNI_WRITES_UNTALLIED);
  return tni_plan_close(&job.plan);
}

tn_error *tni_gpu_logit_loss_backward(tn_tensor *const *results, const tn_tensor *upstream,
                                      const tn_tensor *input, const tn_tensor *sums,
                                      const tn_tensor *target, const tn_tensor *weight,
                                      int64_t ignore_index, const char *reduction) {
  if (input->numel == 0) return NULL;
  loss job;
  open_loss(&job, results[0], results[0], target, weight, ignore_index, reduction);
  start_backward(&job, "logit_loss.differentiate", upstream, results[0]);
  tni_plan_input(&job.plan, "input", TNI_AS_REAL, tni_swept(&job.sweep, tni_array_of(input)));
  tni_plan_input(&job.plan, "sums", TNI_AS_REAL, tni_array_of(sums));
  tni_plan_sweep(&job.plan, &job.sweep, TNI_WRITES_UNTALLIED);
  return tni_plan_close(&job.plan);
}
