/* The connectionist temporal classification loss and its gradient, in double precision. The states
 * of a sequence are its labels with a blank before, between and after them. The loss keeps two rows
 * of states; the gradient, one for each step of time. */
#include "cpu/kernels/alignment.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>

#include "cpu/kernels/classes.h"
#include "cpu/kernels/lines.h"
#include "cpu/kernels/staging.h"
#include "cpu/threads.h"
#include "generated/natives.h"
#include "tensor/cache.h"

typedef struct job {
  int64_t steps, batch, classes, blank;
  bool per_label, zero_infinity, is_double;
  const void *log_probs;
  const int64_t *targets, *input_lengths, *target_lengths;
  int64_t *starts; /* of each sequence's labels */
  double *losses;
  const double *upstream;
  void *gradient;
  atomic_bool failed;
} job;

/* A row has impossible states on either side, so that a step needs no edge cases. */
typedef struct sequence {
  const job *job;
  int64_t index, steps, states, pitch;
  const int64_t *labels;
  double *barriers; /* -inf for a state that cannot be reached by skipping the one before it */
  double *rows;
} sequence;

enum { MARGIN = 2 };

static double *row_of(const sequence *own, int64_t row) {
  return own->rows + row * own->pitch;
}

static int64_t position_of(const sequence *own, int64_t step, int64_t state) {
  const job *job = own->job;
  int64_t class = state % 2 ? own->labels[state / 2] : job->blank;
  return (step * job->batch + own->index) * job->classes + class;
}

static void emit(const sequence *own, double *row, int64_t step) {
  const job *job = own->job;
  for (int64_t state = 0; state < own->states; state++) {
    int64_t at = position_of(own, step, state);
    row[state] +=
        job->is_double ? ((const double *)job->log_probs)[at] : ((const float *)job->log_probs)[at];
  }
}

static void advance(const sequence *own, double *to, const double *from, int64_t side) {
  TNI_FOR_ISA(tni_merge_paths)(to, from, own->barriers + 1 + side, own->states, side);
  to[own->states] = to[own->states + 1] = -INFINITY;
}

/* Row t + 1, modulo `kept`, has the log-probability of being in each state after step t. */
static double sum_forward(const sequence *own, int64_t kept) {
  double *row = row_of(own, 0);
  row[0] = 0;
  for (int64_t step = 0; step < own->steps; step++) {
    advance(own, row_of(own, (step + 1) % kept), row, -1);
    row = row_of(own, (step + 1) % kept);
    emit(own, row, step);
  }
  double last = row[own->states - 1];
  double other = row[own->states - 2];
  double top = last > other ? last : other;
  return top == -INFINITY && !isnan(last) ? INFINITY : -top - log1p(exp(-fabs(last - other)));
}

static void sum_backward(const sequence *own, double loss, double scale) {
  const job *job = own->job;
  double *future = row_of(own, own->steps + 1);
  double *spare = row_of(own, own->steps + 2);
  spare[own->states - 1] = 0;
  for (int64_t step = own->steps - 1; step >= 0; step--) {
    double *shares = row_of(own, step + 1);
    advance(own, future, spare, 1);
    TNI_FOR_ISA(tni_weigh_paths)(shares, future, loss, own->states);
    for (int64_t state = 0; state < own->states; state++) {
      int64_t at = position_of(own, step, state);
      if (job->is_double)
        ((double *)job->gradient)[at] -= scale * shares[state];
      else
        ((float *)job->gradient)[at] -= (float)(scale * shares[state]);
    }
    emit(own, future, step);
    double *emitted = future;
    future = spare;
    spare = emitted;
  }
}

static bool run_sequence(const job *job, int64_t index) {
  int64_t count = job->target_lengths[index];
  sequence own = {job, index, job->input_lengths[index], 2 * count + 1,
                  .labels = job->targets + job->starts[index]};
  own.pitch = (tni_parts_covering(own.states, TNI_PATH_LANES) * TNI_PATH_LANES) + MARGIN + MARGIN;
  int64_t kept = job->gradient ? own.steps + 3 : 2;
  tni_size size = tni_size_multiply(tni_size_multiply(kept + 1, own.pitch), sizeof(double));
  own.barriers = tni_is_number(size) ? tni_cache_take((size_t)size) : NULL;
  if (!own.barriers) return false;
  for (int64_t at = 0; at < (kept + 1) * own.pitch; at++)
    own.barriers[at] = -INFINITY;
  own.rows = own.barriers + own.pitch + MARGIN;
  for (int64_t label = 1; label < count; label++)
    if (own.labels[label] != own.labels[label - 1]) own.barriers[2 * label + 1] = 0;

  double loss = sum_forward(&own, kept);
  double scale = job->per_label && count > 1 ? 1 / (double)count : 1;
  bool zeroed = job->zero_infinity && loss == INFINITY;
  if (!job->gradient)
    job->losses[index] = zeroed ? 0 : scale * loss;
  else if (!zeroed)
    sum_backward(&own, loss, scale * job->upstream[index]);
  tni_cache_give(own.barriers, (size_t)size);
  return true;
}

