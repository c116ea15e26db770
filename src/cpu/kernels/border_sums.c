/* The gradient of padding that repeats elements: each border is added to the positions that it was
 * made from. Inner axes are folded first, so a corner is a sum of sums. */
#include <stdatomic.h>

#include "cpu/kernels/borders.h"
#include "cpu/threads.h"
#include "generated/natives.h"
#include "tensor/cache.h"

/* Steps are in bytes. */
typedef struct axis {
  int64_t before, length, after;
  int64_t to_step, from_step;
} axis;

/* The axes run from the innermost that has a border to the outermost. An item is all of them. */
typedef struct job {
  tni_border border;
  bool doubles;
  char *result;
  const char *input;
  int32_t rank;
  axis axes[TN_MAX_RANK];
  int64_t to_bytes, from_bytes; /* of an item */
  size_t scratch_bytes;
  atomic_bool lacked_memory;
} job;

static inline void add_bytes(bool doubles, char *to, const char *from, int64_t bytes) {
  for (int64_t at = 0; doubles && at < bytes; at += sizeof(double))
    *(double *)(to + at) += *(const double *)(from + at);
  for (int64_t at = 0; !doubles && at < bytes; at += sizeof(float))
    *(float *)(to + at) += *(const float *)(from + at);
}

/* Folds the axis `level` and those inside it. */
static void fold(const job *job, int32_t level, char *to, const char *from, char *scratch) {
  const axis own = job->axes[level];
  const char *middle = from + own.before * own.from_step;
  if (level == 0) memcpy(to, middle, (size_t)(own.length * own.to_step));
  for (int64_t at = 0; level > 0 && at < own.length; at++)
    fold(job, level - 1, to + at * own.to_step, middle + at * own.from_step, scratch);
  for (int64_t done = 0; done < own.before + own.after; done++) {
    int64_t at = done - own.before + (done < own.before ? 0 : own.length);
    const char *terms = middle + at * own.from_step;
    if (level > 0) fold(job, level - 1, scratch, terms, scratch + own.to_step);
    add_bytes(job->doubles, to + tni_border_source(job->border, at, own.length) * own.to_step,
              level > 0 ? scratch : terms, own.to_step);
  }
}

static void fold_items(void *context, int64_t begin, int64_t end) {
  job *job = context;
  char *scratch = tni_cache_take(job->scratch_bytes);
  if (!scratch) job->lacked_memory = true;
  for (int64_t item = begin; item < end && scratch; item++)
    fold(job, job->rank - 1, job->result + item * job->to_bytes,
         job->input + item * job->from_bytes, scratch);
  tni_cache_give(scratch, job->scratch_bytes);
}

/* Both tensors are dense, and have their channels last or neither does. Some axis has a border. */
tn_error *tni_cpu_fold_borders(tn_tensor *const *results, const tn_tensor *input, tn_ints before,
                               const char *mode, bool channels_last) {
  const tn_tensor *result = results[0];
  if (result->numel == 0) return NULL;
  job job = {tni_border_named(mode), tni_real_dtype(input->spec.dtype) == TN_FLOAT64,
             tni_data(result), .input = tni_data(input)};
  int64_t element = tni_element_bytes(input->spec.dtype), to_step = element, from_step = element;
  int64_t items = 1;
  for (int32_t rank = input->spec.rank, place = 0, listed = 0; place < rank; place++) {
    int32_t d = !channels_last || place == rank - 1 ? rank - 1 - place : place ? rank - place : 1;
    int64_t length = result->spec.sizes[d], size = input->spec.sizes[d];
    if (listed > 0 || size > length)
      job.axes[listed++] =
          (axis){before.data[d], length, size - length - before.data[d], to_step, from_step};
    to_step *= length;
    from_step *= size;
    items = size == length ? items * length : 1;
    if (size == length) continue;
    job.rank = listed;
    job.to_bytes = to_step;
    job.from_bytes = from_step;
  }
  for (int32_t level = 0; level < job.rank; level++)
    job.scratch_bytes += (size_t)job.axes[level].to_step;
  tni_parallel_for(items, job.from_bytes / 2, fold_items, &job);
  return job.lacked_memory ? tni_out_of_memory() : NULL;
}
