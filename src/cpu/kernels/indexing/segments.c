/* Reductions over consecutive segments of an axis. The segments of a line lie between its `bounds`,
 * which rise, and are within the axis. */
#include <inttypes.h>
#include <string.h>

#include "cpu/kernels/indexing/row_source.h"
#include "cpu/kernels/lines.h"
#include "cpu/kernels/staging.h"
#include "cpu/threads.h"
#include "generated/natives.h"

static int64_t last_size(const tn_tensor *tensor) {
  return tensor->spec.sizes[tensor->spec.rank - 1];
}

static tn_error *bounds_of_lengths(int64_t *bounds, const int64_t *lengths, int64_t count,
                                   int64_t size, bool whole) {
  bounds[0] = 0;
  for (int64_t i = 0; i < count; i++) {
    if (lengths[i] < 0)
      return tni_fail(TN_ERROR_VALUE, "lengths must not be negative, got %" PRId64, lengths[i]);
    if (lengths[i] > size - bounds[i])
      return tni_fail(TN_ERROR_INDEX, "lengths add up to more than the axis, of size %" PRId64,
                      size);
    bounds[i + 1] = bounds[i] + lengths[i];
  }
  if (!whole || bounds[count] == size) return NULL;
  return tni_fail(TN_ERROR_VALUE, "lengths add up to %" PRId64 ", but the axis has size %" PRId64,
                  bounds[count], size);
}

tn_error *tni_cpu_bounds_of_lengths(tn_tensor *const *results, const tn_tensor *lengths,
                                    int64_t size, bool whole) {
  tni_stage stage = {0};
  const int64_t *given = tni_stage_input(&stage, lengths, TN_INT64);
  int64_t *bounds = (int64_t *)tni_data(results[0]);
  int64_t count = last_size(lengths);
  for (int64_t line = 0; !stage.error && line < results[0]->numel / (count + 1); line++)
    stage.error =
        bounds_of_lengths(bounds + line * (count + 1), given + line * count, count, size, whole);
  return tni_stage_finish(&stage);
}

static tn_error *bounds_of_offsets(int64_t *bounds, const int64_t *offsets, int64_t count,
                                   int64_t size, bool from_zero) {
  if (from_zero && count > 0 && offsets[0] != 0)
    return tni_fail(TN_ERROR_VALUE, "offsets must start at 0, got %" PRId64, offsets[0]);
  for (int64_t i = 0; i < count; i++) {
    if (offsets[i] < 0 || offsets[i] > size)
      return tni_fail(TN_ERROR_INDEX,
                      "offset %" PRId64 " is out of range for an axis of size %" PRId64, offsets[i],
                      size);
    if (i > 0 && offsets[i] < offsets[i - 1])
      return tni_fail(TN_ERROR_VALUE, "offsets must not fall, got %" PRId64 " after %" PRId64,
                      offsets[i], offsets[i - 1]);
    bounds[i] = offsets[i];
  }
  return NULL;
}

/* Where the result has one more bound than there are offsets, that is the end of the axis. */
tn_error *tni_cpu_bounds_of_offsets(tn_tensor *const *results, const tn_tensor *offsets,
                                    int64_t size, bool from_zero) {
  tni_stage stage = {0};
  const int64_t *given = tni_stage_input(&stage, offsets, TN_INT64);
  int64_t count = last_size(offsets);
  int64_t length = last_size(results[0]);
  for (int64_t line = 0; !stage.error && line < results[0]->numel / length; line++) {
    int64_t *bounds = (int64_t *)tni_data(results[0]) + line * length;
    bounds[length - 1] = size;
    stage.error = bounds_of_offsets(bounds, given + line * count, count, size, from_zero);
  }
  return tni_stage_finish(&stage);
}

tn_error *tni_cpu_segment_numbers(tn_tensor *const *results, const tn_tensor *bounds) {
  int64_t count = last_size(bounds) - 1;
  int64_t size = last_size(results[0]);
  for (int64_t line = 0; line < bounds->numel / (count + 1); line++) {
    const int64_t *own = (const int64_t *)tni_data(bounds) + line * (count + 1);
    int64_t *numbers = (int64_t *)tni_data(results[0]) + line * size;
    int64_t at = 0;
    for (int64_t segment = -1; segment <= count; segment++) {
      int64_t number = segment < 0 ? count : segment;
      for (int64_t end = segment < count ? own[segment + 1] : size; at < end; at++)
        numbers[at] = number;
    }
  }
  return NULL;
}

typedef struct folding {
  tni_fold fold;
  tn_dtype dtype;
  tni_lines lines;
  const char *elements;
  const int64_t *bounds;
  int64_t count;  /* of the segments in a line */
  int64_t blocks; /* of columns */
  char *totals;
} folding;

/* Along the last axis, segments are runs of elements. */
static void fold_runs(void *context, int64_t begin, int64_t end) {
  const folding *job = context;
  int64_t bytes = tni_element_bytes(job->dtype);
  while (begin < end) {
    int64_t line = begin / job->count;
    int64_t count = tni_part_size(end, begin, (line + 1) * job->count - begin);
    tni_row_math_for(job->dtype)
        ->fold_runs(job->fold, job->totals + begin * bytes,
                    job->elements + line * job->lines.length * bytes, job->bounds + begin + line,
                    count);
    begin += count;
  }
}

static void fold_patches(void *context, int64_t begin, int64_t end) {
  const folding *job = context;
  int64_t bytes = tni_element_bytes(job->dtype);
  int64_t inner = job->lines.inner;
  int64_t block = tni_block_width(job->dtype);
  tni_row_source source = {NULL,         inner * bytes, bytes,
                           job->dtype,   job->dtype,    .length = job->lines.length,
                           .skipped = -1};
  tni_room room;
  for (int64_t item = begin; item < end; item++) {
    int64_t segment = item / job->blocks;
    int64_t line = segment / job->count;
    int64_t column = item % job->blocks * block;
    const int64_t *bounds = job->bounds + segment + line;
    source.data = job->elements + line * job->lines.length * inner * bytes;
    tni_fold_patch(&source,
                   (tni_patch){bounds[0], bounds[1], column, tni_part_size(inner, column, block)},
                   job->fold, job->totals + (segment * inner + column) * bytes, &room);
  }
}

tn_error *tni_cpu_fold_segments(tn_tensor *const *results, const tn_tensor *data,
                                const tn_tensor *bounds, const char *reduce) {
  enum { SEGMENT_COST = 32 };
  if (results[0]->numel == 0) return NULL;
  folding job = {.dtype = results[0]->spec.dtype,
                 .lines = tni_lines_along(&data->spec, bounds->spec.rank - 1),
                 .bounds = (const int64_t *)tni_data(bounds),
                 .count = last_size(bounds) - 1,
                 .totals = tni_data(results[0])};
  job.fold = strcmp(reduce, "sum") == 0    ? TNI_FOLD_SUM
             : strcmp(reduce, "prod") == 0 ? TNI_FOLD_PRODUCT
             : strcmp(reduce, "max") == 0  ? TNI_FOLD_MAX
                                           : TNI_FOLD_MIN;
  job.blocks = tni_parts_covering(job.lines.inner, tni_block_width(job.dtype));
  tni_stage stage = {0};
  job.elements = tni_stage_input(&stage, data, job.dtype);
  int64_t items = job.lines.outer * job.count * job.blocks;
  if (!stage.error)
    tni_parallel_for(items, SEGMENT_COST + data->numel / items,
                     job.lines.inner == 1 ? fold_runs : fold_patches, &job);
  return tni_stage_finish(&stage);
}
