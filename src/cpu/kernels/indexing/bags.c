/* Bags of rows of a table, which are never copied out of it. Bag `b` has the rows that `input`
 * names at the positions from `bounds[b]` up to `bounds[b + 1]`, but for the row `padding`. */
#include <string.h>

#include "cpu/kernels/indexing/row_source.h"
#include "cpu/kernels/indexing/transfer.h"
#include "cpu/kernels/lines.h"
#include "cpu/kernels/staging.h"
#include "cpu/threads.h"
#include "generated/natives.h"

typedef struct bags {
  tni_row_source table;
  const tni_row_math *math;
  const int64_t *bounds;
  int64_t count, width, table_rows;
  int64_t bytes;       /* of the working dtype */
  const char *of_bags; /* a given row for each bag */
  char *result;
  int64_t *chosen;
} bags;

/* `table` may be a result, whose elements are not read. */
static bags open_bags(tni_stage *stage, const tn_tensor *table, const tn_tensor *input,
                      const tn_tensor *bounds, int64_t padding) {
  tn_dtype dtype = table->spec.dtype;
  tn_dtype working = tni_working_float(dtype);
  int64_t bytes = tni_element_bytes(dtype);
  tn_tensor *picks = NULL;
  stage->error = tni_converted(input, TN_INT64, &picks);
  const int64_t *bad = stage->error ? NULL : tni_first_outside(picks, 0, table->spec.sizes[0]);
  if (bad) stage->error = tni_bad_index(*bad, "weight", table, 0);
  tn_release(picks);
  return (bags){{tni_data(table), table->strides[0] * bytes, table->strides[1] * bytes, dtype,
                 working, tni_stage_input(stage, input, TN_INT64), input->numel,
                 .skipped = padding},
                tni_row_math_for(working),
                (const int64_t *)tni_data(bounds),
                bounds->numel - 1,
                table->spec.sizes[1],
                table->spec.sizes[0],
                .bytes = tni_element_bytes(working)};
}

/* Runs `task` on ranges of bags, unless the stage has failed. */
static void for_each_bag(tni_stage *stage, bags *job, tni_range_task *task) {
  enum { ROW_COST = 16 };
  if (stage->error || job->count == 0) return;
  int64_t rows = job->table.length / job->count + 1;
  tni_parallel_for(job->count, rows * (job->width + ROW_COST), task, job);
}

static tni_patch patch_of(const bags *job, int64_t bag, int64_t column) {
  return (tni_patch){job->bounds[bag], job->bounds[bag + 1], column,
                     tni_part_size(job->width, column, tni_block_width(job->table.working))};
}

static void sum_bags(void *context, int64_t begin, int64_t end) {
  const bags *job = context;
  tni_room room;
  for (int64_t bag = begin; bag < end; bag++)
    for (int64_t column = 0; column < job->width; column += tni_block_width(job->table.working))
      tni_fold_patch(&job->table, patch_of(job, bag, column), TNI_FOLD_SUM,
                     job->result + (bag * job->width + column) * job->bytes, &room);
}

tn_error *tni_cpu_bag_sums(tn_tensor *const *results, const tn_tensor *weight,
                           const tn_tensor *input, const tn_tensor *bounds, const tn_tensor *scales,
                           int64_t padding) {
  tni_stage stage = {0};
  bags job = open_bags(&stage, weight, input, bounds, padding);
  job.table.scales = tni_stage_input(&stage, scales, job.table.working);
  job.result = tni_data(results[0]);
  for_each_bag(&stage, &job, sum_bags);
  return tni_stage_finish(&stage);
}

/* An empty bag gives zeros, which come from the row after the last. */
static void choose_in_patch(const bags *job, tni_patch patch, void *best, int64_t *chosen,
                            tni_room *room) {
  bool is_empty = true;
  for (tni_patch part = patch; part.begin < patch.end; part.begin = part.end) {
    part.end = part.begin + tni_part_size(patch.end, part.begin, TNI_BATCH_ROWS);
    const tni_batch *batch = tni_read_batch(&job->table, part, false, room);
    if (is_empty && batch->count > 0) {
      is_empty = false;
      memcpy(best, batch->rows[0], (size_t)(patch.width * job->bytes));
      for (int64_t i = 0, label = batch->labels[0]; i < patch.width; i++)
        chosen[i] = label;
    }
    if (!is_empty) job->math->choose_largest(best, chosen, batch);
  }
  if (!is_empty) return;
  memset(best, 0, (size_t)(patch.width * job->bytes));
  for (int64_t i = 0; i < patch.width; i++)
    chosen[i] = job->table_rows;
}