static void run_sequences(void *context, int64_t begin, int64_t end) {
  job *job = context;
  for (int64_t index = begin; index < end; index++)
    if (!run_sequence(job, index)) job->failed = true;
}

static tn_error *check_length(const char *name, int64_t length, int64_t most) {
  if (length >= 0 && length <= most) return NULL;
  return tni_fail(TN_ERROR_VALUE, "%s must be from 0 to %" PRId64 ", got %" PRId64, name, most,
                  length);
}

static tn_error *find_labels(job *job, const tn_tensor *targets) {
  bool padded = targets->spec.rank == 2;
  int64_t start = 0;
  for (int64_t index = 0; index < job->batch; index++) {
    int64_t count = job->target_lengths[index];
    int64_t room = padded ? targets->spec.sizes[1] : targets->numel - start;
    TNI_TRY(check_length("input_lengths", job->input_lengths[index], job->steps));
    TNI_TRY(check_length("target_lengths", count, room));
    for (int64_t at = start; at < start + count; at++)
      if (job->targets[at] < 0 || job->targets[at] >= job->classes)
        return tni_no_such_class(job->targets[at], job->classes);
    job->starts[index] = start;
    start += padded ? room : count;
  }
  if (start == targets->numel) return NULL;
  return tni_fail(TN_ERROR_SHAPE, "target_lengths add up to %" PRId64 ", but targets is %s", start,
                  tni_describe(targets).text);
}

static const int64_t *stage_lengths(tni_stage *stage, tn_value lengths) {
  return tni_is_list(lengths) ? lengths.ints : tni_stage_input(stage, lengths.tensor, TN_INT64);
}

static tn_error *run(job *job, const tn_tensor *log_probs, const tn_tensor *targets,
                     tn_value input_lengths, tn_value target_lengths) {
  tni_stage stage = {0};
  job->steps = log_probs->spec.sizes[0];
  job->batch = log_probs->spec.sizes[1];
  job->classes = log_probs->spec.sizes[2];
  job->is_double = log_probs->spec.dtype == TN_FLOAT64;
  job->log_probs = tni_stage_input(&stage, log_probs, tni_working_float(log_probs->spec.dtype));
  job->targets = tni_stage_input(&stage, targets, TN_INT64);
  job->input_lengths = stage_lengths(&stage, input_lengths);
  job->target_lengths = stage_lengths(&stage, target_lengths);
  job->starts = tni_stage_scratch(&stage, job->batch, TN_INT64);
  if (!stage.error) stage.error = find_labels(job, targets);
  if (stage.error) return tni_stage_finish(&stage);
  tni_parallel_for(job->batch, 100 * job->steps * (targets->numel / job->batch + 1), run_sequences,
                   job);
  if (job->failed) stage.error = tni_out_of_memory();
  return tni_stage_finish(&stage);
}

tn_error *tni_cpu_alignment_losses(tn_tensor *const *results, const tn_tensor *log_probs,
                                   const tn_tensor *targets, tn_value input_lengths,
                                   tn_value target_lengths, int64_t blank, bool per_label,
                                   bool zero_infinity) {
  tni_stage stage = {0};
  job job = {.blank = blank, .per_label = per_label, .zero_infinity = zero_infinity};
  job.losses = tni_stage_result(&stage, results[0], TN_FLOAT64);
  if (!stage.error) stage.error = run(&job, log_probs, targets, input_lengths, target_lengths);
  return tni_stage_finish(&stage);
}

tn_error *tni_cpu_alignment_gradient(tn_tensor *const *results, const tn_tensor *log_probs,
                                     const tn_tensor *targets, tn_value input_lengths,
                                     tn_value target_lengths, int64_t blank, bool per_label,
                                     bool zero_infinity, const tn_tensor *upstream) {
  tni_stage stage = {0};
  tn_dtype dtype = tni_working_float(log_probs->spec.dtype);
  job job = {.blank = blank, .per_label = per_label, .zero_infinity = zero_infinity};
  job.upstream = tni_stage_input(&stage, upstream, TN_FLOAT64);
  job.gradient = tni_stage_result(&stage, results[0], dtype);
  if (stage.error) return tni_stage_finish(&stage);
  memset(job.gradient, 0, (size_t)(log_probs->numel * tni_element_bytes(dtype)));
  stage.error = run(&job, log_probs, targets, input_lengths, target_lengths);
  return tni_stage_finish(&stage);
}