static void choose_in_bags(void *context, int64_t begin, int64_t end) {
  const bags *job = context;
  tni_room room;
  for (int64_t bag = begin; bag < end; bag++) {
    for (int64_t column = 0; column < job->width; column += tni_block_width(job->table.working)) {
      int64_t at = bag * job->width + column;
      choose_in_patch(job, patch_of(job, bag, column), job->result + at * job->bytes,
                      job->chosen + at, &room);
    }
  }
}

tn_error *tni_cpu_bag_maxima(tn_tensor *const *results, const tn_tensor *weight,
                             const tn_tensor *input, const tn_tensor *bounds, int64_t padding) {
  tni_stage stage = {0};
  bags job = open_bags(&stage, weight, input, bounds, padding);
  job.result = tni_data(results[0]);
  job.chosen = (int64_t *)tni_data(results[1]);
  for_each_bag(&stage, &job, choose_in_bags);
  return tni_stage_finish(&stage);
}

static double scale_at(const tni_row_source *source, int64_t position) {
  return !source->scales                 ? 1
         : source->working == TN_FLOAT64 ? ((const double *)source->scales)[position]
                                         : ((const float *)source->scales)[position];
}

/* Each thread owns a range of the table's rows, and reads every index, so that no two write to one
 * row and the terms of each arrive in order. */
static void spread_to_rows(void *context, int64_t begin, int64_t end) {
  enum { AHEAD = 8 };
  const bags *job = context;
  const int64_t *picks = job->table.picks;
  int64_t row_bytes = job->width * job->bytes;
  memset(job->result + begin * row_bytes, 0, (size_t)((end - begin) * row_bytes));
  for (int64_t bag = 0; bag < job->count; bag++) {
    for (int64_t at = job->bounds[bag]; at < job->bounds[bag + 1]; at++) {
      int64_t later = picks[at + AHEAD < job->table.length ? at + AHEAD : at];
      if (later >= begin && later < end) __builtin_prefetch(job->result + later * row_bytes);
      if (picks[at] < begin || picks[at] >= end || picks[at] == job->table.skipped) continue;
      job->math->add_scaled(job->result + picks[at] * row_bytes, job->of_bags + bag * row_bytes,
                            scale_at(&job->table, at), job->width);
    }
  }
}

tn_error *tni_cpu_spread_bags(tn_tensor *const *results, const tn_tensor *of_bags,
                              const tn_tensor *input, const tn_tensor *bounds,
                              const tn_tensor *scales, int64_t padding) {
  if (results[0]->numel == 0) return NULL;
  tni_stage stage = {0};
  bags job = open_bags(&stage, results[0], input, bounds, padding);
  job.table.scales = tni_stage_input(&stage, scales, job.table.working);
  job.of_bags = tni_stage_input(&stage, of_bags, job.table.working);
  job.result = tni_data(results[0]);
  if (!stage.error)
    tni_parallel_for(job.table_rows, job.width * (1 + input->numel / job.table_rows),
                     spread_to_rows, &job);
  return tni_stage_finish(&stage);
}

static double dot_with_bag(const bags *job, int64_t bag, int64_t position, tni_room *room) {
  double sum = 0;
  for (int64_t column = 0; column < job->width; column += tni_block_width(job->table.working)) {
    tni_patch patch = patch_of(job, bag, column);
    patch.begin = position;
    patch.end = position + 1;
    const tni_batch *batch = tni_read_batch(&job->table, patch, false, room);
    if (batch->count > 0)
      sum += job->math->dot(batch->rows[0], job->of_bags + (bag * job->width + column) * job->bytes,
                            patch.width);
  }
  return sum;
}

static void dot_with_bags(void *context, int64_t begin, int64_t end) {
  const bags *job = context;
  tni_room room;
  for (int64_t bag = begin; bag < end; bag++)
    for (int64_t at = job->bounds[bag]; at < job->bounds[bag + 1]; at++)
      ((double *)job->result)[at] = dot_with_bag(job, bag, at, &room);
}

tn_error *tni_cpu_bag_dots(tn_tensor *const *results, const tn_tensor *weight,
                           const tn_tensor *of_bags, const tn_tensor *input,
                           const tn_tensor *bounds, int64_t padding) {
  if (results[0]->numel == 0) return NULL;
  tni_stage stage = {0};
  bags job = open_bags(&stage, weight, input, bounds, padding);
  job.of_bags = tni_stage_input(&stage, of_bags, job.table.working);
  job.result = tni_stage_result(&stage, results[0], TN_FLOAT64);
  if (!stage.error) /* for the positions after the last bag */
    memset(job.result, 0, (size_t)input->numel * sizeof(double));
  for_each_bag(&stage, &job, dot_with_bags);
  return tni_stage_finish(&stage);
}
